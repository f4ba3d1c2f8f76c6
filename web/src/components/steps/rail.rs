//! The rail: the tables that refreshed together, with the steps of the one on show.

use lagline_display::words;
use lagline_views::{NamedRefresh, RefreshState, Step, StepKind};
use yew::prelude::{Callback, Html, classes, html};

use super::route::{Route, Stop, is_idle};
use crate::components::controls::{changes, checkbox};
use crate::components::icon;
use crate::state::Graph;

/// With more tables than this that had no data, it offers to pass over them.
const FEW_IDLE: usize = 2;

pub fn rail(
    route: Route,
    graph: &Graph,
    go: &Callback<Stop>,
    set_skips: impl Fn(bool) + 'static,
) -> Html {
    let pipeline = &route.trace.pipeline;
    let idle = pipeline.iter().filter(|table| is_idle(&table.refresh)).count();
    html! {
        <div class="rail">
            if idle > FEW_IDLE { { checkbox("Skip “No data”", route.skips_idle, set_skips) } }
            if pipeline.len() > 1 {
                <ol class="tables" aria-label="Tables at this data timestamp">
                    { for route.tables().map(|refresh| table(refresh, graph, route, go)) }
                </ol>
            } else {
                { stops(route, go) }
            }
        </div>
    }
}

fn table(table: &NamedRefresh, graph: &Graph, route: Route, go: &Callback<Stop>) -> Html {
    let NamedRefresh { name, refresh } = table;
    let name = graph.node(refresh.table_id).map_or(name, |node| &node.label);
    let (stop, is_current) = (Stop::first_of(refresh), route.is_current(table));
    let (mark, colour) = icon::of_refresh(refresh.state);
    let outcome = format!("{name}: {}", words::refresh(refresh));
    html! {
        <li key={refresh.table_id}>
            <button
                class={classes!("table", is_idle(refresh).then_some("muted"))}
                title={outcome.clone()}
                aria-label={outcome}
                aria-current={is_current.then_some("true")}
                onclick={go.reform(move |_| stop)}
            >
                <span>{ name }</span>
                if refresh.state == RefreshState::Succeeded {
                    { changes(refresh.inserted, refresh.deleted) }
                } else {
                    <span class={classes!("status", colour)}>{ mark.draw() }</span>
                }
            </button>
            if is_current { { stops(route, go) } }
        </li>
    }
}

fn stops(route: Route, go: &Callback<Stop>) -> Html {
    let stop = |(index, step): (usize, &Step)| {
        let colour = match step.kind {
            StepKind::Frozen => Some("frozen"),
            StepKind::Failure => Some("remove"),
            _ if !step.grids.is_empty() && step.grids.iter().all(|g| g.total == 0) => Some("muted"),
            _ => None,
        };
        let stop = route.at(index);
        html! {
            <li class={classes!(colour, (index < route.index).then_some("passed"))}>
                <button
                    aria-current={(index == route.index).then_some("step")}
                    onclick={go.reform(move |_| stop)}
                >
                    { &step.title }
                </button>
            </li>
        }
    };
    html! {
        <ol class="stops" aria-label="Steps">{ for route.trace.steps.iter().enumerate().map(stop) }</ol>
    }
}
