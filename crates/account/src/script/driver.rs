//! Runs a script in the user's session, which waits for each statement in turn.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::{Parsed, ast::Statement};

use crate::{
    account::Account,
    script::{Script, Turn},
};

impl Account {
    /// Each statement in it stands alone, so those before a failure keep their effects.
    pub fn run_compound(&mut self, statement: &Parsed<Statement>) -> Result<Rows> {
        let (pipe, effort) = (self.session.pipe.clone(), self.scheduler.effort());
        let mut script = Script::new(statement);
        let outcome = loop {
            let inner = match script.proceed(self) {
                Turn::Run(inner) => inner,
                Turn::Done(outcome) => break outcome,
            };
            let notices = self.notices.get_mut().len();
            let mut outcome = self.run_step(&inner);
            script.place_notices(self, notices);
            let limit = self.limits.wait_events;
            if self.scheduler.effort().saturating_sub(effort) > limit {
                let message =
                    format!("The waits of one block are limited to {limit} events in all.");
                outcome = Err(Diagnostic::limit(message));
            }
            script.receive(self, &inner.ast, outcome);
        };
        self.session.pipe = pipe;
        self.session.work.take();
        outcome.map(Rc::unwrap_or_clone)
    }
}
