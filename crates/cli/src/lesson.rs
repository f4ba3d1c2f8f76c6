//! `lagline lesson check`: plays lessons with their own solutions, and prints what is wrong.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Subcommand;
use lagline_engine::Engine;
use lagline_lesson::{Lesson, MAX_BYTES, Problem, Severity};
use lagline_views::Options;

use crate::{
    BadUsage, STATEMENT_FAILED,
    excerpt::printable,
    script::{self, Script},
    stop_writing,
};

#[derive(Subcommand)]
pub enum Command {
    /// Verify that each lesson can be solved, and that its answers are right and its wrong ones are refused
    Check {
        /// Lessons in Markdown, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let Self::Check { files, strict } = self;
        let mut engine =
            Engine::new(&Options::default()).map_err(|error| BadUsage(error.message))?;
        let mut status = 0;
        for path in files {
            let file = script::read(&path, MAX_BYTES as u64)?;
            let problems = match Lesson::parse(&file.text) {
                Ok(lesson) => lagline_lesson::check(&lesson, &mut |request| engine.handle(request)),
                Err(problem) => vec![problem],
            };
            if problems.iter().any(|problem| strict || problem.severity == Severity::Error) {
                status = STATEMENT_FAILED;
            }
            report(&file, &problems).unwrap_or_else(|error| stop_writing(&error, status));
        }
        Ok(ExitCode::from(status))
    }
}

/// In the form that editors and CI logs turn into links.
fn report(file: &Script, problems: &[Problem]) -> io::Result<()> {
    let (mut out, name) = (io::stdout().lock(), printable(&file.name));
    if problems.is_empty() {
        return writeln!(out, "{name}: ok");
    }
    for Problem { severity, line, message } in problems {
        let label = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        writeln!(out, "{name}:{line}: {label}: {}", printable(message))?;
    }
    Ok(())
}
