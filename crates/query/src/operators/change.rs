//! Changes: rows with an identity and a signed weight.

use std::{cmp::Ordering, ops::Deref};

use hashbrown::HashTable;
use lagline_diagnostic::Result;
use lagline_value::{Fingerprint, Row, compare_rows, identical_rows, row_bytes};
use smallvec::SmallVec;

use crate::{
    plan::Plan,
    run::{Env, Held},
};

#[derive(Debug, Clone)]
pub struct Change {
    /// Made from the ids of the source rows, or from the grouping key. A removal and an addition
    /// with one id are an update. Nothing else rests on it, so a collision does no harm.
    pub id: Fingerprint,
    pub row: Row,
    /// 1 adds the row and -1 removes it.
    pub weight: i64,
}

impl Change {
    pub fn added(id: Fingerprint, row: Row) -> Self {
        Self { id, row, weight: 1 }
    }

    pub fn is_addition(&self) -> bool {
        self.weight > 0
    }

    pub fn is_of_same_row(&self, other: &Self) -> bool {
        self.id == other.id && identical_rows(&self.row, &other.row)
    }

    /// An order in which only changes to the same row are equal.
    pub fn cmp_exactly(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id).then_with(|| compare_rows(&self.row, &other.row))
    }

    /// The same change, made to a row computed from this one.
    pub fn to(&self, row: Row) -> Self {
        Self { id: self.id, row, weight: self.weight }
    }

    /// What holding it costs, given whether its row is its own or shared with storage.
    #[inline]
    pub fn bytes(&self, owns_row: bool) -> u64 {
        const INLINE: u64 = 32;
        INLINE + if owns_row { row_bytes(&self.row) } else { 0 }
    }

    /// By how much keeping it changes an operator's state.
    pub fn state_bytes(&self, owns_row: bool) -> i64 {
        self.weight * self.bytes(owns_row).cast_signed()
    }
}

/// A row ordered so that only identical rows are equal.
#[derive(Debug, Clone)]
pub struct Exact(pub Row);

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        compare_rows(&self.0, &other.0)
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

/// The output of one operator, counted against the memory limit for as long as it is held.
pub struct Buffer<'a> {
    changes: Vec<Change>,
    owns_rows: bool,
    held: Held<'a>,
}

impl<'a> Buffer<'a> {
    pub fn new(plan: &Plan, env: &Env<'a>) -> Self {
        Self { changes: Vec::new(), owns_rows: plan.allocates(), held: Held::new(env) }
    }

    #[inline]
    pub fn push(&mut self, change: Change) -> Result<()> {
        self.held.add(change.bytes(self.owns_rows))?;
        self.changes.push(change);
        Ok(())
    }

    pub fn owns_rows(&self) -> bool {
        self.owns_rows
    }

    pub fn into_changes(self) -> Vec<Change> {
        self.changes
    }

    /// Cancels each removal against an addition of the same row. The rest keep their order.
    pub fn consolidate(&mut self) {
        let changes = &mut self.changes;
        if changes.iter().all(Change::is_addition) || !changes.iter().any(Change::is_addition) {
            return;
        }
        // Ids of stored rows are consecutive, and the table wants their high bits to differ too.
        let hash = |change: &Change| change.id.word(0).0;
        // For each distinct row, the positions of its uncancelled changes, all of one sign.
        let mut open: HashTable<(usize, SmallVec<[usize; 2]>)> =
            HashTable::with_capacity(changes.len());
        let mut cancelled = vec![false; changes.len()];
        for (position, change) in changes.iter().enumerate() {
            let same = |&(first, _): &(usize, _)| changes[first].is_of_same_row(change);
            let entry = open.entry(hash(change), same, |&(first, _)| hash(&changes[first]));
            let (_, pending) = entry.or_insert((position, SmallVec::new())).into_mut();
            match pending.last() {
                Some(&other) if changes[other].weight != change.weight => {
                    (cancelled[other], cancelled[position]) = (true, true);
                    pending.pop();
                }
                _ => pending.push(position),
            }
        }
        let mut cancelled = cancelled.into_iter();
        changes.retain(|_| cancelled.next() == Some(false));
    }
}

impl Deref for Buffer<'_> {
    type Target = [Change];

    fn deref(&self) -> &[Change] {
        &self.changes
    }
}
