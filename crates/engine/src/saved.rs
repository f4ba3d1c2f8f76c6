//! Saved work as text: the account's state, with the journal beside it for rewind.
//!
//! A released format never changes. A new one takes the next number, and a test goes on opening the
//! fixture of each, `tests/protocol/format-N.json`.
//!
//! # Format 2
//! ```text
//! {"format":2,"behaviour":2,"nodes":[
//! "CREATE TABLE orders (day INT, cents INT)",
//! [1,100],
//! {"account":{..},"journal":{..},"origin":null},
//! null],"checksum":"9f3c0a1b2c3d4e5f"}
//! ```
//! Each line is a node of [`lagline_archive`], and the last is the root, a [`State`]. An autosave
//! appends the new nodes and a new root. The text is written whole for the first save after opening,
//! and once it has doubled. `behaviour` is [`BEHAVIOUR`]: a test fails if what a scenario does
//! changes while that number does not.
//!
//! SQL is stored as text and parsed on opening. A plan is stored as its SQL and the definitions that
//! it was bound to, so the format depends on neither trees nor plans. Rows are stored in their
//! partitions, not through GlueSQL's `Store`, which shows one version and no partitions: versions
//! share their rows, and modelled durations count partitions.
//!
//! # A journal alone
//! This is format 1, and in format 2 the link to a plain script. It opens by replay. Its entries are
//! then kept as they were, except that their secrets are masked.
//! ```text
//! {"format":2,"seed":"0","start":1767571200000,"entries":[
//!   {"sql":"CREATE TABLE t (n INT)","engine":"0.1.0","digest":"0a1b2c3d","covers_rows":true},
//!   {"advance_to":1767571260000,"engine":"0.1.0","digest":"4e5f6a7b","covers_rows":true}]}
//! ```
//! `seed` is text, because JavaScript rounds integers past 53 bits. Times are milliseconds since the
//! Unix epoch. Each entry is an [`Entry`], whose `digest` is a 32-bit hash in hexadecimal.

use std::{fmt, rc::Rc};

use lagline_account::Account;
use lagline_archive::Writer;
use lagline_diagnostic::{Diagnostic, Limits, Result};
use lagline_value::Fingerprint;
use lagline_views::Pieces;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::journal::{Entry, Journal};

const FORMAT: u32 = 2;

/// Goes up whenever the same journal may give another account than it did. A journal serves rewind
/// only in an engine of the behaviour that saved it.
pub const BEHAVIOUR: u32 = 2;

const NODES: &str = ",\"nodes\":[\n";
const CLOSE: &str = "null],\"checksum\":";
/// Below this size, what is no longer needed is not worth a rewrite.
const SLACK_BYTES: usize = 256 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    pub account: Account,
    pub journal: Journal,
    pub origin: Option<Origin>,
}

/// The earliest moment that rewind can reach, if that is not a fresh account.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub account: Account,
    /// How many of the journal's entries had ended.
    pub entry: usize,
}

pub enum Saved {
    State(Box<State>),
    /// Work that opens by replay: format 1, and a link that holds only a script.
    Journal(Journal),
}

#[derive(Deserialize)]
struct Header {
    format: u32,
    behaviour: Option<u32>,
}

/// Work that is its journal alone.
#[derive(Serialize, Deserialize)]
struct Replayable {
    format: u32,
    seed: String,
    start: i64,
    entries: Vec<Entry>,
}

pub fn read(saved: &str, limits: Limits) -> Result<Saved> {
    // JSON holds a carriage return only as white space, which an editor may have added.
    let saved = &saved.trim_start_matches('\u{feff}').replace('\r', "");
    let Some((head, rest)) = saved.split_once(NODES) else {
        let header: Header = serde_json::from_str(saved).map_err(damaged)?;
        check_format(&header)?;
        if header.behaviour.is_some() {
            return Err(damaged("its lines have been rearranged, as a JSON formatter would do"));
        }
        let Replayable { seed, start, entries, .. } =
            serde_json::from_str(saved).map_err(damaged)?;
        return Journal::of(seed.parse().map_err(damaged)?, start, entries).map(Saved::Journal);
    };
    let header: Header = serde_json::from_str(&format!("{head}}}")).map_err(damaged)?;
    check_format(&header)?;
    let (nodes, checksum) = rest.rsplit_once(CLOSE).ok_or_else(|| damaged("it was cut short"))?;
    if checksum.trim_end() != end(with_lines(Fingerprint::default(), nodes)) {
        return Err(damaged("its checksum does not match"));
    }
    let State { account, journal, origin } = match lagline_archive::read(nodes) {
        Ok(state) => state,
        Err(error) => return journal_in(nodes).map(Saved::Journal).ok_or_else(|| damaged(error)),
    };
    let mut account = account.reopened(limits).map_err(too_large)?;
    let origin = match origin {
        _ if header.behaviour != Some(BEHAVIOUR) => {
            account.distrust_plans();
            Some(Origin { account: account.fork(), entry: journal.entries.len() })
        }
        Some(Origin { account, entry }) => {
            Some(Origin { account: account.reopened(limits).map_err(too_large)?, entry })
        }
        None => None,
    };
    Ok(Saved::State(Box::new(State { account, journal, origin })))
}

/// The last resort, for a state that is whole but that this engine cannot read.
fn journal_in(nodes: &str) -> Option<Journal> {
    #[derive(Deserialize)]
    struct Root {
        journal: Journal,
        origin: Option<IgnoredAny>,
    }

    let Root { journal, origin } = lagline_archive::read(nodes).ok()?;
    let entries = journal.entries.into_iter().map(Rc::unwrap_or_clone).collect();
    Journal::of(journal.seed, journal.start, entries).ok().filter(|_| origin.is_none())
}

fn check_format(&Header { format, .. }: &Header) -> Result<()> {
    if (1..=FORMAT).contains(&format) {
        return Ok(());
    }
    let message =
        format!("This work was saved in format {format}, and this Lagline reads up to {FORMAT}.");
    Err(Diagnostic::rejected(message).help("Open it with a newer Lagline."))
}

fn damaged(cause: impl fmt::Display) -> Diagnostic {
    Diagnostic::rejected(format!("This is not work saved by Lagline, or it is damaged: {cause}."))
}

pub fn too_large(error: Diagnostic) -> Diagnostic {
    error.reworded(|why| format!("This work cannot be opened. {why}"))
}

pub fn write_journal(journal: &Journal) -> Result<String> {
    let entries = journal.entries.iter().map(|entry| Entry::clone(entry)).collect();
    let work = Replayable {
        format: FORMAT,
        seed: journal.seed.to_string(),
        start: journal.start,
        entries,
    };
    serde_json::to_string(&work).map_err(Diagnostic::internal)
}

pub fn write(state: &State) -> Result<String> {
    Ok(Autosave::default().update(state)?.added.concat())
}

/// As [`write`], but of each statement that made an object it keeps only what the object needs.
pub fn write_for_others(state: &State) -> Result<String> {
    let mut once = Autosave { writer: Writer::for_others(), ..Autosave::default() };
    Ok(once.update(state)?.added.concat())
}

/// Writes one account again and again, as pieces of which all but the last stay as they are.
#[derive(Debug, Default)]
pub struct Autosave {
    writer: Writer,
    checksum: Fingerprint,
    /// Those handed out, without the last.
    pieces: u32,
    bytes: usize,
    /// The size when it was last written whole.
    whole_bytes: usize,
}

impl Autosave {
    pub fn update(&mut self, state: &State) -> Result<Pieces> {
        // Old nodes pile up. Starting again at twice the size keeps the cost in step with the changes.
        if self.bytes > 2 * self.whole_bytes + SLACK_BYTES {
            *self = Self::default();
        }
        let origin = state
            .origin
            .as_ref()
            .map(|origin| Origin { account: origin.account.for_saving(), entry: origin.entry });
        let state =
            State { account: state.account.for_saving(), journal: state.journal.clone(), origin };
        let written = self.writer.write(&state).map_err(Diagnostic::internal);
        let mut nodes = written.inspect_err(|_| *self = Self::default())?;
        self.checksum = with_lines(self.checksum, &nodes);
        self.bytes += nodes.len();
        let kept = self.pieces;
        if kept == 0 {
            self.whole_bytes = self.bytes;
            nodes.insert_str(0, &format!("{{\"format\":{FORMAT},\"behaviour\":{BEHAVIOUR}{NODES}"));
        }
        self.pieces += 1;
        Ok(Pieces { kept, added: vec![nodes, format!("{CLOSE}{}", end(self.checksum))] })
    }
}

fn with_lines(checksum: Fingerprint, nodes: &str) -> Fingerprint {
    nodes.lines().fold(checksum, |checksum, line| checksum.bytes(line.as_bytes()))
}

fn end(checksum: Fingerprint) -> String {
    format!("\"{:016x}\"}}", checksum.0)
}
