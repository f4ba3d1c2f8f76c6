//! A result as a grid, for people.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets::ASCII_FULL_CONDENSED};
use lagline_views::{Cell, Column};

use crate::excerpt::printable;

/// Every row is padded to a column's widest line, so one huge value would make them all huge.
const WIDEST_LINE: usize = 1_000;

pub fn write(out: &mut impl Write, columns: &[Column], rows: &[Vec<Cell>]) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(ASCII_FULL_CONDENSED);
    table.set_header(columns.iter().map(|column| shown(&column.name)));
    for row in rows {
        table.add_row(row.iter().map(|cell| shown(cell.as_deref().unwrap_or("NULL"))));
    }
    for (column, Column { ty, .. }) in table.column_iter_mut().zip(columns) {
        if ty.starts_with("NUMBER") || ty == "FLOAT" {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().try_for_each(|line| writeln!(out, "{line}"))?;
    match rows.len() {
        1 => Ok(()),
        count => writeln!(out, "{count} rows"),
    }
}

fn shown(text: &str) -> String {
    let line = |line: &str| match line.char_indices().nth(WIDEST_LINE) {
        Some((end, _)) => printable(&line[..end]) + "…",
        None => printable(line),
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
