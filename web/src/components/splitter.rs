//! The edge of a pane, which resizes it by dragging or with the arrow keys.

use web_sys::Element;
use yew::prelude::{Callback, Html, KeyboardEvent, PointerEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_mut_ref};

const SMALLEST: f64 = 96.0;
const LARGEST: f64 = 1200.0;
const KEY_STEP: f64 = 24.0;

/// Which edge of its pane a splitter is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Top,
    Right,
    Bottom,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub label: &'static str,
    pub side: Side,
    pub size: f64,
    pub on_resize: Callback<f64>,
}

#[component]
pub fn Splitter(&Props { label, side, size, ref on_resize }: &Props) -> Html {
    let (class, orientation, outward) = match side {
        Side::Top => ("top", "horizontal", -1.0),
        Side::Right => ("right", "vertical", 1.0),
        Side::Bottom => ("bottom", "horizontal", 1.0),
    };
    let reach = move |event: &PointerEvent| {
        outward * f64::from(if side == Side::Right { event.client_x() } else { event.client_y() })
    };
    let resize = on_resize.reform(|size: f64| size.clamp(SMALLEST, LARGEST));
    // The pane's size, less the pointer's reach, when the drag began.
    let grip = use_mut_ref(|| 0.0);
    let onpointerdown = {
        let grip = grip.clone();
        move |event: PointerEvent| {
            let handle: Element = event.target_unchecked_into();
            // The pane may be smaller than asked for, where the window has no more room.
            let measure = |pane: Element| match side {
                Side::Right => f64::from(pane.client_width()),
                Side::Top | Side::Bottom => f64::from(pane.client_height()),
            };
            grip.replace(handle.parent_element().map_or(size, measure) - reach(&event));
            let _ = handle.set_pointer_capture(event.pointer_id());
            event.prevent_default();
        }
    };
    let onpointermove = resize.filter_reform(move |event: PointerEvent| {
        let handle: Element = event.target_unchecked_into();
        handle.has_pointer_capture(event.pointer_id()).then(|| *grip.borrow() + reach(&event))
    });
    let onkeydown = resize.filter_reform(move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => Some(size - outward * KEY_STEP),
        "ArrowRight" | "ArrowDown" => Some(size + outward * KEY_STEP),
        _ => None,
    });
    html! {
        <div
            class={classes!("splitter", class)}
            role="separator"
            tabindex="0"
            aria-label={label}
            aria-orientation={orientation}
            aria-valuenow={size.round().to_string()}
            aria-valuemin={SMALLEST.to_string()}
            aria-valuemax={LARGEST.to_string()}
            {onpointerdown}
            onpointermove={move |event| _ = onpointermove.emit(event)}
            onkeydown={move |event| _ = onkeydown.emit(event)}
        />
    }
}
