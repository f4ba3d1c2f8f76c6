//! The account at one moment: the clock and the graph of its tables.

use serde::{Deserialize, Serialize};

use crate::{Context, Millis, ObjectId, Range, Refresh};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Overview {
    pub now: Millis,
    /// When the account's clock began.
    pub start: Millis,
    /// While the past is being viewed, the clock's latest reading. All else is as of `now`.
    #[serde(default)]
    pub present: Option<Millis>,
    pub next_event: Option<NextEvent>,
    /// In order of creation.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    #[serde(default)]
    pub context: Context,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct NextEvent {
    pub at: Millis,
    /// Such as "clean refreshes" or "revenue finishes".
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Node {
    pub id: ObjectId,
    /// As a person would write it: in lower case, unless it needs quotes.
    pub name: String,
    /// With its database and schema, quoted where needed: safe to put into SQL.
    pub qualified_name: String,
    /// Its name, with its schema and then its database if another node would have the same.
    #[serde(default)]
    pub label: String,
    /// As a person would write them.
    #[serde(default)]
    pub database: String,
    #[serde(default)]
    pub schema: String,
    pub kind: NodeKind,
    pub rows: u64,
    /// Rows added by the latest version. An update adds one and removes one.
    pub added: u64,
    pub removed: u64,
    /// The number of the latest version; it changes exactly when the rows do.
    pub version: u32,
    /// The CREATE statement, as written.
    pub definition: String,
    pub dynamic: Option<Dynamic>,
    /// A line on the state of a stream, task or stage, such as "every 5 minutes, started".
    #[serde(default)]
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    Table,
    View,
    DynamicTable,
    MaterializedView,
    Stream,
    Task,
    Stage,
}

/// What only a dynamic table has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Dynamic {
    pub state: NodeState,
    /// One sentence on why it is suspended, failed or never refreshed.
    pub state_reason: Option<String>,
    /// As resolved: INCREMENTAL, ADAPTIVE, FULL or CUSTOM_INCREMENTAL.
    pub refresh_mode: String,
    /// Why AUTO chose FULL.
    pub refresh_mode_reason: Option<String>,
    /// The part of the definition that `refresh_mode_reason` blames.
    pub refresh_mode_blame: Option<Range>,
    /// As SHOW prints it; `None` with the scheduler disabled.
    pub target_lag: Option<String>,
    /// The lag it must keep: its own, or for DOWNSTREAM that of the consumer that sets its pace.
    pub effective_lag: Option<Millis>,
    /// For DOWNSTREAM, the name of that consumer.
    pub paced_by: Option<String>,
    /// Lag is the clock minus this. `None` before the first refresh.
    pub data_timestamp: Option<Millis>,
    /// The data timestamp of the refresh under way, or else of the next that is scheduled.
    #[serde(default)]
    pub next_refresh: Option<Millis>,
    pub warehouse: String,
    pub initialization_warehouse: Option<String>,
    pub frozen_where: Option<String>,
    /// The latest finished refresh that was not NO_DATA.
    pub last_work: Option<Refresh>,
    /// The failed refresh that holds it back: its own, or that of a table any way upstream. If that
    /// table is gone, it is the nearest refresh that could not run.
    #[serde(default)]
    pub fault: Option<Refresh>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    Initializing,
    Fresh,
    Queued,
    Refreshing,
    OverTarget,
    Failed,
    UpstreamFailed,
    Suspended,
    /// Nothing will refresh it on its own: DOWNSTREAM with no consumer, or the scheduler is off.
    Unscheduled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Edge {
    pub from: ObjectId,
    pub to: ObjectId,
    /// Rows added to `from` that `to` has yet to read.
    pub pending_added: u64,
    pub pending_removed: u64,
    /// Read through DYNAMIC_TABLE_REFRESH_BOUNDARY.
    pub boundary: bool,
}
