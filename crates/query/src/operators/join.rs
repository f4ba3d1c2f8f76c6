//! Hash joins, inner and outer. Without keys, every row falls in one bucket.
//!
//! d(L join R) = dL join R + (L + dL) join dR
//!
//! That is applied twice: to the removals, then to the additions. So every pair that is tried lies
//! wholly in the old inputs or wholly in the new ones.
//!
//! An outer join notes how many matches each preserved row has. The row's padded form is removed
//! when that count leaves zero, and added when it gets there.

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
        if !matched && join.kind.preserves(LEFT) {
            sink(joiner.padded(LEFT, &left, 1))
        } else {
            Ok(())
        }
    })?;

    if join.kind.preserves(RIGHT) {
        let mut unmatched = right.iter().zip(right_matched).filter(|&(_, matched)| !matched);
        unmatched.try_for_each(|(row, _)| sink(joiner.padded(RIGHT, row, 1)))?;
    }
    Ok(())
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
        // Adding the left side last makes a first step's rows follow its order.
        for (side, weight) in [(LEFT, -1), (RIGHT, -1), (RIGHT, 1), (LEFT, 1)] {
            for change in changes[side].iter().filter(|change| change.weight == weight) {
                self.apply(side, change, &joiner, out)?;
                env.run.grow_state(change.state_bytes(changes[side].owns_rows()))?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        side: usize,
        change: &Change,
        joiner: &Joiner,
        out: &mut Buffer,
    ) -> Result<()> {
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
        Ok(())
    }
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

    fn pair(&self, [left, right]: [&Change; 2], weight: i64) -> Change {
        self.output(left.id.word(right.id.0), Input(&left.row, &right.row), weight)
    }

    fn padded(&self, side: usize, alone: &Change, weight: i64) -> Change {
        let input = match side {
            LEFT => Input(&alone.row, &self.padding[RIGHT]),
            _ => Input(&self.padding[LEFT], &alone.row),
        };
        self.output(alone.id.word(u64::MAX - side as u64), input, weight)
    }

    fn output(&self, id: Fingerprint, input: Input, weight: i64) -> Change {
        let row = self.join.output.iter().map(|&column| input.get(column).clone()).collect();
        Change { id, row, weight }
    }
}
