//! What the page calls the engine's states, actions and triggers.

use lagline_views::{NodeKind, NodeState, Refresh, RefreshAction, RefreshState, RefreshTrigger};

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
