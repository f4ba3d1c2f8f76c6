//! Lays a pipeline out in layers, so that data flows one way and edges pass between the nodes.
//!
//! The layout depends only on which tables there are and what reads what, so nodes stay put as
//! time runs. Pipelines that share no table are laid out apart, one after another.

use std::collections::VecDeque;

use super::Point;

pub const NODE_WIDTH: f64 = 200.0;
pub const NODE_HEIGHT: f64 = 84.0;
/// Between neighbours in a layer.
const GAP: f64 = 24.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Rightward,
    Downward,
}

#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// The top left corner of each node.
    pub nodes: Vec<Point>,
    /// For each edge, pairs of points: each pair spans the space between two layers.
    pub edges: Vec<Vec<Point>>,
}

/// Sizes along the flow and across it.
struct Metrics {
    length: f64,
    breadth: f64,
    /// Between layers: room for an edge's count of pending changes.
    space: f64,
}

/// A node, or a place where a long edge crosses a layer.
#[derive(Default)]
struct Slot {
    layer: usize,
    breadth: f64,
    /// Of its middle, across the flow.
    position: f64,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
}

/// `edges` are pairs of indices below `count`.
pub fn layout(count: usize, edges: &[(usize, usize)], flow: Flow) -> Layout {
    let metrics = match flow {
        Flow::Rightward => Metrics { length: NODE_WIDTH, breadth: NODE_HEIGHT, space: 88.0 },
        Flow::Downward => Metrics { length: NODE_HEIGHT, breadth: NODE_WIDTH, space: 64.0 },
    };
    let mut slots: Vec<Slot> = layers(count, edges)
        .into_iter()
        .map(|layer| Slot { layer, breadth: metrics.breadth, ..Slot::default() })
        .collect();
    let routes: Vec<_> = edges.iter().map(|&(from, to)| route(&mut slots, from, to)).collect();
    let breadth = place(&mut slots, count, metrics.breadth);

    let point = |along: f64, across: f64| match flow {
        Flow::Rightward => Point { x: along, y: across },
        Flow::Downward => Point { x: across, y: along },
    };
    let front = |slot: &Slot| slot.layer as f64 * (metrics.length + metrics.space);
    let hop = |pair: &[usize]| {
        let (from, to) = (&slots[pair[0]], &slots[pair[1]]);
        [point(front(from) + metrics.length, from.position), point(front(to), to.position)]
    };
    let corner = |slot: &Slot| point(front(slot), slot.position - slot.breadth / 2.0);
    let length = slots.iter().map(|slot| front(slot) + metrics.length).fold(0.0, f64::max);
    let Point { x: width, y: height } = point(length, breadth);
    Layout {
        width,
        height,
        nodes: slots[..count].iter().map(corner).collect(),
        edges: routes.iter().map(|route| route.windows(2).flat_map(hop).collect()).collect(),
    }
}

/// Each node's layer: past all its inputs and, for a source, just before its first reader.
fn layers(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut readers = vec![Vec::new(); count];
    let mut unplaced_inputs = vec![0_usize; count];
    for &(from, to) in edges {
        readers[from].push(to);
        unplaced_inputs[to] += 1;
    }
    let sources: Vec<usize> = (0..count).filter(|&node| unplaced_inputs[node] == 0).collect();
    let mut layers = vec![0; count];
    let mut ready = VecDeque::from(sources.clone());
    while let Some(node) = ready.pop_front() {
        for &reader in &readers[node] {
            layers[reader] = layers[reader].max(layers[node] + 1);
            unplaced_inputs[reader] -= 1;
            if unplaced_inputs[reader] == 0 {
                ready.push_back(reader);
            }
        }
    }
    for source in sources {
        layers[source] = readers[source].iter().map(|&r| layers[r] - 1).min().unwrap_or(0);
    }
    layers
}

/// The slots that an edge passes through, its ends included.
fn route(slots: &mut Vec<Slot>, from: usize, to: usize) -> Vec<usize> {
    let mut route = vec![from];
    for layer in slots[from].layer + 1..slots[to].layer {
        route.push(slots.len());
        slots.push(Slot { layer, ..Slot::default() });
    }
    route.push(to);
    for pair in route.windows(2) {
        slots[pair[0]].outputs.push(pair[1]);
        slots[pair[1]].inputs.push(pair[0]);
    }
    route
}

/// Positions every slot across the flow, and gives the breadth of the whole.
fn place(slots: &mut [Slot], count: usize, node_breadth: f64) -> f64 {
    let (loners, pipelines): (Vec<_>, Vec<_>) =
        pipelines(slots, count).into_iter().partition(|members| members.len() == 1);
    let mut edge = 0.0;
    for members in &pipelines {
        arrange(slots, members);
        let near = |&slot: &usize| slots[slot].position - slots[slot].breadth / 2.0;
        let shift = edge - members.iter().map(near).fold(f64::INFINITY, f64::min);
        for &member in members {
            let slot = &mut slots[member];
            slot.position += shift;
            edge = f64::max(edge, slot.position + slot.breadth / 2.0 + GAP);
        }
    }
    // Tables that stand alone join the sources while there is room, and then form rows.
    let mut loners = loners.into_iter().flatten().peekable();
    let mut sources: Vec<_> =
        pipelines.into_iter().flatten().filter(|&slot| slots[slot].layer == 0).collect();
    let pitch = node_breadth + GAP;
    while let Some(&loner) = loners.peek() {
        let positions = || sources.iter().map(|&slot| slots[slot].position);
        let (Some(first), Some(last)) =
            (positions().reduce(f64::min), positions().reduce(f64::max))
        else {
            break;
        };
        let overflow = (last + pitch + node_breadth / 2.0 + GAP - edge).max(0.0);
        if first - overflow < node_breadth / 2.0 {
            break;
        }
        slots[loner].position = last + pitch;
        sources.extend(loners.next());
        sources.iter().for_each(|&slot| slots[slot].position -= overflow);
    }
    let columns = slots.iter().map(|slot| slot.layer + 1).fold(3, usize::max);
    for (index, loner) in loners.enumerate() {
        slots[loner].layer = index % columns;
        slots[loner].position = edge + (index / columns) as f64 * pitch + node_breadth / 2.0;
    }
    slots.iter().map(|slot| slot.position + slot.breadth / 2.0).fold(0.0, f64::max)
}

/// The connected sets of slots, in the order of their first tables.
fn pipelines(slots: &[Slot], count: usize) -> Vec<Vec<usize>> {
    let mut seen = vec![false; slots.len()];
    let mut pipelines = Vec::new();
    for first in 0..count {
        let (mut members, mut stack) = (Vec::new(), vec![first]);
        while let Some(slot) = stack.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                members.push(slot);
                stack.extend(slots[slot].inputs.iter().chain(&slots[slot].outputs));
            }
        }
        members.sort_unstable();
        pipelines.extend((!members.is_empty()).then_some(members));
    }
    pipelines
}

/// Sweeps a pipeline down, up and down again, drawing each slot towards its neighbours.
fn arrange(slots: &mut [Slot], members: &[usize]) {
    let depth = members.iter().map(|&slot| slots[slot].layer + 1).max().unwrap_or(0);
    let mut layers = vec![Vec::new(); depth];
    for &member in members {
        layers[slots[member].layer].push(member);
    }
    let down = || (0..depth).map(|layer| (layer, true));
    let up = (0..depth).rev().map(|layer| (layer, false));
    for (layer, by_inputs) in down().chain(up).chain(down()) {
        let wish = |&index: &usize| {
            let slot = &slots[index];
            let neighbours = if by_inputs { &slot.inputs } else { &slot.outputs };
            let sum: f64 = neighbours.iter().map(|&other| slots[other].position).sum();
            let mean = sum / neighbours.len() as f64;
            (if neighbours.is_empty() { slot.position } else { mean }, index)
        };
        let mut wishes: Vec<_> = layers[layer].iter().map(wish).collect();
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        pack(slots, &wishes);
    }
}

/// Puts slots as near their wishes, which ascend, as they can be without touching.
fn pack(slots: &mut [Slot], wishes: &[(f64, usize)]) {
    let (mut free, mut pushed) = (f64::NEG_INFINITY, 0.0);
    for &(wish, index) in wishes {
        let slot = &mut slots[index];
        slot.position = wish.max(free + slot.breadth / 2.0);
        free = slot.position + slot.breadth / 2.0 + GAP;
        pushed += slot.position - wish;
    }
    for &(_, index) in wishes {
        slots[index].position -= pushed / wishes.len() as f64;
    }
}

#[cfg(test)]
mod tests {
    use super::{Flow, Layout, NODE_HEIGHT, NODE_WIDTH, layout};

    fn assert_tidy(layout: &Layout) {
        for (index, a) in layout.nodes.iter().enumerate() {
            assert!(a.x >= -1e-6 && a.x + NODE_WIDTH <= layout.width + 1e-6, "{layout:?}");
            assert!(a.y >= -1e-6 && a.y + NODE_HEIGHT <= layout.height + 1e-6, "{layout:?}");
            for b in &layout.nodes[..index] {
                let apart = (a.x - b.x).abs() >= NODE_WIDTH || (a.y - b.y).abs() >= NODE_HEIGHT;
                assert!(apart, "{layout:?}");
            }
        }
    }

    #[test]
    fn a_chain_is_a_straight_line_either_way() {
        let right = layout(3, &[(0, 1), (1, 2)], Flow::Rightward);
        assert_eq!((right.width, right.height), (776.0, NODE_HEIGHT));
        let down = layout(3, &[(0, 1), (1, 2)], Flow::Downward);
        assert_eq!((down.width, down.height), (NODE_WIDTH, 380.0));
    }

    #[test]
    fn a_source_sits_between_its_readers() {
        let nodes = layout(3, &[(0, 1), (0, 2)], Flow::Rightward).nodes;
        assert_eq!(nodes[0].y, (nodes[1].y + nodes[2].y) / 2.0);
    }

    #[test]
    fn a_table_that_stands_alone_joins_the_sources_if_that_takes_no_room() {
        let layout = layout(4, &[(0, 2), (0, 3)], Flow::Rightward);
        assert_eq!((layout.nodes[1].x, layout.nodes[1].y), (0.0, layout.nodes[3].y));
    }

    #[test]
    fn a_long_edge_passes_beside_the_node_that_it_skips() {
        let layout = layout(3, &[(0, 1), (1, 2), (0, 2)], Flow::Rightward);
        let (skipped, passing) = (layout.nodes[1].y, layout.edges[2][1].y);
        assert!(!(skipped..=skipped + NODE_HEIGHT).contains(&passing));
    }

    #[test]
    fn crossed_edges_are_untangled() {
        let nodes = layout(5, &[(0, 3), (1, 2), (2, 4), (3, 4)], Flow::Rightward).nodes;
        assert_eq!(nodes[0].y < nodes[1].y, nodes[3].y < nodes[2].y);
    }

    #[test]
    fn no_two_nodes_overlap_in_any_graph_of_four_even_with_cycles() {
        let pairs: Vec<_> = (0..16).map(|n| (n / 4, n % 4)).filter(|(a, b)| a != b).collect();
        for chosen in 0..1_u32 << pairs.len() {
            let edges: Vec<_> = (0..pairs.len())
                .filter(|bit| chosen >> bit & 1 == 1)
                .map(|bit| pairs[bit])
                .collect();
            assert_tidy(&layout(6, &edges, Flow::Rightward));
        }
    }
}
