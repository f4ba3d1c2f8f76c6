//! Long work, done in slices so that a caller can show progress and stop it.
//!
//! Invariant: how a job is sliced never alters its result. One job runs at a time, and any
//! other change to the account stops it first.

use lagline_account::{Account, Answer, PlainWait};
use lagline_advisor::fresh;
use lagline_catalog::SessionId;
use lagline_diagnostic::{Diagnostic, Limits, Result};
use lagline_syntax::Document;
use lagline_views::{self as views, Millis, Outcome, Slice};

use super::{
    Engine,
    script::{GivenScript, fixes_allowed},
};
use crate::{
    checkpoints::Checkpoints,
    journal::Journal,
    moment::{Moment, Place, Start},
    replay::{Budget, Replay},
    saved::{self, Saved, State},
};

/// The release that saved only a journal had no limit on work, so its replay gets this many times ours.
const WORK_FOR_A_JOURNAL: u64 = 1_000;

#[derive(Debug)]
pub enum RunningJob {
    /// Saved work that needs no replay, and has been read.
    Opened(Box<Engine>),
    Opening(Box<Opening>),
    Script(Box<ScriptJob>),
}

/// Saved work that is being replayed. The open account stays as it is until that ends.
#[derive(Debug)]
pub struct Opening {
    journal: Journal,
    moment: Moment,
    checkpoints: Checkpoints,
}

#[derive(Debug)]
pub struct ScriptJob {
    source: GivenScript,
    done: usize,
    keep_going: bool,
    max_rows: Option<u32>,
    /// The wait that is under way, and the account before it, which a limit goes back to.
    waiting: Option<(PlainWait, Account)>,
}

impl RunningJob {
    pub fn account_before_wait(&self) -> Option<&Account> {
        let Self::Script(script) = self else { return None };
        script.waiting.as_ref().map(|(_, before)| before)
    }
}

impl Engine {
    pub(super) fn begin(&mut self, job: views::Job) -> Result<()> {
        self.stop();
        self.job = Some(match job {
            views::Job::Open { saved } => self.opening(&saved)?,
            views::Job::Run { script, keep_going, max_rows, before } => {
                self.account.limits().check_script(&script)?;
                self.account.limits().check_script(&before)?;
                self.branch();
                let document = Document::after(&before, &script, &self.variables);
                RunningJob::Script(Box::new(ScriptJob {
                    source: GivenScript::new(script, document),
                    done: 0,
                    keep_going,
                    max_rows,
                    waiting: None,
                }))
            }
        });
        Ok(())
    }

    pub(super) fn go_on(&mut self, max_events: Option<u32>) -> Result<Slice> {
        match self.job.take() {
            Some(RunningJob::Opening(opening)) => self.go_on_opening(opening, Budget(max_events)),
            Some(RunningJob::Opened(opened)) => {
                self.switch_to(*opened);
                Ok(Slice { finished: true, ..Slice::default() })
            }
            Some(RunningJob::Script(script)) => Ok(self.go_on_running(script, Budget(max_events))),
            None => Err(Diagnostic::rejected("No job is running.")),
        }
    }

    /// Statements that have ended stand. A wait that has not leaves the clock where it got to.
    pub(super) fn stop(&mut self) {
        if let Some(RunningJob::Script(script)) = self.job.take()
            && let Some((_, before)) = script.waiting
        {
            self.cut_journal(&Place::before(self.journal.entries.len(), Start::of(&before)));
        }
    }

    /// Saved work opens under this engine's limits.
    fn opening(&self, saved: &str) -> Result<RunningJob> {
        let limits = self.account.limits();
        let fresh = |journal: &Journal| Account::new(journal.seed, journal.start, limits);
        Ok(match saved::read(saved, limits)? {
            Saved::Journal(journal) => {
                let mut account = fresh(&journal)?;
                let checkpoints = Checkpoints::starting_at(&account, 0);
                let work = limits.work.saturating_mul(WORK_FOR_A_JOURNAL);
                account.set_limits(Limits { work, ..limits });
                let moment = Moment { place: Place::before(0, Start::of(&account)), account };
                RunningJob::Opening(Box::new(Opening { journal, moment, checkpoints }))
            }
            Saved::State(state) => {
                let State { account, journal, origin } = *state;
                let checkpoints = match &origin {
                    Some(origin) => Checkpoints::starting_at(&origin.account, origin.entry),
                    None => Checkpoints::starting_at(&fresh(&journal)?, 0),
                };
                RunningJob::Opened(Box::new(Self {
                    journal,
                    origin,
                    checkpoints,
                    ..Self::on(account)
                }))
            }
        })
    }

    fn go_on_opening(&mut self, mut opening: Box<Opening>, budget: Budget) -> Result<Slice> {
        let Opening { journal, moment, checkpoints } = &mut *opening;
        let mut divergences = vec![];
        let mut replay = Replay {
            entries: &journal.entries,
            checkpoints,
            divergences: &mut divergences,
            limit: None,
            overshot: None,
        };
        let finished = replay.play(moment, Millis::MAX, budget);
        if let Some(limit) = replay.limit {
            return Err(saved::too_large(limit));
        }
        let until = journal.entries.get(moment.place.entry).and_then(|entry| entry.until());
        let until = moment.place.wait.as_ref().map(|wait| wait.until).or(until);
        let slice = Slice {
            finished,
            done: moment.place.entry as u32,
            total: journal.entries.len() as u32,
            waiting: until.map(|until| waiting(moment.place.since.time, &moment.account, until)),
            outcomes: vec![],
            divergences,
        };
        if finished {
            let Opening { journal, mut moment, checkpoints } = *opening;
            moment.account.set_limits(self.account.limits());
            self.switch_to(Self { journal, origin: None, checkpoints, ..Self::on(moment.account) });
        } else {
            self.job = Some(RunningJob::Opening(opening));
        }
        Ok(slice)
    }

    fn go_on_running(&mut self, mut script: Box<ScriptJob>, mut budget: Budget) -> Slice {
        let (mut outcomes, mut failed) = (vec![], false);
        let total = script.source.document.statements().len();
        while script.done < total && !failed {
            let effort = self.account.scheduler().effort();
            let Some(outcome) = self.run_or_wait(&mut script, budget.0) else { break };
            failed = !outcome.ok && !script.keep_going;
            outcomes.push(outcome);
            script.done += 1;
            budget.spend(&self.account, effort);
            if budget.is_spent() {
                break;
            }
        }
        let wait = script.waiting.as_ref().map(|(wait, _)| wait);
        let slice = Slice {
            finished: failed || script.done == total,
            done: script.done as u32,
            total: total as u32,
            waiting: wait.map(|wait| waiting(wait.started, &self.account, wait.until)),
            outcomes,
            divergences: vec![],
        };
        self.job = (!slice.finished).then_some(RunningJob::Script(script));
        slice
    }

    /// `None` if the statement is a wait that has further to go.
    fn run_or_wait(&mut self, script: &mut ScriptJob, budget: Option<u32>) -> Option<Outcome> {
        let text = script.source.document.statement(script.done)?.text;
        let before = self.account.clone();
        let begun = || Some((self.account.begin_wait(SessionId::USER, text)?, before.clone()));
        let answer = match script.waiting.take().or_else(begun) {
            None => {
                let mut answer = self.run_fixing(text, &mut fixes_allowed(self.fixing));
                if answer.rows.is_ok()
                    && answer.query.as_ref().is_some_and(|query| query.is_select())
                {
                    answer.notices.extend(fresh::notice(&before, text));
                }
                answer
            }
            Some((wait, before)) => {
                let answer = self.wait_on(text, &wait, &before, budget);
                script.waiting = answer.is_none().then_some((wait, before));
                answer?
            }
        };
        let ScriptJob { source, done, max_rows, keep_going, .. } = &*script;
        Some(self.outcome_in(source, *done, &answer, *max_rows, !keep_going))
    }

    /// Runs and records a statement. A wait leaves checkpoints on its way.
    pub(super) fn run_recorded(&mut self, text: &str) -> Answer {
        let before = self.account.clone();
        let wait = self.account.begin_wait(SessionId::USER, text);
        if let Some(answer) = wait.and_then(|wait| self.wait_on(text, &wait, &before, None)) {
            return answer;
        }
        let since = Start::of(&before);
        drop(before);
        let answer = self.account.run(SessionId::USER, text);
        if answer.query.is_some() {
            self.record_statement(text, &answer.rows, since);
        }
        answer
    }

    /// `None` if the wait has further to go. Its slices together have the limit of one wait.
    fn wait_on(
        &mut self,
        text: &str,
        wait: &PlainWait,
        before: &Account,
        budget: Option<u32>,
    ) -> Option<Answer> {
        let place = Place::before(self.journal.entries.len(), Start::of(before));
        let partway = Place { wait: Some(wait.clone()), ..place };
        match self.checkpoints.advance(&mut self.account, before, &partway, wait.until, budget) {
            Ok(false) => None,
            Ok(true) => {
                let answer = self.account.end_wait(wait.clone());
                self.record_statement(text, &answer.rows, place.since);
                Some(answer)
            }
            Err(limit) => {
                self.cut_journal(&place);
                Some(Answer::failed(limit))
            }
        }
    }
}

fn waiting(from: Millis, account: &Account, until: Millis) -> views::Waiting {
    views::Waiting { from, now: account.now(), until }
}
