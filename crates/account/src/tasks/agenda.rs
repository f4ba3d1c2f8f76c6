//! When each task next needs attention, and the state that lasts from one round to the next.

use std::rc::Rc;

use imbl::{OrdMap, OrdSet, Vector};
use lagline_diagnostic::Result;

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::{DAY, HOUR, Millis, SECOND},
    tasks::{
        record::{Member, Occasion, Origin, Record},
        round::Round,
        run::Run,
    },
};

/// Our model of how long Snowflake takes to notice that a stream has data.
const TRIGGER_DELAY: Millis = 5 * SECOND;
/// A triggered task that has been idle so long is checked, which keeps its streams fresh.
const HEALTH_CHECK: Millis = 12 * HOUR;
const HISTORY_KEPT: Millis = 7 * DAY;
const MOST_RECORDS: usize = 100_000;

#[derive(Debug, Clone, Default)]
pub struct Agenda {
    events: OrdSet<(Millis, Event)>,
    /// The same, by event: each is pending at most once.
    times: OrdMap<Event, Millis>,
    /// The started tasks that commits wake.
    triggered: OrdSet<ObjectId>,
    pub(super) roots: OrdMap<ObjectId, Standing>,
    /// By root.
    pub(super) rounds: OrdMap<ObjectId, Round>,
    pub(super) runs: OrdMap<ObjectId, Rc<Run>>,
    /// Runs that have ended, in that order.
    history: Vector<Rc<Record>>,
    /// Once the history has let runs go, when the latest of them was scheduled.
    pub kept_from: Option<Millis>,
    /// Numbers rounds and runs.
    serial: u64,
    /// While a task's session is the current one, the tables that the user's transaction holds.
    pub(super) held_by_user: Vec<ObjectId>,
}

/// Those of one instant happen in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// A run goes on.
    Proceed(ObjectId),
    /// A round that EXECUTE asked for begins.
    Requested(ObjectId),
    Due(ObjectId),
}

#[derive(Debug, Clone, Default)]
pub struct Standing {
    /// Rounds in a row.
    pub failures: i64,
    /// Waits for the round under way to end.
    pub request: Option<Origin>,
    pub last_round: Option<Round>,
    pub last_success: Option<Millis>,
    /// Of a triggered task: when it may next run, and when it must next be checked.
    earliest: Millis,
    latest: Millis,
}

impl Agenda {
    pub fn next_event(&self) -> Option<(Millis, ObjectId)> {
        let &(time, Event::Proceed(id) | Event::Requested(id) | Event::Due(id)) =
            self.events.get_min()?;
        Some((time, id))
    }

    pub(super) fn set(&mut self, event: Event, time: Option<Millis>) {
        if let Some(old) = self.times.remove(&event) {
            self.events.remove(&(old, event));
        }
        if let Some(time) = time {
            self.times.insert(event, time);
            self.events.insert((time, event));
        }
    }

    pub(super) fn due(&self, id: ObjectId) -> Option<Millis> {
        self.times.get(&Event::Due(id)).copied().filter(|_| !self.triggered.contains(&id))
    }

    pub(super) fn standing(&mut self, root: ObjectId) -> &mut Standing {
        self.roots.entry(root).or_default()
    }

    pub(super) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// Has every triggered task look at its streams soon after a commit at `time`.
    pub fn notice_commit(&mut self, time: Millis) {
        for id in self.triggered.clone() {
            self.look_soon(id, time);
        }
    }

    pub(super) fn look_soon(&mut self, id: ObjectId, time: Millis) {
        if self.triggered.contains(&id) {
            let soon = self.standing(id).earliest.max(time + TRIGGER_DELAY);
            let pending = self.times.get(&Event::Due(id)).copied();
            self.set(Event::Due(id), Some(pending.map_or(soon, |pending| pending.min(soon))));
        }
    }

    pub(super) fn record(&mut self, record: Record, now: Millis) {
        self.history.push_back(Rc::new(record));
        let is_old = |record: &Rc<Record>| record.scheduled < now - HISTORY_KEPT;
        while self.history.len() > MOST_RECORDS || self.history.front().is_some_and(is_old) {
            self.kept_from = self.history.pop_front().map(|record| record.scheduled);
        }
    }

    pub fn is_running(&self, id: ObjectId) -> bool {
        self.runs.contains_key(&id)
    }
}

impl Account {
    /// When the event loop must next stop for a task. A task's own statement that has to wait, as
    /// CREATE DYNAMIC TABLE does, holds the other tasks back, so that runs never nest.
    pub fn next_task_event(&self) -> Option<Millis> {
        let (time, _) = self.agenda.next_event().filter(|_| self.session.task.is_none())?;
        Some(time.max(self.now))
    }

    /// Runs the first event that is due, if there is one.
    pub fn run_task_event(&mut self) {
        let is_due = self.next_task_event() == Some(self.now);
        let Some(&(time, event)) = self.agenda.events.get_min().filter(|_| is_due) else { return };
        self.agenda.set(event, None);
        self.scheduler.task_effort += 1;
        match event {
            Event::Proceed(id) => self.proceed_with_run(id),
            Event::Requested(root) => self.begin_requested_round(root),
            Event::Due(root) => self.fall_due(root, time),
        }
    }

    /// Starts or stops the clock of a task, as its state now says.
    pub fn put_on_agenda(&mut self, id: ObjectId) -> Result<()> {
        let (task, now) = (self.task(id)?.clone(), self.now);
        let schedule = task.options.schedule.as_ref().filter(|_| task.is_started);
        self.agenda.set(Event::Due(id), schedule.and_then(|schedule| schedule.next(now, now)));
        let standing = self.agenda.standing(id);
        (standing.failures, standing.latest) = (0, now + HEALTH_CHECK);
        if task.is_started && task.is_triggered() {
            self.agenda.triggered.insert(id);
            self.agenda.look_soon(id, now);
        } else {
            self.agenda.triggered.remove(&id);
        }
        Ok(())
    }

    fn fall_due(&mut self, id: ObjectId, due: Millis) {
        let Some(root) = self.catalog.get(id).and_then(|object| Member::of(&self.catalog, object))
        else {
            self.agenda.triggered.remove(&id);
            return;
        };
        // In a dropped schema it only keeps time, in case the schema is undropped.
        let is_free = self.catalog.live(id).is_some() && !self.agenda.rounds.contains_key(&id);
        if let Some(schedule) = &root.task.options.schedule {
            self.agenda.set(Event::Due(id), schedule.next(due, self.now));
            if is_free {
                self.begin_round(id, Origin::Schedule, due);
            }
            return;
        }
        let now = self.now;
        let is_overdue = self.agenda.standing(id).latest <= now;
        let runs = is_free && (is_overdue || self.might_run(&root));
        let standing = self.agenda.standing(id);
        if runs || is_overdue {
            standing.earliest = now + root.task.options.trigger_interval();
            standing.latest = standing.earliest.max(now + HEALTH_CHECK);
        }
        let latest = standing.latest;
        self.agenda.set(Event::Due(id), Some(latest));
        if runs {
            self.begin_round(id, Origin::Trigger, now);
        }
    }

    /// Runs that have ended or are under way, then the next of each root.
    pub fn task_records(&self) -> Vec<Rc<Record>> {
        let agenda = &self.agenda;
        let running = agenda.runs.values().map(|run| Rc::new(run.record.clone()));
        let coming = agenda.events.iter().filter_map(|&(time, event)| {
            let (id, origin) = match event {
                Event::Due(id) => agenda.due(id).map(|_| (id, Origin::Schedule))?,
                Event::Requested(id) => (id, agenda.roots.get(&id)?.request?),
                Event::Proceed(_) => return None,
            };
            let root = Member::of(&self.catalog, self.catalog.live(id)?)?;
            let occasion =
                Occasion { root: root.clone(), number: 0, scheduled: time, origin, attempt: 1 };
            Some(Rc::new(Record::new(root, occasion, time)))
        });
        agenda.history.iter().cloned().chain(running).chain(coming).collect()
    }
}
