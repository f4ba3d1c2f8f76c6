//! GET_DDL: a statement that would create an object as it is now, ALTERs included.

use std::fmt::Write;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::{Context, literal};
use lagline_query::{ColumnDefault, Datum};
use lagline_syntax::{
    ast::{DynamicBody, ObjectKind, Persistence},
    parse_name, quote,
};
use lagline_value::{Type, Value};

use crate::{
    account::Account,
    catalog::{Body, Object},
    objects::{
        dynamic_table::{DynamicTable, RefreshMode},
        table::{Column, Constraint, Rule, Table, show::default_text},
    },
    statement::lifecycle::wrong_kind,
    travel::converted,
};

pub fn get_ddl(
    account: &Account,
    arguments: &[Datum],
    context: &Context,
) -> Result<Option<String>> {
    let [kind, name, rest @ ..] = arguments else {
        return Err(Diagnostic::compilation("GET_DDL takes a kind of object and a name."));
    };
    let (Value::Str(kind), Value::Str(name)) =
        (converted(kind, Type::TEXT, context)?, converted(name, Type::TEXT, context)?)
    else {
        return Ok(None);
    };
    if !matches!(kind.to_uppercase().as_str(), "TABLE" | "VIEW" | "DYNAMIC_TABLE") {
        return Err(Diagnostic::not_simulated(format_args!("GET_DDL of the kind '{kind}'")));
    }
    let name = parse_name(&name, Span::default())?;
    let object = account.catalog.lookup(ObjectKind::Table, &name, &account.namespace(), true);
    let object = object.map_err(|error| error.relocated(Span::default()))?;
    account.actor().check_sees(object)?;
    let qualified = rest.first().map(|flag| converted(flag, Type::Boolean, context)).transpose()?;
    let name = match qualified {
        Some(Value::Bool(true)) => account.catalog.path(object).to_string(),
        _ => quote(&object.name).into_owned(),
    };

    let persistence = match object.persistence {
        Persistence::Transient if object.table().is_some() => "transient ",
        Persistence::Temporary => "temporary ",
        _ => "",
    };
    let rest = match &object.body {
        Body::Table(table) => {
            let columns = table.columns.iter().map(|column| column_definition(account, column));
            format!(
                "{}{}{}{}",
                list(columns.chain(constraints(account, table))),
                clustering(table),
                storage(account, object),
                settings(object)
            )
        }
        Body::View(view) => {
            format!(
                "{}{} as {}",
                list(view.columns.iter().map(column_name)),
                settings(object),
                view.query.text()
            )
        }
        Body::DynamicTable(table) => dynamic_table(account, object, table),
        _ => return Err(wrong_kind(object, ObjectKind::Table)),
    };
    let mut kind = object.kind().to_string().to_lowercase();
    if object.iceberg().is_some() {
        kind = kind.replace("table", "iceberg table");
    }
    Ok(Some(format!("create or replace {persistence}{kind} {name}{rest};")))
}

/// The statement that gives a dynamic table another refresh mode, and changes nothing else.
pub fn restated_in_mode(
    account: &Account,
    object: &Object,
    table: &DynamicTable,
    mode: RefreshMode,
) -> String {
    let table = DynamicTable { configured_mode: Some(mode), ..table.clone() };
    let transient = if object.persistence == Persistence::Transient { "transient " } else { "" };
    let (name, rest) = (account.catalog.path(object), dynamic_table(account, object, &table));
    format!("create or alter {transient}dynamic table {name}{rest}")
}

fn dynamic_table(account: &Account, object: &Object, table: &DynamicTable) -> String {
    let definition = &table.definition;
    // Without a list of its own it must not get one, which would stop a `*` from evolving.
    let mut ddl = match definition.declared.is_empty() {
        true => String::new(),
        false => {
            let columns =
                table.table.columns.iter().zip(&definition.declared).map(|(column, declared)| {
                    match declared.ty {
                        Some(_) => column_definition(account, column),
                        None => column_name(column),
                    }
                });
            list(columns.chain(constraints(account, &table.table)))
        }
    };
    let mut add =
        |key: &str, value: Option<String>| value.map(|value| write!(ddl, " {key} {value}"));
    add("target_lag =", table.target_lag.map(|lag| format!("'{lag}'")));
    add("scheduler =", table.target_lag.is_none().then(|| "DISABLE".into()));
    add("refresh_mode =", Some(table.configured_mode.map_or("AUTO", RefreshMode::name).into()));
    add("initialize =", Some(if table.on_schedule { "ON_SCHEDULE" } else { "ON_CREATE" }.into()));
    add("warehouse =", Some(quote(&table.warehouse).into()));
    add(
        "initialization_warehouse =",
        table.initialization_warehouse.as_deref().map(|name| quote(name).into()),
    );
    add("frozen where", definition.frozen_text().map(|predicate| format!("({predicate})")));
    add(
        "backfill from",
        table
            .backfill_from
            .as_ref()
            .filter(|_| table.region.is_some() || table.mode == RefreshMode::CustomIncremental)
            .map(ToString::to_string),
    );
    ddl.extend(table.start_at.iter().map(|clause| format!(" {clause}")));
    let body = match &definition.body {
        DynamicBody::Query(query) => format!("as {}", query.text()),
        DynamicBody::RefreshUsing(dml) => format!("refresh using ({})", dml.text()),
    };
    format!(
        "{ddl}{}{}{}\n {body}",
        clustering(&table.table),
        storage(account, object),
        settings(object)
    )
}

fn storage(account: &Account, table: &Object) -> String {
    let iceberg = table.iceberg().map(|iceberg| iceberg.clause(&account.catalog));
    iceberg.into_iter().chain(account.policy_clause(table.id)).collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!(" (\n\t{}\n)", items.collect::<Vec<_>>().join(",\n\t"))
}

fn names(names: &[String]) -> String {
    format!("({})", names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", "))
}

fn comment(prefix: &str, comment: Option<&String>) -> String {
    comment
        .map(|text| format!(" {prefix} {}", literal(&Value::Str(text.clone()), Type::TEXT)))
        .unwrap_or_default()
}

fn column_name(column: &Column) -> String {
    format!("{}{}", quote(&column.name), comment("COMMENT", column.comment.as_ref()))
}

fn column_definition(account: &Account, column: &Column) -> String {
    let keyword = if let Some(ColumnDefault::Expr(_)) = column.default { "DEFAULT " } else { "" };
    let default =
        default_text(account, column).map(|text| format!(" {keyword}{text}")).unwrap_or_default();
    let not_null = if column.not_null { " NOT NULL" } else { "" };
    format!(
        "{} {}{not_null}{default}{}",
        quote(&column.name),
        column.ty,
        comment("COMMENT", column.comment.as_ref())
    )
}

fn constraints<'a>(account: &'a Account, table: &'a Table) -> impl Iterator<Item = String> {
    table.constraints.iter().filter_map(|Constraint { name, rule, columns, rely, .. }| {
        let name =
            name.as_ref().map(|name| format!("constraint {} ", quote(name))).unwrap_or_default();
        let rule = match rule {
            Rule::PrimaryKey => format!("primary key {}", names(columns)),
            Rule::Unique => format!("unique {}", names(columns)),
            Rule::ForeignKey { table, columns: referenced } => {
                let parent = account.catalog.path(account.catalog.live(*table)?);
                format!("foreign key {} references {parent}{}", names(columns), names(referenced))
            }
            Rule::Check(condition) => format!("check ({})", condition.text()),
        };
        Some(format!("{name}{rule}{}", if *rely { " rely" } else { "" }))
    })
}

fn clustering(table: &Table) -> String {
    table.clustering().map(|key| key.replacen("LINEAR", " cluster by ", 1)).unwrap_or_default()
}

fn settings(object: &Object) -> String {
    let days = |key: &str, days: Option<i64>| {
        days.map(|days| format!(" {key} = {days}")).unwrap_or_default()
    };
    days("data_retention_time_in_days", object.retention.days)
        + &days("max_data_extension_time_in_days", object.retention.extension_days)
        + &comment("comment =", object.comment.as_ref())
}
