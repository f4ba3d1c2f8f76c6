//! The operators read the change and its matches, never the table.

use lagline_diagnostic::Kind;
use lagline_query::{Edit, Refreshed, StepKind};
use lagline_value::compare_rows;

use crate::database::{Database, Maintained, shop};

/// Each delta rule, and the rows it may read when one order is updated: the update's two halves,
/// and then what the comment says.
const RULES: &[(&str, u64)] = &[
    ("SELECT id, amount * 2 AS twice FROM orders WHERE amount > 0", 2),
    ("SELECT amount FROM orders UNION ALL SELECT segment FROM customers", 2),
    ("SELECT id, amount, t.value FROM orders, LATERAL FLATTEN(tags) t", 2),
    // The one customer, for each half.
    ("SELECT amount, segment FROM orders o JOIN customers c ON c.id = o.customer", 4),
    ("SELECT amount, segment FROM orders o, customers c WHERE c.id = o.customer", 4),
    ("SELECT amount, segment FROM orders o LEFT JOIN customers c ON c.id = o.customer", 4),
    ("SELECT amount, segment FROM orders o RIGHT JOIN customers c ON c.id = o.customer", 4),
    ("SELECT amount, segment FROM orders o FULL JOIN customers c ON c.id = o.customer", 4),
    // The change on both sides, each half against the customer's nine or ten orders.
    ("SELECT a.amount, b.id FROM orders a JOIN orders b ON a.customer = b.customer", 4 + 38),
    // The groups touched, however many rows they hold.
    ("SELECT SUM(amount) AS s, AVG(amount::FLOAT) AS a, COUNT(*) AS n FROM orders", 3),
    ("SELECT id % 2 AS k, MIN(amount) AS lo, MAX(amount) AS hi FROM orders GROUP BY k", 3),
    ("SELECT id % 2 AS k, COUNT(DISTINCT amount) AS n FROM orders GROUP BY k", 3),
    ("SELECT day, LISTAGG(amount) WITHIN GROUP (ORDER BY id) AS l FROM orders GROUP BY day", 3),
    ("SELECT DISTINCT amount FROM orders", 4),
    ("SELECT amount FROM orders UNION SELECT segment FROM customers", 4),
    // The customer's partition.
    ("SELECT id, SUM(amount) OVER (PARTITION BY customer ORDER BY id) AS s FROM orders", 12),
    (
        "SELECT id FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) = 1",
        12,
    ),
    // The four orders on or between the old and the new edge of the hour.
    ("SELECT id, amount FROM orders WHERE placed > CURRENT_TIMESTAMP() - INTERVAL '1 hour'", 6),
];

#[test]
fn one_changed_row_among_100_000_reads_only_its_matches() {
    let mut database = shop(100_000);
    for &(sql, reads) in RULES {
        let mut table = Maintained::new(&mut database, sql, None);
        database.execute("UPDATE orders SET amount = amount + 1000 WHERE id = 77");
        database.wait(3);
        let refreshed = table.increment(&mut database);
        assert!(
            refreshed.work.rows_written > 0 || sql.contains("QUALIFY") || sql.contains("DISTINCT"),
            "{sql}"
        );
        assert_eq!(refreshed.trace.rows_read, reads, "{sql}");
        assert!(refreshed.trace.rows_processed < 100, "{sql}: {}", refreshed.trace.rows_processed);
        database.execute("UPDATE orders SET amount = amount - 1000 WHERE id = 77");
    }
}

#[test]
fn a_change_on_the_other_side_of_a_join_reads_only_its_matches() {
    let mut database = shop(10_000);
    let sql = "SELECT amount, segment FROM orders o LEFT JOIN customers c ON c.id = o.customer";
    let mut table = Maintained::new(&mut database, sql, None);
    database.execute("DELETE FROM customers WHERE id = 5");
    let Refreshed { work, trace, .. } = table.increment(&mut database);
    assert_eq!((trace.rows_read, work.rows_written), (1 + 10, 20));
}

#[test]
fn the_left_side_of_a_join_is_up_to_date_when_the_right_first_changes() {
    // With every order updated, the list that waits is indexed early, for being mostly cancelled.
    for updated in ["id < 3", "TRUE"] {
        let mut database = shop(1_000);
        let sql = "SELECT amount, segment FROM orders o LEFT JOIN customers c ON c.id = o.customer";
        let mut table = Maintained::new(&mut database, sql, None);
        for change in [
            &format!("UPDATE orders SET amount = amount + 1 WHERE {updated}"),
            "DELETE FROM orders WHERE id = (SELECT MIN(id) FROM orders WHERE customer = 5)",
        ] {
            database.execute(change);
            table.increment(&mut database);
        }
        database.execute("DELETE FROM customers WHERE id = 5");
        let Refreshed { work, trace, .. } = table.increment(&mut database);
        assert_eq!((trace.rows_read, work.rows_written), (1 + 9, 18), "{updated}");
    }
}

#[test]
fn the_left_side_of_a_join_stays_whole_while_it_is_indexed_a_key_at_a_time() {
    let mut database = shop(5_000);
    let sql = "SELECT o.id, segment FROM orders o FULL JOIN customers c ON c.id = o.customer";
    let mut table = Maintained::new(&mut database, sql, None);
    for round in 0..40 {
        database.execute(&format!("UPDATE orders SET customer = 5 WHERE id = {round}"));
        table.increment(&mut database).writes.unwrap();
        database.execute(&format!("DELETE FROM customers WHERE id = {round} + 100"));
        database.execute(&format!("UPDATE customers SET segment = {round} WHERE id = 5"));
        table.increment(&mut database).writes.unwrap();
    }
    let recomputed = Maintained::new(&mut database, sql, None);
    let [kept, recomputed] = [table, recomputed].map(|table| {
        let mut rows = table.rows(&database);
        rows.sort_by(|a, b| compare_rows(a, b));
        rows
    });
    assert_eq!(kept, recomputed);
}

#[test]
fn with_a_key_an_overwrite_writes_only_the_rows_that_differ() {
    let mut database = shop(1_000);
    for (source, written) in [("customers_keyed", 2), ("customers", 200)] {
        let mut table = Maintained::new(&mut database, &format!("SELECT * FROM {source}"), None);
        database.execute(&format!(
            "INSERT OVERWRITE INTO {source} SELECT id, IFF(id = 3, 9, segment) FROM {source}"
        ));
        assert_eq!(table.increment(&mut database).work.rows_written, written, "{source}");
    }
}

#[test]
fn a_changed_group_is_an_update_of_its_stored_row() {
    let mut database = shop(1_000);
    let mut table =
        Maintained::new(&mut database, "SELECT day, SUM(amount) FROM orders GROUP BY day", None);
    database.execute("DELETE FROM orders WHERE id = 1");
    let writes = table.increment(&mut database).writes.unwrap();
    assert_eq!((writes.update.len(), writes.insert.len(), writes.delete.len()), (1, 0, 0));
}

#[test]
fn a_join_never_evaluates_a_pair_that_is_in_neither_snapshot() {
    let mut database =
        Database::new(&[("a", "SELECT 1 AS k, 1 AS x"), ("b", "SELECT 1 AS k, 2 AS y")]);
    let sql = "SELECT 10 / (x - y) AS q FROM a JOIN b ON a.k = b.k AND 10 / (x - y) <> 0";
    let mut table = Maintained::new(&mut database, sql, None);
    database.execute("UPDATE a SET x = 2");
    database.execute("UPDATE b SET y = 1");
    assert_eq!(table.increment(&mut database).writes.unwrap().update.len(), 1);
}

#[test]
fn a_failure_ends_on_the_offending_row_and_the_next_refresh_recovers() {
    let mut database = Database::new(&[("t", "SELECT 1::INT AS id, '4'::STRING AS qty")]);
    let sql = "SELECT id, qty::INT + 1 AS n FROM t";
    let mut table = Maintained::new(&mut database, sql, None);
    database.execute("INSERT INTO t VALUES (2, '6'), (3, 'lots')");
    let failure = table.increment(&mut database).trace.steps.pop().unwrap();
    assert_eq!(
        (failure.kind, &sql[failure.span.unwrap().range()]),
        (StepKind::Failure, "qty::INT")
    );
    assert!(
        matches!(&failure.samples[0].1.edits[..], [Edit::Added(row)] if row[0] == lagline_value::integer(3))
    );

    database.execute("DELETE FROM t WHERE id = 3");
    assert_eq!(table.increment(&mut database).writes.unwrap().insert.len(), 1);
}

#[test]
fn a_correlated_subquery_reads_its_table_once() {
    let database = shop(10_000);
    let sql = "SELECT id, (SELECT SUM(amount) FROM orders WHERE customer = c.id) FROM customers c";
    assert_eq!(database.bind(sql).run(&database).unwrap().1.rows_read, 11_000);
}

#[test]
fn runaway_queries_meet_a_limit() {
    let mut database = shop(1_000);
    (database.limits.rows, database.limits.memory_bytes) = (200_000, 4 << 20);
    let doubling: String = (1..40)
        .map(|n| format!(", t{n} AS (SELECT * FROM t{0} UNION ALL SELECT * FROM t{0})", n - 1))
        .collect();
    let squaring: String = (1..60).map(|n| format!(", a{0} + a{0} AS a{n}", n - 1)).collect();
    for (sql, limit) in [
        ("SELECT COUNT(*) FROM orders a, orders b WHERE a.id <> b.id", "process"),
        ("SELECT COUNT(*) FROM TABLE(GENERATOR(ROWCOUNT => 1e15))", "process"),
        ("SELECT * FROM orders a, orders b WHERE a.id <> b.id", "memory"),
        ("WITH r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT MAX(n) FROM r", "process"),
        (&format!("WITH t0 AS (SELECT 1 AS x){doubling} SELECT * FROM t39"), "written out"),
        (&format!("SELECT id AS a0{squaring} FROM orders"), "written out"),
    ] {
        let error = database.try_bind(sql).and_then(|query| query.run(&database)).unwrap_err();
        assert!(error.kind == Kind::Limit && error.message.contains(limit), "{sql}: {error}");
    }
}

#[test]
fn a_clock_filter_keeps_the_rows_of_partitions_that_a_query_would_skip() {
    let mut database = shop(2_000);
    let sql = "SELECT id FROM orders WHERE day >= 15 AND MINUTE(CURRENT_TIMESTAMP()) = 0";
    let mut table = Maintained::new(&mut database, sql, None);
    database.execute("DELETE FROM orders WHERE day < 10");
    database.wait(60);
    let refreshed = table.increment(&mut database);
    assert_eq!(refreshed.writes.unwrap().delete.len(), 500);
    assert_eq!(refreshed.trace.rows_read, 1_000 + 1_000);
}

#[test]
fn a_scan_that_passes_over_runs_of_rows_misses_none() {
    let numbers =
        "SELECT NULLIF(SEQ4(), 40) AS n, SEQ4() % 7 AS m FROM TABLE(GENERATOR(ROWCOUNT => 3000))";
    let mut database = Database::new(&[("t", numbers)]);
    database.execute("UPDATE t SET n = 2500 WHERE n = 100");
    database.execute("DELETE FROM t WHERE n BETWEEN 60 AND 70");
    for condition in [
        "n = 2500",
        "n IN (31, 32, 64, 1023, 1024)",
        "n < 33 OR n >= 2990",
        "n BETWEEN 30 AND 100 AND m = 3",
        "n <> 5",
        "n IS NULL",
    ] {
        let rows = |filter: &str| {
            let query = database.bind(&format!("SELECT * FROM t WHERE {filter}"));
            query.run(&database).unwrap().0.rows
        };
        // Statistics say nothing about a condition inside a call.
        let (found, expected) = (rows(condition), rows(&format!("IFF({condition}, 1, 0) = 1")));
        assert!(!found.is_empty() && found == expected, "{condition}");
    }
}
