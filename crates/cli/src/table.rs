//! A result as a grid, for people.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets::ASCII_FULL_CONDENSED};
use lagline_views::{Cell, Column};

use crate::excerpt::printable;

/// Every row is padded to a column's widest line, so one huge value would make them all huge.
const WIDEST_LINE: usize = 1_000;

pub fn write(out: &mut impl Write, columns: &[Column], rows: &[Vec<Cell>]) -> io::Result<()> {
    let mut table = headed(columns.iter().map(|column| &*column.name));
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

/// A report of the command's own, where a result has types and NULLs.
pub fn write_text(
    out: &mut impl Write,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut table = headed(header.iter().copied());
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| shown(&cell))));
    table.lines().try_for_each(|line| writeln!(out, "{line}"))
}

fn headed<'a>(names: impl Iterator<Item = &'a str>) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_FULL_CONDENSED);
    table.set_header(names.map(shown));
    table
}

fn shown(text: &str) -> String {
    let line = |line: &str| match line.char_indices().nth(WIDEST_LINE) {
        Some((end, _)) => printable(&line[..end]) + "…",
        None => printable(line),
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
