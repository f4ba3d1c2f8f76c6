//! Materialized views. One is always current, so it is read as a view is. What sets it apart is
//! what its query may not do, and that every commit to its table is billed for its upkeep.

use lagline_compute::{Job, Service};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Query, Rows, Work};
use lagline_storage::{Statistics, TableId};
use lagline_syntax::{
    Parsed,
    ast::{DerivedColumn, ObjectKind},
};

use crate::{
    account::Account,
    catalog::{Object, ObjectId, noun},
    objects::view::View,
    result::{Instant, Report},
    scope::Scope,
    statement::{settings::Setting, show::Listed},
};

impl Account {
    pub fn define_materialized_view(
        &mut self,
        object: &Object,
        declared: &[DerivedColumn],
        sql: &Parsed<sqlparser::ast::Query>,
        settings: &[Setting],
    ) -> Result<View> {
        let home = self.catalog.path(object).namespace();
        let query = Query::bind(sql, &Scope::of_session(self), &home)?;
        let refuse = |why: &str, span| {
            Err(Diagnostic::compilation(format_args!(
                "Invalid materialized view definition. {why}"
            ))
            .at(span)
            .help("A dynamic table can hold far more kinds of query."))
        };
        if let Some(obstacle) = query.materialized_view_obstacle() {
            return refuse(&obstacle.reason, obstacle.span);
        }
        let [source] = query.sources() else { return refuse("It must read one table.", sql.span) };
        let read = source.views.first().map_or(source.table.id, |view| view.id);
        let table = self.catalog.object(ObjectId::from_handle(read))?;
        if table.kind() != ObjectKind::Table {
            let kind = noun(table.kind());
            return refuse(&format!("It cannot read a {kind}."), source.span);
        }
        if source.travel.is_some() || source.changes.is_some() {
            return refuse("It cannot use Time Travel or CHANGES.", source.span);
        }
        let rows = self.stored(table.id)?.snapshot().row_count();
        let view = self.define_view(object, declared, sql, settings)?;
        self.bill_upkeep(self.entity(object), rows);
        Ok(View { is_materialized: true, ..view })
    }

    /// Bills each materialized view over `table` for the rows that a commit changed.
    pub fn maintain_materialized_views(
        &mut self,
        id: ObjectId,
        committed: &[(TableId, Statistics)],
    ) {
        let Some(table) = self.catalog.get(id) else { return };
        let stored = table.table().map(|table| table.stored);
        let own = committed.iter().filter(|&&(table, _)| Some(table) == stored);
        let rows: u64 = own.map(|(_, statistics)| statistics.inserted + statistics.deleted).sum();
        let path = self.catalog.path(table);
        let views = self.catalog.readers(&path).map(|(reader, _)| reader);
        let views = views.filter(|view| rows > 0 && view.kind() == ObjectKind::MaterializedView);
        for entity in views.map(|view| self.entity(view)).collect::<Vec<_>>() {
            self.bill_upkeep(entity, rows);
        }
    }

    fn bill_upkeep(&mut self, view: lagline_compute::Entity, rows: u64) {
        let work = Work { rows_read: rows, rows_processed: rows, ..Work::default() };
        let job = Job::refresh(work, self.data_scale());
        self.compute.run_serverless(Service::MaterializedView, view, None, self.now, &job);
    }
}

pub fn show(account: &Account, listed: &[Listed]) -> Rows {
    let source = |o: &Listed| o.reads().first().map(|read| read.path(&o.path)).unwrap_or_default();
    let table = |o: &Listed| account.catalog.relation(&source(o));
    let changed = |o: &Listed| Some(account.stored(table(o)?.id).ok()?.latest().stamp.time);
    Report::of(listed)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .constant("reserved", "")
        .column("database_name", |o| &o.path.database)
        .column("schema_name", |o| &o.path.schema)
        .constant("cluster_by", "")
        .column("source_database_name", |o| source(o).database.to_string())
        .column("source_schema_name", |o| source(o).schema.to_string())
        .column("source_table_name", |o| source(o).name.to_string())
        .column("refreshed_on", |o| Instant(changed(o).map_or(o.created, |at| at.max(o.created))))
        .column("owner", |o| &o.owner)
        .column("invalid", |o| table(o).is_none().to_string())
        .column("invalid_reason", |o| table(o).is_none().then_some("Its table does not exist."))
        .constant("behind_by", "0s")
        .column("comment", Listed::comment)
        .column("text", |o| &o.text)
        .constant("is_secure", "false")
        .constant("automatic_clustering", "OFF")
        .constant("owner_role_type", "ROLE")
        .finish()
}
