//! GROUP BY, DISTINCT, and aggregates without keys.
//!
//! d(aggregate R) = for each group that dR touches: its new row - its old row
//!
//! Accumulators can take a row back, so a change costs itself and never the rest of its group.

use std::collections::BTreeMap;

use lagline_diagnostic::{Result, units};
use lagline_functions::Accumulator;
use lagline_value::{Row, Value, row_bytes};

use super::{
    Buffer, Change, Exact, Flow, Node, Sink, State, blame, finished,
    index::{Key, KeyMap},
};
use crate::{
    eval::{eval_all, owned, with_borrowed},
    plan::{Aggregate, Expr, Plan},
    run::{Env, Held},
};

pub(super) fn rows(mut node: Node, aggregate: &Aggregate, env: &Env, sink: Sink) -> Flow {
    let (input, is_kept) = (&node.plan.inputs[0], node.is_kept());
    let (mut groups, mut held) = (Groups::new(aggregate, is_kept), Held::new(env));
    finished(node.input(0).rows(env, &mut |change| {
        let grown = blame(groups.absorb(aggregate, &change, env), input, &change.row, env)?;
        Ok(if is_kept {
            env.run.grow_state(grown)
        } else {
            held.add(grown.max(0).cast_unsigned())
        }?)
    }))?;
    groups.flush(aggregate, env, sink)?;
    node.keep(State::Aggregate(groups));
    Ok(())
}

#[derive(Debug)]
pub struct Groups {
    groups: KeyMap<Group>,
    /// The keys of the groups that changed since the last flush, in the order they were touched.
    touched: Vec<Box<[Value]>>,
    retractable: bool,
    /// Whether equal keys can be told apart, as `0` and `-0` can, or text under a collation.
    spelled: bool,
}

#[derive(Debug)]
struct Group {
    rows: i64,
    accumulators: Vec<Accumulator>,
    /// How many rows have each spelling of the key. The least one stands for the group.
    spellings: BTreeMap<Exact, i64>,
    output: Option<Row>,
    touched: bool,
}

impl Groups {
    fn new(aggregate: &Aggregate, retractable: bool) -> Self {
        let spelled = !aggregate.keys.iter().all(Expr::has_exact_equality);
        let mut groups = Self { groups: KeyMap::default(), touched: vec![], retractable, spelled };
        // Without keys there is always one group, even of no rows.
        if aggregate.keys.is_empty() {
            groups.touch(aggregate, &Key::borrowing(&[]));
        }
        groups
    }

    pub fn step(
        &mut self,
        plan: &Plan,
        aggregate: &Aggregate,
        changes: &[Change],
        env: &Env,
        out: &mut Buffer,
    ) -> Result<()> {
        for change in changes {
            let grown = self.absorb(aggregate, change, env);
            env.run.grow_state(blame(grown, &plan.inputs[0], &change.row, env)?)?;
        }
        env.run.count_read(self.touched.len());
        finished(self.flush(aggregate, env, &mut |change| Ok(out.push(change)?)))
    }

    pub fn rows_with(&self, key: &Key) -> u64 {
        self.groups.get(key).map_or(0, |group| group.rows.unsigned_abs())
    }

    fn touch(&mut self, aggregate: &Aggregate, key: &Key) -> &mut Group {
        let group = self.groups.get_or_insert_with(key, || Group {
            rows: 0,
            accumulators: aggregate
                .calls
                .iter()
                .map(|c| c.call.accumulator(self.retractable))
                .collect(),
            spellings: BTreeMap::new(),
            output: None,
            touched: false,
        });
        if !std::mem::replace(&mut group.touched, true) {
            self.touched.push(key.to_values());
        }
        group
    }

    /// Applies a change to its group, and says by how many bytes that grew.
    fn absorb(&mut self, aggregate: &Aggregate, change: &Change, env: &Env) -> Result<i64> {
        const GROUP_BYTES: u64 = 128;
        let key = Key::of(&aggregate.keys, &change.row, env)?;
        let spelled = self.spelled;
        let group = self.touch(aggregate, &key);

        let mut grown = 0;
        group.rows += change.weight;
        if group.rows == change.weight.max(0) {
            grown += change.weight * (GROUP_BYTES + 2 * row_bytes(&key.to_values())).cast_signed();
        }
        if spelled {
            let spelling = Exact(owned(eval_all(&aggregate.keys, &change.row, env)?));
            *group.spellings.entry(spelling).or_default() += change.weight;
        }
        for (call, accumulator) in aggregate.calls.iter().zip(&mut group.accumulators) {
            let args = eval_all(&call.args, &change.row, env)?;
            let before = accumulator.bytes();
            with_borrowed(&args, |args| accumulator.update(args, change.weight))
                .map_err(|error| error.at(call.span))?;
            let change = accumulator.bytes().cast_signed() - before.cast_signed();
            env.run.budget().charge(if change == 0 { units::NODE } else { units::INDEXED_ROW });
            grown += change;
        }
        Ok(grown)
    }

    /// Gives the old and the new row of each touched group.
    fn flush(&mut self, aggregate: &Aggregate, env: &Env, sink: Sink) -> Flow {
        for values in std::mem::take(&mut self.touched) {
            let key = Key::borrowing(&values);
            let Some(group) = self.groups.get_mut(&key) else { continue };
            group.touched = false;
            if let Some(row) = group.output.take() {
                sink(Change { id: key.hash, row, weight: -1 })?;
            }
            if group.rows == 0 && !aggregate.keys.is_empty() {
                self.groups.remove(&key);
                continue;
            }
            group.spellings.retain(|_, rows| *rows != 0);
            let mut row = group.spellings.keys().next().map_or(&*values, |key| &key.0).to_vec();
            for (call, accumulator) in aggregate.calls.iter().zip(&group.accumulators) {
                row.push(accumulator.value(env.context).map_err(|error| error.at(call.span))?);
            }
            let row = Row::from(row);
            group.output = self.retractable.then(|| Row::clone(&row));
            sink(Change::added(key.hash, row))?;
        }
        Ok(())
    }
}
