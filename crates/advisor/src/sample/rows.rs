//! Rows for the tables that a pipeline starts from.

use std::collections::BTreeSet;

use lagline_account::{Account, Scope, bind_definition};
use lagline_catalog::{
    Body, Object, ObjectId, SessionId, dynamic_table::Subject, graph::with_inputs,
    sample::is_shared,
};
use lagline_invent::{Consumer, Wanted, invent_rows};
use lagline_query::{self as query, Column, Dml, Query, Source};
use lagline_state::scheduler::{binding::Binding, program::Plan};
use lagline_syntax::{
    Name, Parsed,
    ast::{ObjectKind, Statement},
    parse_query,
};
use lagline_value::{Row, Type};

use super::{
    MadeUp,
    drafted::{Drafted, Planned},
    statement::{parse, tables_loaded},
    trial::{Trial, row_count},
    values,
};

const COMMENT: &str = "-- Made-up rows, shaped by what the pipeline reads.";
/// Rows are made up afresh so many times, for as long as some dynamic table stays empty.
const TRIES: u64 = 5;

/// Rows for the sources that are empty, and for the drafted ones that need more. Those that a pipe or
/// one of the `later` statements will load are left alone. `None` if that leaves nothing to fill.
pub fn fill(account: &Account, drafted: &mut Drafted, later: &[&str]) -> Option<MadeUp> {
    // No refresh would see the rows.
    if account.user().session.transaction.is_some() {
        return None;
    }
    let (catalog, pipeline) = (account.catalog(), Pipeline::of(account));
    let mut sources = pipeline.sources();
    sources.retain(|it| row_count(account, it.id) == 0 || drafted.tables.contains(&it.id));
    let awaited = awaiting_rows(account, &sources, later);
    sources.retain(|source| !awaited.contains(&source.id));
    let waiting = pipeline.downstream(awaited);

    // Those that have had rows get more only if filling the others is not enough.
    let (mut seeded, mut sources): (Vec<&Object>, Vec<_>) = sources
        .iter()
        .partition(|it| drafted.seeded.contains(&it.id) && row_count(account, it.id) > 0);
    let mut trial = pipeline.best_trial(&sources);
    let after = trial.as_ref().map_or(account, |trial| &trial.account);
    seeded.retain(|table| {
        let readers = &pipeline.downstream([table.id].into()) - &waiting;
        readers.into_iter().any(|reader| lacks_rows(after, reader))
    });
    if !seeded.is_empty() {
        sources.extend(seeded);
        trial = pipeline.best_trial(&sources).or(trial);
    }
    let Trial { sql, filled, mut empty, .. } = trial?;
    drafted.tables.retain(|id| !filled.contains(id));
    empty.retain(|id| !waiting.contains(id));

    let listed = |ids: &[ObjectId]| {
        let names = ids.iter().filter_map(|&id| Some(values::name_of(account, catalog.live(id)?)));
        names.collect::<Vec<_>>().join(", ")
    };
    let (mut title, mut comment) =
        (format!("Made up rows for {}", listed(&filled)), COMMENT.to_owned());
    if !empty.is_empty() {
        title += &format!(". None of them reaches {}", listed(&empty));
        comment += &format!(" None reaches {}.", listed(&empty).replace(['\n', '\r'], " "));
    }
    Some(MadeUp { title, sql: format!("{comment}\n{sql}") })
}

/// Whether it is an empty dynamic table, or a stream: a drafted table's first rows come before that.
fn lacks_rows(account: &Account, reader: ObjectId) -> bool {
    account.catalog().live(reader).is_some_and(|it| match it.body {
        Body::DynamicTable(_) => row_count(account, reader) == 0,
        Body::Stream(_) => true,
        _ => false,
    })
}

/// Those of `tables` that a pipe has a file queued for, or that one of the `later` statements may load.
fn awaiting_rows(account: &Account, tables: &[&Object], later: &[&str]) -> BTreeSet<ObjectId> {
    let (catalog, mut awaiting) = (account.catalog(), BTreeSet::new());
    let queued = account.state().pipes.iter().filter(|(_, queue)| !queue.pending.is_empty());
    awaiting.extend(queued.filter_map(|(&id, _)| {
        let pipe = catalog.live(id)?;
        let name = account.user().name(&pipe.pipe()?.load().ok()?.table).ok()?;
        let home = catalog.path(pipe).namespace();
        Some(catalog.lookup(ObjectKind::Table, &name, &home, None).ok()?.id)
    }));
    for statement in later.iter().filter(|_| !tables.is_empty()).filter_map(|text| parse(text)) {
        let names = tables_loaded(&statement.ast);
        // A USE may come between, so a name counts in every schema that it does not rule out.
        let is_named = |table: &&&Object| {
            let is_it = |name: &Name| {
                name.last() == &*table.name
                    && catalog
                        .lookup(
                            ObjectKind::Table,
                            name,
                            &catalog.path(table).namespace(),
                            Some(SessionId::USER),
                        )
                        .is_ok_and(|found| found.id == table.id)
            };
            names.as_ref().is_none_or(|names| names.iter().any(is_it))
        };
        awaiting.extend(tables.iter().filter(is_named).map(|table| table.id));
    }
    awaiting
}

/// Rows for the `drafted` tables of an account that has the whole pipeline.
pub fn planned_for(account: &Account, drafted: &BTreeSet<ObjectId>) -> Planned {
    let pipeline = Pipeline::of(account);
    let mut sources = pipeline.sources();
    sources.retain(|it| drafted.contains(&it.id) || row_count(account, it.id) == 0);
    let rows = pipeline.best_trial(&sources).map(|trial| trial.rows).unwrap_or_default();
    let own =
        sources.iter().zip(rows).filter(|(it, rows)| drafted.contains(&it.id) && !rows.is_empty());
    own.map(|(it, rows)| (account.catalog().full_name(it), (plain_columns(it), rows))).collect()
}

/// The INSERT of the rows that were planned for a table, if it was drafted as foreseen.
pub fn as_planned(account: &Account, table: &Object, planned: &mut Planned) -> Option<MadeUp> {
    let (columns, rows) = planned.remove(&account.catalog().full_name(table))?;
    let mut trial = Trial::on(account);
    let title = format!("Made up rows for {}", values::name_of(account, table));
    (columns == plain_columns(table) && trial.insert(table, &rows))
        .then(|| MadeUp { title, sql: format!("{COMMENT}\n{}", trial.sql) })
}

fn plain_columns(table: &Object) -> Vec<(String, Type)> {
    table.columns().iter().map(|column| (column.name.to_string(), column.ty)).collect()
}

/// Rows for an empty table, such as [`fill`] would give it.
pub fn rows_like(account: &Account, table: ObjectId) -> Vec<Row> {
    let pipeline = Pipeline::of(account);
    let mut sources = pipeline.sources();
    sources.retain(|source| source.id != table && row_count(account, source.id) == 0);
    let Some(object) = account.catalog().live(table) else { return vec![] };
    sources.push(object);
    pipeline.invent(&sources, 0).pop().unwrap_or_default()
}

/// What a table function with these columns gives, if its rows are to land in `target`.
pub fn for_function(account: &Account, target: Option<ObjectId>, columns: &[Column]) -> Vec<Row> {
    let table = query::Table { columns: columns.to_vec(), ..query::Table::default() };
    let scope = Scope::new(account.user());
    let plain =
        invent_rows(&[Wanted { table, keys: vec![] }], &[], &scope, account.seed()).concat();
    let Some(target) = target.and_then(|id| account.catalog().live(id)) else { return plain };
    let (stored, context) = (target.columns(), account.user().context());
    let rows =
        rows_like(account, target.id).into_iter().zip(plain.iter().cycle()).map(|(row, plain)| {
            let cells = columns.iter().enumerate().map(|(at, column)| {
                let named = stored.iter().position(|it| it.name == column.name);
                let from = named.or((stored.len() == columns.len()).then_some(at));
                let cast = |from: usize| {
                    lagline_functions::cast(&row[from], stored[from].ty, column.ty, &context).ok()
                };
                from.and_then(cast).unwrap_or_else(|| plain[at].clone())
            });
            cells.collect()
        });
    rows.collect()
}

/// The base table that a statement, which has run, has created or written.
pub fn written_by(account: &Account, statement: &Parsed<Statement>) -> Option<ObjectId> {
    let viewer = account.user();
    match &*statement.ast {
        Statement::Create(create) if create.kind == ObjectKind::Table => {
            Some(viewer.require_named(ObjectKind::Table, &create.name).ok()?.id)
        }
        Statement::Dml(sql) => {
            let dml = Dml::bind(sql, &Scope::unchecked(viewer), &viewer.namespace()).ok()?;
            Some(ObjectId::from_handle(dml.target().table.id))
        }
        _ => None,
    }
}

/// What a stream on `source` gives of rows that were inserted.
pub fn changes_of(source: &str) -> Option<Parsed<sqlparser::ast::Query>> {
    let added = "'INSERT' AS METADATA$ACTION, FALSE AS METADATA$ISUPDATE, '' AS METADATA$ROW_ID";
    parse_query(&format!("SELECT *, {added} FROM {source}")).ok()
}

enum Reader {
    DynamicTable(Box<Binding>),
    Query(Box<Query>),
    Task(Box<Dml>),
}

/// The dynamic tables, views, streams and tasks of an account, each after those that it reads.
struct Pipeline<'a> {
    account: &'a Account,
    readers: Vec<(ObjectId, Reader)>,
}

impl<'a> Pipeline<'a> {
    fn of(account: &'a Account) -> Self {
        let catalog = account.catalog();
        let roots = catalog.oldest_first(|it| !is_shared(it.id)).into_iter().map(|it| it.id);
        let objects = with_inputs(catalog, roots).into_iter().filter_map(|it| catalog.live(it.id));
        let readers = objects.filter_map(|object| Some((object.id, Reader::of(account, object)?)));
        Self { account, readers: readers.collect() }
    }

    /// What only a task writes, and nothing else reads, is a result and not a source.
    fn sources(&self) -> Vec<&'a Object> {
        let read = self.readers.iter().flat_map(|(_, reader)| {
            let sources = reader.sources().iter().map(|source| source.table.id);
            sources.filter(move |&id| match reader {
                Reader::Task(dml) => dml.targets().all(|target| target.table.id != id),
                _ => true,
            })
        });
        let read: BTreeSet<_> = read.map(ObjectId::from_handle).collect();
        let objects = read.into_iter().filter_map(|id| self.account.catalog().live(id));
        objects.filter(|it| !is_shared(it.id) && matches!(it.body, Body::Table(_))).collect()
    }

    /// `tables`, and all that reads them at any remove.
    fn downstream(&self, mut tables: BTreeSet<ObjectId>) -> BTreeSet<ObjectId> {
        for (id, reader) in &self.readers {
            if reader
                .sources()
                .iter()
                .any(|it| tables.contains(&ObjectId::from_handle(it.table.id)))
            {
                tables.insert(*id);
            }
        }
        tables
    }

    /// Of several sets of rows, the one that breaks the fewest dynamic tables and reaches the most.
    fn best_trial(&self, sources: &[&Object]) -> Option<Trial> {
        let faults = |trial: &Trial| (trial.failures, trial.empty.len());
        let mut best: Option<Trial> = None;
        for attempt in (0..TRIES).filter(|_| !sources.is_empty()) {
            let trial = Trial::of(self.account, sources, self.invent(sources, attempt));
            if !trial.filled.is_empty()
                && best.as_ref().is_none_or(|it| faults(&trial) < faults(it))
            {
                best = Some(trial);
            }
            if best.as_ref().is_some_and(|it| faults(it) == (0, 0)) {
                break;
            }
        }
        let best = best?;
        let best = if best.failures == 0 { best } else { best.sifted(self.account, sources) };
        (!best.filled.is_empty()).then_some(best)
    }

    fn invent(&self, sources: &[&Object], attempt: u64) -> Vec<Vec<Row>> {
        let catalog = self.account.catalog();
        let wanted = sources.iter().filter_map(|object| {
            let table = object.table()?;
            Some(Wanted {
                table: table.for_query(object.id, &catalog.path(object)),
                keys: table.declared_keys(),
            })
        });
        // The others have the rows that they will keep.
        let awaiting = self.downstream(sources.iter().map(|source| source.id).collect());
        let readers = self.readers.iter().filter(|(id, _)| awaiting.contains(id));
        let consumers: Vec<_> = readers.map(|(id, reader)| reader.consumer(id.handle())).collect();
        let (scope, seed) =
            (Scope::new(self.account.user()), self.account.seed().wrapping_add(attempt));
        invent_rows(&wanted.collect::<Vec<_>>(), &consumers, &scope, seed)
    }
}

impl Reader {
    fn of(account: &Account, object: &Object) -> Option<Self> {
        let (catalog, scope) = (account.catalog(), Scope::unchecked(account.user()));
        let path = catalog.path(object);
        let bind = |sql: &Parsed<_>| {
            Some(Self::Query(Query::bind(sql, &scope, &path.namespace()).ok()?.into()))
        };
        match &object.body {
            Body::DynamicTable(table) => {
                let subject = Subject { id: object.id, path: &path, definition: &table.definition };
                Some(Self::DynamicTable(bind_definition(account.state(), subject).ok()?.into()))
            }
            Body::View(view) => bind(&view.query),
            Body::Stream(stream) => {
                bind(&changes_of(&catalog.full_name(catalog.live(stream.source)?))?)
            }
            Body::Task(task) => {
                let Statement::Dml(sql) = &*task.body.ast else { return None };
                Some(Self::Task(Dml::bind(sql, &scope, &path.namespace()).ok()?.into()))
            }
            _ => None,
        }
    }

    fn sources(&self) -> &[Source] {
        match self {
            Self::DynamicTable(binding) => binding.sources(),
            Self::Query(query) => query.sources(),
            Self::Task(dml) => dml.sources(),
        }
    }

    fn consumer(&self, id: u64) -> Consumer<'_> {
        match self {
            Self::DynamicTable(binding) => match &binding.program.plan {
                Plan::Query(query) => Consumer::of_query(id, query, binding.untouched.as_deref()),
                Plan::Custom(dml) => Consumer::of_dml(id, dml),
            },
            Self::Query(query) => Consumer::of_query(id, query, None),
            Self::Task(dml) => Consumer::of_dml(id, dml),
        }
    }
}
