//! The budget of work across time and slices. What each kind of work counts for is in `limits.json`.

use lagline_tests::{Simulator, ask};
use lagline_views::{ErrorKind, Job, LimitOptions, Options, Request, Response};

const DAY: i64 = 86_400_000;

/// Each day takes about half of the limit that [`fed`] sets.
const FEED: &str = "CREATE TABLE t AS SELECT 0 AS n;
    CREATE DYNAMIC TABLE d TARGET_LAG = '6 hours' WAREHOUSE = compute_wh AS SELECT SUM(n) AS n FROM t;
    CREATE TASK feed SCHEDULE = '2 hours' AS INSERT INTO t VALUES (1);
    ALTER TASK feed RESUME";

fn limited(limits: LimitOptions, script: &str) -> Simulator {
    let mut account = Simulator::new(&Options { limits, ..Options::default() });
    account.run(script);
    account
}

fn fed() -> Simulator {
    let mut measured = Simulator::with(FEED);
    let before = measured.0.work_done();
    measured.run(&wait(2));
    let work = Some(measured.0.work_done() - before);
    limited(LimitOptions { work, ..LimitOptions::default() }, FEED)
}

fn wait(days: u32) -> String {
    format!("SELECT SYSTEM$WAIT({days}, 'DAYS')")
}

fn runs_out(account: &mut Simulator, script: &str) -> bool {
    account.try_run(script).inspect_err(|error| assert_eq!(error.kind, ErrorKind::Limit)).is_err()
}

/// Whether the script ran out, and how far its clock had been seen to get.
fn in_slices(account: &mut Simulator, script: String) -> (bool, i64) {
    let job = Job::Run { script, keep_going: false, max_rows: None, before: String::new() };
    assert_eq!(account.0.handle(Request::Begin(job)), Response::Done);
    let mut reached = 0;
    loop {
        let slice = ask!(account, Request::Continue { max_events: Some(7) } => Slice);
        reached = slice.waiting.map_or(reached, |waiting| waiting.now - waiting.from);
        if slice.finished {
            return (slice.outcomes[0].error.is_some(), reached);
        }
    }
}

#[test]
fn a_long_wait_earns_up_to_ten_times_the_limit_whole_or_in_slices() {
    for (days, is_too_long) in [(17, false), (24, true)] {
        let (mut whole, mut sliced) = (fed(), fed());
        assert_eq!(runs_out(&mut whole, &wait(days)), is_too_long);
        assert_eq!(in_slices(&mut sliced, wait(days)).0, is_too_long);
        assert_eq!(whole.0.work_done(), sliced.0.work_done());
    }
}

#[test]
fn a_hopeless_wait_stops_after_about_one_limit() {
    let (has_run_out, reached) = in_slices(&mut fed(), wait(3650));
    assert!(has_run_out && (DAY..3 * DAY).contains(&reached), "{reached}");
}

#[test]
fn waits_in_a_block_earn_nothing() {
    let looping = |laps| format!("BEGIN FOR i IN 1 TO {laps} DO {}; END FOR; END", wait(1));
    assert!(!runs_out(&mut fed(), &looping(1)));
    assert!(runs_out(&mut fed(), &looping(3)));
}

#[test]
fn each_slice_of_the_clock_has_a_budget_of_its_own() {
    let mut account = fed();
    let to = account.overview().now + 30 * DAY;
    let advance = |max_events| Request::AdvanceTo { to, max_events };
    assert!(matches!(account.0.handle(advance(None)), Response::Failed(_)));
    // So many events would be past the limit, had the slice not ended early.
    while !ask!(account, advance(Some(250)) => Moved).arrived {}
    assert_eq!(account.run("SELECT n > 350 FROM d")[0][0].as_deref(), Some("TRUE"));
}

#[test]
fn raising_the_limit_on_rows_raises_that_on_work() {
    let heavy = "SELECT EDITDISTANCE(SPACE(1000000), SPACE(1000000))";
    let message = |limits| limited(limits, "SELECT 1").try_run(heavy).unwrap_err().message;
    let rows = LimitOptions { rows: Some(600_000_000), ..LimitOptions::default() };
    assert!(message(LimitOptions::default()).contains("than 12000000000 units"));
    assert!(message(rows).contains("than 36000000000 units"));
    assert!(message(LimitOptions { work: Some(1_000_000), ..rows }).contains("than 1000000 units"));
}
