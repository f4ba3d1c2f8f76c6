//! The playground's panes, stacked in a widget in the order that its author named them.

use std::rc::Rc;

use yew::prelude::{Html, Properties, component, html, use_effect_with};

use crate::components::graph::{self, GraphPane};
use crate::components::inspector::Inspector;
use crate::components::results::Results;
use crate::components::timeline::TimelinePane;
use crate::embedding::{Panel, Settings};
use crate::hooks::{use_narrow, use_session};
use crate::state::{Action, Activity, State};

#[derive(Properties)]
pub struct Props {
    pub state: Rc<State>,
    pub settings: Rc<Settings>,
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.state, &other.state) && self.settings == other.settings
    }
}

#[component]
pub fn Panels(Props { state, settings }: &Props) -> Html {
    let (session, narrow) = (use_session(), use_narrow());
    let State { clock, graph, selected, account, stepping, .. } = &**state;
    let layout = graph::use_layout(graph, narrow);
    let wanted = settings.table.filter(|&id| graph.node(id).is_some());
    use_effect_with((*account, wanted), move |(_, wanted)| {
        wanted.iter().for_each(|&id| session.dispatch(Action::Select(id)));
    });

    let next_event = clock.next_event.as_ref().map(|event| event.at);
    let sawteeth = graph.nodes.iter().filter(|node| node.dynamic.is_some()).count();
    let draw = |panel| match panel {
        Panel::Graph => html! {
            <div key="graph" class="widget-graph" style={format!("--drawing:{}px", layout.height)}>
                <GraphPane
                    graph={graph.clone()}
                    layout={layout.clone()}
                    selected={*selected}
                    {narrow}
                    lively={clock.playing}
                    starting={state.activity == Activity::Starting}
                />
            </div>
        },
        Panel::Rows => html! {
            <div key="rows" class="widget-rows">
                <Inspector
                    node={selected.and_then(|id| graph.node(id)).cloned()}
                    account={*account}
                    runs={state.runs}
                    tab={state.tab}
                    stepping={*stepping}
                    {next_event}
                />
            </div>
        },
        Panel::Timeline => html! {
            <div key="timeline" class="widget-timeline" style={format!("--sawteeth:{sawteeth}")}>
                <TimelinePane
                    key={*account}
                    graph={graph.clone()}
                    start={clock.start}
                    {next_event}
                    selected={*selected}
                    stepping={*stepping}
                    {narrow}
                />
            </div>
        },
    };
    // A refresh that is opened in the timeline is shown where the rows are.
    let for_steps = stepping.map(|_| Panel::Rows).filter(|rows| !settings.panels.contains(rows));
    let panels = settings.panels.iter().copied().chain(for_steps);
    html! {
        <>
            if state.run.is_some() {
                <div class="widget-results">
                    <Results key={state.runs} run={state.run.clone()} activity={state.activity} />
                </div>
            }
            if !graph.nodes.is_empty() { { for panels.map(draw) } }
        </>
    }
}
