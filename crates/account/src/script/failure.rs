//! An error on its way out of a script, and which handlers may catch it.

use lagline_diagnostic::{Diagnostic, Kind};
use lagline_syntax::ast::Handler;
use lagline_value::{Type, Value, integer};

use crate::script::Locals;

#[derive(Debug, Clone)]
pub struct Failure {
    pub error: Diagnostic,
    cause: Cause,
}

#[derive(Debug, Clone)]
enum Cause {
    Statement,
    Expression,
    Raised { name: String, code: i32, message: String },
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self { error, cause: Cause::Expression }
    }
}

impl Failure {
    pub fn of_statement(error: Diagnostic) -> Self {
        Self { error, cause: Cause::Statement }
    }

    pub fn raised(name: &str, code: i32, message: &str) -> Self {
        Self {
            error: Diagnostic::rejected(format!("Uncaught exception of type '{name}': {message}")),
            cause: Cause::Raised { name: name.into(), code, message: message.into() },
        }
    }

    /// Only what Snowflake would raise is caught: a handler must not hide the simulator's limits.
    pub fn is_caught_by(&self, handler: &Handler) -> bool {
        let name = match &self.cause {
            Cause::Statement => "STATEMENT_ERROR",
            Cause::Expression => "EXPRESSION_ERROR",
            Cause::Raised { name, .. } => name,
        };
        let names = &handler.exceptions;
        self.error.kind == Kind::Rejected
            && (names.is_empty() || names.iter().any(|word| word.text == name))
    }

    /// Declares the variables through which a handler sees it.
    pub fn declare(&self, locals: &mut Locals) {
        let (code, message, state) = match &self.cause {
            Cause::Raised { code, message, .. } => (Some(*code), message, "P0001"),
            _ => {
                let message = &self.error.message;
                let state = if message.starts_with("SQL compilation") { "42000" } else { "22000" };
                (self.error.code.and_then(|code| code.parse().ok()), message, state)
            }
        };
        let code = code.map_or(Value::Null, |code| integer(i64::from(code)));
        locals.declare("SQLCODE", code, Type::INTEGER);
        locals.declare("SQLERRM", Value::Str(message.clone()), Type::TEXT);
        locals.declare("SQLSTATE", Value::Str(state.into()), Type::TEXT);
    }
}
