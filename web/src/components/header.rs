//! The bar along the top, with its menus. They are native popovers, so they need no state.

use yew::prelude::{Callback, Html, MouseEvent, Properties, component, html};

use super::icon::Icon;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Pane, Theme, Tool};
use crate::{examples, format};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub theme: Theme,
    pub role: String,
    /// How many messages the outbox holds.
    pub outbox: u32,
    pub in_account: bool,
}

#[component]
pub fn Header(props: &Props) -> Html {
    let session = use_session();
    let toggled = if props.in_account { Pane::Graph } else { Pane::Account };
    let example = |title, summary, onclick: Callback<MouseEvent>| {
        html! {
            <button popovertarget="examples" popovertargetaction="hide" {onclick}>
                <strong>{ title }</strong>
                <span class="muted">{ summary }</span>
            </button>
        }
    };
    html! {
        <header>
            <h1>{ Icon::Sawtooth.draw() }<span>{ "Lagline" }</span></h1>
            <button class="quiet" popovertarget="examples">
                { "Examples" }
                { Icon::Chevron.draw() }
            </button>
            <div id="examples" class="menu" popover="auto">
                for item in &examples::ALL {
                    { example(item.title, item.summary, session.on(|s| s.load_example(item))) }
                }
                { example("Blank", "An empty editor and account.", session.on(Session::load_blank)) }
            </div>
            <p class="tagline wide">{ "A flight simulator for Snowflake Dynamic Tables" }</p>
            <button
                class="quiet wide"
                aria-expanded={props.in_account.to_string()}
                onclick={session.send(move || Action::ShowPane(toggled))}
            >
                { "Account" }
                <small class="muted">{ &props.role }</small>
                if props.outbox > 0 {
                    <small class="accent">{ format::count(props.outbox.into(), "message") }</small>
                }
            </button>
            <button class="quiet wide" onclick={session.send(|| Action::OpenTool(Tool::Keys))}>
                { "Keys" }
            </button>
            <button class="quiet" onclick={session.on(Session::reset)}>{ "Reset" }</button>
            <button class="quiet" onclick={session.on(Session::share)}>{ "Share" }</button>
            <button class="quiet" popovertarget="themes">{ "Theme" }</button>
            <div id="themes" class="menu" popover="auto">
                for theme in Theme::ALL {
                    <button
                        popovertarget="themes"
                        popovertargetaction="hide"
                        aria-pressed={(theme == props.theme).to_string()}
                        onclick={session.send(move || Action::SetTheme(theme))}
                    >
                        { theme.name() }
                        { Icon::Tick.draw() }
                    </button>
                }
            </div>
        </header>
    }
}
