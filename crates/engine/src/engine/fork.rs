//! Copies of the account to try things on. Nothing done to one shows in the original.

use lagline_account::Account;
use lagline_advisor::forecast::Study;
use lagline_diagnostic::{Diagnostic, Limits, Result};
use lagline_inspect::Shown;
use lagline_syntax::Variables;
use lagline_views::{Millis, Request, Response, Tuning, TuningPlan};

use super::Engine;
use crate::{
    checkpoints::Checkpoints,
    journal::Journal,
    saved::{Autosave, Origin},
};

/// A caller may peek after every move of the clock, so the work allowed is less than a statement's.
const PEEK_ROWS_PROCESSED: u64 = 5_000_000;
const PEEK_WAIT_EVENTS: u64 = 100_000;
const PEEK_WORK: u64 = 3_000_000_000;
const PEEK_ROWS_GIVEN: u32 = 1_000;

impl Engine {
    /// An engine on a fork of the account, which cannot rewind to before this moment.
    pub fn fork(&self) -> Self {
        Self::on(self.account.fork())
    }

    pub(super) fn fresh(seed: u64, start: Millis, limits: Limits) -> Result<Self> {
        Ok(Self { origin: None, ..Self::on(Account::new(seed, start, limits)?) })
    }

    pub(super) fn on(account: Account) -> Self {
        let journal = Journal::new(account.seed(), account.start());
        Self {
            checkpoints: Checkpoints::starting_at(&account, 0),
            origin: Some(Origin { account: account.fork(), entry: 0 }),
            autosave: Autosave::default(),
            account,
            journal,
            viewing: None,
            job: None,
            moving_since: None,
            watched: None,
            fixing: false,
            sampling: false,
            variables: Variables::new(),
            has_typed_results: false,
            study: None,
            shown: Shown::default(),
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

/// Answers a script on a fork, so that the asking leaves no trace: no tick of the clock, query id,
/// credit or entry in the journal.
pub fn peek(account: &Account, script: String) -> Response {
    let max_rows = Some(PEEK_ROWS_GIVEN);
    trial(account).handle(Request::Run {
        script,
        keep_going: false,
        max_rows,
        fix: false,
        typed: false,
    })
}

/// An engine on a fork, for work that nobody should have to wait long for.
pub fn trial(account: &Account) -> Engine {
    let limits = account.limits();
    let mut fork = account.fork();
    fork.set_limits(Limits {
        rows: limits.rows.min(PEEK_ROWS_PROCESSED),
        wait_events: limits.wait_events.min(PEEK_WAIT_EVENTS),
        work: limits.work.min(PEEK_WORK),
        ..limits
    });
    Engine::on(fork)
}
