//! Rows with their changes marked.

use serde::{Deserialize, Serialize};

use crate::{Cell, Column, Millis, ObjectId, RefreshAction};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Grid {
    /// What the rows are, such as "In", "Out" or a table's name.
    pub label: String,
    pub columns: Vec<Column>,
    /// A page or a sample of the rows.
    pub rows: Vec<GridRow>,
    /// How many there are in all.
    pub total: u64,
    /// They are rows that a step of a refresh did not let through.
    pub is_dropped: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GridRow {
    pub mark: Mark,
    /// For a removed row, what it held.
    pub cells: Vec<Cell>,
    /// For a changed row, what it held before.
    pub before: Option<Vec<Cell>>,
    pub frozen: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Same,
    Added,
    Removed,
    Changed,
}

impl Mark {
    /// `None` for a row that did not change.
    pub fn word(self) -> Option<&'static str> {
        match self {
            Self::Same => None,
            Self::Added => Some("added"),
            Self::Removed => Some("removed"),
            Self::Changed => Some("changed"),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RowsRequest {
    pub table_id: ObjectId,
    /// `None` is the latest.
    pub version: Option<u32>,
    pub changes_only: bool,
    pub offset: u64,
    pub limit: u32,
    /// `None` is the order in which the rows were inserted.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub sort: Option<Sort>,
}

/// As ORDER BY sorts: NULL is the largest value. Ties stay in the order of their insertion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sort {
    /// Counting from 0.
    pub column: u32,
    pub descending: bool,
}

/// One version of a table, marked against the version before it. Removed rows stand in place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TableRows {
    pub table_id: ObjectId,
    pub grid: Grid,
    /// One for each of the grid's rows. A row keeps its id when it is updated.
    #[serde(default)]
    pub ids: Vec<u64>,
    pub offset: u64,
    pub version: VersionInfo,
    /// The versions still kept are `oldest..=latest`.
    pub oldest: u32,
    pub latest: u32,
    /// How many rows the version has. The grid's total counts removed rows too.
    #[serde(default)]
    pub row_count: u64,
    pub frozen_rows: u64,
    /// Set if the version deleted its rows and inserted them again. The marks then show only what
    /// differs in value, and the removed rows come last.
    #[serde(default)]
    pub rewrite: Option<Rewrite>,
}

/// What a full refresh, a reinitialization or an INSERT OVERWRITE wrote, and what came of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Rewrite {
    pub deleted: u64,
    pub inserted: u64,
    /// How many rows have each mark.
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct VersionInfo {
    pub number: u32,
    pub committed: Millis,
    /// Of the refresh that made it, if one did.
    pub data_timestamp: Option<Millis>,
    #[serde(default)]
    pub action: Option<RefreshAction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CsvSource {
    /// All of a version's rows, whatever the request's offset and limit. With `changes_only`, a
    /// first column says what became of each; without, removed rows are left out.
    Table(RowsRequest),
    /// The whole of a result that was cut short, by its outcome's `query_id`.
    Result { query_id: String },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CsvPart {
    /// Whole lines. The part at offset 0 starts with the header.
    pub text: String,
    /// The offset of the next part, unless this is the last.
    pub next: Option<u64>,
}
