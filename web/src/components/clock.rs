//! The simulated clock and the ways to move it.

use lagline_display::format::{self, DAY, HOUR, MINUTE};
use lagline_display::words;
use lagline_views::Millis;
use yew::prelude::{Html, Properties, component, html};

use super::controls::select;
use super::icon::Icon;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Activity, Clock, Progress};

const JUMPS: [(Millis, &str, &str); 3] =
    [(MINUTE, "+1m", "Jump 1 minute"), (HOUR, "+1h", "Jump 1 hour"), (DAY, "+1d", "Jump 1 day")];
const SPEEDS: [(u32, &str); 5] =
    [(1, "1×"), (10, "10×"), (60, "60×"), (600, "600×"), (3600, "3600×")];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub clock: Clock,
    pub activity: Activity,
    pub progress: Option<Progress>,
    pub credits: f64,
}

#[component]
pub fn ClockBar(Props { clock, activity, progress, credits }: &Props) -> Html {
    let session = use_session();
    // A first visit knows the time before the engine has come.
    let started = *activity != Activity::Starting || clock.next_event.is_some();
    let upcoming = match &clock.next_event {
        Some(event) => format!("{} in {}", event.label, format::countdown(event.at - clock.now)),
        None if started => "Nothing is scheduled".into(),
        None => String::new(),
    };
    let set_speed = {
        let session = session.clone();
        move |speed| session.dispatch(Action::SetSpeed(speed))
    };
    html! {
        <div class="clock" role="group" aria-label="Clock">
            { play_button("play", clock.playing, &session) }
            <button
                data-repeats=""
                aria-describedby="upcoming"
                disabled={started && clock.next_event.is_none()}
                onclick={session.on(Session::next_event)}
            >
                { Icon::Next.draw() }
                { "Next event" }
            </button>
            <span class="jumps">
                for (by, short, label) in JUMPS {
                    <button
                        aria-label={format!("{short}: {label}")}
                        title={label}
                        data-repeats=""
                        onclick={session.on(move |s| s.jump(by))}
                    >
                        { short }
                    </button>
                }
            </span>
            { select("Speed", &SPEEDS, &clock.speed, set_speed) }
            <span class="upcoming">
                <span id="upcoming" class="muted">{ upcoming }</span>
                <Working progress={progress.clone()} />
            </span>
            if started {
                <super::timeline::Sparkline />
                <p class="muted credits wide" title={words::CREDITS_MODEL}>
                    <span>{ format::credits(*credits) }</span>
                    <span>{ "by our model" }</span>
                </p>
                <p class="reading">
                    <span class="muted date">
                        <span>{ format::weekday_and_date(clock.now) }</span>
                        <span>{ "simulated" }</span>
                    </span>
                    <span role="timer" aria-label="Simulated time">
                        { format::time(clock.now) }
                    </span>
                </p>
            }
        </div>
    }
}

pub fn play_button(class: &'static str, playing: bool, session: &Session) -> Html {
    let (icon, word) = if playing { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
    html! { <button {class} onclick={session.on(Session::play_or_pause)}>{ icon.draw() }{ word }</button> }
}

#[derive(PartialEq, Properties)]
pub struct WorkingProps {
    pub progress: Option<Progress>,
}

/// How far long work has got, and the way to stop it.
#[component]
pub fn Working(WorkingProps { progress }: &WorkingProps) -> Html {
    let session = use_session();
    let Some(Progress { label, share }) = progress else { return Html::default() };
    html! {
        <span class="working">
            <button onclick={session.on(Session::stop_work)}>{ "Stop" }</button>
            <span>
                <span class="muted">{ label }</span>
                <progress aria-label="Progress" max="1" value={share.to_string()} />
            </span>
        </span>
    }
}

#[derive(PartialEq, Properties)]
pub struct FreshProps {
    pub query: String,
}

/// Offered with the notice that a query has read a stale table.
#[component]
pub fn AdvanceUntilFresh(FreshProps { query }: &FreshProps) -> Html {
    let query = query.clone();
    let onclick = use_session().on(move |session| session.advance_until_fresh(query.clone()));
    html! {
        <div class="fix">
            <button {onclick}>{ "Advance until fresh" }</button>
            <span class="muted">{ "Waits just long enough, then asks again." }</span>
        </div>
    }
}
