//! The editor's check, of a script that may have run in part, in an account that holds more.

use lagline_views::{CheckMode, Severity};

use crate::{
    Lab,
    check::{assert_clean, expand, report, rules},
};

const ELSEWHERE: &str = "CREATE TABLE kites (id INT, colour TEXT); CREATE TABLE spare (id INT);
    CREATE TABLE old (id INT); DROP TABLE old; CREATE SEQUENCE s; CREATE SCHEMA far; USE SCHEMA public;
    CREATE SEQUENCE far.f; CREATE VIEW v AS SELECT id FROM spare; CREATE STAGE st FILE_FORMAT = (TYPE = JSON); CREATE TAG g;
    CREATE FILE FORMAT ff TYPE = CSV; CREATE STREAM sm ON TABLE spare; CREATE ROLE r;
    CREATE WAREHOUSE w; CREATE TASK k $w AS SELECT 1; CREATE FUNCTION two() RETURNS INT AS '2';
    CREATE PROCEDURE p() RETURNS INT AS BEGIN RETURN 1; END; CREATE DT d $t AS SELECT id FROM spare";

fn errors(lab: &mut Lab, script: &str) -> Vec<String> {
    let findings = report(lab, script, CheckMode::Editor).findings.into_iter();
    findings.filter(|it| it.severity == Severity::Error).map(|it| it.message).collect()
}

#[test]
fn no_error_is_marked_on_what_succeeds_in_the_account_before_or_after_it_runs() {
    let scripts = "DROP TABLE kites | ALTER TABLE kites RENAME TO flown | DROP DT d | DROP VIEW v
        | ALTER DT d RENAME TO e; SELECT id FROM e | ALTER VIEW v RENAME TO u | DROP SEQUENCE s
        | ALTER TABLE kites DROP COLUMN colour | ALTER TABLE kites RENAME COLUMN colour TO hue
        | ALTER TABLE kites ADD COLUMN size INT | SELECT colour FROM kites; DROP TABLE kites
        | UPDATE kites SET colour = 'red'; ALTER TABLE kites DROP COLUMN colour | UNDROP TABLE old
        | DROP SCHEMA far | ALTER SCHEMA far RENAME TO near | DROP STREAM sm | DROP TASK k
        | DROP WAREHOUSE w | DROP ROLE r | DROP STAGE st | DROP FUNCTION two() | DROP TAG g
        | ALTER TABLE kites SWAP WITH spare | SELECT s.NEXTVAL, far.f.NEXTVAL | SELECT two()
        | INSERT INTO kites VALUES (s.NEXTVAL, 'red') | CREATE TABLE t (id INT DEFAULT s.NEXTVAL)
        | SELECT * FROM TABLE(GETNEXTVAL(s)) | CALL p() | SELECT METADATA$ACTION FROM sm | LIST @st
        | COPY INTO kites FROM @st FILE_FORMAT = ff | ALTER TABLE kites SET TAG g = 'x'
        | SELECT $1:colour FROM @st | EXECUTE TASK k | ALTER DT d SET TARGET_LAG = '2 hours' | GRANT SELECT ON v TO ROLE r";
    let mut marked = vec![];
    for script in expand(scripts).split('|') {
        let mut lab = Lab::with(&expand(ELSEWHERE));
        let before = errors(&mut lab, script);
        lab.run(script);
        let after = errors(&mut lab, script);
        if !before.is_empty() || !after.is_empty() {
            marked.push(format!("{script}: {before:?} before, {after:?} after"));
        }
    }
    assert!(marked.is_empty(), "{marked:#?}");
}

#[test]
fn what_would_fail_is_still_marked_beside_a_change_that_has_run() {
    let mut lab = Lab::with(&expand(ELSEWHERE));
    lab.run("SELECT id FROM kites; DROP TABLE kites; ALTER TABLE spare ADD COLUMN n INT");
    for script in [
        "SELECT id FROM kites",
        "DROP TABLE kites; SELECT 1 FROM kites",
        "CREATE TABLE kites (id INT); DROP TABLE kites; DROP TABLE kites",
        "CREATE TABLE spare (n INT); ALTER TABLE spare ADD COLUMN n INT",
        "ALTER TABLE spare ADD COLUMN n INT; SELECT m FROM spare",
        "SELECT nowhere.NEXTVAL",
    ] {
        assert_eq!(errors(&mut lab, script).len(), 1, "{script}");
    }
}

#[test]
fn a_deployment_may_expect_a_sequence() {
    assert_clean("CREATE TABLE t (id INT DEFAULT s.NEXTVAL); INSERT INTO t VALUES (s.NEXTVAL)");
}

#[test]
fn harm_is_found_to_consumers_that_only_the_account_has() {
    let mut lab = Lab::with(&expand(ELSEWHERE));
    for (script, expected) in [
        ("DROP TABLE spare", "input_removed"),
        ("ALTER TABLE spare RENAME COLUMN id TO n", "input_broken"),
        ("CREATE OR REPLACE TABLE spare (id INT)", "source_replaced"),
        ("CREATE DT e $t AS SELECT id FROM spare; DROP TABLE spare", "input_removed"),
        ("DROP TABLE kites", ""),
        ("DROP DT d; DROP TABLE spare", ""),
        ("CREATE OR REPLACE TABLE spare (id INT); CREATE DT d $t AS SELECT id FROM spare", ""),
    ] {
        let findings = report(&mut lab, &expand(script), CheckMode::Editor).findings;
        assert_eq!(rules(&findings).join(" "), expected, "{script}");
    }
}

#[test]
fn a_downstream_table_has_a_consumer_if_the_account_has_one() {
    let feeder = expand("CREATE OR ALTER DT d TARGET_LAG = DOWNSTREAM $w AS SELECT id FROM spare");
    let mut lab = Lab::with(&expand(ELSEWHERE));
    let findings = |lab: &mut Lab| report(lab, &feeder, CheckMode::Editor).findings;
    assert_eq!(rules(&findings(&mut lab)), ["downstream_without_consumer"]);
    lab.run(&expand("CREATE DT e $t AS SELECT id FROM d"));
    assert_eq!(findings(&mut lab), []);
}
