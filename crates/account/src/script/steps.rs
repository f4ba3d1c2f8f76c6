//! What each step of a block does: variables, branches, loops and jumps.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::{Coercion, can_cast, cast};
use lagline_query::{Datum, Rows, Runtime};
use lagline_syntax::{
    Parsed,
    ast::{Block, Loop, Scalar, Statement, Step, Word},
};
use lagline_value::{Type, Value, as_integer, integer};

use crate::{
    account::Account,
    scope::Scope,
    script::{Failure, Frame, Script, discard},
};

/// A loop between two of its rounds.
#[derive(Debug, Clone)]
pub struct Lap {
    step: Parsed<Step>,
    is_first: bool,
    /// The values that a FOR has yet to count.
    remaining: std::ops::RangeInclusive<i128>,
}

impl Script {
    pub(super) fn step(
        &mut self,
        step: &Parsed<Step>,
        account: &mut Account,
    ) -> Result<(), Failure> {
        match &*step.ast {
            Step::Sql(statements) => {
                account.session.pipe.clear();
                self.push_pipe(statements);
            }
            Step::SelectInto { query, variables } => {
                let ast = Rc::new(Statement::Query(query.clone()));
                let select = Parsed { source: query.source.clone(), span: query.span, ast };
                self.stack.extend([Frame::Into(variables.clone()), Frame::Statement(select)]);
            }
            Step::Let { name, ty, value } => {
                let datum = value.as_ref().map_or(Ok(NULL), |value| evaluate(value, account))?;
                let ty = ty.unwrap_or_else(|| inferred(datum.ty));
                let value = coerce(&datum, ty, account)?;
                account.session.locals.declare(&name.text, value, ty);
            }
            Step::DeclareException { name, code, message } => {
                account.session.locals.declare_exception(&name.text, *code, message);
            }
            Step::Assign { name, value } => assign(name, &evaluate(value, account)?, account)?,
            Step::If { branches, otherwise } => {
                let mut chosen = otherwise;
                for (condition, steps) in branches {
                    if holds(condition, account)? {
                        chosen = steps;
                        break;
                    }
                }
                self.push_steps(chosen, account);
            }
            Step::Loop { kind, .. } => {
                let remaining = match kind {
                    Loop::For { low, high, .. } => bound(low, account)?..=bound(high, account)?,
                    _ => 0..=0,
                };
                self.stack.push(Frame::Loop(Lap { step: step.clone(), is_first: true, remaining }));
            }
            Step::Break(label) => drop(self.leave_round(label.as_ref(), account)),
            Step::Continue(label) => {
                let lap = self.leave_round(label.as_ref(), account);
                self.stack.extend(lap);
            }
            Step::Return(value) => {
                let value = value.as_ref().map(|value| evaluate(value, account)).transpose()?;
                let is_routine = |frame: &Frame| matches!(frame, Frame::Routine(_));
                if let Some(Frame::Routine(routine)) = self.pop_until(is_routine, account) {
                    self.finish(*routine, value, account)?;
                }
            }
            Step::Raise(Some(name)) => {
                let (code, message) = account.session.locals.exception(name)?;
                return Err(Failure::raised(&name.text, code, message));
            }
            Step::Raise(None) => {
                self.failure = self.stack.iter().rev().find_map(|frame| match frame {
                    Frame::Handling(failure) => Some(failure.clone()),
                    _ => None,
                });
            }
            Step::Block(block) => self.push_block(block, account),
            Step::Null => {}
        }
        Ok(())
    }

    pub(super) fn push_block(&mut self, block: &Block, account: &Account) {
        self.stack.push(Frame::Scope(account.session.locals.count()));
        self.stack.push(Frame::Guard(block.handlers.clone()));
        self.stack.extend(block.steps.iter().rev().cloned().map(Frame::Step));
        self.stack.extend(block.declarations.iter().rev().cloned().map(Frame::Step));
    }

    /// What they declare ends with them.
    pub(super) fn push_steps(&mut self, steps: &[Parsed<Step>], account: &Account) {
        self.stack.push(Frame::Scope(account.session.locals.count()));
        self.stack.extend(steps.iter().rev().cloned().map(Frame::Step));
    }

    /// Starts a loop's next round, if it has one.
    pub(super) fn lap(&mut self, mut lap: Lap, account: &mut Account) -> Result<()> {
        let step = lap.step.clone();
        let Step::Loop { kind, steps, .. } = &*step.ast else { return Ok(()) };
        self.arrive(&step.source, step.span);
        let mut count = None;
        let goes_on = match kind {
            Loop::Forever => true,
            Loop::While(condition) => holds(condition, account)?,
            Loop::Until(condition) => lap.is_first || !holds(condition, account)?,
            Loop::For { counter, reverse, .. } => {
                let next = if *reverse { lap.remaining.next_back() } else { lap.remaining.next() };
                count = next.map(|next| (counter, next));
                count.is_some()
            }
        };
        if goes_on {
            self.stack.push(Frame::Loop(Lap { is_first: false, ..lap }));
            self.push_steps(steps, account);
        }
        if let Some((counter, next)) = count {
            account.session.locals.declare(&counter.text, integer(next), Type::INTEGER);
        }
        Ok(())
    }

    /// Takes off the innermost loop, or the one with `label`, and all above it.
    fn leave_round(&mut self, label: Option<&Word>, account: &mut Account) -> Option<Frame> {
        let is_meant = |frame: &Frame| {
            let Frame::Loop(lap) = frame else { return false };
            let Step::Loop { label: own, .. } = &*lap.step.ast else { return false };
            label.is_none_or(|label| own.as_ref().is_some_and(|own| own.text == label.text))
        };
        self.pop_until(is_meant, account)
    }

    fn pop_until(
        &mut self,
        is_it: impl Fn(&Frame) -> bool,
        account: &mut Account,
    ) -> Option<Frame> {
        while let Some(frame) = self.stack.pop_if(|frame| !is_it(frame)) {
            discard(frame, account);
        }
        self.stack.pop()
    }
}

pub const NULL: Datum = Datum { value: Value::Null, ty: Type::TEXT };

fn evaluate(expression: &Scalar, account: &mut Account) -> Result<Datum> {
    account.session.locals.in_expression = true;
    let rows = account.query(expression);
    account.session.locals.in_expression = false;
    Ok(cell(&rows?, 0))
}

/// Of the first row, or NULL if there is none.
pub fn cell(rows: &Rows, column: usize) -> Datum {
    let value = rows.rows.first().and_then(|row| row.get(column)).cloned().unwrap_or(Value::Null);
    Datum { value, ty: rows.columns.get(column).map_or(Type::TEXT, |column| column.ty) }
}

/// Scripting converts wherever an explicit cast could.
pub fn coerce(datum: &Datum, to: Type, account: &Account) -> Result<Value> {
    if matches!(datum.value, Value::Null) {
        return Ok(Value::Null);
    }
    if !can_cast(datum.ty, to, Coercion::Explicit) {
        let message = format!("A value of type {} cannot be converted to {to}.", datum.ty);
        return Err(Diagnostic::compilation(message));
    }
    cast(&datum.value, datum.ty, to, Scope::of_session(account).context())
}

/// The type of a variable that is declared by its first value: wide enough for later ones.
fn inferred(ty: Type) -> Type {
    match ty {
        Type::Number { scale: 0, .. } => Type::INTEGER,
        Type::Number { .. } => Type::Float,
        Type::Text { .. } | Type::Null => Type::TEXT,
        other => other,
    }
}

fn holds(condition: &Scalar, account: &mut Account) -> Result<bool> {
    let datum = evaluate(condition, account)?;
    Ok(matches!(coerce(&datum, Type::Boolean, account)?, Value::Bool(true)))
}

fn bound(expression: &Scalar, account: &mut Account) -> Result<i128> {
    let datum = evaluate(expression, account)?;
    as_integer(&coerce(&datum, Type::INTEGER, account)?).ok_or_else(|| {
        Diagnostic::rejected("The bounds of FOR cannot be NULL.").at(expression.span)
    })
}

fn assign(name: &Word, datum: &Datum, account: &mut Account) -> Result<()> {
    let value = coerce(datum, account.session.locals.type_of(name)?, account)?;
    account.session.locals.assign(&name.text, value);
    Ok(())
}

/// The INTO of a SELECT.
pub fn store(result: &Rows, variables: &[Word], account: &mut Account) -> Result<()> {
    let (rows, columns) = (result.rows.len(), result.columns.len());
    if columns != variables.len() {
        return Err(Diagnostic::compilation("SELECT INTO needs one variable for each column."));
    }
    if rows > 1 {
        return Err(Diagnostic::rejected(format!(
            "A SELECT INTO statement expects exactly 1 returned row, but got {rows}."
        )));
    }
    variables.iter().enumerate().try_for_each(|(i, name)| assign(name, &cell(result, i), account))
}

/// The statement that EXECUTE IMMEDIATE finds in the value of `expression`.
pub fn parse_computed(
    expression: &Scalar,
    account: &mut Account,
) -> Result<Vec<Parsed<Statement>>> {
    let Value::Str(text) = evaluate(expression, account)?.value else {
        return Err(Diagnostic::compilation("EXECUTE IMMEDIATE needs text.").at(expression.span));
    };
    account.check_statement_size(&text)?;
    let mut pieces = lagline_syntax::split(&text);
    let (Some(piece), None) = (pieces.next(), pieces.next()) else {
        let message = "EXECUTE IMMEDIATE takes exactly one statement or block.";
        return Err(Diagnostic::compilation(message).at(expression.span));
    };
    let mut notices = vec![];
    let parsed = lagline_syntax::parse(piece.text, &mut notices);
    for mut notice in notices {
        (notice.span, notice.fixes) = (Some(expression.span), vec![]);
        account.notify(notice);
    }
    parsed.map_err(|error| error.relocated(expression.span))
}
