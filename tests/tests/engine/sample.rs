//! Sample data gets a pipeline that lacks its tables, functions or rows to end with rows.

use lagline_tests::{
    Simulator, ask,
    generator::{Case, Dialect},
    on_large_stack, setting,
};
use lagline_views::{FeedChanges, Outcome, Request, Response, RowWrite, WriteRequest};

const BUCKET: &str = include_str!("../../fixtures/sample/loads-from-a-bucket.sql");
const PYTHON: &str = include_str!("../../fixtures/sample/python-makes-the-rows.sql");

/// `DT name AS ..` stands for a dynamic table with the usual header.
fn spelt_out(script: &str) -> String {
    let statements = script.split("DT ").enumerate().map(|(at, rest)| match at {
        0 => rest.to_owned(),
        _ => {
            let header = " TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS ";
            format!("CREATE DYNAMIC TABLE {}", rest.replacen(" AS ", header, 1))
        }
    });
    statements.collect()
}

fn sampled(script: &str) -> (Simulator, Vec<Outcome>) {
    let mut simulator = Simulator::default();
    simulator.0.set_fixing(true);
    simulator.0.set_sampling(true);
    let outcomes = simulator.0.run(&spelt_out(script), true);
    simulator.0.set_sampling(false);
    (simulator, outcomes)
}

#[track_caller]
fn succeeding(script: &str) -> Simulator {
    let (simulator, outcomes) = sampled(script);
    assert_eq!(outcomes.iter().find_map(|it| it.error.as_ref()), None, "{script}");
    simulator
}

#[track_caller]
fn count(simulator: &mut Simulator, from: &str) -> u64 {
    simulator.run(&format!("SELECT COUNT(*) FROM {from}"))[0][0].as_ref().unwrap().parse().unwrap()
}

fn made_up(outcomes: &[Outcome]) -> Vec<&str> {
    let notices = outcomes.iter().flat_map(|outcome| &outcome.notices);
    notices.filter(|notice| notice.rule == "made_up").map(|notice| &*notice.message).collect()
}

/// Some generated filters, such as `c0 < c0`, let no row pass. So a pipeline counts only if the
/// rows that were generated with it reach its last table.
fn reaches_nine_in_ten(has_tables: bool) {
    let (first, cases) = (setting("LAGLINE_SEED", 0), setting("LAGLINE_CASES", 100));
    let (mut counted, mut unreached) = (0, vec![]);
    on_large_stack(|| {
        for seed in first..first + cases {
            let case = Case::generate(seed, Dialect::Snowflake);
            let script = |is_kept: &dyn Fn(&String) -> bool| {
                let setup = case.setup.iter().map(|it| it.sql.clone()).filter(is_kept);
                let all = setup.chain(case.dynamic_tables.iter().map(|it| it.create(false)));
                all.collect::<Vec<_>>().join(";\n")
            };
            let last = format!("SELECT * FROM {}", case.dynamic_tables.last().unwrap().name);
            let has_rows = |mut it: Simulator| it.try_run(&last).is_ok_and(|rows| !rows.is_empty());
            let mut original = Simulator::default();
            original.0.run(&script(&|_| true), false);
            if has_rows(original) {
                counted += 1;
                if !has_rows(sampled(&script(&|sql| has_tables && sql.starts_with("CREATE"))).0) {
                    unreached.push(seed);
                }
            }
        }
    });
    println!("of {counted} pipelines, these stay empty: {unreached:?}");
    assert!(counted * 2 > cases && unreached.len() as u64 * 10 <= counted, "{unreached:?}");
}

#[test]
fn rows_reach_the_last_table_of_nine_in_ten_random_pipelines_without_their_sources() {
    reaches_nine_in_ten(false);
}

#[test]
fn rows_reach_the_last_table_of_nine_in_ten_random_pipelines_whose_sources_are_empty() {
    reaches_nine_in_ten(true);
}

#[test]
fn a_script_that_stops_at_an_error_still_gets_its_rows() {
    let mut simulator = Simulator::default();
    simulator.0.set_fixing(true);
    simulator.0.set_sampling(true);
    let script = "CREATE TABLE t (n INT); DT d AS SELECT n FROM t; SELECT 1 / 0; SELECT 2";
    let outcomes = simulator.0.run(&spelt_out(script), false);
    assert_eq!((outcomes.len(), made_up(&outcomes[2..]).len()), (3, 1));
    assert!(count(&mut simulator, "d") > 0);
}

#[test]
fn a_copy_from_a_bucket_says_that_it_loaded_nothing_and_sample_data_takes_its_place() {
    let mut plain = Simulator::default();
    let outcomes = plain.0.run(BUCKET, false);
    let notices = outcomes.iter().flat_map(|outcome| &outcome.notices);
    assert_eq!(notices.filter(|notice| notice.rule == "empty_bucket").count(), 2);
    assert_eq!(count(&mut plain, "dishes"), 0);

    let (mut simulator, outcomes) = sampled(BUCKET);
    assert!(outcomes.iter().all(|outcome| outcome.ok));
    let [notice] = made_up(&outcomes)[..] else { panic!("{outcomes:?}") };
    assert!(notice.contains("INSERT INTO dishes") && notice.contains("-- Made-up"), "{notice}");
    assert!(count(&mut simulator, "desserts") > 5 && count(&mut simulator, "warnings") > 1);
}

#[test]
fn functions_that_cannot_run_get_stand_ins_only_when_asked() {
    let outcomes = Simulator::default().0.run(PYTHON, false);
    assert!(outcomes[0].ok && outcomes[1].error.as_ref().unwrap().can_sample);

    let mut simulator = succeeding(PYTHON);
    assert!(count(&mut simulator, "cards WHERE greeting LIKE '%Greet %'") > 1);
}

#[test]
fn a_table_function_gives_what_the_pipeline_after_it_reads() {
    let mut simulator = succeeding(
        "CREATE FUNCTION shops(n INT) RETURNS TABLE (shop_id INT, open BOOLEAN)
           LANGUAGE PYTHON RUNTIME_VERSION = '3.11' HANDLER = 'S' AS 'pass';
         CREATE FUNCTION tills(n INT) RETURNS TABLE (receipt VARIANT)
           LANGUAGE PYTHON RUNTIME_VERSION = '3.11' HANDLER = 'T' AS 'pass';
         CREATE FUNCTION risk(x FLOAT, y TEXT) RETURNS INT LANGUAGE JAVASCRIPT AS 'return 1';
         CREATE TABLE s AS SELECT * FROM TABLE(shops(9));
         CREATE TABLE r AS SELECT * FROM TABLE(tills(9));
         DT d AS SELECT risk(receipt:sum, 'a') AS risk FROM r JOIN s ON shop_id = receipt:shop::INT
           WHERE open AND receipt:sum::NUMBER(8,2) > 5000",
    );
    assert!(count(&mut simulator, "d WHERE risk IS NOT NULL") > 3);
}

#[test]
fn each_model_function_has_a_stand_in_of_its_type() {
    let mut simulator = succeeding(
        "DT d AS SELECT SNOWFLAKE.CORTEX.SENTIMENT(SNOWFLAKE.CORTEX.TRANSLATE(body, '', 'en')) AS s,
           AI_CLASSIFY(body, ['bug', 'wish']):labels[0]::TEXT AS kind,
           SNOWFLAKE.CORTEX.CLASSIFY_TEXT(body, ['x', 'y']):label::TEXT AS label,
           AI_SENTIMENT(body):categories[0].sentiment::TEXT AS mood,
           AI_COMPLETE(model => 'm', prompt => body) AS reply, AI_COUNT_TOKENS('m', body) AS tokens
         FROM tickets WHERE AI_FILTER('Is it urgent? ' || body);
         DT e AS SELECT kind, AI_AGG(reply, 'Sum up') AS gist FROM d GROUP BY kind",
    );
    let sound = "d WHERE s BETWEEN -1 AND 1 AND kind IN ('bug', 'wish') AND label IN ('x', 'y')
                 AND mood IS NOT NULL AND tokens > 0";
    assert_eq!(count(&mut simulator, sound), count(&mut simulator, "d"));
    assert!(count(&mut simulator, "e WHERE gist IS NOT NULL") > 0);
}

#[test]
fn rows_get_through_what_pipelines_do() {
    const SCRIPTS: &[&str] = &[
        "DT d AS SELECT * FROM t",
        "DT d AS SELECT f.value::INT AS n FROM t, LATERAL FLATTEN(attrs) f WHERE f.key = 'size'",
        "DT d AS SELECT p.value::INT AS n FROM t, LATERAL SPLIT_TO_TABLE(list, ',') p",
        "DT c AS SELECT TO_TIMESTAMP(v:sent::NUMBER) AS sent FROM t; DT d AS SELECT v:k AS k FROM t, c WHERE YEAR(sent) > 2024",
        "CREATE DYNAMIC TABLE d (a INT, b DATE) TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT * FROM t",
        "DT d AS SELECT OBJECT_CONSTRUCT('k', n) AS o FROM t, LATERAL FLATTEN([a, b]) f WHERE f.value::INT > 300",
        "DT d AS SELECT * EXCLUDE (a, b) FROM t WHERE c = 1",
        "DT d AS SELECT m FROM e WHERE n > 700; DT e AS SELECT * FROM t WHERE k = 'x'",
        "DT d AS SELECT id FROM raw.landing.t WHERE n BETWEEN 7000 AND 7002 AND code LIKE 'X_%z'",
        "DT c AS SELECT * FROM t WHERE kind = 'a'; DT d AS SELECT SUM(n) AS n FROM c GROUP BY town",
        "DT d AS SELECT v:a.b[2]::DATE AS x FROM t WHERE x > CURRENT_DATE() AND v:s::TEXT IN ('p')",
        "DT d AS SELECT j.value:n::INT AS n FROM t, LATERAL FLATTEN(v, 'xs') i,
           LATERAL FLATTEN(i.value:ys) j WHERE n > 500",
        "CREATE TABLE t (s TEXT); DT d AS SELECT 1 AS n FROM t WHERE PARSE_JSON(s):k::INT = 7",
        "CREATE TABLE t (day TEXT, n TEXT, k TEXT); DT d AS SELECT TO_DATE(day, 'DD/MM/YYYY') AS x,
           n::NUMBER(5,2) AS n FROM t WHERE YEAR(x) = 2019 AND SPLIT_PART(k, '-', 2)::INT > 40",
        "DT d AS SELECT k FROM t WHERE seen_at > DATEADD(minute, -5, CURRENT_TIMESTAMP())",
        "DT d AS SELECT k FROM t GROUP BY k HAVING COUNT(*) > 6 AND SUM(n) > 100000",
        "DT d AS SELECT a.id FROM a LEFT JOIN b ON b.a_id = a.id WHERE b.a_id IS NULL",
        "DT d AS SELECT x FROM a JOIN b USING (k) WHERE b.y = 'rare'",
        "DT d AS SELECT id FROM a WHERE id IN (SELECT a_id FROM b WHERE n > 900)",
        "DT d AS SELECT 1 AS n FROM t JOIN snowflake_sample_data.tpch_sf1.nation ON n_name = t.land
           WHERE n_regionkey = 2",
        "CREATE TABLE t (id INT PRIMARY KEY, boss INT, pay INT CHECK (pay > 4000));
         DT d AS SELECT a.id FROM t a JOIN t b ON b.id = a.boss WHERE a.pay > b.pay",
        "DT c AS SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY at_ts DESC) = 1;
         DT d AS SELECT id FROM c WHERE op <> 'D' AND DATEDIFF(day, opened, closed) > 30",
        "DT d AS SELECT 1 AS n FROM t WHERE REGEXP_LIKE(zip, '^[0-9]{5}$') AND ARRAY_CONTAINS('x'::VARIANT, tags)",
        "CREATE TABLE t (day DATE);
         CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
           FROZEN WHERE (day < '2026-03-01') AS SELECT day FROM t",
    ];
    let is_empty = |script: &&&str| {
        let (mut simulator, outcomes) = sampled(script);
        let is_empty = !simulator.try_run("SELECT * FROM d").is_ok_and(|rows| !rows.is_empty());
        is_empty || outcomes.iter().any(|outcome| !outcome.ok)
    };
    assert_eq!(SCRIPTS.iter().filter(is_empty).collect::<Vec<_>>(), Vec::<&&str>::new());
}

#[test]
fn only_empty_tables_that_something_reads_are_filled() {
    let mut simulator = succeeding(
        "CREATE TABLE unread (n INT); CREATE TABLE known AS SELECT 41 AS k;
         CREATE TABLE t (id INT AUTOINCREMENT PRIMARY KEY, k INT);
         CREATE TABLE inbox (n INT); CREATE STREAM s ON TABLE inbox; CREATE TABLE result (n INT);
         CREATE TASK move SCHEDULE = '1 HOUR' AS INSERT INTO result SELECT n FROM s WHERE n > 999;
         DT d AS SELECT id FROM t JOIN known USING (k)",
    );
    assert_eq!(["unread", "known", "result"].map(|it| count(&mut simulator, it)), [0, 1, 0]);
    assert!(count(&mut simulator, "d") > 0 && count(&mut simulator, "s WHERE n > 999") > 0);
    simulator.run("INSERT INTO t (k) VALUES (41)");
    assert_eq!(count(&mut simulator, "(SELECT id FROM t GROUP BY id HAVING COUNT(*) > 1)"), 0);
}

#[test]
fn what_no_row_can_reach_is_named_and_a_dropped_table_is_not_drafted() {
    let (_, outcomes) = sampled("DT d AS SELECT n FROM t WHERE n > 5 AND n < 2");
    assert!(made_up(&outcomes).last().unwrap().contains("None of them reaches d"), "{outcomes:?}");

    let (_, outcomes) = sampled("CREATE TABLE t (n INT); DROP TABLE t; SELECT n FROM t");
    assert!(!outcomes[2].ok && made_up(&outcomes).is_empty());
}

#[test]
fn a_completed_script_runs_without_help_and_asking_for_it_changes_nothing() {
    let elsewhere = "USE DATABASE shop;\nCREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM
                     WAREHOUSE = etl AS SELECT v:k FROM raw.events -- no semicolon";
    let unordered = spelt_out("DT a AS SELECT n FROM b WHERE n > 300;\nDT b AS SELECT * FROM t;");
    let article = spelt_out(
        "We start by counting the boats in each harbour.\n\nDT boats AS SELECT harbour\nFROM log\n\n\
         That is all there is to it, and the table keeps itself fresh.\n",
    );
    for (script, last) in [
        (BUCKET, "warnings"),
        (PYTHON, "cards"),
        (elsewhere, "d"),
        (&unordered, "a"),
        (&article, "boats"),
    ] {
        let mut simulator = Simulator::default();
        let before = ask!(simulator, Request::Save => Saved);
        let script = script.replace("v:k", "v:k AS k");
        let completed = ask!(simulator, Request::Sample { script: Some(script) } => Sampled);
        assert_eq!(ask!(simulator, Request::Save => Saved), before);
        simulator.run(&completed);
        assert!(count(&mut simulator, last) > 0, "{completed}");
        let again = simulator.0.handle(Request::Sample { script: None });
        assert!(matches!(again, Response::Failed(_)), "{again:?}");
    }
}

#[test]
fn a_source_is_drafted_in_the_schema_of_the_view_or_dynamic_table_that_reads_it() {
    for (script, source, reader) in [
        ("DT marts.d AS SELECT id FROM t", "marts.t", "marts.d"),
        ("DT shop.marts.d AS SELECT id FROM raw.t", "shop.raw.t", "shop.marts.d"),
        ("CREATE VIEW marts.v AS SELECT id FROM t", "marts.t", "marts.v"),
        ("CREATE TABLE marts.c AS SELECT id FROM t; DT d AS SELECT id FROM t", "public.t", "d"),
    ] {
        let mut simulator = succeeding(script);
        assert!(count(&mut simulator, source) > 0 && count(&mut simulator, reader) > 0, "{script}");
    }

    let mut simulator = Simulator::with("CREATE SCHEMA marts; USE SCHEMA public");
    let view = "CREATE VIEW marts.v AS SELECT id FROM t";
    let fix = simulator.0.run(view, false).remove(0).error.unwrap().fixes.pop().unwrap();
    simulator.run(&format!("{}{view}", fix.edits[0].text));
    assert_eq!(count(&mut simulator, "marts.t"), 0);
}

#[test]
fn a_stand_in_that_a_policy_calls_hides() {
    const START: &str = "
        CREATE FUNCTION scramble(s TEXT) RETURNS TEXT LANGUAGE JAVASCRIPT AS 'return 1';
        CREATE FUNCTION judge(s TEXT) RETURNS BOOLEAN LANGUAGE JAVASCRIPT AS 'return 1';
        CREATE TABLE t AS SELECT 'secret' AS s; SELECT scramble(s) FROM t;
        CREATE FUNCTION wrapped(s TEXT) RETURNS TEXT AS 'LOWER(scramble(s))';";
    let masks = [
        "scramble(v)",
        "wrapped(v)",
        "AI_COMPLETE('m', v)",
        "CASE WHEN judge(v) THEN v ELSE 'x' END",
        "CASE WHEN judge(v) THEN 'x' ELSE v END",
        "IFF(NOT judge(v), 'x', v)",
        "IFF(judge(v) = FALSE, v, 'x')",
    ];
    let masks = masks.map(|body| {
        format!(
            "CREATE MASKING POLICY p AS (v TEXT) RETURNS TEXT -> {body};
             ALTER TABLE t MODIFY COLUMN s SET MASKING POLICY p"
        )
    });
    let filters = ["judge(v)", "NOT judge(v)", "scramble(v) <> 'x'"].map(|body| {
        format!(
            "CREATE ROW ACCESS POLICY p AS (v TEXT) RETURNS BOOLEAN -> {body};
             ALTER TABLE t ADD ROW ACCESS POLICY p ON (s)"
        )
    });
    for policy in masks.iter().chain(&filters) {
        let (mut simulator, outcomes) = sampled(&format!("{START} {policy}; SELECT s FROM t"));
        assert!(outcomes.iter().all(|outcome| outcome.ok), "{outcomes:?}");
        assert!(made_up(&outcomes).iter().any(|it| it.contains("a policy calls it")), "{policy}");
        assert_eq!(count(&mut simulator, "t WHERE s LIKE '%secret%'"), 0, "{policy}");
    }
}

#[test]
fn a_table_that_a_later_file_loads_is_filled_only_if_it_is_empty_at_the_very_end() {
    let schema = spelt_out(
        "CREATE TABLE a (n INT); CREATE TABLE b (n INT); CREATE TABLE c (n INT);
         DT d AS SELECT n FROM a UNION ALL SELECT n FROM b UNION ALL SELECT n FROM c",
    );
    for (load, has_early_rows) in [
        ("INSERT INTO public.a VALUES (7)", true),
        (
            "MERGE INTO a USING (SELECT 7 AS m) ON n = m WHEN NOT MATCHED THEN INSERT VALUES (m)",
            true,
        ),
        ("BEGIN INSERT INTO a VALUES (7); END", false),
    ] {
        let mut simulator = Simulator::default();
        simulator.0.set_fixing(true);
        simulator.0.set_sampling(true);
        let seed = format!(
            "{load}; INSERT INTO b SELECT 1 WHERE FALSE; CREATE TABLE seen AS SELECT n FROM c"
        );
        simulator.0.run_together(&[&schema, &seed], false, &mut |_, it| assert!(it.ok, "{it:?}"));
        assert_eq!(count(&mut simulator, "a"), 1, "{load}");
        assert!(count(&mut simulator, "b") > 0 && count(&mut simulator, "c") > 0, "{load}");
        assert_eq!(count(&mut simulator, "seen") > 0, has_early_rows, "{load}");
    }
}

#[test]
fn a_table_whose_pipe_has_a_file_queued_is_left_alone() {
    let mut simulator = succeeding(
        "CREATE TABLE t (n INT); CREATE STAGE tray; DT d AS SELECT n FROM t;
         CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @tray; COPY INTO @tray FROM (SELECT 7)",
    );
    simulator.run("SELECT SYSTEM$WAIT(5, 'MINUTES')");
    assert_eq!(count(&mut simulator, "d"), 1);
}

#[test]
fn rows_for_one_dynamic_table_do_not_break_another() {
    for narrow in [
        "DT d (side VARCHAR(1)) AS SELECT side FROM t",
        "DT d AS SELECT side, n::NUMBER(1) AS n FROM t",
        "DT d AS SELECT side, 1 / IFF(n > 40, 0, 1) AS n FROM t",
    ] {
        for table in ["", "CREATE TABLE t (kind TEXT, side TEXT, n INT);"] {
            let script =
                format!("{table} {narrow}; DT e AS SELECT side, n FROM t WHERE kind = 'x'");
            let mut simulator = succeeding(&script);
            simulator.run("ALTER DYNAMIC TABLE d, e REFRESH");
            assert!(count(&mut simulator, "d") > 0 && count(&mut simulator, "e") > 0, "{script}");
        }
    }
}

#[test]
fn a_drafted_table_has_its_rows_at_once_whatever_the_script_adds() {
    let script = "DT c AS SELECT id, town FROM t WHERE kind = 'x';
                  INSERT INTO t (id, kind) VALUES (1, 'y');
                  DT d AS SELECT id FROM c JOIN towns USING (town) WHERE size > 9000;
                  CREATE TABLE seen AS SELECT * FROM d; DROP DYNAMIC TABLE d; DROP TABLE t";
    assert!(count(&mut succeeding(script), "seen") > 0);

    let mut simulator = Simulator::default();
    let completed = ask!(simulator, Request::Sample { script: Some(spelt_out(script)) } => Sampled);
    simulator.run(&completed);
    assert!(count(&mut simulator, "seen") > 0, "{completed}");
}

#[test]
fn a_drafted_table_gets_rows_at_the_end_if_early_ones_break_a_statement_or_miss_a_stream() {
    let mut simulator = succeeding(
        "DT d AS SELECT id FROM t WHERE kind = 'x'; INSERT INTO t (id, kind) VALUES (1, 'y');
         SELECT 1 / IFF(COUNT(*) = 1, 1, 0) FROM t",
    );
    assert!(count(&mut simulator, "d") > 0);

    let mut simulator = succeeding("DT d AS SELECT id FROM t; CREATE STREAM s ON TABLE t");
    assert!(count(&mut simulator, "s") > 0);

    let mut simulator =
        succeeding("CREATE TABLE own (id INT); DT d AS SELECT id FROM t JOIN own USING (id)");
    assert!(count(&mut simulator, "d") > 0);
    assert_eq!(count(&mut simulator, "(SELECT id FROM t GROUP BY id HAVING COUNT(*) > 1)"), 0);
}

#[test]
fn a_draft_takes_an_insert_without_a_column_list() {
    let insert = "INSERT INTO t VALUES ('2020-02-03', 'rare', 7.5, TRUE)";
    let reader =
        "DT d AS SELECT SUM(amount) AS amount FROM t WHERE kind = 'rare' AND YEAR(sold_at) = 2020";
    for script in [format!("{insert}; {reader}"), format!("{reader}; {insert}")] {
        let own = "t WHERE amount = 7.5 AND kind = 'rare' AND sold_at = '2020-02-03' AND column4";
        assert_eq!(count(&mut succeeding(&script), own), 1, "{script}");
    }
    let mut simulator = succeeding("INSERT INTO t SELECT 1 AS a, 2 AS b; SELECT b, a FROM t");
    assert_eq!(count(&mut simulator, "t WHERE a = 1 AND b = 2"), 1);
}

#[test]
fn a_table_to_backfill_from_is_drafted_like_the_dynamic_table() {
    for name in ["d", "marts.d"] {
        let mut simulator = succeeding(&format!(
            "DT {name} (day, total) CLUSTER BY (day) FROZEN WHERE (day < '2020-01-01')
               BACKFILL FROM old AS SELECT sold_day, SUM(n) FROM t GROUP BY 1"
        ));
        assert_eq!(count(&mut simulator, "old WHERE day IS NULL OR total > 0"), 0);
        assert!(count(&mut simulator, name) > 0);
    }
}

fn feed(simulator: &mut Simulator, table: &str, changes: FeedChanges) {
    let table_id = simulator.overview().nodes.iter().find(|node| node.name == table).unwrap().id;
    let write = RowWrite::Feed { rows: 8, seconds: 60, changes };
    let sql = ask!(simulator, Request::WriteSql(WriteRequest { table_id, write }) => Sql).sql;
    simulator.run(&format!("{sql} SELECT SYSTEM$WAIT(10, 'MINUTES')"));
    let failures = "SELECT error_message FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY())
                    WHERE error_message IS NOT NULL";
    assert_eq!(simulator.run(failures).first(), None, "{sql}");
}

#[test]
fn a_feed_of_an_empty_table_has_the_shape_that_the_pipeline_reads() {
    let mut simulator = Simulator::with(&spelt_out(
        "CREATE TABLE t (v VARIANT);
         DT d AS SELECT v:id::INT AS id, v:sent::TIMESTAMP AS sent, i.value:qty::INT AS qty
           FROM t, LATERAL FLATTEN(v:items) i WHERE v:kind = 'sale'",
    ));
    feed(&mut simulator, "t", FeedChanges::default());
    let ids = "(SELECT DISTINCT id FROM d WHERE qty > 0 AND sent > DATEADD(hour, -1, CURRENT_TIMESTAMP()))";
    assert!(count(&mut simulator, ids) >= 64);
}

#[test]
fn a_feed_updates_deletes_and_arrives_late() {
    for columns in ["id INT", "name TEXT"] {
        let mut simulator = Simulator::with(&format!(
            "CREATE TABLE t ({columns}, amount NUMBER(8,2), sold TIMESTAMP_NTZ)"
        ));
        feed(&mut simulator, "t", FeedChanges::default());
        simulator.run("CREATE STREAM s ON TABLE t");
        feed(&mut simulator, "t", FeedChanges { updates: true, deletes: true, late: true });
        for kind in [
            "METADATA$ISUPDATE",
            "METADATA$ACTION = 'DELETE' AND NOT METADATA$ISUPDATE",
            "sold < DATEADD(hour, -1, CURRENT_TIMESTAMP())",
        ] {
            assert!(count(&mut simulator, &format!("s WHERE {kind}")) > 0, "{columns}: {kind}");
        }
    }
}

#[test]
fn what_the_script_failed_to_create_is_not_drafted() {
    let (_, outcomes) = sampled(
        "CREATE TABLE t (a INT); CREATE VIEW v AS SELECT b FROM t; DT d AS SELECT * FROM v;
         DT e AS SELECT * FROM d; CREATE SCHEMA s; CREATE VIEW u AS SELECT a FROM public.u",
    );
    let succeeded: Vec<_> = outcomes.iter().map(|it| it.ok).collect();
    assert_eq!(succeeded, [true, false, false, false, true, true]);
    let fixes = outcomes.iter().filter_map(|it| it.error.as_ref()).flat_map(|it| &it.fixes);
    assert_eq!(fixes.filter(|fix| fix.title.starts_with("Draft")).count(), 0);
}
