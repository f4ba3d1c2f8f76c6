//! Rows as CSV that is safe to open in a spreadsheet, for the command and for downloads.
//!
//! NULL is an empty field and the empty string is `""`, a difference that CSV libraries do not keep.

use crate::{Cell, Column};

pub fn write_header(out: &mut String, columns: &[Column]) {
    record(out, &mut columns.iter().map(|column| Some(column.name.as_str())));
}

pub fn write_row(out: &mut String, cells: &[Cell]) {
    record(out, &mut cells.iter().map(Option::as_deref));
}

fn record(out: &mut String, cells: &mut dyn Iterator<Item = Option<&str>>) {
    for (index, cell) in cells.enumerate() {
        out.extend((index > 0).then_some(','));
        out.extend(cell.map(field));
    }
    out.push('\n');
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
