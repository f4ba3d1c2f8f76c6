//! Refreshes, one at a time and along a timeline.

use serde::{Deserialize, Serialize};

use crate::{Millis, ObjectId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Refresh {
    /// With `data_timestamp`, this names the refresh.
    pub table_id: ObjectId,
    /// The table's unqualified name as Snowflake stores it, such as `REVENUE`.
    pub table: String,
    pub qualified_name: String,
    pub data_timestamp: Millis,
    pub state: RefreshState,
    pub action: RefreshAction,
    pub trigger: RefreshTrigger,
    /// Durations are Lagline's model, not measurements of Snowflake.
    pub started: Option<Millis>,
    pub ended: Option<Millis>,
    pub warehouse: Option<String>,
    pub inserted: u64,
    pub deleted: u64,
    /// The error, or the reason for a reinitialization or a skip.
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RefreshState {
    Scheduled,
    Executing,
    Succeeded,
    Failed,
    Cancelled,
    UpstreamFailed,
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RefreshAction {
    NoData,
    Incremental,
    Full,
    Reinitialize,
    CustomIncremental,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RefreshTrigger {
    Scheduled,
    Manual,
    Creation,
}

/// What one dynamic table's refreshes add up to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RefreshTotals {
    pub table_id: ObjectId,
    pub failed: u64,
    pub upstream_failed: u64,
    /// In Lagline's model: each refresh's running time at its warehouse's price, without idle time.
    pub credits: f64,
    /// Its oldest refreshes are no longer kept, and so not counted.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Timeline {
    pub from: Millis,
    pub to: Millis,
    /// One for each table and dynamic table, in order of creation.
    pub lanes: Vec<Lane>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Lane {
    pub table_id: ObjectId,
    /// The data timestamp in force at `from`, where the sawtooth begins.
    pub data_timestamp: Option<Millis>,
    /// The refreshes that overlap the span, oldest first.
    pub refreshes: Vec<Refresh>,
    /// When DML committed to it.
    pub commits: Vec<Millis>,
}
