//! Stored procedures as objects: their overloads, and which one a CALL means.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::{Coercion, can_cast};
use lagline_query::{Datum, Rows};
use lagline_syntax::{
    Name, Parsed,
    ast::{ObjectKind, Persistence, Procedure},
    fold,
};
use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, SelectItem, SetExpr,
};

use crate::{
    account::Account,
    catalog::{Body, Object},
    objects::{function, table::check_distinct_words},
    result::{Instant, Report},
    statement::show::{Listed, with_bodies},
};

/// An argument's value, with its name if it was passed as `name => value`.
pub type Passed = (Option<String>, Datum);

pub fn define(procedure: &Procedure, persistence: Persistence) -> Result<Body> {
    if persistence == Persistence::Temporary {
        return Err(Diagnostic::not_simulated("temporary procedures"));
    }
    check_distinct_words(procedure.parameters.iter().map(|p| &p.name))?;
    Ok(Body::Procedure(Rc::new(procedure.clone())))
}

pub fn overload(procedure: &Procedure) -> String {
    function::overload(procedure.parameters.iter().map(|parameter| parameter.ty))
}

fn of(body: &Body) -> Option<&Rc<Procedure>> {
    if let Body::Procedure(procedure) = body { Some(procedure) } else { None }
}

impl Account {
    /// The overload that takes the arguments with the fewest changes of type, and those in order.
    pub fn resolve_call(
        &self,
        name: &Name,
        call: &Parsed<Query>,
    ) -> Result<(Object, Rc<Procedure>, Vec<Datum>)> {
        let overloads = self.procedures_named(name)?;
        if overloads.is_empty() {
            let message = format!("Unknown user-defined function {name}.");
            return Err(Diagnostic::compilation(message).code("002141").at(name.span));
        }
        let passed = self.call_arguments(call)?;
        let fits = overloads.into_iter().filter_map(|(object, procedure)| {
            let arguments = arrange(procedure, &passed)?;
            let family = |ty| function::overload(std::iter::once(ty));
            let pairs = arguments.iter().zip(&procedure.parameters);
            let changes = pairs.filter(|(datum, p)| family(datum.ty) != family(p.ty)).count();
            Some((changes, object, procedure, arguments))
        });
        let Some((_, object, procedure, arguments)) = fits.min_by_key(|&(changes, ..)| changes)
        else {
            let types: Vec<_> = passed.iter().map(|(_, datum)| datum.ty.to_string()).collect();
            let message =
                format!("Invalid argument types for function '{name}': ({})", types.join(", "));
            return Err(Diagnostic::compilation(message).code("001044").at(name.span));
        };
        self.actor().check(object, "USAGE").map_err(|error| error.at(name.span))?;
        Ok((object.clone(), procedure.clone(), arguments))
    }

    pub fn procedures_named(&self, name: &Name) -> Result<Vec<(&Object, &Rc<Procedure>)>> {
        let schema = self.catalog.parent_for(ObjectKind::Procedure, name, &self.namespace())?;
        let named = self.catalog.children(schema).filter(|object| *object.name == *name.last());
        Ok(named.filter_map(|object| Some((object, of(&object.body)?))).collect())
    }

    /// Evaluates the arguments of `SELECT f(a, b)`, by running `SELECT a, b`.
    pub fn call_arguments(&self, call: &Parsed<Query>) -> Result<Vec<Passed>> {
        let malformed = || Diagnostic::compilation("CALL takes a list of values.").at(call.span);
        let mut query = Query::clone(&call.ast);
        let SetExpr::Select(select) = &mut *query.body else { return Err(malformed()) };
        let Some(SelectItem::ExprWithAlias { expr: Expr::Function(function), .. }) =
            select.projection.pop()
        else {
            return Err(malformed());
        };
        let arguments = match function.args {
            FunctionArguments::List(list) => list.args,
            FunctionArguments::Subquery(query) => {
                vec![FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Subquery(query)))]
            }
            FunctionArguments::None => vec![],
        };
        let mut names = vec![];
        for argument in arguments {
            let (name, expr) = match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => (None, expr),
                FunctionArg::Named { name, arg: FunctionArgExpr::Expr(expr), .. } => {
                    (Some(fold(&name)), expr)
                }
                _ => return Err(malformed()),
            };
            let alias = format!("argument {}", names.len()).as_str().into();
            select.projection.push(SelectItem::ExprWithAlias { expr, alias });
            names.push(name);
        }
        if names.is_empty() {
            return Ok(vec![]);
        }
        let result = self.query(&Parsed { ast: Rc::new(query), ..call.clone() })?;
        let cells = result.rows.iter().flat_map(|row| row.iter().zip(&result.columns));
        let values = cells.map(|(value, column)| Datum { value: value.clone(), ty: column.ty });
        Ok(names.into_iter().zip(values).collect())
    }
}

/// One argument for each parameter, if they fit.
fn arrange(procedure: &Procedure, passed: &[Passed]) -> Option<Vec<Datum>> {
    if passed.len() != procedure.parameters.len() {
        return None;
    }
    let each = procedure.parameters.iter().zip(passed).map(|(parameter, in_place)| {
        let is_named = |(name, _): &&Passed| name.as_ref() == Some(&parameter.name.text);
        let (_, datum) =
            passed.iter().find(is_named).or(in_place.0.is_none().then_some(in_place))?;
        can_cast(datum.ty, parameter.ty, Coercion::Implicit).then(|| datum.clone())
    });
    each.collect()
}

pub fn show(listed: &[Listed]) -> Rows {
    Report::of(&with_bodies(listed, of))
        .column("created_on", |(o, _)| Instant(o.created))
        .column("name", |(o, _)| &o.name)
        .column("schema_name", |(o, _)| &o.path.schema)
        .constant("is_builtin", "N")
        .constant("is_aggregate", "N")
        .constant("is_ansi", "N")
        .column("min_num_arguments", |(_, p)| p.parameters.len() as u64)
        .column("max_num_arguments", |(_, p)| p.parameters.len() as u64)
        .column("arguments", |(o, p)| {
            let returns = function::overload(std::iter::once(p.returns));
            format!("{}({}) RETURN {returns}", o.name, overload(p))
        })
        .column("description", |(o, _)| o.comment.as_deref().unwrap_or("user-defined procedure"))
        .column("catalog_name", |(o, _)| &o.path.database)
        .constant("is_table_function", "N")
        .finish()
}

pub fn describe(procedure: &Procedure) -> Rows {
    let properties = [
        ("signature", function::signature(&procedure.parameters)),
        ("returns", procedure.returns.to_string()),
        ("language", "SQL".into()),
        ("execute as", if procedure.callers_rights { "CALLER" } else { "OWNER" }.into()),
        ("body", procedure.body.text().into()),
    ];
    Report::of(&properties).column("property", |p| p.0).column("value", |p| p.1.as_str()).finish()
}
