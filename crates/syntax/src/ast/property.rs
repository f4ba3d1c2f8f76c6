//! The properties of objects and the parameters of the session and account.
//!
//! Only those that the simulation may act on have a [`Key`]. The parser answers for Snowflake's
//! others itself, with a `no_effect` notice or a `not_simulated` error.

use std::fmt;

use lagline_diagnostic::{Result, Span};
use sqlparser::ast::Expr;

use super::{ObjectName, Travel, Versioned, Word};
use crate::Parsed;

/// Each key's comment names its [`PropertyValue`] and who has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// `Text`. Every kind of object.
    Comment,
    /// `Integer`, 0 to 90. The account, databases, schemas, tables and dynamic tables.
    DataRetentionTimeInDays,
    /// `Integer`, 0 to 90. Likewise.
    MaxDataExtensionTimeInDays,
    /// `Boolean`. Tables and views.
    ChangeTracking,
    /// `Exprs`. Tables and dynamic tables.
    ClusterBy,
    /// `Flag`. CREATE of a table, view, dynamic table or function.
    CopyGrants,

    /// `Lag`. Dynamic tables, down to `StartAt`.
    TargetLag,
    /// `Word`: ENABLE or DISABLE.
    Scheduler,
    /// `Object`
    Warehouse,
    /// `Object`
    InitializationWarehouse,
    /// `Word`: AUTO, INCREMENTAL, FULL, ADAPTIVE or CUSTOM_INCREMENTAL. CREATE only.
    RefreshMode,
    /// `Word`: ON_CREATE or ON_SCHEDULE. CREATE only.
    Initialize,
    /// `Expr`, without its brackets. Also written IMMUTABLE WHERE.
    FrozenWhere,
    /// `Versioned`. CREATE only.
    BackfillFrom,
    /// `Travel`. CREATE only.
    StartAt,

    /// `Word`: XSMALL, SMALL, MEDIUM, LARGE, XLARGE, XXLARGE, XXXLARGE, X4LARGE, X5LARGE or
    /// X6LARGE, however it was spelt. Warehouses, down to `MaxConcurrencyLevel`.
    WarehouseSize,
    /// `Integer` seconds; NULL is 0, for never.
    AutoSuspend,
    /// `Boolean`
    AutoResume,
    /// `Boolean`. CREATE only.
    InitiallySuspended,
    /// `Integer`
    MinClusterCount,
    /// `Integer`
    MaxClusterCount,
    /// `Integer`
    MaxConcurrencyLevel,

    /// `Integer`. Sequences, down to `Order`. CREATE only.
    Start,
    /// `Integer`, never zero.
    Increment,
    /// `Boolean`: ORDER or NOORDER.
    Order,

    /// `Text`. The session and the account.
    Timezone,
    /// `Boolean`. Likewise.
    ErrorOnNondeterministicUpdate,
    /// `Boolean`. Likewise.
    ErrorOnNondeterministicMerge,
    /// `Integer`, 1 or more. The account.
    LaglineDataScale,
}

/// The name as Snowflake's documentation writes it.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(crate::properties::name_of(*self))
    }
}

#[derive(Debug, Clone)]
pub struct Property {
    pub key: Key,
    pub value: PropertyValue,
    /// From the key to the end of the value.
    pub span: Span,
    pub value_span: Span,
}

#[derive(Debug, Clone)]
pub enum PropertyValue {
    /// The key alone says it.
    Flag,
    Boolean(bool),
    Integer(i64),
    Text(String),
    /// One of the key's keywords.
    Word(&'static str),
    Lag(Lag),
    Object(ObjectName),
    Expr(Parsed<Expr>),
    Exprs(Vec<Parsed<Expr>>),
    Versioned(Versioned),
    Travel(Travel),
    /// `$variable`, without the `$`. [`Properties::resolved`] replaces it.
    Variable(Word),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lag {
    Downstream,
    /// Not checked against the minimum. At most `u32::MAX`, so milliseconds cannot overflow.
    Seconds(i64),
}

/// Properties in the order written, each key at most once.
#[derive(Debug, Clone, Default)]
pub struct Properties(pub(crate) Vec<Property>);

impl Properties {
    pub fn iter(&self) -> impl Iterator<Item = &Property> {
        self.0.iter()
    }

    pub fn get(&self, key: Key) -> Option<&Property> {
        self.iter().find(|property| property.key == key)
    }

    /// Reads each `$variable` as if its text had been written in quotes.
    pub fn resolved(&self, text_of: impl Fn(&Word) -> Result<String>) -> Result<Self> {
        let mut properties = self.clone();
        for Property { key, value, value_span, .. } in &mut properties.0 {
            if let PropertyValue::Variable(variable) = value {
                *value = crate::properties::value_from(*key, &text_of(variable)?, *value_span)?;
            }
        }
        Ok(properties)
    }
}
