//! Constant folding.
//!
//! A constant that fails is left as it is, so that it fails only if a row ever reaches it.

use lagline_diagnostic::units;
use lagline_value::{Value, value_bytes};

use crate::{
    Runtime,
    plan::{Expr, Kind, Op, Plan, Traits},
};

pub fn plan(mut plan: Plan, runtime: &dyn Runtime) -> Plan {
    plan = plan.map_inputs(|_, input| self::plan(input, runtime));
    plan.op.rewrite_exprs(|expr| fold(expr, runtime));
    if matches!(plan.op, Op::Marked(_)) { plan.inputs.remove(0) } else { plan }
}

pub fn fold(expr: Expr, runtime: &dyn Runtime) -> Expr {
    let expr = expr.map_args(|arg| fold(arg, runtime));
    match expr.kind {
        Kind::Session(_, value) => Expr::literal(value, expr.ty).at(expr.span),
        Kind::And => connective(expr, false),
        Kind::Or => connective(expr, true),
        _ => fold_node(expr, runtime),
    }
}

/// Folds a node whose arguments are literals already.
pub fn fold_node(expr: Expr, runtime: &dyn Runtime) -> Expr {
    let foldable = expr.as_literal().is_none()
        && !expr.has(Traits::PER_ROW | Traits::CLOCK | Traits::SESSION)
        && expr.args.iter().all(|arg| arg.as_literal().is_some());
    match foldable.then(|| expr.value_at(runtime.context())).flatten() {
        Some(value) => {
            runtime.context().budget.charge(units::FOLDED_BYTE * value_bytes(&value));
            Expr::literal(value, expr.ty).at(expr.span)
        }
        None => expr,
    }
}

/// Simplifies AND, which FALSE decides, or OR, which TRUE does.
fn connective(Expr { kind, mut args, ty, span, .. }: Expr, decisive: bool) -> Expr {
    let is =
        |arg: &Expr, truth: bool| matches!(arg.as_literal(), Some(&Value::Bool(b)) if b == truth);
    if args.iter().any(|arg| is(arg, decisive)) {
        return Expr::boolean(decisive).at(span);
    }
    args.retain(|arg| !is(arg, !decisive));
    match args.len() {
        0 => Expr::boolean(!decisive).at(span),
        1 => args.remove(0),
        _ => Expr::new(kind, args, ty, span),
    }
}
