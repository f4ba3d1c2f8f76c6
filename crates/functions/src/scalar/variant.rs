//! Making variants, looking inside them, and asking what they hold.

use lagline_diagnostic::{Cause, Kind, Result};
use lagline_value::{Type, Value, Zoning, as_array, as_integer, is_json_null};

use crate::{
    binding::{
        ARRAY, BINARY, BOOLEAN, Binding, DATE, FLOAT, INTEGER, LTZ, NTZ, OBJECT,
        Param::{Any, Int, Item, Object, Text, Variant},
        Returns::By,
        TEXT, TIME, TZ, VARIANT,
    },
    call::Args,
    cast::{cast, type_inside},
    error::{invalid_parameter, null_if_rejected},
    function::{Function, scalar},
    json::{Duplicates, follow_path, parse_json_with, shown_json},
    output::{ITEM_BYTES, boolean, reserve, text},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("PARSE_JSON(text [, mode])", &[Text], VARIANT, |a| parse(a, duplicates(a)?)).pace(6)
        .doc("Reads JSON; `''` is NULL, and a duplicate key is an error unless the mode is `'d'`.", "PARSE_JSON('{size: 3}')"),
    scalar("TRY_PARSE_JSON(text [, mode])", &[Text], VARIANT, |a| null_if_rejected(parse(a, duplicates(a)?))).pace(6)
        .doc("Reads JSON, or gives NULL.", "TRY_PARSE_JSON('[1')"),
    scalar("CHECK_JSON(text)", &[Text], TEXT, check_json).pace(12)
        .doc("What is wrong with a JSON text, or NULL if nothing is.", "CHECK_JSON('[1]')"),
    scalar("TO_JSON(variant)", &[Variant], TEXT, |a| text(shown_json(a.value(0), &a.cx.zone, &a.cx.conventions))).pace(6)
        .doc("Writes compact JSON.", "TO_JSON([1, 'a'])"),
    scalar("TO_VARIANT(value)", &[Item], VARIANT, itself).pace(0)
        .doc("Wraps a value; text is not parsed.", "TO_VARIANT('[1]')"),
    scalar("TO_ARRAY(value)", &[Item], ARRAY, unwrapped)
        .doc("An array as it is, and anything else as an array of one.", "TO_ARRAY(7)"),
    scalar("TO_OBJECT(variant)", &[Object], OBJECT, itself)
        .doc("The object in a variant.", "TO_OBJECT(PARSE_JSON('{a: 7}'))"),
    scalar("GET(container, key)", &[Variant, Any], By(get_type), get).pace(0)
        .doc("An object's field or an array's element, or NULL; also written `v[key]`.", "GET([4, 5], 1)"),
    scalar("GET_PATH(variant, path)", &[Variant, Text], VARIANT, get_path).pace(0)
        .doc("Follows a path; also written `v:path`.", "GET_PATH({'a': [4, 5]}, 'a[1]')"),
    scalar("GET_IGNORE_CASE(object, key)", &[Variant, Text], VARIANT, get_ignore_case).pace(1)
        .doc("A field whose name matches in any case, the exact one first.", "GET_IGNORE_CASE({'ok': 1}, 'OK')"),
    scalar("JSON_EXTRACT_PATH_TEXT(json, path)", &[Text], TEXT, extract_path_text).pace(12)
        .doc("Reads JSON and gives what is at a path as text.", "JSON_EXTRACT_PATH_TEXT('{a: [4, 5]}', 'a[1]')"),
    scalar("TYPEOF(variant)", &[Variant], TEXT, |a| text(type_name(a.value(0)))).pace(0)
        .doc("The name of the type inside a variant.", "TYPEOF(PARSE_JSON('4.25'))"),
    scalar("STRIP_NULL_VALUE(variant)", &[Variant], VARIANT, |a| keep_if(a, !is_json_null(a.value(0)))).pace(0)
        .doc("Turns JSON null into SQL NULL.", "STRIP_NULL_VALUE(PARSE_JSON('null'))"),

    scalar("IS_NULL_VALUE(variant)", &[Variant], BOOLEAN, |a| is(a, Type::Null)).doc("Whether it holds JSON null.", "IS_NULL_VALUE(PARSE_JSON('null'))").pace(0),
    scalar("IS_ARRAY(variant)", &[Variant], BOOLEAN, |a| is(a, Type::Array)).doc("Whether it holds an array.", "IS_ARRAY([1])").pace(0),
    scalar("IS_OBJECT(variant)", &[Variant], BOOLEAN, |a| is(a, Type::Object)).doc("Whether it holds an object.", "IS_OBJECT([1])").pace(0),
    scalar("IS_BOOLEAN(variant)", &[Variant], BOOLEAN, |a| is(a, Type::Boolean)).doc("Whether it holds a boolean.", "IS_BOOLEAN(TRUE)").pace(0),
    scalar("IS_INTEGER(variant)", &[Variant], BOOLEAN, |a| is(a, Type::INTEGER)).doc("Whether it holds an integer.", "IS_INTEGER(1.5)").pace(0),
    scalar("IS_DECIMAL(variant)", &[Variant], BOOLEAN, |a| boolean(is_exact(a))).doc("Whether it holds an integer or a decimal.", "IS_DECIMAL(1.5)").pace(0),
    scalar("IS_DOUBLE(variant)", &[Variant], BOOLEAN, |a| boolean(is_number(a))).alias(&["IS_REAL"]).doc("Whether it holds any number.", "IS_DOUBLE(1)").pace(0),
    scalar("IS_VARCHAR(variant)", &[Variant], BOOLEAN, |a| is(a, Type::TEXT)).alias(&["IS_CHAR"]).doc("Whether it holds a string.", "IS_VARCHAR('a'::VARIANT)").pace(0),
    scalar("IS_BINARY(variant)", &[Variant], BOOLEAN, |a| is(a, Type::BINARY)).doc("Whether it holds a BINARY.", "IS_BINARY(1)").pace(0),
    scalar("IS_DATE(variant)", &[Variant], BOOLEAN, |a| is(a, Type::Date)).alias(&["IS_DATE_VALUE"]).doc("Whether it holds a DATE.", "IS_DATE(1)").pace(0),
    scalar("IS_TIME(variant)", &[Variant], BOOLEAN, |a| is(a, Type::TIME)).doc("Whether it holds a TIME.", "IS_TIME(1)").pace(0),
    scalar("IS_TIMESTAMP_NTZ(variant)", &[Variant], BOOLEAN, |a| is(a, Type::TIMESTAMP_NTZ)).doc("Whether it holds a TIMESTAMP_NTZ.", "IS_TIMESTAMP_NTZ(1)").pace(0),
    scalar("IS_TIMESTAMP_LTZ(variant)", &[Variant], BOOLEAN, |a| is(a, Type::TIMESTAMP_LTZ)).doc("Whether it holds a TIMESTAMP_LTZ.", "IS_TIMESTAMP_LTZ(1)").pace(0),
    scalar("IS_TIMESTAMP_TZ(variant)", &[Variant], BOOLEAN, |a| is(a, Type::TIMESTAMP_TZ)).doc("Whether it holds a TIMESTAMP_TZ.", "IS_TIMESTAMP_TZ(1)").pace(0),

    scalar("AS_ARRAY(variant)", &[Variant], ARRAY, only).doc("The array inside, or NULL.", "AS_ARRAY(PARSE_JSON('[1]'))").pace(0),
    scalar("AS_OBJECT(variant)", &[Variant], OBJECT, only).doc("The object inside, or NULL.", "AS_OBJECT(PARSE_JSON('[1]'))").pace(0),
    scalar("AS_BOOLEAN(variant)", &[Variant], BOOLEAN, only).doc("The boolean inside, or NULL.", "AS_BOOLEAN(PARSE_JSON('true'))").pace(0),
    scalar("AS_INTEGER(variant)", &[Variant], INTEGER, only).doc("The integer inside, or NULL; nothing is converted.", "AS_INTEGER('9'::VARIANT)").pace(0),
    scalar("AS_DECIMAL(variant [, precision [, scale]])", &[Variant, Int], By(decimal_type), |a| unwrapped_if(a, is_exact(a))).alias(&["AS_NUMBER"]).pace(0)
        .doc("The integer or decimal inside, or NULL.", "AS_DECIMAL(PARSE_JSON('4.25'), 6, 1)"),
    scalar("AS_DOUBLE(variant)", &[Variant], FLOAT, |a| unwrapped_if(a, is_number(a))).alias(&["AS_REAL"]).doc("The number inside as a FLOAT, or NULL.", "AS_DOUBLE(PARSE_JSON('4.25'))").pace(0),
    scalar("AS_VARCHAR(variant)", &[Variant], TEXT, only).alias(&["AS_CHAR"]).doc("The string inside, or NULL; nothing is converted.", "AS_VARCHAR('a'::VARIANT)").pace(0),
    scalar("AS_BINARY(variant)", &[Variant], BINARY, only).doc("The BINARY inside, or NULL.", "AS_BINARY(1)").pace(0),
    scalar("AS_DATE(variant)", &[Variant], DATE, only).doc("The DATE inside, or NULL.", "AS_DATE(1)").pace(0),
    scalar("AS_TIME(variant)", &[Variant], TIME, only).doc("The TIME inside, or NULL.", "AS_TIME(1)").pace(0),
    scalar("AS_TIMESTAMP_NTZ(variant)", &[Variant], NTZ, only).doc("The TIMESTAMP_NTZ inside, or NULL.", "AS_TIMESTAMP_NTZ(1)").pace(0),
    scalar("AS_TIMESTAMP_LTZ(variant)", &[Variant], LTZ, only).doc("The TIMESTAMP_LTZ inside, or NULL.", "AS_TIMESTAMP_LTZ(1)").pace(0),
    scalar("AS_TIMESTAMP_TZ(variant)", &[Variant], TZ, only).doc("The TIMESTAMP_TZ inside, or NULL.", "AS_TIMESTAMP_TZ(1)").pace(0),
];

/// For a function whose work is done by the cast of its argument.
fn itself(a: &Args) -> Result<Value> {
    Ok(a.value(0).clone())
}

fn keep_if(a: &Args, keep: bool) -> Result<Value> {
    if keep { itself(a) } else { Ok(Value::Null) }
}

fn unwrapped(a: &Args) -> Result<Value> {
    cast(a.value(0), Type::Variant, a.returns(), a.cx)
}

fn unwrapped_if(a: &Args, holds: bool) -> Result<Value> {
    if holds { unwrapped(a) } else { Ok(Value::Null) }
}

fn only(a: &Args) -> Result<Value> {
    unwrapped_if(a, type_inside(a.value(0)) == a.returns())
}

fn is(a: &Args, ty: Type) -> Result<Value> {
    boolean(type_inside(a.value(0)) == ty)
}

fn is_exact(a: &Args) -> bool {
    matches!(type_inside(a.value(0)), Type::Number { .. })
}

fn is_number(a: &Args) -> bool {
    type_inside(a.value(0)).is_numeric()
}

fn decimal_type(b: &mut Binding) -> Result<Type> {
    let most = Type::MAX_PRECISION;
    let precision = if b.args.len() > 1 { b.digits(1, most)?.max(1) } else { most };
    Ok(Type::number(precision, if b.args.len() > 2 { b.digits(2, precision)? } else { 0 }))
}

fn duplicates(a: &Args) -> Result<Duplicates> {
    match a.text_or(1, "s")? {
        "s" => Ok(Duplicates::Refuse),
        "d" => Ok(Duplicates::KeepLast),
        mode => {
            Err(invalid_parameter(mode, "use 's' to refuse duplicate keys or 'd' to allow them"))
        }
    }
}

fn parse(a: &Args, duplicates: Duplicates) -> Result<Value> {
    let json = a.text(0)?;
    // Two bytes of text can be a whole element, so commas bound the result before it is built.
    reserve(json.bytes().filter(|&byte| byte == b',').count() as u64 * ITEM_BYTES)?;
    parse_json_with(json, duplicates)
}

fn check_json(a: &Args) -> Result<Value> {
    let Err(error) = parse(a, Duplicates::Refuse) else { return Ok(Value::Null) };
    match &error.cause {
        Cause::InvalidJson { problem, position: Some(position) } => {
            text(format!("{problem}, pos {position}"))
        }
        _ if error.kind == Kind::Rejected => text(&error.reason),
        _ => Err(error),
    }
}

fn get_type(b: &mut Binding) -> Result<Type> {
    match b.parameters[1] {
        Type::Variant => {}
        key => _ = b.take(1, if key.is_numeric() { Int } else { Text })?,
    }
    Ok(Type::Variant)
}

fn get(a: &Args) -> Result<Value> {
    let found = match (a.value(0), a.value(1)) {
        (Value::Map(fields), Value::Str(key)) => fields.get(key),
        (other, index) => as_array(other)
            .zip(as_integer(index))
            .and_then(|(items, index)| items.get(usize::try_from(index).ok()?)),
    };
    Ok(found.cloned().unwrap_or(Value::Null))
}

fn at_path(variant: &Value, path: &str) -> Result<Value> {
    Ok(follow_path(variant, path)?.cloned().unwrap_or(Value::Null))
}

/// It reads all of the path, but of the variant only what it gives.
fn get_path(a: &Args) -> Result<Value> {
    let path = a.text(1)?;
    a.spend_on(path.len(), 8)?;
    at_path(a.value(0), path)
}

fn get_ignore_case(a: &Args) -> Result<Value> {
    let (Value::Map(fields), key) = (a.value(0), a.text(1)?) else { return Ok(Value::Null) };
    let lower = key.to_lowercase();
    let loosely = || fields.iter().find(|(name, _)| name.to_lowercase() == lower).map(|(_, v)| v);
    Ok(fields.get(key).or_else(loosely).cloned().unwrap_or(Value::Null))
}

fn extract_path_text(a: &Args) -> Result<Value> {
    cast(&at_path(&parse(a, Duplicates::Refuse)?, a.text(1)?)?, Type::Variant, Type::TEXT, a.cx)
}

fn type_name(variant: &Value) -> &'static str {
    match type_inside(variant) {
        Type::Null | Type::Variant => "NULL_VALUE",
        Type::Boolean => "BOOLEAN",
        Type::Number { scale: 0, .. } => "INTEGER",
        Type::Number { .. } => "DECIMAL",
        Type::Float => "DOUBLE",
        Type::Text { .. } => "VARCHAR",
        Type::Binary { .. } => "BINARY",
        Type::Date => "DATE",
        Type::Time { .. } => "TIME",
        Type::Timestamp { zoning: Zoning::Ntz, .. } => "TIMESTAMP_NTZ",
        Type::Timestamp { zoning: Zoning::Ltz, .. } => "TIMESTAMP_LTZ",
        Type::Timestamp { zoning: Zoning::Tz, .. } => "TIMESTAMP_TZ",
        Type::Object => "OBJECT",
        Type::Array => "ARRAY",
    }
}
