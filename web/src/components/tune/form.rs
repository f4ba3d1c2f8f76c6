//! Which alternatives to try, on which tables and for how long.

use lagline_views::TuningPlan;
use yew::prelude::{Callback, Html, html};

use crate::components::controls::select;
use crate::state::Graph;

const DURATIONS: [(&str, &str); 3] =
    [("1 day", "a day"), ("7 days", "a week"), ("30 days", "a month")];
const LAGS: [(&str, &str); 6] = [
    ("1 minute", "1m"),
    ("5 minutes", "5m"),
    ("15 minutes", "15m"),
    ("1 hour", "1h"),
    ("4 hours", "4h"),
    ("1 day", "1d"),
];
const SIZES: [(&str, &str); 5] =
    [("XSMALL", "XS"), ("SMALL", "S"), ("MEDIUM", "M"), ("LARGE", "L"), ("XLARGE", "XL")];
const MODES: [(&str, &str); 3] =
    [("INCREMENTAL", "Incremental"), ("ADAPTIVE", "Adaptive"), ("FULL", "Full")];
const AUTO_SUSPENDS: [(u32, &str); 3] = [(60, "1m"), (300, "5m"), (600, "10m")];

pub fn form(plan: &TuningPlan, graph: &Graph, replan: &Callback<TuningPlan>) -> Html {
    let has_lag = |lag: &String| lag != "DOWNSTREAM";
    let tunable = graph.nodes.iter().filter(|node| {
        node.dynamic.as_ref().is_some_and(|table| table.target_lag.as_ref().is_some_and(has_lag))
    });
    let tables: Vec<_> = [(None, "every table")]
        .into_iter()
        .chain(tunable.map(|node| (Some(node.qualified_name.clone()), &*node.name)))
        .collect();
    let form = Form { plan, replan };
    html! {
        <div class="plan">
            <div class="subject">
                { "Run" }
                { select("Table", &tables, &plan.table, form.setter(|plan| &mut plan.table)) }
                { "and its feeds for" }
                { select("Duration", &owned(DURATIONS), &plan.duration, form.setter(|plan| &mut plan.duration)) }
                { "under each mix of:" }
            </div>
            { form.choices("Target lag", &owned(LAGS), |plan| &mut plan.lags) }
            { form.choices("Auto-suspend", &AUTO_SUSPENDS, |plan| &mut plan.auto_suspends) }
            { form.choices("Warehouse size", &owned(SIZES), |plan| &mut plan.sizes) }
            { form.choices("Refresh mode", &owned(MODES), |plan| &mut plan.modes) }
        </div>
    }
}

fn owned<const N: usize>(options: [(&str, &'static str); N]) -> [(String, &'static str); N] {
    options.map(|(value, name)| (value.into(), name))
}

struct Form<'a> {
    plan: &'a TuningPlan,
    replan: &'a Callback<TuningPlan>,
}

impl Form<'_> {
    fn setter<T>(&self, field: fn(&mut TuningPlan) -> &mut T) -> impl Fn(T) + use<T> {
        let (plan, replan) = (self.plan.clone(), self.replan.clone());
        move |value| {
            let mut plan = plan.clone();
            *field(&mut plan) = value;
            replan.emit(plan);
        }
    }

    /// Buttons that each put a value into a list or take it out.
    fn choices<T: Clone + PartialEq + 'static>(
        &self,
        name: &'static str,
        options: &[(T, &'static str)],
        field: fn(&mut TuningPlan) -> &mut Vec<T>,
    ) -> Html {
        let chosen = field(&mut self.plan.clone()).clone();
        let button = |(value, label): &(T, &'static str)| {
            let values = options.iter().map(|(other, _)| other.clone());
            let toggled: Vec<_> =
                values.filter(|other| chosen.contains(other) != (other == value)).collect();
            let (pressed, set) = (chosen.contains(value).to_string(), self.setter(field));
            html! {
                <button aria-pressed={pressed} onclick={move |_| set(toggled.clone())}>{ *label }</button>
            }
        };
        html! {
            <div role="group" aria-label={name}>
                <span class="muted">{ name }{ chosen.is_empty().then_some(" (as it is)") }</span>
                <div class="choices">{ for options.iter().map(button) }</div>
            </div>
        }
    }
}
