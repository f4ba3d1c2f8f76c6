//! What the optimizer makes of a query, as EXPLAIN shows it.

use lagline_functions::{Zone, display};

use crate::database::shop;

/// A line for each operator: its name, its expressions, and for a scan the partitions it reads.
fn plan(sql: &str) -> Vec<String> {
    let database = shop(5_000);
    let explained = database.bind(sql).explain(&database).unwrap();
    let line = |row: &lagline_value::Row| {
        let cell =
            |column: usize| display(&row[column], explained.columns[column].ty, &Zone::default());
        let partitions = cell(7).zip(cell(6)).map(|(read, total)| format!("({read} of {total})"));
        [cell(3), cell(5), partitions].into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    explained.rows[1..].iter().map(line).collect()
}

#[test]
fn constants_fold_and_their_filter_skips_partitions() {
    assert_eq!(
        plan("SELECT id FROM orders WHERE day = 2 * 20 + 9 AND 1 < 2"),
        ["Projection ID", "Filter DAY = 49", "TableScan ID, DAY (1 of 5)"],
    );
}

#[test]
fn conditions_pass_through_subqueries_groups_and_windows() {
    let sql = "SELECT day, total FROM (
                 SELECT day, SUM(amount) AS total, MAX(id) AS unused, RANK() OVER (PARTITION BY day ORDER BY customer) AS r
                 FROM orders GROUP BY day, customer)
               WHERE day < 3 AND r = 1";
    assert_eq!(
        plan(sql),
        [
            "Projection DAY, TOTAL",
            "Filter R = 1",
            "Window functions: [RANK()], partitionBy: [DAY], orderBy: [CUSTOMER]",
            "Aggregate aggExprs: [SUM(AMOUNT)], groupKeys: [DAY, CUSTOMER]",
            "Filter DAY < 3",
            "TableScan CUSTOMER, AMOUNT, DAY (1 of 5)",
        ],
    );
}

#[test]
fn joins_are_found_in_where_and_ordered_to_avoid_a_cross_product() {
    let sql = "SELECT o.amount FROM customers a, customers b, orders o
               WHERE a.id = o.customer AND b.id = o.day AND b.segment = 1";
    assert_eq!(
        plan(sql),
        [
            "InnerJoin joinKey: [DAY = ID]",
            "InnerJoin joinKey: [ID = CUSTOMER]",
            "TableScan ID (1 of 1)",
            "TableScan CUSTOMER, AMOUNT, DAY (5 of 5)",
            "Filter SEGMENT = 1",
            "TableScan ID, SEGMENT (1 of 1)",
        ],
    );
}

#[test]
fn a_condition_that_can_fail_or_would_pad_rows_stays_above_a_join() {
    for condition in [
        "JOIN customers c ON c.id = customer WHERE 1 / c.segment > 0",
        "LEFT JOIN customers c ON c.id = customer WHERE c.segment IS NULL",
    ] {
        let plan = plan(&format!("SELECT c.segment FROM orders {condition}"));
        assert!(plan[0].starts_with("Filter") && plan[1].contains("Join"), "{plan:?}");
    }
}
