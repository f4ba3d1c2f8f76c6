//! One step: its sentence, its SQL and its rows.

use lagline_display::{format, words};
use lagline_views::{Grid, Mark, Millis, NamedRefresh, RefreshState, Step, StepKind, StepThrough};
use yew::prelude::{Callback, Html, html};

use super::effort::effort;
use super::route::{Route, Stop};
use crate::components::controls::excerpt;
use crate::components::grid;
use crate::components::icon::Icon;

pub fn page(route: Route, go: &Callback<Stop>) -> Html {
    let (Some(step), trace) = (route.step(), route.trace) else { return Html::default() };
    let is_why = step.kind == StepKind::Why;
    let grids: Vec<_> = match step.kind {
        StepKind::Merge | StepKind::Failure => step.grids.iter().map(figure).collect(),
        _ => step.grids.iter().map(|grid| figure(&by_action(grid))).collect(),
    };
    html! {
        <div class="step scroller" tabindex="0">
            <p class="sentence" aria-live="polite">{ &step.sentence }</p>
            if let Some(note) = note(step, trace) { <p class="muted">{ note }</p> }
            if let Some(range) = step.sql { { excerpt(&trace.definition, range) } }
            if step.kind == StepKind::Merge { { effort(trace) } }
            if step.grids.iter().any(|grid| grid.total > 0) { <div class="grids">{ grids }</div> }
            if is_why {
                { facts(trace) }
                if let Some(cause) = &trace.cause {
                    { to_cause(cause, go) }
                } else if trace.steps.len() > 1 {
                    { onward("Follow the rows".into(), route.at(1), go) }
                }
            }
        </div>
    }
}

fn note(step: &Step, trace: &StepThrough) -> Option<String> {
    let now = trace.refresh.data_timestamp;
    let between = |since| {
        format!("Between the data timestamps {} and {}.", moment(since, now), format::time(now))
    };
    let parts: Vec<_> = step.since.map(between).into_iter().chain(step.note.clone()).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

/// With its date, unless that is the date of `beside`.
fn moment(at: Millis, beside: Millis) -> String {
    if format::date(at) == format::date(beside) { format::time(at) } else { format::timestamp(at) }
}

fn facts(StepThrough { refresh, previous, .. }: &StepThrough) -> Html {
    let now = refresh.data_timestamp;
    let succeeded = refresh.state == RefreshState::Succeeded;
    let timestamps = match previous.filter(|_| succeeded) {
        Some(previous) => format!("{} → {}", moment(previous, now), format::time(now)),
        None => format::time(now),
    };
    let took = refresh.started.zip(refresh.ended).map(|(started, ended)| ended - started);
    let took = took.filter(|&took| took > 0).map(format::short_duration);
    let lag = refresh.ended.filter(|_| succeeded).map(|ended| {
        let after = format::short_duration(ended - now);
        previous.map_or(after.clone(), |before| {
            format!("{} → {after}", format::duration(ended - before))
        })
    });
    let facts = [
        ("Data timestamp", Some(timestamps)),
        ("Trigger", Some(words::trigger(refresh.trigger).into())),
        ("Action", words::action(refresh).map(String::from)),
        ("Warehouse", refresh.warehouse.clone()),
        ("Took", took.clone()),
        ("Lag", lag),
    ];
    html! {
        <>
            <dl class="facts">
                for (name, value) in facts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
                    <div><dt>{ name }</dt><dd>{ value }</dd></div>
                }
            </dl>
            if took.is_some() { <p class="muted small">{ words::MODEL }</p> }
        </>
    }
}

fn to_cause(NamedRefresh { name, refresh }: &NamedRefresh, go: &Callback<Stop>) -> Html {
    match refresh.state {
        RefreshState::Failed => {
            onward(format!("See how {name} failed"), Stop::last_of(refresh), go)
        }
        _ => {
            let label = format!("See the refresh of {name} that was under way");
            onward(label, Stop::first_of(refresh), go)
        }
    }
}

fn onward(label: String, stop: Stop, go: &Callback<Stop>) -> Html {
    html! {
        <button class="onward" onclick={go.reform(move |_| stop)}>
            { label }
            { Icon::Forward.draw() }
        </button>
    }
}

/// To an operator, every row of CHANGES is one more row. To the reader, a DELETE is a removal.
fn by_action(grid: &Grid) -> Grid {
    let mut grid = grid.clone();
    let action = grid.columns.iter().position(|column| column.name == "METADATA$ACTION");
    for row in grid.rows.iter_mut().filter(|row| row.mark == Mark::Added) {
        if action.and_then(|at| row.cells.get(at)?.as_deref()) == Some("DELETE") {
            row.mark = Mark::Removed;
        }
    }
    grid
}

fn figure(rows: &Grid) -> Html {
    html! {
        <figure class={rows.is_dropped.then_some("dropped")}>
            <figcaption>
                <strong>{ &rows.label }</strong>
                <span class="muted">{ grid::extent(rows.rows.len(), rows.total) }</span>
            </figcaption>
            if rows.total > 0 { <div class="grid" tabindex="0">{ grid::marked(rows) }</div> }
        </figure>
    }
}
