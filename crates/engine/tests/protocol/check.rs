//! Each rule fires on its case, not on a near miss, and is cleared by its fix.

use std::fs;

use lagline_views::{CheckMode, Finding, Report, Request, Severity};

use crate::{Lab, PIPELINE, ask};

/// `$t` starts a dynamic table with a lag of an hour, and `$w` names the warehouse.
pub fn expand(script: &str) -> String {
    let script =
        script.replace("$t", "TARGET_LAG = '1 hour' $w").replace("$w", "WAREHOUSE = compute_wh");
    script.replace("DT ", "DYNAMIC TABLE ")
}

pub fn report(lab: &mut Lab, script: &str, mode: CheckMode) -> Report {
    ask!(lab, Request::Check { script: script.into(), mode } => Checked)
}

fn check(script: &str) -> Vec<Finding> {
    report(&mut Lab::with("SELECT 1"), script, CheckMode::Deployment).findings
}

pub fn rules(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.rule.as_str()).collect()
}

fn fixed(script: &str, finding: &Finding, fix: usize) -> String {
    let mut units: Vec<_> = script.encode_utf16().collect();
    for edit in finding.fixes[fix].edits.iter().rev() {
        units.splice(edit.range.start as usize..edit.range.end as usize, edit.text.encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}

#[track_caller]
pub fn assert_clean(script: &str) {
    assert_eq!(check(script), [], "{script}");
}

/// It has this finding alone, and no finding after any one of that finding's fixes.
#[track_caller]
fn assert_fires(rule: &str, script: &str) {
    let findings = check(script);
    assert_eq!(rules(&findings), [rule], "{script}\n{findings:#?}");
    let finding = &findings[0];
    assert!(finding.position.range.start < finding.position.range.end, "{script}");
    assert!(finding.help.is_some() || rule == "statement_fails", "{script}");
    assert!(!finding.fixes.is_empty(), "{script}");
    (0..finding.fixes.len()).for_each(|fix| assert_clean(&fixed(script, finding, fix)));
}

#[track_caller]
fn assert_rule(rule: &str, cases: &[&str], near_misses: &[&str]) {
    cases.iter().for_each(|case| assert_fires(rule, &expand(case)));
    near_misses.iter().for_each(|miss| assert_clean(&expand(miss)));
}

#[test]
fn the_manual_has_an_example_of_each_rule_that_its_own_fix_clears() {
    let sections: Vec<_> =
        include_str!("../../../../docs/check.md").split("\n### ").skip(1).collect();
    assert_eq!(sections.len(), 14);
    for section in sections {
        let (rule, script) =
            (section.lines().next().unwrap(), section.split("```").nth(1).unwrap());
        let script = script.strip_prefix("sql\n").unwrap();
        assert_fires(rule, script);
        assert_ne!(check(script)[0].fixes[0].title, "Allow it here", "{rule}");
    }
}

#[test]
fn auto_chose_full() {
    assert_rule(
        "auto_chose_full",
        &[
            "CREATE DT d $t REFRESH_MODE = AUTO AS SELECT id FROM a WHERE id IN (SELECT b_id FROM b)",
            "CREATE DT d $t AS SELECT RANK() OVER (ORDER BY id) AS r FROM a",
        ],
        &[
            "CREATE DT d $t AS SELECT id FROM a WHERE made_at < CURRENT_TIMESTAMP()",
            "CREATE DT d $t REFRESH_MODE = FULL AS SELECT id FROM a LIMIT 3",
        ],
    );
    let findings = check(&expand("CREATE DT d $t AS SELECT RANK() OVER (ORDER BY id) AS r FROM a"));
    assert_eq!(findings[0].fixes[0].title, "Ask for INCREMENTAL");
}

#[test]
fn downstream_without_consumer() {
    let lone = "CREATE DT d TARGET_LAG = DOWNSTREAM $w AS SELECT id FROM a;";
    let read = format!("{lone} CREATE DT e $t AS SELECT id FROM d;");
    assert_rule(
        "downstream_without_consumer",
        &[&format!("{lone} SELECT * FROM d"), &format!("{read} DROP DT e")],
        &[
            &read,
            &format!("{lone} ALTER DT d SET TARGET_LAG = '1 day'"),
            &format!("{lone} CREATE TASK k $w AS ALTER DT d REFRESH"),
            &format!(
                "{lone} CREATE PROCEDURE p() RETURNS INT AS $$ BEGIN ALTER DT d REFRESH; END $$"
            ),
            &format!("{lone} CREATE DT e $t AS SELECT snowflake.cortex.sentiment(id) AS s FROM d"),
        ],
    );
}

#[test]
fn lag_shorter_than_input() {
    let pair = "CREATE DT d $t AS SELECT id FROM a; CREATE DT e $t AS SELECT id FROM d;";
    assert_rule(
        "lag_shorter_than_input",
        &[
            &format!("{pair} ALTER DT e SET TARGET_LAG = '59 minutes'"),
            &format!("{pair} ALTER DT d SET TARGET_LAG = '2 hours'"),
        ],
        &[
            pair,
            &format!(
                "{pair} ALTER DT d SET TARGET_LAG = '1 day'; ALTER DT e SET TARGET_LAG = '1 day'"
            ),
        ],
    );
}

#[test]
fn source_replaced_and_input_removed() {
    let base =
        "CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE VIEW v AS SELECT id FROM a;
        CREATE DT d $t AS SELECT id FROM v; CREATE DT e $t AS SELECT id FROM d;\n";
    let after = |sql| format!("{base}{sql}");
    assert_rule(
        "source_replaced",
        &[
            &after("CREATE OR REPLACE TABLE a (id INT); -- nightly\nSELECT 1"),
            &after("CREATE OR REPLACE TABLE a CLONE b"),
            &after("CREATE OR REPLACE TABLE a LIKE b"),
            &after("CREATE OR REPLACE VIEW v AS SELECT id FROM b"),
            &after("CREATE OR REPLACE DT d $t AS SELECT id FROM b"),
            &after("DROP VIEW v; CREATE VIEW v AS SELECT 1 AS id FROM b"),
            &after("ALTER TABLE b SWAP WITH a"),
            // These cannot be made in place, so no fix may offer to.
            &after("CREATE OR REPLACE TRANSIENT TABLE a (id INT)"),
            &after("CREATE OR REPLACE DT d $t AS SELECT 1 AS n, id FROM b"),
        ],
        &[
            &after("CREATE OR REPLACE TABLE b (id INT)"),
            &after("CREATE TABLE IF NOT EXISTS a (id INT)"),
            &after(
                "CREATE OR REPLACE DT d $t AS SELECT id FROM b; CREATE OR REPLACE DT e $t AS SELECT id FROM d",
            ),
        ],
    );
    assert_rule(
        "input_removed",
        &[&after("DROP DT d;")],
        &[&after("DROP DT d; DROP DT e"), &after("DROP DT d; UNDROP DT d")],
    );
}

#[test]
fn input_broken() {
    let base = "CREATE TABLE a (id INT, n INT); CREATE VIEW v AS SELECT id FROM a;
        CREATE DT d $t AS SELECT id FROM v;\n";
    let after = |sql| format!("{base}{sql}");
    assert_rule(
        "input_broken",
        &[
            &after("ALTER TABLE a RENAME COLUMN id TO k;"),
            &after("ALTER TABLE a SET CHANGE_TRACKING = FALSE;"),
            &after("ALTER VIEW v SET CHANGE_TRACKING = FALSE;"),
            &after("DROP TABLE a;"),
            &after("DROP WAREHOUSE compute_wh;"),
        ],
        &[
            &after("ALTER TABLE a DROP COLUMN n"),
            &after("ALTER TABLE a DROP COLUMN id; CREATE OR REPLACE DT d $t AS SELECT n FROM a"),
        ],
    );
}

#[test]
fn frozen_region_shrunk() {
    let table = "CREATE DT d $t FROZEN WHERE (id < 10) AS SELECT id FROM a;";
    assert_rule(
        "frozen_region_shrunk",
        &[
            &format!("{table} ALTER DT d UNSET FROZEN WHERE;"),
            &format!("{table} CREATE OR ALTER DT d $t AS SELECT id FROM a"),
            &format!("{table} CREATE OR ALTER DT d $t FROZEN WHERE (id < 9) AS SELECT id FROM a"),
            &format!("{table} CREATE OR REPLACE DT d $t AS SELECT id FROM a"),
            &format!(
                "{table} CREATE OR REPLACE DT d $t FROZEN WHERE (id < 9) AS SELECT 1 AS n, id FROM a"
            ),
        ],
        &[
            &format!("{table} ALTER DT d SET FROZEN WHERE (id < 11)"),
            &format!("{table} ALTER DT d SET TARGET_LAG = '1 day'"),
            &format!(
                "{table} CREATE OR REPLACE DT d $t FROZEN WHERE (id < 10) AS SELECT 1 AS n, id FROM a"
            ),
            &format!(
                "{table} CREATE OR REPLACE DT d $t FROZEN WHERE (k < 5) AS SELECT id AS k FROM a"
            ),
        ],
    );
}

#[test]
fn rely_key_broken() {
    let keyed =
        "CREATE TABLE a (id INT, n INT, UNIQUE (id, n) RELY); INSERT INTO a VALUES (1, 1);\n";
    let broken = format!("{keyed}INSERT INTO a VALUES (1, 1);\nINSERT INTO a VALUES (2, 2);");
    assert_rule(
        "rely_key_broken",
        &[
            &broken,
            "CREATE ICEBERG TABLE a (id INT PRIMARY KEY RELY); INSERT INTO a VALUES (1), (1)",
            "CREATE TABLE a AS SELECT 1 AS id UNION ALL SELECT 1; ALTER TABLE a ADD PRIMARY KEY (id) RELY",
        ],
        &[
            &format!("{keyed}INSERT INTO a VALUES (1, 2), (1, NULL), (1, NULL)"),
            &format!("{broken} DELETE FROM a WHERE id = 1"),
            "CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (1), (1)",
        ],
    );
    let finding = &check(&broken)[0];
    assert_eq!(finding.message, "a has 2 rows with id = 1, n = 1, but that is a RELY key.");
    assert_eq!(finding.position.line, 2);
}

#[test]
fn task_never_resumed() {
    let graph =
        "CREATE TASK a $w SCHEDULE = '1 hour' AS SELECT 1; CREATE TASK b $w AFTER a AS SELECT 2;";
    assert_rule(
        "task_never_resumed",
        &[
            &format!("{graph} ALTER TASK b RESUME"),
            &format!("{graph} ALTER TASK a RESUME"),
            &format!("{graph} ALTER TASK b SUSPEND"),
        ],
        &[
            &format!("{graph} SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('a'); ALTER TASK a SUSPEND"),
            "CREATE TASK by_hand $w AS SELECT 1",
        ],
    );
    let paused = format!("{graph} ALTER TASK b RESUME; ALTER TASK a RESUME; ALTER TASK a SUSPEND;");
    assert_rule(
        "task_never_resumed",
        &[
            &format!("{paused} ALTER TASK a SET SCHEDULE = '2 hours'"),
            &format!("{paused} ALTER TASK b MODIFY AS SELECT 3; SELECT 1"),
            &format!("{paused} CREATE TASK c $w AFTER a AS SELECT 3; ALTER TASK c RESUME"),
        ],
        &[
            &format!("{paused} ALTER TASK b SUSPEND"),
            &format!("{paused} ALTER TASK b MODIFY AS SELECT 3; ALTER TASK a RESUME"),
        ],
    );
}

#[test]
fn an_assumed_table_may_be_an_iceberg_table() {
    let keyed = "ALTER ICEBERG TABLE events ADD PRIMARY KEY (id) RELY;";
    assert_rule(
        "rely_key_broken",
        &[&format!("{keyed} INSERT INTO events (id) VALUES (1), (1)")],
        &[&format!("{keyed} INSERT INTO events (id) VALUES (1), (2)")],
    );
}

#[test]
fn replace_without_copy_grants() {
    let granted = "CREATE TABLE a (id INT); GRANT SELECT ON TABLE a TO ROLE analyst;";
    let replaced = format!("{granted} CREATE OR REPLACE TABLE a (id INT);");
    assert_rule(
        "replace_without_copy_grants",
        &[&replaced, &format!("{granted} CREATE OR REPLACE TABLE a AS SELECT 1 AS id")],
        &[
            &format!("{replaced} GRANT SELECT ON TABLE a TO ROLE analyst"),
            &format!("GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO ROLE analyst; {replaced}"),
            "CREATE TABLE a (id INT); CREATE OR REPLACE TABLE a (id INT)",
        ],
    );
}

#[test]
fn warehouse_kept_awake() {
    let table = |lag| format!("CREATE DT d TARGET_LAG = '{lag}' WAREHOUSE = w AS SELECT id FROM a");
    assert_rule(
        "warehouse_kept_awake",
        &[
            &format!("CREATE WAREHOUSE w; {}", table("1 minute")),
            "CREATE WAREHOUSE w AUTO_SUSPEND = NULL",
            "CREATE WAREHOUSE w AUTO_SUSPEND = 300;
             CREATE TASK k WAREHOUSE = w SCHEDULE = '5 minutes' AS SELECT 1; ALTER TASK k RESUME",
        ],
        &[
            &format!("CREATE WAREHOUSE w; {}", table("1 hour")),
            &format!("CREATE WAREHOUSE w AUTO_SUSPEND = 60; {}", table("1 minute")),
            &table("1 minute"),
        ],
    );
}

#[test]
fn not_portable() {
    assert_rule(
        "not_portable",
        &["ALTER ACCOUNT SET LAGLINE_DATA_SCALE = 10; SELECT 1", "SELECT 1;\n```\n"],
        &["SELECT '‘quoted’', SYSTEM$WAIT(1) -- “so”"],
    );
}

#[test]
fn a_statement_fails_only_by_its_own_fault() {
    let failing = [
        "SELECT 1 / 0",
        "CREATE TABLE a (id INT); SELECT idd FROM a",
        "CREATE TABLE a (id INT); DROP TABLE a; SELECT id FROM a",
        "CREATE DT e $t AS SELECT id FROM d; CREATE DT d $t AS SELECT id FROM a",
        "CREATE DT d $t AS SELECT id FORM a; CREATE DT e $t AS SELECT id FROM d",
        "CREATE DT d $t REFRESH_MODE = INCREMENTAL AS SELECT id FROM a LIMIT 1",
        "CREATE ROLE r; GRANT ROLE r TO ROLE sysadmin; USE ROLE r; CREATE DATABASE x",
        "CREATE TABLE a (id INT); CREATE ROLE r; GRANT ROLE r TO ROLE sysadmin; USE ROLE r; SELECT id FROM a",
    ];
    for script in failing.map(expand) {
        let findings = check(&script);
        assert_eq!(rules(&findings), ["statement_fails"], "{script}\n{findings:#?}");
        assert_eq!(findings[0].severity, Severity::Error);
    }
}

#[test]
fn what_a_script_never_creates_is_assumed_and_named() {
    let script = "USE ROLE transformer; USE WAREHOUSE etl; USE SCHEMA shop.marts;
        CREATE DYNAMIC TABLE clean TARGET_LAG = DOWNSTREAM WAREHOUSE = etl AS SELECT * FROM raw.app.orders;
        CREATE DYNAMIC TABLE totals TARGET_LAG = '1 hour' WAREHOUSE = etl
          AS SELECT o.payload:city::TEXT AS city, SUM(o.amount * r.rate) AS total
          FROM clean o JOIN raw.app.rates r ON r.currency = o.currency GROUP BY ALL;
        BEGIN; INSERT INTO audit.app.log (note) SELECT MAX(status) FROM raw.app.orders; COMMIT";
    let mut lab = Lab::with("SELECT 1");
    let Report { findings, caveats } = report(&mut lab, script, CheckMode::Deployment);
    assert_eq!(findings, []);
    let notes: Vec<_> = caveats.iter().map(|caveat| caveat.message.as_str()).collect();
    assert!(notes.iter().all(|note| note.starts_with("Assumed")), "{notes:#?}");
    assert!(notes.contains(&"Assumed to exist: table RAW.APP.RATES."), "{notes:#?}");

    let alone = report(&mut lab, "USE WAREHOUSE etl; SELECT id FROM a", CheckMode::Standalone);
    assert_eq!(rules(&alone.findings), ["statement_fails"; 2]);
}

#[test]
fn a_source_is_assumed_in_the_schema_of_the_dynamic_table_that_reads_it() {
    let script = expand(
        "CREATE DT marts.a $t AS SELECT id FROM src; CREATE DT marts.b $t AS SELECT k FROM src",
    );
    let Report { findings, caveats } =
        report(&mut Lab::with("SELECT 1"), &script, CheckMode::Deployment);
    assert_eq!(findings, []);
    let notes: Vec<_> = caveats.iter().map(|caveat| caveat.message.as_str()).collect();
    assert!(notes.iter().all(|note| note.starts_with("Assumed")), "{notes:#?}");
    assert!(notes.contains(&"Assumed to exist: table PLAYGROUND.MARTS.SRC."), "{notes:#?}");
}

#[test]
fn what_only_the_real_account_could_tell_is_no_finding() {
    assert_clean("ALTER WAREHOUSE etl RESUME; ALTER TASK elsewhere RESUME");
    assert_clean(
        "CREATE TABLE a (id INT); CREATE ROLE r; GRANT ROLE r TO ROLE sysadmin;
         GRANT SELECT ON TABLE a TO ROLE r; USE ROLE r; SELECT id FROM a",
    );
}

#[test]
fn a_bare_column_is_assumed_of_one_table_only() {
    let script = expand(
        "SELECT a.id, b.id FROM a, b;
         CREATE DT d TARGET_LAG = DOWNSTREAM $w AS SELECT city FROM a JOIN b ON a.id = b.id",
    );
    assert_eq!(rules(&check(&script)), ["downstream_without_consumer"]);
}

#[test]
fn long_waits_and_huge_generators_are_left_out_and_the_rest_is_checked() {
    let script = expand(
        "CREATE TABLE a AS SELECT SEQ8() AS id FROM TABLE(GENERATOR(ROWCOUNT => 150000000));
         CREATE TASK feed SCHEDULE = '1 minute' AS INSERT INTO a VALUES (1); ALTER TASK feed RESUME;
         SELECT SYSTEM$WAIT(3000, 'DAYS'); SELECT 1 / COUNT(*) FROM a;
         CREATE DT d TARGET_LAG = DOWNSTREAM $w AS SELECT id FROM a",
    );
    let Report { findings, caveats } =
        report(&mut Lab::with("SELECT 1"), &script, CheckMode::Deployment);
    assert_eq!(rules(&findings), ["downstream_without_consumer"]);
    assert_eq!(caveats.iter().map(|it| it.position.line).collect::<Vec<_>>(), [1, 3, 3]);
}

#[test]
fn a_comment_allows_its_own_statement_or_the_file() {
    let count = |script| check(script).len();
    assert_eq!(count("-- lagline: allow not_portable\nSELECT ‘a’;\nSELECT ‘b’;"), 1);
    assert_eq!(count("SELECT ‘a’; // lagline: allow not_portable as printed, twice\nSELECT 1"), 0);
    assert_eq!(count("SELECT /* lagline: allow statement_fails, not_portable */ ‘a’ / 0"), 0);
    assert_eq!(count("SELECT ‘a’;\nSELECT ‘b’;\n-- lagline: allow-file not_portable"), 0);
    assert_eq!(count("SELECT ‘a’, '-- lagline: allow not_portable'"), 1);
}

#[test]
fn a_check_sees_the_account_and_leaves_it_as_it_was() {
    let mut lab = Lab::with(PIPELINE);
    let state = |lab: &mut Lab| (lab.0.handle(Request::Save), lab.0.handle(Request::Overview));
    let before = state(&mut lab);
    let script =
        "CREATE OR REPLACE TABLE orders (day INT, cents INT); SELECT SYSTEM$WAIT(1, 'HOURS')";
    assert_eq!(
        rules(&report(&mut lab, script, CheckMode::Deployment).findings),
        ["source_replaced"]
    );

    // An editor holds what has run already, or what reads it.
    assert_eq!(report(&mut lab, PIPELINE, CheckMode::Editor).findings, []);
    let reading = "SELECT cents FROM revenue; ALTER DYNAMIC TABLE clean REFRESH;
        SELECT cent FROM revenue;
        SELECT 1 FROM nowhere";
    let findings = report(&mut lab, reading, CheckMode::Editor).findings;
    assert_eq!(findings.iter().map(|it| it.position.line).collect::<Vec<_>>(), [2, 3]);
    assert_eq!(state(&mut lab), before);
}

#[test]
fn the_editor_allows_for_a_clock_that_is_moved_by_hand() {
    let script = expand(
        "CREATE TABLE a (id INT); CREATE DT d $t INITIALIZE = ON_SCHEDULE AS SELECT id FROM a;
         SELECT id FROM d",
    );
    let count = |mode| report(&mut Lab::with("SELECT 1"), &script, mode).findings.len();
    assert_eq!([CheckMode::Editor, CheckMode::Deployment].map(count), [0, 1]);
}

#[test]
fn the_gallery_is_clean_but_for_its_deliberate_faults() {
    let mut found = vec![];
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    for path in entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let script = fs::read_to_string(&path).unwrap();
        let findings = report(&mut Lab::with("SELECT 1"), &script, CheckMode::Standalone).findings;
        let name = path.file_stem().unwrap().display();
        found.extend(findings.iter().map(|finding| format!("{name}: {}", finding.rule)));
    }
    assert_eq!(found, ["modes: auto_chose_full"]);
}

#[test]
fn only_a_statement_that_uses_a_stage_makes_the_check_unsure_of_its_rows() {
    let after = |sql: &str| {
        let script = format!(
            "CREATE STAGE s; CREATE TABLE t (note TEXT); {sql}; SELECT 1 / COUNT(*) FROM t WHERE note = 'none'"
        );
        check(&script).iter().any(|finding| finding.rule == "statement_fails")
    };
    assert!(after("INSERT INTO t VALUES ('meet @ noon') -- or @home\n"));
    assert!(!after("COPY INTO t FROM @s"));
    assert!(!after("COPY INTO t"));
    assert!(!after("INSERT INTO t SELECT $1 FROM '@s/a b'"));
    assert!(!after("EXECUTE IMMEDIATE $$ BEGIN COPY INTO t FROM @s; END $$"));
}
