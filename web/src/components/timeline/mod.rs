//! Time, left to right: a lane for each table, task and warehouse, under one axis and one playhead.
//!
//! Only the lanes in view are asked for, and the engine merges each down to the width on screen.
//! So a frame costs the same whatever the size of the pipeline or the length of its history.

mod drawing;
mod joined;
mod lane;
mod legend;
mod plot;
mod reading;
mod ruler;
mod sparkline;
mod spot;
mod stack;

use std::rc::Rc;

use lagline_display::abbreviation::Name;
use lagline_display::format::{self, DAY, HOUR, MINUTE};
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::framing::{Extent, Framing, Span};
use lagline_views::{Millis, Node, ObjectId};
use web_sys::Element;
use yew::prelude::{Callback, Event, Html, NodeRef, PointerEvent, Properties, TargetCast};
use yew::prelude::{UseStateHandle, component, hook, html, use_callback, use_effect_with};
use yew::prelude::{use_mut_ref, use_node_ref, use_state_eq};

use self::drawing::use_drawing;
use self::joined::use_joined;
use self::lane::{Lane, Pointed};
use self::legend::legend;
use self::ruler::Ruler;
pub use self::sparkline::Sparkline;
use self::stack::{Row, stack};
use super::controls::{empty, select};
use super::keys;
use super::lens::{self, Gesture, use_gestures};
use crate::hooks::{use_now, use_session, use_size};
use crate::state::{Graph, RefreshKey, State};

const SPANS: [(Span, &str); 7] = [
    (Span::Recent, "Recent"),
    (Span::Whole, "All"),
    (Span::Exactly(6 * MINUTE), "6 minutes"),
    (Span::Exactly(HOUR), "1 hour"),
    (Span::Exactly(DAY), "1 day"),
    (Span::Exactly(7 * DAY), "7 days"),
    (Span::Exactly(30 * DAY), "30 days"),
];
/// Lanes this near the view are drawn too, so that the arrow keys can reach them.
const OVERSCAN: f64 = 64.0;
/// To the right of the lanes.
const MARGIN: f64 = 16.0;

/// Around a lane's name, and one em of it in bold, in pixels.
const LABEL_PADDING: f64 = 20.0;
const LABEL_EM: f64 = 12.5;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub graph: Rc<Graph>,
    pub start: Millis,
    pub next_event: Option<Millis>,
    pub selected: Option<ObjectId>,
    pub stepping: Option<RefreshKey>,
    pub narrow: bool,
}

fn extent(state: &State) -> Extent {
    let lag = |node: &Rc<Node>| node.dynamic.as_ref()?.effective_lag;
    let selected = state.selected.and_then(|id| state.graph.node(id)).and_then(lag);
    let (start, now) = (state.clock.start, state.clock.now);
    let lag = selected.or(state.graph.nodes.iter().filter_map(lag).min());
    Extent { start, now, present: state.clock.present.unwrap_or(now), lag }
}

#[component]
pub fn TimelinePane(props: &Props) -> Html {
    let (session, now) = (use_session(), use_now());
    let scroller = use_node_ref();
    let (width, height) = use_size(&scroller);
    let scrolled = use_state_eq(|| 0.0);
    let framing = use_state_eq(Framing::default);
    let pointed = use_state_eq(|| None::<Pointed>);
    let joined = use_joined(pointed.as_ref().and_then(|pointed| pointed.joined));
    // While the playhead is dragged: where it is, and the axis, which holds still under it.
    let held = use_state_eq(|| None::<(Millis, Axis)>);
    let warehouses = use_state_eq(Vec::new);

    let state = session.state();
    let extent = Extent { start: props.start, now, ..extent(&state) };
    let (label, thin) = if props.narrow { (96.0, 44.0) } else { (196.0, 22.0) };
    let axis = held.map_or(framing.axis(&extent, width - label - MARGIN), |(_, axis)| axis);
    let rows = stack(&props.graph, &warehouses, height, thin);
    let is_near = |row: &&Row| {
        let reach = *scrolled - OVERSCAN - row.height..*scrolled + height + OVERSCAN;
        row.pinned.is_some() || reach.contains(&row.top)
    };
    let near: Vec<_> = rows.iter().filter(is_near).collect();
    let drawing = use_drawing(near.iter().map(|row| row.subject.id()).collect(), axis, extent);
    use_effect_with(drawing.as_ref().map(|it| it.lanes.warehouses.clone()), move |known| {
        warehouses.set(known.clone().unwrap_or_default());
    });
    let selected = rows.iter().find(|row| Some(row.subject.id()) == props.selected);
    let pinned: f64 = rows.iter().filter(|row| row.pinned.is_some()).map(|row| row.height).sum();
    use_reveal(&scroller, selected, height - pinned);
    let (hear, zoom_to) = use_framing(&framing, &scroller, extent, axis.width, label);
    use_effect_with(state.clock.playing, {
        let framing = framing.clone();
        move |&playing| {
            if playing {
                framing.set(Framing { from: None, ..*framing });
            }
        }
    });
    let point = use_callback(pointed.setter(), |now, pointed| pointed.set(now));

    let is_in_view = |row: &&&Row| row.top >= *scrolled - 1.0;
    let tab_stop = selected.filter(is_near).or(near.iter().find(is_in_view).copied());
    let lane = |row: &&Row| {
        let id = row.subject.id();
        let name = Name::among(row.subject.name(), rows.iter().map(|other| other.subject.name()));
        Some(html! {
            <Lane
                key={id}
                row={Row::clone(row)}
                name={name.within((label - LABEL_PADDING) / LABEL_EM)}
                drawing={drawing.clone()?}
                selected={Some(id) == props.selected}
                is_tab_stop={tab_stop.is_some_and(|stop| stop.subject.id() == id)}
                joined={joined.iter().find(|it| it.table_id == id).copied()}
                open={props.stepping.filter(|it| it.table_id == id).map(|it| it.data_timestamp)}
                point={point.clone()}
                zoom_to={zoom_to.clone()}
            />
        })
    };
    let onscroll = {
        let scrolled = scrolled.setter();
        move |event: Event| {
            scrolled.set(event.target_unchecked_into::<Element>().scroll_top().into())
        }
    };
    // A finger leaves as it lifts, and what it touched should stay to be read.
    let unpoint = pointed.setter();
    let onpointerleave = move |event: PointerEvent| {
        if event.pointer_type() != "touch" {
            unpoint.set(None);
        }
    };
    let onkeydown = keys::handler(&session, hear.clone(), |from, way| {
        lane::neighbour(from, way).iter().for_each(keys::focus);
    });
    let hold = held.setter();
    let style = format!(
        "--label:{label}px;--plot:{}px;--lanes:{height}px;--pinned:{pinned}px",
        axis.width.max(0.0)
    );
    html! {
        <section class="timeline" aria-label="Timeline" {style} {onkeydown}>
            <div class="axis">
                { tools(&framing, axis.span(), &hear) }
                if let Some(drawing) = drawing.as_ref().filter(|_| !rows.is_empty() || extent.present > extent.start) {
                    <Ruler
                        axis={drawing.axis}
                        extent={drawing.extent}
                        next_event={props.next_event}
                        pointed={pointed.as_ref().and_then(|pointed| pointed.at)}
                        held={held.map(|(at, _)| at)}
                        hold={move |at: Option<Millis>| hold.set(at.map(|at| (at, axis)))}
                    />
                }
            </div>
            <div
                class="scroller"
                tabindex="-1"
                ref={scroller}
                {onscroll}
                {onpointerleave}
                onfocusout={point.reform(|_| None)}
            >
                if let Some(last) = rows.last() {
                    <div class="lanes" style={format!("height:{}px", last.top + last.height)}>
                        { for near.iter().filter_map(lane) }
                    </div>
                } else {
                    { empty("Each dynamic table’s lag will be drawn here, against its target.") }
                }
            </div>
            { legend(pointed.as_ref().map(|pointed| &*pointed.sentence), session.is_embedded()) }
        </section>
    }
}

fn tools(framing: &UseStateHandle<Framing>, length: Millis, hear: &Callback<Gesture>) -> Html {
    let (span, custom) = (framing.span, format::duration(length));
    let mut spans = SPANS.to_vec();
    if !spans.iter().any(|&(preset, _)| preset == span) {
        spans.push((span, &custom));
    }
    let (choose, follow) = (framing.setter(), framing.setter());
    html! {
        <div class="lens">
            { select("Time shown", &spans, &span, move |span| choose.set(Framing { span, from: None })) }
            { lens::buttons(hear) }
            if framing.from.is_some() {
                <button class="follow" onclick={move |_| follow.set(Framing { span, from: None })}>
                    { "Follow the clock" }
                </button>
            }
        </div>
    }
}

/// Gives what hears gestures, and what zooms in on a stretch of time. The plot begins `label`
/// pixels into the scroller.
#[hook]
fn use_framing(
    framing: &UseStateHandle<Framing>,
    scroller: &NodeRef,
    extent: Extent,
    width: f64,
    label: f64,
) -> (Callback<Gesture>, Callback<(Millis, Millis)>) {
    // Gestures can come faster than drawings, and then each goes on from the last.
    let latest = use_mut_ref(|| (**framing, extent, width));
    latest.replace((**framing, extent, width));

    let (last, set, lanes) = (latest.clone(), framing.setter(), scroller.clone());
    let hear = Callback::from(move |gesture| {
        let (current, extent, width) = *last.borrow();
        let axis = current.axis(&extent, width);
        let next = match gesture {
            Gesture::Fit => Framing { span: Span::Whole, from: None },
            Gesture::Zoom(factor, at) => {
                current.zoomed(&axis, &extent, factor, at.map(|at| at.x - label))
            }
            Gesture::Pan(by) => {
                lanes.cast::<Element>().inspect(|lanes| lanes.scroll_by_with_x_and_y(0.0, by.y));
                if by.x == 0.0 { current } else { current.panned(&axis, &extent, by.x) }
            }
        };
        last.replace((next, extent, width));
        set.set(next);
    });
    use_gestures(scroller, true, hear.clone());

    // It keeps its identity, so that pointing at one lane does not draw them all again.
    let zoom_to = use_callback(framing.setter(), move |(from, to), framing| {
        let (current, extent, width) = *latest.borrow();
        framing.set(Framing::closer(&current.axis(&extent, width), &extent, from, to));
    });
    (hear, zoom_to)
}

/// Scrolls a lane into view when it is selected.
#[hook]
fn use_reveal(scroller: &NodeRef, row: Option<&Row>, room: f64) {
    let place = row.map(|row| (row.top, row.height));
    use_effect_with((scroller.clone(), place, room), move |(scroller, ..)| {
        if let (Some(scroller), Some((top, height))) = (scroller.cast::<Element>(), place) {
            let kept = f64::from(scroller.scroll_top()).max(top + height - room).min(top);
            scroller.set_scroll_top(kept as i32);
        }
    });
}
