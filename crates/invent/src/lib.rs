//! Makes up what a script lacks, from the plans that would read it.
//!
//! [`draft_tables`] guesses the columns of tables that do not exist, and [`invent_rows`] searches
//! for rows that get through a pipeline. Neither writes anything.

mod calculator;
mod draft;
mod plausible;
mod route;
mod rows;
mod search;
mod shape;
mod steer;

pub use draft::{Draft, Usage, draft_tables};
pub use rows::{Consumer, Wanted, invent_rows};
