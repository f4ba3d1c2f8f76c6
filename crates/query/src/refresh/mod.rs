//! Computes one refresh of a dynamic table: from snapshots of its inputs to writes against it.

mod merge;

use std::rc::Rc;

use chrono::NaiveDateTime;
use lagline_diagnostic::Result;
use lagline_functions::Context;
use lagline_storage::{Snapshot, Version, Writes};

use self::merge::RowIndex;
use crate::{
    FrozenRegion, Query, Runtime, Trace, Work,
    cost::Upkeep,
    operators::{self, Dataflow},
    plan::{Op, Plan, Traits},
    run::Run,
    trace::Edit,
};

/// What every refresh is given.
#[derive(Clone, Copy)]
pub struct RefreshInputs<'a> {
    /// Its clock is the refresh's data timestamp.
    pub runtime: &'a dyn Runtime,
    /// One for each of the query's sources, as of the data timestamp.
    pub inputs: &'a [Snapshot],
    /// The dynamic table as it stands, in the query's columns.
    pub target: &'a Snapshot,
    /// Without it the [`Trace`] has no steps, and all else is the same.
    pub is_traced: bool,
}

/// What the last successful refresh read.
#[derive(Debug, Clone, Copy)]
pub struct Previous<'a> {
    pub data_timestamp: NaiveDateTime,
    /// One for each of the query's sources. Their columns may since have changed.
    pub inputs: &'a [Snapshot],
}

/// A failure is part of the outcome, because it too has work to bill and a trace to show.
#[derive(Debug)]
pub struct Refreshed {
    pub writes: Result<Writes>,
    pub work: Work,
    pub trace: Trace,
}

impl Refreshed {
    pub(crate) fn new(writes: Result<Writes>, target: &Snapshot, run: &Run) -> Self {
        let work = match &writes {
            Ok(writes) => run.meter.work() + Work::of_writes(writes, target),
            Err(error) => {
                run.trace(|trace| trace.failed(error));
                run.work_of_failure()
            }
        };
        Self { writes, work: work.over(run.snapshots), trace: run.take_trace() }
    }
}

/// Refreshes one definition, and keeps its operators' state between refreshes.
///
/// That state is only a cache, stamped with the inputs it stands for and rebuilt on a mismatch. So
/// a refresh may be abandoned, repeated or replayed on a new `Maintainer`, with the same outcome.
#[derive(Debug)]
pub struct Maintainer {
    query: Rc<Query>,
    region: Option<Rc<FrozenRegion>>,
    /// The query's plan with the frozen region filtered out of it, if there is one.
    active: Option<Plan>,
    incremental: bool,
    kept: Option<Kept>,
    index: RowIndex,
}

#[derive(Debug)]
struct Kept {
    dataflow: Dataflow,
    versions: Vec<Version>,
    /// The clock that the state's filters were last brought up to.
    context: Context,
    /// The clock of the frozen predicate when the state was built.
    frozen_at: Context,
    bytes: u64,
}

impl Maintainer {
    /// `incremental` says whether [`increment`](Self::increment) will follow, so that state is
    /// worth keeping. It needs a query whose verdict allows it.
    pub fn new(query: Rc<Query>, region: Option<Rc<FrozenRegion>>, incremental: bool) -> Self {
        let active = region.as_ref().map(|region| region.exclude_from(query.plan.clone()));
        Self { query, region, active, incremental, kept: None, index: RowIndex::default() }
    }

    /// The memory that the kept state holds, by the engine's own count.
    pub fn bytes(&self) -> u64 {
        self.kept.as_ref().map_or(0, |kept| kept.bytes) + self.index.bytes()
    }

    /// The first refresh: computes every row, whatever the frozen region says.
    pub fn initialize(&mut self, job: RefreshInputs) -> Refreshed {
        self.recompute(job, None)
    }

    /// A full refresh, a reinitialization, or the first refresh over a backfill: keeps the stored
    /// rows that are frozen when the clock reads `frozen_at`, and computes the rest again.
    pub fn rebuild(&mut self, job: RefreshInputs, frozen_at: NaiveDateTime) -> Refreshed {
        let frozen_at = self.region.is_some().then(|| job.runtime.context().at(frozen_at));
        self.recompute(job, frozen_at)
    }

    /// An incremental refresh: sends the changes since `previous` through the operators.
    pub fn increment(&mut self, job: RefreshInputs, previous: Previous) -> Refreshed {
        let before: Vec<Snapshot> = previous
            .inputs
            .iter()
            .zip(job.inputs)
            .map(|(old, new)| old.with_columns_of(new))
            .collect();
        let then = job.runtime.context().at(previous.data_timestamp);
        let query = Rc::clone(&self.query);
        let run = Run::new(job.runtime, query.sources(), job.inputs)
            .since(&before, &then)
            .frozen_at(&then)
            .traceable(job.is_traced);

        let state = run.budget().uncounted(|| self.state_at(job, &before, &then));
        let writes = state.and_then(|mut kept| {
            run.grow_state(kept.bytes.cast_signed())?;
            let plan = self.active.as_ref().unwrap_or(&query.plan);
            let mut upkeep = Upkeep::of(plan);
            let delta = kept.dataflow.step(plan, &mut upkeep, &run.env())?;
            kept.versions = versions(job.inputs);
            kept.context = job.runtime.context().clone();
            kept.bytes = run.state_bytes();
            self.kept = Some(kept);

            let edits = Edit::pair(&delta);
            let writes = self.index.merge(&edits, job.target)?;
            upkeep.merge(&writes, job.target, &run.env());
            run.trace(|trace| trace.merged(query.columns(), edits));
            Ok(writes)
        });
        Refreshed::new(writes, job.target, &run)
    }

    fn active_plan(&self) -> &Plan {
        self.active.as_ref().unwrap_or(&self.query.plan)
    }

    fn recompute(&mut self, job: RefreshInputs, frozen_at: Option<Context>) -> Refreshed {
        self.kept = None;
        let query = Rc::clone(&self.query);
        let now = job.runtime.context();
        let run = Run::new(job.runtime, query.sources(), job.inputs)
            .frozen_at(frozen_at.as_ref().unwrap_or(now))
            .traceable(job.is_traced);
        let plan = if frozen_at.is_some() { self.active_plan() } else { &query.plan };

        // State built without the frozen region would not fit the plan that later refreshes run.
        let keep = self.incremental && frozen_at.is_some() == self.region.is_some();
        let env = run.env();
        let rows = operators::check_size(plan, &env).and_then(|_| match keep {
            true => operators::collect_and_keep(plan, &env).map(|(rows, kept)| (rows, Some(kept))),
            false => operators::collect(plan, &env).map(|rows| (rows, None)),
        });
        let writes = rows.and_then(|(rows, dataflow)| {
            self.kept = dataflow.map(|dataflow| Kept::new(dataflow, job.inputs, &run));
            let insert = rows.into_iter().map(|change| change.row).collect();
            let writes = match (&self.region, &frozen_at) {
                (Some(region), Some(at)) => Writes {
                    insert,
                    delete: region.active_rows(job.target, at)?,
                    ..Writes::default()
                },
                _ => Writes { insert, overwrite: job.target.row_count() > 0, ..Writes::default() },
            };
            run.trace(|trace| trace.replaced(query.columns(), &writes, job.target));
            Ok(writes)
        });
        Refreshed::new(writes, job.target, &run)
    }

    /// The operators' state over `inputs`: the kept one if it fits, or one built anew, uncounted.
    fn state_at(
        &mut self,
        job: RefreshInputs,
        inputs: &[Snapshot],
        then: &Context,
    ) -> Result<Kept> {
        let kept = self.kept.take();
        let plan = self.active_plan();
        let fits = |kept: &Kept| {
            kept.versions == versions(inputs)
                && kept.context.zone == then.zone
                && !self.query.clock_moved(&kept.context, then)
                && !frozen_rows_linger(plan, &kept.frozen_at, then)
        };
        if let Some(kept) = kept.filter(fits) {
            return Ok(kept);
        }
        // A copy, as a context remembers what it has paid for.
        let then = &then.clone();
        let run = Run::new(job.runtime, self.query.sources(), inputs).at(then).frozen_at(then);
        let dataflow = Dataflow::build(plan, &run.env(), &mut |_| Ok(()))?;
        Ok(Kept::new(dataflow, inputs, &run))
    }
}

impl Kept {
    fn new(dataflow: Dataflow, inputs: &[Snapshot], run: &Run) -> Self {
        Self {
            dataflow,
            versions: versions(inputs),
            context: run.context().clone(),
            frozen_at: run.frozen_context().clone(),
            bytes: run.state_bytes(),
        }
    }
}

fn versions(snapshots: &[Snapshot]) -> Vec<Version> {
    snapshots.iter().map(Snapshot::version).collect()
}

/// Whether rows that froze after the state was built could still be reached in it.
///
/// A frozen group or window partition is never touched again, so it may stay. But a join finds its
/// rows from the other side, and a clock filter by their values, and the work would show.
fn frozen_rows_linger(plan: &Plan, built: &Context, now: &Context) -> bool {
    let moved = |node: &Plan| match &node.op {
        Op::Frozen { predicate, .. } => predicate.clock_moved(built, now),
        _ => false,
    };
    plan.any(&|node| match &node.op {
        Op::Join(_) => node.any(&moved),
        Op::Filter(predicate) => predicate.has(Traits::CLOCK) && node.any(&moved),
        _ => false,
    })
}
