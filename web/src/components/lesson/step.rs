//! What a card says: a step's task, then its explanation, and at last the finish.

use std::rc::Rc;

use lagline_display::format;
use lagline_lesson::{Goal, Prediction, Step, plain};
use yew::prelude::{Html, Properties, classes, component, html};

use super::Hands;
use super::menu::use_course;
use super::prose::{blocks, code, inlines};
use crate::components::icon::Icon;
use crate::hooks::use_session;
use crate::lesson::{Card, Marks, Phase, Source};
use crate::session::Session;

/// Choices stand side by side if none has more characters than this.
const SHORT_CHOICE: usize = 10;

/// `has_tried` is whether the learner has run something of their own in this step.
pub fn draw(card: &Card, has_tried: bool, hands: &Hands) -> Html {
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
                { goal(it, marks.met, has_tried, session) }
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
