//! The grid of a table's rows, which draws only those in view. It keeps the focus itself, and
//! names the cell at the cursor as its active descendant.

use std::sync::atomic::{AtomicU32, Ordering};

use lagline_views::{Column, GridRow};
use web_sys::{Element, HtmlElement, HtmlTextAreaElement, KeyboardEvent, WheelEvent};
use yew::prelude::{Html, InputEvent, MouseEvent, NodeRef, Properties, TargetCast};
use yew::prelude::{classes, component, html};
use yew::prelude::{use_effect_with, use_memo, use_mut_ref, use_node_ref, use_state_eq};

use super::editing::Desk;
use super::scroll::Track;
use super::state::{Cursor, Editing, Event, Mode};
use crate::components::grid;
use crate::hooks::{use_narrow, use_size};

/// In pixels, for a mouse and for a finger. The header is as high as a row.
const ROW_HEIGHTS: [f64; 2] = [27.0, 44.0];

/// Tells apart the ids of several grids in one document.
static SHEETS: AtomicU32 = AtomicU32::new(0);

#[derive(PartialEq, Properties)]
pub struct Props {
    pub desk: Desk,
}

#[component]
pub fn Sheet(Props { desk }: &Props) -> Html {
    let (rows, pane) = (&desk.rows, desk.pane());
    let (columns, total) = (&rows.grid.columns, rows.grid.total);
    let node = use_node_ref();
    let sheet = *use_memo((), |()| SHEETS.fetch_add(1, Ordering::Relaxed));
    let scroll = use_state_eq(|| 0.0);
    let row_height = ROW_HEIGHTS[usize::from(use_narrow())];
    let track = Track { rows: total, row_height, view: (use_size(&node).1 - row_height).max(0.0) };
    let window = track.window(*scroll);

    // Columns only ever widen, so that they hold still under scrolling.
    let widths = use_mut_ref(Vec::new);
    widths.borrow_mut().resize(columns.len(), 0);
    for (row, _) in window.rows.clone().filter_map(|position| desk.row(position)) {
        for (column, width) in widths.borrow_mut().iter_mut().enumerate() {
            *width = grid::width(row, column).max(*width);
        }
    }

    let store = desk.store.clone();
    use_effect_with(window.rows.clone(), move |rows| {
        store.send(Event::Scrolled(rows.clone()));
    });
    let grid = node.clone();
    use_effect_with((pane.request.sort, pane.request.changes_only), move |_| {
        grid.cast::<Element>().inspect(|grid| grid.set_scroll_top(0));
    });
    let grid = node.clone();
    use_effect_with((pane.cursor, track.view), move |&(cursor, _)| {
        _ = cursor.and_then(|at| reveal(&grid, at, track))
    });
    let (grid, mounted_at) = (node.clone(), *use_memo((), |()| pane.returns));
    use_effect_with(pane.returns, move |&returns| {
        _ = grid.cast::<HtmlElement>().filter(|_| returns > mounted_at).map(|grid| grid.focus());
    });

    let onscroll = move |event: yew::Event| {
        scroll.set(event.target_unchecked_into::<Element>().scroll_top().into());
    };
    let onwheel = (track.stretch() > 1.0).then(|| {
        let node = node.clone();
        yew::Callback::from(move |event| _ = wheel(&event, &node, track))
    });
    let onkeydown = {
        let desk = desk.clone();
        move |event: KeyboardEvent| {
            if press(&event, &desk, track) {
                event.prevent_default();
                event.stop_propagation();
            }
        }
    };
    let id = |at: Cursor| format!("cell-{sheet}-{}-{}", at.row.map_or(0, |row| row + 1), at.column);
    let is_drawn = |row| window.rows.contains(&row) && desk.row(row).is_some();
    let active = pane.cursor.filter(|at| at.column < columns.len() && at.row.is_none_or(is_drawn));
    let active = active.map(|at| (at, id(at)));
    let space = |key, height: f64| html! { <tr {key} aria-hidden="true" style={format!("height:{height}px")} /> };
    let lines = window.rows.clone().map(|position| match desk.row(position) {
        Some((row, row_id)) => line(desk, position, row, row_id, active.as_ref()),
        None => html! { <tr key={position} class="awaited" aria-hidden="true" /> },
    });
    let lines = [space("above", window.above)].into_iter().chain(lines);
    let widths = widths.borrow();
    let heading = |(at, column)| heading(desk, at, column, widths[at], active.as_ref());
    html! {
        <div
            ref={node}
            class="grid sheet scroller"
            style={format!("--row:{row_height}px")}
            role="grid"
            tabindex="0"
            aria-label={rows.grid.label.clone()}
            aria-rowcount={(total + 1).to_string()}
            aria-readonly={(!desk.is_writable).to_string()}
            aria-activedescendant={active.as_ref().map(|(_, id)| id.clone())}
            {onscroll}
            {onwheel}
            {onkeydown}
        >
            <table role="presentation">
                <thead role="rowgroup">
                    <tr role="row" aria-rowindex="1">
                        <th role="columnheader" class="gutter">
                            <span class="hidden">{ "Change" }</span>
                        </th>
                        { for columns.iter().enumerate().map(heading) }
                    </tr>
                </thead>
                <tbody role="rowgroup">{ for lines.chain([space("below", window.below)]) }</tbody>
            </table>
        </div>
    }
}

/// The id of the cell at `at`, if that is where the cursor is.
fn id_if_active(active: Option<&(Cursor, String)>, at: Cursor) -> Option<String> {
    active.filter(|(cursor, _)| *cursor == at).map(|(_, id)| id.clone())
}

fn heading(
    desk: &Desk,
    at: usize,
    column: &Column,
    width: usize,
    active: Option<&(Cursor, String)>,
) -> Html {
    let id = id_if_active(active, Cursor { row: None, column: at });
    let (order, arrow) = match desk.pane().request.sort.filter(|sort| sort.column as usize == at) {
        Some(sort) if sort.descending => (Some("descending"), "↓"),
        Some(_) => (Some("ascending"), "↑"),
        None => (None, ""),
    };
    html! {
        <th
            role="columnheader"
            class={classes!(grid::alignment(&column.ty), id.is_some().then_some("at"))}
            style={format!("--characters:{width}")}
            aria-sort={order}
            id={id.clone()}
        >
            <button
                tabindex="-1"
                title={format!("{}. Sort by it", column.ty)}
                onclick={desk.on(move |desk| desk.send(Event::SortBy(at)))}
            >
                { &column.name }
                <span aria-hidden="true">{ arrow }</span>
            </button>
        </th>
    }
}

fn line(
    desk: &Desk,
    position: u64,
    row: &GridRow,
    row_id: u64,
    active: Option<&(Cursor, String)>,
) -> Html {
    let pane = desk.pane();
    let editing = match &pane.mode {
        Mode::Editing(editing) if editing.row_id == row_id => Some(editing),
        _ => None,
    };
    let cell = |(at, column): (usize, &Column)| {
        let cursor = Cursor { row: Some(position), column: at };
        let id = id_if_active(active, cursor);
        let editing = editing.filter(|editing| editing.column == at);
        let point = editing.is_none().then(|| {
            desk.on(move |desk| {
                desk.send(Event::Point(Some(cursor)));
            })
        });
        html! {
            <td
                role="gridcell"
                class={classes!(grid::alignment(&column.ty), id.is_some().then_some("at"))}
                id={id.clone()}
                onclick={point}
                ondblclick={editing.is_none().then(|| desk.on::<MouseEvent>(|desk| desk.edit(None)))}
            >
                { grid::cell(row, at, grid::brief) }
                if let Some(editing) = editing {
                    <CellEditor desk={desk.clone()} editing={editing.clone()} name={column.name.clone()} />
                }
            </td>
        }
    };
    let is_selected = active.is_some_and(|(cursor, _)| cursor.row == Some(position));
    html! {
        <tr
            key={position}
            role="row"
            class={grid::row_classes(row)}
            aria-rowindex={(position + 2).to_string()}
            aria-selected={is_selected.to_string()}
        >
            <td role="gridcell" class="gutter">{ grid::gutter(row) }</td>
            { for desk.rows.grid.columns.iter().enumerate().map(cell) }
        </tr>
    }
}

#[derive(PartialEq, Properties)]
struct EditorProps {
    desk: Desk,
    editing: Editing,
    name: String,
}

/// A text area, because an input would lose a value's line ends.
#[component]
fn CellEditor(EditorProps { desk, editing, name }: &EditorProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), {
        let desk = desk.clone();
        move |node| {
            if let (Some(area), Mode::Editing(editing)) =
                (node.cast::<HtmlTextAreaElement>(), &desk.pane().mode)
            {
                area.set_value(&editing.text);
                _ = area.focus();
                if !editing.is_touched {
                    area.select();
                }
            }
        }
    });
    // Choosing a reading changes the text.
    use_effect_with((node.clone(), editing.is_saving, editing.doubt.clone()), {
        let desk = desk.clone();
        move |(node, ..)| {
            if let (Some(area), Mode::Editing(editing)) =
                (node.cast::<HtmlTextAreaElement>(), &desk.pane().mode)
                && area.value() != editing.text
            {
                area.set_value(&editing.text);
            }
        }
    });
    let oninput = {
        let desk = desk.clone();
        move |event: InputEvent| {
            desk.send(Event::Typed(event.target_unchecked_into::<HtmlTextAreaElement>().value()));
        }
    };
    let onkeydown = {
        let desk = desk.clone();
        move |event: KeyboardEvent| {
            // It keeps the focus until the next frame, but by now the key may be the grid's.
            if !matches!(desk.pane().mode, Mode::Editing(_)) {
                return;
            }
            event.stop_propagation();
            match &*event.key() {
                _ if event.is_composing() => return,
                "Enter" if !event.shift_key() => desk.save(),
                "Escape" => desk.send(Event::Finish),
                _ => return,
            }
            event.prevent_default();
        }
    };
    html! {
        <textarea
            ref={node}
            aria-label={format!("New value of {name}")}
            aria-invalid={desk.pane().problem.is_some().to_string()}
            rows={editing.text.split('\n').count().min(5).to_string()}
            spellcheck="false"
            autocapitalize="off"
            {oninput}
            {onkeydown}
        />
    }
}

/// Whether the key meant something here.
fn press(event: &KeyboardEvent, desk: &Desk, track: Track) -> bool {
    let (key, ctrl) = (event.key(), event.ctrl_key() || event.meta_key());
    if let Mode::Editing(Editing { text, .. }) = &desk.pane().mode {
        // The cell's editor is not drawn yet, or has been scrolled away.
        match &*key {
            "Enter" => desk.save(),
            "Escape" => desk.send(Event::Finish),
            _ if !ctrl && key.chars().count() == 1 => {
                desk.send(Event::Typed(format!("{text}{key}")))
            }
            _ => return false,
        }
        return true;
    }
    let size = (track.rows, desk.rows.grid.columns.len());
    let cursor = desk.pane().cursor.unwrap_or(Cursor { row: None, column: 0 });
    if let Some(moved) = cursor.moved(&key, ctrl, size, track.page()).filter(|_| !event.alt_key()) {
        desk.send(Event::Point(Some(moved)));
        return true;
    }
    let is_writable = desk.writable_row().is_some();
    match &*key {
        _ if desk.pane().cursor.is_none() => return false,
        "Enter" if event.alt_key() => return false,
        "Escape" => desk.send(Event::Point(None)),
        "Enter" | " " if cursor.row.is_none() => desk.send(Event::SortBy(cursor.column)),
        "c" if ctrl => return copy(desk).is_some(),
        "Enter" | "F2" if is_writable => desk.edit(None),
        "Delete" | "Backspace" if is_writable && ctrl => desk.delete(),
        "Delete" | "Backspace" if is_writable => desk.edit(Some(String::new())),
        _ if is_writable && !ctrl && key.chars().count() == 1 => desk.edit(Some(key)),
        _ => return false,
    }
    true
}

/// Copies the whole of the selected cell, unless some text is highlighted.
fn copy(desk: &Desk) -> Option<()> {
    let window = gloo_utils::window();
    let is_highlighted = window.get_selection().ok()?.is_some_and(|it| !it.is_collapsed());
    let text = desk.selected_cell()?.as_deref().unwrap_or_default();
    (window.is_secure_context() && !is_highlighted)
        .then(|| _ = window.navigator().clipboard().write_text(text))
}

/// Slows the wheel on a stretched track, which would otherwise pass rows by unseen.
fn wheel(event: &WheelEvent, grid: &NodeRef, track: Track) -> Option<()> {
    let (grid, down) = (grid.cast::<Element>()?, event.delta_y());
    let is_plain = !event.ctrl_key() && !event.shift_key() && down.abs() > event.delta_x().abs();
    if is_plain && event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL {
        let before = grid.scroll_top();
        grid.set_scroll_top(before + (down.abs() / track.stretch()).ceil().copysign(down) as i32);
        if grid.scroll_top() != before {
            event.prevent_default();
        }
    }
    Some(())
}

/// Scrolls the grid alone, never the page around it.
fn reveal(grid: &NodeRef, cursor: Cursor, track: Track) -> Option<()> {
    let grid = grid.cast::<Element>()?;
    if let Some(row) = cursor.row {
        grid.set_scroll_top(track.revealing(row, grid.scroll_top().into()) as i32);
    }
    let heading = |n: usize| grid.query_selector(&format!("th:nth-child({n})")).ok().flatten();
    let gutter = heading(1)?.get_bounding_client_rect();
    let column = heading(cursor.column + 2)?.get_bounding_client_rect();
    let right = gutter.left() + f64::from(grid.client_width());
    let by = (column.right() - right).max(0.0).min(column.left() - gutter.right());
    grid.set_scroll_left(grid.scroll_left() + by.round() as i32);
    Some(())
}
