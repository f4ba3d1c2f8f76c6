//! INSERT, UPDATE, DELETE and MERGE: from the rows of one plan to a set of writes.
//!
//! All four bind to the same shape. The plan yields a row for each candidate, and the first
//! [`Clause`] whose condition holds says what becomes of it. In a multi-table INSERT, each such
//! clause does.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fmt::Display,
    rc::Rc,
};

use lagline_diagnostic::{Cause, Diagnostic, Notice, Result};
use lagline_functions::Context;
use lagline_storage::{RowId, Writes};
use lagline_syntax::Parsed;
use lagline_value::{Row, Type, Value, integer};

use crate::{
    Applied, Catalog, Column, Namespace, Obstacle, RefreshInputs, Refreshed, Rows, Source, Table,
    UserFunction, View, Work,
    bind::{Binder, Mentions},
    explain, operators,
    plan::{Expr, Kind, Plan},
    query::snapshots,
    run::{Env, Run},
    trace::Edit,
};

#[derive(Debug)]
pub struct Dml {
    statement: Statement,
    mentions: Mentions,
}

/// The session parameters that DML reads.
#[derive(Debug, Clone, Copy)]
pub struct DmlOptions {
    pub error_on_nondeterministic_update: bool,
    pub error_on_nondeterministic_merge: bool,
}

impl Default for DmlOptions {
    fn default() -> Self {
        Self { error_on_nondeterministic_update: false, error_on_nondeterministic_merge: true }
    }
}

#[derive(Debug)]
pub struct Modified {
    /// For each of the [`Dml::targets`].
    pub writes: Vec<Writes>,
    /// The statement's own result: one row of counts.
    pub result: Rows,
    pub work: Work,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub verb: Verb,
    /// Only a multi-table INSERT has more than one.
    pub targets: Vec<Written>,
    /// Each row starts with the id of the target's row, or NULL if there is none.
    pub plan: Plan,
    pub clauses: Vec<Clause>,
    pub unsupported: Option<Obstacle>,
}

/// A table that a statement writes.
#[derive(Debug)]
pub(crate) struct Written {
    pub source: usize,
    /// CHECK constraints over a new row, each with the text that names it.
    pub checks: Vec<(String, Expr)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Insert,
    Overwrite,
    InsertMany { overwrite: bool },
    Update,
    Delete,
    Merge,
}

#[derive(Debug)]
pub(crate) struct Clause {
    pub condition: Option<Expr>,
    pub action: Action,
    /// An index into the statement's targets.
    pub target: usize,
}

impl Clause {
    pub fn new(condition: Option<Expr>, action: Action) -> Self {
        Self { condition, action, target: 0 }
    }
}

#[derive(Debug)]
pub(crate) enum Action {
    /// A value for every column.
    Insert(Vec<Expr>),
    /// `None` keeps the column as it is.
    Update(Vec<Option<Expr>>),
    Delete,
}

/// What becomes of a row of the target.
#[derive(Debug)]
struct Fate {
    new: Option<Row>,
    multi_joined: bool,
}

/// The plan that finds the rows of a statement, and the tables that it reads.
pub fn plan_of_dml(
    sql: &Parsed<lagline_syntax::Dml>,
    catalog: &dyn Catalog,
    namespace: &Namespace,
) -> Result<(Plan, Vec<Source>)> {
    let mut binder = Binder::new(catalog, &sql.source, namespace);
    let plan = binder.dml(&sql.ast)?.plan;
    let sources = binder.finish(&plan).sources;
    Ok((plan, sources))
}

impl Dml {
    pub fn bind(
        sql: &Parsed<lagline_syntax::Dml>,
        catalog: &dyn Catalog,
        namespace: &Namespace,
    ) -> Result<Self> {
        let mut binder = Binder::new(catalog, &sql.source, namespace);
        let statement = binder.dml(&sql.ast).map_err(|error| error.at(sql.span))?;
        Ok(Self { mentions: binder.finish(&statement.plan), statement })
    }

    pub fn plan(&self) -> &Plan {
        &self.statement.plan
    }

    /// The values of its first clause that inserts, over the columns of its plan.
    pub fn inserted(&self) -> Option<&[Expr]> {
        self.statement.clauses.iter().find_map(|clause| match &clause.action {
            Action::Insert(values) => Some(&values[..]),
            _ => None,
        })
    }

    /// The tables that are written, each once. They are also among the [`sources`](Self::sources).
    pub fn targets(&self) -> impl Iterator<Item = &Source> {
        self.statement.targets.iter().map(|target| &self.mentions.sources[target.source])
    }

    /// The first of the [`targets`](Self::targets), and for all but a multi-table INSERT the only one.
    pub fn target(&self) -> &Source {
        &self.mentions.sources[self.statement.targets[0].source]
    }

    pub fn sources(&self) -> &[Source] {
        &self.mentions.sources
    }

    pub fn views(&self) -> &[Rc<View>] {
        &self.mentions.views
    }

    pub fn functions(&self) -> &[Rc<UserFunction>] {
        &self.mentions.functions
    }

    /// What in it no dynamic table may hold, as [`Verdict::unsupported`](crate::Verdict).
    pub fn unsupported(&self) -> Option<&Obstacle> {
        self.statement.unsupported.as_ref()
    }

    pub fn policies(&self) -> &[Applied] {
        &self.mentions.policies
    }

    pub fn notices(&self) -> &[Notice] {
        &self.mentions.notices
    }

    pub fn explain(&self, catalog: &dyn Catalog) -> Result<Rows> {
        explain::rows(&self.statement.plan, self.sources(), catalog)
    }

    /// As [`Query::clock_moved`](crate::Query::clock_moved).
    pub fn clock_moved(&self, before: &Context, after: &Context) -> bool {
        self.statement.plan.clock_moved(before, after)
    }

    pub fn run(&self, catalog: &dyn Catalog, options: DmlOptions) -> Result<Modified> {
        let snapshots = snapshots(self.sources(), catalog)?;
        let run = Run::new(catalog, self.sources(), &snapshots);
        let (writes, multi_joined) = self.writes(&run.env(), options)?;
        let result = self.counts(&writes, multi_joined);
        let written = writes.iter().zip(&self.statement.targets);
        let work = written.fold(run.meter.work(), |work, (writes, target)| {
            work + Work::of_writes(writes, &snapshots[target.source])
        });
        Ok(Modified { writes, result, work: work.over(&snapshots) })
    }

    /// Runs as the REFRESH USING of a dynamic table, with one snapshot for each source.
    pub fn refresh(&self, job: RefreshInputs) -> Refreshed {
        let run = Run::new(job.runtime, self.sources(), job.inputs).traceable(job.is_traced);
        let target = &job.inputs[self.statement.targets[0].source];
        let writes = self
            .writes(&run.env(), DmlOptions::default())
            .map(|(mut writes, _)| writes.swap_remove(0));
        if let Ok(writes) = &writes {
            let columns = &self.target().table.columns;
            run.trace(|trace| trace.merged(columns, Edit::of_writes(writes, target)));
        }
        Refreshed::new(writes, target, &run)
    }

    /// Also counts the rows of the target that several rows asked to update.
    fn writes(&self, env: &Env, options: DmlOptions) -> Result<(Vec<Writes>, usize)> {
        let Statement { verb, targets, plan, clauses, .. } = &self.statement;
        let strict = match verb {
            Verb::Merge => options.error_on_nondeterministic_merge,
            _ => options.error_on_nondeterministic_update,
        };
        operators::check_size(plan, env)?;
        let stored = env.run.snapshot(targets[0].source);
        let overwrite = matches!(verb, Verb::Overwrite | Verb::InsertMany { overwrite: true });
        let mut writes: Vec<_> =
            targets.iter().map(|_| Writes { overwrite, ..Writes::default() }).collect();
        let mut fates = BTreeMap::new();
        let mut act = |Clause { action, target, .. }: &Clause, row: &[Value]| {
            let table = &targets[*target];
            let id = match row[0] {
                Value::I64(id) => RowId(id.cast_unsigned()),
                _ => RowId(0),
            };
            let new = match action {
                Action::Insert(values) => {
                    writes[*target].insert.push(self.new_row(
                        table,
                        values.iter().map(Some),
                        &[],
                        row,
                        env,
                    )?);
                    return Ok(());
                }
                Action::Update(values) => {
                    let old = stored.get(id).ok_or_else(|| Diagnostic::internal("a lost row"))?;
                    Some(self.new_row(table, values.iter().map(Option::as_ref), &old, row, env)?)
                }
                Action::Delete => None,
            };
            decide(fates.entry(id), new, strict)
        };
        let mut apply = |row: &[Value]| {
            for clause in clauses {
                if clause.condition.as_ref().map_or(Ok(true), |it| it.holds(row, env))? {
                    act(clause, row)?;
                    if !matches!(verb, Verb::InsertMany { .. }) {
                        break;
                    }
                }
            }
            Ok(())
        };
        operators::each(plan, env, &mut |t| operators::blame(apply(&t.row), plan, &t.row, env))?;

        let multi_joined = fates.values().filter(|fate| fate.multi_joined).count();
        for (id, fate) in fates {
            match fate.new {
                Some(row) => writes[0].update.push((id, row)),
                None => writes[0].delete.push(id),
            }
        }
        Ok((writes, multi_joined))
    }

    /// Computes a row for the target and checks it against the table's constraints.
    fn new_row<'a>(
        &self,
        target: &Written,
        values: impl Iterator<Item = Option<&'a Expr>>,
        old: &[Value],
        input: &[Value],
        env: &Env,
    ) -> Result<Row> {
        let table = &self.sources()[target.source].table;
        let mut row = Vec::with_capacity(table.columns.len());
        for (index, expr) in values.enumerate() {
            row.push(match expr {
                Some(expr) => store(expr, table, index, input, env)?,
                None => old[index].clone(),
            });
        }
        for (name, check) in &target.checks {
            if matches!(*check.eval(&row, env)?, Value::Bool(false)) {
                let table = &table.name;
                return Err(Diagnostic::rejected(format!(
                    "Operation on table {table} failed because CHECK constraint {name} was violated."
                )));
            }
        }
        env.run.hold(&row)?;
        Ok(row.into())
    }

    fn counts(&self, writes: &[Writes], multi_joined: usize) -> Rows {
        let [writes] = writes else {
            return one_row(self.targets().zip(writes).map(|(target, writes)| {
                (format!("rows inserted into {}", target.table.name), writes.insert.len())
            }));
        };
        let Statement { verb, clauses, .. } = &self.statement;
        let has = |test: fn(&Action) -> bool| clauses.iter().any(|clause| test(&clause.action));
        let deletes = *verb != Verb::Insert && has(|action| matches!(action, Action::Delete));
        let counts = [
            (has(|a| matches!(a, Action::Insert(_))), "rows inserted", writes.insert.len()),
            (has(|a| matches!(a, Action::Update(_))), "rows updated", writes.update.len()),
            (*verb == Verb::Update, "multi-joined rows updated", multi_joined),
            (deletes, "rows deleted", writes.delete.len()),
        ];
        one_row(counts.into_iter().filter(|count| count.0).map(|(_, what, count)| (what, count)))
    }
}

fn one_row(counts: impl Iterator<Item = (impl Display, usize)>) -> Rows {
    let cell = |(what, count)| {
        (Column::new(format!("number of {what}"), Type::number(19, 0)), integer(count as u64))
    };
    let (columns, row): (Vec<_>, Vec<_>) = counts.map(cell).unzip();
    Rows { columns, rows: vec![row.into()] }
}

/// Several deletes of one row agree. Any other pair is an error, or else a delete wins, and
/// otherwise the first update.
fn decide(entry: Entry<RowId, Fate>, new: Option<Row>, strict: bool) -> Result<()> {
    match entry {
        Entry::Vacant(vacant) => {
            vacant.insert(Fate { new, multi_joined: false });
        }
        Entry::Occupied(occupied) => {
            let fate = occupied.into_mut();
            if strict && (fate.new.is_some() || new.is_some()) {
                return Err(Diagnostic::rejected("Duplicate row detected during DML action")
                    .cause(Cause::DuplicateTargetRow)
                    .help("Several source rows match one target row. Keep one for each key."));
            }
            fate.new = fate.new.take().filter(|_| new.is_some());
            fate.multi_joined = fate.new.is_some();
        }
    }
    Ok(())
}

/// Evaluates the value for a column. If it does not fit there, the error names the column.
fn store(expr: &Expr, table: &Table, index: usize, input: &[Value], env: &Env) -> Result<Value> {
    let on_column = |error: Diagnostic| {
        let (table, column) = (&table.name, &table.columns[index].name);
        error.at(expr.span).reworded(|message| {
            format!(
                "DML operation to table {table} failed on column {column} with error: {message}"
            )
        })
    };
    let value = match (&expr.kind, &expr.args[..]) {
        (Kind::Cast, [operand]) => {
            let value = operand.eval(input, env)?;
            lagline_functions::cast(&value, operand.ty, expr.ty, env.context).map_err(on_column)?
        }
        _ => expr.eval(input, env)?.into_owned(),
    };
    if value.is_null() && table.rules.get(index).is_some_and(|rule| rule.not_null) {
        let error = Diagnostic::rejected("NULL result in a non-nullable column")
            .cause(Cause::NullInNonNullable);
        return Err(on_column(error));
    }
    Ok(value)
}
