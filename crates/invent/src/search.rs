//! Looks for rows that meet a route's conditions, by mending one that is broken at a time.

use std::borrow::Cow;

use lagline_query::{Datum, Detached, plan::Expr};
use lagline_value::{Row, Value, compare, identical_rows};

use crate::{
    calculator::Calculator,
    plausible::Plausible,
    route::{Content, Group, Route, Scanned},
    rows::Wanted,
    shape::Shapes,
};

/// For one start, besides two for each condition.
const MOVES: usize = 24;
/// A parent table has this many rows before any is used again.
const LEAST_PARENTS: usize = 4;
/// The most rows that are made for one group.
const LARGEST_GROUP: usize = 30;

/// The rows made so far.
pub struct Made<'a> {
    wanted: &'a [Wanted],
    pub rows: Vec<Vec<Row>>,
    effort_left: u64,
}

impl<'a> Made<'a> {
    pub fn new(wanted: &'a [Wanted], effort: u64) -> Self {
        Self { wanted, rows: vec![vec![]; wanted.len()], effort_left: effort }
    }

    pub fn is_spent(&self) -> bool {
        self.effort_left == 0
    }

    /// False, with nothing added, if one of the table's keys would repeat.
    fn add(&mut self, table: usize, row: &[Value]) -> bool {
        let clashes = |other: &Row| {
            let agrees = |&column: &usize| compare(&row[column], &other[column]).is_eq();
            self.wanted[table].keys.iter().any(|key| key.iter().all(agrees))
        };
        let is_free = !self.rows[table].iter().any(clashes);
        self.rows[table].extend(is_free.then(|| row.into()));
        is_free
    }
}

/// Which row a scan gives.
#[derive(Clone, Copy)]
enum Pick {
    /// One of [`Attempt::fresh`].
    Fresh(usize),
    /// One that is stored, or that was made for an earlier route.
    Held(usize),
    Nothing,
}

/// All that a move can change.
#[derive(Clone, Default)]
struct Attempt {
    /// New rows, each with its table.
    fresh: Vec<(usize, Vec<Value>)>,
    picks: Vec<Pick>,
    /// What each group's count reads.
    counts: Vec<usize>,
    values: Vec<Value>,
    /// The conditions that do not hold, and the cells that fail.
    broken: Vec<usize>,
}

/// How a search begins. Each is tried when the one before has come to nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// With rows made earlier for the tables that others refer to, so that they gain children.
    OldParents,
    /// With one new row for each table, however often it is scanned.
    RowPerTable,
    RowPerScan,
}

pub struct Search<'s, 'a> {
    pub route: &'s Route,
    pub calculator: &'s Calculator<'s>,
    shapes: &'s Shapes,
    made: &'s mut Made<'a>,
    now: Attempt,
    /// How many more expressions this move may go into.
    pub fuel: u32,
    /// This is the last start, so a row may even give up its own key.
    pub is_last_start: bool,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(
        route: &'s Route,
        shapes: &'s Shapes,
        calculator: &'s Calculator<'s>,
        made: &'s mut Made<'a>,
    ) -> Self {
        Self {
            route,
            calculator,
            shapes,
            made,
            now: Attempt::default(),
            fuel: 0,
            is_last_start: false,
        }
    }

    /// Adds the rows to those made, if it finds any.
    pub fn run(mut self) -> bool {
        let starts = [Start::OldParents, Start::RowPerTable, Start::RowPerScan];
        let skipped = usize::from(self.calculator.one_in(3));
        let found = starts[skipped..].iter().any(|&start| {
            self.start(start);
            self.mend() && self.keep()
        });
        if found {
            let lively = self.calculator.roll(self.route.groups.len());
            for (index, group) in self.route.groups.iter().enumerate() {
                let spare = if index == lively { self.calculator.roll(3) } else { 0 };
                let is_counted = !group.is_window && self.is_counted(index);
                self.repeat(group, self.now.counts[index] - 1 + if is_counted { 0 } else { spare });
            }
        }
        found
    }

    fn plausible(&self, table: usize) -> Plausible<'s> {
        let pending = self.now.fresh.iter().filter(|(own, _)| *own == table).count();
        let nth = (self.made.rows[table].len() + pending + 1) as i64;
        Plausible { shapes: self.shapes, calculator: self.calculator, nth }
    }

    fn start(&mut self, start: Start) {
        self.now = Attempt { counts: vec![1; self.route.groups.len()], ..Attempt::default() };
        self.is_last_start = start == Start::RowPerScan;
        let mut by_table = vec![None; self.made.rows.len()];
        for (scanned, is_live) in &self.route.scans {
            let pick = match *scanned {
                _ if !is_live => Pick::Nothing,
                Scanned::Stored(ref rows) => Pick::Held(self.calculator.roll(rows.len())),
                Scanned::Made(table) => {
                    let shared = by_table[table].filter(|_| start != Start::RowPerScan);
                    *by_table[table].insert(shared.unwrap_or_else(|| self.first_pick(table, start)))
                }
            };
            self.now.picks.push(pick);
        }
        self.evaluate();
    }

    fn first_pick(&mut self, table: usize, start: Start) -> Pick {
        let held = self.made.rows[table].len();
        if start == Start::OldParents && held >= LEAST_PARENTS && self.shapes.is_parent(table) {
            return Pick::Held(self.calculator.roll(held));
        }
        let row = self.plausible(table).row(table);
        self.now.fresh.push((table, row));
        Pick::Fresh(self.now.fresh.len() - 1)
    }

    /// A move that breaks more than it mends is mostly taken back.
    fn mend(&mut self) -> bool {
        for _ in 0..MOVES + 2 * self.route.conditions.len() {
            let Some(&cell) = self.calculator.pick(&self.now.broken) else { break };
            if self.made.is_spent() {
                break;
            }
            let before = self.now.clone();
            self.mend_cell(cell);
            if self.now.broken.len() > before.broken.len() && !self.calculator.one_in(3) {
                self.now = before;
            }
        }
        self.now.broken.is_empty()
    }

    fn keep(&mut self) -> bool {
        let before: Vec<_> = self.made.rows.iter().map(Vec::len).collect();
        let fresh = &self.now.fresh;
        let is_kept = fresh.iter().enumerate().all(|(at, (table, row))| {
            let is_twin =
                |(own, other): &(usize, Vec<Value>)| own == table && identical_rows(row, other);
            fresh[..at].iter().any(is_twin) || self.made.add(*table, row)
        });
        if !is_kept {
            self.made.rows.iter_mut().zip(before).for_each(|(rows, count)| rows.truncate(count));
        }
        is_kept
    }

    /// Whether a larger group would break a condition.
    fn is_counted(&mut self, group: usize) -> bool {
        let before = self.now.clone();
        self.now.counts[group] += 1;
        self.evaluate();
        !std::mem::replace(&mut self.now, before).broken.is_empty()
    }

    /// Adds rows to a group, each as unlike the last as the keys and the conditions allow.
    fn repeat(&mut self, group: &Group, times: usize) {
        let fresh = self.now.picks[group.scans.clone()].iter().filter_map(|pick| match *pick {
            Pick::Fresh(row) => Some((row, self.now.fresh[row].0)),
            _ => None,
        });
        let Some((row, table)) = fresh.min_by_key(|&(_, it)| self.shapes.is_parent(it)) else {
            return;
        };
        let original = self.now.clone();
        for _ in 0..times {
            let nth = self.made.rows[table].len() as i64 + 1;
            let other = Plausible { nth, ..self.plausible(table) }.row(table);
            for (column, value) in other.into_iter().enumerate() {
                if self.made.is_spent() {
                    break;
                }
                let old = std::mem::replace(&mut self.now.fresh[row].1[column], value);
                self.evaluate();
                let stays =
                    |&key: &usize| compare(&self.now.values[key], &original.values[key]).is_eq();
                if !(self.now.broken.is_empty() && group.keys.iter().all(stays)) {
                    self.now.fresh[row].1[column] = old;
                }
            }
            self.made.add(table, &self.now.fresh[row].1);
        }
        self.now = original;
    }

    fn held(&self, scan: usize) -> &[Row] {
        match &self.route.scans[scan].0 {
            Scanned::Made(table) => &self.made.rows[*table],
            Scanned::Stored(rows) => rows,
        }
    }

    fn evaluate(&mut self) {
        let (mut values, mut broken, mut effort) = (vec![], vec![], 0);
        Detached::new(self.calculator.context).with_env(|env| {
            for (index, cell) in self.route.cells.iter().enumerate() {
                let value = match &cell.content {
                    _ if !(cell.is_live && cell.is_known) => None,
                    &Content::Read { scan, column } => match self.now.picks[scan] {
                        Pick::Fresh(row) => self.now.fresh[row].1.get(column).cloned(),
                        Pick::Held(row) => self.held(scan)[row].get(column).cloned(),
                        Pick::Nothing => None,
                    },
                    Content::Computed(expr) => {
                        effort += expr.size as u64;
                        let value = expr.eval(&values, env).map(Cow::into_owned);
                        broken.extend(value.is_err().then_some(index));
                        value.ok()
                    }
                    &Content::Count(group) => Some(Value::I64(self.now.counts[group] as i64)),
                    Content::Unknown => None,
                };
                values.push(value.unwrap_or(Value::Null));
            }
        });
        let unmet =
            self.route.conditions.iter().filter(|&&it| !matches!(values[it], Value::Bool(true)));
        broken.extend(unmet);
        self.made.effort_left = self.made.effort_left.saturating_sub(effort + values.len() as u64);
        (self.now.values, self.now.broken) = (values, broken);
    }

    /// `None` if it fails.
    pub fn value_of(&self, expr: &Expr) -> Option<Datum> {
        let value = Detached::new(self.calculator.context)
            .with_env(|env| expr.eval(&self.now.values, env).map(Cow::into_owned).ok());
        Some(Datum { value: value?, ty: expr.ty })
    }

    /// How little is lost by changing a cell that is not computed: 0 if it cannot be changed.
    pub fn freedom(&self, content: &Content) -> u8 {
        match *content {
            Content::Read { scan, column } => match self.now.picks[scan] {
                Pick::Fresh(row) if self.shapes.column(self.now.fresh[row].0, column).is_serial => {
                    2
                }
                Pick::Fresh(_) => 3,
                Pick::Held(_) => 1,
                Pick::Nothing => 0,
            },
            Content::Count(_) => 1,
            Content::Computed(_) | Content::Unknown => 0,
        }
    }

    /// Gives a cell that is not computed the value `to`, or else another that is plausible. A row
    /// that is held cannot change, so one that has the value is picked instead.
    pub fn write(&mut self, content: &Content, to: Option<&Datum>) -> Option<()> {
        let dice = self.calculator;
        match *content {
            Content::Read { scan, column } => match self.now.picks[scan] {
                Pick::Fresh(row) => {
                    let table = self.now.fresh[row].0;
                    let field = self.shapes.column(table, column);
                    let value = match to {
                        Some(datum) => dice.convert(datum, field.ty)?.value,
                        None => self.plausible(table).value(field),
                    };
                    let rule = self.made.wanted[table].table.rules.get(column);
                    if value.is_null() && rule.is_some_and(|rule| rule.not_null) {
                        return None;
                    }
                    self.now.fresh[row].1[column] = value;
                }
                Pick::Held(_) => {
                    let rows = self.held(scan);
                    let first = dice.roll(rows.len());
                    let has_it = |&row: &usize| {
                        to.zip(rows[row].get(column))
                            .is_some_and(|(to, it)| compare(it, &to.value).is_eq())
                    };
                    let row = (first..rows.len()).chain(0..first).find(has_it).unwrap_or(first);
                    self.now.picks[scan] = Pick::Held(row);
                }
                Pick::Nothing => return None,
            },
            Content::Count(group) => {
                let count = to.map_or(Some(dice.between(1, 3) as f64), |to| dice.float(to))?;
                self.now.counts[group] = (count.round() as usize).clamp(1, LARGEST_GROUP);
            }
            Content::Computed(_) | Content::Unknown => return None,
        }
        self.evaluate();
        Some(())
    }
}
