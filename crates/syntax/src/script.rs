//! Cuts a script into statements.
//!
//! Invariant: this never fails, and it ignores brackets, so that a mistake in one statement cannot
//! swallow the next.

use lagline_diagnostic::Span;

use crate::{
    reader::{
        Place,
        typography::{Lexemes, Meant},
    },
    scanner::Kind,
};

/// One statement of a script, without its semicolon or the comments around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece<'a> {
    /// In bytes from the start of the script.
    pub offset: usize,
    pub text: &'a str,
    /// The offset after its semicolon, or after its text if it has none.
    pub end: usize,
}

impl Piece<'_> {
    pub fn span(&self) -> Span {
        Span::new(self.offset, self.offset + self.text.len())
    }
}

/// The statements of `script`, in order. Empty ones are left out. It is for text that is only SQL:
/// what a person hands over goes through [`Document`](crate::Document).
pub fn split(script: &str) -> impl Iterator<Item = Piece<'_>> {
    Splitter::new(script)
}

/// Whether `script`, which someone is typing, stops between two statements and inside no block.
pub fn is_complete(script: &str) -> bool {
    // One more word would then be a statement of its own.
    let script = format!("{script}\nx");
    let mut splitter = Splitter::new(&script);
    // An open quote is likely a mistake, but these two rightly hold whole statements.
    let awaits_closer = |lexeme: Meant| {
        lexeme.kind == Kind::Unclosed && script[lexeme.span.range()].starts_with(['$', '/'])
    };
    splitter.by_ref().last().is_some_and(|last| last.text == "x")
        && splitter.blocks_close
        && !Lexemes::new(&script).any(awaits_closer)
}

pub(crate) struct Splitter<'a> {
    script: &'a str,
    lexemes: Lexemes<'a>,
    /// False once a block has proved to have no END; searching again would take quadratic time.
    blocks_close: bool,
}

impl<'a> Iterator for Splitter<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let (mut span, mut semicolon) = (Span::default(), None);
        let (mut first, mut previous, mut is_alert) = (None, "", false);
        while let Some(lexeme) = self.lexemes.next() {
            let text = &self.script[lexeme.span.range()];
            if lexeme.kind == Kind::Blank {
                // A comment that Snowflake would trip over stays, so that it gets its notice.
                if lexeme.damage.is_some() {
                    span = span.to(lexeme.span);
                }
            } else if text != ";" {
                span = span.to(lexeme.span);
                is_alert |= is(text, "ALERT") && is_any(previous, &["CREATE", "REPLACE", "ALTER"]);
                let has_body = |verb| {
                    is_any(verb, &["CREATE", "ALTER"])
                        && (is(previous, "AS")
                            || (is_alert && is_any(previous, &["THEN", "ACTION"])))
                };
                if first.is_none_or(has_body) {
                    span = span.to(self.skip_block(text).unwrap_or_default());
                }
                first.get_or_insert(text);
                previous = text;
            } else if first.is_some() {
                semicolon = Some(lexeme.span.end);
                break;
            } else {
                span = Span::default();
            }
        }
        let (text, end) = (&self.script[span.range()], semicolon.unwrap_or(span.end));
        first.map(|_| Piece { offset: span.start, text, end })
    }
}

impl<'a> Splitter<'a> {
    pub(crate) fn new(script: &'a str) -> Self {
        Self { script, lexemes: Lexemes::new(script), blocks_close: true }
    }

    /// The first statement within `span`.
    pub(crate) fn first_in(&mut self, span: Span) -> Option<Place> {
        self.lexemes.restart(self.script, span);
        self.next().map(|piece| Place { text: piece.span(), end: piece.end })
    }

    /// The white space or comment that `span` starts with.
    pub(crate) fn blank_at(&mut self, span: Span) -> Option<Meant> {
        // A quote, or a comment that is never closed, would be searched to the end of the text.
        let first = self.script[span.range()].chars().next()?;
        let is_futile = first == '/' && !self.lexemes.may_reread();
        if is_futile || first.is_alphanumeric() || "'\"$‘’“”@".contains(first) {
            return None;
        }
        self.lexemes.restart(self.script, span);
        self.lexemes.next().filter(|lexeme| lexeme.kind == Kind::Blank)
    }

    /// If `opener` starts a scripting block, skips to its END and gives that word's place.
    fn skip_block(&mut self, opener: &str) -> Option<Span> {
        if !self.blocks_close || !(is(opener, "BEGIN") || is(opener, "DECLARE")) {
            return None;
        }
        let mut ahead = self.lexemes.clone();
        let next = self.next_text(&mut ahead.clone());
        let mut depth = usize::from(is(opener, "BEGIN"));
        if (depth == 1 && !opens_block(next)) || next == "," || is(next, "FROM") {
            return None;
        }
        let (mut begun, mut previous) = (depth == 1, opener);
        // A procedure under DECLARE has a block of its own, which comes before the outer one.
        let mut procedures = 0_usize;
        while let Some(lexeme) = ahead.find(|lexeme| lexeme.kind != Kind::Blank) {
            let word = &self.script[lexeme.span.range()];
            let next = || self.next_text(&mut ahead.clone());
            if depth == 0 && is(previous, "AS") && is_any(word, &["BEGIN", "DECLARE"]) {
                procedures += 1;
            }
            if is(word, "BEGIN") && opens_block(next()) {
                (depth, begun) = (depth + 1, true);
            } else if is(word, "CASE") && !is(previous, "END") {
                depth += 1;
            } else if is(word, "END") && !is_any(next(), &["IF", "FOR", "LOOP", "WHILE", "REPEAT"])
            {
                depth = depth.saturating_sub(1);
                if depth == 0 && begun && procedures > 0 {
                    (procedures, begun) = (procedures - 1, false);
                } else if depth == 0 && begun {
                    self.lexemes = ahead;
                    return Some(lexeme.span);
                }
            }
            previous = word;
        }
        self.blocks_close = false;
        None
    }

    fn next_text(&self, lexemes: &mut Lexemes) -> &str {
        let next = lexemes.find(|lexeme| lexeme.kind != Kind::Blank);
        next.map_or(";", |lexeme| &self.script[lexeme.span.range()])
    }
}

/// Whether BEGIN, when `next` follows it, opens a block and not a transaction.
pub(crate) fn opens_block(next: &str) -> bool {
    !is_any(next, &["", ";", "->>", "TRANSACTION", "WORK", "NAME"])
}

fn is(text: &str, word: &str) -> bool {
    text.eq_ignore_ascii_case(word)
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| is(text, word))
}

/// The comment that ends the line on which a statement has ended, or nothing. `rest` follows the
/// statement. Whatever is added after the statement goes after this too.
pub fn trailing_comment(rest: &str) -> &str {
    rest.lines().next().filter(|line| line.trim_start().starts_with("--")).unwrap_or_default()
}
