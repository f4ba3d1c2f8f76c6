//! What values count for against the budget of work, when they are read, made or converted.

use std::mem::discriminant;

use lagline_value::{Value, value_bytes};

/// The work for each byte that a function reads or gives, unless its entry says otherwise.
pub(crate) const USUAL_PACE: u64 = 4;

/// The bytes of a text, and about 8 for each item of an array or object. Anything else is 0.
#[inline]
pub fn extent(value: &Value) -> u64 {
    match value {
        Value::Str(text) => text.len() as u64,
        Value::Bytea(bytes) => bytes.len() as u64,
        Value::List(_) | Value::Map(_) => value_bytes(value) / 4,
        _ => 0,
    }
}

/// Allocating and filling a value.
#[inline]
pub fn copying(value: &Value) -> u64 {
    const ALLOCATION: u64 = 50;
    match value {
        Value::Str(_) | Value::Bytea(_) => ALLOCATION + extent(value) / 4,
        Value::List(_) | Value::Map(_) => ALLOCATION + 2 * extent(value),
        _ => 0,
    }
}

/// A comparison ends with the shorter value.
#[inline]
pub fn comparing(a: &Value, b: &Value) -> u64 {
    match (a, b) {
        (Value::Str(_), Value::Str(_)) | (Value::Bytea(_), Value::Bytea(_)) => {
            extent(a).min(extent(b)) / 4
        }
        (Value::List(_), Value::List(_)) | (Value::Map(_), Value::Map(_)) => {
            (extent(a) + extent(b)) / 2
        }
        _ => 0,
    }
}

/// Reading a value from text or writing it as text, beside [`copying`] the result.
#[inline]
pub fn converting(from: &Value, to: &Value) -> u64 {
    const FORMAT: u64 = 50;
    const PACE: u64 = 8;
    if discriminant(from) == discriminant(to) {
        return 0;
    }
    match extent(from) + extent(to) {
        0 => 0,
        bytes => FORMAT + PACE * bytes,
    }
}
