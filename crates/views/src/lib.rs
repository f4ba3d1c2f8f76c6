//! Plain data that crosses from the engine to the page, the command and JavaScript.
//!
//! Nothing here knows the engine, so the page can depend on it without carrying the engine along.
//! Cells cross as text, so no digit is lost; times as [`Millis`]; places in SQL as UTF-16 offsets,
//! which is how JavaScript and the editor count.

mod account;
mod assist;
pub mod csv;
mod dbt;
mod export;
mod forecast;
mod graph;
mod import;
mod lanes;
mod outcome;
pub mod position;
mod protocol;
mod refresh;
mod rows;
mod staleness;
mod steps;
mod why_row;
mod work;
mod writing;

pub use account::{CatalogEntry, Context, Message};
pub use assist::{
    Caveat, CheckMode, Completion, CompletionKind, Completions, Decoded, Finding, Report, Severity,
    TemplateVariable,
};
pub use dbt::{
    DbtAction, DbtFinding, DbtPlan, DbtRun, DbtStep, DynamicSettings, Inventory, Relation,
};
pub use export::{Export, ExportFormat, TextFile};
pub use forecast::{Effect, Impact, RefreshCounts, TableImpact, Trial, Tuning, TuningPlan};
pub use graph::{Dynamic, Edge, NextEvent, Node, NodeKind, NodeState, Overview};
pub use import::{ImportChoice, ImportColumn, ImportPlan, ImportRequest, ImportSetting};
pub use import::{MAX_IMPORT_BYTES, Question, Spelling, StagedFile};
pub use lanes::{Chart, LaneMark, Lanes, LanesRequest, MarkKind, MarkPart, Spell, Target, Teeth};
pub use outcome::{Column, Edit, Error, ErrorKind, Fix, Notice, Outcome, Position, Range};
pub use protocol::{LimitOptions, Options, Progress, Request, Response};
pub use refresh::{Lane, Refresh, RefreshAction, RefreshState, RefreshTotals};
pub use refresh::{RefreshTrigger, Timeline};
pub use rows::{CsvPart, CsvSource, Grid, GridRow, Mark, RowsRequest, Sort};
pub use rows::{Rewrite, TableRows, VersionInfo};
pub use staleness::{Cause, CauseKind, Cure, Staleness};
pub use steps::{Effort, NamedRefresh, Price, Step, StepKind, StepThrough};
pub use why_row::{LineageTable, Operation, RowChoice, RowGroup, RowLineage, RowRole};
pub use work::{Freshness, Job, LEFT_BEHIND, Pieces, STALE_READ, Sharing, Slice, Waiting};
pub use writing::{FeedChanges, RowWrite, Twins, WriteRequest, WrittenSql};

/// Simulated time: milliseconds since the Unix epoch, or a length of time in milliseconds.
pub type Millis = i64;

/// Names one table, view or dynamic table for as long as it exists, across renames.
pub type ObjectId = u32;

/// A value as Snowflake prints it. `None` is SQL's NULL.
pub type Cell = Option<String>;
