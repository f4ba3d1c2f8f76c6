//! Regular expressions. The engine never backtracks, and a call compiles its pattern once.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::Value;
use regex_lite::{Captures, Match, Regex, RegexBuilder};

use super::text::{split_at, strings, within_reach};
use crate::{
    binding::{
        ARRAY, BOOLEAN, COUNT,
        Param::{Int, Text},
        TEXT,
    },
    call::{Args, to_size},
    error::{excerpt, invalid_parameter},
    function::{Function, scalar},
    output::{boolean, count, reserve, text},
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

struct Pattern {
    source: String,
    flags: String,
    regex: Regex,
}

/// The call's pattern, under the flags in argument `flags`.
fn pattern(a: &Args, flags: usize, whole_string: bool) -> Result<Rc<Pattern>> {
    let (source, flags) = (a.text(1)?, a.text_or(flags, "")?);
    within_reach(a, a.text(0)?.len(), source.len())?;
    a.memo(
        |kept: &Pattern| kept.source == source && kept.flags == flags,
        || {
            let regex = compile(source, flags, whole_string)?;
            Ok(Pattern { source: source.to_owned(), flags: flags.to_owned(), regex })
        },
    )
}

fn compile(source: &str, flags: &str, whole_string: bool) -> Result<Regex> {
    if !flags.chars().all(|flag| "cimes".contains(flag)) {
        return Err(invalid_parameter(
            flags,
            "the flags of a regular expression are c, i, m, e and s",
        ));
    }
    let build = |pattern: &str| {
        RegexBuilder::new(pattern)
            // Of `c` and `i`, the last one counts.
            .case_insensitive(flags.rfind('i') > flags.rfind('c'))
            .multi_line(flags.contains('m'))
            .dot_matches_new_line(flags.contains('s'))
            .size_limit(1 << 20)
            .build()
            .map_err(|error| {
                let source = excerpt(source);
                Diagnostic::rejected(format!("Invalid regular expression: '{source}', {error}"))
            })
    };
    // Built alone first, so that an unbalanced bracket cannot pair with the anchoring group's.
    let pattern = from_posix(source);
    let regex = build(&pattern)?;
    if whole_string { build(&format!(r"\A(?:{pattern})\z")) } else { Ok(regex) }
}

/// Escapes what POSIX takes literally and the engine would not: `[`, `&`, `~` and a doubled `-`
/// inside brackets, and a `{` that opens no count. Unescapes `\<` and `\>` for the same reason.
fn from_posix(source: &str) -> String {
    let mut out = String::with_capacity(source.len());
    // Where the members of the open bracket expression begin.
    let mut members = None;
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match (c, members) {
            ('\\', _) if rest.starts_with(['<', '>']) => {}
            ('\\', _) => out.extend([c].into_iter().chain(chars.next())),
            ('[', None) => {
                out.push(c);
                out.extend(rest.starts_with('^').then(|| chars.next()).flatten());
                members = Some(out.len());
            }
            ('[', Some(_)) if rest.starts_with(':') => {
                out.push(c);
                out.extend(chars.by_ref().take_while(|&c| c != ']').chain([']']));
            }
            (']', Some(start)) if out.len() > start => {
                out.push(c);
                members = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', c]),
            ('-', Some(_)) if out.ends_with('-') || follows_class(&out) => out.extend(['\\', c]),
            ('{', None) if !rest.starts_with(|c: char| c.is_ascii_digit()) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

/// In `[\w-.]` the hyphen cannot make a range, so it stands for itself.
fn follows_class(pattern: &str) -> bool {
    [r"\w", r"\d", r"\s"].iter().any(|class| pattern.ends_with(class))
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
    a: &Args,
    pattern: &'a Pattern,
    searched: &'a str,
    flags: usize,
) -> Result<impl Iterator<Item = Option<Match<'a>>> + use<'a>> {
    let groups = pattern.regex.captures_len();
    let default = pattern.flags.contains('e') && groups > 1;
    let group = a.int_or(flags + 1, default.into())?;
    let group = usize::try_from(group).ok().filter(|&group| group < groups).ok_or_else(|| {
        invalid_parameter(group, "the regular expression has no group with this number")
    })?;
    Ok(pattern
        .regex
        .captures_iter(searched)
        .skip(skipped(a, 3)?)
        .map(move |found| found.get(group)))
}

/// The subject, cut at the start position in argument `i`.
fn subject<'a>(a: &Args<'a>, i: usize) -> Result<(&'a str, &'a str)> {
    Ok(split_at(a.text(0)?, skipped(a, i)?))
}

fn like(a: &Args) -> Result<Value> {
    boolean(pattern(a, 2, true)?.regex.is_match(a.text(0)?))
}

fn substr(a: &Args) -> Result<Value> {
    let pattern = pattern(a, 4, false)?;
    let found = groups(a, &pattern, subject(a, 2)?.1, 4)?.next().flatten();
    found.map_or(Ok(Value::Null), |found| text(found.as_str()))
}

fn substr_all(a: &Args) -> Result<Value> {
    let pattern = pattern(a, 4, false)?;
    strings(groups(a, &pattern, subject(a, 2)?.1, 4)?.map(|found| found.map_or("", |m| m.as_str())))
}

fn count_matches(a: &Args) -> Result<Value> {
    count(pattern(a, 3, false)?.regex.find_iter(subject(a, 2)?.1).count())
}

fn instr(a: &Args) -> Result<Value> {
    let (pattern, (before, searched)) = (pattern(a, 5, false)?, subject(a, 2)?);
    let Some(found) = groups(a, &pattern, searched, 5)?.next().flatten() else { return count(0) };
    let at = match a.int_or(4, 0)? {
        0 => found.start(),
        1 => found.end(),
        other => return Err(invalid_parameter(other, "the option is 0 or 1")),
    };
    count(before.chars().count() + searched[..at].chars().count() + 1)
}

fn replace(a: &Args) -> Result<Value> {
    let (pattern, (before, searched)) = (pattern(a, 5, false)?, subject(a, 3)?);
    let (skip, take) = if a.int_or(4, 0)? == 0 { (0, usize::MAX) } else { (skipped(a, 4)?, 1) };
    let template = a.text_or(2, "")?;
    // A reference to an empty group adds nothing, so the limit on size would never stop it.
    within_reach(a, searched.len().min(take), template.matches('\\').count())?;
    let (mut out, mut copied) = (before.to_owned(), 0);
    for found in pattern.regex.captures_iter(searched).skip(skip).take(take) {
        let Some(whole) = found.get(0) else { continue };
        out.push_str(&searched[copied..whole.start()]);
        expand(template, &found, &mut out)?;
        copied = whole.end();
    }
    text(out + &searched[copied..])
}

/// Appends `template`, with each `\n` replaced by that group.
fn expand(mut template: &str, found: &Captures, out: &mut String) -> Result<()> {
    while let Some((literal, rest)) = template.split_once('\\') {
        out.push_str(literal);
        let mut rest = rest.chars();
        let escaped = rest.next().unwrap_or('\\');
        match escaped.to_digit(10) {
            Some(group) => out.push_str(found.get(group as usize).map_or("", |m| m.as_str())),
            None => out.push(escaped),
        }
        reserve(out.len() as u64)?;
        template = rest.as_str();
    }
    out.push_str(template);
    reserve(out.len() as u64)
}
