//! Frozen regions: what they save, what they allow, and when a change of one is growth.

use lagline_query::Runtime;

use crate::database::{Maintained, shop};

const DAILY: &str = "SELECT day, SUM(amount) AS total FROM orders WHERE amount > 0 GROUP BY day";

#[test]
fn a_frozen_change_is_skipped_before_it_reaches_any_operator() {
    let mut database = shop(1_000);
    let mut table = Maintained::new(&mut database, DAILY, Some("day < 5"));
    database.execute("UPDATE orders SET amount = 2000 WHERE id IN (1, 999)");
    let steps = table.increment(&mut database).trace.steps;
    let told: Vec<_> =
        steps.iter().map(|step| format!("{}: {}", step.title, step.sentence)).collect();
    assert_eq!(
        told,
        [
            "Read orders: Since the last refresh, orders has 2 rows changed.",
            "Frozen: 1 change skipped.",
            "Filter: 1 change met the condition.",
            "Aggregate: Applied 1 change to the groups concerned, and read no others: 1 row changed.",
            "Merge: Merged into the table: 1 row changed.",
        ],
    );
    let sql: Vec<_> = steps.iter().filter_map(|step| Some(&DAILY[step.span?.range()])).collect();
    assert_eq!(sql, ["orders", "amount > 0", "GROUP BY day"]);
}

#[test]
fn a_rebuild_does_not_read_frozen_partitions() {
    let mut database = shop(20_000);
    let mut table = Maintained::new(&mut database, DAILY, Some("day < 195"));
    let work = table.rebuild(&mut database).work;
    assert_eq!((work.partitions_read, work.rows_written), (1, 5 + 5));
}

#[test]
fn predicates_are_held_to_snowflakes_restrictions() {
    let database = shop(100);
    let latest = "SELECT id, customer FROM orders QUALIFY RANK() OVER (PARTITION BY customer ORDER BY id) = 1";
    let all = "SELECT * FROM orders";
    for (sql, predicate, refusal) in [
        (DAILY, "day < 5", None),
        (DAILY, "total < 5", Some("an aggregate")),
        (latest, "customer < 5", None),
        (latest, "id < 5", Some("PARTITION BY")),
        (all, "placed < CURRENT_DATE() - 7 AND amount > 0", None),
        (all, "DATEDIFF(day, placed, CURRENT_TIMESTAMP()) > 30", None),
        (all, "NOT placed >= DATE_TRUNC(month, CURRENT_DATE())", None),
        (all, "DATEDIFF(day, placed, CURRENT_TIMESTAMP()) < 30", Some("shrink")),
        (all, "placed::DATE = CURRENT_DATE()", Some("shrink")),
        (all, "day < MONTH(CURRENT_DATE())", Some("shrink")),
        (all, "day < RANDOM()", Some("non-deterministic")),
        (all, "day IN (SELECT id FROM customers)", Some("subquery")),
    ] {
        let error =
            database.region(predicate, &database.bind(sql)).err().map(|error| error.to_string());
        assert_eq!(error.is_some(), refusal.is_some(), "{predicate}: {error:?}");
        assert!(
            error.zip(refusal).is_none_or(|(error, refusal)| error.contains(refusal)),
            "{predicate}"
        );
    }
}

#[test]
fn only_a_provably_larger_region_is_growth() {
    let database = shop(100);
    let query = database.bind("SELECT * FROM orders");
    let months_ago = |n| format!("placed < DATEADD(month, -{n}, CURRENT_DATE())");
    for (old, new, grows) in [
        ("day <= 5", "day <= 6", true),
        ("day <= 5", "day < 5", false),
        ("day < 5", "5 >= day", true),
        ("day <= 5", "id <= 6", false),
        ("day <= 5", "day <= 5 OR amount = 0", true),
        ("day <= 5", "day <= 5 AND amount = 0", false),
        ("day BETWEEN 2 AND 5", "day BETWEEN 1 AND 9", true),
        ("day IN (1, 2)", "day < 3", true),
        ("day IN (1, 2)", "day IN (2, 3)", false),
        (&months_ago(6), &months_ago(3), true),
        (&months_ago(6), &months_ago(12), false),
        (&months_ago(6), "placed < '2025-12-01'", false),
        ("placed < '2025-01-01'", &months_ago(6), true),
    ] {
        let [old_region, new_region] = [old, new].map(|p| database.region(p, &query).unwrap());
        assert_eq!(new_region.covers(&old_region, database.context()), grows, "{old} to {new}");
    }
}
