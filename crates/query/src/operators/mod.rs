//! The operators, one to a file, each opening with its delta rule.
//!
//! A plan runs in one of two ways. [`Node::rows`] streams the whole result through the operators,
//! which may keep the state that they end with. [`Dataflow::step`] then sends them changes.

mod aggregate;
mod as_of;
mod backlog;
mod change;
mod clock_filter;
mod dataflow;
mod elapsed;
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

use self::{change::Buffer, dataflow::State};
pub use self::{
    change::{Change, Exact},
    dataflow::Dataflow,
    index::{Key, KeyMap},
    origins::{Passage, Role, Tracer, Witness},
    scan::partitions_to_read,
    subquery::{Memo, answer},
};
use crate::{
    plan::{Op, Plan, Traits},
    run::Env,
    trace::{Pass, Sample},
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

/// The whole result of `plan`, and the state from which it can be maintained.
pub fn collect_and_keep(plan: &Plan, env: &Env) -> Result<(Vec<Change>, Dataflow)> {
    let mut buffer = Buffer::new(plan, env);
    let dataflow = Dataflow::build(plan, env, &mut |row| buffer.push(row))?;
    Ok((buffer.into_changes(), dataflow))
}

/// Calls `visit` on each row of the result.
pub fn each(plan: &Plan, env: &Env, visit: &mut dyn FnMut(Change) -> Result<()>) -> Result<()> {
    Node::of(plan).each(env, visit)
}

fn buffered<'a>(plan: &Plan, env: &Env<'a>) -> Result<Buffer<'a>> {
    Node::of(plan).buffered(env)
}

#[inline]
fn rows(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    Node::of(plan).rows(env, sink)
}

fn finished(flow: Flow) -> Result<()> {
    match flow {
        Err(Halt::Failed(error)) => Err(error),
        _ => Ok(()),
    }
}

/// An operator that is about to stream its rows.
struct Node<'a> {
    plan: &'a Plan,
    /// Where it leaves its state, if changes will follow.
    kept: Option<&'a mut Dataflow>,
}

impl<'a> Node<'a> {
    fn of(plan: &'a Plan) -> Self {
        Self { plan, kept: None }
    }

    fn input(&mut self, index: usize) -> Node<'_> {
        let kept = self.kept.as_mut().map(|kept| &mut kept.inputs[index]);
        Node { plan: &self.plan.inputs[index], kept }
    }

    fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    fn keep(self, state: State) {
        if let Some(kept) = self.kept {
            kept.state = state;
        }
    }

    fn each(self, env: &Env, visit: &mut dyn FnMut(Change) -> Result<()>) -> Result<()> {
        finished(self.rows(env, &mut |row| Ok(visit(row)?)))
    }

    fn buffered<'e>(self, env: &Env<'e>) -> Result<Buffer<'e>> {
        let mut buffer = Buffer::new(self.plan, env);
        finished(self.rows(env, &mut |row| Ok(buffer.push(row)?)))?;
        Ok(buffer)
    }

    /// Streams the result into `sink`.
    fn rows(self, env: &Env, sink: Sink) -> Flow {
        let plan = self.plan;
        let mut sample = env.run.is_traced().then(|| Sample::of(&plan.columns, []));
        if let Some(witness) = &env.run.witness {
            witness.begin(plan, env)?;
        }
        let mut given = 0;
        let flow = self.dispatch(env, &mut |change| {
            given += 1;
            env.run.count_given(&plan.op, &change.row).map_err(|error| error.at(plan.span))?;
            if let Some(sample) = &mut sample {
                sample.add(&change.row);
            }
            if let Some(witness) = &env.run.witness {
                witness.see(plan, &change, env)?;
            }
            sink(change)
        });
        env.run.meter.ended(plan, given);
        let failed = matches!(flow, Err(Halt::Failed(_)));
        if let Some(sample) = sample.filter(|sample| !failed || sample.total() > 0) {
            let pass = if failed { Pass::Stopped } else { Pass::Rows };
            env.run.trace(|trace| trace.operator(plan, sample, pass, env.run));
        }
        flow
    }

    fn dispatch(mut self, env: &Env, sink: Sink) -> Flow {
        let plan = self.plan;
        match &plan.op {
            Op::Scan(scan) => scan::rows(scan, self.is_kept(), env, sink),
            Op::Rows(_) | Op::Values(_) | Op::Generate(_) => scan::constants(plan, env, sink),
            Op::Filter(predicate) if self.is_kept() && predicate.has(Traits::CLOCK) => {
                clock_filter::rows(self, predicate, env, sink)
            }
            Op::Filter(_) | Op::Frozen { .. } => filter::rows(self, env, sink),
            Op::Project(exprs) => project::rows(self, exprs, env, sink),
            Op::Identify => project::identify(plan, env, sink),
            Op::Join(join) => join::rows(self, join, env, sink),
            Op::AsOf(as_of) => as_of::rows(plan, as_of, env, sink),
            Op::Lateral(lateral) => subquery::lateral(plan, lateral, env, sink),
            Op::Lookup(keys) => subquery::lookup(plan, keys, env, sink),
            Op::Aggregate(aggregate) => aggregate::rows(self, aggregate, env, sink),
            Op::Window(window) => window::rows(self, window, env, sink),
            Op::Flatten(flatten) => flatten::rows(self, flatten, env, sink),
            Op::Union => (0..plan.inputs.len()).try_for_each(|branch| {
                self.input(branch).rows(env, &mut |change| sink(change.in_branch(branch)))
            }),
            Op::Recursive => recursive::rows(plan, env, sink),
            Op::Shared(body) => subquery::shared(body, env, sink),
            Op::WorkingTable => env.working_table.iter().cloned().try_for_each(sink),
            Op::Sort(keys) if !self.is_kept() => ordering::sort(plan, keys, env, sink),
            &Op::Limit { limit, offset } => ordering::limit(plan, limit, offset, env, sink),
            &Op::Sample(sample) => ordering::sample(plan, sample, env, sink),
            Op::Sort(_) | Op::Marked(_) => self.input(0).rows(env, sink),
        }
    }
}

/// If `result` failed on `row` of `input`, shows that row in the trace.
#[inline]
pub fn blame<T>(result: Result<T>, input: &Plan, row: &Row, env: &Env) -> Result<T> {
    result.inspect_err(|_| env.run.trace(|trace| trace.offender(&input.columns, row)))
}

impl Change {
    fn in_branch(self, branch: usize) -> Self {
        Self { id: Fingerprint::word(self.id, branch as u64), ..self }
    }
}
