//! Syntax errors in Snowflake's words, with advice where the mistake is evident.

use lagline_diagnostic::{Cause, Diagnostic, Edit, Span, nearest};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::{
    cursor::Cursor,
    keywords::{is_reserved, keyword},
    reader::typography::Lexemes,
    scanner::Kind,
    span_of,
};

/// What a page's source has in place of a character.
#[rustfmt::skip]
pub(crate) const ENTITIES: &[(&str, &str)] = &[
    ("&gt;", ">"), ("&lt;", "<"), ("&amp;", "&"), ("&quot;", "\""), ("&#39;", "'"), ("&#x27;", "'"),
    ("&apos;", "'"), ("&nbsp;", " "),
];
const LONGEST_QUOTATION: usize = 60;
const CLAUSES: &[&str] =
    &["SELECT", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT", "UNION", "VALUES"];

/// Blames the token at `span`. An empty span is the end of the statement.
pub(crate) fn syntax_error(text: &str, span: Span) -> Diagnostic {
    let before = &text[..span.start];
    let line = before.matches('\n').count() + 1;
    let position = before.chars().rev().take_while(|&c| c != '\n').count();
    let found = text[span.range()].lines().next().unwrap_or("<EOF>");
    let found: String = found.chars().take(LONGEST_QUOTATION).collect();
    Diagnostic::compilation(format_args!(
        "syntax error line {line} at position {position} unexpected '{found}'."
    ))
    .cause(Cause::Syntax)
    .at(span)
}

/// Offers the nearest of `expected` in place of `found`, the word at `span`.
pub(crate) fn suggest<'a>(
    error: Diagnostic,
    found: &str,
    span: Span,
    expected: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    match nearest(found, expected).filter(|word| !word.eq_ignore_ascii_case(found)) {
        Some(word) => error.fix(format!("Use {word}"), Edit::replace(span, word)),
        None => error,
    }
}

/// Adds to a bare syntax error what the tokens around it make evident.
pub(crate) fn explain(error: Diagnostic, text: &str, tokens: &[TokenWithSpan]) -> Diagnostic {
    let Some(span) = error.span.filter(|_| error.cause == Cause::Syntax) else { return error };
    let at = tokens.partition_point(|token| span_of(token.span).start < span.start);
    let (before, rest) = tokens.split_at(at);
    let found = rest.first().map_or(&Token::EOF, |token| &token.token);
    if let Some(start) = second_statement(text, tokens, at) {
        let end = span_of(tokens[start - 1].span).end;
        return error
            .help("A semicolon is missing before this statement.")
            .fix("Add a semicolon", Edit::insert(end, ";"));
    }
    if let Some(error) = miscopied(&error, text, tokens, span) {
        return error;
    }
    if let Token::Char(c) = found {
        return stray(*c, error, &text[span.range()]);
    }
    if error.help.is_some() || !error.fixes.is_empty() {
        return error;
    }
    // A misspelt keyword is usually taken for an alias, so the error comes one token late.
    let mut words = rest.first().into_iter().chain(before.last());
    let misspelt = words.find_map(|token| {
        let span = span_of(token.span);
        let is_name = matches!(&token.token, Token::Word(word) if word.quote_style.is_none());
        let word = text.get(span.range()).filter(|word| is_name && word.len() > 3)?;
        let meant = nearest(word, CLAUSES.iter().copied())?;
        let is_close = word.len().abs_diff(meant.len()) <= 1 && !word.eq_ignore_ascii_case(meant);
        (is_close && !is_reserved(keyword(&token.token))).then_some((span, meant))
    });
    let count = |bracket| tokens.iter().filter(|token| token.token == bracket).count();
    let (opened, closed) = (count(Token::LParen), count(Token::RParen));
    match misspelt {
        _ if opened > closed => error.help("A bracket is opened and never closed."),
        _ if opened < closed => error.help("A bracket is closed that was never opened."),
        Some((span, meant)) => error.fix(format!("Use {meant}"), Edit::replace(span, meant)),
        None if *found == Token::LBrace && rest.get(1).is_some_and(is_template) => {
            error.help("This looks like a Jinja template. If it is a dbt model, run it as one.")
        }
        None => error,
    }
}

/// Whether it starts with something like `<your warehouse>`.
fn is_blank_to_fill(text: &str) -> bool {
    let inside = text.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    inside.is_some_and(|(words, _)| {
        words.starts_with(char::is_alphabetic)
            && words.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c))
    })
}

/// Advice on what copying does to SQL, where what was meant is for the user to confirm.
fn miscopied(
    error: &Diagnostic,
    text: &str,
    tokens: &[TokenWithSpan],
    at: Span,
) -> Option<Diagnostic> {
    let entity =
        |span: Span| ENTITIES.iter().find(|(entity, _)| text.get(span.range()) == Some(entity));
    if let Some((written, meant)) = entity(at) {
        let plain =
            ENTITIES.iter().fold(text.to_owned(), |text, (it, meant)| text.replace(it, meant));
        let error = error.clone().help(format!("{written} is how HTML writes '{meant}'."));
        return Some(error.fix("Decode the HTML", Edit::replace(Span::new(0, text.len()), plain)));
    }
    let rest = &text[at.start..];
    let help = if ["â€", "Â\u{a0}", "Â ", "ï»¿"].iter().any(|garbled| rest.starts_with(garbled))
    {
        "This is UTF-8 that was read as Windows-1252. Copy it again from the original."
    } else if rest.starts_with('…') || rest.starts_with("...") {
        "Something was left out here. Put it in."
    } else if is_blank_to_fill(rest) {
        "This is a blank to fill in. Put your own value in its place, without the < and >."
    } else if tokens.first().is_some_and(|first| matches!(first.token, Token::Number(..))) {
        "No statement starts with a number. If these are line numbers, copy the SQL without them."
    } else if text.strip_prefix('{').is_some_and(|json| json.trim_start().starts_with('"')) {
        "This is JSON. If it is a notebook, it is damaged or was cut short."
    } else {
        return None;
    };
    Some(error.clone().help(help))
}

fn is_template(second: &TokenWithSpan) -> bool {
    matches!(second.token, Token::LBrace | Token::Mod)
}

/// The index of a verb, at the error or just before, that starts a line after a whole statement.
fn second_statement(text: &str, tokens: &[TokenWithSpan], at: usize) -> Option<usize> {
    (at.saturating_sub(1).max(1)..=at).find(|&start| {
        let Some(verb) = tokens.get(start).map(|token| span_of(token.span)) else { return false };
        let end = span_of(tokens[start - 1].span).end;
        crate::grammar::is_verb(&text[verb.range()])
            && text[end..verb.start].contains('\n')
            && Cursor::accepts(&text[..end])
    })
}

/// Advice on a character that is no part of SQL, or that opens something never closed.
fn stray(c: char, error: Diagnostic, found: &str) -> Diagnostic {
    let is_unclosed = Lexemes::new(found).next().is_some_and(|next| next.kind == Kind::Unclosed);
    match c {
        '/' if is_unclosed => error.help("This comment is never closed with */."),
        _ if is_unclosed => error.help("This quote is never closed."),
        '@' => error.help("A stage's name follows @ with no space."),
        '`' => error.help("Snowflake quotes names with \", not `."),
        '\u{1b}' => error.help("This is a terminal's colour code. Copy the SQL without colours."),
        _ if c.is_control() => error.help("This is a control character, which no SQL has."),
        _ if c.is_alphabetic() => error.help("A name with this letter needs double quotes."),
        _ => error,
    }
}
