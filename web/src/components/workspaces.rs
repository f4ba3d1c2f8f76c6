//! The open workspace's menu, and the list of them all.

use js_sys::Date;
use lagline_display::format;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::{Callback, Event, Html, KeyboardEvent, Properties, SubmitEvent};
use yew::prelude::{component, html, use_effect_with, use_mut_ref, use_node_ref, use_state_eq};

use super::banner;
use super::bin::Bin;
use super::dialog::Dialog;
use super::menu::Menu;
use crate::browser::files;
use crate::hooks::use_session;
use crate::saved::{FILE_EXTENSION, LONGEST_NAME, Record, SaveState, UNTITLED, WorkspaceStatus};
use crate::session::Session;
use crate::state::{Action, Banner, Tool};

const MAY_BE_CLEARED: &str = "This browser has not agreed to keep your work, and may clear it to \
    free space. Download what you cannot afford to lose.";

#[derive(PartialEq, Properties)]
pub struct MenuProps {
    pub status: WorkspaceStatus,
    /// The browser has been asked to keep saved work, and has not agreed.
    pub may_be_cleared: bool,
}

#[component]
pub fn WorkspaceMenu(MenuProps { status, may_be_cleared }: &MenuProps) -> Html {
    let (session, picker) = (use_session(), use_node_ref());
    let entry = |label: &str, act: fn(&Session)| {
        html! { <button onclick={session.on(act)}>{ label }</button> }
    };
    let pick = {
        let picker = picker.clone();
        move |_| picker.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
    };
    let import = {
        let session = session.clone();
        move |event: Event| {
            files::chosen(&event).into_iter().for_each(|file| session.import_workspace(file));
        }
    };
    let entries = html! {
        <>
            { entry("New workspace", Session::load_blank) }
            { entry("All workspaces…", Session::show_workspaces) }
            <hr />
            { entry("Add data…", |it| it.dispatch(Action::OpenTool(Tool::AddData(Vec::new())))) }
            <button onclick={pick}>{ "Open a workspace file…" }</button>
            { entry("Download as a file", Session::export_workspace) }
            <hr />
            { entry("Open dbt…", |session| session.dispatch(Action::OpenTool(Tool::Dbt))) }
            { entry("Export…", |session| session.dispatch(Action::OpenTool(Tool::Export))) }
        </>
    };
    let name = if status.name.is_empty() { UNTITLED } else { &status.name };
    html! {
        <>
            <Menu name="Workspace" shows={name.to_owned()}>
                <p class="muted">{ whereabouts(status) }</p>
                if *may_be_cleared && status.state == SaveState::Saved {
                    <p class="late">{ MAY_BE_CLEARED }</p>
                }
                { entries }
            </Menu>
            <input type="file" hidden=true accept={FILE_EXTENSION} ref={picker} onchange={import} />
        </>
    }
}

fn whereabouts(status: &WorkspaceStatus) -> &'static str {
    match status.state {
        _ if status.save_error.is_some() => "Some work is not being saved",
        SaveState::Untouched => "Saved once you change it",
        SaveState::Saved => "Saved in this browser",
        SaveState::Unsaved => "Unsaved, in this tab only",
        SaveState::InOtherTab => "Open in another tab",
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub status: WorkspaceStatus,
    pub banner: Option<Banner>,
    pub may_be_cleared: bool,
}

#[component]
pub fn Workspaces(Props { status, banner, may_be_cleared }: &Props) -> Html {
    let session = use_session();
    let create = session.on(|session| {
        session.dispatch(Action::CloseTool);
        session.load_blank();
    });
    let footer = html! {
        <>
            if *may_be_cleared {
                <p class="late aside">{ MAY_BE_CLEARED }</p>
            } else {
                <p class="muted aside">
                    { "They are kept in this browser only. Download one to keep it elsewhere." }
                </p>
            }
            <button onclick={create}>{ "New workspace" }</button>
        </>
    };
    let row = |record: &Record| {
        let open = (record.id == status.id).then_some(status.state);
        html! { <Row key={&*record.id} record={record.clone()} {open} /> }
    };
    let (deleted, live): (Vec<_>, Vec<_>) =
        status.list.iter().cloned().partition(|record| record.deleted_at.is_some());
    html! {
        <Dialog title="Workspaces" {footer}>
            <ol class="workspaces">{ for live.iter().map(row) }</ol>
            if !deleted.is_empty() { <Bin records={deleted} /> }
            <div class="answer" aria-live="polite">
                if let Some(banner) = banner { { banner::draw(banner, &session) } }
            </div>
        </Dialog>
    }
}

#[derive(PartialEq, Properties)]
struct RowProps {
    record: Record,
    /// Set for the workspace that is open.
    open: Option<SaveState>,
}

#[component]
fn Row(RowProps { record, open }: &RowProps) -> Html {
    let (session, renaming) = (use_session(), use_state_eq(|| false));
    let (input, rename_button, was_renaming) =
        (use_node_ref(), use_node_ref(), use_mut_ref(|| false));
    use_effect_with(*renaming, {
        let (input, button, name) = (input.clone(), rename_button.clone(), record.name.clone());
        move |&renaming| {
            if let Some(input) = input.cast::<HtmlInputElement>().filter(|_| renaming) {
                input.set_value(&name);
                _ = input.focus();
                input.select();
            }
            if was_renaming.replace(renaming) {
                _ = button.cast::<HtmlElement>().map(|button| button.focus());
            }
        }
    });
    let (id, name) = (record.id.clone(), &record.name);
    if *renaming {
        let onsubmit = {
            let (input, renaming) = (input.clone(), renaming.clone());
            move |event: SubmitEvent| {
                event.prevent_default();
                let name = input.cast::<HtmlInputElement>().map(|input| input.value());
                session.rename_workspace(id.clone(), name.unwrap_or_default());
                renaming.set(false);
            }
        };
        let onkeydown = move |event: KeyboardEvent| {
            if event.key() == "Escape" {
                // It would close the dialog too.
                event.prevent_default();
                renaming.set(false);
            }
        };
        return html! {
            <li>
                <form {onsubmit} {onkeydown}>
                    <input aria-label="Name" maxlength={LONGEST_NAME.to_string()} ref={input} />
                    <button class="primary">{ "Save" }</button>
                </form>
            </li>
        };
    }
    let on = |act: fn(&Session, String)| {
        let id = id.clone();
        session.on(move |session| act(session, id.clone()))
    };
    let action = |verb: &'static str, onclick| {
        html! { <button class="quiet" aria-label={format!("{verb} {name}")} {onclick}>{ verb }</button> }
    };
    let choose = on(|session, id| {
        session.dispatch(Action::CloseTool);
        if id != session.state().workspace.id {
            session.open_workspace(id);
        }
    });
    let when = match open {
        Some(SaveState::Untouched | SaveState::Unsaved) => "not saved".into(),
        _ => format!("saved {}", format::ago(Date::now() as i64 - record.saved_at)),
    };
    html! {
        <li aria-current={open.map(|_| "true")}>
            <button class="quiet choose" onclick={choose}>
                <strong>{ name }</strong>
                <span class="muted">
                    if open.is_some() { <span class="accent">{ "Open · " }</span> }
                    { format!("{} · {when}", format::count(record.tables.into(), "table")) }
                </span>
            </button>
            <button
                class="quiet"
                aria-label={format!("Rename {name}")}
                ref={rename_button}
                onclick={Callback::from(move |_| renaming.set(true))}
            >
                { "Rename" }
            </button>
            { action("Duplicate", on(Session::duplicate_workspace)) }
            { action("Download", on(Session::download_workspace)) }
            { action("Delete", on(Session::delete_workspace)) }
        </li>
    }
}
