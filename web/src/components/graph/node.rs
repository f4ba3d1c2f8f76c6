//! A table in the graph: its name, its lag against its target, its state and its last change.
//!
//! It has the same parts at every size. `node.css` arranges those that there is room for.

use std::rc::Rc;

use lagline_display::abbreviation::Name;
use lagline_display::geometry::Point;
use lagline_display::geometry::camera::{Camera, Detail};
use lagline_display::geometry::dag::{NODE_HEIGHT, NODE_WIDTH};
use lagline_display::geometry::lineage::Kin;
use lagline_display::{format, words};
use lagline_views::{Node, NodeKind, NodeState};
use yew::prelude::{Html, Properties, classes, component, html, use_memo};

use super::lag::{Gauge, Lag};
use crate::components::controls::{changes, shown_as};
use crate::components::icon;
use crate::hooks::use_session;
use crate::state::{Action, has_rows};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Rc<Node>,
    /// Its label, which can be shortened.
    pub name: Name,
    /// Among the graph's nodes.
    pub index: usize,
    /// Its middle, in the layout.
    pub at: Point,
    pub camera: Camera,
    pub kin: Kin,
    /// Its name has what is being looked for.
    pub found: bool,
}

#[component]
pub fn NodeCard(Props { node, name, index, at, camera, kin, found }: &Props) -> Html {
    let session = use_session();
    let (id, kind, dynamic) = (node.id, node.kind, node.dynamic.as_ref());
    let state = dynamic.map(|dynamic| dynamic.state);
    let is_full = dynamic.is_some_and(words::is_full);
    let room = camera.room_for_name(dynamic.is_some(), is_full);
    let shown = use_memo((name.clone(), room), |(name, room)| name.within(*room));
    // A card is scaled as a picture is. Anything less keeps its text at full size.
    let (size, scale) = match camera.detail {
        Detail::Card => (Point { x: NODE_WIDTH, y: NODE_HEIGHT }, camera.scale.x),
        _ => (camera.size, 1.0),
    };
    let middle = camera.project(*at);
    let (left, top) = (middle.x - size.x / 2.0, middle.y - size.y / 2.0);
    let style = format!(
        "left:{left:.1}px;top:{top:.1}px;width:{:.1}px;height:{:.1}px;scale:{scale:.3}",
        size.x, size.y
    );
    let standing_to_selected = match kin {
        Kin::Upstream => Some("Upstream of the selected table"),
        Kin::Downstream => Some("Downstream of the selected table"),
        Kin::Itself | Kin::Unrelated => None,
    };
    let border = match (kind, state) {
        (NodeKind::View | NodeKind::MaterializedView, _) => Some("view"),
        (NodeKind::Stream, _) => Some("stream"),
        (NodeKind::Task, _) => Some("task"),
        (NodeKind::Stage, _) => Some("stage"),
        (_, Some(NodeState::Initializing)) => Some("initializing"),
        (_, Some(NodeState::Failed)) => Some("failing"),
        (_, Some(NodeState::OverTarget | NodeState::UpstreamFailed)) => Some("behind"),
        (_, Some(NodeState::Suspended | NodeState::Unscheduled)) => Some("stopped"),
        _ => None,
    };
    let class = classes!(
        "node",
        state.map(|_| "dynamic"),
        border,
        is_full.then_some("full"),
        (*kin == Kin::Unrelated).then_some("unrelated"),
        found.then_some("found"),
    );
    let reason = dynamic.and_then(|dynamic| dynamic.state_reason.as_deref());
    let about = reason.or(node.detail.as_deref()).or(state.map(words::node_state));
    let title = format!("{}\n{}", node.qualified_name, about.unwrap_or(words::kind(kind)));
    // A long word for the state leaves no room for the last change.
    let roomy = state.is_none_or(|state| words::node_state(state).len() <= 6);
    html! {
        <button
            {class}
            {style}
            {title}
            data-node={index.to_string()}
            tabindex={if *kin == Kin::Itself { "0" } else { "-1" }}
            aria-pressed={(*kin == Kin::Itself).to_string()}
            aria-description={standing_to_selected}
            onclick={session.send(move || Action::Select(id))}
        >
            <span class="face">
                <strong>{ shown_as(&in_full(node), &shown) }</strong>
                if let Some(dynamic) = dynamic {
                    <span class={classes!("mode", is_full.then_some("full"))}>{ words::mode(dynamic) }</span>
                    <Gauge ..Lag::of(dynamic) />
                }
                if let Some(detail) = &node.detail { <span class="detail">{ detail }</span> }
                { standing(kind, state) }
                if has_rows(kind) {
                    <span class="muted size">
                        { format!("{} {}", format::compact(node.rows), if node.rows == 1 { "row" } else { "rows" }) }
                        if roomy { { changes(node.added, node.removed) } }
                    </span>
                }
                if let Some(pace) = dynamic.and_then(words::pace) { <span class="pace">{ pace }</span> }
            </span>
        </button>
    }
}

/// For screen readers, which start with the name: `orders`, or `orders in raw`.
fn in_full(node: &Node) -> String {
    match node.label.strip_suffix(&node.name).and_then(|path| path.strip_suffix('.')) {
        Some(path) => format!("{} in {path}", node.name),
        None => node.name.clone(),
    }
}

fn standing(kind: NodeKind, state: Option<NodeState>) -> Html {
    let Some(state) = state else {
        return html! { <span class="muted kind">{ words::kind(kind) }</span> };
    };
    let (icon, colour) = icon::of_node(state);
    html! {
        <span class={classes!("status", colour)}>
            { icon.draw() }
            <span class="word">{ words::node_state(state) }</span>
        </span>
    }
}
