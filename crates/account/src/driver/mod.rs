//! Runs a user's statement to its end, and moves the clock for as long as it waits.

pub mod plain_wait;

use std::rc::Rc;

use lagline_catalog::SessionId;
use lagline_diagnostic::{Cause, Diagnostic, Kind, Notice, Result, WorkBudget};
use lagline_query::{Rows, Work};
use lagline_state::{
    Effects, State, StatementContext, Viewer, context::in_session, query_history::LoggedQuery,
    scheduler::history::Execution, wait::Wait,
};
use lagline_syntax::{Parsed, ast::Statement};
use lagline_views::Millis;

use crate::{
    event_loop::{advance_to, next_event, next_task_event, step},
    refresh::queue::check_effort_since,
    running::{Poll, RunningStatement, WaitingFor, atomically},
    script::{Interpreter, Turn, is_compound},
    statement::{
        finish_unrefreshed,
        log::{Ended, log_statement},
        omissions::blame_omission,
        set_up::with_set_up,
    },
    tasks::Runs,
};

/// How a statement ended.
#[derive(Debug)]
pub struct Answer {
    pub rows: Result<Rc<Rows>>,
    /// With its query id and kind. `None` after an error of kind `limit`, which leaves no trace.
    pub query: Option<Rc<LoggedQuery>>,
    pub notices: Vec<Notice>,
}

impl Answer {
    /// For a statement that a limit has kept from running.
    pub fn failed(error: Diagnostic) -> Self {
        Self { rows: Err(error), query: None, notices: vec![] }
    }
}

pub struct Driver<'a> {
    state: &'a mut State,
    runs: &'a mut Runs,
    session: SessionId,
    effects: Effects,
    /// The latest statement to end.
    query: Option<Rc<LoggedQuery>>,
    /// Waits in a block earn no work, or a loop of them would run for long.
    is_in_block: bool,
    /// A new dynamic table is left without its first refresh.
    pub skips_first_refresh: bool,
    pub breakpoint: Option<Breakpoint>,
}

/// Stops a statement when the clock is about to pass a moment, and keeps the account as it is then.
pub struct Breakpoint {
    pub at: Millis,
    pub reached: Option<(State, Runs)>,
}

impl<'a> Driver<'a> {
    pub fn new(state: &'a mut State, runs: &'a mut Runs, session: SessionId) -> Self {
        Self {
            state,
            runs,
            session,
            effects: Effects::default(),
            query: None,
            is_in_block: false,
            skips_first_refresh: false,
            breakpoint: None,
        }
    }

    /// Runs the text of one statement, which may be a `->>` pipe of several.
    pub fn run(&mut self, text: &str) -> Answer {
        let before = self.snapshot();
        let mut notices = vec![];
        self.state.open_budget(WorkBudget::new(self.state.limits.work));
        let rows = self.parse_and_run(&lagline_syntax::mask_secrets(text), &mut notices);
        self.state.work_done += self.state.close_budget();
        if rows.as_ref().is_err_and(|error| error.kind == Kind::Limit) {
            self.restore(before);
            self.query = None;
        }
        Answer { rows, query: self.query.take(), notices }
    }

    fn parse_and_run(&mut self, text: &str, notices: &mut Vec<Notice>) -> Result<Rc<Rows>> {
        self.state.limits.check_statement(text)?;
        let viewer = Viewer::new(self.state, self.state.session(self.session)?);
        let read = |steps: Vec<_>| steps.iter().map(|step| viewer.read(step)).collect();
        let steps: Vec<_> = match lagline_syntax::parse(text, notices).and_then(read) {
            Ok(steps) => steps,
            Err(error) => return self.end(text, None, self.state.now, Err(error), None),
        };
        let mut outcome = Err(Diagnostic::internal("a statement has no steps"));
        for step in &steps {
            outcome = self.run_step(step);
            notices.extend(self.effects.take_notices());
            let Ok(rows) = &outcome else { break };
            self.in_session(|cx| cx.session.pipe.push(rows.clone()))?;
        }
        self.in_session(|cx| cx.session.pipe.clear())?;
        outcome
    }

    fn run_step(&mut self, step: &Parsed<Statement>) -> Result<Rc<Rows>> {
        let started = self.state.now;
        let mut execution = None;
        let outcome = match is_compound(&step.ast) {
            true => self.run_script(step),
            false => self.run_plain(step, &mut execution).map(Rc::new).or_else(|error| {
                Err(with_set_up(
                    Viewer::new(self.state, self.state.session(self.session)?),
                    error,
                    step,
                ))
            }),
        };
        let viewer = Viewer::new(self.state, self.state.session(self.session)?);
        let outcome = outcome.map_err(|error| blame_omission(viewer, error, step));
        self.end(step.text(), Some(&step.ast), started, outcome, execution)
    }

    /// Each statement in it stands alone, so those before a failure keep their effects.
    fn run_script(&mut self, statement: &Parsed<Statement>) -> Result<Rc<Rows>> {
        let pipe = self.state.session(self.session)?.pipe.clone();
        let effort = self.state.scheduler.effort();
        let mut script = Interpreter::new(statement);
        self.is_in_block = true;
        let outcome = loop {
            let inner = match self.in_session(|cx| script.proceed(cx))? {
                Turn::Run(inner) => inner,
                Turn::Done(outcome) => break outcome,
            };
            let mut outcome = self.run_step(&inner);
            script.add_notices(self.effects.take_notices());
            let limit = self.state.limits.wait_events;
            if self.state.scheduler.effort().saturating_sub(effort) > limit {
                let message =
                    format!("The waits of one block are limited to {limit} events in all.");
                outcome = Err(Diagnostic::limit(message));
            }
            self.in_session(|cx| script.receive(cx.session, &inner.ast, outcome))?;
        };
        self.is_in_block = false;
        self.in_session(|cx| cx.session.pipe = pipe)?;
        self.effects.take_work();
        self.effects.notify_all(&script.notices);
        outcome
    }

    fn run_plain(
        &mut self,
        statement: &Parsed<Statement>,
        execution: &mut Option<Execution>,
    ) -> Result<Rows> {
        let mut running = self.in_session(|cx| RunningStatement::begin(cx, statement)).flatten()?;
        let effort = self.state.scheduler.effort();
        let mut before_work = self.snapshot();
        let outcome = loop {
            let wait = match self.in_session(|cx| running.poll(cx))? {
                Poll::Finished(outcome) => break outcome,
                Poll::Waiting(wait) => wait,
            };
            if let Some(id) = running.new_table().filter(|_| self.skips_first_refresh) {
                break self.in_session(|cx| {
                    atomically(cx, |cx| finish_unrefreshed(cx, &statement.ast, id))
                })?;
            }
            self.wait_for(wait, effort)?;
            if !running.has_worked() {
                before_work = self.snapshot();
            }
        };
        if outcome.is_err() && running.new_table().is_some() {
            // Unless a task has acted meanwhile, nobody has seen the time that it took.
            if self.state.scheduler.task_effort == before_work.0.scheduler.task_effort {
                self.restore(before_work);
            }
            self.effects.clear();
            return outcome;
        }
        let Some(work) = self.effects.take_work() else { return outcome };
        let billed = self.submit(work, execution);
        if billed.is_err() {
            let compute = self.state.compute.clone();
            self.restore(before_work);
            self.state.compute = compute;
            self.effects.clear();
        }
        if let Some(Execution { placement, .. }) = execution {
            self.effects.add_wait(placement.end - self.state.now);
        }
        billed.and(outcome)
    }

    /// Sends a statement's work to the session's warehouse. Fails if it times out there.
    fn submit(&mut self, work: Work, execution: &mut Option<Execution>) -> Result<()> {
        let viewer = Viewer::new(self.state, self.state.session(self.session)?);
        let Some(id) = viewer.session.warehouse.filter(|&id| viewer.catalog.live(id).is_some())
        else {
            return Err(Diagnostic::rejected(
                "No active warehouse selected in the current session.",
            )
            .cause(Cause::NoCurrentWarehouse)
            .help("Select one with USE WAREHOUSE."));
        };
        let job = lagline_compute::WarehouseJob::statement(work, viewer.catalog.data_scale())
            .within(viewer.timeouts());
        let placement = self.state.compute.submit(id.handle(), self.state.now, &job)?;
        *execution = Some(Execution { work, placement });
        placement.timeout().map_or(Ok(()), Err)
    }

    /// Moves the clock to the next moment at which the statement might go on. `effort` is the
    /// scheduler's when it began.
    fn wait_for(&mut self, wait: WaitingFor, effort: u64) -> Result<()> {
        let stuck = || Diagnostic::internal("a statement waits for something that will not happen");
        let until = match wait {
            WaitingFor::NextMillisecond => return self.advance_to(self.state.now + 1),
            WaitingFor::Refresh => {
                let next = next_event(self.state).ok_or_else(stuck)?;
                self.check_breakpoint(next)?;
                step(self.state, self.runs, next);
                return self.state.budget().check();
            }
            WaitingFor::Lock(deadline) => {
                next_task_event(self.state).map_or(deadline, |event| event.min(deadline))
            }
            WaitingFor::Task => next_task_event(self.state).ok_or_else(stuck)?,
        };
        self.advance_to(until)?;
        check_effort_since(self.state, effort)
    }

    /// Lets the statement's millisecond pass, or the time that it takes, and enters it in the history.
    fn end(
        &mut self,
        text: &str,
        ast: Option<&Statement>,
        started: Millis,
        outcome: Result<Rc<Rows>>,
        execution: Option<Execution>,
    ) -> Result<Rc<Rows>> {
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Limit) {
            return outcome;
        }
        self.advance_to(self.state.now.saturating_add(self.effects.take_wait().max(1)))?;
        let ended = Ended { started, outcome, execution };
        self.query = Some(self.in_session(|cx| log_statement(cx, text, ast, &ended))?);
        ended.outcome
    }

    fn advance_to(&mut self, time: Millis) -> Result<()> {
        self.check_breakpoint(time)?;
        let wait = (!self.is_in_block).then_some(Wait { from: self.state.now, to: time });
        advance_to(self.state, self.runs, time, None, wait).map(drop)
    }

    /// Fails once a move of the clock would pass the breakpoint, which ends the statement.
    fn check_breakpoint(&mut self, to: Millis) -> Result<()> {
        let Some(breakpoint) = self.breakpoint.as_mut().filter(|breakpoint| breakpoint.at < to)
        else {
            return Ok(());
        };
        breakpoint.reached.get_or_insert_with(|| (self.state.clone(), self.runs.clone()));
        Err(Diagnostic::limit("The breakpoint has been reached."))
    }

    fn in_session<T>(&mut self, work: impl FnOnce(&mut StatementContext) -> T) -> Result<T> {
        in_session(self.state, self.session, &self.effects, work)
    }

    fn snapshot(&self) -> (State, Runs) {
        (self.state.clone(), self.runs.clone())
    }

    fn restore(&mut self, snapshot: (State, Runs)) {
        (*self.state, *self.runs) = snapshot;
    }
}
