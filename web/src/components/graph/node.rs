//! A table in the graph: its name, its lag against its target, its state and its last change.

use lagline_display::geometry::Point;
use lagline_display::geometry::camera::{Camera, Detail};
use lagline_display::geometry::dag::{NODE_HEIGHT, NODE_WIDTH};
use lagline_display::geometry::lineage::Kin;
use lagline_display::{format, words};
use lagline_views::{Dynamic, Millis, Node, NodeKind, NodeState, ObjectId};
use yew::prelude::{Html, Properties, classes, component, html};

use crate::components::controls::{changes, status};
use crate::components::icon;
use crate::hooks::{use_now, use_session};
use crate::state::{Action, has_rows};

/// Where the target's tick stands on a gauge, in percent. The rest is room to be late.
const TARGET_AT: f64 = 85.0;

/// As much of a node as there is room to show. Most refreshes change none of it in a large graph,
/// and then draw nothing.
#[derive(PartialEq)]
pub struct Face {
    id: ObjectId,
    name: String,
    title: String,
    kind: NodeKind,
    state: Option<NodeState>,
    gauge: Option<GaugeProps>,
    mode: Option<String>,
    pace: Option<String>,
    detail: Option<String>,
    /// Its rows, and how many the last change added and removed.
    size: Option<(u64, u64, u64)>,
}

impl Face {
    pub fn of(node: &Node, detail: Detail) -> Self {
        let (dynamic, card) = (node.dynamic.as_ref(), (detail == Detail::Card).then_some(node));
        let reason = dynamic.and_then(|dynamic| dynamic.state_reason.as_deref());
        let about = reason.or(node.detail.as_deref()).unwrap_or(words::kind(node.kind));
        Self {
            id: node.id,
            name: node.name.clone(),
            title: format!("{}\n{about}", node.qualified_name),
            kind: node.kind,
            state: dynamic.map(|dynamic| dynamic.state),
            gauge: dynamic.filter(|_| detail >= Detail::Brief).map(|dynamic| GaugeProps {
                data_timestamp: dynamic.data_timestamp,
                target: dynamic.effective_lag,
            }),
            mode: card.and(dynamic).map(|dynamic| dynamic.refresh_mode.replace('_', " ")),
            pace: card.and(dynamic).and_then(pace),
            detail: card.and_then(|node| node.detail.clone()),
            size: card.filter(|it| has_rows(it.kind)).map(|it| (it.rows, it.added, it.removed)),
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub face: Face,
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
pub fn NodeCard(Props { face, index, at, camera, kin, found }: &Props) -> Html {
    let session = use_session();
    let Face { id, kind, state, .. } = *face;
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
        _ => None,
    };
    let class = classes!(
        "node",
        state.map(|_| "dynamic"),
        border,
        (*kin == Kin::Unrelated).then_some("unrelated"),
        found.then_some("found"),
    );
    let standing = match state {
        Some(state) => status(icon::of_node(state), words::node_state(state)),
        None => html! { <span class="muted">{ words::kind(kind) }</span> },
    };
    // A long word for the state leaves no room for the last change.
    let roomy = state.is_none_or(|state| words::node_state(state).len() <= 6);
    html! {
        <button
            {class}
            {style}
            title={face.title.clone()}
            data-node={index.to_string()}
            tabindex={if *kin == Kin::Itself { "0" } else { "-1" }}
            aria-pressed={(*kin == Kin::Itself).to_string()}
            aria-description={standing_to_selected}
            onclick={session.send(move || Action::Select(id))}
        >
            <strong>{ &face.name }</strong>
            if let Some(mode) = &face.mode { <span class="legend">{ mode }</span> }
            if let Some(gauge) = face.gauge { <Gauge ..gauge /> }
            if let Some(detail) = &face.detail { <span class="detail">{ detail }</span> }
            <span class="line">
                { standing }
                if let Some((rows, added, removed)) = face.size {
                    <span class="muted size">
                        { format!("{} {}", format::compact(rows), if rows == 1 { "row" } else { "rows" }) }
                        if roomy { { changes(added, removed) } }
                    </span>
                }
            </span>
            if let Some(pace) = &face.pace { <span class="legend below">{ pace }</span> }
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

#[derive(Clone, Copy, PartialEq, Properties)]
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

#[cfg(test)]
mod tests {
    use lagline_views::Node;

    use super::{Detail, Face};
    use crate::samples::{dynamic_table, refresh};

    #[test]
    fn a_refresh_changes_a_face_only_where_there_is_room_to_show_it() {
        let before = dynamic_table(1, None);
        let mut after = Node { rows: 7, version: 2, ..dynamic_table(1, Some(refresh(48, 49))) };
        after.dynamic.as_mut().unwrap().data_timestamp = Some(48);
        let differs = |detail| Face::of(&before, detail) != Face::of(&after, detail);
        assert_eq!([Detail::Name, Detail::Brief, Detail::Card].map(differs), [false, true, true]);
    }
}
