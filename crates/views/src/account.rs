//! The account around the tables: who is using it, what it holds, and what it tried to send.

use serde::{Deserialize, Serialize};

use crate::{Millis, ObjectId};

/// Names here are quoted where SQL needs them to be.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Context {
    pub role: String,
    /// The roles that the user can switch to.
    pub roles: Vec<String>,
    pub warehouse: Option<String>,
    pub warehouses: Vec<String>,
    /// Used so far, by Lagline's model.
    pub credits: f64,
    /// How many messages the outbox holds.
    pub outbox: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CatalogEntry {
    /// As SQL writes it, such as `DYNAMIC TABLE`.
    pub kind: String,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub name: String,
    /// Safe to put into SQL.
    pub qualified_name: String,
    pub detail: Option<String>,
    /// Its node in the graph, if it has one.
    pub node: Option<ObjectId>,
}

/// Mail, a webhook or an external function's call. Nothing leaves the simulation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Message {
    pub at: Millis,
    pub channel: String,
    pub to: String,
    pub subject: Option<String>,
    pub body: String,
}
