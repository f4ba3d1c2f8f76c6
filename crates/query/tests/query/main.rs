//! Tests that see what SQL alone cannot: plans, verdicts, keys, traces and work counts.
//!
//! What queries *answer* is tested through the whole engine, in the workspace's `tests` package.

mod cost;
mod database;
mod drafts;
mod effects;
mod frozen;
mod growth;
mod plans;
mod verdicts;
mod work;
