//! "What should my lag and warehouse be?": alternatives, run on forks and weighed against each other.

mod compare;
mod form;
mod plot;

use std::cell::Cell;
use std::rc::Rc;

use lagline_display::format;
use lagline_views::{Trial, Tuning, TuningPlan};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::{Callback, Html, UseStateSetter, classes, component, html};
use yew::prelude::{use_effect_with, use_state};

use super::controls::empty;
use super::dialog::Dialog;
use crate::engine::calls;
use crate::hooks::use_session;
use crate::session::Session;

/// Few enough that Stop answers at once.
const EVENTS_PER_SLICE: u32 = 500;

type Answer = Option<Result<Rc<Tuning>, String>>;

#[component]
pub fn Tune() -> Html {
    let session = use_session();
    let (plan, stopped) = (use_state(TuningPlan::default), use_state(|| false));
    let answer = use_state(|| Answer::None);
    let (left, right) = (use_state(|| 0), use_state(|| None));
    use_effect_with(((*plan).clone(), *stopped), {
        let (session, answer, left, right) =
            (session.clone(), answer.setter(), left.setter(), right.setter());
        move |(plan, stopped)| {
            let wanted = Rc::new(Cell::new(!stopped));
            if !stopped {
                left.set(0);
                right.set(None);
                spawn_local(study(session, plan.clone(), wanted.clone(), answer));
            }
            move || wanted.set(false)
        }
    });

    let replan = Callback::from({
        let (plan, stopped) = (plan.setter(), stopped.setter());
        move |new| {
            plan.set(new);
            stopped.set(false);
        }
    });
    let body = match &*answer {
        None => Html::default(),
        Some(Err(message)) => empty(message),
        Some(Ok(tuning)) => {
            let pair = [*left, right.unwrap_or_else(|| suggestion(&tuning.trials))];
            let choose = [
                Callback::from(move |index| left.set(index)),
                Callback::from(move |index| right.set(Some(index))),
            ];
            html! {
                <>
                    { progress(tuning, *stopped, stopped.setter()) }
                    for caveat in &tuning.caveats { <p class="caveat">{ caveat }</p> }
                    if !tuning.trials.is_empty() {
                        <div class="weighing">
                            { plot::plot(tuning, pair, &choose[1]) }
                            { compare::side_by_side(tuning, pair, &choose, &session) }
                        </div>
                        { list(&tuning.trials, pair, &choose[1]) }
                    }
                </>
            }
        }
    };
    html! {
        <Dialog title="What should my lag and warehouse be?" wide=true>
            { form::form(&plan, &session.state().graph, &replan) }
            { body }
        </Dialog>
    }
}

async fn study(
    session: Session,
    plan: TuningPlan,
    wanted: Rc<Cell<bool>>,
    answer: UseStateSetter<Answer>,
) {
    let mut plan = Some(plan);
    loop {
        match session.read(calls::tune(plan.take(), Some(EVENTS_PER_SLICE))).await {
            _ if !wanted.get() => return,
            Ok(tuning) => {
                let is_finished = tuning.is_finished();
                answer.set(Some(Ok(Rc::new(tuning))));
                if is_finished {
                    return;
                }
            }
            Err(message) => return answer.set(Some(Err(message))),
        }
    }
}

/// Of the best trade-offs, the freshest that saves a tenth or more.
fn suggestion(trials: &[Trial]) -> usize {
    let budget = trials.first().map_or(0.0, |present| present.credits * 0.9);
    let best = trials.iter().enumerate().skip(1).filter(|(_, trial)| trial.is_best);
    let pick = best.min_by_key(|(_, trial)| (trial.credits > budget, trial.mean_lag));
    pick.map_or(trials.len().saturating_sub(1), |(index, _)| index)
}

fn progress(tuning: &Tuning, stopped: bool, stop: UseStateSetter<bool>) -> Html {
    let (ended, length) = (tuning.trials.len(), format::duration(tuning.duration));
    let model = "Credits and durations are Lagline’s model, not a forecast of a bill.";
    html! {
        <div class="study">
            if tuning.is_finished() {
                <p class="muted">
                    { format!("Ran {} for {length} each. {model}", format::count(ended as u64, "trial")) }
                </p>
            } else {
                <progress aria-label="Trials" value={tuning.progress.to_string()} />
                <p class="muted">{ format!("{ended} of {} trials", tuning.planned) }</p>
                <button onclick={move |_| stop.set(!stopped)}>
                    { if stopped { "Start again" } else { "Stop" } }
                </button>
            }
        </div>
    }
}

fn list(trials: &[Trial], pair: [usize; 2], choose: &Callback<usize>) -> Html {
    let row = |(index, trial): (usize, &Trial)| {
        html! {
            <tr class={classes!(pair.contains(&index).then_some("chosen"))}>
                <td>
                    <button class="link" onclick={choose.reform(move |_| index)}>
                        <span class={classes!("tag", trial.is_best.then_some("best"))}>{ index + 1 }</span>
                        { &trial.label }
                        if trial.is_best { <span class="hidden">{ ", a best trade-off" }</span> }
                    </button>
                </td>
                if let Some(error) = &trial.error {
                    <td class="remove" colspan="3">{ error }</td>
                } else {
                    <td class="number">{ format!("{:.2}", trial.credits) }</td>
                    <td class="number">{ format::duration(trial.mean_lag) }</td>
                    <td class="number">{ format::duration(trial.peak_lag) }</td>
                }
            </tr>
        }
    };
    html! {
        <table class="trials" aria-label="Trials">
            <thead>
                <tr>
                    <th>{ "Settings" }</th>
                    for name in ["Credits", "Mean lag", "Peak lag"] { <th class="number">{ name }</th> }
                </tr>
            </thead>
            <tbody>{ for trials.iter().enumerate().map(row) }</tbody>
        </table>
    }
}
