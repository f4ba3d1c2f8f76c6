//! Hash joins, inner and outer. Without keys, every row falls in one bucket.
//!
//! d(L join R) = dL join R + (L + dL) join dR
//!
//! That is applied twice: to the removals, then to the additions. So every pair that is tried lies
//! wholly in the old inputs or wholly in the new ones.
//!
//! An outer join notes how many matches each preserved row has. The row's padded form is removed
//! when that count leaves zero, and added when it gets there.
//!
//! The left side is only ever looked up by a change on the right, which for a dimension table may
//! never come. So its rows wait in a [`Backlog`], and are indexed when their key is asked for.

use std::collections::BTreeSet;

use lagline_diagnostic::{Result, units};
use lagline_value::{Fingerprint, Row, Value};

use super::{
    Buffer, Change, Flow, Node, Sink,
    backlog::{Backlog, Waiting},
    blame, dataflow,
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
pub(super) fn rows(mut node: Node, join: &Join, env: &Env, sink: Sink) -> Flow {
    let (joiner, is_kept) = (Joiner::new(node.plan, join, env), node.is_kept());
    let right = node.input(RIGHT).buffered(env)?;
    env.run.budget().spend(right.len() as u64 * units::INDEXED_ROW)?;
    // For now each row's note is its position.
    let mut index = Side::new(join);
    for (position, row) in (0..).zip(right.iter()) {
        if let Some(key) = joiner.key(RIGHT, &row.row)? {
            index.apply(&key, row, position);
        }
    }

    let counts_right = join.kind.preserves(RIGHT) || env.run.is_traced();
    let mut right_matches = vec![0; if counts_right { right.len() } else { 0 }];
    let mut backlog = Backlog::default();
    let owns_left = node.plan.inputs[LEFT].allocates();
    node.input(LEFT).rows(env, &mut |left| {
        let mut matches = 0;
        let key = joiner.key(LEFT, &left.row)?;
        let sharing = key.as_ref().and_then(|key| index.census_of(key));
        let hash = key.as_ref().map(|key| joiner.backlog_hash(key));
        let bag = key.and_then(|key| index.rows.get_mut(&key));
        let candidates = bag.map(Bag::as_added).unwrap_or_default();
        env.run.meter.paired(sharing.map_or(candidates.len(), |rows| rows as usize));
        for (right, position) in candidates {
            if joiner.accepts([&left, right])? {
                matches += 1;
                if counts_right {
                    right_matches[*position as usize] += 1;
                }
                sink(joiner.pair([&left, right], 1))?;
            }
        }
        if matches == 0 {
            joiner.alone(LEFT, &left, sink)?;
        }
        if is_kept {
            env.run.grow_state(left.state_bytes(owns_left))?;
            if let Some(hash) = hash {
                backlog.push(Waiting { hash, change: left, matches });
            }
        }
        Ok(())
    })?;

    let mut unmatched = right.iter().zip(&right_matches).filter(|&(_, &matches)| matches == 0);
    unmatched.try_for_each(|(row, _)| joiner.alone(RIGHT, row, sink))?;
    if is_kept {
        if join.kind.preserves(RIGHT) {
            let matches = |(_, note): &mut (Change, i64)| *note = right_matches[*note as usize];
            index.rows.change_each(|bag| bag.as_added().iter_mut().for_each(matches));
        }
        let bytes = right.iter().map(|row| row.state_bytes(right.owns_rows())).sum();
        drop(right);
        env.run.grow_state(bytes)?;
        let state = State { sides: [Side::new(join), index], backlog };
        node.keep(dataflow::State::Join(Box::new(state)));
    }
    Ok(())
}

#[derive(Debug)]
pub struct State {
    sides: [Side; 2],
    /// Changes to the left side that its index does not show yet.
    backlog: Backlog,
}

#[derive(Debug)]
struct Side {
    /// By all the keys. On a preserved side, each row's note is its number of matches.
    rows: KeyMap<Bag<i64>>,
    /// For the cost model, if some keys are implied: how many are not, and the rows that share those.
    census: Option<(usize, KeyMap<u64>)>,
}

impl Side {
    fn new(join: &Join) -> Self {
        let census = (!join.implied.is_empty()).then(|| (join.keys.len(), KeyMap::default()));
        Self { rows: KeyMap::default(), census }
    }

    fn apply(&mut self, key: &Key, change: &Change, note: i64) {
        self.rows.apply(key, change, note);
        if let Some((parts, census)) = &mut self.census {
            let key = key.shortened(*parts);
            let rows = census.get_or_insert_with(&key, || 0);
            *rows = rows.saturating_add_signed(change.weight);
            if *rows == 0 {
                census.remove(&key);
            }
        }
    }

    #[inline]
    fn census_of(&self, key: &Key) -> Option<u64> {
        let (parts, census) = self.census.as_ref()?;
        Some(census.get(&key.shortened(*parts)).copied().unwrap_or(0))
    }
}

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
        let defers = changes[RIGHT].is_empty();
        if !defers && !join.implied.is_empty() {
            self.index_waiting(Fingerprint::default(), &joiner)?;
        }
        let mut unmatched = [vec![], vec![]];
        // A change on the right may also meet its match when the left side's changes are applied.
        let mut met = (env.run.is_traced() && !defers).then(BTreeSet::new);
        for (side, weight) in [(LEFT, -1), (RIGHT, -1), (RIGHT, 1), (LEFT, 1)] {
            for change in changes[side].iter().filter(|change| change.weight == weight) {
                let met = met.as_mut().filter(|_| side == LEFT);
                let matches = self.apply(side, change, defers, &joiner, met, out)?;
                if matches == 0 && !join.kind.preserves(side) && env.run.is_traced() {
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

    /// Known of the left side only for a key that has just changed on the right.
    pub fn rows_with(&self, side: usize, key: &Key) -> u64 {
        let side = &self.sides[side];
        side.census_of(key).unwrap_or_else(|| side.rows.get(key).map_or(0, Bag::len))
    }

    /// Says how many matches the change had, and notes in `met` which they were. If it `defers`,
    /// the change joins the backlog rather than the index.
    fn apply(
        &mut self,
        side: usize,
        change: &Change,
        defers: bool,
        joiner: &Joiner,
        mut met: Option<&mut BTreeSet<(Fingerprint, i64)>>,
        out: &mut Buffer,
    ) -> Result<i64> {
        let (other_side, kind) = (1 - side, joiner.join.kind);
        let key = joiner.key(side, &change.row)?;
        if let Some(key) = key.as_ref().filter(|_| !defers) {
            self.index_waiting(joiner.backlog_hash(key), joiner)?;
        }
        let bag = key.as_ref().and_then(|key| self.sides[other_side].rows.get_mut(key));
        let candidates = bag.map(Bag::rows).unwrap_or_default();
        joiner.env.run.count_read(candidates.len());
        // The output is counted once it is whole, by when a runaway join would have filled memory.
        joiner.env.run.check_rows((out.len() + candidates.len()) as u64)?;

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
        match key {
            Some(key) if defers => {
                let hash = joiner.backlog_hash(&key);
                self.backlog.push(Waiting { hash, change: change.clone(), matches });
                if self.backlog.is_bloated_at(hash) {
                    self.index_waiting(hash, joiner)?;
                }
            }
            Some(key) => self.sides[side].apply(&key, change, matches),
            None => {}
        }
        Ok(matches)
    }

    /// It is not counted, as what is still waiting depends on how long the state has been kept.
    fn index_waiting(&mut self, hash: Fingerprint, joiner: &Joiner) -> Result<()> {
        joiner.env.run.budget().uncounted(|| {
            for Waiting { change, matches, .. } in self.backlog.take(hash) {
                if let Some(key) = joiner.key(LEFT, &change.row)? {
                    self.sides[LEFT].apply(&key, &change, matches);
                }
            }
            Ok(())
        })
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

    #[inline]
    fn key<'r>(&'r self, side: usize, row: &'r Row) -> Result<Option<Key<'r>>> {
        let key = Key::for_join(self.join.all_keys(), side, row, self.env);
        blame(key, &self.plan.inputs[side], row, self.env)
    }

    /// A census counts the rows of many keys at once, so with one they all wait together.
    #[inline]
    fn backlog_hash(&self, key: &Key) -> Fingerprint {
        if self.join.implied.is_empty() { key.hash } else { Fingerprint::default() }
    }

    #[inline]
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
