//! The engine: one account, its journal, and the protocol through which callers reach them.

mod fork;
mod journal;
pub mod position;

use std::{collections::BTreeMap, rc::Rc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use lagline_diagnostic::{Diagnostic, Fix, Kind, Limits, Notice, Result, Span};
use lagline_query::Rows;
use lagline_views::{self as views, LimitOptions, Options, Outcome, Progress, Request, Response};

use self::{
    journal::{Command, Entry, Journal},
    position::{Locator, unplaced},
};
use crate::{
    account::Account,
    catalog::ObjectId,
    clock::{self, DAY, DEFAULT_START, END_OF_TIME, Millis},
    forecast::{self, Study},
    page,
    refresh::history,
};

/// `TakeFinished` gives at most this many refreshes: the latest.
const FINISHED_KEPT: usize = 100_000;
/// The most fixes that one statement may need, those that its fixes need included.
const FIXES_PER_STATEMENT: u32 = 20;

/// A simulated Snowflake account that runs SQL and keeps its dynamic tables fresh.
#[derive(Debug)]
pub struct Engine {
    account: Account,
    journal: Journal,
    /// Where the clock stood before the move that ends the journal, if one does.
    moving_since: Option<Millis>,
    /// While watching, how many of each table's refreshes have been handed out.
    watched: Option<BTreeMap<ObjectId, u64>>,
    fixing: bool,
    study: Option<Box<Study>>,
}

impl Engine {
    pub fn new(options: &Options) -> Result<Self, views::Error> {
        Self::from_options(options).map_err(|error| unplaced(&error))
    }

    fn from_options(options: &Options) -> Result<Self> {
        let start = options.start.as_deref().map_or(Ok(DEFAULT_START), clock::parse_start)?;
        let seed = options.seed.unwrap_or_default();
        Account::new(seed, start, limits(&options.limits)).map(Self::on)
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
            Request::Open { saved } => Response::Opened { divergences: self.open(&saved)? },
            Request::Save => Response::Saved(self.journal.write()?),
            Request::Run { script, keep_going, max_rows, fix } => {
                let mut outcomes = vec![];
                self.run_script(
                    &script,
                    keep_going,
                    fix || self.fixing,
                    max_rows,
                    &mut |outcome| outcomes.push(outcome),
                );
                Response::Ran(outcomes)
            }
            Request::AdvanceTo { to, max_events } => Response::Moved(self.advance(to, max_events)?),
            Request::AdvanceBy { duration } => {
                let to = account.now.saturating_add(clock::parse_duration(&duration)?);
                Response::Moved(self.advance(to, None)?)
            }
            Request::NextEvent => {
                Response::Moved(self.advance(account.next_event().unwrap_or(account.now), None)?)
            }
            Request::Watch { on } => {
                self.watched =
                    on.then(|| self.watched.take().unwrap_or_else(|| self.refresh_counts()));
                Response::Done
            }
            Request::TakeFinished => Response::Refreshes(self.take_finished()),
            Request::Overview => Response::Overview(page::overview(account)),
            Request::Objects => Response::Objects(page::objects(account)),
            Request::Outbox => {
                Response::Outbox(account.outbox.borrow().messages().cloned().collect())
            }
            Request::AddFile { stage, path, base64 } => {
                self.record_file(stage, path, base64)?;
                Response::Done
            }
            Request::Rows(request) => Response::Rows(page::rows(account, &request)?),
            Request::Refreshes { table_id, limit, hide_no_data } => Response::Refreshes(
                page::refreshes(account, ObjectId(table_id), limit, hide_no_data),
            ),
            Request::Lanes(request) => Response::Lanes(page::lanes(account, &request)),
            Request::WhyStale { table, at } => {
                Response::Staleness(page::staleness(account, &table, at)?)
            }
            Request::Timeline { from, to, limit } => {
                Response::Timeline(page::timeline(account, from, to, limit))
            }
            Request::Preview { script, changed_only } => {
                Response::Impact(forecast::impact(account, &script, changed_only)?)
            }
            Request::Tune { plan, max_events } => Response::Tuning(self.tune(plan, max_events)?),
            Request::Steps { table_id, data_timestamp } => {
                Response::Steps(page::steps(account, ObjectId(table_id), data_timestamp)?)
            }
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
        self.run_script(script, keep_going, self.fixing, None, each);
    }

    /// Whether a statement that misses a database, schema, warehouse, role, stage or privilege gets
    /// it, and is tried again. Each such fix is reported as a notice.
    pub fn set_fixing(&mut self, fixing: bool) {
        self.fixing = fixing;
    }

    /// Puts a file in a stage, as PUT does. If there is no such stage yet, the file waits for one.
    pub fn add_file(&mut self, stage: &str, path: &str, bytes: &[u8]) -> Result<(), views::Error> {
        self.record_file(stage.into(), path.into(), BASE64_STANDARD.encode(bytes))
            .map_err(|error| unplaced(&error))
    }

    fn record_file(&mut self, stage: String, path: String, base64: String) -> Result<()> {
        add_file(&mut self.account, &stage, &path, &base64)?;
        self.journal
            .record(Command::AddFile { stage, path, base64 }, journal::file_digest(&Ok(())));
        self.moving_since = None;
        Ok(())
    }

    /// Forgets all operator state and traces. Nothing observable changes: they are made again.
    pub fn drop_caches(&mut self) {
        self.account.caches.take();
    }

    fn run_script(
        &mut self,
        script: &str,
        keep_going: bool,
        fix: bool,
        max_rows: Option<u32>,
        each: &mut dyn FnMut(Outcome),
    ) {
        if let Err(error) = self.account.check_script_size(script) {
            return each(self.outcome(&Err(error), None, &Locator::new("")));
        }
        let mut locator = Locator::new(script);
        for piece in lagline_syntax::split(script) {
            locator.enter(Span::new(piece.offset, piece.offset + piece.text.len()));
            let mut notices = vec![];
            let mut fixes_left = if fix { FIXES_PER_STATEMENT } else { 0 };
            let result = self.run_fixing(piece.text, &mut fixes_left, &mut notices);
            let notices = notices.iter().map(|notice| locator.notice(notice)).collect();
            each(Outcome { notices, ..self.outcome(&result, max_rows, &locator) });
            if result.is_err() && !keep_going {
                return;
            }
        }
    }

    /// Runs a statement. While it fails for want of something that a fix sets up, and `fixes_left`
    /// allows, runs that fix and tries again.
    fn run_fixing(
        &mut self,
        text: &str,
        fixes_left: &mut u32,
        notices: &mut Vec<Notice>,
    ) -> Result<Rc<Rows>> {
        let mut applied: Vec<Fix> = vec![];
        loop {
            let mut own = vec![];
            let result = self.account.run(text, &mut own);
            if !result.as_ref().is_err_and(|error| error.kind == Kind::Limit) {
                self.journal.record(Command::Sql(text.into()), journal::statement_digest(&result));
                self.moving_since = None;
            }
            let mut fixes = result.as_ref().err().into_iter().flat_map(|error| &error.fixes);
            let Some(fix) =
                fixes.find(|fix| fix.sets_up && *fixes_left > 0 && !applied.contains(fix))
            else {
                notices.append(&mut own);
                return result;
            };
            if self.account.session.transaction.is_some() {
                let why =
                    format!("{}: not done, as it would commit the open transaction.", fix.title);
                notices.append(&mut own);
                notices.push(Notice::new("not_fixed", why));
                return result;
            }
            *fixes_left -= 1;
            let sql: String = fix.edits.iter().map(|edit| edit.text.as_str()).collect();
            for piece in lagline_syntax::split(&sql) {
                // Its notices point into its own text, so only those about further fixes are kept.
                let mut inner = vec![];
                let outcome = self.run_fixing(piece.text, fixes_left, &mut inner);
                notices.extend(inner.into_iter().filter(|notice| notice.rule == "fixed"));
                if outcome.is_err() {
                    return result;
                }
            }
            let ran = sql.trim_end().replace('\n', " ");
            notices.push(Notice::new("fixed", format!("{}. This ran first: {ran}", fix.title)));
            applied.push(fix.clone());
        }
    }

    fn outcome(
        &self,
        result: &Result<Rc<Rows>>,
        max_rows: Option<u32>,
        locator: &Locator,
    ) -> Outcome {
        let (rows, zone) = (result.as_deref().ok(), self.account.zone());
        let shown = max_rows.map_or(usize::MAX, |max| max as usize);
        let cells = |rows: &Rows| {
            rows.rows.iter().take(shown).map(|row| page::cells(row, &rows.columns, &zone)).collect()
        };
        Outcome {
            ok: result.is_ok(),
            columns: rows.map(|rows| page::columns(&rows.columns)),
            rows: rows.map(cells),
            total_rows: rows
                .map(|rows| rows.rows.len())
                .filter(|&total| total > shown)
                .map(|total| total as u64),
            error: result.as_ref().err().map(|error| locator.error(error)),
            notices: vec![],
            statement: locator.position(None),
        }
    }

    fn advance(&mut self, to: Millis, max_events: Option<u32>) -> Result<Progress> {
        let before = self.account.now;
        let arrived = move_clock(&mut self.account, to, max_events)?;
        let now = self.account.now;
        if now > before {
            // Consecutive moves merge, for as long as the sum could be replayed as one wait.
            let fits = |since: &Millis| {
                ((now - since) / DAY).unsigned_abs() < self.account.limits.wait_days
            };
            match self.moving_since.filter(fits) {
                Some(_) => drop(self.journal.entries.pop()),
                None => self.moving_since = Some(before),
            }
            self.journal.record(
                Command::AdvanceTo(now),
                journal::clock_digest(self.account.scheduler.eventful),
            );
        }
        Ok(Progress { now, arrived })
    }

    /// Replays saved work, under this engine's limits, and says where it came out differently.
    fn open(&mut self, saved: &str) -> Result<Vec<String>> {
        let journal = Journal::read(saved)?;
        if !(0..END_OF_TIME).contains(&journal.start) {
            return Err(Diagnostic::rejected(
                "The saved work is damaged: its start time is out of range.",
            ));
        }
        let mut account = Account::new(journal.seed()?, journal.start, self.account.limits)?;
        let entries = journal.entries.iter().zip(1..);
        let divergences =
            entries.filter_map(|(entry, number)| replay(&mut account, entry, number)).collect();
        self.switch_to(Self { journal, ..Self::on(account) });
        Ok(divergences)
    }

    /// Takes on another account. A watcher goes on watching, from its present.
    fn switch_to(&mut self, other: Self) {
        let watched = self.watched.is_some().then(|| other.refresh_counts());
        *self = Self { watched, fixing: self.fixing, ..other };
    }

    fn refresh_counts(&self) -> BTreeMap<ObjectId, u64> {
        self.account.scheduler.tracks.iter().map(|(&id, track)| (id, track.history.count)).collect()
    }

    fn take_finished(&mut self) -> Vec<views::Refresh> {
        let Some(seen) = &self.watched else { return vec![] };
        let tracks = self.account.scheduler.tracks.iter();
        let unseen = tracks.map(|(id, track)| {
            let count =
                track.history.count.saturating_sub(seen.get(id).copied().unwrap_or_default());
            track.history.records().take(count.try_into().unwrap_or(usize::MAX))
        });
        let latest = history::latest(unseen, FINISHED_KEPT, |record| record.recorded());
        self.watched = Some(self.refresh_counts());
        latest.iter().rev().map(|record| record.view()).collect()
    }
}

/// Moves the clock, or leaves the account as it was.
fn move_clock(account: &mut Account, to: Millis, max_events: Option<u32>) -> Result<bool> {
    let before = account.clone();
    account
        .advance_to(to.max(account.now), max_events.map(u64::from))
        .inspect_err(|_| *account = before)
}

fn add_file(account: &mut Account, stage: &str, path: &str, base64: &str) -> Result<()> {
    let bytes = BASE64_STANDARD.decode(base64);
    let bytes = bytes.map_err(|_| Diagnostic::rejected("The file's content is not Base64."))?;
    account.add_file(stage, path, &bytes)
}

/// Runs one entry again. Gives a sentence if its outcome differs from the recorded one.
fn replay(account: &mut Account, entry: &Entry, number: u64) -> Option<String> {
    let (digest, error, what) = match &entry.command {
        Command::Sql(text) => {
            let result = account.run(text, &mut vec![]);
            let words: Vec<_> = text.split_whitespace().take(8).collect();
            (
                journal::statement_digest(&result),
                result.err(),
                words.join(" ").chars().take(80).collect(),
            )
        }
        Command::AddFile { stage, path, base64 } => {
            let result = add_file(account, stage, path, base64);
            (journal::file_digest(&result), result.err(), format!("adding the file {path}"))
        }
        Command::AdvanceTo(to) => {
            let error = move_clock(account, *to, None).err();
            let what = format!("the clock moving to {}", clock::to_utc(*to));
            (journal::clock_digest(account.scheduler.eventful), error, what)
        }
    };
    let is_limited = error.as_ref().is_some_and(|error| error.kind == Kind::Limit);
    (digest != entry.digest || is_limited).then(|| {
        let failure = error.map(|error| format!(" It now fails: {error}")).unwrap_or_default();
        format!(
            "Step {number} ({what}) came out differently than in Lagline {}.{failure}",
            entry.engine
        )
    })
}

fn limits(options: &LimitOptions) -> Limits {
    let default = Limits::default();
    Limits {
        statement_bytes: options.statement_bytes.unwrap_or(default.statement_bytes),
        script_bytes: options.script_bytes.unwrap_or(default.script_bytes),
        memory_bytes: options.memory_bytes.unwrap_or(default.memory_bytes),
        rows: options.rows.unwrap_or(default.rows),
        wait_events: options.wait_events.unwrap_or(default.wait_events),
        wait_days: options.wait_days.unwrap_or(default.wait_days),
        dynamic_tables: options.dynamic_tables.unwrap_or(default.dynamic_tables),
    }
}
