//! Carries a refresh out: computes it when its job starts, and commits it when the job ends.
//!
//! A refresh that fails is a record in the history, never an error to the scheduler.

use std::rc::Rc;

use lagline_compute::COMPILATION;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::cast_is_noop;
use lagline_query::Work;
use lagline_storage::{Snapshot, Stamp, Statistics, Writes};
use lagline_value::{Fingerprint, row_bytes};
use lagline_views::{RefreshAction, RefreshState, RefreshTrigger};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::Millis,
    monitoring::Execution,
    objects::dynamic_table::{DynamicTable, RefreshMode},
    refresh::{
        binding::Bound,
        changes, graph,
        history::{ChangedInput, Detail, Record},
        plan::Action,
        replay::{Method, Replay},
        reshape,
        scheduler::{Job, without_work},
        track::{Frontier, Track},
    },
};

/// Finding that nothing has changed, which needs no warehouse.
const NO_DATA: Millis = 100;
/// What a [`Replay`] costs beside the rows that it keeps alive.
const REPLAY_BYTES: u64 = 4096;

/// What a successful refresh will commit.
#[derive(Debug, Clone)]
pub struct Effect {
    frontier: Rc<Frontier>,
    /// `None` for NO_DATA.
    writes: Option<Writes>,
}

impl Account {
    /// Fills in what the job will do and how it will end, and returns how long it takes.
    pub(super) fn begin_refresh(&mut self, id: ObjectId, job: &mut Job) -> Millis {
        let mut detail = Detail::default();
        let outcome = self.rebind(id).and_then(|bound| self.compute(id, &bound, job, &mut detail));
        let record = &mut job.record;
        let duration = outcome.unwrap_or_else(|error| {
            detail.error = Some(error);
            COMPILATION
        });
        if record.state == RefreshState::Scheduled {
            record.state =
                if detail.error.is_some() { RefreshState::Failed } else { RefreshState::Succeeded };
            record.detail = (!record.is_idle()).then(|| Rc::new(detail));
        }
        duration
    }

    fn compute(
        &mut self,
        id: ObjectId,
        bound: &Bound,
        job: &mut Job,
        detail: &mut Detail,
    ) -> Result<Millis> {
        let track =
            self.scheduler.track(id).ok_or_else(|| Diagnostic::internal("it has no track"))?;
        let awaited = job.upstream.iter().map(|&(input, _)| input);
        let is_rewired = job.generation != self.catalog.generation()
            && !awaited.eq(graph::upstream_of(&self.catalog, id));
        if !is_rewired && self.is_plainly_idle(track, bound, job) {
            return Ok(NO_DATA);
        }

        let (table, time) = (self.catalog.dynamic(id)?, job.record.data_timestamp);
        job.record.action = match table.mode {
            RefreshMode::Incremental | RefreshMode::Adaptive => RefreshAction::Incremental,
            RefreshMode::Full => RefreshAction::Full,
            RefreshMode::CustomIncremental => RefreshAction::CustomIncremental,
        };
        let binding = bound.binding.as_ref().map_err(Diagnostic::clone)?;
        let Some(frontier) = self.frontier_for(binding, job).filter(|_| !is_rewired).map(Rc::new)
        else {
            let reason = "Its inputs were changed while this refresh waited to start.";
            job.record = without_work(job.record.clone(), RefreshState::Cancelled, reason);
            return Ok(0);
        };
        let action = self.plan(id, track, bound, &frontier, time)?;
        // A custom table's backfill stands for the changes up to where it was told to start.
        let adopts = matches!(action, Action::First) && !table.on_schedule;
        let frontier = track.frontier.clone().filter(|_| adopts).unwrap_or(frontier);
        match &action {
            Action::Nothing => {
                job.record.action = RefreshAction::NoData;
                job.effect = Some(Rc::new(Effect { frontier, writes: None }));
                return Ok(NO_DATA);
            }
            Action::Rebuild(reason) if table.mode.is_maintained() => {
                (job.record.action, detail.reason) =
                    (RefreshAction::Reinitialize, Some(reason.clone()));
            }
            _ => {}
        }

        let is_initialization =
            matches!(action, Action::First) || job.record.action == RefreshAction::Reinitialize;
        let name = table
            .initialization_warehouse
            .as_ref()
            .filter(|_| is_initialization)
            .unwrap_or(&table.warehouse);
        let warehouse = self.warehouse(name).ok_or_else(|| {
            Diagnostic::rejected(format!(
                "Unable to refresh the dynamic table: warehouse '{name}' is missing."
            ))
            .code("002725")
        })?;
        self.check_refresh_warehouse(id, name)?;
        self.compute.check_usable(warehouse.handle(), self.now).map_err(|e| e.code("002725"))?;
        detail.caller = self.caller(&self.catalog.identity_of(self.catalog.object(id)?)?);
        detail.warehouse = Some(name.clone());
        detail.changed_inputs = self.changed_inputs(track, &frontier);

        let replay = Rc::new(self.prepare(id, track, &action, frontier.clone(), time, detail)?);
        let refreshed = self.run_refresh(id, &replay);
        detail.replay = Some(replay);
        match refreshed.writes.and_then(|writes| self.check_writes(table, &frontier, writes)) {
            Ok(writes) => job.effect = Some(Rc::new(Effect { frontier, writes: Some(writes) })),
            Err(error) => detail.error = Some(error),
        }
        self.submit_refresh(warehouse, refreshed.work, job, detail)
    }

    /// Gives work that has been computed its turn on the warehouse, and says how soon it ends.
    fn submit_refresh(
        &mut self,
        warehouse: ObjectId,
        work: Work,
        job: &mut Job,
        detail: &mut Detail,
    ) -> Result<Millis> {
        let timeouts = match job.record.trigger {
            RefreshTrigger::Scheduled => self.catalog.parameters().timeouts,
            RefreshTrigger::Manual | RefreshTrigger::Creation => self.session_timeouts(),
        };
        let load = lagline_compute::Job::refresh(work, self.data_scale());
        let load = load.of(job.record.revision.id.handle()).within(timeouts);
        let placement = self.compute.submit(warehouse.handle(), self.now, &load)?;
        detail.execution = Some(Execution { work, placement });
        if let Some(error) = placement.timeout() {
            (job.effect, detail.error) = (None, Some(error.code("002724")));
        }
        Ok(placement.end - self.now)
    }

    fn prepare(
        &self,
        id: ObjectId,
        track: &Track,
        action: &Action,
        frontier: Rc<Frontier>,
        time: Millis,
        detail: &Detail,
    ) -> Result<Replay> {
        let table = self.catalog.dynamic(id)?;
        let target = match is_same_shape(table, &frontier) {
            true => self.stored(id)?.snapshot().clone(),
            false => self.reshaped_rows(table, frontier.binding.columns())?,
        };
        let (previous, is_first) =
            (track.data_timestamp.unwrap_or(time), matches!(action, Action::First));
        let is_backfill = is_first && table.backfill_from.is_some();
        let method = match (table.mode, action, &track.frontier) {
            (RefreshMode::CustomIncremental, ..) if is_backfill && !table.on_schedule => {
                Method::Adopt
            }
            (RefreshMode::CustomIncremental, ..) => Method::Custom,
            _ if is_first && !is_backfill => Method::Initialize,
            (RefreshMode::Incremental | RefreshMode::Adaptive, Action::Update, Some(old)) => {
                Method::Increment {
                    since: previous,
                    inputs: old.inputs.iter().map(|input| input.snapshot.clone()).collect(),
                }
            }
            _ => Method::Rebuild { frozen_at: previous },
        };
        let inputs = match method {
            Method::Custom => self.custom_inputs(track.frontier.as_deref(), &frontier, &target)?,
            _ => frontier.inputs.iter().map(|input| input.snapshot.clone()).collect(),
        };
        let superseded: u64 =
            detail.changed_inputs.iter().map(|input| input.statistics.bytes_deleted).sum();
        let copied = match method {
            Method::Rebuild { .. } => target.bytes(),
            Method::Custom => {
                inputs.iter().filter(|rows| rows.column_ids().is_empty()).map(Snapshot::bytes).sum()
            }
            _ => superseded,
        };
        Ok(Replay {
            frontier,
            method,
            is_maintained: table.mode.is_maintained(),
            data_timestamp: time,
            inputs,
            target,
            seed: Fingerprint(self.seed).word(id.handle()).word(time.cast_unsigned()).0,
            counters: self.counters.borrow().clone(),
            limits: self.run_limits(),
            data_scale: self.data_scale(),
            bytes: REPLAY_BYTES + superseded + copied,
        })
    }

    /// What each source of REFRESH USING reads: its changes, its rows, or for SELF `target`.
    fn custom_inputs(
        &self,
        old: Option<&Frontier>,
        new: &Frontier,
        target: &Snapshot,
    ) -> Result<Vec<Snapshot>> {
        let sources = new.binding.sources();
        let mut inputs = vec![target.clone(); sources.len()];
        for (feed, input) in new.binding.feeds.iter().zip(&new.inputs) {
            let source = &sources[feed.source];
            let before = old.and_then(|old| old.find(feed.object));
            inputs[feed.source] = match (&source.changes, before) {
                (None, _) => input.snapshot.clone(),
                (Some(_), None) => changes::all(&input.snapshot),
                (Some(changes), Some(before)) if changes.append_only => {
                    changes::appended(self.storage.table(feed.stored)?, before, input)
                }
                (Some(_), Some(before)) => {
                    changes::net(&before.snapshot, &input.snapshot, source.table.key.as_deref())
                }
            };
        }
        Ok(inputs)
    }

    fn check_writes(
        &self,
        table: &DynamicTable,
        frontier: &Frontier,
        writes: Writes,
    ) -> Result<Writes> {
        let rows = || writes.insert.iter().chain(writes.update.iter().map(|(_, row)| row));
        if is_same_shape(table, frontier) {
            table.table.check_not_null(rows())?;
        }
        self.check_memory(rows().map(|row| row_bytes(row)).sum())?;
        Ok(writes)
    }

    /// The direct inputs that differ from the last refresh's, with what was committed to them.
    fn changed_inputs(&self, track: &Track, new: &Frontier) -> Vec<ChangedInput> {
        let (mut changed, mut seen) = (Vec::<ChangedInput>::new(), vec![]);
        for (feed, input) in new.binding.feeds.iter().zip(&new.inputs) {
            let view = new.binding.sources()[feed.source].views.first();
            let direct = view.map_or(feed.object, |view| ObjectId::from_handle(view.id));
            let since = track.frontier.as_ref().and_then(|old| old.find(feed.object)?.version);
            let (Some(object), Ok(table)) =
                (self.catalog.get(direct), self.storage.table(feed.stored))
            else {
                continue;
            };
            if since == input.version || seen.contains(&(direct, feed.object)) {
                continue;
            }
            seen.push((direct, feed.object));
            let statistics = match since {
                Some(since) => {
                    let commits = table
                        .commits_after(since)
                        .take_while(|commit| Some(commit.number) <= input.version);
                    commits.map(|commit| commit.statistics).fold(Statistics::default(), sum)
                }
                None => Statistics {
                    inserted: input.snapshot.row_count(),
                    partitions_added: input.snapshot.partition_count() as u64,
                    ..Statistics::default()
                },
            };
            let path = self.catalog.path(object);
            match changed.iter_mut().find(|input| input.path == path) {
                Some(input) => input.statistics = sum(input.statistics, statistics),
                None => changed.push(ChangedInput { path, kind: object.input_kind(), statistics }),
            }
        }
        changed
    }

    pub(super) fn commit_refresh(&mut self, record: &mut Record, effect: Effect) {
        let outcome = self.apply_effect(record, effect);
        if let Some(detail) = record.detail.as_mut().map(Rc::make_mut) {
            match outcome {
                Ok(statistics) => detail.statistics = statistics,
                Err(error) => (record.state, detail.error) = (RefreshState::Failed, Some(error)),
            }
        }
    }

    fn apply_effect(
        &mut self,
        record: &Record,
        Effect { frontier, writes }: Effect,
    ) -> Result<Statistics> {
        let (id, binding) = (record.revision.id, frontier.binding.clone());
        let table = self.catalog.dynamic(id)?;
        if table.mode != RefreshMode::Full {
            self.enable_change_tracking(&binding)?;
        }
        let table = self.catalog.dynamic(id)?;
        if !is_same_shape(table, &frontier) || table.derived_key != binding.key {
            let table = self.catalog.dynamic_mut(id)?;
            reshape(&mut self.storage, &mut table.table, binding.columns())?;
            (table.derived_key, table.region) = (binding.key.clone(), binding.region.clone());
        }
        let stamp = Stamp { time: self.now, statement: 0 };
        let statistics = writes.map(|writes| self.write(id, writes, stamp)).transpose()?;
        if let Some(track) = self.scheduler.track_mut(id) {
            (track.rebuild, track.frontier) = (None, Some(frontier));
        }
        Ok(statistics.unwrap_or_default())
    }
}

/// Whether the stored columns can take the definition's rows as they are.
fn is_same_shape(table: &DynamicTable, frontier: &Frontier) -> bool {
    let (stored, wanted) = (&table.table.columns, frontier.binding.columns());
    stored.len() == wanted.len()
        && stored
            .iter()
            .zip(wanted)
            .all(|(a, b)| a.name == b.name && (a.ty == b.ty || cast_is_noop(b.ty, a.ty)))
}

fn sum(a: Statistics, b: Statistics) -> Statistics {
    Statistics {
        inserted: a.inserted + b.inserted,
        deleted: a.deleted + b.deleted,
        copied: a.copied + b.copied,
        partitions_added: a.partitions_added + b.partitions_added,
        partitions_removed: a.partitions_removed + b.partitions_removed,
        bytes_inserted: a.bytes_inserted + b.bytes_inserted,
        bytes_deleted: a.bytes_deleted + b.bytes_deleted,
    }
}
