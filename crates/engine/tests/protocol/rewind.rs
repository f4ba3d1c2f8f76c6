//! A saved, rewound or branched account equals the original, however its clock was played.

use lagline_value::Fingerprint;
use lagline_views::{Job, Millis, NodeState, Request, Response};
use serde_json::{from_value, json};

use crate::{Lab, PIPELINE, SECOND, START, ask};

const SEEDS: u64 = 12;
const ACTS: usize = 24;

const FEED: &str = "CREATE TASK feed WAREHOUSE = compute_wh SCHEDULE = '2 minutes'
    AS INSERT INTO orders SELECT 3, UNIFORM(1, 99, RANDOM());
    CREATE STAGE inbox";
const STATEMENTS: [&str; 12] = [
    "INSERT INTO orders SELECT UNIFORM(1, 4, RANDOM()), UNIFORM(1, 99, RANDOM())",
    "UPDATE orders SET cents = cents + 1 WHERE day = 2",
    "INSERT INTO orders VALUES (2, 0)",
    "DELETE FROM orders WHERE cents < 2",
    "SELECT SYSTEM$WAIT(170)",
    "CALL SYSTEM$WAIT(11, 'MINUTES')",
    "BEGIN SELECT SYSTEM$WAIT(70); INSERT INTO orders VALUES (4, 4); END",
    "ALTER TASK feed RESUME",
    "ALTER TASK feed SUSPEND",
    "ALTER DYNAMIC TABLE revenue REFRESH",
    "ALTER DYNAMIC TABLE clean RESUME",
    "SELECT * FROM nowhere",
];
/// Rows, histories, credits, query ids and the next random number.
const AUDIT: &str = "SELECT * FROM orders; SELECT * FROM revenue; LIST @inbox;
    SELECT * FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY());
    SELECT * FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY());
    SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY());
    SELECT * FROM SNOWFLAKE.ACCOUNT_USAGE.WAREHOUSE_METERING_HISTORY;
    SELECT LAST_QUERY_ID(), RANDOM(), CURRENT_TIMESTAMP()";

struct Dice(Fingerprint);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.word(limit);
        (self.0.0 >> 16) % limit
    }
}

#[derive(Clone, Copy)]
enum Act {
    Run(&'static str),
    AddFile,
    Move(Millis),
}

fn acts(seed: u64) -> Vec<Act> {
    let mut dice = Dice(Fingerprint(7).word(seed));
    let act = |_| match dice.below(8) {
        0 => Act::AddFile,
        1..=3 => Act::Move(1 + dice.below(400_000) as Millis),
        _ => Act::Run(STATEMENTS[dice.below(STATEMENTS.len() as u64) as usize]),
    };
    (0..ACTS).map(act).collect()
}

impl Lab {
    fn fed() -> Self {
        Self::with(&format!("{PIPELINE}; {FEED}"))
    }

    fn now(&mut self) -> Millis {
        self.overview().now
    }

    fn act(&mut self, act: Act) {
        let request = match act {
            Act::Run(sql) => return drop(self.0.run(sql, true)),
            Act::Move(by) => Request::AdvanceTo { to: self.now() + by, max_events: None },
            Act::AddFile => {
                let path = format!("{}.csv", self.now());
                Request::AddFile { stage: "inbox".into(), path, base64: "MSwy".into() }
            }
        };
        assert!(!matches!(self.0.handle(request), Response::Failed(_)));
    }

    /// As the page would: in frames and slices of any size.
    fn act_in_slices(&mut self, act: Act, dice: &mut Dice) {
        match act {
            Act::Run(sql) => {
                let job = Job::Run {
                    script: sql.into(),
                    keep_going: true,
                    max_rows: None,
                    before: String::new(),
                };
                self.finish(job, 1 + dice.below(9) as u32);
            }
            Act::Move(by) => {
                let end = self.now() + by;
                while self.now() < end {
                    let to = end.min(self.now() + 1 + dice.below(90_000) as Millis);
                    let max_events = Some(1 + dice.below(5) as u32);
                    ask!(self, Request::AdvanceTo { to, max_events } => Moved);
                }
            }
            Act::AddFile => self.act(act),
        }
    }

    fn seek(&mut self, to: Millis) {
        while !ask!(self, Request::Seek { to, max_events: Some(20) } => Moved).arrived {}
    }

    /// All that the page can show, but for what tells the past from the present.
    fn views(&mut self) -> Vec<Response> {
        let overview = self.overview();
        let tables = overview.nodes.iter().filter(|node| node.rows > 0).flat_map(|node| {
            let rows =
                json!({ "table_id": node.id, "changes_only": false, "offset": 0, "limit": 999 });
            let refreshes =
                Request::Refreshes { table_id: node.id, limit: 999, hide_no_data: false };
            [Request::Rows(from_value(rows).unwrap()), refreshes]
        });
        let timeline = Request::Timeline { from: START, to: overview.now, limit: 999 };
        let requests: Vec<_> = tables.chain([Request::Objects, timeline]).collect();
        let overview = lagline_views::Overview { present: None, next_event: None, ..overview };
        let answers = requests.into_iter().map(|request| self.0.handle(request));
        answers.chain([Response::Overview(overview)]).collect()
    }

    /// On a fork, so that asking changes nothing.
    fn audit(&self) -> Vec<lagline_views::Outcome> {
        let outcomes = self.0.fork().run(AUDIT, false);
        assert_eq!(outcomes.last().unwrap().error, None);
        outcomes
    }

    #[track_caller]
    fn assert_equals(&mut self, other: &mut Self, what: &str) {
        assert_eq!(self.views(), other.views(), "{what}");
        assert_eq!(self.audit(), other.audit(), "{what}");
    }

    fn reopened(&mut self) -> Self {
        let mut copy = Self::with("SELECT 1");
        let slices = copy.finish(Job::Open { saved: self.save() }, 25);
        assert!(slices.iter().all(|slice| slice.divergences.is_empty()));
        copy
    }
}

#[test]
fn speed_scrubbing_and_saving_leave_no_trace() {
    for seed in 0..SEEDS {
        let (mut steady, mut restless) = (Lab::fed(), Lab::fed());
        let (mut dice, mut pieces) = (Dice(Fingerprint(8).word(seed)), Vec::<String>::new());
        for act in acts(seed) {
            steady.act(act);
            restless.act_in_slices(act, &mut dice);
            let now = restless.now();
            restless.seek(START + dice.below((now - START) as u64) as Millis);
            restless.seek(now);
            let change = ask!(restless, Request::SavePieces => Pieces);
            pieces.splice(change.kept as usize.., change.added);
        }
        let mut autosaved = Lab::with("SELECT 1");
        autosaved.open(&pieces.concat());
        autosaved.assert_equals(&mut steady, &format!("seed {seed}, autosaved"));
        restless.assert_equals(&mut steady, &format!("seed {seed}"));
        restless.reopened().assert_equals(&mut steady, &format!("seed {seed}, reopened"));
    }
}

#[test]
fn the_past_is_the_account_as_it_was_and_a_branch_goes_on_from_it() {
    for seed in 0..SEEDS {
        let (mut lab, mut dice) = (Lab::fed(), Dice(Fingerprint(9).word(seed)));
        let mut moments = vec![];
        for act in acts(seed) {
            let (from, mut then) = (lab.now(), Lab(lab.0.fork()));
            lab.act_in_slices(act, &mut dice);
            let length = (lab.now() - from) as u64;
            match act {
                Act::AddFile => continue,
                Act::Run(sql) if !sql.contains("SYSTEM$") || sql.starts_with("BEGIN") => {}
                // Partway through a move or a plain wait, only the clock has moved.
                _ => then.act(Act::Move(dice.below(length) as Millis)),
            }
            moments.push(then);
        }
        let mut present = Lab(lab.0.fork());
        while moments.len() > 1 {
            let mut then = moments.swap_remove(dice.below(moments.len() as u64) as usize);
            lab.seek(then.now());
            lab.assert_equals(&mut then, &format!("seed {seed}"));
        }
        lab.seek(Millis::MAX);
        lab.assert_equals(&mut present, &format!("seed {seed}, back at the present"));

        let then = &mut moments[0];
        lab.seek(then.now());
        for act in [Act::Run(STATEMENTS[0])].into_iter().chain(acts(seed + SEEDS)).take(8) {
            lab.act(act);
            then.act(act);
        }
        lab.assert_equals(then, &format!("seed {seed}, branched"));
        let mut reopened = lab.reopened();
        reopened.assert_equals(then, &format!("seed {seed}, branched and reopened"));
        let earlier = START + dice.below((lab.now() - START) as u64) as Millis;
        lab.seek(earlier);
        reopened.seek(earlier);
        lab.assert_equals(&mut reopened, &format!("seed {seed}, branched and rewound"));
    }
}

#[test]
fn the_clock_walks_through_the_recorded_future_and_on_past_it() {
    let mut lab = Lab::with("CREATE TABLE t (n INT)");
    lab.at(10 * SECOND);
    lab.run("INSERT INTO t VALUES (1)");
    lab.at(20 * SECOND);
    let saved = lab.save();

    lab.seek(START + 5 * SECOND);
    let overview = lab.overview();
    assert_eq!((overview.present, overview.nodes[0].rows), (Some(START + 20 * SECOND), 0));
    assert_eq!(overview.next_event.unwrap().label, "INSERT INTO t… runs");
    let at_present = ask!(lab, Request::AtPresent(Box::new(Request::Overview)) => Overview);
    assert_eq!(at_present.nodes[0].rows, 1);

    ask!(lab, Request::NextEvent => Moved);
    assert_eq!((lab.node("t").rows, lab.save()), (1, saved));
    lab.at(30 * SECOND);
    assert_eq!((lab.overview().present, lab.now()), (None, START + 30 * SECOND));
}

#[test]
fn a_block_can_be_viewed_partway_and_a_branch_there_lets_it_end() {
    let mut lab = Lab::fed();
    lab.run(
        "BEGIN FOR i IN 1 TO 10 DO
           SELECT SYSTEM$WAIT(1, 'MINUTES'); INSERT INTO orders VALUES (2, 1);
         END FOR; END",
    );
    let mut ended = Lab(lab.0.fork());
    lab.run("DROP TABLE orders");
    for minutes in [7, 2, 3, 9] {
        let time = START + (minutes * 60 + 30) * SECOND;
        lab.seek(time);
        assert_eq!((lab.now(), lab.node("orders").rows), (time, 2 + minutes as u64));
        assert!(lab.refreshes("revenue")[0].data_timestamp > time - 48 * SECOND);
    }
    assert_eq!(lab.0.handle(Request::Branch), Response::Done);
    lab.assert_equals(&mut ended, "branched");
    lab.reopened().assert_equals(&mut ended, "reopened");
}

#[test]
fn a_long_refresh_that_a_statement_waits_for_can_be_viewed_running() {
    let mut lab = Lab::with(&format!(
        "{PIPELINE}; ALTER ACCOUNT SET LAGLINE_DATA_SCALE = 1000000000;
        INSERT INTO orders VALUES (2, 1); ALTER DYNAMIC TABLE clean SUSPEND;
        INSERT INTO orders VALUES (2, 2)"
    ));
    let began = lab.now();
    lab.run("ALTER DYNAMIC TABLE clean REFRESH");
    let middle = began.midpoint(lab.now());
    lab.seek(middle);
    assert_eq!(lab.now(), middle);
    assert_eq!(lab.node("clean").dynamic.unwrap().state, NodeState::Refreshing);
}

#[test]
fn a_moment_before_the_start_is_the_start() {
    let mut lab = Lab::with(PIPELINE);
    lab.seek(Millis::MIN);
    assert_eq!((lab.now(), lab.overview().nodes.len()), (START, 0));
}

#[test]
fn going_back_a_minute_replays_little_of_a_long_jump() {
    const DAY: Millis = 86_400 * SECOND;
    for act in [Act::Move(DAY), Act::Run("SELECT SYSTEM$WAIT(1, 'DAYS')")] {
        let [mut lab, mut twin] = [Lab::fed(), Lab::fed()];
        for lab in [&mut lab, &mut twin] {
            lab.run("ALTER TASK feed RESUME");
        }
        lab.act(act);
        let to = lab.now() - 60 * SECOND;
        // The day has about 5,000 events.
        assert!(ask!(lab, Request::Seek { to, max_events: Some(600) } => Moved).arrived);
        ask!(twin, Request::AdvanceTo { to, max_events: None } => Moved);
        assert_eq!(lab.views(), twin.views());
    }
}
