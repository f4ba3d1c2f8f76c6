//! The rows of a join's left side that nothing has looked up yet.
//!
//! Putting a row in an index reads memory at random, and appending it to one of a few lists does
//! not. So a first build only appends, and a later change searches one list for the key it needs.

use std::mem;

use lagline_value::Fingerprint;

use super::Change;

const LISTS: u64 = 256;
/// About as many searches of a list take as long as indexing all of it.
const SEARCHES_BEFORE_INDEXING: usize = 32;

#[derive(Debug)]
pub struct Waiting {
    /// Of its key.
    pub hash: Fingerprint,
    pub change: Change,
    pub matches: i64,
}

#[derive(Debug, Default)]
pub struct Backlog {
    /// None until a row comes.
    lists: Vec<List>,
}

#[derive(Debug, Default)]
struct List {
    /// In the order of their coming.
    rows: Vec<Waiting>,
    removals: usize,
    searches: usize,
}

impl Backlog {
    #[inline]
    pub fn push(&mut self, row: Waiting) {
        if self.lists.is_empty() {
            self.lists.resize_with(LISTS as usize, List::default);
        }
        let list = &mut self.lists[position(row.hash)];
        list.removals += usize::from(!row.change.is_addition());
        list.rows.push(row);
    }

    /// Whether it holds too many rows that have cancelled, until [`take`](Self::take) is given `hash`.
    pub fn is_bloated_at(&self, hash: Fingerprint) -> bool {
        self.lists.get(position(hash)).is_some_and(List::is_bloated)
    }

    /// Gives up all the rows with `hash`, in the order of their coming, and perhaps others.
    pub fn take(&mut self, hash: Fingerprint) -> Vec<Waiting> {
        let Some(list) = self.lists.get_mut(position(hash)) else { return vec![] };
        list.searches += 1;
        if list.searches > SEARCHES_BEFORE_INDEXING || list.is_bloated() {
            return mem::take(list).rows;
        }
        list.rows.extract_if(.., |row| row.hash == hash).collect()
    }
}

impl List {
    /// Whether over half of it may have cancelled, and so holds memory that nothing counts.
    fn is_bloated(&self) -> bool {
        4 * self.removals > self.rows.len()
    }
}

/// A hash table goes by the lowest and the highest bits, so those must not be alike in one list.
fn position(hash: Fingerprint) -> usize {
    ((hash.0 >> 40) % LISTS) as usize
}
