//! Why a dynamic table is not refreshing, and the way to the refresh at fault.

use lagline_display::{ranking, words};
use lagline_views::{Node, NodeState, Refresh, RefreshState};
use yew::prelude::{Html, html};

use super::controls::status;
use super::icon::{self, Icon};
use crate::session::Session;
use crate::state::{Action, RefreshKey};

/// The line under the table's name.
pub fn reason(node: &Node, session: &Session) -> Option<Html> {
    let dynamic = node.dynamic.as_ref()?;
    let (state, reason) = match (dynamic.state, &dynamic.fault) {
        // A reason that came and went with each refresh would make the rows under it jump.
        (NodeState::Queued | NodeState::Refreshing, fault) => {
            (ranking::standing(node)?, &fault.as_ref()?.message)
        }
        (state, _) => (state, &dynamic.state_reason),
    };
    Some(html! {
        <p class="reason">
            { status(icon::of_node(state), words::node_state(state)) }
            <span>{ reason.as_deref()? }</span>
            if let Some(fault) = &dynamic.fault {
                <button class="link" onclick={session.send(show(fault))}>
                    <span>{ invitation(fault, session) }</span>
                    { Icon::Forward.draw() }
                </button>
            }
        </p>
    })
}

pub fn show(fault: &Refresh) -> impl Fn() -> Action + use<> {
    let refresh = RefreshKey::from(fault);
    move || Action::ShowFailure(refresh)
}

/// The table at fault.
pub fn culprit(fault: &Refresh, session: &Session) -> String {
    let graph = &session.state().graph;
    graph.node(fault.table_id).map_or(&fault.table, |node| &node.label).clone()
}

pub fn invitation(fault: &Refresh, session: &Session) -> String {
    let name = culprit(fault, session);
    match fault.state {
        RefreshState::Failed => format!("See how {name} failed"),
        _ => format!("See why {name} did not refresh"),
    }
}
