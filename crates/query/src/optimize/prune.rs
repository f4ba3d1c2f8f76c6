//! Drops the columns, aggregates and window functions that nothing reads.
//!
//! Operators that build rows build narrower ones. Scans and filters pass rows on by reference, so
//! narrowing those would cost a copy and save nothing.

use std::{collections::BTreeSet, rc::Rc};

use crate::{
    Column,
    plan::{Expr, Op, Plan},
};

type Needed = BTreeSet<usize>;

/// For each old column, its new position. Meaningless for a column that was not needed.
type Positions = Vec<usize>;

pub fn prune(plan: Plan) -> Plan {
    let all = (0..plan.width()).collect();
    exactly(plan, &all)
}

/// Gives the needed columns in their order, and no others.
fn exactly(plan: Plan, needed: &Needed) -> Plan {
    let (columns, span) = (keep(&plan.columns, needed), plan.span);
    let (mut plan, positions) = narrow(plan, needed);
    let picked: Vec<usize> = needed.iter().map(|&column| positions[column]).collect();
    if picked.iter().copied().eq(0..plan.width()) {
        return plan;
    }
    let distinct = picked.iter().collect::<BTreeSet<_>>().len() == picked.len();
    let (exprs, inputs) = match &plan.op {
        Op::Project(exprs) if distinct => (
            picked.iter().map(|&column| exprs[column].clone()).collect(),
            vec![plan.inputs.remove(0)],
        ),
        _ => (picked.iter().map(|&column| plan.column(column)).collect(), vec![plan]),
    };
    Plan::new(Op::Project(exprs), inputs, columns, span)
}

/// Gives at least the needed columns.
fn narrow(mut plan: Plan, needed: &Needed) -> (Plan, Positions) {
    let width = plan.width();
    match &mut plan.op {
        Op::Scan(scan) => scan.used = needed.iter().copied().collect(),
        Op::Rows(_) | Op::Values(_) | Op::Generate(_) | Op::WorkingTable | Op::Shared(_) => {}
        Op::Recursive => plan = plan.map_inputs(|_, input| prune(input)),
        Op::Union => {
            return builds(plan.map_inputs(|_, input| exactly(input, needed)), needed);
        }
        Op::Project(_) => return projection(plan, needed),
        Op::Join(_) | Op::AsOf(_) => return join(plan, needed),
        Op::Aggregate(aggregate) => {
            let keys = aggregate.keys.len();
            retain(&mut aggregate.calls, keys, needed);
            narrow_input(&mut plan, Needed::new());
            return builds(plan, &needed.iter().copied().chain(0..keys).collect());
        }
        Op::Flatten(flatten) => {
            retain(&mut flatten.columns, flatten.carried.len(), needed);
            retain(&mut flatten.carried, 0, needed);
            let carried = flatten.carried.iter().copied().collect();
            let positions = narrow_input(&mut plan, carried);
            if let Op::Flatten(flatten) = &mut plan.op {
                flatten.carried.iter_mut().for_each(|column| *column = positions[*column]);
            }
            return builds(plan, needed);
        }
        _ => return appends(plan, needed),
    }
    (plan, (0..width).collect())
}

fn projection(mut plan: Plan, needed: &Needed) -> (Plan, Positions) {
    if let Op::Project(exprs) = &mut plan.op {
        retain(exprs, 0, needed);
    }
    narrow_input(&mut plan, Needed::new());
    let (mut plan, positions) = builds(plan, needed);
    let picks: Option<Vec<usize>> = plan.op.exprs().into_iter().map(Expr::as_column).collect();
    match picks {
        // It computes nothing, so its readers can read its input.
        Some(picks) => {
            let through = |position| picks.get(position).copied().unwrap_or_default();
            (plan.inputs.remove(0), positions.into_iter().map(through).collect())
        }
        None => (plan, positions),
    }
}

/// For operators that pass their input's columns on, perhaps with more after them.
fn appends(mut plan: Plan, needed: &Needed) -> (Plan, Positions) {
    let (input_width, width) = (plan.inputs[0].width(), plan.width());
    let mut added: Needed = (input_width..width).collect();
    if let Op::Window(window) = &mut plan.op {
        retain(&mut window.calls, input_width, needed);
        added.retain(|column| needed.contains(column));
        if added.is_empty() {
            let (input, mut positions) = narrow(plan.inputs.remove(0), needed);
            positions.resize(width, 0);
            return (input, positions);
        }
    }
    let mut read: Needed = needed.range(..input_width).copied().collect();
    plan.op.exprs().into_iter().for_each(|expr| expr.add_columns(&mut read));
    let mut positions = narrow_input(&mut plan, read.clone());
    if let Op::Window(window) = &mut plan.op {
        window.tiebreak = read.iter().map(|&column| positions[column]).collect();
    }

    let input = &plan.inputs[0];
    positions.extend((input_width..width).map(|c| input.width() + added.range(..c).count()));
    plan.columns = match added.is_empty() {
        true => Rc::clone(&input.columns),
        false => input.columns.iter().cloned().chain(keep(&plan.columns, &added)).collect(),
    };
    (plan, positions)
}

fn join(mut plan: Plan, needed: &Needed) -> (Plan, Positions) {
    let left_width = plan.inputs[0].width();
    let mut both = needed.clone();
    let mut sided: Vec<&mut [Expr; 2]> = Vec::new();
    let mut residual = None;
    match &mut plan.op {
        Op::Join(join) => {
            sided.extend(join.keys.iter_mut().map(|key| &mut key.sides));
            residual = join.residual.as_mut();
        }
        Op::AsOf(as_of) => {
            sided.extend(as_of.keys.iter_mut().map(|key| &mut key.sides).chain([&mut as_of.times]));
        }
        _ => {}
    }
    residual.iter().for_each(|residual| residual.add_columns(&mut both));

    let (mut inputs, mut positions) = (Vec::<Plan>::new(), Positions::new());
    for (side, input) in plan.inputs.into_iter().enumerate() {
        let offset = side * left_width;
        let mut read: Needed =
            both.range(offset..offset + input.width()).map(|c| c - offset).collect();
        sided.iter().for_each(|sides| sides[side].add_columns(&mut read));
        let (input, moved) = narrow(input, &read);
        sided.iter_mut().for_each(|sides| renumber(&mut sides[side], &moved));
        let new_offset = inputs.first().map_or(0, Plan::width);
        positions.extend(moved.into_iter().map(|position| new_offset + position));
        inputs.push(input);
    }
    residual.into_iter().for_each(|residual| renumber(residual, &positions));
    plan.inputs = inputs;

    if let Op::Join(join) = &mut plan.op {
        join.output = needed.iter().map(|&column| positions[column]).collect();
        return builds(plan, needed);
    }
    plan.columns = plan.inputs.iter().flat_map(|input| input.columns.iter().cloned()).collect();
    (plan, positions)
}

/// Narrows the only input to `read` and whatever the operator's expressions read.
fn narrow_input(plan: &mut Plan, mut read: Needed) -> Positions {
    plan.op.exprs().into_iter().for_each(|expr| expr.add_columns(&mut read));
    let (input, positions) = narrow(plan.inputs.remove(0), &read);
    plan.inputs.push(input);
    plan.op.rewrite_exprs(|expr| expr.renumber(&|column| positions[column]));
    positions
}

/// Finishes an operator that now builds exactly the columns `kept`.
fn builds(mut plan: Plan, kept: &Needed) -> (Plan, Positions) {
    let mut positions = vec![0; plan.width()];
    kept.iter().enumerate().for_each(|(position, &column)| positions[column] = position);
    plan.columns = keep(&plan.columns, kept).into();
    (plan, positions)
}

fn keep(columns: &[Column], kept: &Needed) -> Vec<Column> {
    kept.iter().map(|&column| columns[column].clone()).collect()
}

/// Keeps the items that are needed, given that the first stands for column `first`.
fn retain<T>(items: &mut Vec<T>, first: usize, needed: &Needed) {
    let mut columns = first..;
    items.retain(|_| columns.next().is_some_and(|column| needed.contains(&column)));
}

fn renumber(expr: &mut Expr, positions: &Positions) {
    *expr = std::mem::take(expr).renumber(&|column| positions[column]);
}
