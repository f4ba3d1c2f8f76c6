//! A dynamic table's refresh history, newest first: the timeline's facts as text.

use std::rc::Rc;

use lagline_display::{format, words};
use lagline_views::{Millis, Node, Refresh, RefreshAction, RefreshState};
use yew::prelude::{Html, Properties, component, html, use_state};

use super::controls::{changes, checkbox, empty, status};
use super::icon;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::{Action, RefreshKey};

const BATCH: u32 = 100;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Rc<Node>,
    pub next_event: Option<Millis>,
}

#[component]
pub fn Refreshes(Props { node, next_event }: &Props) -> Html {
    let session = use_session();
    let (limit, hide_no_data) = (use_state(|| BATCH), use_state(|| false));
    let call = calls::refreshes(node.id, *limit, *hide_no_data);
    let view = use_view(call, (node.clone(), *next_event, session.state().runs));
    let refreshes = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(refreshes)) => refreshes,
        Some(Err(message)) => return empty(message),
        None => return Html::default(),
    };
    html! {
        <>
            <div class="tools">
                <span class="muted">{ words::MODEL }</span>
                { checkbox("Hide “No data”", *hide_no_data, move |hide| hide_no_data.set(hide)) }
            </div>
            <div class="grid history scroller" tabindex="0">
                <table aria-label="Refreshes">
                    <thead>
                        <tr>
                            for name in ["Data timestamp", "Status", "Action", "Trigger"] {
                                <th>{ name }</th>
                            }
                            for name in ["Duration", "Lag after"] {
                                <th class="number">{ name }</th>
                            }
                            for name in ["Rows changed", "Warehouse", "Reason"] { <th>{ name }</th> }
                        </tr>
                    </thead>
                    <tbody>{ for refreshes.iter().map(|refresh| row(refresh, &session)) }</tbody>
                </table>
                if refreshes.is_empty() {
                    { empty("No refreshes yet. Move the clock, or press Refresh now.") }
                } else if refreshes.len() >= *limit as usize {
                    <button class="link more" onclick={move |_| limit.set(*limit + BATCH)}>
                        { "Show older ones" }
                    </button>
                }
            </div>
        </>
    }
}

fn row(refresh: &Refresh, session: &Session) -> Html {
    let key = RefreshKey::from(refresh);
    let succeeded = refresh.state == RefreshState::Succeeded;
    let duration = refresh.started.zip(refresh.ended).map(|(started, ended)| ended - started);
    let lag = refresh.ended.filter(|_| succeeded).map(|ended| ended - refresh.data_timestamp);
    let idle = succeeded && refresh.action == RefreshAction::NoData;
    let when = format::timestamp(refresh.data_timestamp);
    html! {
        <tr class={idle.then_some("muted")}>
            <td>
                <button
                    class="link"
                    aria-label={format!("Step through {when}")}
                    onclick={session.send(move || Action::StepThrough(key))}
                >
                    { when }
                </button>
            </td>
            <td>
                { status(icon::of_refresh(refresh.state), words::refresh_state(refresh.state)) }
            </td>
            <td>{ words::action(refresh) }</td>
            <td>{ words::trigger(refresh.trigger) }</td>
            <td class="number">{ duration.filter(|&took| took > 0).map(format::short_duration) }</td>
            <td class="number">{ lag.map(format::short_duration) }</td>
            <td>{ changes(refresh.inserted, refresh.deleted) }</td>
            <td>{ refresh.warehouse.clone() }</td>
            <td class="wraps">{ refresh.message.clone() }</td>
        </tr>
    }
}
