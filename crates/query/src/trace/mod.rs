//! What each operator did during a refresh: exact counts, and a capped sample of the rows.
//!
//! The step-through shows this record of the real operators at work, never a re-enactment.

mod sample;
mod wording;

use std::{collections::BTreeMap, rc::Rc};

use lagline_diagnostic::{Diagnostic, Span};
use lagline_storage::{Snapshot, Writes};
use lagline_value::Row;

pub(crate) use self::wording::title;
pub use self::{
    sample::{Edit, Reason, Sample},
    wording::{counted, grouped},
};
use crate::{
    Column,
    operators::Change,
    plan::{Op, Plan},
    run::Run,
};

/// The steps from the sources to the merge or the failure, in the order in which they ran.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// What our operators took from the sources and from their state. It has no price.
    pub rows_read: u64,
    /// Rows that any operator gave, and pairs that a join tried.
    pub rows_processed: u64,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub kind: StepKind,
    pub title: String,
    pub sentence: String,
    /// In the statement that defines the table.
    pub span: Option<Span>,
    /// Rows in, then rows out, then rows dropped, each with a label.
    pub samples: Vec<(String, Rc<Sample>)>,
    /// It reads what has changed in a source, rather than all of it.
    pub reads_changes: bool,
    /// What the cost model has Snowflake read for it, as a sentence.
    pub modelled: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    Source,
    Operator,
    Frozen,
    Merge,
    Failure,
}

/// Builds a [`Trace`] as operators finish.
#[derive(Debug, Default)]
pub(crate) struct Recorder {
    steps: Vec<Step>,
    /// What finished operators gave, until their parents take it.
    outputs: Vec<(*const Plan, Rc<Sample>)>,
    /// The rows of each input that an operator still running has dropped.
    dropped: Vec<(*const Plan, Sample)>,
    /// The first row on which an expression failed.
    offender: Option<Sample>,
}

/// How an operator was run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    Rows,
    Changes,
    /// On rows, until the refresh failed.
    Stopped,
}

impl Recorder {
    pub fn finish(self) -> Vec<Step> {
        self.steps
    }

    /// Adds the cost model's sentence to the operator that has just ended.
    pub fn modelled(&mut self, sentence: String) {
        if let Some(step) = self.steps.last_mut() {
            step.modelled = Some(sentence);
        }
    }

    pub fn operator(&mut self, plan: &Plan, output: Sample, pass: Pass, run: &Run) {
        let inputs = take_each(&mut self.outputs, &plan.inputs);
        let dropped = take_each(&mut self.dropped, &plan.inputs);
        let output = Rc::new(output);
        self.outputs.push((plan, Rc::clone(&output)));

        let is_first_frozen = || !self.steps.iter().any(|step| step.kind == StepKind::Frozen);
        let (kind, reads_changes) = match &plan.op {
            Op::Scan(scan) => {
                let is_changes = run.sources[scan.source].changes.is_some();
                (StepKind::Source, is_changes || pass == Pass::Changes)
            }
            // The output's own filter has nothing to add once a copy nearer the scans has run.
            Op::Frozen { .. } if dropped.is_empty() && !is_first_frozen() => return,
            Op::Frozen { .. } => (StepKind::Frozen, false),
            _ => (StepKind::Operator, false),
        };
        let facts = wording::Facts {
            came: inputs.iter().map(|(_, input)| input.total()).sum(),
            output: &output,
            dropped: dropped.iter().map(|(_, dropped)| dropped.total()).sum(),
        };
        let sentence = wording::describe(plan, &facts, pass, run);

        let label = |word, input| wording::label(word, plan, input, run.sources);
        let inputs = inputs.into_iter().map(|(input, rows)| (label("In", input), rows));
        let (out, lost) = match kind {
            StepKind::Source if reads_changes => ("Changes", ""),
            StepKind::Source => ("Rows", ""),
            StepKind::Frozen => ("Out", "Skipped"),
            _ => ("Out", "Dropped"),
        };
        let dropped = dropped.into_iter().map(|(input, rows)| (label(lost, input), Rc::new(rows)));
        self.steps.push(Step {
            kind,
            title: title(plan, run.sources),
            sentence,
            span: Some(plan.span).filter(|span| !span.is_empty()),
            samples: inputs.chain([(out.to_owned(), output)]).chain(dropped).collect(),
            reads_changes,
            modelled: None,
        });
    }

    /// Notes a row of `input`, or a change to it, that its reader did not let through.
    pub fn dropped(&mut self, input: &Plan, edit: Edit, reason: Reason) {
        let known = self.dropped.iter().position(|(plan, _)| std::ptr::eq(*plan, input));
        let position = known.unwrap_or_else(|| {
            self.dropped.push((input, Sample::of(&input.columns, [])));
            self.dropped.len() - 1
        });
        self.dropped[position].1.push_dropped(edit, reason);
    }

    /// As [`dropped`](Self::dropped). An update has the reason of its new row.
    pub fn dropped_changes(&mut self, input: &Plan, dropped: Vec<(Change, Reason)>) {
        let (changes, reasons): (Vec<_>, Vec<_>) = dropped.into_iter().unzip();
        let key = |change: &Change| (change.id, change.is_addition());
        let reasons: BTreeMap<_, _> = changes.iter().map(key).zip(reasons).collect();
        for (id, edit) in Edit::identified(&changes) {
            if let Some(reason) = reasons.get(&(id, !matches!(edit, Edit::Removed(_)))) {
                self.dropped(input, edit, reason.clone());
            }
        }
    }

    pub fn offender(&mut self, columns: &Rc<[Column]>, row: &Row) {
        self.offender.get_or_insert_with(|| Sample::of(columns, [Edit::Added(Row::clone(row))]));
    }

    pub fn merged(&mut self, columns: &[Column], edits: Vec<Edit>) {
        let sample = Sample::of(&columns.into(), edits);
        self.end(
            StepKind::Merge,
            "Merge",
            wording::merged(&sample),
            None,
            Some(("Written", sample)),
        );
    }

    /// Ends a refresh that computed the table, or its active region, from scratch.
    pub fn replaced(&mut self, columns: &[Column], writes: &Writes, target: &Snapshot) {
        let mut sample = Sample::of(&columns.into(), []);
        let removed =
            if writes.overwrite { target.row_count() } else { writes.delete.len() as u64 };
        let old: Box<dyn Iterator<Item = Row>> = match writes.overwrite {
            true => Box::new(target.rows().map(|(_, row)| row)),
            false => Box::new(writes.delete.iter().filter_map(|&id| target.get(id))),
        };
        sample.edits.extend(old.take(Sample::CAP / 2).map(Edit::Removed));
        sample.removed = removed;
        writes.insert.iter().for_each(|row| sample.add(row));
        let sentence = wording::replaced(&sample, target.row_count() - removed);
        self.end(StepKind::Merge, "Write", sentence, None, Some(("Written", sample)));
    }

    pub fn failed(&mut self, error: &Diagnostic) {
        let sentence =
            format!("{} The refresh wrote nothing.", wording::as_sentence(&error.message));
        let offender = self.offender.take().map(|row| ("Offending row", row));
        self.end(StepKind::Failure, "Failed", sentence, error.span, offender);
    }

    fn end(
        &mut self,
        kind: StepKind,
        title: &str,
        sentence: String,
        span: Option<Span>,
        sample: Option<(&'static str, Sample)>,
    ) {
        let samples = Vec::from_iter(sample.map(|(label, rows)| (label.to_owned(), Rc::new(rows))));
        let title = title.to_owned();
        self.steps.push(Step {
            kind,
            title,
            sentence,
            span,
            samples,
            reads_changes: false,
            modelled: None,
        });
    }
}

/// The entries for those of `plans` that have one, each with its plan's position.
fn take_each<T>(entries: &mut Vec<(*const Plan, T)>, plans: &[Plan]) -> Vec<(usize, T)> {
    let take = |(index, plan): (usize, &Plan)| {
        let position = entries.iter().rposition(|(key, _)| std::ptr::eq(*key, plan))?;
        Some((index, entries.remove(position).1))
    };
    plans.iter().enumerate().filter_map(take).collect()
}
