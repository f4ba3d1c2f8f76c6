//! Tests of an account with several sessions. They are one binary, because linking is slow.

mod caches;
mod gluesql;
mod locks;
mod sessions;

use lagline_account::Account;
use lagline_catalog::SessionId;
use lagline_diagnostic::{Diagnostic, Limits};

const USER: SessionId = SessionId::USER;

fn account(script: &str) -> Account {
    let mut account = Account::new(0, 0, Limits::default()).unwrap();
    run(&mut account, USER, script);
    account
}

/// The first cell of the last statement's result.
#[track_caller]
fn run(account: &mut Account, session: SessionId, script: &str) -> String {
    let results =
        lagline_syntax::split(script).map(|piece| account.run(session, piece.text).rows.unwrap());
    let last = results.last().unwrap();
    let zone = account.user().zone();
    lagline_functions::display(&last.rows[0][0], last.columns[0].ty, &zone).unwrap_or_default()
}

#[track_caller]
fn error(account: &mut Account, session: SessionId, sql: &str) -> Diagnostic {
    account.run(session, sql).rows.unwrap_err()
}
