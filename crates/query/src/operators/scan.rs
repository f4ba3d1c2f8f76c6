//! Where rows come from: stored tables, and constants.
//!
//! d(table) is the net change between two snapshots; an update is a removal and an addition.

use lagline_diagnostic::Result;
use lagline_storage::{Partition, RowId, Snapshot};
use lagline_value::{Fingerprint, Row, Value, compare};

use super::{Buffer, Change, Flow, Sink, finished};
use crate::{
    eval::{eval_all, owned},
    plan::{Comparison, Expr, Kind, Op, Plan, Scan, Traits},
    run::Env,
};

/// Reads the partitions in which every one of `required` may hold.
pub fn rows(scan: &Scan, required: &[Expr], env: &Env, sink: Sink) -> Flow {
    for partition in partitions_to_read(scan, required, env.run.snapshot(scan.source), env) {
        env.run.count_read(partition.row_count(), 1);
        for (id, row) in partition.rows() {
            sink(change(scan, id, row, 1))?;
        }
    }
    Ok(())
}

pub fn step(scan: &Scan, env: &Env, out: &mut Buffer) -> Result<()> {
    let Some((before, _)) = env.run.previous else {
        // A filter on the clock keeps its whole input, the rows that it drops included.
        let keeps_input = scan.required.iter().any(|condition| condition.has(Traits::CLOCK));
        let required = if keeps_input { &[] } else { &scan.required[..] };
        return finished(rows(scan, required, env, &mut |change| Ok(out.push(change)?)));
    };
    for changed in env.run.snapshot(scan.source).changes_since(&before[scan.source]) {
        for (row, weight) in [(changed.old, -1), (changed.new, 1)] {
            row.map_or(Ok(()), |row| out.push(change(scan, changed.id, row, weight)))?;
        }
    }
    env.run.count_read(out.len(), usize::from(!out.is_empty()));
    Ok(())
}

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
        required.iter().all(|condition| outcomes(condition, partition).some)
            && !frozen.as_ref().is_some_and(|predicate| outcomes(predicate, partition).all)
    };
    snapshot.partitions().filter(wanted).collect()
}

/// Whether a condition may be true for some row of a partition, and must be for all.
#[derive(Clone, Copy)]
struct Outcomes {
    some: bool,
    all: bool,
}

fn outcomes(condition: &Expr, partition: &Partition) -> Outcomes {
    const UNKNOWN: Outcomes = Outcomes { some: true, all: false };
    let each = || condition.args.iter().map(|arg| outcomes(arg, partition));
    let bounds = |subject: &Expr| {
        let column = subject.as_column()?;
        Some((partition.bounds(column)?, partition.may_hold_null(column)))
    };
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
