//! The messages between a caller and the engine, whether in one thread or across a worker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    CatalogEntry, CheckMode, Completions, CsvPart, CsvSource, Decoded, Error, Export, ExportFormat,
    Freshness, Impact, ImportPlan, ImportRequest, Inventory, Job, Lanes, LanesRequest, Message,
    Millis, ObjectId, Outcome, Overview, Pieces, Range, Refresh, RefreshTotals, Report, RowChoice,
    RowLineage, RowsRequest, Sharing, Slice, Staleness, StepThrough, TableRows, TemplateVariable,
    TextFile, Timeline, Tuning, TuningPlan, WriteRequest, WrittenSql,
};

/// How a fresh account starts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct Options {
    /// Seeds every random function. The default is 0.
    pub seed: Option<u64>,
    /// The clock's first reading, as a timestamp in UTC. The default is 2026-01-05 00:00:00.
    pub start: Option<String>,
    #[cfg_attr(feature = "typescript", ts(as = "Option<LimitOptions>", optional))]
    pub limits: LimitOptions,
}

/// Replaces the default of each limit that is given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct LimitOptions {
    pub statement_bytes: Option<u64>,
    pub script_bytes: Option<u64>,
    pub memory_bytes: Option<u64>,
    pub rows: Option<u64>,
    pub wait_events: Option<u64>,
    pub wait_days: Option<u64>,
    pub dynamic_tables: Option<u64>,
    /// The work of one statement or wait, with its loops, tasks and refreshes. A billion units take
    /// about a second.
    pub work: Option<u64>,
}

/// Only `Create`, `Open`, `StartOver`, `Run`, `AddFile`, `Import`, jobs, `Branch` and the clock's
/// moves change anything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Replaces the account with a fresh one. Gives `Done`.
    Create(Options),
    /// Replaces the account with a fresh one that has the files added to this one. Gives `Done`.
    StartOver,
    /// Replaces the account with a saved one. Gives `Opened`.
    Open { saved: String },
    /// Gives `Saved`.
    Save,
    /// Gives `Pieces`: the same work as `Save`, at the cost of what has changed since the last call.
    SavePieces,
    /// Gives `Sharing`: the editor's `text` and the account, without secrets. Unless `with_history`,
    /// it holds only what can be seen now. The account is this one, or else the one in `saved`.
    Share { text: String, saved: Option<String>, with_history: bool },
    /// Gives `Masked`: a script's text, or a dbt file's, with its passwords, keys and tokens masked.
    Mask(TextFile),
    /// Gives `Masked`: the script, with a wait wherever the clock was moved between its statements.
    WithWaits { script: String },
    /// Starts a job, for `Continue` to do. Gives `Done`.
    Begin(Job),
    /// Does about `max_events` events' worth of the running job. Gives `Slice`.
    Continue { max_events: Option<u32> },
    /// Gives up the running job. What it has run stands. Gives `Done`.
    Stop,
    /// Views the account as it was at `to`, or returns to the present if that is no later. Views
    /// then answer as of that moment, the clock's moves walk through what was recorded, and any
    /// other change branches first. It stops early as `AdvanceTo` does. Gives `Moved`.
    Seek { to: Millis, max_events: Option<u32> },
    /// Discards all that came after the moment being viewed. Gives `Done`.
    Branch,
    /// Gives a view as of the present, whatever moment is being viewed.
    AtPresent(Box<Request>),
    /// Gives `Freshness`, of the dynamic tables that a query reads.
    UntilFresh { query: String },
    /// Gives `LeftBehind`: a sentence on the dynamic tables that have changes to take in, if any do.
    LeftBehind,
    /// Gives `Ran`, with at most `max_rows` rows of each result.
    /// With `fix`, a fix that only sets up what is missing is applied, and the statement tried again.
    /// A statement that misses what a later one creates waits for it, and so does its outcome.
    Run {
        script: String,
        keep_going: bool,
        max_rows: Option<u32>,
        #[serde(default)]
        fix: bool,
        /// Dates, times and binary values ignore the session's output formats, as a driver's do.
        #[serde(default)]
        typed: bool,
    },
    /// Runs a script on a copy of the account, up to its first failure. Gives `Ran`.
    Peek { script: String },
    /// Puts a file in a stage, which need not exist yet. Gives `Done`.
    AddFile { stage: String, path: String, base64: String },
    /// Makes a table of a data file, by `AddFile` and `Run`. Gives `Import`.
    Import { request: ImportRequest, base64: String },
    /// Gives `Import`: what that would do, and `with_files` the files and the SQL that do it.
    PlanImport { request: ImportRequest, base64: String, with_files: bool },
    /// Moves the clock towards `to`, but stops early after about `max_events` events, so that the
    /// caller can stay responsive. How a move is sliced never alters the run. Gives `Moved`.
    AdvanceTo { to: Millis, max_events: Option<u32> },
    /// Moves the clock by a duration such as "5 minutes". Gives `Moved`.
    AdvanceBy { duration: String },
    /// Moves the clock to the next event and runs it. Gives `Moved`.
    NextEvent,
    /// Starts or stops collecting finished refreshes for `TakeFinished`. Gives `Done`.
    Watch { on: bool },
    /// Gives `Refreshes`: those that finished since the last call, in that order.
    TakeFinished,
    /// Gives `Statement`: the one that a cursor, a UTF-16 offset, stands for.
    StatementAt { script: String, cursor: u32 },
    /// Gives `Variables`: the template variables without which a script cannot run.
    Variables { script: String },
    /// Gives template variables these values in every later script, whatever the account. Gives `Done`.
    SetVariables(BTreeMap<String, String>),
    /// Gives `Completions`.
    Complete { script: String, cursor: u32 },
    /// Gives `Checked`.
    Check {
        script: String,
        #[serde(default)]
        mode: CheckMode,
    },
    /// Reads a script's file, in whichever encoding it was saved. Gives `Decoded`.
    Decode { base64: String },
    /// Gives `Overview`.
    Overview,
    /// Gives `Objects`.
    Objects,
    /// Gives `Outbox`, oldest first.
    Outbox,
    /// Gives `Export`.
    Export(ExportFormat),
    /// Gives `Inventory`.
    Inventory,
    /// Gives `Rows`.
    Rows(RowsRequest),
    /// Gives `Csv`: the part that starts at `offset`, which is 0 or the last part's `next`.
    Csv { source: CsvSource, offset: u64 },
    /// Gives `Sql`, without running it.
    WriteSql(WriteRequest),
    /// Gives `Sampled`, without running it: the `script` with all that it needs to end with rows
    /// after `StartOver`, or without one the SQL that fills the present account's empty sources.
    Sample { script: Option<String> },
    /// Gives `Refreshes`: a table's latest, newest first.
    Refreshes { table_id: ObjectId, limit: u32, hide_no_data: bool },
    /// Gives `Totals`, one for each dynamic table.
    Totals,
    /// Gives `Lanes`.
    Lanes(LanesRequest),
    /// Gives `Staleness`, for the dynamic table of that name, now or `at` a past moment.
    WhyStale { table: String, at: Option<Millis> },
    /// Gives `Timeline`, with each lane cut to its latest `limit` refreshes and commits.
    Timeline { from: Millis, to: Millis, limit: u32 },
    /// Gives `Impact`. With `changed_only`, statements that have run before are left out.
    Preview { script: String, changed_only: bool },
    /// Starts on a plan, or without one goes on, for about `max_events` events. Gives `Tuning`.
    Tune { plan: Option<TuningPlan>, max_events: Option<u32> },
    /// Gives `Steps`.
    Steps { table_id: ObjectId, data_timestamp: Millis },
    /// Gives `RowLineage`, with at most `limit` rows in each grid.
    WhyRow { row: RowChoice, limit: u32 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Done,
    /// A sentence for each entry of the journal that replayed differently than it first ran.
    Opened {
        divergences: Vec<String>,
    },
    Saved(String),
    Pieces(Pieces),
    Sharing(Sharing),
    Masked(String),
    Slice(Slice),
    Freshness(Freshness),
    LeftBehind(Option<String>),
    Ran(Vec<Outcome>),
    Moved(Progress),
    Statement(Option<Range>),
    Variables(Vec<TemplateVariable>),
    Completions(Completions),
    Checked(Report),
    Decoded(Decoded),
    Overview(Overview),
    Objects(Vec<CatalogEntry>),
    Outbox(Vec<Message>),
    Export(Export),
    Inventory(Inventory),
    Rows(TableRows),
    Csv(CsvPart),
    Import(ImportPlan),
    Sql(WrittenSql),
    Sampled(String),
    Refreshes(Vec<Refresh>),
    Totals(Vec<RefreshTotals>),
    Lanes(Lanes),
    Staleness(Staleness),
    Timeline(Timeline),
    Impact(Impact),
    Tuning(Tuning),
    Steps(StepThrough),
    RowLineage(RowLineage),
    /// The request could not be met. A statement's failure is in its `Outcome` instead.
    Failed(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Progress {
    pub now: Millis,
    /// False if the move stopped early.
    pub arrived: bool,
}
