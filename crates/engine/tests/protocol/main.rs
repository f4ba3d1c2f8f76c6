//! Tests of the engine through its protocol. They are one binary, because linking is slow.

mod access;
mod assist;
mod check;
mod clock;
mod editor_check;
mod faults;
mod files;
mod forecast;
mod fresh;
mod import;
mod jobs;
mod journal;
mod lanes;
mod order;
mod page;
mod policies;
mod production;
mod rewind;
mod rows;
mod staleness;
mod statements;
mod streams_and_policies;
mod tasks;

use lagline_engine::Engine;
use lagline_views::{
    Error, LimitOptions, Node, Options, Outcome, Overview, Refresh, Request, Response,
};

const START: i64 = 1_767_571_200_000;
const SECOND: i64 = 1_000;

/// `orders` feeds `clean`, which feeds `revenue`, in which day 1 is frozen.
const PIPELINE: &str = "
    CREATE TABLE orders (day INT, cents INT);
    INSERT INTO orders VALUES (1, 100), (2, 200);
    CREATE DYNAMIC TABLE clean TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
      AS SELECT day, cents FROM orders WHERE 100 / cents > 0;
    CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
      FROZEN WHERE (day < 2) AS SELECT day, SUM(cents) AS cents FROM clean GROUP BY day";

/// Sends a request and unwraps the one kind of response that it should get.
macro_rules! ask {
    ($lab:expr, $request:expr => $variant:ident) => {
        match $lab.0.handle($request) {
            lagline_views::Response::$variant(answer) => answer,
            other => panic!("unexpected {other:?}"),
        }
    };
}
pub(crate) use ask;

struct Lab(Engine);

impl Lab {
    fn with(script: &str) -> Self {
        Self::limited(LimitOptions::default(), script)
    }

    fn limited(limits: LimitOptions, script: &str) -> Self {
        let mut lab = Self(Engine::new(&Options { limits, ..Options::default() }).unwrap());
        lab.run(script);
        lab
    }

    #[track_caller]
    fn run(&mut self, script: &str) -> Outcome {
        let last = self.0.run(script, false).pop().unwrap();
        assert_eq!(last.error, None);
        last
    }

    #[track_caller]
    fn error(&mut self, script: &str) -> Error {
        self.0.run(script, false).pop().unwrap().error.unwrap()
    }

    #[track_caller]
    fn value(&mut self, query: &str) -> String {
        self.run(query).rows.unwrap()[0][0].clone().unwrap()
    }

    /// Moves the clock to so many milliseconds after its start.
    fn at(&mut self, elapsed: i64) {
        assert!(
            ask!(self, Request::AdvanceTo { to: START + elapsed, max_events: None } => Moved)
                .arrived
        );
    }

    fn overview(&mut self) -> Overview {
        ask!(self, Request::Overview => Overview)
    }

    fn node(&mut self, name: &str) -> Node {
        self.overview().nodes.into_iter().find(|node| node.name == name).unwrap()
    }

    /// Newest first.
    fn refreshes(&mut self, name: &str) -> Vec<Refresh> {
        let table_id = self.node(name).id;
        let request = Request::Refreshes { table_id, limit: 100_000, hide_no_data: false };
        ask!(self, request => Refreshes)
    }

    fn save(&mut self) -> String {
        ask!(self, Request::Save => Saved)
    }

    fn open(&mut self, saved: &str) -> Vec<String> {
        match self.0.handle(Request::Open { saved: saved.into() }) {
            Response::Opened { divergences } => divergences,
            other => panic!("unexpected {other:?}"),
        }
    }
}
