//! Changes as a person reads them: a removal and an addition of one row are a single edit.

use std::{collections::BTreeMap, rc::Rc};

use lagline_diagnostic::Span;
use lagline_storage::{Snapshot, Writes};
use lagline_value::{Fingerprint, Row};

use crate::{Column, operators::Change};

#[derive(Debug, Clone)]
pub enum Edit {
    Added(Row),
    Removed(Row),
    Changed { old: Row, new: Row },
}

impl Edit {
    /// The row as it is now, or as it was if it has been removed.
    pub fn row(&self) -> &Row {
        let (Self::Added(row) | Self::Removed(row) | Self::Changed { new: row, .. }) = self;
        row
    }

    /// Pairs removals with additions of the same identity. Edits stand where they first appear.
    pub(crate) fn pair(changes: &[Change]) -> Vec<Self> {
        Self::identified(changes).into_iter().map(|(_, edit)| edit).collect()
    }

    pub(crate) fn identified(changes: &[Change]) -> Vec<(Fingerprint, Self)> {
        let single = |change: &Change| match change.is_addition() {
            true => (change.id, Self::Added(Row::clone(&change.row))),
            false => (change.id, Self::Removed(Row::clone(&change.row))),
        };
        if changes.iter().all(Change::is_addition) {
            return changes.iter().map(single).collect();
        }
        let mut edits: Vec<(Fingerprint, Self)> = Vec::with_capacity(changes.len());
        // For each identity and sign, a change that has no partner yet, and the place of its edit.
        let mut unpaired: BTreeMap<_, (&Change, usize)> = BTreeMap::new();
        for change in changes {
            let Some((other, place)) = unpaired.remove(&(change.id, -change.weight)) else {
                unpaired.insert((change.id, change.weight), (change, edits.len()));
                edits.push(single(change));
                continue;
            };
            let (old, new) = if change.is_addition() { (other, change) } else { (change, other) };
            edits[place].1 = Self::Changed { old: Row::clone(&old.row), new: Row::clone(&new.row) };
        }
        edits
    }

    pub(crate) fn of_writes(writes: &Writes, target: &Snapshot) -> Vec<Self> {
        let overwritten = writes.overwrite.then(|| target.rows()).into_iter().flatten();
        let removed = writes.delete.iter().filter_map(|&id| target.get(id));
        let changed = writes.update.iter().filter_map(|(id, new)| {
            Some(Self::Changed { old: target.get(*id)?, new: Row::clone(new) })
        });
        let added = writes.insert.iter().cloned().map(Self::Added);
        let removed = overwritten.map(|(_, row)| row).chain(removed).map(Self::Removed);
        removed.chain(changed).chain(added).collect()
    }
}

/// Why an operator did not let a row through.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    /// This condition was the first to be false.
    False(Span),
    /// No condition was false, but this one was NULL.
    Null(Span),
    /// Its values in these columns are in the frozen region.
    Frozen(Rc<[usize]>),
    /// A join found it no partner.
    Unmatched,
}

/// Exact counts of some edits, and the first few of them.
#[derive(Debug, Clone)]
pub struct Sample {
    pub columns: Rc<[Column]>,
    pub edits: Vec<Edit>,
    /// For rows that were dropped, one for each of `edits`.
    pub reasons: Vec<Reason>,
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
}

impl Sample {
    pub(crate) const CAP: usize = 50;

    pub(crate) fn of(columns: &Rc<[Column]>, edits: impl IntoIterator<Item = Edit>) -> Self {
        let (columns, reasons) = (Rc::clone(columns), vec![]);
        let mut sample = Self { columns, edits: vec![], reasons, added: 0, removed: 0, changed: 0 };
        edits.into_iter().for_each(|edit| sample.push(edit));
        sample
    }

    pub(crate) fn of_changes(columns: &Rc<[Column]>, changes: &[Change]) -> Self {
        if !changes.iter().all(Change::is_addition) {
            return Self::of(columns, Edit::pair(changes));
        }
        let first = changes.iter().take(Self::CAP).map(|c| Edit::Added(Row::clone(&c.row)));
        Self { added: changes.len() as u64, ..Self::of(columns, first) }
    }

    /// As [`push`](Self::push) with an added row, which it clones only if it keeps it.
    #[inline]
    pub(crate) fn add(&mut self, row: &Row) {
        self.added += 1;
        if self.edits.len() < Self::CAP {
            self.edits.push(Edit::Added(Row::clone(row)));
        }
    }

    pub(crate) fn push(&mut self, edit: Edit) {
        *match edit {
            Edit::Added(_) => &mut self.added,
            Edit::Removed(_) => &mut self.removed,
            Edit::Changed { .. } => &mut self.changed,
        } += 1;
        if self.edits.len() < Self::CAP {
            self.edits.push(edit);
        }
    }

    pub(crate) fn push_dropped(&mut self, edit: Edit, reason: Reason) {
        self.push(edit);
        if self.reasons.len() < self.edits.len() {
            self.reasons.push(reason);
        }
    }

    pub fn total(&self) -> u64 {
        self.added + self.removed + self.changed
    }
}
