//! The indexed state that operators keep.

use std::borrow::Cow;

use hashbrown::HashTable;
use lagline_diagnostic::Result;
use lagline_value::{Fingerprint, Value, compare, compare_rows, identical_rows};

use super::Change;
use crate::{
    eval::{Values, eval_all},
    plan::{Expr, JoinKey},
    run::Env,
};

/// The values of a join, grouping or partition key. Keys are equal as SQL has it.
pub struct Key<'a> {
    pub hash: Fingerprint,
    pub values: Values<'a>,
}

impl<'a> Key<'a> {
    pub fn new(values: Values<'a>) -> Self {
        Self { hash: Fingerprint::of(values.iter().map(|value| &**value)), values }
    }

    pub fn of(exprs: &'a [Expr], row: &'a [Value], env: &Env<'a>) -> Result<Self> {
        eval_all(exprs, row, env).map(Self::new)
    }

    pub fn borrowing(values: &'a [Value]) -> Self {
        Self::new(values.iter().map(Cow::Borrowed).collect())
    }

    /// The key of a row on one side of a join, or `None` if a NULL in it can match nothing.
    pub fn for_join(
        keys: &'a [JoinKey],
        side: usize,
        row: &'a [Value],
        env: &Env<'a>,
    ) -> Result<Option<Self>> {
        let values = eval_all(keys.iter().map(|key| &key.sides[side]), row, env)?;
        let matches =
            keys.iter().zip(&values).all(|(key, value)| key.null_safe || !value.is_null());
        Ok(matches.then(|| Self::new(values)))
    }

    pub fn to_values(&self) -> Box<[Value]> {
        self.values.iter().map(|value| Value::clone(value)).collect()
    }

    fn is<T>(&self, entry: &Entry<T>) -> bool {
        self.hash == entry.hash
            && self.values.iter().zip(&entry.key).all(|(a, b)| compare(a, b).is_eq())
    }
}

/// A hash map from keys. It cannot be iterated, so its order can never show.
#[derive(Debug)]
pub struct KeyMap<T>(HashTable<Entry<T>>);

#[derive(Debug)]
struct Entry<T> {
    hash: Fingerprint,
    key: Box<[Value]>,
    value: T,
}

impl<T> Default for KeyMap<T> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<T> KeyMap<T> {
    pub fn get(&self, key: &Key) -> Option<&T> {
        self.0.find(key.hash.0, |entry| key.is(entry)).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut T> {
        self.0.find_mut(key.hash.0, |entry| key.is(entry)).map(|entry| &mut entry.value)
    }

    pub fn get_or_insert_with(&mut self, key: &Key, value: impl FnOnce() -> T) -> &mut T {
        let entry = self.0.entry(key.hash.0, |entry| key.is(entry), |entry| entry.hash.0);
        let new = || Entry { hash: key.hash, key: key.to_values(), value: value() };
        &mut entry.or_insert_with(new).into_mut().value
    }

    pub fn remove(&mut self, key: &Key) {
        if let Ok(entry) = self.0.find_entry(key.hash.0, |entry| key.is(entry)) {
            entry.remove();
        }
    }
}

impl<T> KeyMap<Bag<T>> {
    /// Applies a change to the bag under `key`, and forgets the bag if that empties it.
    pub fn apply(&mut self, key: &Key, change: &Change, note: T) {
        let bag = self.get_or_insert_with(key, Bag::default);
        bag.apply(change, note);
        if bag.is_empty() {
            self.remove(key);
        }
    }
}

/// A multiset of rows, each with a note, read in an order that does not depend on how they came.
///
/// Changes are only logged, and settled when the bag is next read or the log has doubled. So a
/// change to a bag of any size costs amortized O(log n).
#[derive(Debug)]
pub struct Bag<T = ()> {
    log: Vec<(Change, T)>,
    rows: usize,
    sorted: bool,
}

impl<T> Default for Bag<T> {
    fn default() -> Self {
        // Most bags hold one row, and a vector's first growth is to four.
        Self { log: Vec::with_capacity(1), rows: 0, sorted: true }
    }
}

impl<T> Bag<T> {
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn apply(&mut self, change: &Change, note: T) {
        self.sorted &= self.log.last().is_none_or(|(last, _)| last.id < change.id);
        self.log.push((change.clone(), note));
        self.rows = self.rows.saturating_add_signed(change.weight as isize);
        if self.log.len() > 2 * self.rows + 8 {
            self.settle();
        }
    }

    pub fn rows(&mut self) -> &mut [(Change, T)] {
        if !self.sorted || self.log.len() != self.rows {
            self.settle();
        }
        &mut self.log
    }

    fn settle(&mut self) {
        let mut log = std::mem::take(&mut self.log);
        // The sort is stable, so a removal comes after the addition that it undoes.
        log.sort_by(|(a, _), (b, _)| a.id.cmp(&b.id).then_with(|| compare_rows(&a.row, &b.row)));
        self.log.reserve_exact(self.rows);
        for (change, note) in log {
            if change.is_addition() {
                self.log.push((change, note));
            } else {
                self.log.pop_if(|(last, _)| {
                    last.id == change.id && identical_rows(&last.row, &change.row)
                });
            }
        }
        self.rows = self.log.len();
        self.sorted = true;
    }
}
