//! Carries a refresh out: computes it when its job starts, and commits it when the job ends.
//!
//! A refresh that fails is a record in the history, never an error to the scheduler.

use std::rc::Rc;

use lagline_catalog::{
    ObjectId,
    access::identity_of,
    clock::DAY,
    dynamic_table::{DynamicTable, RefreshMode},
    graph,
    parameters::ParameterValues,
    sequence::Draws,
};
use lagline_compute::COMPILATION;
use lagline_diagnostic::{Cause, Diagnostic, Result, units};
use lagline_functions::cast_is_noop;
use lagline_query::{Refreshed, Work};
use lagline_state::{
    State, changes,
    commit::write_and_commit,
    scheduler::{
        binding::Bound,
        frontier::Frontier,
        history::{ChangedInput, Detail, Execution, RefreshRecord},
        job::{RefreshJob, RefreshResult, without_work},
        replay::{Method, Replay, Traced},
        track::Track,
    },
};
use lagline_storage::{Snapshot, Stamp, Statistics, Storage, Writes};
use lagline_value::{Fingerprint, row_bytes};
use lagline_views::{Millis, RefreshAction, RefreshState};

use crate::refresh::{
    binding::{enable_change_tracking, rebind},
    evolution::{reshape, reshaped_rows},
    mode::obstacle,
    plan::{Action, choose_action, frontier_for, is_plainly_idle},
    privileges::{check_refresh_warehouse, no_warehouse},
};

/// Finding that nothing has changed, which needs no warehouse.
const NO_DATA: Millis = 100;
/// What a [`Replay`] costs beside the rows that it keeps alive.
const REPLAY_BYTES: u64 = 4096;

/// Fills in what the job will do and how it will end, and returns how long it takes.
pub fn begin_refresh(state: &mut State, id: ObjectId, job: &mut RefreshJob) -> Millis {
    let mut detail = Detail::default();
    let outcome =
        rebind(state, id).and_then(|bound| compute_refresh(state, id, &bound, job, &mut detail));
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

fn compute_refresh(
    state: &mut State,
    id: ObjectId,
    bound: &Bound,
    job: &mut RefreshJob,
    detail: &mut Detail,
) -> Result<Millis> {
    let track = state.scheduler.track(id).ok_or_else(|| Diagnostic::internal("it has no track"))?;
    let awaited = job.upstream.iter().map(|&(input, _)| input);
    let is_rewired = job.generation != state.catalog.generation()
        && !awaited.eq(graph::upstream_of(&state.catalog, id));
    if !is_rewired && is_plainly_idle(state, track, bound, job) {
        return Ok(NO_DATA);
    }

    let (table, time) = (state.catalog.dynamic(id)?, job.record.data_timestamp);
    job.record.action = match table.mode {
        RefreshMode::Incremental | RefreshMode::Adaptive => RefreshAction::Incremental,
        RefreshMode::Full => RefreshAction::Full,
        RefreshMode::CustomIncremental => RefreshAction::CustomIncremental,
    };
    let binding = bound.binding.as_ref().map_err(Diagnostic::clone)?;
    let Some(frontier) = frontier_for(state, binding, job).filter(|_| !is_rewired).map(Rc::new)
    else {
        let reason = "Its inputs were changed while this refresh waited to start.";
        job.record = without_work(job.record.clone(), RefreshState::Cancelled, reason);
        return Ok(0);
    };
    let action = choose_action(state, id, track, bound, &frontier, time)?;
    // A custom table's backfill stands for the changes up to where it was told to start.
    let adopts = matches!(action, Action::First) && !table.on_schedule;
    let frontier = track.frontier.clone().filter(|_| adopts).unwrap_or(frontier);
    match &action {
        Action::Nothing => {
            job.record.action = RefreshAction::NoData;
            job.effect = Some(Rc::new(RefreshResult { frontier, writes: None }));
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
    let own = table.initialization_warehouse.as_ref().filter(|_| is_initialization);
    let name: Rc<str> =
        job.warehouse.as_deref().map_or_else(|| own.unwrap_or(&table.warehouse).clone(), Rc::from);
    let warehouse = state.catalog.warehouse(&name).ok_or_else(|| no_warehouse(&name))?;
    check_refresh_warehouse(&state.catalog, id, &name)?;
    state.compute.check_usable(warehouse.handle(), state.now).map_err(|error| {
        match error.cause {
            Cause::QuotaExceeded => error,
            _ => error.cause(Cause::RefreshWarehouse),
        }
    })?;
    detail.caller = state.catalog.caller(&identity_of(&state.catalog, state.catalog.object(id)?)?);
    detail.warehouse = Some(name);
    detail.changed_inputs = changed_inputs(state, track, &frontier);

    if track.has_inherited_frontier {
        // A clone has to build its operators' state, which is not counted where it is done.
        let rows: u64 = frontier.inputs.iter().map(|input| input.snapshot.row_count()).sum();
        state.budget().charge(rows * units::ARRANGED_ROW);
    }
    let replay = Rc::new(prepare(state, id, track, &action, frontier.clone(), time, detail)?);
    let (refreshed, draws) = run_refresh(state, id, &replay);
    detail.replay = Some(replay);
    match refreshed.writes.and_then(|writes| check_writes(state, table, &frontier, writes)) {
        Ok(writes) => job.effect = Some(Rc::new(RefreshResult { frontier, writes: Some(writes) })),
        Err(error) => detail.error = Some(error),
    }
    state.counters.advance(draws);
    submit_refresh(state, warehouse, refreshed.work, job, detail)
}

/// Gives work that has been computed its turn on the warehouse, and says how soon it ends.
fn submit_refresh(
    state: &mut State,
    warehouse: ObjectId,
    work: Work,
    job: &mut RefreshJob,
    detail: &mut Detail,
) -> Result<Millis> {
    let timeouts = job.timeouts.or(state.catalog.parameters().timeouts());
    let load = lagline_compute::WarehouseJob::refresh(work, state.catalog.data_scale());
    let load = load.of(job.record.revision.id.handle()).within(timeouts);
    let placement = state.compute.submit(warehouse.handle(), state.now, &load)?;
    detail.execution = Some(Execution { work, placement });
    if let Some(error) = placement.timeout() {
        (job.effect, detail.error) = (None, Some(error.cause(Cause::RefreshTimeout)));
    }
    Ok(placement.end - state.now)
}

fn prepare(
    state: &State,
    id: ObjectId,
    track: &Track,
    action: &Action,
    frontier: Rc<Frontier>,
    time: Millis,
    detail: &Detail,
) -> Result<Replay> {
    let table = state.catalog.dynamic(id)?;
    let target = match is_same_shape(table, &frontier) {
        true => state.stored(id)?.snapshot().clone(),
        false => reshaped_rows(&state.storage, table, frontier.binding.columns())?,
    };
    let (previous, is_first) =
        (track.data_timestamp.unwrap_or(time), matches!(action, Action::First));
    let is_backfill = is_first && table.backfill_from.is_some();
    let method = match (table.mode, action, &track.frontier) {
        (RefreshMode::CustomIncremental, ..) if is_backfill && !table.on_schedule => Method::Adopt,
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
        Method::Custom => {
            custom_inputs(&state.storage, track.frontier.as_deref(), &frontier, &target)?
        }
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
    let query = frontier.binding.query();
    let is_maintained = table.mode.is_maintained()
        && query.is_some_and(|query| obstacle(&state.catalog, query).is_none());
    Ok(Replay {
        frontier,
        method,
        is_maintained,
        data_timestamp: time,
        inputs,
        target,
        seed: Fingerprint(state.seed).word(id.handle()).word(time.cast_unsigned()).0,
        counters: state.counters.clone(),
        limits: state.run_limits(),
        data_scale: state.catalog.data_scale(),
        bytes: REPLAY_BYTES + superseded + copied,
    })
}

/// What each source of REFRESH USING reads: its changes, its rows, or for SELF `target`.
fn custom_inputs(
    storage: &Storage,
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
                changes::appended(storage.table(feed.stored)?, before, input)
            }
            (Some(_), Some(before)) => {
                changes::net(&before.snapshot, &input.snapshot, source.table.key.as_deref())
            }
        };
    }
    Ok(inputs)
}

fn check_writes(
    state: &State,
    table: &DynamicTable,
    frontier: &Frontier,
    writes: Writes,
) -> Result<Writes> {
    let rows = || writes.insert.iter().chain(writes.update.iter().map(|(_, row)| row));
    if is_same_shape(table, frontier) {
        table.table.check_not_null(rows())?;
    }
    state.check_memory(rows().map(|row| row_bytes(row)).sum())?;
    Ok(writes)
}

/// The direct inputs that differ from the last refresh's, with what was committed to them.
fn changed_inputs(state: &State, track: &Track, new: &Frontier) -> Vec<ChangedInput> {
    let (mut changed, mut seen) = (Vec::<ChangedInput>::new(), vec![]);
    for (feed, input) in new.binding.feeds.iter().zip(&new.inputs) {
        let view = new.binding.sources()[feed.source].views.first();
        let direct = view.map_or(feed.object, |view| ObjectId::from_handle(view.id));
        let since = track.frontier.as_ref().and_then(|old| old.find(feed.object)?.version);
        let (Some(object), Ok(table)) =
            (state.catalog.get(direct), state.storage.table(feed.stored))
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
        let path = state.catalog.path(object);
        match changed.iter_mut().find(|input| input.path == path) {
            Some(input) => input.statistics = sum(input.statistics, statistics),
            None => changed.push(ChangedInput { path, kind: object.input_kind(), statistics }),
        }
    }
    changed
}

pub fn commit_refresh(state: &mut State, record: &mut RefreshRecord, effect: RefreshResult) {
    let outcome = apply_effect(state, record, effect);
    if let Some(detail) = record.detail.as_mut().map(Rc::make_mut) {
        match outcome {
            Ok(statistics) => detail.statistics = statistics,
            Err(error) => (record.state, detail.error) = (RefreshState::Failed, Some(error)),
        }
    }
}

fn apply_effect(
    state: &mut State,
    record: &RefreshRecord,
    RefreshResult { frontier, writes }: RefreshResult,
) -> Result<Statistics> {
    let (id, binding) = (record.revision.id, frontier.binding.clone());
    let table = state.catalog.dynamic(id)?;
    if table.mode != RefreshMode::Full {
        enable_change_tracking(state, &binding)?;
    }
    let table = state.catalog.dynamic(id)?;
    if !is_same_shape(table, &frontier) || table.derived_key != binding.key {
        let table = state.catalog.dynamic_mut(id)?;
        let stored = table.table.stored;
        let before = state.storage.table(stored)?.latest().number;
        reshape(&mut state.storage, &mut table.table, binding.columns())?;
        // Time Travel reads under today's columns, in which the old values would be NULL.
        if state.storage.table(stored)?.has_recreated_column_since(before) {
            table.table.sealed_before = state.now;
        }
        (table.derived_key, table.region) = (binding.key.clone(), binding.region.clone());
    }
    let stamp = Stamp { time: state.now, statement: 0 };
    let statistics = writes.map(|writes| write_and_commit(state, id, writes, stamp)).transpose()?;
    let object = state.catalog.object(id)?;
    let is_creation_retained =
        state.now - object.created <= state.catalog.retention_days(object) * DAY;
    if let Some(track) = state.scheduler.track_mut(id) {
        track.first_frontier.take_if(|_| !is_creation_retained);
        (track.rebuild, track.frontier) = (None, Some(frontier));
        track.has_inherited_frontier = false;
        track.predates_engine &= statistics.is_none();
    }
    Ok(statistics.unwrap_or_default())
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

/// Runs a refresh for the first time, on the table's kept operator state.
pub fn run_refresh(state: &State, id: ObjectId, replay: &Rc<Replay>) -> (Refreshed, Draws) {
    let (mut caches, binding) = (state.caches.borrow_mut(), &replay.frontier.binding);
    let kept = caches.take(id).filter(|(made_for, _)| made_for.has_plan_of(binding));
    let mut maintainer = kept.map(|(_, maintainer)| maintainer);
    let is_traced = caches.takes_trace();
    let (mut refreshed, draws) = replay.run(&mut maintainer, state.budget(), is_traced);
    if is_traced {
        caches.keep_trace(replay, std::mem::take(&mut refreshed.trace));
    }

    // Running out may have spoilt it, at a place where an error is not passed on.
    if let Some(maintainer) = maintainer.filter(|_| state.budget().check().is_ok()) {
        caches.keep(id, (binding.clone(), maintainer), state.limits.memory_bytes);
    }
    (refreshed, draws)
}

/// The trace of a past refresh: the kept one, or else one made by running it again.
pub fn trace_of(state: &State, replay: &Rc<Replay>) -> Rc<Traced> {
    state.caches.borrow_mut().trace_of(replay)
}

/// The bytes that each table's replays may keep alive: together, a quarter of the memory limit.
pub fn replay_budget(state: &State) -> u64 {
    state.limits.memory_bytes / 4 / state.scheduler.tracks.len().max(4) as u64
}
