//! The two rows of buttons on a lesson's card.

use lagline_lesson::Task;
use yew::prelude::{Callback, Html, classes, html};

use super::{Hands, Unfolded};
use crate::components::controls::icon_button;
use crate::components::icon::Icon;
use crate::lesson::{Card, Phase};
use crate::session::Session;

pub fn bar(card: &Card, narrow: bool, hands: &Hands) -> Html {
    let (turner, closer, now) = (hands.session.clone(), hands.session.clone(), *hands.unfolded);
    let back = card.attempt.step.checked_sub(1).map(|step| move || turner.turn_to_step(step));
    let fold = hands.unfold(Unfolded { card: !now.card, ..now });
    let folding = if now.card { "Fold the lesson" } else { "Unfold the lesson" };
    html! {
        <div class="bar">
            { heading(card) }
            { icon_button(Icon::Back, "Previous step", back) }
            if narrow {
                <span class="fold">{ icon_button(Icon::Chevron, folding, Some(fold)) }</span>
            }
            { icon_button(Icon::Cross, "Close the lesson", Some(move || closer.close_lesson())) }
        </div>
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

pub fn actions(card: &Card, hands: &Hands) -> Html {
    let (index, now) = (card.attempt.step, *hands.unfolded);
    let acting = card.step().filter(|_| card.phase() == Phase::Act).map(|(step, _)| step);
    let offer = |label: &'static str, is_left: bool, then: Unfolded| {
        let unfold = hands.unfold(then);
        let onclick = is_left.then(|| Callback::from(move |_| unfold()));
        let disabled = (!is_left).to_string();
        html! { <button class="quiet" aria-disabled={disabled} {onclick}>{ label }</button> }
    };
    let ask = |restart| {
        let unfold = hands.unfold(Unfolded { restart, ..now });
        hands.on(move |_| unfold())
    };
    let restart = |step| hands.on(move |session| session.restart_lesson(step));
    let has_hint = acting.is_some_and(|step| now.hints < step.hints.len());
    let has_solution = acting.is_some_and(|step| step.solution.is_some());
    html! {
        <div class="lesson-actions">
            if now.restart {
                <span class="muted">{ "Restart" }</span>
                if index > 0 && card.step().is_some() {
                    <button onclick={restart(index)}>{ "This step" }</button>
                }
                <button onclick={restart(0)}>{ "The lesson" }</button>
                <button class="quiet" onclick={ask(false)}>{ "Cancel" }</button>
            } else {
                { offer("Hint", has_hint, Unfolded { hints: now.hints + 1, ..now }) }
                { offer("Solution", has_solution, Unfolded { solution: true, ..now }) }
                <button class="quiet" onclick={ask(true)}>{ "Restart" }</button>
                { main_button(card, hands) }
            }
        </div>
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
    let class = classes!("onward", is_primary.then_some("primary"));
    html! { <button {class} {onclick}>{ label }</button> }
}
