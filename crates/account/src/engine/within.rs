//! Shows a moment in the middle of a statement that cannot be left partway, such as a block that
//! waits or a long first refresh.
//!
//! The statement runs again with a lookout, who takes a fork as the clock is about to pass that
//! moment. The fork is only for looking at: nothing can go on from it.

use std::{cell::OnceCell, rc::Rc};

use super::replay::Moment;
use crate::{
    account::Account,
    clock::{Millis, SECOND},
};

/// A moment within a shorter statement shows its end.
const SHORTEST: Millis = 5 * SECOND;

#[derive(Debug)]
pub struct Lookout {
    at: Millis,
    seen: OnceCell<Account>,
}

/// The statement that is running at the moment being viewed.
#[derive(Debug, Clone)]
pub struct Within {
    pub before: Moment,
    pub after: Moment,
}

impl Within {
    pub fn spans(&self, time: Millis) -> bool {
        let (began, ended) = (self.before.account.now, self.after.account.now);
        ended - began >= SHORTEST && began < time && time < ended
    }

    /// The account at `time`, while the statement `text` is running.
    pub fn glimpse(&self, text: &str, time: Millis) -> Option<Account> {
        let lookout = Rc::new(Lookout { at: time, seen: OnceCell::new() });
        let mut account = self.before.account.clone();
        account.scheduler.lookout = Some(lookout.clone());
        // The lookout ends it with an error, once the rest is of no interest.
        drop(account.run(text, &mut vec![]));
        let mut seen = lookout.seen.get()?.clone();
        seen.advance_to(time, None).ok().map(|_| seen)
    }
}

impl Account {
    /// Tells any lookout that the user's statement is about to move the clock to `to`, and says
    /// whether the lookout has seen enough.
    pub fn look_out(&self, to: Millis) -> bool {
        let Some(lookout) = &self.scheduler.lookout else { return false };
        if (self.now..to).contains(&lookout.at) && self.session.task.is_none() && !self.is_trial {
            lookout.seen.get_or_init(|| {
                let mut seen = self.clone();
                seen.scheduler.lookout = None;
                seen
            });
        }
        lookout.seen.get().is_some()
    }
}
