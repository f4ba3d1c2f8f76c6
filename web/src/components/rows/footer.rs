//! The line under the grid: where the cursor is, and what can be done there.

use lagline_display::format;
use lagline_views::{CsvSource, Node, Twins};
use web_sys::HtmlElement;
use yew::prelude::{Html, Properties, component, html, use_effect_with, use_node_ref};

use super::doubt::Reading;
use super::editing::Desk;
use super::state::{Editing, Event, Mode};
use crate::components::{csv_button, grid, why_row};

pub fn footer(desk: &Desk, node: &Node) -> Html {
    let button = |label: &'static str, act: fn(&Desk)| {
        html! { <button class="quiet" onclick={desk.on(act)}>{ label }</button> }
    };
    let pane = desk.pane();
    let body = match &pane.mode {
        Mode::Asking { verb, written } => match &written.twins {
            Some(twins) => html! {
                <Question desk={desk.clone()} verb={*verb} all={written.sql.clone()} twins={twins.clone()} />
            },
            None => Html::default(),
        },
        Mode::Editing(Editing { doubt: Some(doubt), .. }) => {
            let choice = |reading: &Reading| {
                let chosen = reading.clone();
                let onclick = desk.on(move |desk| desk.choose(&chosen));
                html! { <button {onclick}>{ &reading.label }</button> }
            };
            html! {
                <>
                    <span class="late doubt" role="alert">{ &doubt.question }</span>
                    { for doubt.readings.iter().map(choice) }
                    { button("Cancel", |desk| desk.send(Event::Finish)) }
                </>
            }
        }
        Mode::Editing(editing) => html! {
            <>
                <span class="muted place">
                    { desk.rows.grid.columns.get(editing.column).map(|column| column.ty.clone()) }
                </span>
                <button class="primary" onclick={desk.on(Desk::save)}>{ "Save" }</button>
                { button("Set NULL", |desk| desk.set(None, None)) }
                { button("Cancel", |desk| desk.send(Event::Finish)) }
            </>
        },
        Mode::Looking => html! {
            <>
                <span class="muted place">{ place(desk) }</span>
                if desk.writable_row().is_some() {
                    { button("Edit cell", |desk| desk.edit(None)) }
                    { button("Delete row", Desk::delete) }
                }
                if node.dynamic.is_some() {
                    { why_row::button(&desk.session, &desk.rows, desk.selected()) }
                }
                { download(desk, node) }
            </>
        },
    };
    let whole = desk.selected_cell().and_then(|cell| cell.as_deref());
    html! {
        <div class="sheet-footer">
            if let Some(problem) = desk.problem() {
                <p class="remove" role="alert">{ problem }</p>
            } else if let Some(text) = whole.filter(|text| grid::brief(text) != *text) {
                <pre class="sql" role="note" aria-label="Whole value" tabindex="0">
                    { grid::at_length(text) }
                </pre>
            }
            { body }
        </div>
    }
}

/// `Row 3 of 1,204`, or `1,204 rows, 2 removed`
fn place(desk: &Desk) -> String {
    let (total, rows) = (desk.rows.grid.total, desk.rows.row_count);
    match desk.pane().cursor.and_then(|cursor| cursor.row).filter(|&row| row < total) {
        Some(row) => format!("Row {} of {}", format::number(row + 1), format::number(total)),
        None if desk.pane().request.changes_only => format::count(total, "change"),
        None if total > rows => {
            format!("{}, {} removed", format::count(rows, "row"), format::number(total - rows))
        }
        None => format::count(rows, "row"),
    }
}

fn download(desk: &Desk, node: &Node) -> Html {
    let mut request = desk.pane().request.clone();
    let name = match (request.version, request.changes_only) {
        (_, true) => format!("{}-v{}-changes", node.name, desk.rows.version.number),
        (Some(version), _) => format!("{}-v{version}", node.name),
        (None, _) => node.name.clone(),
    };
    request.version = Some(desk.rows.version.number);
    csv_button::button(desk.session.on(move |session| {
        session.download_csv(&name, CsvSource::Table(request.clone()));
    }))
}

#[derive(PartialEq, Properties)]
struct QuestionProps {
    desk: Desk,
    verb: &'static str,
    all: String,
    twins: Twins,
}

#[component]
fn Question(QuestionProps { desk, verb, all, twins }: &QuestionProps) -> Html {
    let cancel = use_node_ref();
    use_effect_with(cancel.clone(), |node| _ = node.cast::<HtmlElement>().map(|it| it.focus()));
    let choice = |label: String, sql: &str| {
        let (title, sql) = (sql.to_owned(), sql.to_owned());
        html! { <button {title} onclick={desk.on(move |desk| desk.run(&sql))}>{ label }</button> }
    };
    let count = format::number(twins.count);
    html! {
        <>
            <p role="alert">
                { format!("{count} rows hold these values, and SQL cannot tell them apart.") }
                if twins.only_one.is_some() {
                    { " To reach only one, it deletes them all and puts the others back." }
                }
            </p>
            <span class="place" />
            if let Some(sql) = &twins.only_one { { choice(format!("{verb} only one"), sql) } }
            { choice(format!("{verb} all {count}"), all) }
            <button ref={cancel} class="quiet" onclick={desk.on(|desk| desk.send(Event::Finish))}>
                { "Cancel" }
            </button>
        </>
    }
}
