//! A query, bound and optimized.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_functions::Context;
use lagline_storage::Snapshot;
use lagline_syntax::Parsed;
use lagline_value::Type;
use sqlparser::ast;

use crate::{
    Applied, Catalog, Column, Datum, Namespace, Obstacle, Rows, Source, UserFunction, Verdict,
    View, Work,
    bind::{Binder, Mentions},
    explain, keys, materialized, operators,
    optimize::optimize,
    plan::{Expr, Op, Plan, Traits},
    run::Run,
    verdict,
};

#[derive(Debug)]
pub struct Query {
    pub(crate) plan: Plan,
    columns: Vec<Column>,
    mentions: Mentions,
    verdict: Verdict,
    materialized: Option<Obstacle>,
}

impl Query {
    pub fn bind(
        sql: &Parsed<ast::Query>,
        catalog: &dyn Catalog,
        namespace: &Namespace,
    ) -> Result<Self> {
        Self::bind_as(sql, &[], catalog, namespace)
    }

    /// Binds a query under a column list, as in `CREATE TABLE t (a, b INT) AS ..`: its columns take
    /// those names and are cast to those types. An empty list leaves them as they are.
    pub fn bind_as(
        sql: &Parsed<ast::Query>,
        declared: &[(String, Option<Type>)],
        catalog: &dyn Catalog,
        namespace: &Namespace,
    ) -> Result<Self> {
        let mut binder = Binder::new(catalog, &sql.source, namespace);
        let bound = binder.query(&sql.ast).map_err(|error| error.at(sql.span))?;
        let bound = binder.declare(bound, declared)?;
        let storable = |ty| if ty == Type::Null { Type::TEXT } else { ty };
        let columns = bound.columns.iter().map(|c| Column::new(&c.name, storable(c.ty))).collect();

        let mut verdict = verdict::of_bound(&bound);
        let materialized = materialized::obstacle(&bound, &binder);
        let plan = optimize(bound, catalog);
        verdict.incremental = verdict.incremental.or_else(|| verdict::of_optimized(&plan));
        let mentions = binder.finish(&plan);
        let generator = |span| Obstacle::untrackable("row generators", span, None);
        verdict.complexity = verdict.complexity.or(mentions.view_without_table.map(generator));
        Ok(Self { columns, mentions, plan, verdict, materialized })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Every mention of a stored table. A refresh passes one snapshot for each, in this order.
    pub fn sources(&self) -> &[Source] {
        &self.mentions.sources
    }

    /// The views that were inlined, at any depth.
    pub fn views(&self) -> &[Rc<View>] {
        &self.mentions.views
    }

    /// The user's functions that were inlined, at any depth.
    pub fn functions(&self) -> &[Rc<UserFunction>] {
        &self.mentions.functions
    }

    /// The policies on all that it reads, in the order in which they were applied.
    pub fn policies(&self) -> &[Applied] {
        &self.mentions.policies
    }

    pub fn notices(&self) -> &[Notice] {
        &self.mentions.notices
    }

    pub fn run(&self, catalog: &dyn Catalog) -> Result<(Rows, Work)> {
        let snapshots = snapshots(self.sources(), catalog)?;
        let run = Run::new(catalog, self.sources(), &snapshots);
        operators::check_size(&self.plan, &run.env())?;
        let rows = operators::collect(&self.plan, &run.env())?.into_iter().map(|t| t.row).collect();
        Ok((Rows { columns: self.columns.clone(), rows }, run.meter.work().over(&snapshots)))
    }

    /// The result of EXPLAIN: a row for each operator.
    pub fn explain(&self, catalog: &dyn Catalog) -> Result<Rows> {
        explain::rows(&self.plan, self.sources(), catalog)
    }

    /// Whether this query, as a dynamic table's definition, can be refreshed incrementally.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Why this query cannot define a materialized view, if it cannot.
    pub fn materialized_view_obstacle(&self) -> Option<&Obstacle> {
        self.materialized.as_ref()
    }

    /// Columns that identify a row: from GROUP BY, from `QUALIFY ROW_NUMBER() .. = 1`, or from a
    /// source's key passed through untouched.
    pub fn key(&self) -> Option<Vec<usize>> {
        keys::derive(&self.plan)
    }

    /// What Snowflake would advise against in this query, as an incremental table's definition.
    pub fn insights(&self) -> Vec<crate::Insight> {
        crate::insights::of(&self.plan)
    }

    pub fn has_join(&self) -> bool {
        self.plan.any(&|node| matches!(node.op, Op::Join(_)))
    }

    /// Whether it does more than filter and project: joins, groups or windows.
    pub fn combines_rows(&self) -> bool {
        self.plan.any(&|node| matches!(node.op, Op::Join(_) | Op::Aggregate(_) | Op::Window(_)))
    }

    pub fn reads_clock(&self) -> bool {
        self.plan.traits().any(Traits::CLOCK)
    }

    /// Whether any subexpression of the clock alone differs between the two contexts. While none
    /// does and no source has changed, the result is the same.
    pub fn clock_moved(&self, before: &Context, after: &Context) -> bool {
        self.plan.clock_moved(before, after)
    }
}

pub(crate) fn snapshots(sources: &[Source], catalog: &dyn Catalog) -> Result<Vec<Snapshot>> {
    sources.iter().map(|source| catalog.snapshot(source).map_err(|e| e.at(source.span))).collect()
}

/// The plan of a query as it is written, before it is optimized, and the tables that it reads.
pub fn plan_of_query(
    sql: &Parsed<ast::Query>,
    catalog: &dyn Catalog,
    namespace: &Namespace,
) -> Result<(Plan, Vec<Source>)> {
    let mut binder = Binder::new(catalog, &sql.source, namespace);
    let plan = binder.query(&sql.ast)?;
    let sources = binder.finish(&plan).sources;
    Ok((plan, sources))
}

/// Binds an expression over a table's columns.
pub fn bind_over_columns(
    sql: &Parsed<ast::Expr>,
    columns: &[Column],
    catalog: &dyn Catalog,
    namespace: &Namespace,
) -> Result<Expr> {
    Binder::new(catalog, &sql.source, namespace).row_expr(sql, columns)
}

/// Evaluates an expression that reads no row, as in `SET x = ..` or `AT(OFFSET => ..)`.
pub fn evaluate(
    sql: &Parsed<ast::Expr>,
    catalog: &dyn Catalog,
    namespace: &Namespace,
) -> Result<Datum> {
    Binder::new(catalog, &sql.source, namespace).evaluate(&sql.ast).map_err(|e| e.at(sql.span))
}

/// Checks an expression over a table's columns, as in DEFAULT, CHECK or CLUSTER BY, and gives its
/// type.
pub fn check_expression(
    sql: &Parsed<ast::Expr>,
    columns: &[Column],
    catalog: &dyn Catalog,
    namespace: &Namespace,
) -> Result<Type> {
    let expr = bind_over_columns(sql, columns, catalog, namespace)?;
    if expr.has(Traits::SUBQUERY) {
        return Err(Diagnostic::compilation("A subquery is not allowed here.").at(sql.span));
    }
    Ok(expr.ty)
}

/// Checks that a function's body binds and fits its return type, as CREATE FUNCTION does.
pub fn check_function(function: &UserFunction, catalog: &dyn Catalog) -> Result<()> {
    Binder::check_function(function, catalog)
}
