//! Every dynamic table on a line, in the order that the visitor chooses.

use std::rc::Rc;

use lagline_display::ranking::{Column, Entry, Order};
use lagline_display::{format, words};
use lagline_views::{Dynamic, Node, ObjectId, RefreshTotals};
use yew::prelude::use_state;
use yew::prelude::{Html, MouseEvent, Properties, UseStateHandle, classes, component, html};

use super::finder::Search;
use super::lag::{Gauge, Lag};
use super::schemas;
use crate::components::controls::{empty, status};
use crate::components::{fault, icon};
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::{Action, Graph};

const HEADINGS: [(Column, &str); 8] = [
    (Column::Table, "Table"),
    (Column::Schema, "Schema"),
    (Column::State, "State"),
    (Column::Mode, "Mode"),
    (Column::Lag, "Lag"),
    (Column::Target, "Target"),
    (Column::Failures, "Failures"),
    (Column::Credits, "Credits"),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub graph: Rc<Graph>,
    pub selected: Option<ObjectId>,
    pub search: Search,
}

#[component]
pub fn TableList(Props { graph, selected, search }: &Props) -> Html {
    let session = use_session();
    let order = use_state(|| Order::by(Column::State));
    let view = use_view(calls::totals(), graph.clone());
    let totals = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(totals)) => totals,
        Some(Err(message)) => return empty(message),
        None => return Html::default(),
    };
    let mut entries: Vec<_> = graph.nodes.iter().filter_map(|node| entry(node, totals)).collect();
    entries.retain(|entry| search.is_blank() || search.finds(entry.node));
    order.sort(&mut entries);
    let has_schemas = schemas::groups(graph).contains(&1);
    let headings = HEADINGS.iter().filter(|(column, _)| has_schemas || *column != Column::Schema);
    let row = |entry: &Entry| {
        let schema = has_schemas.then(|| schemas::name(entry.node, graph));
        row(entry, schema, Some(entry.node.id) == *selected, &session)
    };
    html! {
        <section class="table-list grid scroller" aria-label="List">
            <table aria-label="Dynamic tables">
                <thead><tr>{ for headings.map(|&it| heading(it, &order)) }</tr></thead>
                <tbody>{ for entries.iter().map(row) }</tbody>
            </table>
            <p class="muted">
                { words::CREDITS_MODEL }
                { " They price the time that each refresh ran, without the warehouse’s idle time." }
                if totals.iter().any(|totals| totals.is_partial) {
                    { " Failures and credits leave out the oldest refreshes, which are no longer kept." }
                }
            </p>
        </section>
    }
}

fn entry<'a>(node: &'a Node, totals: &[RefreshTotals]) -> Option<Entry<'a>> {
    let totals = totals.iter().find(|totals| totals.table_id == node.id);
    Some(Entry {
        node,
        dynamic: node.dynamic.as_ref()?,
        totals: totals.copied().unwrap_or_default(),
    })
}

fn heading((column, name): (Column, &'static str), order: &UseStateHandle<Order>) -> Html {
    let (sort, arrow) = match (order.column == column, order.descending) {
        (false, _) => (None, ""),
        (true, false) => (Some("ascending"), "↑"),
        (true, true) => (Some("descending"), "↓"),
    };
    let order = order.clone();
    html! {
        <th scope="col" class={format!("of-{}", name.to_lowercase())} aria-sort={sort}>
            <button onclick={move |_| order.set(order.after(column))}>
                { name }
                if column == Column::Credits { <small>{ " (model)" }</small> }
                <span aria-hidden="true">{ arrow }</span>
            </button>
        </th>
    }
}

fn row(entry: &Entry, schema: Option<String>, is_selected: bool, session: &Session) -> Html {
    let &Entry { node, dynamic, totals } = entry;
    let (id, state) = (node.id, dynamic.state);
    let to_fault = dynamic.fault.as_ref().map(|fault| {
        let show = session.send(fault::show(fault));
        let onclick = move |event: MouseEvent| {
            event.stop_propagation();
            show.emit(event);
        };
        let text = match fault.table_id == id {
            true => "see why".into(),
            false => fault::culprit(fault, session),
        };
        let label = fault::invitation(fault, session);
        html! {
            <button class="link" aria-label={label.clone()} title={label} {onclick}>
                <span>{ text }</span>
                { icon::Icon::Forward.draw() }
            </button>
        }
    });
    html! {
        <tr key={id} aria-current={is_selected.then_some("true")} onclick={session.send(move || Action::Select(id))}>
            <th scope="row" class="of-table">
                <button title={node.qualified_name.clone()}>
                    <span>
                        for part in node.label.split_inclusive(['_', '.']) { <>{ part }<wbr /></> }
                    </span>
                </button>
            </th>
            if let Some(schema) = schema { <td class="of-schema muted">{ schema }</td> }
            <td class="of-state" title={dynamic.state_reason.clone()}>
                { status(icon::of_node(state), words::node_state(state)) }
                { to_fault }
            </td>
            <td class="of-mode" title={dynamic.refresh_mode_reason.clone()}>
                <span class={classes!("mode", words::is_full(dynamic).then_some("full"))}>
                    { words::mode(dynamic) }
                </span>
            </td>
            <td class="of-lag"><Gauge ..Lag::of(dynamic) /></td>
            <td class="of-target">{ target(dynamic) }</td>
            <td class="of-failures">{ failures(totals) }</td>
            <td class="of-credits">{ format!("{:.4}", totals.credits) }</td>
        </tr>
    }
}

fn target(dynamic: &Dynamic) -> Html {
    let pace = words::pace(dynamic);
    html! {
        <span title={pace.clone()}>
            { dynamic.effective_lag.map(format::duration) }
            if pace.is_some() {
                <span class="muted">
                    { if dynamic.target_lag.is_some() { " downstream" } else { "scheduler off" } }
                </span>
            }
        </span>
    }
}

fn failures(RefreshTotals { failed, upstream_failed, .. }: RefreshTotals) -> Html {
    html! {
        <>
            if failed > 0 || upstream_failed == 0 {
                <span class={if failed > 0 { "remove" } else { "muted" }}>{ format::number(failed) }</span>
            }
            if upstream_failed > 0 {
                <span class="late">
                    { if failed > 0 { " + " } else { "" } }
                    { format!("{} upstream", format::number(upstream_failed)) }
                </span>
            }
        </>
    }
}
