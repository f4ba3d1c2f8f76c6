//! `lagline export`: runs a script, and writes out the account that it made.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use lagline_views::{ExportFormat, Request, Response, TextFile};

use crate::{
    BadUsage, STATEMENT_FAILED,
    arguments::Account,
    excerpt::printable,
    stop_writing,
    subject::{AnswerFormat, Subject},
    tell,
};

#[derive(Args)]
pub struct Export {
    /// The script that makes the account, or - for standard input
    file: PathBuf,
    /// A deployment script for Snowflake, or a dbt project
    #[arg(long = "as", value_enum, default_value_t = Form::Sql)]
    form: Form,
    /// The file for a script [default: standard output], or a new or empty folder for a project
    #[arg(long, value_name = "PATH", required_if_eq("form", "dbt"))]
    out: Option<PathBuf>,
    #[command(flatten)]
    account: Account,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    Sql,
    Dbt,
}

impl Export {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let Self { file, form, out, account } = self;
        out.iter().try_for_each(|out| check_destination(out, form, &file))?;
        let format = if form == Form::Sql { ExportFormat::Sql } else { ExportFormat::Dbt };
        let subject = Subject { file, format: AnswerFormat::Table, account };
        let Some(Response::Export(export)) = subject.ask(Request::Export(format))? else {
            return Ok(ExitCode::from(STATEMENT_FAILED));
        };
        for TextFile { path, text } in &export.files {
            match &out {
                Some(out) if form == Form::Dbt => write(&out.join(path), text)?,
                Some(out) => write(out, text)?,
                None => write!(io::stdout(), "{text}").unwrap_or_else(|it| stop_writing(&it, 0)),
            }
        }
        export.notes.iter().for_each(|note| tell(format_args!("note: {}", printable(note))));
        Ok(ExitCode::SUCCESS)
    }
}

/// Refuses to write over the script itself, or into a project that is there already.
fn check_destination(out: &Path, form: Form, script: &Path) -> Result<(), BadUsage> {
    let problem = match form {
        Form::Dbt if fs::read_dir(out).is_ok_and(|mut files| files.next().is_some()) => {
            "is not empty"
        }
        _ if out
            .canonicalize()
            .is_ok_and(|out| script.canonicalize().is_ok_and(|it| it == out)) =>
        {
            "is the script itself"
        }
        _ => return Ok(()),
    };
    Err(BadUsage(format!("{} {problem}. Choose another --out.", out.display())))
}

fn write(path: &Path, text: &str) -> Result<(), BadUsage> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|error| BadUsage(format!("cannot write {}: {error}", path.display())))
}
