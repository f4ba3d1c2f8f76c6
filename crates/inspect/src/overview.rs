//! The graph: each table's state at this moment, and what waits on each edge.

use lagline_account::{Account, stage_detail, stages_feeding};
use lagline_catalog::{
    Body, Object, ObjectId, clock,
    dynamic_table::{DynamicTable, TargetLag},
    graph::Pace,
    spoken,
};
use lagline_state::{
    scheduler::{history::RefreshRecord, track::Track},
    versions::streams::{stream_backlog, stream_detail},
};
use lagline_views::{
    Dynamic, Edge, Millis, NextEvent, Node, NodeKind, NodeState, Overview, RefreshAction,
    RefreshState, position::Locator,
};

use crate::{
    faults::{Faults, faults},
    labels::{Labels, labels},
    objects::context,
    relations::{is_first_refresh, relations},
    tasks,
};

pub fn overview(account: &Account) -> Overview {
    let objects = relations(account.catalog());
    let labels = labels(account.catalog(), &objects);
    let faults = faults(account);
    Overview {
        now: account.now(),
        start: account.start(),
        present: None,
        next_event: next_event(account, &labels),
        nodes: objects.iter().map(|object| node(account, object, &labels, &faults)).collect(),
        context: context(account),
        edges: objects
            .iter()
            .flat_map(|object| edges_into(account, object))
            .chain(tasks::edges(account, &objects))
            .collect(),
    }
}

fn next_event(account: &Account, labels: &Labels) -> Option<NextEvent> {
    let name_of =
        |id| labels.get(&id).cloned().or_else(|| Some(spoken(&account.catalog().get(id)?.name)));
    let at = account.next_event()?;
    if let Some((_, id)) = account.lifecycle().next_run().filter(|&(run, _)| run == at) {
        return Some(NextEvent { at, label: format!("the policy on {} runs", name_of(id)?) });
    }
    if let Some((_, id)) = account.agenda().next_event().filter(|&(time, _)| time <= at) {
        let verb = if account.agenda().is_running(id) { "finishes a statement" } else { "is due" };
        return Some(NextEvent { at, label: format!("{} {verb}", name_of(id)?) });
    }
    if account.compute().next_quota_check() == Some(at) {
        return Some(NextEvent { at, label: "a resource monitor is checked".into() });
    }
    let (id, verb) = match account.scheduler().next_ending().filter(|&(ending, _)| ending == at) {
        Some((_, id)) => (id, "finishes"),
        None => {
            let graph = account.graph();
            (
                graph
                    .nodes
                    .iter()
                    .find(|node| node.period().is_some_and(|period| at % period == 0))?
                    .id,
                "refreshes",
            )
        }
    };
    Some(NextEvent { at, label: format!("{} {verb}", name_of(id)?) })
}

fn node(account: &Account, object: &Object, labels: &Labels, faults: &Faults) -> Node {
    let path = account.catalog().path(object);
    let stored = account.stored(object.id).ok();
    let latest = stored.map(|table| table.latest());
    let (added, removed) = match latest {
        Some(commit) if is_first_refresh(account, object.id, commit) => {
            (commit.snapshot.row_count(), 0)
        }
        Some(commit) => (commit.statistics.inserted, commit.statistics.deleted),
        None => (0, 0),
    };
    let dynamic = object.dynamic_table().zip(account.scheduler().track(object.id));
    Node {
        id: object.id.0,
        name: spoken(&object.name),
        qualified_name: path.to_string(),
        label: labels[&object.id].clone(),
        database: spoken(&path.database),
        schema: spoken(&path.schema),
        kind: match object.body {
            Body::View(ref view) if view.is_materialized => NodeKind::MaterializedView,
            Body::View(_) => NodeKind::View,
            Body::Stream(_) => NodeKind::Stream,
            Body::DynamicTable(_) => NodeKind::DynamicTable,
            Body::Stage(_) => NodeKind::Stage,
            Body::Task(_) => NodeKind::Task,
            _ => NodeKind::Table,
        },
        rows: stored.map_or(0, |table| table.snapshot().row_count()),
        added,
        removed,
        version: latest.map_or(0, |commit| commit.number),
        definition: object.text.to_string(),
        detail: stage_detail(account.state(), object)
            .or_else(|| tasks::detail(account, object))
            .or_else(|| stream_detail(account.user(), object)),
        dynamic: dynamic
            .map(|(table, track)| describe(account, object.id, table, track, labels, faults)),
    }
}

fn describe(
    account: &Account,
    id: ObjectId,
    table: &DynamicTable,
    track: &Track,
    labels: &Labels,
    faults: &Faults,
) -> Dynamic {
    let pace = account.graph().node(id).and_then(|node| node.pace);
    let (state, state_reason) = state(account, table, track, pace);
    let fault = faults.get(&id);
    let blamed = fault.filter(|_| state == NodeState::UpstreamFailed).and_then(|fault| {
        let (name, error) = (labels.get(&fault.revision.id)?, fault.error()?);
        Some(format!("The refresh of {name} failed: {}", error.message))
    });
    let (definition, is_downstream) =
        (&table.definition, table.target_lag == Some(TargetLag::Downstream));
    let blame = table.mode_reason.as_ref().and_then(|obstacle| definition.local(obstacle.span));
    let did_work = |record: &&RefreshRecord| record.action != RefreshAction::NoData;
    Dynamic {
        state,
        state_reason: blamed.or(state_reason),
        refresh_mode: table.mode.to_string(),
        refresh_mode_reason: table.mode_reason.as_ref().map(|obstacle| obstacle.reason.clone()),
        refresh_mode_blame: blame.map(|span| Locator::new(&definition.text).range(span)),
        target_lag: table.target_lag.map(|lag| lag.to_string()),
        effective_lag: table.fixed_lag().or(pace.map(|pace| pace.lag)),
        paced_by: pace.filter(|_| is_downstream).and_then(|pace| labels.get(&pace.set_by).cloned()),
        data_timestamp: track.data_timestamp,
        next_refresh: next_refresh(account, id, track),
        warehouse: table.warehouse.to_string(),
        initialization_warehouse: table.initialization_warehouse.as_deref().map(String::from),
        frozen_where: definition.frozen_text().map(String::from),
        last_work: track.history.eventful().find(did_work).map(RefreshRecord::view),
        fault: fault.map(RefreshRecord::view),
    }
}

fn next_refresh(account: &Account, id: ObjectId, track: &Track) -> Option<Millis> {
    if let Some(job) = track.jobs.front() {
        return Some(job.record.data_timestamp);
    }
    let graph = account.graph();
    let own = graph.node(id)?.period()?;
    // A table that had to skip its slot takes the first that comes.
    let period = graph.shortest_period.filter(|_| track.is_owed).unwrap_or(own);
    Some(clock::next_multiple(account.now(), period))
}

fn state(
    account: &Account,
    table: &DynamicTable,
    track: &Track,
    pace: Option<Pace>,
) -> (NodeState, Option<String>) {
    if let Some(job) = track.jobs.front() {
        return match (track.data_timestamp, job.record.started) {
            (None, _) => (NodeState::Initializing, None),
            (_, None) => {
                (NodeState::Queued, Some("It is waiting for the tables that it reads.".into()))
            }
            _ if job.record.execution().is_some_and(|it| it.placement.start > account.now()) => {
                (NodeState::Queued, Some("It is waiting for room on its warehouse.".into()))
            }
            (_, Some(_)) => (NodeState::Refreshing, None),
        };
    }
    if let Some(suspension) = table.suspension {
        return (NodeState::Suspended, Some(suspension.message()));
    }
    let last = track.history.last_completed();
    let message = last.as_ref().and_then(RefreshRecord::message).map(String::from);
    match (last.map(|record| record.state), pace, track.data_timestamp) {
        (Some(RefreshState::Failed), ..) => (NodeState::Failed, message),
        (Some(RefreshState::UpstreamFailed), ..) => (NodeState::UpstreamFailed, message),
        (_, None, _) => {
            let reason = match table.target_lag {
                Some(_) => "Its lag is DOWNSTREAM, and no running dynamic table reads it.",
                None => "Its scheduler is disabled, so only a manual refresh updates it.",
            };
            (NodeState::Unscheduled, Some(reason.into()))
        }
        (_, _, None) => {
            (NodeState::Initializing, Some("It is waiting for its first scheduled refresh.".into()))
        }
        (_, Some(pace), Some(at)) if account.now() - at > table.fixed_lag().unwrap_or(pace.lag) => {
            (NodeState::OverTarget, None)
        }
        _ => (NodeState::Fresh, None),
    }
}

fn edges_into<'a>(account: &'a Account, object: &'a Object) -> impl Iterator<Item = Edge> {
    let followed = object.stream().and_then(|stream| account.catalog().live(stream.source));
    let followed = followed.map(|source| {
        let (pending_added, pending_removed) =
            stream_backlog(account.user(), object).unwrap_or_default();
        Edge { from: source.id.0, to: object.id.0, pending_added, pending_removed, boundary: false }
    });
    let loads = stages_feeding(account.state(), object.id).map(|stage| Edge {
        from: stage.id.0,
        to: object.id.0,
        pending_added: 0,
        pending_removed: 0,
        boundary: false,
    });
    let reads = account.catalog().inputs(object).map(|(read, input)| {
        let (pending_added, pending_removed) = pending(account, object.id, input);
        Edge {
            from: input.id.0,
            to: object.id.0,
            pending_added,
            pending_removed,
            boundary: read.boundary,
        }
    });
    reads.chain(loads).chain(followed)
}

/// The rows added to and removed from `input`, or the tables behind it, since `reader` last read
/// it.
fn pending(account: &Account, reader: ObjectId, input: &Object) -> (u64, u64) {
    let Some(track) = account.scheduler().track(reader) else { return (0, 0) };
    let Some(frontier) = &track.frontier else {
        return (account.stored(input.id).map_or(0, |table| table.snapshot().row_count()), 0);
    };
    let (mut seen, mut pending) = (vec![], (0, 0));
    for (feed, read) in frontier.binding.feeds.iter().zip(&frontier.inputs) {
        let view = frontier.binding.sources()[feed.source].views.first();
        if view.map_or(read.object.handle(), |view| view.id) != input.id.handle()
            || seen.contains(&read.object)
        {
            continue;
        }
        seen.push(read.object);
        if let Ok(latest) = account.stored(read.object).map(|table| table.latest()) {
            pending.0 += latest.total_inserted.saturating_sub(read.totals.0);
            pending.1 += latest.total_deleted.saturating_sub(read.totals.1);
        }
    }
    pending
}
