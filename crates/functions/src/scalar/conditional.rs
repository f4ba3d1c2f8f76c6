//! Functions that choose between values, and read all their arguments to do so.

use std::cmp::Ordering;

use lagline_diagnostic::Result;
use lagline_value::{Value, compare_exactly};

use super::numeric::{is_zero, zero};
use crate::{
    binding::{
        BOOLEAN, FLOAT,
        Param::{Any, Bool, Float, Numeric},
        Returns::{self, By, First},
    },
    call::Args,
    function::{Function, scalar},
    output::boolean,
};

const COMMON: Returns = By(|b| b.unify());

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("GREATEST(value [, ...])", &[Any], COMMON, |a| extreme(a, Ordering::Greater)).pace(1)
        .doc("The largest argument, or NULL if any is NULL.", "GREATEST(2, 7, 4)"),
    scalar("LEAST(value [, ...])", &[Any], COMMON, |a| extreme(a, Ordering::Less)).pace(1)
        .doc("The smallest argument, or NULL if any is NULL.", "LEAST(2, 7, NULL)"),
    scalar("GREATEST_IGNORE_NULLS(value [, ...])", &[Any], COMMON, |a| extreme(a, Ordering::Greater)).sees_nulls().pace(1)
        .doc("The largest argument that is not NULL.", "GREATEST_IGNORE_NULLS(2, NULL)"),
    scalar("LEAST_IGNORE_NULLS(value [, ...])", &[Any], COMMON, |a| extreme(a, Ordering::Less)).sees_nulls().pace(1)
        .doc("The smallest argument that is not NULL.", "LEAST_IGNORE_NULLS(2, NULL)"),
    scalar("ZEROIFNULL(x)", &[Numeric], First, zero_if_null).sees_nulls()
        .doc("Turns NULL into 0.", "ZEROIFNULL(NULL)"),
    scalar("NULLIFZERO(x)", &[Numeric], First, null_if_zero)
        .doc("Turns 0 into NULL.", "NULLIFZERO(0)"),
    scalar("REGR_VALX(y, x)", &[Float], FLOAT, |a| Ok(a.value(1).clone()))
        .doc("`x`, or NULL if `y` is NULL.", "REGR_VALX(4, 9)"),
    scalar("REGR_VALY(y, x)", &[Float], FLOAT, |a| Ok(a.value(0).clone()))
        .doc("`y`, or NULL if `x` is NULL.", "REGR_VALY(4, NULL)"),
    scalar("BOOLAND(a, b)", &[Bool], BOOLEAN, |a| decided_by(a, false)).sees_nulls()
        .doc("AND, where any number but 0 is true.", "BOOLAND(3, 0)"),
    scalar("BOOLOR(a, b)", &[Bool], BOOLEAN, |a| decided_by(a, true)).sees_nulls()
        .doc("OR, where any number but 0 is true.", "BOOLOR(3, 0)"),
    scalar("BOOLXOR(a, b)", &[Bool], BOOLEAN, |a| boolean(a.flag(0) != a.flag(1)))
        .doc("Whether exactly one argument is true.", "BOOLXOR(3, 0)"),
    scalar("BOOLNOT(a)", &[Bool], BOOLEAN, |a| boolean(a.flag(0) == Some(false)))
        .doc("NOT, where any number but 0 is true.", "BOOLNOT(0)"),
];

fn extreme(a: &Args, side: Ordering) -> Result<Value> {
    let present = a.values.iter().copied().filter(|value| !value.is_null());
    let best = present.reduce(|best, x| if compare_exactly(x, best) == side { x } else { best });
    Ok(best.cloned().unwrap_or(Value::Null))
}

fn zero_if_null(a: &Args) -> Result<Value> {
    if a.value(0).is_null() { zero(a.returns()) } else { Ok(a.value(0).clone()) }
}

fn null_if_zero(a: &Args) -> Result<Value> {
    Ok(if is_zero(a.value(0)) { Value::Null } else { a.value(0).clone() })
}

/// Three-valued AND or OR: one `decisive` operand settles it, even if the other is NULL.
fn decided_by(a: &Args, decisive: bool) -> Result<Value> {
    match [a.flag(0), a.flag(1)] {
        flags if flags.contains(&Some(decisive)) => boolean(decisive),
        [Some(_), Some(_)] => boolean(!decisive),
        _ => Ok(Value::Null),
    }
}
