//! Says when a file seems not to be what its format describes.
//!
//! Snowflake loads a header as a row and keeps the quotes around a field, without a word. Lagline
//! loads the same rows, and says so.

use lagline_diagnostic::{Diagnostic, Notice};
use lagline_value::{Type, Value};

use crate::{Column, File, FileFormat, format::Kind, record::Contents};

/// How many records are looked at.
const SAMPLE: usize = 100;

const HEADER: &str = "This looks like a header. SKIP_HEADER = 1 passes over it.";
const QUOTES: &str =
    "Quotes are part of a field unless the format has FIELD_OPTIONALLY_ENCLOSED_BY = '\"'.";

pub(crate) fn on(
    file: &File,
    contents: &Contents,
    format: &FileFormat,
    columns: &[Column],
) -> Option<Notice> {
    if format.kind != Kind::Csv {
        return None;
    }
    let sample = || contents.records.iter().take(SAMPLE);
    let is_header = |fields: &[Value]| {
        fields.len() == columns.len() && fields.iter().zip(columns).all(|(f, c)| names(f, c))
    };
    let (line, advice) = if contents.stray_returns {
        (1, "Its lines end in carriage returns alone, which needs RECORD_DELIMITER = '\\r'.")
    } else if let Some(header) = sample().find(|record| is_header(&record.fields)) {
        (header.line, HEADER)
    } else {
        let is_plain = |column: &Column| !column.ty.is_semi_structured();
        let quoted = sample().find(|record| {
            record.fields.iter().zip(columns).any(|(f, column)| is_quoted(f) && is_plain(column))
        });
        (quoted.filter(|_| format.rules.enclosure.is_none())?.line, QUOTES)
    };
    Some(Notice::new("file_format", format!("File '{}', line {line}: {advice}", file.path)))
}

/// Adds the likely cause to the error of a value that does not convert.
pub(crate) fn for_value(error: Diagnostic, value: &Value, column: &Column) -> Diagnostic {
    let help = match column.ty {
        _ if names(value, column) => HEADER,
        _ if is_quoted(value) => QUOTES,
        Type::Date => "The format's DATE_FORMAT says how dates are written.",
        Type::Time { .. } => "The format's TIME_FORMAT says how times are written.",
        Type::Timestamp { .. } => "The format's TIMESTAMP_FORMAT says how timestamps are written.",
        _ => return error,
    };
    error.help(help)
}

fn names(field: &Value, column: &Column) -> bool {
    matches!(field, Value::Str(text) if text.trim_matches([' ', '"']).eq_ignore_ascii_case(&column.name))
}

fn is_quoted(field: &Value) -> bool {
    matches!(field, Value::Str(text) if text.len() > 1 && text.starts_with('"') && text.ends_with('"'))
}
