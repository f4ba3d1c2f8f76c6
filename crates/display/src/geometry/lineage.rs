//! How the graph's nodes stand to one another: what feeds what, and where an arrow key leads.

use super::Point;
use super::dag::Layout;

/// How a node or an edge stands to the selected node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kin {
    Itself,
    Upstream,
    Downstream,
    Unrelated,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Lineage {
    pub nodes: Vec<Kin>,
    pub edges: Vec<Kin>,
}

pub fn lineage(layout: &Layout, selected: Option<usize>) -> Lineage {
    let mut lineage = Lineage {
        nodes: vec![Kin::Unrelated; layout.nodes.len()],
        edges: vec![Kin::Unrelated; layout.links.len()],
    };
    let Some(selected) = selected else { return lineage };
    for kin in [Kin::Downstream, Kin::Upstream] {
        let mut onward = vec![Vec::new(); layout.nodes.len()];
        for (edge, &(from, to)) in layout.links.iter().enumerate() {
            let (near, far) = if kin == Kin::Upstream { (to, from) } else { (from, to) };
            onward[near].push((edge, far));
        }
        let mut pending = vec![selected];
        while let Some(node) = pending.pop() {
            for (edge, far) in std::mem::take(&mut onward[node]) {
                (lineage.edges[edge], lineage.nodes[far]) = (kin, kin);
                pending.push(far);
            }
        }
    }
    lineage.nodes[selected] = Kin::Itself;
    lineage
}

/// The node to go to from `node`, in the direction of the unit vector `way`. Along the flow it is
/// one that an edge joins it to, if there is one, and across the flow one in the same layer.
pub fn neighbour(layout: &Layout, node: usize, way: Point) -> Option<usize> {
    let (here, is_along) = (*layout.nodes.get(node)?, layout.flow.turn(way).x != 0.0);
    let ahead = |at: Point| (at.x - here.x) * way.x + (at.y - here.y) * way.y > 0.0;
    let is_natural = |other: usize| match is_along {
        true => layout.links.contains(&(node, other)) || layout.links.contains(&(other, node)),
        false => layout.flow.turn(layout.nodes[other]).x == layout.flow.turn(here).x,
    };
    let others = (0..layout.nodes.len()).filter(|&other| ahead(layout.nodes[other]));
    others.min_by_key(|&other| (!is_natural(other), here.distance_to(layout.nodes[other]) as u64))
}

#[cfg(test)]
mod tests {
    use super::Kin::{Downstream, Itself, Unrelated, Upstream};
    use super::{lineage, neighbour};
    use crate::geometry::Point;
    use crate::geometry::dag::{Flow, layout};

    /// 0 feeds 1 and 2, and 1 feeds 3, which also reads 0.
    const LINKS: [(usize, usize); 4] = [(0, 1), (0, 2), (1, 3), (0, 3)];

    #[test]
    fn lineage_leaves_out_siblings_and_edges_that_go_round_the_node() {
        let lineage = lineage(&layout(&[0; 4], &LINKS, Flow::Rightward), Some(1));
        assert_eq!(lineage.nodes, [Upstream, Itself, Unrelated, Downstream]);
        assert_eq!(lineage.edges, [Upstream, Unrelated, Downstream, Unrelated]);
    }

    #[test]
    fn arrows_follow_edges_along_the_flow_and_the_layer_across_it() {
        for flow in [Flow::Rightward, Flow::Downward] {
            let layout = layout(&[0; 4], &LINKS, flow);
            let go = |node, x, y| neighbour(&layout, node, flow.turn(Point { x, y }));
            assert_eq!(
                [go(1, 1.0, 0.0), go(3, -1.0, 0.0), go(3, 1.0, 0.0)],
                [Some(3), Some(1), None]
            );
            assert!([go(1, 0.0, 1.0), go(1, 0.0, -1.0)].contains(&Some(2)));
        }
    }
}
