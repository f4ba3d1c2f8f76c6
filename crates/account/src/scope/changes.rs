//! The changes in a table or view between two offsets: the rows of a stream, and of CHANGES.

use lagline_catalog::{Body, Catalog, Object, ObjectId, Path};
use lagline_diagnostic::{Diagnostic, Result, Span, units};
use lagline_query::{self as query, Changes, Column, Edit, Query, Rows, Travel};
use lagline_state::{
    State, Viewer, changes,
    state::offsets::Offset,
    versions::{
        retention,
        streams::{end_of, is_rebuilt_in_full, offset_at, open_stream, stale, untracked},
        travel::moment_of_travel,
    },
};
use lagline_storage::{RowChange, RowId, Snapshot, Writes};
use lagline_syntax::{ast::ObjectKind, parse_query};
use lagline_value::{Row, Type};

use crate::scope::Scope;

/// Something whose changes can be read.
pub struct Followed {
    /// The table itself, or one for each source of `view`.
    pub tables: Vec<ObjectId>,
    columns: Vec<Column>,
    view: Option<Query>,
}

impl Followed {
    pub fn columns_of_changes(&self) -> Vec<Column> {
        let metadata = [
            Column::new("METADATA$ACTION", Type::TEXT),
            Column::new("METADATA$ISUPDATE", Type::Boolean),
            Column::new("METADATA$ROW_ID", Type::TEXT),
        ];
        self.columns.iter().cloned().chain(metadata).collect()
    }
}

/// Binds all of a view. The spans of its errors are not those of any statement.
pub fn bind_whole(viewer: Viewer, view: &Object, scope: &Scope) -> Result<Query> {
    let sql = parse_query(&format!("SELECT * FROM {}", viewer.catalog.path(view)))?;
    Query::bind(&sql, scope, &viewer.namespace()).map_err(|error| error.relocated(Span::default()))
}

/// Refuses what has no record of its changes.
pub fn follow(viewer: Viewer, source: &Object) -> Result<Followed> {
    let followed = match source.table() {
        Some(table) => {
            Followed { tables: vec![source.id], columns: table.query_columns(), view: None }
        }
        None => {
            let query = bind_whole(viewer, source, &Scope::of_changes(viewer))?;
            check_view_is_trackable(viewer.catalog, &query)?;
            let tables = query.sources().iter().map(|s| ObjectId::from_handle(s.table.id));
            let (tables, columns) = (tables.collect(), query.columns().to_vec());
            Followed { tables, columns, view: Some(query) }
        }
    };
    let mut tables = followed.tables.iter().filter_map(|&id| viewer.catalog.get(id));
    match tables.find(|table| is_rebuilt_in_full(table)) {
        None => Ok(followed),
        Some(table) => Err(Diagnostic::compilation(format_args!(
            "Change tracking is not supported on dynamic table '{}': its refresh mode is FULL.",
            table.name
        ))
        .help("Recreate it with REFRESH_MODE = INCREMENTAL.")),
    }
}

fn check_view_is_trackable(catalog: &Catalog, query: &Query) -> Result<()> {
    let kind = |handle| catalog.get(ObjectId::from_handle(handle)).map(Object::kind);
    if query.views().iter().any(|view| kind(view.id) == Some(ObjectKind::MaterializedView)) {
        return Err(untrackable_materialized_view());
    }
    if query.sources().iter().any(|source| source.in_policy) {
        return Err(Diagnostic::not_simulated(
            "the changes of a view whose policies look up a table",
        ));
    }
    if let Some(obstacle) = query.stream_obstacle() {
        return Err(Diagnostic::compilation(obstacle.reason).help(
            "A stream can follow a view of filters, projections, inner joins and UNION ALL.",
        ));
    }
    if query.sources().is_empty() || query.sources().iter().any(|s| s.travel.is_some()) {
        return Err(Diagnostic::compilation(
            "Change tracking is only supported on a view that reads the present rows of tables.",
        ));
    }
    Ok(())
}

pub fn stream_rows(viewer: Viewer, object: &Object) -> Result<Snapshot> {
    let (source, offset) = open_stream(viewer.state, object)?;
    let followed = follow(viewer, source)?;
    if followed.tables.iter().any(|&table| offset.version_of(table).is_none()) {
        return Err(stale(object, "a table behind its view was replaced"));
    }
    let append_only = object.stream().is_some_and(|stream| stream.append_only);
    let rows = changes_between(viewer, &followed, &offset, &end_of(viewer, &offset)?, append_only)?;
    paid_for(viewer, rows)
}

/// `source CHANGES(..) AT(start)`
pub fn changes_clause(
    viewer: Viewer,
    source: &Object,
    start: Option<&Travel>,
    changes: &Changes,
) -> Result<Snapshot> {
    let start = start.ok_or_else(|| {
        Diagnostic::compilation("CHANGES needs AT or BEFORE, to say where the changes start.")
    })?;
    let followed = follow(viewer, source)?;
    if matches!(&source.body, Body::View(view) if !view.change_tracking) {
        return Err(untracked(source));
    }
    let start = moment_of_travel(viewer, start)?;
    let end = changes.end.as_ref().map(|end| moment_of_travel(viewer, end)).transpose()?;
    if end.is_some_and(|end| end < start) {
        return Err(Diagnostic::rejected("The END of CHANGES is earlier than its start."));
    }
    let offset = |moment| offset_at(viewer.state, &followed.tables, moment);
    let (start, end) = (offset(Some(start))?, offset(end)?);
    paid_for(viewer, changes_between(viewer, &followed, &start, &end, changes.append_only)?)
}

fn paid_for(viewer: Viewer, changes: Snapshot) -> Result<Snapshot> {
    let work = changes.row_count() * units::STORED_ROW + changes.bytes();
    viewer.state.budget().spend(work).map(|()| changes)
}

pub fn changes_of_view(
    viewer: Viewer,
    view: &Object,
    start: Option<&Travel>,
    changes: &Changes,
) -> Result<Rows> {
    let rows = changes_clause(viewer, view, start, changes)?.rows().map(|(_, row)| row).collect();
    Ok(Rows { columns: follow(viewer, view)?.columns_of_changes(), rows })
}

fn changes_between(
    viewer: Viewer,
    followed: &Followed,
    start: &Offset,
    end: &Offset,
    append_only: bool,
) -> Result<Snapshot> {
    if append_only && !start.shows_initial_rows && followed.view.is_none() {
        let inserted = inserted_rows(viewer.state, followed.tables[0], start, end)?;
        return Ok(changes::inserts(inserted.into_iter()));
    }
    let sides =
        followed.tables.iter().map(|&id| snapshots_between(viewer, id, start, end, append_only));
    let (before, after): (Vec<_>, Vec<_>) = sides.collect::<Result<_>>()?;
    let Some(query) = &followed.view else {
        // A reinitialization gives every row a new id, so a dynamic table's key pairs them instead.
        let dynamic = viewer.catalog.dynamic_table(followed.tables[0]);
        let key = dynamic.and_then(|dynamic| dynamic.table.rely_key());
        return Ok(changes::net(&before[0], &after[0], key.as_deref()));
    };
    let edits = query.changes(&Scope::new(viewer), &before, &after)?;
    Ok(changes::listed(edits.into_iter().map(|(id, edit)| {
        let (old, new) = match edit {
            Edit::Added(row) => (None, Some(row)),
            Edit::Removed(row) => (Some(row), None),
            Edit::Changed { old, new } => (Some(old), Some(new)),
        };
        RowChange { id: RowId(id), old, new }
    })))
}

/// The rows inserted between two offsets, as they were inserted.
fn inserted_rows(
    state: &State,
    id: ObjectId,
    start: &Offset,
    end: &Offset,
) -> Result<Vec<(RowId, Row)>> {
    let (object, table) = (state.catalog.object(id)?, state.stored(id)?);
    let versions = start.version_of(id).zip(end.version_of(id));
    let rows = versions.and_then(|(from, to)| table.inserted_between(from, to));
    rows.ok_or_else(|| retention::unavailable(object))
}

/// Two snapshots of a table whose difference is what a stream shows.
fn snapshots_between(
    viewer: Viewer,
    id: ObjectId,
    start: &Offset,
    end: &Offset,
    append_only: bool,
) -> Result<(Snapshot, Snapshot)> {
    let (object, stored) = (viewer.catalog.object(id)?, viewer.catalog.table(id)?.stored);
    let (table, gone) = (viewer.state.storage.table(stored)?, || retention::unavailable(object));
    let (from, to) = start.version_of(id).zip(end.version_of(id)).ok_or_else(gone)?;
    let (old, new) = table.snapshot_of(from).zip(table.snapshot_of(to)).ok_or_else(gone)?;
    // Rows that have changed back are compared too, though they give no change.
    let commits = table.commits_after(from).take_while(|commit| commit.number <= to);
    let touched: u64 = commits.map(|commit| commit.statistics.deleted).sum();
    viewer.state.budget().spend(touched.min(old.row_count()) * units::INDEXED_ROW)?;
    // The old rows after `writes`, in a fork that is then thrown away.
    let edited = |writes| {
        let mut storage = viewer.state.storage.clone();
        let scratch = storage.clone_table(stored, &old, viewer.stamp())?;
        let mut transaction = storage.begin();
        transaction.apply(scratch, writes)?;
        transaction.snapshot(scratch).cloned()
    };
    if start.shows_initial_rows {
        Ok((edited(Writes { overwrite: true, ..Writes::default() })?, new))
    } else if append_only {
        let insert =
            inserted_rows(viewer.state, id, start, end)?.into_iter().map(|(_, row)| row).collect();
        let appended = edited(Writes { insert, ..Writes::default() })?;
        Ok((old, appended))
    } else {
        Ok((old, new))
    }
}

/// The stream as a query sees it: a table with its source's columns and those of a change.
pub fn stream_for_query(viewer: Viewer, object: &Object, path: &Path) -> Result<query::Table> {
    let (source, _) = open_stream(viewer.state, object)?;
    Ok(query::Table {
        id: object.id.handle(),
        namespace: path.namespace(),
        name: path.name.to_string(),
        columns: follow(viewer, source)?.columns_of_changes(),
        ..query::Table::default()
    })
}

pub fn untrackable_materialized_view() -> Diagnostic {
    Diagnostic::compilation("Change tracking is not supported on materialized views.")
}
