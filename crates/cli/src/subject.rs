//! The account that a question is about: a script, run without printing its results.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use clap::{Args, ValueEnum};
use lagline_account::Engine;
use lagline_views::{Outcome, Request, Response};
use serde::Serialize;

use crate::{
    BadUsage,
    arguments::{Account, Format},
    engine,
    printer::Printer,
    script,
};

#[derive(Args)]
pub struct Subject {
    /// The script that makes the account, or - for standard input
    pub file: PathBuf,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t = AnswerFormat::Table)]
    pub format: AnswerFormat,
    #[command(flatten)]
    pub account: Account,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum AnswerFormat {
    Table,
    Json,
}

impl Subject {
    /// `None` if a statement failed, which has then been reported.
    pub fn engine(&self) -> Result<Option<Engine>, BadUsage> {
        let mut engine = engine(&self.account)?;
        let script = script::read(&self.file, self.account.script_bytes())?;
        let mut failure = None;
        engine.run_each(&script.text, false, &mut |outcome: Outcome| failure = outcome.error);
        let Some(error) = failure else { return Ok(Some(engine)) };
        Printer::new(Format::Table, &script.name, &script.text).print_error(&error);
        Ok(None)
    }

    /// `None` if a statement failed. A question that the engine refuses is bad usage.
    pub fn ask(&self, request: Request) -> Result<Option<Response>, BadUsage> {
        match self.engine()?.map(|mut engine| engine.handle(request)) {
            Some(Response::Failed(error)) => Err(BadUsage(
                [error.message].into_iter().chain(error.help).collect::<Vec<_>>().join(" "),
            )),
            response => Ok(response),
        }
    }
}

/// On one line.
pub fn write_json(answer: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(answer)?)
}
