//! Subqueries in expressions, and lateral ones in FROM. They have no delta rules.
//!
//! A subquery takes the outer row's values as parameters, and runs once for each distinct set of
//! them. Inside it, an equality with a parameter is a lookup in an index built on first use, so a
//! correlated subquery costs about what the equivalent join would.

use std::{cell::RefCell, collections::BTreeMap, ptr, rc::Rc};

use lagline_diagnostic::{Cause, Diagnostic, Result};
use lagline_functions::work::comparing;
use lagline_value::{Row, Value, compare};

use super::{
    Change, Exact, Flow, Halt, Sink, buffered, each, finished,
    index::{Key, KeyMap},
};
use crate::{
    eval::{eval_all, owned, truth},
    plan::{Comparison, JoinKey, Lateral, Plan, Subquery, Test},
    run::Env,
};

/// What a run remembers, by the address of the subquery or operator that it belongs to.
#[derive(Default)]
pub struct Memo {
    results: RefCell<BTreeMap<(*const Subquery, Exact), Rc<Results>>>,
    indexes: RefCell<BTreeMap<*const Plan, Rc<Index>>>,
}

type Index = KeyMap<Vec<Change>>;

#[derive(Default)]
struct Results {
    all: Vec<Row>,
    /// For IN: the rows as a set, and those among them that hold a NULL.
    members: KeyMap<()>,
    with_nulls: Vec<Row>,
}

/// The value of a subquery expression, given its operands followed by its parameters.
pub fn answer(subquery: &Subquery, args: &[Value], env: &Env) -> Result<Value> {
    let (operands, parameters) = args.split_at(subquery.operands());
    let key = (ptr::from_ref(subquery), Exact(parameters.into()));
    let known = env.run.memo.results.borrow().get(&key).cloned();
    let results = match known {
        Some(results) => results,
        None => {
            env.run.hold(parameters)?;
            let inner = Env { parameters, ..*env };
            let results = Rc::new(env.run.untraced(|| run(subquery, &inner))?);
            env.run.memo.results.borrow_mut().insert(key, Rc::clone(&results));
            results
        }
    };
    let search = |comparison, rows: &[Row]| {
        let compared: u64 = operands.iter().map(|value| comparing(value, value)).sum();
        env.run.budget().charge(rows.len() as u64 * compared);
        env.run.count_processed(rows.len()).map(|()| truth(any(comparison, operands, rows)))
    };
    match subquery.test {
        Test::Scalar => Ok(results.all.first().map_or(Value::Null, |row| row[0].clone())),
        Test::Exists => Ok(Value::Bool(!results.all.is_empty())),
        Test::Any(comparison) => search(comparison, &results.all),
        Test::In if operands.iter().all(Value::is_null) => {
            Ok(truth(results.all.is_empty().then_some(false)))
        }
        Test::In if operands.iter().any(Value::is_null) => search(Comparison::Eq, &results.all),
        Test::In if results.members.get(&Key::borrowing(operands)).is_some() => {
            Ok(Value::Bool(true))
        }
        Test::In => search(Comparison::Eq, &results.with_nulls),
    }
}

fn run(subquery: &Subquery, env: &Env) -> Result<Results> {
    let mut results = Results::default();
    finished(super::rows(&subquery.plan, env, &mut |Change { row, .. }| {
        match subquery.test {
            Test::Scalar if !results.all.is_empty() => {
                let message = "Single-row subquery returns more than one row.";
                return Err(Diagnostic::rejected(message).cause(Cause::SubqueryRows).into());
            }
            Test::In => {
                let key = Key::borrowing(&row);
                if results.members.get(&key).is_some() {
                    return Ok(());
                }
                results.members.get_or_insert_with(&key, || ());
                results.with_nulls.extend(row.iter().any(Value::is_null).then(|| Row::clone(&row)));
            }
            _ => {}
        }
        env.run.hold(&row)?;
        results.all.push(row);
        if subquery.test == Test::Exists { Err(Halt::Enough) } else { Ok(()) }
    }))?;
    if let Test::Any(_) = subquery.test {
        results.all = deciding(&results.all);
    }
    Ok(results)
}

/// The least value, the greatest and a NULL. If none of them passes a comparison other than `=`,
/// no other row does.
fn deciding(rows: &[Row]) -> Vec<Row> {
    let known = || rows.iter().filter(|row| !row[0].is_null());
    let order = |a: &&Row, b: &&Row| compare(&a[0], &b[0]);
    let null = rows.iter().find(|row| row[0].is_null());
    [known().min_by(order), known().max_by(order), null].into_iter().flatten().cloned().collect()
}

/// `operands <comparison> ANY (rows)`, in three-valued logic.
fn any(comparison: Comparison, operands: &[Value], rows: &[Row]) -> Option<bool> {
    let mut result = Some(false);
    for row in rows {
        let pairs = || operands.iter().zip(row.iter());
        let unknown = |(a, b): (&Value, &Value)| a.is_null() || b.is_null();
        if pairs().all(|(a, b)| unknown((a, b)) || comparison.holds(compare(a, b))) {
            if !pairs().any(unknown) {
                return Some(true);
            }
            result = None;
        }
    }
    result
}

pub fn lateral(plan: &Plan, lateral: &Lateral, env: &Env, sink: Sink) -> Flow {
    let padding = vec![Value::Null; lateral.plan.width()];
    super::rows(&plan.inputs[0], env, &mut |left| {
        let parameters: Vec<Value> = owned(eval_all(&lateral.arguments, &left.row, env)?);
        let inner = Env { parameters: &parameters, ..*env };
        let found = env.run.untraced(|| buffered(&lateral.plan, &inner))?;
        let joined = |right: &[Value]| left.row.iter().chain(right).cloned().collect();
        if found.is_empty() && lateral.outer {
            return sink(left.to(joined(&padding)));
        }
        found.iter().try_for_each(|r| sink(Change::added(left.id.word(r.id.0), joined(&r.row))))
    })
}

pub fn shared(body: &Plan, env: &Env, sink: Sink) -> Flow {
    let index = env.run.untraced(|| index(body, body, &[], env))?;
    index.get(&Key::borrowing(&[])).into_iter().flatten().cloned().try_for_each(sink)
}

/// Side 0 of each key is over the input, and side 1 over the parameters.
pub fn lookup(plan: &Plan, keys: &[JoinKey], env: &Env, sink: Sink) -> Flow {
    let index = index(plan, &plan.inputs[0], keys, env)?;
    let found = Key::for_join(keys, 1, &[], env)?.and_then(|key| index.get(&key));
    found.into_iter().flatten().cloned().try_for_each(sink)
}

/// The rows of `input` by key, built on the first call for `owner`.
fn index(owner: &Plan, input: &Plan, keys: &[JoinKey], env: &Env) -> Result<Rc<Index>> {
    if let Some(known) = env.run.memo.indexes.borrow().get(&ptr::from_ref(owner)) {
        return Ok(Rc::clone(known));
    }
    let (mut index, owns_rows) = (Index::default(), input.allocates());
    each(input, env, &mut |change| {
        if let Some(key) = Key::for_join(keys, 0, &change.row, env)? {
            index.get_or_insert_with(&key, Vec::new).push(change.clone());
        }
        env.run.hold_bytes(change.bytes(owns_rows))
    })?;
    let index = Rc::new(index);
    env.run.memo.indexes.borrow_mut().insert(owner, Rc::clone(&index));
    Ok(index)
}
