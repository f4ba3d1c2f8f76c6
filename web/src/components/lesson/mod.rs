//! A lesson's card: predict, run, watch, explain. It sits above the editor, or on a narrow screen
//! above whichever pane is showing.

mod menu;
mod prose;
mod step;

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use web_sys::HtmlElement;
use yew::prelude::{Callback, Html, MouseEvent, NodeRef, Properties, classes, component, html};
use yew::prelude::{use_effect_with, use_memo, use_node_ref, use_state_eq};

use super::controls::icon_button;
use super::icon::Icon;
use crate::browser::fetch;
use crate::hooks::{use_narrow, use_now, use_session};
use crate::lesson::{Card, Phase, Source};
use crate::session::Session;
use crate::state::State;
use lagline_lesson::Task;
pub use menu::LessonsMenu;
use step::Help;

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
    html! { if let Some(card) = card { <Face card={card.clone()} account={*account} runs={*runs} /> } }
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
    let (help, folded) = (use_state_eq(Help::default), use_state_eq(|| false));
    let restarting = use_state_eq(|| false);
    let begun = card.step().is_some_and(|(_, marks)| marks.begun);
    let runs_before = *use_memo((*account, index, begun), |_| *runs);
    use_effect_with((*account, index, phase), {
        let (help, folded, restarting) = (help.setter(), folded.setter(), restarting.setter());
        move |_| {
            help.set(Help::default());
            folded.set(false);
            restarting.set(false);
        }
    });
    use_effect_with((body.clone(), index, phase, *help), |(body, _, _, help)| {
        if let Some(body) = body.cast::<HtmlElement>() {
            body.set_scroll_top(if *help == Help::default() { 0 } else { body.scroll_height() });
        }
    });
    let hands = Hands { session: session.clone(), body: body.clone() };
    let is_folded = narrow && *folded;
    let back = (index > 0).then(|| {
        let session = session.clone();
        move || session.turn_to_step(index - 1)
    });
    let close = {
        let session = session.clone();
        move || session.close_lesson()
    };
    let fold = {
        let folded = folded.clone();
        move || folded.set(!*folded)
    };
    let set_restarting = |on: bool| {
        let restarting = restarting.setter();
        hands.on(move |_| restarting.set(on))
    };
    let offer = |label: &'static str, more: Option<Help>| {
        let (help, disabled) = (help.setter(), more.is_none().to_string());
        let onclick = move |_| more.into_iter().for_each(|more| help.set(more));
        html! { <button class="quiet" aria-disabled={disabled} {onclick}>{ label }</button> }
    };
    let acting = card.step().filter(|_| phase == Phase::Act).map(|(step, _)| step);
    let hint = acting.filter(|step| help.hints < step.hints.len());
    let solution = acting.filter(|step| step.solution.is_some());
    html! {
        <section
            class={classes!("lesson", is_folded.then_some("folded"), (phase == Phase::Predict).then_some("predicting"))}
            aria-label="Lesson"
        >
            <div class="bar">
                { heading(card) }
                if !is_folded { { icon_button(Icon::Back, "Previous step", back) } }
                if narrow {
                    <span class="fold">
                        { icon_button(Icon::Chevron, if is_folded { "Unfold the lesson" } else { "Fold the lesson" }, Some(fold)) }
                    </span>
                }
                { icon_button(Icon::Cross, "Close the lesson", Some(close)) }
            </div>
            { origin(&card.attempt.source) }
            <div class="lesson-body" ref={body} tabindex="0" role="group" aria-label="This step">
                if card.step().is_some() {
                    { step::draw(card, *help, *runs > runs_before, &hands) }
                } else {
                    <step::Finish card={card.clone()} />
                }
            </div>
            <div class="lesson-actions">
                if *restarting {
                    <span class="muted">{ "Restart" }</span>
                    if index > 0 && card.step().is_some() {
                        <button onclick={hands.on(move |s| s.restart_lesson(index))}>{ "This step" }</button>
                    }
                    <button onclick={hands.on(|s| s.restart_lesson(0))}>{ "The lesson" }</button>
                    <button class="quiet" onclick={set_restarting(false)}>{ "Cancel" }</button>
                } else {
                    { offer("Hint", hint.map(|_| Help { hints: help.hints + 1, ..*help })) }
                    { offer("Solution", solution.map(|_| Help { solution: true, ..*help })) }
                    <button class="quiet" onclick={set_restarting(true)}>{ "Restart" }</button>
                    { main_button(card, &hands) }
                }
            </div>
            <p class="hidden" aria-live="polite">
                if phase == Phase::Explain && card.step().is_some_and(|(_, marks)| marks.begun || marks.met) {
                    { format!("Step {} is done.", index + 1) }
                }
            </p>
        </section>
    }
}

/// Makes the handlers of buttons that go away when pressed. They leave the focus on the step.
struct Hands {
    session: Session,
    body: NodeRef,
}

impl Hands {
    fn on(&self, act: impl Fn(&Session) + 'static) -> Callback<MouseEvent> {
        let body = self.body.clone();
        self.session.on(move |session| {
            _ = body.cast::<HtmlElement>().map(|body| body.focus());
            act(session);
        })
    }
}

fn heading(card: &Card) -> Html {
    let (title, place) = match card.step() {
        Some((step, _)) => {
            (&*step.title, format!("{} of {}", card.attempt.step + 1, card.lesson.steps.len()))
        }
        None => ("Finished", String::new()),
    };
    html! {
        <hgroup>
            <p><span>{ &card.lesson.title }</span><span>{ place }</span></p>
            <h2 title={title.to_owned()}>{ title }</h2>
        </hgroup>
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

fn main_button(card: &Card, hands: &Hands) -> Html {
    let Some((step, marks)) = card.step() else { return Html::default() };
    let next = card.attempt.step + 1;
    let (label, is_primary, onclick) = match (card.phase(), &step.task, marks.begun) {
        (Phase::Predict, ..) | (Phase::Act, None, _) => return Html::default(),
        (Phase::Explain, ..) => {
            let label = if next < card.lesson.steps.len() { "Next" } else { "Finish" };
            (label, true, hands.on(move |session| session.turn_to_step(next)))
        }
        (_, Some(Task::Run(_)), false) => ("Run it", true, hands.on(Session::begin_step)),
        (_, Some(Task::Run(_)), true) => ("Run it again", false, hands.on(Session::begin_step)),
        (_, Some(Task::Write(_)), false) => ("Write it", true, hands.on(Session::begin_step)),
        (_, Some(Task::Write(_)), true) => {
            ("Run my SQL", true, hands.session.on(Session::run_statement))
        }
    };
    html! { <button class={classes!("onward", is_primary.then_some("primary"))} {onclick}>{ label }</button> }
}
