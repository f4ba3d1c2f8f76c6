//! Computes window functions over the rows of one partition.

use std::{cmp::Ordering, ops::Range};

use lagline_diagnostic::Result;
use lagline_functions::Accumulator;
use lagline_value::{Value, compare, compare_exactly, integer, value_bytes};

use crate::{
    eval::{Values, computed_bytes, eval_all, with_borrowed},
    operators::{Change, Flow, Sink, blame, ordering::compare_keys},
    plan::{Bound, Expr, Frame, Plan, Window, WindowCall, WindowFunction},
    run::{Env, Held},
};

/// A partition's rows in order, or some neighbours among them.
pub struct Partition<'a> {
    pub plan: &'a Plan,
    pub window: &'a Window,
    pub env: &'a Env<'a>,
    /// Each with its sort keys.
    pub rows: Vec<(Values<'a>, &'a Change)>,
    /// For each row, the positions of its peers.
    peers: Vec<Range<usize>>,
}

/// What a call needs to know of the rows that come before those at hand.
#[derive(Debug, Default)]
pub struct Prefix {
    pub rows: usize,
    /// How far a dense rank or a count of events has got.
    pub count: usize,
    /// For an aggregate whose frame starts with the partition.
    pub accumulator: Option<Accumulator>,
    /// The result of FIRST_VALUE or NTH_VALUE, once that is settled.
    pub picked: Option<Value>,
}

impl<'a> Partition<'a> {
    pub fn new(
        plan: &'a Plan,
        window: &'a Window,
        rows: Vec<&'a Change>,
        env: &'a Env<'a>,
    ) -> Result<Self> {
        let mut partition = Self {
            plan,
            window,
            env,
            rows: Vec::with_capacity(rows.len()),
            peers: Vec::with_capacity(rows.len()),
        };
        let mut held = Held::new(env);
        for change in rows {
            let keys = partition.eval(window.order.iter().map(|key| &key.expr), change)?;
            held.add_made(computed_bytes(&keys))?;
            partition.rows.push((keys, change));
        }
        let Self { rows, peers, .. } = &mut partition;
        rows.sort_by(|(s, a), (t, b)| order(window, (s, a), (t, b)));
        for group in rows.chunk_by(|(s, _), (t, _)| compare_keys(&window.order, s, t).is_eq()) {
            peers.extend(std::iter::repeat_n(peers.len()..peers.len() + group.len(), group.len()));
        }
        Ok(partition)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Gives the output of the `wanted` rows. Unless the rows at hand start the partition, each call
    /// has a prefix.
    pub fn evaluate(&self, wanted: Range<usize>, prefixes: &mut [Prefix], sink: Sink) -> Flow {
        let mut held = Held::new(self.env);
        let mut columns = Vec::with_capacity(self.window.calls.len());
        for (index, call) in self.window.calls.iter().enumerate() {
            let mut none = Prefix::default();
            let prefix = prefixes.get_mut(index).unwrap_or(&mut none);
            let column = self.column(call, wanted.clone(), prefix, &mut held);
            columns.push(column.map_err(|error| error.at(call.span))?.into_iter());
        }
        self.rows[wanted].iter().try_for_each(|(_, change)| {
            let results = columns.iter_mut().map(|column| column.next().unwrap_or(Value::Null));
            sink(change.to(change.row.iter().cloned().chain(results).collect()))
        })
    }

    fn eval(
        &self,
        exprs: impl IntoIterator<Item = &'a Expr>,
        of: &'a Change,
    ) -> Result<Values<'a>> {
        blame(eval_all(exprs, &of.row, self.env), &self.plan.inputs[0], &of.row, self.env)
    }

    /// The call's result for each of the `wanted` rows.
    fn column(
        &self,
        call: &'a WindowCall,
        wanted: Range<usize>,
        prefix: &mut Prefix,
        held: &mut Held,
    ) -> Result<Vec<Value>> {
        if let Some(picked) = &prefix.picked {
            held.add(value_bytes(picked) * wanted.len() as u64)?;
            // An argument that fails must do so, whether or not its row is the one picked.
            self.rows.iter().try_for_each(|(_, row)| self.eval(&call.args, row).map(drop))?;
            return Ok(vec![picked.clone(); wanted.len()]);
        }
        let mut held_args = Held::new(self.env);
        let args = self.rows.iter().map(|(_, row)| {
            let args = self.eval(&call.args, row)?;
            held_args.add_made(computed_bytes(&args)).map(|()| args)
        });
        let args: Vec<Values> = args.collect::<Result<_>>()?;
        let (len, peers) = (self.rows.len(), &self.peers);
        let count = |n: usize| integer(n as u64);
        let ratio = |a: usize, b: usize| Value::F64(if b == 0 { 0.0 } else { a as f64 / b as f64 });
        let mut column = Vec::with_capacity(wanted.len());
        let mut fill = |value: &mut dyn FnMut(usize) -> Result<Value>| {
            wanted.clone().try_for_each(|position| {
                column.push(value(position)?);
                held.add(result_bytes(&column[position - wanted.start]))
            })
        };
        let mut running_count = |counts: &dyn Fn(usize) -> bool| {
            let mut total = prefix.count + (0..wanted.start).filter(|&i| counts(i)).count();
            fill(&mut |position| {
                total += usize::from(counts(position));
                Ok(count(total))
            })
        };
        // The positions that LAG, FIRST_VALUE and their kin may pick from.
        let eligible = |ignore_nulls: bool| -> Vec<usize> {
            (0..len).filter(|&position| !(ignore_nulls && args[position][0].is_null())).collect()
        };
        // A row is ranked within its frame, unless that leaves the row itself out.
        let rivals = |position: usize| {
            let frame = self.frame(call.frame, position, &args[position]);
            if call.frame.counts_rows() && frame.contains(&position) { frame } else { 0..len }
        };
        let ahead = |position: usize| peers[position].start.saturating_sub(rivals(position).start);

        match call.function {
            WindowFunction::DenseRank => {
                let ranks = peers.iter().enumerate().scan(0, |rank, (i, peers)| {
                    *rank += usize::from(peers.start == i);
                    Some(*rank)
                });
                let ranks: Vec<_> = ranks.collect();
                fill(&mut |i| Ok(count(prefix.count + ranks[i] - ranks[rivals(i).start] + 1)))
            }
            WindowFunction::TrueEvents => {
                running_count(&|i| matches!(*args[i][0], Value::Bool(true)))
            }
            WindowFunction::ChangeEvents => {
                running_count(&|i| differs(&args[i.saturating_sub(1)][0], &args[i][0]))
            }
            WindowFunction::RowNumber => fill(&mut |i| Ok(count(prefix.rows + i + 1))),
            WindowFunction::Rank => fill(&mut |i| Ok(count(prefix.rows + ahead(i) + 1))),
            WindowFunction::PercentRank => fill(&mut |i| Ok(ratio(ahead(i), rivals(i).len() - 1))),
            WindowFunction::CumeDist => fill(&mut |i| Ok(ratio(peers[i].end, len))),
            WindowFunction::Ntile(buckets) => fill(&mut |i| Ok(integer(tile(i, len, buckets)))),
            WindowFunction::Shift { offset, ignore_nulls } => {
                let eligible = eligible(ignore_nulls);
                fill(&mut |i| {
                    let picked = shift(&eligible, i, offset).map(|position| &args[position][0]);
                    Ok(Value::clone(picked.unwrap_or(&args[i][1])))
                })
            }
            WindowFunction::Nth { index, from_last, ignore_nulls } => {
                let eligible = eligible(ignore_nulls);
                fill(&mut |i| {
                    let Range { start, end } = self.frame(call.frame, i, &args[i]);
                    let before = |edge| eligible.partition_point(|&position| position < edge);
                    let mut within = eligible[before(start)..before(end)].iter();
                    let picked = if from_last { within.nth_back(index) } else { within.nth(index) };
                    Ok(picked.map_or(Value::Null, |&position| Value::clone(&args[position][0])))
                })
            }
            WindowFunction::Aggregate(ref aggregate) => {
                let last = wanted.end - 1;
                let mut fresh = aggregate.accumulator(call.frame.start != Bound::Unbounded);
                if prefix.accumulator.is_some() {
                    prefix.rows += self.frame(call.frame, last, &args[last]).end;
                }
                let accumulator = prefix.accumulator.as_mut().unwrap_or(&mut fresh);
                fill(&mut self.sliding(accumulator, call.frame, &args))
            }
        }?;
        Ok(column)
    }

    /// Aggregates the frame of each row in turn. Frames only move forwards, so each row enters the
    /// accumulator once and leaves it at most once.
    fn sliding(
        &self,
        accumulator: &mut Accumulator,
        frame: Frame,
        args: &[Values],
    ) -> impl FnMut(usize) -> Result<Value> {
        let mut last: Option<(Range<usize>, Value)> = None;
        move |position| {
            let new = self.frame(frame, position, &args[position]);
            let old = match &last {
                Some((old, value)) if *old == new => return Ok(value.clone()),
                Some((old, _)) => old.clone(),
                None => 0..0,
            };
            let entering = (old.end.max(new.start)..new.end).map(|row| (row, 1));
            let leaving = (old.start..new.start.min(old.end)).map(|row| (row, -1));
            for (row, weight) in entering.chain(leaving) {
                let own = &args[row][..args[row].len() - frame.arity()];
                with_borrowed(own, |own| accumulator.update(own, weight))?;
            }
            let value = accumulator.value(self.env.context)?;
            last = Some((new, value.clone()));
            Ok(value)
        }
    }

    fn frame(&self, frame: Frame, position: usize, args: &Values) -> Range<usize> {
        let Range { start, end } = self.peers[position];
        let reaching = |arg: usize, is_end| {
            self.rows.partition_point(|(keys, _)| {
                let order = self.window.order[0].order.compare(&keys[0], &args[arg]);
                order.is_lt() || (is_end && order.is_eq())
            })
        };
        frame.around(position, self.len(), |is_end| if is_end { end } else { start }, reaching)
    }
}

/// The order of two rows, each with its sort keys. Only identical rows are equal.
#[inline]
pub fn order(window: &Window, (s, a): (&Values, &Change), (t, b): (&Values, &Change)) -> Ordering {
    compare_keys(&window.order, s, t).then_with(|| {
        let mut orders = window.tiebreak.iter().map(|&c| compare_exactly(&a.row[c], &b.row[c]));
        // Ids may collide, and even a column that nobody reads tells rows apart in a later state.
        orders.find(|order| order.is_ne()).unwrap_or_else(|| a.cmp_exactly(b))
    })
}

/// Whether CONDITIONAL_CHANGE_EVENT counts the step from one value to the next.
pub fn differs(before: &Value, now: &Value) -> bool {
    !before.is_null() && !now.is_null() && compare(before, now).is_ne()
}

/// Arrays over a growing frame can fill memory by themselves, and on a 64-bit machine an item takes
/// more than the engine counts. So they count double.
fn result_bytes(result: &Value) -> u64 {
    value_bytes(result) * if matches!(result, Value::List(_)) { 2 } else { 1 }
}

/// The bucket of a row, from 1. The first buckets take the rows that do not divide evenly.
fn tile(position: usize, len: usize, buckets: u64) -> u64 {
    let (position, len) = (position as u64, len as u64);
    let (size, larger) = (len / buckets, len % buckets);
    match position.checked_sub(larger * (size + 1)) {
        None => position / (size + 1) + 1,
        Some(past) => larger + past / size + 1,
    }
}

/// The position `offset` eligible rows away from `position`.
fn shift(eligible: &[usize], position: usize, offset: i64) -> Option<usize> {
    let from = match offset {
        0 => return Some(position),
        ..0 => eligible.partition_point(|&other| other < position) as i64,
        _ => eligible.partition_point(|&other| other <= position) as i64 - 1,
    };
    eligible.get(usize::try_from(from.checked_add(offset)?).ok()?).copied()
}
