//! The axis above the lanes, and the playhead on it. Together they are a slider over the past.

use lagline_display::format::{self, SECOND};
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::framing::Extent;
use lagline_views::Millis;
use web_sys::Element;
use yew::prelude::{Callback, Html, KeyboardEvent, PointerEvent, Properties};
use yew::prelude::{component, html, use_node_ref};

use crate::components::lens;
use crate::hooks::use_session;
use crate::session::Session;

/// How many pixels an arrow key moves the playhead, at least, and Page Up or Page Down.
const NUDGE: f64 = 8.0;
const PAGE: f64 = 96.0;
/// A playhead that is dragged this near the present goes to it.
const SNAP: f64 = 3.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub axis: Axis,
    pub extent: Extent,
    pub next_event: Option<Millis>,
    /// The moment that is pointed at in the lanes.
    pub pointed: Option<Millis>,
    /// Where the playhead has been taken, while the engine is a little behind.
    pub held: Option<Millis>,
    /// Hears where it is being dragged, and when it is let go.
    pub hold: Callback<Option<Millis>>,
}

#[component]
pub fn Ruler(props: &Props) -> Html {
    let &Props { axis, extent, held, .. } = props;
    let Extent { start, now, present, .. } = extent;
    let (session, node) = (use_session(), use_node_ref());
    let drag = {
        let (session, node, hold) = (session.clone(), node.clone(), props.hold.clone());
        move |event: PointerEvent| {
            let Some(ruler) = node.cast::<Element>() else { return };
            if event.type_() == "pointerdown" && event.button() == 0 {
                let _ = ruler.set_pointer_capture(event.pointer_id());
            }
            if ruler.has_pointer_capture(event.pointer_id()) {
                let x = lens::place(&event, &ruler).x.clamp(0.0, axis.width);
                let at = if x + SNAP >= axis.x(present) { present } else { axis.at(x) };
                hold.emit(Some(at));
                go(&session, at, present);
            }
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        let clock = &session.state().clock;
        let now = clock.seeking.unwrap_or(clock.now);
        let at = match event.key().as_str() {
            _ if event.shift_key() || event.alt_key() => return,
            "ArrowLeft" | "ArrowDown" => now - axis.step(NUDGE),
            "ArrowRight" | "ArrowUp" => now + axis.step(NUDGE),
            "PageDown" => now - axis.step(PAGE),
            "PageUp" => now + axis.step(PAGE),
            "Home" => start,
            "End" => present,
            _ => return,
        };
        event.prevent_default();
        go(&session, at.max(start), present);
    };
    let playhead = held.unwrap_or(now);
    let left = |x: f64| format!("left:{x:.1}px");
    let line = |class: &'static str, at: Option<Millis>| {
        let at = at.filter(|&at| axis.shows(at))?;
        Some(html! { <span {class} style={left(axis.x(at))} /> })
    };
    let (veil_from, veil_to) = (axis.x_within(playhead), axis.x_within(present));
    html! {
        <div
            class="ruler"
            ref={node}
            role="slider"
            tabindex="0"
            title="Drag to see the past"
            aria-label="Playhead"
            aria-valuemin="0"
            aria-valuemax={((present - start) / SECOND).to_string()}
            aria-valuenow={((now - start) / SECOND).to_string()}
            aria-valuetext={format::timestamp(now)}
            onpointerdown={drag.clone()}
            onpointermove={drag}
            onlostpointercapture={props.hold.reform(|_| None)}
            {onkeydown}
        >
            <span aria-hidden="true">
                for (x, label) in axis.ticks().filter(|(x, _)| *x < axis.width - 40.0) {
                    <span class="tick" style={left(x)}>{ label }</span>
                }
            </span>
            <span class="veil" style={format!("{};width:{:.1}px", left(veil_from), veil_to - veil_from)} />
            { line("present", (playhead < present).then_some(present)) }
            { line("next", props.next_event) }
            { line("pointed", props.pointed) }
            { line("grip", Some(playhead)) }
            { line("playhead", Some(playhead)) }
        </div>
    }
}

fn go(session: &Session, at: Millis, present: Millis) {
    let clock = &session.state().clock;
    // At the present already, there is nothing to pause for.
    if at < present || clock.present.or(clock.seeking).is_some() {
        session.seek(at.min(present));
    }
}
