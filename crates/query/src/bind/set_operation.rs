//! UNION, INTERSECT and EXCEPT. All are built from UNION ALL and grouping.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{AggregateOptions, lookup};
use lagline_value::Type;
use sqlparser::ast::{self, SetOperator, SetQuantifier};

use super::{Binder, call::described, check_depth, coerce::widen, foreign, spans};
use crate::{
    Column,
    plan::{Aggregate, Aggregation, Expr, Kind, Op, Plan},
};

/// A run of branches that one UNION, or one UNION ALL, can hold.
struct Branches {
    plans: Vec<Plan>,
    columns: Vec<Column>,
    distinct: bool,
    span: Span,
}

impl Binder<'_> {
    /// Binds a chain of set operations in a loop, since it is as deep as it is long.
    pub(super) fn set_operation(&mut self, mut body: &ast::SetExpr) -> Result<Plan> {
        let mut links = Vec::new();
        while let ast::SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            links.push((*op, *set_quantifier, &**right));
            body = left;
        }
        let mut branches = Branches::of(self.body(body)?);
        for (op, quantifier, right) in links.into_iter().rev() {
            let (span, mut right) = (self.operator_before(right), self.body(right)?);
            let all = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
            let by_name = !matches!(
                quantifier,
                SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None
            );
            if op != SetOperator::Union && (all || by_name) {
                return Err(foreign(&format!("{op} with ALL or BY NAME"), span));
            }
            if op != SetOperator::Union || (all && branches.distinct) {
                branches = Branches::of(self.united(branches));
            }
            if by_name {
                right = branches.align(right);
            }
            branches.add(right, span)?;
            branches.distinct = !all;
            if op != SetOperator::Union {
                branches = Branches::of(self.compared(branches, op)?);
            }
            check_depth(branches.plans[0].depth, span)?;
        }
        Ok(self.united(branches))
    }

    fn operator_before(&self, branch: &ast::SetExpr) -> Span {
        let source = &self.text.source;
        let words = ["UNION", "INTERSECT", "EXCEPT", "MINUS", "ALL", "DISTINCT", "BY", "NAME"];
        let last_word = source.before(spans::body_start(source, branch).start).unwrap_or_default();
        self.place(source.extend_back(last_word, &words))
    }

    fn united(&self, Branches { mut plans, columns, distinct, span }: Branches) -> Plan {
        if plans.len() == 1 {
            return plans.remove(0);
        }
        let plans = plans.into_iter().map(|plan| self.conformed(plan, &columns)).collect();
        let union = Plan::new(Op::Union, plans, columns, span);
        if distinct { union.distinct(span) } else { union }
    }

    /// INTERSECT or EXCEPT: groups the rows of both branches, noting which of them each came from.
    fn compared(
        &self,
        Branches { plans, columns, span, .. }: Branches,
        op: SetOperator,
    ) -> Result<Plan> {
        let width = columns.len();
        let tagged = plans.into_iter().zip([false, true]).map(|(plan, is_second)| {
            let plan = self.conformed(plan, &columns);
            let items = plan
                .items()
                .into_iter()
                .chain([("IN SECOND".to_owned(), Expr::boolean(is_second))]);
            plan.project(items, span)
        });
        let tagged: Vec<_> = tagged.collect();
        let tagged_columns = tagged[0].columns.to_vec();
        let union = Plan::new(Op::Union, tagged, tagged_columns, span);

        let mut calls = Vec::new();
        for name in ["BOOLAND_AGG", "BOOLOR_AGG"] {
            let args = vec![union.column(width)];
            let function =
                lookup(name).ok_or_else(|| Diagnostic::internal("a missing aggregate"))?;
            calls.push(Aggregation {
                call: function.aggregate(&described(&args), AggregateOptions::default())?,
                args,
                span,
            });
        }
        let keys = (0..width).map(|column| union.column(column)).collect();
        let flags = ["ONLY IN SECOND", "IN SECOND"].map(|name| Column::new(name, Type::Boolean));
        let groups = Plan::new(
            Op::Aggregate(Aggregate { keys, calls, is_group_by: false }),
            vec![union],
            [&columns[..], &flags].concat(),
            span,
        );

        let (only_in_second, in_second) = (groups.column(width), groups.column(width + 1));
        let (kept, hint) = match op {
            SetOperator::Intersect => (
                Expr::test(Kind::And, vec![only_in_second.negated(), in_second]),
                "Write it as an inner join with DISTINCT.",
            ),
            _ => (
                in_second.negated(),
                "Write it as a LEFT JOIN that keeps the rows without a match.",
            ),
        };
        let items = groups.items().into_iter().take(width);
        let plan = groups.filter(vec![kept.at(span)]).project(items, span);
        Ok(plan.untrackable(&op.to_string(), span, Some(hint)))
    }

    /// Casts a plan to `columns`, and pads it with NULLs if it is narrower.
    pub(super) fn conformed(&self, plan: Plan, columns: &[Column]) -> Plan {
        let item = |(index, column): (usize, &Column)| {
            let value = if index < plan.width() {
                plan.column(index).at(plan.span)
            } else {
                Expr::default()
            };
            (column.name.clone(), self.convert(value, column.ty))
        };
        let (items, span): (Vec<_>, _) =
            (columns.iter().enumerate().map(item).collect(), plan.span);
        plan.project(items, span)
    }
}

impl Branches {
    fn of(plan: Plan) -> Self {
        Self { columns: plan.columns.to_vec(), distinct: false, span: plan.span, plans: vec![plan] }
    }

    fn add(&mut self, plan: Plan, span: Span) -> Result<()> {
        check_widths(self.columns.len(), &plan, span)?;
        for (column, other) in self.columns.iter_mut().zip(&*plan.columns) {
            column.ty = widen(column.ty, other.ty, span)?;
        }
        self.plans.push(plan);
        self.span = span;
        Ok(())
    }

    /// For BY NAME: takes on the columns of `plan` that are new, and puts its own in that order.
    fn align(&mut self, plan: Plan) -> Plan {
        for column in plan.columns.iter() {
            if !self.columns.iter().any(|known| known.name == column.name) {
                self.columns.push(Column::new(&column.name, Type::Null));
            }
        }
        let item = |column: &Column| {
            let own = plan.columns.iter().position(|own| own.name == column.name);
            (column.name.clone(), own.map(|index| plan.column(index)).unwrap_or_default())
        };
        let (items, span): (Vec<_>, _) = (self.columns.iter().map(item).collect(), plan.span);
        plan.project(items, span)
    }
}

pub fn check_widths(expected: usize, branch: &Plan, span: Span) -> Result<()> {
    if branch.width() != expected {
        return Err(Diagnostic::compilation(format_args!(
            "invalid number of result columns for set operator input branches, expected {expected}, got {}",
            branch.width(),
        ))
        .at(span));
    }
    Ok(())
}
