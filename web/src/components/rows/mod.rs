//! A table's rows, one version at a time, marked against the version before.

mod dialogs;
mod doubt;
mod editing;
mod footer;
mod scroll;
mod sheet;
mod state;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use lagline_display::{format, words};
use lagline_views::{Node, NodeKind, ObjectId, TableRows};
use yew::prelude::{
    Html, Properties, component, html, use_effect_with, use_force_update, use_mut_ref,
};

pub use self::dialogs::{AddRow, Feed};
use self::editing::{Desk, Store};
use self::sheet::Sheet;
use self::state::{Event, Pane};
use super::controls::{checkbox, empty, icon_button};
use super::icon::Icon;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::state::{Action, RefreshKey};

/// The panes of one account that were left with a cell half edited. Each comes back with its table.
#[derive(Default, PartialEq)]
pub struct Unfinished(RefCell<HashMap<ObjectId, Rc<RefCell<Rc<Pane>>>>>);

#[derive(PartialEq, Properties)]
pub struct Props {
    pub node: Rc<Node>,
    pub runs: u32,
    pub unfinished: Rc<Unfinished>,
}

#[component]
pub fn Rows(Props { node, runs, unfinished }: &Props) -> Html {
    let session = use_session();
    let pane = use_mut_ref(|| {
        let left = unfinished.0.borrow_mut().remove(&node.id);
        left.map_or_else(|| Rc::new(Pane::new(node.id)), |pane| pane.borrow().clone())
    });
    use_effect_with((), {
        let (pane, unfinished, id) = (pane.clone(), unfinished.clone(), node.id);
        move |()| {
            move || {
                if pane.borrow().has_unfinished_edit() {
                    unfinished.0.borrow_mut().insert(id, pane);
                }
            }
        }
    });
    let redraw = use_force_update();
    let request = pane.borrow().request.clone();
    let store = Store { pane, redraw };
    let frozen_where = node.dynamic.as_ref().and_then(|dynamic| dynamic.frozen_where.clone());
    // Which rows are frozen can change with the clock alone, but only at a refresh.
    let frozen_at = frozen_where.as_ref().and(node.dynamic.as_ref()).map(|d| d.data_timestamp);
    let stamp = (node.version, frozen_where.clone(), frozen_at, *runs);
    let view = use_view(calls::rows(request.clone()), stamp);
    let rows = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(rows)) => Rc::new(rows.clone()),
        Some(Err(message)) => {
            let strayed = request.version.is_some();
            let onclick = move |_| store.send(Event::ShowVersion(None));
            return html! {
                <p class="empty">
                    { message }
                    if strayed { <button class="link" {onclick}>{ "Show the latest" }</button> }
                </p>
            };
        }
        None => return Html::default(),
    };
    let is_writable = node.kind == NodeKind::Table && rows.version.number == rows.latest;
    let offers_writing = is_writable && !session.is_embedded();
    let desk = Desk { session, rows, store, is_writable };
    let changes_only = request.changes_only;
    let set_changes_only = {
        let desk = desk.clone();
        move |only| desk.send(Event::ChangesOnly(only))
    };
    let nothing = match (changes_only, offers_writing) {
        (true, _) => "No changes.",
        (_, true) => "No rows yet. Add one, or feed this table.",
        _ => "No rows.",
    };
    html! {
        <>
            <div class="tools">
                { versions(&desk) }
                { checkbox("Changes only", changes_only, set_changes_only) }
            </div>
            if let Some(predicate) = frozen_where {
                <p class="frozen-region">
                    { Icon::Lock.draw() }
                    <span>
                        { format::count(desk.rows.frozen_rows, "row") }
                        { " frozen where " }
                        <code>{ predicate }</code>
                    </span>
                </p>
            }
            if let Some(rewrite) = &desk.rows.rewrite {
                <p class="rewrite">
                    { words::rewrite(rewrite, desk.rows.version.action, desk.rows.frozen_rows == 0) }
                </p>
            }
            <div class="sheet-room">
                <Sheet desk={desk.clone()} />
                if desk.rows.grid.total == 0 { { empty(nothing) } }
            </div>
            { footer::footer(&desk, node) }
        </>
    }
}

fn versions(desk: &Desk) -> Html {
    let TableRows { table_id, version, oldest, latest, .. } = &*desk.rows;
    let go = |number: Option<u32>| {
        let number = number.filter(|number| (oldest..=latest).contains(&number))?;
        // The latest is asked for as such, so that the pane goes on following the table.
        let version = (number != *latest).then_some(number);
        let desk = desk.clone();
        Some(move || desk.send(Event::ShowVersion(version)))
    };
    let refresh = version
        .data_timestamp
        .map(|data_timestamp| RefreshKey { table_id: *table_id, data_timestamp });
    html! {
        <>
            <span class="stepper">
                { icon_button(Icon::Back, "Earlier version", go(version.number.checked_sub(1))) }
                { format!("Version {} of {latest}", version.number) }
                { icon_button(Icon::Forward, "Later version", go(version.number.checked_add(1))) }
            </span>
            if let Some(refresh) = refresh {
                <button
                    class="link origin"
                    title="Its data timestamp. Step through that refresh"
                    onclick={desk.session.send(move || Action::StepThrough(refresh))}
                >
                    { "from the refresh at " }
                    { format::timestamp(refresh.data_timestamp) }
                </button>
            } else {
                <span class="muted origin">{ "written " }{ format::timestamp(version.committed) }</span>
            }
            if version.number < *latest {
                <button class="link" onclick={desk.on(|desk| desk.send(Event::ShowVersion(None)))}>
                    { "Show the latest" }
                </button>
            }
        </>
    }
}
