//! Values that have to be known during binding, before any row is read.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Type, Value};
use sqlparser::ast;

use super::{Binder, scope::Scope};
use crate::{
    Datum,
    plan::{Expr, Traits},
    query::snapshots,
    run::Run,
};

impl Binder<'_> {
    /// Evaluates an expression that reads no row.
    pub fn constant(&mut self, expr: &ast::Expr) -> Result<Datum> {
        let (expr, _) = self.in_scope(Scope::default(), |binder| binder.expr(expr))?;
        self.value_of(&expr)
    }

    pub(super) fn value_of(&self, expr: &Expr) -> Result<Datum> {
        if expr.has(Traits::COLUMN | Traits::PARAMETER | Traits::AGGREGATE | Traits::WINDOW) {
            return Err(not_constant(expr));
        }
        let value = match expr.has(Traits::SUBQUERY) {
            true => self.with_run(|run| Ok(expr.eval(&[], &run.env())?.into_owned()))?,
            false => expr.eval(&[], &Run::new(self.catalog, &[], &[]).env())?.into_owned(),
        };
        Ok(Datum { value, ty: expr.ty })
    }

    /// Reads tables during binding, for the rare SQL whose shape depends on data.
    pub(super) fn with_run<T>(&self, body: impl FnOnce(&Run) -> Result<T>) -> Result<T> {
        let snapshots = snapshots(&self.mentions.sources, self.catalog)?;
        body(&Run::new(self.catalog, &self.mentions.sources, &snapshots))
    }

    /// The value of an argument that may not even hold a subquery or a random function.
    pub(super) fn constant_as(&mut self, ast: &ast::Expr, ty: Type) -> Result<Value> {
        let expr = self.expr(ast)?;
        if expr.has(Traits::SUBQUERY | Traits::VOLATILE) {
            return Err(not_constant(&expr));
        }
        Ok(self.value_of(&self.coerce(expr, ty)?)?.value)
    }

    /// A constant number that is not negative, or `None` for NULL.
    pub(super) fn amount(&mut self, ast: &ast::Expr) -> Result<Option<f64>> {
        let problem = match self.constant_as(ast, Type::Float)? {
            Value::F64(amount @ 0.0..=f64::MAX) => return Ok(Some(amount)),
            Value::F64(..0.0) => "This number cannot be negative.",
            Value::F64(_) => "This number has to be finite.",
            _ => return Ok(None),
        };
        Err(Diagnostic::compilation(problem).at(self.span(ast)))
    }

    /// An [`amount`](Self::amount) that is whole.
    pub(super) fn count(&mut self, ast: &ast::Expr) -> Result<Option<u64>> {
        match self.amount(ast)? {
            Some(amount) if amount.fract() != 0.0 => {
                Err(Diagnostic::compilation("This number has to be whole.").at(self.span(ast)))
            }
            amount => Ok(amount.map(|amount| amount as u64)),
        }
    }
}

fn not_constant(expr: &Expr) -> Diagnostic {
    Diagnostic::compilation("This argument needs to be constant.").at(expr.span)
}
