//! Tells each FLATTEN which fields are read of the documents that it carries.
//!
//! A row owns its values, so otherwise every element would get a copy of its whole document.

use lagline_value::{Type, Value};

use crate::plan::{Expr, Fields, Kind, Op, Plan};

pub fn narrow(plan: &mut Plan) {
    if plan.any(&|node| matches!(node.op, Op::Flatten(_))) {
        descend(plan, vec![Fields::All; plan.width()]);
    }
}

/// `read` has what is read of each of the plan's columns.
fn descend(plan: &mut Plan, read: Vec<Fields>) {
    let of_inputs = read_of_inputs(plan, read);
    for (input, read) in plan.inputs.iter_mut().zip(of_inputs) {
        descend(input, read);
    }
}

#[inline(never)]
fn read_of_inputs(plan: &mut Plan, read: Vec<Fields>) -> Vec<Vec<Fields>> {
    let widths: Vec<_> = plan.inputs.iter().map(Plan::width).collect();
    let mut columns = vec![Fields::Only(vec![]); widths.iter().sum()];
    match &mut plan.op {
        Op::Project(exprs) => {
            exprs.iter().zip(read).for_each(|(expr, read)| note(expr, read, &mut columns));
            return vec![columns];
        }
        Op::Join(join) => {
            join.output.iter().zip(read).for_each(|(&column, read)| columns[column].add(read));
            join.residual.iter().for_each(|residual| note(residual, Fields::All, &mut columns));
            let right = columns.split_off(widths[0]);
            let mut sides = vec![columns, right];
            for (expr, side) in join.keys.iter().flat_map(|key| key.sides.iter().zip(0..)) {
                note(expr, Fields::All, &mut sides[side]);
            }
            return sides;
        }
        Op::Union => return vec![read; widths.len()],
        Op::Flatten(flatten) => {
            flatten.read = read.clone();
            flatten.carried.iter().zip(read).for_each(|(&column, read)| columns[column].add(read));
        }
        Op::Filter(_) | Op::Sort(_) | Op::Limit { .. } => columns = read,
        Op::Aggregate(_) => {}
        // A window breaks ties by whole values.
        _ => return widths.into_iter().map(|width| vec![Fields::All; width]).collect(),
    }
    plan.op.exprs().into_iter().for_each(|expr| note(expr, Fields::All, &mut columns));
    vec![columns]
}

/// Notes what it takes of the `columns` to read so much of the value of `expr`.
fn note(expr: &Expr, read: Fields, columns: &mut [Fields]) {
    match (&expr.kind, &expr.args[..]) {
        (&Kind::Column(column), _) => columns[column].add(read),
        (Kind::Call(call), [object, key])
            if call.function().name() == "GET"
                && let Some(Value::Str(key)) = key.as_literal() =>
        {
            note(object, Fields::within(key, read), columns);
        }
        (Kind::Cast, [object]) if (object.ty, expr.ty) == (Type::Object, Type::Variant) => {
            note(object, read, columns);
        }
        (_, args) => args.iter().for_each(|arg| note(arg, Fields::All, columns)),
    }
}
