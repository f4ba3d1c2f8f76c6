//! How far one dynamic table has got: what it last read, what it is doing, and what it has done.

use std::{collections::VecDeque, rc::Rc};

use imbl::Vector;
use lagline_diagnostic::Result;
use lagline_storage::Snapshot;
use lagline_views::{RefreshAction, RefreshState, RefreshTrigger};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::Millis,
    refresh::{
        binding::{Binding, Bound},
        history::{History, Record, Revision},
        scheduler::Job,
    },
};

#[derive(Debug, Clone)]
pub struct Track {
    /// Of the last successful refresh.
    pub data_timestamp: Option<Millis>,
    /// When its first rows became readable.
    pub initialized: Option<Millis>,
    pub frontier: Option<Rc<Frontier>>,
    /// Why a statement has made the next refresh a reinitialization.
    pub rebuild: Option<&'static str>,
    /// A data timestamp whose changes were lost to retention. Raising that revives nothing.
    pub expired: Option<Millis>,
    /// Scheduled refreshes that have failed in a row.
    pub failures: u32,
    /// It lost its slot to a busy input, and takes the next one that all its inputs have.
    pub is_owed: bool,
    /// In order of data timestamp. Only the first can be running.
    pub jobs: VecDeque<Job>,
    pub bound: Option<Bound>,
    pub history: History,
    /// The latest of `revisions`.
    pub revision: Rc<Revision>,
    /// Oldest first, each with the end of its validity.
    pub revisions: Vector<(Rc<Revision>, Option<Millis>)>,
}

/// What the table's rows were computed from.
#[derive(Debug, Clone)]
pub struct Frontier {
    pub binding: Rc<Binding>,
    /// One for each of the binding's feeds.
    pub inputs: Vec<Input>,
}

/// One version of one table.
#[derive(Debug, Clone)]
pub struct Input {
    pub object: ObjectId,
    /// Its commit's number. `None` if it is a version of the table that this one was cloned from.
    pub version: Option<u32>,
    /// Rows ever inserted and deleted, up to that commit.
    pub totals: (u64, u64),
    pub snapshot: Snapshot,
}

impl Track {
    pub fn new(revision: Rc<Revision>) -> Self {
        Self {
            data_timestamp: None,
            initialized: None,
            frontier: None,
            rebuild: None,
            expired: None,
            failures: 0,
            is_owed: false,
            jobs: VecDeque::new(),
            bound: None,
            history: History::default(),
            revisions: Vector::unit((revision.clone(), None)),
            revision,
        }
    }

    pub fn new_record(&self, data_timestamp: Millis, trigger: RefreshTrigger) -> Record {
        Record {
            revision: self.revision.clone(),
            data_timestamp,
            previous: self.data_timestamp,
            state: RefreshState::Scheduled,
            action: RefreshAction::NoData,
            trigger,
            started: None,
            ended: None,
            last_dependency: None,
            detail: None,
        }
    }

    /// Takes in a refresh that has ended, and returns how many have now failed in a row.
    pub fn record(&mut self, record: Record, replay_budget: u64) -> u32 {
        match (record.state, record.trigger) {
            (RefreshState::Succeeded, _) => {
                (self.data_timestamp, self.failures) = (Some(record.data_timestamp), 0);
                self.initialized = self.initialized.or(record.ended);
            }
            (RefreshState::Failed, RefreshTrigger::Scheduled) => self.failures += 1,
            _ => {}
        }
        self.history.push(record);
        self.history.trim_replays(replay_budget);
        self.failures
    }

    /// The refreshes with a data timestamp up to `latest`, those under way included, newest first.
    pub fn refreshes(&self, latest: Millis) -> impl Iterator<Item = Record> {
        let jobs = self.jobs.iter().rev().filter(move |job| job.record.data_timestamp <= latest);
        jobs.map(Job::so_far).chain(self.history.until(latest))
    }

    /// The data timestamp that readers saw at `time`.
    pub fn data_timestamp_at(&self, time: Millis) -> Option<Millis> {
        self.initialized.filter(|&initialized| initialized <= time)?;
        let latest = self
            .history
            .until(time)
            .find(|record| record.recorded() <= time && record.started.is_some());
        match latest {
            Some(record) if record.state == RefreshState::Succeeded => Some(record.data_timestamp),
            Some(record) => record.previous,
            None => self.history.oldest().map_or(self.data_timestamp, |record| record.previous),
        }
    }

    pub fn reads_clock(&self) -> bool {
        self.frontier.as_ref().is_none_or(|frontier| frontier.binding.reads_clock)
    }

    pub fn close_revision(&mut self, time: Millis) {
        if let Some((_, valid_to)) = self.revisions.back_mut() {
            valid_to.get_or_insert(time);
        }
    }

    /// Lets go of all rows, once the table can no longer be undropped. The history stays.
    pub fn release(&mut self) {
        (self.frontier, self.bound) = (None, None);
        self.history.release();
    }
}

impl Account {
    /// The table as it is now, as a new row of the graph history.
    pub fn revision(&self, id: ObjectId, triggers: &[&'static str]) -> Result<Rc<Revision>> {
        Ok(Rc::new(Revision {
            id,
            path: self.catalog.path(self.catalog.object(id)?),
            table: self.catalog.dynamic(id)?.clone(),
            valid_from: self.now,
            triggers: triggers.to_vec(),
        }))
    }

    /// Closes the table's row in the graph history and opens another. Other objects have none.
    pub fn revise(&mut self, id: ObjectId, triggers: &[&'static str]) -> Result<()> {
        let Some(track) = self.scheduler.track(id) else { return Ok(()) };
        // Changes at one moment make one row.
        let is_same_moment =
            track.revisions.back().is_some_and(|(r, to)| r.valid_from == self.now && to.is_none());
        let earlier =
            track.revision.triggers.iter().filter(|t| is_same_moment && !triggers.contains(t));
        let revision = self.revision(id, &earlier.chain(triggers).copied().collect::<Vec<_>>())?;
        if let Some(track) = self.scheduler.track_mut(id) {
            if is_same_moment {
                track.revisions.pop_back();
            }
            track.close_revision(revision.valid_from);
            track.revisions.push_back((revision.clone(), None));
            track.revision = revision;
        }
        Ok(())
    }
}
