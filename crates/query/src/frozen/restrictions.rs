//! What a frozen region's predicate may not do (sql-reference/sql/create-dynamic-table).

use std::collections::BTreeSet;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_value::{Type, Value, compare};

use crate::{
    Query,
    bind::Binder,
    plan::{Comparison, Expr, Kind, Op, Plan, Traits},
};

const FUNCTION: &str = "call a user-defined function";

pub fn check(predicate: &Expr, binder: &Binder, query: &Query) -> Result<()> {
    let forbidden = [
        (Traits::SUBQUERY, "contain a subquery"),
        (Traits::FUNCTION, FUNCTION),
        (
            Traits::VOLATILE | Traits::SESSION,
            "call a non-deterministic function other than the clock",
        ),
    ];
    for (traits, what) in forbidden {
        if let Some(part) = predicate.origin_of(traits) {
            return Err(refusal(what, part.span));
        }
    }
    if binder.has_called_function() {
        return Err(refusal(FUNCTION, predicate.span));
    }
    for column in predicate.columns() {
        if let Some(origin) = unstable_origin(&query.plan, &[query.plan.column(column)]) {
            let mention = predicate.find(&|part| part.as_column() == Some(column));
            let name = &query.columns()[column].name;
            let span = mention.map_or(predicate.span, |mention| mention.span);
            return Err(refusal(&format!("use the column {name}, which {origin}"), span)
                .help("Freeze by a grouping or partitioning column, such as a date."));
        }
    }
    match shrinking_part(predicate, true) {
        Some(part) => Err(refusal("describe a region that can shrink as time passes", part.span)
            .help("Freeze rows that are older than the clock, as in day < CURRENT_DATE() - 7.")),
        None => Ok(()),
    }
}

fn refusal(what: &str, span: Span) -> Diagnostic {
    Diagnostic::compilation(format_args!("A FROZEN WHERE predicate cannot {what}.")).at(span)
}

/// Why `exprs`, over the output of `plan`, depend on rows other than their own, if they do.
fn unstable_origin(plan: &Plan, exprs: &[Expr]) -> Option<&'static str> {
    let mut columns = BTreeSet::new();
    exprs.iter().for_each(|expr| expr.add_columns(&mut columns));
    let pick = |from: &[Expr]| columns.iter().map(|&c| from[c].clone()).collect::<Vec<_>>();
    let among_inputs = |positions: Vec<usize>| {
        let mut offset = 0;
        plan.inputs.iter().find_map(|input| {
            let own = positions
                .iter()
                .filter_map(|c| c.checked_sub(offset))
                .filter(|&c| c < input.width());
            let own: Vec<_> = own.map(|column| input.column(column)).collect();
            offset += input.width();
            unstable_origin(input, &own)
        })
    };
    match &plan.op {
        _ if columns.is_empty() => None,
        Op::Project(outputs) => unstable_origin(&plan.inputs[0], &pick(outputs)),
        Op::Aggregate(aggregate) if columns.iter().any(|&c| c >= aggregate.keys.len()) => {
            Some("an aggregate function computes")
        }
        Op::Aggregate(aggregate) => unstable_origin(&plan.inputs[0], &pick(&aggregate.keys)),
        Op::Window(_) if columns.iter().any(|&c| c >= plan.inputs[0].width()) => {
            Some("a window function computes")
        }
        Op::Window(window) if !exprs.iter().all(|expr| expr.is_made_of(&window.partition)) => {
            Some("is not in the PARTITION BY of the query's window function")
        }
        Op::Join(join) => among_inputs(columns.iter().map(|&c| join.output[c]).collect()),
        Op::Flatten(flatten) => {
            among_inputs(columns.iter().filter_map(|&c| flatten.carried.get(c).copied()).collect())
        }
        Op::AsOf(_) | Op::Lateral(_) => among_inputs(columns.into_iter().collect()),
        _ => plan.inputs.iter().find_map(|input| unstable_origin(input, exprs)),
    }
}

/// The part of a condition that could, as time passes, stop having the truth value `truth`.
fn shrinking_part(condition: &Expr, truth: bool) -> Option<&Expr> {
    let args = &condition.args;
    match &condition.kind {
        _ if !condition.has(Traits::CLOCK) => None,
        Kind::And | Kind::Or => args.iter().find_map(|arg| shrinking_part(arg, truth)),
        Kind::Not => shrinking_part(&args[0], !truth),
        &Kind::Compare(comparison) => {
            let gap = Trend::of(&args[0]).plus(Trend::of(&args[1]).reversed());
            let lasts = match if truth { comparison } else { comparison.negated() } {
                Comparison::Lt | Comparison::Le => gap == Trend::Falls,
                Comparison::Gt | Comparison::Ge => gap == Trend::Rises,
                Comparison::Eq | Comparison::Ne => false,
            };
            (!lasts).then_some(condition)
        }
        _ => Some(condition),
    }
}

/// How an expression moves as the clock does, for a fixed row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trend {
    Steady,
    Rises,
    Falls,
    Unknown,
}

impl Trend {
    fn of(expr: &Expr) -> Self {
        if !expr.has(Traits::CLOCK) {
            return Self::Steady;
        }
        let arg = |index: usize| expr.args.get(index).map_or(Self::Steady, Self::of);
        let all = || expr.args.iter().map(Self::of).fold(Self::Steady, Self::plus);
        // A time of day comes round again, and text does not sort as its meaning does.
        let ordered =
            expr.ty.is_numeric() || matches!(expr.ty, Type::Date | Type::Timestamp { .. });
        let name = match &expr.kind {
            Kind::Call(call) if ordered => call.function().name(),
            Kind::Cast if ordered => return arg(0),
            _ => return Self::Unknown,
        };
        let constant = |index: usize| expr.args.get(index).and_then(Expr::as_literal);
        let positive = |index| constant(index).is_some_and(|n| compare(n, &Value::I64(0)).is_gt());
        let counts_on = |part: &str| part.starts_with("EPOCH") || part.starts_with("YEAR");
        match name {
            _ if expr.args.iter().all(|arg| !arg.has(Traits::CLOCK)) => Self::Rises,
            "-" => arg(0).plus(arg(1).reversed()),
            "NEGATE" => arg(0).reversed(),
            "DATEDIFF" | "TIMEDIFF" | "TIMESTAMPDIFF" => arg(2).plus(arg(1).reversed()),
            "MONTHS_BETWEEN" => arg(0).plus(arg(1).reversed()),
            "*" if positive(0) || positive(1) => all(),
            "/" if positive(1) => all(),
            "DATE_PART" if matches!(constant(0), Some(Value::Str(p)) if counts_on(&p.to_uppercase())) => {
                all()
            }
            "+" | "DATEADD" | "TIMEADD" | "TIMESTAMPADD" | "ADD_MONTHS" | "DATE_TRUNC"
            | "TRUNC" | "TIME_SLICE" | "LAST_DAY" | "NEXT_DAY" | "PREVIOUS_DAY" | "YEAR"
            | "DATE" | "FLOOR" | "CEIL" | "ROUND" | "GREATEST" | "LEAST" | "CONVERT_TIMEZONE"
            | "DATE_FROM_PARTS" => all(),
            _ if name.starts_with("TO_DATE") || name.starts_with("TO_TIMESTAMP") => all(),
            _ => Self::Unknown,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Steady, trend) | (trend, Self::Steady) => trend,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }

    fn reversed(self) -> Self {
        match self {
            Self::Rises => Self::Falls,
            Self::Falls => Self::Rises,
            other => other,
        }
    }
}
