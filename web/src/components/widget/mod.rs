//! A widget: some SQL, a few buttons, and the playground's panes that its author chose.

mod buttons;
mod panels;

use std::rc::Rc;

use buttons::buttons;
use panels::Panels;
use web_sys::Element;
use yew::prelude::{ContextProvider, Html, Properties, component, html};
use yew::prelude::{use_effect_with, use_node_ref};

use super::banner::{self, Viewing};
use super::tools::open_tool;
use crate::embedding::{Problem, Settings};
use crate::hooks::{Narrow, Now, use_busy, use_size};
use crate::session::Session;
use crate::state::{Banner, State};

/// The same width as in `web/bundle.js`, less the borders.
const NARROW_BELOW: f64 = 520.0;

#[derive(Properties)]
pub struct WidgetProps {
    pub session: Session,
    pub settings: Rc<Settings>,
}

/// New props are only ever given because the session has changed.
impl PartialEq for WidgetProps {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

#[component]
pub fn Widget(WidgetProps { session, settings }: &WidgetProps) -> Html {
    let (frame, editor) = (use_node_ref(), use_node_ref());
    let narrow = use_size(&frame).0 < NARROW_BELOW;
    use_effect_with((session.clone(), editor.clone()), |(session, editor)| {
        if let Some(editor) = editor.cast::<Element>() {
            session.editor().mount(&editor);
        }
    });
    let (state, is_busy) = (session.state(), use_busy(session));
    let announcement =
        state.run.as_ref().map(|run| format!("Run {}: {}.", state.runs, run.summary()));
    html! {
        <ContextProvider<Session> context={session.clone()}>
            <ContextProvider<Now> context={Now(state.clock.now)}>
                <ContextProvider<Narrow> context={Narrow(narrow)}>
                    <div
                        class="widget"
                        role="group"
                        aria-label="Lagline example"
                        aria-busy={is_busy.to_string()}
                        ref={frame}
                    >
                        { for settings.problems.iter().map(problem) }
                        <div class="script"><div class="editor" ref={editor} /></div>
                        { buttons(&state, settings, session) }
                        <div aria-live="polite">{ messages(&state, settings, session) }</div>
                        <Panels state={state.clone()} settings={settings.clone()} />
                        { open_tool(&state) }
                        <p class="hidden" role="status">{ announcement }</p>
                    </div>
                </ContextProvider<Narrow>>
            </ContextProvider<Now>>
        </ContextProvider<Session>>
    }
}

fn problem(Problem { title, message, line }: &Problem) -> Html {
    html! {
        <div class="widget-problem" role="alert">
            <p><strong class="remove">{ title }</strong>{ " " }{ message }</p>
            if let Some(line) = line { <code>{ line }</code> }
        </div>
    }
}

fn messages(state: &State, settings: &Settings, session: &Session) -> Html {
    // The others offer what only the playground can do.
    let banner =
        state.banner.as_ref().filter(|b| matches!(b, Banner::Trouble(_) | Banner::Done(_)));
    html! {
        <>
            if let Some(delay) = &settings.delay {
                <div class="banner">
                    <p>{ delay }</p>
                    if state.stalled > 0 {
                        <button onclick={session.on(Session::stop_engine)}>{ "Stop" }</button>
                    }
                </div>
            } else if state.stalled > 0 {
                { banner::stalled("Stop", session) }
            }
            if let Some(banner) = banner { { banner::draw(banner, session) } }
            if let Some(present) = state.clock.present { <Viewing {present} /> }
        </>
    }
}
