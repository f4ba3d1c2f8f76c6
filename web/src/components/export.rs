//! The Export dialog: the account as a script for Snowflake or as a dbt project.

use lagline_views::{Export, ExportFormat, TextFile};
use yew::prelude::{Callback, Html, component, html, use_state};

use super::controls::{empty, select};
use super::dialog::Dialog;
use crate::browser::download::download;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::state::Action;
use crate::zip::zip;

/// Of a file, in bytes. The download has all of it.
const SHOWN: usize = 200_000;

#[component]
pub fn ExportTool() -> Html {
    let session = use_session();
    let format = use_state(|| ExportFormat::Sql);
    let shown = use_state(|| 0);
    let view = use_view(calls::export(*format), *format).filter(|view| view.stamp == *format);
    let export = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(export)) => Ok(export),
        Some(Err(message)) => Err(&**message),
        None => Err("Writing…"),
    };
    let choice = |own: ExportFormat, title: &'static str, summary: &'static str| {
        let (checked, format, shown) = (*format == own, format.setter(), shown.setter());
        let onchange = move |_| {
            format.set(own);
            shown.set(0);
        };
        html! {
            <label>
                <input type="radio" name="export-format" {checked} {onchange} />
                <span><strong>{ title }</strong>{ " " }<span class="muted">{ summary }</span></span>
            </label>
        }
    };
    let clock = session.state().clock.clone();
    let viewed = clock.present.map(|_| lagline_display::format::timestamp(clock.now));
    let onclick = export.ok().cloned().map(|export| {
        Callback::from(move |_| {
            if save(&export).is_none() {
                session.dispatch(Action::CloseTool);
                session.trouble("The export was not saved.".into());
            }
        })
    });
    let file = if *format == ExportFormat::Sql { "deploy.sql" } else { "pipeline.zip" };
    let footer = html! {
        <button class="primary" disabled={onclick.is_none()} {onclick}>{ format!("Download {file}") }</button>
    };
    html! {
        <Dialog title="Export" wide=true footer={Some(footer)}>
            <div class="export workbench">
                <div>
                    <div class="export-formats" role="radiogroup" aria-label="Format">
                        { choice(ExportFormat::Sql, "Snowflake script", "Every object, each after those that it needs.") }
                        { choice(ExportFormat::Dbt, "dbt project", "A model for each view and dynamic table, and scripts for the rest.") }
                    </div>
                    if let Some(viewed) = viewed {
                        <p class="late">{ format!("This is the account at {viewed}, the moment that you are viewing.") }</p>
                    }
                    if let Ok(export) = export { { notes(&export.notes) } }
                </div>
                <div>
                    { export.map_or_else(empty, |export| preview(&export.files, *shown, { let shown = shown.setter(); move |index| shown.set(index) })) }
                </div>
            </div>
        </Dialog>
    }
}

fn notes(notes: &[String]) -> Html {
    html! {
        if !notes.is_empty() {
            <h3>{ "Not carried over as it is" }</h3>
            <ol class="export-notes" aria-label="Not carried over" tabindex="0">
                for note in notes { <li>{ note }</li> }
            </ol>
        }
    }
}

fn preview(files: &[TextFile], shown: usize, show: impl Fn(usize) + 'static) -> Html {
    let Some(TextFile { path, text }) = files.get(shown) else { return Html::default() };
    let start = &text[..text.floor_char_boundary(SHOWN)];
    let paths: Vec<_> = files.iter().map(|file| &*file.path).enumerate().collect();
    html! {
        <>
            <div class="file-bar">
                if files.len() > 1 { { select("File", &paths, &shown, show) } } else { <code>{ path }</code> }
            </div>
            <pre key={&**path} class="file" role="region" aria-label="Preview" tabindex="0">
                { start }
                if start.len() < text.len() { { "\n… The download has the rest." } }
            </pre>
        </>
    }
}

fn save(export: &Export) -> Option<()> {
    match &export.files[..] {
        [only] => download(&only.path, "application/sql", only.text.as_bytes()).ok(),
        files => download("pipeline.zip", "application/zip", &zip("pipeline", files)?).ok(),
    }
}
