//! Everything that one refresh's computation depends on, so that it can be run again.
//!
//! The refresh itself is the first run of its [`Replay`]. A later one, for the step-through, goes
//! through the same operators and so gives the same trace. So the first need not record one.

use std::{cell::OnceCell, rc::Rc};

use lagline_archive::{As, Shared};
use lagline_catalog::{
    clock,
    sequence::{Counters, Draws},
};
use lagline_diagnostic::{Limits, WorkBudget};
use lagline_query::{Maintainer, Previous, RefreshInputs, Refreshed, Trace, Work};
use lagline_storage::{Snapshot, Writes};
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

use crate::scheduler::{frontier::Frontier, program::Plan, runtime::RefreshRuntime};

/// The rows that a full refresh may process when it is run only to be compared with.
const COMPARISON_ROWS: u64 = 5_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Replay {
    #[serde(with = "As::<Shared>")]
    pub frontier: Rc<Frontier>,
    pub method: Method,
    /// The table's mode is one that keeps operator state.
    pub is_maintained: bool,
    pub data_timestamp: Millis,
    /// One for each source of the program.
    pub inputs: Vec<Snapshot>,
    /// The table before the refresh.
    pub target: Snapshot,
    pub seed: u64,
    pub counters: Counters,
    pub limits: Limits,
    /// How many rows each stood for, in the cost model.
    pub data_scale: u64,
    /// About how much memory only this keeps alive.
    pub bytes: u64,
}

impl Replay {
    fn runtime(&self, limits: Limits, budget: WorkBudget) -> RefreshRuntime<'_> {
        let context =
            self.frontier.binding.definition.seeded_context(self.data_timestamp, self.seed);
        RefreshRuntime::new(context.charged_to(budget), limits, &self.counters)
    }

    fn job<'a>(&'a self, runtime: &'a RefreshRuntime, is_traced: bool) -> RefreshInputs<'a> {
        RefreshInputs { runtime, inputs: &self.inputs, target: &self.target, is_traced }
    }

    /// Runs it from nothing, drawing from no sequence of the account's.
    pub fn run_again(&self) -> Refreshed {
        self.run(&mut None, WorkBudget::new(self.limits.work), true).0
    }

    /// What a full refresh does with the same inputs, if this one was incremental and that is quick
    /// to find out.
    fn work_in_full(&self) -> Option<Work> {
        let Method::Increment { since, .. } = self.method else { return None };
        let binding = &self.frontier.binding;
        let limits = Limits { rows: self.limits.rows.min(COMPARISON_ROWS), ..self.limits };
        let runtime = self.runtime(limits, WorkBudget::new(limits.work));
        let job = self.job(&runtime, false);
        let mut full = Maintainer::new(binding.query()?.clone(), binding.untouched.clone(), false);
        let Refreshed { writes, work, .. } = full.rebuild(job, clock::to_utc(since));
        writes.is_ok().then_some(work)
    }

    /// A query runs on `kept`, which is made if it is `None`.
    pub fn run(
        &self,
        kept: &mut Option<Maintainer>,
        budget: WorkBudget,
        is_traced: bool,
    ) -> (Refreshed, Draws) {
        let runtime = self.runtime(self.limits, budget);
        (self.run_on(self.job(&runtime, is_traced), kept), runtime.into_draws())
    }

    fn run_on(&self, job: RefreshInputs, kept: &mut Option<Maintainer>) -> Refreshed {
        let binding = &self.frontier.binding;
        let query = match (&binding.program.plan, &self.method) {
            (_, Method::Adopt) => {
                return Refreshed {
                    writes: Ok(Writes::default()),
                    work: Work::default(),
                    trace: Trace::default(),
                };
            }
            (Plan::Custom(dml), _) => return dml.refresh(job),
            (Plan::Query(query), _) => query,
        };
        let fresh =
            || Maintainer::new(query.clone(), binding.untouched.clone(), self.is_maintained);
        let maintainer = kept.get_or_insert_with(fresh);
        match &self.method {
            Method::Rebuild { frozen_at } => maintainer.rebuild(job, clock::to_utc(*frozen_at)),
            Method::Increment { since, inputs } => maintainer
                .increment(job, Previous { data_timestamp: clock::to_utc(*since), inputs }),
            _ => maintainer.initialize(job),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Method {
    /// Computes every row.
    Initialize,
    /// Computes the rows that are not frozen when the clock reads this.
    Rebuild {
        frozen_at: Millis,
    },
    Increment {
        since: Millis,
        inputs: Vec<Snapshot>,
    },
    /// Runs REFRESH USING.
    Custom,
    /// Keeps the rows that a custom incremental table was backfilled with.
    Adopt,
}

/// What a run of a [`Replay`] showed.
#[derive(Debug)]
pub struct Traced {
    pub trace: Trace,
    pub in_full: OnceCell<Option<Work>>,
}

impl Traced {
    /// The work of a full refresh in the place of `replay`, whose trace this is.
    pub fn work_in_full(&self, replay: &Replay) -> Option<Work> {
        *self.in_full.get_or_init(|| replay.work_in_full())
    }
}
