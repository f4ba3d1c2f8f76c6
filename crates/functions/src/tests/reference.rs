//! Writes the function reference from the registry, running every example on the way.

use std::{collections::BTreeSet, env, fmt::Write, fs};

use super::sql::{context, select};
use crate::{Function, Kind, Volatility, Zone, all, names, registry::FAMILIES};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");

/// What is above this line is written by hand.
const MARKER: &str =
    "<!-- Generated from here on: UPDATE_GOLDEN=1 cargo test -p lagline-functions -->\n";

fn example(function: &Function) -> String {
    let (sql, cx) = (function.example(), context(Zone::default()));
    if sql.is_empty() {
        return String::new();
    }
    if function.kind() != Kind::Scalar {
        return format!("`{sql}`");
    }
    let result = select(sql, &cx).expect(sql)[0].shown(&cx);
    format!("`{sql}` → `{result}`")
}

fn description(function: &Function) -> String {
    let mut text = function.summary().to_owned();
    if !function.aliases().is_empty() {
        write!(text, " Also `{}`.", function.aliases().join("`, `")).unwrap();
    }
    text + match function.volatility() {
        Volatility::Immutable => "",
        Volatility::Clock => " *Reads the clock.*",
        Volatility::Volatile => " *Volatile.*",
    }
}

fn tables() -> String {
    let mut out = String::new();
    for (heading, functions) in FAMILIES {
        let examples = functions.iter().any(|function| !function.example().is_empty());
        let columns = if examples { 3 } else { 2 };
        let row = |cells: [&str; 3]| format!("| {} |\n", cells[..columns].join(" | "));
        writeln!(out, "\n## {heading}\n").unwrap();
        out += &(row(["Function", "Result", "Example"]) + &row(["---"; 3]));
        for function in *functions {
            let signature = format!("`{}`", function.signature());
            out += &row([&signature, &description(function), &example(function)]);
        }
    }
    out
}

#[test]
fn the_reference_is_up_to_date() {
    let saved = fs::read_to_string(PATH).unwrap();
    let (introduction, _) = saved.split_once(MARKER).unwrap();
    let fresh = [introduction, MARKER, &tables()].concat();
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(PATH, fresh).unwrap();
    } else {
        assert!(saved == fresh, "docs/functions.md is stale: run again with UPDATE_GOLDEN=1");
    }
}

#[test]
fn every_name_is_taken_once_and_every_entry_is_described() {
    let mut taken = BTreeSet::new();
    for name in names() {
        assert!(taken.insert(name), "{name} is in the registry twice");
    }
    for function in all() {
        assert!(function.summary().ends_with('.'), "{} has no summary", function.name());
    }
}
