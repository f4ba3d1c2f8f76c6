//! Moves conditions towards the scans.
//!
//! A condition that can fail is never moved ahead of anything that drops rows: the rows dropped may
//! be just the ones that it would fail on.

use lagline_value::Value;

use super::joins;
use crate::plan::{Expr, JoinKey, JoinKind, Kind, Op, Plan, Traits};

/// `plan` filtered by `conditions`, each applied as early as it safely can be.
pub fn push(mut plan: Plan, conditions: Vec<Expr>) -> Plan {
    match &mut plan.op {
        Op::Filter(predicate) if !predicate.has(Traits::VOLATILE) => {
            let mut all = split(std::mem::take(predicate));
            all.extend(conditions);
            return push(plan.inputs.remove(0), all);
        }
        Op::Join(join) if join.kind == JoinKind::Inner => return joins::order(plan, conditions),
        _ => {}
    }

    let mut below = vec![Vec::new(); plan.inputs.len()];
    if matches!(plan.op, Op::Join(_)) {
        joins::split_outer_condition(&mut plan, &mut below);
    }
    let keeps_every_row =
        matches!(plan.op, Op::Project(_) | Op::Union | Op::Sort(_) | Op::Identify);
    let mut above = Vec::new();
    for condition in conditions {
        let movable = moves_freely(&condition)
            || (keeps_every_row && above.is_empty() && !condition.has(Traits::VOLATILE));
        let lowered = if movable { plan.lower(&condition) } else { vec![] };
        if lowered.is_empty() {
            above.push(condition);
        }
        lowered.into_iter().for_each(|(input, condition)| below[input].push(condition));
    }
    filter(plan.map_inputs(|index, input| push(input, std::mem::take(&mut below[index]))), above)
}

/// Conditions on a subquery's parameters stay where they are, so that everything below them is the
/// same for each outer row, and can be computed once.
pub fn moves_freely(condition: &Expr) -> bool {
    !condition.has(Traits::FALLIBLE | Traits::VOLATILE | Traits::PARAMETER)
}

/// Applies conditions that go no further. Equalities with parameters become a lookup.
pub fn filter(plan: Plan, conditions: Vec<Expr>) -> Plan {
    let varying = Traits::PARAMETER | Traits::VOLATILE;
    if !conditions.iter().any(|c| lookup_key(c).is_some()) || plan.traits().any(varying) {
        return plan.filter(conditions);
    }
    let (mut keys, mut before, mut after) = (vec![], vec![], vec![]);
    for condition in conditions {
        match lookup_key(&condition) {
            Some(key) => keys.push(key),
            None if moves_freely(&condition) => before.push(condition),
            None => after.push(condition),
        }
    }
    let span = keys[0].sides[0].span;
    plan.filter(before).then(Op::Lookup(keys), span).filter(after)
}

fn lookup_key(condition: &Expr) -> Option<JoinKey> {
    joins::equality(condition, |side| {
        match (side.has(Traits::COLUMN), side.has(Traits::PARAMETER)) {
            (true, false) => Some(0),
            (false, true) => Some(1),
            _ => None,
        }
    })
}

/// The conjuncts of a predicate. What every branch of an OR requires is one too, which finds the
/// join in `(a.k = b.k AND ..) OR (a.k = b.k AND ..)`.
pub fn split(predicate: Expr) -> Vec<Expr> {
    let mut conditions = Vec::new();
    for conjunct in predicate.into_conjuncts() {
        if let (Kind::Or, [first, rest @ ..]) = (&conjunct.kind, &conjunct.args[..]) {
            let in_all = |c: &&Expr| rest.iter().all(|b| b.conjuncts().iter().any(|o| o.same(c)));
            let common = first.conjuncts().into_iter().filter(|c| moves_freely(c)).filter(in_all);
            conditions.extend(common.cloned());
        }
        if !matches!(conjunct.as_literal(), Some(Value::Bool(true))) {
            conditions.push(conjunct);
        }
    }
    conditions
}
