//! What each operator did during a refresh: exact counts, and a capped sample of the rows.
//!
//! The step-through shows this record of the real run, never a re-enactment.

mod sample;
mod wording;

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Span};
use lagline_storage::{Snapshot, Writes};
use lagline_value::Row;

pub use self::sample::{Edit, Sample};
use crate::{
    Column, Source,
    plan::{Op, Plan},
};

/// The steps from the sources to the merge or the failure, in the order in which they ran.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub kind: StepKind,
    pub title: String,
    pub sentence: String,
    /// In the statement that defines the table.
    pub span: Option<Span>,
    /// Rows in, then rows out, each with a label.
    pub samples: Vec<(&'static str, Rc<Sample>)>,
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
    /// The rows that a filter still running has dropped.
    dropped: Vec<(*const Plan, Sample)>,
    /// The first row on which an expression failed.
    offender: Option<Sample>,
}

/// How an operator was run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    Rows,
    Changes,
}

impl Recorder {
    pub fn finish(self) -> Trace {
        Trace { steps: self.steps }
    }

    pub fn operator(&mut self, plan: &Plan, output: Sample, pass: Pass, sources: &[Source]) {
        let inputs: Vec<_> =
            plan.inputs.iter().filter_map(|i| take(&mut self.outputs, i)).collect();
        let dropped = take(&mut self.dropped, plan).map(Rc::new);
        let output = Rc::new(output);
        self.outputs.push((plan, Rc::clone(&output)));

        let is_first_frozen = || !self.steps.iter().any(|step| step.kind == StepKind::Frozen);
        let kind = match plan.op {
            Op::Scan(_) => StepKind::Source,
            // The output's own filter has nothing to add once a copy nearer the scans has run.
            Op::Frozen { .. } if dropped.is_none() && !is_first_frozen() => return,
            Op::Frozen { .. } => StepKind::Frozen,
            _ => StepKind::Operator,
        };
        let facts =
            wording::Facts { inputs: &inputs, output: &output, dropped: dropped.as_deref() };
        let (title, sentence) = wording::describe(plan, &facts, pass, sources);

        let mut samples: Vec<_> = match (&plan.op, dropped) {
            (Op::Frozen { .. }, Some(dropped)) => vec![("Skipped", dropped)],
            (Op::Filter(_), Some(dropped)) => vec![("Dropped", dropped)],
            (Op::Join(_) | Op::AsOf(_), _) => ["Left", "Right"].into_iter().zip(inputs).collect(),
            _ => inputs.into_iter().map(|input| ("In", input)).collect(),
        };
        let label = match (kind, pass) {
            (StepKind::Source, Pass::Changes) => "Changes",
            (StepKind::Source, Pass::Rows) => "Rows",
            _ => "Out",
        };
        samples.push((label, output));
        let span = Some(plan.span).filter(|span| !span.is_empty());
        self.steps.push(Step { kind, title, sentence, span, samples });
    }

    /// Notes a row, or a change, that the filter `plan` did not let through.
    pub fn dropped(&mut self, plan: &Plan, edit: Edit) {
        match self.dropped.iter_mut().find(|(filter, _)| std::ptr::eq(*filter, plan)) {
            Some((_, sample)) => sample.push(edit),
            None => self.dropped.push((plan, Sample::of(&plan.columns, [edit]))),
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
        writes.insert.iter().for_each(|row| sample.push(Edit::Added(Row::clone(row))));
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
        let samples = sample.into_iter().map(|(label, sample)| (label, Rc::new(sample))).collect();
        self.steps.push(Step { kind, title: title.to_owned(), sentence, span, samples });
    }
}

fn take<T>(entries: &mut Vec<(*const Plan, T)>, plan: &Plan) -> Option<T> {
    let position = entries.iter().rposition(|(key, _)| std::ptr::eq(*key, plan))?;
    Some(entries.remove(position).1)
}
