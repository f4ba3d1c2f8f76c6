//! Finds a file's delimiter, and splits it into rows of text.

use lagline_value::{Value, row_bytes};

use super::{
    Line, Result, Source,
    inquiry::{DELIMITER, Inquiry},
    number::{self, Mark},
    quoted,
};
use crate::{
    Fault, csv,
    format::Rules,
    record::{Budget, Record},
};

/// In order of preference: a comma is the likeliest to be part of a value.
const DELIMITERS: [(&str, &str); 4] =
    [("tab", "\t"), ("semicolon", ";"), ("pipe", "|"), ("comma", ",")];
/// How many records are looked at to find the delimiter.
const SAMPLE: usize = 200;

pub(super) fn read(
    text: &str,
    memory_bytes: u64,
    inquiry: &mut Inquiry,
) -> Result<(Vec<Line>, Source)> {
    let declared = declared(text);
    if declared.is_some() {
        inquiry.note("Skipped line 1, which names the delimiter.");
    }
    let skip = inquiry.count("skip").unwrap_or_default();
    if skip > 0 {
        inquiry.note(format!("Skipped the first {skip} of the file's lines, as asked."));
    }
    let skip = skip.max(declared.is_some().into());
    let delimiter = match declared {
        Some(name) => inquiry.detect(&DELIMITER, name),
        None => find_delimiter(text, skip, inquiry),
    };
    let rules = rules(delimiter, skip);
    let lines = split(text, &rules, Budget(memory_bytes), inquiry).or_else(|fault| {
        // MySQL and some scripts write a quote inside quotes as \".
        let escaped = Rules { escape: Some(b'\\'), ..rules.clone() };
        let retried =
            text.contains("\\\"").then(|| split(text, &escaped, Budget(memory_bytes), inquiry));
        let lines = retried.and_then(Result::ok).ok_or(fault)?;
        inquiry.note("Read \\\" inside quotes as a quote.");
        Ok::<_, Fault>(lines)
    })?;
    Ok((lines, if delimiter == "comma" { Source::Commas } else { Source::OtherDelimiter }))
}

fn rules(delimiter: &str, skip: u64) -> Rules {
    let delimiter = DELIMITERS.iter().find(|(name, _)| *name == delimiter);
    Rules {
        record_delimiter: b"\n".into(),
        field_delimiter: delimiter.map_or(vec![], |(_, text)| text.as_bytes().into()),
        enclosure: Some(b'"'),
        skip_header: skip,
        multi_line: true,
        trim_space: true,
        empty_field_as_null: true,
        ..Rules::default()
    }
}

/// The delimiter that a first line such as `sep=;` names for Excel.
fn declared(text: &str) -> Option<&'static str> {
    let line = text.lines().next()?.trim_matches([' ', '"']);
    let named = line.get(4..).filter(|_| line[..4].eq_ignore_ascii_case("sep="))?;
    DELIMITERS.iter().find(|(_, text)| named.starts_with(text)).map(|&(name, _)| name)
}

fn find_delimiter(text: &str, skip: u64, inquiry: &mut Inquiry) -> &'static str {
    let scored = DELIMITERS.map(|(name, _)| (name, score(&sample(text, name, skip))));
    let best = scored.iter().filter_map(|&(_, score)| score).max();
    let tied = scored.iter().filter(|(_, score)| score.is_some() && *score == best);
    match tied.map(|&(name, _)| name).collect::<Vec<_>>()[..] {
        [] => inquiry.detect(&DELIMITER, "none"),
        ["comma"] if is_one_column_of_numbers(text, skip) => inquiry.detect(&DELIMITER, "none"),
        [only] => inquiry.detect(&DELIMITER, only),
        ref several => {
            let mut lines = (1..).zip(text.lines()).skip(skip as usize);
            let (line, written) =
                lines.find(|(_, line)| !line.trim().is_empty()).unwrap_or((1, ""));
            let question = format!("{} splits evenly at more than one delimiter.", quoted(written));
            inquiry.ask(&DELIMITER, several, Some(line), question).unwrap_or(several[0])
        }
    }
}

/// The first records that are not blank. `None` is one whose quotes do not fit the delimiter.
fn sample(text: &str, delimiter: &str, skip: u64) -> Vec<Option<Record>> {
    let rules = rules(delimiter, skip);
    let records = csv::Reader::new(text.as_bytes(), &rules).map(std::result::Result::ok);
    let is_blank = |record: &Record| matches!(record.fields[..], [Value::Null]);
    records.filter(|record| !record.as_ref().is_some_and(is_blank)).take(SAMPLE).collect()
}

/// How well a delimiter fits, if it does: by how many records it splits, and how many evenly.
/// Titles are not held against it, but a record that it fails to split further down is.
fn score(sample: &[Option<Record>]) -> Option<(usize, usize)> {
    let widths = sample.iter().map(|record| record.as_ref().map_or(0, |it| it.fields.len()));
    let table: Vec<_> = widths.skip_while(|&width| width < 2).collect();
    let split = table.iter().filter(|&&width| width >= 2).count();
    let unsplit = table.iter().filter(|&&width| width == 1).count();
    let as_wide = |width| table.iter().filter(|&other| other == width).count();
    let even = table.iter().filter(|&&width| width >= 2).map(as_wide).max()?;
    let starts_at_once = table.len() == sample.len();
    (starts_at_once || (split >= 2 && split > unsplit))
        .then_some(((SAMPLE * 2 + split) - 2 * unsplit, even))
}

/// Whether the commas are all decimal marks, under a heading that has none.
fn is_one_column_of_numbers(text: &str, skip: u64) -> bool {
    let lines = text.lines().skip(skip as usize).filter(|line| !line.trim().is_empty());
    let mut lines = lines.take(SAMPLE);
    lines.next().is_some_and(|first| !first.contains(','))
        && lines.all(|line| number::read(line.trim(), Mark::Comma).is_some())
}

fn split(
    text: &str,
    rules: &Rules,
    mut budget: Budget,
    inquiry: &mut Inquiry,
) -> Result<Vec<Line>> {
    let mut reader = csv::Reader::new(text.as_bytes(), rules);
    let mut lines = vec![];
    for record in &mut reader {
        let Record { fields, line, .. } = record.map_err(|fault| Fault {
            error: fault.error.help("A quote inside a quoted value must be written twice."),
            ..fault
        })?;
        budget.spend(32 + row_bytes(&fields))?;
        lines.push(Line { number: line, cells: fields });
    }
    if let Some(line) = reader.first_padded {
        inquiry.note(format!("Trimmed the spaces around values, first on line {line}."));
    }
    if quotes_everything(text, rules, &lines) {
        let cells = lines.iter_mut().flat_map(|line| &mut line.cells);
        let is_empty = |cell: &&mut Value| matches!(cell, Value::Str(text) if text.is_empty());
        cells.filter(is_empty).for_each(|cell| *cell = Value::Null);
    }
    Ok(lines)
}

/// If so, `""` is the file's only way to leave a value out, and does not mean the empty string.
fn quotes_everything(text: &str, rules: &Rules, lines: &[Line]) -> bool {
    let first = lines.iter().find(|line| line.cells.len() > 1);
    let first = first.and_then(|line| text.lines().nth(line.number as usize - 1));
    let between = format!("\"{}\"", String::from_utf8_lossy(&rules.field_delimiter));
    first.is_some_and(|line| line.starts_with('"') && line.contains(&between))
}
