//! Window function calls, and the operators that compute them.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{Function, Kind as FunctionKind, lookup};
use lagline_syntax::FROM_LAST;
use lagline_value::{Type, as_integer};
use sqlparser::ast::{self, WindowFrameBound, WindowFrameUnits};

use super::{
    Binder,
    aggregate::position_or_push,
    call::{Modifiers, argument_list, check_arity, positional},
    check_depth, foreign,
};
use crate::{
    Column,
    plan::{
        Bound, Expr, Frame, Kind, Op, PendingWindow, Plan, SortKey, Traits, Window, WindowCall,
        WindowFunction,
    },
};

impl Binder<'_> {
    pub(super) fn window_call(
        &mut self,
        function: &'static Function,
        call: &ast::Function,
        over: &ast::WindowType,
        modifiers: &Modifiers,
        span: Span,
    ) -> Result<Expr> {
        let ast::WindowType::WindowSpec(ast::WindowSpec {
            window_name: None,
            partition_by,
            order_by,
            window_frame,
        }) = over
        else {
            return Err(foreign("A named window", span));
        };
        let name = function.name();
        if name == "RATIO_TO_REPORT" {
            return self.ratio_to_report(function, call, over, span);
        }
        let (partition, mut order) = (self.exprs(partition_by)?, self.sort_keys(order_by)?);
        let is_aggregate = function.kind() == FunctionKind::Aggregate;
        if order.is_empty() && (!is_aggregate || window_frame.is_some()) {
            let what = if is_aggregate {
                "Window frame".to_owned()
            } else {
                format!("Window function type [{name}]")
            };
            return Err(Diagnostic::compilation(format_args!(
                "{what} requires ORDER BY in window specification."
            )));
        }

        let (function, mut args, ty) = if is_aggregate {
            // Without an order of its own, a list follows that of the window.
            let within = match (name, &call.within_group[..]) {
                ("LISTAGG" | "ARRAY_AGG", []) if !modifiers.distinct => order.clone(),
                (_, within_group) => self.sort_keys(within_group)?,
            };
            let windowed = order.is_empty() || !window_frame.as_ref().is_none_or(runs_up_to_peers);
            let (call, args, ty) =
                self.aggregation(function, call, modifiers, within, windowed, span)?;
            (WindowFunction::Aggregate(call), args, ty)
        } else {
            self.positional_function(function, call, modifiers, span)?
        };
        let frame = match window_frame {
            Some(frame) => self.frame(frame, &mut order, &mut args, span)?,
            None if is_aggregate => Frame::UP_TO_PEERS,
            None => Frame::PARTITION,
        };
        check_frame(&function, frame)?;
        let order = self.in_collated_order(order);

        let pending = PendingWindow {
            function,
            frame,
            partition: partition.len(),
            order: order.iter().map(|key| key.order).collect(),
        };
        args.extend(partition.into_iter().chain(order.into_iter().map(|key| key.expr)));
        if let Some(nested) =
            args.iter().find_map(|arg| arg.find(&|part| nests_wrongly(part, &pending)))
        {
            let message = format!(
                "Window function [{}] may not be nested inside another window function.",
                self.shown(nested)
            );
            return Err(Diagnostic::compilation(message)
                .help("Compute the inner one in a subquery.")
                .at(nested.span));
        }
        Ok(Expr::new(Kind::Window(Rc::new(pending)), args, ty, span))
    }

    fn ratio_to_report(
        &mut self,
        function: &Function,
        call: &ast::Function,
        over: &ast::WindowType,
        span: Span,
    ) -> Result<Expr> {
        let (mut args, sum) = (self.arguments(function, call, span)?, lookup("SUM"));
        check_arity(function.name(), 1..=1, args.len())?;
        let sum = sum.ok_or_else(|| Diagnostic::internal("no function SUM"))?;
        self.count_copy(args[0].size, span)?;
        let mut total = self.window_call(sum, call, over, &Modifiers::default(), span)?;
        // An ORDER BY is allowed here, and does not make the sum a running one.
        if let Kind::Window(pending) = &mut total.kind {
            Rc::make_mut(pending).frame = Frame::PARTITION;
            if matches!(over, ast::WindowType::WindowSpec(spec) if spec.window_frame.is_some()) {
                return Err(Diagnostic::compilation(
                    "RATIO_TO_REPORT does not take a window frame.",
                ));
            }
        }
        args.push(total);
        self.builtin("/", args, span)
    }

    /// The functions that go by a row's position, with their arguments and type.
    fn positional_function(
        &mut self,
        function: &Function,
        call: &ast::Function,
        modifiers: &Modifiers,
        span: Span,
    ) -> Result<(WindowFunction, Vec<Expr>, Type)> {
        const COUNT: Type = Type::number(18, 0);
        let name = function.name();
        let (mut args, from_last) = match (name, before_from_last(call)) {
            ("NTH_VALUE", Some(written)) => (self.exprs(positional(written, span)?)?, true),
            (_, Some(_)) => return Err(foreign("FROM LAST other than after NTH_VALUE", span)),
            (_, None) => (self.arguments(function, call, span)?, name == "LAST_VALUE"),
        };
        let (arity, picks_a_row) = match name {
            "NTILE" | "CONDITIONAL_TRUE_EVENT" | "CONDITIONAL_CHANGE_EVENT" => (1..=1, false),
            "FIRST_VALUE" | "LAST_VALUE" => (1..=1, true),
            "NTH_VALUE" => (2..=2, true),
            "LAG" | "LEAD" => (1..=3, true),
            _ => (0..=0, false),
        };
        check_arity(name, arity, args.len())?;
        if modifiers.distinct
            || !call.within_group.is_empty()
            || (modifiers.nulls.is_some() && !picks_a_row)
        {
            return Err(Diagnostic::compilation(format_args!(
                "Function {name} does not take this clause."
            )));
        }
        let ignore_nulls = modifiers.nulls == Some(ast::NullTreatment::IgnoreNulls);
        let number = |arg: Expr, least: i64| {
            let span = arg.span;
            let value = self.value_of(&self.coerce(arg, Type::INTEGER)?)?.value;
            as_integer(&value)
                .and_then(|n| i32::try_from(n).ok())
                .map(i64::from)
                .filter(|&n| n >= least)
                .ok_or_else(|| {
                    Diagnostic::compilation(format_args!(
                        "This argument of {name} is out of range."
                    ))
                    .at(span)
                })
        };
        let (function, ty) = match name {
            "ROW_NUMBER" => (WindowFunction::RowNumber, COUNT),
            "RANK" => (WindowFunction::Rank, COUNT),
            "DENSE_RANK" => (WindowFunction::DenseRank, COUNT),
            "PERCENT_RANK" => (WindowFunction::PercentRank, Type::Float),
            "CUME_DIST" => (WindowFunction::CumeDist, Type::Float),
            "NTILE" => (WindowFunction::Ntile(number(args.remove(0), 1)?.unsigned_abs()), COUNT),
            "CONDITIONAL_CHANGE_EVENT" => {
                args = vec![self.compared_by(args.remove(0))];
                (WindowFunction::ChangeEvents, COUNT)
            }
            "CONDITIONAL_TRUE_EVENT" => {
                args = vec![self.coerce(args.remove(0), Type::Boolean)?];
                (WindowFunction::TrueEvents, COUNT)
            }
            "LAG" | "LEAD" => {
                let offset = if args.len() > 1 { number(args.remove(1), i64::MIN)? } else { 1 };
                args.resize_with(2, Expr::default);
                let (unified, ty) = self.unify(args)?;
                args = unified;
                (
                    WindowFunction::Shift {
                        offset: if name == "LAG" { -offset } else { offset },
                        ignore_nulls,
                    },
                    ty,
                )
            }
            _ => {
                let nth = if args.len() > 1 { number(args.remove(1), 1)? } else { 1 };
                let index = nth as usize - 1;
                (WindowFunction::Nth { index, from_last, ignore_nulls }, args[0].ty)
            }
        };
        Ok((function, args, ty))
    }

    /// Adds to `args` the sort key's value at each bound of a RANGE that has an offset.
    fn frame(
        &mut self,
        frame: &ast::WindowFrame,
        order: &mut [SortKey],
        args: &mut Vec<Expr>,
        span: Span,
    ) -> Result<Frame> {
        let ast::WindowFrame { units, start_bound, end_bound } = frame;
        let end_bound = end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
        let side = |bound: &WindowFrameBound| match bound {
            WindowFrameBound::Preceding(offset) => -2 + i32::from(offset.is_some()),
            WindowFrameBound::CurrentRow => 0,
            WindowFrameBound::Following(offset) => 2 - i32::from(offset.is_some()),
        };
        let (start, end) = (side(start_bound), side(end_bound));
        if start > end || start == 2 || end == -2 {
            return Err(Diagnostic::compilation("Invalid window frame: it ends before it starts."));
        }
        let first_limit = args.len();
        let mut bound = |bound: &WindowFrameBound| {
            let following = side(bound) > 0;
            let offset = match bound {
                WindowFrameBound::Preceding(offset) | WindowFrameBound::Following(offset) => {
                    offset.as_deref()
                }
                WindowFrameBound::CurrentRow => None,
            };
            match (units, side(bound), offset) {
                (WindowFrameUnits::Groups, ..) => Err(foreign("A GROUPS frame", span)),
                (WindowFrameUnits::Rows, 0, _) => Ok(Bound::Rows(0)),
                (WindowFrameUnits::Range, 0, _) => Ok(Bound::Peers),
                (_, _, None) => Ok(Bound::Unbounded),
                (WindowFrameUnits::Rows, _, Some(offset)) => {
                    let rows = self.count(offset)?.ok_or_else(|| foreign("A NULL offset", span))?;
                    Ok(Bound::Rows(
                        i64::try_from(rows).unwrap_or(i64::MAX) * if following { 1 } else { -1 },
                    ))
                }
                (WindowFrameUnits::Range, _, Some(offset)) => {
                    args.push(self.range_limit(order, offset, following, span)?);
                    Ok(Bound::Value(args.len() - 1))
                }
            }
        };
        let frame = Frame { start: bound(start_bound)?, end: bound(end_bound)? };
        if args.len() > first_limit {
            // A date less some hours is a timestamp, and then the key has to be one too.
            let mut operands = args.split_off(first_limit);
            operands.push(std::mem::take(&mut order[0].expr));
            operands = self.comparable(operands)?;
            order[0].expr = operands.pop().unwrap_or_default();
            args.extend(operands);
        }
        Ok(frame)
    }

    fn range_limit(
        &mut self,
        order: &[SortKey],
        offset: &ast::Expr,
        following: bool,
        span: Span,
    ) -> Result<Expr> {
        let [SortKey { expr: key, order }] = order else {
            return Err(Diagnostic::compilation(
                "A RANGE frame with an offset needs exactly one ORDER BY key.",
            ));
        };
        self.count_copy(key.size, span)?;
        let subtract = following == order.descending;
        match offset {
            ast::Expr::Interval(interval) if key.ty.is_temporal() => {
                self.add_interval(key.clone(), interval, subtract, span)
            }
            _ if key.ty.is_numeric() || key.ty == Type::Date => {
                self.amount(offset)?;
                let offset = self.expr(offset)?;
                self.builtin(if subtract { "-" } else { "+" }, vec![key.clone(), offset], span)
            }
            _ => Err(Diagnostic::compilation(
                "A RANGE offset is a number over a number or a date, or an INTERVAL over a date or timestamp.",
            )),
        }
    }

    /// Computes the window functions in `exprs` on top of `plan`, and puts columns in their place.
    pub(super) fn windows(&self, mut plan: Plan, exprs: &mut [&mut Expr]) -> Result<Plan> {
        let mut calls = Vec::new();
        exprs.iter().for_each(|expr| collect_calls(expr, &mut calls));
        let mut placed: Vec<(Expr, usize)> = Vec::new();
        while let Some((mut window, _)) = calls.first().and_then(split_call) {
            let (mut columns, mut span) = (Vec::new(), Span::default());
            calls.retain(|expr| {
                let Some((_, call)) =
                    split_call(expr).filter(|(other, _)| same_window(&window, other))
                else {
                    return true;
                };
                placed.push((expr.clone(), plan.width() + columns.len()));
                columns.push(Column::new(self.label(expr, &plan), expr.ty));
                span = span.to(call.span);
                window.calls.push(call);
                false
            });
            plan = plan.extended(Op::Window(window), columns, span);
            check_depth(plan.depth, span)?;
        }
        exprs.iter_mut().for_each(|expr| **expr = place_calls(std::mem::take(expr), &placed));
        if exprs.iter().any(|expr| expr.has(Traits::WINDOW)) {
            self.windows(plan, exprs)
        } else {
            Ok(plan)
        }
    }
}

/// The arguments as they were written, if FROM LAST follows them.
fn before_from_last(call: &ast::Function) -> Option<&[ast::FunctionArg]> {
    let (last, written) = argument_list(call).split_last()?;
    let ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(ast::Expr::Value(last))) = last else {
        return None;
    };
    matches!(&last.value, ast::Value::Placeholder(it) if it == FROM_LAST).then_some(written)
}

/// Whether it spells out the frame that ORDER BY gives by itself.
fn runs_up_to_peers(frame: &ast::WindowFrame) -> bool {
    frame.units == WindowFrameUnits::Range
        && frame.start_bound == WindowFrameBound::Preceding(None)
        && frame.end_bound.as_ref().is_none_or(|end| *end == WindowFrameBound::CurrentRow)
}

/// A function that goes through the whole partition takes only a frame that changes nothing.
fn check_frame(function: &WindowFunction, frame: Frame) -> Result<()> {
    let reads_frame = matches!(function, WindowFunction::Aggregate(_) | WindowFunction::Nth { .. })
        || (function.ranks() && frame.counts_rows());
    if reads_frame || matches!(frame, Frame::PARTITION | Frame::UP_TO_PEERS) {
        return Ok(());
    }
    let (kind, name) = (if frame.slides() { "Sliding" } else { "Cumulative" }, function.name());
    Err(Diagnostic::compilation(format_args!(
        "{kind} window frame unsupported for function {name}"
    ))
    .help("Leave the frame out."))
}

/// Only the two CONDITIONAL_ functions may hold another window function, and only LAG or LEAD.
fn nests_wrongly(inner: &Expr, outer: &PendingWindow) -> bool {
    let counts_events =
        matches!(outer.function, WindowFunction::TrueEvents | WindowFunction::ChangeEvents);
    let Kind::Window(call) = &inner.kind else { return false };
    !(counts_events && matches!(call.function, WindowFunction::Shift { .. }))
}

/// Collects the calls that hold no others.
fn collect_calls(expr: &Expr, calls: &mut Vec<Expr>) {
    match expr.kind {
        Kind::Window(_) if !expr.args.iter().any(|arg| arg.has(Traits::WINDOW)) => {
            _ = position_or_push(calls, expr.clone())
        }
        _ if expr.has(Traits::WINDOW) => expr.args.iter().for_each(|arg| collect_calls(arg, calls)),
        _ => {}
    }
}

fn place_calls(expr: Expr, placed: &[(Expr, usize)]) -> Expr {
    match placed.iter().find(|(call, _)| call.same(&expr)) {
        Some(&(_, column)) => Expr::column(column, expr.ty).at(expr.span),
        None if expr.has(Traits::WINDOW) => expr.map_args(|arg| place_calls(arg, placed)),
        None => expr,
    }
}

/// Takes a pending call apart into its window, as yet without calls, and the call itself.
fn split_call(expr: &Expr) -> Option<(Window, WindowCall)> {
    let Kind::Window(pending) = &expr.kind else { return None };
    let (rest, keys) = expr.args.split_at(expr.args.len() - pending.order.len());
    let (args, partition) = rest.split_at(rest.len() - pending.partition);
    let order =
        keys.iter().zip(&pending.order).map(|(expr, &order)| SortKey { expr: expr.clone(), order });
    Some((
        Window {
            partition: partition.to_vec(),
            order: order.collect(),
            calls: vec![],
            top: None,
            tiebreak: vec![],
        },
        WindowCall {
            function: pending.function.clone(),
            args: args.to_vec(),
            frame: pending.frame,
            span: expr.span,
        },
    ))
}

fn same_window(a: &Window, b: &Window) -> bool {
    Expr::all_same(&a.partition, &b.partition)
        && a.order.len() == b.order.len()
        && a.order.iter().zip(&b.order).all(|(a, b)| a.order == b.order && a.expr.same(&b.expr))
}
