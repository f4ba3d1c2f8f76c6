//! One refresh, step by step, from the trace of the operators that ran it.

use serde::{Deserialize, Serialize};

use crate::{Grid, Range, Refresh};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StepThrough {
    pub refresh: Refresh,
    /// The CREATE statement that the refresh ran under, which the steps' ranges point into.
    pub definition: String,
    /// In the order in which they ran.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Step {
    pub kind: StepKind,
    /// A word or two, such as "Filter" or "Read orders".
    pub title: String,
    /// What happened, in a sentence or two.
    pub sentence: String,
    pub sql: Option<Range>,
    /// Rows in, then rows out.
    pub grids: Vec<Grid>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Why,
    Source,
    Operator,
    Frozen,
    Merge,
    Failure,
}
