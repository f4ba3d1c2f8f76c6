//! The editor and the buttons that run or preview its SQL.

use web_sys::Element;
use yew::prelude::{Html, Properties, component, html, use_effect_with, use_node_ref};

use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Tool};

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Some text is selected, so that is what the first button runs.
    pub selected: bool,
    /// Further buttons for the bar.
    #[prop_or_default]
    pub more: Html,
}

#[component]
pub fn Script(props: &Props) -> Html {
    let session = use_session();
    let host = use_node_ref();
    use_effect_with((session.clone(), host.clone()), |(session, host)| {
        if let Some(host) = host.cast::<Element>() {
            session.editor().mount(&host);
        }
    });
    html! {
        <div class="script">
            <div class="bar">
                <h2>{ "SQL" }</h2>
                <button
                    class="quiet"
                    title="What would this rebuild?"
                    onclick={session.send(|| Action::OpenTool(Tool::Preview))}
                >
                    { "Preview" }
                </button>
                { props.more.clone() }
                <button title="Ctrl/⌘ Enter" onclick={session.on(Session::run_statement)}>
                    { if props.selected { "Run selection" } else { "Run statement" } }
                </button>
                <button
                    class="primary"
                    title="Ctrl/⌘ Shift Enter"
                    onclick={session.on(Session::run_all)}
                >
                    { "Run all" }
                </button>
            </div>
            <div class="editor" ref={host} />
        </div>
    }
}
