//! Strings. Positions count characters, from 1.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::Result;
use lagline_value::{Type, Value};

use crate::{
    binding::{
        ARRAY, BOOLEAN, Binding, COUNT,
        Param::{Bytes, Chars, Int, Text},
        Returns::By,
        TEXT,
    },
    call::{Args, to_size},
    error::invalid_parameter,
    function::{Function, scalar},
    output::{array, boolean, count, int, reserve, text},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("CONCAT(text [, ...])", &[Bytes], By(concat_type), concat).pace(0)
        .doc("Joins strings; NULL if any is NULL.", "CONCAT('a', 'b', 3)"),
    scalar("CONCAT_WS(separator, text [, ...])", &[Chars], TEXT, concat_ws).pace(0)
        .doc("Joins strings with a separator; NULL if any is NULL.", "CONCAT_WS('-', 'x', 'y')"),
    scalar("LENGTH(text)", &[Bytes], COUNT, length).alias(&["LEN", "CHAR_LENGTH", "CHARACTER_LENGTH"]).pace(1)
        .doc("The number of characters, or of bytes in a BINARY.", "LENGTH('señal')"),
    scalar("OCTET_LENGTH(text)", &[Bytes], COUNT, |a| count(a.bytes(0)?.len())).pace(0)
        .doc("The number of bytes in UTF-8.", "OCTET_LENGTH('señal')"),
    scalar("BIT_LENGTH(text)", &[Bytes], COUNT, |a| int(a.bytes(0)?.len() as u64 * 8)).pace(0)
        .doc("The number of bits in UTF-8.", "BIT_LENGTH('a')"),
    scalar("RTRIMMED_LENGTH(text)", &[Text], COUNT, |a| count(a.text(0)?.trim_end_matches(' ').chars().count())).pace(1)
        .doc("The number of characters, without the spaces at the end.", "RTRIMMED_LENGTH(' lag  ')"),
    scalar("UPPER(text)", &[Text], TEXT, |a| text(a.text(0)?.to_uppercase())).pace(1)
        .doc("In upper case.", "UPPER('lag')"),
    scalar("LOWER(text)", &[Text], TEXT, |a| text(a.text(0)?.to_lowercase())).pace(1)
        .doc("In lower case.", "LOWER('LAG')"),
    scalar("INITCAP(text [, delimiters])", &[Text], TEXT, initcap).pace(12)
        .doc("Capitalises each word; words end at white space and most punctuation.", "INITCAP('north-east gate')"),
    scalar("SUBSTR(text, start [, length])", &[Chars, Int], TEXT, substr).alias(&["SUBSTRING"]).pace(1)
        .doc("Part of a string; a negative start counts from the end.", "SUBSTR('pipeline', -4, 2)"),
    scalar("LEFT(text, length)", &[Chars, Int], TEXT, |a| text(split_at(a.text(0)?, a.size(1)?).0)).pace(0)
        .doc("The first characters.", "LEFT('pipeline', 4)"),
    scalar("RIGHT(text, length)", &[Chars, Int], TEXT, right).pace(1)
        .doc("The last characters.", "RIGHT('pipeline', 4)"),
    scalar("TRIM(text [, characters])", &[Text], TEXT, |a| text(a.text(0)?.trim_matches(any_of(a)?)))
        .doc("Removes spaces, or any of the characters, from both ends.", "TRIM('-*a-b*', '*-')"),
    scalar("LTRIM(text [, characters])", &[Text], TEXT, |a| text(a.text(0)?.trim_start_matches(any_of(a)?)))
        .doc("TRIM, at the start only.", "LTRIM('0070', '0')"),
    scalar("RTRIM(text [, characters])", &[Text], TEXT, |a| text(a.text(0)?.trim_end_matches(any_of(a)?)))
        .doc("TRIM, at the end only.", "RTRIM('0070', '0')"),
    scalar("LPAD(text, length [, padding])", &[Chars, Int, Chars], TEXT, |a| padded(a).and_then(|(kept, pad)| text(pad + kept))).pace(12)
        .doc("Pads on the left to a length, or cuts to it.", "LPAD('7', 3, '0')"),
    scalar("RPAD(text, length [, padding])", &[Chars, Int, Chars], TEXT, |a| padded(a).and_then(|(kept, pad)| text([kept, &pad].concat()))).pace(12)
        .doc("Pads on the right to a length, or cuts to it.", "RPAD('ab', 5, 'xy')"),
    scalar("REPLACE(text, old [, new])", &[Text], TEXT, replace)
        .doc("Replaces every occurrence, or removes it.", "REPLACE('a.b.c', '.', '/')"),
    scalar("TRANSLATE(text, from, to)", &[Text], TEXT, translate).pace(12)
        .doc("Swaps each character in `from` for its partner in `to`, or drops it if it has none.", "TRANSLATE('a-b_c', '-_', '+')"),
    scalar("INSERT(text, start, length, new)", &[Chars, Int, Int, Chars], TEXT, insert).pace(1)
        .doc("Puts `new` in place of part of a string.", "INSERT('abcdef', 2, 3, 'X')"),
    scalar("REVERSE(text)", &[Chars], TEXT, |a| text(a.text(0)?.chars().rev().collect::<String>())).pace(12)
        .doc("The characters backwards.", "REVERSE('lag')"),
    scalar("REPEAT(text, times)", &[Text, Int], TEXT, |a| repeat(a.text(0)?, a.size(1)?)).pace(0)
        .doc("A string several times over.", "REPEAT('ab', 3)"),
    scalar("SPACE(length)", &[Int], TEXT, |a| repeat(" ", a.size(0)?)).pace(0)
        .doc("So many spaces.", "LENGTH(SPACE(3))"),
    scalar("POSITION(needle, text [, start])", &[Chars, Chars, Int], COUNT, position).alias(&["CHARINDEX"]).pace(1)
        .doc("Where `needle` first occurs, or 0.", "POSITION('n', 'banana', 4)"),
    scalar("CONTAINS(text, needle)", &[Chars], BOOLEAN, |a| boolean(a.text(0)?.contains(a.text(1)?))).pace(1)
        .doc("Whether `needle` occurs.", "CONTAINS('banana', 'nan')"),
    scalar("STARTSWITH(text, prefix)", &[Chars], BOOLEAN, |a| boolean(a.text(0)?.starts_with(a.text(1)?))).pace(1)
        .doc("Whether it begins so.", "STARTSWITH('banana', 'ba')"),
    scalar("ENDSWITH(text, suffix)", &[Chars], BOOLEAN, |a| boolean(a.text(0)?.ends_with(a.text(1)?))).pace(1)
        .doc("Whether it ends so.", "ENDSWITH('banana', 'na')"),
    scalar("SPLIT(text, separator)", &[Text], ARRAY, |a| strings(parts(a)?))
        .doc("The parts between separators, as an array.", "SPLIT('a,,b', ',')"),
    scalar("SPLIT_PART(text, separator, n)", &[Text, Text, Int], TEXT, split_part)
        .doc("One part; a negative `n` counts from the end, and beyond the end is `''`.", "SPLIT_PART('a/b/c', '/', -1)"),
    scalar("STRTOK(text [, delimiters [, n]])", &[Text, Text, Int], TEXT, strtok)
        .doc("One of the non-empty tokens between any of the delimiters, or NULL.", "STRTOK('a,,b:c', ',:', 2)"),
    scalar("STRTOK_TO_ARRAY(text [, delimiters])", &[Text], ARRAY, |a| strings(tokens(a)?))
        .doc("All the tokens of STRTOK, as an array.", "STRTOK_TO_ARRAY('a,,b', ',')"),
    scalar("ASCII(text)", &[Text], COUNT, |a| int(a.text(0)?.bytes().next().unwrap_or(0))).pace(0)
        .doc("The first byte, or 0 for `''`.", "ASCII('A')"),
    scalar("UNICODE(text)", &[Text], COUNT, |a| int(a.text(0)?.chars().next().map_or(0, u32::from))).pace(0)
        .doc("The first character's code point, or 0 for `''`.", "UNICODE('é')"),
    scalar("CHR(code_point)", &[Int], TEXT, chr).alias(&["CHAR"])
        .doc("The character with a code point.", "CHR(97)"),
    scalar("EDITDISTANCE(a, b [, most])", &[Text, Text, Int], COUNT, edit_distance)
        .doc("How many single-character edits turn one string into the other.", "EDITDISTANCE('table', 'cables')"),
    scalar("JAROWINKLER_SIMILARITY(a, b)", &[Text], COUNT, jaro_winkler)
        .doc("How alike two strings are, from 0 to 100, ignoring case.", "JAROWINKLER_SIMILARITY('lag', 'LAG')"),
    scalar("SOUNDEX(text)", &[Text], TEXT, |a| soundex(a, true))
        .doc("A letter and three digits that similar-sounding English names share.", "SOUNDEX('Robert')"),
    scalar("SOUNDEX_P123(text)", &[Text], TEXT, |a| soundex(a, false))
        .doc("SOUNDEX, keeping a second letter that sounds like the first.", "SOUNDEX_P123('Scott')"),
];

/// Cuts after so many characters, or at the end.
pub(super) fn split_at(text: &str, characters: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at))
}

pub(super) fn strings<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Value> {
    array(parts.map(|part| Value::Str(part.to_owned())))
}

/// BINARY joins only with BINARY.
pub(super) fn concat_type(b: &mut Binding) -> Result<Type> {
    let binary = |ty| matches!(ty, Type::Binary { .. });
    if !b.args.iter().any(|arg| binary(arg.ty)) {
        return Ok(Type::TEXT);
    }
    let all = b.args.iter().all(|arg| binary(arg.ty) || arg.ty == Type::Null);
    if all { Ok(Type::BINARY) } else { Err(b.mismatch()) }
}

fn total_bytes(a: &Args) -> Result<u64> {
    (0..a.values.len()).map(|i| Ok(a.bytes(i)?.len() as u64)).sum()
}

pub(super) fn concat(a: &Args) -> Result<Value> {
    let bytes = total_bytes(a)?;
    reserve(bytes)?;
    let positions = 0..a.values.len();
    if !a.returns().is_text() {
        let parts = positions.map(|i| a.bytes(i)).collect::<Result<Vec<_>>>()?;
        return Ok(Value::Bytea(parts.concat()));
    }
    let mut joined = String::with_capacity(bytes as usize);
    for i in positions {
        joined.push_str(a.text(i)?);
    }
    text(joined)
}

fn concat_ws(a: &Args) -> Result<Value> {
    let separator = a.text(0)?;
    let parts = (1..a.values.len()).map(|i| a.text(i)).collect::<Result<Vec<_>>>()?;
    let width = separator.len() as u64;
    reserve(total_bytes(a)? + width * parts.len() as u64 - 2 * width)?;
    text(parts.join(separator))
}

fn length(a: &Args) -> Result<Value> {
    count(if let Value::Str(text) = a.value(0) { text.chars().count() } else { a.bytes(0)?.len() })
}

fn initcap(a: &Args) -> Result<Value> {
    const DELIMITERS: &str = " \t\n\r\u{b}\u{c}!?@\"^#$&~_,.:;+-*%/|\\[](){}<>";
    let ends_word = one_of(a.text_or(1, DELIMITERS)?);
    let (mut out, mut starting) = (String::new(), true);
    for c in a.text(0)?.chars() {
        match (ends_word(c), starting) {
            (true, _) => out.push(c),
            (false, true) => out.extend(c.to_uppercase()),
            (false, false) => out.extend(c.to_lowercase()),
        }
        starting = ends_word(c);
    }
    text(out)
}

/// The part from position `start` on, where 0 acts as 1 and a negative one counts from the end.
fn from_position(text: &str, start: i64) -> &str {
    let skipped = if start < 0 { text.chars().count() as i64 + start } else { (start - 1).max(0) };
    if skipped < 0 { "" } else { split_at(text, to_size(skipped)).1 }
}

fn substr(a: &Args) -> Result<Value> {
    let rest = from_position(a.text(0)?, a.int(1)?);
    text(if a.has(2) { split_at(rest, a.size(2)?).0 } else { rest })
}

fn right(a: &Args) -> Result<Value> {
    let whole = a.text(0)?;
    text(split_at(whole, whole.chars().count().saturating_sub(a.size(1)?)).1)
}

/// Tests for any of `characters`. A long list is searched as a set, so no test is slow.
fn one_of(characters: &str) -> impl Fn(char) -> bool {
    let set = (characters.len() > 64).then(|| characters.chars().collect::<BTreeSet<_>>());
    move |c| set.as_ref().map_or_else(|| characters.contains(c), |set| set.contains(&c))
}

/// Tests for any character of the second argument, which is a space by default.
fn any_of<'a>(a: &Args<'a>) -> Result<impl Fn(char) -> bool + use<'a>> {
    a.text_or(1, " ").map(one_of)
}

/// What is kept of the input, and the padding that makes up the length.
fn padded<'a>(a: &Args<'a>) -> Result<(&'a str, String)> {
    let (length, padding) = (a.size(1)?, a.text_or(2, " ")?);
    let kept = split_at(a.text(0)?, length).0;
    let missing = length - kept.chars().count();
    let times = missing.checked_div(padding.chars().count()).unwrap_or(0);
    reserve(kept.len() as u64 + times as u64 * padding.len() as u64)?;
    Ok((kept, padding.chars().cycle().take(missing).collect()))
}

fn replace(a: &Args) -> Result<Value> {
    let (whole, old, new) = (a.text(0)?, a.text(1)?, a.text_or(2, "")?);
    if old.is_empty() {
        return text(whole);
    }
    if new.len() > old.len() {
        let growth = whole.matches(old).count() as u64 * (new.len() - old.len()) as u64;
        reserve(whole.len() as u64 + growth)?;
    }
    text(whole.replace(old, new))
}

fn translate(a: &Args) -> Result<Value> {
    let mut partners = a.text(2)?.chars();
    let mut table = BTreeMap::new();
    for c in a.text(1)?.chars() {
        table.entry(c).or_insert(partners.next());
    }
    if partners.next().is_some() {
        return Err(invalid_parameter(a.text(2)?, "the target alphabet is longer than the source"));
    }
    let swap = |c| table.get(&c).copied().unwrap_or(Some(c));
    text(a.text(0)?.chars().filter_map(swap).collect::<String>())
}

fn insert(a: &Args) -> Result<Value> {
    let (before, rest) = split_at(a.text(0)?, to_size(a.int(1)? - 1));
    text([before, a.text(3)?, split_at(rest, a.size(2)?).1].concat())
}

fn repeat(once: &str, times: usize) -> Result<Value> {
    reserve(once.len() as u64 * times as u64)?;
    text(once.repeat(times))
}

fn position(a: &Args) -> Result<Value> {
    let (needle, whole) = (a.text(0)?, a.text(1)?);
    let (skipped, rest) = split_at(whole, to_size(a.int_or(2, 1)? - 1));
    count(rest.find(needle).map_or(0, |at| whole[..skipped.len() + at].chars().count() + 1))
}

/// An empty separator separates nothing.
fn parts<'a>(a: &Args<'a>) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
    let (whole, separator) = (a.text(0)?, a.text(1)?);
    Ok(whole.splitn(if separator.is_empty() { 1 } else { usize::MAX }, separator))
}

fn split_part(a: &Args) -> Result<Value> {
    let n = a.int(2)?;
    let index = if n < 0 { parts(a)?.count() as i64 + n } else { (n - 1).max(0) };
    text(parts(a)?.nth(to_size(index)).filter(|_| index >= 0).unwrap_or_default())
}

fn tokens<'a>(a: &Args<'a>) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
    Ok(a.text(0)?.split(any_of(a)?).filter(|token| !token.is_empty()))
}

fn strtok(a: &Args) -> Result<Value> {
    let n = a.int_or(2, 1)?;
    tokens(a)?.nth(to_size(n - 1)).filter(|_| n > 0).map_or(Ok(Value::Null), text)
}

fn chr(a: &Args) -> Result<Value> {
    let code = a.int(0)?;
    let c = u32::try_from(code).ok().and_then(char::from_u32);
    text(c.ok_or_else(|| invalid_parameter(code, "no character has this code point"))?)
}

/// Pays for comparing each character of one with each of the other.
fn comparable<'a>(a: &Args<'a>) -> Result<(&'a str, &'a str)> {
    let (left, right) = (a.text(0)?, a.text(1)?);
    a.spend_on(left.len(), 10 * right.len()).map(|()| (left, right))
}

fn edit_distance(a: &Args) -> Result<Value> {
    let (left, right) = comparable(a)?;
    count(strsim::levenshtein(left, right).min(to_size(a.int_or(2, i64::MAX)?)))
}

fn jaro_winkler(a: &Args) -> Result<Value> {
    let (left, right) = comparable(a)?;
    if left.is_empty() {
        return int(0);
    }
    int((strsim::jaro_winkler(&left.to_lowercase(), &right.to_lowercase()) * 100.0) as i64)
}

fn soundex(a: &Args, first_absorbs: bool) -> Result<Value> {
    /// The digit of each letter. Vowels (0) part equal digits; H and W (-) do not.
    const DIGITS: &[u8; 26] = b"0123012-02245501262301-202";
    let digit = |letter: u8| DIGITS[usize::from(letter - b'A')];
    let mut letters =
        a.text(0)?.bytes().filter(u8::is_ascii_alphabetic).map(|c| c.to_ascii_uppercase());
    let Some(first) = letters.next() else { return text("0000") };
    let mut previous = if first_absorbs { digit(first) } else { b'0' };
    let digits = letters
        .map(digit)
        .filter(|&d| d != b'-' && d != std::mem::replace(&mut previous, d) && d != b'0');
    text(
        [first]
            .into_iter()
            .chain(digits)
            .chain(*b"000")
            .take(4)
            .map(char::from)
            .collect::<String>(),
    )
}
