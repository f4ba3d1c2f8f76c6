//! Says when a file seems not to be what its format describes.
//!
//! Snowflake loads a header as a row and keeps the quotes around a field, without a word. Lagline
//! loads the same rows, and says so.

use lagline_diagnostic::{Diagnostic, Notice};
use lagline_value::{Type, Value};

use crate::{
    Column, File, FileFormat,
    format::{Kind, Rules},
    record::Contents,
};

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
    let (line, advice) = if contents.stray_returns {
        (1, "Its lines end in carriage returns alone, which needs RECORD_DELIMITER = '\\r'.")
    } else {
        let mut sample = contents.records.iter().take(SAMPLE);
        sample.find_map(|record| {
            // Under PARSE_HEADER, the fields are not in the order of the columns.
            let columns = if contents.header.is_some() { &[] } else { columns };
            Some((record.line, on_record(&record.fields, columns, &format.rules)?))
        })?
    };
    Some(Notice::new("file_format", format!("File '{}', line {line}: {advice}", file.path)))
}

fn on_record(fields: &[Value], columns: &[Column], rules: &Rules) -> Option<&'static str> {
    let cells = || fields.iter().zip(columns);
    let is_serial = |(field, column): (&Value, &Column)| {
        let is_short_number = |text: &str| text.len() <= 6 && text.parse::<u32>().is_ok();
        let is_automatic = column.ty == Type::Date && rules.date_format.is_none();
        is_automatic && matches!(field, Value::Str(text) if is_short_number(text))
    };
    let is_indented = |field: &Value| matches!(field, Value::Str(text) if text.starts_with(' '));
    if fields.len() == columns.len() && cells().all(|(field, column)| names(field, column)) {
        Some(HEADER)
    } else if rules.enclosure.is_none()
        && cells().any(|(field, column)| is_quoted(field) && !column.ty.is_semi_structured())
    {
        Some(QUOTES)
    } else if cells().any(is_serial) {
        Some("A number read as a date counts seconds since 1970, not a spreadsheet's days.")
    } else if !rules.trim_space && fields.iter().skip(1).any(is_indented) {
        Some("A space after a delimiter is part of the field unless TRIM_SPACE = TRUE.")
    } else if fields.len() > 1 && fields.iter().all(Value::is_null) {
        Some("Every field is empty, so it loads as a row of NULLs.")
    } else {
        None
    }
}

/// What to do about a record that has the wrong number of fields.
pub(crate) fn for_count(fields: &[Value]) -> String {
    let holds = |mark| matches!(fields.first(), Some(Value::Str(text)) if text.contains(mark));
    match ['\t', ';', '|', ','].into_iter().find(|&mark| holds(mark)) {
        Some(mark) => format!("The file may need FIELD_DELIMITER = '{}'.", mark.escape_default()),
        None => "Check the format's FIELD_DELIMITER, FIELD_OPTIONALLY_ENCLOSED_BY and SKIP_HEADER."
            .into(),
    }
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
