//! Copies of the account to try things on. Nothing done to one shows in the original.

use std::rc::Rc;

use super::{Engine, journal::Journal};
use crate::account::Account;

impl Account {
    /// It starts without operator state, so that its refreshes do not use up the original's.
    pub fn fork(&self) -> Self {
        Self { caches: Rc::default(), ..self.clone() }
    }
}

impl Engine {
    /// An engine on a fork of the account. Its journal starts empty, so it is not for saving.
    pub fn fork(&self) -> Self {
        Self::on(self.account.fork())
    }

    pub(crate) fn on(account: Account) -> Self {
        let journal = Journal::new(account.seed, account.start);
        Self { account, journal, moving_since: None, watched: None, fixing: false }
    }
}
