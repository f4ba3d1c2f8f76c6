//! Snowflake Scripting: blocks, CALL and EXECUTE IMMEDIATE.
//!
//! A [`Script`] keeps what it has yet to do on a stack of its own, and stops at each SQL statement
//! for its driver to run. So a task can pause between statements while the clock moves, and no
//! depth of calls touches the real stack.

mod driver;
mod failure;
mod locals;
mod routine;
mod steps;

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_query::Rows;
use lagline_syntax::{
    Parsed, Source,
    ast::{self, Handler, Statement, Step, Word},
};

pub use self::locals::Locals;
use self::{failure::Failure, routine::Routine, steps::Lap};
use crate::account::Account;

const MOST_STEPS: u64 = 100_000;
const MOST_STATEMENTS: u64 = 10_000;

/// One statement under way, with all that it calls.
#[derive(Debug, Clone)]
pub struct Script {
    /// The next thing to do is last.
    stack: Vec<Frame>,
    outermost: Parsed<Statement>,
    /// Of the step under way, or of the call that led to it from the outermost statement's text.
    place: Span,
    is_in_own_text: bool,
    /// What the latest statement or routine gave.
    result: Rc<Rows>,
    failure: Option<Failure>,
    pub steps: u64,
    statements: u64,
}

#[derive(Debug, Clone)]
enum Frame {
    Step(Parsed<Step>),
    Statement(Parsed<Statement>),
    /// Hands the latest result to the next statement of a `->>` pipe.
    Pipe,
    /// Stores the latest result's row.
    Into(Vec<Word>),
    /// Ends a scope, leaving so many locals.
    Scope(usize),
    /// Catches what fails above it.
    Guard(Vec<Handler>),
    /// Lies under a running handler, for a bare RAISE.
    Handling(Failure),
    Loop(Lap),
    /// Lies under text that EXECUTE IMMEDIATE computed, which can call itself as a routine can.
    Computed,
    Routine(Box<Routine>),
}

pub enum Turn {
    /// Run this, and [`Script::receive`] its outcome.
    Run(Parsed<Statement>),
    Done(Result<Rc<Rows>>),
}

/// Whether running `statement` means running others.
pub fn is_compound(statement: &Statement) -> bool {
    match statement {
        Statement::Call { procedure, .. } => !procedure.last().starts_with("SYSTEM$"),
        other => matches!(other, Statement::Script(_)),
    }
}

impl Script {
    pub fn new(statement: &Parsed<Statement>) -> Self {
        Self {
            stack: vec![Frame::Statement(statement.clone())],
            outermost: statement.clone(),
            place: statement.span,
            is_in_own_text: true,
            result: Rc::default(),
            failure: None,
            steps: 0,
            statements: 0,
        }
    }

    /// Goes on until there is a plain statement to run, or nothing left.
    pub fn proceed(&mut self, account: &mut Account) -> Turn {
        while let Some(frame) = self.stack.pop() {
            if let Some(failure) = self.failure.take() {
                self.unwind(frame, failure, account);
                continue;
            }
            let notices = account.notices.get_mut().len();
            let outcome = self.count_step().and_then(|()| self.perform(frame, account));
            self.place_notices(account, notices);
            match outcome {
                Ok(Some(statement)) => return Turn::Run(statement),
                Ok(None) => {}
                Err(failure) => self.fail(failure),
            }
        }
        Turn::Done(self.failure.take().map_or_else(|| Ok(self.result.clone()), |f| Err(f.error)))
    }

    pub fn receive(&mut self, account: &mut Account, ran: &Statement, outcome: Result<Rc<Rows>>) {
        let id = account.session.past.id(-1).map(|id| id.to_string());
        let modified = outcome.as_deref().ok().filter(|_| matches!(ran, Statement::Dml(_)));
        account.session.locals.set_status(id, modified);
        match outcome {
            Ok(rows) => self.result = rows,
            Err(error) => self.fail(Failure::of_statement(error)),
        }
    }

    fn count_step(&mut self) -> Result<(), Failure> {
        self.steps += 1;
        if self.steps <= MOST_STEPS && self.statements <= MOST_STATEMENTS {
            return Ok(());
        }
        let message = format!(
            "A block or procedure is limited to {MOST_STEPS} steps and {MOST_STATEMENTS} SQL \
             statements."
        );
        Err(Diagnostic::limit(message).help("Look for a loop that never ends.").into())
    }

    fn perform(
        &mut self,
        frame: Frame,
        account: &mut Account,
    ) -> Result<Option<Parsed<Statement>>, Failure> {
        match frame {
            Frame::Statement(statement) => {
                self.arrive(&statement.source, statement.span);
                if !is_compound(&statement.ast) {
                    self.statements += 1;
                    return Ok(Some(statement));
                }
                self.open(&statement.ast, account).map_err(Failure::of_statement)?;
            }
            Frame::Step(step) => {
                self.arrive(&step.source, step.span);
                self.step(&step, account)?;
            }
            Frame::Pipe => account.session.pipe.push(self.result.clone()),
            Frame::Into(variables) => {
                steps::store(&self.result, &variables, account).map_err(Failure::of_statement)?;
            }
            Frame::Scope(count) => account.session.locals.truncate(count),
            Frame::Guard(_) | Frame::Handling(_) | Frame::Computed => {}
            Frame::Loop(lap) => self.lap(lap, account)?,
            Frame::Routine(routine) => self.finish(*routine, None, account)?,
        }
        Ok(None)
    }

    fn open(&mut self, statement: &Statement, account: &mut Account) -> Result<()> {
        match statement {
            Statement::Call { procedure, query } => self.call(procedure, query, account)?,
            Statement::Script(ast::Script::Block(block)) => {
                self.begin_block(&block.ast, account)?
            }
            Statement::Script(ast::Script::Immediate(statement)) => {
                self.push_pipe(std::slice::from_ref(statement));
            }
            Statement::Script(ast::Script::Computed(text)) => {
                self.check_depth()?;
                let statements = steps::parse_computed(text, account)?;
                self.stack.push(Frame::Computed);
                self.push_pipe(&statements);
            }
            _ => return Err(Diagnostic::internal("a plain statement was opened as a script")),
        }
        Ok(())
    }

    fn push_pipe(&mut self, statements: &[Parsed<Statement>]) {
        for (i, statement) in statements.iter().enumerate().rev() {
            self.stack.push(Frame::Statement(statement.clone()));
            self.stack.extend((i > 0).then_some(Frame::Pipe));
        }
    }

    /// Takes one frame off for a failure, which goes on unless that frame catches it.
    fn unwind(&mut self, frame: Frame, failure: Failure, account: &mut Account) {
        if let Frame::Guard(handlers) = &frame
            && let Some(handler) = handlers.iter().find(|handler| failure.is_caught_by(handler))
        {
            failure.declare(&mut account.session.locals);
            self.stack.push(Frame::Handling(failure));
            return self.push_steps(&handler.steps, account);
        }
        discard(frame, account);
        self.failure = Some(failure);
    }

    fn arrive(&mut self, source: &Rc<Source>, span: Span) {
        self.is_in_own_text = Rc::ptr_eq(source, &self.outermost.source);
        if self.is_in_own_text {
            self.place = span;
        }
    }

    /// Once anything has run, an error loses its fixes: trying again would repeat what was done.
    fn fail(&mut self, mut failure: Failure) {
        if self.steps == 1 && self.stack.is_empty() {
            self.failure = Some(failure);
            return;
        }
        let span = failure.error.span.filter(|_| self.is_in_own_text).unwrap_or(self.place);
        failure.error = failure.error.relocated(span);
        self.failure = Some(failure);
    }

    /// Has the notices after the first `known` point at the call, if they are about other text.
    fn place_notices(&self, account: &mut Account, known: usize) {
        for notice in account.notices.get_mut().iter_mut().skip(known) {
            if !self.is_in_own_text {
                (notice.span, notice.fixes) = (Some(self.place), vec![]);
            }
        }
    }
}

/// Drops a frame that a jump or a failure passes over.
fn discard(frame: Frame, account: &mut Account) {
    match frame {
        Frame::Scope(count) => account.session.locals.truncate(count),
        Frame::Routine(routine) => routine.abandon(account),
        _ => {}
    }
}
