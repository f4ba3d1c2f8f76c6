//! The project's files: where they come from, and one of them open to be edited.

use std::rc::Rc;

use lagline_display::text;
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::{Callback, Event, Html, InputEvent, Properties, TargetCast, component, html};
use yew::prelude::{MouseEvent, use_effect_with, use_node_ref, use_state};

use crate::browser::dbt::read_folder;
use crate::browser::files::chosen;
use crate::components::controls::select;
use crate::dbt::Project;
use crate::hooks::use_session;
use crate::state::Action;

const PLACEHOLDER: &str = "{{ config(materialized='dynamic_table', target_lag='1 minute') }}\n\n\
                           select * from {{ ref('orders') }}";

/// The file that is open, and a line of it to select.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spot {
    pub path: String,
    pub line: Option<u32>,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub project: Rc<Project>,
    pub spot: Spot,
    pub change: Callback<Project>,
    pub show: Callback<Spot>,
}

#[component]
pub fn Files(Props { project, spot, change, show }: &Props) -> Html {
    let session = use_session();
    let trouble = use_state(|| None::<String>);
    let former = use_state(|| None::<Rc<Project>>);
    let area = use_node_ref();
    use_effect_with(spot.clone(), {
        let area = area.clone();
        move |spot| {
            area.cast().zip(spot.line).into_iter().for_each(|(it, line)| select_line(&it, line))
        }
    });

    let index = project.files.iter().position(|file| file.path == spot.path).unwrap_or_default();
    let edit = |apply: fn(&mut Project, usize, String)| {
        let (project, change, former) = (project.clone(), change.clone(), former.setter());
        move |value: String| {
            former.set(None);
            let mut project = Project::clone(&project);
            apply(&mut project, index, value);
            change.emit(project);
        }
    };
    let typed = |edit: Box<dyn Fn(String)>| {
        // A text area has the same property.
        move |event: InputEvent| edit(event.target_unchecked_into::<HtmlInputElement>().value())
    };
    let write = typed(Box::new(edit(|project, index, text| project.files[index].text = text)));
    let rename = typed(Box::new(edit(|project, _, name| project.files[0].path = name + ".sql")));
    let set_vars = typed(Box::new(edit(|project, _, vars| project.vars = vars)));

    // Puts another project in this one's place, and keeps this one for Undo.
    let replace = {
        let (project, change, former) = (project.clone(), change.clone(), former.setter());
        Callback::from(move |next: Project| {
            former.set((!project.is_blank()).then(|| project.clone()));
            change.emit(next);
        })
    };
    let undo = (*former).clone().map(|project| {
        let (change, former) = (change.clone(), former.setter());
        Callback::from(move |_: MouseEvent| {
            former.set(None);
            change.emit(Project::clone(&project));
        })
    });
    let pick = {
        let (change, trouble) = (replace.clone(), trouble.setter());
        move |event: Event| {
            let files = chosen(&event);
            let (change, trouble) = (change.clone(), trouble.clone());
            spawn_local(async move {
                trouble.set(read_folder(files).await.map(|it| change.emit(Project::of(it))).err());
            });
        }
    };
    let sample = session.on(|session| {
        session.dispatch(Action::CloseTool);
        session.open_dbt_sample();
    });
    let paths: Vec<_> = project.files.iter().map(|it| (it.path.clone(), &*it.path)).collect();
    let (file, show) = (&project.files[index], show.clone());
    html! {
        <div>
            <div class="file-bar">
                <label class="picker">
                    { "Open a folder" }
                    <input class="hidden" type="file" webkitdirectory=true onchange={pick} />
                </label>
                <button onclick={sample}>{ "Open the sample" }</button>
                if !project.is_blank() {
                    <button class="quiet" onclick={replace.reform(|_| Project::default())}>{ "Clear" }</button>
                }
                if let Some(onclick) = undo { <button class="quiet" {onclick}>{ "Undo" }</button> }
            </div>
            if let Some(trouble) = &*trouble { <p class="remove" role="alert">{ trouble }</p> }
            if let Some(name) = project.lone_model() {
                <label class="dbt-field">
                    { "Model name" }
                    <input value={name.to_owned()} oninput={rename} spellcheck="false" autocapitalize="off" />
                </label>
            } else {
                <div class="file-bar">
                    { select("File", &paths, &file.path, move |path| show.emit(Spot { path, line: None })) }
                </div>
            }
            <textarea
                ref={area}
                class="file"
                aria-label={if project.lone_model().is_some() { "Model" } else { "Contents" }}
                placeholder={project.lone_model().map(|_| PLACEHOLDER)}
                value={file.text.clone()}
                oninput={write}
                spellcheck="false"
                autocapitalize="off"
            />
            <label class="dbt-field">
                { "Vars" }
                <input value={project.vars.clone()} placeholder="{days: 7}" oninput={set_vars} spellcheck="false" autocapitalize="off" />
            </label>
        </div>
    }
}

fn select_line(area: &HtmlTextAreaElement, line: u32) {
    let value = area.value();
    let mut lengths = value.split_inclusive('\n').map(text::length);
    let start: u32 = lengths.by_ref().take(line.saturating_sub(1) as usize).sum();
    // The caret goes first, as focusing scrolls to it.
    _ = area.set_selection_range(start, start);
    _ = area.focus();
    _ = area.set_selection_range(start, start + lengths.next().unwrap_or_default());
}
