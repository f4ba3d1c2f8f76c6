//! One table: its name and columns, its present rows and the log of its commits.

use std::{cmp::Ordering, rc::Rc};

use imbl::{GenericVector, shared_ptr::RcK};
use lagline_archive::{As, Paged, Shared, Text};
use lagline_value::{Row, Type};
use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::{RowId, Snapshot, Statistics, TableId, layout::Layout};

/// What a commit costs beside its rows: its entry in the log, and the pointers that it copied.
const COMMIT_BYTES: u64 = 2048;

/// The name and type of each column, in order.
pub(crate) type Columns = Vec<(String, Type)>;

/// When a commit happens. A table's commits must not go back in time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize_tuple, Deserialize_tuple)]
pub struct Stamp {
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// The caller's number for the statement that commits.
    pub statement: u64,
}

/// One version of a table's rows. Changing columns makes none, nor do writes that cancel.
#[derive(Debug, Serialize, Deserialize)]
pub struct Commit {
    /// Counts from 0, which is the table as it was created or cloned.
    pub number: u32,
    pub stamp: Stamp,
    /// Whether it began by removing every row.
    pub overwrite: bool,
    pub statistics: Statistics,
    /// Rows inserted by it and all earlier commits, so that any stretch of the log sums in O(1).
    pub total_inserted: u64,
    pub total_deleted: u64,
    /// Under the columns of its day. See [`Snapshot::with_columns_of`].
    pub snapshot: Snapshot,
    /// The name and type of each of those.
    #[serde(with = "As::<Shared>")]
    pub columns: Rc<Columns>,
    first_new_row: RowId,
    /// The same rows with their commit times, if the table kept those then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) timed: Option<Snapshot>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Table {
    #[serde(with = "As::<Text>")]
    pub(crate) name: Rc<str>,
    #[serde(with = "As::<Shared>")]
    pub(crate) columns: Rc<Columns>,
    pub(crate) snapshot: Snapshot,
    /// Its columns and then that of the commit times, while it keeps those.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "As::<Option<Shared>>")]
    pub(crate) timed_layout: Option<Rc<Layout>>,
    /// Never empty; numbers are consecutive.
    #[serde(with = "As::<Paged<Shared>>")]
    log: GenericVector<Rc<Commit>, RcK>,
    /// What only past versions hold.
    history_bytes: u64,
    /// What it took over as a clone, and is counted against the source while that exists.
    pub(crate) borrowed_bytes: u64,
    #[serde(with = "As::<Paged>")]
    pub(crate) clones: GenericVector<TableId, RcK>,
}

impl Commit {
    /// Whether a later version, with `columns`, has another column under the name of one of its own.
    pub fn loses_column_to(&self, columns: &Columns, later: &Snapshot) -> bool {
        let own = self.columns.iter().zip(self.snapshot.column_ids());
        own.filter(|(_, id)| !later.column_ids().contains(id))
            .any(|((name, _), _)| columns.iter().any(|(other, _)| other == name))
    }
}

impl Table {
    pub(crate) fn new(
        name: Rc<str>,
        columns: Rc<Columns>,
        snapshot: Snapshot,
        stamp: Stamp,
    ) -> Self {
        let first = Commit {
            number: 0,
            stamp,
            overwrite: false,
            statistics: Statistics::default(),
            total_inserted: 0,
            total_deleted: 0,
            snapshot: snapshot.clone(),
            columns: columns.clone(),
            first_new_row: RowId(0),
            timed: None,
        };
        Self {
            name,
            columns,
            borrowed_bytes: snapshot.bytes(),
            snapshot,
            timed_layout: None,
            log: GenericVector::unit(Rc::new(first)),
            history_bytes: 0,
            clones: GenericVector::new(),
        }
    }

    /// The committed rows, under today's columns.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn latest(&self) -> &Commit {
        &self.log[self.log.len() - 1]
    }

    /// The earliest commit that is still kept.
    pub fn oldest(&self) -> &Commit {
        &self.log[0]
    }

    /// `None` if that version has been freed, or is yet to come.
    pub fn commit(&self, number: u32) -> Option<&Commit> {
        self.log.get(number.checked_sub(self.oldest().number)? as usize).map(Rc::as_ref)
    }

    /// The last commit at or before `time`. `None` before the oldest that is kept.
    pub fn commit_at(&self, time: i64) -> Option<&Commit> {
        let by_time = |commit: &Rc<Commit>| commit.stamp.time.cmp(&time).then(Ordering::Less);
        let (Ok(after) | Err(after)) = self.log.binary_search_by(by_time);
        Some(&self.log[after.checked_sub(1)?])
    }

    /// The commits that are kept, oldest first.
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.log.iter().map(Rc::as_ref)
    }

    /// The kept commits that are later than commit `number`, oldest first.
    pub fn commits_after(&self, number: u32) -> impl DoubleEndedIterator<Item = &Commit> {
        let first = number.saturating_add(1).max(self.oldest().number);
        (first..=self.latest().number).filter_map(|number| self.commit(number))
    }

    /// The rows as of commit `number`, under today's columns.
    pub fn snapshot_of(&self, number: u32) -> Option<Snapshot> {
        if number == self.latest().number {
            return Some(self.snapshot.clone());
        }
        Some(self.commit(number)?.snapshot.with_columns_of(&self.snapshot))
    }

    /// Whether a column that commit `number` had has since given way to a new one of its name.
    pub fn has_recreated_column_since(&self, number: u32) -> bool {
        self.commit(number)
            .is_some_and(|commit| commit.loses_column_to(&self.columns, &self.snapshot))
    }

    /// The rows as of `time`, under today's columns.
    pub fn snapshot_at(&self, time: i64) -> Option<Snapshot> {
        self.snapshot_of(self.commit_at(time)?.number)
    }

    /// The rows inserted after commit `from` and up to commit `to`, as they were inserted, even if
    /// since updated or deleted: what an append-only stream shows. They have today's columns.
    /// `None` if one of those commits has been freed.
    pub fn inserted_between(&self, from: u32, to: u32) -> Option<Vec<(RowId, Row)>> {
        let mut rows = Vec::new();
        for number in from.saturating_add(1)..=to {
            let first = self.commit(number)?.first_new_row;
            rows.extend(self.snapshot_of(number)?.rows_from(first));
        }
        Some(rows)
    }

    /// The memory held by its rows and their history, by the engine's own count.
    pub fn bytes(&self) -> u64 {
        let latest = self.latest();
        let timed = latest.timed.as_ref().filter(|_| latest.number > 0);
        let own = (self.snapshot.bytes() + self.history_bytes).saturating_sub(self.borrowed_bytes);
        own + timed.map_or(0, Snapshot::bytes)
    }

    /// Adds the fingerprint of each row that it inserts to `committed`, and takes away that of each that it deletes.
    pub(crate) fn record(
        &mut self,
        new: Snapshot,
        overwrite: bool,
        stamp: Stamp,
        committed: &mut u64,
    ) -> Statistics {
        let statistics = new.statistics_since(&self.snapshot, committed);
        if statistics.is_empty() {
            return statistics;
        }
        let latest = self.latest();
        let commit = Commit {
            number: latest.number + 1,
            stamp,
            overwrite,
            statistics,
            total_inserted: latest.total_inserted + statistics.inserted,
            total_deleted: latest.total_deleted + statistics.deleted,
            snapshot: new.clone(),
            columns: self.columns.clone(),
            first_new_row: self.snapshot.next_row_id(),
            timed: self.timed_at(&new, stamp.time),
        };
        self.log.push_back(Rc::new(commit));
        self.history_bytes += COMMIT_BYTES + statistics.bytes_deleted;
        self.snapshot = new;
        statistics
    }

    /// Gives a new clone the commit times that its rows had in the original.
    pub(crate) fn start_with_times(&mut self, timed: Snapshot) {
        self.timed_layout.clone_from(&timed.layout);
        if let Some(first) = self.log.front_mut().and_then(Rc::get_mut) {
            first.timed = Some(timed);
        }
    }

    /// Gives `replace` each version under today's columns, and keeps what it returns instead.
    pub(crate) fn replace_snapshots(&mut self, mut replace: impl FnMut(&Snapshot) -> Snapshot) {
        let commit = |commit: &Rc<Commit>| {
            let snapshot = replace(&commit.snapshot.with_columns_of(&self.snapshot));
            let timed = commit.timed.as_ref().zip(self.timed_layout.as_ref());
            let timed = timed.map(|(timed, layout)| replace(&timed.with_layout(layout)));
            Rc::new(Commit { snapshot, timed, columns: self.columns.clone(), ..**commit })
        };
        self.log = self.log.iter().map(commit).collect();
        self.snapshot = replace(&self.snapshot);
    }

    /// Frees the commits before `number`, but never the latest.
    pub(crate) fn free_before(&mut self, number: u32) {
        while self.log.len() > 1 && self.oldest().number < number {
            self.log.pop_front();
            let deleted = self.oldest().statistics.bytes_deleted;
            self.history_bytes -= COMMIT_BYTES + deleted;
            self.borrowed_bytes = self.borrowed_bytes.saturating_sub(deleted);
        }
    }
}
