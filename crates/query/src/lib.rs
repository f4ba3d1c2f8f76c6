//! Binder, optimizer and operators: one plan, run whole or on changes.
//!
//! This crate knows no catalog and no clock, only the [`Catalog`] and [`Runtime`] traits for them,
//! and it writes nothing: DML and refreshes end in `Writes` for the caller to commit.
//!
//! # The life of a refresh
//!
//! 1. `bind` turns the definition into a typed `plan`, with views and CTEs inlined and every
//!    implicit cast made explicit. Each node remembers the SQL it came from.
//! 2. `verdict` says whether that plan can be maintained incrementally, and if not, what to blame.
//! 3. `optimize` folds constants, moves filters towards the scans, finds hash joins and drops
//!    unused columns. It uses no statistics, so a definition always has the same plan.
//! 4. A [`Maintainer`] runs the plan. A full refresh streams rows through the `operators`. An
//!    incremental one sends them the sources' changes, as rows with signed weights, and each applies
//!    its delta rule against the state it keeps.
//! 5. A [`FrozenRegion`] is one more filter on the output, copied as near the scans as it can go.
//! 6. The changes that come out are matched with stored rows, and become `Writes`. The [`Trace`]
//!    records what each operator did on the way, and `cost` counts the [`Work`] that Snowflake
//!    would have done instead.
//!
//! # Invariants
//!
//! - A result is a function of the input rows, never of their history.
//! - Binding draws from no sequence and calls no service, and running a plan leaves it as it was.
//!   Forks of an account share plans, so whatever counts rows belongs to one run.
//! - Operator state is a cache. Rows, their order, work counts and traces are the same whether it
//!   was kept or rebuilt.
//! - An expression is only evaluated on rows that are in the old snapshot or in the new one.

mod bind;
mod catalog;
mod changes;
mod collation;
mod cost;
mod dml;
mod eval;
mod explain;
mod frozen;
mod insights;
mod keys;
mod materialized;
mod operators;
mod optimize;
mod origins;
pub mod plan;
mod policy;
mod query;
mod recording;
mod refresh;
mod rows;
mod run;
mod trace;
mod verdict;

pub use bind::asks_a_model;
pub use catalog::{
    Argument, Catalog, Changes, Check, ColumnDefault, ColumnRule, FrozenAt, Namespace, Relation,
    Returns, Runtime, Source, Staged, SystemCall, Table, Travel, UserFunction, View,
};
pub use cost::Work;
pub use dml::{Dml, DmlOptions, Modified, plan_of_dml};
pub use frozen::FrozenRegion;
pub use insights::Insight;
pub use operators::{Passage, Role};
pub use origins::{Origins, Reading};
pub use policy::{Applied, Effect, Guard, PolicySite, ROLES_IN_SESSION, Screen, check_policy};
pub use query::{
    Query, bind_over_columns, check_expression, check_function, evaluate, plan_of_query,
};
pub use recording::{Recording, RecordingCatalog};
pub use refresh::{Maintainer, Previous, RefreshInputs, Refreshed};
pub use rows::{Column, Datum, Rows, Visibility};
pub use run::Detached;
pub use trace::{Edit, Reason, Sample, Step, StepKind, Trace, counted, grouped};
pub use verdict::{Obstacle, Verdict};
