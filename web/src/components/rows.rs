//! A table's rows, a page of one version at a time, marked against the version before.

use std::rc::Rc;

use lagline_views::{Node, Request, Response, RowsRequest, TableRows};
use yew::prelude::{Html, Properties, UseStateHandle, component, html, use_state};

use super::controls::{checkbox, empty, icon_button};
use super::grid;
use super::icon::Icon;
use crate::format;
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::{Action, RefreshKey};

const PAGE: u32 = 100;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Rc<Node>,
}

#[component]
pub fn Rows(Props { node }: &Props) -> Html {
    let session = use_session();
    let first = RowsRequest {
        table_id: node.id,
        version: None,
        changes_only: false,
        offset: 0,
        limit: PAGE,
    };
    let request = use_state(|| first.clone());
    let frozen_where = node.dynamic.as_ref().and_then(|dynamic| dynamic.frozen_where.clone());
    // Which rows are frozen can change with the clock alone, but only at a refresh.
    let frozen_at = frozen_where.as_ref().and(node.dynamic.as_ref()).map(|d| d.data_timestamp);
    let stamp = (node.version, frozen_where.clone(), frozen_at, session.state().runs);
    let view = use_view(Request::Rows((*request).clone()), stamp);
    let rows = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(Response::Rows(rows))) => rows,
        Some(Err(message)) => {
            let strayed = *request != first;
            let onclick = move |_| request.set(first.clone());
            return html! {
                <p class="empty">
                    { message }
                    if strayed { <button class="link" {onclick}>{ "Show the latest" }</button> }
                </p>
            };
        }
        _ => return Html::default(),
    };
    let set_changes_only = {
        let request = request.clone();
        move |changes_only| request.set(RowsRequest { changes_only, offset: 0, ..*request })
    };
    html! {
        <>
            <div class="tools">
                { versions(rows, &request, &session) }
                { checkbox("Changes only", request.changes_only, set_changes_only) }
                { pages(rows, &request) }
            </div>
            if let Some(predicate) = frozen_where {
                <p class="frozen-region">
                    { Icon::Lock.draw() }
                    <span>
                        { format::count(rows.frozen_rows, "row") }
                        { " frozen where " }
                        <code>{ predicate }</code>
                    </span>
                </p>
            }
            <div
                class="grid scroller"
                tabindex="0"
            >
                { grid::marked(&rows.grid) }
                if rows.grid.total == 0 {
                    { empty(if request.changes_only { "No changes." } else { "No rows." }) }
                }
            </div>
        </>
    }
}

fn versions(rows: &TableRows, request: &UseStateHandle<RowsRequest>, session: &Session) -> Html {
    let TableRows { table_id, version, oldest, latest, .. } = rows;
    let go = |number: Option<u32>| {
        let number = number.filter(|number| (oldest..=latest).contains(&number))?;
        // The latest is asked for as such, so that the pane goes on following the table.
        let version = (number != *latest).then_some(number);
        let request = request.clone();
        Some(move || request.set(RowsRequest { version, offset: 0, ..*request }))
    };
    let refresh = version
        .data_timestamp
        .map(|data_timestamp| RefreshKey { table_id: *table_id, data_timestamp });
    html! {
        <>
            <span class="stepper">
                { icon_button(Icon::Back, "Earlier version", go(version.number.checked_sub(1))) }
                { format!("Version {} of {latest}", version.number) }
                { icon_button(Icon::Forward, "Later version", go(version.number.checked_add(1))) }
            </span>
            if let Some(refresh) = refresh {
                <button class="link" onclick={session.send(move || Action::StepThrough(refresh))}>
                    { "from the refresh at " }
                    { format::timestamp(refresh.data_timestamp) }
                </button>
            } else {
                <span class="muted">{ "written " }{ format::timestamp(version.committed) }</span>
            }
        </>
    }
}

fn pages(rows: &TableRows, request: &UseStateHandle<RowsRequest>) -> Html {
    let (offset, total, page) = (rows.offset, rows.grid.total, u64::from(PAGE));
    if offset == 0 && total <= page {
        return Html::default();
    }
    let go = |offset: u64| {
        let request = request.clone();
        move || request.set(RowsRequest { offset, ..*request })
    };
    let [first, last, all] =
        [offset + 1, offset + page, total].map(|n| format::number(n.min(total)));
    let next = Some(offset + page).filter(|&next| next < total);
    let previous =
        offset.checked_sub(page).map(|offset| offset.min(total.saturating_sub(1) / page * page));
    html! {
        <span class="stepper">
            { icon_button(Icon::Back, "Earlier page", previous.map(go)) }
            { format!("{first}–{last} of {all}") }
            { icon_button(Icon::Forward, "Later page", next.map(go)) }
        </span>
    }
}
