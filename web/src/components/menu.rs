//! A button that opens a list of others. It is a native popover, so it needs no state, closes on
//! Escape or a click elsewhere, and may hold another.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::{AttrValue, Callback, Html, MouseEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_node_ref};

use super::icon::Icon;

/// A button that leads into an inner menu or back out, and so leaves the outer one open.
const TURNING: &str = "[popovertarget]";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub name: &'static str,
    /// What the button shows, if that is not the name. Its accessible name then has both.
    #[prop_or_default]
    pub shows: Option<AttrValue>,
    /// Shown in place of the name.
    #[prop_or_default]
    pub icon: Option<Icon>,
    pub children: Html,
}

#[component]
pub fn Menu(Props { name, shows, icon, children }: &Props) -> Html {
    let (id, list) = (format!("{}-menu", name.to_lowercase()), use_node_ref());
    let place = {
        let list = list.clone();
        move |event: MouseEvent| {
            let button = event.target_unchecked_into::<Element>().closest("button").ok().flatten();
            if let Some((button, list)) = button.zip(list.cast::<HtmlElement>()) {
                let left = format!("{}px", button.get_bounding_client_rect().left());
                _ = list.style().set_property("--left", &left);
            }
        }
    };
    let close = {
        let list = list.clone();
        move |event: MouseEvent| {
            let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
            let button = target.and_then(|target| target.closest("button").ok()?);
            if button.is_some_and(|button| button.matches(TURNING) == Ok(false)) {
                _ = list.cast::<HtmlElement>().map(|list| list.hide_popover());
            }
        }
    };
    html! {
        <>
            <button
                class={classes!("quiet", if icon.is_some() { "square" } else { "opener" })}
                title={icon.map(|_| *name)}
                popovertarget={id.clone()}
                aria-label={shows.as_ref().map(|shows| format!("{name}: {shows}"))}
                onclick={place}
            >
                if let Some(icon) = icon {
                    { icon.draw() }
                    <span class="hidden">{ *name }</span>
                } else {
                    <span>{ shows.as_deref().unwrap_or(name) }</span>
                    { Icon::Chevron.draw() }
                }
            </button>
            <div id={id.clone()} class="menu" popover="auto" role="group" aria-label={*name} ref={list} onclick={close}>
                <button class="back" popovertarget={id} popovertargetaction="hide">
                    { Icon::Back.draw() }{ "Back" }
                </button>
                { children.clone() }
            </div>
        </>
    }
}

/// An entry with a line that says more.
pub fn item(title: &str, summary: &str, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button class="explained" {onclick}>
            <strong>{ title }</strong>
            <span class="muted">{ summary }</span>
        </button>
    }
}
