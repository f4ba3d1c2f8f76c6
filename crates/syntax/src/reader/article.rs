//! Tells a statement from prose, where a text has both.
//!
//! What parses up to a semicolon is a statement. So is whatever leads to a semicolon without a
//! sentence or a blank line on the way, and whatever would parse with a slip or two put right.
//! A statement without a semicolon ends where prose or the next statement starts, unless a clause
//! of it comes after that prose.

use lagline_diagnostic::Span;

use super::{
    context::{self, Sequel, is_destructive, is_upper},
    markup,
    shapes::{self, code, first_word, is_any, is_capitalized, is_punctuated, is_sentence, line},
    spelling::{Verdict, may_be_statement, verdict, with_verb},
    template::is_jinja,
    typography::Lexemes,
    walk::Place,
};
use crate::{
    scanner::{Kind, in_word},
    script::Splitter,
};

/// No statement ends in one of these, so the next line belongs to it.
const OPEN_ENDS: &[&str] = &["AS", "BEGIN", "THEN", "ALL", "UNION", "(", ","];
/// After one of these, a line that starts with SELECT, WITH or SET may go on with the statement.
const TAKES_QUERY: &[&str] =
    &["CREATE", "DEFINE", "ALTER", "INSERT", "UPDATE", "MERGE", "SELECT", "WITH", ""];
/// No statement holds one of these at the start of a line, unless after one of those above.
const FRESH_STARTS: &[&str] = &["CREATE", "DEFINE", "USE", "SHOW", "GRANT"];

/// Whether it is a sentence, and not a statement with a full stop for its semicolon.
pub(super) fn proves_prose(line: &str) -> bool {
    is_sentence(line) && !may_be_statement(code(line).trim_end_matches(['.', ':', '!', '?']))
}

/// Whether it only illustrates: it leaves something out, gives a syntax, or is a dbt model.
pub(super) fn is_sketch(text: &str) -> bool {
    is_pattern(text) || symbols(text).any(|rest| rest.starts_with("...") || rest.starts_with('…'))
}

/// Whether it gives a syntax or is a dbt model, neither of which is a slip of the hand.
pub(super) fn is_pattern(text: &str) -> bool {
    let options = || symbols(text).filter_map(|rest| Some(rest.strip_prefix('[')?.trim_start()));
    let is_setting =
        |option: &str| option[first_word(option).len()..].trim_start().starts_with('=');
    symbols(text).any(is_jinja)
        || symbols(text).any(|rest| rest.starts_with('{')) && hollowed(text).contains(" | ")
        || options().any(|option| is_any(first_word(option), &["OR", "IF"]))
        // `[a = 1]` may also be an array.
        || is_any(first_word(text), &["CREATE", "ALTER", "COPY"]) && options().any(is_setting) && verdict(text) == Verdict::Fails
}

/// The rest of `text` from each of its symbols.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    Lexemes::new(text).filter(|it| it.kind == Kind::Symbol).map(|it| &text[it.span.start..])
}

/// `text` with nothing in its strings and comments, where SQL may hold sentences.
fn hollowed(text: &str) -> String {
    let parts = Lexemes::new(text).map(|it| match (it.kind, &text[it.span.range()]) {
        (Kind::String | Kind::RawString, _) if !text[..it.span.start].ends_with(in_word) => "''",
        (Kind::Blank, comment) if comment.starts_with("/*") => " ",
        (_, part) => part,
    });
    parts.collect()
}

pub(super) struct Article<'a> {
    text: &'a str,
    /// Its own, so that the open quotes of prose use up nothing that the statements need.
    splitter: Splitter<'a>,
    /// How many more bytes may be looked ahead. It keeps a text of verbs without semicolons linear.
    budget: usize,
    /// No line that starts before this leads to a semicolon.
    plain_until: usize,
}

impl<'a> Article<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let budget = text.len().saturating_mul(10).saturating_add(4 << 20);
        Self { text, splitter: Splitter::new(text), budget, plain_until: 0 }
    }

    /// The statement that `rest` starts with, or `None` if its first line is prose.
    pub(super) fn statement(&mut self, rest: Span) -> Option<Place> {
        let first = line(&self.text[rest.range()]);
        if is_capitalized(first) && is_punctuated(first) && shapes::is_english(first) {
            return None;
        }
        let has_verb = shapes::starts_with_verb(first);
        if !has_verb {
            if context::warns(first) {
                return None;
            }
            let may_be_code = shapes::bullet(first).is_none() && !first.starts_with('`');
            if !(may_be_code && self.leads_to_semicolon(rest) || self.is_misspelt(rest)) {
                return None;
            }
        }
        let whole = self.up_to_semicolon(rest)?;
        if self.budget == 0 {
            return Some(whole);
        }
        if !has_verb {
            return Some(self.cut_short(whole, true));
        }
        // The semicolon may be a sentence's.
        let whole = match self.text[whole.text.range()].rsplit_once("\n\n") {
            Some((code, last))
                if context::warns(line(&self.text[whole.text.end - last.len()..])) =>
            {
                self.up_to_semicolon(Span::new(rest.start, rest.start + code.len()))?
            }
            _ => whole,
        };
        let stands_alone = self.is_followed_by_blank(rest.start + first.len());
        if whole.is_closed() && self.verdict(whole.text) == Verdict::Parses {
            // Over a statement, this word is a heading.
            return Some(whole).filter(|_| !(stands_alone && first.trim_end() == "Explain"));
        }
        let place = self.cut_short(whole, true);
        let is_code = self.leads_to_semicolon(rest) || self.is_code(place, stands_alone);
        is_code.then(|| self.with_later_clauses(place, rest.end))
    }

    /// `place` with the clauses that follow it, and the prose between, which makes it fail whole.
    pub(super) fn with_later_clauses(&mut self, mut place: Place, end: usize) -> Place {
        let head = place.text;
        while !place.is_closed()
            && let Some(clause) = self.next_clause(head, Span::new(place.end, end))
            && let Some(tail) = self.up_to_semicolon(Span::new(clause, end))
        {
            let tail = if self.budget == 0 { tail } else { self.cut_short(tail, true) };
            place = Place { text: head.to(tail.text), end: tail.end };
        }
        place
    }

    /// Where `rest` has a clause of `statement`, before any other code.
    fn next_clause(&mut self, statement: Span, mut rest: Span) -> Option<usize> {
        let statement = &self.text[statement.range()];
        while !rest.is_empty() {
            let text = self.text[rest.range()].trim_ascii_start();
            rest.start = rest.end - text.len();
            let block = text.strip_prefix("/*").filter(|_| !markup::is_glob(text));
            let block = block.map(|it| it.find("*/").map_or(text.len(), |at| at + "/**/".len()));
            let comment = markup::comment(text).or(block);
            let length = comment.unwrap_or_else(|| shapes::line_length(text));
            self.budget = self.budget.saturating_sub(length);
            if self.budget == 0 {
                return Some(rest.start);
            }
            let weigh = |parsed: usize| self.budget = self.budget.saturating_sub(parsed * 2);
            match comment
                .map_or_else(|| context::sequel(statement, line(text), weigh), |_| Sequel::Prose)
            {
                Sequel::Clause(at) => return Some(rest.start + at),
                Sequel::Other => return None,
                Sequel::Prose => rest.start += length,
            }
        }
        None
    }

    /// Whether what starts with a verb, but has no semicolon to end a line of code, is code.
    fn is_code(&mut self, place: Place, stands_alone: bool) -> bool {
        let text = &self.text[place.text.range()];
        let (first, verb) = (line(text), first_word(text));
        let words = first.split_whitespace().count();
        if self.verdict(place.text) == Verdict::Parses {
            // `Select a warehouse` and `USE CASES` parse too.
            return match is_capitalized(first) {
                true => !is_sentence(first) && !shapes::is_only_words(text),
                false => words > 2 || !verb.eq_ignore_ascii_case("USE") || !stands_alone,
            };
        }
        let text = &hollowed(text);
        let first = line(text);
        if shapes::has_marks(text) && !text.lines().any(shapes::is_english) {
            self.spend(place.text);
            if may_be_statement(text.trim_end_matches('.')) {
                return true;
            }
        }
        let is_heading = stands_alone
            && shapes::is_only_words(first.trim_end())
            && (words <= 2 || !first.contains(char::is_lowercase));
        let is_prose = is_capitalized(first)
            || is_sentence(first)
            || text.lines().any(shapes::is_english)
            || [first, text.lines().next_back().unwrap_or_default()].into_iter().any(is_punctuated);
        // `ls` and `rm` are the shell's too.
        !is_heading && !is_prose && verb.len() != 2
    }

    /// The length of the bullet or the words that `rest` has before a statement on the same line.
    pub(super) fn lead_in(&mut self, rest: Span) -> Option<usize> {
        let first = line(&self.text[rest.range()]);
        let after_colon = first.match_indices(':').filter_map(|(at, _)| {
            let after = first[at + 1..].trim_start();
            let is_verb = shapes::starts_with_verb(after) && !is_capitalized(after);
            // The sentence may as well warn against it.
            (is_verb && is_capitalized(first) && !is_destructive(after))
                .then_some(first.len() - after.len())
        });
        let mut starts = shapes::bullet(first).into_iter().chain(after_colon.take(1));
        starts.find(|&at| {
            let rest = Span::new(rest.start + at, rest.end);
            if self.budget == 0 || with_verb(first_word(&first[at..])).is_none() {
                return false;
            }
            self.up_to_semicolon(rest).is_some_and(|whole| {
                let ends_line = code(line(&self.text[whole.end..])).is_empty();
                let text = &self.text[whole.text.range()];
                if !whole.is_closed() || !ends_line {
                    return false;
                }
                let is_phrase = is_capitalized(text) && !shapes::has_marks(text);
                let is_code = || {
                    let is_prose =
                        |it: &str| it.is_empty() || is_sentence(it) || shapes::is_english(it);
                    shapes::starts_with_verb(text)
                        && (is_upper(text) && !shapes::is_only_words(line(text))
                            || shapes::has_marks(line(text)))
                        && !hollowed(text).lines().any(is_prose)
                };
                !is_phrase && (may_be_statement(text) || is_code())
            })
        })
    }

    /// Whether `rest` starts with a statement whose verb is misspelt.
    pub(super) fn is_misspelt(&mut self, rest: Span) -> bool {
        let first = line(&self.text[rest.range()]);
        if self.budget == 0 {
            return true;
        }
        if with_verb(first_word(first)).is_none() || is_punctuated(first) {
            return false;
        }
        let Some(whole) = self.up_to_semicolon(rest) else { return false };
        let place = self.cut_short(whole, true);
        // `User guide` is one letter from a statement.
        let is_evident = place.is_closed() || !is_capitalized(first);
        self.spend(place.text);
        is_evident && may_be_statement(&self.text[place.text.range()])
    }

    /// Whether a line that ends in a semicolon comes before anything that ends a paragraph of code.
    pub(super) fn leads_to_semicolon(&mut self, rest: Span) -> bool {
        if self.budget == 0 || rest.start < self.plain_until {
            return self.budget == 0;
        }
        let text = &self.text[rest.range()];
        let takes_query = shapes::starts_with_verb(text)
            && is_any(first_word(text), TAKES_QUERY)
            && !is_sentence(line(text));
        let (mut at, mut previous) = (rest.start, None);
        for whole in text.split_inclusive('\n') {
            let current = line(whole.trim_start_matches([' ', '\t']));
            let starts_another = previous.is_some_and(|previous: &str| {
                let is_query = is_any(first_word(current), &["SELECT", "WITH", "SET"]);
                shapes::starts_with_verb(current)
                    && (!is_open(previous)
                        || is_sentence(previous)
                        || previous.ends_with("such as"))
                    && !(takes_query && is_query)
            });
            let is_prose =
                is_sentence(current) && is_punctuated(current) || shapes::is_english(current);
            if current.trim().is_empty() || is_prose || starts_another || is_break(current) {
                break;
            }
            // An editor closes whatever it takes for an open statement.
            let closes_prose = current.trim() == ";"
                && previous.is_some_and(|it| shapes::is_heading(it) || is_sentence(it));
            if closes_prose {
                break;
            }
            if shapes::ends_statement(whole) {
                self.spend(Span::new(rest.start, at + whole.len()));
                return true;
            }
            // A comment that introduces the next statement is no part of this paragraph.
            previous = Some(code(current)).filter(|code| !code.is_empty()).or(previous);
            at += whole.len();
        }
        self.spend(Span::new(at, at + shapes::line_length(&self.text[at..])));
        self.plain_until = at;
        false
    }

    /// `place` up to the first fence or statement in it, or to the first prose if it may have any.
    pub(super) fn cut_short(&mut self, place: Place, has_prose: bool) -> Place {
        let text = &self.text[..place.end];
        let mut lexemes = Lexemes::within(text, place.text).filter(|it| it.kind != Kind::Blank);
        let Some(mut last) = lexemes.next().map(|it| it.span) else { return place };
        for lexeme in lexemes {
            let (before, rest) =
                (Span::new(place.text.start, last.end), &text[lexeme.span.start..]);
            let breaks = text[last.end..lexeme.span.start].matches('\n').count();
            let is_glob = |gap: &str| gap.split('\n').skip(1).any(markup::is_glob);
            let is_markup = rest.starts_with(markup::COMMENT_START)
                || is_glob(&text[last.end..lexeme.span.start]);
            let is_open = is_any(&text[last.range()], OPEN_ENDS);
            if &text[last.range()] == ";" {
                break;
            }
            last = lexeme.span;
            let ends =
                if rest.starts_with("```") || rest.starts_with("~~~") || has_prose && is_markup {
                    true
                } else if breaks == 0 {
                    false
                } else {
                    let rest = Span::new(lexeme.span.start, self.text.len());
                    has_prose && self.starts_prose(rest, breaks > 1)
                        || !is_open && self.starts_another(before, rest, breaks > 1)
                };
            if ends {
                if place.is_closed() && self.verdict(place.text) == Verdict::Parses {
                    break;
                }
                return Place { text: before, end: before.end };
            }
        }
        place
    }

    fn starts_prose(&mut self, rest: Span, is_apart: bool) -> bool {
        let first = line(&self.text[rest.range()]);
        is_sentence(first) && is_punctuated(first)
            || shapes::is_printed(first)
            || is_apart
                && (is_break(first)
                    || is_quoted_prose(first)
                    || is_capitalized(first) && shapes::is_english(first)
                    || (is_sentence(first) || shapes::is_heading(first))
                        && !self.leads_to_semicolon(rest))
    }

    fn starts_another(&mut self, before: Span, rest: Span, is_apart: bool) -> bool {
        let first = line(&self.text[rest.range()]);
        if first.starts_with('(') || !shapes::starts_with_verb(first) {
            return false;
        }
        let is_fresh = is_any(first_word(first), FRESH_STARTS);
        self.spend(before);
        let before = &self.text[before.range()];
        if self.budget == 0 || is_apart && (is_fresh || context::opens_as_clause(before)) {
            return self.budget > 0;
        }
        // A sketch never parses, and must not take a statement with it when it is passed over.
        let parses = || with_verb(before).is_some_and(|it| verdict(&it) != Verdict::Fails);
        (is_apart || is_fresh) && parses()
            || is_sketch(before) && !is_any(first_word(before), &["WITH"])
    }

    fn is_followed_by_blank(&self, line_end: usize) -> bool {
        let after = self.text[line_end..].trim_start_matches('\r');
        after.is_empty() || after.strip_prefix('\n').is_some_and(|it| line(it).trim().is_empty())
    }

    fn up_to_semicolon(&mut self, rest: Span) -> Option<Place> {
        let place = self.splitter.first_in(rest)?;
        self.budget = self.budget.saturating_sub(place.text.range().len());
        Some(place)
    }

    /// Parsing costs more than scanning.
    fn spend(&mut self, parsed: Span) {
        self.budget = self.budget.saturating_sub(parsed.range().len() * 2);
    }

    fn verdict(&mut self, span: Span) -> Verdict {
        self.spend(span);
        if self.budget == 0 { Verdict::Unknown } else { verdict(&self.text[span.range()]) }
    }
}

/// A line that is no part of any statement.
fn is_break(line: &str) -> bool {
    shapes::fence(line).is_some()
        || line.starts_with(markup::COMMENT_START)
        || shapes::is_printed(line)
        || shapes::is_rule(line) && !line.starts_with(['-', '/'])
}

/// A blockquote, as opposed to the rest of a comparison.
fn is_quoted_prose(line: &str) -> bool {
    let inside = markup::unquoted(line);
    line.starts_with('>') && (is_capitalized(inside) || inside.starts_with(['`', '*', '[']))
}

fn is_open(code: &str) -> bool {
    code.ends_with(['(', ',']) || code.rsplit(' ').next().is_some_and(|it| is_any(it, OPEN_ENDS))
}
