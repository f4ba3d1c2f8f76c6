//! Small views for the unit tests to start from.

use lagline_views::{Dynamic, Millis, Node, NodeKind, NodeState, ObjectId, Refresh};
use lagline_views::{RefreshAction, RefreshState, RefreshTrigger};

pub fn table(id: ObjectId) -> Node {
    Node {
        id,
        name: format!("t{id}"),
        qualified_name: format!("DB.PUBLIC.T{id}"),
        label: format!("t{id}"),
        database: "db".into(),
        schema: "public".into(),
        kind: NodeKind::Table,
        rows: 0,
        added: 0,
        removed: 0,
        version: 0,
        definition: String::new(),
        detail: None,
        dynamic: None,
    }
}

pub fn dynamic_table(id: ObjectId, last_work: Option<Refresh>) -> Node {
    let dynamic = Dynamic {
        state: NodeState::Fresh,
        state_reason: None,
        refresh_mode: "INCREMENTAL".into(),
        refresh_mode_reason: None,
        refresh_mode_blame: None,
        target_lag: Some("1 minute".into()),
        effective_lag: Some(60_000),
        paced_by: None,
        data_timestamp: None,
        next_refresh: None,
        warehouse: "COMPUTE_WH".into(),
        initialization_warehouse: None,
        frozen_where: None,
        last_work,
        fault: None,
    };
    Node {
        name: "revenue".into(),
        kind: NodeKind::DynamicTable,
        dynamic: Some(dynamic),
        ..table(id)
    }
}

/// An incremental refresh of table 1 that succeeded.
pub fn refresh(data_timestamp: Millis, ended: Millis) -> Refresh {
    Refresh {
        table_id: 1,
        table: "REVENUE".into(),
        qualified_name: "DB.PUBLIC.REVENUE".into(),
        data_timestamp,
        state: RefreshState::Succeeded,
        action: RefreshAction::Incremental,
        trigger: RefreshTrigger::Scheduled,
        started: Some(data_timestamp),
        ended: Some(ended),
        warehouse: None,
        inserted: 0,
        deleted: 0,
        message: None,
    }
}
