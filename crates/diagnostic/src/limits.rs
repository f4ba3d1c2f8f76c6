//! The bounds that keep one input from hanging the page or overflowing the stack.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::{Diagnostic, Result};

/// Past one of these the answer is a quick error of kind `limit`, and the account is unchanged.
///
/// The fields bound size and work and can be raised. The constants protect the stack and cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize_tuple, Deserialize_tuple)]
pub struct Limits {
    pub statement_bytes: u64,
    pub script_bytes: u64,
    /// Memory held, by the engine's own count.
    pub memory_bytes: u64,
    /// Rows that one statement or refresh may process.
    pub rows: u64,
    /// Events that do work during one wait.
    pub wait_events: u64,
    pub wait_days: u64,
    pub dynamic_tables: u64,
    /// The [`units`](crate::units) that one statement or wait may use, with all that it sets off.
    #[serde(default = "default_work")]
    pub work: u64,
}

impl Limits {
    /// Levels of expressions, queries, views, JSON or calls.
    pub const NESTING: usize = 100;
    /// Operands in a flat chain of operators.
    pub const OPERATOR_CHAIN: usize = 2_000;
    /// Relations in a flat chain of set operations or joins.
    pub const RELATION_CHAIN: usize = 500;

    /// The limit on work where none is given. Raising that on rows or on events raises it in step.
    pub fn implied_work(rows: u64, wait_events: u64) -> u64 {
        let default = Self::default();
        let scaled = |limit: u64, usual: u64| limit.saturating_mul(default.work / usual);
        default.work.max(scaled(rows, default.rows)).max(scaled(wait_events, default.wait_events))
    }

    pub fn check_statement(&self, text: &str) -> Result<()> {
        check_size("statement", text, self.statement_bytes)
    }

    pub fn check_script(&self, text: &str) -> Result<()> {
        check_size("script", text, self.script_bytes)
    }
}

fn default_work() -> u64 {
    12_000_000_000
}

fn check_size(what: &str, text: &str, limit: u64) -> Result<()> {
    if text.len() as u64 > limit {
        return Err(Diagnostic::limit(format!("A {what} is limited to {limit} bytes.")));
    }
    Ok(())
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            statement_bytes: 4 << 20,
            script_bytes: 32 << 20,
            memory_bytes: 2 << 30,
            rows: 200_000_000,
            wait_events: 20_000_000,
            wait_days: 3_653,
            dynamic_tables: 50_000,
            work: default_work(),
        }
    }
}
