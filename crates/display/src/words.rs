//! What the page calls the engine's states, actions and triggers.

use lagline_views::{
    Dynamic, NodeKind, NodeState, Refresh, RefreshAction, RefreshState, RefreshTrigger, Rewrite,
};

use crate::format;

pub const MODEL: &str = "Durations are Lagline’s model, not measurements of Snowflake.";

pub const CREDITS_MODEL: &str = "Credits are Lagline’s model, not a Snowflake bill.";

pub fn kind(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Table => "Table",
        NodeKind::View => "View",
        NodeKind::MaterializedView => "Materialized view",
        NodeKind::Stream => "Stream",
        NodeKind::Task => "Task",
        NodeKind::Stage => "Stage",
        NodeKind::DynamicTable => "Dynamic table",
    }
}

pub fn node_state(state: NodeState) -> &'static str {
    match state {
        NodeState::Initializing => "Initializing",
        NodeState::Fresh => "Fresh",
        NodeState::Queued => "Queued",
        NodeState::Refreshing => "Refreshing",
        NodeState::OverTarget => "Over target",
        NodeState::Failed => "Failed",
        NodeState::UpstreamFailed => "Upstream failed",
        NodeState::Suspended => "Suspended",
        NodeState::Unscheduled => "Unscheduled",
    }
}

pub fn mode(dynamic: &Dynamic) -> String {
    dynamic.refresh_mode.replace('_', " ")
}

pub fn is_full(dynamic: &Dynamic) -> bool {
    dynamic.refresh_mode == "FULL"
}

/// What refreshes a table that has no lag of its own.
pub fn pace(dynamic: &Dynamic) -> Option<String> {
    match (&dynamic.target_lag, &dynamic.paced_by, dynamic.effective_lag) {
        (_, Some(consumer), _) => Some(format!("paced by {consumer}")),
        (None, ..) => Some("scheduler off".into()),
        (Some(_), None, None) => Some("no running consumer".into()),
        (Some(_), None, Some(_)) => None,
    }
}

pub fn refresh_state(state: RefreshState) -> &'static str {
    match state {
        RefreshState::Scheduled => "Queued",
        RefreshState::Executing => "Executing",
        RefreshState::Succeeded => "Succeeded",
        RefreshState::Failed => "Failed",
        RefreshState::Cancelled => "Cancelled",
        RefreshState::UpstreamFailed => "Upstream failed",
        RefreshState::Skipped => "Skipped",
    }
}

/// `None` for a refresh that never got as far as choosing one.
pub fn action(refresh: &Refresh) -> Option<&'static str> {
    use RefreshState::{Scheduled, Skipped, UpstreamFailed};
    let action = match refresh.action {
        RefreshAction::NoData => "No data",
        RefreshAction::Incremental => "Incremental",
        RefreshAction::Full => "Full",
        RefreshAction::Reinitialize => "Reinitialize",
        RefreshAction::CustomIncremental => "Custom incremental",
    };
    (!matches!(refresh.state, Scheduled | Skipped | UpstreamFailed)).then_some(action)
}

pub fn trigger(trigger: RefreshTrigger) -> &'static str {
    match trigger {
        RefreshTrigger::Scheduled => "Scheduled",
        RefreshTrigger::Manual => "Manual",
        RefreshTrigger::Creation => "Creation",
    }
}

/// `Incremental, 1 inserted, 1 deleted`, or `Failed`
pub fn refresh(refresh: &Refresh) -> String {
    let (inserted, deleted) = (format::number(refresh.inserted), format::number(refresh.deleted));
    match (refresh.state, action(refresh)) {
        (RefreshState::Succeeded, Some(action)) if refresh.action == RefreshAction::NoData => {
            action.into()
        }
        (RefreshState::Succeeded, Some(action)) => {
            format!("{action}, {inserted} inserted, {deleted} deleted")
        }
        (state, _) => refresh_state(state).into(),
    }
}

/// `This full refresh rewrote every row (3 deleted, 3 inserted). What differs: 1 changed.`
pub fn rewrite(rewrite: &Rewrite, action: Option<RefreshAction>, is_whole: bool) -> String {
    let &Rewrite { deleted, inserted, added, changed, removed } = rewrite;
    let writer = match action {
        Some(RefreshAction::Full) => "This full refresh",
        Some(RefreshAction::Reinitialize) => "This reinitialization",
        Some(_) => "This refresh",
        None => "This version",
    };
    let scope = if is_whole { "every row" } else { "every row that is not frozen" };
    let counts = [(changed, "changed"), (added, "added"), (removed, "removed")];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    let counts: Vec<_> = counts.map(|(n, word)| format!("{} {word}", format::number(n))).collect();
    let outcome = match counts.is_empty() {
        true => "No row differs".into(),
        false => format!("What differs: {}", counts.join(", ")),
    };
    let (deleted, inserted) = (format::number(deleted), format::number(inserted));
    format!("{writer} rewrote {scope} ({deleted} deleted, {inserted} inserted). {outcome}.")
}
