//! Answers the page's questions about an account, as the plain data of `lagline_views`.
//!
//! Every function here takes `&Account`, and so changes nothing. What is costly to work out twice
//! is kept in a [`Shown`], which the caller owns and no statement can observe.

mod faults;
mod grid;
mod labels;
mod lanes;
mod objects;
mod overview;
mod prose;
mod relations;
mod rows;
mod staleness;
mod steps;
mod tasks;
mod timeline;
mod totals;
mod why_row;
mod withheld;

pub use self::{
    grid::{columns, result_cells},
    lanes::lanes,
    objects::objects,
    overview::overview,
    rows::{Shown, csv, rows, write_sql},
    staleness::staleness,
    steps::steps,
    timeline::{refreshes, timeline},
    totals::totals,
    why_row::why_row,
};
