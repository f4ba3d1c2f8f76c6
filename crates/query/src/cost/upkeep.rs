//! What each construct costs Snowflake in an incremental refresh.
//!
//! | construct | reads, beside the changes |
//! | --- | --- |
//! | projection, filter, UNION ALL, FLATTEN | nothing |
//! | top-level GROUP BY, DISTINCT or UNION | the stored row of each group that changed |
//! | top-level QUALIFY on rank 1 | the same, but all of a partition that lost a row |
//! | any other group or window | every row of each group or partition that changed |
//! | one without keys | all of its input |
//! | inner join | the rows of each side that share a key with a change on the other |
//! | outer join | those again, to find the rows that have no match |

use std::{collections::BTreeSet, ptr};

use lagline_diagnostic::Result;
use lagline_storage::{Snapshot, Writes};

use super::{Work, reread::reread, top_level::TopLevel};
use crate::{
    counted,
    operators::{Change, Key, KeyMap},
    plan::{Expr, Join, JoinKind, Op, Plan, Traits},
    run::Env,
};

/// How many rows a construct's input, given by its index, now has with a key.
type Census<'a> = &'a dyn Fn(usize, &Key) -> u64;

/// Counts the work of one incremental refresh.
pub struct Upkeep<'a> {
    top: Option<TopLevel<'a>>,
    /// The definition is one window over all its rows, and that was recalculated.
    is_rewritten: bool,
}

/// The rule that a construct falls under, and the rows that it reads beside its changes.
pub struct Reading {
    rule: &'static str,
    rows: u64,
}

impl Reading {
    pub fn sentence(&self) -> String {
        let read = counted(self.rows, "row");
        format!("In the cost model, Snowflake {}, and so reads {read} here.", self.rule)
    }
}

/// The changes that have one key.
struct Touch<'a> {
    key: Key<'a>,
    changes: u64,
    has_removal: bool,
}

impl<'a> Upkeep<'a> {
    pub fn of(root: &'a Plan) -> Self {
        Self { top: TopLevel::of(root), is_rewritten: false }
    }

    /// Counts a construct, given the net changes to its inputs and to its result. Says what it read
    /// beside them, if it is of a kind that does.
    pub fn construct(
        &mut self,
        plan: &Plan,
        (inputs, output): (&[&[Change]], &[Change]),
        census: Census,
        env: &Env,
    ) -> Result<Option<Reading>> {
        let meter = &env.run.meter;
        let (came, before) = (inputs.iter().map(|input| input.len() as u64).sum(), meter.work());
        let rule = match &plan.op {
            Op::Flatten(_) => {
                meter.process(output.len() as u64);
                return Ok(None);
            }
            Op::Filter(predicate) if predicate.has(Traits::CLOCK) => {
                let changed: BTreeSet<_> = inputs[0].iter().map(|change| change.id).collect();
                let crossed = output.iter().filter(|row| !changed.contains(&row.id)).count();
                meter.add(Work::of_scan(crossed as u64, 0));
                return Ok(None);
            }
            _ if came == 0 => return Ok(None),
            Op::Aggregate(aggregate) => {
                self.keyed(plan, &aggregate.keys, inputs[0], census, env)?
            }
            Op::Window(window) => self.keyed(plan, &window.partition, inputs[0], census, env)?,
            Op::Join(join) => joined(plan, join, inputs, census, env)?,
            _ => return Ok(None),
        };
        meter.process(came);
        Ok(Some(Reading { rule, rows: meter.work().rows_read - before.rows_read }))
    }

    /// Counts the merge into the table, beyond the rows that `writes` names.
    pub fn merge(&self, writes: &Writes, target: &Snapshot, env: &Env) {
        let ids = writes.update.iter().map(|&(id, _)| id).chain(writes.delete.iter().copied());
        env.run.meter.add(match self.is_rewritten {
            true => {
                let unchanged = target.row_count() - ids.count() as u64;
                Work { rows_written: 2 * unchanged, ..Work::default() }
            }
            false => Work::of_rewrite(ids, target),
        });
    }

    /// A group or a window. Gives the rule that it falls under.
    fn keyed(
        &mut self,
        plan: &Plan,
        exprs: &[Expr],
        changes: &[Change],
        census: Census,
        env: &Env,
    ) -> Result<&'static str> {
        let top = self.top.as_ref().filter(|top| ptr::eq(top.plan, plan));
        let reuses = top.is_some_and(TopLevel::reuses_stored_rows);
        let is_window = matches!(plan.op, Op::Window(_));
        let touches = touches(changes, |change| Key::of(exprs, &change.row, env).map(Some))?;

        // The table has no runner-up to put in the place of a first row that goes.
        let is_recalculated = |touch: &&Touch| !reuses || is_window && touch.has_removal;
        let keys: Vec<_> = touches.iter().filter(is_recalculated).map(|touch| &touch.key).collect();
        let rows_read = (touches.len() - keys.len()) as u64;
        let rows_processed = keys.iter().map(|key| census(0, key)).sum();
        env.run.meter.add(Work { rows_read, rows_processed, ..Work::default() });
        if !keys.is_empty() {
            reread(&plan.inputs[0], &Vec::from_iter(exprs), &keys, rows_processed, env);
        }

        self.is_rewritten |= top.is_some() && is_window && exprs.is_empty() && !reuses;
        Ok(match (is_window, reuses, exprs.is_empty()) {
            (false, true, _) => "builds on the table's own row for each group that changed",
            (false, false, true) => "recalculates an aggregate without GROUP BY in full",
            (false, false, false) => "recalculates each group that changed",
            (true, true, _) if keys.is_empty() => {
                "compares new rows with the table's own first rows"
            }
            (true, true, _) => "recalculates each partition that lost a row",
            (true, false, true) => "recalculates a window without PARTITION BY in full",
            (true, false, false) => "recalculates each partition that changed",
        })
    }
}

/// Gives the rule that the join falls under.
fn joined(
    plan: &Plan,
    join: &Join,
    inputs: &[&[Change]],
    census: Census,
    env: &Env,
) -> Result<&'static str> {
    for (side, other) in [(0, 1), (1, 0)] {
        let touches = touches(inputs[side], |c| Key::for_join(&join.keys, side, &c.row, env))?;
        if touches.is_empty() {
            continue;
        }
        let keys: Vec<_> = touches.iter().map(|touch| &touch.key).collect();
        let find = |side: usize, rows| {
            let exprs: Vec<_> = join.keys.iter().map(|key| &key.sides[side]).collect();
            reread(&plan.inputs[side], &exprs, &keys, rows, env);
            env.run.meter.process(rows);
        };
        let mut partners = 0;
        for touch in &touches {
            let rows = census(other, &touch.key);
            env.run.meter.process(touch.changes * rows);
            partners += rows;
        }
        find(other, partners);
        // NOT EXISTS, for the changes that are kept without a match.
        if join.kind.preserves(side) {
            find(other, partners);
        }
        // And for their partners, which may have found their first match or lost their last.
        if join.kind.preserves(other) {
            find(other, partners);
            find(side, keys.len() as u64);
        }
    }
    Ok(match join.kind {
        _ if join.keys.is_empty() => "pairs each change with all of the other side",
        JoinKind::Inner => "joins the changes with the other side",
        _ => "joins the changes with the other side, then looks again for rows without a match",
    })
}

/// The changes by key, leaving out those that have none.
fn touches<'a>(
    changes: &'a [Change],
    key_of: impl Fn(&'a Change) -> Result<Option<Key<'a>>>,
) -> Result<Vec<Touch<'a>>> {
    let (mut positions, mut touches) = (KeyMap::default(), Vec::new());
    for change in changes {
        let Some(key) = key_of(change)? else { continue };
        let position = *positions.get_or_insert_with(&key, || touches.len());
        if position == touches.len() {
            touches.push(Touch { key, changes: 0, has_removal: false });
        }
        touches[position].changes += 1;
        touches[position].has_removal |= !change.is_addition();
    }
    Ok(touches)
}
