//! ORDER BY, LIMIT and SAMPLE, which choose rows by their place. They have no delta rules.

use std::cmp::Ordering;

use lagline_diagnostic::{Result, units};
use lagline_value::Fingerprint;

use super::{Flow, Halt, Sink, buffered};
use crate::{
    eval::{Operand, computed_bytes, eval_all},
    plan::{Plan, Sample, SortKey},
    run::{Env, Held},
};

pub fn sort(plan: &Plan, keys: &[SortKey], env: &Env, sink: Sink) -> Flow {
    let input = buffered(&plan.inputs[0], env)?;
    env.run.budget().spend(input.len() as u64 * units::ARRANGED_ROW)?;
    let mut held = Held::new(env);
    let keyed = input.iter().map(|row| {
        let values = eval_all(keys.iter().map(|key| &key.expr), &row.row, env)?;
        held.add_made(computed_bytes(&values)).map(|()| (values, row))
    });
    let mut keyed = keyed.collect::<Result<Vec<_>>>()?;
    keyed.sort_by(|(a, _), (b, _)| compare_keys(keys, a, b));
    keyed.into_iter().try_for_each(|(_, row)| sink(row.clone()))
}

pub fn compare_keys(keys: &[SortKey], a: &[Operand], b: &[Operand]) -> Ordering {
    let orders = keys.iter().zip(a.iter().zip(b)).map(|(key, (a, b))| key.order.compare(a, b));
    orders.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

pub fn limit(plan: &Plan, limit: Option<u64>, offset: u64, env: &Env, sink: Sink) -> Flow {
    if limit == Some(0) {
        return Ok(());
    }
    let end = limit.map(|limit| offset.saturating_add(limit));
    let (mut seen, mut full) = (0, false);
    let flow = super::rows(&plan.inputs[0], env, &mut |row| {
        seen += 1;
        if seen > offset {
            sink(row)?;
        }
        full = Some(seen) == end;
        if full { Err(Halt::Enough) } else { Ok(()) }
    });
    if full { Ok(()) } else { flow }
}

pub fn sample(plan: &Plan, sample: Sample, env: &Env, sink: Sink) -> Flow {
    match sample {
        Sample::Fraction { fraction, seed } => super::rows(&plan.inputs[0], env, &mut |row| {
            let draw =
                seed.map_or_else(|| env.context.random(), |s| Fingerprint(s).word(row.id.0).0);
            let uniform = (draw >> 11) as f64 / (1_u64 << 53) as f64;
            if uniform < fraction { sink(row) } else { Ok(()) }
        }),
        // Selection sampling: each row's chance is the share of the remaining rows still wanted.
        Sample::Rows(mut wanted) => {
            let input = buffered(&plan.inputs[0], env)?;
            for (row, remaining) in input.iter().zip((1..=input.len() as u64).rev()) {
                if env.context.random() % remaining < wanted {
                    wanted -= 1;
                    sink(row.clone())?;
                }
            }
            Ok(())
        }
    }
}
