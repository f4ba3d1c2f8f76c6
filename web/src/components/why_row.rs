//! "Why is this row here?": the rows behind one row of a dynamic table, a level at a time.

use lagline_display::format;
use lagline_views::{GridRow, LineageTable, Mark, Operation, RowChoice};
use lagline_views::{RowGroup, RowLineage, RowRole, TableRows};
use yew::prelude::{Html, Properties, classes, component, html};

use super::controls::empty;
use super::dialog::Dialog;
use super::grid;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::{Action, RefreshKey, Tool};

const QUESTION: &str = "Why is this row here?";
const ROWS_SHOWN: u32 = 50;
/// A level of more tables than this starts with them folded.
const FEW_TABLES: usize = 3;

/// Asks about the selected row of `rows`, given with its id. Without one, it says how to.
pub fn button(session: &Session, rows: &TableRows, selected: Option<(&GridRow, u64)>) -> Html {
    let Some((row, row_id)) = selected else {
        let hint = "Select a row to see why it is here";
        return html! { if rows.grid.total > 0 { <span class="muted why-hint">{ hint }</span> } };
    };
    let version = rows.version.number.saturating_sub((row.mark == Mark::Removed).into());
    let row = RowChoice::Stored { table_id: rows.table_id, version, row_id };
    let onclick = session.send(move || Action::OpenTool(Tool::WhyRow(row.clone())));
    html! { <button {onclick}>{ QUESTION }</button> }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub row: RowChoice,
}

#[component]
pub fn WhyRow(Props { row }: &Props) -> Html {
    let session = use_session();
    let view = use_view(calls::why_row(row.clone(), ROWS_SHOWN), ());
    let body = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(lineage)) => levels(lineage, &session),
        Some(Err(message)) => empty(message),
        None => empty("Following it back…"),
    };
    html! { <Dialog title={QUESTION} wide=true>{ body }</Dialog> }
}

fn levels(RowLineage { tables, total_tables }: &RowLineage, session: &Session) -> Html {
    let level = |tables: &[LineageTable]| {
        let heading = match tables.first().map_or(0, |table| table.level) {
            0 => "The row".into(),
            level => format!("{} back", format::count(level.into(), "step")),
        };
        html! {
            <li>
                <h3>{ heading }</h3>
                <div>{ for tables.iter().map(|t| table(t, tables.len() <= FEW_TABLES, session)) }</div>
            </li>
        }
    };
    let left_out = total_tables.saturating_sub(tables.len() as u64);
    html! {
        <>
            <ol class="lineage" aria-label="Levels">
                { for tables.chunk_by(|a, b| a.level == b.level).map(level) }
            </ol>
            if left_out > 0 {
                <p class="muted">{ format!("Further back: {}.", format::count(left_out, "more table")) }</p>
            }
        </>
    }
}

fn table(table: &LineageTable, open: bool, session: &Session) -> Html {
    let rows: u64 = table.groups.iter().map(|group| group.grid.total).sum();
    let version = table.version.map(|number| format!(" in version {number}")).unwrap_or_default();
    let extent =
        format!("{} of {}{version}", format::number(rows), format::count(table.total_rows, "row"));
    html! {
        <details {open} aria-label={table.name.clone()}>
            <summary>
                <strong>{ &table.name }</strong>
                <span class="muted">{ extent }if !table.is_dynamic { { " · source" } }</span>
            </summary>
            <div class="found">
                <div>{ for table.groups.iter().map(group) }</div>
                if table.data_timestamp.is_some() { { derivation(table, session) } }
            </div>
        </details>
    }
}

fn group(RowGroup { role, note, grid }: &RowGroup) -> Html {
    let is_frozen = matches!(role, RowRole::Frozen | RowRole::Backfilled);
    html! {
        <>
            if let Some(note) = note {
                <p class={classes!(if is_frozen { "frozen" } else { "muted" })}>{ note }</p>
            }
            <div class="grid" tabindex="0">{ grid::marked(grid) }</div>
            if grid.total > grid.rows.len() as u64 {
                <p class="muted">{ "The first " }{ grid::extent(grid.rows.len(), grid.total) }</p>
            }
        </>
    }
}

fn derivation(table: &LineageTable, session: &Session) -> Html {
    let operation = |Operation { title, sql, remark }: &Operation| {
        html! {
            <li>
                <strong>{ title }</strong>
                if let Some(sql) = sql { { " " }<code>{ sql }</code> }
                if let Some(remark) = remark { { " " }<span class="muted">{ remark }</span> }
            </li>
        }
    };
    let written = table.last_written.map(|data_timestamp| {
        let refresh = RefreshKey { table_id: table.table_id, data_timestamp };
        let onclick = session.on(move |session| {
            session.dispatch(Action::CloseTool);
            session.dispatch(Action::StepThrough(refresh));
        });
        let label = format!("Last written by the refresh at {}", format::timestamp(data_timestamp));
        html! { <button class="link" {onclick}>{ label }</button> }
    });
    html! {
        <div class="derivation">
            if let Some(sentence) = &table.sentence { <p class="from">{ sentence }</p> }
            if !table.operations.is_empty() { <ol>{ for table.operations.iter().map(operation) }</ol> }
            { written }
        </div>
    }
}
