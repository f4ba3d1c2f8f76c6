//! The `TO_` and `TRY_TO_` functions: casts that can also take a format.

use lagline_diagnostic::{Cause, Diagnostic, Result};
use lagline_value::{Type, Value};

use super::encoding::Encoding;
use crate::{
    Coercion,
    binding::{
        BINARY, BOOLEAN, Binding, DATE, FLOAT, LTZ, NTZ,
        Param::{Any, Int, OnlyText, Text},
        Returns::By,
        TIME, TZ,
    },
    call::Args,
    can_cast,
    cast::{cast, read_moment, since_epoch, type_inside},
    error::{excerpt, null_if_rejected},
    function::{Function, scalar},
    number::{Exact, NumberFormat},
    output::text,
    time::{Moment, TimeFormat},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("TO_CHAR(value [, format])", &[Any, Text], By(|b| target(b, Type::TEXT)), to_char).alias(&["TO_VARCHAR"]).pace(20)
        .doc("Converts to text, in a date, time or number format if one is given.", "TO_CHAR(8150.5, '9,999.00')"),
    scalar("TO_NUMBER(value [, format] [, precision, scale])", &[Any], By(number_type), convert).alias(&["TO_DECIMAL", "TO_NUMERIC"])
        .doc("Converts to a NUMBER, with no decimals unless a scale is given.", "TO_NUMBER('41.567', 6, 2)"),
    scalar("TO_DOUBLE(value [, format])", &[Any, Text], By(|b| target(b, Type::Float)), convert)
        .doc("Converts to FLOAT.", "TO_DOUBLE('1e2')"),
    scalar("TO_BOOLEAN(value)", &[Any], By(|b| target(b, Type::Boolean)), convert)
        .doc("Converts a number, or a word such as `yes` or `off`, to BOOLEAN.", "TO_BOOLEAN('on')"),
    scalar("TO_BINARY(value [, format])", &[Any, Text], By(|b| target(b, Type::BINARY)), convert)
        .doc("Converts text in `HEX` (the default), `BASE64` or `UTF-8` to BINARY.", "TO_BINARY('lag', 'UTF-8')"),
    scalar("TO_DATE(value [, format])", &[Any, Text], By(|b| target(b, Type::Date)), convert)
        .doc("Converts to DATE.", "TO_DATE('09.04.2026', 'DD.MM.YYYY')"),
    scalar("DATE(value [, format])", &[Any, Text], By(date_type), convert)
        .doc("TO_DATE, which also takes an integer that counts from 1970.", "DATE('2026-04-09 07:00')"),
    scalar("TO_TIME(value [, format])", &[Any, Text], By(|b| target(b, Type::TIME)), convert).alias(&["TIME"])
        .doc("Converts to TIME.", "TO_TIME('18:30')"),
    scalar("TO_TIMESTAMP(value [, format_or_scale])", &[Any], By(|b| timestamp_type(b, Type::TIMESTAMP_NTZ)), convert).alias(&["TO_TIMESTAMP_NTZ"])
        .doc("Converts to a wall-clock timestamp; a number is seconds since 1970, or finer with a scale.", "TO_TIMESTAMP(1767571200500, 3)"),
    scalar("TO_TIMESTAMP_LTZ(value [, format_or_scale])", &[Any], By(|b| timestamp_type(b, Type::TIMESTAMP_LTZ)), convert)
        .doc("Converts to an instant, shown in the session's zone.", "TO_TIMESTAMP_LTZ('2026-01-05 10:00 +05:30')"),
    scalar("TO_TIMESTAMP_TZ(value [, format_or_scale])", &[Any], By(|b| timestamp_type(b, Type::TIMESTAMP_TZ)), convert)
        .doc("Converts to an instant that keeps its own offset.", "TO_TIMESTAMP_TZ('2026-01-05 10:00 +05:30')"),

    scalar("TRY_TO_NUMBER(text [, format] [, precision, scale])", &[OnlyText, Any], By(number_type), attempt).alias(&["TRY_TO_DECIMAL", "TRY_TO_NUMERIC"])
        .doc("TO_NUMBER, with NULL for text that it would refuse.", "TRY_TO_NUMBER('n/a')"),
    scalar("TRY_TO_DOUBLE(text [, format])", &[OnlyText, Text], FLOAT, attempt)
        .doc("TO_DOUBLE, with NULL for text that it would refuse.", "TRY_TO_DOUBLE('7.65')"),
    scalar("TRY_TO_BOOLEAN(text)", &[OnlyText], BOOLEAN, attempt)
        .doc("TO_BOOLEAN, with NULL for text that it would refuse.", "TRY_TO_BOOLEAN('maybe')"),
    scalar("TRY_TO_BINARY(text [, format])", &[OnlyText, Text], BINARY, attempt)
        .doc("TO_BINARY, with NULL for text that it would refuse.", "TRY_TO_BINARY('xyz')"),
    scalar("TRY_TO_DATE(text [, format])", &[OnlyText, Text], DATE, attempt)
        .doc("TO_DATE, with NULL for text that it would refuse.", "TRY_TO_DATE('31/12/2026')"),
    scalar("TRY_TO_TIME(text [, format])", &[OnlyText, Text], TIME, attempt)
        .doc("TO_TIME, with NULL for text that it would refuse.", "TRY_TO_TIME('25:00')"),
    scalar("TRY_TO_TIMESTAMP(text [, format])", &[OnlyText, Text], NTZ, attempt).alias(&["TRY_TO_TIMESTAMP_NTZ"])
        .doc("TO_TIMESTAMP, with NULL for text that it would refuse.", "TRY_TO_TIMESTAMP('soon')"),
    scalar("TRY_TO_TIMESTAMP_LTZ(text [, format])", &[OnlyText, Text], LTZ, attempt)
        .doc("TO_TIMESTAMP_LTZ, with NULL for text that it would refuse.", "TRY_TO_TIMESTAMP_LTZ('2026-01-05')"),
    scalar("TRY_TO_TIMESTAMP_TZ(text [, format])", &[OnlyText, Text], TZ, attempt)
        .doc("TO_TIMESTAMP_TZ, with NULL for text that it would refuse.", "TRY_TO_TIMESTAMP_TZ('2026-01-05')"),
];

/// A format describes text: the input's, or for TO_CHAR the output's.
fn target(b: &mut Binding, to: Type) -> Result<Type> {
    let from = b.parameters[0];
    if !can_cast(from, to, Coercion::Explicit) {
        return Err(b.mismatch());
    }
    if b.parameters.get(1).is_some_and(|format| format.is_text()) {
        let formattable = from.is_numeric()
            || from.is_temporal()
            || matches!(from, Type::Binary { .. } | Type::Variant | Type::Null);
        match (to.is_text(), formattable) {
            (true, true) => {}
            (true, false) => return Err(b.mismatch()),
            (false, _) => _ = b.take(0, Text)?,
        }
    }
    Ok(to)
}

fn date_type(b: &mut Binding) -> Result<Type> {
    if matches!(b.parameters[0], Type::Number { scale: 0, .. }) {
        b.take(0, Text)?;
    }
    target(b, Type::Date)
}

fn timestamp_type(b: &mut Binding, to: Type) -> Result<Type> {
    match b.parameters[..] {
        [input, Type::Number { .. }] => {
            b.digits(1, 9)?;
            if !matches!(input, Type::Number { .. }) {
                b.take(0, Int)?;
            }
            Ok(to)
        }
        [Type::Number { .. }, Type::Text { .. }] => b.take(0, Text).map(|_| to),
        [_, _] => b.take(1, Text).and_then(|_| target(b, to)),
        _ => target(b, to),
    }
}

fn number_type(b: &mut Binding) -> Result<Type> {
    let first = if b.parameters.get(1).is_some_and(|format| format.is_text()) { 2 } else { 1 };
    let digits = |i, most, default| if i < b.args.len() { b.digits(i, most) } else { Ok(default) };
    let precision = digits(first, Type::MAX_PRECISION, Type::MAX_PRECISION)?;
    let scale = digits(first + 1, precision.min(37), 0)?;
    if precision == 0 || b.args.len() > first + 2 {
        return Err(b.mismatch());
    }
    target(b, Type::number(precision, scale))
}

fn attempt(a: &Args) -> Result<Value> {
    null_if_rejected(convert(a))
}

fn convert(a: &Args) -> Result<Value> {
    let (to, zone) = (a.returns(), &a.cx.zone);
    match (a.value(1), to) {
        (Value::Str(format), Type::Binary { .. }) => {
            Encoding::named(format)?.decode(a.text(0)?).map(Value::Bytea)
        }
        (Value::Str(format), _) if to.is_temporal() => {
            read_moment(a.text(0)?, format, to, a.cx)?.value(to, zone)
        }
        (Value::Str(format), _) if !NumberFormat::is_automatic(format) => {
            let input = a.text(0)?;
            a.spend_on(input.len(), 10 * format.len())?;
            let plain = NumberFormat::read(format, input)?.ok_or_else(|| {
                let (input, format) = (excerpt(input), excerpt(format));
                let message = format!("Can't parse '{input}' as number with format '{format}'");
                Diagnostic::rejected(message).cause(Cause::NumberFormat)
            })?;
            cast(&Value::Str(plain), Type::TEXT, to, a.cx)
        }
        (Value::I64(_), Type::Timestamp { .. }) => {
            let count = a.exact(0)?;
            let seconds = Exact { scale: count.scale + a.size(1)?.min(9) as u8, ..count };
            since_epoch(seconds, to, zone)?.value(to, zone)
        }
        _ => cast(a.value(0), a.ty(0), to, a.cx),
    }
}

fn to_char(a: &Args) -> Result<Value> {
    let (value, format) = (a.value(0), a.text_or(1, "AUTO")?);
    let ty = if a.ty(0) == Type::Variant { type_inside(value) } else { a.ty(0) };
    match value {
        _ if format.eq_ignore_ascii_case("AUTO") => cast(value, a.ty(0), Type::TEXT, a.cx),
        Value::Bytea(bytes) => Encoding::named(format)?.encode(bytes).and_then(text),
        _ if ty.is_temporal() => text(TimeFormat(format).print(Moment::of(value, ty, &a.cx.zone)?)),
        _ if ty.is_numeric() && !NumberFormat::is_automatic(format) => {
            text(NumberFormat::new(format)?.print(value))
        }
        _ => cast(value, a.ty(0), Type::TEXT, a.cx),
    }
}
