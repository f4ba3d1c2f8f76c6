//! Tables: their columns, and how they are created and cloned. A dynamic table holds one too.

mod alter;
mod constraint;
pub mod show;

use std::collections::BTreeSet;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{Coercion, can_cast};
use lagline_query::{
    self as query, ColumnDefault, ColumnRule, Query, Rows, Work, check_expression,
};
use lagline_storage::{TableId, Writes};
use lagline_syntax::{
    Parsed,
    ast::{self, Definition, DerivedColumn, Key, ObjectKind, PropertyValue, Word},
};
use lagline_value::{Row, Type, Value};
use sqlparser::ast::Expr;

pub use self::{
    constraint::{Constraint, Rule},
    show::family,
};
use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Path},
    clock::Millis,
    objects::{
        iceberg::Iceberg,
        policy::{Attachment, Tier},
        sequence::Counters,
    },
    scope::Scope,
    statement::settings::Setting,
};

#[derive(Debug, Clone)]
pub struct Table {
    pub stored: TableId,
    pub columns: Vec<Column>,
    pub constraints: Vec<Constraint>,
    pub cluster_by: Vec<Parsed<Expr>>,
    pub change_tracking: bool,
    /// When change tracking was last turned on.
    pub tracked_since: Millis,
    /// How often change tracking has been turned off, each time breaking the record of changes.
    pub tracking_breaks: u32,
    /// Time Travel cannot reach before this, whatever the retention now is.
    pub sealed_before: Millis,
    pub iceberg: Option<Iceberg>,
    pub policy: Option<Attachment>,
    /// That of the first archiving policy that it ever had.
    pub archive_tier: Option<Tier>,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub not_null: bool,
    pub default: Option<ColumnDefault>,
    pub comment: Option<String>,
}

impl Column {
    pub fn plain(name: &str, ty: Type) -> Self {
        Self { name: name.into(), ty, not_null: false, default: None, comment: None }
    }
}

impl Table {
    pub fn plain(stored: TableId, columns: Vec<Column>) -> Self {
        Self {
            stored,
            columns,
            constraints: vec![],
            cluster_by: vec![],
            change_tracking: false,
            tracked_since: 0,
            tracking_breaks: 0,
            sealed_before: 0,
            iceberg: None,
            policy: None,
            archive_tier: None,
        }
    }

    pub fn query_columns(&self) -> Vec<query::Column> {
        self.columns.iter().map(|column| query::Column::new(&column.name, column.ty)).collect()
    }

    pub fn for_query(&self, id: ObjectId, path: &Path) -> query::Table {
        let rule = |c: &Column| ColumnRule { not_null: c.not_null, default: c.default.clone() };
        query::Table {
            id: id.handle(),
            namespace: path.namespace(),
            name: path.name.to_string(),
            columns: self.query_columns(),
            key: self.rely_key(),
            frozen: None,
            rules: self.columns.iter().map(rule).collect(),
            checks: self.checks().collect(),
        }
    }

    pub fn track_changes(&mut self, now: Millis) {
        if !self.change_tracking {
            (self.change_tracking, self.tracked_since) = (true, now);
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// As SHOW writes the clustering key.
    pub fn clustering(&self) -> Option<String> {
        let keys: Vec<_> = self.cluster_by.iter().map(Parsed::text).collect();
        (!keys.is_empty()).then(|| format!("LINEAR({})", keys.join(", ")))
    }

    /// For rows that no DML has checked.
    pub fn check_not_null<'a>(&self, mut rows: impl Iterator<Item = &'a Row>) -> Result<()> {
        let required: Vec<_> =
            self.columns.iter().enumerate().filter(|(_, c)| c.not_null).collect();
        let null_in =
            |row: &Row| required.iter().find(|(i, _)| matches!(row.get(*i), Some(Value::Null)));
        match rows.find_map(null_in) {
            Some((_, column)) => Err(null_in_column(&column.name)),
            None => Ok(()),
        }
    }
}

fn null_in_column(name: &str) -> Diagnostic {
    Diagnostic::rejected(format!("NULL result in a non-nullable column: {name}")).code("100072")
}

pub fn invalid_identifier(name: &Word) -> Diagnostic {
    Diagnostic::compilation(format_args!("invalid identifier '{}'", name.text))
        .code("000904")
        .at(name.span)
}

pub fn column_mut<'a>(columns: &'a mut [Column], name: &Word) -> Result<&'a mut Column> {
    columns
        .iter_mut()
        .find(|column| column.name == name.text)
        .ok_or_else(|| invalid_identifier(name))
}

pub fn check_distinct<'a>(names: impl Iterator<Item = (&'a str, Option<Span>)>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for (name, span) in names {
        if !seen.insert(name) {
            let error = Diagnostic::compilation(format_args!("duplicate column name '{name}'"))
                .code("002025");
            return Err(span.into_iter().fold(error, Diagnostic::at));
        }
    }
    Ok(())
}

pub fn check_distinct_words<'a>(words: impl Iterator<Item = &'a Word>) -> Result<()> {
    check_distinct(words.map(|word| (word.text.as_str(), Some(word.span))))
}

/// A column list, in the form that the binder takes.
pub fn names_and_types(declared: &[DerivedColumn]) -> Vec<(String, Option<Type>)> {
    declared.iter().map(|column| (column.name.text.clone(), column.ty)).collect()
}

/// The columns of a query, with what its column list says of them, defaults aside.
pub fn derived_columns(
    columns: &[query::Column],
    declared: &[DerivedColumn],
) -> Result<Vec<Column>> {
    let span = |i: usize| declared.get(i).map(|column| column.name.span);
    check_distinct(columns.iter().enumerate().map(|(i, column)| (column.name.as_str(), span(i))))?;
    let derive = |(i, column): (usize, &query::Column)| Column {
        not_null: declared.get(i).is_some_and(|declared| declared.not_null),
        comment: declared.get(i).and_then(|declared| declared.comment.clone()),
        ..Column::plain(&column.name, column.ty)
    };
    Ok(columns.iter().enumerate().map(derive).collect())
}

impl Account {
    /// An empty table with nothing but its columns.
    pub fn new_table(&mut self, columns: Vec<Column>) -> Table {
        let stamp = self.stamp();
        let stored =
            self.storage.create_table(columns.iter().map(|c| (c.name.clone(), c.ty)), stamp);
        Table::plain(stored, columns)
    }

    pub fn create_table(
        &mut self,
        object: Object,
        definition: &Definition,
        settings: &[Setting],
    ) -> Result<ObjectId> {
        let (table, constraints, rows) = match definition {
            Definition::Table { columns, constraints } => {
                check_distinct_words(columns.iter().map(|c| &c.name))?;
                let columns = columns
                    .iter()
                    .map(|column| self.define_column(column))
                    .collect::<Result<_>>()?;
                (self.new_table(columns), constraints.as_slice(), vec![])
            }
            Definition::TableAs { columns: declared, constraints, query } => {
                let scope = Scope::of_session(self);
                let query =
                    Query::bind_as(query, &names_and_types(declared), &scope, &self.namespace())?;
                self.notify_all(query.notices());
                let mut columns = derived_columns(query.columns(), declared)?;
                let (Rows { rows, .. }, work) = query.run(&scope)?;
                self.count_work(Work { rows_written: rows.len() as u64, ..work });
                for (column, declared) in columns.iter_mut().zip(declared) {
                    column.default = self.define_default(declared.default.as_ref(), column.ty)?;
                }
                self.consume_streams(query.sources())?;
                (self.new_table(columns), constraints.as_slice(), rows)
            }
            Definition::FromArchive { source, query } => {
                let Rows { columns, rows } = self.retrieve(source, query)?;
                (self.new_table(derived_columns(&columns, &[])?), &[][..], rows)
            }
            Definition::TableLike(name) => {
                let model =
                    self.catalog.table(self.require_named(ObjectKind::Table, name)?.id)?.clone();
                let mut table = self.new_table(model.columns);
                self.renew_counters(&mut table, |counters, id| {
                    let counter = counters.get(id);
                    counters.create(counter.start, counter.step)
                });
                (
                    Table { constraints: model.constraints, cluster_by: model.cluster_by, ..table },
                    &[][..],
                    vec![],
                )
            }
            _ => return Err(Diagnostic::internal("this does not define a table")),
        };
        let mut settings = settings.to_vec();
        let table = Table { iceberg: self.take_iceberg(&mut settings)?, ..table };
        let id = self.catalog.insert(Object { body: Body::Table(table), ..object });
        constraints.iter().try_for_each(|constraint| self.add_constraint(id, constraint))?;
        self.set_on_table(id, &settings)?;
        self.check_expressions(id)?;
        self.catalog.table(id)?.check_not_null(rows.iter())?;
        self.write(id, Writes { insert: rows, ..Writes::default() }, self.stamp())?;
        Ok(id)
    }

    /// Checks the rows of CREATE TABLE AS, which takes a query and so a table that has its name.
    pub fn check_new_table(&self, id: ObjectId, definition: &Definition) -> Result<()> {
        match definition {
            Definition::TableAs { .. } => self.check_rows(id),
            _ => Ok(()),
        }
    }

    fn define_column(&mut self, column: &ast::Column) -> Result<Column> {
        Ok(Column {
            name: column.name.text.clone(),
            ty: column.ty,
            not_null: column.not_null,
            default: self.define_default(column.default.as_ref(), column.ty)?,
            comment: column.comment.clone(),
        })
    }

    fn define_default(
        &mut self,
        default: Option<&ast::ColumnDefault>,
        ty: Type,
    ) -> Result<Option<ColumnDefault>> {
        Ok(match default {
            None => None,
            Some(ast::ColumnDefault::Expr(expr)) => Some(ColumnDefault::Expr(expr.clone())),
            Some(ast::ColumnDefault::Autoincrement(_)) if !ty.is_numeric() => {
                return Err(Diagnostic::compilation("AUTOINCREMENT needs a numeric column."));
            }
            Some(ast::ColumnDefault::Autoincrement(auto)) => {
                Some(ColumnDefault::Sequence(self.counters.get_mut().create(auto.start, auto.step)))
            }
        })
    }

    /// Gives each AUTOINCREMENT column a counter of its own, made from the one that it had.
    fn renew_counters(&mut self, table: &mut Table, renew: fn(&mut Counters, u64) -> u64) {
        for column in &mut table.columns {
            if let Some(ColumnDefault::Sequence(id)) = &mut column.default {
                *id = renew(self.counters.get_mut(), *id);
            }
        }
    }

    /// Checks that the defaults, CHECK constraints and clustering key fit the columns.
    pub fn check_expressions(&self, id: ObjectId) -> Result<()> {
        let (table, scope) = (self.catalog.table(id)?, Scope::of_session(self));
        let home = self.catalog.path(self.catalog.object(id)?).namespace();
        let columns = table.query_columns();
        let fits = |expr: &Parsed<Expr>, columns: &[query::Column], wanted: Option<Type>| {
            let ty = check_expression(expr, columns, &scope, &home)?;
            match wanted.filter(|&wanted| !can_cast(ty, wanted, Coercion::Implicit)) {
                Some(wanted) => Err(Diagnostic::compilation(format_args!(
                    "Expression type does not match column data type, expecting {wanted} but got \
                     {ty}"
                ))
                .at(expr.span)),
                None => Ok(()),
            }
        };
        for column in &table.columns {
            if let Some(ColumnDefault::Expr(expr)) = &column.default {
                fits(expr, &[], Some(column.ty))?;
            }
        }
        table
            .checks()
            .try_for_each(|check| fits(&check.condition, &columns, Some(Type::Boolean)))?;
        table.cluster_by.iter().try_for_each(|key| fits(key, &columns, None))
    }

    pub fn set_on_table(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        for setting in settings {
            match (setting.key, &setting.value) {
                (Key::ChangeTracking, _) => {
                    let (table, on) =
                        (self.catalog.table_mut(id)?, setting.boolean().unwrap_or_default());
                    table.tracking_breaks += u32::from(table.change_tracking && !on);
                    match on {
                        true => table.track_changes(self.now),
                        false => table.change_tracking = false,
                    }
                }
                (Key::ClusterBy, Some(PropertyValue::Exprs(keys))) => {
                    let (scope, columns) =
                        (Scope::of_session(self), self.catalog.table(id)?.query_columns());
                    for key in keys {
                        check_expression(key, &columns, &scope, &self.namespace())?;
                    }
                    self.catalog.table_mut(id)?.cluster_by.clone_from(keys);
                    let message = "CLUSTER BY has no effect here: rows stay in the order in which \
                                   they were written.";
                    self.notify_no_effect(message, setting.span);
                }
                (Key::LifecyclePolicy, _) => self.set_table_policy(id, setting)?,
                (Key::ClusterBy, _) => self.catalog.table_mut(id)?.cluster_by.clear(),
                _ => return Err(setting.misplaced()),
            }
        }
        Ok(())
    }

    /// A zero-copy clone of what a table or dynamic table holds, or held at `moment`.
    pub fn clone_table(&mut self, original: &Object, moment: Option<Millis>) -> Result<Table> {
        let rows = match moment {
            Some(moment) => self.rows_at(original, moment)?,
            None => self.stored(original.id)?.snapshot().clone(),
        };
        let mut table = self.catalog.table(original.id)?.clone();
        (table.policy, table.archive_tier) = (None, None);
        let stamp = self.stamp();
        table.stored = self.storage.clone_table(table.stored, &rows, stamp)?;
        self.renew_counters(&mut table, |counters, id| counters.copy(id));
        Ok(table)
    }
}
