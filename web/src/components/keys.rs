//! The keys that work in the graph and the timeline, and the list of all keys.

use gloo_utils::document;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::{Callback, Html, KeyboardEvent, NodeRef, TargetCast, html};

use crate::session::Session;
use crate::state::{Action, Tool};

const KEYS: [(&str, &str); 10] = [
    ("Ctrl/⌘ Enter", "Run the statement or selection"),
    ("Ctrl/⌘ Shift Enter", "Run the whole script"),
    ("Ctrl/⌘ .", "Apply the statement’s fix"),
    ("Esc, Tab", "Leave the editor"),
    ("Space", "In the graph or timeline: play or pause"),
    ("N", "Go to the next event"),
    ("Arrows", "Move between tables, refreshes or steps"),
    ("Enter", "Open the table or refresh"),
    ("Esc", "Close the step-through"),
    ("?", "Show this list"),
];

pub fn list() -> Html {
    html! {
        <dl class="keys">
            for (key, effect) in KEYS { <><dt><kbd>{ key }</kbd></dt><dd>{ effect }</dd></> }
        </dl>
    }
}

/// For a pane whose arrows move the focus among the elements that match `selector`.
pub fn handler(
    session: &Session,
    pane: &NodeRef,
    selector: &'static str,
) -> Callback<KeyboardEvent> {
    let (session, pane) = (session.clone(), pane.clone());
    Callback::from(move |event: KeyboardEvent| {
        let in_select = event.target_unchecked_into::<Element>().tag_name() == "SELECT";
        if event.ctrl_key() || event.meta_key() || event.alt_key() || in_select {
            return;
        }
        match event.key().as_str() {
            " " => session.play_or_pause(),
            "n" | "N" => session.next_event(),
            "Escape" => return session.dispatch(Action::CloseSteps),
            "?" => session.dispatch(Action::OpenTool(Tool::Keys)),
            "ArrowLeft" | "ArrowUp" => drop(move_focus(&pane, selector, -1)),
            "ArrowRight" | "ArrowDown" => drop(move_focus(&pane, selector, 1)),
            _ => return,
        }
        event.prevent_default();
    })
}

fn move_focus(pane: &NodeRef, selector: &str, by: i32) -> Option<()> {
    let items = pane.cast::<Element>()?.query_selector_all(selector).ok()?;
    let focused = document().active_element()?;
    let index = (0..items.length()).find(|&index| focused.is_same_node(items.get(index).as_ref()));
    let next = index.map_or(Some(0), |index| index.checked_add_signed(by))?;
    items.get(next)?.dyn_ref::<HtmlElement>()?.focus().ok()
}
