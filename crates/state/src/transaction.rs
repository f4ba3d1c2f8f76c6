//! A session's writes: within its open transaction, or else committed at once.

use std::collections::BTreeSet;

use imbl::{OrdMap, OrdSet};
use lagline_catalog::{Object, ObjectId};
use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_files::LoadHistory;
use lagline_query::Source;
use lagline_storage::Writes;

use crate::{
    commit::pay_for,
    commit::{commit, write_and_commit},
    context::StatementContext,
    session::OpenTransaction,
    versions::streams::{end_of, stream_position},
    viewer::Viewer,
};

pub fn begin_transaction(cx: &mut StatementContext) {
    let id = cx.session.next_number();
    let open = || OpenTransaction {
        id,
        writes: cx.state.storage.begin(),
        tables: vec![],
        writers: OrdSet::new(),
        loads: OrdMap::new(),
        began: cx.state.now,
        at_begin: cx.state.storage.clone(),
        consumed: BTreeSet::new(),
    };
    cx.session.transaction.get_or_insert_with(open);
}

pub fn commit_open_transaction(cx: &mut StatementContext) -> Result<()> {
    advance_consumed_streams(cx)?;
    if let Some(open) = cx.session.transaction.take() {
        let stamp = cx.viewer().stamp();
        commit(cx.state, open.writes, &open.tables, stamp)?;
        cx.state.staged.histories.extend(open.loads);
        for number in open.writers {
            cx.state.queries.note_commit(number, stamp.time);
        }
    }
    Ok(())
}

/// Writes within the open transaction, or else commits at once.
pub fn write_rows(cx: &mut StatementContext, id: ObjectId, writes: Writes) -> Result<()> {
    let stamp = cx.viewer().stamp();
    let Some(open) = &mut cx.session.transaction else {
        return write_and_commit(cx.state, id, writes, stamp).map(drop);
    };
    if !open.tables.contains(&id) {
        open.tables.push(id);
    }
    open.writers.insert(stamp.statement);
    pay_for(cx.state, &writes)?;
    open.writes.apply(cx.state.catalog.table(id)?.stored, writes)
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

/// Moves every stream among `sources` past what it shows: now, or when the open transaction
/// commits. Call it before the statement's own writes, which the stream has yet to show.
pub fn consume_streams(cx: &mut StatementContext, sources: &[Source]) -> Result<()> {
    let is_stream = |&id: &ObjectId| cx.state.catalog.get(id).is_some_and(|o| o.stream().is_some());
    let ids = sources.iter().map(|source| ObjectId::from_handle(source.table.id));
    let streams: BTreeSet<_> = ids.filter(is_stream).collect();
    match &mut cx.session.transaction {
        Some(open) => open.consumed.extend(streams),
        None => streams.into_iter().try_for_each(|id| advance_stream(cx, id))?,
    }
    Ok(())
}

/// Moves the streams that the open transaction consumed, as it is about to commit.
fn advance_consumed_streams(cx: &mut StatementContext) -> Result<()> {
    let consumed = cx.session.transaction.as_mut().map(|open| std::mem::take(&mut open.consumed));
    consumed.into_iter().flatten().try_for_each(|id| advance_stream(cx, id))
}

fn advance_stream(cx: &mut StatementContext, id: ObjectId) -> Result<()> {
    if let Some((_, offset)) =
        cx.state.catalog.get(id).and_then(|it| stream_position(cx.state, it).ok())
    {
        let end = end_of(cx.viewer(), &offset)?;
        cx.state.offsets.set(id, end);
    }
    Ok(())
}

pub fn load_history_of(viewer: Viewer, table: ObjectId) -> LoadHistory {
    let uncommitted = viewer.session.transaction.as_ref().and_then(|open| open.loads.get(&table));
    uncommitted.or(viewer.state.staged.histories.get(&table)).cloned().unwrap_or_default()
}

/// Like the rows, it takes effect when the open transaction commits, if there is one.
pub fn set_load_history(cx: &mut StatementContext, table: ObjectId, history: LoadHistory) {
    let uncommitted = cx.session.transaction.as_mut().map(|open| &mut open.loads);
    uncommitted.unwrap_or(&mut cx.state.staged.histories).insert(table, history);
}
