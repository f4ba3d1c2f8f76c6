//! Answers the page's questions, as the plain data of `lagline_views`. Nothing here changes
//! anything.

mod lanes;
mod objects;
mod overview;

mod prose;
mod rows;
mod staleness;
mod steps;
mod tasks;
mod timeline;
mod why_row;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::{Zone, display};
use lagline_query::Column;
use lagline_storage::Commit;
use lagline_value::{Row, Value};
use lagline_views::{self as views, Cell, Grid, GridRow, Mark};

pub use self::{
    lanes::lanes,
    objects::objects,
    overview::overview,
    rows::{Shown, csv, rows, write_sql},
    staleness::staleness,
    steps::steps,
    timeline::{refreshes, timeline},
    why_row::why_row,
};
use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId},
    objects::sample::is_shared,
};

pub fn columns(columns: &[Column]) -> Vec<views::Column> {
    columns.iter().map(|c| views::Column { name: c.name.clone(), ty: c.ty.to_string() }).collect()
}

pub fn cells(row: &[Value], columns: &[Column], zone: &Zone) -> Vec<Cell> {
    row.iter().zip(columns).map(|(value, column)| display(value, column.ty, zone)).collect()
}

/// The first of `total` rows, as they stand.
fn unmarked(account: &Account, label: &str, of: &[Column], rows: &[Row], total: u64) -> Grid {
    let zone = account.zone();
    let row = |row: &Row| GridRow {
        mark: Mark::Same,
        cells: cells(row, of, &zone),
        before: None,
        frozen: false,
    };
    Grid { label: label.into(), columns: columns(of), rows: rows.iter().map(row).collect(), total }
}

fn live_table(account: &Account, id: u32) -> Result<&Object> {
    let object = account.catalog.live(ObjectId(id));
    object.ok_or_else(|| Diagnostic::rejected("That table no longer exists."))
}

/// Whether `commit` is a dynamic table's first refresh. Nobody could read a backfill before it, so
/// all its rows count as added.
fn is_first_refresh(account: &Account, id: ObjectId, commit: &Commit) -> bool {
    let initialized = account.scheduler.track(id).and_then(|track| track.initialized);
    commit.stamp.statement == 0 && initialized == Some(commit.stamp.time)
}

/// The nodes of the graph, in order of creation.
fn relations(account: &Account) -> Vec<&Object> {
    let mut objects = account.catalog.oldest_first(|object| {
        matches!(
            object.body,
            Body::Table(_)
                | Body::View(_)
                | Body::Stream(_)
                | Body::DynamicTable(_)
                | Body::Stage(_)
                | Body::Task(_)
        )
    });
    // A sample table joins the graph once a definition reads it.
    let inputs = objects.iter().flat_map(|object| account.catalog.inputs(object));
    let read: Vec<_> = inputs.map(|(_, input)| input.id).filter(|&id| is_shared(id)).collect();
    objects.retain(|object| !is_shared(object.id) || read.contains(&object.id));

    objects
}
