//! Tells operators which of their work the filter or the condition beside them would throw away.
//!
//! The plan keeps its shape, so EXPLAIN, the verdict and the cost model see what was written.

use lagline_value::Value;

use super::{joins::join_key, pushdown::moves_freely};
use crate::plan::{
    Comparison, Expr, Join, JoinKey, Kind, Op, Plan, Top, Traits, Window, WindowFunction,
};

pub fn add(plan: &mut Plan) {
    add_to_operator(plan);
    plan.inputs.iter_mut().for_each(add);
}

#[inline(never)]
fn add_to_operator(plan: &mut Plan) {
    match (&mut plan.op, &mut plan.inputs[..]) {
        (Op::Filter(predicate), [Plan { op: Op::Scan(scan), .. }]) => {
            let judged = Traits::PARAMETER | Traits::VOLATILE | Traits::SUBQUERY;
            scan.required =
                predicate.conjuncts().into_iter().filter(|c| !c.has(judged)).cloned().collect();
        }
        (Op::Filter(predicate), [Plan { op: Op::Window(window), inputs, .. }]) => {
            window.top = top(predicate, window, inputs[0].width());
        }
        (Op::Join(join), [left, _]) => join.implied = implied_keys(join, left.width()),
        _ => {}
    }
}

/// The ranks that `predicate` keeps, if nothing would come of computing a row that ranks lower.
fn top(predicate: &Expr, window: &Window, input_width: usize) -> Option<Top> {
    use WindowFunction::{DenseRank, Rank, RowNumber};
    let can_fail = |expr: &Expr| expr.has(Traits::FALLIBLE);
    // A filter on the clock keeps the rows that it drops.
    if predicate.has(Traits::CLOCK) || window.calls.iter().flat_map(|it| &it.args).any(can_fail) {
        return None;
    }
    predicate.conjuncts().into_iter().take_while(|it| !can_fail(it)).find_map(|condition| {
        let (subject, most) = match (&condition.kind, condition.as_bound()) {
            (Kind::InSet(set), _) => (&condition.args[0], set.last()?),
            (_, Some((subject, Comparison::Eq | Comparison::Le | Comparison::Lt, bound))) => {
                (subject, bound.as_literal()?)
            }
            _ => return None,
        };
        let &Value::I64(most) = most else { return None };
        let (call, ranks) = (subject.as_column()?.checked_sub(input_width)?, most.try_into().ok()?);
        let ranking = &window.calls[call];
        let only_grows = ranking.function == RowNumber
            || matches!(ranking.function, Rank | DenseRank) && !ranking.frame.counts_rows();
        only_grows.then_some(Top { call, ranks })
    })
}

fn implied_keys(join: &Join, left_width: usize) -> Vec<JoinKey> {
    let conditions = join.residual.iter().flat_map(Expr::conjuncts);
    let equalities = conditions.filter_map(null_safe_equality).filter(|it| moves_freely(it));
    let keys = equalities.filter_map(|equality| join_key(equality, left_width));
    keys.map(|key| JoinKey { null_safe: true, ..key }).collect()
}

/// The `a = b` of `a = b OR (a IS NULL AND b IS NULL)`. Each branch may ask for more besides.
fn null_safe_equality(condition: &Expr) -> Option<&Expr> {
    let Kind::Or = condition.kind else { return None };
    let is_equality = |it: &&Expr| matches!(it.kind, Kind::Compare(Comparison::Eq));
    // Only two branches are tried for it, since the comparing is quadratic.
    let candidates = condition.args.iter().take(2).flat_map(Expr::conjuncts).filter(is_equality);
    candidates.into_iter().find(|equality| {
        condition.args.iter().map(Expr::conjuncts).all(|branch| {
            let is_null = |operand: &Expr| branch.iter().any(|it| makes_null(it, operand));
            branch.iter().any(|it| it.same(equality)) || equality.args.iter().all(is_null)
        })
    })
}

/// Whether `operand` is NULL whenever `condition` is true.
fn makes_null(condition: &Expr, operand: &Expr) -> bool {
    matches!(condition.kind, Kind::IsNull)
        && (condition.args[0].same(operand)
            || operand.is_cast() && makes_null(condition, &operand.args[0]))
}
