//! Why a table is late: the button that asks, and the chain of causes that answers.

use std::rc::Rc;

use lagline_display::{format, words};
use lagline_views::{Cause, CauseKind, Cure, Millis, Node, NodeState, RefreshState};
use yew::prelude::{Html, Properties, component, html};

use super::controls::{empty, status};
use super::dialog::Dialog;
use super::icon;
use crate::engine::calls;
use crate::hooks::{use_now, use_session, use_view};
use crate::session::Session;
use crate::state::{Action, RefreshKey, Tool};

/// Opens the answer for a table, now or `at` a past moment.
pub fn ask(node: &Node, at: Option<Millis>) -> Action {
    Action::OpenTool(Tool::WhyStale { table: node.qualified_name.clone(), at })
}

#[derive(PartialEq, Properties)]
pub struct ButtonProps {
    pub node: Rc<Node>,
}

/// It is there only while the table is late, or nothing is refreshing it.
#[component]
pub fn WhyLate(ButtonProps { node }: &ButtonProps) -> Html {
    use NodeState::{Failed, Suspended, Unscheduled, UpstreamFailed};
    let (session, now) = (use_session(), use_now());
    let Some(dynamic) = &node.dynamic else { return Html::default() };
    let limit = dynamic.data_timestamp.zip(dynamic.effective_lag).map(|(data, lag)| data + lag);
    let is_stuck = matches!(dynamic.state, Failed | UpstreamFailed | Suspended | Unscheduled);
    let node = node.clone();
    html! {
        if is_stuck || limit.is_some_and(|limit| now > limit) {
            <button class="why-late" onclick={session.send(move || ask(&node, None))}>
                { "Why is it late?" }
            </button>
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub table: String,
    pub at: Option<Millis>,
}

#[component]
pub fn WhyStale(Props { table, at }: &Props) -> Html {
    let (session, now) = (use_session(), use_now());
    let view = use_view(calls::why_stale(table.clone(), *at), now);
    let body = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(staleness)) => {
            let is_modelled =
                |cause: &Cause| matches!(cause.kind, CauseKind::Queued | CauseKind::SlowRefresh);
            html! {
                <>
                    <p class="verdict">{ &staleness.summary }</p>
                    <ol class="causes" aria-label="Causes">
                        { for staleness.causes.iter().map(|it| cause(it, &session)) }
                    </ol>
                    if staleness.causes.iter().any(is_modelled) {
                        <p class="muted">{ words::MODEL }</p>
                    }
                </>
            }
        }
        Some(Err(message)) => empty(message),
        None => Html::default(),
    };
    let title = if at.is_some() { "Why was it late?" } else { "Why is it late?" };
    html! { <Dialog {title}>{ body }</Dialog> }
}

fn cause(cause: &Cause, session: &Session) -> Html {
    let (state, word) = match cause.kind {
        CauseKind::Queued => (NodeState::Queued, "Warehouse queue"),
        CauseKind::SlowRefresh => (NodeState::OverTarget, "Slow refresh"),
        CauseKind::SlowInput => (NodeState::Queued, "Slow input"),
        CauseKind::Failed => (NodeState::Failed, "Failed"),
        CauseKind::FailedInput => (NodeState::UpstreamFailed, "Failed input"),
        CauseKind::Cancelled => (NodeState::Unscheduled, "Cancelled"),
        CauseKind::Suspended | CauseKind::SuspendedByFailures => {
            (NodeState::Suspended, "Suspended")
        }
        CauseKind::SuspendedInput => (NodeState::Suspended, "Suspended input"),
        CauseKind::DetachedInput => (NodeState::UpstreamFailed, "Stale input"),
        CauseKind::NothingDownstream => (NodeState::Unscheduled, "Nothing downstream"),
        CauseKind::SchedulerOff => (NodeState::Unscheduled, "Scheduler off"),
        CauseKind::AwaitingRefresh => (NodeState::Queued, "Waiting for its turn"),
    };
    let graph = &session.state().graph;
    // A table that has been dropped since has no steps to show.
    let links = cause.refreshes.iter().filter_map(|refresh| {
        let (name, key) = (&graph.node(refresh.table_id)?.label, RefreshKey::from(refresh));
        let has_failed = refresh.state == RefreshState::Failed;
        let open = if has_failed { Action::ShowFailure } else { Action::StepThrough };
        let onclick = session.on(move |session| {
            session.dispatch(Action::CloseTool);
            session.dispatch(open(key));
        });
        let label = format!("Step through {name} at {}", format::time(key.data_timestamp));
        Some(html! { <button class="link" {onclick}>{ label }</button> })
    });
    html! {
        <li>
            <h3>{ status(icon::of_node(state), word) }<span class="muted">{ &cause.table }</span></h3>
            <p>{ &cause.sentence }</p>
            <div class="links">{ for links }</div>
            { for cause.cures.iter().map(|it| cure(it, session)) }
        </li>
    }
}

fn cure(Cure { title, sql }: &Cure, session: &Session) -> Html {
    let script = sql.clone();
    let onclick = session.on(move |session| {
        session.dispatch(Action::CloseTool);
        session.write_and_run(&script);
    });
    html! { <div class="cure"><pre>{ sql }</pre><button {onclick}>{ title }</button></div> }
}
