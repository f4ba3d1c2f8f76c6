//! No mangled statement makes the engine panic or report an internal error.
//!
//! Each scenario runs with mutants of its statements slipped in between them, so the mutants meet a
//! real catalog. `LAGLINE_MUTANTS` sets how many there are for each statement, and `LAGLINE_SEED`
//! the seed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use lagline_account::Engine;
use lagline_tests::{for_each_scenario, on_large_stack, setting};
use lagline_views::{ErrorKind, LimitOptions, Options};
use sqllogictest::{DefaultColumnType, Record};

const AWKWARD: &[&str] = &[
    "NULL",
    "0",
    "-1",
    "''",
    "'é'",
    "*",
    "1e308::FLOAT",
    "9223372036854775807",
    "$1",
    "[]",
    "{}",
    "TRUE",
    "99999999999999999999999999999999999999",
    "COUNT(*)",
    "RANDOM()",
    "CURRENT_DATE()",
    "(SELECT 1)",
    "ROW_NUMBER() OVER (ORDER BY 1)",
    "'9999-12-31'::DATE",
];

#[test]
fn mutants_of_the_scenarios_fail_cleanly() {
    let mut scenarios = Vec::new();
    macro_rules! add {
        ($name:ident, $path:expr, $text:expr) => {
            scenarios.extend([statements($text)]);
        };
    }
    for_each_scenario!(add);

    let (mut rng, mutants) =
        (Rng::with_seed(setting("LAGLINE_SEED", 0)), setting("LAGLINE_MUTANTS", 3));
    let faults: Vec<_> = on_large_stack(|| {
        scenarios.iter().filter_map(|s| first_fault(s, mutants, &mut rng)).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn statements(scenario: &str) -> Vec<String> {
    let records = sqllogictest::parse::<DefaultColumnType>(scenario).unwrap().into_iter();
    let sql = |record| match record {
        Record::Statement { sql, .. } | Record::Query { sql, .. } => Some(sql),
        _ => None,
    };
    records.filter_map(sql).collect()
}

fn first_fault(statements: &[String], mutants: u64, rng: &mut Rng) -> Option<String> {
    let limits =
        LimitOptions { rows: Some(100_000), wait_events: Some(2_000), ..LimitOptions::default() };
    let mut engine = Engine::new(&Options { limits, ..Options::default() }).unwrap();
    let vocabulary: Vec<_> = statements.iter().flat_map(|sql| tokens(sql)).collect();
    for original in statements {
        let mutants = (0..mutants).map(|_| mutate(original, &vocabulary, rng));
        for sql in [original.clone()].into_iter().chain(mutants) {
            let Ok(outcomes) = catch_unwind(AssertUnwindSafe(|| engine.run(&sql, true))) else {
                return Some(format!("panic in: {sql}"));
            };
            if let Some(error) =
                outcomes.into_iter().flat_map(|o| o.error).find(|e| e.kind == ErrorKind::Internal)
            {
                return Some(format!("{} in: {sql}", error.message));
            }
        }
    }
    None
}

fn mutate(sql: &str, vocabulary: &[&str], rng: &mut Rng) -> String {
    let mut tokens = tokens(sql);
    let words: Vec<_> = (0..tokens.len()).filter(|&i| !tokens[i].trim().is_empty()).collect();
    let [a, b] = [(); 2].map(|()| words[rng.usize(..words.len())]);
    match rng.usize(..8) {
        0 => tokens[a] = "",
        1 => tokens.swap(a, b),
        2 => drop(tokens.drain(a.min(b)..a.max(b))),
        3 | 4 => tokens[a] = vocabulary[rng.usize(..vocabulary.len())],
        _ => tokens[a] = AWKWARD[rng.usize(..AWKWARD.len())],
    }
    tokens.concat()
}

/// Words, quoted strings and single other characters, which together spell `sql`.
fn tokens(mut sql: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let mut tokens = Vec::new();
    while let Some(first) = sql.chars().next() {
        let end = match first {
            '\'' => sql[1..].find('\'').map(|close| close + 2),
            _ if is_word(first) => sql.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = sql.split_at(end.unwrap_or(sql.len()));
        tokens.push(token);
        sql = rest;
    }
    tokens
}
