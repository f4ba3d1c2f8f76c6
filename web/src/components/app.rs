//! The whole page: starts the session and sets out the panes.

use std::rc::Rc;

use gloo_utils::document_element;
use lagline_display::format;
use lagline_views::NodeState;
use yew::prelude::{AttrValue, Callback, ContextProvider, Html, Properties, component, html};
use yew::prelude::{use_effect_with, use_force_update, use_memo, use_node_ref};

use super::account::Account;
use super::banner::Banners;
use super::clock::ClockBar;
use super::graph::{self, GraphPane};
use super::guide::GuideStrip;
use super::header::Header;
use super::import::DropZone;
use super::inspector::Inspector;
use super::pane::PaneFrame;
use super::results::Results;
use super::script::Script;
use super::splitter::Splitter;
use super::timeline::TimelinePane;
use super::tools::open_tool;
use crate::hooks::{Now, use_narrow, use_session};
use crate::session::Session;
use crate::state::{Action, Activity, Frame, Graph, Pane, State};

/// Above this speed a change crosses its edge too fast to watch.
const FASTEST_ANIMATED_SPEED: u32 = 60;

#[component]
pub fn App() -> Html {
    let update = use_force_update();
    let session = use_memo((), |()| Session::new(Callback::from(move |()| update.force_update())));
    let (session, state) = (Session::clone(&session), session.state());
    use_effect_with(session.clone(), Session::start);
    use_effect_with(state.theme, |&theme| {
        let _ = document_element().set_attribute("data-theme", theme.name());
        theme.save();
    });
    html! {
        <ContextProvider<Session> context={session}>
            <ContextProvider<Now> context={Now(state.clock.now)}>
                <Page {state} />
            </ContextProvider<Now>>
        </ContextProvider<Session>>
    }
}

#[derive(Properties)]
struct PageProps {
    state: Rc<State>,
}

impl PartialEq for PageProps {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.state, &other.state)
    }
}

#[component]
fn Page(PageProps { state }: &PageProps) -> Html {
    let session = use_session();
    let narrow = use_narrow();
    let column = use_node_ref();
    let State { clock, graph, selected, frame, account, .. } = &**state;
    let layout = graph::use_layout(graph, narrow);
    let presence = |pane| frame.presence(pane, narrow);
    let starting = state.activity == Activity::Starting;
    let lively = clock.playing && clock.speed <= FASTEST_ANIMATED_SPEED;
    let node = selected.and_then(|id| graph.node(id)).cloned();
    let next_event = clock.next_event.as_ref().map(|event| event.at);
    html! {
        <div class="page" data-alone={frame.alone(narrow).map(Pane::noun)}>
            <Header
                theme={state.theme}
                role={state.context.role.clone()}
                outbox={state.context.outbox}
                in_account={frame.tab == Pane::Account}
                workspace={state.workspace.clone()}
                may_be_cleared={state.storage_persists == Some(false)}
            />
            <Banners
                banner={state.banner.clone()}
                workspace={state.workspace.clone()}
                present={clock.present}
                stalled={state.stalled > 0}
            />
            <main
                style={sizes(frame, graph, layout.height)}
                data-crowded={(graph.nodes.len() > graph::FEW).then_some("")}
                aria-busy={(state.activity != Activity::Idle || clock.seeking.is_some()).to_string()}
            >
                <div class="script-column" ref={column.clone()}>
                    { super::lesson::card(state) }
                    <PaneFrame pane={Pane::Sql} presence={presence(Pane::Sql)}>
                        <Script selected={state.sql_selected} more={super::dbt::run_button(&session)} />
                    </PaneFrame>
                    <PaneFrame
                        pane={Pane::Results}
                        presence={presence(Pane::Results)}
                        summary={state.run.as_ref().map(|run| AttrValue::from(run.summary()))}
                    >
                        <Results
                            key={state.runs}
                            run={state.run.clone()}
                            activity={state.activity}
                        />
                    </PaneFrame>
                    <Splitter pane={Pane::Sql} of={column} />
                </div>
                <GuideStrip guide={state.guide} stepping={state.stepping.is_some()} />
                <PaneFrame
                    pane={Pane::Graph}
                    presence={presence(Pane::Graph)}
                    summary={format::count(graph.nodes.len() as u64, "object")}
                >
                    <GraphPane
                        graph={graph.clone()}
                        {layout}
                        selected={*selected}
                        {narrow}
                        {lively}
                        {starting}
                    />
                </PaneFrame>
                <PaneFrame
                    pane={Pane::Rows}
                    presence={presence(Pane::Rows)}
                    summary={node.as_ref().map(|node| AttrValue::from(node.name.clone()))}
                >
                    <Inspector
                        node={node.clone()}
                        account={*account}
                        runs={state.runs}
                        tab={state.tab}
                        stepping={state.stepping}
                        {next_event}
                    />
                </PaneFrame>
                if frame.tab == Pane::Account {
                    <Account
                        key={*account}
                        context={state.context.clone()}
                        {next_event}
                        runs={state.runs}
                        viewing={clock.present.map(|_| clock.now)}
                    />
                }
                <ClockBar
                    clock={clock.clone()}
                    activity={state.activity}
                    progress={state.progress.clone()}
                    credits={state.context.credits}
                />
                <PaneFrame pane={Pane::Time} presence={presence(Pane::Time)}>
                    <TimelinePane
                        key={*account}
                        graph={graph.clone()}
                        start={clock.start}
                        {next_event}
                        selected={*selected}
                        stepping={state.stepping}
                        {narrow}
                    />
                </PaneFrame>
            </main>
            <nav class="panes" aria-label="Panes">
                <div role="tablist">
                    for pane in [Pane::Sql, Pane::Graph, Pane::Rows, Pane::Time, Pane::Account] {
                        <button
                            role="tab"
                            aria-selected={(pane == frame.tab).to_string()}
                            onclick={session.send(move || Action::ShowPane(pane))}
                        >
                            { pane.title() }
                        </button>
                    }
                </div>
            </nav>
            { open_tool(state) }
            <DropZone />
            <p class="hidden" role="status">{ announcement(state) }</p>
        </div>
    }
}

/// For `layout.css`: how much there is to draw, and the sizes that the visitor has dragged.
fn sizes(frame: &Frame, graph: &Graph, drawing: f64) -> String {
    let sawteeth = graph.nodes.iter().filter(|node| node.dynamic.is_some()).count();
    let dragged = [Pane::Sql, Pane::Results, Pane::Graph, Pane::Time]
        .into_iter()
        .filter_map(|pane| Some(format!(";--dragged-{}:{}px", pane.noun(), frame.size(pane)?)));
    format!("--drawing:{drawing}px;--sawteeth:{sawteeth}{}", dragged.collect::<String>())
}

/// For screen readers: results and failures, never ticks.
fn announcement(state: &State) -> String {
    let ran = state.run.iter().map(|run| match run.failures() {
        0 => format!("Run {} succeeded.", state.runs),
        _ => format!("Run {} had errors.", state.runs),
    });
    let failing = state
        .graph
        .nodes
        .iter()
        .filter(|node| node.dynamic.as_ref().is_some_and(|d| d.state == NodeState::Failed));
    let failures = failing.map(|node| format!("{} failed to refresh.", node.name));
    ran.chain(failures).collect::<Vec<_>>().join(" ")
}
