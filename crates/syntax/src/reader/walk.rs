//! Goes through a text from one statement to the next, and passes over what lies between them.

use lagline_diagnostic::Span;

use super::{
    article::{Article, is_pattern, is_sketch, proves_prose},
    context::{is_destructive, is_mentioned},
    markup,
    notebook::CELL_BREAK,
    shapes, template,
};
use crate::script::Splitter;

/// Why a stretch of text is not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aside {
    Prose,
    Fence,
    Quote,
    Assignment,
    OtherLanguage,
    Sketch,
    Rule,
    Prompt,
    Printed,
}

impl Aside {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Prose => "prose",
            Self::Fence => "Markdown's fences",
            Self::Quote => "blockquotes",
            Self::Assignment => "Jinja's assignments",
            Self::OtherLanguage => "blocks in other languages",
            Self::Sketch => "sketches of statements",
            Self::Rule => "ruled lines",
            Self::Prompt => "a client's prompts",
            Self::Printed => "printed results",
        }
    }
}

/// Where a statement is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub text: Span,
    /// The offset after its semicolon, or after its text if it has none.
    pub end: usize,
}

impl Place {
    pub(super) fn is_closed(self) -> bool {
        self.end > self.text.end
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Found {
    pub statements: Vec<Place>,
    pub asides: Vec<(Span, Aside)>,
}

/// What may lie between the statements of a stretch of text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    /// Only what is evidently neither a statement nor a try at one.
    Script,
    /// The same, within an article's fences.
    Block,
    /// Prose too.
    Article,
}

/// A text is an article if, read as one, it proves to have a fence or a sentence outside its SQL.
pub(super) fn document(text: &str) -> Found {
    let whole = without_byte_order_mark(text);
    if markup::is_python(&text[whole.range()]) {
        // As one statement, it fails once, and none of the SQL in its strings runs.
        let text =
            Span::new(whole.end - text[whole.range()].trim_start().len(), text.trim_end().len());
        return Found { statements: vec![Place { text, end: text.end }], asides: vec![] };
    }
    let has_sentence = |line| shapes::is_sentence(markup::unquoted(shapes::line(line)));
    let has_fence = text.contains("```") || text.contains("~~~");
    if has_fence || text[whole.range()].lines().any(has_sentence) {
        let mut walk = Walk::new(text);
        walk.through(whole, Setting::Article);
        if walk.is_article {
            return walk.found;
        }
    }
    let mut walk = Walk::new(text);
    walk.through(whole, Setting::Script);
    walk.found
}

/// A text that is known to be an article.
pub(super) fn article(text: &str) -> Found {
    let mut walk = Walk::new(text);
    walk.is_article = true;
    walk.through(without_byte_order_mark(text), Setting::Article);
    walk.found
}

fn without_byte_order_mark(text: &str) -> Span {
    Span::new(text.len() - text.trim_start_matches('\u{feff}').len(), text.len())
}

/// The SQL cells of a notebook, each of which is a script.
pub(super) fn cells(text: &str) -> Found {
    let mut walk = Walk::new(text);
    let mut start = 0;
    for cell in text.split(CELL_BREAK) {
        let end = start + cell.len();
        walk.through(Span::new(start, end), Setting::Script);
        start = end + CELL_BREAK.len();
        if start <= text.len() {
            walk.pass(Span::new(end + 1, start), Aside::Rule);
        }
    }
    walk.found
}

struct Walk<'a> {
    text: &'a str,
    splitter: Splitter<'a>,
    article: Article<'a>,
    found: Found,
    is_article: bool,
}

impl<'a> Walk<'a> {
    fn new(text: &'a str) -> Self {
        let (splitter, article) = (Splitter::new(text), Article::new(text));
        Self { text, splitter, article, found: Found::default(), is_article: false }
    }

    fn through(&mut self, mut rest: Span, setting: Setting) {
        while rest.start < rest.end {
            // Comments that Snowflake would trip over, such as `# note`.
            let mut remarks = vec![];
            let mut start = rest.start;
            while let Some(blank) = self.splitter.blank_at(Span::new(start, rest.end)) {
                if setting == Setting::Article && self.is_glob(blank.span) {
                    break;
                }
                remarks.extend(blank.damage.map(|_| blank.span));
                start = blank.span.end;
            }
            let next = Span::new(start, rest.end);
            let is_empty = next.is_empty() || self.text[start..].starts_with(';');
            let aside = if is_empty { None } else { self.aside(next, setting) };
            if is_empty || aside.is_some() || setting == Setting::Article {
                self.found.asides.extend(remarks.drain(..).map(|remark| (remark, Aside::Prose)));
            }
            let with_remarks = Span::new(remarks.first().map_or(start, |it| it.start), rest.end);
            rest.start = match aside {
                _ if is_empty => start + 1,
                Some((_, Aside::Fence)) if setting == Setting::Article => self.fenced(next),
                Some((length, aside)) => self.pass(Span::new(start, start + length), aside),
                None if setting == Setting::Article => self.statement_or_prose(next),
                None => self.statement(with_remarks, setting),
            };
        }
    }

    /// Whether what SQL takes for a comment is prose that starts with a pattern of files.
    fn is_glob(&self, comment: Span) -> bool {
        let text = &self.text[comment.range()];
        markup::is_glob(text) && (self.is_article || text[2..].contains("/*"))
    }

    /// The line of prose right over the one that starts at `start`.
    fn prose_above(&self, start: usize) -> Option<&'a str> {
        let &(span, aside) = self.found.asides.last()?;
        let gap = self.text[span.end..start].trim_matches([' ', '\t', '\r']);
        (aside == Aside::Prose && gap == "\n").then(|| shapes::line(&self.text[span.range()]))
    }

    /// Takes what `rest` starts with, and like the other steps gives the offset after it.
    fn statement_or_prose(&mut self, rest: Span) -> usize {
        let text = &self.text[rest.range()];
        let has_verb = shapes::starts_with_verb(text);
        let comment = markup::open_comment(shapes::line(text));
        let lead_in = match comment {
            _ if has_verb => None,
            Some(_) => comment,
            None if markup::is_glob(text) => Some(shapes::line_length(text)),
            None => self.article.lead_in(rest),
        };
        if lead_in.is_none()
            && let Some(place) = self.article.statement(rest)
        {
            let (statement, after) = (&self.text[place.text.range()], &self.text[place.end..]);
            if is_mentioned(self.prose_above(rest.start), statement, place.is_closed(), after) {
                return self.pass(Span::new(place.text.start, place.end), Aside::Prose);
            }
            return self.keep(place, Setting::Article);
        }
        self.is_article = self.is_article || proves_prose(shapes::line(text));
        let length = lead_in.or_else(|| markup::open_comment(text));
        let length = length.unwrap_or_else(|| shapes::line_length(text));
        self.pass(Span::new(rest.start, rest.start + length), Aside::Prose)
    }

    /// The length of what `rest` starts with, if that is evidently no statement.
    fn aside(&mut self, rest: Span, setting: Setting) -> Option<(usize, Aside)> {
        let text = &self.text[rest.range()];
        let whole_line = |aside| Some((shapes::line_length(text), aside));
        let follows_row = self.found.asides.last().is_some_and(|&(span, aside)| {
            aside == Aside::Printed && matches!(&self.text[span.end..rest.start], "\n" | "\r\n")
        });
        if shapes::starts_with_verb(text) {
            // A row may start with such a word, but only if another row comes before it.
            let is_row = follows_row
                && shapes::is_row(shapes::line(text))
                && !self.article.leads_to_semicolon(rest);
            return if is_row { whole_line(Aside::Printed) } else { None };
        }
        let line = shapes::line(text);
        let is_ruled = shapes::is_rule(line) && line.starts_with("~~~~");
        let may_be_quote = setting == Setting::Article && !shapes::is_rule(line);
        if let Some(length) = markup::comment(text) {
            Some((length, Aside::Prose))
        } else if let Some(assignment) = template::assignment(text) {
            Some((assignment.length, Aside::Assignment))
        } else if may_be_quote && let Some(length) = markup::quote(text) {
            let mut lines = text[..length].lines().map(|it| markup::unquoted(shapes::line(it)));
            self.is_article =
                self.is_article || lines.any(|it| proves_prose(it) || shapes::fence(it).is_some());
            Some((length, Aside::Quote))
        } else if let Some(fence) = shapes::fence(text).filter(|_| !is_ruled) {
            Some((fence.length, Aside::Fence))
        } else if shapes::is_printed(line) {
            whole_line(Aside::Printed)
        } else if shapes::is_rule(line) {
            whole_line(Aside::Rule)
        } else if let Some(length) = shapes::prompt(line) {
            Some((length, Aside::Prompt))
        } else {
            let is_first_row = |walk: &mut Self| {
                let follows_statement = !walk.found.statements.is_empty();
                let is_column = follows_statement && shapes::is_column(text);
                (shapes::is_row(line) || is_column && !walk.article.leads_to_semicolon(rest))
                    && !walk.article.is_misspelt(rest)
            };
            let is_later_row = follows_row
                && (shapes::is_row(line) || shapes::is_cell(line))
                && !self.article.leads_to_semicolon(rest);
            if is_later_row || is_first_row(self) { whole_line(Aside::Printed) } else { None }
        }
    }

    /// Takes the fence that `rest` starts with, and its block if it names a language.
    fn fenced(&mut self, rest: Span) -> usize {
        let Some(fence) = shapes::fence(&self.text[rest.range()]) else { return rest.end };
        self.is_article = true;
        let start = self.pass(Span::new(rest.start, rest.start + fence.length), Aside::Fence);
        let Some(is_sql) = fence.is_sql else { return start };
        let inside = &self.text[start..rest.end];
        let closer = inside.match_indices(fence.marks).map(|(at, _)| at).find(|&at| {
            inside[..at].trim_end_matches([' ', '\t', '>']).ends_with(['\n', '\r'])
                || is_sql && shapes::line(&inside[at + fence.marks.len()..]).trim().is_empty()
        });
        let block = Span::new(start, closer.map_or(rest.end, |at| start + at));
        if is_sql {
            self.through(block, Setting::Block);
        } else {
            self.pass(block, Aside::OtherLanguage);
        }
        block.end.max(self.found.statements.last().map_or(0, |place| place.end))
    }

    /// Takes whatever `rest` starts with for a statement.
    fn statement(&mut self, rest: Span, setting: Setting) -> usize {
        let Some(mut place) = self.splitter.first_in(rest) else { return rest.end };
        if setting == Setting::Block {
            place = self.article.cut_short(place, false);
            // Its WHERE may be in the next block.
            if is_destructive(&self.text[place.text.range()]) {
                place = self.article.with_later_clauses(place, self.text.len());
            }
        }
        self.keep(place, setting)
    }

    fn keep(&mut self, place: Place, setting: Setting) -> usize {
        let text = &self.text[place.text.range()];
        let only_illustrates = match setting {
            Setting::Script => false,
            Setting::Block => is_pattern(text),
            Setting::Article => is_sketch(text),
        };
        if only_illustrates {
            return self.pass(Span::new(place.text.start, place.end), Aside::Sketch);
        }
        self.found.statements.push(place);
        place.end
    }

    fn pass(&mut self, span: Span, aside: Aside) -> usize {
        if !span.is_empty() {
            self.found.asides.push((span, aside));
        }
        span.end
    }
}
