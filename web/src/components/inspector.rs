//! The selected table: its rows, its refreshes and its definition, or one refresh step by step.

use std::rc::Rc;

use lagline_views::{Dynamic, Millis, Node, NodeKind, NodeState};
use yew::prelude::{Html, Properties, component, html};

use super::controls::{empty, status};
use super::definition::definition;
use super::icon;
use super::refreshes::Refreshes;
use super::rows::Rows;
use super::steps::Steps;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, RefreshKey, Tab};
use crate::words;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Option<Rc<Node>>,
    pub account: u32,
    pub tab: Tab,
    pub stepping: Option<RefreshKey>,
    /// Moves on whenever anything has happened.
    pub next_event: Option<Millis>,
}

#[component]
pub fn Inspector(props: &Props) -> Html {
    let session = use_session();
    let body = match (&props.node, props.stepping) {
        (None, _) => empty("A table’s rows appear here, with each change marked."),
        (Some(node), Some(refresh)) => {
            let key = format!("{} {}", refresh.table_id, refresh.data_timestamp);
            html! { <Steps {key} {refresh} node={node.clone()} /> }
        }
        (Some(node), None) => table(node, props, &session),
    };
    html! { <section class="inspector" aria-label="Rows">{ body }</section> }
}

fn table(node: &Rc<Node>, props: &Props, session: &Session) -> Html {
    let tabs: &[Tab] = match node.kind {
        NodeKind::Table => &[Tab::Rows, Tab::Definition],
        NodeKind::View => &[Tab::Definition],
        NodeKind::DynamicTable => &[Tab::Rows, Tab::Refreshes, Tab::Definition],
    };
    let shown = if tabs.contains(&props.tab) { props.tab } else { tabs[0] };
    let name = |tab| match tab {
        Tab::Rows => "Rows",
        Tab::Refreshes => "Refreshes",
        Tab::Definition => "Definition",
    };
    let key = format!("{} {}", props.account, node.id);
    let panel = match shown {
        Tab::Rows => html! { <Rows {key} node={node.clone()} /> },
        Tab::Refreshes => {
            html! { <Refreshes {key} node={node.clone()} next_event={props.next_event} /> }
        }
        Tab::Definition => definition(node),
    };
    html! {
        <>
            <div class="bar">
                <h2 class="name" title={node.qualified_name.clone()}>{ &node.name }</h2>
                <div role="tablist" aria-label="About this table">
                    for &tab in tabs {
                        <button
                            role="tab"
                            aria-selected={(tab == shown).to_string()}
                            onclick={session.send(move || Action::ShowTab(tab))}
                        >
                            { name(tab) }
                        </button>
                    }
                </div>
                if let Some(dynamic) = &node.dynamic { { actions(node, dynamic, session) } }
            </div>
            if let Some(Dynamic { state, state_reason: Some(reason), .. }) = &node.dynamic {
                <p class="reason">
                    { status(icon::of_node(*state), words::node_state(*state)) }
                    { reason }
                </p>
            }
            <div
                class="panel"
                role="tabpanel"
                aria-label={name(shown)}
            >
                { panel }
            </div>
        </>
    }
}

fn actions(node: &Node, dynamic: &Dynamic, session: &Session) -> Html {
    let alter = |label, verb| {
        let sql = format!("ALTER DYNAMIC TABLE {} {verb};", node.qualified_name);
        let title = sql.clone();
        html! {
            <button class="quiet" {title} onclick={session.on(move |s| s.write_and_run(&sql))}>
                { label }
            </button>
        }
    };
    let last_work = dynamic.last_work.as_ref().map(RefreshKey::from);
    html! {
        <div class="actions">
            if dynamic.state == NodeState::Suspended {
                { alter("Resume", "RESUME") }
            } else {
                { alter("Suspend", "SUSPEND") }
            }
            { alter("Refresh now", "REFRESH") }
            if let Some(refresh) = last_work {
                <button
                    title="The latest refresh that had work to do"
                    onclick={session.send(move || Action::StepThrough(refresh))}
                >
                    { "Step through last refresh" }
                </button>
            }
        </div>
    }
}
