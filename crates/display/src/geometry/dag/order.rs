//! Orders each layer so that few edges cross.
//!
//! The fewest is NP-hard to find. This sweeps to and fro, sorting each layer by where its
//! neighbours are and then swapping adjacent slots while that helps, and keeps the best it meets.

use super::Slot;

const MOST_SWEEPS: usize = 24;
/// Sweeps times edges: a huge graph gets fewer sweeps, so that it cannot hold the page up.
const EFFORT: usize = 20_000;
const SWAPPING_PASSES: usize = 4;

/// The layers of one pipeline, each in order.
pub fn order(slots: &mut [Slot], members: &[usize]) -> Vec<Vec<usize>> {
    let depth = members.iter().map(|&slot| slots[slot].layer + 1).max().unwrap_or(0);
    let mut layers = vec![Vec::new(); depth];
    for &member in members {
        layers[slots[member].layer].push(member);
    }
    // Where it makes no difference, tables come in order of creation.
    let mut by_age = layers.clone();
    by_age.iter_mut().for_each(|layer| layer.sort_unstable());

    let edges: usize = members.iter().map(|&slot| slots[slot].outputs.len()).sum();
    let sweeps = (EFFORT / edges.max(1)).clamp(2, MOST_SWEEPS) / 2;
    let mut best = (usize::MAX, Vec::new());
    for mut layers in [by_age, layers] {
        layers.iter().for_each(|layer| number(slots, layer));
        for sweep in 0..=sweeps {
            let crossings = layers.iter().map(|layer| crossings_after(slots, layer)).sum();
            if crossings < best.0 {
                best = (crossings, layers.clone());
            }
            if best.0 > 0 && sweep < sweeps {
                improve(slots, &mut layers, sweep % 2 == 0);
            }
        }
    }
    best.1
}

fn improve(slots: &mut [Slot], layers: &mut [Vec<usize>], is_down: bool) {
    for step in 0..layers.len() {
        let layer = &mut layers[if is_down { step } else { layers.len() - 1 - step }];
        let mut pulls: Vec<_> =
            layer.iter().map(|&slot| (pull(slots, slot, is_down), slot)).collect();
        pulls.sort_by(|a, b| a.0.total_cmp(&b.0));
        *layer = pulls.into_iter().map(|(_, slot)| slot).collect();
        number(slots, layer);
    }
    for layer in layers.iter_mut() {
        for _ in 0..SWAPPING_PASSES {
            for right in 1..layer.len() {
                let (a, b) = (&slots[layer[right - 1]], &slots[layer[right]]);
                if crossings_between(slots, b, a) < crossings_between(slots, a, b) {
                    layer.swap(right - 1, right);
                }
            }
        }
        number(slots, layer);
    }
}

/// Spreads the ranks of every layer over the same range, so that those of two layers compare.
fn number(slots: &mut [Slot], layer: &[usize]) {
    for (rank, &slot) in layer.iter().enumerate() {
        slots[slot].position = (rank as f64 + 0.5) / layer.len() as f64;
    }
}

/// The mean position of a slot's inputs or outputs. Without any, it stays where it is.
pub fn pull(slots: &[Slot], slot: usize, by_inputs: bool) -> f64 {
    let slot = &slots[slot];
    match if by_inputs { &slot.inputs } else { &slot.outputs } {
        none if none.is_empty() => slot.position,
        some => some.iter().map(|&other| slots[other].position).sum::<f64>() / some.len() as f64,
    }
}

/// Of the edges of `first` with those of `second`, if they come in that order.
fn crossings_between(slots: &[Slot], first: &Slot, second: &Slot) -> usize {
    let count = |ours: &[usize], theirs: &[usize]| -> usize {
        let before =
            |&a: &usize| theirs.iter().filter(|&&b| slots[b].position < slots[a].position).count();
        ours.iter().map(before).sum()
    };
    count(&first.inputs, &second.inputs) + count(&first.outputs, &second.outputs)
}

/// Between a layer and the next.
fn crossings_after(slots: &[Slot], layer: &[usize]) -> usize {
    // Where the edges of the slots so far end, in order.
    let (mut ends, mut crossings) = (Vec::<f64>::new(), 0);
    for &slot in layer {
        let own = || slots[slot].outputs.iter().map(|&output| slots[output].position);
        crossings +=
            own().map(|end| ends.len() - ends.partition_point(|&it| it <= end)).sum::<usize>();
        own().for_each(|end| ends.insert(ends.partition_point(|&it| it <= end), end));
    }
    crossings
}
