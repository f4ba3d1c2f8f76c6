//! What the graph and the list say of a large pipeline: names, faults and totals.

use lagline_views::{NodeState, RefreshState, Request};

use crate::{Lab, SECOND, ask};

/// `ratio` divides by what `t` holds, and three tables follow it. The last has a long lag.
const CHAIN: &str = "
    CREATE TABLE t AS SELECT 1 AS n;
    CREATE DYNAMIC TABLE ratio TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
      AS SELECT 1 / n AS r FROM t;
    CREATE DYNAMIC TABLE b TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT r FROM ratio;
    CREATE DYNAMIC TABLE c TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS SELECT r FROM b;
    CREATE DYNAMIC TABLE slow TARGET_LAG = '1 day' WAREHOUSE = compute_wh AS SELECT r FROM c;
    INSERT INTO t VALUES (0)";

fn fault(lab: &mut Lab, name: &str) -> Option<(String, RefreshState)> {
    lab.node(name).dynamic.unwrap().fault.map(|fault| (fault.table, fault.state))
}

#[test]
fn the_fault_is_the_refresh_that_failed_however_far_upstream() {
    let mut lab = Lab::with(CHAIN);
    let failed = Some(("RATIO".into(), RefreshState::Failed));
    lab.at(60 * SECOND);
    for name in ["ratio", "b", "c"] {
        assert_eq!(fault(&mut lab, name), failed);
    }
    assert_eq!(fault(&mut lab, "slow"), None);
    let reason = lab.node("c").dynamic.unwrap().state_reason.unwrap();
    assert_eq!(reason, "The refresh of ratio failed: Division by zero");

    lab.at(600 * SECOND);
    assert_eq!(lab.node("slow").dynamic.unwrap().state, NodeState::Suspended);
    assert_eq!(fault(&mut lab, "slow"), failed);

    lab.run("DELETE FROM t WHERE n = 0; ALTER DYNAMIC TABLE ratio RESUME");
    lab.run("ALTER DYNAMIC TABLE b REFRESH");
    assert_eq!([fault(&mut lab, "b"), fault(&mut lab, "c")], [None, failed]);
    lab.at(700 * SECOND);
    assert_eq!(fault(&mut lab, "c"), None);
}

#[test]
fn a_fault_whose_table_was_replaced_is_the_nearest_refresh_that_could_not_run() {
    let mut lab = Lab::with(CHAIN);
    lab.at(60 * SECOND);
    lab.run(
        "CREATE OR REPLACE DYNAMIC TABLE ratio TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
           AS SELECT n AS r FROM t",
    );
    assert_eq!(fault(&mut lab, "c"), Some(("B".into(), RefreshState::UpstreamFailed)));
}

#[test]
fn totals_count_failures_and_price_the_time_that_refreshes_ran() {
    let mut lab = Lab::with(CHAIN);
    let before = ask!(lab, Request::Totals => Totals);
    lab.at(110 * SECOND);
    let after = ask!(lab, Request::Totals => Totals);
    let [ratio, c] = ["ratio", "c"].map(|name| {
        let id = lab.node(name).id;
        [&before, &after].map(|all| *all.iter().find(|it| it.table_id == id).unwrap())
    });
    assert_eq!((ratio[1].failed, ratio[1].upstream_failed), (2, 0));
    assert_eq!((c[1].failed, c[1].upstream_failed), (0, 2));
    assert!(ratio[1].credits > ratio[0].credits);
    assert!(c[0].credits > 0.0 && c[1].credits == c[0].credits);
}

#[test]
fn a_label_has_as_much_of_the_path_as_tells_it_apart() {
    let mut lab = Lab::with(
        "CREATE DATABASE a; CREATE SCHEMA a.raw; CREATE SCHEMA a.core;
         CREATE DATABASE b; CREATE SCHEMA b.raw;
         CREATE TABLE a.raw.orders (n INT); CREATE TABLE a.core.orders (n INT);
         CREATE TABLE b.raw.orders (n INT); CREATE TABLE b.raw.items (n INT)",
    );
    let labels: Vec<_> = lab.overview().nodes.into_iter().map(|node| node.label).collect();
    assert_eq!(labels, ["a.raw.orders", "core.orders", "b.raw.orders", "items"]);
}
