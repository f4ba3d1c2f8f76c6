//! Tables of values: a query's result, and rows with their changes and frozen region marked.

use lagline_views::{Cell, Column, Grid, GridRow, Mark};
use yew::prelude::{Html, classes, html};

use super::icon::Icon;
use crate::format;

/// In characters. A value that has the grid to itself, such as a plan or DDL, is shown at length.
const LONGEST_ALONE: usize = 50_000;
const LONGEST_AMONG_OTHERS: usize = 80;

pub fn result(columns: &[Column], rows: &[Vec<Cell>], total: u64) -> Html {
    html! {
        <>
            <div class="grid" tabindex="0">
                <table>
                    <thead><tr>{ for columns.iter().map(heading) }</tr></thead>
                    <tbody>
                        for row in rows {
                            <tr>
                                for (column, cell) in columns.iter().zip(row) {
                                    <td class={alignment(column)}>{ value(cell, columns) }</td>
                                }
                            </tr>
                        }
                    </tbody>
                </table>
            </div>
            <p class="muted">{ extent(rows.len(), total) }</p>
        </>
    }
}

pub fn marked(grid: &Grid) -> Html {
    html! {
        <table aria-label={grid.label.clone()}>
            <thead>
                <tr>
                    <th class="gutter"><span class="hidden">{ "Change" }</span></th>
                    { for grid.columns.iter().map(heading) }
                </tr>
            </thead>
            <tbody>{ for grid.rows.iter().map(|row| marked_row(&grid.columns, row)) }</tbody>
        </table>
    }
}

/// `3 rows`, or `200 of 5,000 rows`
pub fn extent(shown: usize, total: u64) -> String {
    match format::count(total, "row") {
        all if shown as u64 >= total => all,
        all => format!("{shown} of {all}"),
    }
}

fn marked_row(columns: &[Column], row: &GridRow) -> Html {
    let (sign, word) = match row.mark {
        Mark::Same => ("", None),
        Mark::Added => ("+", Some("added")),
        Mark::Removed => ("−", Some("removed")),
        Mark::Changed => ("~", Some("changed")),
    };
    let cell = |(index, (column, cell)): (usize, (&Column, &Cell))| {
        let before = row.before.as_ref().and_then(|before| before.get(index));
        html! {
            <td class={alignment(column)}>
                if let Some(before) = before.filter(|before| *before != cell) {
                    <del>{ value(before, columns) }</del>
                    { " → " }
                    <ins>{ value(cell, columns) }</ins>
                } else {
                    { value(cell, columns) }
                }
            </td>
        }
    };
    html! {
        <tr class={classes!(word, row.frozen.then_some("ice"))}>
            <td class="gutter">
                <span aria-hidden="true">{ sign }</span>
                if let Some(word) = word { <span class="hidden">{ word }</span> }
                if row.frozen { { Icon::Lock.draw() }<span class="hidden">{ "frozen" }</span> }
            </td>
            { for columns.iter().zip(&row.cells).enumerate().map(cell) }
        </tr>
    }
}

fn heading(column: &Column) -> Html {
    html! {
        <th scope="col" class={alignment(column)} title={column.ty.clone()}>{ &column.name }</th>
    }
}

fn alignment(column: &Column) -> Option<&'static str> {
    (column.ty.starts_with("NUMBER") || column.ty == "FLOAT").then_some("number")
}

fn value(cell: &Cell, columns: &[Column]) -> Html {
    let Some(text) = cell else { return html! { <i class="null">{ "NULL" }</i> } };
    let cut = |limit| text.char_indices().nth(limit).map_or(&**text, |(end, _)| &text[..end]);
    let shown = match columns {
        [_] => cut(LONGEST_ALONE),
        _ => cut(LONGEST_AMONG_OTHERS).split('\n').next().unwrap_or(""),
    };
    if shown.len() == text.len() {
        return text.into();
    }
    html! {
        <span title={cut(LONGEST_ALONE).to_owned()}>{ shown }<i class="null">{ "…" }</i></span>
    }
}
