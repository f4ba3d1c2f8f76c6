//! SHOW and DESCRIBE: which objects are listed. Each kind says which columns they get.

use std::{ops::Deref, rc::Rc};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::ast::{self, ObjectKind, ObjectName, Persistence, Scope, Show, Shown, Variety};

use crate::{
    access,
    account::Account,
    catalog::{Body, Object, ObjectId, Path},
    objects::{
        container, dynamic_table, file_format, function, iceberg, integration, materialized_view,
        policy, procedure, sequence, stage, stream, table, task, view, warehouse,
    },
    result::{Instant, Report, y_or_n},
    session::Level,
    sort,
};

/// An object with its full name.
#[derive(Debug, Clone)]
pub struct Listed<'a> {
    pub object: &'a Object,
    pub path: Path,
    pub owner: Rc<str>,
}

impl Deref for Listed<'_> {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.object
    }
}

impl Listed<'_> {
    /// SHOW writes a missing comment as an empty one.
    pub fn comment(&self) -> &str {
        self.comment.as_deref().unwrap_or_default()
    }

    /// The `kind` column of a table.
    pub fn table_kind(&self) -> &'static str {
        match (&self.body, self.persistence) {
            (Body::View(_), _) => "VIEW",
            (Body::Stream(_), _) => "DELTA",
            (_, Persistence::Permanent) => "TABLE",
            (_, Persistence::Transient) => "TRANSIENT",
            (_, Persistence::Temporary) => "TEMPORARY",
        }
    }
}

impl Report<'_, Listed<'_>> {
    /// The column that `SHOW .. HISTORY` adds.
    pub fn dropped_on(self, history: bool) -> Self {
        if history { self.column("dropped_on", |o| o.dropped.map(Instant)) } else { self }
    }
}

/// Pairs each object with the part of its body that `part` picks.
pub fn with_bodies<'a, B>(
    listed: &'a [Listed<'a>],
    part: impl Fn(&'a Body) -> Option<&'a B>,
) -> Vec<(&'a Listed<'a>, &'a B)> {
    listed.iter().filter_map(|listed| Some((listed, part(&listed.object.body)?))).collect()
}

impl Account {
    pub fn listed<'a>(&self, object: &'a Object) -> Listed<'a> {
        Listed { object, path: self.catalog.path(object), owner: self.owner_name(object).into() }
    }

    pub fn show(&self, show: &Show) -> Result<Rows> {
        use ObjectKind::{
            Database, DynamicTable, Function, MaterializedView, Schema, Sequence, Table, View,
            Warehouse,
        };
        let matches = |name: &str| show.like.as_ref().is_none_or(|pattern| like(pattern, name));
        let kinds: &[ObjectKind] = match show.what {
            Shown::Variables => return Ok(self.show_variables(matches)),
            Shown::Parameters => return Ok(self.show_parameters(self.level(show)?, matches)),
            Shown::Kind(Table) | Shown::PrimaryKeys | Shown::UniqueKeys | Shown::ImportedKeys => {
                &[Table, DynamicTable]
            }
            Shown::Objects | Shown::Columns => &[Table, DynamicTable, View, MaterializedView],
            Shown::Kind(View) => &[View, MaterializedView],
            Shown::Variety(Variety::IcebergTables) => &[Table, DynamicTable],
            Shown::AllFunctions => &[Function],
            Shown::Kind(kind) => &[kind],
            Shown::Variety(Variety::ExternalFunctions) => &[Function],
            Shown::Variety(Variety::ApiIntegrations | Variety::NotificationIntegrations) => {
                &[ObjectKind::Integration]
            }
        };
        let mut listed = self.in_scope(show, kinds)?;
        let built_in = container::information_schemas(&listed);
        if show.what == Shown::Kind(Schema) {
            listed.extend(built_in.iter().map(|schema| self.listed(schema)));
            sort::by(&mut listed, |a, b| a.path.cmp(&b.path));
        }
        if show.what == Shown::Columns {
            return Ok(table::show::columns(self, &listed, matches));
        }
        listed.retain(|object| {
            matches(&object.name)
                && (show.what != Shown::Variety(Variety::IcebergTables)
                    || object.iceberg().is_some())
                && show.starts_with.as_ref().is_none_or(|prefix| object.name.starts_with(prefix))
                && show.from.as_ref().is_none_or(|from| *object.name > **from)
        });
        listed.retain(|object| match (show.what, integration::of(&object.body)) {
            (Shown::Variety(Variety::ExternalFunctions), _) => self.endpoint(object.id).is_some(),
            (Shown::Variety(variety), Some(found)) => {
                found.is_api() == (variety == Variety::ApiIntegrations)
            }
            _ => true,
        });
        listed.truncate(show.limit.and_then(|n| n.try_into().ok()).unwrap_or(usize::MAX));
        Ok(match show.what {
            Shown::PrimaryKeys => table::show::keys(&listed, true),
            Shown::UniqueKeys => table::show::keys(&listed, false),
            Shown::ImportedKeys => table::show::imported_keys(self, &listed),
            _ if show.terse => terse(&listed),
            Shown::Kind(ObjectKind::Role) => access::show::roles(self, &listed),
            Shown::Kind(ObjectKind::User) => access::show::users(&listed),
            Shown::Kind(Database) => container::show_databases(self, &listed, show.history),
            Shown::Kind(Schema) => container::show_schemas(self, &listed, show.history),
            Shown::Kind(Table) => table::show::tables(self, &listed, show.history),
            Shown::Kind(View) => view::show(&listed),
            Shown::Kind(ObjectKind::Stream) => stream::show(self, &listed),
            Shown::Kind(MaterializedView) => materialized_view::show(self, &listed),
            Shown::Kind(ObjectKind::LifecyclePolicy) => policy::show(&listed),
            Shown::Kind(ObjectKind::ExternalVolume) => iceberg::show_volumes(&listed),
            Shown::Variety(Variety::IcebergTables) => iceberg::show_tables(self, &listed),
            Shown::Kind(DynamicTable) => dynamic_table::show(self, &listed),
            Shown::Kind(Warehouse) => warehouse::show(self, &listed),
            Shown::Kind(Sequence) => sequence::show(self, &listed),
            Shown::Kind(ObjectKind::Stage) => stage::show(&listed),
            Shown::Kind(ObjectKind::FileFormat) => file_format::show(&listed),
            Shown::Kind(ObjectKind::Procedure) => procedure::show(&listed),
            Shown::Kind(kind @ (ObjectKind::Task | ObjectKind::Alert)) => {
                task::show(self, kind, &listed)
            }
            _ if kinds == [ObjectKind::Integration] => integration::show(&listed),
            Shown::Kind(Function) | Shown::Variety(Variety::ExternalFunctions) => {
                function::show(&listed, |_| false)
            }
            Shown::AllFunctions => function::show(&listed, matches),
            Shown::Kind(kind) => {
                return Err(Diagnostic::not_simulated(format_args!("SHOW of a {kind}")));
            }
            _ => self.show_objects(&listed),
        })
    }

    /// By database, schema and name.
    fn in_scope(&self, show: &Show, kinds: &[ObjectKind]) -> Result<Vec<Listed<'_>>> {
        let live = |id: Option<ObjectId>| Some(self.catalog.live(id?)?.id);
        let (database, schema) = (live(self.session.database), live(self.session.schema));
        let container = |kind, name: &Option<ObjectName>, current: Option<ObjectId>| match name {
            Some(name) => Ok(Some(self.require_named(kind, name)?.id)),
            None => current.map(Some).ok_or_else(|| {
                Diagnostic::rejected(format!("This session has no current {kind}. Name one."))
            }),
        };
        let root = match (&show.scope, kinds) {
            (Some(Scope::Database(name)), _) => container(ObjectKind::Database, name, database)?,
            (Some(Scope::Schema(name)), _) => container(ObjectKind::Schema, name, schema)?,
            (Some(Scope::Table(name)), _) => Some(self.relation_named(name)?.id),
            (Some(_), _) | (None, [ObjectKind::Database | ObjectKind::Warehouse]) => None,
            (None, [ObjectKind::Role | ObjectKind::User | ObjectKind::ExternalVolume]) => None,
            (None, [ObjectKind::Integration]) => None,
            (None, [ObjectKind::Schema | ObjectKind::DynamicTable]) => database,
            (None, _) => schema.or(database),
        };
        let is_within = |object: &&Object| {
            let mut containers = self.catalog.lineage(object).skip(1);
            root.is_none() || containers.any(|container| Some(container.id) == root)
        };
        let is_kept =
            |object: &&Object| object.dropped.is_some_and(|at| self.is_retained(object, at));
        let dropped =
            self.catalog.dropped().filter(|_| show.history).filter(is_within).filter(is_kept);
        let objects = self.catalog.within(root).into_iter().chain(dropped);
        let actor = self.actor();
        let objects = objects.filter(|object| kinds.contains(&object.kind()) && actor.sees(object));
        let mut listed: Vec<_> = objects.map(|object| self.listed(object)).collect();
        sort::by(&mut listed, |a, b| a.path.cmp(&b.path));
        Ok(listed)
    }

    fn relation_named(&self, name: &ObjectName) -> Result<&Object> {
        let object = self.lookup(ObjectKind::Table, &self.name(name)?)?;
        self.actor().check_sees(object).map_err(|error| error.at(name.span()))?;
        Ok(object)
    }

    fn level(&self, show: &Show) -> Result<Level<'_>> {
        let container = |kind, name: &Option<ObjectName>, current: Option<ObjectId>| match name {
            Some(name) => self.require_named(kind, name).map(Level::Object),
            None => Ok(current
                .and_then(|id| self.catalog.live(id))
                .map_or(Level::Account, Level::Object)),
        };
        match &show.scope {
            None | Some(Scope::Session) => Ok(Level::Session),
            Some(Scope::Account) => Ok(Level::Account),
            Some(Scope::Database(name)) => {
                container(ObjectKind::Database, name, self.session.database)
            }
            Some(Scope::Schema(name)) => container(ObjectKind::Schema, name, self.session.schema),
            Some(Scope::Table(name)) => self.relation_named(name).map(Level::Object),
            Some(Scope::Warehouse(name)) => {
                self.require_named(ObjectKind::Warehouse, name).map(Level::Object)
            }
        }
    }

    fn show_objects(&self, listed: &[Listed]) -> Rows {
        let snapshot = |o: &Listed| self.stored(o.id).ok().map(|table| table.snapshot());
        Report::of(listed)
            .column("created_on", |o| Instant(o.created))
            .column("name", |o| &o.name)
            .column("database_name", |o| &o.path.database)
            .column("schema_name", |o| &o.path.schema)
            .column("kind", |o| if o.table().is_some() { "TABLE" } else { "VIEW" })
            .column("comment", Listed::comment)
            .column("cluster_by", |o| {
                o.table().and_then(table::Table::clustering).unwrap_or_default()
            })
            .column("rows", |o| snapshot(o).map_or(0, |rows| rows.row_count()))
            .column("bytes", |o| snapshot(o).map_or(0, |rows| rows.bytes()))
            .column("owner", |o| &o.owner)
            .column("retention_time", |o| self.catalog.retention_days(o).to_string())
            .constant("owner_role_type", "ROLE")
            .constant("is_hybrid", "N")
            .column("is_dynamic", |o| y_or_n(o.dynamic_table().is_some()))
            .column("is_iceberg", |o| y_or_n(o.iceberg().is_some()))
            .finish()
    }

    pub fn describe(&self, named: &ast::Object) -> Result<Rows> {
        let object = match named.kind {
            ObjectKind::Table | ObjectKind::View => self.relation_named(&named.name)?,
            _ => self.require(named)?,
        };
        Ok(match &object.body {
            Body::Table(_) | Body::DynamicTable(_) | Body::View(_) => {
                table::show::describe(self, object)
            }
            Body::LifecyclePolicy(policy) => policy.describe(object),
            Body::ExternalVolume => iceberg::show_volumes(&[self.listed(object)]),
            Body::Stream(_) => stream::show(self, &[self.listed(object)]),
            Body::Sequence(_) => sequence::show(self, &[self.listed(object)]),
            Body::Function(function) => function.describe(),
            Body::Procedure(body) => procedure::describe(body),
            Body::Task(_) => task::show(self, object.kind(), &[self.listed(object)]),
            Body::Integration(integration) => integration.describe(),
            Body::Stage(stage) => self.describe_stage(stage)?,
            Body::FileFormat(format) => file_format::describe(format),
            Body::Warehouse | Body::Role => brief(&[object]),
            Body::User(user) => access::show::describe_user(object, user),
            Body::Database | Body::Schema => {
                let actor = self.actor();
                let is_shown = |o: &&Object| {
                    actor.sees(o) && !matches!(o.body, Body::Sequence(_) | Body::Function(_))
                };
                brief(&self.catalog.children(Some(object.id)).filter(is_shown).collect::<Vec<_>>())
            }
        })
    }
}

fn brief(objects: &[&Object]) -> Rows {
    Report::of(objects)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .column("kind", |o| o.kind().to_string())
        .finish()
}

fn terse(listed: &[Listed]) -> Rows {
    let part = |name: &str| (!name.is_empty()).then(|| name.to_owned());
    Report::of(listed)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .column("kind", |o| (!o.path.schema.is_empty()).then(|| o.table_kind()))
        .column("database_name", |o| part(&o.path.database))
        .column("schema_name", |o| part(&o.path.schema))
        .finish()
}

/// SHOW's LIKE: `%` and `_` are wildcards unless a backslash precedes them, and case is ignored.
fn like(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.to_uppercase().chars().collect();
    // Whether the pattern so far can match the first so many characters.
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    let pattern = pattern.to_uppercase();
    let mut symbols = pattern.chars();
    while let Some(symbol) = symbols.next() {
        let Some(first) = reached.iter().position(|&is_reached| is_reached) else { return false };
        if symbol == '%' {
            reached[first..].fill(true);
            continue;
        }
        let literal = if symbol == '\\' { symbols.next().unwrap_or(symbol) } else { symbol };
        for (i, &c) in name.iter().enumerate().rev() {
            reached[i + 1] = reached[i] && (symbol == '_' || c == literal);
        }
        reached[0] = false;
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::like;

    #[test]
    fn like_ignores_case_and_honours_escapes() {
        assert!(like("sales_%", "SALES_AGG") && like("%", "") && like("%a_g", "SALES_AGG"));
        assert!(like("a\\_b", "A_B") && !like("a\\_b", "AXB") && !like("sales", "SALES_AGG"));
    }
}
