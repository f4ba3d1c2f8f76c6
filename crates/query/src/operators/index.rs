//! The indexed state that operators keep.

use hashbrown::HashTable;
use lagline_diagnostic::{Result, units};
use lagline_functions::work::extent;
use lagline_value::{Fingerprint, Value, compare};
use smallvec::SmallVec;

use super::Change;
use crate::{
    collation::{effective, sort_key},
    eval::{Operand, Values, eval_all},
    plan::{Expr, JoinKey},
    run::Env,
};

/// The values of a join, grouping or partition key. Keys are equal as SQL has it.
pub struct Key<'a> {
    pub hash: Fingerprint,
    pub values: Values<'a>,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn new(values: Values<'a>) -> Self {
        Self { hash: Fingerprint::of(values.iter().map(|value| &**value)), values }
    }

    #[inline]
    pub fn of(exprs: &'a [Expr], row: &'a [Value], env: &Env<'a>) -> Result<Self> {
        let mut values = eval_all(exprs, row, env)?;
        for (value, expr) in values.iter_mut().zip(exprs) {
            if let Some(collation) = effective(expr.ty) {
                env.run.budget().spend(units::COLLATED_BYTE * extent(value))?;
                *value = Operand::Computed(Box::new(sort_key(value, collation)?));
            }
        }
        Ok(Self::new(values))
    }

    pub fn borrowing(values: &'a [Value]) -> Self {
        Self::new(values.iter().map(Operand::Borrowed).collect())
    }

    /// The key of a row on one side of a join, or `None` if a NULL in it can match nothing.
    #[inline]
    pub fn for_join(
        keys: impl IntoIterator<Item = &'a JoinKey> + Clone,
        side: usize,
        row: &'a [Value],
        env: &Env<'a>,
    ) -> Result<Option<Self>> {
        let values = eval_all(keys.clone().into_iter().map(|key| &key.sides[side]), row, env)?;
        let matches =
            keys.into_iter().zip(&values).all(|(key, value)| key.null_safe || !value.is_null());
        Ok(matches.then(|| Self::new(values)))
    }

    /// The key of its first `parts` values.
    pub fn shortened(&self, parts: usize) -> Key<'_> {
        Key::new(self.values[..parts].iter().map(|value| Operand::Borrowed(value)).collect())
    }

    pub fn to_values(&self) -> Box<[Value]> {
        self.values.iter().map(|value| Value::clone(value)).collect()
    }

    #[inline]
    fn is<T>(&self, entry: &Entry<T>) -> bool {
        let equals =
            |kept: &[Value]| self.values.iter().zip(kept).all(|(a, b)| compare(a, b).is_eq());
        self.hash == entry.hash
            && match &entry.key {
                &KeptKey::Integer(n) => equals(&[Value::I64(n)]),
                KeptKey::Values(values) => equals(values),
            }
    }

    fn kept(&self) -> KeptKey {
        match &self.values[..] {
            [only] if let Value::I64(n) = **only => KeptKey::Integer(n),
            _ => KeptKey::Values(self.to_values()),
        }
    }
}

/// A hash map from keys. It gives out no sequence, so its order can never show.
#[derive(Debug)]
pub struct KeyMap<T>(HashTable<Entry<T>>);

#[derive(Debug)]
struct Entry<T> {
    hash: Fingerprint,
    key: KeptKey,
    value: T,
}

/// The commonest key lies in its entry, which spares each lookup a miss in the cache.
#[derive(Debug)]
enum KeptKey {
    Integer(i64),
    Values(Box<[Value]>),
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
        let new = || Entry { hash: key.hash, key: key.kept(), value: value() };
        &mut entry.or_insert_with(new).into_mut().value
    }

    /// `change` must treat each value alone.
    pub fn change_each(&mut self, change: impl Fn(&mut T)) {
        self.0.iter_mut().for_each(|entry| change(&mut entry.value));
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
    /// Most bags hold one row.
    log: SmallVec<[(Change, T); 1]>,
    rows: usize,
    sorted: bool,
}

impl<T> Default for Bag<T> {
    fn default() -> Self {
        Self { log: SmallVec::new(), rows: 0, sorted: true }
    }
}

impl<T> Bag<T> {
    pub fn len(&self) -> u64 {
        self.rows as u64
    }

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

    /// The rows of a bag that has only been added to and never read, in the order of their coming.
    pub fn as_added(&mut self) -> &mut [(Change, T)] {
        &mut self.log
    }

    fn settle(&mut self) {
        let mut log = std::mem::take(&mut self.log);
        // The sort is stable, so a removal comes after the addition that it undoes.
        log.sort_by(|(a, _), (b, _)| a.cmp_exactly(b));
        self.log.reserve_exact(self.rows);
        for (change, note) in log {
            if change.is_addition() {
                self.log.push((change, note));
            } else if self.log.last().is_some_and(|(last, _)| last.is_of_same_row(&change)) {
                self.log.pop();
            }
        }
        self.rows = self.log.len();
        self.sorted = true;
    }
}
