//! Decides when each dynamic table refreshes: one discrete-event loop over two kinds of event.
//!
//! A *slot* queues a job for every table that is due, all with the slot as their data timestamp.
//! A job starts once its inputs' jobs have ended, and its *ending* commits what it computed.
//!
//! Invariants: between calls, every event up to the clock has run; events at one instant run in a
//! fixed order; and skipping idle time gives the state that stepping through it would. Together
//! they mean that how a move of the clock is sliced never alters a run.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, VecDeque},
    rc::Rc,
};

use imbl::{OrdMap, OrdSet};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_views::{RefreshAction, RefreshState, RefreshTrigger};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::{self, DAY, END_OF_TIME, Millis},
    engine::within::Lookout,
    refresh::{
        graph::{self, BASE_PERIOD, Graph},
        history::{Detail, Record, Revision},
        track::Track,
        work::Effect,
    },
};

/// Scheduled failures in a row that suspend a table.
pub const FAILURES_TO_SUSPEND: u32 = 5;
/// A refresh that finds nothing to do counts for this fraction of one that does work.
const IDLE_EVENTS_PER_EVENT: u64 = 4;

#[derive(Debug, Clone, Default)]
pub struct Scheduler {
    /// Of every dynamic table that ever was: history outlives its table.
    pub tracks: OrdMap<ObjectId, Rc<Track>>,
    endings: OrdSet<(Millis, ObjectId)>,
    /// With the generation of the catalog that it was made from.
    graph: RefCell<Option<(u64, Rc<Graph>)>>,
    /// When anything last happened that could give a refresh something to do.
    disturbed: Millis,
    /// Some table has been suspended at some time, so suspension may have to spread.
    pub has_suspended: bool,
    /// Refreshes that have ended, other than idle ones.
    pub eventful: u64,
    /// Idle refreshes that were stepped through. Only limits read this: it depends on slicing.
    stepped_idle: u64,
    /// The events of tasks and alerts, as limits count them.
    pub task_effort: u64,
    /// The data timestamp of the latest refresh that a statement asked for.
    last_requested: Millis,
    /// Only on a fork that is run to see a moment within a statement.
    pub lookout: Option<Rc<Lookout>>,
}

/// A refresh that has yet to end.
#[derive(Debug, Clone)]
pub struct Job {
    /// Its state is SCHEDULED until it starts, and from then the one that it will end in.
    pub record: Record,
    /// The inputs that refresh at the same data timestamp, each with its version once it has.
    pub upstream: Vec<(ObjectId, Option<u32>)>,
    pub effect: Option<Rc<Effect>>,
    /// The generation of the catalog when it was queued.
    pub generation: u64,
    awaited: usize,
    consumers: Vec<ObjectId>,
}

impl Job {
    /// As the history shows it for now, without giving its outcome away.
    pub fn so_far(&self) -> Record {
        let record = &self.record;
        let state = record.started.map_or(RefreshState::Scheduled, |_| RefreshState::Executing);
        let detail = record.detail.as_ref().map(|detail| {
            let (warehouse, reason) = (detail.warehouse.clone(), detail.reason.clone());
            Rc::new(Detail { warehouse, reason, ..Detail::default() })
        });
        Record { state, ended: None, detail, ..record.clone() }
    }
}

impl Scheduler {
    pub fn track(&self, id: ObjectId) -> Option<&Track> {
        self.tracks.get(&id).map(Rc::as_ref)
    }

    pub fn track_mut(&mut self, id: ObjectId) -> Option<&mut Track> {
        self.tracks.get_mut(&id).map(Rc::make_mut)
    }

    pub fn disturb(&mut self, time: Millis) {
        self.disturbed = self.disturbed.max(time);
    }

    pub fn next_ending(&self) -> Option<(Millis, ObjectId)> {
        self.endings.get_min().copied()
    }

    pub fn is_busy(&self, id: ObjectId) -> bool {
        self.track(id).is_some_and(|track| !track.jobs.is_empty())
    }

    /// Whether a refresh of `id` with a data timestamp no later than `up_to` has yet to end.
    pub fn is_pending(&self, id: ObjectId, up_to: Millis) -> bool {
        let job = self.track(id).and_then(|track| track.jobs.front());
        job.is_some_and(|job| job.record.data_timestamp <= up_to)
    }

    fn job_mut(&mut self, id: ObjectId, data_timestamp: Millis) -> Option<&mut Job> {
        self.track_mut(id)?.jobs.iter_mut().find(|job| job.record.data_timestamp == data_timestamp)
    }

    pub fn effort(&self) -> u64 {
        self.eventful + self.task_effort + self.stepped_idle / IDLE_EVENTS_PER_EVENT
    }
}

impl Account {
    pub fn graph(&self) -> Rc<Graph> {
        let mut cached = self.scheduler.graph.borrow_mut();
        let generation = self.catalog.generation();
        cached.take_if(|(made_from, _)| *made_from != generation);
        cached.get_or_insert_with(|| (generation, Rc::new(Graph::of(&self.catalog)))).1.clone()
    }

    pub fn next_slot(&self) -> Option<Millis> {
        self.graph().shortest_period.map(|period| clock::next_multiple(self.now, period))
    }

    pub fn next_event(&self) -> Option<Millis> {
        self.next_appointment().into_iter().chain(self.next_slot()).min()
    }

    /// The next event that is not a slot.
    fn next_appointment(&self) -> Option<Millis> {
        let ending = self.scheduler.next_ending();
        let times = ending.into_iter().chain(self.lifecycle.next_run()).map(|(time, _)| time);
        times.chain(self.next_task_event()).min()
    }

    /// Moves the clock to the next event, if that is no later than `horizon`, and runs the refreshes
    /// that fall due then and one task's event. Playing, waiting and manual refreshes loop over this.
    pub fn step(&mut self, horizon: Millis) -> bool {
        // No slot comes sooner than this, so a run of statements need not build the graph.
        let earliest_slot = clock::next_multiple(self.now, BASE_PERIOD);
        let next = match self.next_appointment() {
            Some(time) if time < earliest_slot => Some(time),
            _ if horizon < earliest_slot => None,
            _ => self.next_event(),
        };
        // A task's statement may have carried the clock past the horizon.
        let horizon = horizon.max(self.now);
        let Some(instant) = next.filter(|&instant| instant <= horizon) else { return false };
        let is_slot = instant > self.now && instant % BASE_PERIOD == 0;
        self.now = instant;
        self.end_due_jobs();
        self.run_due_policies();
        if is_slot {
            self.run_slot();
            self.end_due_jobs();
        }
        self.run_task_event();
        true
    }

    /// Moves the clock towards `to`, stopping after about `max_events`. Says whether it arrived.
    pub fn advance_to(&mut self, to: Millis, max_events: Option<u64>) -> Result<bool> {
        let days = self.limits.wait_days;
        if to > END_OF_TIME {
            return Err(Diagnostic::limit("The clock cannot move past the year 9999."));
        }
        if to > self.now && (to - self.now).unsigned_abs() > days.saturating_mul(DAY as u64) {
            return Err(Diagnostic::limit(format!("One wait is limited to {days} days.")));
        }
        if self.look_out(to) {
            return Err(Diagnostic::limit("The moment being viewed has been reached."));
        }
        let (effort, events) = (self.scheduler.effort(), self.events_stepped());
        let mut steps = 0;
        loop {
            self.skip_idle_slots(self.next_task_event().map_or(to, |event| to.min(event - 1)));
            if !self.step(to) {
                self.now = self.now.max(to);
                return Ok(true);
            }
            self.check_effort_since(effort)?;
            steps += 1;
            let spent = (self.events_stepped() - events).max(steps);
            let is_settled = self.next_task_event() != Some(self.now);
            if max_events.is_some_and(|max| spent >= max) && self.now < to && is_settled {
                return Ok(false);
            }
        }
    }

    /// Fails if a wait that began when the scheduler had made `effort` has taken too many events.
    pub fn check_effort_since(&self, effort: u64) -> Result<()> {
        let limit = self.limits.wait_events;
        if self.scheduler.effort() - effort <= limit {
            return Ok(());
        }
        Err(Diagnostic::limit(format!("One wait is limited to {limit} events."))
            .help("Wait in shorter stretches, or lengthen the target lags."))
    }

    fn events_stepped(&self) -> u64 {
        self.scheduler.eventful + self.scheduler.stepped_idle
    }

    /// Refreshes `roots` and everything upstream of them at one data timestamp, which it returns
    /// once the roots are done.
    pub fn refresh_now(&mut self, roots: &[ObjectId], trigger: RefreshTrigger) -> Result<Millis> {
        self.advance_to(self.now + 1, None)?;
        while !self.queue_refresh(roots, trigger) {
            self.advance_to(self.now + 1, None)?;
        }
        let data_timestamp = self.now;
        for &root in roots {
            self.wait_for_jobs(root, data_timestamp);
        }
        Ok(data_timestamp)
    }

    /// Queues such a refresh with now as its data timestamp, if that is free. A data timestamp
    /// names a refresh, so it may not be that of a slot or an earlier refresh.
    pub fn queue_refresh(&mut self, roots: &[ObjectId], trigger: RefreshTrigger) -> bool {
        if self.now % BASE_PERIOD == 0 || self.now == self.scheduler.last_requested {
            return false;
        }
        self.scheduler.last_requested = self.now;
        for node in &graph::with_upstream(&self.catalog, roots.iter().copied()) {
            self.enqueue(node.id, &node.upstream, trigger);
        }
        self.end_due_jobs();
        true
    }

    /// Moves the clock until `id` has no refresh under way, as a statement waits for a lock.
    pub fn wait_until_free(&mut self, id: ObjectId) {
        // A refresh that ends exactly on a slot is followed at once by the next, and can be
        // forever.
        self.wait_for_jobs(id, self.now);
        self.cancel_jobs(id, "The dynamic table was changed while this refresh was under way.");
    }

    fn wait_for_jobs(&mut self, id: ObjectId, up_to: Millis) {
        while self.scheduler.is_pending(id, up_to)
            && let Some(next) = self.next_appointment().or_else(|| self.next_slot())
        {
            self.look_out(next);
            self.step(Millis::MAX);
        }
    }

    /// Ends the table's refreshes now, and those that were waiting for them.
    pub fn cancel_jobs(&mut self, id: ObjectId, reason: &str) {
        if !self.scheduler.is_busy(id) {
            return;
        }
        self.compute.cancel(id.handle(), self.now);
        let jobs = self.scheduler.track_mut(id).map(|track| std::mem::take(&mut track.jobs));
        for Job { mut record, consumers, .. } in jobs.unwrap_or_default() {
            if let Some(ended) = record.ended {
                self.scheduler.endings.remove(&(ended, id));
            }
            record.ended = Some(self.now);
            self.conclude(without_work(record, RefreshState::Cancelled, reason), &consumers);
        }
        self.end_due_jobs();
    }

    fn run_slot(&mut self) {
        let (graph, slot) = (self.graph(), self.now);
        let mut queued = BTreeSet::new();
        for node in &graph.nodes {
            let (Some(period), Some(track)) = (node.period(), self.scheduler.track(node.id)) else {
                continue;
            };
            // A slot waits for a manual refresh: skipping it could cost a consumer a whole period.
            let is_busy =
                track.jobs.iter().any(|job| job.record.trigger == RefreshTrigger::Scheduled);
            let is_due = slot % period == 0;
            if !is_due && !track.is_owed {
                continue;
            }
            if !is_busy && node.upstream.iter().all(|input| queued.contains(input)) {
                queued.insert(node.id);
                self.enqueue(node.id, &node.upstream, RefreshTrigger::Scheduled);
            } else if is_due {
                let reason = match is_busy {
                    true => "Its previous refresh was still running.",
                    false => "A dynamic table that it reads was still refreshing.",
                };
                let record = track.new_record(slot, RefreshTrigger::Scheduled);
                self.conclude(without_work(record, RefreshState::Skipped, reason), &[]);
                if let Some(track) = self.scheduler.track_mut(node.id) {
                    track.is_owed = !is_busy;
                }
            }
        }
    }

    /// Queues a job whose data timestamp is now. Those of `upstream` must be queued already.
    fn enqueue(&mut self, id: ObjectId, upstream: &[ObjectId], trigger: RefreshTrigger) {
        let mut awaited = 0;
        for &input in upstream {
            if let Some(job) = self.scheduler.job_mut(input, self.now) {
                job.consumers.push(id);
                awaited += 1;
            }
        }
        let Some(track) = self.scheduler.track_mut(id) else { return };
        track.is_owed = false;
        track.jobs.push_back(Job {
            record: track.new_record(self.now, trigger),
            upstream: upstream.iter().map(|&input| (input, None)).collect(),
            effect: None,
            generation: self.catalog.generation(),
            awaited,
            consumers: vec![],
        });
        self.start_if_ready(id);
    }

    fn start_if_ready(&mut self, id: ObjectId) {
        let Some(track) = self.scheduler.track_mut(id) else { return };
        let is_ready = |job: &mut Job| job.awaited == 0 && job.record.ended.is_none();
        let Some(mut job) = track.jobs.pop_front_if(is_ready) else { return };
        job.record.previous = track.data_timestamp;
        job.record.revision = track.revision.clone();
        let duration = match job.record.state {
            RefreshState::Scheduled => self.begin_refresh(id, &mut job),
            _ => 0,
        };
        let ended = self.now.saturating_add(duration);
        (job.record.started, job.record.ended) = (Some(self.now), Some(ended));
        self.scheduler.endings.insert((ended, id));
        if let Some(track) = self.scheduler.track_mut(id) {
            track.jobs.push_front(job);
        }
    }

    fn end_due_jobs(&mut self) {
        while let Some((_, id)) = self.scheduler.next_ending().filter(|&(at, _)| at <= self.now) {
            self.scheduler.endings.remove_min();
            let jobs = self.scheduler.track_mut(id).map(|track| &mut track.jobs);
            if let Some(Job { mut record, effect, consumers, .. }) =
                jobs.and_then(VecDeque::pop_front)
            {
                if let Some(effect) = effect {
                    self.commit_refresh(&mut record, Rc::unwrap_or_clone(effect));
                }
                self.conclude(record, &consumers);
                self.start_if_ready(id);
            }
        }
    }

    /// Enters a refresh in the history, and tells those that waited for it how it went.
    fn conclude(&mut self, record: Record, consumers: &[ObjectId]) {
        let (revision, state) = (record.revision.clone(), record.state);
        let (id, data_timestamp) = (revision.id, record.data_timestamp);
        let counts_as_failure =
            state == RefreshState::Failed && record.trigger == RefreshTrigger::Scheduled;
        if matches!(state, RefreshState::Succeeded | RefreshState::Failed) {
            self.compute.check_for_changes(data_timestamp);
        }
        if record.is_idle() {
            self.scheduler.stepped_idle += 1;
        } else {
            self.scheduler.eventful += 1;
            self.scheduler.disturb(self.now);
        }
        let budget = self.replay_budget();
        let failures = self.scheduler.track_mut(id).map_or(0, |track| track.record(record, budget));
        if counts_as_failure && failures >= FAILURES_TO_SUSPEND {
            // It can only fail for a table that has left the catalog, which needs no suspending.
            self.suspend_after_failures(id).ok();
        }
        for &consumer in consumers {
            let version = self.stored(id).ok().map(|table| table.latest().number);
            if let Some(job) = self.scheduler.job_mut(consumer, data_timestamp) {
                job.receive(&revision, state, version);
                self.start_if_ready(consumer);
            }
        }
    }

    /// Passes over slots up to `horizon` in which every due table is bound to find nothing to do.
    fn skip_idle_slots(&mut self, horizon: Millis) {
        let horizon = self.lifecycle.next_run().map_or(horizon, |(run, _)| horizon.min(run - 1));
        if horizon - self.now < 2 * BASE_PERIOD || !self.scheduler.endings.is_empty() {
            return;
        }
        let graph = self.graph();
        let scheduled = || graph.nodes.iter().filter_map(|node| Some((node.id, node.period()?)));
        // The first slot that must be stepped through.
        let mut stop = (horizon + 1).div_euclid(BASE_PERIOD) * BASE_PERIOD;
        for (id, period) in scheduled() {
            let Some(track) = self.scheduler.track(id) else { continue };
            let next = clock::next_multiple(self.now, period);
            let last = next - period;
            if track.is_owed {
                return;
            }
            if last <= self.scheduler.disturbed
                || track.reads_clock()
                || !track.history.is_idling(last, period, BASE_PERIOD)
            {
                stop = stop.min(next);
            }
            if stop <= self.now + BASE_PERIOD {
                return;
            }
        }
        let now = self.now;
        let slots_of = |period| (stop - 1).div_euclid(period) - now.div_euclid(period);
        let mut tables_by_period = BTreeMap::<Millis, u64>::new();
        for (id, period) in scheduled() {
            let slots = slots_of(period);
            if let Some(track) = (slots > 0).then(|| self.scheduler.track_mut(id)).flatten() {
                track.history.repeat(slots, period);
                track.data_timestamp = Some((stop - 1).div_euclid(period) * period);
                *tables_by_period.entry(period).or_default() += 1;
            }
        }
        for (period, tables) in tables_by_period {
            let first = clock::next_multiple(now, period);
            self.compute.check_for_changes_every(first, period, slots_of(period), tables);
        }
        self.now = self.now.max(stop - 1);
    }
}

impl Job {
    /// Takes the news that one of the awaited inputs has ended.
    fn receive(&mut self, input: &Rc<Revision>, state: RefreshState, version: Option<u32>) {
        self.awaited -= 1;
        self.record.last_dependency = Some(input.clone());
        match state {
            RefreshState::Succeeded => {
                if let Some((_, slot)) = self.upstream.iter_mut().find(|(id, _)| *id == input.id) {
                    *slot = version;
                }
            }
            _ if self.record.state != RefreshState::Scheduled => {}
            RefreshState::Cancelled => {
                let reason = format!("The refresh of {} was cancelled.", input.path);
                self.record = without_work(self.record.clone(), state, &reason);
            }
            _ => {
                let reason =
                    format!("The upstream dynamic table {} failed to refresh.", input.path);
                self.record =
                    without_work(self.record.clone(), RefreshState::UpstreamFailed, &reason);
            }
        }
    }
}

/// `record`, as that of a refresh that came to nothing.
pub fn without_work(record: Record, state: RefreshState, reason: &str) -> Record {
    let detail = Detail { reason: Some(reason.into()), ..Detail::default() };
    Record { state, action: RefreshAction::NoData, detail: Some(Rc::new(detail)), ..record }
}
