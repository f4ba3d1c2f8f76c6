//! Tests of the crate as a whole, through SQL text where that reads best.

mod accumulators;
mod cases;
mod extremes;
mod properties;
mod reference;
mod sql;
