//! The schemas of the graph: which nodes each has, and the band behind them.

use lagline_display::geometry::camera::{Camera, Detail};
use lagline_display::geometry::dag::Band;
use lagline_views::Node;
use yew::prelude::{Html, html};

use crate::state::Graph;

/// Above a band's nodes, in pixels.
const HEADING: f64 = 20.0;

/// The schema of each node, numbered in order of appearance.
pub fn groups(graph: &Graph) -> Vec<usize> {
    let mut seen = Vec::new();
    let group = |schema| {
        seen.iter().position(|&other| other == schema).unwrap_or_else(|| {
            seen.push(schema);
            seen.len() - 1
        })
    };
    graph.nodes.iter().map(|node| (&node.database, &node.schema)).map(group).collect()
}

/// With its database, if the graph has more than one.
pub fn name(node: &Node, graph: &Graph) -> String {
    match graph.nodes.iter().all(|other| other.database == node.database) {
        true => node.schema.clone(),
        false => format!("{}.{}", node.database, node.schema),
    }
}

pub fn band(band: &Band, graph: &Graph, camera: &Camera) -> Html {
    // A card has captions set into its top and bottom borders.
    let (padding, above) = if camera.detail == Detail::Card { (12.0, 6.0) } else { (5.0, 0.0) };
    let (from, to) = (camera.project(band.top_left), camera.project(band.bottom_right));
    let overhang = camera.overhang();
    let (left, top) = (from.x - overhang.x - padding, from.y - overhang.y - HEADING - above);
    let (width, height) = (to.x + overhang.x + padding - left, to.y + overhang.y + padding - top);
    let style = format!("left:{left:.1}px;top:{top:.1}px;width:{width:.1}px;height:{height:.1}px");
    let name = name(&graph.nodes[band.node], graph);
    html! {
        <div class="schema" {style}>
            <p><span><span class="hidden">{ "Schema " }</span>{ name }</span></p>
        </div>
    }
}
