//! The statements and clock moves that made the account, each with a digest of what it did.
//!
//! - Every statement or `->>` pipe is an entry, even a query or one that fails, since each takes a
//!   millisecond and a query id. One that ran into a limit is not: it left the account as it was.
//! - A file that is added to a stage is recorded in full. One that COPY unloads is made again.
//! - Consecutive clock moves are one entry, so the frame rate leaves no trace.
//! - What only looks, such as the graph or a step-through, is not recorded.

use std::rc::Rc;

use imbl::Vector;
use lagline_account::Account;
use lagline_archive::{As, Paged, Shared};
use lagline_catalog::clock::END_OF_TIME;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::mask_secrets;
use lagline_value::Fingerprint;
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

const ENGINE_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Journal {
    pub seed: u64,
    pub start: Millis,
    #[serde(with = "As::<Paged<Shared>>")]
    pub entries: Vector<Rc<Entry>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub command: Command,
    /// The version of the engine that first ran it.
    pub engine: String,
    /// Of its outcome when it first ran.
    digest: String,
    /// The digest also covers the rows that were committed meanwhile. In format 1 it does not.
    #[serde(default)]
    covers_rows: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Sql(String),
    AdvanceTo(Millis),
    AddFile { stage: String, path: String, base64: String },
}

/// What an entry did.
#[derive(Clone, Copy)]
pub struct Digest {
    outcome: Fingerprint,
    committed: u64,
}

impl Journal {
    pub fn new(seed: u64, start: Millis) -> Self {
        Self { seed, start, entries: Vector::new() }
    }

    /// From saved work, which the first release wrote with its secrets in it, and with any fence or
    /// prompt that came before a statement.
    pub fn of(seed: u64, start: Millis, entries: Vec<Entry>) -> Result<Self> {
        if !(0..END_OF_TIME).contains(&start) {
            return Err(Diagnostic::rejected(
                "The saved work is damaged: its start time is out of range.",
            ));
        }
        let masked = |mut entry: Entry| {
            if let Command::Sql(text) = &mut entry.command {
                let document = lagline_syntax::Document::of(text);
                let only = document.statement(0).filter(|_| document.statements().len() == 1);
                *text = mask_secrets(only.map_or(text, |piece| piece.text)).into_owned();
            }
            Rc::new(entry)
        };
        Ok(Self { seed, start, entries: entries.into_iter().map(masked).collect() })
    }

    pub fn truncate(&mut self, length: usize) {
        self.entries.truncate(length.min(self.entries.len()));
    }

    pub fn record(&mut self, command: Command, digest: Digest) {
        let entry = Entry {
            command,
            engine: ENGINE_VERSION.into(),
            digest: digest.text(true),
            covers_rows: true,
        };
        self.entries.push_back(Rc::new(entry));
    }
}

impl Entry {
    /// Where it leaves the clock, if it is a move.
    pub fn until(&self) -> Option<Millis> {
        if let Command::AdvanceTo(to) = self.command { Some(to) } else { None }
    }

    pub fn is_of_format_1(&self) -> bool {
        !self.covers_rows
    }

    pub fn matches(&self, digest: Digest) -> bool {
        self.digest == digest.text(self.covers_rows)
    }
}

impl Digest {
    /// Covers the result's rows, or the fact of a failure. Wording is left out, so that it can be
    /// improved. `committed` is by how much `Storage::committed` grew.
    pub fn of_statement(outcome: &Result<Rc<Rows>>, committed: u64) -> Self {
        let rows = |result: &Rows| {
            let rows = result.rows.iter();
            rows.fold(Fingerprint(1), |hash, row| hash.word(Fingerprint::of(row.iter()).0))
        };
        Self { outcome: outcome.as_deref().map_or(Fingerprint(0), rows), committed }
    }

    /// Covers how many refreshes have done anything, which does not depend on how moves were sliced.
    pub fn of_move(account: &Account, committed: u64) -> Self {
        Self { outcome: Fingerprint(2).word(account.scheduler().eventful), committed }
    }

    /// Covers whether the file was added.
    pub fn of_file(is_added: bool) -> Self {
        Self { outcome: Fingerprint(3).word(is_added.into()), committed: 0 }
    }

    fn text(self, covers_rows: bool) -> String {
        let all = if covers_rows { self.outcome.word(self.committed) } else { self.outcome };
        format!("{:08x}", all.0 as u32)
    }
}
