//! Recursive CTEs: rounds, until one gives no rows. They have no delta rule.

use super::{Flow, Sink, buffered};
use crate::{plan::Plan, run::Env};

/// What starting a round counts as, in rows. It makes an endless recursion of one row a round meet
/// the row limit about as soon as a runaway join does.
const ROUND_COST: usize = 100;

pub fn rows(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    let mut round = buffered(&plan.inputs[0], env)?;
    while !round.is_empty() {
        round.iter().cloned().try_for_each(&mut *sink)?;
        env.run.count_processed(ROUND_COST).map_err(|error| error.at(plan.span))?;
        let mut next = super::Buffer::new(plan, env);
        let inner = Env { working_table: &round, ..*env };
        env.run.untraced(|| super::each(&plan.inputs[1], &inner, &mut |row| next.push(row)))?;
        round = next;
    }
    Ok(())
}
