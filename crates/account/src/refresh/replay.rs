//! Everything that one refresh's computation depends on, so that it can be run again.
//!
//! The refresh itself is the first run of its [`Replay`]. A later one, for the step-through, goes
//! through the same operators and so gives the same trace.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeMap, VecDeque},
    rc::{Rc, Weak},
};

use lagline_diagnostic::Limits;
use lagline_functions::Context;
use lagline_query::{Job, Maintainer, Previous, Refreshed, Trace, Work};
use lagline_storage::{Snapshot, Writes};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::{self, Millis},
    objects::sequence::Counters,
    refresh::{
        binding::{Binding, Program},
        track::Frontier,
    },
    scope::Machine,
};

const TRACES_KEPT: usize = 64;
/// The rows that a full refresh may process when it is run only to be compared with.
const COMPARISON_ROWS: u64 = 5_000_000;

#[derive(Debug)]
pub struct Replay {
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

#[derive(Debug)]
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

impl Replay {
    fn machine<'a>(&self, counters: &'a RefCell<Counters>) -> Machine<'a> {
        let zone = self.frontier.binding.definition.zone.clone();
        let context = Context::new(zone, clock::to_utc(self.data_timestamp), self.seed);
        Machine { context, limits: self.limits, counters }
    }

    /// Runs it from nothing, drawing from no sequence of the account's.
    pub fn run_again(&self) -> Refreshed {
        self.run(&mut None, &RefCell::new(self.counters.clone()))
    }

    /// What a full refresh does with the same inputs, if this one was incremental and that is quick
    /// to find out.
    fn work_in_full(&self) -> Option<Work> {
        let Method::Increment { since, .. } = self.method else { return None };
        let (binding, counters) = (&self.frontier.binding, RefCell::new(self.counters.clone()));
        let mut runtime = self.machine(&counters);
        runtime.limits.rows = runtime.limits.rows.min(COMPARISON_ROWS);
        let job = Job { runtime: &runtime, inputs: &self.inputs, target: &self.target };
        let mut full = Maintainer::new(binding.query()?.clone(), binding.untouched.clone(), false);
        let Refreshed { writes, work, .. } = full.rebuild(job, clock::to_utc(since));
        writes.is_ok().then_some(work)
    }

    /// A query runs on `kept`, which is made if it is `None`.
    fn run(&self, kept: &mut Option<Maintainer>, counters: &RefCell<Counters>) -> Refreshed {
        let binding = &self.frontier.binding;
        let runtime = self.machine(counters);
        let job = Job { runtime: &runtime, inputs: &self.inputs, target: &self.target };
        let query = match (&binding.program, &self.method) {
            (_, Method::Adopt) => {
                return Refreshed {
                    writes: Ok(Writes::default()),
                    work: Work::default(),
                    trace: Trace::default(),
                };
            }
            (Program::Custom(dml), _) => return dml.refresh(&runtime, &self.inputs),
            (Program::Query(query), _) => query,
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

/// What a run of a [`Replay`] showed.
#[derive(Debug)]
pub struct Traced {
    pub trace: Trace,
    in_full: OnceCell<Option<Work>>,
}

impl Traced {
    /// The work of a full refresh in the place of `replay`, whose trace this is.
    pub fn work_in_full(&self, replay: &Replay) -> Option<Work> {
        *self.in_full.get_or_init(|| replay.work_in_full())
    }
}

/// Operator state and recent traces. Either can be made again, so both may be dropped at any time.
#[derive(Debug, Default)]
pub struct Caches {
    /// Each with the binding that it was made for.
    maintainers: BTreeMap<ObjectId, (Rc<Binding>, Maintainer)>,
    bytes: u64,
    traces: VecDeque<(Weak<Replay>, Rc<Traced>)>,
}

impl Caches {
    pub fn forget(&mut self, id: ObjectId) {
        self.take(id);
    }

    fn take(&mut self, id: ObjectId) -> Option<(Rc<Binding>, Maintainer)> {
        let kept = self.maintainers.remove(&id)?;
        self.bytes -= kept.1.bytes();
        Some(kept)
    }

    fn keep_trace(&mut self, replay: &Rc<Replay>, trace: Trace) -> Rc<Traced> {
        let traced = Rc::new(Traced { trace, in_full: OnceCell::new() });
        self.traces.truncate(TRACES_KEPT - 1);
        self.traces.push_front((Rc::downgrade(replay), traced.clone()));
        traced
    }
}

impl Account {
    /// Runs a refresh for the first time, on the table's kept operator state.
    pub(super) fn run_refresh(&self, id: ObjectId, replay: &Rc<Replay>) -> Refreshed {
        let (mut caches, binding) = (self.caches.borrow_mut(), &replay.frontier.binding);
        let kept = caches.take(id).filter(|(made_for, _)| made_for.has_plan_of(binding));
        let mut maintainer = kept.map(|(_, maintainer)| maintainer);
        let mut refreshed = replay.run(&mut maintainer, &self.counters);
        caches.keep_trace(replay, std::mem::take(&mut refreshed.trace));

        if let Some(maintainer) = maintainer {
            if caches.bytes + maintainer.bytes() > self.limits.memory_bytes / 2 {
                (caches.maintainers, caches.bytes) = (BTreeMap::new(), 0);
            }
            caches.bytes += maintainer.bytes();
            caches.maintainers.insert(id, (binding.clone(), maintainer));
        }
        refreshed
    }

    /// The trace of a past refresh: the kept one, or else one made by running it again.
    pub fn trace_of(&self, replay: &Rc<Replay>) -> Rc<Traced> {
        let mut caches = self.caches.borrow_mut();
        if let Some((_, traced)) =
            caches.traces.iter().find(|(of, _)| of.as_ptr() == Rc::as_ptr(replay))
        {
            return traced.clone();
        }
        caches.keep_trace(replay, replay.run_again().trace)
    }

    /// The bytes that each table's replays may keep alive: together, a quarter of the memory limit.
    pub(super) fn replay_budget(&self) -> u64 {
        self.limits.memory_bytes / 4 / self.scheduler.tracks.len().max(4) as u64
    }
}
