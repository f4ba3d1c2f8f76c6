//! A filter that reads the clock, so that rows cross it without changing.
//!
//! d(filter R) = filter_then(removals) + filter_now(additions) + (filter_now - filter_then)(the rest)
//!
//! It keeps its whole input. Where a clock term is compared with an expression of the row, the rows
//! are indexed by that expression, and only those between the term's old and new value are read.
//! So it is with the time between a row and the clock: see [`Elapsed`].

use std::{cmp::Ordering, collections::BTreeMap};

use lagline_diagnostic::Result;
use lagline_functions::Context;
use lagline_value::{Row, Value, compare, integer};

use super::{
    Buffer, Change, Flow, Node, Sink, blame, dataflow, elapsed::Elapsed, filter::objection,
    index::Bag,
};
use crate::{
    plan::{Expr, Plan, Traits},
    run::Env,
};

/// A first run, to which every row is an addition.
pub(super) fn rows(mut node: Node, predicate: &Expr, env: &Env, sink: Sink) -> Flow {
    let input = node.input(0).buffered(env)?;
    let (mut state, mut out) = (State::new(predicate, env.context), Buffer::new(node.plan, env));
    state.step(node.plan, predicate, &input, env, &mut out)?;
    node.keep(dataflow::State::ClockFilter(state));
    out.into_changes().into_iter().try_for_each(sink)
}

#[derive(Debug)]
pub struct State(Vec<Term>);

/// A part of the predicate that holds the clock.
#[derive(Debug)]
struct Term {
    clock: Expr,
    /// What `clock` is compared with, if it is a clock term in a plain comparison.
    subject: Option<Expr>,
    /// Set if `clock` is a whole comparison, and `subject` the row's part of it.
    elapsed: Option<Elapsed>,
    rows: BTreeMap<Place, Bag>,
}

/// A row's place in a term's index: its subject's value, or `Anywhere` if that is not known.
#[derive(Debug)]
enum Place {
    At(Value),
    Anywhere,
}

/// The places, `from..=to`, whose rows a move of the clock may have carried across.
struct Sweep(Option<(Place, Place)>);

impl State {
    fn new(predicate: &Expr, context: &Context) -> Self {
        let mut terms = Vec::new();
        collect_terms(predicate, context, &mut terms);
        Self(terms)
    }

    pub fn step(
        &mut self,
        plan: &Plan,
        predicate: &Expr,
        changes: &Buffer,
        env: &Env,
        out: &mut Buffer,
    ) -> Result<()> {
        let then = Env { context: env.run.previous.map_or(env.context, |(_, then)| then), ..*env };
        let (old, new) = (predicate.settled(&then), predicate.settled(env));
        let held = |row: &Row| blame(old.holds(row, &then), plan, row, env);
        let holds = |row: &Row| blame(new.holds(row, env), plan, row, env);

        let mut dropped = Vec::new();
        for change in changes.iter() {
            let (predicate, at) = if change.is_addition() { (&new, env) } else { (&old, &then) };
            match blame(objection(predicate, &change.row, at), plan, &change.row, env)? {
                None => out.push(change.clone())?,
                Some(reason) if env.run.is_traced() => dropped.push((change.clone(), reason)),
                Some(_) => {}
            }
            env.run.grow_state(change.state_bytes(changes.owns_rows()))?;
        }
        env.run.trace(|trace| trace.dropped_changes(&plan.inputs[0], dropped));

        changes.iter().filter(|c| !c.is_addition()).for_each(|change| self.apply(change, env));
        for row in self.swept(&then, env) {
            env.run.count_read(1);
            let weight = i64::from(holds(&row.row)?) - i64::from(held(&row.row)?);
            if weight != 0 {
                out.push(Change { weight, ..row })?;
            }
        }
        changes.iter().filter(|c| c.is_addition()).for_each(|change| self.apply(change, env));
        Ok(())
    }

    fn apply(&mut self, change: &Change, env: &Env) {
        for term in &mut self.0 {
            let Some(place) = term.place_of(&change.row, env) else { continue };
            match term.rows.get_mut(&place) {
                Some(bag) => {
                    bag.apply(change, ());
                    if bag.is_empty() {
                        term.rows.remove(&place);
                    }
                }
                None => term.rows.entry(place).or_default().apply(change, ()),
            }
        }
    }

    /// The kept rows for which some term may have changed its answer, each once.
    fn swept(&mut self, then: &Env, now: &Env) -> Vec<Change> {
        let sweeps: Vec<_> = self.0.iter().map(|term| term.sweep(then, now)).collect();
        let mut swept = Vec::new();
        let mut unordered_from = None;
        for (position, sweep) in sweeps.iter().enumerate() {
            let (earlier, [term, ..]) = self.0.split_at_mut(position) else { break };
            if term.elapsed.is_some() && sweep.0.is_some() {
                unordered_from.get_or_insert(swept.len());
            }
            let seen = |row: &Row| {
                let mut earlier = earlier.iter().zip(&sweeps);
                earlier
                    .any(|(term, sweep)| term.place_of(row, now).is_some_and(|p| sweep.holds(&p)))
            };
            let mut take = |bag: &mut Bag| {
                swept.extend(bag.rows().iter().map(|(c, ())| c).filter(|c| !seen(&c.row)).cloned());
            };
            if let Sweep(Some((from, to))) = sweep {
                if from <= to {
                    term.rows.range_mut(from..=to).for_each(|(_, bag)| take(bag));
                }
                if *to != Place::Anywhere {
                    term.rows.get_mut(&Place::Anywhere).map(take);
                }
            }
        }
        // An elapsed time gives its rows in the order that they would have without its index.
        if let Some(from) = unordered_from {
            swept[from..].sort_by(Change::cmp_exactly);
        }
        swept
    }
}

impl Term {
    /// `None` for a NULL subject, which no clock can make a comparison true of.
    fn place_of(&self, row: &Row, env: &Env) -> Option<Place> {
        match self.subject.as_ref().map(|subject| subject.eval(row, env)) {
            Some(Ok(value)) => (!value.is_null()).then(|| Place::At(value.into_owned())),
            _ => Some(Place::Anywhere),
        }
    }

    fn sweep(&self, then: &Env, now: &Env) -> Sweep {
        if !self.clock.clock_moved(then.context, now.context) {
            return Sweep(None);
        }
        // FALSE is the least of all values.
        let everywhere = (Place::At(Value::Bool(false)), Place::Anywhere);
        Sweep(Some(self.crossed(then.context, now.context).unwrap_or(everywhere)))
    }

    fn crossed(&self, then: &Context, now: &Context) -> Option<(Place, Place)> {
        if let Some(elapsed) = &self.elapsed {
            let (from, to) = elapsed.crossing(then, now)?;
            return Some((Place::At(integer(from)), Place::At(integer(to))));
        }
        let place = |context| {
            let value = self.subject.as_ref().and_then(|_| self.clock.value_at(context));
            value.filter(|value| !value.is_null()).map(Place::At)
        };
        let (a, b) = (place(then)?, place(now)?);
        Some(if a <= b { (a, b) } else { (b, a) })
    }
}

impl Sweep {
    fn holds(&self, place: &Place) -> bool {
        self.0
            .as_ref()
            .is_some_and(|(from, to)| *place == Place::Anywhere || (from <= place && place <= to))
    }
}

fn collect_terms(expr: &Expr, context: &Context, terms: &mut Vec<Term>) {
    if !expr.has(Traits::CLOCK) {
        return;
    }
    let term = |clock: &Expr, subject: Option<&Expr>| Term {
        clock: clock.clone(),
        subject: subject.cloned(),
        elapsed: None,
        rows: BTreeMap::new(),
    };
    if let Some((elapsed, subject)) = Elapsed::of(expr, context) {
        return terms.push(Term { elapsed: Some(elapsed), ..term(expr, Some(&subject)) });
    }
    match expr.as_bound() {
        Some((subject, _, bound))
            if bound.is_clock_term() && !subject.has(Traits::CLOCK | Traits::PREVIOUS) =>
        {
            terms.push(term(bound, Some(subject)));
        }
        _ if expr.is_clock_term() || expr.body().is_some_and(|body| body.has(Traits::CLOCK)) => {
            terms.push(term(expr, None))
        }
        _ => expr.args.iter().for_each(|arg| collect_terms(arg, context, terms)),
    }
}

impl Ord for Place {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::At(a), Self::At(b)) => compare(a, b),
            _ => matches!(self, Self::Anywhere).cmp(&matches!(other, Self::Anywhere)),
        }
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Place {}
