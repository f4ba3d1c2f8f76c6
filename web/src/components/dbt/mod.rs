//! The dbt dialog: a model or a project on the left, and what "dbt run" would do on the right.

mod files;
mod plan;

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::{Callback, Html, component, html, use_effect_with, use_state};

use self::files::{Files, Spot};
use super::controls::checkbox;
use super::dialog::Dialog;
use crate::dbt::Project;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::Action;

/// Milliseconds without typing, after which the project is compiled again.
const TYPING_PAUSE: u32 = 250;

/// Beside the editor's own buttons, for as long as the workspace has a project.
pub fn run_button(session: &Session) -> Html {
    html! {
        if session.has_dbt_project() {
            <button class="dbt-run" onclick={session.on(|session| session.run_dbt(false))}>
                { "dbt run" }
            </button>
        }
    }
}

#[component]
pub fn DbtTool() -> Html {
    let session = use_session();
    let project = use_state(|| Rc::new(Project::read(&session.dbt_project()).unwrap_or_default()));
    let full_refresh = use_state(|| false);
    let spot = use_state(Spot::default);
    let planned = use_state(|| None);

    use_effect_with((Rc::clone(&project), *full_refresh), {
        let (session, planned) = (session.clone(), planned.setter());
        move |(project, full_refresh)| {
            let is_current = Rc::new(Cell::new(true));
            let (run, still_current) = (project.run(*full_refresh), is_current.clone());
            if project.is_blank() {
                planned.set(None);
            } else {
                spawn_local(async move {
                    TimeoutFuture::new(TYPING_PAUSE).await;
                    if still_current.get() {
                        let plan = session.plan_dbt(&run).await;
                        planned.set(Some(plan));
                    }
                });
            }
            move || is_current.set(false)
        }
    });

    let change = {
        let (session, project) = (session.clone(), project.setter());
        Callback::from(move |changed: Project| {
            session.set_dbt_project(&changed.write());
            project.set(Rc::new(changed));
        })
    };
    let show = {
        let spot = spot.setter();
        Callback::from(move |at| spot.set(at))
    };
    let is_full = *full_refresh;
    let run = session.on(move |session| {
        session.dispatch(Action::CloseTool);
        session.run_dbt(is_full);
    });
    let can_run = !project.is_blank()
        && planned.as_ref().is_none_or(|plan| plan.as_ref().is_ok_and(plan::builds));
    let footer = html! {
        <>
            { checkbox("Full refresh", is_full, move |on| full_refresh.set(on)) }
            <button class="primary" disabled={!can_run} onclick={run}>{ "dbt run" }</button>
        </>
    };
    html! {
        <Dialog title="dbt" wide=true footer={Some(footer)}>
            <div class="dbt workbench">
                <Files project={Rc::clone(&project)} spot={(*spot).clone()} {change} show={&show} />
                <section aria-label="What dbt run would do" tabindex="0">
                    { plan::draw(&project, planned.as_ref(), &show) }
                </section>
            </div>
        </Dialog>
    }
}
