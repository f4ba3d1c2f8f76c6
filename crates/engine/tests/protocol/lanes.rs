//! The timeline's lanes, at any resolution.

use lagline_views::{Chart, LanesRequest, MarkKind, Request, Spell};

use crate::{Lab, PIPELINE, SECOND, START, ask};

const MINUTE: i64 = 60 * SECOND;
const DAY: i64 = 86_400 * SECOND;

/// The lane of a node or a warehouse, between two times counted from the start, at 1,000 pixels.
fn chart(lab: &mut Lab, name: &str, from: i64, to: i64) -> Chart {
    let request = |ids| {
        Request::Lanes(LanesRequest { ids, from: START + from, to: START + to, pixels: 1_000 })
    };
    let warehouses = ask!(lab, request(vec![]) => Lanes).warehouses;
    let warehouse = warehouses.iter().find(|(_, other)| other == name).map(|&(id, _)| id);
    let id = warehouse.unwrap_or_else(|| lab.node(name).id);
    ask!(lab, request(vec![id]) => Lanes).charts.remove(0)
}

/// As (from, lag), in seconds.
fn targets(chart: &Chart) -> Vec<(i64, i64)> {
    chart.targets.iter().map(|t| ((t.from - START) / SECOND, t.lag / SECOND)).collect()
}

fn total(spells: &[Spell]) -> [i64; 4] {
    let sum = |share: fn(&Spell) -> i64| spells.iter().map(share).sum();
    [sum(|s| s.queued), sum(|s| s.busy), sum(|s| s.idle), sum(|s| s.suspended)]
}

#[test]
fn lag_drops_when_a_refresh_ends_to_the_age_of_its_data() {
    let mut lab = Lab::with(PIPELINE);
    lab.at(50 * SECOND);
    lab.run("INSERT INTO orders VALUES (2, 50)");
    lab.at(100 * SECOND);
    let refresh = lab.refreshes("revenue").remove(0);
    let (ended, age) = (refresh.ended.unwrap(), refresh.ended.unwrap() - refresh.data_timestamp);
    let lane = chart(&mut lab, "revenue", 60 * SECOND, 200 * SECOND);
    let teeth: Vec<_> = lane.teeth.iter().map(|t| (t.from, t.low, t.to, t.high)).collect();
    let [from, now] = [60, 100].map(|seconds| START + seconds * SECOND);
    assert_eq!(
        teeth,
        [(from, 12 * SECOND, ended, 48 * SECOND + age), (ended, age, now, 4 * SECOND)]
    );
    let [mark] = &lane.marks[..] else { panic!("{:?}", lane.marks) };
    assert_eq!(
        (Some(mark.from), mark.to, mark.kind),
        (refresh.started, ended, MarkKind::Incremental)
    );
    assert_eq!(
        mark.why,
        "Scheduled to keep it within 1 minute, and clean had changed. It ran for 1.0s on compute_wh."
    );
    let writes = chart(&mut lab, "orders", SECOND, 200 * SECOND).writes;
    assert_eq!(writes.iter().map(|w| w.from - START).collect::<Vec<_>>(), [50 * SECOND + 1]);
}

#[test]
fn a_target_is_drawn_as_it_was_and_a_downstream_table_follows_its_consumers() {
    let mut lab = Lab::with(PIPELINE);
    lab.at(100 * SECOND);
    lab.run("ALTER DYNAMIC TABLE revenue SET TARGET_LAG = '5 minutes'");
    lab.at(200 * SECOND);
    lab.run(
        "CREATE DYNAMIC TABLE brief TARGET_LAG = '2 minutes' WAREHOUSE = compute_wh
           AS SELECT day FROM clean",
    );
    lab.at(300 * SECOND);
    lab.run("DROP DYNAMIC TABLE brief");
    lab.at(400 * SECOND);
    lab.run("ALTER DYNAMIC TABLE revenue SUSPEND");
    lab.at(500 * SECOND);
    let [revenue, clean] = ["revenue", "clean"].map(|it| chart(&mut lab, it, 10 * SECOND, DAY));
    assert_eq!(targets(&revenue), [(10, 60), (100, 300)]);
    assert_eq!(targets(&clean), [(10, 60), (100, 300), (200, 120), (300, 300)]);
    assert_eq!(clean.targets[3].to, revenue.suspensions[0].0);
    assert_eq!(revenue.suspensions[0].1, START + 500 * SECOND);
}

#[test]
fn a_month_of_a_one_minute_table_is_a_few_shapes_that_count_every_refresh() {
    let mut lab = Lab::with(PIPELINE);
    lab.at(10 * DAY);
    lab.run("INSERT INTO orders VALUES (2, 0)");
    lab.at(10 * DAY + 2 * MINUTE);
    lab.run("DELETE FROM orders WHERE cents = 0");
    lab.at(30 * DAY);
    let lane = chart(&mut lab, "clean", 0, 30 * DAY);
    let refreshes = lab.refreshes("clean").len() as u64;
    assert!(refreshes > 54_000 && lane.teeth.len() < 10 && lane.marks.len() < 10);
    assert_eq!(lane.marks.iter().map(|mark| mark.count + mark.hidden).sum::<u64>(), refreshes);
    let parts: Vec<_> = lane.marks.iter().flat_map(|mark| &mark.parts).collect();
    let mut idle = parts.iter().filter(|part| part.kind == MarkKind::NoData);
    // The recovery is drawn, though the mark of the failure covers it.
    let recovered = START + 10 * DAY + 3 * MINUTE;
    assert!(parts.len() < 10 && idle.any(|part| (part.from..part.to).contains(&recovered)));
    let failed = lane.marks.iter().find(|mark| mark.kind == MarkKind::Failed).unwrap();
    assert_eq!((failed.count, failed.from), (2, START + 10 * DAY + 48 * SECOND));
    assert_eq!(lane.teeth.iter().map(|teeth| teeth.high / SECOND).max(), Some(3 * 48));
    assert!(lane.teeth.windows(2).all(|pair| pair[0].to == pair[1].from));
    assert_eq!((lane.teeth.last().unwrap().to, lane.kept_from), (START + 30 * DAY, None));

    // Zoomed in, the same stretch comes apart.
    let lane = chart(&mut lab, "clean", 20 * DAY + SECOND, 20 * DAY + 8 * MINUTE + SECOND);
    assert_eq!((lane.teeth.len(), lane.marks.len()), (11, 10));
    assert!(lane.teeth.iter().all(|t| t.count == 1 && t.high - t.low == t.to - t.from));
}

#[test]
fn a_lane_says_where_its_history_has_been_let_go() {
    let mut lab = Lab::with(
        "CREATE TABLE t (n INT); INSERT INTO t VALUES (1);
         CREATE DYNAMIC TABLE stamped TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
           AS SELECT n, CURRENT_TIMESTAMP() AS seen FROM t",
    );
    lab.at(6 * DAY);
    let oldest = lab.refreshes("stamped").pop().unwrap().ended;
    let lane = chart(&mut lab, "stamped", 0, 6 * DAY);
    assert_eq!((lane.kept_from, Some(lane.teeth[0].from)), (oldest, oldest));
    assert!(lane.teeth.iter().all(|teeth| teeth.high < MINUTE));
    assert_eq!(chart(&mut lab, "stamped", 5 * DAY, 6 * DAY).kept_from, None);
}

#[test]
fn a_warehouse_queues_works_idles_and_sleeps_and_its_credits_add_up() {
    let script = "
        CREATE WAREHOUSE narrow MAX_CONCURRENCY_LEVEL = 1 AUTO_SUSPEND = 60 INITIALLY_SUSPENDED = TRUE;
        USE WAREHOUSE compute_wh;
        CREATE TABLE t (n INT);
        CREATE DYNAMIC TABLE a TARGET_LAG = '1 minute' WAREHOUSE = narrow INITIALIZE = ON_SCHEDULE
          AS SELECT n FROM t;
        CREATE DYNAMIC TABLE b TARGET_LAG = '1 minute' WAREHOUSE = narrow INITIALIZE = ON_SCHEDULE
          AS SELECT n FROM t";
    let [mut whole, mut sliced] = [(); 2].map(|()| Lab::with(script));
    whole.at(10 * MINUTE);
    (1..=100).for_each(|n| sliced.at(n * 6 * SECOND));
    let lane = chart(&mut whole, "narrow", 10 * SECOND, 10 * MINUTE);
    assert_eq!(lane, chart(&mut sliced, "narrow", 10 * SECOND, 10 * MINUTE));
    // It wakes at 48s for two jobs of a second each, and the poll at 120s finds it idle.
    assert_eq!(total(&lane.spells), [1, 1, 70, 38 + 480].map(|seconds| seconds * SECOND));
    let billed = whole.value(
        "SELECT SUM(credits_used_compute) FROM snowflake.account_usage.warehouse_metering_history
         WHERE warehouse_name = 'NARROW'",
    );
    assert_eq!(lane.credits, billed.parse().ok());
    let half = chart(&mut whole, "narrow", 84 * SECOND, 10 * MINUTE).credits;
    assert_eq!(half.map(|half| 2.0 * half), lane.credits);
    assert_eq!(chart(&mut whole, "b", 0, MINUTE).marks[0].queued, SECOND);
}

#[test]
fn a_task_shows_its_runs_skips_and_failures() {
    let mut lab = Lab::with(
        "CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t; CREATE TABLE u (n INT);
         CREATE TASK mover WAREHOUSE = compute_wh SCHEDULE = '1 MINUTE'
           WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO u SELECT 1 / n FROM s;
         ALTER TASK mover RESUME; INSERT INTO t VALUES (1)",
    );
    lab.at(150 * SECOND);
    lab.run("INSERT INTO t VALUES (0)");
    lab.at(200 * SECOND);
    let marks = chart(&mut lab, "mover", 0, 200 * SECOND).marks;
    let kinds: Vec<_> = marks.iter().map(|mark| mark.kind).collect();
    assert_eq!(kinds, [MarkKind::Ran, MarkKind::Skipped, MarkKind::Failed]);
    assert!(marks[2].why.contains("Division by zero"), "{}", marks[2].why);
}

#[test]
fn any_span_and_any_id_get_an_answer() {
    let mut lab = Lab::with(PIPELINE);
    lab.at(DAY);
    let ends = [i64::MIN, 0, START, START + DAY, i64::MAX];
    for (from, to) in ends.into_iter().flat_map(|from| ends.map(|to| (from, to))) {
        for pixels in [0, u32::MAX] {
            let request = LanesRequest { ids: (0..200).collect(), from, to, pixels };
            assert!(ask!(lab, Request::Lanes(request) => Lanes).charts.len() >= 4);
        }
    }
}
