//! Which rows of a partition a change can alter, and which rows it takes to compute those.
//!
//! A row's results depend on a range of its neighbours. Those ranges only move forwards from row to
//! row, so the rows whose range holds a change are found by bisection.

use std::{borrow::Cow, collections::VecDeque, ops::Range};

use lagline_value::Value;

use super::partition::Partition;
use crate::{
    eval::{Values, eval_all},
    operators::{Change, ordering::compare_keys},
    plan::{Bound, Expr, Frame, Window, WindowCall, WindowFunction},
    run::Env,
};

/// A change, with the position of the row that it removes or goes in front of.
pub struct Place<'a> {
    pub position: usize,
    pub change: &'a Change,
}

/// Some neighbouring rows, before the changes and after them.
pub struct Stretch {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Stretch {
    pub fn whole(len: usize, places: &[Place]) -> Self {
        let grown: i64 = places.iter().map(|place| place.change.weight).sum();
        Self { old: 0..len, new: 0..len.saturating_add_signed(grown as isize) }
    }
}

/// A partition's rows in order, read only where they are asked about.
pub struct Reach<'a> {
    pub rows: &'a VecDeque<Change>,
    window: &'a Window,
    pub env: &'a Env<'a>,
}

/// A call that looks no further than the `count`th row that it may pick.
struct Search {
    backwards: bool,
    count: usize,
    ignore_nulls: bool,
}

impl<'a> Reach<'a> {
    pub fn new<'p: 'a>(rows: &'a VecDeque<Change>, changes: &Partition<'p>) -> Self {
        Self { rows, window: changes.window, env: changes.env }
    }

    /// In order. No row outside them has other results once the changes are made.
    pub fn stretches(&self, places: &[Place]) -> Vec<Stretch> {
        use WindowFunction::{Rank, RowNumber};
        let (len, calls) = (self.rows.len(), &self.window.calls);
        let numbers_rows = calls.iter().any(|call| matches!(call.function, RowNumber | Rank));
        let longest_search = len / places.len().max(1);

        // Each range, and the rows gained ahead of it.
        let mut ranges: Vec<(Range<usize>, isize)> = vec![];
        let mut gained = 0;
        for together in places.chunk_by(|a, b| a.position == b.position) {
            let position = together[0].position;
            let altered = calls.iter().map(|call| self.altered(call, position, longest_search));
            let mut range = altered.fold(position..len.min(position + 1), hull);
            let mut ahead = gained;
            while let Some((last, before)) =
                ranges.pop_if(|(last, _)| last.end >= range.start || (numbers_rows && ahead != 0))
            {
                (range, ahead) = (hull(last, range), before);
            }
            ranges.push((range, ahead));
            gained += together.iter().map(|place| place.change.weight as isize).sum::<isize>();
        }
        if let Some((last, _)) = ranges.last_mut().filter(|_| numbers_rows && gained != 0) {
            last.end = len;
        }
        let behind = ranges.iter().skip(1).map(|&(_, ahead)| ahead).chain([gained]);
        let stretches = ranges.iter().zip(behind).map(|((old, ahead), behind)| Stretch {
            old: old.clone(),
            new: old.start.saturating_add_signed(*ahead)..old.end.saturating_add_signed(behind),
        });
        stretches.collect()
    }

    /// The rows that it takes to compute those in `range`, beside a prefix for each call.
    pub fn context(&self, range: &Range<usize>) -> Range<usize> {
        let needed = self.window.calls.iter().map(|call| {
            let (first, last) = (self.frame(call, range.start), self.frame(call, range.end - 1));
            if let Some(index) = first_value(call) {
                let end = last.end.min(index.saturating_add(1));
                return if index < range.start { range.clone() } else { 0..end };
            }
            match search(call) {
                Some(search @ Search { backwards: true, .. }) => {
                    self.find(call, &search, &mut (0..first.end).rev()).unwrap_or(0)..last.end
                }
                Some(search) => {
                    let found = self.find(call, &search, &mut (last.start..last.end));
                    first.start..found.map_or(last.end, |position| position + 1)
                }
                None if runs_from_start(call) => first.end..last.end,
                None => first.start..last.end,
            }
        });
        needed.fold(range.clone(), hull)
    }

    /// The position from which the filter above drops every row.
    pub fn end_of_top(&self) -> usize {
        let len = self.rows.len();
        let Some(top) = self.window.top else { return len };
        let after_peers = |position| self.first_from(position, &|i| !self.are_peers(position, i));
        match (&self.window.calls[top.call].function, top.ranks.min(len)) {
            (WindowFunction::RowNumber, ranks) | (_, ranks @ 0) => ranks,
            (WindowFunction::Rank, ranks) => after_peers(ranks - 1),
            (_, ranks) => (0..ranks).fold(0, |end, _| after_peers(end)),
        }
    }

    /// The rows whose result of `call` a change at `position` may alter, their numbering aside.
    fn altered(&self, call: &WindowCall, position: usize, longest_search: usize) -> Range<usize> {
        if first_value(call).is_some_and(|index| index < position) {
            return position..position;
        }
        let frame = |i| self.frame(call, i);
        let mut start = self.first_from(0, &|i| frame(i).end.max(i + 1) >= position);
        let mut end = self.first_from(position, &|i| frame(i).start.min(i) > position);
        match search(call) {
            Some(search @ Search { backwards: true, .. }) => {
                let after = &mut (position + 1..self.rows.len()).take(longest_search);
                if let Some(found) = self.find(call, &search, after) {
                    end = self.first_from(position, &|i| frame(i).end > found);
                }
            }
            Some(search) => {
                let before = &mut (0..position).rev().take(longest_search);
                if let Some(found) = self.find(call, &search, before) {
                    start = self.first_from(0, &|i| frame(i).start > found);
                }
            }
            None => {}
        }
        start..end
    }

    /// The rows that `call` may read for the one at `position`.
    fn frame(&self, call: &WindowCall, position: usize) -> Range<usize> {
        let peers = |is_end| match is_end {
            true => self.first_from(position, &|i| !self.are_peers(position, i)),
            false => self.first_from(0, &|i| i >= position || self.are_peers(position, i)),
        };
        let reaching = |arg: usize, is_end: bool| {
            let (key, bound) = (&self.window.order[0], self.value(&call.args[arg], position));
            self.first_from(0, &|i| {
                let order = key.order.compare(&self.value(&key.expr, i), &bound);
                order.is_gt() || (!is_end && order.is_eq())
            })
        };
        neighbours(call).around(position, self.rows.len(), peers, reaching)
    }

    /// Where a search along `positions` ends, if it does.
    fn find(
        &self,
        call: &WindowCall,
        search: &Search,
        positions: &mut dyn Iterator<Item = usize>,
    ) -> Option<usize> {
        let is_skipped = |i| search.ignore_nulls && self.value(&call.args[0], i).is_null();
        positions.filter(|&position| !is_skipped(position)).nth(search.count - 1)
    }

    /// The first position from `start` on that passes `test`, as all after it must, or else the end.
    pub fn first_from(&self, mut start: usize, test: &dyn Fn(usize) -> bool) -> usize {
        let mut end = self.rows.len();
        while start < end {
            let middle = start.midpoint(end);
            if test(middle) { end = middle } else { start = middle + 1 }
        }
        start
    }

    pub fn are_peers(&self, a: usize, b: usize) -> bool {
        compare_keys(&self.window.order, &self.keys(a), &self.keys(b)).is_eq()
    }

    /// They were computed once before, when the row came, so they cannot fail now.
    pub fn keys(&self, position: usize) -> Values<'a> {
        let keys = self.window.order.iter().map(|key| &key.expr);
        let row = &self.rows[position].row;
        self.env.run.budget().aside(|| eval_all(keys, row, self.env)).unwrap_or_default()
    }

    /// NULL if it fails. That can only be on a new row, which fails again when it is computed.
    pub fn value<'e>(&'e self, expr: &'e Expr, position: usize) -> Cow<'e, Value> {
        let row = &self.rows[position].row;
        self.env.run.budget().aside(|| expr.eval(row, self.env)).unwrap_or(Cow::Owned(Value::Null))
    }
}

/// The rows on which the result of `call` depends, leaving aside how many come before them.
fn neighbours(call: &WindowCall) -> Frame {
    use Bound::{Peers, Rows, Unbounded};
    use WindowFunction as F;
    let (start, end) = match call.function {
        F::Rank | F::DenseRank if call.frame.counts_rows() => (Unbounded, Unbounded),
        F::PercentRank | F::CumeDist | F::Ntile(_) => (Unbounded, Unbounded),
        F::RowNumber => (Rows(0), Rows(0)),
        F::Rank => (Peers, Peers),
        F::DenseRank | F::TrueEvents | F::ChangeEvents => (Unbounded, Rows(0)),
        F::Shift { offset: ..0, .. } => (Unbounded, Rows(0)),
        F::Shift { .. } => (Rows(0), Unbounded),
        F::Nth { .. } | F::Aggregate(_) => return call.frame,
    };
    Frame { start, end }
}

/// Whether all that `call` needs of the earlier rows can be summed up in a prefix.
pub fn runs_from_start(call: &WindowCall) -> bool {
    let Frame { start, end } = neighbours(call);
    let picks = matches!(call.function, WindowFunction::Nth { .. } | WindowFunction::Shift { .. });
    start == Bound::Unbounded && end != Bound::Unbounded && !picks
}

/// The position of the row that `call` picks, if that is the same for every row after it.
pub fn first_value(call: &WindowCall) -> Option<usize> {
    let WindowFunction::Nth { index, from_last: false, ignore_nulls: false } = call.function else {
        return None;
    };
    (call.frame.start == Bound::Unbounded && !call.frame.slides()).then_some(index)
}

/// How `call` searches outwards from the current row, which it counts too.
fn search(call: &WindowCall) -> Option<Search> {
    let (backwards, passed, ignore_nulls) = match call.function {
        WindowFunction::Shift { offset, ignore_nulls } => {
            (offset < 0, offset.unsigned_abs().try_into().unwrap_or(usize::MAX), ignore_nulls)
        }
        WindowFunction::Nth { index, from_last, ignore_nulls } if !call.frame.slides() => {
            let origin = if from_last { call.frame.end } else { call.frame.start };
            (origin != Bound::Unbounded).then_some((from_last, index, ignore_nulls))?
        }
        _ => return None,
    };
    Some(Search { backwards, count: passed.saturating_add(1), ignore_nulls })
}

fn hull(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}
