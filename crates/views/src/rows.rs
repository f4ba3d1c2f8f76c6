//! Rows with their changes marked.

use serde::{Deserialize, Serialize};

use crate::{Cell, Column, Millis, ObjectId};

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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RowsRequest {
    pub table_id: ObjectId,
    /// `None` is the latest.
    pub version: Option<u32>,
    pub changes_only: bool,
    pub offset: u64,
    pub limit: u32,
}

/// One version of a table, marked against the version before it. Removed rows stand in place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TableRows {
    pub table_id: ObjectId,
    pub grid: Grid,
    pub offset: u64,
    pub version: VersionInfo,
    /// The versions still kept are `oldest..=latest`.
    pub oldest: u32,
    pub latest: u32,
    pub frozen_rows: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct VersionInfo {
    pub number: u32,
    pub committed: Millis,
    /// Of the refresh that made it, if one did.
    pub data_timestamp: Option<Millis>,
}
