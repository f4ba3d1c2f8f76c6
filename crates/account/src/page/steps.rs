//! One refresh, step by step: why it ran, then the trace of its operators.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::Zone;
use lagline_query::{self as query, Edit, Sample, Work};
use lagline_views::{
    Grid, GridRow, Mark, Range, RefreshAction, RefreshState, RefreshTrigger, Step, StepKind,
    StepThrough,
};

use crate::{
    account::Account,
    catalog::{ObjectId, spoken},
    clock::{self, Millis},
    engine::position::Locator,
    objects::dynamic_table::Definition,
    page::{cells, columns},
    refresh::{
        history::Record,
        replay::{Method, Replay},
        track::Track,
    },
};

pub fn steps(account: &Account, id: ObjectId, data_timestamp: Millis) -> Result<StepThrough> {
    let find = |track: &Track| {
        let job = track.jobs.iter().find(|job| job.record.data_timestamp == data_timestamp);
        job.map(|job| job.so_far()).or_else(|| track.history.find(data_timestamp))
    };
    let record = account.scheduler.track(id).and_then(find);
    let record =
        record.ok_or_else(|| Diagnostic::rejected("That refresh is not in the history."))?;
    let definition = &record.revision.table.definition;

    let mut steps =
        vec![plain(StepKind::Why, "Why", format!("{} {}", trigger(&record), action(&record)))];
    match record.replay() {
        Some(replay) => steps.extend(traced(account, replay, definition)),
        None if record.is_idle() => {
            steps.push(plain(StepKind::Source, "Sources", unchanged(&record)))
        }
        None if record.state == RefreshState::Succeeded => {
            let (inserted, deleted) = (record.statistics().inserted, record.statistics().deleted);
            let sentence = format!(
                "It inserted {} and deleted {deleted}. Its rows are no longer kept, to save \
                 memory.",
                rows(inserted)
            );
            steps.push(plain(StepKind::Merge, "Merge", sentence));
        }
        None => {}
    }
    // A refresh can also fail before its operators run, or after.
    if let Some(error) =
        record.error().filter(|_| steps.iter().all(|step| step.kind != StepKind::Failure))
    {
        steps.retain(|step| step.kind != StepKind::Merge);
        let (message, help) =
            (error.message.replace('\n', " "), error.help.as_deref().unwrap_or_default());
        let sentence =
            format!("{}. The refresh wrote nothing. {help}", message.trim_end_matches('.'));
        let sql = error.span.and_then(|span| range(definition, span));
        steps.push(Step { sql, ..plain(StepKind::Failure, "Failed", sentence.trim_end().into()) });
    }
    Ok(StepThrough { refresh: record.view(), definition: definition.text.to_string(), steps })
}

fn plain(kind: StepKind, title: &str, sentence: String) -> Step {
    Step { kind, title: title.into(), sentence, sql: None, grids: vec![] }
}

fn range(definition: &Definition, span: Span) -> Option<Range> {
    definition.local(span).map(|span| Locator::new(&definition.text).range(span))
}

fn rows(count: u64) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

fn trigger(record: &Record) -> String {
    let (name, table) = (spoken(&record.revision.path.name), &record.revision.table);
    match (record.trigger, table.fixed_lag()) {
        (RefreshTrigger::Scheduled, Some(lag)) => {
            format!("Scheduled to keep {name} within {}.", clock::describe(lag))
        }
        (RefreshTrigger::Scheduled, None) => {
            format!("Scheduled because a dynamic table downstream of {name} is due.")
        }
        (RefreshTrigger::Manual, _) => {
            format!("A manual refresh of {name}, or of a table that reads it, asked for it.")
        }
        (RefreshTrigger::Creation, _) if record.previous.is_none() => {
            format!("CREATE fills {name} before it returns.")
        }
        (RefreshTrigger::Creation, _) => format!(
            "A table that reads {name} was being created, and needs it at the same data timestamp."
        ),
    }
}

fn action(record: &Record) -> String {
    let (table, reason) = (&record.revision.table, record.reason().unwrap_or_default());
    let scope =
        if table.region.is_some() { "every row outside the frozen region" } else { "every row" };
    match (record.state, record.action) {
        (RefreshState::Scheduled, _) => "It is waiting for the tables that it reads.".into(),
        (RefreshState::Executing, _) => {
            "It is still running; readers see the old rows until it ends.".into()
        }
        (RefreshState::Skipped, _) => {
            format!("It was skipped, and the next refresh covers the gap. {reason}")
        }
        (RefreshState::Cancelled, _) => format!("It was cancelled. {reason}"),
        (RefreshState::UpstreamFailed, _) => {
            format!("It did not run, and the table keeps its rows. {reason}")
        }
        (_, RefreshAction::NoData) => "There was nothing to do: NO_DATA.".into(),
        _ if record.previous.is_none() => match (&table.backfill_from, &table.region) {
            (None, _) => "As the first refresh, it reads every row of its sources.".into(),
            (Some(source), None) => format!("It starts with the rows of {}.", spoken(&source.name)),
            (Some(source), Some(_)) => format!(
                "It takes the frozen rows from {} without copying them, and computes the rest.",
                spoken(&source.name)
            ),
        },
        (_, RefreshAction::Incremental) => {
            "It is INCREMENTAL: only what changed goes through the query.".into()
        }
        (_, RefreshAction::CustomIncremental) => "It runs the statement in REFRESH USING.".into(),
        (_, RefreshAction::Reinitialize) => {
            format!("It must REINITIALIZE, computing {scope} again. {reason}")
        }
        (_, RefreshAction::Full) => {
            let because =
                table.mode_reason.as_ref().map(|obstacle| format!(" {}", obstacle.reason));
            format!("It is FULL: {scope} is computed again.{}", because.unwrap_or_default())
        }
    }
}

fn unchanged(record: &Record) -> String {
    let names: Vec<_> = record.revision.table.reads.iter().map(|read| spoken(&read.name)).collect();
    let names = if names.is_empty() { "its sources".into() } else { names.join(" or ") };
    format!(
        "Nothing changed in {names} since the last refresh. The data timestamp moves on, and no \
         warehouse runs."
    )
}

fn traced(account: &Account, replay: &Rc<Replay>, definition: &Definition) -> Vec<Step> {
    let (traced, zone) = (account.trace_of(replay), account.zone());
    let convert = |step: &query::Step| {
        let kind = match step.kind {
            query::StepKind::Source => StepKind::Source,
            query::StepKind::Operator => StepKind::Operator,
            query::StepKind::Frozen => StepKind::Frozen,
            query::StepKind::Merge => StepKind::Merge,
            query::StepKind::Failure => StepKind::Failure,
        };
        let reading =
            if kind == StepKind::Merge { reading(replay, traced.work) } else { String::new() };
        let is_skipped = |label| kind == StepKind::Frozen && label == "Skipped";
        Step {
            kind,
            title: step.title.clone(),
            sentence: format!("{}{reading}", step.sentence),
            sql: step.span.and_then(|span| range(definition, span)),
            grids: step
                .samples
                .iter()
                .map(|&(label, ref sample)| grid(label, sample, is_skipped(label), &zone))
                .collect(),
        }
    };
    traced.trace.steps.iter().map(convert).collect()
}

/// What the refresh read, beside what reading every source would.
fn reading(replay: &Replay, work: Work) -> String {
    let all: u64 = replay.frontier.inputs.iter().map(|input| input.snapshot.row_count()).sum();
    match replay.method {
        Method::Increment { .. } => {
            format!(" Read {}; a full refresh reads {all}.", rows(work.rows_read))
        }
        _ => format!(" Read {}.", rows(work.rows_read)),
    }
}

fn grid(label: &str, sample: &Sample, frozen: bool, zone: &Zone) -> Grid {
    let row = |edit: &Edit| {
        let (mark, row, before) = match edit {
            Edit::Added(row) => (Mark::Added, row, None),
            Edit::Removed(row) => (Mark::Removed, row, None),
            Edit::Changed { old, new } => (Mark::Changed, new, Some(old)),
        };
        let text = |row| cells(row, &sample.columns, zone);
        GridRow { mark, cells: text(row), before: before.map(|row| text(row)), frozen }
    };
    Grid {
        label: label.into(),
        columns: columns(&sample.columns),
        rows: sample.edits.iter().map(row).collect(),
        total: sample.total(),
    }
}
