//! Quotes the line of a script that an error or notice is about.

use lagline_views::Range;
use unicode_width::UnicodeWidthStr;

/// Characters kept on each side of the place, since a generated script may be one huge line.
const REACH: usize = 80;

pub struct Excerpt {
    pub line: String,
    pub underline: String,
}

/// The engine counts in UTF-16. Places come nearly in order, so each is sought from the last.
pub struct Excerpts<'a> {
    script: &'a str,
    bytes: usize,
    units: usize,
}

impl<'a> Excerpts<'a> {
    pub fn new(script: &'a str) -> Self {
        Self { script, bytes: 0, units: 0 }
    }

    pub fn text(&mut self, range: Range) -> &'a str {
        let start = self.seek(range.start as usize);
        let end = self.seek(range.end as usize).max(start);
        &self.script[start..end]
    }

    pub fn at(&mut self, range: Range) -> Excerpt {
        let start = self.seek(range.start as usize);
        let end = self.seek(range.end as usize).max(start);
        let (before, cut_before) = to_line_end(self.script[..start].chars().rev());
        let (after, cut_after) = to_line_end(self.script[start..].chars());
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let before =
            format!("{}{}", ellipsis(cut_before), printable(&self.script[start - before..start]));
        let marked = printable(&self.script[start..end.min(start + after)]);
        let after = printable(&self.script[start..start + after]);
        Excerpt {
            line: format!("{before}{after}{}", ellipsis(cut_after)),
            underline: " ".repeat(before.width()) + &"^".repeat(marked.width().max(1)),
        }
    }

    /// The byte offset of a UTF-16 offset.
    fn seek(&mut self, units: usize) -> usize {
        while self.units > units
            && let Some(c) = self.script[..self.bytes].chars().next_back()
        {
            (self.bytes, self.units) = (self.bytes - c.len_utf8(), self.units - c.len_utf16());
        }
        while self.units < units
            && let Some(c) = self.script[self.bytes..].chars().next()
        {
            (self.bytes, self.units) = (self.bytes + c.len_utf8(), self.units + c.len_utf16());
        }
        self.bytes
    }
}

/// The bytes that lie within reach on this line, and whether the line goes on past them.
fn to_line_end(chars: impl Iterator<Item = char>) -> (usize, bool) {
    let mut line = chars.take_while(|c| !matches!(c, '\n' | '\r')).fuse();
    (line.by_ref().take(REACH).map(char::len_utf8).sum(), line.next().is_some())
}

/// One line of a user's text, with nothing in it that a terminal would obey.
pub fn printable(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            '\t' => shown.push_str("    "),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use lagline_views::Range;

    use super::Excerpts;

    #[test]
    fn the_underline_allows_for_tabs_and_wide_characters() {
        let mut excerpts = Excerpts::new("first\r\n\t'😀' bad\r\nlast");
        let excerpt = excerpts.at(Range { start: 13, end: 22 });
        assert_eq!([excerpt.line, excerpt.underline], ["    '😀' bad", "         ^^^"]);
        assert_eq!(excerpts.at(Range { start: 0, end: 0 }).line, "first");
    }

    #[test]
    fn a_long_line_is_cut_around_the_place() {
        let script = "é".repeat(10_000);
        let excerpt = Excerpts::new(&script).at(Range { start: 5_000, end: 5_001 });
        assert_eq!(excerpt.line, format!("…{}…", "é".repeat(160)));
    }
}
