//! Reads and writes delimited text.
//!
//! No CSV library does this, because Snowflake's differs from the standard: delimiters may be
//! several characters long, unenclosed fields have escapes, and `""` is not the same as nothing.

use lagline_diagnostic::Diagnostic;
use lagline_value::{Type, Value};

use crate::{
    Fault, encoding,
    format::Rules,
    record::{Cursor, Record},
};

const MAX_FIELDS: usize = 10_000;

pub(crate) struct Reader<'a> {
    cursor: Cursor<'a>,
    rules: &'a Rules,
    /// The first line on which TRIM_SPACE took something away.
    pub first_padded: Option<u64>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], rules: &'a Rules) -> Self {
        let mut cursor = Cursor::new(bytes);
        // SKIP_HEADER counts lines, whatever the delimiters are.
        while cursor.line <= rules.skip_header && cursor.peek().is_some() {
            cursor.skip_line();
        }
        Self { cursor, rules, first_padded: None }
    }

    fn record(&mut self) -> Result<Record, Fault> {
        let mut record =
            Record { fields: vec![], starts: vec![], line: self.cursor.line, number: 0 };
        // After a fault the other fields are still read, to find where the record ends.
        let mut first_fault = None;
        loop {
            record.starts.push(self.cursor.character);
            record.fields.push(self.field().unwrap_or_else(|fault| {
                first_fault.get_or_insert(fault);
                Value::Null
            }));
            if record.fields.len() > MAX_FIELDS {
                let message = format!("A record is limited to {MAX_FIELDS} fields.");
                return Err(self.cursor.fault(Diagnostic::limit(message)));
            }
            match field_end(self.cursor.rest, self.rules) {
                Some(length) => self.cursor.take(length),
                None => break,
            };
        }
        self.cursor.take(record_end(self.cursor.rest, self.rules).unwrap_or(0));
        first_fault.map_or(Ok(record), Err)
    }

    fn field(&mut self) -> Result<Value, Fault> {
        let rules = self.rules;
        let (line, character) = (self.cursor.line, self.cursor.character);
        self.skip_spaces();
        let bytes = match rules.enclosure.filter(|&quote| self.cursor.peek() == Some(quote)) {
            Some(quote) => self.enclosed(quote)?,
            None => {
                let (written, bytes) = self.unenclosed();
                if is_null(written, rules) || (written.is_empty() && rules.empty_field_as_null) {
                    return Ok(Value::Null);
                }
                return to_value(&bytes, rules).map_err(|error| Fault::at(error, line, character));
            }
        };
        if is_null(&bytes, rules) {
            return Ok(Value::Null);
        }
        to_value(&bytes, rules).map_err(|error| Fault::at(error, line, character))
    }

    /// The field as it is written, and as it reads without its escapes.
    fn unenclosed(&mut self) -> (&'a [u8], Vec<u8>) {
        let (start, rules) = (self.cursor.rest, self.rules);
        let mut bytes = vec![];
        while !self.at_end_of_field() {
            let mut length = 1;
            if self.cursor.peek() == rules.escape_unenclosed
                && let Some(escaped) =
                    special(&self.cursor.rest[1..], rules.escape_unenclosed, rules)
            {
                self.cursor.take(1);
                length = escaped;
            }
            bytes.extend_from_slice(self.cursor.take(length));
        }
        let mut written = &start[..start.len() - self.cursor.rest.len()];
        if rules.trim_space && written.trim_ascii_end().len() < written.len() {
            self.first_padded.get_or_insert(self.cursor.line);
            written = written.trim_ascii_end();
            bytes.truncate(bytes.trim_ascii_end().len());
        }
        (written, bytes)
    }

    fn enclosed(&mut self, quote: u8) -> Result<Vec<u8>, Fault> {
        let (line, character, rules) = (self.cursor.line, self.cursor.character, self.rules);
        let unclosed = |end| {
            let quote = char::from(quote);
            let message = format!("matching enclosing character '{quote}' not found before {end}");
            Err(Fault::at(Diagnostic::rejected(message), line, character))
        };
        let escape = rules.escape.filter(|&escape| escape != quote);
        let mut bytes = vec![];
        self.cursor.take(1);
        loop {
            match *self.cursor.rest {
                [] => return unclosed("end of file"),
                [first, next, ..]
                    if (first == quote && next == quote)
                        || (Some(first) == escape && (next == quote || next == first)) =>
                {
                    self.cursor.take(1);
                }
                [first, ..] if first == quote => break,
                _ if !rules.multi_line && record_end(self.cursor.rest, rules).is_some() => {
                    return unclosed("end of record");
                }
                _ => {}
            }
            bytes.extend_from_slice(self.cursor.take(1));
        }
        self.cursor.take(1);
        self.skip_spaces();
        if self.at_end_of_field() {
            return Ok(bytes);
        }
        let (line, character) = (self.cursor.line, self.cursor.character);
        let found: String = String::from_utf8_lossy(self.unenclosed().0).chars().take(1).collect();
        let delimiter = String::from_utf8_lossy(&rules.field_delimiter);
        let message = format!("Found character '{found}' instead of field delimiter '{delimiter}'");
        Err(Fault::at(Diagnostic::rejected(message), line, character))
    }

    fn skip_spaces(&mut self) {
        while self.rules.trim_space
            && matches!(self.cursor.peek(), Some(b' ' | b'\t'))
            && !self.at_end_of_field()
        {
            self.first_padded.get_or_insert(self.cursor.line);
            self.cursor.take(1);
        }
    }

    fn at_end_of_field(&self) -> bool {
        let rest = self.cursor.rest;
        rest.is_empty() || field_end(rest, self.rules).or(record_end(rest, self.rules)).is_some()
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Record, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.rules.skip_blank_lines
            && let Some(length) = record_end(self.cursor.rest, self.rules)
        {
            self.cursor.take(length);
        }
        self.cursor.peek().map(|_| self.record())
    }
}

fn is_null(written: &[u8], rules: &Rules) -> bool {
    rules.null_if.iter().any(|null| null.as_bytes() == written)
}

fn to_value(bytes: &[u8], rules: &Rules) -> Result<Value, Diagnostic> {
    if bytes.len() > Type::MAX_TEXT_LENGTH as usize {
        return Err(Diagnostic::limit("A field is limited to 16 MB."));
    }
    Ok(Value::Str(encoding::text(bytes, rules)?.into_owned()))
}

/// The length of `delimiter`, if `bytes` starts with it.
fn leading(bytes: &[u8], delimiter: &[u8]) -> Option<usize> {
    (bytes.first()? == delimiter.first()? && bytes.starts_with(delimiter))
        .then_some(delimiter.len())
}

fn field_end(bytes: &[u8], rules: &Rules) -> Option<usize> {
    leading(bytes, &rules.field_delimiter)
}

/// A delimiter of a new line also stands for Windows' pair of characters.
fn record_end(bytes: &[u8], rules: &Rules) -> Option<usize> {
    match (bytes, &*rules.record_delimiter) {
        ([b'\r', b'\n', ..], b"\n") => Some(2),
        (_, delimiter) => leading(bytes, delimiter),
    }
}

/// The length of what `bytes` starts with, if an unenclosed field must escape that.
fn special(bytes: &[u8], escape: Option<u8>, rules: &Rules) -> Option<usize> {
    let first = Some(*bytes.first()?);
    let single = (first == escape || first == rules.enclosure).then_some(1);
    field_end(bytes, rules).or(record_end(bytes, rules)).or(single)
}

/// Appends one field that is not NULL.
pub(crate) fn write_field(text: &str, is_text: bool, rules: &Rules, out: &mut Vec<u8>) {
    let mut bytes = text.as_bytes();
    let holds_special = || (0..bytes.len()).any(|at| special(&bytes[at..], None, rules).is_some());
    if let Some(quote) = rules.enclosure.filter(|_| is_text || holds_special()) {
        out.push(quote);
        for &byte in bytes {
            if byte == quote || Some(byte) == rules.escape {
                out.push(rules.escape.unwrap_or(quote));
            }
            out.push(byte);
        }
        return out.push(quote);
    }
    let escape = rules.escape.or(rules.escape_unenclosed);
    while !bytes.is_empty() {
        let escaped = special(bytes, escape, rules);
        out.extend(escaped.and(escape));
        let taken;
        (taken, bytes) = bytes.split_at(escaped.unwrap_or(1));
        out.extend_from_slice(taken);
    }
}
