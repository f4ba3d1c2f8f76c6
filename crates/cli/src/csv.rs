//! A result as CSV that is safe to open in a spreadsheet.
//!
//! NULL is an empty field and the empty string is `""`, a difference that CSV libraries do not keep.

use std::io::{self, Write};

use lagline_views::{Cell, Column};

pub fn write(out: &mut impl Write, columns: &[Column], rows: &[Vec<Cell>]) -> io::Result<()> {
    record(out, columns.iter().map(|column| Some(column.name.as_str())))?;
    rows.iter().try_for_each(|row| record(out, row.iter().map(Option::as_deref)))
}

fn record<'a>(
    out: &mut impl Write,
    cells: impl Iterator<Item = Option<&'a str>>,
) -> io::Result<()> {
    let fields: Vec<_> = cells.map(|cell| cell.map(field).unwrap_or_default()).collect();
    writeln!(out, "{}", fields.join(","))
}

fn field(text: &str) -> String {
    let guard = if is_formula(text) { "'" } else { "" };
    // Some spreadsheets also split at a semicolon or a tab, which could expose a formula.
    if text.is_empty() || text.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

fn is_formula(text: &str) -> bool {
    let is_negative_number = text.strip_prefix('-').is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') && rest.parse::<f64>().is_ok()
    });
    let opens_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    (opens_formula && !is_negative_number) || text.starts_with(['\t', '\r'])
}

#[cfg(test)]
mod tests {
    use super::field;

    #[test]
    fn a_formula_becomes_text_and_a_negative_number_stays_a_number() {
        for formula in ["=1+1", "+1", "-1+A1", "-inf", "@SUM(A1)", " =A1"] {
            assert_eq!(field(formula), format!("'{formula}"));
        }
        for plain in ["-1", "-12.50", "-1e-7", "a=b", "2026-01-05"] {
            assert_eq!(field(plain), plain);
        }
        assert_eq!(field("=f(\"a\",1)"), r#""'=f(""a"",1)""#);
    }
}
