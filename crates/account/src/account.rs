//! Everything that a run has built up. Cloning it is a fork, and costs the same at any size.

use std::{cell::RefCell, rc::Rc};

use lagline_compute::{Compute, StorageLedger};
use lagline_diagnostic::{Diagnostic, Limits, Notice, Result};
use lagline_storage::{self as storage, Stamp, Statistics, Storage, Transaction, Writes};

use crate::{
    catalog::{Catalog, ObjectId},
    clock::Millis,
    objects::{integration::Outbox, policy::Lifecycle, sequence::Counters, stage, stream::Offsets},
    page::Shown,
    refresh::{replay::Caches, scheduler::Scheduler},
    session::Session,
    tasks::Agenda,
};

#[derive(Debug, Clone)]
pub struct Account {
    pub seed: u64,
    pub start: Millis,
    pub now: Millis,
    pub limits: Limits,
    pub catalog: Catalog,
    pub storage: Storage,
    pub staged: stage::Store,
    pub offsets: Offsets,
    pub lifecycle: Lifecycle,
    pub scheduler: Scheduler,
    pub agenda: Agenda,
    /// Queries call external functions while they only borrow the account.
    pub outbox: RefCell<Outbox>,
    pub compute: Compute,
    pub stored_bytes: StorageLedger,
    pub session: Session,
    /// Queries draw from sequences while they only borrow the account.
    pub counters: RefCell<Counters>,
    /// This fork only tries a statement out, so CREATE leaves the first refresh to be predicted.
    pub is_trial: bool,
    /// What the running statement has to say so far.
    pub notices: RefCell<Vec<Notice>>,
    /// Shared with every fork, and no part of the state: nothing observable depends on them.
    pub caches: Rc<RefCell<Caches>>,
    pub shown: Rc<RefCell<Shown>>,
}

impl Account {
    pub fn new(seed: u64, start: Millis, limits: Limits) -> Result<Self> {
        let mut account = Self {
            seed,
            start,
            now: start,
            limits,
            catalog: Catalog::default(),
            storage: Storage::default(),
            staged: stage::Store::default(),
            offsets: Offsets::default(),
            lifecycle: Lifecycle::default(),
            scheduler: Scheduler::default(),
            agenda: Agenda::default(),
            outbox: RefCell::default(),
            compute: Compute::default(),
            stored_bytes: StorageLedger::default(),
            session: Session::default(),
            counters: RefCell::default(),
            is_trial: false,
            notices: RefCell::default(),
            caches: Rc::default(),
            shown: Rc::default(),
        };
        account.create_principals()?;
        account.create_playground()?;
        account.create_default_warehouse()?;
        account.create_sample_data()?;
        Ok(account)
    }

    pub fn notify(&self, notice: Notice) {
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn notify_all(&self, notices: &[Notice]) {
        notices.iter().cloned().for_each(|notice| self.notify(notice));
    }

    /// When the running statement takes effect: as its millisecond ends. Every slot up to now has
    /// been queued, so no refresh can have a data timestamp that covers half of it.
    pub fn stamp(&self) -> Stamp {
        Stamp { time: self.now + 1, statement: self.session.past.next_number() }
    }

    /// The rows and commits of a table or dynamic table.
    pub fn stored(&self, id: ObjectId) -> Result<&storage::Table> {
        let table = self.catalog.object(id)?.table();
        self.storage.table(table.ok_or_else(|| Diagnostic::internal("it stores no rows"))?.stored)
    }

    /// Writes to one table in a transaction of its own.
    pub fn write(&mut self, id: ObjectId, writes: Writes, stamp: Stamp) -> Result<Statistics> {
        let stored = self.catalog.table(id)?.stored;
        let mut transaction = self.storage.begin();
        transaction.apply(stored, writes)?;
        self.commit(transaction, &[id], stamp)
    }

    /// Commits what `transaction` wrote to `tables`, and gives the statistics of the first.
    pub fn commit(
        &mut self,
        transaction: Transaction,
        tables: &[ObjectId],
        stamp: Stamp,
    ) -> Result<Statistics> {
        let committed = self.storage.commit(transaction, stamp);
        self.scheduler.disturb(stamp.time);
        self.agenda.notice_commit(stamp.time);
        tables.iter().for_each(|&id| self.meter_commit(id, &committed));
        tables.iter().for_each(|&id| self.maintain_materialized_views(id, &committed));
        tables.iter().try_for_each(|&id| self.free_old_versions(id))?;
        Ok(committed.first().map(|&(_, statistics)| statistics).unwrap_or_default())
    }

    /// The memory held, by the engine's own count. Caches are left out, as they must not show.
    fn memory(&self) -> u64 {
        self.storage.bytes()
            + self.lifecycle.bytes()
            + self.staged.bytes()
            + self.session.bytes(&self.storage)
    }

    /// A table frees old versions when it is written to. Short of memory, the others do so too.
    pub fn reclaim_memory(&mut self) -> Result<()> {
        if self.memory() <= self.limits.memory_bytes / 2 {
            return Ok(());
        }
        self.purge_expired();
        let ids: Vec<_> = self.catalog.within(None).iter().map(|object| object.id).collect();
        ids.into_iter().try_for_each(|id| self.free_old_versions(id))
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
}
