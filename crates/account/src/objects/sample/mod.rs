//! SNOWFLAKE_SAMPLE_DATA: a read-only database whose tables are generated when first read.

use lagline_diagnostic::{Diagnostic, Edit, Notice, Result, Span};
use lagline_sample::{SCALE, SCHEMAS, TABLES};
use lagline_storage::Stamp;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId},
    objects::table::{Column, Table},
};

const NAME: &str = "SNOWFLAKE_SAMPLE_DATA";
/// It and its members belong to another account, so their ids stand apart from this one's.
pub const DATABASE: ObjectId = ObjectId(1 << 30);

pub fn is_shared(id: ObjectId) -> bool {
    id >= DATABASE
}

/// `action` completes "Cannot ... it", for the object `id` or something within it.
pub fn refuse(id: ObjectId, action: &str, span: Span) -> Result<()> {
    if !is_shared(id) {
        return Ok(());
    }
    Err(Diagnostic::compilation(format_args!(
        "Cannot {action} the shared database '{NAME}', which is read-only."
    ))
    .at(span)
    .help("Make a copy of your own with CREATE TABLE .. AS SELECT."))
}

/// What the object browser says of a sample table, without generating it.
pub fn row_count(object: &Object) -> Option<u64> {
    let table = TABLES.iter().find(|table| table.name == &*object.name);
    table.filter(|_| is_shared(object.id)).map(|table| table.row_count)
}

impl Account {
    pub fn create_sample_data(&mut self) -> Result<()> {
        let stamp = Stamp { time: self.now, statement: 0 };
        let tables = TABLES.each_ref().map(|table| {
            let stored = self.storage.create_shared(table.columns(), stamp, || table.rows());
            let columns = table.columns().map(|(name, ty)| Column::plain(&name, ty));
            (table.name, Table::plain(stored, columns.collect()))
        });
        let mut next = DATABASE;
        let mut add = |parent, name: &str, body| {
            let id = self.catalog.insert(self.blank_with_id(next, parent, name, body));
            next.0 += 1;
            self.catalog.publish(id).map(|()| Some(id))
        };
        let database = add(None, NAME, Body::Database)?;
        for (name, _) in SCHEMAS {
            let schema = add(database, name, Body::Schema)?;
            for (name, table) in &tables {
                add(schema, name, Body::Table(table.clone()))?;
            }
        }
        Ok(())
    }

    /// Says how much smaller a sample table is here, unless the data scale already makes up for it.
    pub fn notify_of_sample(&self, table: &Object) {
        if !is_shared(table.id) || !TABLES.iter().any(|t| t.name == &*table.name && t.scales()) {
            return;
        }
        let path = self.catalog.path(table);
        let Some((schema, factor)) = SCHEMAS.into_iter().find(|(name, _)| *name == &*path.schema)
        else {
            return;
        };
        let scale = (f64::from(factor) / SCALE).round() as u64;
        if self.catalog.parameters().data_scale.unwrap_or(1) != scale {
            let message = format!(
                "{schema} holds scale factor {SCALE} here: 15,000 orders. With LAGLINE_DATA_SCALE \
                 = {scale}, durations and credits are modelled for its real size."
            );
            let sql = format!("ALTER ACCOUNT SET LAGLINE_DATA_SCALE = {scale};\n");
            let notice = Notice::new("sample_scale", message);
            self.notify(notice.fix("Set the data scale", Edit::insert(0, sql)));
        }
    }
}
