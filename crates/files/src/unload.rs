//! COPY INTO a stage: from rows to a file. See sql-reference/sql/copy-into-location.
//!
//! Snowflake writes several files in parallel. This always writes the first of them.

use lagline_diagnostic::{Diagnostic, Notice, Result, units};
use lagline_functions::{Context, to_json};
use lagline_value::{Row, Value};

use crate::{
    Column, File, FileFormat, FileOption, Files, convert::Outbound, csv, format::Kind,
    option::refuse_repeats, stage::check_size,
};

const NAMES: [&str; 6] =
    ["HEADER", "SINGLE", "OVERWRITE", "DETAILED_OUTPUT", "INCLUDE_QUERY_ID", "MAX_FILE_SIZE"];

#[derive(Debug, Clone, Default)]
pub struct UnloadOptions {
    pub detailed_output: bool,
    header: bool,
    single: bool,
    overwrite: bool,
    include_query_id: bool,
}

impl UnloadOptions {
    pub fn new(options: &[FileOption], notices: &mut Vec<Notice>) -> Result<Self> {
        refuse_repeats(options)?;
        let mut all = Self::default();
        for option in options {
            match &*option.name {
                "HEADER" => all.header = option.flag()?,
                "SINGLE" => all.single = option.flag()?,
                "OVERWRITE" => all.overwrite = option.flag()?,
                "DETAILED_OUTPUT" => all.detailed_output = option.flag()?,
                "INCLUDE_QUERY_ID" => all.include_query_id = option.flag()?,
                "MAX_FILE_SIZE" => {
                    option.count()?;
                    notices.push(option.no_effect("Lagline unloads into one file"));
                }
                "VALIDATION_MODE" => return Err(option.not_simulated()),
                _ => return Err(option.unknown(NAMES)),
            }
        }
        if all.include_query_id && (all.single || all.overwrite) {
            let message = "INCLUDE_QUERY_ID = TRUE is not supported with SINGLE or OVERWRITE.";
            return Err(Diagnostic::compilation(message));
        }
        Ok(all)
    }
}

pub struct Unload<'a> {
    pub format: &'a FileFormat,
    pub options: &'a UnloadOptions,
    pub columns: &'a [Column],
    pub rows: &'a [Row],
    pub query_id: &'a str,
    pub context: &'a Context,
}

#[derive(Debug, Default)]
pub struct Unloaded {
    /// For the caller to [`put`](Files::put). No rows make no file.
    pub file: Option<File>,
    /// Its size before compression.
    pub input_bytes: u64,
    pub notices: Vec<Notice>,
}

impl Unload<'_> {
    /// `prefix` is what follows `@stage/`.
    pub fn run(&self, files: &Files, prefix: &str) -> Result<Unloaded> {
        self.format.check_readable()?;
        let mut notices = vec![];
        let text = match self.format.kind {
            Kind::Csv => self.csv(&mut notices)?,
            _ => self.json()?,
        };
        if self.rows.is_empty() {
            return Ok(Unloaded::default());
        }
        let path = self.path(prefix);
        if !self.options.overwrite && files.get(&path).is_some() {
            return Err(Diagnostic::rejected(format!(
                "Files already existing at the unload destination: {path}. Use overwrite option to \
                 force unloading."
            ))
            .help("Add OVERWRITE = TRUE, or unload to another path."));
        }
        self.context.budget.spend(units::FORMATTED_BYTE * text.len() as u64)?;
        let (input_bytes, now) = (text.len() as u64, self.context.now.and_utc().timestamp_millis());
        let file = File::new(&path, &self.format.rules.compression.compress(text), now)?;
        let file = File { is_unloaded: true, ..file };
        Ok(Unloaded { file: Some(file), input_bytes, notices })
    }

    fn path(&self, prefix: &str) -> String {
        let (options, rules) = (self.options, &self.format.rules);
        let stem = if prefix.is_empty() || prefix.ends_with('/') { "data" } else { "" };
        if options.single {
            return format!("{prefix}{stem}");
        }
        let id =
            if options.include_query_id { format!("_{}", self.query_id) } else { String::new() };
        let extension = match rules.extension.trim_start_matches('.') {
            "" => self.format.type_name().to_lowercase() + rules.compression.extension(),
            given => given.to_owned(),
        };
        format!("{prefix}{stem}{id}_0_0_0.{extension}")
    }

    fn json(&self) -> Result<Vec<u8>> {
        if !matches!(self.columns, [one] if one.ty.is_semi_structured()) {
            return Err(Diagnostic::compilation(
                "Unsupported feature 'unloading of more than one column or non-json values'. JSON \
                 needs one VARIANT, OBJECT or ARRAY column.",
            )
            .help("Select OBJECT_CONSTRUCT(*) to make one object of each row."));
        }
        let mut out = vec![];
        for value in self.rows.iter().filter_map(|row| row.first()) {
            out.extend(if value.is_null() { "null".into() } else { to_json(value) }.as_bytes());
            out.push(b'\n');
            check_size(out.len())?;
        }
        Ok(out)
    }

    fn csv(&self, notices: &mut Vec<Notice>) -> Result<Vec<u8>> {
        let rules = &self.format.rules;
        let writers = self.columns.iter().map(|column| Outbound::new(column.ty, rules));
        let writers = writers.collect::<Result<Vec<_>>>()?;
        let mut out = vec![];
        let end_field = |index: usize, out: &mut Vec<u8>| {
            let is_last = index + 1 == self.columns.len();
            out.extend(if is_last { &rules.record_delimiter } else { &rules.field_delimiter });
            check_size(out.len())
        };
        for (index, column) in self.columns.iter().enumerate().filter(|_| self.options.header) {
            csv::write_field(&column.name, true, rules, &mut out);
            end_field(index, &mut out)?;
        }
        for row in self.rows {
            for (index, (value, writer)) in row.iter().zip(&writers).enumerate() {
                let ty = self.columns[index].ty;
                let is_text = ty.is_text() || ty.is_semi_structured();
                match writer.text(value, self.context)? {
                    Some(text) => csv::write_field(&text, is_text, rules, &mut out),
                    None => out.extend(rules.null_if.first().map_or("", String::as_str).as_bytes()),
                }
                end_field(index, &mut out)?;
            }
        }
        let is_empty = |value: &Value| matches!(value, Value::Str(text) if text.is_empty());
        if rules.enclosure.is_none()
            && rules.empty_field_as_null
            && self.rows.iter().any(|row| row.iter().any(is_empty))
        {
            let message = "Empty strings were written as empty fields, which load as NULL. To keep \
                           them, set FIELD_OPTIONALLY_ENCLOSED_BY or EMPTY_FIELD_AS_NULL = FALSE.";
            notices.push(Notice::new("file_format", message));
        }
        Ok(out)
    }
}
