//! Typed values and rows, as they go into and come out of queries.

use lagline_archive::{As, SqlRow, SqlValue, Static, StaticStr};
use lagline_diagnostic::units;
use lagline_value::{Collation, Row, Type, Value, row_bytes};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub visibility: Visibility,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    Listed,
    /// Found by name, but left out of `*`.
    Unlisted,
    /// Unlisted, and unknown to Snowflake: naming it gives a `not_portable` notice, which offers
    /// the column `instead` if there is one.
    NotPortable {
        #[serde(with = "As::<Option<Static>>")]
        instead: Option<StaticStr>,
    },
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        let ty = ty.collated(ty.collation().map(Collation::implicit));
        Self { name: name.into(), ty, visibility: Visibility::Listed }
    }

    #[must_use]
    pub fn with_visibility(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rows {
    pub columns: Vec<Column>,
    #[serde(with = "As::<Vec<SqlRow>>")]
    pub rows: Vec<Row>,
}

impl Rows {
    /// The units of work for making them outside a plan, as SHOW does.
    pub fn work_to_report(&self) -> u64 {
        units::REPORTED_BYTE * self.rows.iter().map(|row| row_bytes(row)).sum::<u64>()
    }
}

/// A value that knows its type.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Datum {
    #[serde(with = "As::<SqlValue>")]
    pub value: Value,
    pub ty: Type,
}
