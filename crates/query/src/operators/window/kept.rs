//! One partition between refreshes: its rows in order, and the delta rule on them.

use std::{collections::VecDeque, ops::Range};

use lagline_diagnostic::{Result, units};
use lagline_value::Value;

use super::{
    partition::{Partition, Prefix, differs, order},
    reach::{Place, Reach, Stretch, first_value, runs_from_start},
};
use crate::{
    eval::{eval_all, with_borrowed},
    operators::{Buffer, Change, Sink, finished},
    plan::{WindowCall, WindowFunction},
};

/// With no more rows than this for each change, computing them all is quicker than choosing.
const FEW_ROWS_PER_CHANGE: usize = 16;

#[derive(Debug, Default)]
pub struct KeptPartition {
    rows: VecDeque<Change>,
    /// One for each call, once it is needed. It stays where it was last used, which under a feed is
    /// where it is used next.
    prefixes: Vec<Prefix>,
}

impl KeptPartition {
    pub fn of(partition: &Partition) -> Self {
        let rows = partition.rows.iter().map(|&(_, row)| row.clone()).collect();
        Self { rows, prefixes: vec![] }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn step(&mut self, changes: &Partition, out: &mut Buffer) -> Result<()> {
        let places = self.places(changes);
        let is_small = self.len() <= FEW_ROWS_PER_CHANGE * places.len();
        let stretches = if is_small {
            self.prefixes.clear();
            vec![Stretch::whole(self.len(), &places)]
        } else {
            Reach::new(&self.rows, changes).stretches(&places)
        };

        let old = stretches.iter().map(|stretch| stretch.old.clone());
        let read = self.emit(old.collect(), is_small, changes, -1, out)?;
        changes.env.run.count_read(read);
        changes.env.run.budget().spend((read + places.len()) as u64 * units::ARRANGED_ROW)?;

        // A prefix also depends on the row that follows it.
        let unchanged = places.first().map_or(0, |place| place.position.saturating_sub(1));
        let reach = Reach::new(&self.rows, changes);
        for (prefix, call) in self.prefixes.iter_mut().zip(&changes.window.calls) {
            let rows = prefix.rows.min(unchanged);
            changes.env.run.budget().uncounted(|| move_prefix(prefix, call, rows, &reach))?;
        }
        self.apply(&places);

        let new = stretches.into_iter().map(|stretch| stretch.new);
        self.emit(new.collect(), is_small, changes, 1, out).map(drop)
    }

    /// Where each change falls among the rows.
    fn places<'a>(&self, changes: &Partition<'a>) -> Vec<Place<'a>> {
        let reach = Reach::new(&self.rows, changes);
        let mut places = Vec::with_capacity(changes.len());
        let mut from = 0;
        for &(ref keys, change) in &changes.rows {
            let position = reach.first_from(from, &|i| {
                order(changes.window, (&reach.keys(i), &self.rows[i]), (keys, change)).is_ge()
            });
            let is_there = || self.rows.get(position).is_some_and(|it| it.is_of_same_row(change));
            if change.is_addition() || is_there() {
                places.push(Place { position, change });
                from = position + usize::from(!change.is_addition());
            }
        }
        places
    }

    /// Turns the rows like a wheel, so that a change near either end moves few of them.
    fn apply(&mut self, places: &[Place]) {
        let (len, mut passed) = (self.len(), 0);
        for &Place { position, change } in places {
            self.rows.rotate_left(position - passed);
            passed = position;
            if change.is_addition() {
                self.rows.push_back(change.clone());
            } else {
                self.rows.pop_front();
                passed += 1;
            }
        }
        self.rows.rotate_left(len - passed);
    }

    /// Gives the output of the rows in `ranges` with a weight, and says how many rows that read.
    fn emit(
        &mut self,
        ranges: Vec<Range<usize>>,
        is_whole: bool,
        changes: &Partition,
        weight: i64,
        out: &mut Buffer,
    ) -> Result<usize> {
        let Partition { plan, window, env, .. } = *changes;
        let reach = Reach::new(&self.rows, changes);
        let end = if is_whole { self.rows.len() } else { reach.end_of_top() };
        let mut read = 0;
        for range in ranges.into_iter().map(|range| range.start..range.end.min(end)) {
            if range.is_empty() {
                continue;
            }
            let context = if is_whole { range.clone() } else { reach.context(&range) };
            let mut prefixes: &mut [Prefix] = &mut [];
            if context.start > 0 {
                self.prefixes.resize_with(window.calls.len(), Prefix::default);
                prefixes = &mut self.prefixes;
            }
            for (prefix, call) in prefixes.iter_mut().zip(&window.calls) {
                env.run.budget().uncounted(|| move_prefix(prefix, call, context.start, &reach))?;
                prefix.picked = first_value(call)
                    .filter(|&index| index < range.start)
                    .map(|index| reach.value(&call.args[0], index).into_owned());
            }
            read += context.len();
            let wanted = range.start - context.start..range.end - context.start;
            let partition = Partition::new(plan, window, self.rows.range(context).collect(), env)?;
            let sink: Sink = &mut |change| Ok(out.push(Change { weight, ..change })?);
            finished(partition.evaluate(wanted, prefixes, sink))?;
        }
        Ok(read)
    }
}

/// Makes `prefix` stand for the first `rows` rows, by adding rows to it or taking them back.
fn move_prefix(prefix: &mut Prefix, call: &WindowCall, rows: usize, reach: &Reach) -> Result<()> {
    let from = std::mem::replace(&mut prefix.rows, rows);
    let (between, weight) = if from < rows { (from..rows, 1) } else { (rows..from, -1) };
    let arg = |position| reach.value(&call.args[0], position);
    let counts: &dyn Fn(usize) -> bool = match &call.function {
        WindowFunction::DenseRank => &|i| !reach.are_peers(i, i + 1),
        WindowFunction::TrueEvents => &|i| matches!(*arg(i), Value::Bool(true)),
        WindowFunction::ChangeEvents => &|i| differs(&arg(i), &arg(i + 1)),
        WindowFunction::Aggregate(aggregate) if runs_from_start(call) => {
            let accumulator = prefix.accumulator.get_or_insert_with(|| aggregate.accumulator(true));
            let own = &call.args[..call.args.len() - call.frame.arity()];
            return reach.rows.range(between).try_for_each(|row| {
                let args = eval_all(own, &row.row, reach.env)?;
                with_borrowed(&args, |args| accumulator.update(args, weight))
            });
        }
        _ => return Ok(()),
    };
    let counted = between.filter(|&position| counts(position)).count();
    prefix.count = if weight > 0 { prefix.count + counted } else { prefix.count - counted };
    Ok(())
}
