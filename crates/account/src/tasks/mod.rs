//! Runs tasks and alerts on the simulated clock.
//!
//! 1. `agenda` knows when each started root is next due, by its schedule or by a commit.
//! 2. `round` takes one pass through the root's graph, starting each task as its parents succeed.
//! 3. `run` runs one task in a session of its own, a statement to an event.
//! 4. `record` is what the history keeps of that.
//!
//! These events join the refresh scheduler's loop, after the refreshes of the same instant.

mod agenda;
mod cron;
mod execute;
mod functions;
mod locks;
mod record;
mod round;
mod run;

pub use self::{
    agenda::Agenda,
    cron::Cron,
    functions::{TaskContext, library_function},
    record::{Origin, Record, State, public_id},
};
