//! Decides when each dynamic table refreshes, by two kinds of event.
//!
//! A *slot* queues a job for every table that is due, all with the slot as their data timestamp.
//! A job starts once its inputs' jobs have ended, and its *ending* commits what it computed.
//!
//! Invariant: skipping idle time gives the state that stepping through it would.

use std::{
    collections::{BTreeSet, VecDeque},
    rc::Rc,
};

use lagline_catalog::{
    ObjectId, clock,
    dynamic_table::FAILURES_TO_SUSPEND,
    graph::{self, BASE_PERIOD},
};
use lagline_compute::Timeouts;
use lagline_diagnostic::{Diagnostic, Result, units};
use lagline_state::{
    State,
    scheduler::{
        Scheduler,
        history::RefreshRecord,
        job::{RefreshJob, without_work},
    },
};
use lagline_views::{Millis, RefreshState, RefreshTrigger};

use crate::{
    lifecycle::run::run_due_policies,
    monitoring::events::record_refresh,
    refresh::{
        quotas::enforce_quotas,
        suspension::suspend_after_failures,
        work::{begin_refresh, commit_refresh, replay_budget},
    },
};

/// What a refresh takes from the session that asked for it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Requester<'a> {
    pub timeouts: Timeouts,
    /// Under COPY SESSION, the warehouse that stands in for the tables' own.
    pub warehouse: Option<&'a str>,
}

impl From<Timeouts> for Requester<'_> {
    fn from(timeouts: Timeouts) -> Self {
        Self { timeouts, warehouse: None }
    }
}

pub fn next_slot(state: &State) -> Option<Millis> {
    state.graph().shortest_period.map(|period| clock::next_multiple(state.now, period))
}

/// Fails if a wait that began when the scheduler had made `effort` has taken too many events.
pub fn check_effort_since(state: &State, effort: u64) -> Result<()> {
    let limit = state.limits.wait_events;
    if state.scheduler.effort() - effort <= limit {
        return Ok(());
    }
    Err(Diagnostic::limit(format!("One wait is limited to {limit} events."))
        .help("Wait in shorter stretches, or lengthen the target lags."))
}

pub fn events_stepped(scheduler: &Scheduler) -> u64 {
    scheduler.eventful + scheduler.stepped_idle
}

/// Queues a refresh of `roots` and all that is upstream, with now as its data timestamp, if that
/// is free. A data timestamp names a refresh, so it may not be that of a slot or an earlier refresh.
pub fn queue_refresh(
    state: &mut State,
    roots: &[ObjectId],
    trigger: RefreshTrigger,
    requester: Requester,
) -> bool {
    if state.now % BASE_PERIOD == 0 || state.now == state.scheduler.last_requested {
        return false;
    }
    state.scheduler.last_requested = state.now;
    for node in &graph::with_upstream(&state.catalog, roots.iter().copied()) {
        enqueue(state, node.id, &node.upstream, trigger, requester);
    }
    end_due_jobs(state);
    true
}

/// When a refresh next ends, a lifecycle policy next runs, or a resource monitor is next checked.
pub fn next_ending_or_policy(state: &State) -> Option<Millis> {
    let ending = state.scheduler.next_ending();
    let times = ending.into_iter().chain(state.lifecycle.next_run()).map(|(time, _)| time);
    times.chain(state.compute.next_quota_check()).min()
}

/// Moves the clock to `instant`, and runs the refreshes and policies that fall due then. None
/// may fall due before it.
pub fn run_instant(state: &mut State, instant: Millis) {
    let is_slot = instant > state.now && instant % BASE_PERIOD == 0;
    state.now = instant;
    end_due_jobs(state);
    run_due_policies(state);
    enforce_quotas(state);
    if is_slot {
        run_slot(state);
        end_due_jobs(state);
    }
}

/// Before a change to what a table's refreshes compute. The statement has waited for those
/// that were under way, but one that ends exactly on a slot is followed at once by the next.
pub fn cancel_for_change(state: &mut State, id: ObjectId) {
    cancel_refreshes(state, id, "The dynamic table was changed while this refresh was under way.");
}

/// Ends the table's refreshes now, and those that were waiting for them.
pub fn cancel_refreshes(state: &mut State, id: ObjectId, reason: &str) {
    if !state.scheduler.is_busy(id) {
        return;
    }
    state.compute.cancel(id.handle(), state.now);
    state.agenda.wake_blocked(state.now + 1);
    let jobs = state.scheduler.track_mut(id).map(|track| std::mem::take(&mut track.jobs));
    for RefreshJob { mut record, consumers, .. } in jobs.unwrap_or_default() {
        if let Some(ended) = record.ended {
            state.scheduler.endings.remove(&(ended, id));
        }
        record.ended = Some(state.now);
        conclude(state, without_work(record, RefreshState::Cancelled, reason), &consumers);
    }
    end_due_jobs(state);
}

fn run_slot(state: &mut State) {
    let (graph, slot) = (state.graph(), state.now);
    let mut queued = BTreeSet::new();
    for node in &graph.nodes {
        let (Some(period), Some(track)) = (node.period(), state.scheduler.track(node.id)) else {
            continue;
        };
        // A slot waits for a manual refresh: skipping it could cost a consumer a whole period.
        let is_busy = track.jobs.iter().any(|job| job.record.trigger == RefreshTrigger::Scheduled);
        let is_due = slot % period == 0;
        if !is_due && !track.is_owed {
            continue;
        }
        if !is_busy && node.upstream.iter().all(|input| queued.contains(input)) {
            queued.insert(node.id);
            enqueue(
                state,
                node.id,
                &node.upstream,
                RefreshTrigger::Scheduled,
                Requester::default(),
            );
        } else if is_due {
            let reason = match is_busy {
                true => "Its previous refresh was still running.",
                false => "A dynamic table that it reads was still refreshing.",
            };
            let record = track.new_record(slot, RefreshTrigger::Scheduled);
            conclude(state, without_work(record, RefreshState::Skipped, reason), &[]);
            if let Some(track) = state.scheduler.track_mut(node.id) {
                track.is_owed = !is_busy;
            }
        }
    }
}

/// Queues a job whose data timestamp is now. Those of `upstream` must be queued already.
fn enqueue(
    state: &mut State,
    id: ObjectId,
    upstream: &[ObjectId],
    trigger: RefreshTrigger,
    Requester { timeouts, warehouse }: Requester,
) {
    let mut awaited = 0;
    for &input in upstream {
        if let Some(job) = state.scheduler.job_mut(input, state.now) {
            job.consumers.push(id);
            awaited += 1;
        }
    }
    let Some(track) = state.scheduler.track_mut(id) else { return };
    track.is_owed = false;
    track.jobs.push_back(RefreshJob {
        record: track.new_record(state.now, trigger),
        upstream: upstream.iter().map(|&input| (input, None)).collect(),
        effect: None,
        generation: state.catalog.generation(),
        timeouts,
        warehouse: warehouse.map(String::from),
        awaited,
        consumers: vec![],
    });
    start_if_ready(state, id);
}

fn start_if_ready(state: &mut State, id: ObjectId) {
    let Some(track) = state.scheduler.track_mut(id) else { return };
    let is_ready = |job: &mut RefreshJob| job.awaited == 0 && job.record.ended.is_none();
    let Some(mut job) = track.jobs.pop_front_if(is_ready) else { return };
    job.record.previous = track.data_timestamp;
    job.record.revision = track.revision.clone();
    let duration = match job.record.state {
        RefreshState::Scheduled => begin_refresh(state, id, &mut job),
        _ => 0,
    };
    let ended = state.now.saturating_add(duration);
    (job.record.started, job.record.ended) = (Some(state.now), Some(ended));
    state.scheduler.endings.insert((ended, id));
    if let Some(track) = state.scheduler.track_mut(id) {
        track.jobs.push_front(job);
    }
}

fn end_due_jobs(state: &mut State) {
    while let Some((_, id)) = state.scheduler.next_ending().filter(|&(at, _)| at <= state.now) {
        state.scheduler.endings.remove_min();
        let jobs = state.scheduler.track_mut(id).map(|track| &mut track.jobs);
        if let Some(RefreshJob { mut record, effect, consumers, .. }) =
            jobs.and_then(VecDeque::pop_front)
        {
            if let Some(effect) = effect {
                commit_refresh(state, &mut record, Rc::unwrap_or_clone(effect));
            }
            conclude(state, record, &consumers);
            start_if_ready(state, id);
        }
    }
}

/// Enters a refresh in the history, and tells those that waited for it how it went.
fn conclude(state: &mut State, record: RefreshRecord, consumers: &[ObjectId]) {
    let revision = record.revision.clone();
    let outcome = record.state;
    let (id, data_timestamp) = (revision.id, record.data_timestamp);
    let counts_as_failure =
        outcome == RefreshState::Failed && record.trigger == RefreshTrigger::Scheduled;
    if matches!(outcome, RefreshState::Succeeded | RefreshState::Failed) {
        state.compute.check_for_changes(data_timestamp);
    }
    if record.is_idle() {
        state.scheduler.stepped_idle += 1;
        state.budget().charge(units::IDLE_REFRESH);
    } else {
        state.scheduler.eventful += 1;
        state.budget().charge(units::REFRESH);
        state.scheduler.disturb(state.now);
    }
    record_refresh(state, &record);
    let budget = replay_budget(state);
    let failures = state.scheduler.track_mut(id).map_or(0, |track| track.record(record, budget));
    if counts_as_failure && failures >= FAILURES_TO_SUSPEND {
        // It can only fail for a table that has left the catalog, which needs no suspending.
        suspend_after_failures(state, id).ok();
    }
    for &consumer in consumers {
        let version = state.stored(id).ok().map(|table| table.latest().number);
        if let Some(job) = state.scheduler.job_mut(consumer, data_timestamp) {
            job.receive(&revision, outcome, version);
            start_if_ready(state, consumer);
        }
    }
}
