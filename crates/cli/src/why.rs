//! `lagline why`: runs a script, then explains how one of its tables has ended up.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use lagline_account::Engine;
use lagline_views::{Outcome, Request, Response, Staleness};

use crate::{
    BadUsage, STATEMENT_FAILED,
    arguments::{self, Account},
    engine,
    excerpt::printable,
    printer::Printer,
    script, stop_writing,
};

#[derive(Args)]
pub struct Why {
    /// The script, or - for standard input
    file: PathBuf,
    /// The dynamic table to explain, as SQL would name it
    #[arg(long, value_name = "NAME")]
    table: String,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Go on after a statement fails
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    account: Account,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
}

pub fn run(why: &Why) -> Result<ExitCode, BadUsage> {
    let mut engine = engine(&why.account)?;
    let status = run_quietly(&mut engine, why)?;
    if status != 0 && !why.keep_going {
        return Ok(ExitCode::from(status));
    }
    let staleness = match engine.handle(Request::WhyStale { table: why.table.clone(), at: None }) {
        Response::Staleness(staleness) => staleness,
        Response::Failed(error) => return Err(BadUsage(printable(&error.message))),
        _ => unreachable!("WhyStale gives Staleness"),
    };
    print(&staleness, why.format).unwrap_or_else(|error| stop_writing(&error, status));
    Ok(ExitCode::from(status))
}

/// Runs the script, and prints only its errors. Gives the exit status so far.
fn run_quietly(engine: &mut Engine, why: &Why) -> Result<u8, BadUsage> {
    let script = script::read(&why.file, why.account.script_bytes())?;
    let mut printer = Printer::new(arguments::Format::Table, &script.name, &script.text);
    let mut status = 0;
    engine.run_each(&script.text, why.keep_going, &mut |outcome| {
        if !outcome.ok {
            status = STATEMENT_FAILED;
            let failure = Outcome { notices: vec![], ..outcome };
            printer.print(&failure).unwrap_or_else(|error| stop_writing(&error, status));
        }
    });
    Ok(status)
}

fn print(staleness: &Staleness, format: Format) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if format == Format::Json {
        serde_json::to_writer(&mut out, staleness)?;
        return writeln!(out);
    }
    let mut lines = vec![staleness.summary.clone()];
    for (number, cause) in (1..).zip(&staleness.causes) {
        lines.push(format!("{number}. {}", cause.sentence.replace('\n', " ")));
        for cure in &cause.cures {
            lines.push(format!("   {}:", cure.title));
            lines.extend(cure.sql.lines().map(|line| format!("     {line}")));
        }
    }
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}
