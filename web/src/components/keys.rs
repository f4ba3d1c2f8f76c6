//! The keys that work in the graph and the timeline, and the list of all keys.

use lagline_display::geometry::Point;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::{Callback, Html, KeyboardEvent, TargetCast, html};

use super::lens::{self, Gesture};
use crate::session::Session;
use crate::state::{Action, Tool};

const KEYS: &[(&str, &str)] = &[
    ("Ctrl/⌘ Enter", "Run the statement or selection"),
    ("Ctrl/⌘ Shift Enter", "Run the whole script"),
    ("Ctrl Space", "Complete a name; Tab takes the first"),
    ("Ctrl/⌘ .", "Apply the statement’s fix"),
    ("Esc, Tab", "Leave the editor"),
    ("Alt Enter", "Expand this pane to fill the window, or shrink it"),
    ("Alt Shift Enter", "Fold this pane, or unfold it"),
    ("Space", "In the graph or timeline: play or pause"),
    ("N", "Go to the next event"),
    ("Arrows", "Move between tables, refreshes or steps"),
    ("Shift Arrows", "Pan the graph or timeline"),
    ("+, −, 0", "Zoom in, zoom out, or fit"),
    ("Enter", "Open the table or refresh"),
    ("Esc", "Close the step-through, or shrink the pane"),
    ("?", "Show this list"),
];

pub fn list() -> Html {
    html! {
        <dl class="keys">
            for &(key, effect) in KEYS { <><dt><kbd>{ key }</kbd></dt><dd>{ effect }</dd></> }
        </dl>
    }
}

/// For the graph and the timeline. `hear` gets the keys that zoom and pan, and `go` the arrows,
/// with the element that has the focus.
pub fn handler(
    session: &Session,
    hear: Callback<Gesture>,
    go: impl Fn(&Element, Point) + 'static,
) -> Callback<KeyboardEvent> {
    let session = session.clone();
    Callback::from(move |event: KeyboardEvent| {
        let target: Element = event.target_unchecked_into();
        let is_typing = matches!(target.tag_name().as_str(), "SELECT" | "INPUT");
        let is_modified = event.ctrl_key() || event.meta_key() || event.alt_key();
        if is_typing || is_modified || event.default_prevented() {
            return;
        }
        match (event.key().as_str(), lens::gesture_of(&event), lens::arrow(&event)) {
            (" ", ..) if target.matches(".lens *") == Ok(true) => return,
            (" ", ..) => session.play_or_pause(),
            ("n" | "N", ..) => session.next_event(),
            ("Escape", ..) => return session.dispatch(Action::CloseSteps),
            ("?", ..) => session.dispatch(Action::OpenTool(Tool::Keys)),
            (_, Some(gesture), _) => hear.emit(gesture),
            (_, _, Some(way)) => go(&target, way),
            _ => return,
        }
        event.prevent_default();
    })
}

pub fn focus(element: &Element) {
    // It fails only for an element that cannot have the focus.
    let _ = element.unchecked_ref::<HtmlElement>().focus();
}
