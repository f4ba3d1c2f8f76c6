//! ASOF JOIN: each left row with its one nearest right row, or with NULLs. It has no delta rule.

use lagline_value::{Value, compare, compare_rows};

use super::{
    Change, Flow, Sink, buffered,
    index::{Key, KeyMap},
};
use crate::{
    plan::{AsOf, Comparison, Plan},
    run::Env,
};

pub fn rows(plan: &Plan, as_of: &AsOf, env: &Env, sink: Sink) -> Flow {
    let AsOf { keys, times: [left_time, right_time], comparison } = as_of;
    let right = buffered(&plan.inputs[1], env)?;
    let mut timed = Vec::new();
    for change in right.iter() {
        timed.push((right_time.eval(&change.row, env)?, change));
    }
    timed.retain(|(time, _)| !time.is_null());
    timed.sort_by(|(s, a), (t, b)| compare(s, t).then_with(|| compare_rows(&a.row, &b.row)));

    let mut index: KeyMap<Vec<(&Value, &Change)>> = KeyMap::default();
    for (time, change) in &timed {
        if let Some(key) = Key::for_join(keys, 1, &change.row, env)? {
            index.get_or_insert_with(&key, Vec::new).push((time, change));
        }
    }

    let padding = vec![Value::Null; plan.inputs[1].width()];
    super::rows(&plan.inputs[0], env, &mut |left| {
        let time = left_time.eval(&left.row, env)?;
        let candidates = Key::for_join(keys, 0, &left.row, env)?.and_then(|key| index.get(&key));
        let nearest = candidates.filter(|_| !time.is_null()).and_then(|candidates| {
            let matches = |(other, _): &(&Value, _)| comparison.holds(compare(&time, other));
            match comparison {
                Comparison::Gt | Comparison::Ge => {
                    candidates[..candidates.partition_point(matches)].last()
                }
                _ => candidates.get(candidates.partition_point(|candidate| !matches(candidate))),
            }
        });
        let right = nearest.map_or(&padding[..], |(_, right)| &right.row);
        sink(left.to(left.row.iter().chain(right).cloned().collect()))
    })
}
