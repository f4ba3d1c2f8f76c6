//! A set of writes that nobody else sees until it commits. Dropping it rolls it back.

use std::collections::BTreeMap;

use lagline_diagnostic::Result;

use crate::{
    RowChange, Snapshot, Stamp, Statistics, Storage, TableId, Writes, gluesql::SchemaChange,
};

/// Reads the storage as it was at [`Storage::begin`] or the last [`Transaction::catch_up`], with
/// its own writes on top. It borrows nothing, so it may stay open while others commit, and a clone
/// of it is a savepoint.
#[derive(Debug, Clone)]
pub struct Transaction {
    pub(crate) view: Storage,
    pub(crate) drafts: BTreeMap<TableId, Draft>,
    /// What GlueSQL has done to schemas. `view` shows it already.
    pub(crate) schema_changes: Vec<SchemaChange>,
}

/// A table as a transaction has left it so far.
#[derive(Debug, Clone)]
pub(crate) struct Draft {
    snapshot: Snapshot,
    overwrite: bool,
}

impl Storage {
    pub fn begin(&self) -> Transaction {
        Transaction { view: self.clone(), drafts: BTreeMap::new(), schema_changes: Vec::new() }
    }

    /// Catches the transaction up, and makes a version of each table whose rows it changed.
    /// Returns what it did to every table that it wrote to, in order of id.
    pub fn commit(
        &mut self,
        mut transaction: Transaction,
        stamp: Stamp,
    ) -> Vec<(TableId, Statistics)> {
        transaction.catch_up(self);
        *self = transaction.view;
        let record = |(id, Draft { snapshot, overwrite })| {
            Some((id, self.change(id, |table| table.record(snapshot, overwrite, stamp)).ok()?))
        };
        transaction.drafts.into_iter().filter_map(record).collect()
    }
}

impl Transaction {
    /// The table with this transaction's writes.
    pub fn snapshot(&self, table: TableId) -> Result<&Snapshot> {
        match self.drafts.get(&table) {
            Some(draft) => Ok(&draft.snapshot),
            None => Ok(self.view.table(table)?.snapshot()),
        }
    }

    /// The tables that it has written to, in order of id.
    pub fn written(&self) -> impl Iterator<Item = TableId> {
        self.drafts.keys().copied()
    }

    /// What committing now would do to `table`.
    pub fn statistics(&self, table: TableId) -> Result<Statistics> {
        Ok(self.snapshot(table)?.statistics_since(self.view.table(table)?.snapshot()))
    }

    /// Takes the rows as they are, without a copy. They must have the table's columns.
    pub fn apply(&mut self, table: TableId, writes: Writes) -> Result<()> {
        let committed = self.view.writable(table)?.snapshot();
        let fresh = || Draft { snapshot: committed.clone(), overwrite: false };
        let draft = self.drafts.entry(table).or_insert_with(fresh);
        draft.overwrite |= writes.overwrite;
        draft.snapshot.write(writes);
        Ok(())
    }

    /// Takes in what has been committed since it last looked, as each statement does under READ
    /// COMMITTED.
    ///
    /// There are no locks. Where another commit changed a table that this one wrote to, this one's
    /// changes are made again on top: its updates win, rows deleted meanwhile stay deleted, and its
    /// inserts are numbered anew. Writes to a table that has been dropped are dropped with it.
    pub fn catch_up(&mut self, storage: &Storage) {
        let stale = std::mem::replace(&mut self.view, storage.clone());
        self.schema_changes.iter().for_each(|change| change.apply(&mut self.view));
        let rebase = |(id, draft): (TableId, Draft)| {
            // By name, since a table that this transaction creates has no settled id yet.
            let before = stale.tables.get(&id)?;
            let id = *self.view.names.get(before.schema.table_name.as_str())?;
            Some((id, draft.rebased(before.snapshot(), self.view.tables.get(&id)?.snapshot())))
        };
        self.drafts = std::mem::take(&mut self.drafts).into_iter().filter_map(rebase).collect();
    }
}

impl Draft {
    fn rebased(self, from: &Snapshot, onto: &Snapshot) -> Self {
        if from.version() == onto.version() {
            return self;
        }
        let mut writes = Writes { overwrite: self.overwrite, ..Writes::default() };
        for RowChange { id, old, new } in self.snapshot.with_columns_of(onto).changes_since(from) {
            match (old, new) {
                (None, Some(row)) => writes.insert.push(row),
                (Some(_), Some(row)) => writes.update.push((id, row)),
                (_, None) => writes.delete.push(id),
            }
        }
        let mut snapshot = onto.clone();
        snapshot.write(writes);
        Self { snapshot, ..self }
    }
}
