//! Snowflake Scripting: blocks, CALL and EXECUTE IMMEDIATE.
//!
//! A [`Interpreter`] keeps what it has yet to do on a stack of its own, and stops at each SQL statement
//! for its driver to run. So a task can pause between statements while the clock moves, and no
//! depth of calls touches the real stack.

pub mod cursors;
pub mod failure;
pub mod owners_rights;
pub mod routine;
pub mod steps;
pub mod values;

use std::rc::Rc;

use lagline_archive::{As, Shared};
use lagline_diagnostic::{Diagnostic, Notice, Result, Span, units};
use lagline_query::Rows;
use lagline_state::{Session, StatementContext, session::cursor::Cursor};
use lagline_syntax::{
    Parsed, Source,
    ast::{self, Handler, Statement, Step, Word},
};
use serde::{Deserialize, Serialize};

use crate::{
    script::{
        failure::Failure,
        owners_rights::check_owners_rights,
        routine::{Returned, Routine},
        steps::Lap,
        values::Target,
    },
    statement::apply_effects,
};

const MOST_STEPS: u64 = 100_000;
const MOST_STATEMENTS: u64 = 10_000;

/// One statement under way, with all that it calls.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Interpreter {
    /// The next thing to do is last.
    stack: Vec<Frame>,
    outermost: Parsed<Statement>,
    /// Of the step under way, or of the call that led to it from the outermost statement's text.
    place: Span,
    is_in_own_text: bool,
    /// What the latest statement or routine gave.
    #[serde(with = "As::<Shared>")]
    result: Rc<Rows>,
    failure: Option<Failure>,
    #[serde(skip)]
    pub notices: Vec<Notice>,
    pub steps: u64,
    statements: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Frame {
    Step(Parsed<Step>),
    Statement(Parsed<Statement>),
    /// Hands the latest result to the next statement of a `->>` pipe.
    Pipe,
    /// Stores the latest result.
    Keep(Target),
    /// Lies under a FOR that has opened its cursor.
    Close(Word),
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
    /// Run this, and [`Interpreter::receive`] its outcome.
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

impl Interpreter {
    pub fn new(statement: &Parsed<Statement>) -> Self {
        Self {
            stack: vec![Frame::Statement(statement.clone())],
            outermost: statement.clone(),
            place: statement.span,
            is_in_own_text: true,
            result: Rc::default(),
            failure: None,
            notices: vec![],
            steps: 0,
            statements: 0,
        }
    }

    /// Goes on until there is a plain statement to run, or nothing left.
    pub fn proceed(&mut self, cx: &mut StatementContext) -> Turn {
        while let Some(frame) = self.stack.pop() {
            if let Some(failure) = self.failure.take() {
                self.unwind(frame, failure, cx);
                continue;
            }
            let outcome = self.count_step(cx).and_then(|()| self.perform(frame, cx));
            let outcome = match outcome {
                Ok(next) => apply_effects(cx).map(|()| next).map_err(Failure::of_statement),
                Err(failure) => {
                    cx.effects.take_changes();
                    Err(failure)
                }
            };
            self.add_notices(cx.effects.take_notices());
            match outcome {
                Ok(Some(statement)) => return Turn::Run(statement),
                Ok(None) => {}
                Err(failure) => self.fail(failure),
            }
        }
        Turn::Done(self.failure.take().map_or_else(|| Ok(self.result.clone()), |f| Err(f.error)))
    }

    /// Takes the outcome of the statement that [`Turn::Run`] asked for.
    pub fn receive(&mut self, session: &mut Session, ran: &Statement, outcome: Result<Rc<Rows>>) {
        let id = session.query_id(-1).map(|id| id.to_string());
        session.locals.set_status(id, outcome.as_deref().ok(), matches!(ran, Statement::Dml(_)));
        match outcome {
            Ok(rows) => self.result = rows,
            Err(error) => self.fail(Failure::of_statement(error)),
        }
    }

    fn count_step(&mut self, cx: &StatementContext) -> Result<(), Failure> {
        self.steps += 1;
        cx.state.budget().spend(units::SCRIPT_STEP)?;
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
        cx: &mut StatementContext,
    ) -> Result<Option<Parsed<Statement>>, Failure> {
        match frame {
            Frame::Statement(statement) => {
                self.arrive(&statement.source, statement.span);
                let statement = cx.viewer().read(&statement).map_err(Failure::of_statement)?;
                if !is_compound(&statement.ast) {
                    check_owners_rights(cx.viewer(), &statement.ast)
                        .map_err(|error| Failure::of_statement(error.at(statement.span)))?;
                    if cx.session.transaction.is_some() {
                        self.check_scope(&statement.ast)
                            .map_err(|error| Failure::of_statement(error.at(statement.span)))?;
                    }
                    self.statements += 1;
                    return Ok(Some(statement));
                }
                self.open(&statement.ast, cx).map_err(Failure::of_statement)?;
            }
            Frame::Step(step) => {
                self.arrive(&step.source, step.span);
                self.step(&cx.viewer().read(&step)?, cx)?;
            }
            Frame::Pipe => cx.session.pipe.push(self.result.clone()),
            Frame::Keep(target) => target.keep(&self.result, cx).map_err(Failure::of_statement)?,
            Frame::Scope(_) | Frame::Close(_) => discard(frame, cx),
            Frame::Guard(_) | Frame::Handling(_) | Frame::Computed => {}
            Frame::Loop(lap) => self.lap(lap, cx)?,
            Frame::Routine(routine) => self.finish(*routine, Returned::Nothing, cx)?,
        }
        Ok(None)
    }

    fn open(&mut self, statement: &Statement, cx: &mut StatementContext) -> Result<()> {
        match statement {
            Statement::Call { procedure, query } => self.call(procedure, query, cx)?,
            Statement::Script(ast::Script::Block(block)) => self.begin_block(&block.ast, cx)?,
            Statement::Script(ast::Script::Immediate(statement)) => {
                self.push_pipe(std::slice::from_ref(statement));
            }
            Statement::Script(ast::Script::Computed { text, using }) => {
                self.check_depth()?;
                let statements = values::parse_computed(text, cx)?;
                if !using.is_empty() {
                    self.bind(using, cx)?;
                }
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
    fn unwind(&mut self, frame: Frame, failure: Failure, cx: &mut StatementContext) {
        if let Frame::Guard(handlers) = &frame
            && let Some(handler) = handlers.iter().find(|handler| failure.is_caught_by(handler))
        {
            failure.declare(&mut cx.session.locals);
            self.stack.push(Frame::Handling(failure));
            return self.push_steps(&handler.steps, cx);
        }
        discard(frame, cx);
        self.failure = Some(failure);
    }

    fn arrive(&mut self, source: &Rc<Source>, span: Span) {
        self.is_in_own_text = Rc::ptr_eq(source, &self.outermost.source)
            || source.is_rereading_of(&self.outermost.source);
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

    /// Keeps the notices of the step under way. Those about other text point at the call instead.
    pub fn add_notices(&mut self, notices: Vec<Notice>) {
        for mut notice in notices {
            if !self.is_in_own_text {
                notice.span = Some(self.place);
                notice.fixes.clear();
            }
            if !self.notices.contains(&notice) {
                self.notices.push(notice);
            }
        }
    }
}

/// Drops a frame that a jump or a failure passes over.
fn discard(frame: Frame, cx: &mut StatementContext) {
    match frame {
        Frame::Scope(count) => cx.session.locals.truncate(count),
        Frame::Close(cursor) => {
            cx.session.locals.cursor(&cursor).into_iter().for_each(Cursor::close)
        }
        Frame::Routine(routine) => routine.abandon(cx),
        _ => {}
    }
}
