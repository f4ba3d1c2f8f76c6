//! Completes the fixes of an error about something missing, so that a pasted script can go on.

use lagline_catalog::{NameGroup, ObjectId, rights::ACCOUNTADMIN, spoken};
use lagline_diagnostic::{Diagnostic, Edit, Kind, SetUp};
use lagline_invent::{Usage, draft_tables};
use lagline_query::{Column, Namespace};
use lagline_state::Viewer;
use lagline_syntax::{
    Intent, Name, Parsed,
    ast::{Definition, DynamicBody, ObjectName, Statement},
    intent_of, parse_name, quote,
};
use lagline_value::Type;

use crate::scope::Scope;

pub fn with_set_up(viewer: Viewer, error: Diagnostic, statement: &Parsed<Statement>) -> Diagnostic {
    let error = error.with_set_up_rewritten(|what, sql| in_place(viewer, what, sql));
    match draft_table(viewer, &error, statement) {
        Some((name, sql)) => error.fix(format!("Draft table {name}"), Edit::insert(0, sql)),
        None => error,
    }
}

/// The SQL of a fix, made to run as a role that may grant, and to leave the session as it was:
/// CREATE makes a new database, schema or warehouse the current one.
fn in_place(viewer: Viewer, what: &SetUp, sql: &str) -> String {
    let Viewer { catalog, session, .. } = viewer;
    let go_back =
        |kind: &str, current: Option<ObjectId>| match current.and_then(|id| catalog.live(id)) {
            Some(current) => format!("{sql}USE {kind} {};\n", catalog.full_name(current)),
            None => sql.into(),
        };
    match what {
        SetUp::Container => go_back("SCHEMA", session.schema),
        SetUp::Warehouse => go_back("WAREHOUSE", session.warehouse),
        SetUp::Role | SetUp::ResourceMonitor | SetUp::Grants(_) | SetUp::AccountGrant
            if session.identity.role != ACCOUNTADMIN =>
        {
            let role = quote(catalog.name_of(session.identity.role));
            format!("USE ROLE ACCOUNTADMIN;\n{sql}USE ROLE {role};\n")
        }
        _ => sql.into(),
    }
}

/// Whether the script has tried to create it, and is at fault. A draft would hide that.
pub fn was_refused(viewer: Viewer, in_full: &[String]) -> bool {
    let is_rejected = |error: &Diagnostic| error.kind == Kind::Rejected;
    let mut refused =
        viewer.state.queries.log().filter(|it| it.error.as_ref().is_some_and(is_rejected));
    refused.any(|query| {
        let namespace =
            Namespace { database: query.database.clone(), schema: query.schema.clone() };
        matches!(intent_of(&query.text), Some(Intent::Creates(kind, ObjectName::Name(name)))
            if NameGroup::of(kind) == NameGroup::Relation && namespace.in_full(&name) == in_full)
    })
}

/// The name of the table that `error` misses, and a CREATE TABLE with the columns used of it.
fn draft_table(
    viewer: Viewer,
    error: &Diagnostic,
    statement: &Parsed<Statement>,
) -> Option<(String, String)> {
    let span = error
        .span
        .filter(|_| error.is_missing() && !error.fixes.iter().any(|fix| fix.sets_up.is_some()))?;
    let written = statement.source.slice(span);
    let name = parse_name(written, span).ok()?;
    let in_full = namespace_read(viewer, statement).in_full(&name);
    if was_refused(viewer, &in_full) {
        return None;
    }
    let columns = columns_used(viewer, &name, statement);
    let is_here = in_full == viewer.namespace().in_full(&name);
    let name = if is_here { written.into() } else { Name { parts: in_full, ..name }.to_string() };
    (!columns.is_empty()).then(|| (name.clone(), create_drafted(&name, &columns)))
}

/// Where a statement looks up what it reads. A view or dynamic table looks in its own schema.
pub fn namespace_read(viewer: Viewer, statement: &Parsed<Statement>) -> Namespace {
    let here = viewer.namespace();
    if let Statement::Create(create) = &*statement.ast
        && let Definition::View { .. } | Definition::DynamicTable { .. } = create.definition
        && let Ok(name) = viewer.name(&create.name)
        && let [database, schema, _] = &here.in_full(&name)[..]
    {
        return Namespace { database: Some(database.clone()), schema: Some(schema.clone()) };
    }
    here
}

/// CREATE TABLE for columns that were drafted. `name` is as SQL writes it.
pub fn create_drafted(name: &str, columns: &[Column]) -> String {
    let definition = |column: &Column| match column.ty {
        Type::TEXT => format!("  {} VARCHAR", spoken(&column.name)),
        ty => format!("  {} {ty}", spoken(&column.name)),
    };
    let columns: Vec<_> = columns.iter().map(definition).collect();
    format!("CREATE TABLE {name} (  -- the types are guesses\n{}\n);\n", columns.join(",\n"))
}

/// The columns that `statement` uses of a table that does not exist. The types are guesses.
pub fn columns_used(viewer: Viewer, table: &Name, statement: &Parsed<Statement>) -> Vec<Column> {
    let namespace = namespace_read(viewer, statement);
    let name = namespace.in_full(table);
    let usage = match &*statement.ast {
        Statement::Query(query) => Usage::Query(query.clone(), namespace),
        Statement::Dml(dml) => Usage::Dml(dml.clone(), namespace),
        Statement::Create(create) => match &create.definition {
            Definition::TableAs { query, .. }
            | Definition::View { query, .. }
            | Definition::DynamicTable { body: DynamicBody::Query(query), .. } => {
                Usage::Query(query.clone(), namespace)
            }
            _ => return vec![],
        },
        _ => return vec![],
    };
    let mut drafts = draft_tables(&[usage], &[], &Scope::new(viewer)).into_iter();
    drafts.find(|draft| draft.name == name).map(|draft| draft.columns).unwrap_or_default()
}
