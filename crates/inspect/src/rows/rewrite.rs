//! What really differs in a version that deleted its rows and inserted them again, as a full
//! refresh, a reinitialization and INSERT OVERWRITE do. Every row then has a new id, so the old and
//! the new are matched by their values.

use std::collections::BTreeSet;

use lagline_storage::RowChange;
use lagline_value::{Fingerprint, Row, identical};

/// Leaves out each row that came back as it was, copy for copy. Of the rest, a deletion and an
/// insertion that agree in `key` become one update, under the new row's id.
pub fn differences(mut changes: Vec<RowChange>, key: Option<&[usize]>) -> Vec<RowChange> {
    let width = changes.iter().find_map(deleted).map_or(0, |row| row.len());
    for (deletion, insertion) in pairs(&changes, &Vec::from_iter(0..width)) {
        changes[deletion].old = None;
        changes[insertion].new = None;
    }
    for (deletion, insertion) in key.map(|key| pairs(&changes, key)).unwrap_or_default() {
        // A key that was added later is NULL in the older versions, and tells nothing.
        let has_key = |row: &Row| key.into_iter().flatten().any(|&at| !row[at].is_null());
        if changes[deletion].old.as_ref().is_some_and(has_key) {
            changes[insertion].old = changes[deletion].old.take();
        }
    }
    changes.retain(|change| change.old.is_some() || change.new.is_some());
    changes
}

pub fn deleted(change: &RowChange) -> Option<&Row> {
    change.old.as_ref().filter(|_| change.new.is_none())
}

pub fn inserted(change: &RowChange) -> Option<&Row> {
    change.new.as_ref().filter(|_| change.old.is_none())
}

/// The positions of deletions and insertions that are identical in `columns`, each used once.
fn pairs(changes: &[RowChange], columns: &[usize]) -> Vec<(usize, usize)> {
    let fingerprint = |row: &Row| Fingerprint::of(columns.iter().map(|&column| &row[column]));
    let entry = |(at, change)| Some((fingerprint(deleted(change)?), at));
    let mut unmatched: BTreeSet<_> = changes.iter().enumerate().filter_map(entry).collect();
    let pair = |(insertion, change)| {
        let new = inserted(change)?;
        let agrees = |old: &Row| columns.iter().all(|&at| identical(&old[at], &new[at]));
        let wanted = fingerprint(new);
        let mut alike = unmatched.range((wanted, 0)..=(wanted, usize::MAX));
        let &(_, deletion) = alike.find(|(_, at)| deleted(&changes[*at]).is_some_and(agrees))?;
        unmatched.remove(&(wanted, deletion));
        Some((deletion, insertion))
    };
    changes.iter().enumerate().filter_map(pair).collect()
}
