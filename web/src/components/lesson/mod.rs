//! A lesson's card: predict, run, watch, explain. It sits above the editor, or on a narrow screen
//! above whichever pane is showing.

mod controls;
mod menu;
mod prose;
mod step;

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
pub use menu::LessonsMenu;
use web_sys::HtmlElement;
use yew::prelude::{Callback, Html, MouseEvent, NodeRef, Properties, classes, component, html};
use yew::prelude::{UseStateHandle, use_effect_with, use_memo, use_node_ref, use_state_eq};

use crate::browser::fetch;
use crate::hooks::{use_narrow, use_now, use_session};
use crate::lesson::{Card, Phase, Source};
use crate::session::Session;
use crate::state::State;

/// While the clock plays, a goal is checked at most this often, in real milliseconds.
const CHECK_EVERY: u32 = 200;

#[derive(PartialEq, Properties)]
pub struct Props {
    card: Option<Rc<Card>>,
    workspace: String,
    /// With the clock, these tell when the account may have changed.
    account: u32,
    runs: u32,
    in_the_past: bool,
}

pub fn card(state: &State) -> Html {
    html! {
        <Tutor
            card={state.card()}
            workspace={state.workspace.id.clone()}
            account={state.account}
            runs={state.runs}
            in_the_past={state.clock.present.is_some()}
        />
    }
}

/// Finds the workspace's lesson, and has its goal checked. Only this much hears the clock tick.
#[component]
fn Tutor(Props { card, workspace, account, runs, in_the_past }: &Props) -> Html {
    let (session, now) = (use_session(), use_now());
    let waiting = use_memo((), |()| Cell::new(false));
    use_effect_with((session.clone(), workspace.clone()), |(session, _)| session.recall_lesson());
    let pursued =
        card.as_ref().filter(|card| card.open_goal().is_some()).map(|card| card.attempt.step);
    use_effect_with((pursued, *account, *runs, now, *in_the_past), move |_| {
        if pursued.is_some() && !waiting.replace(true) {
            let delay = if session.state().clock.playing { CHECK_EVERY } else { 0 };
            Timeout::new(delay, move || session.check_goal(waiting)).forget();
        }
    });
    html! { if let Some(card) = card.clone() { <Face {card} account={*account} runs={*runs} /> } }
}

#[derive(PartialEq, Properties)]
struct FaceProps {
    card: Rc<Card>,
    account: u32,
    runs: u32,
}

#[component]
fn Face(FaceProps { card, account, runs }: &FaceProps) -> Html {
    let (session, narrow, body) = (use_session(), use_narrow(), use_node_ref());
    let (index, phase) = (card.attempt.step, card.phase());
    let marks = card.step().map(|(_, marks)| marks).unwrap_or_default();
    let runs_before = *use_memo((*account, index, marks.begun), |_| *runs);
    let unfolded = use_state_eq(Unfolded::default);
    use_effect_with((*account, index, phase), {
        let unfolded = unfolded.setter();
        move |_| unfolded.set(Unfolded::default())
    });
    use_effect_with((session.clone(), *account), |(session, _)| session.editor().show_cursor(true));
    // What was added last is at the bottom of the card, whose growth must not hide the cursor.
    let is_under_way = phase == Phase::Act && marks.begun;
    use_effect_with((index, phase, is_under_way, unfolded.hints, unfolded.solution), {
        let (session, body) = (session.clone(), body.clone());
        move |&(_, _, is_under_way, hints, solution)| {
            if let Some(body) = body.cast::<HtmlElement>() {
                let has_grown = is_under_way || hints > 0 || solution;
                body.set_scroll_top(if has_grown { body.scroll_height() } else { 0 });
            }
            session.editor().show_cursor(false);
        }
    });
    let hands = Hands { session, body: body.clone(), unfolded: unfolded.clone() };
    let has_to_run = card.step().is_some_and(|(step, _)| step.to_run().is_some()) && !marks.begun;
    let is_reading = phase == Phase::Predict || (phase == Phase::Act && has_to_run);
    let class = classes!(
        "lesson",
        (narrow && !unfolded.card).then_some("folded"),
        is_reading.then_some("reading")
    );
    html! {
        <section {class} aria-label="Lesson">
            { controls::bar(card, narrow, &hands) }
            { origin(&card.attempt.source) }
            <div class="lesson-body" ref={body} tabindex="0" role="group" aria-label="This step">
                if card.step().is_some() {
                    { step::draw(card, runs.saturating_sub(runs_before), &hands) }
                } else {
                    <step::Finish card={card.clone()} />
                }
            </div>
            { controls::actions(card, &hands) }
            <p class="hidden" aria-live="polite">
                if phase == Phase::Explain && (marks.begun || marks.met) {
                    { format!("Step {} is done.", index + 1) }
                }
            </p>
        </section>
    }
}

/// What the learner has opened on the card. It lasts until the card moves on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Unfolded {
    card: bool,
    hints: usize,
    solution: bool,
    restart: bool,
}

impl Default for Unfolded {
    fn default() -> Self {
        Self { card: true, hints: 0, solution: false, restart: false }
    }
}

/// What the card's buttons act on.
struct Hands {
    session: Session,
    body: NodeRef,
    unfolded: UseStateHandle<Unfolded>,
}

impl Hands {
    /// For a button that may go away when it is pressed, and so leaves the focus on the step.
    fn on(&self, act: impl Fn(&Session) + 'static) -> Callback<MouseEvent> {
        let body = self.body.clone();
        self.session.on(move |session| {
            _ = body.cast::<HtmlElement>().map(|body| body.focus());
            act(session);
        })
    }

    fn unfold(&self, unfolded: Unfolded) -> impl Fn() + use<> {
        let setter = self.unfolded.setter();
        move || setter.set(unfolded)
    }
}

/// Outside the part that the author fills, so that no lesson can scroll it away.
fn origin(source: &Source) -> Html {
    let (from, whole) = match source {
        Source::Course(_) => return Html::default(),
        Source::Web(address) => (fetch::host(address), address.clone()),
        Source::File(name) => (format!("the file {name}"), name.clone()),
    };
    html! {
        <p class="lesson-origin" title={whole}>
            { "From " }<strong>{ from }</strong>{ ", not part of Lagline." }
        </p>
    }
}
