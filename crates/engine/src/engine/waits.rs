//! Writes into a script, as waits, the moves of the clock that were made between its statements.
//!
//! Every other button writes its SQL as it is pressed. With these too, the script alone rebuilds
//! the account.

use std::collections::BTreeMap;

use lagline_catalog::clock::{DAY, HOUR, MINUTE, SECOND};
use lagline_syntax::{Document, Piece, mask_document, trailing_comment};
use lagline_views::Millis;

use super::Engine;
use crate::{journal::Command, moment::Moment, replay};

impl Engine {
    /// Gives only the SQL, with each statement closed, and its secrets masked as in the journal.
    pub(super) fn with_waits(&self, script: &str) -> String {
        let document = Document::of(&Document::of(&mask_document(script)).only_sql());
        let statements: Vec<_> = document.statements().collect();
        let text = document.text();
        let (mut written, mut copied) = (String::new(), 0);
        for (before, length) in self.moves_among(&statements) {
            let wait = wait_for(length);
            let Some(last) = before.checked_sub(1).map(|index| &statements[index]) else {
                written = format!("{wait}\n");
                continue;
            };
            let end = last.end + trailing_comment(&text[last.end..]).len();
            written.extend([&text[copied..end], "\n", &wait]);
            copied = end;
        }
        written + &text[copied..]
    }

    /// How far the clock was moved before each statement, or after the last, by index.
    fn moves_among(&self, statements: &[Piece]) -> BTreeMap<usize, Millis> {
        let mut moves = BTreeMap::new();
        let entries = &self.journal.entries;
        if entries.iter().all(|entry| entry.until().is_none()) {
            return moves;
        }
        // The journal has only where each move ended, so it is replayed for where each began.
        let first = self.checkpoints.latest_by(self.checkpoints.earliest());
        let mut moment = Moment { account: first.account.fork(), place: first.place.clone() };
        let (mut next, mut moved) = (0, 0);
        for entry in entries.iter().skip(first.place.entry) {
            moved += entry.until().map_or(0, |until| until - moment.account.now());
            replay::play_whole(&mut moment, entry);
            let Command::Sql(text) = &entry.command else { continue };
            let is_it = |statement: &Piece| statement.text == text;
            if let Some(skipped) = statements[next..].iter().position(is_it) {
                next += skipped;
            } else if statements.first().is_some_and(is_it) {
                // The script was run again, so all the earlier moves came before it.
                moved += std::mem::take(&mut moves).into_values().sum::<Millis>();
                next = 0;
            } else {
                continue;
            }
            moves.insert(next, std::mem::take(&mut moved));
            next += 1;
        }
        moves.insert(statements.len(), moved);
        moves.retain(|_, length| *length > 0);
        moves
    }
}

fn wait_for(length: Millis) -> String {
    let units = [(DAY, "DAYS"), (HOUR, "HOURS"), (MINUTE, "MINUTES"), (SECOND, "SECONDS")];
    let whole = units.into_iter().find(|(unit, _)| length % unit == 0);
    let (unit, name) = whole.unwrap_or((1, "MILLISECONDS"));
    format!("SELECT SYSTEM$WAIT({}, '{name}');", length / unit)
}
