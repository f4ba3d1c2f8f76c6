//! What every session shares. Cloning it is a fork, and costs the same at any size.

pub mod event_log;
pub mod lifecycle;
pub mod offsets;
pub mod omissions;
pub mod outbox;
pub mod pipes;
pub mod stages;

use std::{cell::RefCell, rc::Rc};

use imbl::OrdMap;
use lagline_archive::{As, Paged, Same, Shared};
use lagline_catalog::{
    Catalog, ObjectId, SessionId, ddl::Definitions, graph::Graph, sequence::Counters,
};
use lagline_compute::{Compute, StorageLedger};
use lagline_diagnostic::{Diagnostic, Limits, Result, WorkBudget};
use lagline_storage as storage;
use lagline_storage::Storage;
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

use crate::{
    agenda::{Agenda, Event},
    query_history::QueryHistory,
    scheduler::{Scheduler, caches::Caches},
    session::Session,
    state::{
        event_log::EventLog,
        lifecycle::Lifecycle,
        offsets::Offsets,
        omissions::Omissions,
        outbox::Outbox,
        pipes::{LATENCY, PipeQueue},
        stages::StagedFiles,
    },
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub seed: u64,
    pub start: Millis,
    pub now: Millis,
    #[serde(skip)]
    pub limits: Limits,
    /// That of the statement or wait under way.
    #[serde(skip)]
    pub budget: Option<WorkBudget>,
    /// What statements and waits have used of their budgets. Only differences mean anything.
    #[serde(skip)]
    pub work_done: u64,
    pub catalog: Catalog,
    pub storage: Storage,
    pub counters: Counters,
    pub staged: StagedFiles,
    #[serde(default, with = "As::<Paged>")]
    pub pipes: OrdMap<ObjectId, PipeQueue>,
    #[serde(default)]
    pub events: EventLog,
    pub offsets: Offsets,
    pub lifecycle: Lifecycle,
    pub scheduler: Scheduler,
    pub agenda: Agenda,
    pub outbox: Outbox,
    pub compute: Compute,
    pub stored_bytes: StorageLedger,
    pub queries: QueryHistory,
    pub omissions: Omissions,
    /// Each as it stood when it last paused. A running statement works on a copy of its own.
    #[serde(with = "As::<Paged<Same, Shared>>")]
    pub sessions: OrdMap<SessionId, Rc<Session>>,
    /// How many sessions users have ever opened.
    pub sessions_opened: u64,
    /// Shared with every clone, and no part of the state: nothing observable depends on them.
    #[serde(skip)]
    pub caches: Rc<RefCell<Caches>>,
}

impl State {
    /// Without any object or session.
    pub fn new(seed: u64, start: Millis, limits: Limits) -> Self {
        Self {
            seed,
            start,
            now: start,
            limits,
            budget: None,
            work_done: 0,
            catalog: Catalog::default(),
            storage: Storage::default(),
            counters: Counters::default(),
            staged: StagedFiles::default(),
            pipes: OrdMap::new(),
            events: EventLog::default(),
            offsets: Offsets::default(),
            lifecycle: Lifecycle::default(),
            scheduler: Scheduler::default(),
            agenda: Agenda::default(),
            outbox: Outbox::default(),
            compute: Compute::default(),
            stored_bytes: StorageLedger::default(),
            queries: QueryHistory::default(),
            omissions: Omissions::default(),
            sessions: OrdMap::new(),
            sessions_opened: 0,
            caches: Rc::default(),
        }
    }

    /// A clone without operator state, so that its refreshes do not use up the original's.
    pub fn fork(&self) -> Self {
        Self { caches: Rc::default(), ..self.clone() }
    }

    pub fn session(&self, id: SessionId) -> Result<&Session> {
        let session = self.sessions.get(&id).map(Rc::as_ref);
        session.ok_or_else(|| Diagnostic::rejected("The session no longer exists."))
    }

    /// Adds a session or brings it up to date. A lock that it has released wakes those who wait.
    pub fn put_session(&mut self, session: Session) {
        let session = Rc::new(session);
        let old = self.sessions.insert(session.id, session.clone());
        let is_released = |id| !session.locks().any(|held| held == id);
        if old.as_ref().is_some_and(|old| old.locks().any(is_released)) {
            self.agenda.wake_blocked(self.now + 1);
        }
    }

    /// Has each pipe that files await try them soon.
    pub fn wake_pipes(&mut self) {
        for (&id, _) in self.pipes.iter().filter(|(_, queue)| !queue.pending.is_empty()) {
            self.agenda.bring_forward(Event::Ingest(id), self.now + LATENCY);
        }
    }

    /// The session that holds the lock on a table or stream.
    pub fn holder_of(&self, id: ObjectId) -> Option<&Session> {
        self.sessions
            .values()
            .map(Rc::as_ref)
            .find(|session| session.locks().any(|held| held == id))
    }

    pub fn definitions(&self) -> Definitions<'_> {
        Definitions { catalog: &self.catalog, counters: &self.counters, compute: &self.compute }
    }
}

impl State {
    /// The rows and commits of a table or dynamic table.
    pub fn stored(&self, id: ObjectId) -> Result<&storage::Table> {
        let table = self.catalog.object(id)?.table();
        self.storage.table(table.ok_or_else(|| Diagnostic::internal("it stores no rows"))?.stored)
    }

    /// The memory held, by the engine's own count. Caches are left out, as they must not show.
    pub fn memory(&self) -> u64 {
        self.storage.bytes()
            + self.lifecycle.bytes()
            + self.staged.bytes()
            + self.sessions.values().map(|session| session.bytes(&self.storage)).sum::<u64>()
    }

    /// What work is charged to. Outside a statement or wait, each run has a budget of its own.
    pub fn budget(&self) -> WorkBudget {
        self.budget.clone().unwrap_or_else(|| WorkBudget::new(self.limits.work))
    }

    /// Makes `budget` the one that everything is charged to, until [`Self::close_budget`].
    pub fn open_budget(&mut self, budget: WorkBudget) {
        self.catalog.budget = budget.clone();
        self.budget = Some(budget);
    }

    /// Says how much of it is spent.
    pub fn close_budget(&mut self) -> u64 {
        self.budget.take().map_or(0, |budget| budget.spent())
    }

    /// The limits on one run, which may use only the memory that is left.
    pub fn run_limits(&self) -> Limits {
        Limits {
            memory_bytes: self.limits.memory_bytes.saturating_sub(self.memory()),
            ..self.limits
        }
    }

    /// Fails if `more` bytes would take the account past its memory limit.
    pub fn check_memory(&self, more: u64) -> Result<()> {
        let limit = self.limits.memory_bytes;
        if self.memory().saturating_add(more) <= limit {
            return Ok(());
        }
        Err(Diagnostic::limit(format!("The memory held is limited to {limit} bytes.")).help(
            "Old versions count until they leave Time Travel: set DATA_RETENTION_TIME_IN_DAYS = 0 \
             on large tables, or drop them.",
        ))
    }

    /// `None` before the first refresh, and for anything but a dynamic table.
    pub fn data_timestamp(&self, id: ObjectId) -> Option<Millis> {
        self.scheduler.track(id)?.data_timestamp
    }

    pub fn graph(&self) -> Rc<Graph> {
        let mut cached = self.scheduler.graph.borrow_mut();
        let generation = self.catalog.generation();
        cached.take_if(|(made_from, _)| *made_from != generation);
        let make = || self.catalog.budget.uncounted(|| Rc::new(Graph::of(&self.catalog)));
        cached.get_or_insert_with(|| (generation, make())).1.clone()
    }
}
