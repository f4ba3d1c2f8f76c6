//! Objects.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{JSON_NULL, Type, Value};

use super::text::strings;
use crate::{
    binding::{
        ARRAY, Binding, OBJECT,
        Param::{Any, Array, Bool, Item, Object, Text},
        Returns::By,
    },
    call::Args,
    error::{duplicate_key, invalid_parameter},
    function::{Function, scalar},
    json::{is_any_null, to_json},
    output::object,
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("OBJECT_CONSTRUCT([key, value, ...])", &[Item], By(pairs_type), |a| from_pairs(pairs(a).filter(|(_, v)| !v.is_null()))).sees_nulls()
        .doc("An object of the pairs that have no NULL, or with `*` of the row; also written `{'k': v}`.", "OBJECT_CONSTRUCT('a', 1, 'b', NULL)"),
    scalar("OBJECT_CONSTRUCT_KEEP_NULL([key, value, ...])", &[Item], By(pairs_type), |a| from_pairs(pairs(a))).sees_nulls()
        .doc("The same, keeping a NULL value as JSON null.", "OBJECT_CONSTRUCT_KEEP_NULL('b', NULL)"),
    scalar("ARRAYS_TO_OBJECT(keys, values)", &[Array], OBJECT, from_arrays).pace(12)
        .doc("Pairs an array of keys with an array of values.", "ARRAYS_TO_OBJECT(['a'], [1])"),
    scalar("OBJECT_INSERT(object, key, value [, update])", &[Object, Text, Item, Bool], OBJECT, insert).sees_nulls()
        .doc("Adds a field; replacing one needs `update` TRUE.", "OBJECT_INSERT({'a': 1}, 'a', 5, TRUE)"),
    scalar("OBJECT_DELETE(object, key [, ...])", &[Object, Text], OBJECT, |a| select(a, false)).sees_nulls()
        .doc("Without the named fields.", "OBJECT_DELETE({'a': 1, 'b': 2}, 'a')"),
    scalar("OBJECT_PICK(object, key [, ...])", &[Object, Any], By(pick_type), |a| select(a, true)).sees_nulls()
        .doc("Only the named fields, given one by one or as an array.", "OBJECT_PICK({'a': 1, 'b': 2}, 'a')"),
    scalar("OBJECT_KEYS(object)", &[Object], ARRAY, |a| strings(a.object(0)?.keys().map(String::as_str)))
        .doc("The keys, as an array.", "OBJECT_KEYS({'b': 1, 'a': 2})"),
];

fn pairs_type(b: &mut Binding) -> Result<Type> {
    let is_key = |ty: Type| ty.is_text() || matches!(ty, Type::Variant | Type::Null);
    if !b.args.chunks(2).all(|pair| matches!(pair, [key, _] if is_key(key.ty))) {
        return Err(b.mismatch().help("Give keys and values in turn, with a string for each key."));
    }
    Ok(Type::Object)
}

fn pairs<'a>(a: &Args<'a>) -> impl Iterator<Item = (&'a Value, &'a Value)> + use<'a> {
    a.values.chunks_exact(2).map(|pair| (pair[0], pair[1]))
}

/// A pair without a key is left out, and a NULL value becomes JSON null.
pub(crate) fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Result<Value> {
    let mut fields = BTreeMap::new();
    for (key, value) in pairs.filter(|(key, _)| !is_any_null(key)) {
        let Value::Str(key) = key else {
            return Err(invalid_parameter(to_json(key), "an object's key must be a string"));
        };
        let value = if value.is_null() { JSON_NULL } else { value.clone() };
        if fields.insert(key.clone(), value).is_some() {
            return Err(duplicate_key(key));
        }
    }
    object(fields)
}

fn from_arrays(a: &Args) -> Result<Value> {
    let (keys, values) = (a.array(0)?, a.array(1)?);
    if keys.len() != values.len() {
        return Err(Diagnostic::rejected("The key array and the value array differ in length"));
    }
    from_pairs(keys.iter().zip(values))
}

fn insert(a: &Args) -> Result<Value> {
    let Ok(mut fields) = a.object(0).cloned() else { return Ok(Value::Null) };
    if let Value::Str(key) = a.value(1) {
        let old = match a.value(2) {
            Value::Null => fields.remove(key),
            value => fields.insert(key.clone(), value.clone()),
        };
        if old.is_some() && a.flag(3) != Some(true) {
            return Err(duplicate_key(key).help("Pass TRUE as a fourth argument to replace it."));
        }
    }
    object(fields)
}

fn pick_type(b: &mut Binding) -> Result<Type> {
    if !matches!(b.parameters[..], [_, Type::Array | Type::Variant]) {
        (1..b.args.len()).try_for_each(|i| b.take(i, Text).map(drop))?;
    }
    Ok(Type::Object)
}

/// The fields that are, or are not, `named` by the other arguments.
fn select(a: &Args, named: bool) -> Result<Value> {
    let Ok(fields) = a.object(0) else { return Ok(Value::Null) };
    let listed = a.array(1).unwrap_or_default().iter().chain(a.values.iter().copied().skip(1));
    let keys: BTreeSet<_> =
        listed.filter_map(|key| if let Value::Str(key) = key { Some(key) } else { None }).collect();
    let kept = fields.iter().filter(|(key, _)| keys.contains(key) == named);
    Ok(Value::Map(kept.map(|(key, value)| (key.clone(), value.clone())).collect()))
}
