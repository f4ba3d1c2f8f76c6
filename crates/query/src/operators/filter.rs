//! Filters, the frozen region's among them.
//!
//! d(filter R) = filter dR

use std::borrow::Cow;

use lagline_diagnostic::Result;
use lagline_value::Row;

use super::{Buffer, Change, Flow, Sink, blame};
use crate::{
    plan::{Expr, Op, Plan},
    run::Env,
    trace::Edit,
};

pub fn rows(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    let filter = Filter::new(plan, env);
    super::rows(&plan.inputs[0], env, &mut |change| {
        if filter.passes(&change.row)? {
            return sink(change);
        }
        env.run.trace(|trace| trace.dropped(plan, Edit::Added(change.row)));
        Ok(())
    })
}

pub fn step(plan: &Plan, changes: &[Change], env: &Env, out: &mut Buffer) -> Result<()> {
    let filter = Filter::new(plan, env);
    let mut dropped = Vec::new();
    for change in changes {
        if filter.passes(&change.row)? {
            out.push(change.clone())?;
        } else if env.run.is_traced() {
            dropped.push(change.clone());
        }
    }
    trace_dropped(plan, &dropped, env);
    Ok(())
}

pub fn trace_dropped(plan: &Plan, dropped: &[Change], env: &Env) {
    env.run.trace(|trace| Edit::pair(dropped).into_iter().for_each(|e| trace.dropped(plan, e)));
}

struct Filter<'a> {
    plan: &'a Plan,
    predicate: Cow<'a, Expr>,
    env: Env<'a>,
}

impl<'a> Filter<'a> {
    fn new(plan: &'a Plan, env: &Env<'a>) -> Self {
        let env = match plan.op {
            Op::Frozen { .. } => Env { context: env.run.frozen_context(), ..*env },
            _ => *env,
        };
        Self { plan, predicate: plan.op.exprs()[0].settled(&env), env }
    }

    fn passes(&self, row: &Row) -> Result<bool> {
        let holds = self.predicate.holds(row, &self.env);
        let passes = match self.plan.op {
            Op::Frozen { moved: true, .. } => Ok(!holds.unwrap_or(false)),
            Op::Frozen { moved: false, .. } => holds.map(|frozen| !frozen),
            _ => holds,
        };
        blame(passes, self.plan, row, &self.env)
    }
}
