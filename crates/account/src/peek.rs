//! Answers a script on a fork, so that the asking leaves no trace: no tick of the clock, query id,
//! credit or entry in the journal.

use lagline_views::{Request, Response};

use crate::{Engine, account::Account};

/// A caller may ask after every move of the clock, so the work allowed is less than a statement's.
const ROWS_PROCESSED: u64 = 5_000_000;
const WAIT_EVENTS: u64 = 100_000;
const ROWS_GIVEN: u32 = 1_000;

pub fn peek(account: &Account, script: String) -> Response {
    let mut fork = account.fork();
    fork.limits.rows = fork.limits.rows.min(ROWS_PROCESSED);
    fork.limits.wait_events = fork.limits.wait_events.min(WAIT_EVENTS);
    let max_rows = Some(ROWS_GIVEN);
    Engine::on(fork).handle(Request::Run { script, keep_going: false, max_rows, fix: false })
}
