//! Why a row is in a dynamic table: the rows that made it, table by table, back to the sources.

use serde::{Deserialize, Serialize};

use crate::{Grid, Millis, ObjectId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RowChoice {
    /// One row, by its id in that version.
    Stored { table_id: ObjectId, version: u32, row_id: u64 },
    /// The rows of the latest version for which a SQL predicate is true.
    Matching { table: String, predicate: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RowLineage {
    /// By level, starting with the table that was asked about.
    pub tables: Vec<LineageTable>,
    /// How many there are in all.
    pub total_tables: u64,
}

/// One version of one table, and the rows of it that played a part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LineageTable {
    pub table_id: ObjectId,
    /// As a person would write it.
    pub name: String,
    pub is_dynamic: bool,
    /// 0 for the table that was asked about, and greater than that of every table that read it.
    pub level: u32,
    /// `None` for a version of the table that this one was cloned from.
    pub version: Option<u32>,
    /// How many rows that version has.
    pub total_rows: u64,
    /// Of the refresh that was traced.
    pub data_timestamp: Option<Millis>,
    /// Of the refresh that last wrote any of these rows, if they are few and it is remembered.
    pub last_written: Option<Millis>,
    pub groups: Vec<RowGroup>,
    /// What its query made them from, such as "Computed from 2 rows of clean."
    pub sentence: Option<String>,
    /// What its query did on the way, in the order in which it ran.
    pub operations: Vec<Operation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RowGroup {
    pub role: RowRole,
    /// Why these rows are listed, or why they cannot be traced further.
    pub note: Option<String>,
    pub grid: Grid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RowRole {
    /// They are the rows that were asked about, or went into them.
    Made,
    /// They were only weighed, as the rest of a window's partition is.
    Context,
    /// The trail ends at these four.
    Frozen,
    Backfilled,
    Custom,
    Untraced,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Operation {
    /// A word or two, such as "Left join".
    pub title: String,
    /// On one line, and cut short if it is long.
    pub sql: Option<String>,
    /// Such as "2 rows into 1 group".
    pub remark: Option<String>,
}
