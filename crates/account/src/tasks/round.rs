//! One pass through a task graph: who starts when, retries, the finalizer, and suspension.

use std::rc::Rc;

use imbl::OrdMap;

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::Millis,
    objects::task::graph,
    tasks::{
        agenda::Event,
        record::{Member, Occasion, Origin, Record, State},
    },
};

#[derive(Debug, Clone)]
pub struct Round {
    pub occasion: Occasion,
    /// The root, and the tasks below it that are resumed, by name.
    members: Rc<OrdMap<Rc<str>, Rc<Member>>>,
    /// The runs that have begun, by name.
    runs: OrdMap<Rc<str>, Rc<Record>>,
}

impl Round {
    pub fn failure(&self) -> Option<&Record> {
        self.runs.values().map(Rc::as_ref).find(|record| record.error.is_some())
    }

    /// Forgets the failed runs and the finalizer's, so that they happen again.
    pub fn retry(&mut self, origin: Origin) {
        let stands =
            |record: &Record| record.error.is_none() && record.member.task.finalizes.is_none();
        self.runs = self.runs.clone().into_iter().filter(|(_, record)| stands(record)).collect();
        self.occasion =
            Occasion { origin, attempt: self.occasion.attempt + 1, ..self.occasion.clone() };
    }

    /// What each parent of `member` gave to SYSTEM$SET_RETURN_VALUE.
    pub fn return_values(&self, member: &Member) -> Vec<(Rc<str>, Option<String>)> {
        let value = |name| self.runs.get(name).and_then(|record| record.return_value.clone());
        member.task.after.iter().map(|name| (name.clone(), value(name))).collect()
    }

    fn state(&self, name: &str) -> Option<State> {
        self.runs.get(name).map(|record| record.state)
    }

    fn waiting(&self) -> impl Iterator<Item = &Rc<Member>> {
        self.members.values().filter(|member| !self.runs.contains_key(&member.path.name))
    }

    /// A child needs a resumed parent, and all such parents to have succeeded.
    fn is_ready(&self, member: &Member) -> bool {
        let resumed = member.task.after.iter().filter(|&name| self.members.contains_key(name));
        let mut parents = resumed.peekable();
        member.id == self.occasion.root.id
            || parents.peek().is_some()
                && parents.all(|name| self.state(name) == Some(State::Succeeded))
    }

    fn may_retry(&self) -> bool {
        let Occasion { root, attempt, origin, .. } = &self.occasion;
        let is_finalized = self.runs.values().any(|run| run.member.task.finalizes.is_some());
        *attempt <= root.task.options.retries() && *origin != Origin::ManualRetry && !is_finalized
    }

    /// The tasks to start now. `None` once the round is over.
    fn next(&mut self) -> Option<Vec<Rc<Member>>> {
        let ready: Vec<_> =
            self.waiting().filter(|member| self.is_ready(member)).cloned().collect();
        if !ready.is_empty() || self.runs.values().any(|run| run.ended.is_none()) {
            return Some(ready);
        }
        if self.failure().is_some() && self.may_retry() {
            self.retry(Origin::AutomaticRetry);
            return self.next();
        }
        let finalizer = self.waiting().find(|member| member.task.finalizes.is_some())?;
        let has_run = self.state(&self.occasion.root.path.name) != Some(State::Skipped);
        has_run.then(|| vec![finalizer.clone()])
    }
}

impl Account {
    pub(super) fn begin_round(&mut self, id: ObjectId, origin: Origin, scheduled: Millis) {
        let Some(object) = self.catalog.live(id) else { return };
        let Some(root) = Member::of(&self.catalog, object) else { return };
        let members = graph::members(&self.catalog, object).into_iter();
        let members = members.filter_map(|object| Member::of(&self.catalog, object));
        let members = members.filter(|member| member.id == id || member.task.is_started);
        let members = Rc::new(members.map(|member| (member.path.name.clone(), member)).collect());
        let occasion =
            Occasion { root, number: self.agenda.next_serial(), scheduled, origin, attempt: 1 };
        self.advance_round(Round { occasion, members, runs: OrdMap::new() });
    }

    pub(super) fn advance_round(&mut self, mut round: Round) {
        let (root, now) = (round.occasion.root.id, self.now);
        let Some(mut ready) = round.next() else { return self.end_round(round) };
        ready.sort_by_key(|member| member.id);
        for member in ready {
            let name = member.path.name.clone();
            let mut record = Record::new(member, round.occasion.clone(), now);
            record.next_scheduled = self.agenda.due(record.member.id);
            // A task that was moved here from another graph may still be running in that one.
            if self.agenda.is_running(record.member.id) {
                (record.state, record.ended) = (State::Skipped, Some(now));
            } else {
                self.begin_run(record.clone(), &round);
            }
            round.runs.insert(name, Rc::new(record));
        }
        if round.runs.values().all(|run| run.ended.is_some()) {
            return self.advance_round(round);
        }
        self.agenda.rounds.insert(root, round);
    }

    /// Enters a run that has ended in the history, and carries its round on.
    pub(super) fn conclude_run(&mut self, mut record: Record) {
        let root = record.occasion.root.clone();
        let Some(mut round) = self.agenda.rounds.remove(&root.id) else { return };
        if record.error.is_some() && round.failure().is_none() && !round.may_retry() {
            let standing = self.agenda.standing(root.id);
            standing.failures += 1;
            let is_too_many =
                (1..=standing.failures).contains(&root.task.options.failures_to_suspend());
            let can_stop = self.task(root.id).is_ok_and(|task| task.is_started && !task.is_alert());
            if is_too_many && can_stop && self.stop_task(root.id, "SUSPENDED_DUE_TO_ERRORS").is_ok()
            {
                record.state = State::FailedAndSuspended;
            }
        }
        round.runs.insert(record.member.path.name.clone(), Rc::new(record.clone()));
        self.agenda.record(record, self.now);
        self.advance_round(round);
    }

    fn end_round(&mut self, round: Round) {
        let (root, now) = (round.occasion.root.clone(), self.now);
        let has_run = round.state(&root.path.name) != Some(State::Skipped);
        let standing = self.agenda.standing(root.id);
        if round.failure().is_none() && (has_run || root.task.is_alert()) {
            (standing.failures, standing.last_success) = (0, Some(round.occasion.scheduled));
        }
        standing.last_round = Some(round);
        if standing.request.is_some() {
            self.agenda.set(Event::Requested(root.id), Some(now));
        }
        // If it has left data in its stream, it runs again.
        self.agenda.look_soon(root.id, now);
    }
}
