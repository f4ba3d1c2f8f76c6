//! Projection.
//!
//! d(project R) = project dR. An update that alters no projected column cancels itself.

use lagline_diagnostic::Result;
use lagline_value::{Row, Value, value_bytes};

use super::{Buffer, Change, Flow, Node, Sink, blame};
use crate::{
    plan::{Expr, Plan},
    run::{Env, Held},
};

pub(super) fn rows(mut node: Node, exprs: &[Expr], env: &Env, sink: Sink) -> Flow {
    let (plan, mut scratch) = (node.plan, Vec::new());
    node.input(0).rows(env, &mut |change| sink(project(plan, exprs, &change, &mut scratch, env)?))
}

pub fn step(
    plan: &Plan,
    exprs: &[Expr],
    changes: &[Change],
    env: &Env,
    out: &mut Buffer,
) -> Result<()> {
    let mut scratch = Vec::new();
    changes.iter().try_for_each(|change| out.push(project(plan, exprs, change, &mut scratch, env)?))
}

fn project(
    plan: &Plan,
    exprs: &[Expr],
    change: &Change,
    scratch: &mut Vec<Value>,
    env: &Env,
) -> Result<Change> {
    // One value can be 16 MB, so a single wide row can be past the limit.
    let mut held = Held::new(env);
    for expr in exprs {
        let value = blame(expr.eval(&change.row, env), &plan.inputs[0], &change.row, env)?;
        held.add(value_bytes(&value))?;
        scratch.push(value.into_owned());
    }
    Ok(change.to(scratch.drain(..).collect()))
}

pub fn identify(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    super::rows(&plan.inputs[0], env, &mut |change| {
        let id = Value::I64(change.id.0.cast_signed());
        sink(change.to(change.row.iter().cloned().chain([id]).collect::<Row>()))
    })
}
