//! A condition on the time between a row and the clock, as `DATEDIFF(hour, ts, CURRENT_TIMESTAMP()) < 6`.
//!
//! That time is the sum of two others: between the row and a fixed moment, and between that moment
//! and the clock. The first never changes, so a clock filter can index its rows by it.

use chrono::NaiveDateTime;
use lagline_functions::Context;
use lagline_value::{Type, as_integer};

use crate::plan::{Expr, Kind, Traits};

#[derive(Debug)]
pub struct Elapsed {
    /// The clock's part of the sum.
    since_origin: Expr,
    /// What the sum is compared with.
    limit: Expr,
    /// By how much the sum may be off: an hour starts at different instants in different offsets.
    slack: i64,
}

impl Elapsed {
    /// Also gives the row's part of the sum.
    pub fn of(condition: &Expr, context: &Context) -> Option<(Self, Expr)> {
        let (difference, _, limit) = condition.as_bound()?;
        let (Kind::Call(call), [.., a, b]) = (&difference.kind, &difference.args[..]) else {
            return None;
        };
        let name = call.function().name();
        let is_difference = name == "DATEDIFF" || name == "-" && [a.ty, b.ty] == [Type::Date; 2];
        let last = difference.args.len() - 1;
        let (clock, row) = if a.is_clock_term() { (last - 1, last) } else { (last, last - 1) };
        if !is_difference
            || !difference.args[clock].is_clock_term()
            || difference.args[row].has(Traits::CLOCK | Traits::PREVIOUS)
            || limit.has(Traits::PER_ROW)
        {
            return None;
        }
        let origin = difference.args[clock].value_at(&context.at(NaiveDateTime::default()))?;
        let with_origin_as = |index: usize| {
            let mut args = difference.args.clone();
            args[index] = Expr::literal(origin.clone(), args[index].ty);
            Expr::new(difference.kind.clone(), args, difference.ty, difference.span)
        };
        let slack = call.has_unit_under_a_day().into();
        let elapsed = Self { since_origin: with_origin_as(row), limit: limit.clone(), slack };
        (!origin.is_null()).then(|| (elapsed, with_origin_as(clock)))
    }

    /// The least and the greatest value of the row's part at which the condition may differ between
    /// two clocks. If there is none, the least is the greater.
    pub fn crossing(&self, then: &Context, now: &Context) -> Option<(i64, i64)> {
        let edge = |context| {
            let whole = |expr: &Expr| as_integer(&expr.value_at(context)?);
            i64::try_from(whole(&self.limit)?.checked_sub(whole(&self.since_origin)?)?).ok()
        };
        let (a, b) = (edge(then)?, edge(now)?);
        if a == b && self.slack == 0 {
            return Some((1, 0));
        }
        a.min(b).checked_sub(self.slack).zip(a.max(b).checked_add(self.slack))
    }
}
