//! Lets a change run its course: every dynamic table has a refresh that sees all of it.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::Result;
use lagline_views::{RefreshState, RefreshTrigger};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::Millis,
    refresh::graph::{self, Node},
};

/// How many events are spent waiting for schedules. The tables still left are refreshed by hand.
const PATIENCE: u64 = 5_000;

#[derive(Debug, Default)]
pub struct Settled {
    /// For each dynamic table, the data timestamp of that refresh.
    pub at: BTreeMap<ObjectId, Millis>,
    pub by_hand: BTreeSet<ObjectId>,
    /// The clock when the last scheduled one had ended.
    pub scheduled_until: Millis,
}

impl Account {
    pub(super) fn settle(&mut self) -> Result<Settled> {
        let tables = self.catalog.dynamic_tables().map(|(object, _)| object.id);
        let nodes = graph::with_inputs(&self.catalog, tables);
        let mut settled = Settled::default();
        self.settle_on_schedule(&nodes, &mut settled);
        settled.scheduled_until = self.now;
        for Node { id, .. } in nodes {
            if self.catalog.live(id).is_some_and(|object| object.dynamic_table().is_some())
                && !settled.at.contains_key(&id)
            {
                settled.at.insert(id, self.refresh_now(&[id], RefreshTrigger::Manual)?);
                settled.by_hand.insert(id);
            }
        }
        Ok(settled)
    }

    fn settle_on_schedule(&mut self, nodes: &[Node], settled: &mut Settled) {
        let (start, tired) = (self.now, self.scheduler.effort() + PATIENCE);
        // When each table or view has taken the change in, for those that are not left to hand.
        let mut ready = BTreeMap::<ObjectId, Millis>::new();
        for node in nodes {
            let together = graph::upstream_of(&self.catalog, node.id);
            let since = node.upstream.iter().try_fold(start, |since, input| {
                let times = if together.contains(input) { &settled.at } else { &ready };
                Some(since.max(*times.get(input)?))
            });
            let Some(since) = since else { continue };
            if self.catalog.dynamic_table(node.id).is_none() {
                ready.insert(node.id, since);
            } else if let Some((data_timestamp, ended)) = self.await_refresh(node.id, since, tired)
            {
                settled.at.insert(node.id, data_timestamp);
                ready.insert(node.id, ended + 1);
            }
        }
    }

    /// The data timestamp and the end of the table's first refresh of data no older than `since`.
    fn await_refresh(
        &mut self,
        id: ObjectId,
        since: Millis,
        tired: u64,
    ) -> Option<(Millis, Millis)> {
        loop {
            let history = self.scheduler.track(id)?.history.records();
            let first = history
                .take_while(|record| record.recorded() >= since)
                .filter(|record| record.data_timestamp >= since)
                .filter(|record| {
                    !matches!(record.state, RefreshState::Skipped | RefreshState::Cancelled)
                })
                .last();
            if let Some(record) = first {
                return Some((record.data_timestamp, record.recorded()));
            }
            self.graph().node(id)?.pace?;
            (self.scheduler.effort() < tired && self.step(Millis::MAX)).then_some(())?;
        }
    }
}
