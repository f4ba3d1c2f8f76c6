//! The edge of a pane, which resizes it by dragging or with the arrow keys.

use web_sys::Element;
use yew::prelude::{Html, KeyboardEvent, PointerEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_mut_ref};

use crate::hooks::use_session;
use crate::state::{Action, Resizable};

const SMALLEST: f64 = 96.0;
const LARGEST: f64 = 1200.0;
const KEY_STEP: f64 = 24.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub pane: Resizable,
    pub size: f64,
}

#[component]
pub fn Splitter(&Props { pane, size }: &Props) -> Html {
    let session = use_session();
    let (label, edge, outward) = match pane {
        Resizable::Script => ("Width of the editor", "right", 1.0),
        Resizable::Results => ("Height of the results", "top", -1.0),
        Resizable::Graph => ("Height of the graph", "bottom", 1.0),
        Resizable::Timeline => ("Height of the timeline", "top", -1.0),
    };
    let sideways = pane == Resizable::Script;
    let along = move |x: i32, y: i32| f64::from(if sideways { x } else { y });
    let reach = move |event: &PointerEvent| outward * along(event.client_x(), event.client_y());
    let resize =
        move |size: f64| session.dispatch(Action::Resize(pane, size.clamp(SMALLEST, LARGEST)));

    // The pane's size, less the pointer's reach, when the drag began.
    let grip = use_mut_ref(|| 0.0);
    let onpointerdown = {
        let grip = grip.clone();
        move |event: PointerEvent| {
            let handle: Element = event.target_unchecked_into();
            // The pane may be smaller than asked for, where the window has no more room.
            let measure = |pane: Element| along(pane.client_width(), pane.client_height());
            grip.replace(handle.parent_element().map_or(size, measure) - reach(&event));
            let _ = handle.set_pointer_capture(event.pointer_id());
            event.prevent_default();
        }
    };
    let onpointermove = {
        let resize = resize.clone();
        move |event: PointerEvent| {
            if event.target_unchecked_into::<Element>().has_pointer_capture(event.pointer_id()) {
                resize(*grip.borrow() + reach(&event));
            }
        }
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => resize(size - outward * KEY_STEP),
        "ArrowRight" | "ArrowDown" => resize(size + outward * KEY_STEP),
        _ => {}
    };
    html! {
        <div
            class={classes!("splitter", edge)}
            role="separator"
            tabindex="0"
            aria-label={label}
            aria-orientation={if sideways { "vertical" } else { "horizontal" }}
            aria-valuenow={size.round().to_string()}
            aria-valuemin={SMALLEST.to_string()}
            aria-valuemax={LARGEST.to_string()}
            {onpointerdown}
            {onpointermove}
            {onkeydown}
        />
    }
}
