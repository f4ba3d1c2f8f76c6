//! A set of writes that nobody else sees until it commits. Dropping it rolls it back.
//!
//! The engine knows a table by its id, and GlueSQL's traits by its name. The methods here that
//! take an id look up the name, and call the traits.

use std::{collections::BTreeMap, mem, rc::Rc};

use gluesql_core::{
    data::Key,
    error::{self as glue, Error},
};
use lagline_archive::{As, Same, SqlRow};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Row, Value};
use serde::{Deserialize, Serialize};

use crate::{
    RowChange, RowId, Snapshot, Stamp, Statistics, Storage, TableId, Versioned, partition::Edit,
};

/// Reads the storage as it was at [`Storage::begin`] or the last [`Transaction::catch_up`], with
/// its own writes on top. It borrows nothing, so it may stay open while others commit, and a clone
/// of it is a savepoint.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Transaction {
    pub(crate) view: Storage,
    pub(crate) drafts: BTreeMap<TableId, Draft>,
    /// Whether it is inside [`Versioned::batch`].
    #[serde(skip)]
    pub(crate) is_batching: bool,
}

/// A table as a transaction has left it so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Draft {
    pub(crate) snapshot: Snapshot,
    pub(crate) overwrite: bool,
    /// The updates and deletes that `snapshot` does not show yet.
    #[serde(skip)]
    pub(crate) edits: Vec<Edit>,
}

/// What one statement does to one table. A row that has been deleted stays deleted, even if this
/// statement also updates it.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Writes {
    /// First remove every row.
    pub overwrite: bool,
    pub delete: Vec<RowId>,
    #[serde(with = "As::<Vec<(Same, SqlRow)>>")]
    pub update: Vec<(RowId, Row)>,
    #[serde(with = "As::<Vec<SqlRow>>")]
    pub insert: Vec<Row>,
}

impl Storage {
    pub fn begin(&self) -> Transaction {
        Transaction { view: self.clone(), drafts: BTreeMap::new(), is_batching: false }
    }

    /// Catches the transaction up, and makes a version of each table whose rows it changed.
    /// Returns what it did to every table that it wrote to, in order of id.
    pub fn commit(
        &mut self,
        mut transaction: Transaction,
        stamp: Stamp,
    ) -> Vec<(TableId, Statistics)> {
        transaction.catch_up(self);
        // The view shares every table, which would make each change below copy one.
        drop(transaction.view);
        let mut committed = self.committed;
        let record = |(id, Draft { snapshot, overwrite, .. })| {
            Some((
                id,
                self.change(id, |table| table.record(snapshot, overwrite, stamp, &mut committed))
                    .ok()?,
            ))
        };
        let statistics = transaction.drafts.into_iter().filter_map(record).collect();
        self.committed = committed;
        statistics
    }
}

impl Transaction {
    /// The table with this transaction's writes.
    pub fn snapshot(&self, table: TableId) -> Result<&Snapshot> {
        self.fetch_snapshot(self.view.table_name(table)?).map_err(internal)
    }

    /// As [`Storage::share_from`].
    pub fn share_from(&mut self, other: &Storage) {
        self.view.share_from(other);
    }

    /// The tables that it has written to, in order of id.
    pub fn written(&self) -> impl Iterator<Item = TableId> {
        self.drafts.keys().copied()
    }

    /// Makes one statement's writes through `StoreMut`. The rows must have the table's columns.
    pub fn apply(&mut self, table: TableId, writes: Writes) -> Result<()> {
        let table_name = Rc::clone(self.view.table_name(table)?);
        write(self, &table_name, writes).map_err(internal)
    }

    /// Takes in what has been committed since it last looked, as each statement does under READ
    /// COMMITTED.
    ///
    /// There are no locks. Where another commit changed a table that this one wrote to, this one's
    /// changes are made again on top: its updates win, rows deleted meanwhile stay deleted, and its
    /// inserts are numbered anew. Writes follow a table that has been renamed, and are dropped with
    /// one that has been dropped.
    pub fn catch_up(&mut self, storage: &Storage) {
        let stale = mem::replace(self, storage.begin());
        for (id, draft) in stale.drafts {
            let (Ok(from), Ok(onto)) = (stale.view.table(id), storage.table(id)) else { continue };
            if from.snapshot().version() == onto.snapshot().version() {
                self.drafts.insert(id, draft);
            } else {
                let redone = self.apply(id, draft.writes(from.snapshot(), onto.snapshot()));
                debug_assert!(redone.is_ok(), "the table exists, and has had these rows");
            }
        }
    }

    pub(crate) fn find(&self, table_name: &str) -> glue::Result<TableId> {
        let missing = || Error::StorageMsg(format!("there is no table {table_name}"));
        self.view.table_id(table_name).ok_or_else(missing)
    }

    /// The table's draft, which the first write to it begins.
    pub(crate) fn draft(&mut self, table_name: &str) -> glue::Result<&mut Draft> {
        let id = self.find(table_name)?;
        if self.view.is_shared(id) {
            return Err(Error::StorageMsg(format!("{table_name} is shared, and so read-only")));
        }
        Ok(self.drafts.entry(id).or_insert_with(|| {
            let snapshot = self.view.tables[&id].snapshot().clone();
            Draft { snapshot, overwrite: false, edits: Vec::new() }
        }))
    }

    /// Makes the updates and deletes that were asked for, unless a batch holds them back.
    pub(crate) fn flush_edits(&mut self) {
        if !self.is_batching {
            let edited = self.drafts.values_mut().filter(|draft| !draft.edits.is_empty());
            edited.for_each(|draft| draft.snapshot.edit(mem::take(&mut draft.edits)));
        }
    }
}

impl Draft {
    /// The writes that made it from `from`, under the columns of `onto`.
    fn writes(&self, from: &Snapshot, onto: &Snapshot) -> Writes {
        let mut writes = Writes { overwrite: self.overwrite, ..Writes::default() };
        for RowChange { id, old, new } in self.snapshot.with_columns_of(onto).changes_since(from) {
            match (old, new) {
                (None, Some(row)) => writes.insert.push(row),
                (Some(_), Some(row)) => writes.update.push((id, row)),
                (_, None) => writes.delete.push(id),
            }
        }
        writes
    }
}

/// The way that every row of the engine's takes into a table.
fn write(store: &mut impl Versioned, table_name: &str, writes: Writes) -> glue::Result<()> {
    let Writes { overwrite, delete, update, insert } = writes;
    if overwrite {
        store.clear_data(table_name)?;
    }
    if !update.is_empty() || !delete.is_empty() {
        store.batch(|store| {
            let update = update.into_iter().map(|(id, row)| (Key::from(id), into_values(row)));
            store.insert_data(table_name, update.collect())?;
            store.delete_data(table_name, delete.into_iter().map(Key::from).collect())
        })?;
    }
    store.append_data(table_name, insert.into_iter().map(into_values).collect())
}

/// The traits take a row as a vector. Its values are moved there, or copied if the row is shared.
fn into_values(mut row: Row) -> Vec<Value> {
    match Rc::get_mut(&mut row) {
        Some(values) => values.iter_mut().map(|value| mem::replace(value, Value::Null)).collect(),
        None => row.to_vec(),
    }
}

/// The storage raises only `StorageMsg`. To print the other errors would link GlueSQL's planner and
/// executor messages into the WebAssembly.
fn internal(error: Error) -> Diagnostic {
    match error {
        Error::StorageMsg(message) => Diagnostic::internal(message),
        _ => Diagnostic::internal("GlueSQL raised an error of its own"),
    }
}
