//! Tables of values: a query's result, and rows with their changes and frozen region marked.

use lagline_display::format;
use lagline_views::{Cell, Column, Grid, GridRow, Mark};
use yew::prelude::{Classes, Html, classes, html};

use super::icon::Icon;

/// In characters. A value that has the grid to itself, such as a plan or DDL, is shown at length.
const LONGEST_ALONE: usize = 50_000;
const LONGEST_AMONG_OTHERS: usize = 80;

/// Gives the start of a value that there is room for.
type Cut = fn(&str) -> &str;

pub fn result(columns: &[Column], rows: &[Vec<Cell>], total: u64) -> Html {
    let cut = cut_for(columns);
    html! {
        <>
            <div class="grid" tabindex="0">
                <table>
                    <thead><tr>{ for columns.iter().map(heading) }</tr></thead>
                    <tbody>
                        for row in rows {
                            <tr>
                                for (column, cell) in columns.iter().zip(row) {
                                    <td class={alignment(&column.ty)}>{ value(cell, cut) }</td>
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
    let cut = cut_for(&grid.columns);
    html! {
        <table aria-label={grid.label.clone()}>
            <thead>
                <tr>
                    <th class="gutter"><span class="hidden">{ "Change" }</span></th>
                    { for grid.columns.iter().map(heading) }
                </tr>
            </thead>
            <tbody>
                for row in &grid.rows {
                    <tr class={row_classes(row)}>
                        <td class="gutter">{ gutter(row) }</td>
                        for (at, column) in grid.columns.iter().enumerate() {
                            <td class={alignment(&column.ty)}>{ cell(row, at, cut) }</td>
                        }
                    </tr>
                }
            </tbody>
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

pub fn row_classes(row: &GridRow) -> Classes {
    classes!(row.mark.word(), row.frozen.then_some("ice"))
}

pub fn gutter(row: &GridRow) -> Html {
    let sign = match row.mark {
        Mark::Same => "",
        Mark::Added => "+",
        Mark::Removed => "−",
        Mark::Changed => "~",
    };
    html! {
        <>
            <span aria-hidden="true">{ sign }</span>
            if let Some(word) = row.mark.word() { <span class="hidden">{ word }</span> }
            if row.frozen { { Icon::Lock.draw() }<span class="hidden">{ "frozen" }</span> }
        </>
    }
}

/// A value, after the one that it replaced if it changed.
pub fn cell(row: &GridRow, column: usize, cut: Cut) -> Html {
    match (replaced(row, column), row.cells.get(column)) {
        (Some(before), Some(cell)) => html! {
            <><del>{ value(before, cut) }</del>{ " → " }<ins>{ value(cell, cut) }</ins></>
        },
        (_, cell) => cell.map(|cell| value(cell, cut)).unwrap_or_default(),
    }
}

/// About how many characters wide [`cell`] is, when it is [`brief`].
pub fn width(row: &GridRow, column: usize) -> usize {
    let width = |cell: &Cell| brief(cell.as_deref().unwrap_or("NULL")).chars().count();
    row.cells.get(column).map_or(0, width) + replaced(row, column).map_or(0, |old| width(old) + 4)
}

fn replaced(row: &GridRow, column: usize) -> Option<&Cell> {
    row.before.as_ref()?.get(column).filter(|&before| Some(before) != row.cells.get(column))
}

fn heading(column: &Column) -> Html {
    html! {
        <th scope="col" class={alignment(&column.ty)} title={column.ty.clone()}>{ &column.name }</th>
    }
}

pub fn alignment(ty: &str) -> Option<&'static str> {
    (ty.starts_with("NUMBER") || ty == "FLOAT").then_some("number")
}

fn cut_for(columns: &[Column]) -> Cut {
    if columns.len() == 1 { at_length } else { brief }
}

/// The start of its first line.
pub fn brief(text: &str) -> &str {
    start(text, LONGEST_AMONG_OTHERS).split(['\n', '\r']).next().unwrap_or("")
}

pub fn at_length(text: &str) -> &str {
    start(text, LONGEST_ALONE)
}

fn start(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

pub fn value(cell: &Cell, cut: Cut) -> Html {
    let Some(text) = cell else { return html! { <i class="null">{ "NULL" }</i> } };
    let shown = cut(text);
    if shown.len() == text.len() {
        return text.into();
    }
    html! {
        <span title={at_length(text).to_owned()}>{ shown }<i class="null">{ "…" }</i></span>
    }
}
