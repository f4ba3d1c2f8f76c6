//! Typed values and rows, as they go into and come out of queries.

use lagline_value::{Row, Type, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub visibility: Visibility,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Listed,
    /// Found by name, but left out of `*`.
    Unlisted,
    /// Unlisted, and unknown to Snowflake: naming it gives a `not_portable` notice, which offers
    /// the column `instead` if there is one.
    NotPortable {
        instead: Option<&'static str>,
    },
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, visibility: Visibility::Listed }
    }

    #[must_use]
    pub fn with_visibility(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

/// A value that knows its type.
#[derive(Debug, Clone)]
pub struct Datum {
    pub value: Value,
    pub ty: Type,
}
