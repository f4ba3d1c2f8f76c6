//! Keeps dynamic tables fresh. The crate's documentation follows one refresh through these modules.

pub mod binding;
pub mod changes;
mod evolution;
pub mod graph;
pub mod history;
pub mod plan;
pub mod replay;
pub mod sawtooth;
pub mod scheduler;
pub mod targets;
pub mod track;
mod work;

pub use evolution::reshape;
