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

/// What `after` has in place of the part of `before` that was edited. `None` if that is blank.
pub fn inserted<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let head = shared(before.chars(), after.chars());
    let (before, after) = (&before[head..], &after[head..]);
    let tail = shared(before.chars().rev(), after.chars().rev());
    Some(&after[..after.len() - tail]).filter(|text| !text.trim().is_empty())
}

/// Whether `whole` begins with `start`, however each is spaced.
pub fn begins_with(whole: &str, start: &str) -> bool {
    let mut words = whole.split_whitespace();
    start.split_whitespace().all(|word| words.next() == Some(word))
}

/// The opening words of a statement, on one line.
pub fn headline(statement: &str) -> String {
    let words = statement.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    words.take(100).collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use lagline_views::Range;

    use super::{begins_with, excerpt, headline, inserted, split};

    #[test]
    fn what_was_inserted_is_found_wherever_it_is() {
        assert_eq!(inserted("", "é😀"), Some("é😀"));
        assert_eq!(inserted("aé z", "aè, y z"), Some("è, y"));
        assert_eq!(inserted("aa", "aaa"), Some("a"));
        assert_eq!([inserted("abc", "ac"), inserted("a", "a\n")], [None, None]);
    }

    #[test]
    fn spacing_does_not_change_how_a_text_begins() {
        assert!(begins_with("a  b;\n\nc;", "a\nb;\n") && begins_with("a", ""));
        assert!(!begins_with("a b;", "a b; c;") && !begins_with("a b;", "a c;"));
    }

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
