//! COPY INTO a table: from files to the rows to insert, and an account of each file.

use lagline_diagnostic::{Cause, Diagnostic, Kind as ErrorKind, Notice, Result, units};
use lagline_functions::Context;
use lagline_value::{Row, Type, Value, is_json_null, row_bytes};

use crate::{
    Fault, File, FileFormat, FileLoad, Files, LoadHistory, LoadOptions, METADATA_COLUMNS, Scan,
    Selection, Status, Validation, advice,
    convert::Inbound,
    format::Kind,
    load_options::{ByName, OnError},
    record::{Budget, Contents, Record, read},
    scan::metadata_of,
};

/// A column that the statement fills.
#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub not_null: bool,
}

/// Gives one row for each that it is given, or the error of any.
pub type Step<'a> = &'a dyn Fn(&[Row]) -> Result<Vec<Row>>;

/// The table, as a load needs it.
pub struct Target<'a> {
    pub name: &'a str,
    /// Those in the statement's column list, or else all.
    pub columns: &'a [Column],
    pub history: &'a LoadHistory,
    /// From rows of `columns` to whole rows, with their defaults filled and constraints checked.
    pub complete: Step<'a>,
}

/// The SELECT of `COPY INTO t FROM (SELECT ..)`.
pub struct Transform<'a> {
    /// As in a [`Scan`], whose rows `select` is given.
    pub width: usize,
    /// Of what it selects.
    pub types: &'a [Type],
    pub select: Step<'a>,
}

pub struct Load<'a> {
    pub format: &'a FileFormat,
    pub options: &'a LoadOptions,
    pub transform: Option<Transform<'a>>,
    pub target: Target<'a>,
    pub context: &'a Context,
    pub memory_bytes: u64,
}

#[derive(Debug, Default)]
pub struct Loaded {
    pub rows: Vec<Row>,
    /// For the result, and for the caller to [`record`](LoadHistory::record).
    pub files: Vec<FileLoad>,
    /// Under VALIDATION_MODE, every fault with the path of its file.
    pub faults: Vec<(String, Fault)>,
    pub notices: Vec<Notice>,
}

/// A row on its way in, with the record that it came from. The record's fields have been taken.
type Pending = (Record, Row);

impl Load<'_> {
    pub fn run(&self, files: &Files, selection: &Selection) -> Result<Loaded> {
        let converters = self.converters()?;
        let (mut loaded, mut budget) = (Loaded::default(), Budget(self.memory_bytes));
        let (files, missing) = files.select(selection, self.context)?;
        for path in missing {
            let message = format!("Remote file '{}{path}' was not found.", selection.root);
            let error = Diagnostic::rejected(message).help("LIST shows the files in a stage.");
            let file = File::new(&path, &[], self.now())?;
            self.settle(&selection.root, &file, vec![], vec![Fault::of_file(error)], &mut loaded)?;
        }
        let mut bytes = 0;
        for file in files.iter().filter(|file| self.is_due(&selection.root, file)) {
            if self.options.size_limit.is_some_and(|limit| bytes > limit) {
                break;
            }
            bytes += file.size();
            let room = budget.0;
            let contents = read(file, self.format, &mut budget)?;
            let bytes_read = file.size() + room.saturating_sub(budget.0);
            self.context.budget.spend(units::REPORTED_BYTE * bytes_read)?;
            if loaded.notices.is_empty() {
                loaded.notices.extend(advice::on(
                    file,
                    &contents,
                    self.format,
                    self.target.columns,
                ));
            }
            let (rows, faults) = self.rows(file, contents, &converters, &mut budget)?;
            self.settle(&selection.root, file, rows, faults, &mut loaded)?;
        }
        if let Some(Validation::Rows(count)) = self.options.validation {
            loaded.rows.truncate(count.try_into().unwrap_or(usize::MAX));
        }
        Ok(loaded)
    }

    fn now(&self) -> i64 {
        self.context.now.and_utc().timestamp_millis()
    }

    fn is_due(&self, root: &str, file: &File) -> bool {
        let LoadOptions { force, load_uncertain_files, validation, .. } = *self.options;
        let known = self.target.history.has_loaded(root, file, self.now());
        force
            || validation == Some(Validation::AllErrors)
            || known.map_or(load_uncertain_files, |loaded| !loaded)
    }

    /// Checks that the format, the options and the table suit one another.
    fn converters(&self) -> Result<Vec<Inbound>> {
        let (rules, columns) = (&self.format.rules, self.target.columns);
        let is_csv = self.format.kind == Kind::Csv;
        match (self.options.by_name, &self.transform) {
            (Some(ByName { span, .. }), Some(_)) => {
                let message = "match_by_column_name is not supported with copy transform";
                return Err(Diagnostic::compilation(message).at(span));
            }
            (Some(ByName { span, .. }), None) if is_csv && !rules.parse_header => {
                let message = "match_by_column_name option is not supported for file format CSV \
                               without PARSE_HEADER = TRUE";
                return Err(Diagnostic::compilation(message).at(span));
            }
            (None, _) if rules.parse_header => {
                let message = "Invalid file format: PARSE_HEADER is only allowed for CSV \
                               INFER_SCHEMA and MATCH_BY_COLUMN_NAME";
                return Err(Diagnostic::compilation(message).help("Use SKIP_HEADER = 1 instead."));
            }
            (None, Some(Transform { types, .. })) if types.len() != columns.len() => {
                return Err(Diagnostic::compilation(format_args!(
                    "Insert value list does not match column list expecting {} but got {}",
                    columns.len(),
                    types.len()
                )));
            }
            (None, Some(_)) if self.options.validation.is_some() => {
                let message = "VALIDATION_MODE does not support COPY with transform.";
                return Err(Diagnostic::compilation(message));
            }
            (None, None) if !is_csv && !matches!(columns, [one] if one.ty.is_semi_structured()) => {
                return Err(Diagnostic::compilation(format_args!(
                    "{} file format can produce one and only one column of type variant, object, \
                     or array.",
                    self.format.type_name()
                ))
                .help("Fill other columns with MATCH_BY_COLUMN_NAME, or copy from a SELECT."));
            }
            _ => {}
        }
        let field = if is_csv { Type::TEXT } else { Type::Variant };
        let converter = |(index, column): (usize, &Column)| {
            let selected = self.transform.as_ref().and_then(|select| select.types.get(index));
            let included = self.included(column).map(|field| METADATA_COLUMNS[field].1);
            let from = included.or(selected.copied()).unwrap_or(field);
            Inbound::new(from, column.ty, rules, self.options.truncate)
        };
        let mut included = self.options.metadata.iter().map(|(name, _)| name);
        if let Some(name) = included.find(|name| columns.iter().all(|it| it.name != **name)) {
            let error = Diagnostic::compilation(format_args!("invalid identifier '{name}'"));
            return Err(error.cause(Cause::InvalidIdentifier));
        }
        columns.iter().enumerate().map(converter).collect()
    }

    /// Which of the [`METADATA_COLUMNS`] fills `column`, if one does.
    fn included(&self, column: &Column) -> Option<usize> {
        self.options.metadata.iter().find(|(name, _)| *name == column.name).map(|&(_, field)| field)
    }

    fn with_metadata(&self, row: Row, file: &File, record: &Record) -> Row {
        if self.options.metadata.is_empty() {
            return row;
        }
        let metadata = metadata_of(file, record, self.now());
        let cell = |(value, column)| self.included(column).map_or(value, |field| &metadata[field]);
        row.iter().zip(self.target.columns).map(cell).cloned().collect()
    }

    /// A file's good rows, and its faults in order.
    fn rows(
        &self,
        file: &File,
        Contents { header, records, mut faults, .. }: Contents,
        converters: &[Inbound],
        budget: &mut Budget,
    ) -> Result<(Vec<Row>, Vec<Fault>)> {
        let mut pending = Vec::with_capacity(records.len());
        let scan =
            |select: &Transform| Scan { format: self.format, width: select.width, now: self.now() };
        let layout = header.as_deref().map(|names| self.positions_in(names));
        for mut record in records {
            let row = match self.transform.as_ref().map(scan) {
                Some(scan) => Ok(scan.row(file, &mut record, budget)?),
                None => self
                    .arrange(&mut record, header.as_ref().map(Vec::len), layout.as_deref())
                    .map(|row| self.with_metadata(row, file, &record)),
            };
            match row {
                Ok(row) => {
                    // Columns that the record leaves NULL take memory too.
                    budget.spend(row.iter().filter(|v| v.is_null()).count() as u64 * 32)?;
                    pending.push((record, row));
                }
                Err(fault) => faults.push(fault),
            }
        }
        if let Some(transform) = &self.transform {
            pending = sift(pending, transform.select, &mut faults, budget)?;
        }
        let mut converted = Vec::with_capacity(pending.len());
        for (record, row) in pending {
            match self.convert(&record, &row, converters) {
                Ok(row) => converted.push((record, row)),
                Err(fault) => faults.push(fault.tolerable(&file.path)?),
            }
        }
        let completed = sift(converted, self.target.complete, &mut faults, budget)?;
        faults.sort_by_key(|fault| fault.row);
        Ok((completed.into_iter().map(|(_, row)| row).collect(), faults))
    }

    /// For each column, the field of a header that names it.
    fn positions_in(&self, header: &[Value]) -> Vec<Option<usize>> {
        let position = |column: &Column| {
            header.iter().position(|name| matches!(name, Value::Str(n) if self.names(n, column)))
        };
        self.target.columns.iter().map(position).collect()
    }

    fn names(&self, name: &str, column: &Column) -> bool {
        fn folded(text: &str) -> impl Iterator<Item = char> {
            text.chars().flat_map(char::to_uppercase)
        }
        let loosely = self.options.by_name.is_some_and(|by| !by.case_sensitive);
        name == column.name || (loosely && folded(name).eq(folded(&column.name)))
    }

    /// Takes the record's fields, and puts them in the order of the columns.
    fn arrange(
        &self,
        record: &mut Record,
        header_width: Option<usize>,
        positions: Option<&[Option<usize>]>,
    ) -> Result<Row, Fault> {
        let (rules, columns) = (&self.format.rules, self.target.columns);
        let mut fields = std::mem::take(&mut record.fields);
        if self.format.kind == Kind::Json && self.options.by_name.is_some() {
            let Some(Value::Map(object)) = fields.pop() else {
                let error = Diagnostic::rejected("MATCH_BY_COLUMN_NAME needs a JSON object")
                    .help("If the file is one array of objects, set STRIP_OUTER_ARRAY = TRUE.");
                return Err(record.fault(error, None));
            };
            let member = |column: &Column| {
                let loose = || object.iter().find(|(key, _)| self.names(key, column));
                let found = object.get_key_value(&column.name).or_else(loose);
                found.map_or(Value::Null, |(_, value)| self.member(value))
            };
            return Ok(columns.iter().map(member).collect());
        }
        let (found, expected) = (fields.len(), header_width.unwrap_or(columns.len()));
        if found != expected && rules.error_on_column_count_mismatch {
            return Err(record.fault(self.miscounted(&fields, expected), Some(expected)));
        }
        let Some(positions) = positions else {
            fields.resize(expected, Value::Null);
            return Ok(fields.into());
        };
        let start = |at: &Option<usize>| at.and_then(|at| record.starts.get(at)).map_or(1, |&n| n);
        record.starts = positions.iter().map(start).collect();
        let field = |at: &Option<usize>| at.and_then(|at| fields.get(at).cloned());
        Ok(positions.iter().map(|at| field(at).unwrap_or(Value::Null)).collect())
    }

    /// The options for text apply to JSON only where its members fill columns.
    fn member(&self, value: &Value) -> Value {
        let rules = &self.format.rules;
        match value {
            Value::Str(text) => match if rules.trim_space { text.trim() } else { text } {
                text if rules.null_if.iter().any(|null| null == text) => Value::Null,
                text => Value::Str(text.into()),
            },
            _ if is_json_null(value) => Value::Null,
            _ => value.clone(),
        }
    }

    fn miscounted(&self, fields: &[Value], expected: usize) -> Diagnostic {
        if let ([Value::Null], Some(column)) = (fields, self.column_label(1)) {
            let message =
                format!("End of record reached while expected to parse column '{column}'");
            return Diagnostic::rejected(message)
                .cause(Cause::RecordTooShort)
                .help("The line is blank. SKIP_BLANK_LINES = TRUE passes over such lines.");
        }
        Diagnostic::rejected(format!(
            "Number of columns in file ({}) does not match that of the corresponding table \
             ({expected}), use file format option error_on_column_count_mismatch=false to ignore \
             this error",
            fields.len()
        ))
        .cause(Cause::RecordWidth)
        .help(advice::for_count(fields))
    }

    fn column_label(&self, index: usize) -> Option<String> {
        let (table, column) = (self.target.name, &self.target.columns.get(index)?.name);
        Some(format!("\"{table}\"[\"{column}\":{}]", index + 1))
    }

    fn convert(&self, record: &Record, row: &[Value], with: &[Inbound]) -> Result<Row, Fault> {
        let cells = row.iter().zip(with).zip(self.target.columns).enumerate();
        let converted = cells.map(|(index, ((value, converter), column))| {
            let error = match converter.convert(value, self.context) {
                Ok(Value::Null) if column.not_null => {
                    Diagnostic::rejected("NULL result in a non-nullable column")
                        .cause(Cause::NullInNonNullable)
                }
                Ok(value) => return Ok(value),
                Err(error) => advice::for_value(error, value, column),
            };
            let field = Some(index).filter(|_| self.transform.is_none());
            Err(Fault { column: self.column_label(index), ..record.fault(error, field) })
        });
        converted.collect()
    }

    /// Applies ON_ERROR to one file.
    fn settle(
        &self,
        root: &str,
        file: &File,
        mut rows: Vec<Row>,
        faults: Vec<Fault>,
        loaded: &mut Loaded,
    ) -> Result<()> {
        let LoadOptions { on_error, validation, .. } = *self.options;
        let aborts = |fault: &&Fault| match validation {
            None => on_error == OnError::AbortStatement,
            Some(Validation::Rows(count)) => {
                loaded.rows.len() as u64 + fault.row.unwrap_or(1) <= count
            }
            Some(Validation::Errors | Validation::AllErrors) => false,
        };
        if let Some(fault) = faults.first().filter(aborts) {
            let error = fault.in_file(&file.path);
            let help = "Nothing was loaded. ON_ERROR = CONTINUE loads the good rows.";
            return Err(if error.help.is_some() { error } else { error.help(help) });
        }
        if validation.is_some() {
            loaded.rows.append(&mut rows);
            loaded.faults.extend(faults.into_iter().map(|fault| (file.path.to_string(), fault)));
            return Ok(());
        }
        let errors_seen = faults.len() as u64;
        let rows_parsed = (rows.len() + faults.iter().filter(|f| f.row.is_some()).count()) as u64;
        let error_limit = on_error.limit(rows_parsed);
        let status = match errors_seen {
            0 => Status::Loaded,
            _ if errors_seen < error_limit && !rows.is_empty() => Status::PartiallyLoaded,
            _ => Status::Failed,
        };
        if status == Status::Failed {
            rows.clear();
        }
        loaded.files.push(FileLoad {
            root: root.into(),
            path: file.path.clone(),
            md5: file.md5.clone(),
            size: file.size(),
            time: self.now(),
            status,
            rows_parsed,
            rows_loaded: rows.len() as u64,
            error_limit,
            errors_seen,
            first_error: faults.into_iter().next(),
            pipe: None,
        });
        loaded.rows.append(&mut rows);
        Ok(())
    }
}

/// Runs a step on all the rows at once. If it fails, halves them until the rows at fault are found.
fn sift(
    pending: Vec<Pending>,
    step: Step,
    faults: &mut Vec<Fault>,
    budget: &mut Budget,
) -> Result<Vec<Pending>> {
    let (records, rows): (Vec<_>, Vec<_>) = pending.into_iter().unzip();
    let mut outputs = vec![None; rows.len()];
    let mut ranges = Vec::from_iter(Some(0..rows.len()).filter(|range| !range.is_empty()));
    while let Some(range) = ranges.pop() {
        match step(&rows[range.clone()]) {
            Ok(made) if made.len() == range.len() => {
                for (at, row) in range.zip(made) {
                    budget.spend(row_bytes(&row).saturating_sub(row_bytes(&rows[at])))?;
                    outputs[at] = Some(row);
                }
            }
            Ok(_) => {
                let message = "The SELECT of a COPY must give one row for each record.";
                return Err(Diagnostic::compilation(message));
            }
            Err(error) if error.kind != ErrorKind::Rejected => return Err(error),
            Err(error) if range.len() == 1 => faults.push(records[range.start].fault(error, None)),
            Err(_) => {
                let middle = range.start.midpoint(range.end);
                ranges.extend([middle..range.end, range.start..middle]);
            }
        }
    }
    Ok(records.into_iter().zip(outputs).filter_map(|(record, row)| Some((record, row?))).collect())
}
