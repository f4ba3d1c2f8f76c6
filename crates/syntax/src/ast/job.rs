//! Streams, and the tasks and alerts that run on a schedule.

use lagline_diagnostic::Span;
use sqlparser::ast::Query;

use super::{Object, ObjectName, Statement, Travel};
use crate::Parsed;

/// `ON kind name [AT | BEFORE (..)]`
#[derive(Debug, Clone)]
pub struct Stream {
    /// A table, view or dynamic table, as written.
    pub source: Object,
    pub travel: Option<Travel>,
}

/// `[AFTER a, ..] [WHEN condition] AS body`
#[derive(Debug, Clone)]
pub struct Task {
    pub after: Vec<ObjectName>,
    /// `SELECT condition`, whose text is the condition's. It holds only what WHEN allows.
    pub when: Option<Parsed<Query>>,
    pub body: Parsed<Statement>,
}

/// `IF (EXISTS (condition)) THEN action`
#[derive(Debug, Clone)]
pub struct Alert {
    /// A query, SHOW or CALL.
    pub condition: Parsed<Statement>,
    pub action: Parsed<Statement>,
}

/// What ALTER changes in a task or alert, apart from its properties.
#[derive(Debug, Clone)]
pub enum JobChange {
    AddAfter(Vec<ObjectName>),
    RemoveAfter(Vec<ObjectName>),
    /// A task's MODIFY WHEN, shaped as [`Task::when`]. `None` is REMOVE WHEN.
    When(Option<Parsed<Query>>),
    /// An alert's MODIFY CONDITION.
    Condition(Parsed<Statement>),
    /// A task's MODIFY AS, or an alert's MODIFY ACTION.
    Body(Parsed<Statement>),
}

/// `EXECUTE TASK t [AWAIT | RETRY LAST]` or `EXECUTE ALERT a`
#[derive(Debug, Clone)]
pub struct Execute {
    pub object: Object,
    pub awaits: bool,
    /// The place of RETRY LAST.
    pub retry_last: Option<Span>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule {
    /// As written, without its quotes.
    pub text: String,
    pub timing: Timing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Timing {
    /// From 10 seconds to 8 days.
    Every { seconds: i64 },
    /// Five fields with a space between each two. Neither they nor the zone are checked.
    Cron { fields: String, zone: String },
}
