//! Schema evolution: what becomes of a dynamic table when the columns of its sources change.

use std::collections::VecDeque;

use lagline_catalog::{
    ObjectId, clock,
    dynamic_table::DynamicTable,
    spoken,
    table::{Column, Table},
};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::cast_is_noop;
use lagline_query::{self as query, Maintainer};
use lagline_state::{
    State,
    scheduler::{frontier::Frontier, runtime::RefreshRuntime},
};
use lagline_storage::{ColumnId, Snapshot, Storage};
use lagline_value::{Fingerprint, Row, Value};
use lagline_views::Millis;

/// A column of a source that the definition needs.
struct Used<'a> {
    feed: usize,
    table: &'a str,
    id: ColumnId,
    column: &'a query::Column,
    has_default: bool,
}

fn used(frontier: &Frontier) -> impl Iterator<Item = Used<'_>> {
    frontier.binding.feeds.iter().enumerate().flat_map(|(index, feed)| {
        let source = &frontier.binding.sources()[feed.source];
        source.columns.iter().filter_map(move |&i| {
            Some(Used {
                feed: index,
                table: &source.table.name,
                id: *feed.column_ids.get(i)?,
                column: source.stored_columns().nth(i)?,
                has_default: source.table.rules.get(i).is_some_and(|rule| rule.default.is_some()),
            })
        })
    })
}

/// The reason to start over, if a column that was read has given its name to another.
pub fn recreated_column(old: &Frontier, new: &Frontier) -> Option<String> {
    let is_other =
        |a: &Used, b: &Used| a.feed == b.feed && a.column.name == b.column.name && a.id != b.id;
    let column = used(new).find(|after| used(old).any(|before| is_other(&before, after)))?;
    let (name, table) = (spoken(&column.column.name), spoken(column.table));
    Some(format!("The column {name} of {table} was dropped and added again."))
}

pub fn columns_differ(old: &Frontier, new: &Frontier) -> bool {
    let facts = |used: Used| (used.feed, used.id, used.column.clone());
    old.binding.columns() != new.binding.columns() || !used(old).map(facts).eq(used(new).map(facts))
}

/// Gives `table` the columns `wanted`, matching them by name. A new one holds NULL, and so does one
/// whose values do not suit its new type. A narrowed one keeps its wider type.
pub fn reshape(storage: &mut Storage, table: &mut Table, wanted: &[query::Column]) -> Result<()> {
    let ids = storage.table(table.stored)?.snapshot().column_ids().to_vec();
    let mut old = std::mem::take(&mut table.columns).into_iter().zip(ids).collect::<VecDeque<_>>();
    for (position, column) in wanted.iter().enumerate() {
        let suits =
            |was: &Column| cast_is_noop(was.ty, column.ty) || cast_is_noop(column.ty, was.ty);
        let Some(found) = old.iter().position(|(was, _)| was.name == column.name && suits(was))
        else {
            storage.add_column(
                table.stored,
                position,
                (column.name.clone(), column.ty),
                Value::Null,
            )?;
            table.columns.push(Column::plain(&column.name, column.ty));
            continue;
        };
        let Some((mut kept, id)) = old.remove(found) else { continue };
        if found > 0 {
            storage.move_column(table.stored, id, position)?;
        }
        if kept.ty != column.ty && cast_is_noop(kept.ty, column.ty) {
            kept.ty = column.ty;
            storage.redefine_column(table.stored, id, (kept.name.clone(), kept.ty))?;
        }
        table.columns.push(kept);
    }
    old.into_iter().try_for_each(|(_, id)| storage.drop_column(table.stored, id))?;
    let columns = &table.columns;
    table
        .constraints
        .retain(|key| key.columns.iter().all(|name| columns.iter().any(|c| c.name == *name)));
    Ok(())
}

/// The table's rows under the columns `wanted`, as they will be once a refresh commits.
pub fn reshaped_rows(
    storage: &Storage,
    dynamic: &DynamicTable,
    wanted: &[query::Column],
) -> Result<Snapshot> {
    let (mut storage, mut table) = (storage.clone(), dynamic.table.clone());
    let before = storage.table(table.stored)?.snapshot().clone();
    reshape(&mut storage, &mut table, wanted)?;
    let after = storage.table(table.stored)?.snapshot().clone();

    let old = dynamic.table.columns.iter().zip(before.column_ids());
    let mut lost = old.filter(|(_, id)| !after.column_ids().contains(id)).map(|(column, _)| column);
    let is_clustered_by =
        |name: &str| table.cluster_by.iter().any(|key| key.text().eq_ignore_ascii_case(name));
    let problem = lost.find_map(|column| match table.position(&column.name) {
        Some(_) if dynamic.region.is_some() => {
            Some((column, "has an incompatible type, and frozen rows cannot be computed again"))
        }
        None if is_clustered_by(&column.name) => Some((column, "is gone, but CLUSTER BY uses it")),
        _ => None,
    });
    match problem {
        None => Ok(after),
        Some((column, problem)) => {
            Err(Diagnostic::compilation(format_args!("The column {} {problem}.", column.name))
                .help("Recreate the dynamic table with CREATE OR REPLACE."))
        }
    }
}

/// The reason to start over, if the stored rows cannot simply gain or lose the columns.
pub fn evolution_needs_rebuild(
    state: &State,
    id: ObjectId,
    old: &Frontier,
    new: &Frontier,
    previous: Millis,
) -> Result<Option<String>> {
    let is_new = |column: &Used| {
        old.binding.feeds.get(column.feed).is_none_or(|feed| !feed.column_ids.contains(&column.id))
    };
    if let Some(column) = used(new).find(|column| column.has_default && is_new(column)) {
        let (name, table) = (spoken(&column.column.name), spoken(column.table));
        return Ok(Some(format!("The column {name} was added to {table} with a default.")));
    }
    let dynamic = state.catalog.dynamic(id)?;
    let is_known = |column: &&query::Column| dynamic.table.position(&column.name).is_some();
    if new.binding.columns().iter().skip_while(is_known).any(|column| is_known(&column)) {
        return Ok(Some("A column was added ahead of others.".into()));
    }
    let still_holds =
        !dynamic.mode.is_maintained() || rows_still_hold(state, dynamic, old, new, previous)?;
    Ok((!still_holds)
        .then(|| "The columns of a source changed what the query gives for existing rows.".into()))
}

/// Whether the new query, over the old inputs, gives the stored rows under their new columns.
/// A `*` inside DISTINCT or a function can make it not. The check is ours, so it is not
/// counted.
fn rows_still_hold(
    state: &State,
    dynamic: &DynamicTable,
    old: &Frontier,
    new: &Frontier,
    previous: Millis,
) -> Result<bool> {
    let Some(query) = new.binding.query() else { return Ok(true) };
    let target = reshaped_rows(&state.storage, dynamic, query.columns())?;
    let inputs: Vec<_> = old
        .inputs
        .iter()
        .zip(&new.inputs)
        .map(|(a, b)| a.snapshot.with_columns_of(&b.snapshot))
        .collect();
    let runtime = RefreshRuntime::new(
        dynamic.definition.context(previous).charged_to(state.budget()),
        state.run_limits(),
        &state.counters,
    );
    let job = query::RefreshInputs {
        runtime: &runtime,
        inputs: &inputs,
        target: &target,
        is_traced: false,
    };
    let mut maintainer = Maintainer::new(query.clone(), new.binding.untouched.clone(), false);
    let Ok(writes) = maintainer.rebuild(job, clock::to_utc(previous)).writes else {
        return Ok(false);
    };

    let sum = |sum: u64, row: Row| sum.wrapping_add(Fingerprint::of(row.iter()).0);
    let replaced = match writes.overwrite {
        true => target.rows().map(|(_, row)| row).fold(0, sum),
        false => writes.delete.iter().filter_map(|&id| target.get(id)).fold(0, sum),
    };
    Ok(replaced == writes.insert.into_iter().fold(0, sum))
}
