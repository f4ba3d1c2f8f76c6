//! Databases and schemas.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::ast::{ObjectKind, Persistence};

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId},
    monitoring::INFORMATION_SCHEMA,
    objects::sample::is_shared,
    result::{Instant, Report, y_or_n},
    statement::show::Listed,
};

impl Account {
    /// The database that a fresh account starts in.
    pub fn create_playground(&mut self) -> Result<()> {
        let database = self.blank(None, "PLAYGROUND", Body::Database);
        let id = self.create_container(database, ObjectKind::Database)?;
        self.catalog.publish(id)?;
        self.enter(id)
    }

    /// A database comes with its schema PUBLIC.
    pub fn create_container(&mut self, object: Object, kind: ObjectKind) -> Result<ObjectId> {
        if matches!(
            (kind, &*object.name),
            (ObjectKind::Schema, INFORMATION_SCHEMA) | (ObjectKind::Database, "SNOWFLAKE")
        ) {
            return Err(Diagnostic::compilation(format_args!(
                "The name {} is reserved.",
                object.name
            )));
        }
        if kind == ObjectKind::Schema {
            return Ok(self.catalog.insert(Object { body: Body::Schema, ..object }));
        }
        let public = self.blank(Some(object.id), "PUBLIC", Body::Schema);
        let public = self.catalog.insert(Object { persistence: object.persistence, ..public });
        self.catalog.publish(public)?;
        Ok(self.catalog.insert(Object { body: Body::Database, ..object }))
    }
}

/// A stand-in for the INFORMATION_SCHEMA of each database that has a schema in `listed`.
pub fn information_schemas(listed: &[Listed]) -> Vec<Object> {
    let schemas = listed.iter().filter(|object| object.kind() == ObjectKind::Schema);
    let mut stand_ins: Vec<_> = schemas
        .map(|schema| Object {
            id: ObjectId(0),
            name: INFORMATION_SCHEMA.into(),
            dropped: None,
            comment: Some("Views that describe this database".into()),
            ..schema.object.clone()
        })
        .collect();
    stand_ins.dedup_by_key(|schema| schema.parent);
    stand_ins
}

fn options(object: &Listed) -> &'static str {
    if object.persistence == Persistence::Permanent { "" } else { "TRANSIENT" }
}

pub fn show_databases(account: &Account, listed: &[Listed], history: bool) -> Rows {
    let report = Report::of(listed)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .constant("is_default", "N")
        .column("is_current", |o| y_or_n(account.session.database == Some(o.id)))
        .constant("origin", "")
        .column("owner", |o| &o.owner)
        .column("comment", Listed::comment)
        .column("options", options)
        .column("retention_time", |o| account.catalog.retention_days(o).to_string());
    report
        .dropped_on(history)
        .column("kind", |o| if is_shared(o.id) { "IMPORTED DATABASE" } else { "STANDARD" })
        .constant("owner_role_type", "ROLE")
        .finish()
}

pub fn show_schemas(account: &Account, listed: &[Listed], history: bool) -> Rows {
    let report = Report::of(listed)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .constant("is_default", "N")
        .column("is_current", |o| y_or_n(account.session.schema == Some(o.id)))
        .column("database_name", |o| &o.path.database)
        .column("owner", |o| &o.owner)
        .column("comment", Listed::comment)
        .column("options", options)
        .column("retention_time", |o| account.catalog.retention_days(o).to_string());
    report.dropped_on(history).constant("owner_role_type", "ROLE").finish()
}
