//! Runs the files in `cases/`, one case a line.
//!
//! `a, b => 1 | 2` gives values, `a => error: words` a part of the error's kind, code and message,
//! and `zone Europe/Oslo` sets the session's zone for the lines below it.

use lagline_diagnostic::WorkBudget;

use super::sql::{context, select};
use crate::Zone;

/// Less than the default, so that the cases which run out do so sooner.
const WORK_PER_CASE: u64 = 3_000_000_000;

fn run(cases: &str) {
    let mut cx = context(Zone::default());
    let mut failures = vec![];
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix("zone ") {
            cx = context(Zone::named(name).unwrap());
            continue;
        }
        cx.budget = WorkBudget::new(WORK_PER_CASE);
        let (sql, expected) = line.split_once(" => ").expect(line);
        let actual = match select(sql, &cx) {
            Ok(cells) => cells.iter().map(|cell| cell.shown(&cx)).collect::<Vec<_>>().join(" | "),
            Err(error) => {
                format!(
                    "error: {:?} {} {error}",
                    error.kind,
                    error.code().as_deref().unwrap_or("-")
                )
            }
        };
        let passed = match expected.strip_prefix("error: ") {
            Some(words) => actual.starts_with("error: ") && actual.contains(words),
            None => actual == expected,
        };
        if !passed {
            failures.push(format!("{line}\n  gave {actual}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn numbers_follow_snowflakes_scales_and_ranges() {
    run(include_str!("../../cases/numbers.txt"));
}

#[test]
fn conversions_accept_and_refuse_what_snowflake_does() {
    run(include_str!("../../cases/conversions.txt"));
}

#[test]
fn strings_count_characters_and_stay_within_16_mb() {
    run(include_str!("../../cases/strings.txt"));
}

#[test]
fn dates_follow_the_calendar_and_the_zone() {
    run(include_str!("../../cases/dates.txt"));
}

#[test]
fn variants_keep_json_null_apart_from_null() {
    run(include_str!("../../cases/variants.txt"));
}

#[test]
fn aggregates_skip_nulls_and_stay_exact() {
    run(include_str!("../../cases/aggregates.txt"));
}
