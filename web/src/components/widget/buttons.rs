//! A widget's buttons, its clock, and when its next refresh is due.

use lagline_display::format::{self, MINUTE};
use lagline_views::{Millis, Sharing};
use yew::prelude::{AttrValue, Html, Properties, component, html, use_memo};

use crate::components::clock::{Working, play_button};
use crate::embedding::Settings;
use crate::engine::calls;
use crate::hooks::use_view;
use crate::saved::Work;
use crate::session::Session;
use crate::state::{Activity, State};

/// While the clock plays, the link to the playground is renewed after this much simulated time.
const LINK_LIFE: Millis = 10_000;

pub fn buttons(state: &State, settings: &Settings, session: &Session) -> Html {
    let clock = &state.clock;
    let started = state.activity != Activity::Starting;
    let moment = if clock.playing { clock.now - clock.now % LINK_LIFE } else { clock.now };
    let upcoming = state.upcoming();
    let due = match upcoming {
        Some(refresh) => refresh.sentence(clock.now),
        None if started => "No refresh is scheduled".into(),
        None => String::new(),
    };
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
                aria-describedby="due"
                data-repeats=""
                disabled={started && upcoming.is_none()}
                onclick={session.on(Session::next_refresh)}
            >
                { "Next refresh" }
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
            <span class="widget-footnote">
                <span id="due" class="muted">{ due }</span>
                <Working progress={state.progress.clone()} />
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
