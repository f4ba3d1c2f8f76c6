//! A table in the graph: its name, its lag against its target, its state and its last change.

use std::rc::Rc;

use lagline_views::{Dynamic, Millis, Node, NodeKind, NodeState};
use yew::prelude::{Html, Properties, classes, component, html};

use crate::components::controls::{changes, status};
use crate::components::icon;
use crate::geometry::Point;
use crate::geometry::camera::{Camera, Detail};
use crate::geometry::dag::{NODE_HEIGHT, NODE_WIDTH};
use crate::geometry::lineage::Kin;
use crate::hooks::{use_now, use_session};
use crate::state::{Action, has_rows};
use crate::{format, words};

/// Where the target's tick stands on a gauge, in percent. The rest is room to be late.
const TARGET_AT: f64 = 85.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Rc<Node>,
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
pub fn NodeCard(Props { node, index, at, camera, kin, found }: &Props) -> Html {
    let session = use_session();
    let id = node.id;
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
    let dynamic = node.dynamic.as_ref();
    let border = match (node.kind, dynamic.map(|dynamic| dynamic.state)) {
        (NodeKind::View | NodeKind::MaterializedView, _) => Some("view"),
        (NodeKind::Stream, _) => Some("stream"),
        (NodeKind::Task, _) => Some("task"),
        (NodeKind::Stage, _) => Some("stage"),
        (_, Some(NodeState::Initializing)) => Some("initializing"),
        (_, Some(NodeState::Failed)) => Some("failing"),
        (_, Some(NodeState::OverTarget | NodeState::UpstreamFailed)) => Some("behind"),
        _ => None,
    };
    let class = classes!(
        "node",
        dynamic.map(|_| "dynamic"),
        border,
        (*kin == Kin::Unrelated).then_some("unrelated"),
        found.then_some("found"),
    );
    let pace = dynamic.and_then(pace);
    let reason = dynamic.and_then(|dynamic| dynamic.state_reason.as_deref());
    let title = format!(
        "{}\n{}",
        node.qualified_name,
        reason.or(node.detail.as_deref()).unwrap_or(words::kind(node.kind))
    );
    let rows = match node.rows {
        1 => "1 row".to_owned(),
        rows => format!("{} rows", format::compact(rows)),
    };
    let standing = match dynamic {
        Some(dynamic) => status(icon::of_node(dynamic.state), words::node_state(dynamic.state)),
        None => html! { <span class="muted">{ words::kind(node.kind) }</span> },
    };
    // A long word for the state leaves no room for the last change.
    let roomy = dynamic.is_none_or(|dynamic| words::node_state(dynamic.state).len() <= 6);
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
            <strong>{ &node.name }</strong>
            if let Some(dynamic) = dynamic {
                <span class="legend">{ dynamic.refresh_mode.replace('_', " ") }</span>
                if camera.detail >= Detail::Brief {
                    <Gauge data_timestamp={dynamic.data_timestamp} target={dynamic.effective_lag} />
                }
            }
            if let Some(detail) = &node.detail {
                <span class="detail">{ detail }</span>
            }
            <span class="line">
                { standing }
                if has_rows(node.kind) {
                    <span class="muted size">
                        { rows }
                        if roomy { { changes(node.added, node.removed) } }
                    </span>
                }
            </span>
            if let Some(pace) = pace { <span class="legend below">{ pace }</span> }
        </button>
    }
}

/// What refreshes a table that has no lag of its own.
fn pace(dynamic: &Dynamic) -> Option<String> {
    match (&dynamic.target_lag, &dynamic.paced_by, dynamic.effective_lag) {
        (_, Some(consumer), _) => Some(format!("paced by {consumer}")),
        (None, ..) => Some("scheduler off".into()),
        (Some(_), None, None) => Some("no running consumer".into()),
        (Some(_), None, Some(_)) => None,
    }
}

#[derive(PartialEq, Properties)]
struct GaugeProps {
    data_timestamp: Option<Millis>,
    target: Option<Millis>,
}

#[component]
fn Gauge(&GaugeProps { data_timestamp, target }: &GaugeProps) -> Html {
    let now = use_now();
    let lag = data_timestamp.map(|timestamp| now - timestamp);
    let (filled, reading) = match (lag, target) {
        (None, _) => (0.0, "no data yet".to_owned()),
        (Some(lag), None) => (0.0, format!("{} behind", format::duration(lag))),
        (Some(lag), Some(target)) => (
            (lag as f64 / target.max(1) as f64 * TARGET_AT).min(100.0),
            format!("{} of {}", format::duration(lag), format::duration(target)),
        ),
    };
    html! {
        <span class="line lag">
            <span class={classes!("gauge", (filled > TARGET_AT).then_some("over"))}>
                <span class="fill" style={format!("width:{filled:.1}%")} />
                if target.is_some() { <span class="target" style={format!("left:{TARGET_AT}%")} /> }
            </span>
            <span class="reading">{ reading }</span>
        </span>
    }
}
