//! The pipeline: its tables, and what reads what.

use std::collections::BTreeMap;
use std::rc::Rc;

use lagline_views::{NodeState, ObjectId};
use web_sys::Element;
use yew::prelude::{Html, Properties, component, html, use_effect_with, use_node_ref};

use super::controls::empty;
use super::edge::Connector;
use super::keys;
use super::node::NodeCard;
use crate::geometry::dag::{self, Flow, Layout, NODE_HEIGHT, NODE_WIDTH};
use crate::hooks::{use_session, use_size};
use crate::state::Graph;

/// Around the drawing.
const MARGIN: f64 = 20.0;
/// A graph that would have to be smaller than this scrolls instead.
const SMALLEST_SCALE: f64 = 0.75;

/// All that the layout depends on: how many nodes there are, and the edges between their indices.
pub fn shape(graph: &Graph) -> (usize, Vec<(usize, usize)>) {
    let index: BTreeMap<_, _> = graph.nodes.iter().map(|node| node.id).zip(0..).collect();
    (index.len(), graph.edges.iter().map(|edge| (index[&edge.from], index[&edge.to])).collect())
}

pub fn lay_out(count: usize, edges: &[(usize, usize)], narrow: bool) -> Layout {
    dag::layout(count, edges, if narrow { Flow::Downward } else { Flow::Rightward })
}

pub fn fitting_height(layout: &Layout) -> f64 {
    (layout.height + 2.0 * MARGIN).clamp(184.0, 300.0)
}

/// Leaves the most room for the step-through.
pub fn shrunken_height(layout: &Layout) -> f64 {
    (layout.height * SMALLEST_SCALE + 2.0 * MARGIN).clamp(132.0, 184.0)
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub graph: Rc<Graph>,
    pub layout: Rc<Layout>,
    pub selected: Option<ObjectId>,
    pub narrow: bool,
    /// The clock is running slowly enough to show a change crossing its edge.
    pub lively: bool,
    pub starting: bool,
}

#[component]
pub fn GraphPane(props: &Props) -> Html {
    let Props { graph, layout, selected, .. } = props;
    let session = use_session();
    let pane = use_node_ref();
    let (width, height) = use_size(&pane);
    let fit_width = (width - 2.0 * MARGIN) / layout.width;
    let fit_height = if props.narrow { 1.0 } else { (height - 2.0 * MARGIN) / layout.height };
    let scale = fit_width.min(fit_height).clamp(SMALLEST_SCALE, 1.0);

    let mut places = graph.nodes.iter().zip(&layout.nodes);
    let focus = places.find(|(node, _)| Some(node.id) == *selected).map(|(_, at)| *at);
    use_effect_with((pane.clone(), focus, scale, height), move |(pane, ..)| {
        if let (Some(pane), Some(at)) = (pane.cast::<Element>(), focus) {
            let centre =
                |at: f64, size: f64, room: f64| MARGIN + (at + size / 2.0) * scale - room / 2.0;
            pane.scroll_to_with_x_and_y(
                centre(at.x, NODE_WIDTH, width),
                centre(at.y, NODE_HEIGHT, height),
            );
        }
    });

    let state = |id| graph.node(id).and_then(|node| node.dynamic.as_ref()).map(|d| d.state);
    let frame = format!(
        "width:{}px;height:{}px;padding:{MARGIN}px",
        (layout.width * scale).floor(),
        (layout.height * scale).floor()
    );
    let canvas = format!("width:{}px;height:{}px;scale:{scale}", layout.width, layout.height);
    let onkeydown = keys::handler(&session, &pane, ".node");
    html! {
        <section class="graph" aria-label="Graph" ref={pane} {onkeydown}>
            if !graph.nodes.is_empty() {
                <div class="frame" style={frame}>
                    <div class="canvas" style={canvas}>
                        for (edge, points) in graph.edges.iter().zip(&layout.edges) {
                            <Connector
                                key={format!("{} {} {}", edge.from, edge.to, edge.boundary)}
                                edge={edge.clone()}
                                points={points.clone()}
                                downward={props.narrow}
                                broken={state(edge.to) == Some(NodeState::UpstreamFailed)
                                && state(edge.from).is_some_and(is_stuck)}
                                lively={props.lively}
                            />
                        }
                        for (node, at) in graph.nodes.iter().zip(&layout.nodes) {
                            <NodeCard
                                key={node.id}
                                node={node.clone()}
                                at={*at}
                                selected={Some(node.id) == *selected}
                            />
                        }
                    </div>
                </div>
            } else if props.starting {
                { empty("Starting the engine…") }
            } else {
                { empty("No tables yet. Run a script that creates some, or pick an example.") }
            }
        </section>
    }
}

fn is_stuck(state: NodeState) -> bool {
    matches!(state, NodeState::Failed | NodeState::UpstreamFailed | NodeState::Suspended)
}
