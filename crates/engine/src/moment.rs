//! An account, and how far through the journal it is.

use lagline_account::{Account, PlainWait};
use lagline_views::Millis;

/// What a statement counts for, where work is measured in events.
pub const STATEMENT_EVENTS: u64 = 16;

#[derive(Debug, Clone)]
pub struct Moment {
    pub account: Account,
    pub place: Place,
}

impl Moment {
    pub fn order(&self) -> (Millis, usize) {
        (self.account.now(), self.place.entry)
    }
}

#[derive(Debug, Clone)]
pub struct Place {
    /// How many entries have ended.
    pub entry: usize,
    /// Where the next one began. The account is further on than this if that entry is partway.
    pub since: Start,
    pub wait: Option<PlainWait>,
}

/// What an entry's effects are measured from.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub time: Millis,
    committed: u64,
}

impl Start {
    pub fn of(account: &Account) -> Self {
        Self { time: account.now(), committed: account.storage().committed() }
    }

    /// A digest of the rows that have been committed since.
    pub fn committed_since(self, account: &Account) -> u64 {
        account.storage().committed().wrapping_sub(self.committed)
    }
}

impl Place {
    pub fn before(entry: usize, since: Start) -> Self {
        Self { entry, since, wait: None }
    }
}
