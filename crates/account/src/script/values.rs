//! The values of a script: evaluating expressions, and keeping what statements give.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, units};
use lagline_functions::{Coercion, can_cast, cast};
use lagline_query::{Datum, Rows};
use lagline_state::StatementContext;
use lagline_syntax::{
    Parsed,
    ast::{Scalar, Statement, Word},
};
use lagline_value::{Type, Value, as_integer};
use serde::{Deserialize, Serialize};

use crate::queries::run_query;

/// Where a statement's result goes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Target {
    /// Those of an INTO.
    Variables(Vec<Word>),
    /// A RESULTSET, or a variable.
    Assigned(Word),
    /// The variable that a LET declares.
    Declared(Word, Option<Type>),
    Cursor(Word),
}

impl Target {
    pub fn keep(&self, result: &Rc<Rows>, cx: &mut StatementContext) -> Result<()> {
        match self {
            Self::Variables(variables) => store(result, variables, cx),
            Self::Assigned(name) if let Some(rows) = cx.session.locals.result_set(name) => {
                *rows = Some(result.clone());
                Ok(())
            }
            Self::Assigned(name) => store(result, std::slice::from_ref(name), cx),
            Self::Declared(name, ty) => {
                declare(name, *ty, &Datum { value: Value::Null, ..cell(result, 0) }, cx)?;
                store(result, std::slice::from_ref(name), cx)
            }
            Self::Cursor(name) => cx.session.locals.cursor(name).map(|it| it.open(result.clone())),
        }
    }
}

pub const NULL: Datum = Datum { value: Value::Null, ty: Type::TEXT };

pub fn evaluate(expression: &Scalar, cx: &mut StatementContext) -> Result<Datum> {
    cx.session.locals.in_expression = true;
    let rows = run_query(cx.viewer(), cx.effects, expression);
    cx.session.locals.in_expression = false;
    Ok(cell(&rows?, 0))
}

/// Of the first row, or NULL if there is none.
pub fn cell(rows: &Rows, column: usize) -> Datum {
    let value = rows.rows.first().and_then(|row| row.get(column)).cloned().unwrap_or(Value::Null);
    Datum { value, ty: rows.columns.get(column).map_or(Type::TEXT, |column| column.ty) }
}

/// Scripting converts wherever an explicit cast could.
pub fn coerce(datum: &Datum, to: Type, cx: &StatementContext) -> Result<Value> {
    if matches!(datum.value, Value::Null) {
        return Ok(Value::Null);
    }
    if !can_cast(datum.ty, to, Coercion::Explicit) {
        let message = format!("A value of type {} cannot be converted to {to}.", datum.ty);
        return Err(Diagnostic::compilation(message));
    }
    cast(&datum.value, datum.ty, to, &cx.viewer().context())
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

pub fn holds(condition: &Scalar, cx: &mut StatementContext) -> Result<bool> {
    let datum = evaluate(condition, cx)?;
    Ok(matches!(coerce(&datum, Type::Boolean, cx)?, Value::Bool(true)))
}

pub fn bound(expression: &Scalar, cx: &mut StatementContext) -> Result<i128> {
    let datum = evaluate(expression, cx)?;
    as_integer(&coerce(&datum, Type::INTEGER, cx)?).ok_or_else(|| {
        Diagnostic::rejected("The bounds of FOR cannot be NULL.").at(expression.span)
    })
}

pub fn declare(
    name: &Word,
    ty: Option<Type>,
    datum: &Datum,
    cx: &mut StatementContext,
) -> Result<()> {
    let ty = ty.unwrap_or_else(|| inferred(datum.ty));
    let value = coerce(datum, ty, cx)?;
    cx.session.locals.declare(&name.text, value, ty);
    Ok(())
}

pub fn assign(name: &Word, datum: &Datum, cx: &mut StatementContext) -> Result<()> {
    let value = coerce(datum, cx.session.locals.type_of(name)?, cx)?;
    cx.session.locals.assign(&name.text, value);
    Ok(())
}

/// The INTO of a SELECT.
fn store(result: &Rows, variables: &[Word], cx: &mut StatementContext) -> Result<()> {
    let (rows, columns) = (result.rows.len(), result.columns.len());
    if columns != variables.len() {
        return Err(Diagnostic::compilation("SELECT INTO needs one variable for each column."));
    }
    if rows > 1 {
        return Err(Diagnostic::rejected(format!(
            "A SELECT INTO statement expects exactly 1 returned row, but got {rows}."
        )));
    }
    variables.iter().enumerate().try_for_each(|(i, name)| assign(name, &cell(result, i), cx))
}

/// The statement that EXECUTE IMMEDIATE finds in the value of `expression`.
pub fn parse_computed(
    expression: &Scalar,
    cx: &mut StatementContext,
) -> Result<Vec<Parsed<Statement>>> {
    let Value::Str(text) = evaluate(expression, cx)?.value else {
        return Err(Diagnostic::compilation("EXECUTE IMMEDIATE needs text.").at(expression.span));
    };
    cx.state.limits.check_statement(&text)?;
    cx.state.budget().spend(units::PARSED_BYTE * text.len() as u64)?;
    let text = lagline_syntax::mask_secrets(&text);
    let mut pieces = lagline_syntax::split(&text);
    let (Some(piece), None) = (pieces.next(), pieces.next()) else {
        let message = "EXECUTE IMMEDIATE takes exactly one statement or block.";
        return Err(Diagnostic::compilation(message).at(expression.span));
    };
    let mut notices = vec![];
    let parsed = lagline_syntax::parse(piece.text, &mut notices);
    for mut notice in notices {
        (notice.span, notice.fixes) = (Some(expression.span), vec![]);
        cx.effects.notify(notice);
    }
    parsed.map_err(|error| error.relocated(expression.span))
}
