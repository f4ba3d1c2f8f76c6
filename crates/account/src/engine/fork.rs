//! Copies of the account to try things on. Nothing done to one shows in the original.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_views::{Tuning, TuningPlan};

use super::{Engine, checkpoints::Checkpoints, journal::Journal};
use crate::{account::Account, forecast::Study};

impl Account {
    /// It starts without operator state, so that its refreshes do not use up the original's.
    pub fn fork(&self) -> Self {
        Self { caches: Rc::default(), shown: Rc::default(), ..self.clone() }
    }
}

impl Engine {
    /// An engine on a fork of the account. Its journal starts empty, so it is not for saving.
    pub fn fork(&self) -> Self {
        Self::on(self.account.fork())
    }

    pub(crate) fn on(account: Account) -> Self {
        let journal = Journal::new(account.seed, account.start);
        Self {
            checkpoints: Checkpoints::starting_at(&account),
            account,
            journal,
            viewing: None,
            job: None,
            moving_since: None,
            watched: None,
            fixing: false,
            study: None,
        }
    }

    /// Starts a study if a plan is given, and takes it further. Its forks go when it ends.
    pub(super) fn tune(
        &mut self,
        plan: Option<TuningPlan>,
        max_events: Option<u32>,
    ) -> Result<Tuning> {
        let mut study = match (self.study.take(), plan) {
            (_, Some(plan)) => Box::new(Study::plan(&self.account, &plan)?),
            (Some(study), None) => study,
            (None, None) => return Err(Diagnostic::rejected("No tuning is under way.")),
        };
        study.go_on(max_events);
        let tuning = study.view();
        self.study = (!tuning.is_finished()).then_some(study);
        Ok(tuning)
    }
}
