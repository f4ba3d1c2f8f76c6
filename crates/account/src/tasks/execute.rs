//! EXECUTE TASK and EXECUTE ALERT: a round that was asked for by hand.

use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_query::Rows;
use lagline_syntax::ast::Execute;

use crate::{
    account::Account,
    catalog::{ObjectId, title},
    clock::DAY,
    result,
    tasks::{agenda::Event, record::Origin, round::Round},
};

const RETRY_DAYS: i64 = 14;

impl Account {
    pub fn execute_task(&mut self, execute: &Execute) -> Result<Rows> {
        let (object, span) = (self.require(&execute.object)?, execute.object.name.span());
        let (id, subject) = (object.id, format!("{} {}", title(object.kind()), object.name));
        if !self.task(id)?.is_root() {
            let message = format!("{subject} is not a root task. EXECUTE TASK needs a root task.");
            return Err(Diagnostic::rejected(message).at(span));
        }
        self.task_identity(id).map_err(|error| error.at(span))?;
        if let Some(span) = execute.retry_last {
            self.check_retry(id).map_err(|error| error.at(span))?;
        }
        let origin = execute.retry_last.map_or(Origin::Execute, |_| Origin::ManualRetry);
        self.agenda.standing(id).request = Some(origin);
        self.agenda.set(Event::Requested(id), Some(self.now + 1));
        if !execute.awaits {
            return Ok(result::status(format!("{subject} is scheduled to run immediately.")));
        }
        self.await_round(id).map_err(|error| error.at(span))?;
        let failure = self.last_round(id).and_then(Round::failure);
        let Some((run, error)) = failure.and_then(|run| Some((run, run.error.as_ref()?))) else {
            return Ok(result::status(format!("{subject} has run.")));
        };
        let message = format!("Task {} failed: {}", run.member.path.name, error.message);
        self.notify(Notice::new("task_failed", &message).at(span));
        Ok(result::status(message))
    }

    fn last_round(&self, root: ObjectId) -> Option<&Round> {
        self.agenda.roots.get(&root)?.last_round.as_ref()
    }

    fn check_retry(&self, root: ObjectId) -> Result<()> {
        let failed = self.last_round(root).filter(|round| round.failure().is_some());
        let problem = match failed.filter(|_| !self.agenda.rounds.contains_key(&root)) {
            None => "its last run did not fail",
            Some(round) if round.occasion.root.task.version != self.task(root)?.version => {
                "it has been modified since its last run"
            }
            Some(round) if self.now - round.occasion.scheduled > RETRY_DAYS * DAY => {
                "its last run began more than 14 days ago"
            }
            Some(_) => return Ok(()),
        };
        Err(Diagnostic::rejected(format!("Cannot retry the task graph: {problem}.")))
    }

    fn await_round(&mut self, root: ObjectId) -> Result<()> {
        if self.session.task.is_some() {
            return Err(Diagnostic::not_simulated("EXECUTE TASK .. AWAIT inside a task"));
        }
        let effort = self.scheduler.effort();
        while self.agenda.standing(root).request.is_some() || self.agenda.rounds.contains_key(&root)
        {
            let Some(next) = self.next_task_event() else { break };
            self.advance_to(next, None)?;
            self.check_effort_since(effort)?;
        }
        Ok(())
    }

    /// While a round is under way, the request stays for its end to renew.
    pub(super) fn begin_requested_round(&mut self, root: ObjectId) {
        if self.agenda.rounds.contains_key(&root) {
            return;
        }
        let standing = self.agenda.standing(root);
        match (standing.request.take(), standing.last_round.clone()) {
            (Some(Origin::ManualRetry), Some(mut round)) => {
                round.retry(Origin::ManualRetry);
                self.advance_round(round);
            }
            (Some(origin), _) => self.begin_round(root, origin, self.now),
            (None, _) => {}
        }
    }
}
