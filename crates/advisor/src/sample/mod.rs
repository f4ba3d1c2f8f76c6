//! Sample data: what a script needs but does not have, made up and written as SQL.
//!
//! `draft` writes the tables that are missing, `routine` and `model` stand in for the functions that
//! cannot run here, and `rows` fills the sources that are drafted or empty. All are tried out on a
//! fork: statements in a `rehearsal`, and rows in a `trial`.
//!
//! Invariant: nothing here is applied. The caller runs the SQL, and only when asked to.

mod draft;
mod drafted;
mod model;
mod policy;
mod positional;
mod rehearsal;
mod routine;
mod rows;
mod statement;
mod trial;
mod values;

use lagline_account::Account;

use self::rehearsal::Rehearsal;
pub use self::{
    drafted::Drafted,
    rehearsal::{Remedy, first_rows, remedy},
    rows::{fill, rows_like},
};

/// SQL that makes something up.
pub struct MadeUp {
    /// A sentence on what it does, without its full stop.
    pub title: String,
    /// Each statement ends in a semicolon and a line break.
    pub sql: String,
}

/// `script` with all that it needs to run in `account` and end with rows: before each statement
/// whatever it misses, and at the end rows for the sources that are still empty. `None` if it
/// needs nothing that can be supplied.
pub fn completed(account: &Account, script: &str) -> Option<String> {
    let pieces: Vec<_> = lagline_syntax::split(script).collect();
    let texts: Vec<_> = pieces.iter().map(|piece| piece.text).collect();
    let mut rehearsal = Rehearsal::on(account);
    let (mut completed, mut copied) = (String::new(), 0);
    for (at, piece) in pieces.iter().enumerate() {
        let (text, _) = rehearsal.run(piece.text, &texts[at + 1..]);
        let added = std::mem::take(&mut rehearsal.added);
        completed.extend([&script[copied..piece.offset], &added, &text]);
        copied = piece.offset + piece.text.len();
    }
    if let Some(MadeUp { sql, .. }) = fill(&rehearsal.account, &mut rehearsal.drafted, &[]) {
        // Straight after the last statement, and so before whatever text may follow it.
        let end = pieces.last().map_or(0, |last| last.end);
        let comment = lagline_syntax::trailing_comment(&script[end..]);
        completed += if end == copied { ";" } else { &script[copied..end] };
        completed.extend([comment, "\n\n"]);
        copied = end + comment.len();
        completed += rehearsal.with_set_up(&sql).trim_end();
    }
    completed += &script[copied..];
    (completed != script).then_some(completed)
}

/// The SQL that fills the empty sources of `account` as it stands, with any grant that this needs.
pub fn filling(account: &Account) -> Option<String> {
    let made_up = fill(account, &mut Drafted::default(), &[])?;
    Some(Rehearsal::on(account).with_set_up(&made_up.sql).trim_end().into())
}
