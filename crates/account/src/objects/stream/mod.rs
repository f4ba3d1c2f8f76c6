//! Streams. One holds no rows: it is an offset into the versions of what it follows.

mod offset;
mod read;
mod show;

use std::collections::BTreeMap;

use lagline_diagnostic::{Diagnostic, Edit, Result};
use lagline_query as query;
use lagline_syntax::ast::{self, Key, ObjectKind};

use self::offset::Offset;
pub use self::{offset::Offsets, show::show};
use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Path},
    objects::{dynamic_table::RefreshMode, sample},
    statement::{lifecycle::wrong_kind, settings::Setting},
};

#[derive(Debug, Clone)]
pub struct Stream {
    /// It follows the object, not the name: a renamed source stays, and a replaced one is gone.
    pub source: ObjectId,
    source_kind: ObjectKind,
    pub append_only: bool,
    /// As it was created. Its offset knows whether they are still to be read.
    pub shows_initial_rows: bool,
}

impl Object {
    pub fn stream(&self) -> Option<&Stream> {
        if let Body::Stream(stream) = &self.body { Some(stream) } else { None }
    }
}

impl Account {
    pub fn create_stream(
        &mut self,
        object: Object,
        stated: &ast::Stream,
        settings: &[Setting],
    ) -> Result<ObjectId> {
        let (name, kind) = (self.name(&stated.source.name)?, stated.source.kind);
        let source = self.lookup(kind, &name)?.clone();
        if source.kind() == ObjectKind::MaterializedView {
            return Err(untrackable_materialized_view().at(name.span));
        }
        if source.kind() != kind {
            return Err(wrong_kind(&source, kind).code("002203").at(name.span));
        }
        let (mut append_only, mut shows_initial_rows) = (false, false);
        for setting in settings {
            let is_on = setting.boolean().unwrap_or_default();
            match setting.key {
                Key::AppendOnly if is_on && kind == ObjectKind::DynamicTable => {
                    let message = "A stream on a dynamic table cannot be APPEND_ONLY.";
                    return Err(Diagnostic::compilation(message)
                        .at(setting.span)
                        .fix("Remove APPEND_ONLY", Edit::replace(setting.span, "")));
                }
                Key::AppendOnly => append_only = is_on,
                Key::ShowInitialRows => shows_initial_rows = is_on,
                _ => return Err(setting.misplaced()),
            }
        }
        let tables = self.followed(&source).map_err(|error| error.relocated(name.span))?.tables;
        self.track_changes(&source).map_err(|error| error.at(name.span))?;
        let moment = stated.travel.as_ref().map(|at| self.moment_of_clause(at)).transpose()?;
        let offset = self.offset_at(&tables, moment).map_err(|error| error.at(name.span))?;
        self.offsets.set(object.id, Offset { shows_initial_rows, ..offset });
        let stream =
            Stream { source: source.id, source_kind: kind, append_only, shows_initial_rows };
        Ok(self.catalog.insert(Object { body: Body::Stream(stream), ..object }))
    }

    /// Turns change tracking on for a table, or for a view and everything behind it.
    pub fn track_changes(&mut self, source: &Object) -> Result<()> {
        let (tables, views) = match source.body {
            Body::View(_) => {
                let query = self.bind_whole(source)?;
                let tables = query.sources().iter().map(|source| source.table.id);
                let views = query.views().iter().map(|view| view.id);
                (tables.collect(), views.collect())
            }
            _ => (vec![source.id.handle()], vec![]),
        };
        for id in tables.into_iter().chain(views).map(ObjectId::from_handle) {
            if sample::is_shared(id) {
                let message = "Change tracking cannot be turned on for shared data.";
                return Err(Diagnostic::compilation(message).help("Copy it into a table first."));
            }
            let object = self.catalog.object(id)?;
            let is_untracked = match &object.body {
                Body::View(view) => !view.change_tracking,
                _ => object.table().is_some_and(|table| !table.change_tracking),
            };
            if is_untracked {
                self.actor().check_may_track(object)?;
            }
            match &mut self.catalog.object_mut(id)?.body {
                Body::Table(table) => table.track_changes(self.now),
                Body::View(view) => view.change_tracking = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// CHANGE_TRACKING = TRUE on a view reaches the tables behind it.
    pub fn spread_change_tracking(&mut self, id: ObjectId) -> Result<()> {
        let object = self.catalog.object(id)?;
        match &object.body {
            Body::View(view) if view.change_tracking => self.track_changes(&object.clone()),
            _ => Ok(()),
        }
    }

    /// The stream as a query sees it: a table with its source's columns and those of a change.
    pub fn stream_for_query(&self, object: &Object, path: &Path) -> Result<query::Table> {
        let (source, _) = self.open_stream(object)?;
        Ok(query::Table {
            id: object.id.handle(),
            namespace: path.namespace(),
            name: path.name.to_string(),
            columns: self.followed(source)?.columns_of_changes(),
            ..query::Table::default()
        })
    }

    /// A stream cloned alone keeps its offset. In a cloned container it follows the clone of its
    /// source, from now. `copies` maps originals to their clones.
    pub fn follow_cloned_streams(&mut self, copies: &BTreeMap<ObjectId, ObjectId>) -> Result<()> {
        let copy_of = |id: ObjectId| copies.get(&id).copied().unwrap_or(id);
        for (&original, &copy) in copies {
            let Some(mut offset) = self.offsets.get(original) else { continue };
            if let Body::Stream(stream) = &mut self.catalog.object_mut(copy)?.body {
                stream.source = copy_of(stream.source);
            }
            if copies.len() > 1 {
                let tables: Vec<_> = offset.marks.iter().map(|mark| copy_of(mark.table)).collect();
                // The clone of a stream whose tables are gone is as stale as the original.
                offset = self.offset_at(&tables, None).unwrap_or(offset);
            }
            self.offsets.set(copy, offset);
        }
        Ok(())
    }
}

/// A FULL refresh rewrites the table, and records nothing of what changed.
fn is_rebuilt_in_full(object: &Object) -> bool {
    object.dynamic_table().is_some_and(|table| table.mode == RefreshMode::Full)
}

fn untrackable_materialized_view() -> Diagnostic {
    Diagnostic::compilation("Change tracking is not supported on materialized views.")
}
