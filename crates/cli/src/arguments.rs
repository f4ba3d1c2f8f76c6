//! The command's flags. Their comments are its `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use lagline_diagnostic::Limits;
use lagline_syntax::Variables;
use lagline_views::{LimitOptions, Options};

use crate::{check, dbt, export, forecast, lesson, load, stage::Upload, why};

/// A flight simulator for Snowflake Dynamic Tables. With no command, opens a prompt.
#[derive(Parser)]
#[command(name = "lagline", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub account: Account,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run scripts, articles, Markdown or notebooks in a fresh account
    Run(Run),
    /// Run a script, then say why one of its dynamic tables is stale, or why it has a row
    Why(why::Why),
    /// Find what would go wrong in scripts, without data. Exits with 1 if anything is found
    Check(check::Check),
    /// Print or run the statements that dbt would send for a model or a project
    Dbt(dbt::Dbt),
    /// Write out the account that a script makes, for Snowflake or for dbt
    Export(export::Export),
    /// Say what a change would rebuild, break or lose
    Preview(forecast::Preview),
    /// Weigh credits against staleness under other lags and warehouses
    Tune(forecast::Tune),
    /// Work on lessons
    #[command(subcommand)]
    Lesson(lesson::Command),
}

#[derive(Args)]
pub struct Run {
    /// The files, in order, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How to print results
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    /// Go on after a statement fails
    #[arg(long)]
    pub keep_going: bool,
    #[command(flatten)]
    pub account: Account,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

#[derive(Args)]
pub struct Account {
    /// Seed every random function [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The clock's first reading, in UTC [default: 2026-01-05 00:00:00]
    #[arg(long, value_name = "TIMESTAMP")]
    start: Option<String>,
    /// Create a missing database, schema, warehouse, role or stage, grant a missing privilege, and
    /// try again. Hold a statement back until what it needs is created
    #[arg(long)]
    pub fix: bool,
    /// As --fix, and also draft missing tables, stand in for functions that cannot run, and put
    /// made-up rows into the source tables that a file leaves empty
    #[arg(long)]
    pub sample: bool,
    /// The value of a template variable: &{NAME}, ${NAME}, <% NAME %> or {{ NAME }}. May be repeated
    #[arg(long = "var", short = 'D', value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// Put a folder's files in a stage, which the script may create later. May be repeated
    #[arg(long, value_name = "NAME=DIR")]
    pub stage: Vec<Upload>,
    #[command(flatten)]
    pub loads: load::Loads,
    /// The largest statement, such as 8MB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_statement_size: Option<u64>,
    /// The largest script
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_script_size: Option<u64>,
    /// The most memory held, by the engine's own count
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_memory: Option<u64>,
    /// The most work for one statement or wait; a billion units take about a second
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_work: Option<u64>,
    /// The most rows that one statement may process
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_rows_processed: Option<u64>,
    /// The most events that do work during one wait
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_wait_events: Option<u64>,
    /// The longest wait, in days
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_wait_days: Option<u64>,
    /// The most dynamic tables
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_dynamic_tables: Option<u64>,
}

impl Account {
    pub fn options(&self) -> Options {
        let limits = LimitOptions {
            statement_bytes: self.max_statement_size,
            script_bytes: self.max_script_size,
            memory_bytes: self.max_memory,
            rows: self.max_rows_processed,
            wait_events: self.max_wait_events,
            wait_days: self.max_wait_days,
            dynamic_tables: self.max_dynamic_tables,
            work: self.max_work,
        };
        Options { seed: self.seed, start: self.start.clone(), limits }
    }

    pub fn variables(&self) -> Variables {
        self.variables.iter().cloned().collect()
    }

    pub fn script_bytes(&self) -> u64 {
        self.max_script_size.unwrap_or(Limits::default().script_bytes)
    }
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = pair.ok_or("write NAME=VALUE")?;
    Ok((name.trim().to_ascii_lowercase(), value.into()))
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let units = [("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];
    let scaled =
        units.into_iter().find_map(|(unit, bytes)| Some((text.strip_suffix(unit)?, bytes)));
    let (count, bytes) = scaled.unwrap_or((&text, 1));
    let count = count.trim().parse::<u64>().ok();
    count.and_then(|count| count.checked_mul(bytes)).ok_or("write whole bytes, KB, MB or GB")
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn a_size_has_an_optional_unit_and_cannot_overflow() {
        assert_eq!([size("12"), size("8mb"), size("2 GB")], [Ok(12), Ok(8 << 20), Ok(2 << 30)]);
        assert!(["", "MB", "-1", "1.5GB", "99999999999999GB"].iter().all(|it| size(it).is_err()));
    }
}
