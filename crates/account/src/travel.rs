//! Time Travel: which moment an AT or BEFORE clause means, and how long versions are kept for it.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{Coercion, Context, Zone, can_cast, cast};
use lagline_query::{Datum, Travel, evaluate};
use lagline_storage::Snapshot;
use lagline_syntax::{TravelPoint, ast};
use lagline_value::{Type, Value, Zoning};

use crate::{
    account::Account,
    catalog::{Object, ObjectId, noun},
    clock::{self, DAY, Millis},
    objects::sample,
    scope::Scope,
    session::QueryId,
    statement::{
        lifecycle::can_undrop,
        settings::{Setting, find},
    },
};

/// Versions are freed in batches of this fraction of their retention, as looking costs something.
const FREEING_BATCHES: Millis = 16;

/// Reads a constant as an instant. A wall clock is taken to be in `context`'s zone.
pub fn instant_of(datum: &Datum, context: &Context) -> Result<Option<Millis>> {
    Ok(match converted(datum, Type::TIMESTAMP_LTZ, context)? {
        Value::Timestamp(utc) => Some(clock::from_utc(utc)),
        _ => None,
    })
}

/// Casts a constant argument, refusing a type that cannot be cast.
pub fn converted(datum: &Datum, to: Type, context: &Context) -> Result<Value> {
    if !can_cast(datum.ty, to, Coercion::Implicit) {
        let message = format!("Invalid argument of type {}: expected {to}.", datum.ty);
        return Err(Diagnostic::compilation(message));
    }
    cast(&datum.value, datum.ty, to, context)
}

impl Account {
    /// The moment that a clause of CLONE, BACKFILL FROM or START AT means.
    pub fn moment_of_clause(&self, travel: &ast::Travel) -> Result<Millis> {
        let datum = evaluate(&travel.value, &Scope::of_session(self), &self.namespace())?;
        let constant = Travel { before: travel.before, point: travel.point, datum };
        self.moment(&constant).map_err(|error| error.at(travel.span))
    }

    /// The last millisecond whose commits are seen.
    pub fn moment(&self, travel: &Travel) -> Result<Millis> {
        let zone = match travel.datum.ty {
            Type::Timestamp { zoning: Zoning::Ntz, .. } => Zone::default(),
            _ => self.zone(),
        };
        let context = Context::new(zone, clock::to_utc(self.now), 0);
        let null = || Diagnostic::compilation("A time travel clause cannot take NULL.");
        let moment = match travel.point {
            TravelPoint::Timestamp => instant_of(&travel.datum, &context)?.ok_or_else(null)?,
            TravelPoint::Offset => match converted(&travel.datum, Type::Float, &context)? {
                Value::F64(seconds) if seconds.is_nan() => return Err(null()),
                Value::F64(seconds) => self.now.saturating_add((seconds * 1000.0) as Millis),
                _ => return Err(null()),
            },
            TravelPoint::Statement => match converted(&travel.datum, Type::TEXT, &context)? {
                Value::Str(id) => return self.moment_of_query(QueryId::parse(&id)?, travel.before),
                _ => return Err(null()),
            },
            TravelPoint::Stream => return self.moment_of_stream(&travel.datum, &context),
        };
        if moment > self.now {
            return Err(Diagnostic::rejected("Time travel cannot reach a moment in the future."));
        }
        Ok(moment.saturating_sub(travel.before.into()))
    }

    fn moment_of_query(&self, id: QueryId, before: bool) -> Result<Millis> {
        match id {
            QueryId::Statement(_) => {
                let statement = self.session.past.statement(id)?;
                Ok(if before { statement.started } else { statement.visible })
            }
            QueryId::Refresh { table, data_timestamp } => {
                let track = self.scheduler.track(table);
                let ended = track.and_then(|track| track.history.find(data_timestamp)?.ended);
                Ok(ended.ok_or_else(|| id.not_found())? - Millis::from(before))
            }
        }
    }

    /// The rows of a table or dynamic table at `moment`, under today's columns.
    pub fn rows_at(&self, object: &Object, moment: Millis) -> Result<Snapshot> {
        sample::refuse(object.id, "use Time Travel on", Span::default())?;
        let track = self.scheduler.track(object.id);
        let was_readable =
            track.is_none_or(|track| track.initialized.is_some_and(|at| at <= moment));
        let snapshot = self.stored(object.id)?.snapshot_at(moment);
        snapshot
            .filter(|_| was_readable && self.is_retained(object, moment))
            .ok_or_else(|| unavailable(object))
    }

    pub fn is_retained(&self, object: &Object, moment: Millis) -> bool {
        let sealed = object.table().map_or(0, |table| table.sealed_before);
        moment >= sealed.max(self.now - self.catalog.retention_days(object) * DAY)
            || self.held_by_streams(object.id).iter().any(|&(at, _)| at == moment)
    }

    /// Before `settings` change the retention within `root`: raising it revives nothing, even a
    /// version that has yet to be freed.
    pub fn seal_expired_versions(
        &mut self,
        root: Option<ObjectId>,
        settings: &[Setting],
    ) -> Result<()> {
        let keys = [ast::Key::DataRetentionTimeInDays, ast::Key::MaxDataExtensionTimeInDays];
        if keys.into_iter().all(|key| find(settings, key).is_none()) {
            return Ok(());
        }
        for id in self.catalog.dynamic_tables().map(|(object, _)| object.id).collect::<Vec<_>>() {
            let (patience, now) = (self.rebind(id)?.patience, self.now);
            if let Some((track, (patience, _))) = self.scheduler.track_mut(id).zip(patience) {
                track.expired =
                    track.data_timestamp.filter(|at| now - at > patience).or(track.expired);
            }
        }
        let is_own = |object: &&Object| !sample::is_shared(object.id);
        let oldest = |object: &Object| {
            let horizon = self.now - self.catalog.retention_days(object) * DAY;
            Some((object.id, self.stored(object.id).ok()?.commit_at(horizon)?.stamp.time))
        };
        for (id, time) in self
            .catalog
            .within(root)
            .into_iter()
            .filter(is_own)
            .filter_map(oldest)
            .collect::<Vec<_>>()
        {
            let sealed = &mut self.catalog.table_mut(id)?.sealed_before;
            *sealed = time.max(*sealed);
        }
        Ok(())
    }

    /// Frees the versions of a table that no Time Travel, dynamic table or stream can still want.
    pub fn free_old_versions(&mut self, id: ObjectId) -> Result<()> {
        let Some(object) = self.catalog.get(id).filter(|_| !sample::is_shared(id)) else {
            return Ok(());
        };
        let Some(stored) = object.table().map(|table| table.stored) else { return Ok(()) };
        let retention = self.catalog.retention_days(object) * DAY;
        let table = self.storage.table(stored)?;
        let replaced = table.commit(table.oldest().number + 1).map(|commit| commit.stamp.time);
        if replaced.is_none_or(|time| time > self.now - retention - retention / FREEING_BATCHES) {
            return Ok(());
        }
        let stale = self.now - self.catalog.changes_kept_for(object);
        let tracks = || self.scheduler.tracks.values();
        let jobs = tracks().filter_map(|track| Some(track.jobs.front()?.record.data_timestamp));
        let horizon = jobs.fold(self.now - retention, Millis::min);
        let current = tracks().filter(|track| track.data_timestamp.is_none_or(|at| at >= stale));
        let inputs = current.filter_map(|track| track.frontier.as_ref()).flat_map(|f| &f.inputs);
        let awaited = inputs.filter(|input| input.object == id).filter_map(|input| input.version);
        let held = self.held_by_streams(id).into_iter().map(|(_, version)| version);
        self.storage.free_versions(stored, horizon, awaited.chain(held).min())
    }

    /// Forgets what was dropped longer ago than it can be undropped.
    pub fn purge_expired(&mut self) {
        let is_expired = |object: &&Object| {
            let retention = self.catalog.retention_days(object) * DAY;
            // What cannot be undropped is still wanted by a clone of its schema as it was.
            (!can_undrop(object.kind()) && object.parent.is_none())
                || object.dropped.is_some_and(|dropped| dropped + retention <= self.now)
        };
        let expired: Vec<_> = self.catalog.dropped().filter(is_expired).map(|o| o.id).collect();
        for object in expired.into_iter().flat_map(|id| self.catalog.purge(id)).collect::<Vec<_>>()
        {
            self.staged.forget(object.id);
            self.offsets.forget(object.id);
            self.lifecycle.forget(object.id);
            if let Some(table) = object.table() {
                self.storage.drop_table(table.stored);
            }
            if let Some(track) = self.scheduler.track_mut(object.id) {
                track.release();
            }
        }
    }
}

pub fn unavailable(object: &Object) -> Diagnostic {
    Diagnostic::rejected(format!(
        "Time travel data is not available for {} {}. The requested time is either beyond the \
         allowed time travel period or before the object creation time.",
        noun(object.kind()),
        object.name
    ))
    .code("000707")
}
