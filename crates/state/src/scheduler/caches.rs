//! Operator state and recent traces. Either can be made again, so both may be dropped at any time.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, VecDeque},
    rc::{Rc, Weak},
};

use lagline_catalog::ObjectId;
use lagline_query::{Maintainer, Trace};

use crate::scheduler::{
    binding::Binding,
    replay::{Replay, Traced},
};

const TRACES_KEPT: usize = 64;

#[derive(Debug, Default)]
pub struct Caches {
    /// Each with the binding that it was made for.
    maintainers: BTreeMap<ObjectId, (Rc<Binding>, Maintainer)>,
    bytes: u64,
    /// The number of each table's latest refresh, counting those of all tables.
    last_used: BTreeMap<ObjectId, u64>,
    refreshes: u64,
    traces: VecDeque<(Weak<Replay>, Rc<Traced>)>,
    /// How many more refreshes record their traces as they run.
    traces_wanted: usize,
}

impl Caches {
    pub fn has_state_of(&self, id: ObjectId) -> bool {
        self.maintainers.contains_key(&id)
    }

    pub fn forget(&mut self, id: ObjectId) {
        self.take(id);
        self.last_used.remove(&id);
    }

    pub fn take(&mut self, id: ObjectId) -> Option<(Rc<Binding>, Maintainer)> {
        let kept = self.maintainers.remove(&id)?;
        self.bytes -= kept.1.bytes();
        Some(kept)
    }

    /// Keeps the state that a refresh has ended with, if there is room for it.
    ///
    /// Tables refresh in turn, so dropping the state that was used longest ago would always drop the
    /// next one needed. Only a table that has missed a whole turn of this one makes way for it.
    pub fn keep(&mut self, id: ObjectId, kept: (Rc<Binding>, Maintainer), memory_limit: u64) {
        self.refreshes += 1;
        let turn_began = self.last_used.insert(id, self.refreshes).unwrap_or(0);
        self.bytes += kept.1.bytes();
        self.maintainers.insert(id, kept);
        while self.is_overfull(memory_limit) {
            let has_missed_turn = |other: &&ObjectId| self.last_used[other] < turn_began;
            let idle = self.maintainers.keys().filter(has_missed_turn);
            let largest = idle.max_by_key(|other| self.maintainers[other].1.bytes());
            if self.take(largest.copied().unwrap_or(id)).is_none() {
                break;
            }
        }
    }

    /// They may hold half the limit. One that is very large still leaves a quarter for the others.
    fn is_overfull(&self, memory_limit: u64) -> bool {
        let largest = || self.maintainers.values().map(|(_, kept)| kept.bytes()).max();
        self.bytes > memory_limit / 2 && self.bytes - largest().unwrap_or(0) > memory_limit / 4
    }

    /// The trace of a past refresh: the kept one, or else one made by running it again.
    pub fn trace_of(&mut self, replay: &Rc<Replay>) -> Rc<Traced> {
        self.traces_wanted = TRACES_KEPT;
        match self.traces.iter().find(|(of, _)| of.as_ptr() == Rc::as_ptr(replay)) {
            Some((_, traced)) => traced.clone(),
            None => self.keep_trace(replay, replay.run_again().trace),
        }
    }

    /// Whether the next refresh should record its trace. Few are ever looked at, so only those do
    /// that come soon after a look.
    pub fn takes_trace(&mut self) -> bool {
        let is_wanted = self.traces_wanted > 0;
        self.traces_wanted -= usize::from(is_wanted);
        is_wanted
    }

    pub fn keep_trace(&mut self, replay: &Rc<Replay>, trace: Trace) -> Rc<Traced> {
        let traced = Rc::new(Traced { trace, in_full: OnceCell::new() });
        self.traces.truncate(TRACES_KEPT - 1);
        self.traces.push_front((Rc::downgrade(replay), traced.clone()));
        traced
    }
}
