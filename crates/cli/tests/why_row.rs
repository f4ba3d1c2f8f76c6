//! `lagline why --row`, on the first example.

use std::process::Command;

use serde_json::Value;

fn why(arguments: &[&str]) -> (Option<i32>, String, String) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/orders.sql");
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagline"));
    let output =
        command.args(["why", script, "--table", "revenue"]).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_row_is_printed_a_level_at_a_time() {
    let (code, out, _) = why(&["--row", "day = '2026-01-04'"]);
    let words: Vec<_> = out.lines().filter(|line| !line.starts_with(['+', '|'])).collect();
    assert_eq!(
        words,
        [
            "Level 0: revenue, version 2, rows: 1 of 3",
            "Computed from 1 row of clean.",
            "  Aggregate: GROUP BY day (1 row into 1 group)",
            "",
            "Level 1: clean, version 2, rows: 1 of 3",
            "Computed from 1 row of orders.",
            "  Filter: LOWER(status) = 'paid'",
            "",
            "Level 2: orders, version 2, rows: 1 of 4",
        ]
    );
    assert!(out.contains("|  2 | 2026-01-04 | 310.00 | Paid   |"), "{out}");
    assert_eq!(code, Some(0));
}

#[test]
fn a_limit_keeps_the_counts_and_no_match_is_bad_usage() {
    let (_, out, _) = why(&["--row", "TRUE", "--limit", "1", "--format", "json"]);
    let grid = &serde_json::from_str::<Value>(&out).unwrap()["tables"][2]["groups"][0]["grid"];
    assert_eq!((grid["rows"].as_array().map(Vec::len), grid["total"].as_u64()), (Some(1), Some(3)));

    let (code, out, err) = why(&["--row", "total < 0"]);
    assert_eq!((code, &*out, &*err), (Some(2), "", "error: No row of revenue has total < 0.\n"));
    assert_eq!(why(&["--limit", "1"]).0, Some(2));
}
