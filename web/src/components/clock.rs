//! The simulated clock and the ways to move it.

use lagline_views::Millis;
use yew::prelude::{Html, Properties, component, html};

use super::controls::select;
use super::icon::Icon;
use crate::format::{self, DAY, HOUR, MINUTE};
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Activity, Clock};
use crate::words;

const JUMPS: [(Millis, &str, &str); 3] =
    [(MINUTE, "+1m", "Jump 1 minute"), (HOUR, "+1h", "Jump 1 hour"), (DAY, "+1d", "Jump 1 day")];
const SPEEDS: [(u32, &str); 5] =
    [(1, "1×"), (10, "10×"), (60, "60×"), (600, "600×"), (3600, "3600×")];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub clock: Clock,
    pub activity: Activity,
    pub credits: f64,
}

#[component]
pub fn ClockBar(Props { clock, activity, credits }: &Props) -> Html {
    let session = use_session();
    let (icon, word) = if clock.playing { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
    let started = *activity != Activity::Starting;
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
            <button class="play" onclick={session.on(Session::play_or_pause)}>
                { icon.draw() }
                { word }
            </button>
            <button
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
                        onclick={session.on(move |s| s.jump(by))}
                    >
                        { short }
                    </button>
                }
            </span>
            { select("Speed", &SPEEDS, &clock.speed, set_speed) }
            <span class="upcoming">
                <span id="upcoming" class="muted">{ upcoming }</span>
                if let Activity::Jumping { from, to } = *activity {
                    <span class="jumping">
                        <progress
                            aria-label="Jump"
                            max={(to - from).to_string()}
                            value={(clock.now - from).to_string()}
                        />
                        <button onclick={session.on(Session::stop_jump)}>{ "Stop" }</button>
                    </span>
                }
            </span>
            if started {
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
