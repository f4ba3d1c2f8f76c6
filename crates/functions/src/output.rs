//! Makes the values that functions return, and keeps them within 16 MB and the nesting limit.

use std::collections::BTreeMap;

use lagline_diagnostic::{Cause, Diagnostic, Limits, Result};
use lagline_value::{Type, Value, as_decimal, integer};

const MAX_BYTES: u64 = Type::MAX_TEXT_LENGTH as u64;

/// What a value may hold in Snowflake.
const SNOWFLAKE_BYTES: u64 = 128 << 20;

/// What each value in an array or object counts for, besides its text.
pub(crate) const ITEM_BYTES: u64 = 8;

/// Refuses a result of this many bytes if it is too large. Call it before allocating.
pub(crate) fn reserve(bytes: u64) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    if bytes <= SNOWFLAKE_BYTES {
        let message = "Result is too long: Lagline's limit for one value is 16 MB.";
        return Err(Diagnostic::limit(message));
    }
    let message =
        format!("Result is too long and would be truncated: a value holds {SNOWFLAKE_BYTES} bytes");
    Err(Diagnostic::rejected(message).cause(Cause::TooLong))
}

pub(crate) fn text(text: impl Into<String>) -> Result<Value> {
    let text = text.into();
    reserve(text.len() as u64)?;
    Ok(Value::Str(text))
}

pub(crate) fn int(n: impl Into<i128>) -> Result<Value> {
    Ok(integer(n))
}

pub(crate) fn count(n: usize) -> Result<Value> {
    int(n as u64)
}

pub(crate) fn float(x: f64) -> Result<Value> {
    Ok(Value::F64(x))
}

pub(crate) fn boolean(flag: bool) -> Result<Value> {
    Ok(Value::Bool(flag))
}

/// Stops at the first item that does not fit, so `items` may be endless.
pub(crate) fn array(items: impl IntoIterator<Item = Value>) -> Result<Value> {
    let mut size = Size::default();
    let items = items.into_iter().map(|item| size.add(&item, 1).map(|()| item));
    let mut items: Vec<_> = items.collect::<Result<_>>()?;
    // The memory limit counts items, not the room that is left for more.
    items.shrink_to_fit();
    Ok(Value::List(items))
}

pub(crate) fn object(fields: BTreeMap<String, Value>) -> Result<Value> {
    let object = Value::Map(fields);
    Size::default().add(&object, 0)?;
    Ok(object)
}

pub(crate) fn too_deep() -> Diagnostic {
    let levels = Limits::NESTING;
    Diagnostic::limit(format!("JSON is nested more than {levels} levels deep, the nesting limit."))
}

/// For an array or object that was put together outside this crate.
pub fn check_nesting(value: &Value) -> Result<()> {
    Size::default().add(value, 0)
}

#[derive(Default)]
struct Size(u64);

impl Size {
    /// Counts a value that is inside `depth` containers.
    fn add(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.0 += ITEM_BYTES;
        match value {
            _ if as_decimal(value).is_some() => {}
            Value::List(_) | Value::Map(_) if depth >= Limits::NESTING => return Err(too_deep()),
            Value::List(items) => items.iter().try_for_each(|item| self.add(item, depth + 1))?,
            Value::Map(fields) => fields.iter().try_for_each(|(key, item)| {
                self.0 += key.len() as u64;
                self.add(item, depth + 1)
            })?,
            Value::Str(text) => self.0 += text.len() as u64,
            Value::Bytea(bytes) => self.0 += bytes.len() as u64,
            _ => {}
        }
        reserve(self.0)
    }
}
