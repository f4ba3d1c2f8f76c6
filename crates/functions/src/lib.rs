//! Casts, operators, and the registry of Snowflake's functions.
//!
//! A call lives in two steps. Before any row is read, [`lookup`] finds the entry and
//! [`Function::call`] checks the arguments' types, giving a [`Call`] that says what to cast each
//! argument to and what comes back. Then [`Call::invoke`] runs once a row. An aggregate takes the
//! same steps through [`Function::aggregate`], and gives an [`Accumulator`] for each group.
//!
//! ```
//! use lagline_functions::{Argument, Context, Zone, display, lookup, number_literal};
//!
//! let ((seven, ty), (two, _)) = (number_literal("7")?, number_literal("2")?);
//! let call = lookup("/").unwrap().call(&[Argument { ty, constant: None }; 2])?;
//! let cx = Context::new(Zone::default(), Default::default(), 0);
//! let quotient = call.invoke(&[&seven, &two], &cx)?;
//! assert_eq!(display(&quotient, call.returns(), &cx.zone).unwrap(), "3.500000");
//! # Ok::<(), lagline_diagnostic::Diagnostic>(())
//! ```
//!
//! To add a function, add an entry to its family's table in `scalar/` and a body below it. Arity,
//! coercion and NULL propagation follow from the entry, and so does the work that a call counts for.
//! A body whose work grows faster than its arguments and result spends the rest itself, beforehand.
//!
//! Invariant: a result depends only on the arguments and the [`Context`]. Nothing here reads a
//! real clock or the system's time zones, and native and WebAssembly builds agree to the bit.

mod aggregate;
mod binding;
mod call;
mod cast;
mod coercion;
mod context;
mod conventions;
mod described;
mod display;
mod error;
mod function;
mod json;
mod number;
mod output;
mod regex;
mod registry;
mod scalar;
#[cfg(test)]
mod tests;
mod time;
mod unsimulated;
pub mod work;

pub use aggregate::{Accumulator, AggregateCall, AggregateOptions};
pub use binding::Argument;
pub use call::Call;
pub use cast::{cast, try_cast};
pub use coercion::{Coercion, can_cast, cast_is_noop, common_type};
pub use context::Context;
pub use conventions::{Conventions, Formats};
pub use display::{display, display_for_driver, display_formatted, literal};
pub use function::{Function, Kind, Volatility};
pub use json::{follow_path, parse_json, parse_json_keeping_last, to_json};
pub use number::number_literal;
pub use output::check_nesting;
pub use registry::{all, lookup, names};
pub use time::{Weeks, Zone, parse_interval};
pub use unsimulated::{is_known_to_snowflake, not_simulated};
