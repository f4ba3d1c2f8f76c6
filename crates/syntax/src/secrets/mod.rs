//! Finds passwords, keys and tokens in SQL, and masks them.
//!
//! It works on the words alone, since a statement that does not parse may hold a secret too. A mask
//! is as long as what it covers, so every place in the text stays where it was.

mod prose;

use std::{borrow::Cow, ops::Range};

use lagline_diagnostic::Span;

pub use self::prose::mask_settings;
use self::prose::{in_code, in_comment};
use crate::{
    lexer::{inside_quotes, unescape},
    reader::{Document, typography::Lexemes},
    scanner::Kind,
};

/// A property is secret if its name ends in one of these words, as `AZURE_SAS_TOKEN` does.
const SECRET_ENDINGS: &[&str] = &[
    "PASSWORD",
    "PASSPHRASE",
    "SECRET",
    "TOKEN",
    "SECRET_STRING",
    "SECRET_KEY",
    "AWS_KEY_ID",
    "MASTER_KEY",
    "PRIVATE_KEY",
    "API_KEY",
    "APIKEY",
    "ACCESS_KEY",
    "AUTHORIZATION",
    "WEBHOOK_URL",
];
/// It only names a secret.
const NAMES_A_SECRET: &str = "WEBHOOK_SECRET";
/// After one of these, `password = 'x'` compares or assigns, and its value matters.
const EXPRESSION_WORDS: &[&str] = &[
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "WHERE", "CHECK", "CASE", "WHEN",
    "ELSEIF", "WHILE", "UNTIL", "FOR", "RETURN", "RETURNS", "LET", "DEFAULT", "BY", "TAG", ":",
    "->",
];
/// A statement that makes or changes one of these holds settings and no expression.
const SETTINGS_KINDS: &[&str] = &["USER", "STAGE", "SECRET", "INTEGRATION"];
/// A statement may start after one of these.
const STATEMENT_STARTS: &[&str] =
    &[";", "->>", "AS", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT"];
/// Bodies within bodies, and comments within those.
const DEEPEST: usize = 4;

/// `text` without the secrets that it gives to Snowflake. It does what `text` would do.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    masked(text, false)
}

/// The same for text that is only read. It also loses what `SET password = '..'` assigns, and the
/// secrets of a statement that is kept in a string.
pub fn mask_secrets_and_variables(text: &str) -> Cow<'_, str> {
    masked(text, true)
}

/// The same for a whole script, article or notebook, in whose prose the quotes need not pair.
pub fn mask_document(text: &str) -> Cow<'_, str> {
    let search = Search { covers_variables: true, depth: DEEPEST, is_expression: false };
    let document = Document::of(text);
    let within = |span: Span| &document.text()[span.range()];
    let code = document.stretches().flat_map(|it| moved(find(within(it), search), it.start));
    let asides = document.asides().flat_map(|it| moved(in_comment(within(it)), it.start));
    let in_original = |(range, mask): (Range<usize>, char)| {
        (document.origins().of(Span::new(range.start, range.end)).range(), mask)
    };
    let mut found: Found = code.chain(asides).map(in_original).collect();
    // What was passed over may be SQL all the same, or code that holds some.
    found.extend(find(text, search));
    cover(text, found)
}

fn masked(text: &str, covers_variables: bool) -> Cow<'_, str> {
    if !may_hold_secret(text) {
        return text.into();
    }
    cover(text, find(text, Search { covers_variables, depth: DEEPEST, is_expression: false }))
}

/// A secret is in a URL or follows its name, which escapes may disguise. Few statements have any
/// of those, and looking for them is much quicker than reading the words.
fn may_hold_secret(text: &str) -> bool {
    let text = text.replace('-', "_").to_ascii_uppercase();
    SECRET_ENDINGS.iter().chain(&["://", "\\"]).any(|sign| text.contains(sign))
}

fn cover(text: &str, found: Found) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for (range, mask) in found {
        let cover = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { mask });
        let cover: String = cover.collect();
        text.to_mut().replace_range(range, &cover);
    }
    text
}

/// Each secret's place, with a character that can stand there.
type Found = Vec<(Range<usize>, char)>;

#[derive(Clone, Copy)]
struct Search {
    covers_variables: bool,
    depth: usize,
    /// The text starts within an expression, as the body of a function does.
    is_expression: bool,
}

fn find(text: &str, search: Search) -> Found {
    let Search { covers_variables, depth, mut is_expression } = search;
    let Some(depth) = depth.checked_sub(1) else { return vec![] };
    let mut found = vec![];
    let mut statement = Statement::default();
    // The last two words or symbols, the latest first.
    let mut before = [";", ""];
    for lexeme in Lexemes::new(text) {
        let range = lexeme.span.range();
        let word = &text[range.clone()];
        let is_value = !is_expression && matches!(before[0], "=" | "=>") && is_secret(before[1]);
        let is_assigned = statement.declares_secret && is_one_of(before[0], &["=", "DEFAULT"]);
        let is_literal = matches!(
            lexeme.kind,
            Kind::String | Kind::QuotedName | Kind::RawString | Kind::Unclosed
        );
        let inside =
            if is_literal { content(text, lexeme.kind, range.clone()) } else { range.clone() };
        let is_body = is_one_of(before[0], &["AS", "IMMEDIATE"]);
        let is_statement =
            covers_variables && is_literal && starts_like_a_statement(&text[inside.clone()]);
        let in_body = |body: &str| match statement.is_in_another_language {
            true => in_code(body),
            false => {
                find(body, Search { depth, is_expression: is_expression && is_body, ..search })
            }
        };
        match lexeme.kind {
            Kind::Blank => {
                found.extend(moved(in_comment(word), range.start));
                continue;
            }
            _ if (is_value || is_assigned) && is_literal => found.push((inside, '*')),
            Kind::Word | Kind::Number
                if is_value && !is_one_of(word, &["NULL", "TRUE", "FALSE"]) =>
            {
                let rest = &text[range.start..];
                let length = rest.find(ends_bare_value).unwrap_or(rest.len());
                let mask = if lexeme.kind == Kind::Number { '0' } else { 'x' };
                // With a bracket after it, it is a call in a body of another language.
                found.extend(
                    (!rest[length..].starts_with('('))
                        .then_some((range.start..range.start + length, mask)),
                );
            }
            // A hook in a dbt model is in double quotes.
            Kind::RawString | Kind::QuotedName
                if is_statement || is_body && lexeme.kind == Kind::RawString =>
            {
                found.extend(moved(in_body(&text[inside.clone()]), inside.start));
            }
            Kind::String if is_body || is_statement => {
                found.extend(in_string(text, inside, in_body))
            }
            Kind::String if !is_expression => {
                let parts = in_url(&text[inside.clone()]).map(|part| (part, '*'));
                found.extend(moved(parts.collect(), inside.start));
            }
            _ => {}
        }
        statement.note(word, before, covers_variables);
        let starts_statement = is_one_of(before[0], STATEMENT_STARTS);
        if starts_statement && is_one_of(word, &["SET"]) {
            is_expression = !covers_variables;
        } else if statement.has_only_settings && (word == ")" || is_one_of(word, SETTINGS_KINDS)) {
            is_expression = false;
        } else if is_one_of(word, EXPRESSION_WORDS) || word == "(" && is_one_of(before[0], &["IF"])
        {
            is_expression = true;
        } else if word == ";"
            || starts_statement && is_one_of(word, &["CREATE", "ALTER"])
            || word == "("
                && before[0] == "="
                && is_one_of(before[1], &["CREDENTIALS", "ENCRYPTION"])
        {
            is_expression = false;
        }
        before = [word, before[0]];
    }
    found
}

/// What the words so far say of the statement that they are in.
#[derive(Default)]
struct Statement {
    has_only_settings: bool,
    is_in_another_language: bool,
    /// It is like `LET password := ..`.
    declares_secret: bool,
}

impl Statement {
    fn note(&mut self, word: &str, before: [&str; 2], covers_variables: bool) {
        if word == ";" {
            *self = Self::default();
        } else if is_one_of(before[0], &["CREATE", "ALTER", "REPLACE"]) {
            // It need not start the statement, since a semicolon may have been forgotten.
            self.has_only_settings |=
                is_one_of(word, SETTINGS_KINDS) && !matches!(before[1], "." | ":");
        } else if is_one_of(before[0], &["LANGUAGE"]) {
            self.is_in_another_language =
                is_one_of(word, &["PYTHON", "JAVASCRIPT", "JAVA", "SCALA"]);
        } else if is_one_of(before[0], &["LET", "DECLARE", "BEGIN", ";"]) {
            self.declares_secret = covers_variables && is_secret(word);
        }
    }
}

fn moved(found: Found, by: usize) -> impl Iterator<Item = (Range<usize>, char)> {
    found.into_iter().map(move |(place, mask)| (by + place.start..by + place.end, mask))
}

fn starts_like_a_statement(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|verb| is_one_of(verb, &["CREATE", "ALTER", "COPY"]))
}

fn ends_bare_value(c: char) -> bool {
    c.is_whitespace() || "(),;'\"".contains(c)
}

/// The password before a URL's host, and the signature of a shared access URL.
fn in_url(url: &str) -> impl Iterator<Item = Range<usize>> {
    let after = |mark: &str| url.find(mark).map(|at| at + mark.len());
    let password = after("://").and_then(|start| {
        let (user, _) = url[start..].split('/').next()?.rsplit_once('@')?;
        Some(start + user.find(':')? + 1..start + user.len())
    });
    let signature = after("://").and(after("?sig=").or(after("&sig=")));
    let signature = signature
        .map(|start| start..url[start..].find('&').map_or(url.len(), |length| start + length));
    password.into_iter().chain(signature)
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// `name` may be in quotes and have hyphens, as that of an HTTP header does.
fn is_secret(name: &str) -> bool {
    let name = name.trim_matches(['\'', '"']).replace('-', "_").to_ascii_uppercase();
    let ends_in = |ending| {
        name.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'))
    };
    name != NAMES_A_SECRET && SECRET_ENDINGS.iter().any(ends_in)
}

/// What lies between a literal's quotes.
fn content(text: &str, kind: Kind, literal: Range<usize>) -> Range<usize> {
    let whole = &text[literal.clone()];
    let quote = whole.chars().next().map_or(0, char::len_utf8);
    match kind {
        Kind::RawString => literal.start + 2..literal.end - 2,
        Kind::Unclosed if whole.starts_with("$$") => literal.start + 2..literal.end,
        Kind::Unclosed => literal.start + quote..literal.end,
        _ => literal.start + quote..literal.start + quote + inside_quotes(whole).len(),
    }
}

/// In SQL that is written as a string, with its own quotes escaped.
fn in_string(text: &str, content: Range<usize>, find: impl Fn(&str) -> Found) -> Found {
    let mut sql = String::new();
    let mut offsets = vec![];
    for (offset, c) in unescape(&text[content.clone()]) {
        sql.push(c);
        offsets.resize(sql.len(), content.start + offset);
    }
    offsets.push(content.end);
    let found = find(&sql).into_iter();
    found.map(|(inner, mask)| (offsets[inner.start]..offsets[inner.end], mask)).collect()
}
