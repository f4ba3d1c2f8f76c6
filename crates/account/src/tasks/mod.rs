//! Runs tasks and alerts on the simulated clock.
//!
//! 1. The agenda knows when each started root is next due, by its schedule or by a commit.
//! 2. This module takes a round through the root's graph, starting each task as its parents succeed.
//! 3. `run` runs one task in a session of its own, a statement to an event.
//!
//! These events come after the refreshes of the same instant.

pub mod run;

use std::rc::Rc;

use imbl::OrdMap;
use lagline_archive::{As, Paged, Same, Shared};
use lagline_catalog::{ObjectId, task_graph};
use lagline_diagnostic::units;
use lagline_state::{
    State,
    agenda::{
        Event, HEALTH_CHECK,
        record::{Member, Occasion, Origin, RunState, TaskRecord},
        round::Round,
    },
    events::flush_events,
};
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

use self::run::TaskRun;
use crate::{
    objects::{pipe::ingest, task::alter::stop_task},
    scope::new_rows::rows_after,
    tasks::run::might_run,
};

/// The runs under way, by task. They hold scripts, and so stand apart from the agenda, which
/// statements read and change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Runs(#[serde(with = "As::<Paged<Same, Shared>>")] OrdMap<ObjectId, Rc<TaskRun>>);

/// Runs the first event that is due, if there is one.
pub fn run_task_event(state: &mut State, runs: &mut Runs) {
    let Some((time, event)) = state.agenda.take_due(state.now) else { return };
    state.scheduler.task_effort += 1;
    state.budget().charge(units::TASK_EVENT);
    match event {
        Event::Proceed(id) => proceed_with_run(state, runs, id),
        Event::Requested(root) => begin_requested_round(state, runs, root),
        Event::Due(root) => fall_due(state, runs, root, time),
        Event::Ingest(pipe) => ingest(state, pipe),
        Event::Flush(table) => drop(flush_events(state, table)),
    }
}

fn fall_due(state: &mut State, runs: &mut Runs, id: ObjectId, due: Millis) {
    let now = state.now;
    let Some(root) = state.catalog.get(id).and_then(|object| Member::of(&state.catalog, object))
    else {
        state.agenda.triggered.remove(&id);
        return;
    };
    // In a dropped schema it only keeps time, in case the schema is undropped.
    let is_free = state.catalog.live(id).is_some() && !state.agenda.rounds.contains_key(&id);
    if let Some(schedule) = &root.task.options.schedule {
        state.agenda.set(Event::Due(id), schedule.next(due, now));
        if is_free {
            begin_round(state, runs, id, Origin::Schedule, due);
        }
        return;
    }
    let is_overdue = state.agenda.standing(id).latest <= now;
    let starts = is_free
        && match root.task.watches_new_rows() {
            true => take_new_rows(state, id),
            false => is_overdue || might_run(state, &root),
        };
    let standing = state.agenda.standing(id);
    if starts || is_overdue {
        standing.earliest = now + root.task.options.trigger_interval();
        standing.latest = standing.earliest.max(now + HEALTH_CHECK);
    }
    let latest = standing.latest;
    state.agenda.set(Event::Due(id), Some(latest));
    if starts {
        begin_round(state, runs, id, Origin::Trigger, now);
    }
}

/// Whether an alert on new data has reason to run. The loss of its table is one, once: the run
/// will report it.
fn take_new_rows(state: &mut State, alert: ObjectId) -> bool {
    let seen = state.agenda.standing(alert).new_rows.take();
    match rows_after(state, alert, seen.as_ref()) {
        Ok(new) => !state.agenda.standing(alert).new_rows.insert(new).ids.is_empty(),
        Err(error) => error.is_missing() && seen.is_some(),
    }
}

/// While a round is under way, the request stays for its end to renew.
fn begin_requested_round(state: &mut State, runs: &mut Runs, root: ObjectId) {
    if state.agenda.rounds.contains_key(&root) {
        return;
    }
    let standing = state.agenda.standing(root);
    match (standing.request.take(), standing.last_round.clone()) {
        (Some(Origin::ManualRetry), Some(mut round)) => {
            round.retry(Origin::ManualRetry);
            advance_round(state, runs, round);
        }
        (Some(origin), _) => begin_round(state, runs, root, origin, state.now),
        (None, _) => {}
    }
}

fn begin_round(
    state: &mut State,
    runs: &mut Runs,
    id: ObjectId,
    origin: Origin,
    scheduled: Millis,
) {
    let Some(object) = state.catalog.live(id) else { return };
    let Some(root) = Member::of(&state.catalog, object) else { return };
    let members = task_graph::members(&state.catalog, object).into_iter();
    let members = members.filter_map(|object| Member::of(&state.catalog, object));
    let members = members.filter(|member| member.id == id || member.task.is_started);
    let members = Rc::new(members.map(|member| (member.path.name.clone(), member)).collect());
    let occasion =
        Occasion { root, number: state.agenda.next_serial(), scheduled, origin, attempt: 1 };
    advance_round(state, runs, Round { occasion, members, runs: OrdMap::new() });
}

fn advance_round(state: &mut State, runs: &mut Runs, mut round: Round) {
    let Some(mut ready) = round.due() else { return end_round(state, round) };
    ready.sort_by_key(|member| member.id);
    for member in ready {
        let id = member.id;
        let name = member.path.name.clone();
        let mut record = TaskRecord::new(member, round.occasion.clone(), state.now);
        record.next_scheduled = state.agenda.due(id);
        // A task that was moved here from another graph may still be running in that one.
        if state.agenda.is_running(id) {
            record.state = RunState::Skipped;
            record.ended = Some(state.now);
        } else {
            let run = TaskRun::new(state, record.clone(), &round);
            pause_run(state, runs, run, state.now);
        }
        round.runs.insert(name, Rc::new(record));
    }
    if round.runs.values().all(|run| run.ended.is_some()) {
        return advance_round(state, runs, round);
    }
    state.agenda.rounds.insert(round.occasion.root.id, round);
}

fn pause_run(state: &mut State, runs: &mut Runs, run: TaskRun, until: Millis) {
    let id = run.record.member.id;
    state.agenda.set(Event::Proceed(id), Some(until));
    state.agenda.running.insert(id, Rc::new(run.record.clone()));
    runs.0.insert(id, Rc::new(run));
}

fn proceed_with_run(state: &mut State, runs: &mut Runs, id: ObjectId) {
    let Some(mut run) = runs.0.remove(&id).map(Rc::unwrap_or_clone) else { return };
    state.agenda.running.remove(&id);
    state.agenda.blocked.remove(&id);
    match run.wake(state) {
        Some(until) => pause_run(state, runs, run, until),
        None => conclude_run(state, runs, run.record),
    }
}

/// Enters a run that has ended in the history, and carries its round on.
fn conclude_run(state: &mut State, runs: &mut Runs, mut record: TaskRecord) {
    let root = record.occasion.root.clone();
    let Some(mut round) = state.agenda.rounds.remove(&root.id) else { return };
    if record.error.is_some() && round.failure().is_none() && !round.may_retry() {
        let standing = state.agenda.standing(root.id);
        standing.failures += 1;
        let is_too_many =
            (1..=standing.failures).contains(&root.task.options.failures_to_suspend());
        let can_stop =
            state.catalog.task(root.id).is_ok_and(|task| task.is_started && !task.is_alert());
        if is_too_many && can_stop && stop_task(state, root.id, "SUSPENDED_DUE_TO_ERRORS").is_ok() {
            record.state = RunState::FailedAndSuspended;
        }
    }
    round.runs.insert(record.member.path.name.clone(), Rc::new(record.clone()));
    state.agenda.record(record, state.now);
    advance_round(state, runs, round);
}

fn end_round(state: &mut State, round: Round) {
    let root = round.occasion.root.clone();
    let has_run = round.state(&root.path.name) != Some(RunState::Skipped);
    let standing = state.agenda.standing(root.id);
    if round.failure().is_none() && (has_run || root.task.is_alert()) {
        standing.failures = 0;
        standing.last_success = Some(round.occasion.scheduled);
    }
    standing.last_round = Some(round);
    if standing.request.is_some() {
        state.agenda.set(Event::Requested(root.id), Some(state.now));
    }
    // If it has left data in its stream, it runs again.
    state.agenda.look_soon(root.id, state.now);
}
