//! One refresh, a step at a time, from the trace of the operators that ran it.

use std::rc::Rc;

use gloo_utils::document;
use lagline_views::{Grid, Node, Request, Response, Step, StepKind, StepThrough};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::{
    Html, KeyboardEvent, NodeRef, Properties, UseStateHandle, classes, component, html,
};
use yew::prelude::{use_effect_with, use_node_ref, use_state};

use super::controls::{empty, excerpt, icon_button};
use super::grid;
use super::icon::Icon;
use crate::hooks::{use_session, use_view};
use crate::state::{Action, RefreshKey};
use crate::{format, words};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub refresh: RefreshKey,
    /// Changes when a refresh that was still running ends.
    pub node: Rc<Node>,
}

#[component]
pub fn Steps(Props { refresh, node }: &Props) -> Html {
    let session = use_session();
    let RefreshKey { table_id, data_timestamp } = *refresh;
    let view = use_view(Request::Steps { table_id, data_timestamp }, node.clone());
    let answer = view.as_ref().map(|view| &view.answer);
    let trace = match answer {
        Some(Ok(Response::Steps(trace))) => Some(trace),
        _ => None,
    };
    let position = use_state(|| 0_usize);
    let last = trace.map_or(0, |trace| trace.steps.len().saturating_sub(1));
    let index = last.min(*position);
    let go = |to: Option<usize>| {
        let (to, position) = (to.filter(|&to| to <= last)?, position.setter());
        Some(move || position.set(to))
    };

    let sql = trace.and_then(|trace| Some((trace.definition.clone(), trace.steps.get(index)?.sql)));
    use_effect_with((session.clone(), sql), |(session, sql)| {
        let (session, (definition, range)) = (session.clone(), sql.clone().unwrap_or_default());
        session.editor().underline(&definition, range);
        move || session.editor().underline("", None)
    });
    // Takes the focus so that the arrow keys work at once, and hands it back on closing.
    let pane = use_node_ref();
    use_effect_with(pane.clone(), |pane| {
        let opener = document().active_element().and_then(|e| e.dyn_into::<HtmlElement>().ok());
        let _ = pane.cast::<HtmlElement>().map(|pane| pane.focus());
        move || _ = opener.map(|opener| opener.focus())
    });

    use_effect_with((pane.clone(), index), |(pane, _)| _ = reveal_current_stop(pane));

    let onkeydown = {
        let (session, position) = (session.clone(), position.setter());
        move |event: KeyboardEvent| match event.key().as_str() {
            "ArrowLeft" => position.set(index.saturating_sub(1)),
            "ArrowRight" => position.set(last.min(index + 1)),
            "Escape" => session.dispatch(Action::CloseSteps),
            _ => {}
        }
    };
    let close = move || session.dispatch(Action::CloseSteps);
    html! {
        <div
            class="steps"
            role="group"
            aria-label="Step-through"
            tabindex="-1"
            ref={pane}
            {onkeydown}
        >
            <div class="bar">
                <h2 class="name">{ &node.name }</h2>
                <span class="muted about">
                    { "Refresh at " }
                    { format::timestamp(data_timestamp) }
                    if let Some(trace) = trace { { " · " }{ words::refresh(&trace.refresh) } }
                </span>
                <span class="stepper">
                    { icon_button(Icon::Back, "Previous step", go(index.checked_sub(1))) }
                    { format!("Step {} of {}", index + 1, last + 1) }
                    { icon_button(Icon::Forward, "Next step", go(Some(index + 1))) }
                </span>
                { icon_button(Icon::Cross, "Close the step-through", Some(close)) }
            </div>
            if let Some(Err(message)) = answer { { empty(message) } }
            if let Some(trace) = trace {
                <div class="body">
                    { rail(&trace.steps, index, &position) }
                    if let Some(step) = trace.steps.get(index) {
                        { page(trace, step, go(Some(index + 1))) }
                    }
                </div>
            }
        </div>
    }
}

/// A long rail scrolls: down on a wide screen, sideways on a narrow one.
fn reveal_current_stop(pane: &NodeRef) -> Option<()> {
    let stop = pane.cast::<HtmlElement>()?.query_selector(".rail [aria-current]").ok()??;
    let nearest = ScrollIntoViewOptions::new();
    nearest.set_block(ScrollLogicalPosition::Nearest);
    stop.scroll_into_view_with_scroll_into_view_options(&nearest);
    Some(())
}

fn rail(steps: &[Step], current: usize, position: &UseStateHandle<usize>) -> Html {
    let stop = |(index, step): (usize, &Step)| {
        let position = position.setter();
        let colour = match step.kind {
            StepKind::Frozen => Some("frozen"),
            StepKind::Failure => Some("remove"),
            _ => None,
        };
        html! {
            <li class={classes!(colour, (index < current).then_some("passed"))}>
                <button
                    aria-current={(index == current).then_some("step")}
                    onclick={move |_| position.set(index)}
                >
                    { &step.title }
                </button>
            </li>
        }
    };
    html! { <ol class="rail" aria-label="Steps">{ for steps.iter().enumerate().map(stop) }</ol> }
}

fn page(trace: &StepThrough, step: &Step, go_on: Option<impl Fn() + 'static>) -> Html {
    let duration = trace.refresh.started.zip(trace.refresh.ended).map(|(from, to)| to - from);
    html! {
        <div class="step scroller" tabindex="0">
            <p class="sentence" aria-live="polite">{ &step.sentence }</p>
            if let Some(range) = step.sql { { excerpt(&trace.definition, range) } }
            <div class="grids">{ for step.grids.iter().map(figure) }</div>
            if step.kind == StepKind::Why {
                if let Some(duration) = duration.filter(|&duration| duration > 0) {
                    <p class="muted">
                        { format!("It took {}. ", format::short_duration(duration)) }
                        { words::MODEL }
                    </p>
                }
                if let Some(go_on) = go_on {
                    <button class="primary" onclick={move |_| go_on()}>
                        { "Follow the rows" }
                        { Icon::Forward.draw() }
                    </button>
                }
            }
        </div>
    }
}

fn figure(rows: &Grid) -> Html {
    html! {
        <figure>
            <figcaption>
                <strong>{ &rows.label }</strong>
                <span class="muted">{ grid::extent(rows.rows.len(), rows.total) }</span>
            </figcaption>
            <div class="grid" tabindex="0">{ grid::marked(rows) }</div>
        </figure>
    }
}
