//! The changes in a table or view between two offsets: the rows of a stream, and of CHANGES.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_query::{Changes, Column, Edit, Query, Rows, Travel};
use lagline_storage::{RowChange, RowId, Snapshot, Writes};
use lagline_syntax::{ast::ObjectKind, parse_query};
use lagline_value::{Row, Type};

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, noun},
    clock::Millis,
    objects::stream::{
        is_rebuilt_in_full,
        offset::{Offset, stale},
        untrackable_materialized_view,
    },
    refresh::changes,
    scope::Scope,
    travel,
};

/// Something whose changes can be read.
pub(super) struct Followed {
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

impl Account {
    /// Binds all of a view. The spans of its errors are not those of any statement.
    pub(super) fn bind_whole(&self, view: &Object) -> Result<Query> {
        let sql = parse_query(&format!("SELECT * FROM {}", self.catalog.path(view)))?;
        Query::bind(&sql, &Scope::of_changes(self), &self.namespace())
            .map_err(|error| error.relocated(Span::default()))
    }

    /// Refuses what has no record of its changes.
    pub(super) fn followed(&self, source: &Object) -> Result<Followed> {
        let followed = match source.table() {
            Some(table) => {
                Followed { tables: vec![source.id], columns: table.query_columns(), view: None }
            }
            None => {
                let query = self.bind_whole(source)?;
                self.check_view_is_trackable(&query)?;
                let tables = query.sources().iter().map(|s| ObjectId::from_handle(s.table.id));
                let (tables, columns) = (tables.collect(), query.columns().to_vec());
                Followed { tables, columns, view: Some(query) }
            }
        };
        let mut tables = followed.tables.iter().filter_map(|&id| self.catalog.get(id));
        match tables.find(|table| is_rebuilt_in_full(table)) {
            None => Ok(followed),
            Some(table) => Err(Diagnostic::compilation(format_args!(
                "Change tracking is not supported on dynamic table '{}': its refresh mode is FULL.",
                table.name
            ))
            .help("Recreate it with REFRESH_MODE = INCREMENTAL.")),
        }
    }

    fn check_view_is_trackable(&self, query: &Query) -> Result<()> {
        let kind = |handle| self.catalog.get(ObjectId::from_handle(handle)).map(Object::kind);
        if query.views().iter().any(|view| kind(view.id) == Some(ObjectKind::MaterializedView)) {
            return Err(untrackable_materialized_view());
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

    /// The version of `table` at `moment`, if all its changes since are on record.
    pub(super) fn tracked_version(&self, id: ObjectId, moment: Millis) -> Result<u32> {
        let (object, table) = (self.catalog.object(id)?, self.catalog.table(id)?);
        if !table.change_tracking {
            return Err(untracked(object));
        }
        let commit = self.stored(id)?.commit_at(moment);
        let commit = commit.filter(|_| self.is_retained(object, moment));
        let commit = commit.ok_or_else(|| travel::unavailable(object))?;
        if moment < table.tracked_since { Err(untracked(object)) } else { Ok(commit.number) }
    }

    pub fn stream_rows(&self, object: &Object) -> Result<Snapshot> {
        let (source, offset) = self.open_stream(object)?;
        let followed = self.followed(source)?;
        if followed.tables.iter().any(|&table| offset.version_of(table).is_none()) {
            return Err(stale(object, "a table behind its view was replaced"));
        }
        let append_only = object.stream().is_some_and(|stream| stream.append_only);
        self.changes_between(&followed, &offset, &self.end_of(&offset)?, append_only)
    }

    /// `source CHANGES(..) AT(start)`
    pub fn changes_clause(
        &self,
        source: &Object,
        start: Option<&Travel>,
        changes: &Changes,
    ) -> Result<Snapshot> {
        let start = start.ok_or_else(|| {
            Diagnostic::compilation("CHANGES needs AT or BEFORE, to say where the changes start.")
        })?;
        let followed = self.followed(source)?;
        if matches!(&source.body, Body::View(view) if !view.change_tracking) {
            return Err(untracked(source));
        }
        let start = self.moment(start)?;
        let end = changes.end.as_ref().map(|end| self.moment(end)).transpose()?;
        if end.is_some_and(|end| end < start) {
            return Err(Diagnostic::rejected("The END of CHANGES is earlier than its start."));
        }
        let offset = |moment| self.offset_at(&followed.tables, moment);
        self.changes_between(&followed, &offset(Some(start))?, &offset(end)?, changes.append_only)
    }

    pub fn changes_of_view(
        &self,
        view: &Object,
        start: Option<&Travel>,
        changes: &Changes,
    ) -> Result<Rows> {
        let rows = self.changes_clause(view, start, changes)?.rows().map(|(_, row)| row).collect();
        Ok(Rows { columns: self.followed(view)?.columns_of_changes(), rows })
    }

    fn changes_between(
        &self,
        followed: &Followed,
        start: &Offset,
        end: &Offset,
        append_only: bool,
    ) -> Result<Snapshot> {
        if append_only && !start.shows_initial_rows && followed.view.is_none() {
            let inserted = self.inserted(followed.tables[0], start, end)?;
            return Ok(changes::inserts(inserted.into_iter()));
        }
        let sides = followed.tables.iter().map(|&id| self.sides(id, start, end, append_only));
        let (before, after): (Vec<_>, Vec<_>) = sides.collect::<Result<_>>()?;
        let Some(query) = &followed.view else {
            return Ok(changes::net(&before[0], &after[0], None));
        };
        let edits = query.changes(&Scope::of_session(self), &before, &after)?;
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
    fn inserted(&self, id: ObjectId, start: &Offset, end: &Offset) -> Result<Vec<(RowId, Row)>> {
        let (object, table) = (self.catalog.object(id)?, self.stored(id)?);
        let versions = start.version_of(id).zip(end.version_of(id));
        let rows = versions.and_then(|(from, to)| table.inserted_between(from, to));
        rows.ok_or_else(|| travel::unavailable(object))
    }

    /// Two snapshots of a table whose difference is what a stream shows.
    fn sides(
        &self,
        id: ObjectId,
        start: &Offset,
        end: &Offset,
        append_only: bool,
    ) -> Result<(Snapshot, Snapshot)> {
        let (object, stored) = (self.catalog.object(id)?, self.catalog.table(id)?.stored);
        let (table, gone) = (self.storage.table(stored)?, || travel::unavailable(object));
        let (from, to) = start.version_of(id).zip(end.version_of(id)).ok_or_else(gone)?;
        let (old, new) = table.snapshot_of(from).zip(table.snapshot_of(to)).ok_or_else(gone)?;
        // The old rows after `writes`, in a fork that is then thrown away.
        let edited = |writes| {
            let mut storage = self.storage.clone();
            let scratch = storage.clone_table(stored, &old, self.stamp())?;
            let mut transaction = storage.begin();
            transaction.apply(scratch, writes)?;
            transaction.snapshot(scratch).cloned()
        };
        if start.shows_initial_rows {
            Ok((edited(Writes { overwrite: true, ..Writes::default() })?, new))
        } else if append_only {
            let insert = self.inserted(id, start, end)?.into_iter().map(|(_, row)| row).collect();
            let appended = edited(Writes { insert, ..Writes::default() })?;
            Ok((old, appended))
        } else {
            Ok((old, new))
        }
    }
}

fn untracked(object: &Object) -> Diagnostic {
    Diagnostic::compilation(format_args!(
        "Change tracking is not enabled or has been missing for the time range requested on {} '{}'.",
        noun(object.kind()),
        object.name
    ))
    .code("091930")
    .help("Changes are on record only from when CHANGE_TRACKING = TRUE was set.")
}
