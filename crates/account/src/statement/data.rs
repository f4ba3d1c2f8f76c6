//! Queries and DML. The query crate computes the rows; this decides who may write them, and when.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_files::LoadHistory;
use lagline_query::{Dml, Query, Rows};
use lagline_storage::Writes;
use lagline_syntax::{
    Parsed,
    ast::{self, ObjectKind, ObjectName},
};

use crate::{
    account::Account,
    catalog::{Object, ObjectId},
    objects::sample,
    result,
    scope::Scope,
};

impl Account {
    pub fn query(&self, sql: &Parsed<sqlparser::ast::Query>) -> Result<Rows> {
        Ok(self.bind_and_run(sql)?.1)
    }

    /// A query whose rows are written somewhere, which consumes the streams that it reads.
    pub fn consuming_query(&mut self, sql: &Parsed<sqlparser::ast::Query>) -> Result<Rows> {
        let (query, rows) = self.bind_and_run(sql)?;
        self.consume_streams(query.sources())?;
        Ok(rows)
    }

    fn bind_and_run(&self, sql: &Parsed<sqlparser::ast::Query>) -> Result<(Query, Rows)> {
        let scope = Scope::of_session(self);
        let query = Query::bind(sql, &scope, &self.namespace())?;
        self.notify_all(query.notices());
        let (rows, work) = query.run(&scope)?;
        if !query.sources().is_empty() {
            self.count_work(work);
        }
        Ok((query, rows))
    }

    pub fn modify(&mut self, sql: &Parsed<ast::Dml>) -> Result<Rows> {
        let scope = Scope::for_writing(self);
        let dml = Dml::bind(sql, &scope, &self.namespace())?;
        self.notify_all(dml.notices());
        let target = self.catalog.object(ObjectId::from_handle(dml.target().table.id))?;
        let verb = match *sql.ast {
            ast::Dml::Insert { .. } => "INSERT",
            ast::Dml::Update(_) => "UPDATE",
            ast::Dml::Delete(_) => "DELETE",
            ast::Dml::Merge(_) => "MERGE",
        };
        let span = dml.target().span;
        sample::refuse(target.id, "write to", span)?;
        if target.dynamic_table().is_some_and(|table| table.region.is_none()) {
            return Err(refreshes_only(verb, target, span));
        }
        if target.stream().is_some() {
            let message = format!("{verb} cannot write to stream '{}'.", target.name);
            return Err(Diagnostic::compilation(message).at(span));
        }
        self.check_writing(&scope.reader, &sql.ast, target)?;
        let modified = dml.run(&scope, self.dml_options())?;
        if !self.touches_only_frozen_rows(target, &modified.writes)? {
            return Err(refreshes_only(verb, target, span).reworded(|message| {
                format!("{message} It touches a row outside the frozen region.")
            }));
        }
        self.count_work(modified.work);
        let id = target.id;
        self.consume_streams(dml.sources())?;
        self.apply(id, modified.writes)?;
        Ok(modified.result)
    }

    pub fn truncate(&mut self, name: &ObjectName, if_exists: bool) -> Result<Rows> {
        let table = ast::Object { kind: ObjectKind::Table, name: name.clone(), signature: vec![] };
        if let Some(object) = self.find(&table, if_exists)? {
            if object.dynamic_table().is_some() {
                return Err(refreshes_only("TRUNCATE", object, name.span()));
            }
            let id = object.id;
            sample::refuse(id, "write to", name.span())?;
            self.apply(id, Writes { overwrite: true, ..Writes::default() })?;
            self.set_load_history(id, LoadHistory::default());
        }
        Ok(result::executed())
    }

    /// Writes within the open transaction, or else commits at once.
    pub fn apply(&mut self, id: ObjectId, writes: Writes) -> Result<()> {
        let Some(open) = &mut self.session.transaction else {
            return self.write(id, writes, self.stamp()).map(drop);
        };
        if !open.tables.contains(&id) {
            open.tables.push(id);
        }
        open.writers.insert(self.session.past.next_number());
        open.writes.apply(self.catalog.table(id)?.stored, writes)
    }

    /// Whether every row that `writes` removes or leaves is frozen. True of any plain table.
    fn touches_only_frozen_rows(&self, target: &Object, writes: &Writes) -> Result<bool> {
        let Some(dynamic) = target.dynamic_table() else { return Ok(true) };
        let Some(region) = &dynamic.region else { return Ok(false) };
        let stored = match &self.session.transaction {
            Some(open) => open.writes.snapshot(dynamic.table.stored)?,
            None => self.stored(target.id)?.snapshot(),
        };
        let context =
            dynamic.definition.context(self.data_timestamp(target.id).unwrap_or(self.now));
        let overwritten = writes.overwrite.then(|| stored.rows()).into_iter().flatten();
        let ids = writes.delete.iter().chain(writes.update.iter().map(|(id, _)| id));
        let old = ids.filter_map(|&id| stored.get(id)).chain(overwritten.map(|(_, row)| row));
        let new = writes.update.iter().map(|(_, row)| row).chain(&writes.insert).cloned();
        for row in old.chain(new) {
            if !region.contains(&row, &context)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub fn refreshes_only(verb: &str, table: &Object, span: Span) -> Diagnostic {
    Diagnostic::compilation(format_args!(
        "Invalid Operation {verb} on Dynamic Table '{}'.",
        table.name
    ))
    .at(span)
    .help(
        "Only refreshes write to a dynamic table, except in its frozen region. Change its sources.",
    )
}
