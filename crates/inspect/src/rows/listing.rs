//! The order in which one version's rows are shown, worked out once and then read by position.
//!
//! Unsorted, that costs the changes and a page costs a walk over the partitions. Only a sort looks
//! at every row.

use lagline_storage::{RowChange, RowId, Snapshot, Version};
use lagline_value::{Row, SortOrder};
use lagline_views::{Mark, Rewrite, Sort};

use crate::rows::rewrite;

/// A row as it is, or was if it has been removed.
#[derive(Debug, Clone)]
pub struct Marked {
    pub id: RowId,
    pub mark: Mark,
    pub row: Row,
    /// What a changed row held before.
    pub before: Option<Row>,
}

/// How the rows of two versions are found to be the same row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    Id,
    Value,
    /// By value if every row was deleted, as by a DELETE and an INSERT in one transaction.
    ValueIfEmptied,
}

/// All that a listing depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub version: Version,
    /// What the rows are marked against. `None` is a table without rows.
    pub earlier: Option<Version>,
    pub matching: Matching,
    pub row_key: Option<Vec<usize>>,
    pub changes_only: bool,
    pub sort: Option<Sort>,
}

#[derive(Debug)]
pub struct Listing {
    /// These come first.
    stored: Option<Stored>,
    listed: Vec<Marked>,
    pub rewrite: Option<Rewrite>,
}

/// The rows of a snapshot in order of id, with the removed ones in their places.
#[derive(Debug)]
struct Stored {
    snapshot: Snapshot,
    changes: Vec<Marked>,
    removed: Vec<RowId>,
}

impl Listing {
    pub fn new(key: &Key, snapshot: &Snapshot, earlier: Option<&Snapshot>) -> Self {
        let (changes, rewrite) = match earlier {
            Some(earlier) => compare(key, snapshot, earlier),
            None => (snapshot.rows().map(|row| unchanged(row, Mark::Added)).collect(), None),
        };
        // In their places, the rows that a rewrite removed would all come before its own.
        let (last, changes): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|it| rewrite.is_some() && it.mark == Mark::Removed);
        let listing = if key.changes_only {
            Self { stored: None, listed: changes.into_iter().chain(last).collect(), rewrite }
        } else {
            let removed = changes.iter().filter(|change| change.mark == Mark::Removed);
            let removed = removed.map(|change| change.id).collect();
            let stored = Stored { snapshot: snapshot.clone(), changes, removed };
            Self { stored: Some(stored), listed: last, rewrite }
        };
        let Some(Sort { column, descending }) = key.sort else { return listing };
        let (column, order) = (column as usize, SortOrder::new(descending, None));
        let mut listed: Vec<_> = listing.from(0).collect();
        listed.sort_by(|a, b| order.compare(&a.row[column], &b.row[column]));
        Self { stored: None, listed, rewrite }
    }

    pub fn len(&self) -> u64 {
        (self.stored.as_ref().map_or(0, Stored::len) + self.listed.len()) as u64
    }

    pub fn from(&self, offset: u64) -> impl Iterator<Item = Marked> {
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        let past_stored = offset.saturating_sub(self.stored.as_ref().map_or(0, Stored::len));
        let stored = self.stored.iter().flat_map(move |stored| stored.from(offset));
        stored.chain(self.listed.iter().skip(past_stored).cloned())
    }
}

impl Stored {
    fn len(&self) -> usize {
        self.snapshot.row_count() as usize + self.removed.len()
    }

    fn from(&self, offset: usize) -> impl Iterator<Item = Marked> {
        let Self { snapshot, changes, removed } = self;
        // The last partition that starts at or before `offset`: its index, first id and position.
        let (mut start, mut passed) = ((0, RowId(0), 0), 0);
        for (index, partition) in snapshot.partitions().enumerate() {
            let Some((first, _)) = partition.rows().next() else { continue };
            let position = passed + removed.partition_point(|&id| id < first);
            if position > offset {
                break;
            }
            start = (index, first, position);
            passed += partition.row_count();
        }
        let (index, first, position) = start;
        let rows = snapshot.partitions().skip(index).flat_map(|partition| partition.rows());
        let changes = &changes[changes.partition_point(|change| change.id < first)..];
        merged(rows, changes).skip(offset - position)
    }
}

/// The rows that differ, in order of id.
fn compare(key: &Key, snapshot: &Snapshot, earlier: &Snapshot) -> (Vec<Marked>, Option<Rewrite>) {
    let changes = snapshot.changes_since(earlier);
    let deleted = changes.iter().filter_map(rewrite::deleted).count() as u64;
    let inserted = changes.iter().filter_map(rewrite::inserted).count() as u64;
    let is_by_value = match key.matching {
        Matching::Id => false,
        Matching::Value => true,
        Matching::ValueIfEmptied => deleted == earlier.row_count(),
    };
    if !is_by_value || deleted == 0 || inserted == 0 {
        return (changes.into_iter().filter_map(mark).collect(), None);
    }
    let differences = rewrite::differences(changes, key.row_key.as_deref());
    let marked: Vec<_> = differences.into_iter().filter_map(mark).collect();
    let [added, changed, removed] = [Mark::Added, Mark::Changed, Mark::Removed]
        .map(|mark| marked.iter().filter(|row| row.mark == mark).count() as u64);
    (marked, Some(Rewrite { deleted, inserted, added, changed, removed }))
}

fn unchanged((id, row): (RowId, Row), mark: Mark) -> Marked {
    Marked { id, mark, row, before: None }
}

fn mark(RowChange { id, old, new }: RowChange) -> Option<Marked> {
    let (mark, row, before) = match (old, new) {
        (Some(old), Some(new)) => (Mark::Changed, new, Some(old)),
        (None, new) => (Mark::Added, new?, None),
        (Some(old), None) => (Mark::Removed, old, None),
    };
    Some(Marked { id, mark, row, before })
}

/// Both are in order of id. A change takes the place of its row.
fn merged(
    rows: impl Iterator<Item = (RowId, Row)>,
    changes: &[Marked],
) -> impl Iterator<Item = Marked> {
    let (mut rows, mut changes) = (rows.peekable(), changes.iter().peekable());
    std::iter::from_fn(move || {
        let is_first = |change: &&Marked| rows.peek().is_none_or(|(id, _)| change.id <= *id);
        let Some(change) = changes.next_if(is_first) else {
            return rows.next().map(|row| unchanged(row, Mark::Same));
        };
        rows.next_if(|(id, _)| *id == change.id);
        Some(change.clone())
    })
}
