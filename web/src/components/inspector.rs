//! The selected table: its rows, its refreshes and its definition, or one refresh step by step.

use std::rc::Rc;

use lagline_views::{Millis, Node, NodeKind};
use yew::prelude::{Html, Properties, component, html, use_memo};

use super::actions::actions;
use super::controls::empty;
use super::definition::definition;
use super::fault;
use super::refreshes::Refreshes;
use super::rows::{Rows, Unfinished};
use super::steps::Steps;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, RefreshKey, Tab};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Option<Rc<Node>>,
    pub account: u32,
    /// Counts the runs, any of which may have altered the table.
    #[prop_or_default]
    pub runs: u32,
    pub tab: Tab,
    pub stepping: Option<RefreshKey>,
    /// Moves on whenever anything has happened.
    pub next_event: Option<Millis>,
}

#[component]
pub fn Inspector(props: &Props) -> Html {
    let session = use_session();
    let unfinished = use_memo(props.account, |_| Unfinished::default());
    let body = match (&props.node, props.stepping) {
        (None, _) => empty("A table’s rows appear here, with each change marked."),
        (Some(node), Some(refresh)) => {
            html! { <Steps key={props.account} {refresh} node={node.clone()} /> }
        }
        (Some(node), None) => table(node, props, unfinished, &session),
    };
    html! { <section class="inspector" aria-label="Rows">{ body }</section> }
}

fn table(node: &Rc<Node>, props: &Props, unfinished: Rc<Unfinished>, session: &Session) -> Html {
    let tabs: &[Tab] = match node.kind {
        NodeKind::Table => &[Tab::Rows, Tab::Definition],
        NodeKind::DynamicTable => &[Tab::Rows, Tab::Refreshes, Tab::Definition],
        _ => &[Tab::Definition],
    };
    let shown = if tabs.contains(&props.tab) { props.tab } else { tabs[0] };
    let name = |tab| match tab {
        Tab::Rows => "Rows",
        Tab::Refreshes => "Refreshes",
        Tab::Definition => "Definition",
    };
    let key = format!("{} {}", props.account, node.id);
    let panel = match shown {
        Tab::Rows => html! { <Rows {key} node={node.clone()} runs={props.runs} {unfinished} /> },
        Tab::Refreshes => {
            html! { <Refreshes {key} node={node.clone()} next_event={props.next_event} /> }
        }
        Tab::Definition => definition(node),
    };
    html! {
        <>
            <div class="bar">
                <h2 class="name" title={node.qualified_name.clone()}>{ &node.label }</h2>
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
                <super::staleness::WhyLate node={node.clone()} />
                { actions(node, session) }
            </div>
            { fault::reason(node, session) }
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
