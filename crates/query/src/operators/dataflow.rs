//! A plan's operators together with the state that their delta rules need.

use lagline_diagnostic::{Diagnostic, Result};

use super::{
    Buffer, Change, Key, Node, aggregate, clock_filter, filter, flatten, join, project, scan,
    window,
};
use crate::{
    cost::Upkeep,
    plan::{Op, Plan},
    run::Env,
    trace::{Pass, Sample},
};

/// The state of a plan's operators, in a tree of the same shape.
#[derive(Debug)]
pub struct Dataflow {
    pub(super) state: State,
    pub(super) inputs: Vec<Dataflow>,
}

#[derive(Debug)]
pub(super) enum State {
    None,
    ClockFilter(clock_filter::State),
    Join(Box<join::State>),
    Aggregate(aggregate::Groups),
    Window(window::State),
}

impl Dataflow {
    /// Calls `visit` on each row of the result, and keeps the state that the operators end with.
    pub fn build(
        plan: &Plan,
        env: &Env,
        visit: &mut dyn FnMut(Change) -> Result<()>,
    ) -> Result<Self> {
        let mut dataflow = Self::blank(plan);
        Node { plan, kept: Some(&mut dataflow) }.each(env, visit)?;
        Ok(dataflow)
    }

    fn blank(plan: &Plan) -> Self {
        Self { state: State::None, inputs: plan.inputs.iter().map(Self::blank).collect() }
    }

    /// The net change in the result of `plan`. After an error the state is of no further use.
    pub fn step(&mut self, plan: &Plan, upkeep: &mut Upkeep, env: &Env) -> Result<Vec<Change>> {
        Ok(self.delta(plan, upkeep, env)?.into_changes())
    }

    fn delta<'a>(&mut self, plan: &Plan, upkeep: &mut Upkeep, env: &Env<'a>) -> Result<Buffer<'a>> {
        let mut inputs = Vec::with_capacity(plan.inputs.len());
        for (state, input) in self.inputs.iter_mut().zip(&plan.inputs) {
            inputs.push(state.delta(input, upkeep, env)?);
        }
        let mut out = Buffer::new(plan, env);
        self.apply(plan, &inputs, env, &mut out).map_err(|error| error.at(plan.span))?;
        // Before the next operator evaluates anything, so that it never meets a row that is in
        // neither the old result nor the new one.
        out.consolidate();
        env.run.count_processed(out.len())?;
        self.report(plan, &inputs, &out, upkeep, env)?;
        Ok(out)
    }

    /// Tells the cost model and the trace what came to an operator, and what left it.
    #[inline(never)]
    fn report(
        &self,
        plan: &Plan,
        inputs: &[Buffer],
        out: &Buffer,
        upkeep: &mut Upkeep,
        env: &Env,
    ) -> Result<()> {
        let inputs: Vec<&[Change]> = inputs.iter().map(|input| &**input).collect();
        let census = |input, key: &Key| match &self.state {
            State::Join(state) => state.rows_with(input, key),
            State::Aggregate(groups) => groups.rows_with(key),
            State::Window(state) => state.rows_with(key),
            State::None | State::ClockFilter(_) => 0,
        };
        let modelled = upkeep.construct(plan, (&inputs, out), &census, env)?;
        env.run.trace(|trace| {
            trace.operator(plan, Sample::of_changes(&plan.columns, out), Pass::Changes, env.run);
            modelled.into_iter().for_each(|reading| trace.modelled(reading.sentence()));
        });
        Ok(())
    }

    #[inline(never)]
    fn apply(&mut self, plan: &Plan, inputs: &[Buffer], env: &Env, out: &mut Buffer) -> Result<()> {
        match (&plan.op, &mut self.state) {
            (Op::Scan(scan), _) => scan::step(scan, env, out),
            (Op::Rows(_) | Op::Values(_), _) => Ok(()),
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
