//! `lagline check`: the findings in scripts, for people or for CI.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use lagline_views::{CheckMode, Finding, Report};
use serde::Serialize;

use crate::{
    BadUsage,
    arguments::{Account, Format},
    engine,
    excerpt::printable,
    printer::{Printer, write_json},
    script::{self, Script},
    stop_writing, tell,
};

const HAS_FINDINGS: u8 = 1;

#[derive(Args)]
pub struct Check {
    /// The scripts, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How to print findings
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
    /// Run the files in order in one account, and not each in its own
    #[arg(long)]
    together: bool,
    /// Report what a script uses but never creates, instead of assuming that it exists
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    account: Account,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Style {
    #[value(alias = "table")]
    Text,
    Json,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

impl Check {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let read = |path: &PathBuf| script::read_verbatim(path, self.account.script_bytes());
        let scripts = self.files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let mode = if self.standalone { CheckMode::Standalone } else { CheckMode::Deployment };
        let (engine, mut count) = (engine(&self.account)?, 0);
        for group in scripts.chunks(if self.together { scripts.len() } else { 1 }) {
            let texts: Vec<_> = group.iter().map(|script| script.text.as_str()).collect();
            let reports = engine.check(&texts, mode).map_err(|error| BadUsage(error.message))?;
            for (script, report) in group.iter().zip(reports) {
                count += report.findings.len();
                self.print(script, &report).unwrap_or_else(|e| stop_writing(&e, HAS_FINDINGS));
            }
        }
        if self.format == Style::Text {
            let plural = |count| if count == 1 { "" } else { "s" };
            let files = scripts.len();
            tell(format_args!(
                "{count} finding{} in {files} file{}.",
                plural(count),
                plural(files)
            ));
        }
        Ok(ExitCode::from(if count == 0 { 0 } else { HAS_FINDINGS }))
    }

    fn print(&self, script: &Script, report: &Report) -> io::Result<()> {
        let name = &script.name;
        for caveat in &report.caveats {
            tell(printable(&format!("note: {name}:{}: {}", caveat.position.line, caveat.message)));
        }
        let mut printer = Printer::new(Format::Table, script);
        report.findings.iter().try_for_each(|finding| match self.format {
            Style::Text => writeln!(io::stdout(), "{}\n", printer.describe(finding)),
            Style::Json => write_json(&Line { file: name, finding }),
        })
    }
}
