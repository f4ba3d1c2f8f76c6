//! Arithmetic and concatenation. The first arm of each body is the one that runs most.

use lagline_diagnostic::Result;
use lagline_value::{Type, Value};

use super::text::{concat, concat_type};
use crate::{
    binding::{
        Binding,
        Param::{Any, Bytes, Date, Int, Numeric},
        Returns::{By, First},
    },
    call::Args,
    error::division_by_zero,
    function::{Function, scalar},
    number::Shape,
    output::{float, int},
    time::Unit,
};

pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("+(a, b)", &[Any], By(add_type), add).pace(0),
    scalar("-(a, b)", &[Any], By(subtract_type), subtract).pace(0),
    scalar("*(a, b)", &[Numeric], By(|b| numeric_type(b, Shape::product)), multiply).pace(0),
    scalar("/(a, b)", &[Numeric], By(quotient_type), divide).pace(0),
    scalar("%(a, b)", &[Numeric], By(remainder_type), remainder).pace(0),
    scalar("NEGATE(a)", &[Numeric], First, negate).pace(0),
    scalar("||(a, b)", &[Bytes], By(concat_type), concat).pace(0),
];

/// Two NUMBERs follow `rule`; one FLOAT makes everything FLOAT.
fn numeric_type(b: &mut Binding, rule: fn(Shape, Shape) -> Shape) -> Result<Type> {
    match (Shape::of(b.take(0, Numeric)?), Shape::of(b.take(1, Numeric)?)) {
        (Some(left), Some(right)) => Ok(rule(left, right).ty()),
        _ => {
            b.parameters.fill(Type::Float);
            Ok(Type::Float)
        }
    }
}

pub(super) fn quotient_type(b: &mut Binding) -> Result<Type> {
    numeric_type(b, Shape::quotient)
}

pub(super) fn remainder_type(b: &mut Binding) -> Result<Type> {
    numeric_type(b, Shape::union)
}

fn add_type(b: &mut Binding) -> Result<Type> {
    match b.parameters.iter().position(|&ty| ty == Type::Date) {
        Some(date) => b.take(1 - date, Int).map(|_| Type::Date),
        None => numeric_type(b, Shape::sum).map_err(|error| {
            if b.parameters.iter().any(|ty| ty.is_temporal()) {
                return error
                    .help("Use DATEADD, DATEDIFF or an INTERVAL with times and timestamps.");
            }
            error
        }),
    }
}

fn subtract_type(b: &mut Binding) -> Result<Type> {
    match b.parameters[..] {
        [Type::Date | Type::Text { .. } | Type::Null, Type::Date] => b.take(0, Date),
        [Type::Date, Type::Text { .. }] if is_date_literal(b) => b.take(1, Date),
        [_, Type::Date] => Err(b.mismatch()),
        _ => return add_type(b),
    }
    .map(|_| Type::number(9, 0))
}

/// Tells `d - '2026-01-01'` from `d - '7'`.
fn is_date_literal(b: &Binding) -> bool {
    matches!(b.constant(1), Ok(Value::Str(text)) if text.trim().parse::<f64>().is_err())
}

fn scale(a: &Args) -> u8 {
    Shape::of(a.returns()).map_or(0, |shape| shape.scale)
}

fn add(a: &Args) -> Result<Value> {
    match (a.value(0), a.value(1)) {
        (&Value::I64(x), &Value::I64(y)) => int(i128::from(x) + i128::from(y)),
        (Value::F64(x), Value::F64(y)) => float(x + y),
        (Value::Date(_), _) => add_days(a, 0, a.int(1)?),
        (_, Value::Date(_)) => add_days(a, 1, a.int(0)?),
        _ => a.exact(0)?.plus(a.exact(1)?)?.value(),
    }
}

fn add_days(a: &Args, date: usize, days: i64) -> Result<Value> {
    a.moment(date)?.plus(days, Unit::Day)?.value(Type::Date, &a.cx.zone)
}

fn subtract(a: &Args) -> Result<Value> {
    match (a.value(0), a.value(1)) {
        (&Value::I64(x), &Value::I64(y)) => int(i128::from(x) - i128::from(y)),
        (Value::F64(x), Value::F64(y)) => float(x - y),
        (&Value::Date(x), &Value::Date(y)) => int(x.signed_duration_since(y).num_days()),
        (Value::Date(_), _) => add_days(a, 0, -a.int(1)?),
        _ => a.exact(0)?.plus(a.exact(1)?.negated())?.value(),
    }
}

fn multiply(a: &Args) -> Result<Value> {
    match (a.value(0), a.value(1)) {
        (&Value::I64(x), &Value::I64(y)) if let Some(n) = x.checked_mul(y) => Ok(Value::I64(n)),
        (Value::F64(x), Value::F64(y)) => float(x * y),
        _ => a.exact(0)?.times(a.exact(1)?, scale(a))?.value(),
    }
}

pub(super) fn divide(a: &Args) -> Result<Value> {
    match (a.value(0), a.value(1)) {
        (_, Value::F64(0.0)) => Err(division_by_zero()),
        (Value::F64(x), Value::F64(y)) => float(x / y),
        _ => a.exact(0)?.divided_by(a.exact(1)?, scale(a))?.value(),
    }
}

pub(super) fn remainder(a: &Args) -> Result<Value> {
    match (a.value(0), a.value(1)) {
        (&Value::I64(x), &Value::I64(y)) if let Some(n) = x.checked_rem(y) => Ok(Value::I64(n)),
        (_, Value::F64(0.0)) => Err(division_by_zero()),
        (&Value::F64(x), &Value::F64(y)) => float(libm::fmod(x, y)),
        _ => a.exact(0)?.remainder(a.exact(1)?)?.value(),
    }
}

fn negate(a: &Args) -> Result<Value> {
    match a.value(0) {
        Value::F64(x) => float(-x),
        _ => a.exact(0)?.negated().value(),
    }
}
