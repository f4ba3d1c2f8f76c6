//! Views: a query kept as it was written, and bound again wherever it is read.

use lagline_diagnostic::Result;
use lagline_query::{self as query, Query, Rows};
use lagline_syntax::{
    Parsed,
    ast::{DerivedColumn, Key},
};

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Path, Read},
    objects::table::{self, Column},
    result::{Instant, Report, on_or_off},
    scope::Scope,
    statement::{
        settings::Setting,
        show::{Listed, with_bodies},
    },
};

#[derive(Debug, Clone)]
pub struct View {
    /// Settled at creation, as on Snowflake: a `*` does not follow its table.
    pub columns: Vec<Column>,
    pub query: Parsed<sqlparser::ast::Query>,
    pub reads: Vec<Read>,
    pub change_tracking: bool,
    pub is_materialized: bool,
    /// Somebody turned it off, so a refresh does not turn it on again.
    pub tracking_turned_off: bool,
}

impl View {
    pub fn for_query(&self, id: ObjectId, path: &Path) -> query::View {
        query::View {
            id: id.handle(),
            namespace: path.namespace(),
            name: path.name.to_string(),
            columns: self.columns.iter().map(|column| column.name.clone()).collect(),
            query: self.query.clone(),
        }
    }

    fn apply(&mut self, settings: &[Setting]) -> Result<()> {
        for setting in settings {
            match setting.key {
                Key::ChangeTracking => {
                    let on = setting.boolean().unwrap_or_default();
                    self.tracking_turned_off =
                        !on && (self.change_tracking || self.tracking_turned_off);
                    self.change_tracking = on;
                }
                _ => return Err(setting.misplaced()),
            }
        }
        Ok(())
    }
}

impl Account {
    pub fn define_view(
        &self,
        object: &Object,
        declared: &[DerivedColumn],
        sql: &Parsed<sqlparser::ast::Query>,
        settings: &[Setting],
    ) -> Result<View> {
        let (scope, home) = (Scope::of_session(self), self.catalog.path(object).namespace());
        let query = Query::bind_as(sql, &table::names_and_types(declared), &scope, &home)?;
        self.notify_all(query.notices());
        let mut view = View {
            columns: table::derived_columns(query.columns(), declared)?,
            query: sql.clone(),
            reads: scope.reads(query.sources(), &home),
            change_tracking: false,
            is_materialized: false,
            tracking_turned_off: false,
        };
        view.apply(settings)?;
        Ok(view)
    }

    pub fn set_on_view(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        match &mut self.catalog.object_mut(id)?.body {
            Body::View(view) => view.apply(settings)?,
            _ => return Ok(()),
        }
        self.spread_change_tracking(id)
    }
}

pub fn show(listed: &[Listed]) -> Rows {
    let views =
        with_bodies(listed, |body| if let Body::View(view) = body { Some(view) } else { None });
    Report::of(&views)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("name", |(o, _)| &o.name)
        .constant("reserved", "")
        .column("database_name", |(o, _)| &o.path.database)
        .column("schema_name", |(o, _)| &o.path.schema)
        .column("owner", |(o, _)| &o.owner)
        .column("comment", |(o, _)| o.comment())
        .column("text", |(o, _)| &o.text)
        .constant("is_secure", "false")
        .column("is_materialized", |(_, view)| view.is_materialized.to_string())
        .constant("owner_role_type", "ROLE")
        .column("change_tracking", |(_, view)| on_or_off(view.change_tracking))
        .finish()
}
