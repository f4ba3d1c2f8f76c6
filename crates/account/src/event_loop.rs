//! The one loop that moves the clock, from event to event: refreshes, then policies, then tasks.
//!
//! Invariants: between calls, every event up to the clock has run, and events at one instant run in
//! a fixed order. So how a move of the clock is sliced never alters a run.

use lagline_catalog::{
    clock,
    clock::{DAY, END_OF_TIME},
    graph::BASE_PERIOD,
};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_state::{State, wait::Wait};
use lagline_views::Millis;

use crate::{
    refresh::{
        idle::skip_idle_slots,
        queue::{
            check_effort_since, events_stepped, next_ending_or_policy, next_slot, run_instant,
        },
    },
    tasks::{Runs, run_task_event},
};

/// A slice also ends once it has used this share of the limit on work, however few its events.
const SLICES_PER_BUDGET: u64 = 32;

pub fn next_event(state: &State) -> Option<Millis> {
    next_appointment(state).into_iter().chain(next_slot(state)).min()
}

pub fn next_task_event(state: &State) -> Option<Millis> {
    state.agenda.next_event().map(|(time, _)| time.max(state.now))
}

/// The next event that is not a slot.
fn next_appointment(state: &State) -> Option<Millis> {
    next_ending_or_policy(state).into_iter().chain(next_task_event(state)).min()
}

/// Moves the clock to the next event, if that is no later than `horizon`, and runs the refreshes
/// that fall due then and one task's event.
pub fn step(state: &mut State, runs: &mut Runs, horizon: Millis) -> bool {
    // No slot comes sooner than this, so a run of statements need not build the graph.
    let earliest_slot = clock::next_multiple(state.now, BASE_PERIOD);
    let next = match next_appointment(state) {
        Some(time) if time < earliest_slot => Some(time),
        _ if horizon < earliest_slot => None,
        _ => next_event(state),
    };
    let Some(instant) = next.filter(|&instant| instant <= horizon) else { return false };
    run_instant(state, instant);
    run_task_event(state, runs);
    true
}

/// Moves the clock towards `to`, stopping after about `max_events`. Says whether it arrived.
/// The move is all or part of `wait`, if that is to earn work as the time passes.
pub fn advance_to(
    state: &mut State,
    runs: &mut Runs,
    to: Millis,
    max_events: Option<u64>,
    wait: Option<Wait>,
) -> Result<bool> {
    let to = to.max(state.now);
    let days = state.limits.wait_days;
    if to > END_OF_TIME {
        return Err(Diagnostic::limit("The clock cannot move past the year 9999."));
    }
    if (to - state.now).unsigned_abs() > days.saturating_mul(DAY as u64) {
        return Err(Diagnostic::limit(format!("One wait is limited to {days} days.")));
    }
    let effort = state.scheduler.effort();
    let events = events_stepped(&state.scheduler);
    let budget = state.budget();
    let slice_ends = budget.spent().saturating_add(state.limits.work / SLICES_PER_BUDGET);
    let mut steps = 0;
    loop {
        skip_idle_slots(state, next_task_event(state).map_or(to, |event| to.min(event - 1)));
        wait.map_or_else(|| budget.check(), |wait| wait.earn(state))?;
        if !step(state, runs, to) {
            state.now = to;
            return Ok(true);
        }
        check_effort_since(state, effort)?;
        budget.check()?;
        steps += 1;
        let spent = (events_stepped(&state.scheduler) - events).max(steps);
        let is_settled = next_task_event(state) != Some(state.now);
        if max_events.is_some_and(|max| spent >= max || budget.spent() > slice_ends)
            && state.now < to
            && is_settled
        {
            return Ok(false);
        }
    }
}
