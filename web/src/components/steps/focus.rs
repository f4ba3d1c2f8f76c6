//! The step-through's focus and scrolling. It goes from its own element and scrolls only inside it,
//! so that it behaves in a widget's shadow root too.

use wasm_bindgen::JsCast;
use web_sys::{Document, Element, FocusOptions, HtmlElement, ShadowRoot};
use yew::prelude::NodeRef;

/// Takes the focus so that the arrow keys work at once. What it returns hands the focus back.
pub fn borrow(pane: &NodeRef) -> impl FnOnce() + use<> {
    let opener = focused(pane);
    focus(pane.cast());
    move || focus(opener)
}

/// Moves the focus to the pane from a control that the next step may not have.
pub fn keep_within(pane: &NodeRef) {
    let passing = focused(pane).and_then(|element| element.closest(".steps .body").ok()?);
    focus(passing.and(pane.cast()));
}

/// Starts the step from its top, and centres it on a rail that is too long to show whole.
pub fn reveal_step(pane: &NodeRef) {
    let find = |selector| pane.cast::<Element>()?.query_selector(selector).ok()?;
    find(".step").iter().for_each(|step| step.set_scroll_top(0));
    let Some((rail, stop)) = find(".rail").zip(find("[aria-current=step]")) else { return };
    let (outer, inner) = (rail.get_bounding_client_rect(), stop.get_bounding_client_rect());
    let across = (inner.left() + inner.right() - outer.left() - outer.right()) / 2.0;
    let down = (inner.top() + inner.bottom() - outer.top() - outer.bottom()) / 2.0;
    rail.scroll_by_with_x_and_y(across, down);
}

/// The browser would scroll the page around a widget, to show all of the element.
fn focus(element: Option<Element>) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = element.and_then(|it| it.dyn_ref::<HtmlElement>()?.focus_with_options(&options).ok());
}

fn focused(pane: &NodeRef) -> Option<Element> {
    match pane.get()?.get_root_node().dyn_into::<ShadowRoot>() {
        Ok(shadow) => shadow.active_element(),
        Err(root) => root.dyn_into::<Document>().ok()?.active_element(),
    }
}
