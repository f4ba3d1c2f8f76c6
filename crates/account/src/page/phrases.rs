//! Wording and grids that the step-through and row lineage share.

use lagline_diagnostic::Span;
use lagline_query::Column;
use lagline_value::Row;
use lagline_views::{Grid, GridRow, Mark};

use crate::{
    account::Account,
    catalog::spoken,
    page::{cells, columns},
    refresh::binding::Binding,
};

/// Of a table, as many as a trace keeps of an operator.
pub const ROWS_SHOWN: usize = 50;
/// In characters.
const LONGEST_SQL: usize = 160;

/// Such as "a, b and c", or "a, b, c and 12 more". `None` if there are none.
pub fn listed(items: impl IntoIterator<Item = String>, conjunction: &str) -> Option<String> {
    const MOST: usize = 4;
    let mut items: Vec<_> = items.into_iter().collect();
    let last = match items.len() {
        ..=MOST => items.pop()?,
        _ => format!("{} more", items.drain(MOST - 1..).count()),
    };
    Some(if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) })
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A part of the definition, on one line. What is written in a view is named by that view.
pub fn sql_at(binding: &Binding, span: Span) -> Option<String> {
    let mut mentions = binding.sources().iter().filter(|source| source.span == span);
    if let Some(view) = mentions.find_map(|source| source.views.first()) {
        return Some(format!("a clause of the view {}", spoken(&view.name)));
    }
    let Span { start, end } = binding.definition.local(span)?;
    let lines: Vec<_> = binding.definition.text.get(start..end)?.lines().map(str::trim).collect();
    Some(shortened(&lines.join(" "), LONGEST_SQL))
}

/// The first of `total` rows, as they stand.
pub fn unmarked(account: &Account, label: &str, of: &[Column], rows: &[Row], total: u64) -> Grid {
    let zone = account.zone();
    let row = |row: &Row| GridRow {
        mark: Mark::Same,
        cells: cells(row, of, &zone),
        before: None,
        frozen: false,
    };
    Grid { label: label.into(), columns: columns(of), rows: rows.iter().map(row).collect(), total }
}
