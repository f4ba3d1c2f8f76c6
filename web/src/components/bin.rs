//! The workspaces that were deleted. Each stays until it is restored, or deleted for good.

use js_sys::Date;
use lagline_display::format;
use yew::prelude::{Html, Properties, component, html, use_state_eq};

use crate::hooks::use_session;
use crate::saved::Record;
use crate::session::Session;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub records: Vec<Record>,
}

#[component]
pub fn Bin(Props { records }: &Props) -> Html {
    html! {
        <details class="bin">
            <summary>{ format!("Bin ({})", records.len()) }</summary>
            <ol class="workspaces" aria-label="Bin">
                for record in records { <Row key={&*record.id} record={record.clone()} /> }
            </ol>
        </details>
    }
}

#[derive(PartialEq, Properties)]
struct RowProps {
    record: Record,
}

#[component]
fn Row(RowProps { record }: &RowProps) -> Html {
    let session = use_session();
    let is_asking = use_state_eq(|| false);
    let on = |act: fn(&Session, String)| {
        let id = record.id.clone();
        session.on(move |session| act(session, id.clone()))
    };
    let name = &record.name;
    let age = Date::now() as i64 - record.deleted_at.unwrap_or_default();
    let tables = format::count(record.tables.into(), "table");
    // One button both asks and cancels, so pressing twice in one place deletes nothing.
    let onclick = {
        let is_asking = is_asking.clone();
        move |_| is_asking.set(!*is_asking)
    };
    html! {
        <li>
            <p>
                <strong>{ name }</strong>
                if *is_asking {
                    <span class="remove" role="alert">{ "This cannot be undone." }</span>
                } else {
                    <span class="muted">{ format!("{tables} · deleted {}", format::ago(age)) }</span>
                }
            </p>
            if *is_asking {
                <button class="quiet final" onclick={on(Session::delete_workspace_for_good)}>
                    { "Yes, delete it" }
                </button>
            } else {
                <button
                    class="quiet"
                    aria-label={format!("Restore {name}")}
                    onclick={on(Session::restore_workspace)}
                >
                    { "Restore" }
                </button>
            }
            <button
                class="quiet"
                aria-label={(!*is_asking).then(|| format!("Delete for good: {name}"))}
                {onclick}
            >
                { if *is_asking { "Cancel" } else { "Delete for good" } }
            </button>
        </li>
    }
}
