//! Hash joins, inner and outer. Without keys, every row falls in one bucket.
//!
//! d(L join R) = dL join R + (L + dL) join dR
//!
//! That is applied twice: to the removals, then to the additions. So every pair that is tried lies
//! wholly in the old inputs or wholly in the new ones.
//!
//! An outer join notes how many matches each preserved row has. The row's padded form is removed
//! when that count leaves zero, and added when it gets there.

use std::collections::BTreeSet;

use lagline_diagnostic::Result;
use lagline_value::{Fingerprint, Row, Value};

use super::{
    Buffer, Change, Flow, Sink, blame, buffered,
    index::{Bag, Key, KeyMap},
};
use crate::{
    eval::Input,
    plan::{Join, Plan},
    run::Env,
    trace::{Edit, Reason},
};

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// Indexes the right side, and streams the left side past it.
pub fn rows(plan: &Plan, join: &Join, env: &Env, sink: Sink) -> Flow {
    let joiner = Joiner::new(plan, join, env);
    let right = buffered(&plan.inputs[RIGHT], env)?;
    let mut index: KeyMap<Vec<usize>> = KeyMap::default();
    for (position, row) in right.iter().enumerate() {
        if let Some(key) = joiner.key(RIGHT, &row.row)? {
            index.get_or_insert_with(&key, Vec::new).push(position);
        }
    }

    let mut right_matched = vec![false; right.len()];
    super::rows(&plan.inputs[LEFT], env, &mut |left| {
        let mut matched = false;
        let candidates = joiner.key(LEFT, &left.row)?.and_then(|key| index.get(&key));
        for &position in candidates.into_iter().flatten() {
            if joiner.accepts([&left, &right[position]])? {
                (matched, right_matched[position]) = (true, true);
                sink(joiner.pair([&left, &right[position]], 1))?;
            }
        }
        if matched { Ok(()) } else { joiner.alone(LEFT, &left, sink) }
    })?;

    let mut unmatched = right.iter().zip(right_matched).filter(|&(_, matched)| !matched);
    unmatched.try_for_each(|(row, _)| joiner.alone(RIGHT, row, sink))
}

/// Both sides by key. Each row's note is its number of matches.
#[derive(Debug, Default)]
pub struct State([KeyMap<Bag<i64>>; 2]);

impl State {
    pub fn step(
        &mut self,
        plan: &Plan,
        join: &Join,
        changes: &[Buffer],
        env: &Env,
        out: &mut Buffer,
    ) -> Result<()> {
        let joiner = Joiner::new(plan, join, env);
        let mut unmatched = [vec![], vec![]];
        // A change on the right may also meet its match when the left side's changes are applied.
        let mut met = (env.run.is_traced() && !changes[RIGHT].is_empty()).then(BTreeSet::new);
        // Adding the left side last makes a first step's rows follow its order.
        for (side, weight) in [(LEFT, -1), (RIGHT, -1), (RIGHT, 1), (LEFT, 1)] {
            for change in changes[side].iter().filter(|change| change.weight == weight) {
                let met = met.as_mut().filter(|_| side == LEFT);
                if self.apply(side, change, &joiner, met, out)? == 0 && !join.kind.preserves(side) {
                    unmatched[side].push(change);
                }
                env.run.grow_state(change.state_bytes(changes[side].owns_rows()))?;
            }
        }
        env.run.trace(|trace| {
            let met = met.unwrap_or_default();
            unmatched[RIGHT].retain(|change| !met.contains(&(change.id, change.weight)));
            for (input, changes) in plan.inputs.iter().zip(unmatched) {
                let dropped = changes.into_iter().map(|change| (change.clone(), Reason::Unmatched));
                trace.dropped_changes(input, dropped.collect());
            }
        });
        Ok(())
    }

    /// Says how many matches the change had, and notes in `met` which they were.
    fn apply(
        &mut self,
        side: usize,
        change: &Change,
        joiner: &Joiner,
        mut met: Option<&mut BTreeSet<(Fingerprint, i64)>>,
        out: &mut Buffer,
    ) -> Result<i64> {
        let (other_side, kind) = (1 - side, joiner.join.kind);
        let key = joiner.key(side, &change.row)?;
        let bag = key.as_ref().and_then(|key| self.0[other_side].get_mut(key));
        let candidates = bag.map(Bag::rows).unwrap_or_default();
        if joiner.env.run.previous.is_some() {
            joiner.env.run.count_read(candidates.len(), 0);
        }

        let mut matches = 0;
        for (other, others_matches) in candidates {
            let pair = if side == LEFT { [change, other] } else { [other, change] };
            if !joiner.accepts(pair)? {
                continue;
            }
            matches += 1;
            if let Some(met) = &mut met {
                met.insert((other.id, change.weight));
            }
            out.push(joiner.pair(pair, change.weight))?;
            let was_alone = *others_matches == 0;
            *others_matches += change.weight;
            if kind.preserves(other_side) && (was_alone || *others_matches == 0) {
                out.push(joiner.padded(other_side, other, -change.weight))?;
            }
        }
        if matches == 0 && kind.preserves(side) {
            out.push(joiner.padded(side, change, change.weight))?;
        }
        if let Some(key) = key {
            self.0[side].apply(&key, change, matches);
        }
        Ok(matches)
    }
}

pub fn pair_id(left: &Change, right: &Change) -> Fingerprint {
    left.id.word(right.id.0)
}

pub fn padded_id(side: usize, alone: &Change) -> Fingerprint {
    alone.id.word(u64::MAX - side as u64)
}

/// What the two ways of running a join share.
struct Joiner<'a> {
    plan: &'a Plan,
    join: &'a Join,
    env: &'a Env<'a>,
    /// A row of NULLs for each side.
    padding: [Vec<Value>; 2],
}

impl<'a> Joiner<'a> {
    fn new(plan: &'a Plan, join: &'a Join, env: &'a Env<'a>) -> Self {
        let padding = [LEFT, RIGHT].map(|side| vec![Value::Null; plan.inputs[side].width()]);
        Self { plan, join, env, padding }
    }

    fn key<'r>(&'r self, side: usize, row: &'r Row) -> Result<Option<Key<'r>>> {
        let key = Key::for_join(&self.join.keys, side, row, self.env);
        blame(key, &self.plan.inputs[side], row, self.env)
    }

    fn accepts(&self, [left, right]: [&Change; 2]) -> Result<bool> {
        let Some(residual) = &self.join.residual else { return Ok(true) };
        self.env.run.count_processed(1).map_err(|error| error.at(self.plan.span))?;
        let truth = residual.truth_on(Input(&left.row, &right.row), self.env);
        Ok(blame(truth, &self.plan.inputs[LEFT], &left.row, self.env)? == Some(true))
    }

    /// Pads a row that has no match, or drops it.
    fn alone(&self, side: usize, row: &Change, sink: Sink) -> Flow {
        if self.join.kind.preserves(side) {
            return sink(self.padded(side, row, 1));
        }
        self.env.run.trace(|trace| {
            let edit = Edit::Added(Row::clone(&row.row));
            trace.dropped(&self.plan.inputs[side], edit, Reason::Unmatched);
        });
        Ok(())
    }

    fn pair(&self, [left, right]: [&Change; 2], weight: i64) -> Change {
        self.output(pair_id(left, right), Input(&left.row, &right.row), weight)
    }

    fn padded(&self, side: usize, alone: &Change, weight: i64) -> Change {
        let input = match side {
            LEFT => Input(&alone.row, &self.padding[RIGHT]),
            _ => Input(&self.padding[LEFT], &alone.row),
        };
        self.output(padded_id(side, alone), input, weight)
    }

    fn output(&self, id: Fingerprint, input: Input, weight: i64) -> Change {
        let row = self.join.output.iter().map(|&column| input.get(column).clone()).collect();
        Change { id, row, weight }
    }
}
