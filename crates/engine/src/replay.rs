//! Plays the journal on an account, to any moment and in slices of any size.
//!
//! Opening and rewinding are both this. A move of the clock or a plain wait can be left partway;
//! any other statement is one step, so it has either not begun or ended. But see `within`.

use std::rc::Rc;

use lagline_account::{Account, PlainWait};
use lagline_advisor::import::decode;
use lagline_catalog::{SessionId, clock};
use lagline_diagnostic::{Diagnostic, Fix, Kind, Result, SetUp};
use lagline_query::Rows;
use lagline_views::Millis;

use crate::{
    checkpoints::Checkpoints,
    journal::{Command, Digest, Entry},
    moment::{Moment, Place, STATEMENT_EVENTS, Start},
};

/// What one slice may still spend, in events. `None` has no end.
pub struct Budget(pub Option<u32>);

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.0 == Some(0)
    }

    /// Pays for a statement, and for the events since `account` had made `effort`.
    pub fn spend(&mut self, account: &Account, effort: u64) {
        let cost = STATEMENT_EVENTS + account.scheduler().effort().saturating_sub(effort);
        self.0 = self.0.map(|left| left.saturating_sub(cost.try_into().unwrap_or(u32::MAX)));
    }
}

pub struct Replay<'a> {
    pub entries: &'a imbl::Vector<Rc<Entry>>,
    pub checkpoints: &'a mut Checkpoints,
    /// Gets a sentence for each entry whose outcome differs from the recorded one.
    pub divergences: &'a mut Vec<String>,
    /// The first error of kind `limit`.
    pub limit: Option<Diagnostic>,
    /// The moment before the step, if any, that carried the clock past where it was to stop.
    pub overshot: Option<Moment>,
}

enum Played {
    Ended { digest: Digest, error: Option<Diagnostic> },
    Partway { arrived: bool },
}

impl Replay<'_> {
    /// Plays every entry that begins before `to`. False if the budget ran out first.
    pub fn play(&mut self, moment: &mut Moment, to: Millis, mut budget: Budget) -> bool {
        while let Some(entry) = self.entries.get(moment.place.entry) {
            if !is_due(moment, entry, to) {
                break;
            }
            if budget.is_spent() {
                return false;
            }
            let effort = moment.account.scheduler().effort();
            let before = moment.clone();
            let step = step(moment, entry, to, budget.0);
            self.overshot = self.overshot.take().or((moment.account.now() > to).then_some(before));
            budget.spend(&moment.account, effort);
            if let Played::Ended { digest, error } = &step {
                moment.place = Place::before(moment.place.entry + 1, Start::of(&moment.account));
                self.limit =
                    self.limit.take().or(error.clone().filter(|error| error.kind == Kind::Limit));
                if !entry.matches(*digest) {
                    self.divergences.push(divergence(entry, moment.place.entry, error.as_ref()));
                }
            }
            // The last entry may be a move that has yet to grow.
            if moment.place.entry < self.entries.len() {
                self.checkpoints.offer(&moment.account, &moment.place);
            }
            if let Played::Partway { arrived } = step {
                return arrived;
            }
        }
        true
    }
}

/// Plays the next entry to its end, whatever comes of it.
pub fn play_whole(moment: &mut Moment, entry: &Entry) {
    step(moment, entry, Millis::MAX, None);
}

fn is_due(moment: &Moment, entry: &Entry, to: Millis) -> bool {
    let now = moment.account.now();
    match (&entry.command, &moment.place.wait) {
        // It takes no time, so it belongs to the moment at which it was added.
        (Command::AddFile { .. }, _) => now <= to,
        (&Command::AdvanceTo(until), _) | (_, &Some(PlainWait { until, .. })) => {
            now < to || now >= until
        }
        (Command::Sql(_), None) => now < to,
    }
}

fn step(moment: &mut Moment, entry: &Entry, to: Millis, budget: Option<u32>) -> Played {
    let Moment { account, place } = moment;
    let budget = budget.map(u64::from);
    let since = place.since;
    match &entry.command {
        Command::Sql(text) => {
            match place.wait.take().or_else(|| account.begin_wait(SessionId::USER, text)) {
                None if entry.is_of_format_1() => {
                    statement_ended(run_as_first_released(account, text), since, account)
                }
                None => statement_ended(account.run(SessionId::USER, text).rows, since, account),
                Some(wait) => match account.advance_to(to.min(wait.until), budget) {
                    Ok(arrived) if account.now() < wait.until => {
                        place.wait = Some(wait);
                        Played::Partway { arrived }
                    }
                    moved => statement_ended(
                        moved.and_then(|_| account.end_wait(wait).rows),
                        since,
                        account,
                    ),
                },
            }
        }
        Command::AddFile { stage, path, base64 } => {
            let result = add_file(account, stage, path, base64);
            Played::Ended { digest: Digest::of_file(result.is_ok()), error: result.err() }
        }
        &Command::AdvanceTo(until) => match account.advance_to(to.min(until), budget) {
            Ok(arrived) if account.now() < until => Played::Partway { arrived },
            moved => {
                let digest = Digest::of_move(account, since.committed_since(account));
                Played::Ended { digest, error: moved.err() }
            }
        },
    }
}

/// The first release let a statement name tags and resource monitors that nobody had created. They
/// are created for it, or its table would be lost.
fn run_as_first_released(account: &mut Account, text: &str) -> Result<Rc<Rows>> {
    let mut applied = vec![];
    loop {
        let rows = account.run(SessionId::USER, text).rows;
        let mut fixes = rows.as_ref().err().into_iter().flat_map(|error| &error.fixes);
        let is_due = |fix: &&Fix| {
            matches!(fix.sets_up, Some(SetUp::Tag | SetUp::ResourceMonitor))
                && !applied.contains(*fix)
        };
        let Some(fix) = fixes.find(is_due) else { return rows };
        for piece in fix.edits.iter().flat_map(|edit| lagline_syntax::split(&edit.text)) {
            account.run(SessionId::USER, piece.text).rows?;
        }
        applied.push(fix.clone());
    }
}

pub fn add_file(account: &mut Account, stage: &str, path: &str, base64: &str) -> Result<()> {
    account.add_file(SessionId::USER, stage, path, &decode(base64)?)
}

fn statement_ended(result: Result<Rc<Rows>>, since: Start, account: &Account) -> Played {
    Played::Ended {
        digest: Digest::of_statement(&result, since.committed_since(account)),
        error: result.err(),
    }
}

fn divergence(entry: &Entry, number: usize, error: Option<&Diagnostic>) -> String {
    let what = match &entry.command {
        Command::Sql(text) => first_words(text, 8),
        Command::AddFile { path, .. } => format!("adding the file {path}"),
        Command::AdvanceTo(to) => format!("the clock moving to {}", clock::to_utc(*to)),
    };
    let failure = error.map(|error| format!(" It now fails: {error}")).unwrap_or_default();
    format!(
        "Step {number} ({what}) came out differently than in Lagline {}.{failure}",
        entry.engine
    )
}

pub fn first_words(statement: &str, count: usize) -> String {
    let words: Vec<_> = statement.split_whitespace().take(count).collect();
    words.join(" ").chars().take(80).collect()
}
