//! What a card says: a step's task, then its explanation, and at last the finish.

use std::rc::Rc;

use lagline_display::format;
use lagline_lesson::{Goal, Prediction, Rehearsal, Step, plain};
use yew::prelude::{Callback, Html, MouseEvent, Properties, classes, component, html};

use super::Hands;
use super::menu::use_course;
use super::prose::{blocks, code, inlines};
use crate::components::icon::Icon;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::lesson::{Card, Marks, Phase, Source};
use crate::session::Session;

/// Choices stand side by side if none has more characters than this.
const SHORT_CHOICE: usize = 10;

/// `tries` counts the runs of the learner's own in this step.
pub fn draw(card: &Rc<Card>, tries: u32, hands: &Hands) -> Html {
    let Some((step, marks)) = card.step() else { return Html::default() };
    let (session, index, phase) = (&hands.session, card.attempt.step, card.phase());
    if phase == Phase::Explain && !step.explanation.is_empty() {
        return explanation(step, marks, session);
    }
    html! {
        <>
            if index == 0 { { blocks(&card.lesson.introduction, session) } }
            { blocks(&step.text, session) }
            if let Some(sql) = step.to_run().filter(|_| !marks.begun) { { code(&sql.text) } }
            if let Some(it) = &step.prediction { { question(it, index, marks, hands) } }
            if let Some(it) = step.goal.as_ref().filter(|_| phase != Phase::Predict) {
                { goal(it, marks.met, tries > 0, session) }
                if tries > 0 && !marks.met {
                    <WayBack card={card.clone()} {tries} restart={hands.on(move |it| it.restart_lesson(index))} />
                }
            }
            for hint in step.hints.iter().take(hands.unfolded.hints) {
                <div class="aside"><strong>{ "Hint" }</strong>{ blocks(hint, session) }</div>
            }
            if let Some(solution) = step.solution.as_ref().filter(|_| hands.unfolded.solution) {
                <div class="aside">
                    <strong>{ "Solution" }</strong>
                    { code(&solution.text) }
                    <button onclick={hands.on(Session::solve_step)}>{ "Run the solution" }</button>
                </div>
            }
        </>
    }
}

fn question(prediction: &Prediction, step: usize, marks: Marks, hands: &Hands) -> Html {
    let session = &hands.session;
    let answer = |answer| hands.on(move |session| session.predict(step, answer));
    let is_short = prediction.choices.iter().all(|it| plain(it).chars().count() <= SHORT_CHOICE);
    html! {
        <div class="prediction" role="group" aria-label="Prediction">
            { blocks(&prediction.question, session) }
            if let Some(chosen) = marks.answer.and_then(|index| prediction.choices.get(index)) {
                <p class="chosen">
                    <span>
                        <span class="muted">{ "You predict " }</span>
                        { inlines(chosen, session) }
                    </span>
                    if !marks.begun {
                        <button class="link" onclick={answer(None)}>{ "Change" }</button>
                    }
                </p>
            } else {
                <div class={classes!("answers", is_short.then_some("short"))}>
                    for (index, choice) in prediction.choices.iter().enumerate() {
                        <button onclick={answer(Some(index))}>
                            <span>{ inlines(choice, session) }</span>
                        </button>
                    }
                </div>
            }
        </div>
    }
}

fn explanation(step: &Step, marks: Marks, session: &Session) -> Html {
    let verdict = step.prediction.as_ref().map(|prediction| {
        let choice = |index: usize| prediction.choices.get(index).map(|it| inlines(it, session));
        let answer = choice(prediction.right).unwrap_or_default();
        match marks.answer.filter(|&chosen| chosen != prediction.right).and_then(choice) {
            None => finding("add", Icon::Tick, "As you predicted", answer),
            Some(chosen) => html! {
                <>
                    { finding("late", Icon::Cross, "You predicted", chosen) }
                    { finding("ink", Icon::Forward, "The answer", answer) }
                </>
            },
        }
    });
    html! {
        <>
            <div class="findings">
                { verdict.or_else(|| Some(goal(step.goal.as_ref()?, true, true, session))) }
            </div>
            { blocks(&step.explanation, session) }
        </>
    }
}

fn goal(goal: &Goal, is_met: bool, has_tried: bool, session: &Session) -> Html {
    let (colour, icon, word) = match (is_met, has_tried) {
        (true, _) => ("add", Icon::Tick, "Goal met"),
        (false, true) => ("late", Icon::DashedRing, "Not yet"),
        (false, false) => ("accent", Icon::DashedRing, "Goal"),
    };
    let sentence = inlines(&goal.sentence, session);
    html! { <div class="goal">{ finding(colour, icon, word, sentence) }</div> }
}

fn finding(colour: &'static str, icon: Icon, word: &'static str, what: Html) -> Html {
    html! {
        <p class="lesson-line">
            <strong class={classes!("status", colour)}>{ icon.draw() }{ word }</strong>
            { " " }
            <span>{ what }</span>
        </p>
    }
}

#[derive(PartialEq, Properties)]
struct WayBackProps {
    card: Rc<Card>,
    tries: u32,
    restart: Callback<MouseEvent>,
}

/// Speaks up once the right answer would no longer meet the goal, so that nobody goes on trying.
#[component]
fn WayBack(WayBackProps { card, tries, restart }: &WayBackProps) -> Html {
    let rehearsal = card.step().map(|(step, marks)| Rehearsal::of_goal(step, marks.begun));
    let script = rehearsal.as_ref().map(|it| it.script.clone()).unwrap_or_default();
    let view = use_view(calls::peek(script), *tries).filter(|view| view.stamp == *tries);
    let outcomes = view.as_ref().and_then(|view| view.answer.as_ref().ok());
    let is_stuck = rehearsal.zip(outcomes).is_some_and(|(it, outcomes)| !it.went_well(outcomes));
    html! {
        if is_stuck {
            <p class="way-back" role="alert">
                { "From here, even the lesson’s own answer would not meet the goal. " }
                <button class="link" onclick={restart}>{ "Restart this step" }</button>
            </p>
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub card: Rc<Card>,
}

#[component]
pub fn Finish(Props { card }: &Props) -> Html {
    let session = use_session();
    let slug = if let Source::Course(slug) = &card.attempt.source { Some(slug) } else { None };
    let course = use_course(slug.is_some()).and_then(Result::ok).unwrap_or_default();
    let next = course.iter().skip_while(|listing| Some(&listing.slug) != slug).nth(1).cloned();
    let (right, all) = card.score();
    let predictions = format::count(all as u64, "prediction");
    html! {
        <>
            <p>
                if all > 0 { { format!("You got {right} of {predictions} right. ") } }
                { "The account is yours now: change something, and see what follows." }
            </p>
            if let Some(next) = next {
                <button class="primary" onclick={session.on(move |s| s.open_lesson(&next.slug))}>
                    { format!("Next lesson: {}", next.title) }
                </button>
            }
        </>
    }
}
