//! Where each stream stands, what moves it, and when it goes stale.

use std::{cell::RefCell, collections::BTreeSet};

use imbl::OrdMap;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::Context;
use lagline_query::{Datum, Source};
use lagline_storage::Storage;
use lagline_syntax::ast::ObjectKind;
use lagline_value::{Type, Value};

use crate::{
    account::Account,
    catalog::{Object, ObjectId},
    clock::Millis,
    objects::stream::is_rebuilt_in_full,
    statement::lifecycle::wrong_kind,
    travel::converted,
};

/// Kept apart from the catalog, so that consuming a stream makes no definition bind again. A query
/// can renew one while it only borrows the account.
#[derive(Debug, Clone, Default)]
pub struct Offsets(RefCell<OrdMap<ObjectId, Offset>>);

#[derive(Debug, Clone)]
pub(super) struct Offset {
    /// The last millisecond whose commits are behind it.
    pub moment: Millis,
    /// One for each table that it follows.
    pub marks: Vec<Mark>,
    /// When it was created, consumed or found empty.
    pub renewed: Millis,
    pub shows_initial_rows: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Mark {
    pub table: ObjectId,
    pub version: u32,
    pub tracking_breaks: u32,
}

impl Offsets {
    pub(super) fn get(&self, stream: ObjectId) -> Option<Offset> {
        self.0.borrow().get(&stream).cloned()
    }

    pub(super) fn set(&self, stream: ObjectId, offset: Offset) {
        self.0.borrow_mut().insert(stream, offset);
    }

    pub fn forget(&mut self, stream: ObjectId) {
        self.0.get_mut().remove(&stream);
    }
}

impl Offset {
    pub fn version_of(&self, table: ObjectId) -> Option<u32> {
        self.marks.iter().find(|mark| mark.table == table).map(|mark| mark.version)
    }
}

impl Account {
    /// An offset into `tables` at `moment`, or else after all that is committed.
    pub(super) fn offset_at(&self, tables: &[ObjectId], moment: Option<Millis>) -> Result<Offset> {
        let (mut marks, mut latest) = (vec![], self.now);
        for &table in tables.iter().collect::<BTreeSet<_>>() {
            let commit = self.stored(table)?.latest();
            latest = latest.max(commit.stamp.time);
            let version = moment.map_or(Ok(commit.number), |at| self.tracked_version(table, at))?;
            let tracking_breaks = self.catalog.table(table)?.tracking_breaks;
            marks.push(Mark { table, version, tracking_breaks });
        }
        let moment = moment.unwrap_or(latest);
        Ok(Offset { moment, marks, renewed: self.now, shows_initial_rows: false })
    }

    /// `None` if a table that it follows is gone.
    pub(super) fn stale_after(&self, offset: &Offset) -> Option<Millis> {
        let kept =
            |mark: &Mark| Some(self.catalog.changes_kept_for(self.catalog.live(mark.table)?));
        // A missing table is `None`, which is less than any length.
        Some(offset.renewed + offset.marks.iter().map(kept).min()??)
    }

    /// The stream's source and offset, or else why it is stale.
    pub(super) fn standing(&self, stream: &Object) -> Result<(&Object, Offset), &'static str> {
        const DROPPED: &str = "its source was dropped or replaced";
        const EXPIRED: &str = "its offset is outside the data retention period of its source";
        let source = stream.stream().and_then(|it| self.catalog.live(it.source)).ok_or(DROPPED)?;
        let offset = self.offsets.get(stream.id).ok_or(DROPPED)?;
        if self.now > self.stale_after(&offset).ok_or(DROPPED)? {
            return Err(EXPIRED);
        }
        for mark in &offset.marks {
            let object = self.catalog.get(mark.table).ok_or(DROPPED)?;
            let breaks = object.table().map(|table| table.tracking_breaks);
            if breaks != Some(mark.tracking_breaks) || is_rebuilt_in_full(object) {
                return Err("change tracking on its source was interrupted");
            }
            let stored = self.stored(mark.table).ok();
            stored.and_then(|table| table.commit(mark.version)).ok_or(EXPIRED)?;
        }
        Ok((source, offset))
    }

    pub(super) fn open_stream(&self, stream: &Object) -> Result<(&Object, Offset)> {
        self.standing(stream).map_err(|why| stale(stream, why))
    }

    /// How far a stream reads. Within a transaction it stands still, as it was at BEGIN.
    pub(super) fn end_of(&self, offset: &Offset) -> Result<Offset> {
        let (storage, moment): (&Storage, _) = match &self.session.transaction {
            Some(open) => (&open.at_begin, open.began),
            None => (&self.storage, self.now),
        };
        let mut end = Offset { shows_initial_rows: false, renewed: self.now, ..offset.clone() };
        if offset.shows_initial_rows {
            return Ok(end);
        }
        end.moment = end.moment.max(moment);
        for mark in &mut end.marks {
            // A task may have created the table, or moved the offset, since BEGIN.
            if let Ok(table) = storage.table(self.catalog.table(mark.table)?.stored) {
                mark.version = mark.version.max(table.latest().number);
                end.moment = end.moment.max(table.latest().stamp.time);
            }
        }
        Ok(end)
    }

    /// Moves every stream among `sources` past what it shows: now, or when the open transaction
    /// commits. Call it before the statement's own writes, which the stream has yet to show.
    pub fn consume_streams(&mut self, sources: &[Source]) -> Result<()> {
        let is_stream = |&id: &ObjectId| self.catalog.get(id).is_some_and(|o| o.stream().is_some());
        let ids = sources.iter().map(|source| ObjectId::from_handle(source.table.id));
        let streams: BTreeSet<_> = ids.filter(is_stream).collect();
        match &mut self.session.transaction {
            Some(open) => open.consumed.extend(streams),
            None => streams.into_iter().try_for_each(|id| self.advance_stream(id))?,
        }
        Ok(())
    }

    /// Moves the streams that the open transaction consumed, as it is about to commit.
    pub fn advance_consumed_streams(&self) -> Result<()> {
        let mut consumed = self.session.transaction.iter().flat_map(|open| &open.consumed);
        consumed.try_for_each(|&id| self.advance_stream(id))
    }

    fn advance_stream(&self, id: ObjectId) -> Result<()> {
        if let Some((_, offset)) = self.catalog.get(id).and_then(|it| self.standing(it).ok()) {
            self.offsets.set(id, self.end_of(&offset)?);
        }
        Ok(())
    }

    /// Compares versions, not rows, so changes that cancel out still count. Finding none is as good
    /// as consuming them: it keeps the stream from going stale.
    fn stream_has_data(&self, object: &Object) -> Result<bool> {
        let (_, offset) = self.open_stream(object)?;
        let end = self.end_of(&offset)?;
        let (added, removed) = self.rows_between(&offset, &end);
        let append_only = object.stream().is_some_and(|stream| stream.append_only);
        let has_data = added > 0 || removed > 0 && !append_only;
        if !has_data {
            self.offsets.set(object.id, end);
        }
        Ok(has_data)
    }

    /// The rows added to and removed from the tables, before any cancel out.
    pub(super) fn rows_between(&self, start: &Offset, end: &Offset) -> (u64, u64) {
        let counts = start.marks.iter().zip(&end.marks).filter_map(|(from, to)| {
            let table = self.stored(from.table).ok()?;
            let (from, to) = (table.commit(from.version)?, table.commit(to.version)?);
            Some(match start.shows_initial_rows {
                true => (from.snapshot.row_count(), 0),
                false => {
                    (to.total_inserted - from.total_inserted, to.total_deleted - from.total_deleted)
                }
            })
        });
        counts.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1))
    }

    /// SYSTEM$STREAM_HAS_DATA
    pub fn call_stream_has_data(&self, arguments: &[Datum], context: &Context) -> Result<Datum> {
        let [name] = arguments else {
            return Err(Diagnostic::compilation("SYSTEM$STREAM_HAS_DATA takes a stream's name."));
        };
        let stream = self.stream_named(name, context)?;
        if let Some(source) = stream.stream().and_then(|it| self.catalog.live(it.source)) {
            self.actor().check(source, "SELECT")?;
        }
        let has_data = self.stream_has_data(stream)?;
        Ok(Datum { value: Value::Bool(has_data), ty: Type::Boolean })
    }

    /// `AT(STREAM => name)`
    pub fn moment_of_stream(&self, name: &Datum, context: &Context) -> Result<Millis> {
        Ok(self.open_stream(self.stream_named(name, context)?)?.1.moment)
    }

    fn stream_named(&self, name: &Datum, context: &Context) -> Result<&Object> {
        let Value::Str(name) = converted(name, Type::TEXT, context)? else {
            return Err(Diagnostic::compilation("The name of a stream cannot be NULL."));
        };
        let object = self.lookup_text(ObjectKind::Stream, &name)?;
        self.actor().check(object, "SELECT")?;
        object.stream().map(|_| object).ok_or_else(|| wrong_kind(object, ObjectKind::Stream))
    }

    /// Where the streams on `table` stand, each as a moment and a version. A stream keeps its
    /// version past Time Travel, until it goes stale.
    pub fn held_by_streams(&self, table: ObjectId) -> Vec<(Millis, u32)> {
        let offsets = self.offsets.0.borrow();
        let held = offsets.values().filter_map(|offset| {
            let version = offset.version_of(table)?;
            (self.now <= self.stale_after(offset)?).then_some((offset.moment, version))
        });
        held.collect()
    }
}

pub(super) fn stale(stream: &Object, why: &str) -> Diagnostic {
    Diagnostic::rejected(format!("Stream '{}' is stale: {why}.", stream.name))
        .help("Recreate it with CREATE OR REPLACE STREAM. The changes that it held are lost.")
}
