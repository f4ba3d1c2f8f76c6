//! The running state of one aggregate in one group.

use std::{cmp::Ordering, rc::Rc};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Fingerprint, SortOrder, Type, Value, as_integer, is_json_null, row_bytes};

use super::{
    call::Resolved,
    multiset::{Key, Multiset, order},
    statistics::{Moments, Statistic},
    sum::Sum,
};
use crate::{
    Context,
    call::to_size,
    cast::to_variant,
    error::malformed,
    number::{Exact, Shape},
    output::{array, float, int},
    work::{USUAL_PACE, extent},
};

pub(super) type Finish = fn(&Group) -> Result<Value>;

/// What an aggregate keeps of its rows, and how it makes a result of that.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fold {
    Count,
    CountDistinct,
    /// From the number of rows that are true, and of all rows.
    Truths(fn(i64, i64) -> Value),
    Sum,
    Mean,
    Statistic(Statistic),
    /// The least or greatest row by its last argument. A third argument asks for so many.
    Extreme(Ordering),
    /// Whether a bit is set, from the number of rows that set it, and of all rows.
    Bits(fn(i64, i64) -> bool),
    Hash,
    /// Keeps every row.
    Rows(Finish),
    /// Keeps every first argument; a second is a constant.
    Values(Finish),
    /// The same, with the keys of WITHIN GROUP if it has any.
    Sequence(Finish),
    /// Keeps the one key of WITHIN GROUP; the argument is a constant.
    Percentile(Finish),
}

/// The rows of a group, as a [`Finish`] sees them.
pub(crate) struct Group<'a> {
    rows: &'a Multiset,
    pub(super) call: &'a Resolved,
    pub(super) cx: &'a Context,
}

impl<'a> Group<'a> {
    /// Each row and how often it occurs, ascending.
    pub(super) fn rows(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&'a [Value], u64)> + Clone + use<'a> {
        self.rows.rows()
    }

    /// Each first argument, as often as it occurs, in the order of WITHIN GROUP and then its own.
    pub(super) fn sequence(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_by(|(a, _), (b, _)| {
            let keys = self.call.order.iter().zip(a[1..].iter().zip(&b[1..]));
            keys.fold(Ordering::Equal, |so_far, (&(_, order), (a, b))| {
                so_far.then_with(|| SortOrder::compare(order, a, b))
            })
        });
        rows.into_iter().flat_map(|(row, count)| (0..count).map(move |_| &row[0]))
    }
}

#[derive(Debug, Clone)]
pub struct Accumulator {
    call: Rc<Resolved>,
    /// Under DISTINCT, every row; the state sees one of each.
    seen: Option<Box<Multiset>>,
    /// The rows that the state has been given.
    rows: i64,
    state: State,
}

#[derive(Debug, Clone)]
enum State {
    Nothing,
    Truths(i64),
    Sum(Sum),
    Moments(Box<Moments>),
    /// The best row so far, which is enough when none is ever taken back.
    Best(Ordering, Option<Key>),
    Bits(Box<[i64; 128]>),
    Hash(u64),
    Rows(Multiset),
}

impl Accumulator {
    pub(super) fn new(call: Rc<Resolved>, retractable: bool) -> Self {
        let state = match call.fold {
            Fold::Count | Fold::CountDistinct => State::Nothing,
            Fold::Truths(_) => State::Truths(0),
            Fold::Sum | Fold::Mean => State::Sum(Sum::default()),
            Fold::Statistic(_) => State::Moments(Box::default()),
            // DISTINCT takes a row back when a twin with a lesser spelling arrives.
            Fold::Extreme(side) if !retractable && !call.distinct && call.parameters.len() < 3 => {
                State::Best(side, None)
            }
            Fold::Bits(_) => State::Bits(Box::new([0; 128])),
            Fold::Hash => State::Hash(0),
            Fold::Extreme(_)
            | Fold::Rows(_)
            | Fold::Values(_)
            | Fold::Sequence(_)
            | Fold::Percentile(_) => State::Rows(Multiset::default()),
        };
        Self { seen: call.distinct.then(Box::default), rows: 0, state, call }
    }

    /// Adds a row `weight` times, or takes it back if that is negative. `args` are the arguments,
    /// then the keys of WITHIN GROUP. A row with a NULL where a value is needed is skipped.
    #[inline]
    pub fn update(&mut self, args: &[&Value], weight: i64) -> Result<()> {
        let call = &*self.call;
        if args.len() != call.parameters.len() + call.order.len() {
            return Err(malformed("a value for each argument and key"));
        }
        let is_null =
            |arg: &&Value| matches!(arg, Value::Null) || call.skips_json_null && is_json_null(arg);
        if weight == 0 || args[call.required.clone()].iter().any(is_null) {
            return Ok(());
        }
        let row = call.kept.iter().map(|&i| args[i]);
        if self.seen.is_some() {
            let row = Key::of(row);
            return self.update_distinct(row, weight);
        }
        self.rows += weight;
        self.state.add(row, weight)
    }

    fn update_distinct(&mut self, row: Key, weight: i64) -> Result<()> {
        let Self { call, seen: Some(seen), rows, state } = self else { return Ok(()) };
        let mut types = call.parameters.iter().chain(call.order.iter().map(|(ty, _)| ty));
        let twinned = row.may_have_twin(types.any(|&ty| ty == Type::Variant));
        if !twinned && matches!(state, State::Nothing) {
            *rows += seen.add(row, weight);
            return Ok(());
        }
        let before = twinned.then(|| seen.representative(&row));
        let change = seen.add(row.clone(), weight);
        if change == 0 {
            return Ok(());
        }
        let changes = match before {
            Some(before) => [(before, -1), (seen.representative(&row), 1)],
            None => [(Some(row), change), (None, 0)],
        };
        for (row, weight) in changes {
            if let Some(row) = row {
                *rows += weight;
                state.add(row.values().iter(), weight)?;
            }
        }
        Ok(())
    }

    /// The result for the rows present. A sum that is out of range fails here, not on the way.
    pub fn value(&self, cx: &Context) -> Result<Value> {
        if let State::Rows(rows) = &self.state
            && !matches!((self.call.fold, &self.call.setting), (Fold::Extreme(_), Value::Null))
        {
            cx.budget.spend(rows.bytes())?;
        }
        self.finish(cx).inspect(|value| cx.budget.charge(USUAL_PACE * extent(value)))
    }

    fn finish(&self, cx: &Context) -> Result<Value> {
        let (call, rows) = (&*self.call, self.rows);
        match (call.fold, &self.state) {
            (Fold::Count | Fold::CountDistinct, _) => Ok(Value::I64(rows)),
            (Fold::Truths(finish), &State::Truths(truths)) => Ok(finish(truths, rows)),
            (Fold::Hash, State::Hash(hash)) => int(hash.cast_signed()),
            (
                Fold::Rows(finish)
                | Fold::Values(finish)
                | Fold::Sequence(finish)
                | Fold::Percentile(finish),
                State::Rows(rows),
            ) => finish(&Group { rows, call, cx }),
            (Fold::Extreme(side), State::Rows(rows)) => extremes(&Group { rows, call, cx }, side),
            _ if rows <= 0 => Ok(Value::Null),
            (_, State::Best(_, best)) => Ok(chosen(best.as_ref().map(Key::values))),
            (Fold::Sum, State::Sum(sum)) => quotient(sum, 1, call),
            (Fold::Mean, State::Sum(sum)) => quotient(sum, rows, call),
            (Fold::Statistic(statistic), State::Moments(moments)) => {
                moments.value(statistic, rows, call.parameters[0])
            }
            (Fold::Bits(is_set), State::Bits(counts)) => {
                let bits =
                    counts.iter().rfold(0, |bits, &n| bits << 1 | i128::from(is_set(n, rows)));
                Exact::whole(bits).value()
            }
            _ => Err(Diagnostic::internal("an aggregate's state does not match its function")),
        }
    }

    /// An estimate of the memory held, the same on every platform.
    pub fn bytes(&self) -> u64 {
        const INLINE: u64 = 80;
        let state = match &self.state {
            State::Nothing | State::Truths(_) | State::Hash(_) | State::Best(_, None) => 0,
            State::Sum(sum) => sum.bytes(),
            State::Moments(moments) => moments.bytes(),
            State::Best(_, Some(best)) => row_bytes(best.values()),
            State::Bits(counts) => 8 * counts.len() as u64,
            State::Rows(rows) => rows.bytes(),
        };
        INLINE + state + self.seen.as_ref().map_or(0, |seen| seen.bytes())
    }
}

impl State {
    #[inline]
    fn add<'a>(
        &mut self,
        mut row: impl ExactSizeIterator<Item = &'a Value> + Clone,
        weight: i64,
    ) -> Result<()> {
        let missing = || malformed("an argument");
        match self {
            Self::Nothing => {}
            Self::Truths(truths) => {
                *truths += if matches!(row.next(), Some(Value::Bool(true))) { weight } else { 0 };
            }
            Self::Sum(sum) => sum.add(row.next().ok_or_else(missing)?, weight)?,
            Self::Moments(moments) => {
                moments.add(row.next().ok_or_else(missing)?, row.next(), weight)?
            }
            Self::Best(side, best) => {
                if best
                    .as_ref()
                    .is_none_or(|best| order(row.clone(), best.values().iter()) == *side)
                {
                    *best = Some(Key::of(row));
                }
            }
            Self::Bits(counts) => {
                let bits = row.next().and_then(as_integer).ok_or_else(missing)?;
                (0..)
                    .zip(counts.iter_mut())
                    .for_each(|(i, n)| *n += (bits >> i & 1) as i64 * weight);
            }
            Self::Hash(hash) => {
                *hash =
                    hash.wrapping_add(Fingerprint::of(row).0.wrapping_mul(weight.cast_unsigned()));
            }
            Self::Rows(rows) => _ = rows.add(Key::of(row), weight),
        }
        Ok(())
    }
}

/// The sum divided by `n`, in the type of the call.
fn quotient(sum: &Sum, n: i64, call: &Resolved) -> Result<Value> {
    let Some((input, output)) = Shape::of(call.parameters[0]).zip(Shape::of(call.returns)) else {
        return float(sum.float_over(n));
    };
    match sum.narrow_units().map(|units| Exact { units, scale: input.scale }) {
        Some(total) if n == 1 && input.scale == output.scale => total,
        // A window's mean is cut off after its three more decimals, and not rounded.
        total if call.windowed => {
            let shift = 10_i128.pow((output.scale - input.scale).into());
            match total.and_then(|total| total.units.checked_mul(shift)) {
                Some(units) => Exact { units: units / i128::from(n), scale: output.scale },
                None => Exact::narrowed(&(sum.units() * shift / n), output.scale)?,
            }
        }
        Some(total) => total.divided_by(Exact::whole(n.into()), output.scale)?,
        None => Exact::ratio(sum.units(), input.scale, n.into(), output.scale)?,
    }
    .value()
}

/// An extreme row is its key and then its value, or one value that is both.
fn chosen(row: Option<&[Value]>) -> Value {
    row.and_then(<[Value]>::last).cloned().unwrap_or(Value::Null)
}

fn extremes(group: &Group, side: Ordering) -> Result<Value> {
    let mut rows = group.rows();
    let mut best_first =
        std::iter::from_fn(|| if side.is_lt() { rows.next() } else { rows.next_back() });
    let Value::I64(wanted) = group.call.setting else {
        return Ok(chosen(best_first.next().map(|(row, _)| row)));
    };
    let values = best_first.flat_map(|(row, count)| (0..count).map(move |_| chosen(Some(row))));
    let ty = group.call.parameters[0];
    let variants = values.take(to_size(wanted)).map(|value| to_variant(&value, ty));
    array(variants.collect::<Result<Vec<_>>>()?)
}
