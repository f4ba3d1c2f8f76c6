//! Saved SQL as text that Snowflake would read the same way in a statement of its own.

use lagline_diagnostic::Span;

use crate::{
    Parsed,
    lexer::{inside_quotes, repair, unescape},
    scanner::{Kind, Scanner},
};

impl<T> Parsed<T> {
    /// Its text, without the escapes of a string that held it or what a blog did to it.
    pub fn portable_text(&self) -> String {
        let text = unquoted(self.source.text().to_owned(), self.span);
        let (mut portable, mut copied) = (String::new(), 0);
        for lexeme in Scanner::new(&text) {
            let Some(damage) = lexeme.damage else { continue };
            let edit = repair(damage, lexeme, &text[lexeme.span.range()]);
            portable.extend([&text[copied..edit.span.start], &edit.text]);
            copied = edit.span.end;
        }
        portable + &text[copied..]
    }
}

/// What `span` reads as, once each string around it has been opened.
fn unquoted(mut text: String, mut span: Span) -> String {
    loop {
        let around = Scanner::new(&text)
            .find(|lexeme| lexeme.span.start < span.start && span.end < lexeme.span.end);
        let (inner, start): (Vec<_>, _) = match around.map(|it| (it.kind, it.span)) {
            Some((Kind::RawString, Span { start, end })) => {
                (text[start + 2..end - 2].char_indices().collect(), start + 2)
            }
            Some((Kind::String, string)) => {
                let literal = &text[string.range()];
                let quote = literal.chars().next().map_or(0, char::len_utf8);
                (unescape(inside_quotes(literal)).collect(), string.start + quote)
            }
            _ => return text.get(span.range()).unwrap_or_default().to_owned(),
        };
        let place = |offset: usize| {
            let before = inner.iter().take_while(|(at, _)| start + at < offset);
            before.map(|(_, c)| c.len_utf8()).sum()
        };
        span = Span::new(place(span.start), place(span.end));
        text = inner.iter().map(|&(_, c)| c).collect();
    }
}
