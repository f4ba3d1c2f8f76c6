//! What "dbt run" would do: what is wrong, and then each model with its statements.

use lagline_display::manual;
use lagline_views::{DbtAction, DbtFinding, DbtPlan, DbtStep};
use yew::prelude::{Callback, Html, classes, html};

use super::files::Spot;
use crate::components::controls::empty;
use crate::components::learn_more::LearnMore;
use crate::dbt::{Project, SETUP};

/// Whether any model can be built.
pub fn builds(plan: &DbtPlan) -> bool {
    plan.steps.iter().any(|step| !matches!(step.action, DbtAction::Error | DbtAction::Skip))
}

pub fn draw(
    project: &Project,
    plan: Option<&Result<DbtPlan, String>>,
    show: &Callback<Spot>,
) -> Html {
    let plan = match plan {
        _ if project.is_blank() => {
            return empty(
                "Paste a model or open a project, to see what dbt would send to this account. \
                 Nothing leaves the tab.",
            );
        }
        None => return empty("Compiling…"),
        Some(Err(message)) => return html! { <p class="remove" role="alert">{ message }</p> },
        Some(Ok(plan)) => plan,
    };
    let missing = plan.missing_sources.join(", ");
    html! {
        <>
            <h3>{ "What dbt run would do" }</h3>
            <div aria-live="polite">{ for plan.findings.iter().map(|it| finding(it, show)) }</div>
            if project.setup_for(plan).is_some() {
                <p>{ format!("{SETUP} runs first, because the account lacks {missing}.") }</p>
            } else if !missing.is_empty() {
                <p>{ format!("The account lacks {missing}. The run will offer to draft what is missing.") }</p>
            }
            <ol class="dbt-steps" aria-label="Models">{ for plan.steps.iter().map(step) }</ol>
        </>
    }
}

fn finding(finding: &DbtFinding, show: &Callback<Spot>) -> Html {
    let (label, colour) = if finding.is_error { ("Error", "remove") } else { ("Notice", "late") };
    let spot = Spot { path: finding.file.clone(), line: Some(finding.line) };
    html! {
        <div class={classes!("dbt-finding", colour)}>
            <strong>{ label }</strong>
            <button class="link" onclick={show.reform(move |_| spot.clone())}>
                { format!("{}, line {}", finding.file, finding.line) }
            </button>
            <p>{ &finding.message }<LearnMore place={manual::DBT} /></p>
        </div>
    }
}

fn step(step: &DbtStep) -> Html {
    let colour = match step.action {
        DbtAction::Create => "add",
        DbtAction::Replace => "late",
        DbtAction::Alter | DbtAction::Refresh | DbtAction::Update => "accent",
        DbtAction::Keep | DbtAction::Skip => "muted",
        DbtAction::Error => "remove",
    };
    html! {
        <li key={&*step.file}>
            <strong class={colour}>{ step.action.word() }</strong>
            <div>
                <code>{ &step.name }</code>{ " " }
                if step.action != DbtAction::Error {
                    <span class="muted">{ step.materialized.replace('_', " ") }</span>
                }
                <p>{ &step.reason }</p>
                if !step.statements.is_empty() {
                    <details>
                        <summary>{ "Statements" }</summary>
                        <pre>{ step.statements.join(";\n") }{ ";" }</pre>
                    </details>
                }
            </div>
        </li>
    }
}
