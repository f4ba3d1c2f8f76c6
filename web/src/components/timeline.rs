//! Time, left to right: a lane for each table, under one axis and one playhead.

use std::rc::Rc;

use lagline_views::{Millis, Node, NodeKind, ObjectId, Request, Response};
use web_sys::Element;
use yew::prelude::{Event, Html, Properties, TargetCast, classes, component, html};
use yew::prelude::{use_effect_with, use_node_ref, use_state, use_state_eq};

use super::controls::{empty, select};
use super::keys;
use super::lane::{self, Scene};
use crate::format::{DAY, HOUR, MINUTE};
use crate::geometry::axis::{self, Axis};
use crate::hooks::{use_now, use_session, use_size, use_view};
use crate::state::{Graph, RefreshKey, has_rows};

const SPANS: [(Option<Millis>, &str); 6] = [
    (None, "Fit"),
    (Some(6 * MINUTE), "6 minutes"),
    (Some(HOUR), "1 hour"),
    (Some(6 * HOUR), "6 hours"),
    (Some(DAY), "1 day"),
    (Some(7 * DAY), "7 days"),
];
/// Of each lane: a day and more of a table with the shortest lag.
const MOST_REFRESHES: u32 = 2000;
const TABLE_LANE: f64 = 22.0;
/// Lanes further than this out of view are not drawn.
const OVERSCAN: f64 = 400.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub graph: Rc<Graph>,
    pub start: Millis,
    pub next_event: Option<Millis>,
    pub selected: Option<ObjectId>,
    pub stepping: Option<RefreshKey>,
    pub narrow: bool,
}

#[component]
pub fn TimelinePane(props: &Props) -> Html {
    let Props { graph, next_event, selected, .. } = props;
    let (session, now) = (use_session(), use_now());
    let scroller = use_node_ref();
    let (width, height) = use_size(&scroller);
    let scrolled = use_state_eq(|| 0.0);
    let hovered = use_state_eq(|| None);
    let chosen_span = use_state(|| None);

    let lag = |node: &Rc<Node>| node.dynamic.as_ref()?.effective_lag;
    let selected_lag = selected.and_then(|id| graph.node(id)).and_then(lag);
    let lag = selected_lag.or(graph.nodes.iter().filter_map(lag).min());
    let span = chosen_span.unwrap_or(axis::fitting_span(now - props.start, lag));
    let label_width = if props.narrow { 96.0 } else { 168.0 };
    let axis = Axis::new(props.start, now, span, (width - label_width - 16.0).max(1.0));

    // Asking from a round moment lets one answer serve until the next event.
    let from = axis.from - axis.from.rem_euclid(span / 8);
    let request = Request::Timeline { from, to: from + 2 * span, limit: MOST_REFRESHES };
    let view = use_view(request, (*next_event, graph.clone(), session.state().runs));

    let lanes = stack(graph, height);
    let selected_lane =
        lanes.iter().find(|lane| Some(lane.node.id) == *selected).map(|l| (l.top, l.height));
    use_effect_with((scroller.clone(), selected_lane), move |(scroller, _)| {
        if let (Some(scroller), Some((top, lane))) = (scroller.cast::<Element>(), selected_lane) {
            let kept = f64::from(scroller.scroll_top()).max(top + lane - height).min(top);
            scroller.set_scroll_top(kept as i32);
        }
    });

    let drawn = view.as_ref().and_then(|view| {
        let Ok(Response::Timeline(timeline)) = &view.answer else { return None };
        // An answer knows nothing past the event that was next when it was asked for.
        let known_until = view.stamp.0.map_or(now, |event| event.min(now));
        let scene = Scene {
            axis,
            from: timeline.from,
            now: known_until,
            stepping: props.stepping,
            hovered,
        };
        let visible = *scrolled - OVERSCAN..*scrolled + height + OVERSCAN;
        let draw = |&Row { node, top, height }: &Row| {
            let history = timeline.lanes.iter().find(|lane| lane.table_id == node.id)?;
            let class = classes!("lane", (Some(node.id) == *selected).then_some("selected"));
            let style = format!("top:{top}px;height:{height}px");
            let cut = history.refreshes.len() >= MOST_REFRESHES as usize;
            Some(html! {
                <div key={node.id} {class} {style} role="group" aria-label={node.name.clone()}>
                    { lane::draw(node, history, cut, height, &scene, &session) }
                </div>
            })
        };
        Some(
            lanes
                .iter()
                .filter(|lane| visible.contains(&lane.top))
                .filter_map(draw)
                .collect::<Html>(),
        )
    });

    let total = lanes.last().map_or(0.0, |lane| lane.top + lane.height);
    let onscroll =
        move |e: Event| scrolled.set(e.target_unchecked_into::<Element>().scroll_top().into());
    let onkeydown = keys::handler(&session, &scroller, ".mark");
    let setter = chosen_span.setter();
    let choose_span = move |span| setter.set(span);
    let left = |x: f64| format!("left:{x:.1}px");
    html! {
        <section
            class="timeline"
            aria-label="Timeline"
            style={format!("--label:{label_width}px")}
            {onkeydown}
        >
            <div class="axis">
                { select("Time shown", &SPANS, &chosen_span, choose_span) }
                <div class="plot" aria-hidden="true">
                    if !lanes.is_empty() {
                        for (x, label) in axis.ticks().filter(|(x, _)| *x < axis.width - 32.0) {
                            <span class="tick" style={left(x)}>{ label }</span>
                        }
                    }
                </div>
            </div>
            <div class="scroller" tabindex="0" ref={scroller} {onscroll}>
                if lanes.is_empty() {
                    { empty("Each dynamic table’s lag will be drawn here, against its target.") }
                } else {
                    <div class="lanes" style={format!("height:{total}px")}>
                        { drawn }
                        <div class="plot overlay">
                            <span class="playhead" style={left(axis.x(now))} />
                            if let Some(at) = next_event.filter(|&at| at < axis.to) {
                                <span class="next" style={left(axis.x(at))} />
                            }
                        </div>
                    </div>
                }
            </div>
            { lane::legend() }
        </section>
    }
}

struct Row<'a> {
    node: &'a Node,
    top: f64,
    height: f64,
}

/// Dynamic tables share the room that plain tables leave. Nothing else has a lane.
fn stack(graph: &Graph, room: f64) -> Vec<Row<'_>> {
    let count = |kind| graph.nodes.iter().filter(|node| node.kind == kind).count() as f64;
    let share =
        (room - count(NodeKind::Table) * TABLE_LANE) / count(NodeKind::DynamicTable).max(1.0);
    let mut top = 0.0;
    let row = |node| {
        let node: &Node = Rc::as_ref(node);
        let height =
            if node.dynamic.is_some() { share.floor().clamp(48.0, 132.0) } else { TABLE_LANE };
        top += height;
        Row { node, top: top - height, height }
    };
    graph.nodes.iter().filter(|node| has_rows(node.kind)).map(row).collect()
}
