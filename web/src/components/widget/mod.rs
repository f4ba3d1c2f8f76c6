//! A widget: some SQL, a few buttons, and the playground's panes that its author chose.

mod panels;

use std::rc::Rc;

use lagline_display::format::{self, MINUTE};
use lagline_views::{Millis, Sharing};
use panels::Panels;
use web_sys::Element;
use yew::prelude::{AttrValue, ContextProvider, Html, Properties, component, html};
use yew::prelude::{use_effect_with, use_memo, use_node_ref};

use super::banner::{self, Viewing};
use super::clock::{Working, play_button};
use super::tools::open_tool;
use crate::embedding::{Problem, Settings};
use crate::engine::calls;
use crate::hooks::{Narrow, Now, use_busy, use_size, use_view};
use crate::saved::Work;
use crate::session::Session;
use crate::state::{Activity, Banner, State};

/// The same width as in `web/bundle.js`, less the borders.
const NARROW_BELOW: f64 = 520.0;
/// While the clock plays, the link to the playground is renewed after this much simulated time.
const LINK_LIFE: Millis = 10_000;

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
                        <div aria-live="polite">{ messages(&state, session) }</div>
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

fn buttons(state: &State, settings: &Settings, session: &Session) -> Html {
    let clock = &state.clock;
    let started = state.activity != Activity::Starting;
    let moment = if clock.playing { clock.now - clock.now % LINK_LIFE } else { clock.now };
    html! {
        <div class="widget-buttons">
            <button
                class="primary"
                title="Ctrl/⌘ Shift Enter"
                onclick={session.on(Session::run_all)}
            >
                { "Run" }
            </button>
            <button
                aria-label="+1m: Jump 1 minute"
                title="Jump 1 minute"
                data-repeats=""
                onclick={session.on(|session| session.jump(MINUTE))}
            >
                { "+1m" }
            </button>
            { play_button("widget-play", clock.playing, session) }
            <p class="widget-time">
                if started {
                    <span role="timer" aria-label="Simulated time">
                        { format::time(clock.now) }
                    </span>
                    <span class="muted">{ "simulated" }</span>
                } else {
                    <span class="muted">{ "Starting…" }</span>
                }
            </p>
            <Working progress={state.progress.clone()} />
            <span class="widget-ways-out">
                <button class="quiet" onclick={session.on(Session::start_over)}>{ "Reset" }</button>
                if let Some(playground) = &settings.playground && started {
                    <PlaygroundLink
                        playground={playground.clone()}
                        text={whole_script(&settings.setups, &session.editor().text())}
                        stamp={(state.account, state.runs, moment)}
                    />
                }
            </span>
        </div>
    }
}

fn messages(state: &State, session: &Session) -> Html {
    // The others offer what only the playground can do.
    let banner =
        state.banner.as_ref().filter(|b| matches!(b, Banner::Trouble(_) | Banner::Done(_)));
    html! {
        <>
            if state.stalled > 0 { { banner::stalled("Stop", session) } }
            if let Some(banner) = banner { { banner::draw(banner, session) } }
            if let Some(present) = state.clock.present { <Viewing {present} /> }
        </>
    }
}

/// In the playground nothing is hidden, so that the script tells the whole story.
fn whole_script(setups: &[String], sql: &str) -> String {
    let setups = setups.iter().map(|setup| setup.trim()).filter(|setup| !setup.is_empty());
    setups.map(|setup| lagline_lesson::ended(setup) + "\n\n").collect::<String>() + sql
}

#[derive(PartialEq, Properties)]
struct LinkProps {
    playground: AttrValue,
    text: AttrValue,
    /// Changes when the account has.
    stamp: (u32, u32, Millis),
}

/// A real link, made beforehand, so that it can be copied and no pop-up blocker objects.
#[component]
fn PlaygroundLink(LinkProps { playground, text, stamp }: &LinkProps) -> Html {
    let sharing = use_view(calls::share(text.to_string(), None, false), *stamp);
    let fragment = use_memo(sharing.and_then(|view| view.answer.clone().ok()), |sharing| {
        let Sharing { text, saved, .. } = sharing.clone()?;
        Work { text, journal: Some(saved.into()), ..Work::default() }.encode().ok()
    });
    html! {
        if let Some(fragment) = &*fragment {
            <a href={format!("{playground}#{fragment}")} target="_blank" rel="noopener">
                { "Open in playground" }
            </a>
        }
    }
}

#[cfg(test)]
mod tests {
    use super::whole_script;

    #[test]
    fn no_setup_runs_into_the_next_or_into_the_visible_sql() {
        let setups = [" \n", "A;\n", "B", "C -- why;"].map(String::from);
        assert_eq!(whole_script(&setups, "D"), "A;\n\nB;\n\nC -- why;\n;\n\nD");
        assert_eq!(whole_script(&[], "D"), "D");
    }
}
