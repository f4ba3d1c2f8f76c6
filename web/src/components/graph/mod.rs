//! The pipeline: its tables, and what reads what.

mod edge;
mod finder;
mod lag;
mod list;
mod node;
mod schemas;
mod trouble;
mod viewport;

use std::rc::Rc;

use lagline_display::abbreviation::Name;
use lagline_display::geometry::camera::Detail;
use lagline_display::geometry::dag::{self, Flow, Layout};
use lagline_display::geometry::lineage::{Lineage, lineage, neighbour};
use lagline_views::{NodeState, ObjectId};
use web_sys::Element;
use yew::prelude::{Callback, Html, NodeRef, Properties, classes, component, html};
use yew::prelude::{hook, use_memo, use_node_ref, use_state_eq};

use self::edge::Connector;
use self::finder::{Search, finder};
use self::list::TableList;
use self::node::NodeCard;
use self::viewport::{MARGIN, Viewport, use_viewport};
use super::controls::empty;
use super::icon::Icon;
use super::{keys, lens};
use crate::hooks::use_session;
use crate::state::{Action, Graph};

/// With more nodes than this, a graph can be searched.
pub const FEW: usize = 8;

/// Lays the graph out again only when it has other nodes or schemas, or other edges between them.
#[hook]
pub fn use_layout(graph: &Graph, narrow: bool) -> Rc<Layout> {
    let flow = if narrow { Flow::Downward } else { Flow::Rightward };
    let shape = (schemas::groups(graph), graph.links.clone(), flow);
    use_memo(shape, |(groups, links, flow)| dag::layout(groups, links, *flow))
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
    let Props { graph, layout, .. } = props;
    let session = use_session();
    let scroller = use_node_ref();
    let search = use_state_eq(Search::default);
    let wants_list = use_state_eq(|| false);

    let selected = graph.nodes.iter().position(|node| Some(node.id) == props.selected);
    let lineage =
        use_memo((layout.clone(), selected), |(layout, selected)| lineage(layout, *selected));
    let focus = search.current(graph).or(selected).and_then(|index| layout.nodes.get(index));
    let labels: Vec<_> = graph.nodes.iter().map(|node| node.label.clone()).collect();
    let names = use_memo(labels, |labels| {
        let among = |label: &String| Name::among(label, labels.iter().map(String::as_str));
        labels.iter().map(among).collect::<Vec<_>>()
    });
    let longest_name = names.iter().map(Name::width).fold(0.0, f64::max);
    let viewport = use_viewport(&scroller, layout, longest_name, focus.copied());

    let onkeydown = keys::handler(&session, viewport.hear.clone(), {
        let (scroller, layout) = (scroller.clone(), layout.clone());
        move |target, way| {
            let from = target.get_attribute("data-node").and_then(|index| index.parse().ok());
            focus_node(&scroller, from.map_or(selected, |from| neighbour(&layout, from, way)));
        }
    });
    let choose = Callback::from({
        let (session, scroller, graph) = (session.clone(), scroller.clone(), graph.clone());
        move |index: usize| {
            focus_node(&scroller, Some(index));
            session.dispatch(Action::Select(graph.nodes[index].id));
        }
    });
    let is_large = graph.nodes.len() > FEW;
    let has_list = graph.nodes.iter().any(|node| node.dynamic.is_some());
    let is_listing = has_list && *wants_list;
    let onkeydown = (!is_listing).then_some(onkeydown);
    let has_tools = is_large || !(graph.nodes.is_empty() || session.is_embedded());
    html! {
        <div class="graph" {onkeydown}>
            if has_tools {
                <div class="lens" role="group" aria-label="Graph tools">
                    if has_list {
                        <button class="switch" onclick={move |_| wants_list.set(!is_listing)}>
                            { Icon::draw(if is_listing { Icon::Nodes } else { Icon::Lines }) }
                            { if is_listing { "Show graph" } else { "Show list" } }
                        </button>
                    }
                    if is_large && !props.narrow { { trouble::trouble(graph) } }
                    if is_large { { finder(&search, graph, choose) } }
                    if !is_listing { { lens::buttons(&viewport.hear) } }
                </div>
            }
            <section class="scroller" aria-label="Graph" tabindex="-1" hidden={is_listing} ref={scroller}>
                if !graph.nodes.is_empty() {
                    if !is_listing { { drawing(props, &viewport, &names, &lineage, &search) } }
                } else if props.starting {
                    { empty("Starting the engine…") }
                } else {
                    { empty("No tables yet. Run a script that creates some, or pick an example.") }
                }
            </section>
            if is_listing {
                <TableList graph={graph.clone()} selected={props.selected} search={(*search).clone()} />
            }
        </div>
    }
}

fn drawing(
    props: &Props,
    viewport: &Viewport,
    names: &[Name],
    lineage: &Lineage,
    search: &Search,
) -> Html {
    let Props { graph, layout, .. } = props;
    let Viewport { camera, headroom, .. } = viewport;
    let (size, above) = (camera.extent(layout), MARGIN + headroom);
    let style = format!(
        "width:{:.1}px;height:{:.1}px;margin:{above}px {MARGIN}px {MARGIN}px",
        size.x, size.y
    );
    let detail = match camera.detail {
        Detail::Card => "cards",
        Detail::Brief => "briefs",
        Detail::Line => "lines",
        Detail::Dot => "dots",
    };
    let state = |index: usize| graph.nodes[index].dynamic.as_ref().map(|dynamic| dynamic.state);
    let is_broken = |(from, to)| {
        state(to) == Some(NodeState::UpstreamFailed) && state(from).is_some_and(is_stuck)
    };
    html! {
        <div class="frame">
            <div class={classes!("canvas", detail, (layout.flow == Flow::Downward).then_some("downward"))} {style}>
                for band in &layout.bands { { schemas::band(band, graph, camera) } }
                for (index, edge) in graph.edges.iter().enumerate() {
                    <Connector
                        key={format!("{} {} {}", edge.from, edge.to, edge.boundary)}
                        edge={edge.clone()}
                        points={layout.edges[index].clone()}
                        flow={layout.flow}
                        camera={*camera}
                        kin={lineage.edges[index]}
                        broken={is_broken(layout.links[index])}
                        lively={props.lively}
                    />
                }
                for (index, node) in graph.nodes.iter().enumerate() {
                    <NodeCard
                        key={node.id}
                        node={node.clone()}
                        name={names[index].clone()}
                        {index}
                        at={layout.nodes[index]}
                        camera={*camera}
                        kin={lineage.nodes[index]}
                        found={search.finds(node)}
                    />
                }
            </div>
        </div>
    }
}

fn focus_node(scroller: &NodeRef, index: Option<usize>) {
    let find = |(scroller, index): (Element, usize)| {
        scroller.query_selector(&format!("[data-node='{index}']")).ok()?
    };
    scroller.cast().zip(index).and_then(find).iter().for_each(keys::focus);
}

fn is_stuck(state: NodeState) -> bool {
    matches!(state, NodeState::Failed | NodeState::UpstreamFailed | NodeState::Suspended)
}
