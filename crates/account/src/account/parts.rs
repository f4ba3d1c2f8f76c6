//! The parts of an account, to look at.

use std::rc::Rc;

use lagline_catalog::{
    Catalog, ObjectId, SessionId, ddl::Definitions, graph::Graph, sequence::Counters,
};
use lagline_compute::Compute;
use lagline_diagnostic::{Limits, Result};
use lagline_state::{
    State, Viewer,
    agenda::Agenda,
    query_history::QueryHistory,
    scheduler::Scheduler,
    state::{lifecycle::Lifecycle, outbox::Outbox, stages::StagedFiles},
};
use lagline_storage::Storage;
use lagline_views::Millis;

use super::Account;
use crate::event_loop;

impl Account {
    /// All that the sessions share, for the functions of this crate that read it.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The account as the user's session sees it.
    pub fn user(&self) -> Viewer<'_> {
        Viewer::new(&self.state, &self.state.sessions[&SessionId::USER])
    }

    pub fn seed(&self) -> u64 {
        self.state.seed
    }

    /// The clock's first reading.
    pub fn start(&self) -> Millis {
        self.state.start
    }

    pub fn now(&self) -> Millis {
        self.state.now
    }

    pub fn next_event(&self) -> Option<Millis> {
        event_loop::next_event(&self.state)
    }

    pub fn limits(&self) -> Limits {
        self.state.limits
    }

    /// The limits on one run, which may use only the memory that is left.
    pub fn run_limits(&self) -> Limits {
        self.state.run_limits()
    }

    /// The units of work that statements and waits have used. Only differences mean anything.
    pub fn work_done(&self) -> u64 {
        self.state.work_done
    }

    /// The rows and commits of a table or dynamic table.
    pub fn stored(&self, id: ObjectId) -> Result<&lagline_storage::Table> {
        self.state.stored(id)
    }

    /// `None` before the first refresh, and for anything but a dynamic table.
    pub fn data_timestamp(&self, id: ObjectId) -> Option<Millis> {
        self.state.data_timestamp(id)
    }

    pub fn graph(&self) -> Rc<Graph> {
        self.state.graph()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    pub fn definitions(&self) -> Definitions<'_> {
        self.state.definitions()
    }

    pub fn storage(&self) -> &Storage {
        &self.state.storage
    }

    pub fn counters(&self) -> &Counters {
        &self.state.counters
    }

    pub fn staged(&self) -> &StagedFiles {
        &self.state.staged
    }

    pub fn lifecycle(&self) -> &Lifecycle {
        &self.state.lifecycle
    }

    pub fn scheduler(&self) -> &Scheduler {
        &self.state.scheduler
    }

    pub fn agenda(&self) -> &Agenda {
        &self.state.agenda
    }

    pub fn compute(&self) -> &Compute {
        &self.state.compute
    }

    pub fn outbox(&self) -> &Outbox {
        &self.state.outbox
    }

    pub fn queries(&self) -> &QueryHistory {
        &self.state.queries
    }
}
