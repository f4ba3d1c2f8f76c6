//! Copies a frozen region's filter towards the scans, which is what makes frozen history free.

use lagline_diagnostic::Span;

use crate::plan::{Expr, Op, Plan, Traits};

/// `plan` without the rows for which `predicate` is true.
pub fn exclude(plan: Plan, predicate: &Expr) -> Plan {
    let (plan, _) = lower(plan, predicate, predicate.span);
    plan.then(Op::Frozen { predicate: predicate.clone(), moved: false }, predicate.span)
}

/// Filters the inputs of `plan` as deep down as the predicate goes, and says whether it went at all.
fn lower(mut plan: Plan, predicate: &Expr, span: Span) -> (Plan, bool) {
    if let Op::Scan(scan) = &mut plan.op {
        scan.frozen = Some(predicate.clone());
    }
    // The predicate's clock runs a refresh behind the query's, so the two must not be mixed.
    let reads_clock = plan.op.exprs().iter().any(|expr| expr.has(Traits::CLOCK));
    if reads_clock && !matches!(plan.op, Op::Filter(_)) {
        return (plan, false);
    }
    let lowered = plan.lower(predicate);
    for (index, predicate) in &lowered {
        let input = std::mem::replace(&mut plan.inputs[*index], Plan::unit());
        plan.inputs[*index] = match lower(input, predicate, span) {
            (input, true) => input,
            (input, false) => {
                input.then(Op::Frozen { predicate: predicate.clone(), moved: true }, span)
            }
        };
    }
    (plan, !lowered.is_empty())
}
