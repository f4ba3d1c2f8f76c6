//! Gives each slot its place across the flow.

use std::ops::Range;

use super::{Slot, order};

/// Down the flow and up it, ending on the way down.
const SWEEPS: usize = 7;

/// The nodes of one group that no edge touches, and the layers that they may take.
pub struct Loners {
    pub nodes: Vec<usize>,
    pub layers: Range<usize>,
}

/// Positions one track from `start` on, and gives where it ends. `linked` are its nodes that have
/// edges.
pub fn place(slots: &mut [Slot], linked: &[usize], loners: &[&Loners], start: f64) -> f64 {
    let pipelines = pipelines(slots, linked);
    let mut edge = start;
    for members in &pipelines {
        let layers = order::order(slots, members);
        edge += spread(slots, &layers, edge);
    }
    let members = pipelines.concat();
    loners.iter().map(|it| tuck_in(slots, &members, it, start..edge)).fold(edge, f64::max)
}

/// Loners join their group's first layer while the room that is `taken` allows, and then form rows
/// after it. Gives where those end.
fn tuck_in(slots: &mut [Slot], members: &[usize], loners: &Loners, taken: Range<f64>) -> f64 {
    let Loners { nodes, layers } = loners;
    let mut waiting = nodes.iter().copied().peekable();
    let mut sources: Vec<_> =
        members.iter().copied().filter(|&slot| slots[slot].layer == layers.start).collect();
    while let Some(&loner) = waiting.peek() {
        let pitch = slots[loner].pitch;
        let positions = || sources.iter().map(|&slot| slots[slot].position);
        let (Some(first), Some(last)) =
            (positions().reduce(f64::min), positions().reduce(f64::max))
        else {
            break;
        };
        let overflow = (last + pitch + pitch / 2.0 - taken.end).max(0.0);
        if first - overflow < taken.start + pitch / 2.0 {
            break;
        }
        (slots[loner].layer, slots[loner].position) = (layers.start, last + pitch);
        sources.extend(waiting.next());
        sources.iter().for_each(|&slot| slots[slot].position -= overflow);
    }
    let mut end = taken.end;
    for (index, loner) in waiting.enumerate() {
        let slot = &mut slots[loner];
        end = taken.end + (index / layers.len() + 1) as f64 * slot.pitch;
        (slot.layer, slot.position) = (layers.start + index % layers.len(), end - slot.pitch / 2.0);
    }
    end
}

/// The connected sets of slots, in the order of their first `nodes`. Each is in the order of a walk
/// along its edges, which keeps neighbours close.
fn pipelines(slots: &[Slot], nodes: &[usize]) -> Vec<Vec<usize>> {
    let mut seen = vec![false; slots.len()];
    let mut pipelines = Vec::new();
    for &first in nodes {
        let (mut members, mut stack) = (Vec::new(), vec![first]);
        while let Some(slot) = stack.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                members.push(slot);
                stack.extend(slots[slot].inputs.iter().chain(&slots[slot].outputs));
            }
        }
        pipelines.extend((!members.is_empty()).then_some(members));
    }
    pipelines
}

/// Places a pipeline from `edge` on, in no more room than its broadest layer needs, and gives that.
fn spread(slots: &mut [Slot], layers: &[Vec<usize>], edge: f64) -> f64 {
    let need = |layer: &Vec<usize>| layer.iter().map(|&slot| slots[slot].pitch).sum::<f64>();
    let needs: Vec<_> = layers.iter().map(need).collect();
    let breadth = needs.iter().copied().fold(0.0, f64::max);
    for sweep in 0..=SWEEPS {
        for step in 0..layers.len() {
            let is_down = sweep % 2 == 1;
            let index = if is_down { step } else { layers.len() - 1 - step };
            let wish = |slot| match sweep {
                0 => edge + breadth / 2.0,
                _ => order::pull(slots, slot, is_down),
            };
            let wishes: Vec<_> = layers[index].iter().map(|&slot| (slot, wish(slot))).collect();
            pack(slots, &wishes, edge, edge + breadth - needs[index]);
        }
    }
    breadth
}

/// Puts slots as near their wishes as they can be, in order and without touching. Packed tight,
/// they may begin anywhere from `least` to `most`.
fn pack(slots: &mut [Slot], wishes: &[(usize, f64)], least: f64, most: f64) {
    // Slots that would touch move as a block: the sum of where they want the row to begin, and
    // how many they are.
    let (mut blocks, mut taken) = (Vec::<(f64, usize)>::new(), 0.0);
    let mean = |&(sum, count): &(f64, usize)| sum / count as f64;
    for &(slot, wish) in wishes {
        slots[slot].position = taken + slots[slot].pitch / 2.0;
        taken += slots[slot].pitch;
        let mut block = (wish - slots[slot].position, 1);
        while let Some(before) = blocks.pop_if(|before| mean(before) > mean(&block)) {
            block = (block.0 + before.0, block.1 + before.1);
        }
        blocks.push(block);
    }
    let shifts = blocks.iter().flat_map(|block| std::iter::repeat_n(mean(block), block.1));
    for (&(slot, _), shift) in wishes.iter().zip(shifts) {
        slots[slot].position += shift.min(most).max(least);
    }
}
