//! SQL at the limits parses, and SQL past them is a `limit` error instead of a crash.

use lagline_diagnostic::{Kind, Limits};
use lagline_syntax::{parse, split};

/// Unoptimized frames are many times the size of those that ship.
const STACK: usize = 256 << 20;

fn failure(text: String) -> Option<Kind> {
    let parse = move || parse(&text, &mut Vec::new()).err().map(|error| error.kind);
    std::thread::Builder::new().stack_size(STACK).spawn(parse).unwrap().join().unwrap()
}

#[track_caller]
fn assert_limit(limit: usize, text: impl Fn(usize) -> String) {
    assert_eq!(failure(text(limit)), None, "{}", text(2));
    assert_eq!(failure(text(limit + 1)), Some(Kind::Limit), "{}", text(2));
}

#[test]
fn nesting_of_every_kind_stops_at_the_limit() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("f(", ")"),
        ("POSITION(", ", a)"),
        ("a OR b AND NOT c = d + e * -(SELECT ", ")"),
        ("* FROM (SELECT ", ")"),
        ("CASE WHEN end THEN ", " END"),
        ("NOT ", ""),
        ("- ", ""),
        ("", "::INT"),
        ("", ":k"),
        ("", "[0]"),
    ] {
        assert_limit(Limits::NESTING, |n| format!("SELECT {}a{}", open.repeat(n), close.repeat(n)));
    }
}

#[test]
fn chains_stop_at_the_limit() {
    for (operand, operator) in
        [("a", " + "), ("-a::INT", " * "), ("NOT a BETWEEN 1 AND 2", " AND "), ("a = 1", " OR ")]
    {
        assert_limit(Limits::OPERATOR_CHAIN, |n| {
            format!("SELECT {}", vec![operand; n].join(operator))
        });
    }
    for link in [" UNION ALL SELECT 1, 2 FROM ", " CROSS JOIN ", " JOIN ", ", "] {
        assert_limit(Limits::RELATION_CHAIN, |n| {
            format!("SELECT 1 FROM {}", vec!["t"; n].join(link))
        });
    }
}

#[test]
fn lists_are_not_chains() {
    let repeated = |item: &str, between: &str| vec![item; 3_000].join(between);
    assert_eq!(failure(format!("SELECT {}", repeated("a + 1", ", "))), None);
    assert_eq!(failure(format!("SELECT * FROM VALUES {}", repeated("(-1)", ", "))), None);
    assert_eq!(failure(format!("SELECT CASE {} END", repeated("WHEN a OR b THEN 1", " "))), None);
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = format!("{})", " + 1".repeat(1_000));
    assert_eq!(failure(format!("SELECT {}1{}", "(".repeat(9), chain.repeat(9))), Some(Kind::Limit));
}

#[test]
fn recursion_without_brackets_is_stopped_too() {
    assert_eq!(failure(format!("SELECT {}1", "x -> ".repeat(5_000))), Some(Kind::Limit));
    assert_eq!(failure(format!("{}SELECT 1", "EXPLAIN ".repeat(5_000))), Some(Kind::Rejected));
}

#[test]
fn rereading_the_same_tokens_is_bounded() {
    let (open, close) = ("POSITION(".repeat(90), ", a)".repeat(90));
    let text = format!("SELECT {open}f({}1){close}", "1, ".repeat(20_000));
    assert_eq!(failure(text), Some(Kind::Limit));
}

#[test]
fn searching_for_closers_that_never_come_is_bounded() {
    let statements = split(&"/* a;\n".repeat(100_000)).count();
    assert!((2..100).contains(&statements), "{statements}");
}

#[test]
fn blocks_and_bodies_stop_at_the_limit_but_may_be_long() {
    assert_limit(Limits::NESTING, |n| format!("{}SELECT 1", "CREATE TASK t AS ".repeat(n - 1)));
    for (open, close) in
        [("BEGIN ", "END;"), ("IF (a) THEN ", "END IF;"), ("CASE a WHEN 1 THEN ", "END CASE;")]
    {
        assert_limit(Limits::NESTING, |n| {
            format!("BEGIN {}NULL;{} END", open.repeat(n - 2), close.repeat(n - 2))
        });
        let steps = format!("{open}a := a + 1;{close}").repeat(Limits::OPERATOR_CHAIN);
        assert_eq!(failure(format!("BEGIN {steps} END")), None);
    }
}
