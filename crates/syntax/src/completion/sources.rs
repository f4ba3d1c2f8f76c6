//! The tables, subqueries and table functions whose columns can be named at a place in a query.

use lagline_diagnostic::{Limits, Span};

use super::words::Words;
use crate::parse_name;

const INTRODUCERS: &[&str] = &["FROM", "JOIN", "INTO", "UPDATE", "USING"];
const SET_OPERATORS: &[&str] = &["UNION", "INTERSECT", "EXCEPT", "MINUS"];
const CLAUSES: &[&str] =
    &["SELECT", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT", "SET", "VALUES"];
/// They may follow a table's name, and are neither reserved nor its alias.
const SUFFIXES: &[&str] = &["AT", "BEFORE", "CHANGES", "END", "PIVOT", "UNPIVOT"];

#[derive(Debug, PartialEq, Eq)]
pub struct Relation {
    /// The folded name that qualifies its columns.
    pub name: Option<String>,
    /// A query that has its columns.
    pub query: String,
}

impl Relation {
    pub(super) fn named(name: &str) -> Self {
        Self { name: last_part(name), query: format!("SELECT * FROM {name}") }
    }

    pub(super) fn of_query(query: &str) -> Self {
        Self { name: None, query: query.to_owned() }
    }
}

fn last_part(name: &str) -> Option<String> {
    parse_name(name, Span::default()).ok()?.parts.pop()
}

/// Whether a table's name belongs at `at`.
pub(super) fn starts_at(words: &Words, at: usize) -> bool {
    let Some(previous) = at.checked_sub(1) else { return false };
    if !words.is_any(previous, INTRODUCERS) && !words.is(previous, ",") {
        return false;
    }
    let start = words.enclosing(at).next().map_or(0, |bracket| bracket + 1);
    let before = words.level(start).take_while(|&i| i < at);
    let clause = before.filter(|&i| is_clause(words, i)).last();
    follows_introducer(words, at, start, clause)
}

fn is_clause(words: &Words, at: usize) -> bool {
    words.is_any(at, CLAUSES) && !words.ends_with(at + 1, "DISTINCT FROM")
}

/// `start` begins the bracket that `at` is in, and `clause` is the keyword of its clause.
fn follows_introducer(words: &Words, at: usize, start: usize, clause: Option<usize>) -> bool {
    let is_from = clause.is_some_and(|clause| words.is(clause, "FROM"));
    // Not the FROM in EXTRACT(day FROM d).
    let is_query = start == 0 || words.is_any(start, &["SELECT", "WITH", "MERGE"]);
    match words.text(at - 1).to_ascii_uppercase().as_str() {
        "," => is_from && is_query,
        "FROM" => clause == Some(at - 1) && is_query,
        "UPDATE" => !words.ends_with(at, "THEN UPDATE"),
        "USING" => !is_from || words.is(start, "DELETE"),
        word => INTRODUCERS.contains(&word),
    }
}

/// Each common table expression of the statement, as the indexes of its name and its end.
fn definitions<'a>(words: &'a Words) -> impl Iterator<Item = (usize, usize)> + 'a {
    (1..words.len()).filter_map(|name| {
        let keyword = if words.is(name + 1, "(") { words.skip(name + 1) } else { name + 1 };
        let body = words.after(keyword, "AS (")? - 1;
        words.is_any(name - 1, &["WITH", "RECURSIVE", ","]).then(|| (name, words.skip(body)))
    })
}

pub(super) fn ctes<'a>(words: &Words<'a>) -> Vec<&'a str> {
    definitions(words).map(|(name, _)| words.text(name)).collect()
}

/// Those of the query that `at` is in, then those of the queries around it.
pub(super) fn in_scope(words: &Words, at: usize) -> Vec<Relation> {
    let finished = definitions(words).filter(|&(_, end)| end <= at);
    let ctes: Vec<_> = finished.map(|(name, end)| words.slice(name, end)).collect();
    let with = if ctes.is_empty() { String::new() } else { format!("WITH {} ", ctes.join(", ")) };

    let mut relations = vec![];
    for start in words.enclosing(at).map(|bracket| bracket + 1).take(Limits::NESTING).chain([0]) {
        let level: Vec<_> = words.level(start).collect();
        let mut branches = level.split(|&i| words.is_any(i, SET_OPERATORS));
        let branch = branches.find(|branch| branch.last().is_some_and(|&i| words.skip(i) > at));
        let branch = branch.unwrap_or_default();
        let selects = branch.iter().any(|&i| i < at && words.is(i, "SELECT"));
        let mut clause = None;
        for &i in branch {
            let is_other = !(i..words.skip(i)).contains(&at);
            if i > start
                && is_other
                && !(selects && words.is(i - 1, "INTO"))
                && follows_introducer(words, i, start, clause)
            {
                relations.extend(factor(words, i, &with));
            }
            clause = is_clause(words, i).then_some(i).or(clause);
        }
        // The body of a CTE or of a subquery in FROM sees nothing of the query around it.
        if start > 1 && selects && (words.is(start - 2, "AS") || starts_at(words, start - 1)) {
            break;
        }
    }
    relations.truncate(Limits::RELATION_CHAIN);
    relations
}

/// The table, subquery or table function that starts at `at`.
fn factor(words: &Words, at: usize, with: &str) -> Option<Relation> {
    let at = at + usize::from(words.is(at, "LATERAL"));
    let call = if words.is(at, "TABLE") { at + 2 } else { at };
    let (mut end, name) = match words.text(at) {
        "(" => (words.skip(at), None),
        _ if call > at || words.after(at, "FLATTEN (").is_some() => (words.skip(at + 1), None),
        _ if words.is_name(at) => {
            (words.name_end(at), last_part(words.slice(at, words.name_end(at))))
        }
        _ => return None,
    };
    // Its arguments name columns that are out of reach here, and do not change its own.
    let source = match words.after(call, "FLATTEN (") {
        Some(_) => "TABLE(FLATTEN(input => []))",
        None => words.slice(at, end),
    };
    while words.is_any(end, SUFFIXES) && words.is(end + 1, "(") {
        end = words.skip(end + 1);
    }
    end += usize::from(words.is(end, "AS"));
    let has_alias = words.is_name(end) && !words.is_any(end, &["LIMIT", "WHEN"]);
    let name = if has_alias { last_part(words.text(end)) } else { name };
    Some(Relation { name, query: format!("{with}SELECT * FROM {source}") })
}
