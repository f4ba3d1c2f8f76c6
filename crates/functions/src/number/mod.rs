//! NUMBER: exact decimal values, their arithmetic, their types and their text.

mod exact;
mod format;
mod numeral;
mod shape;

pub(crate) use exact::{Exact, Rounding, power_of_ten};
pub(crate) use format::NumberFormat;
pub(crate) use numeral::Numeral;
pub use numeral::number_literal;
pub(crate) use shape::Shape;
