//! The operators, one to a file, each opening with its delta rule.
//!
//! A plan runs in one of two ways. [`rows`] streams the whole result through the operators.
//! [`Dataflow::step`] sends them changes, against the state they kept from the step before; the
//! first step sees every row as an addition.

mod aggregate;
mod as_of;
mod change;
mod clock_filter;
mod filter;
mod flatten;
mod index;
mod join;
mod ordering;
mod origins;
mod project;
mod recursive;
mod scan;
mod subquery;
mod window;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Fingerprint, Row};

use self::change::Buffer;
pub use self::{
    change::{Change, Exact},
    origins::{Passage, Role, Tracer, Witness},
    scan::partitions_to_read,
    subquery::{Memo, answer},
};
use crate::{
    plan::{Op, Plan, Traits},
    run::Env,
    trace::{Edit, Pass, Sample},
};

/// Why a stream of rows ended early.
pub enum Halt {
    /// The consumer has all the rows it wants.
    Enough,
    Failed(Diagnostic),
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}

type Flow = Result<(), Halt>;
type Sink<'a> = &'a mut dyn FnMut(Change) -> Flow;

/// Fails at once if the plan is bound to meet the row limit, as a runaway cross join is. Gives the
/// number of rows that it has at the least.
pub fn check_size(plan: &Plan, env: &Env) -> Result<u64> {
    if matches!(plan.op, Op::Limit { .. }) {
        return Ok(0);
    }
    let mut product: u64 = 1;
    for input in &plan.inputs {
        product = product.saturating_mul(check_size(input, env)?);
    }
    let least = match &plan.op {
        &Op::Generate(rows) => rows,
        Op::Scan(scan) if scan.required.is_empty() => env.run.snapshot(scan.source).row_count(),
        Op::Project(_) => product,
        Op::Join(join) if join.keys.is_empty() && join.residual.is_none() => product,
        _ => 0,
    };
    env.run.check_rows(least).map(|()| least).map_err(|error| error.at(plan.span))
}

/// The whole result of `plan`.
pub fn collect(plan: &Plan, env: &Env) -> Result<Vec<Change>> {
    Ok(buffered(plan, env)?.into_changes())
}

/// Calls `visit` on each row of the result.
pub fn each(plan: &Plan, env: &Env, visit: &mut dyn FnMut(Change) -> Result<()>) -> Result<()> {
    finished(rows(plan, env, &mut |row| Ok(visit(row)?)))
}

fn buffered<'a>(plan: &Plan, env: &Env<'a>) -> Result<Buffer<'a>> {
    let mut buffer = Buffer::new(plan, env);
    each(plan, env, &mut |row| buffer.push(row))?;
    Ok(buffer)
}

fn finished(flow: Flow) -> Result<()> {
    match flow {
        Err(Halt::Failed(error)) => Err(error),
        _ => Ok(()),
    }
}

/// Streams the result of `plan` into `sink`.
fn rows(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    let mut sample = env.run.is_traced().then(|| Sample::of(&plan.columns, []));
    if let Some(witness) = &env.run.witness {
        witness.begin(plan, env)?;
    }
    let flow = dispatch(plan, env, &mut |change| {
        env.run.count_processed(1).map_err(|error| error.at(plan.span))?;
        if let Some(sample) = &mut sample {
            sample.push(Edit::Added(Row::clone(&change.row)));
        }
        if let Some(witness) = &env.run.witness {
            witness.see(plan, &change, env)?;
        }
        sink(change)
    });
    let failed = matches!(flow, Err(Halt::Failed(_)));
    if let Some(sample) = sample.filter(|sample| !failed || sample.total() > 0) {
        let pass = if failed { Pass::Stopped } else { Pass::Rows };
        env.run.trace(|trace| trace.operator(plan, sample, pass, env.run));
    }
    flow
}

fn dispatch(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    match &plan.op {
        Op::Scan(scan) => scan::rows(scan, &scan.required, env, sink),
        Op::Rows(_) | Op::Values(_) | Op::Generate(_) => scan::constants(plan, env, sink),
        Op::Filter(_) | Op::Frozen { .. } => filter::rows(plan, env, sink),
        Op::Project(exprs) => project::rows(plan, exprs, env, sink),
        Op::Identify => project::identify(plan, env, sink),
        Op::Join(join) => join::rows(plan, join, env, sink),
        Op::AsOf(as_of) => as_of::rows(plan, as_of, env, sink),
        Op::Lateral(lateral) => subquery::lateral(plan, lateral, env, sink),
        Op::Lookup(keys) => subquery::lookup(plan, keys, env, sink),
        Op::Aggregate(aggregate) => aggregate::rows(plan, aggregate, env, sink),
        Op::Window(window) => window::rows(plan, window, env, sink),
        Op::Flatten(flatten) => flatten::rows(plan, flatten, env, sink),
        Op::Union => plan.inputs.iter().enumerate().try_for_each(|(branch, input)| {
            rows(input, env, &mut |change| sink(change.in_branch(branch)))
        }),
        Op::Recursive => recursive::rows(plan, env, sink),
        Op::Shared(body) => subquery::shared(body, env, sink),
        Op::WorkingTable => env.working_table.iter().cloned().try_for_each(sink),
        Op::Sort(keys) => ordering::sort(plan, keys, env, sink),
        &Op::Limit { limit, offset } => ordering::limit(plan, limit, offset, env, sink),
        &Op::Sample(sample) => ordering::sample(plan, sample, env, sink),
        Op::Marked(_) => rows(&plan.inputs[0], env, sink),
    }
}

/// If `result` failed on `row` of `input`, shows that row in the trace.
pub fn blame<T>(result: Result<T>, input: &Plan, row: &Row, env: &Env) -> Result<T> {
    result.inspect_err(|_| env.run.trace(|trace| trace.offender(&input.columns, row)))
}

/// The state of a plan's operators, in a tree of the same shape.
#[derive(Debug)]
pub struct Dataflow {
    state: State,
    inputs: Vec<Dataflow>,
}

#[derive(Debug)]
enum State {
    None,
    ClockFilter(clock_filter::State),
    Join(Box<join::State>),
    Aggregate(aggregate::Groups),
    Window(window::State),
}

impl Dataflow {
    pub fn new(plan: &Plan) -> Self {
        let state = match &plan.op {
            Op::Filter(predicate) if predicate.has(Traits::CLOCK) => {
                State::ClockFilter(clock_filter::State::new(predicate))
            }
            Op::Join(_) => State::Join(Box::default()),
            Op::Aggregate(aggregate) => State::Aggregate(aggregate::Groups::new(aggregate, true)),
            Op::Window(_) => State::Window(window::State::default()),
            _ => State::None,
        };
        Self { state, inputs: plan.inputs.iter().map(Self::new).collect() }
    }

    /// The net change in the result of `plan`. After an error the state is of no further use.
    pub fn step(&mut self, plan: &Plan, env: &Env) -> Result<Vec<Change>> {
        Ok(self.delta(plan, env)?.into_changes())
    }

    fn delta<'a>(&mut self, plan: &Plan, env: &Env<'a>) -> Result<Buffer<'a>> {
        let mut inputs = Vec::with_capacity(plan.inputs.len());
        for (state, input) in self.inputs.iter_mut().zip(&plan.inputs) {
            inputs.push(state.delta(input, env)?);
        }
        let mut out = Buffer::new(plan, env);
        self.apply(plan, &inputs, env, &mut out).map_err(|error| error.at(plan.span))?;
        // Before the next operator evaluates anything, so that it never meets a row that is in
        // neither the old result nor the new one.
        out.consolidate();
        env.run.count_processed(out.len())?;
        if env.run.is_traced() {
            let pass = if env.run.previous.is_some() { Pass::Changes } else { Pass::Rows };
            let sample = Sample::of_changes(&plan.columns, &out);
            env.run.trace(|trace| trace.operator(plan, sample, pass, env.run));
        }
        Ok(out)
    }

    #[inline(never)]
    fn apply(&mut self, plan: &Plan, inputs: &[Buffer], env: &Env, out: &mut Buffer) -> Result<()> {
        match (&plan.op, &mut self.state) {
            (Op::Scan(scan), _) => scan::step(scan, env, out),
            (Op::Rows(_) | Op::Values(_), _) if env.run.previous.is_some() => Ok(()),
            (Op::Rows(_) | Op::Values(_), _) => {
                finished(scan::constants(plan, env, &mut |change| Ok(out.push(change)?)))
            }
            (Op::Filter(predicate), State::ClockFilter(state)) => {
                state.step(plan, predicate, &inputs[0], env, out)
            }
            (Op::Filter(_) | Op::Frozen { .. }, _) => filter::step(plan, &inputs[0], env, out),
            (Op::Project(exprs), _) => project::step(plan, exprs, &inputs[0], env, out),
            (Op::Flatten(flatten), _) => flatten::step(plan, flatten, &inputs[0], env, out),
            (Op::Join(join), State::Join(state)) => state.step(plan, join, inputs, env, out),
            (Op::Aggregate(aggregate), State::Aggregate(groups)) => {
                groups.step(plan, aggregate, &inputs[0], env, out)
            }
            (Op::Window(window), State::Window(state)) => {
                state.step(plan, window, &inputs[0], env, out)
            }
            // d(A union all B) = dA union all dB
            (Op::Union, _) => inputs.iter().enumerate().try_for_each(|(branch, changes)| {
                changes.iter().try_for_each(|change| out.push(change.clone().in_branch(branch)))
            }),
            // A table has no order, so ORDER BY has no effect on one.
            (Op::Sort(_), _) => inputs[0].iter().try_for_each(|change| out.push(change.clone())),
            (op, _) => Err(Diagnostic::internal(format_args!("{} has no delta rule", op.name()))),
        }
    }
}

impl Change {
    fn in_branch(self, branch: usize) -> Self {
        Self { id: Fingerprint::word(self.id, branch as u64), ..self }
    }
}
