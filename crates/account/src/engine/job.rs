//! Long work, done in slices so that a caller can show progress and stop it.
//!
//! Invariant: how a job is sliced never alters its result. One job is in hand at a time, and any
//! other change to the account stops it first.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_views::{self as views, Outcome, Slice};

use super::{
    Engine,
    checkpoints::Checkpoints,
    fresh,
    journal::Journal,
    position::{Locator, Mark},
    replay::{Budget, Moment, Place, Replay},
    script::fixes_allowed,
    wait::Wait,
};
use crate::{
    account::Account,
    clock::{END_OF_TIME, Millis},
};

#[derive(Debug)]
pub enum Job {
    Opening(Box<Opening>),
    Script(Box<Script>),
}

/// Saved work that is being replayed. The open account stays as it is until that ends.
#[derive(Debug)]
pub struct Opening {
    journal: Journal,
    moment: Moment,
    checkpoints: Checkpoints,
}

#[derive(Debug)]
pub struct Script {
    text: String,
    statements: Vec<Span>,
    done: usize,
    /// Where the last statement began, so that no slice counts lines from the top.
    mark: Mark,
    keep_going: bool,
    max_rows: Option<u32>,
    /// The statement in hand, and the account before it, which a limit goes back to.
    waiting: Option<(Wait, Account)>,
}

impl Engine {
    pub(super) fn begin(&mut self, job: views::Job) -> Result<()> {
        self.stop();
        self.job = Some(match job {
            views::Job::Open { saved } => Job::Opening(Box::new(self.opening(&saved)?)),
            views::Job::Run { script, keep_going, max_rows } => {
                self.account.check_script_size(&script)?;
                self.branch();
                let statements = lagline_syntax::split(&script)
                    .map(|piece| Span::new(piece.offset, piece.offset + piece.text.len()));
                Job::Script(Box::new(Script {
                    statements: statements.collect(),
                    text: script,
                    done: 0,
                    mark: Mark::START,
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
            Some(Job::Opening(opening)) => Ok(self.go_on_opening(opening, Budget(max_events))),
            Some(Job::Script(script)) => Ok(self.go_on_running(script, Budget(max_events))),
            None => Err(Diagnostic::rejected("No job is in hand.")),
        }
    }

    /// Statements that have ended stand. A wait that has not leaves the clock where it got to.
    pub(super) fn stop(&mut self) {
        if let Some(Job::Script(script)) = self.job.take()
            && let Some((wait, _)) = script.waiting
        {
            self.cut_journal(&Place::before(self.journal.entries.len(), wait.started));
        }
    }

    /// Saved work opens under this engine's limits.
    fn opening(&self, saved: &str) -> Result<Opening> {
        let journal = Journal::read(saved)?;
        if !(0..END_OF_TIME).contains(&journal.start) {
            return Err(Diagnostic::rejected(
                "The saved work is damaged: its start time is out of range.",
            ));
        }
        let account = Account::new(journal.seed()?, journal.start, self.account.limits)?;
        let checkpoints = Checkpoints::starting_at(&account);
        let place = Place::before(0, journal.start);
        Ok(Opening { journal, moment: Moment { account, place }, checkpoints })
    }

    fn go_on_opening(&mut self, mut opening: Box<Opening>, budget: Budget) -> Slice {
        let Opening { journal, moment, checkpoints } = &mut *opening;
        let mut divergences = vec![];
        let mut replay = Replay {
            entries: &journal.entries,
            checkpoints,
            divergences: &mut divergences,
            overshot: None,
        };
        let finished = replay.play(moment, Millis::MAX, budget);
        let until = journal.entries.get(moment.place.entry).and_then(|entry| entry.until());
        let until = moment.place.wait.as_ref().map(|wait| wait.until).or(until);
        let slice = Slice {
            finished,
            done: moment.place.entry as u32,
            total: journal.entries.len() as u32,
            waiting: until.map(|until| waiting(moment.place.since, &moment.account, until)),
            outcomes: vec![],
            divergences,
        };
        if finished {
            let Opening { journal, moment, checkpoints } = *opening;
            self.switch_to(Self { journal, checkpoints, ..Self::on(moment.account) });
        } else {
            self.job = Some(Job::Opening(opening));
        }
        slice
    }

    fn go_on_running(&mut self, mut script: Box<Script>, mut budget: Budget) -> Slice {
        let (mut outcomes, mut failed) = (vec![], false);
        while let Some(&span) = script.statements.get(script.done).filter(|_| !failed) {
            let effort = self.account.scheduler.effort();
            let Some(outcome) = self.run_or_wait(&mut script, span, budget.0) else { break };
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
            finished: failed || script.done == script.statements.len(),
            done: script.done as u32,
            total: script.statements.len() as u32,
            waiting: wait.map(|wait| waiting(wait.started, &self.account, wait.until)),
            outcomes,
            divergences: vec![],
        };
        self.job = (!slice.finished).then_some(Job::Script(script));
        slice
    }

    /// `None` if the statement is a wait that has further to go.
    fn run_or_wait(
        &mut self,
        script: &mut Script,
        span: Span,
        budget: Option<u32>,
    ) -> Option<Outcome> {
        let text = &script.text[span.range()];
        let mut locator = Locator::from(&script.text, script.mark);
        locator.enter(span);
        script.mark = locator.mark();
        let (mut notices, before) = (vec![], self.account.clone());
        let begun = || Some((Wait::begin(&mut self.account, text)?, before.clone()));
        let result = match script.waiting.take().or_else(begun) {
            None => {
                let result = self.run_fixing(text, &mut fixes_allowed(self.fixing), &mut notices);
                notices.extend(result.iter().flat_map(|_| fresh::notice(&before, text)));
                result
            }
            Some((wait, before)) => match self.wait_on(&wait, &before, budget) {
                Ok(false) => {
                    script.waiting = Some((wait, before));
                    return None;
                }
                Ok(true) => {
                    let result = Ok(wait.end(&mut self.account, &mut notices));
                    self.record_statement(text, &result);
                    result
                }
                Err(limit) => {
                    self.account = before;
                    self.cut_journal(&Place::before(self.journal.entries.len(), wait.started));
                    Err(limit)
                }
            },
        };
        let notices = notices.iter().map(|notice| locator.notice(notice)).collect();
        Some(Outcome { notices, ..self.outcome(&result, script.max_rows, &locator) })
    }

    /// Says whether the wait is over. Its slices together have the limit of one wait.
    fn wait_on(&mut self, wait: &Wait, before: &Account, budget: Option<u32>) -> Result<bool> {
        let arrived = wait.go_on(&mut self.account, wait.until, budget)?;
        self.account.check_effort_since(before.scheduler.effort())?;
        if !arrived {
            let place = Place::before(self.journal.entries.len(), wait.started);
            self.checkpoints.offer(&self.account, &Place { wait: Some(wait.clone()), ..place });
        }
        Ok(arrived)
    }
}

fn waiting(from: Millis, account: &Account, until: Millis) -> views::Waiting {
    views::Waiting { from, now: account.now, until }
}
