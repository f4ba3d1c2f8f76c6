//! `lagline why`: runs a script, then explains how one of its tables has ended up.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Args;
use lagline_views::{Request, Response, Staleness};

use crate::{BadUsage, STATEMENT_FAILED, excerpt::printable, subject::Subject};

#[derive(Args)]
pub struct Why {
    #[command(flatten)]
    subject: Subject,
    /// The dynamic table to explain, as SQL would name it
    #[arg(long, value_name = "NAME")]
    table: String,
    /// Trace the rows that match this SQL back to their sources, instead of explaining staleness
    #[arg(long, value_name = "PREDICATE", allow_hyphen_values = true)]
    row: Option<String>,
    /// With --row, the most rows to show of each table
    #[arg(long, value_name = "N", default_value_t = 50, requires = "row")]
    limit: u32,
}

impl Why {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let Self { subject, table, row, limit } = self;
        if let Some(predicate) = row {
            return crate::why_row::run(&subject, table, predicate, limit);
        }
        let request = Request::WhyStale { table, at: None };
        let Some(Response::Staleness(staleness)) = subject.ask(request)? else {
            return Ok(STATEMENT_FAILED.into());
        };
        Ok(subject.print(&staleness, 0, write_chain))
    }
}

fn write_chain(staleness: &Staleness) -> io::Result<()> {
    let mut lines = vec![staleness.summary.clone()];
    for (number, cause) in (1..).zip(&staleness.causes) {
        lines.push(format!("{number}. {}", cause.sentence.replace('\n', " ")));
        for cure in &cause.cures {
            lines.push(format!("   {}:", cure.title));
            lines.extend(cure.sql.lines().map(|line| format!("     {line}")));
        }
    }
    let mut out = io::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
