//! Completes the fixes of an error about something missing, so that a pasted script can go on.

use lagline_diagnostic::{Diagnostic, Edit, Result};
use lagline_query::{Column, Query, missing_table_columns, missing_table_columns_in_dml};
use lagline_syntax::{
    Name, Parsed,
    ast::{Create, Definition, DynamicBody, ObjectKind, Statement},
    parse_name,
};
use lagline_value::Type;

use crate::{
    account::Account,
    catalog::{Body, ObjectId, Shelf, is_missing, spoken},
    objects::table,
    scope::Scope,
};

impl Account {
    pub(super) fn with_set_up(
        &self,
        error: Diagnostic,
        statement: &Parsed<Statement>,
    ) -> Diagnostic {
        let error = error.with_set_up_extended(|sql| self.return_from(sql));
        let error = error.with_set_up_rewritten(|sql| self.as_administrator(sql));
        match self.draft_table(&error, statement) {
            Some((name, sql)) => error.fix(format!("Draft table {name}"), Edit::insert(0, sql)),
            None => error,
        }
    }

    /// CREATE makes a new database, schema or warehouse the current one. The rest of the script
    /// expects no such thing, so this gives the statement that goes back.
    fn return_from(&self, created: &str) -> Option<String> {
        let kind = created.strip_prefix("CREATE ")?.split(' ').next()?;
        let (kind, current) = match kind {
            "DATABASE" | "SCHEMA" => ("SCHEMA", self.session.schema),
            "WAREHOUSE" => (kind, self.session.warehouse),
            _ => return None,
        };
        Some(format!("USE {kind} {};\n", self.catalog.full_name(self.catalog.live(current?)?)))
    }

    /// The name of the table that `error` misses, and a CREATE TABLE with the columns used of it.
    fn draft_table(
        &self,
        error: &Diagnostic,
        statement: &Parsed<Statement>,
    ) -> Option<(String, String)> {
        let span = error
            .span
            .filter(|_| is_missing(error) && !error.fixes.iter().any(|fix| fix.sets_up))?;
        let written = statement.source.slice(span);
        let name = parse_name(written, span).ok()?;
        let columns = self.columns_used(&name, statement);
        let definition = |column: &Column| match column.ty {
            Type::TEXT => format!("  {} VARCHAR", spoken(&column.name)),
            ty => format!("  {} {ty}", spoken(&column.name)),
        };
        let columns: Vec<_> = columns.iter().map(definition).collect();
        let sql = format!(
            "CREATE TABLE {written} (  -- the types are guesses\n{}\n);\n",
            columns.join(",\n")
        );
        (!columns.is_empty()).then(|| (written.to_owned(), sql))
    }

    /// The columns that `statement` uses of a table that does not exist. The types are guesses.
    pub fn columns_used(&self, table: &Name, statement: &Parsed<Statement>) -> Vec<Column> {
        let (scope, namespace) = (Scope::of_session(self), self.namespace());
        let used_by = |query| missing_table_columns(query, table, &scope, &namespace);
        match &*statement.ast {
            Statement::Query(query) => used_by(query),
            Statement::Dml(dml) => missing_table_columns_in_dml(dml, table, &scope, &namespace),
            Statement::Create(create) => match &create.definition {
                Definition::TableAs { query, .. }
                | Definition::View { query, .. }
                | Definition::DynamicTable { body: DynamicBody::Query(query), .. } => {
                    used_by(query)
                }
                _ => vec![],
            },
            _ => vec![],
        }
    }

    /// On a fork, does CREATE TABLE .. AS without running its query.
    pub fn create_without_rows(&mut self, create: &Create) -> Result<ObjectId> {
        let Definition::TableAs { columns, query, .. } = &create.definition else {
            return Err(Diagnostic::internal("it has no query to leave out"));
        };
        let (declared, namespace) = (table::names_and_types(columns), self.namespace());
        let query = Query::bind_as(query, &declared, &Scope::of_session(self), &namespace)?;
        self.create_empty_table(&self.name(&create.name)?, query.columns())
    }

    /// On a fork, puts a table in place of whatever has its name, whoever asks.
    pub fn create_empty_table(&mut self, name: &Name, columns: &[Column]) -> Result<ObjectId> {
        let parent = self.catalog.parent_for(ObjectKind::Table, name, &self.namespace())?;
        if let Some(taken) = self.catalog.child(parent, Shelf::Relation, name.last()) {
            self.catalog.drop(taken.id, self.now)?;
        }
        let table = self.new_table(table::derived_columns(columns, &[])?);
        let object = self.blank(parent, name.last(), Body::Table(table));
        let id = self.catalog.insert(object);
        self.catalog.publish(id).map(|()| id)
    }
}
