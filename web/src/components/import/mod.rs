//! Adds a data file as a table: choose or drop it, settle what it leaves open, see what it becomes.

mod dropping;
mod preview;

use std::collections::BTreeMap;
use std::rc::Rc;

use lagline_display::format;
use lagline_views::{ImportPlan, ImportRequest, ImportSetting};
use wasm_bindgen_futures::spawn_local;
use web_sys::File;
use yew::prelude::{Callback, Event, Html, Properties, component, html};
use yew::prelude::{use_effect_with, use_node_ref, use_state};

pub use self::dropping::DropZone;
use super::controls::select;
use super::dialog::{Dialog, close_dialog_around};
use crate::browser::files::chosen;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Tool};

const ACCEPTED: &str = ".csv,.tsv,.tab,.txt,.json,.jsonl,.ndjson,.gz,.sql,.md,.ipynb";

/// Sets an option, or with `None` leaves it to the file again.
type SetOption = Callback<(String, Option<String>)>;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Those still to be added, in order.
    pub files: Vec<File>,
    /// Counts the runs. The one that loads the file before may make this file's table.
    pub runs: u32,
}

#[component]
pub fn AddData(Props { files, runs }: &Props) -> Html {
    let session = use_session();
    let Some((file, later)) = files.split_first() else {
        let onchange = move |event: Event| session.take_files(chosen(&event));
        return html! {
            <Dialog title="Add data">
                <div class="import-invitation">
                    <p>{ "Drop a CSV, TSV, JSON or JSON Lines file anywhere on the page." }</p>
                    <label class="picker">
                        { "Choose a file" }
                        <input type="file" class="hidden" accept={ACCEPTED} multiple=true {onchange} />
                    </label>
                    <p class="muted">
                        { "You see the table before it is made. The file never leaves this tab." }
                    </p>
                </div>
            </Dialog>
        };
    };
    let key = format!("{} {} {}", file.name(), file.last_modified(), later.len());
    html! { <Import {key} file={file.clone()} later={later.to_vec()} runs={*runs} /> }
}

#[derive(PartialEq, Properties)]
struct ImportProps {
    file: File,
    later: Vec<File>,
    runs: u32,
}

/// A plan, and the request that it answers.
type Planned = Rc<(ImportRequest, Result<ImportPlan, String>)>;

#[component]
fn Import(ImportProps { file, later, runs }: &ImportProps) -> Html {
    let session = use_session();
    let body = use_node_ref();
    let table = use_state(|| None::<String>);
    let options = use_state(BTreeMap::<String, String>::new);
    let planned = use_state(|| None::<Planned>);
    let request = ImportRequest {
        table: (*table).clone(),
        file_name: file.name(),
        options: (*options).clone().into_iter().collect(),
        spelling: lagline_views::Spelling::Controls,
    };
    use_effect_with((request.clone(), *runs), {
        let (session, file, planned) = (session.clone(), file.clone(), planned.setter());
        move |(request, _)| {
            let request = request.clone();
            spawn_local(async move {
                let plan = session.preview_import(&file, &request).await;
                planned.set(Some(Rc::new((request, plan))));
            });
        }
    });
    let set: SetOption = Callback::from({
        let options = options.clone();
        move |(name, value): (String, Option<String>)| {
            let mut all = (*options).clone();
            // These give the file other columns, of which nothing has been said yet.
            if ["format", "encoding", "delimiter", "header", "skip", "unwrap"].contains(&&*name) {
                all.retain(|other, _| !other.contains('.'));
            }
            // A table that is added to has its types already.
            all.retain(|other, _| {
                *other != name && !(name == "existing" && other.starts_with("type."))
            });
            all.extend(value.map(|value| (name, value)));
            options.set(all);
        }
    });

    let is_current = planned.as_ref().is_some_and(|planned| planned.0 == request);
    let (plan, problem) = match planned.as_deref().map(|(_, plan)| plan) {
        Some(Ok(plan)) => (Some(plan), plan.problem.as_ref().map(explained)),
        other => (None, other.and_then(|plan| plan.clone().err())),
    };
    // Until the next plan arrives, the controls show what has been chosen.
    let mut settings = plan.map(|plan| plan.settings.clone()).unwrap_or_default();
    for setting in &mut settings {
        setting.value = options.get(&setting.option).cloned().or(setting.value.take());
    }
    let is_blocked = problem.is_some() || plan.is_none_or(|plan| plan.open_question().is_some());
    let next = {
        let (later, body) = (later.clone(), body.clone());
        move |session: &Session| match later.is_empty() {
            true => close_dialog_around(&body),
            false => {
                session.dispatch(Action::OpenTool(Tool::AddData(later.clone())));
                true
            }
        }
    };
    // A field that has just lost the focus to this button may have changed the request, so the plan
    // is made again. If it cannot be loaded, the dialog stays and says why.
    let load = {
        let (file, request, next) = (file.clone(), request.clone(), next.clone());
        session.on(move |session| session.import(file.clone(), request.clone(), next.clone()))
    };
    let verb = match options
        .get("existing")
        .filter(|_| plan.is_some_and(|plan| has_setting(plan, "existing")))
    {
        Some(mode) if mode == "append" => "Add rows",
        Some(_) => "Replace table",
        None => "Create table",
    };
    let is_too_large = file.size() > request.max_bytes() as f64;
    let raise = {
        let (set, size) = (set.clone(), (file.size() as u64).to_string());
        move |_| set.emit(("max_bytes".into(), Some(size.clone())))
    };
    let footer = html! {
        <>
            <span class="muted import-extent">
                { plan.filter(|_| is_current).map_or_else(|| status(is_current), extent) }
            </span>
            if !later.is_empty() {
                <button onclick={session.on(move |session| _ = next(session))}>{ "Skip this file" }</button>
            }
            <button class="primary" aria-disabled={is_blocked.to_string()} onclick={load}>{ verb }</button>
        </>
    };
    let title = match later.len() {
        0 => format!("Add {}", file.name()),
        more => format!("Add {} ({more} more to come)", file.name()),
    };
    let name = table.as_ref().or(plan.map(|plan| &plan.table)).cloned().unwrap_or_default();
    let rename = move |text: String| table.set(Some(text).filter(|text| !text.trim().is_empty()));
    html! {
        <Dialog {title} wide=true footer={Some(footer)}>
            <div ref={body} class="import" aria-busy={(!is_current).to_string()}>
                if let Some(plan) = plan {
                    <div class="import-settings">
                        <label>{ "Table" }{ preview::field("Table name", name, rename) }</label>
                        { for settings.iter().filter_map(|setting| detected(setting, &set)) }
                        if has_setting(plan, "delimiter") || options.contains_key("skip") {
                            { typed("Lines to skip", "skip", &request, &set) }
                        }
                        { typed("Text for NULL", "null", &request, &set) }
                    </div>
                    { for settings.iter().filter_map(|setting| question(setting, &set)) }
                }
                if let Some(problem) = problem { <p class="import-problem" role="alert">{ problem }</p> }
                if is_too_large { <p><button onclick={raise}>{ "Read it anyway" }</button></p> }
                if let Some(plan) = plan {
                    { preview::table(plan, &options, &set) }
                    if !plan.notes.is_empty() {
                        <ul class="import-notes" aria-label="What was skipped or changed">
                            for note in &plan.notes { <li>{ note }</li> }
                        </ul>
                    }
                }
            </div>
        </Dialog>
    }
}

fn has_setting(plan: &ImportPlan, option: &str) -> bool {
    plan.settings.iter().any(|setting| setting.option == option)
}

fn status(is_current: bool) -> String {
    if is_current { String::new() } else { "Reading…".into() }
}

fn extent(plan: &ImportPlan) -> String {
    let columns = format::count(plan.columns.len() as u64, "column");
    match plan.open_question() {
        _ if plan.columns.is_empty() => String::new(),
        Some(_) => "Answer the question above to go on.".into(),
        None => format!("{}, {columns}", format::count(plan.total_rows, "row")),
    }
}

fn explained(error: &lagline_views::Error) -> String {
    format!("{} {}", error.message, error.help.as_deref().unwrap_or_default())
}

/// What the file showed, which can be overruled.
fn detected(setting: &ImportSetting, set: &SetOption) -> Option<Html> {
    let value = setting.value.as_ref().filter(|_| setting.question.is_none())?;
    let choices: Vec<_> = setting.choices.iter().map(|it| (it.value.clone(), &*it.label)).collect();
    let (option, set) = (setting.option.clone(), set.clone());
    let choose = move |value| set.emit((option.clone(), Some(value)));
    Some(html! {
        <label key={&*setting.option}>
            { &setting.label }
            { select(setting.label.clone(), &choices, value, choose) }
        </label>
    })
}

/// An option whose value is typed.
fn typed(
    label: &'static str,
    option: &'static str,
    request: &ImportRequest,
    set: &SetOption,
) -> Html {
    let value = request.options.iter().find(|(name, _)| name == option).map(|(_, it)| it.clone());
    let set = set.clone();
    let change = move |text: String| {
        set.emit((
            option.into(),
            Some(text.trim()).filter(|text| !text.is_empty()).map(Into::into),
        ));
    };
    let field = preview::field(label, value.unwrap_or_default(), change);
    html! { <label class="narrow">{ label }{ field }</label> }
}

fn question(setting: &ImportSetting, set: &SetOption) -> Option<Html> {
    let question = setting.question.as_ref()?;
    let place = question.line.map(|line| format!("Line {line}: ")).unwrap_or_default();
    Some(html! {
        <fieldset key={&*setting.option} class={setting.value.is_none().then_some("open")}>
            <legend>{ place }{ &question.text }</legend>
            for choice in &setting.choices {
                <label class="check">
                    <input
                        type="radio"
                        name={setting.option.clone()}
                        checked={setting.value.as_ref() == Some(&choice.value)}
                        onchange={set.reform({
                            let answer = (setting.option.clone(), Some(choice.value.clone()));
                            move |_| answer.clone()
                        })}
                    />
                    { &choice.label }
                </label>
            }
        </fieldset>
    })
}
