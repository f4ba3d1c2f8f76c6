//! Drafts the tables that statements use but that do not exist.
//!
//! The statements are bound again and again against stand-ins, which gain each column that turns out
//! to be missing. Those columns have no type, so the binder gives each mention the type it needs.
//! They are then given types, the surest first, so that each binding tells more about the rest.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use lagline_diagnostic::{Cause, Diagnostic, Kind, Limits, Result, Span};
use lagline_functions::Context;
use lagline_query::{
    Argument, Catalog, Column, Datum, Namespace, Relation, Rows, Runtime, Source, Table,
    UserFunction, View, plan::Plan, plan_of_dml, plan_of_query,
};
use lagline_storage::Snapshot;
use lagline_syntax::{Name, Parsed, ast::Dml, mentions, parse_name};
use lagline_value::{Type, Value};
use sqlparser::ast;

use crate::{plausible::guess_type, route::Route, shape::Shapes};

/// Each attempt binds a whole statement, so their number is bounded: for each statement, and in all.
const ATTEMPTS_EACH: usize = 400;
const MAX_ATTEMPTS: usize = 6_000;
/// How often one binding may inline what is pending. A chain of joins doubles at every link.
const MAX_INLINED: usize = 200;
/// When types clash, so many columns are tried with each of these.
const SUSPECTS: usize = 16;
const OTHER_TYPES: [Type; 5] =
    [Type::Date, Type::number(18, 2), Type::TIMESTAMP_NTZ, Type::TEXT, Type::Variant];

/// A statement that may use missing tables, and where it looks names up.
pub enum Usage {
    Query(Parsed<ast::Query>, Namespace),
    Dml(Parsed<Dml>, Namespace),
}

/// A table that is missing, with the columns used of it in order of mention. Their types are guesses.
pub struct Draft {
    /// In full, as far as the namespace went.
    pub name: Vec<String>,
    pub columns: Vec<Column>,
}

/// `pending` has what the statements would create from queries, each by its full name. Whatever is
/// read of one of those is read of the tables beneath it.
pub fn draft_tables(
    usages: &[Usage],
    pending: &[(Vec<String>, Rc<View>)],
    catalog: &dyn Catalog,
) -> Vec<Draft> {
    let attempts = Cell::new(MAX_ATTEMPTS.min(ATTEMPTS_EACH * usages.len()));
    let drafts =
        Drafts { catalog, pending, tables: RefCell::default(), attempts, inlined: Cell::default() };
    let mut open: Vec<_> = usages.iter().collect();
    loop {
        // One may read what a later one defines. Those that still do not bind are given up.
        let (mut waiting, mut bound) = (std::mem::take(&mut open), vec![]);
        let mut settled = None;
        while settled.replace(open.len()) != Some(open.len()) {
            waiting.retain(|&usage| {
                let plan = drafts.settle(usage);
                open.extend(plan.is_some().then_some(usage));
                plan.map(|plan| bound.push(plan)).is_none()
            });
        }
        if !drafts.give_types(&bound) {
            return drafts.tables.take();
        }
    }
}

type Bound = (Plan, Vec<Source>);

impl Usage {
    fn source(&self) -> &Rc<lagline_syntax::Source> {
        match self {
            Self::Query(sql, _) => &sql.source,
            Self::Dml(sql, _) => &sql.source,
        }
    }

    fn name_at(&self, error: &Diagnostic) -> Option<Name> {
        parse_name(self.source().slice(error.span?), Span::default()).ok()
    }
}

/// A catalog in which every table that is missing exists, with the columns drafted so far. It has no
/// effect on the real one: it draws from no sequence and answers no context function.
struct Drafts<'a> {
    catalog: &'a dyn Catalog,
    pending: &'a [(Vec<String>, Rc<View>)],
    tables: RefCell<Vec<Draft>>,
    attempts: Cell<usize>,
    inlined: Cell<usize>,
}

impl Drafts<'_> {
    /// `None` when there are no attempts left.
    fn bind(&self, usage: &Usage) -> Option<Result<Bound>> {
        self.attempts.set(self.attempts.get().checked_sub(1)?);
        self.inlined.set(0);
        Some(match usage {
            Usage::Query(sql, namespace) => plan_of_query(sql, self, namespace),
            Usage::Dml(sql, namespace) => plan_of_dml(sql, self, namespace),
        })
    }

    /// Changes the drafts until the statement binds, if it can be made to.
    fn settle(&self, usage: &Usage) -> Option<Bound> {
        let (mut outcome, mut met) = (self.bind(usage)?, vec![]);
        loop {
            let error = match outcome {
                Ok(bound) => return Some(bound),
                Err(error) if error.kind != Kind::Rejected || met.contains(&error) => return None,
                Err(error) => error,
            };
            outcome = match error.cause {
                Cause::InvalidIdentifier | Cause::NotInWildcard => {
                    self.add_column(usage, &error, usage.name_at(&error)?.last())?
                }
                Cause::NoColumns => self.add_column(usage, &error, "ID")?,
                Cause::AmbiguousColumn => self.remove_column(usage, &error)?,
                Cause::Other | Cause::ArgumentTypes | Cause::ColumnType => {
                    self.retype(usage, &error)?
                }
                _ => return None,
            };
            met.push(error);
        }
    }

    /// What comes of binding after `change`. It is taken back unless `is_progress` says otherwise.
    fn try_out(
        &self,
        usage: &Usage,
        change: impl FnOnce(&mut [Draft]),
        is_progress: &dyn Fn(&Diagnostic) -> bool,
    ) -> Option<Result<Bound>> {
        let before: Vec<_> = self.tables.borrow().iter().map(|it| it.columns.clone()).collect();
        change(&mut self.tables.borrow_mut());
        let outcome = self.bind(usage).filter(|it| it.as_ref().err().is_none_or(is_progress));
        if outcome.is_none() {
            self.tables.borrow_mut().iter_mut().zip(before).for_each(|(it, old)| it.columns = old);
        }
        outcome
    }

    /// The tables that have, or that lack, a column: first those that its name starts like.
    fn tables_for(&self, column: &str, have_it: bool) -> Vec<usize> {
        let tables = self.tables.borrow();
        let has = |&at: &usize| tables[at].columns.iter().any(|it| it.name == column) == have_it;
        let stem = column.split('_').next().filter(|stem| stem.len() > 2);
        let (alike, others): (Vec<_>, Vec<_>) = (0..tables.len()).filter(has).partition(|&at| {
            tables[at].name.last().zip(stem).is_some_and(|(table, stem)| table.contains(stem))
        });
        [alike, others].concat()
    }

    /// A column belongs to the first table that it is found in, or for USING to the first two.
    fn add_column(&self, usage: &Usage, error: &Diagnostic, name: &str) -> Option<Result<Bound>> {
        let tables = self.tables_for(name, false);
        let pairs = tables
            .iter()
            .flat_map(|&b| tables.iter().take_while(move |&&a| a != b).map(move |&a| vec![a, b]));
        let mut owners = tables.iter().map(|&table| vec![table]).chain(pairs.take(SUSPECTS));
        owners.find_map(|owners| {
            let add = |tables: &mut [Draft]| {
                for &owner in &owners {
                    tables[owner].columns.push(Column::new(name, Type::Null));
                }
            };
            self.try_out(usage, add, &|next| (&next.cause, next.span) != (&error.cause, error.span))
        })
    }

    /// An earlier statement may have left it open which table has a column.
    fn remove_column(&self, usage: &Usage, error: &Diagnostic) -> Option<Result<Bound>> {
        let name = usage.name_at(error)?;
        self.tables_for(name.last(), true).into_iter().find_map(|table| {
            let remove =
                |tables: &mut [Draft]| tables[table].columns.retain(|it| it.name != name.last());
            let is_missed =
                |next: &Diagnostic| usage.name_at(next).is_some_and(|it| it.last() == name.last());
            self.try_out(usage, remove, &|next| !is_missed(next))
        })
    }

    /// Tries other types for the columns that `error` may be about.
    fn retype(&self, usage: &Usage, error: &Diagnostic) -> Option<Result<Bound>> {
        let blamed = error.span.map_or("", |span| usage.source().slice(span));
        let blamed: Vec<_> = mentions(blamed).collect();
        let mut suspects = vec![];
        for (table, draft) in self.tables.borrow().iter().enumerate() {
            for (at, Column { name, ty, .. }) in draft.columns.iter().enumerate() {
                let is_blamed = blamed.iter().any(|it| it.last() == name);
                suspects.push((*ty != Type::Null, !is_blamed, table, at, *ty));
            }
        }
        suspects.sort_by_key(|&(is_typed, is_unblamed, ..)| (is_unblamed, is_typed));
        suspects.truncate(SUSPECTS);
        // A name that is not known yet lies beyond all that has bound. Another clash may not.
        let surely = |next: &Diagnostic| next.cause == Cause::InvalidIdentifier;
        let perhaps = |next: &Diagnostic| next.span.map(|it| it.end) > error.span.map(|it| it.end);
        let tests: [&dyn Fn(&Diagnostic) -> bool; 2] = [&surely, &perhaps];
        OTHER_TYPES.into_iter().find_map(|ty| {
            tests.iter().find_map(|is_progress| {
                suspects.iter().filter(|it| it.4 != ty).find_map(|&(_, _, table, at, _)| {
                    self.try_out(usage, |tables| tables[table].columns[at].ty = ty, *is_progress)
                })
            })
        })
    }

    /// Types the columns that there is most to go by for. False if all have their types.
    fn give_types(&self, bound: &[Bound]) -> bool {
        let mut tables = self.tables.borrow_mut();
        let mut shapes = Shapes::of(tables.iter().map(|it| &it.columns[..]));
        let index = |id: u64| usize::try_from(u64::MAX - id).ok().filter(|&it| it < tables.len());
        bound
            .iter()
            .for_each(|(plan, sources)| shapes.learn(&Route::through(plan, sources, &index)));

        let mut guesses = vec![];
        for (table, draft) in tables.iter_mut().enumerate() {
            for (at, column) in
                draft.columns.iter_mut().enumerate().filter(|it| it.1.ty == Type::Null)
            {
                let needed = shapes.column(table, at).read_as;
                let ty = guess_type(&column.name, needed);
                let doubt = match needed {
                    Some(needed) if needed.is_numeric() => 1,
                    Some(needed) if !needed.is_text() => 0,
                    _ if ty != Type::TEXT => 2,
                    Some(_) => 3,
                    None => 4,
                };
                guesses.push((doubt, ty, column));
            }
        }
        let Some(least) = guesses.iter().map(|guess| guess.0).min() else { return false };
        guesses.into_iter().filter(|it| it.0 == least).for_each(|(_, ty, column)| column.ty = ty);
        true
    }
}

impl Runtime for Drafts<'_> {
    fn context(&self) -> &Context {
        self.catalog.context()
    }

    fn limits(&self) -> Limits {
        self.catalog.limits()
    }

    fn next_value(&self, _: u64) -> Result<Value> {
        Ok(Value::Null)
    }
}

impl Catalog for Drafts<'_> {
    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        self.catalog.relation(name, namespace).or_else(|error| {
            let name = namespace.in_full(name);
            if let Some((_, view)) = self.pending.iter().find(|(own, _)| *own == name) {
                self.inlined.update(|count| count + 1);
                return match self.inlined.get() > MAX_INLINED {
                    true => Err(Diagnostic::limit("The pipeline is too large to draft from.")),
                    false => Ok(Relation::View(Rc::clone(view))),
                };
            }
            let own_name = name.last().filter(|it| *it != "DUAL").ok_or(error)?.clone();
            let mut tables = self.tables.borrow_mut();
            let index = tables.iter().position(|it| it.name == name).unwrap_or(tables.len());
            if index == tables.len() {
                tables.push(Draft { name, columns: vec![] });
            }
            let mut columns = tables[index].columns.clone();
            // So that `*` stands for something.
            columns.extend(columns.is_empty().then(|| Column::new("", Type::Null)));
            let id = u64::MAX - index as u64;
            let table = Table {
                id,
                namespace: namespace.clone(),
                name: own_name,
                columns,
                ..Table::default()
            };
            Ok(Relation::Table(Rc::new(table)))
        })
    }

    fn snapshot(&self, _: &Source) -> Result<Snapshot> {
        Ok(Snapshot::of_rows(vec![]))
    }

    fn table_function(&self, name: &Name, arguments: &[Argument]) -> Result<Option<Rc<Rows>>> {
        self.catalog.table_function(name, arguments)
    }

    fn context_function(&self, _: &str, _: &[Datum]) -> Result<Option<Datum>> {
        Ok(Some(Datum { value: Value::Null, ty: Type::TEXT }))
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        self.catalog.user_functions(name, namespace)
    }

    fn sequence(&self, name: &Name, namespace: &Namespace) -> Option<u64> {
        self.catalog.sequence(name, namespace)
    }

    fn variable(&self, name: &str) -> Option<Datum> {
        self.catalog.variable(name)
    }

    fn piped(&self, steps: usize) -> Option<Rc<Rows>> {
        self.catalog.piped(steps)
    }
}
