//! The variables that a deployment tool fills in before Snowflake sees a script: SnowSQL's `&{x}`
//! and `&x`, Snowflake CLI's `<% x %>`, Jinja's `{{ x }}`, Flyway's or a shell's `${x}`, and the
//! `%%x%%` of release pipelines.

use std::{borrow::Cow, collections::BTreeMap};

use lagline_diagnostic::{Cause, Diagnostic, Edit, Origins, Span};

use super::{shapes::line, typography::Lexemes};
use crate::{
    Piece,
    scanner::{Kind, in_word},
    unexpected::ENTITIES,
};

/// Values by the names of their variables, whose case does not matter.
pub type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unfilled {
    /// As it is first written.
    pub name: String,
    pub places: Vec<Span>,
}

const LONGEST_ASSIGNED: usize = 255;
const BRACKETS: [(&str, &str); 5] =
    [("&{", "}"), ("${", "}"), ("<%", "%>"), ("{{", "}}"), ("%%", "%%")];

/// Each use of a variable, in strings and comments too, since the tools know nothing of those.
fn uses(text: &str) -> impl Iterator<Item = (&str, Span)> {
    // The text may be an article, whose apostrophes would lead the lexer astray.
    let (mut end, mut is_in_string) = (0, false);
    text.match_indices(['&', '<', '{', '$', '%', '\'', '\n']).filter_map(move |(start, mark)| {
        let (before, rest) = text.split_at(start);
        let follows_letter = before.ends_with(char::is_alphabetic);
        match mark {
            "'" if !before.ends_with('\\') => is_in_string = !is_in_string && !follows_letter,
            "\n" if before.trim_end_matches('\r').ends_with([';', '\n']) => is_in_string = false,
            // `'R&D'`
            "&" if is_in_string && follows_letter && !is_bracketed(rest) => return None,
            "$" if before.ends_with('$') => return None,
            _ => {}
        }
        let (name, length) = variable(rest).filter(|_| start >= end)?;
        end = start + length;
        Some((name, Span::new(start, end)))
    })
}

fn is_bracketed(variable: &str) -> bool {
    BRACKETS.iter().any(|(open, _)| variable.starts_with(open))
}

/// `text` with a name in place of each variable in brackets, to see whether it would parse.
pub(super) fn with_stand_ins(text: &str) -> Cow<'_, str> {
    let spans = uses(text).map(|(_, span)| span).filter(|it| is_bracketed(&text[it.range()]));
    let edits: Vec<_> = spans.map(|span| Edit::replace(span, "x")).collect();
    if edits.is_empty() { text.into() } else { Origins::default().rewrite(text, edits).into() }
}

/// Jinja's `{% set name = value %}`.
pub(super) struct Assignment<'a> {
    name: &'a str,
    /// `None` unless it is a string or a number. The variable must then be given a value.
    value: Option<&'a str>,
    pub length: usize,
}

pub(super) fn assignment(text: &str) -> Option<Assignment<'_>> {
    let (inside, _) = line(text.strip_prefix("{%")?).split_once("%}")?;
    let (name, literal) = inside.trim_matches(['-', ' ']).strip_prefix("set ")?.split_once('=')?;
    let (name, literal) = (name.trim(), literal.trim());
    let string = ['\'', '"'].into_iter().find_map(|quote| {
        literal.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains([quote, '\\']))
    });
    let value = string.or_else(|| literal.parse::<f64>().is_ok().then_some(literal));
    name.chars().all(in_word).then_some(Assignment { name, value, length: inside.len() + 4 })
}

/// The edits that put in place the value that the text last assigned to each variable.
pub(super) fn fill_assigned(text: &str) -> Vec<Edit> {
    let tags = text.match_indices("{%").map(|(at, _)| at).filter(|&at| {
        let before = text[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with(['\n', ';', '}'])
    });
    let mut assignments = tags.filter_map(|at| Some((at, assignment(&text[at..])?))).peekable();
    if assignments.peek().is_none() {
        return vec![];
    }
    let mut values = BTreeMap::new();
    let edits = uses(text).filter_map(|(name, span)| {
        while let Some((_, it)) = assignments.next_if(|(at, it)| at + it.length <= span.start) {
            values.insert(it.name.to_ascii_lowercase(), it.value);
        }
        let value = values.get(&name.to_ascii_lowercase())?.as_ref()?;
        // A long value that is used often could make a small text huge.
        let is_filled = text[span.range()].starts_with("{{") && value.len() <= LONGEST_ASSIGNED;
        is_filled.then(|| Edit::replace(span, *value))
    });
    edits.collect()
}

/// The name of the variable that `text` starts with, and the length of all of it.
fn variable(text: &str) -> Option<(&str, usize)> {
    let brackets =
        BRACKETS.iter().find_map(|(open, close)| Some((text.strip_prefix(open)?, close)));
    let (name, after) = match brackets {
        Some((inside, close)) => {
            let inside = inside.trim_start_matches(' ');
            let (name, after) = inside.split_at(inside.find(|c| !in_word(c) && c != '.')?);
            (name, after.trim_start_matches(' ').strip_prefix(close)?)
        }
        None if ENTITIES.iter().any(|(entity, _)| text.starts_with(entity)) => return None,
        None => {
            let rest = text.strip_prefix('&')?;
            rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()))
        }
    };
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    is_name.then_some((name, text.len() - after.len()))
}

/// The edits that put each value in place.
pub(super) fn fill(text: &str, variables: &Variables) -> Vec<Edit> {
    let value = |name: &str| variables.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    uses(text).filter_map(|(name, span)| Some(Edit::replace(span, value(name)?.1))).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// Snowflake could not take it as it is.
    Bare,
    /// In quotes, and in brackets that text seldom has.
    Quoted,
    /// It may well be meant as text, or as code in another language.
    Doubtful,
}

/// Each use in a statement.
fn uses_in(statement: &str) -> impl Iterator<Item = (&str, Span, Standing)> {
    let mut lexemes = Lexemes::new(statement).peekable();
    uses(statement).map(move |(name, span)| {
        while lexemes.next_if(|it| it.span.end <= span.start).is_some() {}
        let standing = match lexemes.peek().map(|it| (it.kind, it.span.start)) {
            Some((Kind::Symbol | Kind::Word, _)) => Standing::Bare,
            Some((Kind::Location, start)) if span.start == start + 1 => Standing::Bare,
            Some((Kind::String | Kind::QuotedName | Kind::Location, _))
                // `LIKE '%%kite%%'` is how Python escapes a pattern.
                if is_bracketed(&statement[span.range()]) && !statement[span.range()].starts_with('%') =>
            {
                Standing::Quoted
            }
            _ => Standing::Doubtful,
        };
        (name, span, standing)
    })
}

/// The variables that the statements evidently have, each with all its places.
pub(super) fn needed<'a>(statements: impl Iterator<Item = Piece<'a>>) -> Vec<Unfilled> {
    let mut all: BTreeMap<String, (Unfilled, bool)> = BTreeMap::new();
    for piece in statements {
        for (name, span, standing) in uses_in(piece.text) {
            let new = || (Unfilled { name: name.into(), places: vec![] }, false);
            let (variable, is_needed) = all.entry(name.to_ascii_lowercase()).or_insert_with(new);
            variable.places.push(Span::new(piece.offset + span.start, piece.offset + span.end));
            *is_needed |= standing != Standing::Doubtful;
        }
    }
    let needed =
        all.into_values().filter_map(|(variable, is_needed)| is_needed.then_some(variable));
    let mut needed: Vec<_> = needed.collect();
    needed.sort_by_key(|variable| variable.places[0].start);
    needed
}

/// The error of a statement that does not parse, put down to its variables if it has any.
pub(crate) fn blame(error: Diagnostic, statement: &str) -> Diagnostic {
    let is_at_fault = |&(_, span, standing): &(&str, Span, Standing)| {
        standing == Standing::Bare
            || error.cause == Cause::Syntax
                && error.span.is_some_and(|at| span.range().contains(&at.start))
    };
    let Some((name, span, _)) = uses_in(statement).find(is_at_fault) else { return error };
    Diagnostic::compilation(format_args!("The template variable '{name}' has no value."))
        .cause(Cause::Syntax)
        .at(span)
        .help("A deployment tool fills it in before Snowflake sees it. Give it a value.")
}

/// Whether `text` starts with Jinja that is more than a variable, as dbt's `{{ ref('x') }}` is.
pub(super) fn is_jinja(text: &str) -> bool {
    text.starts_with("{%") || text.starts_with("{{") && variable(text).is_none()
}
