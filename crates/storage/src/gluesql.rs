//! GlueSQL's view of the storage: its schemas, and `Store` and `StoreMut` for a [`Transaction`].
//!
//! A row's key is its id, as `Key::U64`. The traits pass rows as owned vectors, which costs a copy
//! each way, so the engine reads snapshots and calls [`Transaction::apply`], as these methods do.

use std::rc::Rc;

use gluesql_core::{
    ast::{ColumnDef, DataType},
    data::{Key, Schema},
    error::{Error, Result},
    store::{RowIter, Store, StoreMut},
};
use lagline_diagnostic::Diagnostic;
use lagline_value::{Row, Type, Value, Zoning};

use crate::{RowId, Snapshot, Stamp, Storage, TableId, Transaction, Writes};

pub(crate) fn schema(table_name: String, columns: Vec<ColumnDef>) -> Schema {
    Schema {
        table_name,
        column_defs: Some(columns),
        indexes: Vec::new(),
        engine: None,
        foreign_keys: Vec::new(),
        comment: None,
    }
}

/// The GlueSQL type nearest to `ty`, which the comment gives exactly. Constraints and defaults stay
/// in the catalog.
pub(crate) fn column_def(name: String, ty: Type) -> ColumnDef {
    let data_type = match ty {
        Type::Boolean => DataType::Boolean,
        Type::Number { scale: 0, precision: ..=18 } => DataType::Int,
        Type::Number { scale: 0, .. } => DataType::Int128,
        Type::Number { .. } => DataType::Decimal,
        Type::Float => DataType::Float,
        Type::Null | Type::Text { .. } => DataType::Text,
        Type::Binary { .. } => DataType::Bytea,
        Type::Date => DataType::Date,
        Type::Time { .. } => DataType::Time,
        Type::Timestamp { zoning: Zoning::Tz, .. } => DataType::Uuid,
        Type::Timestamp { .. } => DataType::Timestamp,
        Type::Variant | Type::Object => DataType::Map,
        Type::Array => DataType::List,
    };
    let comment = Some(ty.to_string());
    ColumnDef { name, data_type, nullable: true, default: None, unique: None, comment }
}

#[derive(Debug, Clone)]
pub(crate) enum SchemaChange {
    /// Creates a table, or replaces its schema and keeps its rows. Its columns have no ids, as
    /// GlueSQL rewrites the rows itself when it alters them.
    Insert(Schema),
    Delete(String),
}

impl SchemaChange {
    pub(crate) fn apply(&self, storage: &mut Storage) {
        let (Self::Insert(Schema { table_name, .. }) | Self::Delete(table_name)) = self;
        match (self, storage.names.get(table_name.as_str()).copied()) {
            (Self::Insert(schema), None) => {
                storage.insert(schema.clone(), Snapshot::empty(None), Stamp::default());
            }
            (Self::Insert(schema), Some(id)) => {
                storage.change(id, |table| table.schema = Rc::new(schema.clone())).ok();
            }
            (Self::Delete(_), Some(id)) => storage.drop_table(id),
            (Self::Delete(_), None) => {}
        }
    }
}

impl Transaction {
    fn find(&self, table_name: &str) -> Option<TableId> {
        self.view.names.get(table_name).copied()
    }

    fn read(&self, table_name: &str) -> Option<&Snapshot> {
        self.snapshot(self.find(table_name)?).ok()
    }

    fn write(&mut self, table_name: &str, writes: Writes) -> Result<()> {
        let missing = || Error::StorageMsg(format!("there is no table {table_name}"));
        let table = self.find(table_name).ok_or_else(missing)?;
        self.apply(table, writes).map_err(|error: Diagnostic| Error::StorageMsg(error.to_string()))
    }

    fn change_schema(&mut self, change: SchemaChange) {
        change.apply(&mut self.view);
        self.schema_changes.push(change);
    }
}

impl Store for Transaction {
    fn fetch_schema(&self, table_name: &str) -> Result<Option<Schema>> {
        Ok(self.find(table_name).map(|id| self.view.tables[&id].schema().clone()))
    }

    fn fetch_all_schemas(&self) -> Result<Vec<Schema>> {
        Ok(self.view.names.values().map(|id| self.view.tables[id].schema().clone()).collect())
    }

    fn fetch_data(&self, table_name: &str, key: &Key) -> Result<Option<Vec<Value>>> {
        let id = row_id(key)?;
        Ok(self.read(table_name).and_then(|snapshot| snapshot.get(id)).map(|row| row.to_vec()))
    }

    fn scan_data<'a>(&'a self, table_name: &str) -> Result<RowIter<'a>> {
        let rows = self.read(table_name).into_iter().flat_map(Snapshot::rows);
        Ok(Box::new(rows.map(|(id, row)| Ok((Key::U64(id.0), row.to_vec())))))
    }
}

impl StoreMut for Transaction {
    fn insert_schema(&mut self, schema: &Schema) -> Result<()> {
        if self.read(&schema.table_name).is_some_and(|snapshot| snapshot.layout.is_some()) {
            let name = &schema.table_name;
            return Err(Error::StorageMsg(format!(
                "{name} has column ids: alter it through Storage"
            )));
        }
        self.change_schema(SchemaChange::Insert(schema.clone()));
        Ok(())
    }

    fn delete_schema(&mut self, table_name: &str) -> Result<()> {
        if let Some(id) = self.find(table_name) {
            self.drafts.remove(&id);
        }
        self.change_schema(SchemaChange::Delete(table_name.to_owned()));
        Ok(())
    }

    fn append_data(&mut self, table_name: &str, rows: Vec<Vec<Value>>) -> Result<()> {
        let insert = rows.into_iter().map(Row::from).collect();
        self.write(table_name, Writes { insert, ..Writes::default() })
    }

    /// Updates rows. Only the storage gives out ids, so a key that names no row is an error.
    fn insert_data(&mut self, table_name: &str, rows: Vec<(Key, Vec<Value>)>) -> Result<()> {
        let existing = |(key, row): (Key, Vec<Value>)| {
            let id = row_id(&key)?;
            match self.read(table_name).and_then(|snapshot| snapshot.get(id)) {
                Some(_) => Ok((id, row.into())),
                None => Err(Error::StorageMsg(format!("{table_name} has no row {}", id.0))),
            }
        };
        let update = rows.into_iter().map(existing).collect::<Result<_>>()?;
        self.write(table_name, Writes { update, ..Writes::default() })
    }

    fn delete_data(&mut self, table_name: &str, keys: Vec<Key>) -> Result<()> {
        let delete = keys.iter().map(row_id).collect::<Result<_>>()?;
        self.write(table_name, Writes { delete, ..Writes::default() })
    }
}

fn row_id(key: &Key) -> Result<RowId> {
    match *key {
        Key::U64(id) => Ok(RowId(id)),
        _ => Err(Error::StorageMsg(format!("{key:?} is not a row id"))),
    }
}
