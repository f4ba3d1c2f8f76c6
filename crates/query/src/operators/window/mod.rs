//! Window functions.
//!
//! d(window R) = for each stretch of a partition that dR can alter: its new output - its old output
//!
//! Only the input is kept, with each partition in order. The old output is computed again, which
//! gives what it gave before because ties are broken by the rows' values.

mod kept;
mod partition;
mod reach;

use lagline_diagnostic::Result;

use self::{kept::KeptPartition, partition::Partition};
use super::{
    Buffer, Change, Flow, Node, Sink, blame, dataflow,
    index::{Key, KeyMap},
};
use crate::{
    plan::{Plan, Window},
    run::Env,
};

pub(super) fn rows(mut node: Node, window: &Window, env: &Env, sink: Sink) -> Flow {
    let (input, mut state) = (node.input(0).buffered(env)?, State::default());
    for (key, rows) in partitions(node.plan, window, &input, env)? {
        let partition = Partition::new(node.plan, window, rows, env)?;
        if node.is_kept() {
            env.run.grow_state(state_bytes(&partition, input.owns_rows()))?;
            state.0.get_or_insert_with(&key, || KeptPartition::of(&partition));
        }
        partition.evaluate(0..partition.len(), &mut [], sink)?;
    }
    node.keep(dataflow::State::Window(state));
    Ok(())
}

#[derive(Debug, Default)]
pub struct State(KeyMap<KeptPartition>);

impl State {
    pub fn step(
        &mut self,
        plan: &Plan,
        window: &Window,
        changes: &Buffer,
        env: &Env,
        out: &mut Buffer,
    ) -> Result<()> {
        for (key, touching) in partitions(plan, window, changes, env)? {
            let touching = Partition::new(plan, window, touching, env)?;
            env.run.grow_state(state_bytes(&touching, changes.owns_rows()))?;
            let kept = self.0.get_or_insert_with(&key, KeptPartition::default);
            kept.step(&touching, out)?;
            if kept.len() == 0 {
                self.0.remove(&key);
            }
        }
        Ok(())
    }

    pub fn rows_with(&self, key: &Key) -> u64 {
        self.0.get(key).map_or(0, |kept| kept.len() as u64)
    }
}

fn state_bytes(changes: &Partition, owns_rows: bool) -> i64 {
    changes.rows.iter().map(|(_, change)| change.state_bytes(owns_rows)).sum()
}

/// Splits rows by partition, in the order in which the partitions first appear.
fn partitions<'a>(
    plan: &Plan,
    window: &'a Window,
    rows: &'a [Change],
    env: &Env<'a>,
) -> Result<Vec<(Key<'a>, Vec<&'a Change>)>> {
    let mut positions = KeyMap::default();
    let mut partitions: Vec<(Key, Vec<&Change>)> = Vec::new();
    for change in rows {
        let key = Key::of(&window.partition, &change.row, env);
        let key = blame(key, &plan.inputs[0], &change.row, env)?;
        let position = *positions.get_or_insert_with(&key, || partitions.len());
        match partitions.get_mut(position) {
            Some((_, rows)) => rows.push(change),
            None => partitions.push((key, vec![change])),
        }
    }
    Ok(partitions)
}
