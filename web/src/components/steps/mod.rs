//! One refresh, a step at a time, from the trace of the operators that ran it. Past its last step
//! comes the next table that refreshed at the same data timestamp.

mod effort;
mod focus;
mod page;
mod rail;
mod route;

use std::collections::HashMap;
use std::rc::Rc;

use lagline_display::{format, words};
use lagline_views::{Millis, Node, ObjectId, StepThrough};
use yew::prelude::{Callback, Html, KeyboardEvent, Properties, component, html};
use yew::prelude::{use_effect_with, use_node_ref, use_state};

use self::route::{Route, Stop};
use super::controls::{empty, icon_button};
use super::icon::Icon;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::state::{Action, RefreshKey};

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
    let view = use_view(calls::steps(table_id, data_timestamp), node.clone());
    let answer = view.as_ref().map(|view| &view.answer);
    let trace = answer.and_then(|answer| answer.as_ref().ok());
    // By refresh, so that the one on show stays at its step while the next is fetched.
    let positions = use_state(HashMap::<(ObjectId, Millis), usize>::new);
    let skips_idle = use_state(|| false);
    let route = trace.map(|trace| {
        let position = positions.get(&(trace.refresh.table_id, trace.refresh.data_timestamp));
        let is_failure = session.state().failure == Some((&trace.refresh).into());
        let opening = if is_failure { usize::MAX } else { 0 };
        Route::new(trace, position.copied().unwrap_or(opening), *skips_idle)
    });

    let pane = use_node_ref();
    let go = {
        let (session, pane, asked) = (session.clone(), pane.clone(), *refresh);
        Callback::from(move |Stop { refresh, step }| {
            let mut moved = HashMap::clone(&positions);
            moved.insert((refresh.table_id, refresh.data_timestamp), step);
            positions.set(moved);
            if refresh != asked {
                session.dispatch(Action::StepThrough(refresh));
            }
            focus::keep_within(&pane);
        })
    };
    let sql = route.and_then(|route| Some((route.trace.definition.clone(), route.step()?.sql)));
    use_effect_with((session.clone(), sql), |(session, sql)| {
        let (session, (definition, range)) = (session.clone(), sql.clone().unwrap_or_default());
        session.editor().underline(&definition, range);
        move || session.editor().underline("", None)
    });
    use_effect_with(pane.clone(), focus::borrow);
    use_effect_with((pane.clone(), route.map(Route::here)), |(pane, _)| focus::reveal_step(pane));

    let (previous, next) = (route.and_then(Route::previous), route.and_then(Route::next));
    let onkeydown = {
        let (session, go) = (session.clone(), go.clone());
        move |event: KeyboardEvent| match event.key().as_str() {
            "ArrowLeft" => previous.into_iter().for_each(|stop| go.emit(stop)),
            "ArrowRight" => next.into_iter().for_each(|stop| go.emit(stop)),
            "Escape" => session.dispatch(Action::CloseSteps),
            _ => {}
        }
    };
    let back = previous.map(|stop| {
        let go = go.clone();
        move || go.emit(stop)
    });
    let (label, word, onward) = match next {
        Some(stop) => ("Next step", "Next", go.reform(move |_| stop)),
        None => ("Done", "Done", session.send(|| Action::CloseSteps)),
    };
    let graph = session.state().graph.clone();
    let close = move || session.dispatch(Action::CloseSteps);
    html! {
        <div class="steps" role="group" aria-label="Step-through" tabindex="-1" ref={pane} {onkeydown}>
            <div class="bar">
                <h2 class="name">{ &node.label }</h2>
                <span class="muted about">{ about(data_timestamp, trace) }</span>
                if let Some(route) = route {
                    <span class="stepper">
                        { icon_button(Icon::Back, "Previous step", back) }
                        { format!("Step {} of {}", route.index + 1, route.trace.steps.len()) }
                        <button class="primary" aria-label={label} data-repeats="" onclick={onward}>
                            { word }
                        </button>
                    </span>
                }
                { icon_button(Icon::Cross, "Close the step-through", Some(close)) }
            </div>
            if let Some(Err(message)) = answer { { empty(message) } }
            if let Some(route) = route {
                <div class="body">
                    { rail::rail(route, &graph, &go, move |skips| skips_idle.set(skips)) }
                    { page::page(route, &go) }
                </div>
            }
        </div>
    }
}

fn about(data_timestamp: Millis, trace: Option<&StepThrough>) -> String {
    let outcome = trace.map(|trace| format!(" · {}", words::refresh(&trace.refresh)));
    format!("Refresh at {}{}", format::timestamp(data_timestamp), outcome.unwrap_or_default())
}
