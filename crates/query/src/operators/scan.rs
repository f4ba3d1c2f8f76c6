//! Where rows come from: stored tables, and constants.
//!
//! d(table) is the net change between two snapshots; an update is a removal and an addition.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_storage::{Partition, RowId, Snapshot};
use lagline_value::{Fingerprint, Row, Value, compare};

use super::{Buffer, Change, Flow, Sink};
use crate::{
    eval::{eval_all, owned},
    plan::{Comparison, Expr, Kind, Op, Plan, Scan, Traits},
    run::Env,
};

/// Reads the partitions in which every one of the scan's conditions may hold.
pub fn rows(scan: &Scan, is_kept: bool, env: &Env, sink: Sink) -> Flow {
    // A filter on the clock keeps its whole input, the rows that it drops included.
    let keeps_input = is_kept && scan.required.iter().any(|c| c.has(Traits::CLOCK));
    let required = if keeps_input { &[] } else { &scan.required[..] };
    // Rows that are passed over still count towards the limit, as they do when watched. Only the
    // filter's first condition is tried, as the others are never reached if that is false.
    let is_watched = env.run.is_traceable() || env.run.witness.is_some();
    let first = required.first().filter(|_| !is_watched).map(|condition| condition.settled(env));
    let partitions =
        |required| partitions_to_read(scan, required, env.run.snapshot(scan.source), env);
    if keeps_input {
        partitions(&scan.required).into_iter().for_each(|wanted| env.run.meter.scanned(wanted));
    }
    for partition in partitions(required) {
        if !keeps_input {
            env.run.meter.scanned(partition);
        }
        env.run.count_read(partition.row_count());
        for run in partition.runs() {
            let extent = |column| Some((run.bounds(column)?, partition.may_hold_null(column)));
            if first.as_ref().is_some_and(|condition| !outcomes(condition, &extent).some) {
                env.run.count_processed(run.row_count())?;
            } else {
                run.rows().try_for_each(|(id, row)| sink(change(scan, id, row, 1)))?;
            }
        }
    }
    Ok(())
}

pub fn step(scan: &Scan, env: &Env, out: &mut Buffer) -> Result<()> {
    let (before, _) =
        env.run.previous.ok_or_else(|| Diagnostic::internal("a step from nowhere"))?;
    let changes = env.run.snapshot(scan.source).changes_since(&before[scan.source]);
    env.run.meter.scanned_changes(&changes, &before[scan.source]);
    for changed in changes {
        for (row, weight) in [(changed.old, -1), (changed.new, 1)] {
            row.map_or(Ok(()), |row| out.push(change(scan, changed.id, row, weight)))?;
        }
    }
    env.run.count_read(out.len());
    Ok(())
}

#[inline]
pub fn change(scan: &Scan, id: RowId, row: Row, weight: i64) -> Change {
    let id = match &scan.key {
        Some(key) => Fingerprint::of(key.iter().map(|&column| &row[column])),
        None => Fingerprint(id.0),
    };
    Change { id, row, weight }
}

pub fn constants(plan: &Plan, env: &Env, sink: Sink) -> Flow {
    let mut emit = |position: u64, row: Row| sink(Change::added(Fingerprint(position), row));
    match &plan.op {
        Op::Rows(rows) => (0..).zip(rows.iter()).try_for_each(|(n, row)| emit(n, Row::clone(row))),
        Op::Values(rows) => {
            (0..).zip(rows).try_for_each(|(n, exprs)| emit(n, owned(eval_all(exprs, &[], env)?)))
        }
        &Op::Generate(count) => {
            let empty = Row::from([]);
            (0..count).try_for_each(|n| emit(n, Row::clone(&empty)))
        }
        _ => Ok(()),
    }
}

/// The partitions that their statistics do not rule out.
pub fn partitions_to_read<'s>(
    scan: &Scan,
    required: &[Expr],
    snapshot: &'s Snapshot,
    env: &Env,
) -> Vec<&'s Partition> {
    let required: Vec<_> = required.iter().map(|condition| condition.settled(env)).collect();
    let frozen_env = Env { context: env.run.frozen_context(), ..*env };
    let frozen = scan.frozen.as_ref().map(|predicate| predicate.settled(&frozen_env));
    let wanted = |partition: &&Partition| {
        let extent = |column| Some((partition.bounds(column)?, partition.may_hold_null(column)));
        required.iter().all(|condition| outcomes(condition, &extent).some)
            && !frozen.as_ref().is_some_and(|predicate| outcomes(predicate, &extent).all)
    };
    snapshot.partitions().filter(wanted).collect()
}

/// A column's least and greatest value in some rows, and whether one of them may be NULL.
type Extent<'a> = ((&'a Value, &'a Value), bool);

/// Whether a condition may be true for some of the rows, and must be for all.
#[derive(Clone, Copy)]
struct Outcomes {
    some: bool,
    all: bool,
}

fn outcomes<'a>(condition: &Expr, extent: &dyn Fn(usize) -> Option<Extent<'a>>) -> Outcomes {
    const UNKNOWN: Outcomes = Outcomes { some: true, all: false };
    let each = || condition.args.iter().map(|arg| outcomes(arg, extent));
    let bounds = |subject: &Expr| extent(subject.as_column()?);
    let known = match &condition.kind {
        Kind::And => each().reduce(|a, b| Outcomes { some: a.some && b.some, all: a.all && b.all }),
        Kind::Or => each().reduce(|a, b| Outcomes { some: a.some || b.some, all: a.all || b.all }),
        Kind::InSet(set) => bounds(&condition.args[0]).map(|((min, max), _)| {
            let from = set.partition_point(|member| compare(member, min).is_lt());
            let some = set.get(from).is_some_and(|member| compare(member, max).is_le());
            Outcomes { some, all: false }
        }),
        _ => condition.as_bound().and_then(|(subject, comparison, bound)| {
            let ((min, max), nulls) = bounds(subject)?;
            let bound = bound.as_literal().filter(|bound| !bound.is_null())?;
            let some = may_hold(comparison, min, max, bound);
            Some(Outcomes { some, all: !nulls && !may_hold(comparison.negated(), min, max, bound) })
        }),
    };
    known.unwrap_or(UNKNOWN)
}

fn may_hold(comparison: Comparison, min: &Value, max: &Value, bound: &Value) -> bool {
    let (low, high) = (compare(min, bound), compare(max, bound));
    match comparison {
        Comparison::Eq => low.is_le() && high.is_ge(),
        _ => comparison.holds(low) || comparison.holds(high),
    }
}
