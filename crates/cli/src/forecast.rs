//! `lagline preview` and `lagline tune`: what a change would do to the account that a script makes.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Args;
use lagline_views::{
    Effect, Impact, Millis, Request, Response, TableImpact, Trial, Tuning, TuningPlan,
};

use crate::{
    BadUsage, STATEMENT_FAILED,
    arguments::Format,
    excerpt::printable,
    printer::Printer,
    script,
    subject::{AnswerFormat, Subject},
    table, tell,
};

const MODEL: &str = "Times and credits are Lagline's model, not measurements of Snowflake.";

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    subject: Subject,
    /// The statements to try, or a new version of FILE
    change: PathBuf,
    /// Leave out the statements that FILE has run already
    #[arg(long)]
    changed_only: bool,
}

#[derive(Args)]
pub struct Tune {
    #[command(flatten)]
    subject: Subject,
    /// How long each alternative runs
    #[arg(long = "for", value_name = "DURATION", default_value_t = TuningPlan::default().duration)]
    duration: String,
    /// The dynamic table to tune [default: all that have a target lag]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Target lags to try
    #[arg(long, value_delimiter = ',', num_args = 0..=1, default_values_t = TuningPlan::default().lags)]
    lags: Vec<String>,
    /// Warehouse sizes to try
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<String>,
    /// Refresh modes to try
    #[arg(long, value_delimiter = ',')]
    modes: Vec<String>,
    /// Seconds of AUTO_SUSPEND to try
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', num_args = 0..=1, default_values_t = TuningPlan::default().auto_suspends)]
    auto_suspends: Vec<u32>,
}

impl Preview {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let Self { subject, change, changed_only } = self;
        let change = script::read(&change, subject.account.script_bytes())?;
        let request = Request::Preview { script: change.text.clone(), changed_only };
        let Some(Response::Impact(mut impact)) = subject.ask(request)? else {
            return Ok(STATEMENT_FAILED.into());
        };
        let fails = impact.tables.iter().any(|table| table.effect <= Effect::UpstreamFails);
        let status = if fails || !impact.errors.is_empty() { STATEMENT_FAILED } else { 0 };
        if subject.format == AnswerFormat::Json {
            impact.errors.iter_mut().for_each(|error| change.place_error(error));
        }
        let mut printer = Printer::new(Format::Table, &change);
        Ok(subject.print(&impact, status, |impact| write_impact(impact, &mut printer)))
    }
}

impl Tune {
    pub fn run(self) -> Result<ExitCode, BadUsage> {
        let Self { subject, duration, table, lags, sizes, modes, auto_suspends } = self;
        let plan = Some(TuningPlan { duration, table, lags, sizes, modes, auto_suspends });
        let Some(Response::Tuning(tuning)) =
            subject.ask(Request::Tune { plan, max_events: None })?
        else {
            return Ok(STATEMENT_FAILED.into());
        };
        Ok(subject.print(&tuning, 0, write_tuning))
    }
}

fn write_impact(impact: &Impact, printer: &mut Printer) -> io::Result<()> {
    impact.errors.iter().for_each(|error| printer.print_error(error));
    let count = |rows: Option<u64>| rows.map_or("-".into(), |rows| rows.to_string());
    let row = |table: &TableImpact| {
        vec![
            table.qualified_name.clone(),
            table.effect.words().into(),
            format!("{} -> {}", count(table.rows_before), count(table.rows_after)),
            seconds(table.duration),
            format!("{:.4}", table.credits),
            [table.losses(), table.notes()].concat().join("\n"),
        ]
    };
    let out = &mut io::stdout().lock();
    let header = ["Table", "Effect", "Rows", "Seconds", "Credits", "Notes"];
    table::write_text(out, &header, impact.tables.iter().map(row))?;
    let Impact { settles_in, credits, credits_unchanged, .. } = impact;
    writeln!(
        out,
        "It settles in {} seconds, and the account uses {credits:.4} credits meanwhile, against \
         {credits_unchanged:.4} without the change.\n{MODEL}",
        seconds(*settles_in)
    )
}

fn write_tuning(tuning: &Tuning) -> io::Result<()> {
    let row = |trial: &Trial| match &trial.error {
        Some(error) => vec![String::new(), format!("{}\n{error}", trial.label)],
        None => vec![
            if trial.is_best { "*" } else { "" }.into(),
            trial.label.clone(),
            format!("{:.2}", trial.credits),
            seconds(trial.mean_lag),
            seconds(trial.peak_lag),
            format!("{:.1}%", trial.within_target * 100.0),
            trial.refreshes.failed.to_string(),
        ],
    };
    let out = &mut io::stdout().lock();
    let header =
        ["Best", "Settings", "Credits", "Mean lag (s)", "Peak lag (s)", "On target", "Failures"];
    table::write_text(out, &header, tuning.trials.iter().map(row))?;
    writeln!(out, "{MODEL}")?;
    tuning.caveats.iter().for_each(|caveat| tell(printable(&format!("note: {caveat}"))));
    let mut best = tuning.trials.iter().filter(|trial| trial.is_best && !trial.sql.is_empty());
    best.try_for_each(|trial| {
        writeln!(out, "\n-- {}", trial.label)?;
        trial.sql.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
    })
}

fn seconds(length: Millis) -> String {
    format!("{:.1}", length as f64 / 1000.0)
}
