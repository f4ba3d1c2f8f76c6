//! Arrays. Positions count from 0, and elements match by SQL's equality, NULL matching NULL.

use std::{cmp::Ordering, collections::BTreeMap, iter::once};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{JSON_NULL, SortOrder, Type, Value, as_array, compare, integer};

use crate::{
    binding::{
        ARRAY, BOOLEAN, COUNT,
        Param::{Array, Bool, Int, Item, Text, Variant},
        TEXT, VARIANT,
    },
    call::{Args, to_size},
    cast::cast,
    error::invalid_parameter,
    function::{Function, scalar},
    json::is_any_null,
    output::{ITEM_BYTES, array, boolean, count, object, reserve, text},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("ARRAY_CONSTRUCT([value, ...])", &[Item], ARRAY, |a| copied(a.values.iter().copied())).sees_nulls()
        .doc("An array of the arguments; also written `[a, b]`.", "ARRAY_CONSTRUCT(1, 'two')"),
    scalar("ARRAY_CONSTRUCT_COMPACT([value, ...])", &[Item], ARRAY, |a| copied(a.values.iter().copied().filter(|v| !v.is_null()))).sees_nulls()
        .doc("An array of the arguments that are not NULL.", "ARRAY_CONSTRUCT_COMPACT(1, NULL, 2)"),
    scalar("ARRAY_GENERATE_RANGE(start, end [, step])", &[Int], ARRAY, generate_range)
        .doc("The integers from `start` up to but excluding `end`.", "ARRAY_GENERATE_RANGE(0, 10, 5)"),
    scalar("ARRAY_REPEAT(value, times)", &[Item, Int], ARRAY, repeat).sees_nulls()
        .doc("A value several times over.", "ARRAY_REPEAT('a', 2)"),
    scalar("ARRAY_SIZE(array)", &[Variant], COUNT, |a| a.array(0).map_or(Ok(Value::Null), |items| count(items.len()))).pace(0)
        .doc("The number of elements, or NULL for what is not an array.", "ARRAY_SIZE([4, 5, 6])"),
    scalar("ARRAY_CONTAINS(variant, array)", &[Variant, Array], BOOLEAN, contains).sees_nulls().pace(1)
        .doc("Whether an element equals the value; a string needs `::VARIANT`.", "ARRAY_CONTAINS(5, [4, 5])"),
    scalar("ARRAY_POSITION(variant, array)", &[Variant, Array], COUNT, |a| position(a).map_or(Ok(Value::Null), count)).sees_nulls().pace(1)
        .doc("Where the value first occurs, or NULL.", "ARRAY_POSITION(5, [4, 5])"),
    scalar("ARRAY_APPEND(array, value)", &[Array, Item], ARRAY, |a| inserted(a, usize::MAX, a.value(1))).sees_nulls()
        .doc("Adds an element at the end.", "ARRAY_APPEND([1], 2)"),
    scalar("ARRAY_PREPEND(array, value)", &[Array, Item], ARRAY, |a| inserted(a, 0, a.value(1))).sees_nulls()
        .doc("Adds an element at the start.", "ARRAY_PREPEND([1], 0)"),
    scalar("ARRAY_INSERT(array, position, value)", &[Array, Int, Item], ARRAY, insert).sees_nulls()
        .doc("Adds an element at a position; a negative one counts from the end.", "ARRAY_INSERT([1, 3], 1, 2)"),
    scalar("ARRAY_CAT(a, b)", &[Array], ARRAY, |a| copied(a.array(0)?.iter().chain(a.array(1)?)))
        .doc("One array after the other.", "ARRAY_CAT([1], [2, 3])"),
    scalar("ARRAY_SLICE(array, from, to)", &[Array, Int], ARRAY, slice).pace(0)
        .doc("The elements from `from` up to but excluding `to`.", "ARRAY_SLICE([10, 20, 30], 0, -1)"),
    scalar("ARRAY_REMOVE(array, variant)", &[Array, Variant], ARRAY, |a| copied(a.array(0)?.iter().filter(|v| compare(v, a.value(1)).is_ne())))
        .doc("Without the elements that equal the value.", "ARRAY_REMOVE([1, 2, 1], 1)"),
    scalar("ARRAY_REMOVE_AT(array, position)", &[Array, Int], ARRAY, remove_at)
        .doc("Without the element at a position.", "ARRAY_REMOVE_AT([1, 2, 3], -1)"),
    scalar("ARRAY_COMPACT(array)", &[Array], ARRAY, |a| copied(present(a)?))
        .doc("Without its nulls of either kind.", "ARRAY_COMPACT([1, NULL, 2])"),
    scalar("ARRAY_FLATTEN(array)", &[Array], ARRAY, flatten)
        .doc("Joins an array of arrays into one.", "ARRAY_FLATTEN([[1], [2, 3]])"),
    scalar("ARRAY_DISTINCT(array)", &[Array], ARRAY, distinct).pace(12)
        .doc("The first of each set of equal elements.", "ARRAY_DISTINCT([2, 1, 2])"),
    scalar("ARRAY_REVERSE(array)", &[Array], ARRAY, |a| copied(a.array(0)?.iter().rev()))
        .doc("The elements backwards.", "ARRAY_REVERSE([1, 2])"),
    scalar("ARRAY_SORT(array [, ascending [, nulls_first]])", &[Array, Bool], ARRAY, sort).pace(12)
        .doc("The elements in order.", "ARRAY_SORT([3, 1, 2], FALSE)"),
    scalar("ARRAY_MIN(array)", &[Array], VARIANT, |a| Ok(elements(a)?.min().map_or(Value::Null, |e| e.0.clone()))).pace(1)
        .doc("The smallest element that is not NULL.", "ARRAY_MIN([3, 1, 2])"),
    scalar("ARRAY_MAX(array)", &[Array], VARIANT, |a| Ok(elements(a)?.max().map_or(Value::Null, |e| e.0.clone()))).pace(1)
        .doc("The largest element that is not NULL.", "ARRAY_MAX([3, 1, 2])"),
    scalar("ARRAY_TO_STRING(array, separator)", &[Array, Text], TEXT, to_string).pace(6)
        .doc("Joins the elements as text.", "ARRAY_TO_STRING(['p', 'q'], '/')"),
    scalar("ARRAY_INTERSECTION(a, b)", &[Array], ARRAY, |a| copied(paired(a, true)?)).pace(12)
        .doc("The elements of `a` that have a partner in `b`, each partner used once.", "ARRAY_INTERSECTION([1, 2], [2, 3])"),
    scalar("ARRAY_EXCEPT(a, b)", &[Array], ARRAY, |a| copied(paired(a, false)?)).pace(12)
        .doc("The elements of `a` that have no partner in `b`, each partner used once.", "ARRAY_EXCEPT([1, 2], [2, 3])"),
    scalar("ARRAYS_OVERLAP(a, b)", &[Array], BOOLEAN, |a| boolean(paired(a, true)?.next().is_some())).pace(12)
        .doc("Whether the arrays share an element.", "ARRAYS_OVERLAP([1, 2], [3])"),
    scalar("ARRAYS_ZIP(array [, ...])", &[Array], ARRAY, zip).pace(12)
        .doc("An object for each position, with each array's element there under `$1`, `$2` and so on.", "ARRAYS_ZIP([4, 5], ['a'])"),
];

/// An element under SQL's order, to be the key of a map.
struct Element<'a>(&'a Value);

impl Ord for Element<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(self.0, other.0)
    }
}

impl PartialOrd for Element<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Element<'_> {}

fn copied<'a>(items: impl IntoIterator<Item = &'a Value>) -> Result<Value> {
    array(items.into_iter().cloned())
}

fn present<'a>(a: &Args<'a>) -> Result<impl Iterator<Item = &'a Value> + use<'a>> {
    Ok(a.array(0)?.iter().filter(|item| !is_any_null(item)))
}

fn elements<'a>(a: &Args<'a>) -> Result<impl Iterator<Item = Element<'a>> + use<'a>> {
    Ok(a.array(0)?.iter().filter(|item| !item.is_null()).map(Element))
}

/// The position in argument `i`, counted from the start. It may lie outside the array.
fn index(a: &Args, i: usize) -> Result<i64> {
    let position = a.int(i)?;
    Ok(if position < 0 { a.array(0)?.len() as i64 + position } else { position })
}

fn generate_range(a: &Args) -> Result<Value> {
    let (start, end) = (a.exact(0)?.units, a.exact(1)?.units);
    let step = if a.has(2) { a.exact(2)?.units } else { 1 };
    if step == 0 {
        return Err(invalid_parameter(step, "the step cannot be zero"));
    }
    let within = |n: &i128| if step > 0 { *n < end } else { *n > end };
    if within(&start) {
        let length = u64::try_from(end.abs_diff(start) / step.unsigned_abs()).unwrap_or(u64::MAX);
        reserve(length.saturating_mul(ITEM_BYTES))?;
    }
    array(
        std::iter::successors(Some(start), |n| n.checked_add(step)).take_while(within).map(integer),
    )
}

fn repeat(a: &Args) -> Result<Value> {
    let Ok(times) = a.size(1) else { return Ok(Value::Null) };
    reserve(times as u64 * ITEM_BYTES)?;
    copied(std::iter::repeat_n(a.value(0), times))
}

fn position(a: &Args) -> Option<usize> {
    a.array(1).ok()?.iter().position(|item| compare(item, a.value(0)).is_eq())
}

/// NULL is found if it is there, and is otherwise unknown.
fn contains(a: &Args) -> Result<Value> {
    match position(a) {
        None if a.value(0).is_null() || a.value(1).is_null() => Ok(Value::Null),
        found => boolean(found.is_some()),
    }
}

fn inserted(a: &Args, at: usize, new: &Value) -> Result<Value> {
    let Ok(items) = a.array(0) else { return Ok(Value::Null) };
    let (before, after) = items.split_at(at.min(items.len()));
    copied(before.iter().chain([new]).chain(after))
}

/// A position outside the array leaves holes between the array and the new element.
fn insert(a: &Args) -> Result<Value> {
    let (Ok(items), Ok(at)) = (a.array(0), index(a, 1)) else { return Ok(Value::Null) };
    let holes = to_size(if at < 0 { -at } else { at - items.len() as i64 });
    reserve(holes as u64 * ITEM_BYTES)?;
    let (new, holes) = (once(a.value(2).clone()), std::iter::repeat_n(Value::Null, holes));
    match usize::try_from(at) {
        Ok(at) if at <= items.len() => inserted(a, at, a.value(2)),
        _ if at < 0 => array(new.chain(holes).chain(items.iter().cloned())),
        _ => array(items.iter().cloned().chain(holes).chain(new)),
    }
}

fn slice(a: &Args) -> Result<Value> {
    copied(a.array(0)?.iter().take(to_size(index(a, 2)?)).skip(to_size(index(a, 1)?)))
}

fn remove_at(a: &Args) -> Result<Value> {
    let at = index(a, 1)?;
    copied((0..).zip(a.array(0)?).filter(|&(i, _)| i != at).map(|(_, item)| item))
}

fn flatten(a: &Args) -> Result<Value> {
    let mut flat = vec![];
    for inner in a.array(0)? {
        match inner {
            _ if let Some(items) = as_array(inner) => flat.extend(items),
            Value::Null => return Ok(Value::Null),
            _ => {
                return Err(Diagnostic::rejected(
                    "Not an array: ARRAY_FLATTEN takes an array of arrays",
                ));
            }
        }
    }
    copied(flat)
}

fn zip(a: &Args) -> Result<Value> {
    let arrays = (0..a.values.len()).map(|i| a.array(i)).collect::<Result<Vec<_>>>()?;
    let longest = arrays.iter().map(|items| items.len()).max().unwrap_or(0);
    if longest == 0 {
        return array([object(BTreeMap::new())?]);
    }
    array((0..longest).map(|i| {
        let element = |items: &[Value]| {
            items.get(i).filter(|item| !item.is_null()).cloned().unwrap_or(JSON_NULL)
        };
        Value::Map((1..).zip(&arrays).map(|(n, items)| (format!("${n}"), element(items))).collect())
    }))
}

fn distinct(a: &Args) -> Result<Value> {
    let mut seen = BTreeMap::new();
    copied(a.array(0)?.iter().filter(|item| seen.insert(Element(item), ()).is_none()))
}

fn sort(a: &Args) -> Result<Value> {
    let order = SortOrder::new(a.flag(1) == Some(false), a.flag(2));
    let mut items = a.array(0)?.to_vec();
    items.sort_by(|a, b| order.compare(a, b));
    Ok(Value::List(items))
}

fn to_string(a: &Args) -> Result<Value> {
    let (mut out, separator) = (String::new(), a.text(1)?);
    for (i, item) in a.array(0)?.iter().enumerate() {
        out.push_str(if i > 0 { separator } else { "" });
        if let Value::Str(item) = cast(item, Type::Variant, Type::TEXT, a.cx)? {
            out.push_str(&item);
        }
        reserve(out.len() as u64)?;
    }
    text(out)
}

/// The elements of the first array that find, or do not find, an unused equal in the second.
fn paired<'a>(a: &Args<'a>, wanted: bool) -> Result<impl Iterator<Item = &'a Value> + use<'a>> {
    let mut unused = BTreeMap::<_, usize>::new();
    for item in a.array(1)? {
        *unused.entry(Element(item)).or_default() += 1;
    }
    Ok(a.array(0)?.iter().filter(move |&item| {
        let partners = unused.get_mut(&Element(item)).filter(|partners| **partners > 0);
        partners.map(|partners| *partners -= 1).is_some() == wanted
    }))
}
