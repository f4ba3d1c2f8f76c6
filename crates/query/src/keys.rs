//! Works out which columns of a result identify its rows.

use lagline_value::Value;

use crate::plan::{Comparison, Expr, Join, Op, Plan, WindowFunction};

/// Expressions over an operator's output whose values no two of its rows share.
type Key = Vec<Expr>;

/// More candidates than this add nothing but time.
const MAX_KEYS: usize = 8;

pub fn derive(plan: &Plan) -> Option<Vec<usize>> {
    keys(plan)
        .iter()
        .filter(|key| !key.is_empty())
        .find_map(|key| key.iter().map(Expr::as_column).collect())
}

fn keys(plan: &Plan) -> Vec<Key> {
    let mut keys = match &plan.op {
        Op::Scan(scan) => {
            scan.key.iter().map(|k| k.iter().map(|&c| plan.column(c)).collect()).collect()
        }
        Op::Aggregate(aggregate) if aggregate.is_group_by => {
            vec![(0..aggregate.keys.len()).map(|c| plan.column(c)).collect()]
        }
        Op::Filter(predicate) => {
            let input = &plan.inputs[0];
            let firsts = predicate.conjuncts().into_iter().filter_map(|c| first_of_each(c, input));
            firsts.chain(keys(input)).collect()
        }
        Op::Window(_) | Op::Sort(_) | Op::Limit { .. } | Op::AsOf(_) => keys(&plan.inputs[0]),
        Op::Project(exprs) => passed(keys(&plan.inputs[0]), exprs),
        Op::Join(join) => join_keys(plan, join),
        _ => vec![],
    };
    keys.truncate(MAX_KEYS);
    keys
}

/// The partition, if `condition` keeps only the rows that ROW_NUMBER numbered 1.
fn first_of_each(condition: &Expr, input: &Plan) -> Option<Key> {
    match condition.as_bound()? {
        (subject, Comparison::Eq | Comparison::Le, bound)
            if matches!(bound.as_literal(), Some(Value::I64(1))) =>
        {
            numbered_by(input, subject.as_column()?)
        }
        _ => None,
    }
}

fn numbered_by(plan: &Plan, column: usize) -> Option<Key> {
    let input = plan.inputs.first()?;
    match &plan.op {
        Op::Window(window) => match column.checked_sub(input.width()) {
            Some(call) => (window.calls[call].function == WindowFunction::RowNumber)
                .then(|| window.partition.clone()),
            None => numbered_by(input, column),
        },
        Op::Project(exprs) => {
            passed(vec![numbered_by(input, exprs[column].as_column()?)?], exprs).pop()
        }
        _ => None,
    }
}

/// The keys that can still be computed from the `outputs` of an operator.
fn passed(keys: Vec<Key>, outputs: &[Expr]) -> Vec<Key> {
    let restated = |key: Key| key.into_iter().map(|part| part.restated(outputs)).collect();
    keys.into_iter().filter_map(restated).collect()
}

/// A side keeps its keys if the other side is joined on one of its own, and so repeats no row.
fn join_keys(plan: &Plan, join: &Join) -> Vec<Key> {
    let sides = [0, 1].map(|side| keys(&plan.inputs[side]));
    let left_width = plan.inputs[0].width();
    let outputs: Vec<_> = join
        .output
        .iter()
        .zip(&*plan.columns)
        .map(|(&c, column)| Expr::column(c, column.ty))
        .collect();
    let mut kept = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        let joined_on = |part: &Expr| join.keys.iter().any(|key| key.sides[other].same(part));
        if !join.kind.preserves(other) && sides[other].iter().any(|key| key.iter().all(joined_on)) {
            let shifted = |part: &Expr| part.clone().renumber(&|column| column + side * left_width);
            kept.extend(sides[side].iter().map(|key| key.iter().map(shifted).collect::<Key>()));
        }
    }
    passed(kept, &outputs)
}
