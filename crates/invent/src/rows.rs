//! Makes up rows for empty tables, such that they get through the plans that read them.
//!
//! 1. `route` follows one row from the scans to the end of a pipeline, as a list of cells and the
//!    conditions on them.
//! 2. `shape` gathers from every route how each column is read: its JSON paths, casts and literals.
//! 3. `plausible` makes a row of that shape, and `search` changes it until the conditions hold.
//!
//! It is a search and not a proof: a route that stays shut is given up, and the caller finds out
//! what arrives by running the pipeline. The same plans, rows, clock and seed give the same rows.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use lagline_functions::Context;
use lagline_query::{
    Catalog, Dml, FrozenRegion, Query, Source, Table, bind_over_columns,
    plan::{Expr, Plan},
};
use lagline_value::Row;

use crate::{
    calculator::Calculator,
    route::{Route, Supply},
    search::{Made, Search},
    shape::Shapes,
};

/// How many rows are led to the ends of a pipeline, in all and at least to each.
const ROUTES: usize = 16;
const LEAST_ROUTES: usize = 4;
/// A table that no route has needed still gets this many rows.
const SPARE_ROWS: usize = 5;
/// Of a table that has rows, so many are candidates for a join.
const ROWS_CONSIDERED: usize = 1_000;
/// Bounds the whole search, in expression nodes evaluated.
const EFFORT: u64 = 30_000_000;

/// A plan that the rows should get through.
pub struct Consumer<'a> {
    /// The [`Table::id`] under which other consumers read its result.
    pub(crate) id: u64,
    pub(crate) plan: &'a Plan,
    pub(crate) sources: &'a [Source],
    /// Over the plan's columns, if the result is not those.
    pub(crate) outputs: Option<&'a [Expr]>,
    pub(crate) frozen: Option<&'a Expr>,
}

impl<'a> Consumer<'a> {
    /// A refresh would skip a row in the region `frozen`, so none is led there.
    pub fn of_query(id: u64, query: &'a Query, frozen: Option<&'a FrozenRegion>) -> Self {
        let frozen = frozen.map(FrozenRegion::predicate);
        Self { frozen, ..Self::of_plan(id, query.plan(), query.sources()) }
    }

    /// Its result is what it inserts.
    pub fn of_dml(id: u64, dml: &'a Dml) -> Self {
        let outputs = Some(dml.inserted().unwrap_or_default());
        Self { outputs, ..Self::of_plan(id, dml.plan(), dml.sources()) }
    }

    pub(crate) fn of_plan(id: u64, plan: &'a Plan, sources: &'a [Source]) -> Self {
        Self { id, plan, sources, outputs: None, frozen: None }
    }
}

/// A table to make rows for.
pub struct Wanted {
    pub table: Table,
    /// The columns of each declared key. No two rows agree on one.
    pub keys: Vec<Vec<usize>>,
}

/// The rows for each of `wanted`. A consumer comes after those that it reads.
pub fn invent_rows(
    wanted: &[Wanted],
    consumers: &[Consumer],
    catalog: &dyn Catalog,
    seed: u64,
) -> Vec<Vec<Row>> {
    let clock = catalog.context();
    let context = Context::new(clock.zone.clone(), clock.now, seed);
    let calculator = Calculator::new(&context);
    let checks: Vec<_> = wanted.iter().map(|it| bound_checks(&it.table, catalog)).collect();
    let stored = RefCell::new(BTreeMap::<u64, Rc<[Row]>>::new());
    let supply = |source: &Source| {
        let id = source.table.id;
        if let Some(index) = wanted.iter().position(|it| it.table.id == id) {
            return Supply::Made(index, &checks[index][..]);
        }
        if let Some(consumer) = consumers.iter().find(|it| it.id == id) {
            return Supply::Derived(consumer);
        }
        let read = || {
            let snapshot = catalog.snapshot(source);
            let rows = snapshot.iter().flat_map(|snapshot| snapshot.rows());
            rows.take(ROWS_CONSIDERED).map(|(_, row)| row).collect()
        };
        Supply::Stored(Rc::clone(stored.borrow_mut().entry(id).or_insert_with(read)))
    };

    let mut shapes = Shapes::of(wanted.iter().map(|it| &it.table.columns[..]));
    shapes.settle_keys(wanted);
    consumers.iter().for_each(|consumer| shapes.learn(&Route::to(consumer, &supply, 0)));

    let is_read = |it: &Consumer| {
        let others = consumers.iter().filter(|other| other.id != it.id);
        others.flat_map(|other| other.sources).any(|source| source.table.id == it.id)
    };
    let ends = consumers.iter().filter(|it| !is_read(it)).count();
    let mut made = Made::new(wanted, EFFORT);
    let mut reached = vec![];
    for consumer in consumers.iter().rev() {
        if reached.contains(&consumer.id) {
            continue;
        }
        let (share, mut found) = ((ROUTES / ends.max(1)).max(LEAST_ROUTES), 0);
        for turn in 0.. {
            if found == share || turn == ROUTES * (found + 1) || made.is_spent() {
                break;
            }
            let route = Route::to(consumer, &supply, turn);
            if Search::new(&route, &shapes, &calculator, &mut made).run() {
                found += 1;
                reached.extend(route.passed);
            }
        }
    }

    for (index, it) in wanted.iter().enumerate() {
        let route = Route::into_table(index, &it.table.columns, &checks[index]);
        let least = if made.rows[index].is_empty() { SPARE_ROWS } else { 0 };
        for _ in 0..ROUTES {
            if made.rows[index].len() < least {
                Search::new(&route, &shapes, &calculator, &mut made).run();
            }
        }
    }
    made.rows
}

fn bound_checks(table: &Table, catalog: &dyn Catalog) -> Vec<Expr> {
    let bound = table.checks.iter().filter_map(|check| {
        bind_over_columns(&check.condition, &table.columns, catalog, &table.namespace).ok()
    });
    bound.collect()
}
