//! Queries and DML. The query crate computes the rows; this decides who may write them, and when.

use lagline_catalog::{Object, ObjectId, events::refuse_in_event_table, sample};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_files::LoadHistory;
use lagline_query::{Dml, Rows, Source};
use lagline_state::{
    StatementContext, Viewer,
    transaction::{consume_streams, refreshes_only, set_load_history, write_rows},
};
use lagline_storage::Writes;
use lagline_syntax::{
    Parsed,
    ast::{self, ObjectKind, ObjectName},
};

use crate::{
    report,
    scope::{Scope, reader::check_writing},
};

pub fn modify(cx: &mut StatementContext, sql: &Parsed<ast::Dml>) -> Result<Rows> {
    let scope = Scope::for_writing(cx.viewer(), cx.effects);
    let dml = Dml::bind(sql, &scope, &cx.viewer().namespace())?;
    cx.effects.notify_all(dml.notices());
    let verb = match *sql.ast {
        ast::Dml::Insert { .. } | ast::Dml::InsertMany(_) => "INSERT",
        ast::Dml::Update(_) => "UPDATE",
        ast::Dml::Delete(_) => "DELETE",
        ast::Dml::Merge(_) => "MERGE",
    };
    let targets: Vec<_> =
        dml.targets().map(|it| writable(cx.viewer(), verb, it)).collect::<Result<_>>()?;
    check_writing(cx.viewer(), &scope.reader, &sql.ast, &targets)?;
    let modified = dml.run(&scope, cx.viewer().dml_options())?;
    for ((target, mention), writes) in targets.iter().zip(dml.targets()).zip(&modified.writes) {
        if !touches_only_frozen_rows(cx.viewer(), target, writes)? {
            return Err(refreshes_only(verb, target, mention.span).reworded(|message| {
                format!("{message} It touches a row outside the frozen region.")
            }));
        }
    }
    cx.effects.count_work(modified.work);
    consume_streams(cx, dml.sources())?;
    for (target, writes) in dml.targets().zip(modified.writes) {
        write_rows(cx, ObjectId::from_handle(target.table.id), writes)?;
    }
    Ok(modified.result)
}

/// The object that `mention` names, if DML may write to any of its rows.
fn writable<'a>(viewer: Viewer<'a>, verb: &str, mention: &Source) -> Result<&'a Object> {
    let target = viewer.catalog.object(ObjectId::from_handle(mention.table.id))?;
    sample::refuse(target.id, "write to", mention.span)?;
    if target.dynamic_table().is_some_and(|table| table.region.is_none()) {
        return Err(refreshes_only(verb, target, mention.span));
    }
    if verb != "DELETE" {
        refuse_in_event_table(target, verb).map_err(|error| error.at(mention.span))?;
    }
    if target.stream().is_some() {
        let message = format!("{verb} cannot write to stream '{}'.", target.name);
        return Err(Diagnostic::compilation(message).at(mention.span));
    }
    Ok(target)
}

pub fn truncate(cx: &mut StatementContext, name: &ObjectName, if_exists: bool) -> Result<Rows> {
    let table = ast::Object { kind: ObjectKind::Table, name: name.clone(), signature: vec![] };
    if let Some(object) = cx.viewer().find(&table, if_exists)? {
        if object.dynamic_table().is_some() {
            return Err(refreshes_only("TRUNCATE", object, name.span()));
        }
        let id = object.id;
        sample::refuse(id, "write to", name.span())?;
        write_rows(cx, id, Writes { overwrite: true, ..Writes::default() })?;
        set_load_history(cx, id, LoadHistory::default());
    }
    Ok(report::executed())
}

/// Whether every row that `writes` removes or leaves is frozen. True of any plain table.
fn touches_only_frozen_rows(viewer: Viewer, target: &Object, writes: &Writes) -> Result<bool> {
    let Some(dynamic) = target.dynamic_table() else { return Ok(true) };
    let Some(region) = &dynamic.region else { return Ok(false) };
    let stored = match &viewer.session.transaction {
        Some(open) => open.writes.snapshot(dynamic.table.stored)?,
        None => viewer.state.stored(target.id)?.snapshot(),
    };
    let context = dynamic
        .definition
        .context(viewer.state.data_timestamp(target.id).unwrap_or(viewer.state.now))
        .charged_to(viewer.state.budget());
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
