//! Rewrites a bound plan into one that does less work and gives the same rows.
//!
//! No rule looks at the data. A plan that changed with row counts would make a refresh's work, and
//! so its modelled cost, depend on when the definition happened to be bound.

mod fields;
mod fold;
mod joins;
mod prune;
mod pushdown;
mod shortcuts;

pub use self::{
    fold::{fold, fold_node},
    joins::{Graph, join_key},
};
use crate::{Runtime, plan::Plan};

pub fn optimize(plan: Plan, runtime: &dyn Runtime) -> Plan {
    let plan = fold::plan(plan, runtime);
    let plan = pushdown::push(plan, vec![]);
    let mut plan = prune::prune(plan);
    shortcuts::add(&mut plan);
    fields::narrow(&mut plan);
    plan
}
