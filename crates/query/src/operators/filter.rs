//! Filters, the frozen region's among them.
//!
//! d(filter R) = filter dR

use std::{borrow::Cow, rc::Rc, slice};

use lagline_diagnostic::Result;
use lagline_value::Row;

use super::{Buffer, Change, Flow, Node, Sink, blame};
use crate::{
    eval::Input,
    plan::{Expr, Kind, Op, Plan},
    run::Env,
    trace::{Edit, Reason},
};

pub(super) fn rows(mut node: Node, env: &Env, sink: Sink) -> Flow {
    let plan = node.plan;
    let filter = Filter::new(plan, env);
    node.input(0).rows(env, &mut |change| {
        let Some(reason) = filter.objection(&change.row)? else { return sink(change) };
        env.run.trace(|trace| trace.dropped(&plan.inputs[0], Edit::Added(change.row), reason));
        Ok(())
    })
}

pub fn step(plan: &Plan, changes: &[Change], env: &Env, out: &mut Buffer) -> Result<()> {
    let filter = Filter::new(plan, env);
    let mut dropped = Vec::new();
    for change in changes {
        match filter.objection(&change.row)? {
            None => out.push(change.clone())?,
            Some(reason) if env.run.is_traced() => dropped.push((change.clone(), reason)),
            Some(_) => {}
        }
    }
    env.run.trace(|trace| trace.dropped_changes(&plan.inputs[0], dropped));
    Ok(())
}

/// Why `predicate` is not true of `row`. It evaluates just what testing the predicate would.
#[inline]
pub fn objection(predicate: &Expr, row: &Row, env: &Env) -> Result<Option<Reason>> {
    let conditions = match predicate.kind {
        Kind::And => &predicate.args,
        _ => slice::from_ref(predicate),
    };
    let mut unknown = None;
    for condition in conditions {
        match condition.truth_on(Input(row, &[]), env)? {
            Some(true) => {}
            Some(false) => return Ok(Some(Reason::False(condition.span))),
            None => unknown = unknown.or(Some(Reason::Null(condition.span))),
        }
    }
    Ok(unknown)
}

struct Filter<'a> {
    plan: &'a Plan,
    predicate: Cow<'a, Expr>,
    /// For a frozen region, the columns that it goes by.
    frozen_by: Option<Rc<[usize]>>,
    env: Env<'a>,
}

impl<'a> Filter<'a> {
    fn new(plan: &'a Plan, env: &Env<'a>) -> Self {
        let (env, frozen_by) = match &plan.op {
            Op::Frozen { predicate, .. } => (
                Env { context: env.run.frozen_context(), ..*env },
                Some(predicate.columns().into_iter().collect()),
            ),
            _ => (*env, None),
        };
        Self { plan, predicate: plan.op.exprs()[0].settled(&env), frozen_by, env }
    }

    #[inline]
    fn objection(&self, row: &Row) -> Result<Option<Reason>> {
        let objection = match &self.frozen_by {
            None => objection(&self.predicate, row, &self.env),
            Some(columns) => match self.predicate.holds(row, &self.env) {
                Err(_) if matches!(self.plan.op, Op::Frozen { moved: true, .. }) => Ok(None),
                frozen => frozen.map(|frozen| frozen.then(|| Reason::Frozen(Rc::clone(columns)))),
            },
        };
        blame(objection, self.plan, row, &self.env)
    }
}
