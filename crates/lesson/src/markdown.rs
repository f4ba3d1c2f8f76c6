//! Reads Markdown into a flat run of headings, prose, choices and code, each with its line.
//!
//! This is where a stranger's text is made safe. HTML stays text, an image becomes its description,
//! and a link that leads anywhere but the web or the playground becomes its words.

use std::{iter::Peekable, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Options, Parser, Tag, TagEnd};

use crate::{Block, Inline, MAX_BYTES, Problem, Sql, Target, prose::plain};

/// How deeply emphasis and links may nest.
const MAX_DEPTH: usize = 8;

pub struct Document {
    pub parts: Vec<Part>,
    pub warnings: Vec<Problem>,
}

pub struct Part {
    pub line: usize,
    pub kind: Kind,
}

pub enum Kind {
    FrontMatter(String),
    Heading(usize, String),
    Prose(Block),
    /// A list of tick boxes, each with whether it is ticked.
    Choices(Vec<(bool, Vec<Inline>)>),
    Sql(Sql),
}

pub fn read(text: &str) -> Result<Document, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::error(1, format!("A lesson is limited to {} KB.", MAX_BYTES >> 10)));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let options = Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut reader = Reader {
        events: Parser::new_ext(&text, options).into_offset_iter().peekable(),
        line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        warnings: vec![],
    };
    let mut parts = vec![];
    while let Some((event, range)) = reader.events.next() {
        let line = reader.line(&range);
        parts.extend(reader.block(event, line)?.map(|kind| Part { line, kind }));
    }
    Ok(Document { parts, warnings: reader.warnings })
}

struct Reader<'a> {
    events: Peekable<OffsetIter<'a>>,
    line_ends: Vec<usize>,
    warnings: Vec<Problem>,
}

impl Reader<'_> {
    fn line(&self, range: &Range<usize>) -> usize {
        self.line_ends.partition_point(|&end| end < range.start) + 1
    }

    /// Reads the block that `start` opens. A rule or a comment gives nothing.
    fn block(&mut self, start: Event, line: usize) -> Result<Option<Kind>, Problem> {
        let Event::Start(tag) = start else { return Ok(None) };
        Ok(Some(match tag {
            Tag::MetadataBlock(_) => Kind::FrontMatter(self.verbatim()),
            Tag::Heading { level, .. } => Kind::Heading(level as usize, plain(&self.inlines(0)?)),
            Tag::Paragraph => Kind::Prose(Block::Paragraph(self.inlines(0)?)),
            Tag::List(first) => self.list(first.is_some(), line)?,
            Tag::CodeBlock(CodeBlockKind::Fenced(language))
                if language.eq_ignore_ascii_case("sql") =>
            {
                Kind::Sql(Sql { text: self.verbatim(), line: line + 1 })
            }
            Tag::CodeBlock(_) => Kind::Prose(Block::Code(self.verbatim())),
            Tag::HtmlBlock => {
                let html = self.verbatim();
                let Some(text) = self.as_text(&html, line) else { return Ok(None) };
                Kind::Prose(Block::Paragraph(vec![text]))
            }
            _ => return Err(Problem::error(line, "A lesson cannot have a block quote.")),
        }))
    }

    fn verbatim(&mut self) -> String {
        let pieces = self.events.by_ref().map_while(|(event, _)| match event {
            Event::Text(text) | Event::Html(text) => Some(text.into_string()),
            _ => None,
        });
        pieces.collect::<String>().trim_end().into()
    }

    fn list(&mut self, numbered: bool, line: usize) -> Result<Kind, Problem> {
        let mut items = vec![];
        while let Some((Event::Start(Tag::Item), range)) = self.events.next() {
            // Items with blank lines between them are wrapped in paragraphs.
            let is_loose = self.take(&Event::Start(Tag::Paragraph));
            let mark = [true, false].into_iter().find(|&on| self.take(&Event::TaskListMarker(on)));
            items.push((mark, self.inlines(0)?));
            if is_loose && !self.take(&Event::End(TagEnd::Item)) {
                return Err(nested(self.line(&range)));
            }
        }
        if items.iter().all(|(mark, _)| mark.is_none()) {
            let items = items.into_iter().map(|(_, item)| item).collect();
            return Ok(Kind::Prose(Block::List { numbered, items }));
        }
        let choices = items.into_iter().map(|(mark, item)| Some((mark?, item)));
        let unmarked = || Problem::error(line, "Start every choice with [ ] or [x].");
        choices.collect::<Option<_>>().map(Kind::Choices).ok_or_else(unmarked)
    }

    fn take(&mut self, wanted: &Event) -> bool {
        self.events.next_if(|(event, _)| event == wanted).is_some()
    }

    /// Reads up to the end of whatever was opened last.
    fn inlines(&mut self, depth: usize) -> Result<Vec<Inline>, Problem> {
        let mut inlines = vec![];
        while let Some((event, range)) = self.events.next() {
            let line = self.line(&range);
            match event {
                Event::End(_) => break,
                Event::Text(text) => inlines.push(Inline::Text(text.into_string())),
                Event::Code(code) => inlines.push(Inline::Code(code.into_string())),
                Event::SoftBreak | Event::HardBreak => inlines.push(Inline::Text(" ".into())),
                Event::InlineHtml(html) => inlines.extend(self.as_text(&html, line)),
                Event::Start(_) if depth == MAX_DEPTH => {
                    return Err(Problem::error(line, "This text is nested too deeply."));
                }
                Event::Start(Tag::Emphasis) => {
                    inlines.push(Inline::Emphasis(self.inlines(depth + 1)?))
                }
                Event::Start(Tag::Strong) => inlines.push(Inline::Strong(self.inlines(depth + 1)?)),
                Event::Start(Tag::Link { dest_url, .. }) => {
                    let words = self.inlines(depth + 1)?;
                    match Target::parse(&dest_url) {
                        Some(target) => inlines.push(Inline::Link(target, words)),
                        None => {
                            let why =
                                "A link must lead to the web or a pane. This is shown as text.";
                            self.warnings.push(Problem::warning(line, why));
                            inlines.extend(words);
                        }
                    }
                }
                Event::Start(Tag::Image { .. }) => {
                    let why = "Images are not loaded, so only this one's description is shown.";
                    self.warnings.push(Problem::warning(line, why));
                    inlines.extend(self.inlines(depth + 1)?);
                }
                _ => return Err(nested(line)),
            }
        }
        Ok(inlines)
    }

    /// Comments are left out, as on GitHub.
    fn as_text(&mut self, html: &str, line: usize) -> Option<Inline> {
        let comment = html.trim().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
        if matches!(comment, Some((_, ""))) {
            return None;
        }
        self.warnings.push(Problem::warning(line, "HTML is shown as it is written."));
        Some(Inline::Text(html.into()))
    }
}

fn nested(line: usize) -> Problem {
    Problem::error(line, "An item of a list holds one paragraph, with no list or code inside it.")
}

#[cfg(test)]
mod tests {
    use super::{Kind, read};
    use crate::{Block, Inline, MAX_BYTES, Place, Target, View, prose::plain};

    /// The only paragraph, and the lines that were warned of.
    fn paragraph(text: &str) -> (Vec<Inline>, Vec<usize>) {
        let mut document = read(text).unwrap();
        let Kind::Prose(Block::Paragraph(inlines)) = document.parts.remove(0).kind else {
            panic!()
        };
        assert!(document.parts.is_empty());
        (inlines, document.warnings.iter().map(|warning| warning.line).collect())
    }

    #[test]
    fn html_images_and_unsafe_links_become_text() {
        for (markdown, shown) in [
            ("<script>alert(1)</script>", "<script>alert(1)</script>"),
            ("a <img src=x onerror=b>", "a <img src=x onerror=b>"),
            ("<!-- a --><b>", "<!-- a --><b>"),
            ("![a cat](https://example.com/cat.png)", "a cat"),
            ("[a](javascript:alert(1))", "a"),
            ("[a](JaVa&#115;cript:alert(1))", "a"),
            ("[a](data:text/html,b)", "a"),
            ("[a](//example.com)", "a"),
            ("[a](#v1.abc)", "a"),
            ("<javascript:alert(1)>", "javascript:alert(1)"),
        ] {
            let (inlines, warned) = paragraph(&format!("<!-- unseen -->\n\n{markdown}"));
            assert!(inlines.iter().all(|inline| matches!(inline, Inline::Text(_))), "{markdown}");
            assert_eq!((&*plain(&inlines), warned), (shown, vec![3]));
        }
    }

    #[test]
    fn links_lead_to_the_web_or_to_a_pane() {
        let link = |target| Inline::Link(target, vec![Inline::Text("a".into())]);
        let steps = Target::Place(Place::Table(View::Steps, "t".into()));
        let links = vec![link(Target::Web("https://example.com".into())), link(steps)];
        assert_eq!(paragraph("[a](https://example.com)[a](#steps/t)"), (links, vec![]));
    }

    #[test]
    fn size_and_depth_are_bounded() {
        let deep = [
            format!("{0}a{0}", "*".repeat(20_000)),
            ">".repeat(20_000),
            "- ".repeat(20_000) + "a",
            "a".repeat(MAX_BYTES + 1),
        ];
        assert!(deep.iter().all(|text| read(text).is_err()));
    }
}
