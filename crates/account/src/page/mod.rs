//! Answers the page's questions, as the plain data of `lagline_views`. Nothing here changes
//! anything.

mod lanes;
mod objects;
mod overview;
mod phrases;
mod prose;
mod rows;
mod staleness;
mod steps;
mod tasks;
mod timeline;
mod why_row;

use lagline_functions::{Zone, display};
use lagline_query::Column;
use lagline_storage::Commit;
use lagline_value::Value;
use lagline_views::{self as views, Cell};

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

/// Whether `commit` is a dynamic table's first refresh. Nobody could read a backfill before it, so
/// all its rows count as added.
fn is_first_refresh(account: &Account, id: ObjectId, commit: &Commit) -> bool {
    let initialized = account.scheduler.track(id).and_then(|track| track.initialized);
    commit.stamp.statement == 0 && initialized == Some(commit.stamp.time)
}

/// Every table, view and dynamic table, in order of creation.
fn relations(account: &Account) -> Vec<&Object> {
    let mut objects = account.catalog.within(None);
    objects.retain(|object| {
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
    objects.sort_by_key(|object| object.id);
    objects
}
