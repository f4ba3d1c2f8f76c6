//! A whole query: WITH, its body, ORDER BY and LIMIT. Also VALUES.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{Coercion, can_cast};
use lagline_syntax::fold;
use lagline_value::{Row, Type};
use sqlparser::ast;

use super::{
    Binder, check_depth, foreign, refuse_foreign,
    scope::{Item, Scope},
    spans,
};
use crate::{
    Column,
    optimize::optimize,
    plan::{Expr, Lateral, Op, Plan},
};

impl Binder<'_> {
    pub fn query(&mut self, query: &ast::Query) -> Result<Plan> {
        let outer_ctes = self.text.ctes.len();
        let plan = self.recurse(|binder| binder.query_clauses(query));
        self.text.ctes.truncate(outer_ctes);
        plan.and_then(|plan| check_depth(plan.depth, plan.span).map(|()| plan))
    }

    fn query_clauses(&mut self, query: &ast::Query) -> Result<Plan> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        let span = self.place(spans::query_start(&self.text.source, query));
        if !locks.is_empty() {
            return Err(Diagnostic::not_simulated("FOR UPDATE").at(span));
        }
        let others = for_clause.is_some() || settings.is_some() || format_clause.is_some();
        refuse_foreign(
            &[(others, "A FOR, SETTINGS or FORMAT clause"), (!pipe_operators.is_empty(), "|>")],
            span,
        )?;

        with.iter().try_for_each(|with| self.with(with))?;
        let plan = match &**body {
            ast::SetExpr::Select(select) => self.select(select, order_by.as_ref())?,
            body => {
                let plan = self.body(body)?;
                self.sorted(plan, order_by.as_ref())?
            }
        };
        self.limited(plan, limit_clause.as_ref(), fetch.as_ref(), span)
    }

    pub(super) fn body(&mut self, body: &ast::SetExpr) -> Result<Plan> {
        match body {
            ast::SetExpr::Select(select) => self.select(select, None),
            ast::SetExpr::Query(query) => self.query(query),
            ast::SetExpr::SetOperation { .. } => self.recurse(|binder| binder.set_operation(body)),
            ast::SetExpr::Values(values) => self.values(values),
            _ => Err(foreign("This statement in place of a query", Span::default())),
        }
    }

    /// ORDER BY over a result that is already complete.
    fn sorted(&mut self, plan: Plan, order_by: Option<&ast::OrderBy>) -> Result<Plan> {
        if order_by.is_none() {
            return Ok(plan);
        }
        let items =
            plan.items().into_iter().map(|(name, expr)| Item { name, aliased: false, expr });
        let scope = Scope { items: items.collect(), ..Scope::of_row(&plan.columns) };
        let (order, _) = self.in_scope(scope, |binder| binder.order_by(order_by))?;
        order
            .iter()
            .try_for_each(|key| self.plain(key.expr.clone(), "order by clause").map(drop))?;
        let ((names, outputs), span) = (plan.items().into_iter().unzip(), plan.span);
        self.output(plan, names, outputs, None, order, span)
    }

    fn limited(
        &mut self,
        plan: Plan,
        clause: Option<&ast::LimitClause>,
        fetch: Option<&ast::Fetch>,
        span: Span,
    ) -> Result<Plan> {
        let (limit, offset) = match clause {
            None => (None, None),
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by })
                if limit_by.is_empty() =>
            {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(_) => return Err(foreign("This form of LIMIT", span)),
        };
        let fetched = match fetch {
            None => None,
            Some(ast::Fetch { with_ties: false, percent: false, quantity: Some(rows) })
                if limit.is_none() =>
            {
                Some(rows)
            }
            Some(_) => return Err(foreign("This form of FETCH", span)),
        };
        let (limit, mut place) = (limit.or(fetched), Span::default());
        let mut count = |ast: Option<&ast::Expr>| {
            let Some(ast) = ast else { return Ok(None) };
            let words = ["LIMIT", "OFFSET", "FETCH", "FIRST", "NEXT"];
            place = place.to(self.place(self.text.source.extend_back(self.span(ast), &words)));
            match ast {
                ast::Expr::Value(value)
                    if value.value == ast::Value::SingleQuotedString(String::new()) =>
                {
                    Ok(None)
                }
                _ => self
                    .in_scope(Scope::default(), |binder| binder.count(ast))
                    .map(|(count, _)| count),
            }
        };
        Ok(match (count(limit)?, count(offset)?.unwrap_or(0)) {
            (None, 0) => plan,
            (limit, offset) => plan.then(Op::Limit { limit, offset }, place),
        })
    }

    /// Joins each row of `left` with what `right` gives for the row's `arguments`.
    pub(super) fn lateral(
        &self,
        left: Plan,
        right: Plan,
        arguments: Vec<Expr>,
        outer: bool,
        span: Span,
    ) -> Plan {
        let columns = right.columns.to_vec();
        let plan =
            Rc::new(Plan { size: right.size, depth: right.depth, ..optimize(right, self.catalog) });
        left.extended(Op::Lateral(Lateral { plan, arguments, outer }), columns, span)
    }

    /// Applies the column names of an alias such as `t (a, b)`.
    pub(super) fn renamed(&self, plan: Plan, alias: &ast::TableAlias) -> Result<Plan> {
        let Some(names) = self.alias_columns(alias, plan.width())? else { return Ok(plan) };
        let (items, span) = (plan.items(), plan.span);
        Ok(plan
            .project(names.into_iter().zip(items).map(|(name, (_, column))| (name, column)), span))
    }

    pub(super) fn alias_columns(
        &self,
        alias: &ast::TableAlias,
        width: usize,
    ) -> Result<Option<Vec<String>>> {
        let ast::TableAlias { explicit: _, name, columns, at } = alias;
        let (span, typed) =
            (self.place_of(name), columns.iter().any(|column| column.data_type.is_some()));
        refuse_foreign(&[(at.is_some(), "AT in an alias"), (typed, "A type in an alias")], span)?;
        if !columns.is_empty() && columns.len() != width {
            let message = format!(
                "invalid number of column aliases: expected {width}, got {}",
                columns.len()
            );
            return Err(Diagnostic::compilation(message).at(span));
        }
        Ok((!columns.is_empty()).then(|| columns.iter().map(|column| fold(&column.name)).collect()))
    }

    fn values(&mut self, values: &ast::Values) -> Result<Plan> {
        let width = values.rows.first().map_or(0, |row| row.content.len());
        let mut columns = Vec::new();
        for index in 0..width {
            let cells = self.value_cells(values, width, index)?;
            columns.push(self.values_column(cells.into_iter())?);
        }
        Ok(self.values_plan(values, columns))
    }

    /// The cells of one column of VALUES, which is checked to be `width` wide.
    pub(super) fn value_cells<'v>(
        &self,
        values: &'v ast::Values,
        width: usize,
        index: usize,
    ) -> Result<Vec<&'v ast::Expr>> {
        refuse_foreign(
            &[(values.explicit_row || values.value_keyword, "VALUE or ROW")],
            Span::default(),
        )?;
        let cell = |row: &'v ast::Parens<Vec<ast::Expr>>| match row.content.len() {
            found if found == width => Ok(&row.content[index]),
            found => {
                Err(super::dml::wrong_value_count(width, found).at(self.place(spans::row(row))))
            }
        };
        values.rows.iter().map(cell).collect()
    }

    /// Binds cells to one type. The first decides between text and anything else.
    pub(super) fn values_column<'v>(
        &mut self,
        cells: impl Iterator<Item = &'v ast::Expr>,
    ) -> Result<Vec<Expr>> {
        let (cells, _) = self.in_scope(Scope::default(), |binder| binder.exprs(cells))?;
        let mut cells: Vec<_> =
            cells.into_iter().map(|cell| self.plain(cell, "VALUES")).collect::<Result<_>>()?;
        if cells.iter().find(|cell| cell.ty != Type::Null).is_some_and(|first| first.ty.is_text()) {
            for cell in
                cells.iter_mut().filter(|cell| can_cast(cell.ty, Type::TEXT, Coercion::Implicit))
            {
                *cell = self.convert(std::mem::take(cell), Type::TEXT);
            }
        }
        Ok(self.unify(cells)?.0)
    }

    pub(super) fn values_plan(&self, values: &ast::Values, columns: Vec<Vec<Expr>>) -> Plan {
        let span = self.place(values.rows.iter().map(spans::row).fold(Span::default(), Span::to));
        let described =
            (1..).zip(&columns).map(|(n, cells)| Column::new(format!("COLUMN{n}"), cells[0].ty));
        let described: Vec<_> = described.collect();
        let mut columns: Vec<_> = columns.into_iter().map(Vec::into_iter).collect();
        let rows: Vec<Vec<Expr>> = values
            .rows
            .iter()
            .map(|_| columns.iter_mut().flat_map(Iterator::next).collect())
            .collect();
        let constant = |row: &Vec<Expr>| {
            row.iter().map(|cell| cell.as_literal().cloned()).collect::<Option<Row>>()
        };
        let op =
            rows.iter().map(constant).collect::<Option<_>>().map_or(Op::Values(rows), Op::Rows);
        Plan::new(op, vec![], described, span)
    }
}

/// The body of a query that has no clauses around it.
pub fn bare_body(query: &ast::Query) -> Option<&ast::SetExpr> {
    let ast::Query { with: None, body, order_by: None, limit_clause: None, fetch: None, .. } =
        query
    else {
        return None;
    };
    Some(body)
}
