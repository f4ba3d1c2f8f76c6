//! The functions of regular expressions. A call compiles its pattern once.

use std::rc::Rc;

use lagline_diagnostic::Result;
use lagline_value::{Fingerprint, Value};
use regex_automata::{Span, util::captures::Captures};

use super::text::{split_at, strings};
use crate::{
    binding::{
        ARRAY, BOOLEAN, COUNT,
        Param::{Int, Text},
        TEXT,
    },
    call::{Args, to_size},
    error::invalid_parameter,
    function::{Function, scalar},
    output::{ITEM_BYTES, boolean, count, reserve, text},
    regex::Regex,
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("REGEXP_LIKE(text, pattern [, flags])", &[Text], BOOLEAN, like).alias(&["RLIKE"])
        .doc("Whether the pattern matches the whole string.", "REGEXP_LIKE('ABC', 'a.c', 'i')"),
    scalar("REGEXP_SUBSTR(text, pattern [, start [, occurrence [, flags [, group]]]])", &[Text, Text, Int, Int, Text, Int], TEXT, substr)
        .doc("One match, or NULL; flag `e` picks its first group.", "REGEXP_SUBSTR('a12 b345', '[0-9]+', 1, 2)"),
    scalar("REGEXP_SUBSTR_ALL(text, pattern [, start [, occurrence [, flags [, group]]]])", &[Text, Text, Int, Int, Text, Int], ARRAY, substr_all).alias(&["REGEXP_EXTRACT_ALL"])
        .doc("Every match, as an array.", "REGEXP_SUBSTR_ALL('a1b22', '[0-9]+')"),
    scalar("REGEXP_REPLACE(text, pattern [, new [, start [, occurrence [, flags]]]])", &[Text, Text, Text, Int, Int, Text], TEXT, replace)
        .doc("Replaces every match, or one; `\\1` in `new` is the first group.", "REGEXP_REPLACE('a1b22', '[0-9]+', '_')"),
    scalar("REGEXP_COUNT(text, pattern [, start [, flags]])", &[Text, Text, Int, Text], COUNT, count_matches)
        .doc("The number of matches.", "REGEXP_COUNT('a1b22', '[0-9]')"),
    scalar("REGEXP_INSTR(text, pattern [, start [, occurrence [, after [, flags [, group]]]]])", &[Text, Text, Int, Int, Int, Text, Int], COUNT, instr)
        .doc("Where a match starts, or with `after` 1 what follows it; 0 for none.", "REGEXP_INSTR('ab22', '[0-9]')"),
];

/// Finding a match costs as much as searching so many bytes.
const MATCH_BYTES: usize = 4;
/// Both searches may run to the end of the text, and the second also keeps the groups.
const REREADINGS: usize = 3;

struct Pattern {
    source: String,
    flags: String,
    regex: Regex,
}

/// The call's pattern, under the flags in argument `flags`.
fn pattern(a: &Args, flags: usize) -> Result<Rc<Pattern>> {
    let flags_given = a.value(flags);
    let (source, flags) = (a.text(1)?, a.text_or(flags, "")?);
    let pattern = a.memo(
        |kept: &Pattern| kept.source == source && kept.flags == flags,
        || {
            let regex = Regex::new(source, flags)?;
            Ok(Pattern { source: source.to_owned(), flags: flags.to_owned(), regex })
        },
    )?;
    // The memo is a cache, so whether it was used cannot decide what is paid.
    let key = (!a.has_fixed_pattern()).then(|| Fingerprint::of([a.value(1), flags_given]));
    if key.is_some_and(|key| a.cx.last_pattern.replace(key) != key) {
        a.cx.budget.spend(pattern.regex.work_to_compile())?;
    }
    a.spend_on(a.text(0)?.len(), pattern.regex.pace()).map(|()| pattern)
}

/// The matches in `searched`, from left to right. An empty pattern has none.
fn matches<'a>(
    a: &'a Args,
    pattern: &'a Pattern,
    searched: &'a str,
) -> impl Iterator<Item = Result<Captures>> {
    let regex = &pattern.regex;
    let found = regex.matches(searched).take_while(|_| !pattern.source.is_empty());
    found.map(move |found| {
        let rest = searched.len() - found.get_group(0).map_or(0, |span| span.end);
        let reread = if regex.may_reread() { REREADINGS * rest } else { 0 };
        a.spend_on(MATCH_BYTES + reread, regex.pace())?;
        Ok(found)
    })
}

/// Leaves out the first `n` matches, but no error among them.
fn skipping(
    matches: impl Iterator<Item = Result<Captures>>,
    n: usize,
) -> impl Iterator<Item = Result<Captures>> {
    matches.enumerate().filter(move |(i, found)| *i >= n || found.is_err()).map(|(_, found)| found)
}

/// Argument `i`, which counts from 1, as a number of things to skip.
fn skipped(a: &Args, i: usize) -> Result<usize> {
    match a.int_or(i, 1)? {
        n @ 1.. => Ok(to_size(n - 1)),
        n => Err(invalid_parameter(n, "a position or an occurrence must be positive")),
    }
}

/// The matches from the start and occurrence in arguments 2 and 3 on, narrowed to the group that
/// the flags and the argument after them ask for. Offsets are into `searched`.
fn groups<'a>(
    a: &'a Args,
    pattern: &'a Pattern,
    searched: &'a str,
    flags: usize,
) -> Result<impl Iterator<Item = Result<Option<Span>>>> {
    let groups = pattern.regex.groups();
    let default = pattern.flags.contains('e') && groups > 1;
    let group = a.int_or(flags + 1, default.into())?;
    let group = usize::try_from(group).ok().filter(|&group| group < groups).ok_or_else(|| {
        invalid_parameter(group, "the regular expression has no group with this number")
    })?;
    let wanted = skipping(matches(a, pattern, searched), skipped(a, 3)?);
    Ok(wanted.map(move |found| Ok(found?.get_group(group))))
}

/// The subject, cut at the start position in argument `i`.
fn subject<'a>(a: &Args<'a>, i: usize) -> Result<(&'a str, &'a str)> {
    Ok(split_at(a.text(0)?, skipped(a, i)?))
}

fn like(a: &Args) -> Result<Value> {
    boolean(pattern(a, 2)?.regex.matches_all_of(a.text(0)?))
}

fn substr(a: &Args) -> Result<Value> {
    let (pattern, searched) = (pattern(a, 4)?, subject(a, 2)?.1);
    let found = groups(a, &pattern, searched, 4)?.next().transpose()?.flatten();
    found.map_or(Ok(Value::Null), |found| text(&searched[found]))
}

fn substr_all(a: &Args) -> Result<Value> {
    let (pattern, searched) = (pattern(a, 4)?, subject(a, 2)?.1);
    let mut parts = vec![];
    for found in groups(a, &pattern, searched, 4)? {
        parts.push(found?.map_or("", |found| &searched[found]));
        reserve(parts.len() as u64 * ITEM_BYTES)?;
    }
    strings(parts.into_iter())
}

fn count_matches(a: &Args) -> Result<Value> {
    let pattern = pattern(a, 3)?;
    count(matches(a, &pattern, subject(a, 2)?.1).try_fold(0, |n, found| found.map(|_| n + 1))?)
}

fn instr(a: &Args) -> Result<Value> {
    let (pattern, (before, searched)) = (pattern(a, 5)?, subject(a, 2)?);
    let found = groups(a, &pattern, searched, 5)?.next().transpose()?.flatten();
    let Some(found) = found else { return count(0) };
    let at = match a.int_or(4, 0)? {
        0 => found.start,
        1 => found.end,
        other => return Err(invalid_parameter(other, "the option is 0 or 1")),
    };
    count(before.chars().count() + searched[..at].chars().count() + 1)
}

fn replace(a: &Args) -> Result<Value> {
    let (pattern, (before, searched)) = (pattern(a, 5)?, subject(a, 3)?);
    let (skip, take) = if a.int_or(4, 0)? == 0 { (0, usize::MAX) } else { (skipped(a, 4)?, 1) };
    let template = a.text_or(2, "")?;
    // A reference to an empty group adds nothing, so the limit on size would never stop it.
    a.spend_on(searched.len().min(take), 10 * template.matches('\\').count())?;
    let (mut out, mut copied) = (before.to_owned(), 0);
    for found in skipping(matches(a, &pattern, searched), skip).take(take) {
        let found = found?;
        let Some(whole) = found.get_group(0) else { continue };
        out.push_str(&searched[copied..whole.start]);
        expand(template, searched, &found, &mut out)?;
        copied = whole.end;
    }
    text(out + &searched[copied..])
}

/// Appends `template`, with each `\n` replaced by that group.
fn expand(mut template: &str, searched: &str, found: &Captures, out: &mut String) -> Result<()> {
    while let Some((literal, rest)) = template.split_once('\\') {
        out.push_str(literal);
        let mut rest = rest.chars();
        let escaped = rest.next().unwrap_or('\\');
        match escaped.to_digit(10) {
            Some(group) => {
                out.push_str(found.get_group(group as usize).map_or("", |span| &searched[span]))
            }
            None => out.push(escaped),
        }
        reserve(out.len() as u64)?;
        template = rest.as_str();
    }
    out.push_str(template);
    reserve(out.len() as u64)
}
