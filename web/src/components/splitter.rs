//! The edge of a pane, which resizes it by dragging or with the arrow keys. A double click or
//! Enter fits it to the window again.

use web_sys::Element;
use yew::prelude::{Html, KeyboardEvent, NodeRef, PointerEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_mut_ref};

use crate::hooks::{use_session, use_size};
use crate::state::{Action, Arrange, Pane};

const SMALLEST: f64 = 96.0;
const LARGEST: f64 = 2400.0;
const KEY_STEP: f64 = 24.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub pane: Pane,
    /// The element that it resizes.
    pub of: NodeRef,
}

#[component]
pub fn Splitter(&Props { pane, ref of }: &Props) -> Html {
    let session = use_session();
    let (width, height) = use_size(of);
    let (measure, size, edge, outward) = match pane {
        Pane::Sql => ("Width", width, "right", 1.0),
        Pane::Graph => ("Height", height, "bottom", 1.0),
        _ => ("Height", height, "top", -1.0),
    };
    let sideways = pane == Pane::Sql;
    let along = move |x: i32, y: i32| f64::from(if sideways { x } else { y });
    let reach = move |event: &PointerEvent| outward * along(event.client_x(), event.client_y());
    let refit = session.send(move || Action::Arrange(Arrange::Resize(pane, None)));
    let resize = move |size: f64| {
        let size = size.clamp(SMALLEST, LARGEST);
        session.dispatch(Action::Arrange(Arrange::Resize(pane, Some(size))));
    };

    // The pane's size, less the pointer's reach, when the drag began.
    let grip = use_mut_ref(|| 0.0);
    let onpointerdown = {
        let grip = grip.clone();
        move |event: PointerEvent| {
            let handle: Element = event.target_unchecked_into();
            grip.replace(size - reach(&event));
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
    let ondblclick = refit.reform(|_| ());
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => resize(size - outward * KEY_STEP),
        "ArrowRight" | "ArrowDown" => resize(size + outward * KEY_STEP),
        "Enter" if !event.alt_key() => refit.emit(()),
        _ => {}
    };
    html! {
        <div
            class={classes!("splitter", edge)}
            role="separator"
            tabindex="0"
            aria-label={format!("{measure} of the {}", pane.noun())}
            aria-orientation={if sideways { "vertical" } else { "horizontal" }}
            aria-valuenow={size.round().to_string()}
            aria-valuemin={SMALLEST.to_string()}
            aria-valuemax={LARGEST.to_string()}
            {onpointerdown}
            {onpointermove}
            {ondblclick}
            {onkeydown}
        />
    }
}
