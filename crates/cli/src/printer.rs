//! Prints each statement's outcome: results on standard output, errors and notices on standard error.

use std::io::{self, BufWriter, Write};

use lagline_views::{Error, ErrorKind, Finding, Fix, Outcome, Position, Severity};

use crate::{
    arguments::Format,
    csv,
    excerpt::{Excerpts, printable},
    table, tell,
};

const LONGEST_FIX: usize = 80;

pub struct Printer<'a> {
    format: Format,
    name: &'a str,
    excerpts: Excerpts<'a>,
    has_printed: bool,
}

impl<'a> Printer<'a> {
    pub fn new(format: Format, name: &'a str, script: &'a str) -> Self {
        Self { format, name, excerpts: Excerpts::new(script), has_printed: false }
    }

    pub fn print(&mut self, outcome: &Outcome) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        if self.format == Format::Json {
            serde_json::to_writer(&mut out, outcome)?;
            writeln!(out)?;
            return out.flush();
        }
        if let (Some(columns), Some(rows)) = (&outcome.columns, &outcome.rows) {
            if std::mem::replace(&mut self.has_printed, true) {
                writeln!(out)?;
            }
            match self.format {
                Format::Csv => csv::write(&mut out, columns, rows)?,
                _ => table::write(&mut out, columns, rows)?,
            }
            out.flush()?;
        }
        for notice in &outcome.notices {
            let heading = format!("notice[{}]: {}", notice.rule, notice.message);
            tell(self.report(&heading, notice.position, None, &notice.fixes));
        }
        if let Some(error) = &outcome.error {
            self.print_error(error);
        }
        Ok(())
    }

    /// A finding of `lagline check`, with the SQL of each fix.
    pub fn describe(&mut self, finding: &Finding) -> String {
        let label = if finding.severity == Severity::Notice { "notice" } else { "error" };
        let heading = format!("{label}[{}]: {}", finding.rule, finding.message);
        let spelt_out = |fix: &Fix| {
            let words = fix.edits.iter().take(2).flat_map(|edit| edit.text.split_whitespace());
            let sql = words.collect::<Vec<_>>().join(" ");
            let sql = sql.trim_start_matches("; ");
            let is_news = sql.len() <= LONGEST_FIX && !fix.title.contains(sql.trim_matches('\''));
            let title = if is_news { format!("{}: {sql}", fix.title) } else { fix.title.clone() };
            Fix { title, ..fix.clone() }
        };
        let fixes: Vec<_> = finding.fixes.iter().map(spelt_out).collect();
        self.report(&heading, finding.position, finding.help.as_deref(), &fixes)
    }

    pub fn print_error(&mut self, error: &Error) {
        tell(self.report(&heading(error), error.position, error.help.as_deref(), &error.fixes));
    }

    fn report(&mut self, heading: &str, at: Position, help: Option<&str>, fixes: &[Fix]) -> String {
        let number = at.line.to_string();
        let margin = " ".repeat(number.len());
        let excerpt = self.excerpts.at(at.range);
        let mut lines: Vec<String> = heading.lines().map(str::to_owned).collect();
        lines.extend([
            format!("{margin}--> {}:{}:{}", self.name, at.line, at.column),
            format!("{number} | {}", excerpt.line),
            format!("{margin} | {}", excerpt.underline),
        ]);
        lines.extend(help.map(|help| format!("{margin} = help: {help}")));
        lines.extend(fixes.iter().map(|fix| format!("{margin} = fix: {}", fix.title)));
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
    }
}

fn heading(error: &Error) -> String {
    let label = error.code.as_deref().unwrap_or(match error.kind {
        ErrorKind::Rejected => "rejected",
        ErrorKind::NotSimulated => "not_simulated",
        ErrorKind::Limit => "limit",
        ErrorKind::Internal => "internal",
    });
    format!("error[{label}]: {}", error.message)
}
