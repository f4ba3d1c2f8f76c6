//! What comes along with SQL that is copied from an article, a chat or a terminal.
//!
//! Each is recognized by what follows it, never by what came before, so that any part of a script
//! is read the same on its own.

use crate::{
    grammar::is_verb,
    scanner::{Damage, in_word},
};

const FENCES: [&str; 2] = ["```", "~~~"];
const PROMPTS: &[&str] = &["lagline> ", "snowsql> ", "sql> ", "> "];
/// What a page's source has in place of a character.
#[rustfmt::skip]
pub(crate) const ENTITIES: &[(&str, &str)] = &[
    ("&gt;", ">"), ("&lt;", "<"), ("&amp;", "&"), ("&quot;", "\""), ("&#39;", "'"), ("&#x27;", "'"),
    ("&apos;", "'"), ("&nbsp;", " "),
];

/// The length of what `rest` starts with, if that is no SQL. `before` is the text up to there.
pub(crate) fn debris(
    before: &str,
    rest: &str,
    between_statements: bool,
) -> Option<(usize, Damage)> {
    if is_fence(rest) {
        return Some((fence(rest), Damage::Markdown));
    }
    if !between_statements && !rest.starts_with("...>") {
        return None;
    }
    let before = before.trim_end_matches([' ', '\t', '\u{feff}']);
    if !before.is_empty() && !before.ends_with('\n') || rest.starts_with(char::is_whitespace) {
        return None;
    }
    let opens_article = before.trim_start().is_empty() && is_sentence(rest);
    let introduction = opens_article.then(|| up_to_fence(rest)).flatten();
    let introduction = introduction.filter(|&end| end < rest.len());
    (prompt(rest).map(|length| (length, Damage::Prompt)))
        .or_else(|| is_output(rest).then(|| (line(rest).len(), Damage::Output)))
        .or(introduction.map(|length| (length, Damage::Markdown)))
}

pub(crate) fn is_fence(text: &str) -> bool {
    FENCES.iter().any(|fence| text.starts_with(fence))
}

fn line(text: &str) -> &str {
    &text[..text.find(['\n', '\r']).unwrap_or(text.len())]
}

/// The length of a fence's marks, and the language that it names.
fn marks(text: &str) -> (usize, &str) {
    let after = text.trim_start_matches(['`', '~']);
    let word = &after[..after.find(|c| !in_word(c)).unwrap_or(after.len())];
    let is_alone = after[word.len()..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r']);
    (text.len() - after.len(), if is_alone && !is_verb(word) { word } else { "" })
}

/// The length of the fence that starts `text`, with any prose or other language that follows it.
fn fence(text: &str) -> usize {
    let (length, language) = marks(text);
    let (length, language) = (length + language.len(), language.to_ascii_lowercase());
    let after = &text[length..];
    let skipped = if language.is_empty() {
        // A bare fence may open a block or close one. One that names a language opens one.
        let is_prose = |&end: &usize| is_sentence(after) || !marks(&after[end..]).1.is_empty();
        up_to_fence(after).filter(is_prose)
    } else if language.contains("sql") || language.starts_with("snow") {
        None
    } else {
        lines(after).find(|(_, line)| is_fence(line.trim_start())).map(|(start, _)| start)
    };
    length + skipped.map_or(0, |end| after[..end].trim_end().len())
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

/// Where the next fence starts, or else the end. `None` if a statement ends before that.
fn up_to_fence(text: &str) -> Option<usize> {
    for (start, line) in lines(text) {
        if is_fence(line.trim_start()) {
            return Some(start + line.len() - line.trim_start().len());
        }
        if line.split("--").next().is_some_and(|code| code.trim_end().ends_with(';')) {
            return None;
        }
    }
    Some(text.len())
}

/// Whether `text` opens as a heading or a sentence does, and as no statement can.
fn is_sentence(text: &str) -> bool {
    let text = text.trim_start();
    let word = &text[..text.find(|c| !in_word(c)).unwrap_or(text.len())];
    let is_capitalized = word.starts_with(|c: char| c.is_ascii_uppercase())
        && !word[1..].contains(|c: char| c.is_ascii_uppercase())
        && !text[word.len()..].starts_with('(');
    text.starts_with(['#', '*']) || is_capitalized && !is_verb(word)
}

/// A client's prompt. SnowSQL's is `user#warehouse@database.schema>`.
fn prompt(text: &str) -> Option<usize> {
    let starts =
        |prompt: &&&str| text.get(..prompt.len()).is_some_and(|it| it.eq_ignore_ascii_case(prompt));
    if let Some(prompt) = PROMPTS.iter().chain(&["...>"]).find(starts) {
        return Some(prompt.len());
    }
    let length = text.find(|c| !in_word(c) && !"#@.()- ".contains(c))?;
    let (user, place) = text[..length].split_once('#')?;
    let is_prompt = user.starts_with(in_word) && !user.contains(' ') && place.contains('@');
    (is_prompt && text[length..].starts_with('>')).then_some(length + 1)
}

/// A line of a result as a client prints it.
fn is_output(text: &str) -> bool {
    let uncounted = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_count = uncounted.len() < text.len()
        && (uncounted.starts_with(" Row(s) produced")
            || matches!(line(uncounted), " row" | " rows"));
    is_count || ["+--", "+==", "| ", "|--"].iter().any(|start| text.starts_with(start))
}

/// Markdown as SQL: without its fences, and with the rest as comments.
pub(crate) fn as_comments(markdown: &str) -> String {
    let comment = |line: &str| match line.trim_start() {
        text if is_fence(text) => text[self::line(text).len()..].to_owned(),
        "" => line.to_owned(),
        _ => format!("-- {line}"),
    };
    markdown.split_inclusive('\n').map(comment).collect()
}
