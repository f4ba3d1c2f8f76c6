//! LIKE and ILIKE.
//!
//! A pattern is cut at each `%`, and each piece takes its leftmost match. That is always right
//! and never backtracks.

use std::borrow::Cow;

use lagline_diagnostic::Result;
use lagline_value::Value;

use crate::{
    binding::{BOOLEAN, Param::Text},
    call::Args,
    error::invalid_parameter,
    function::{Function, scalar},
    output::boolean,
};

pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("LIKE(text, pattern [, escape])", &[Text], BOOLEAN, |a| like(a, false)).pace(2),
    scalar("ILIKE(text, pattern [, escape])", &[Text], BOOLEAN, |a| like(a, true)).pace(12),
];

fn like(a: &Args, ignore_case: bool) -> Result<Value> {
    let (source, escape) = (a.text(1)?, a.text_or(2, "")?);
    let pattern = a.memo(
        |kept: &Pattern| kept.source == source && kept.escape == escape,
        || Pattern::new(source, escape, ignore_case),
    )?;
    a.spend_on(a.text(0)?.len(), 2 * pattern.longest_retry)?;
    boolean(pattern.matches(&folded(a.text(0)?, ignore_case)))
}

/// One character for one, so that `_` still stands for exactly one.
fn fold(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn folded(text: &str, ignore_case: bool) -> Cow<'_, str> {
    if ignore_case { text.chars().map(fold).collect() } else { text.into() }
}

struct Pattern {
    source: String,
    escape: String,
    /// What lies between the `%` signs: at least one piece, which may be empty.
    pieces: Vec<Piece>,
    /// The longest piece with a `_`, which may have to be tried at every position.
    longest_retry: usize,
}

/// Literal text, then what follows the first `_`, in which `None` is any character.
#[derive(Default)]
struct Piece {
    literal: String,
    rest: Vec<Option<char>>,
}

impl Pattern {
    fn new(source: &str, escape: &str, ignore_case: bool) -> Result<Self> {
        if escape.chars().count() > 1 {
            return Err(invalid_parameter(escape, "ESCAPE takes a single character"));
        }
        let (mut pieces, mut piece) = (vec![], Piece::default());
        let mut chars = source.chars();
        while let Some(c) = chars.next() {
            let escaped = if escape.starts_with(c) { chars.next() } else { None };
            match (escaped, c) {
                (None, '%') => pieces.push(std::mem::take(&mut piece)),
                (None, '_') => piece.rest.push(None),
                (Some(c), _) | (None, c) => piece.push(if ignore_case { fold(c) } else { c }),
            }
        }
        pieces.push(piece);
        let retried = pieces.iter().filter(|piece| !piece.rest.is_empty());
        let longest_retry =
            retried.map(|piece| piece.literal.len() + piece.rest.len()).max().unwrap_or(0);
        Ok(Self { source: source.to_owned(), escape: escape.to_owned(), pieces, longest_retry })
    }

    fn matches(&self, text: &str) -> bool {
        match &self.pieces[..] {
            [first, middle @ .., last] => first
                .strip(text)
                .and_then(|rest| middle.iter().try_fold(rest, |rest, piece| piece.find(rest)))
                .is_some_and(|rest| last.ends(rest)),
            only => only.iter().all(|piece| piece.strip(text) == Some("")),
        }
    }
}

impl Piece {
    fn push(&mut self, c: char) {
        if self.rest.is_empty() { self.literal.push(c) } else { self.rest.push(Some(c)) }
    }

    /// What follows a match at the start of `text`.
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut chars = text.strip_prefix(&self.literal)?.chars();
        let fits =
            |wanted: &Option<char>| chars.next().is_some_and(|c| wanted.is_none_or(|w| w == c));
        self.rest.iter().all(fits).then_some(chars.as_str())
    }

    /// What follows the leftmost match.
    fn find<'a>(&self, mut text: &'a str) -> Option<&'a str> {
        loop {
            text = &text[text.find(&self.literal)?..];
            if let Some(rest) = self.strip(text) {
                return Some(rest);
            }
            text = &text[text.chars().next()?.len_utf8()..];
        }
    }

    fn ends(&self, text: &str) -> bool {
        let length = self.literal.chars().count() + self.rest.len();
        let start = text.char_indices().rev().take(length).last().map_or(text.len(), |(at, _)| at);
        self.strip(&text[start..]) == Some("")
    }
}
