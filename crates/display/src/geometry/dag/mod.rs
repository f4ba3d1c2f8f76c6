//! Lays a pipeline out in layers, so that data flows one way and edges pass between the nodes.
//!
//! 1. `layers` puts each node after its inputs, and turns round the edges that would close a cycle.
//! 2. `groups` puts the schemas that share a layer on different tracks. The rest goes track by track.
//! 3. An edge that skips layers gets a slot in each, shared with the other edges from its source.
//! 4. `order` sorts each layer for few crossings.
//! 5. `place` draws each slot towards its neighbours, keeping that order.
//!
//! The layout depends only on which tables there are and what reads what, so nodes stay put as
//! time runs. Pipelines that share no table are laid out apart, one after another.

mod groups;
mod layers;
mod order;
mod place;

use std::ops::Range;

use self::place::Loners;
use super::Point;

pub const NODE_WIDTH: f64 = 200.0;
pub const NODE_HEIGHT: f64 = 84.0;
/// Between neighbours in a layer.
pub const GAP: f64 = 24.0;
/// Between tracks, beyond the gap: room for a group's name when a node is one line high.
const TRACK_GAP: f64 = 156.0;
/// Tables that stand alone form rows of at least so many.
const LONERS_ABREAST: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Rightward,
    Downward,
}

impl Flow {
    /// Between layers, with room for an edge's count of pending changes.
    pub fn space(self) -> f64 {
        if self == Self::Rightward { 88.0 } else { 64.0 }
    }

    /// Turns a point's x and y into how far it is along the flow and across it, and back again.
    pub fn turn(self, point: Point) -> Point {
        match self {
            Self::Rightward => point,
            Self::Downward => Point { x: point.y, y: point.x },
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    pub flow: Flow,
    pub width: f64,
    pub height: f64,
    /// The middle of each node.
    pub nodes: Vec<Point>,
    /// The nodes that each edge joins.
    pub links: Vec<(usize, usize)>,
    /// For each edge, pairs of points: each pair spans the space between two layers.
    pub edges: Vec<Vec<Point>>,
    /// One for each group, unless there is only one group.
    pub bands: Vec<Band>,
}

/// The rectangle that holds a group's nodes, and no others.
#[derive(Debug, PartialEq)]
pub struct Band {
    /// The first of them.
    pub node: usize,
    pub top_left: Point,
    pub bottom_right: Point,
}

/// A node, or a place where long edges cross a layer.
#[derive(Default)]
struct Slot {
    layer: usize,
    track: usize,
    /// What it takes up across the flow, with its share of the gaps.
    pitch: f64,
    /// Across the flow: first its rank in the layer, and in the end where its middle is.
    position: f64,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
}

/// `groups` has each node's, numbered from 0 without gaps. `links` are pairs of indices into it.
pub fn layout(groups: &[usize], links: &[(usize, usize)], flow: Flow) -> Layout {
    let count = groups.len();
    let Point { x: length, y: breadth } = flow.turn(Point { x: NODE_WIDTH, y: NODE_HEIGHT });
    let ancestors = groups::ancestors(groups, links);
    let layers = layers::assign(groups, &ancestors, links);
    let mut is_linked = vec![false; count];
    for &(from, to) in links.iter().filter(|(from, to)| from != to) {
        (is_linked[from], is_linked[to]) = (true, true);
    }
    let members = |group| (0..count).filter(move |&node| groups[node] == group);
    let loners_of = |group| {
        let (linked, nodes): (Vec<_>, Vec<_>) = members(group).partition(|&node| is_linked[node]);
        let mut layers = span(linked.iter().map(|&node| layers[node]));
        if linked.is_empty() || ancestors.len() == 1 {
            layers.end = layers.end.max(nodes.len().min(LONERS_ABREAST));
        }
        Loners { nodes, layers }
    };
    let loners: Vec<_> = (0..ancestors.len()).map(loners_of).collect();
    let spans: Vec<_> = loners.iter().map(|group| group.layers.clone()).collect();
    let tracks = groups::tracks(&spans, &ancestors);

    let node = |(layer, &group): (usize, &usize)| Slot {
        layer,
        track: tracks[group],
        pitch: breadth + GAP,
        ..Slot::default()
    };
    let mut slots: Vec<_> = layers.iter().copied().zip(groups).map(node).collect();
    let mut trunks = vec![Vec::new(); count];
    let routes: Vec<_> = links.iter().map(|&link| route(&mut slots, &mut trunks, link)).collect();

    // What each track takes up across the flow.
    let mut breadths = Vec::<Range<f64>>::new();
    for track in span(tracks.iter().copied()) {
        let linked: Vec<_> =
            (0..count).filter(|&node| is_linked[node] && slots[node].track == track).collect();
        let on_track = loners.iter().zip(&tracks).filter(|&(_, &other)| other == track);
        let loners: Vec<_> = on_track.map(|(loners, _)| loners).collect();
        let start = breadths.last().map_or(0.0, |last| last.end + GAP + TRACK_GAP);
        breadths.push(start..place::place(&mut slots, &linked, &loners, start) - GAP);
    }
    let total_breadth = breadths.last().map_or(0.0, |last| last.end);

    let front = |layer: usize| layer as f64 * (length + flow.space());
    let band = |group: usize| {
        let (layers, across) = (&spans[group], &breadths[tracks[group]]);
        Some(Band {
            node: members(group).next().filter(|_| spans.len() > 1)?,
            top_left: flow.turn(Point { x: front(layers.start), y: across.start }),
            bottom_right: flow.turn(Point { x: front(layers.end) - flow.space(), y: across.end }),
        })
    };
    let point = |slot: &Slot, along: f64| {
        flow.turn(Point { x: front(slot.layer) + along, y: slot.position - GAP / 2.0 })
    };
    let hop = |pair: &[usize]| {
        let (from, to) = (&slots[pair[0]], &slots[pair[1]]);
        let (leaving, entering) = if from.layer < to.layer { (length, 0.0) } else { (0.0, length) };
        [point(from, leaving), point(to, entering)]
    };
    let total_length = slots.iter().map(|slot| front(slot.layer) + length).fold(0.0, f64::max);
    let Point { x: width, y: height } = flow.turn(Point { x: total_length, y: total_breadth });
    Layout {
        flow,
        width,
        height,
        nodes: slots[..count].iter().map(|slot| point(slot, length / 2.0)).collect(),
        links: links.to_vec(),
        edges: routes.iter().map(|route| route.windows(2).flat_map(hop).collect()).collect(),
        bands: (0..spans.len()).filter_map(band).collect(),
    }
}

/// From the least of them to the greatest.
fn span(numbers: impl Iterator<Item = usize> + Clone) -> Range<usize> {
    numbers.clone().min().unwrap_or(0)..numbers.max().map_or(0, |last| last + 1)
}

/// The slots that an edge passes through, its ends included. A node's trunk is those that its long
/// edges share.
fn route(
    slots: &mut Vec<Slot>,
    trunks: &mut [Vec<usize>],
    (from, to): (usize, usize),
) -> Vec<usize> {
    if slots[from].layer > slots[to].layer {
        return route(slots, trunks, (to, from)).into_iter().rev().collect();
    }
    let Some(skipped) = (slots[to].layer - slots[from].layer).checked_sub(1) else { return vec![] };
    while trunks[from].len() < skipped {
        trunks[from].push(slots.len());
        let layer = slots[from].layer + trunks[from].len();
        slots.push(Slot { layer, track: slots[from].track, pitch: GAP, ..Slot::default() });
    }
    let route = [&[from], &trunks[from][..skipped], &[to]].concat();
    for pair in route.windows(2) {
        // Tracks are ordered and placed apart, so they must not pull on each other.
        let (from, to) = (&slots[pair[0]], &slots[pair[1]]);
        if from.track == to.track && !to.inputs.contains(&pair[0]) {
            slots[pair[0]].outputs.push(pair[1]);
            slots[pair[1]].inputs.push(pair[0]);
        }
    }
    route
}

#[cfg(test)]
mod tests {
    use super::{Flow, GAP, Layout, NODE_HEIGHT, NODE_WIDTH, layout};
    use crate::geometry::Point;

    fn assert_tidy(layout: &Layout) {
        for (index, a) in layout.nodes.iter().enumerate() {
            assert!(a.x.min(layout.width - a.x) >= NODE_WIDTH / 2.0 - 1e-6, "{layout:?}");
            assert!(a.y.min(layout.height - a.y) >= NODE_HEIGHT / 2.0 - 1e-6, "{layout:?}");
            for b in &layout.nodes[..index] {
                let apart = (a.x - b.x).abs() >= NODE_WIDTH || (a.y - b.y).abs() >= NODE_HEIGHT;
                assert!(apart, "{layout:?}");
            }
        }
    }

    fn assert_grouped(layout: &Layout, groups: &[usize]) {
        for (group, band) in layout.bands.iter().enumerate() {
            let (from, to) = (band.top_left, band.bottom_right);
            for (at, &own) in layout.nodes.iter().zip(groups) {
                let is_inside = (from.x..to.x).contains(&at.x) && (from.y..to.y).contains(&at.y);
                assert_eq!(is_inside, own == group, "{layout:?}");
            }
        }
    }

    /// Pairs of strokes that change sides between two layers. Edges that share a stroke count once.
    fn crossings(layout: &Layout) -> usize {
        let mut strokes = vec![];
        for stroke in layout.edges.iter().flat_map(|points| points.as_chunks::<2>().0) {
            strokes.extend((!strokes.contains(&stroke)).then_some(stroke));
        }
        let cross = |[a, b]: &[Point; 2], [c, d]: &[Point; 2]| a.x == c.x && a.y < c.y && b.y > d.y;
        strokes.iter().map(|one| strokes.iter().filter(|other| cross(one, other)).count()).sum()
    }

    /// Five layers of twenty. Each table reads `reads` neighbours in the layer before, and the
    /// tables are numbered out of order.
    fn warehouse(reads: usize) -> Vec<(usize, usize)> {
        let number = |layer: usize, place: usize| (layer * 20 + place) * 37 % 100;
        let readers = (1..5).flat_map(|layer| (0..20).map(move |place| (layer, place)));
        let inputs = |(layer, place): (usize, usize)| {
            (place..20)
                .take(reads)
                .map(move |input| (number(layer - 1, input), number(layer, place)))
        };
        readers.flat_map(inputs).collect()
    }

    #[test]
    fn a_hundred_tables_that_can_be_drawn_without_crossings_are() {
        for reads in [1, 2] {
            let layout = layout(&[0; 100], &warehouse(reads), Flow::Rightward);
            assert_tidy(&layout);
            assert_eq!((crossings(&layout), layout.height), (0, 20.0 * (NODE_HEIGHT + GAP) - GAP));
        }
    }

    #[test]
    fn a_hundred_tangled_tables_keep_close_to_the_crossings_that_they_were_made_with() {
        // In the order in which it was made, 18 pairs of edges cross between each two layers.
        let layout = layout(&[0; 100], &warehouse(3), Flow::Rightward);
        assert_tidy(&layout);
        assert!(crossings(&layout) <= 4 * 18, "{}", crossings(&layout));
    }

    #[test]
    fn a_tree_has_no_crossings() {
        let links: Vec<_> =
            (1..100).map(|node| ((node - 1) / 3 * 37 % 100, node * 37 % 100)).collect();
        assert_eq!(crossings(&layout(&[0; 100], &links, Flow::Rightward)), 0);
    }

    #[test]
    fn an_edge_that_closes_a_cycle_runs_back_beside_the_rest() {
        let layout = layout(&[0; 3], &[(0, 1), (1, 2), (2, 0)], Flow::Rightward);
        assert!(layout.edges[2].is_sorted_by(|a, b| a.x > b.x) && layout.edges[2].len() == 4);
    }

    #[test]
    fn a_chain_is_a_straight_line_either_way() {
        let right = layout(&[0; 3], &[(0, 1), (1, 2)], Flow::Rightward);
        assert_eq!((right.width, right.height), (776.0, NODE_HEIGHT));
        let down = layout(&[0; 3], &[(0, 1), (1, 2)], Flow::Downward);
        assert_eq!((down.width, down.height), (NODE_WIDTH, 380.0));
    }

    #[test]
    fn a_source_sits_between_its_readers() {
        let nodes = layout(&[0; 3], &[(0, 1), (0, 2)], Flow::Rightward).nodes;
        assert_eq!(nodes[0].y, (nodes[1].y + nodes[2].y) / 2.0);
    }

    #[test]
    fn a_table_that_stands_alone_joins_the_sources_if_that_takes_no_room() {
        let layout = layout(&[0; 4], &[(0, 2), (0, 3)], Flow::Rightward);
        assert_eq!((layout.nodes[1].x, layout.nodes[1].y), (layout.nodes[0].x, layout.nodes[3].y));
    }

    #[test]
    fn a_long_edge_passes_beside_the_node_that_it_skips() {
        let layout = layout(&[0; 3], &[(0, 1), (1, 2), (0, 2)], Flow::Rightward);
        let (skipped, passing) = (layout.nodes[1].y, layout.edges[2][1].y);
        assert!((skipped - passing).abs() > NODE_HEIGHT / 2.0);
    }

    #[test]
    fn crossed_edges_are_untangled() {
        let nodes = layout(&[0; 5], &[(0, 3), (1, 2), (2, 4), (3, 4)], Flow::Rightward).nodes;
        assert_eq!(nodes[0].y < nodes[1].y, nodes[3].y < nodes[2].y);
    }

    #[test]
    fn no_nodes_or_schemas_overlap_in_any_graph_of_four_even_with_cycles() {
        let pairs: Vec<_> = (0..16).map(|n| (n / 4, n % 4)).filter(|(a, b)| a != b).collect();
        for chosen in 0..1_u32 << pairs.len() {
            let edges: Vec<_> = (0..pairs.len())
                .filter(|bit| chosen >> bit & 1 == 1)
                .map(|bit| pairs[bit])
                .collect();
            for groups in [[0; 6], [0, 1, 0, 1, 0, 1], [0, 1, 2, 2, 3, 3], [0, 1, 2, 3, 3, 3]] {
                let layout = layout(&groups, &edges, Flow::Rightward);
                assert_tidy(&layout);
                assert_grouped(&layout, &groups);
            }
        }
    }

    #[test]
    fn schemas_that_feed_one_another_follow_in_one_row() {
        // Node 3 reads a source, but waits for the rest of the middle schema.
        let (groups, links) = ([0, 1, 1, 2, 2], [(0, 1), (1, 2), (0, 3), (2, 4)]);
        let layout = layout(&groups, &links, Flow::Rightward);
        assert_grouped(&layout, &groups);
        assert!(layout.bands.is_sorted_by(|a, b| a.bottom_right.x < b.top_left.x));
        assert!(layout.bands.iter().all(|band| band.top_left.y == 0.0));
    }

    #[test]
    fn schemas_that_read_the_same_one_lie_side_by_side() {
        let bands = layout(&[0, 1, 2], &[(0, 1), (0, 2)], Flow::Rightward).bands;
        assert_eq!(bands[1].top_left.x, bands[2].top_left.x);
        assert!(bands[1].bottom_right.y < bands[2].top_left.y);
    }
}
