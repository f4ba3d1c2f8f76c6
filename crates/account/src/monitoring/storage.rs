//! Keeps the ledger of stored bytes in step with the tables, and gives TABLE_STORAGE_METRICS.

use lagline_compute::{Entity, Protection, StoredTable};
use lagline_query::Rows;
use lagline_storage::{Statistics, TableId};
use lagline_syntax::ast::Persistence;

use crate::{
    account::Account,
    catalog::{Object, ObjectId},
    objects::sample::is_shared,
};

impl Account {
    /// An object in a schema, as the usage views name it.
    pub fn entity(&self, object: &Object) -> Entity {
        let mut containers =
            self.catalog.lineage(object).skip(1).map(|o| (o.id.handle(), o.name.to_string()));
        let schema = containers.next().unwrap_or_default();
        let database = containers.next().unwrap_or_default();
        Entity { id: object.id.handle(), name: object.name.to_string(), database, schema }
    }

    pub fn meter_commit(&mut self, id: ObjectId, committed: &[(TableId, Statistics)]) {
        let (Some(object), Ok(stored)) = (self.catalog.get(id), self.stored(id)) else { return };
        let own =
            object.table().filter(|_| object.is_stored_by_snowflake()).map(|table| table.stored);
        if let Some((_, statistics)) = committed.iter().find(|&&(table, _)| Some(table) == own) {
            let (size, kept) = (stored.snapshot().bytes(), self.protection(object));
            self.stored_bytes.write(id.handle(), self.now, statistics.bytes_inserted, size, kept);
        }
    }

    /// Stops the meters of an object that is about to be dropped, and of all that it holds.
    pub fn meter_drop(&mut self, id: ObjectId) {
        self.compute.remove(id.handle(), self.now);
        for table in self.stored_tables(Some(id)) {
            self.stored_bytes.drop_table(table, self.now);
        }
    }

    pub fn meter_undrop(&mut self, id: ObjectId) {
        for object in self.catalog.within(Some(id)) {
            self.stored_bytes.undrop_table(object.id.handle(), self.now);
        }
    }

    pub(super) fn table_storage_metrics(&self) -> Rows {
        let live = self.stored_tables(None);
        self.stored_bytes.table_storage_metrics(&live, self.now, self.data_scale())
    }

    fn stored_tables(&self, root: Option<ObjectId>) -> Vec<StoredTable> {
        let tables = self
            .catalog
            .within(root)
            .into_iter()
            .filter(|o| o.is_stored_by_snowflake() && !is_shared(o.id));
        let stored = |object| StoredTable {
            entity: self.entity(object),
            protection: self.protection(object),
            created: object.created,
        };
        tables.map(stored).collect()
    }

    fn protection(&self, object: &Object) -> Protection {
        Protection {
            time_travel_days: self.catalog.retention_days(object),
            is_transient: object.persistence != Persistence::Permanent,
        }
    }
}
