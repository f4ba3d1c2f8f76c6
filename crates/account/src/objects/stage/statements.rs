//! LIST, REMOVE and COPY INTO a stage.

use chrono::{Datelike, Timelike};
use lagline_diagnostic::Result;
use lagline_files::{Column, File, Unload, UnloadOptions};
use lagline_query::{Rows, Runtime, Work};
use lagline_syntax::ast::{self, FileCommand};

use super::Located;
use crate::{
    account::Account,
    clock::{self, Millis},
    objects::file_format::option,
    result::Report,
    scope::Scope,
    session::QueryId,
};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

impl Account {
    pub fn run_file_command(&mut self, command: &FileCommand) -> Result<Rows> {
        match command {
            FileCommand::Load(load) => self.load(load),
            FileCommand::Unload(unload) => self.unload(unload),
            FileCommand::List(selection) => {
                let (located, files) = self.select(selection, "READ")?;
                Ok(Report::of(&files)
                    .column("name", |file| located.name_of(file))
                    .column("size", File::size)
                    .column("md5", |file| &file.md5)
                    .column("last_modified", |file| http_date(file.modified))
                    .finish())
            }
            FileCommand::Remove(selection) => {
                let (located, doomed) = self.select(selection, "WRITE")?;
                self.staged.change(&located.place, |files| {
                    doomed.iter().for_each(|file| files.remove(&file.path));
                });
                let report = Report::of(&doomed).column("name", |file| located.name_of(file));
                Ok(report.constant("result", "removed").finish())
            }
        }
    }

    fn select(&self, written: &ast::Selection, privilege: &str) -> Result<(Located, Vec<File>)> {
        let mut located =
            self.open_stage(&self.actor(), &written.location, &self.namespace(), privilege)?;
        let (pattern, span) = written.pattern.clone().unzip();
        located.selection.pattern = pattern;
        let files = self.staged.files(&located.place);
        let selected = files.select(&located.selection, Scope::of_session(self).context());
        Ok((located, selected.map_err(|error| error.at(span.unwrap_or_default()))?.0))
    }

    fn unload(&mut self, ast::Unload { into, query, options }: &ast::Unload) -> Result<Rows> {
        let actor = self.actor();
        let located = self.open_stage(&actor, into, &self.namespace(), "WRITE")?;
        let format =
            self.format_for(&actor, options.format.as_deref(), &located.format, into.span)?;
        let options: Vec<_> = options.others.iter().map(option).collect();
        let options = self.noting(|notices| UnloadOptions::new(&options, notices))?;
        let Rows { columns, rows } = self.consuming_query(query)?;
        let columns =
            columns.into_iter().map(|c| Column { name: c.name, ty: c.ty, not_null: false });
        let unloaded = Unload {
            format: &format,
            options: &options,
            columns: &columns.collect::<Vec<_>>(),
            rows: &rows,
            query_id: &QueryId::Statement(self.session.past.next_number()).to_string(),
            context: Scope::of_session(self).context(),
        }
        .run(&self.staged.files(&located.place), &into.path)?;
        self.notify_all(&unloaded.notices);
        unloaded.file.clone().map_or(Ok(()), |file| self.put(&located.place, file))?;

        let count = rows.len() as u64;
        self.count_work(Work { rows_written: count, ..Work::default() });
        Ok(match options.detailed_output {
            true => Report::of(unloaded.file.as_slice())
                .column("FILE_NAME", |file| &file.path)
                .column("FILE_SIZE", File::size)
                .column("ROW_COUNT", |_| count)
                .finish(),
            false => Report::of(&[unloaded])
                .column("rows_unloaded", |_| count)
                .column("input_bytes", |unloaded| unloaded.input_bytes)
                .column("output_bytes", |unloaded| unloaded.file.as_ref().map_or(0, File::size))
                .finish(),
        })
    }
}

impl Located {
    fn name_of(&self, file: &File) -> String {
        format!("{}{}", self.selection.root, file.path)
    }
}

/// As in `Mon, 5 Jan 2026 00:00:00 GMT`.
fn http_date(time: Millis) -> String {
    let time = clock::to_utc(time);
    let (weekday, day, month) = (time.weekday(), time.day(), MONTHS[time.month0() as usize]);
    let (year, hour, minute, second) = (time.year(), time.hour(), time.minute(), time.second());
    format!("{weekday}, {day} {month} {year} {hour:02}:{minute:02}:{second:02} GMT")
}
