//! Why a dynamic table is as far behind as it is.

use serde::{Deserialize, Serialize};

use crate::{Millis, ObjectId, Refresh};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Staleness {
    /// As a person would write it.
    pub table: String,
    /// The moment that is explained.
    pub at: Millis,
    /// `None` before its first refresh.
    pub lag: Option<Millis>,
    /// `None` if nothing sets one.
    pub target: Option<Millis>,
    /// It has a target, and its lag is past it.
    pub is_late: bool,
    pub summary: String,
    /// Each explains the one before, so the last is the root. Empty if all is well.
    pub causes: Vec<Cause>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Cause {
    pub kind: CauseKind,
    /// The table that it befell.
    pub table_id: ObjectId,
    pub table: String,
    pub sentence: String,
    /// The refreshes that the sentence is about.
    pub refreshes: Vec<Refresh>,
    /// Alternatives: any one of them.
    pub cures: Vec<Cure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// Its refresh waited for room on the warehouse.
    Queued,
    SlowRefresh,
    SlowInput,
    Failed,
    FailedInput,
    Cancelled,
    /// By hand, or by being cloned.
    Suspended,
    SuspendedByFailures,
    SuspendedInput,
    /// It reads a table that it does not refresh, and that one is behind.
    DetachedInput,
    NothingDownstream,
    SchedulerOff,
    /// Nothing holds it back any longer, and its turn has yet to come.
    AwaitingRefresh,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Cure {
    pub title: String,
    pub sql: String,
}
