//! Everyday shapes that are easily quadratic. Each is held to a count, and to the same result and the
//! same modelled work as a plainer way of computing it.

use lagline_query::Refreshed;
use lagline_value::{Fingerprint, Row, compare_rows};

use crate::database::{Database, Maintained, shop};

fn series(rows: u64) -> String {
    format!("(SELECT SEQ4()::INT AS n FROM TABLE(GENERATOR(ROWCOUNT => {rows})))")
}

fn rows(database: &Database, sql: &str) -> Vec<Row> {
    database.bind(sql).run(database).unwrap().0.rows
}

fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|a, b| compare_rows(a, b));
    rows
}

/// All that can be seen of a refresh, but for our operators' own effort.
fn outcome(refreshed: &Refreshed) -> String {
    format!("{:?} {:?}", refreshed.writes.as_ref().unwrap(), refreshed.work)
}

/// Each is followed by `FROM t` and perhaps a QUALIFY, with `$` for the start of the window.
const WINDOWS: &[(&str, &str)] = &[
    ("ROW_NUMBER() $)", ""),
    ("RANK() $)", ""),
    ("DENSE_RANK() $)", ""),
    ("LAG(v) $), LEAD(v, 2, -1) $)", ""),
    ("LAG(v, 2) IGNORE NULLS $)", ""),
    ("LEAD(v) IGNORE NULLS $), LAG(v, 0) $)", ""),
    ("SUM(v) $)", ""),
    ("MAX(v) $ ROWS UNBOUNDED PRECEDING), COUNT(v) $ ROWS UNBOUNDED PRECEDING)", ""),
    ("SUM(v) $ ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING)", ""),
    ("SUM(v) $ ROWS BETWEEN UNBOUNDED PRECEDING AND 2 FOLLOWING)", ""),
    ("AVG(v) $ ROWS BETWEEN 4 PRECEDING AND 2 PRECEDING)", ""),
    ("MIN(v) $ ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING)", ""),
    ("SUM(v) $ RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING)", ""),
    ("LAST_VALUE(v) IGNORE NULLS $ ROWS UNBOUNDED PRECEDING)", ""),
    ("LAST_VALUE(v) $ RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)", ""),
    ("FIRST_VALUE(v) $), NTH_VALUE(v, 3) $ ROWS UNBOUNDED PRECEDING)", ""),
    ("CONDITIONAL_TRUE_EVENT(v > 4) $), CONDITIONAL_CHANGE_EVENT(v) $)", ""),
    ("ROW_NUMBER() $), RANK() $), DENSE_RANK() $), LAG(v) $), SUM(v) $), FIRST_VALUE(v) $)", ""),
    ("1", "ROW_NUMBER() $ DESC) = 1"),
    ("LEAD(v) $ DESC)", "ROW_NUMBER() $ DESC) BETWEEN 2 AND 3 AND v > 0"),
    ("RANK() $ DESC)", "RANK() $ DESC) <= 4"),
    ("SUM(v) $ DESC)", "DENSE_RANK() $ DESC) IN (1, 3)"),
];

/// Their values, or what they read, stretch to the end of the partition.
const WIDE_WINDOWS: &[(&str, &str)] = &[
    ("NTILE(3) $), CUME_DIST() $), PERCENT_RANK() $)", ""),
    ("LAST_VALUE(v) $), FIRST_VALUE(v) IGNORE NULLS $)", ""),
    ("FIRST_VALUE(v) IGNORE NULLS $ ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", ""),
    ("NTH_VALUE(v, 2) $ ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)", ""),
    ("SUM(v) $ ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", ""),
    ("COUNT(*) $ ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)", "RANK() $) < 3"),
];

fn window_query(&(calls, qualify): &(&str, &str)) -> String {
    let qualify = if qualify.is_empty() { String::new() } else { format!("QUALIFY {qualify}") };
    format!("SELECT id, {calls} FROM t {qualify}").replace('$', "OVER (PARTITION BY k ORDER BY at")
}

/// One partition, in which rows are peers in threes and some values are NULL.
fn events(count: u64) -> Database {
    let columns = "n AS id, 0::INT AS k, FLOOR(n / 3) AS at, IFF(n % 11 < 4, NULL, n % 7) AS v";
    Database::new(&[("t", &format!("SELECT {columns} FROM {}", series(count)))])
}

#[test]
fn a_window_under_a_feed_reads_as_many_rows_however_long_its_partition_is() {
    let reads = |count: u64| {
        let mut database = events(count);
        let mut tables: Vec<_> = (WINDOWS.iter())
            .map(|window| Maintained::new(&mut database, &window_query(window), None))
            .collect();
        database.execute(&format!("INSERT INTO t VALUES (-1, 0, {}, 5)", count / 3 + 9));
        let traces = tables.iter_mut().map(|table| table.increment(&mut database).trace);
        traces.map(|trace| (trace.rows_read, trace.rows_processed)).collect::<Vec<_>>()
    };
    let (few, many) = (reads(231), reads(2310));
    assert_eq!(few, many);
    assert!(many.iter().all(|&(read, processed)| read < 30 && processed < 60), "{many:?}");
}

#[test]
fn a_row_that_moves_renumbers_only_those_that_it_passes() {
    let mut database = events(3000);
    let mut table = Maintained::new(&mut database, &window_query(&WINDOWS[0]), None);
    database.execute("UPDATE t SET at = at + 2 WHERE id = 300");
    let refreshed = table.increment(&mut database);
    assert_eq!(refreshed.writes.unwrap().update.len(), 6);
    assert!(refreshed.trace.rows_read < 15, "{}", refreshed.trace.rows_read);
}

#[test]
fn long_partitions_under_random_changes_equal_their_recomputation() {
    let mut dice = Fingerprint(1);
    let mut below = |limit: u64| {
        dice = dice.word(limit);
        (dice.0 >> 16) % limit
    };
    for sql in WINDOWS.iter().chain(WIDE_WINDOWS).map(window_query) {
        let mut database = events(150);
        let mut kept = Maintained::new(&mut database, &sql, None);
        let mut forgetful = Maintained::new(&mut database, &sql, None);
        for round in 0..40 {
            for _ in 0..=below(3) {
                let at = [below(50), below(2), 48 + below(5)][below(3) as usize];
                let (id, v) = (below(150), format!("NULLIF({}, 0)", below(2) * below(9)));
                database.execute(&match below(5) {
                    0 | 1 => format!("INSERT INTO t VALUES ({}, 0, {at}, {v})", 150 + round),
                    2 => format!("DELETE FROM t WHERE id = {id} OR at = {at} AND id % 3 = 0"),
                    3 => format!("UPDATE t SET v = {v} WHERE id = {id}"),
                    _ => format!("UPDATE t SET at = {at} WHERE id = {id}"),
                });
            }
            forgetful.forget();
            let (a, b) = (kept.increment(&mut database), forgetful.increment(&mut database));
            assert_eq!(outcome(&a), outcome(&b), "{sql}");
            assert_eq!(a.trace.rows_read, b.trace.rows_read, "{sql}");
            assert_eq!(sorted(kept.rows(&database)), sorted(rows(&database, &sql)), "{sql}");
        }
    }
}

#[test]
fn flatten_gives_each_element_only_the_fields_of_its_parent_that_are_read() {
    let items = format!("(SELECT ARRAY_AGG({{'a': n}}) FROM {})", series(1000));
    let document = format!("SELECT {{'id': 7, 'body': {{'no': 8, 'items': {items}}}}} AS doc");
    let mut database = Database::new(&[("j", &document), ("names", "SELECT 7::INT AS id")]);
    // A copy of the document for each element would take 130 MB.
    database.limits.memory_bytes = 4 << 20;
    let from = "FROM j, LATERAL FLATTEN(doc:body.items) f";
    for (sql, expected) in [
        (format!("SELECT SUM(doc:id::INT + doc:body.no::INT) AS s {from} GROUP BY doc:id"), 15_000),
        (format!("SELECT COUNT(*) AS n {from} JOIN names ON id = doc:id::INT"), 1_000),
        (format!("SELECT COUNT(doc:id) AS n {from}, LATERAL FLATTEN([f.index, doc:id]) g"), 2_000),
        (format!("SELECT MAX(b:no::INT) AS n FROM (SELECT doc:body AS b, -f.index i {from})"), 8),
    ] {
        let table = Maintained::new(&mut database, &sql, None);
        assert_eq!(table.rows(&database)[0][..], [lagline_value::integer(expected)], "{sql}");
    }

    let sql = format!("SELECT doc:id::INT AS id, f.value:a::INT AS a {from}");
    let mut table = Maintained::new(&mut database, &sql, None);
    database.execute("UPDATE j SET doc = OBJECT_INSERT(doc, 'unread', 1)");
    let refreshed = table.increment(&mut database);
    // The model still counts every element of a document that has changed, before and after.
    assert_eq!((refreshed.work.rows_processed, refreshed.work.rows_written), (2 + 2_000, 0));
}

#[test]
fn a_null_safe_join_written_with_or_tries_only_equal_keys() {
    let table = |rows| format!("SELECT NULLIF(n, 3) AS id, n % 2 AS k FROM {}", series(rows));
    let conditions = [
        "a.id = b.id OR (a.id IS NULL AND b.id IS NULL)",
        "a.k = b.k AND (b.id IS NULL AND a.id IS NULL OR b.id = a.id)",
        "(a.id = b.id OR a.id IS NULL AND b.id IS NULL) AND (a.k = b.k OR a.k IS NULL AND b.k IS NULL)",
        "a.id::FLOAT = b.id OR (a.id IS NULL AND b.id IS NULL AND a.k = 1)",
    ];
    for condition in conditions {
        let mut database = Database::new(&[("a", &table(2000)), ("b", &table(2000))]);
        database.limits.rows = 30_000;
        for join in ["JOIN", "FULL JOIN"] {
            assert_eq!(
                rows(&database, &format!("SELECT 1 FROM a {join} b ON {condition}")).len(),
                2000
            );
        }
        database.execute(&format!(
            "MERGE INTO a USING b ON {condition} WHEN MATCHED THEN UPDATE SET k = 9
             WHEN NOT MATCHED THEN INSERT VALUES (0, 0)"
        ));
        assert_eq!(rows(&database, "SELECT 1 FROM a WHERE k = 9").len(), 2000);

        // Inside a call, the OR is not recognized.
        let hidden = condition.replace("a.id = b.id", "IFF(a.id = b.id, TRUE, FALSE)");
        let hidden = hidden.replace("b.id = a.id", "IFF(b.id = a.id, TRUE, FALSE)");
        let mut database = Database::new(&[("a", &table(20)), ("b", &table(20))]);
        let queries = [condition, &hidden].map(|on| format!("SELECT * FROM a JOIN b ON {on}"));
        let [a, b] = queries.each_ref().map(|sql| database.bind(sql).run(&database).unwrap());
        assert_eq!((a.0.rows, a.1), (b.0.rows, b.1));
        let mut tables = queries.map(|sql| {
            let sql = sql.replace('*', "a.id, b.k");
            Maintained::new(&mut database, &sql, None)
        });
        for change in ["INSERT INTO a VALUES (NULL, 1)", "UPDATE b SET id = NULL WHERE id < 6"] {
            database.execute(change);
            let [a, b] = tables.each_mut().map(|table| outcome(&table.increment(&mut database)));
            assert_eq!(a, b, "{condition}");
        }
    }
}

#[test]
fn any_and_all_compare_with_the_extremes_of_their_subquery() {
    let mut database = shop(2000);
    database.limits.rows = 20_000;
    for (condition, kept) in [
        ("id >= ALL (SELECT id FROM orders)", 1),
        ("id < ALL (SELECT id FROM orders WHERE id > 4)", 5),
        ("id > ANY (SELECT id FROM orders WHERE id > 4)", 1994),
        ("id = ALL (SELECT 7 FROM orders)", 1),
        ("id <> ANY (SELECT id % 2 FROM orders)", 2000),
        ("(id >= ALL (SELECT NULLIF(id, 5) FROM orders)) IS NULL", 1),
        ("(id < ANY (SELECT NULLIF(id, id) FROM orders)) IS NULL", 2000),
        ("NULL > ALL (SELECT id FROM orders WHERE id < 0)", 2000),
    ] {
        let found = rows(&database, &format!("SELECT 1 FROM orders WHERE {condition}"));
        assert_eq!(found.len(), kept, "{condition}");
    }
}

#[test]
fn a_filter_on_elapsed_time_reads_only_the_rows_near_its_edge() {
    // Four rows an hour for a month, in offsets that start their hours and their days apart.
    let stamps = format!(
        "SELECT n AS id, DATEADD(minute, -15 * n, '2026-01-07'::TIMESTAMP_LTZ) AS ts, ts::DATE AS d,
           CONVERT_TIMEZONE(IFF(n % 2 = 0, 'Asia/Kathmandu', 'America/St_Johns'), ts) AS zoned
         FROM {}",
        series(3000)
    );
    for (elapsed, test, most_read) in [
        ("DATEDIFF(minute, ts, CURRENT_TIMESTAMP())", "< 600", 5),
        ("TIMESTAMPDIFF(second, CURRENT_TIMESTAMP(), ts)", "<= -7200", 5),
        ("DATEDIFF(hour, zoned, CURRENT_TIMESTAMP())", "BETWEEN 3 AND 40", 40),
        ("DATEDIFF(day, zoned, CURRENT_TIMESTAMP())", "= 2", 200),
        ("DATEDIFF(day, d, CURRENT_DATE())", "> 7", 200),
        ("CURRENT_DATE() - d", "<> 3", 200),
    ] {
        let mut database = Database::new(&[("t", &stamps)]);
        database.wait(46 * 3600);
        // With `+ 0` it is not recognized, and every row is read.
        let mut tables = ["", "+ 0"].map(|disguise| {
            let sql = format!("SELECT id FROM t WHERE {elapsed} {disguise} {test}");
            Maintained::new(&mut database, &sql, None)
        });
        let mut written = 0;
        for _ in 0..9 {
            database.wait(1030);
            let [a, b] = tables.each_mut().map(|table| table.increment(&mut database));
            assert_eq!(outcome(&a), outcome(&b), "{elapsed}");
            assert!(a.trace.rows_read <= most_read, "{elapsed}: {}", a.trace.rows_read);
            written += a.work.rows_written;
        }
        assert!(written > 0, "{elapsed}");
    }
}
