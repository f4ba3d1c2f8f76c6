//! What is done to a template's text before minijinja sees it. Lines keep their numbers.

use std::{collections::BTreeMap, ops::Range};

use super::mutable;
use crate::finding::{Findings, Place};

/// Each macro is a template of its own, in which it has this name. So every call of a macro, even
/// by itself, passes through the context, which is what makes `return()` work.
pub const BODY: &str = "__body";
const BUILT_IN: &str = include_str!("built_in.sql");

#[derive(Debug, Default)]
pub struct Macros(BTreeMap<String, Macro>);

#[derive(Debug)]
pub struct Macro {
    pub source: String,
    pub place: Place,
}

impl Macros {
    /// A package's macros are under `package.name`.
    pub fn built_in() -> Self {
        let mut macros = Self::default();
        macros.read("", BUILT_IN, &Findings::default());
        macros
    }

    pub fn get(&self, name: &str) -> Option<&Macro> {
        self.0.get(name)
    }

    pub fn read(&mut self, file: &str, text: &str, findings: &Findings) {
        let mut tags = tags(text);
        let (mut line, mut counted) = (1, 0);
        while let Some(tag) = tags.next() {
            line += text[counted..tag.whole.start].matches('\n').count() as u32;
            counted = tag.whole.start;
            let place = Place::new(file, line);
            let name = tag.rest.split(['(', ',']).next().unwrap_or_default().trim_end();
            match tag.word {
                "macro" => {
                    let Some(end) = tags.find(|tag| tag.word == "endmacro") else {
                        return findings
                            .add(place.error(format!("The macro {name} has no endmacro.")));
                    };
                    let (before, after) = (tag.rest_start, tag.rest_start + name.len());
                    let source =
                        [&text[counted..before], BODY, &text[after..end.whole.end]].concat();
                    self.0.insert(name.into(), Macro { source: prepared(&source), place });
                }
                "materialization" => {
                    let message =
                        format!("The project's own materialization {name} is not supported.");
                    findings.add(place.notice(message));
                }
                _ => {}
            }
        }
    }
}

/// dbt's lists and mappings can be changed in place, and minijinja's cannot. So wherever `set`
/// gives a name to one, it is given one that can.
pub fn prepared(template: &str) -> String {
    let (mut prepared, mut copied) = (String::new(), 0);
    for tag in tags(template).filter(|tag| tag.word == "set") {
        let is_literal = |value: &str| value.trim_start().starts_with(['[', '{']);
        if let Some((name, value)) = tag.rest.split_once('=').filter(|(_, it)| is_literal(it)) {
            let start = tag.rest_start + name.len() + 1;
            prepared.extend([&template[copied..start], " ", mutable::FUNCTION, "(", value, ")"]);
            copied = start + value.len();
        }
    }
    prepared + &template[copied..]
}

/// The dotted name that an error's `range` is in or starts.
pub fn expression_at(source: &str, range: Range<usize>) -> Option<&str> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let start = source.get(..range.start)?.trim_end_matches(in_name).len();
    let name = source[start..].split(|c| !in_name(c)).next()?;
    Some(name).filter(|name| !name.is_empty())
}

/// `{% word rest %}`
struct Tag<'a> {
    whole: Range<usize>,
    word: &'a str,
    rest: &'a str,
    rest_start: usize,
}

/// Those outside comments and `raw` blocks.
fn tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    let (mut at, mut is_raw) = (0, false);
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find('{')?;
            at = start + 1;
            if text[at..].starts_with('#') && !is_raw {
                at += text[at..].find("#}")?;
            } else if text[at..].starts_with('%') {
                let end = at + 1 + text[at + 1..].find("%}")?;
                let inner = text[at + 1..end].trim_end_matches(['-', '+']);
                let words = inner.trim_start_matches(['-', '+']).trim_start();
                let after = words.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
                let (word, rest) = (&words[..words.len() - after.len()], after.trim_start());
                if is_raw && word != "endraw" {
                    continue;
                }
                let rest_start = at + 1 + inner.len() - rest.len();
                (at, is_raw) = (end + 2, word == "raw");
                return Some(Tag { whole: start..at, word, rest, rest_start });
            }
        }
    })
}
