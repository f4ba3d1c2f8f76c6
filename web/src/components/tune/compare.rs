//! Two trials side by side, and the statements that apply either.

use lagline_display::format::{self, DAY};
use lagline_views::{Millis, Trial, Tuning};
use yew::prelude::{Callback, Html, html};

use crate::components::controls::select;
use crate::session::Session;
use crate::state::Action;

/// Reads a figure off a trial that ran for so long.
type Measure = fn(&Trial, Millis) -> String;

const MEASURES: [(&str, Measure); 8] = [
    ("Credits", |trial, _| format!("{:.2}", trial.credits)),
    ("A month at that rate", |trial, length| {
        format::number((trial.credits * (30 * DAY) as f64 / length as f64).round() as u64)
    }),
    ("Mean lag", |trial, _| format::duration(trial.mean_lag)),
    ("Peak lag", |trial, _| format::duration(trial.peak_lag)),
    // Rounded down, so that 100% is never said of a trial that was late.
    ("Time within target", |trial, _| {
        format!("{:.1}%", (trial.within_target * 1000.0).floor() / 10.0)
    }),
    ("Refreshes with work", |trial, _| format::number(trial.refreshes.with_work)),
    ("With no data", |trial, _| format::number(trial.refreshes.no_data)),
    ("Skipped or failed", |trial, _| {
        format::number(trial.refreshes.skipped + trial.refreshes.failed)
    }),
];

pub fn side_by_side(
    tuning: &Tuning,
    pair: [usize; 2],
    choose: &[Callback<usize>; 2],
    session: &Session,
) -> Html {
    let [Some(left), Some(right)] = pair.map(|index| tuning.trials.get(index)) else {
        return Html::default();
    };
    let names: Vec<_> =
        tuning.trials.iter().zip(1..).map(|(trial, n)| format!("{n}: {}", trial.label)).collect();
    let options: Vec<_> = names.iter().map(String::as_str).enumerate().collect();
    let heading = |side: usize, label| {
        let choose = choose[side].clone();
        html! {
            <th scope="col">
                { select(label, &options, &pair[side], move |index| choose.emit(index)) }
            </th>
        }
    };
    let figure = |trial: &Trial, measure: Measure| {
        html! { <td class="number">{ trial.error.is_none().then(|| measure(trial, tuning.duration)) }</td> }
    };
    html! {
        <div class="side-by-side">
            <table aria-label="Side by side">
                <thead>
                    <tr>
                        <th scope="col">{ "Side by side" }</th>
                        { heading(0, "First trial") }
                        { heading(1, "Second trial") }
                    </tr>
                </thead>
                <tbody>
                    for (name, measure) in MEASURES {
                        <tr>
                            <th scope="row">{ name }</th>
                            { figure(left, measure) }
                            { figure(right, measure) }
                        </tr>
                    }
                </tbody>
            </table>
            { application(right, pair[1], session) }
        </div>
    }
}

fn application(trial: &Trial, index: usize, session: &Session) -> Html {
    if trial.sql.is_empty() || trial.error.is_some() {
        return Html::default();
    }
    let sql = trial.sql.clone();
    let onclick = session.on(move |session| {
        session.dispatch(Action::CloseTool);
        session.write_and_run(&sql);
    });
    html! {
        <>
            <pre class="statements" role="group" aria-label="Its statements" tabindex="0">{ &trial.sql }</pre>
            <button class="primary" {onclick}>{ format!("Apply {}: {}", index + 1, trial.label) }</button>
        </>
    }
}
