//! Drafts a missing table from all that the rest of the script does with it.

use std::rc::Rc;

use lagline_account::{Account, Scope, create_drafted, namespace_read, was_refused};
use lagline_catalog::{Body, ObjectId, spoken};
use lagline_diagnostic::Span;
use lagline_invent::{Usage, draft_tables};
use lagline_query::{Column, Namespace, View};
use lagline_syntax::{
    Name, Parsed,
    ast::{Create, Definition, DerivedColumn, DynamicBody, Key, ObjectKind, Statement},
    has_wildcard, parse_name, parse_query, quote,
};
use lagline_value::Type;
use sqlparser::ast::Query;

use super::{MadeUp, model, positional, routine, rows::changes_of, statement::parse};
use crate::{backfill::backfilled_columns, set_up};

/// So many statements are read ahead.
const MOST_READ: usize = 300;

/// `None` if no query of the `statements` would read the table `name`, or if one of them creates it.
/// The first is the one that misses it.
pub fn table(account: &Account, name: &str, statements: &[&str]) -> Option<MadeUp> {
    let name = parse_name(name, Span::default()).ok()?;
    let (catalog, namespace) = (account.catalog(), account.user().namespace());
    // To draft it would hide what the script means to show, and bar its UNDROP.
    if catalog.dropped().any(|it| *it.name == *name.last()) {
        return None;
    }
    let statement = parse(statements.first()?)?;
    let backfilled = backfilled_columns(account, &name, &statement);
    let clustering = clustering(&statement).filter(|_| backfilled.is_some());
    let in_full = match backfilled {
        Some(_) => namespace.in_full(&name),
        None => namespace_read(account.user(), &statement).in_full(&name),
    };
    if was_refused(account.user(), &in_full) {
        return None;
    }
    let columns = backfilled.or_else(|| columns_used(account, &in_full, statements))?;
    let is_here = namespace.in_full(&Name { parts: vec![name.last().into()], ..name }) == in_full;
    let parts = &in_full[if is_here { in_full.len() - 1 } else { 0 }..];
    let name = parts.iter().map(|part| spoken(part)).collect::<Vec<_>>().join(".");
    let create = create_drafted(&name, &columns);
    let mut sql = format!("-- Made up, from how the script uses it.\n{create}");
    sql.extend(clustering.map(|key| format!("ALTER TABLE {name} {key};\n")));
    Some(MadeUp { title: format!("Drafted the table {name}"), sql })
}

/// The CLUSTER BY of a CREATE. BACKFILL FROM wants the same of its table.
fn clustering(statement: &Parsed<Statement>) -> Option<&str> {
    let Statement::Create(create) = &*statement.ast else { return None };
    Some(statement.source.slice(create.properties.get(Key::ClusterBy)?.span))
}

fn columns_used(account: &Account, table: &[String], statements: &[&str]) -> Option<Vec<Column>> {
    let mut outline = Outline { account: account.fork(), usages: vec![], pending: vec![] };
    for function in account.catalog().within(None) {
        outline.stand_in(function.id);
    }
    statements.iter().take(MOST_READ).for_each(|text| outline.read(text));

    let Outline { account: ahead, usages, pending } = outline;
    let starts_with_dml = matches!(usages.first(), Some(Usage::Dml(..)));
    let inserted = positional::inserted(&ahead, table, &usages);
    let drafts = draft_tables(&usages, &pending, &Scope::unchecked(ahead.user()));
    let used = drafts.into_iter().find(|draft| draft.name == table)?.columns;
    if let Some(columns) = inserted.and_then(|given| positional::named(given, &used)) {
        return Some(columns);
    }
    let usual = [("ID", Type::INTEGER), ("NAME", Type::TEXT), ("UPDATED_AT", Type::TIMESTAMP_NTZ)];
    match used.is_empty() {
        // No guess would fit the values that it writes.
        true if starts_with_dml => None,
        true => Some(usual.map(|(name, ty)| Column::new(name, ty)).into()),
        false => Some(used),
    }
}

/// What the statements would make, without running a query.
struct Outline {
    /// It has what can be created without a query.
    account: Account,
    usages: Vec<Usage>,
    /// The rest, as views.
    pending: Vec<(Vec<String>, Rc<View>)>,
}

impl Outline {
    /// A statement that fails is left out.
    fn run(&mut self, statement: &str) {
        _ = set_up::run(&mut self.account, statement);
    }

    fn read(&mut self, text: &str) {
        let Some(statement) = parse(text) else { return };
        let runnable = model::stand_ins(&statement).and_then(|made_up| parse(&made_up.sql));
        let statement = runnable.unwrap_or(statement);
        match &*statement.ast {
            Statement::Create(create) => self.create(create, text),
            Statement::Use { .. } | Statement::Set { .. } => self.run(text),
            Statement::Alter(alter) if alter.object.kind == ObjectKind::Table => {
                self.run(text);
            }
            _ => self.usage(&statement, self.account.user().namespace()),
        }
    }

    fn usage(&mut self, statement: &Parsed<Statement>, namespace: Namespace) {
        self.usages.extend(match &*statement.ast {
            Statement::Query(query) => Some(Usage::Query(query.clone(), namespace)),
            Statement::Dml(dml) => Some(Usage::Dml(dml.clone(), namespace)),
            _ => None,
        });
    }

    fn create(&mut self, create: &Create, text: &str) {
        let here = self.account.user().namespace();
        let Ok(name) = self.account.user().name(&create.name) else { return };
        let name = here.in_full(&name);
        let home = match &name[..] {
            [database, schema, _] => {
                Namespace { database: Some(database.clone()), schema: Some(schema.clone()) }
            }
            _ => here.clone(),
        };
        match &create.definition {
            Definition::TableAs { columns, query, .. } => self.derive(name, columns, query, here),
            Definition::View { columns, query }
            | Definition::DynamicTable { columns, body: DynamicBody::Query(query), .. } => {
                self.derive(name, columns, query, home);
            }
            Definition::DynamicTable { columns, body: DynamicBody::RefreshUsing(dml), .. } => {
                let typed =
                    columns.iter().map(|it| format!("NULL::{}", it.ty.unwrap_or(Type::TEXT)));
                if let Ok(query) =
                    parse_query(&format!("SELECT {}", typed.collect::<Vec<_>>().join(", ")))
                {
                    self.derive(name, columns, &query, home.clone());
                }
                self.usages.push(Usage::Dml(dml.clone(), home));
            }
            Definition::Stream(stream) => {
                let source = self.account.user().name(&stream.source.name);
                if let Some(query) = source.ok().and_then(|source| changes_of(&source.to_string()))
                {
                    self.derive(name, &[], &query, here);
                }
            }
            Definition::Task(task) => self.usage(&task.body, home),
            Definition::Function(_) => {
                self.run(text);
                let functions =
                    self.account.catalog().oldest_first(|it| matches!(it.body, Body::Function(_)));
                if let Some(newest) = functions.last().map(|function| function.id) {
                    self.stand_in(newest);
                }
            }
            _ if create.kind == ObjectKind::DynamicTable => {}
            _ => self.run(text),
        }
    }

    fn derive(
        &mut self,
        name: Vec<String>,
        columns: &[DerivedColumn],
        query: &Parsed<Query>,
        namespace: Namespace,
    ) {
        // A column list tells the types of what the query gives, and what its `*` stands for.
        let names = columns.iter().map(|it| quote(&it.name.text).into_owned());
        let casts =
            columns.iter().zip(1..).filter_map(|(it, at)| Some(format!("${at}::{}", it.ty?)));
        let lists: [Vec<_>; 2] =
            [names.filter(|_| has_wildcard(query.text())).collect(), casts.collect()];
        let outer = lists.iter().filter(|list| !list.is_empty()).filter_map(|list| {
            parse_query(&format!("SELECT {} FROM ({}\n)", list.join(", "), query.text())).ok()
        });
        let queries = [query.clone()].into_iter().chain(outer);
        self.usages.extend(queries.map(|query| Usage::Query(query, namespace.clone())));
        let view = View {
            id: u64::MAX - self.pending.len() as u64,
            namespace,
            name: name.last().cloned().unwrap_or_default(),
            columns: columns.iter().map(|column| column.name.text.clone()).collect(),
            query: query.clone(),
            guards: vec![],
        };
        // A later definition takes the place of an earlier one.
        self.pending.insert(0, (name, Rc::new(view)));
    }

    /// Makes the object callable, if it is a function in another language.
    fn stand_in(&mut self, id: ObjectId) {
        let object = self.account.catalog().live(id);
        if let Some(made_up) =
            object.and_then(|it| routine::stand_in(&self.account, it, None, &|_| vec![]))
        {
            lagline_syntax::split(&made_up.sql).for_each(|it| self.run(it.text));
        }
    }
}
