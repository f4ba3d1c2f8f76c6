//! Finds the stored rows that a refresh's changes apply to.
//!
//! Stored rows are found by their values. Equal rows are interchangeable, so nothing of an
//! operator's row identity has to be stored, and rows that came from a clone or a backfill are
//! found like any others. An update keeps the stored row's id, so readers see it as an update.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_storage::{RowId, Snapshot, Writes};
use lagline_value::{Fingerprint, Row, identical_rows};

use crate::{operators::Exact, trace::Edit};

/// The ids of one snapshot's rows, by fingerprint. It follows the table from version to version.
#[derive(Debug, Default)]
pub struct RowIndex {
    indexed: Option<Snapshot>,
    ids: BTreeSet<(Fingerprint, RowId)>,
}

impl RowIndex {
    pub fn bytes(&self) -> u64 {
        const ENTRY_BYTES: u64 = 24;
        self.ids.len() as u64 * ENTRY_BYTES
    }

    pub fn merge(&mut self, edits: &[Edit], target: &Snapshot) -> Result<Writes> {
        if edits.iter().any(|edit| !matches!(edit, Edit::Added(_))) {
            self.follow(target);
        }
        // For each value, the id after the last copy of it that was taken.
        let mut next_copy = BTreeMap::new();
        let mut take = |row: &Row| {
            let from = next_copy.entry(Exact(Row::clone(row))).or_insert(RowId(0));
            let id = self.find(row, *from, target)?;
            *from = RowId(id.0 + 1);
            Ok::<_, Diagnostic>(id)
        };
        let mut writes = Writes::default();
        for edit in edits {
            match edit {
                Edit::Added(row) => writes.insert.push(Row::clone(row)),
                Edit::Removed(row) => writes.delete.push(take(row)?),
                Edit::Changed { old, new } => writes.update.push((take(old)?, Row::clone(new))),
            }
        }
        Ok(writes)
    }

    fn find(&self, row: &Row, from: RowId, target: &Snapshot) -> Result<RowId> {
        let (fingerprint, _) = entry(row, from);
        self.ids
            .range((fingerprint, from)..=(fingerprint, RowId(u64::MAX)))
            .map(|&(_, id)| id)
            .find(|&id| target.get(id).is_some_and(|stored| identical_rows(&stored, row)))
            .ok_or_else(|| Diagnostic::internal("a refresh removed a row that the table lacks"))
    }

    fn follow(&mut self, target: &Snapshot) {
        match self.indexed.replace(target.clone()) {
            // A change of columns changes every fingerprint without changing any row.
            Some(indexed) if indexed.with_columns_of(target).version() == indexed.version() => {
                for change in target.changes_since(&indexed) {
                    if let Some(old) = &change.old {
                        self.ids.remove(&entry(old, change.id));
                    }
                    self.ids.extend(change.new.iter().map(|new| entry(new, change.id)));
                }
            }
            _ => self.ids = target.rows().map(|(id, row)| entry(&row, id)).collect(),
        }
    }
}

fn entry(row: &Row, id: RowId) -> (Fingerprint, RowId) {
    (Fingerprint::of(row.iter()), id)
}
