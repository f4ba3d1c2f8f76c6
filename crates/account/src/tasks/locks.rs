//! Keeps the sessions of the user and of tasks from changing a table that another has written in
//! a transaction that is still open. The later one waits.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::{Parsed, ast::Statement};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::{HOUR, Millis, SECOND},
    session::Session,
};

/// How often a statement that is held up tries again.
pub const RETRY: Millis = 5 * SECOND;
/// Snowflake's default LOCK_TIMEOUT.
const LOCK_TIMEOUT: Millis = 12 * HOUR;

pub fn held(session: &Session) -> impl Iterator<Item = ObjectId> {
    session.transaction.iter().flat_map(|open| open.tables.iter().copied())
}

impl Account {
    fn held_by_others(&self) -> Vec<ObjectId> {
        let by_tasks = self.agenda.runs.values().flat_map(|run| held(&run.session));
        by_tasks.chain(self.agenda.held_by_user.iter().copied()).collect()
    }

    /// `None`, with nothing changed, if the statement would change a table that another holds.
    pub(super) fn attempt_if_free(
        &mut self,
        statement: &Parsed<Statement>,
    ) -> Option<Result<Rows>> {
        let locked = self.held_by_others();
        if locked.is_empty() {
            return Some(self.attempt(statement));
        }
        let before = self.clone();
        let outcome = self.attempt(statement);
        let version = |account: &Self, id| {
            Some((account.catalog.live(id)?.generation, account.stored(id).ok()?.latest().number))
        };
        let is_touched = |id: ObjectId| {
            version(self, id) != version(&before, id) || held(&self.session).any(|own| own == id)
        };
        if self.held_by_others().into_iter().any(|id| locked.contains(&id) && is_touched(id)) {
            *self = before;
            return None;
        }
        Some(outcome)
    }

    /// Runs a statement of the user's, first waiting for any task that is in its way.
    pub fn attempt_when_free(&mut self, statement: &Parsed<Statement>) -> Result<Rows> {
        let deadline = self.now + LOCK_TIMEOUT;
        while self.now < deadline {
            match self.attempt_if_free(statement) {
                Some(outcome) => return outcome,
                None => self.advance_to(self.now + RETRY, None)?,
            };
        }
        Err(Diagnostic::rejected(
            "The statement was aborted: a task has held its table locked for 12 hours.",
        )
        .code("000625"))
    }
}
