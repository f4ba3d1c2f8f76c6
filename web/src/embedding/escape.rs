//! Keeps SQL as text in HTML, in Markdown and in an address.

use std::fmt::Write;

/// For HTML that may be pasted into Markdown or a template.
///
/// In an admonition or a tab, Markdown reads even the inside of a `<pre>`, and its extensions give
/// most punctuation a meaning. So a character stays as it is only where none of them has one.
pub fn html(text: &str) -> String {
    let mut html = String::new();
    for line in text.split_inclusive('\n') {
        let mut before = '\n';
        for (at, character) in line.char_indices() {
            if is_inert(before, character, &line[at + character.len_utf8()..]) {
                html.push(character);
            } else {
                _ = write!(html, "&#{};", u32::from(character));
            }
            before = character;
        }
    }
    html
}

fn is_inert(before: char, character: char, rest: &str) -> bool {
    let after = rest.chars().next().unwrap_or('\n');
    match character {
        // A blank line ends a block of HTML, and indentation, a digit or a mark may start another.
        _ if before == '\n' => character.is_alphabetic(),
        '\n' | ',' | ';' | ')' => true,
        // Two at the end of a line are a break.
        ' ' => after != '\n',
        // `(c)` becomes ©.
        '(' => !["c)", "r)", "tm)"].iter().any(|sign| rest.starts_with(sign)),
        '_' | '.' | '-' => before.is_alphanumeric() && after.is_alphanumeric(),
        '=' | '+' | '/' => before == ' ' && after == ' ',
        _ => !character.is_ascii() || character.is_alphanumeric(),
    }
}

/// For an attribute in double quotes.
pub fn attribute(text: &str) -> String {
    text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;")
}

/// A fenced block of SQL, whose fence is longer than any run of backticks in it.
pub fn fenced(sql: &str) -> String {
    let longest = sql.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}sql\n{sql}\n{fence}")
}

/// As `URLSearchParams` reads it.
pub fn parameter(text: &str) -> String {
    text.bytes().fold(String::new(), |mut url, byte| {
        match byte {
            b' ' => url.push('+'),
            b'-' | b'.' | b'_' | b',' => url.push(byte.into()),
            _ if byte.is_ascii_alphanumeric() => url.push(byte.into()),
            _ => _ = write!(url, "%{byte:02X}"),
        }
        url
    })
}

#[cfg(test)]
mod tests {
    use super::{fenced, html};

    #[test]
    fn only_what_markdown_or_html_could_read_is_escaped() {
        for (sql, escaped) in [
            ("SELECT SUM(o.net_é), a + b;\nEND", "SELECT SUM(o.net_é), a + b;\nEND"),
            ("a 2*3 _x_ (c)", "a 2&#42;3 &#95;x&#95; &#40;c)"),
            ("a <b>&{{", "a &#60;b&#62;&#38;&#123;&#123;"),
            ("a  \n\n  b\n1. c", "a &#32;\n&#10;&#32; b\n&#49;&#46; c"),
        ] {
            assert_eq!(html(sql), escaped);
        }
    }

    #[test]
    fn no_sql_can_close_its_fence() {
        assert_eq!(fenced("'\n```\n'"), "````sql\n'\n```\n'\n````");
    }
}
