//! What users have stored with a release opens with the rows that they saw.

use lagline_tests::{Rows, Simulator};
use lagline_views::{LimitOptions, Options, Request, Response};
use serde::Deserialize;

#[derive(Deserialize)]
struct Released {
    saved: String,
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    sql: String,
    rows: Rows,
}

#[test]
fn work_saved_by_the_first_release_gives_its_answers() {
    let fixture = include_str!("../../fixtures/greenhouse.json");
    let Released { saved, answers } = serde_json::from_str(fixture).unwrap();
    let mut simulator = Simulator::default();
    let opened = simulator.0.handle(Request::Open { saved });
    assert_eq!(opened, Response::Opened { divergences: vec![] });
    for Answer { sql, rows } in answers {
        assert_eq!(simulator.run(&sql), rows, "{sql}");
    }
}

#[test]
fn the_limit_on_work_holds_only_once_the_first_releases_work_is_open() {
    let fixture = include_str!("../../fixtures/greenhouse.json");
    let Released { saved, .. } = serde_json::from_str(fixture).unwrap();
    let limits = LimitOptions { work: Some(1_000_000), ..LimitOptions::default() };
    let mut simulator = Simulator::new(&Options { limits, ..Options::default() });
    let opened = simulator.0.handle(Request::Open { saved });
    assert_eq!(opened, Response::Opened { divergences: vec![] });
    let heavy = "SELECT SUM(SEQ4()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000))";
    assert!(!simulator.0.run(heavy, false)[0].ok);
}
