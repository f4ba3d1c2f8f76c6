//! The engine's state, and the requests that it answers.

mod agenda;
mod fork;
mod holding;
mod import;
mod job;
mod rewind;
mod sample;
mod script;
mod share;
mod waits;

use std::{collections::BTreeMap, rc::Rc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use lagline_account::Account;
use lagline_advisor::{
    assist, check, export,
    forecast::{self, Study},
    fresh,
    import::{decode, plan as plan_import},
    sample::rows_like,
};
use lagline_catalog::{
    ObjectId,
    clock::{self, DAY, DEFAULT_START},
};
use lagline_diagnostic::{Limits, Result};
use lagline_inspect::{
    Shown, csv, lanes, objects, refreshes, rows, staleness, steps, timeline, totals, why_row,
    write_sql,
};
use lagline_query::Rows;
use lagline_state::scheduler::history;
use lagline_syntax::Variables;
use lagline_views::{
    self as views, LimitOptions, Millis, Options, Outcome, Progress, Request, Response,
    position::unplaced,
};

use self::{fork::peek, job::RunningJob, rewind::Viewing};
use crate::{
    checkpoints::Checkpoints,
    journal::{Command, Digest, Journal},
    moment::{Place, Start},
    replay::add_file,
    saved::{self, Autosave, Origin, State},
};

/// `TakeFinished` gives at most this many refreshes: the latest.
const FINISHED_KEPT: usize = 100_000;

/// A simulated Snowflake account that runs SQL and keeps its dynamic tables fresh.
#[derive(Debug)]
pub struct Engine {
    account: Account,
    journal: Journal,
    /// `None` if the journal starts from a fresh account.
    origin: Option<Origin>,
    checkpoints: Checkpoints,
    autosave: Autosave,
    /// Set while `account` is a past one.
    viewing: Option<Viewing>,
    job: Option<RunningJob>,
    /// Where the clock stood before the move that ends the journal, if one does.
    moving_since: Option<Start>,
    /// While watching, how many of each table's refreshes have been handed out.
    watched: Option<BTreeMap<ObjectId, u64>>,
    fixing: bool,
    sampling: bool,
    variables: Variables,
    has_typed_results: bool,
    study: Option<Box<Study>>,
    shown: Shown,
}

impl Engine {
    pub fn new(options: &Options) -> Result<Self, Box<views::Error>> {
        Self::from_options(options).map_err(|error| unplaced(&error).into())
    }

    fn from_options(options: &Options) -> Result<Self> {
        let start = options.start.as_deref().map_or(Ok(DEFAULT_START), clock::parse_start)?;
        let seed = options.seed.unwrap_or_default();
        Self::fresh(seed, start, limits(&options.limits))
    }

    pub fn handle(&mut self, request: Request) -> Response {
        self.answer(request).unwrap_or_else(|error| Response::Failed(unplaced(&error)))
    }

    fn answer(&mut self, request: Request) -> Result<Response> {
        let account = &self.account;
        Ok(match request {
            Request::Create(options) => {
                self.switch_to(Self::from_options(&options)?);
                Response::Done
            }
            Request::Open { saved } => {
                self.begin(views::Job::Open { saved })?;
                Response::Opened { divergences: self.go_on(None)?.divergences }
            }
            Request::StartOver => {
                self.switch_to(self.started_over()?);
                Response::Done
            }
            Request::Save => Response::Saved(saved::write(&self.state())?),
            Request::SavePieces => Response::Pieces(self.autosave.update(&self.state())?),
            Request::Share { text, saved: None, with_history } => {
                Response::Sharing(self.share(&text, with_history)?)
            }
            Request::Share { text, saved: Some(saved), with_history } => {
                let mut other = self.fork();
                other.answer(Request::Open { saved })?;
                Response::Sharing(other.share(&text, with_history)?)
            }
            Request::Mask(file) => Response::Masked(share::mask_file(&file)),
            Request::WithWaits { script } => {
                account.limits().check_script(&script)?;
                Response::Masked(self.with_waits(&script))
            }
            Request::Begin(job) => {
                self.begin(job)?;
                Response::Done
            }
            Request::Continue { max_events } => Response::Slice(self.go_on(max_events)?),
            Request::Stop => {
                self.stop();
                Response::Done
            }
            Request::Seek { to, max_events } => Response::Moved(self.seek(to, max_events)),
            Request::Branch => {
                self.branch();
                Response::Done
            }
            Request::AtPresent(request) => self.at_present(*request)?,
            Request::LeftBehind => Response::LeftBehind(fresh::left_behind(account)),
            Request::UntilFresh { query } => {
                Response::Freshness(fresh::until_fresh(account, &query)?)
            }
            Request::Run { script, keep_going, max_rows, fix, typed } => {
                let (mut outcomes, was_typed) = (vec![], self.has_typed_results);
                self.has_typed_results |= typed;
                self.run_scripts(
                    &[&script],
                    keep_going,
                    fix || self.fixing,
                    max_rows,
                    &mut |_, outcome| outcomes.push(outcome),
                );
                self.has_typed_results = was_typed;
                Response::Ran(outcomes)
            }
            Request::AdvanceTo { to, max_events } => Response::Moved(self.advance(to, max_events)?),
            Request::AdvanceBy { duration } => {
                let to = account.now().saturating_add(clock::parse_duration(&duration)?);
                Response::Moved(self.advance(to, None)?)
            }
            Request::NextEvent => {
                Response::Moved(self.advance(self.next_event().unwrap_or(account.now()), None)?)
            }
            Request::Watch { on } => {
                self.watched =
                    on.then(|| self.watched.take().unwrap_or_else(|| self.refresh_counts()));
                Response::Done
            }
            Request::TakeFinished => Response::Refreshes(self.take_finished()),
            Request::StatementAt { script, cursor } => {
                Response::Statement(assist::statement_at(&script, cursor))
            }
            Request::Variables { script } => {
                account.limits().check_script(&script)?;
                Response::Variables(assist::variables(&script))
            }
            Request::SetVariables(variables) => {
                self.set_variables(variables);
                Response::Done
            }
            Request::Complete { script, cursor } => {
                Response::Completions(assist::complete(account, &script, cursor))
            }
            Request::Check { script, mode } => Response::Checked(
                check::check(account, &[&script], &self.variables, mode)?.remove(0),
            ),
            Request::Decode { base64 } => Response::Decoded(assist::decode_base64(&base64)?),
            Request::Overview => Response::Overview(self.overview()),
            Request::Peek { script } => peek(account, script),
            Request::Objects => Response::Objects(objects(account)),
            Request::Export(format) => Response::Export(export::export(account, format)),
            Request::Inventory => Response::Inventory(export::inventory(account)),
            Request::Outbox => Response::Outbox(account.outbox().messages().cloned().collect()),
            Request::AddFile { stage, path, base64 } => {
                self.record_file(stage, path, base64)?;
                Response::Done
            }
            Request::Import { request, base64 } => self
                .import(&request, &decode(&base64)?)
                .map_or_else(|error| Response::Failed(*error), Response::Import),
            Request::PlanImport { request, base64, with_files } => {
                let bytes = decode(&base64)?;
                Response::Import(plan_import(account, &request, &bytes, with_files))
            }
            Request::Rows(request) => Response::Rows(rows(account, &mut self.shown, &request)?),
            Request::Csv { source, offset } => {
                Response::Csv(csv(account, &mut self.shown, &source, offset)?)
            }
            Request::WriteSql(request) => {
                Response::Sql(write_sql(account, &request, &|table| rows_like(account, table))?)
            }
            Request::Sample { script } => Response::Sampled(self.sample(script.as_deref())?),
            Request::Refreshes { table_id, limit, hide_no_data } => {
                Response::Refreshes(refreshes(account, ObjectId(table_id), limit, hide_no_data))
            }
            Request::Totals => Response::Totals(totals(account)),
            Request::Lanes(request) => Response::Lanes(lanes(account, &request)),
            Request::WhyStale { table, at } => Response::Staleness(staleness(account, &table, at)?),
            Request::Timeline { from, to, limit } => {
                Response::Timeline(timeline(account, from, to, limit))
            }
            Request::Preview { script, changed_only } => {
                Response::Impact(forecast::impact(account, &script, &self.variables, changed_only)?)
            }
            Request::Tune { plan, max_events } => Response::Tuning(self.tune(plan, max_events)?),
            Request::Steps { table_id, data_timestamp } => {
                Response::Steps(steps(account, ObjectId(table_id), data_timestamp)?)
            }
            Request::WhyRow { row, limit } => Response::RowLineage(why_row(account, &row, limit)?),
        })
    }

    /// Gives an outcome for each statement, stopping after the first failure unless `keep_going`.
    pub fn run(&mut self, script: &str, keep_going: bool) -> Vec<Outcome> {
        let mut outcomes = vec![];
        self.run_each(script, keep_going, &mut |outcome| outcomes.push(outcome));
        outcomes
    }

    /// As [`run`](Self::run), handing over each outcome as its statement ends.
    pub fn run_each(&mut self, script: &str, keep_going: bool, each: &mut dyn FnMut(Outcome)) {
        self.run_together(&[script], keep_going, &mut |_, outcome| each(outcome));
    }

    /// Runs scripts as if they were one, handing over each outcome with the index of its script.
    pub fn run_together(
        &mut self,
        scripts: &[&str],
        keep_going: bool,
        each: &mut dyn FnMut(usize, Outcome),
    ) {
        self.run_scripts(scripts, keep_going, self.fixing, None, each);
    }

    /// The values to put in place of the template variables of each script.
    pub fn set_variables(&mut self, variables: Variables) {
        self.variables = variables;
    }

    /// Whether a statement that misses a database, schema, warehouse, role, stage or privilege gets
    /// it, and is tried again, and whether one that misses what a later one creates waits for that.
    /// Each such fix is reported as a notice.
    pub fn set_fixing(&mut self, fixing: bool) {
        self.fixing = fixing;
    }

    /// Whether dates, times and binary values in results ignore the session's output formats, as
    /// the typed values that a driver hands to a program do.
    pub fn set_typed_results(&mut self, typed: bool) {
        self.has_typed_results = typed;
    }

    /// Checks scripts that would run one after another, and gives a report for each.
    pub fn check(
        &self,
        scripts: &[&str],
        mode: views::CheckMode,
    ) -> Result<Vec<views::Report>, Box<views::Error>> {
        check::check(&self.account, scripts, &self.variables, mode)
            .map_err(|error| unplaced(&error).into())
    }

    /// The added files whose stage has not been created, as the stage's name and the file's path.
    pub fn waiting_files(&self) -> Vec<(String, &str)> {
        self.account.waiting_files()
    }

    /// Puts a file in a stage, as PUT does. If there is no such stage yet, the file waits for one.
    pub fn add_file(
        &mut self,
        stage: &str,
        path: &str,
        bytes: &[u8],
    ) -> Result<(), Box<views::Error>> {
        self.record_file(stage.into(), path.into(), BASE64_STANDARD.encode(bytes))
            .map_err(|error| unplaced(&error).into())
    }

    /// A fresh engine with the files that were added to this one.
    fn started_over(&self) -> Result<Self> {
        let old = &self.account;
        let mut fresh = Self::fresh(old.seed(), old.start(), old.limits())?;
        // Work that was shared without its history has its files, but no entries for them.
        for origin in self.origin.iter().filter(|origin| origin.entry == 0) {
            for (stage, file) in origin.account.added_files() {
                fresh.record_file(
                    stage,
                    file.path.to_string(),
                    BASE64_STANDARD.encode(&file.bytes),
                )?;
            }
        }
        for entry in &self.journal.entries {
            if let Command::AddFile { stage, path, base64 } = &entry.command {
                fresh.record_file(stage.clone(), path.clone(), base64.clone())?;
            }
        }
        Ok(fresh)
    }

    fn record_file(&mut self, stage: String, path: String, base64: String) -> Result<()> {
        self.branch();
        add_file(&mut self.account, &stage, &path, &base64)?;
        self.record(Command::AddFile { stage, path, base64 }, Digest::of_file(true));
        Ok(())
    }

    fn record_statement(&mut self, text: &str, result: &Result<Rc<Rows>>, since: Start) {
        let digest = Digest::of_statement(result, since.committed_since(&self.account));
        self.record(Command::Sql(lagline_syntax::mask_secrets(text).into_owned()), digest);
    }

    /// What is saved: the present, as of the journal's last entry.
    fn state(&self) -> State {
        let account =
            self.job.as_ref().and_then(RunningJob::account_before_wait).unwrap_or(self.present());
        State {
            account: account.clone(),
            journal: self.journal.clone(),
            origin: self.origin.clone(),
        }
    }

    fn record(&mut self, command: Command, digest: Digest) {
        self.journal.record(command, digest);
        self.moving_since = None;
        let place = Place::before(self.journal.entries.len(), Start::of(&self.account));
        self.checkpoints.offer(&self.account, &place);
    }

    /// The units of work that statements and waits have used. Only differences mean anything.
    pub fn work_done(&self) -> u64 {
        self.account.work_done()
    }

    /// Forgets all operator state and traces. Nothing observable changes: they are made again.
    pub fn drop_caches(&mut self) {
        self.account.drop_caches();
    }

    /// In the past it walks through what was recorded, and goes on from the present if `to` is later.
    fn advance(&mut self, to: Millis, max_events: Option<u32>) -> Result<Progress> {
        self.stop();
        if self.viewing.is_some() {
            let progress = self.seek(to.max(self.account.now()), max_events);
            if self.viewing.is_some() {
                return Ok(progress);
            }
        }
        let before = self.account.clone();
        let from = Start::of(&before);
        let place = self.place_of_move(from, to);
        let arrived =
            self.checkpoints.advance(&mut self.account, &before, &place, to, max_events)?;
        self.record_move(from, place);
        Ok(Progress { now: self.account.now(), arrived })
    }

    /// Consecutive moves merge, for as long as the sum could be replayed as one wait.
    fn place_of_move(&self, from: Start, to: Millis) -> Place {
        let days = |since: &Start| (to.saturating_sub(since.time) / DAY).unsigned_abs();
        let merged =
            self.moving_since.filter(|since| days(since) < self.account.limits().wait_days);
        let entry = self.journal.entries.len() - usize::from(merged.is_some());
        Place::before(entry, merged.unwrap_or(from))
    }

    fn record_move(&mut self, from: Start, place: Place) {
        let now = self.account.now();
        if now <= from.time {
            return;
        }
        self.journal.truncate(place.entry);
        let digest = Digest::of_move(&self.account, place.since.committed_since(&self.account));
        self.journal.record(Command::AdvanceTo(now), digest);
        self.moving_since = Some(place.since);
        self.checkpoints.offer(&self.account, &place);
    }

    /// Takes on another account. A watcher goes on watching, from its present.
    fn switch_to(&mut self, other: Self) {
        let watched = self.watched.is_some().then(|| other.refresh_counts());
        *self = Self {
            watched,
            fixing: self.fixing,
            sampling: self.sampling,
            variables: std::mem::take(&mut self.variables),
            has_typed_results: self.has_typed_results,
            ..other
        };
    }

    fn refresh_counts(&self) -> BTreeMap<ObjectId, u64> {
        self.account
            .scheduler()
            .tracks
            .iter()
            .map(|(&id, track)| (id, track.history.count))
            .collect()
    }

    fn take_finished(&mut self) -> Vec<views::Refresh> {
        let Some(seen) = &self.watched else { return vec![] };
        let tracks = self.account.scheduler().tracks.iter();
        let unseen = tracks.map(|(id, track)| {
            let count =
                track.history.count.saturating_sub(seen.get(id).copied().unwrap_or_default());
            track.history.records().take(count.try_into().unwrap_or(usize::MAX))
        });
        let latest = history::latest_records(unseen, FINISHED_KEPT, |record| record.recorded());
        self.watched = Some(self.refresh_counts());
        latest.iter().rev().map(|record| record.view()).collect()
    }
}

fn limits(options: &LimitOptions) -> Limits {
    let default = Limits::default();
    let rows = options.rows.unwrap_or(default.rows);
    let wait_events = options.wait_events.unwrap_or(default.wait_events);
    Limits {
        statement_bytes: options.statement_bytes.unwrap_or(default.statement_bytes),
        script_bytes: options.script_bytes.unwrap_or(default.script_bytes),
        memory_bytes: options.memory_bytes.unwrap_or(default.memory_bytes),
        rows,
        wait_events,
        wait_days: options.wait_days.unwrap_or(default.wait_days),
        dynamic_tables: options.dynamic_tables.unwrap_or(default.dynamic_tables),
        work: options.work.unwrap_or(Limits::implied_work(rows, wait_events)),
    }
}
