//! Frozen regions: `FROZEN WHERE (P)` over a dynamic table's own columns.
//!
//! After the first refresh, a table holds *its stored rows where P, plus its query's rows where not
//! P*. So a region is one filter on the query's output. It never retracts a row that freezes.

mod growth;
mod origin;
mod pushdown;
mod restrictions;

use std::rc::Rc;

use lagline_diagnostic::{Cause, Result};
use lagline_functions::Context;
use lagline_storage::{RowId, Snapshot};
use lagline_syntax::Parsed;
use lagline_value::{Type, Value};
use sqlparser::ast;

use self::origin::Origin;
use crate::{
    Catalog, Column, Namespace, Query,
    bind::Binder,
    optimize::fold,
    plan::{Expr, Plan},
    run::Detached,
};

#[derive(Debug, Clone)]
pub struct FrozenRegion {
    pub(crate) predicate: Expr,
    origin: Rc<Origin>,
}

impl FrozenRegion {
    /// True of a frozen row.
    pub fn predicate(&self) -> &Expr {
        &self.predicate
    }

    /// Binds `predicate` over the columns of `query`, and refuses what Snowflake does not allow.
    ///
    /// Traces and errors point at the predicate in its own statement. If that is not the statement
    /// of the query, as after ALTER, follow this with [`unplaced`](Self::unplaced).
    pub fn bind(
        predicate: &Parsed<ast::Expr>,
        query: &Query,
        catalog: &dyn Catalog,
        namespace: &Namespace,
    ) -> Result<Self> {
        let mut binder = Binder::new(catalog, &predicate.source, namespace);
        let bound = binder.row_expr(predicate, query.columns()).map_err(|error| {
            if error.cause == Cause::InvalidIdentifier && error.help.is_none() {
                error.help("A frozen region can only use the dynamic table's own columns.")
            } else {
                error
            }
        })?;
        let bound = binder.coerce(bound, Type::Boolean)?;
        restrictions::check(&bound, &binder, query)?;
        let origin = Origin::Where {
            sql: predicate.clone(),
            columns: query.columns().to_vec(),
            context: catalog.context().clone(),
        };
        Ok(Self::new(fold(bound, catalog).at(predicate.span), origin))
    }

    /// The rows that a storage lifecycle policy expires, which refreshes treat as frozen. `on` has
    /// the column of `query` that each of the policy's `parameters` stands for.
    pub fn bind_policy(
        body: &Parsed<ast::Expr>,
        parameters: &[Column],
        on: &[usize],
        query: &Query,
        catalog: &dyn Catalog,
        namespace: &Namespace,
    ) -> Result<Self> {
        let mut binder = Binder::new(catalog, &body.source, namespace);
        let on: Vec<_> = on.iter().map(|&column| (column, query.plan.column(column).ty)).collect();
        let predicate = origin::bind_policy(&mut binder, body, parameters, &on)?;
        restrictions::check(&predicate, &binder, query)?;
        let origin = Origin::Policy {
            sql: body.clone(),
            parameters: parameters.to_vec(),
            on,
            context: catalog.context().clone(),
        };
        Ok(Self::new(fold(predicate, catalog), origin))
    }

    fn new(predicate: Expr, origin: Origin) -> Self {
        Self { predicate, origin: Rc::new(origin) }
    }

    /// The rows that are in either region.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        let regions = [self, other].map(|region| Rc::new(region.clone()));
        Self::new(origin::either(&regions), Origin::Either(regions))
    }

    /// The region as it is when the clock reads as in `context`, whatever it reads later.
    #[must_use]
    pub fn as_of(&self, context: &Context) -> Self {
        Self::new(
            origin::settled(self, context),
            Origin::AsOf(Rc::new(self.clone()), context.clone()),
        )
    }

    /// The same region, pointing at no SQL.
    #[must_use]
    pub fn unplaced(self) -> Self {
        Self::new(self.predicate.clone().unplaced(), Origin::Unplaced(Rc::new(self)))
    }

    /// The columns that the predicate reads, in ascending order.
    pub fn columns(&self) -> Vec<usize> {
        self.predicate.columns().into_iter().collect()
    }

    /// Whether `row` is frozen when the clock reads as in `context`. NULL counts as active.
    pub fn contains(&self, row: &[Value], context: &Context) -> Result<bool> {
        Detached::new(context).with_env(|env| self.predicate.holds(row, env))
    }

    /// Whether this region provably holds every row that `older` does, with the clock as in
    /// `context`. If so, changing from `older` to it costs nothing; otherwise it reinitializes.
    pub fn covers(&self, older: &Self, context: &Context) -> bool {
        growth::implies(&older.predicate, &self.predicate, context)
    }

    pub(crate) fn exclude_from(&self, plan: Plan) -> Plan {
        pushdown::exclude(plan, &self.predicate)
    }

    pub(crate) fn active_rows(&self, table: &Snapshot, context: &Context) -> Result<Vec<RowId>> {
        Detached::new(context).with_env(|env| {
            let predicate = self.predicate.settled(env);
            let mut active = Vec::new();
            for (id, row) in table.rows() {
                if !predicate.holds(&row, env)? {
                    active.push(id);
                }
            }
            Ok(active)
        })
    }
}
