//! Reads SQL text by the UTF-16 ranges that the engine and the editor speak in.

use lagline_views::Range;

pub fn length(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

pub fn whole(text: &str) -> Range {
    Range { start: 0, end: length(text) }
}

/// Rounds up inside a character, and stops at the end of the text.
fn byte_offset(text: &str, offset: u32) -> usize {
    let mut units = 0;
    for (byte, character) in text.char_indices() {
        if units >= offset as usize {
            return byte;
        }
        units += character.len_utf16();
    }
    text.len()
}

/// The text before, inside and after a range.
pub fn split(text: &str, range: Range) -> (&str, &str, &str) {
    let (before, rest) = text.split_at(byte_offset(text, range.start));
    let (inside, after) = rest.split_at(byte_offset(rest, range.end.saturating_sub(range.start)));
    (before, inside, after)
}

pub fn slice(text: &str, range: Range) -> &str {
    split(text, range).1
}

/// As [`split`], keeping only the lines that the range touches.
pub fn excerpt(text: &str, range: Range) -> (&str, &str, &str) {
    let (before, inside, after) = split(text, range);
    (before.rsplit('\n').next().unwrap_or(""), inside, after.lines().next().unwrap_or(""))
}

/// The opening words of a statement, on one line.
pub fn headline(statement: &str) -> String {
    let words = statement.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    words.take(100).collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use lagline_views::Range;

    use super::{excerpt, headline, split};

    #[test]
    fn ranges_count_utf16_units() {
        assert_eq!(split("'😀' é x", Range { start: 5, end: 6 }), ("'😀' ", "é", " x"));
    }

    #[test]
    fn a_range_that_fits_badly_is_mended() {
        assert_eq!(split("😀a", Range { start: 1, end: 99 }), ("😀", "a", ""));
        assert_eq!(split("abc", Range { start: 2, end: 1 }), ("ab", "", "c"));
    }

    #[test]
    fn an_excerpt_is_the_lines_touched() {
        assert_eq!(excerpt("a\nb c d\ne", Range { start: 4, end: 5 }), ("b ", "c", " d"));
    }

    #[test]
    fn a_headline_is_one_short_line() {
        assert_eq!(headline("SELECT\n  1"), "SELECT 1");
        assert_eq!(headline(&"é".repeat(5000)).chars().count(), 100);
    }
}
