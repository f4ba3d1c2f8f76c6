//! Fits a draft to an INSERT without a column list, which gives a value for each column in order.

use lagline_account::{Account, Scope};
use lagline_diagnostic::Span;
use lagline_invent::Usage;
use lagline_query::{Column, Query};
use lagline_syntax::{Dml, parse_name, parse_query};
use lagline_value::{Type, Value};
use sqlparser::ast::{self, Expr, SetExpr};

/// The columns that the first such INSERT into `table` gives, if its query binds.
pub fn inserted(account: &Account, table: &[String], usages: &[Usage]) -> Option<Vec<Column>> {
    usages.iter().find_map(|usage| {
        let Usage::Dml(dml, namespace) = usage else { return None };
        let Dml::Insert { insert, .. } = &*dml.ast else { return None };
        let name = parse_name(&insert.table.to_string(), Span::default()).ok()?;
        if !insert.columns.is_empty() || namespace.in_full(&name) != table {
            return None;
        }
        let sql = parse_query(&insert.source.to_string()).ok()?;
        let query = Query::bind(&sql, &Scope::unchecked(account.user()), namespace).ok()?;
        let columns = query.columns().iter().enumerate().map(|(at, column)| {
            let ty = if gives_moment(account, &insert.source, at) {
                Type::TIMESTAMP_NTZ
            } else {
                roomy(column.ty)
            };
            Column::new(&column.name, ty)
        });
        Some(columns.collect())
    })
}

/// The `given` columns under the names that are `used`. A name that none has goes to the first that
/// is free, preferably of its own type. `None` if there are too few.
pub fn named(mut given: Vec<Column>, used: &[Column]) -> Option<Vec<Column>> {
    let is_alike = |a: Type, b: Type| {
        a == b || a.is_numeric() && b.is_numeric() || a.is_temporal() && b.is_temporal()
    };
    for must_be_alike in [true, false] {
        for column in used {
            if given.iter().any(|it| it.name == column.name) {
                continue;
            }
            let mut free =
                given.iter_mut().filter(|it| used.iter().all(|used| used.name != it.name));
            match free.find(|it| !must_be_alike || is_alike(it.ty, column.ty)) {
                Some(place) if column.ty == Type::Date && place.ty.is_temporal() => {
                    *place = column.clone()
                }
                Some(place) => place.name.clone_from(&column.name),
                None if must_be_alike => {}
                None => return None,
            }
        }
    }
    Some(given)
}

fn roomy(ty: Type) -> Type {
    match ty {
        Type::Text { .. } => Type::TEXT,
        Type::Number { scale: 0, .. } => Type::INTEGER,
        Type::Number { scale, .. } => Type::number(38, scale.max(2)),
        ty => ty,
    }
}

/// Whether the first row of VALUES has a date or a timestamp as text.
fn gives_moment(account: &Account, source: &ast::Query, at: usize) -> bool {
    if let SetExpr::Values(values) = &*source.body
        && let Some(Expr::Value(literal)) = values.rows.first().and_then(|row| row.get(at))
        && let ast::Value::SingleQuotedString(text) = &literal.value
    {
        let (value, context) = (Value::Str(text.clone()), account.user().context());
        return text.matches('-').count() > 1
            && lagline_functions::cast(&value, Type::TEXT, Type::TIMESTAMP_NTZ, &context).is_ok();
    }
    false
}
