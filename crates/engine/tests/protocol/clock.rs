//! The scheduler, as the clock shows it.

use lagline_views::{RefreshAction, RefreshState, Request};

use crate::{Lab, PIPELINE, SECOND, START, ask};

const DAY: i64 = 86_400 * SECOND;

#[test]
fn readers_see_the_old_rows_until_the_refresh_ends() {
    let mut lab = Lab::with(PIPELINE);
    lab.run("INSERT INTO orders VALUES (2, 50)");
    lab.at(49 * SECOND + 500);
    assert_eq!(lab.refreshes("revenue")[0].state, RefreshState::Executing);
    assert_eq!(lab.value("SELECT COUNT(*) FROM clean"), "3");
    assert_eq!(lab.value("SELECT MAX(cents) FROM revenue"), "200");
    lab.at(51 * SECOND);
    assert_eq!(lab.value("SELECT MAX(cents) FROM revenue"), "250");
}

#[test]
fn a_refresh_that_waits_for_an_input_still_reads_tables_at_its_data_timestamp() {
    let mut lab = Lab::with(PIPELINE);
    lab.run(
        "CREATE DYNAMIC TABLE gap TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
           AS SELECT cents FROM orders UNION ALL SELECT -cents FROM clean;
         INSERT INTO orders VALUES (2, 50)",
    );
    lab.at(48 * SECOND);
    lab.run("INSERT INTO orders VALUES (2, 7)");
    lab.at(60 * SECOND);
    assert_eq!(lab.value("SELECT COUNT(*) || ' ' || SUM(cents) FROM gap"), "6 0");
}

#[test]
fn a_slow_refresh_skips_slots_and_its_consumer_catches_up_at_the_next() {
    let mut lab = Lab::with(
        "CREATE TABLE t (n INT);
         CREATE DYNAMIC TABLE slow TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS SELECT n FROM \
         t;
         CREATE DYNAMIC TABLE below TARGET_LAG = '2 minutes' WAREHOUSE = compute_wh
           AS SELECT n FROM slow WHERE n > 1;
         INSERT INTO t VALUES (1);
         ALTER ACCOUNT SET LAGLINE_DATA_SCALE = 100000000",
    );
    lab.at(150 * SECOND);
    let slots = |lab: &mut Lab, name| {
        let refreshes = lab.refreshes(name).into_iter().filter(|r| r.data_timestamp % 48_000 == 0);
        let mut slots: Vec<_> = refreshes
            .map(|r| ((r.data_timestamp - START) / SECOND, r.state == RefreshState::Skipped))
            .collect();
        slots.sort_unstable();
        slots
    };
    assert_eq!(slots(&mut lab, "slow"), [(48, false), (96, true), (144, false)]);
    assert_eq!(slots(&mut lab, "below"), [(96, true), (144, false)]);
}

#[test]
fn dropping_a_table_cancels_its_refresh_and_those_waiting_for_it() {
    let mut lab = Lab::with(PIPELINE);
    lab.run("INSERT INTO orders VALUES (2, 50)");
    lab.at(48 * SECOND + 500);
    lab.run("DROP DYNAMIC TABLE clean; UNDROP DYNAMIC TABLE clean");
    for name in ["clean", "revenue"] {
        assert_eq!(lab.refreshes(name)[0].state, RefreshState::Cancelled);
    }
    lab.at(100 * SECOND);
    assert_eq!(lab.value("SELECT MAX(cents) FROM revenue"), "250");
}

#[test]
fn how_clock_moves_are_sliced_never_alters_a_run() {
    let run = |slice: i64, max_events| {
        let mut lab = Lab::with(PIPELINE);
        lab.run(
            "CREATE DYNAMIC TABLE today TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
               AS SELECT day, RANDOM() AS r FROM clean WHERE day > DAY(CURRENT_DATE()) - 5",
        );
        for stop in [START + 49 * SECOND, START + DAY + DAY / 4] {
            let mut now = lab.overview().now;
            while now < stop {
                let to = stop.min(now + slice);
                now = ask!(lab, Request::AdvanceTo { to, max_events } => Moved).now;
            }
            lab.run("INSERT INTO orders VALUES (3, 10)");
        }
        let histories = ["clean", "revenue", "today"].map(|name| lab.refreshes(name));
        let journal: Vec<_> = lab
            .save()
            .lines()
            .filter(|line| line.contains("\"digest\""))
            .map(String::from)
            .collect();
        (histories, lab.overview(), lab.value("SELECT SUM(r) FROM today"), journal)
    };
    let whole = run(2 * DAY, None);
    assert_eq!(whole.0[1].len(), 2251);
    assert!(whole == run(17 * SECOND + 1, None));
    assert!(whole == run(DAY / 7, Some(1)));
}

#[test]
fn ten_idle_years_are_no_work_and_every_refresh_is_in_the_history() {
    let limits = lagline_views::LimitOptions { wait_events: Some(20), ..Default::default() };
    let mut lab = Lab::limited(limits, PIPELINE);
    lab.at(3650 * DAY + SECOND);
    let refreshes = lab.refreshes("revenue");
    let slots = (0..).map(|n| START + 3650 * DAY - n * 48 * SECOND);
    assert!(
        refreshes
            .iter()
            .zip(slots)
            .all(|(r, slot)| r.data_timestamp == slot && r.action == RefreshAction::NoData)
    );
    assert_eq!(refreshes.len(), 100_000);
}

#[test]
fn next_event_goes_to_the_event_that_the_overview_names() {
    let mut lab = Lab::with(PIPELINE);
    let mut seen = vec![];
    for _ in 0..3 {
        let next = lab.overview().next_event.unwrap();
        assert_eq!(ask!(lab, Request::NextEvent => Moved).now, next.at);
        seen.push(next.label);
    }
    assert_eq!(seen, ["clean refreshes", "clean finishes", "revenue finishes"]);
}

#[test]
fn a_table_tells_the_data_timestamp_of_its_next_refresh() {
    let mut lab = Lab::with(PIPELINE);
    let next = |lab: &mut Lab| lab.overview().nodes[2].dynamic.as_ref().unwrap().next_refresh;
    lab.run("INSERT INTO orders VALUES (2, 50)");
    for (now, due) in [(10, 48), (49, 48), (60, 96)] {
        lab.at(now * SECOND);
        assert_eq!(next(&mut lab), Some(START + due * SECOND));
    }
    lab.run("ALTER DYNAMIC TABLE revenue SUSPEND");
    assert_eq!(next(&mut lab), None);
}

#[test]
fn moves_of_the_clock_are_written_into_a_script_where_they_were_made() {
    let script =
        "CREATE OR REPLACE TABLE t (n INT); -- Why.\nSELECT 1; SELECT 2;\nSELECT 1 -- Open.";
    let mut lab = Lab::with("SELECT 0");
    let play = |lab: &mut Lab, steps: &[(&str, &str)]| {
        for (sql, duration) in steps {
            lab.run(sql);
            ask!(lab, Request::AdvanceBy { duration: duration.to_string() } => Moved);
        }
        ask!(lab, Request::WithWaits { script: script.into() } => Masked)
    };
    let closed = script.replace("1 --", "1; --");
    assert_eq!(play(&mut lab, &[]), closed);
    let steps = [
        ("CREATE OR REPLACE TABLE t (n INT)", "1 hour"),
        ("SELECT 'since deleted'", "30 minutes"),
        ("SELECT 1", "5 seconds"),
        ("SELECT 2; SELECT 1", "1 day"),
    ];
    let written = play(&mut lab, &steps);
    assert_eq!(
        written,
        "CREATE OR REPLACE TABLE t (n INT); -- Why.\nSELECT SYSTEM$WAIT(90, 'MINUTES');\n\
         SELECT 1;\nSELECT SYSTEM$WAIT(5, 'SECONDS'); SELECT 2;\n\
         SELECT 1; -- Open.\nSELECT SYSTEM$WAIT(1, 'DAYS');"
    );
    assert_eq!(Lab::with(&written).overview().now / SECOND, lab.overview().now / SECOND);
    assert_eq!(
        play(&mut lab, &[(script, "2 minutes")]),
        format!(
            "SELECT SYSTEM$WAIT(91805, 'SECONDS');\n{closed}\nSELECT SYSTEM$WAIT(2, 'MINUTES');"
        )
    );
}

#[test]
fn a_watcher_gets_each_finished_refresh_once_and_in_order() {
    let mut lab = Lab::with(PIPELINE);
    lab.0.handle(Request::Watch { on: true });
    lab.at(100 * 48 * SECOND + SECOND);
    lab.0.handle(Request::Watch { on: true });
    let finished = ask!(lab, Request::TakeFinished => Refreshes);
    assert_eq!((finished.len(), &*finished[0].table), (200, "CLEAN"));
    assert!(finished.is_sorted_by_key(|refresh| refresh.ended));
    assert_eq!(ask!(lab, Request::TakeFinished => Refreshes), []);
}
