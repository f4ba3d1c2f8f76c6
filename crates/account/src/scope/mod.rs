//! The account as a query sees it: the query crate's `Catalog` and `Runtime`.
//!
//! A session's query sees its variables, temporary tables and uncommitted rows. A dynamic table's
//! definition sees none of those, so that every refresh finds the same things by the same names.

mod functions;
mod lookup;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use lagline_diagnostic::{Diagnostic, Limits, Result, Span};
use lagline_functions::Context;
use lagline_query::{
    self as query, Argument, Changes, Datum, FrozenAt, Namespace, Relation, Rows, Runtime, Source,
    Travel, UserFunction,
};
use lagline_storage::Snapshot;
use lagline_syntax::{Name, ast::ObjectKind};
use lagline_value::{Fingerprint, Value};

pub use self::lookup::Lookup;
use crate::{
    access::Reader,
    account::Account,
    catalog::{Body, Object, ObjectId, Path},
    clock::{self},
    monitoring,
    objects::{dynamic_table::Definition, sequence::Counters},
    tasks::library_function,
};

/// What running a plan needs.
pub struct Machine<'a> {
    pub context: Context,
    pub limits: Limits,
    pub counters: &'a RefCell<Counters>,
}

impl Runtime for Machine<'_> {
    fn context(&self) -> &Context {
        &self.context
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn next_value(&self, sequence: u64) -> Result<Value> {
        self.counters.borrow_mut().draw(sequence)
    }
}

/// The dynamic table whose definition is being bound.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: ObjectId,
    pub path: &'a Path,
    pub definition: &'a Rc<Definition>,
}

pub struct Scope<'a> {
    account: &'a Account,
    machine: Machine<'a>,
    /// `None` for the session.
    subject: Option<Subject<'a>>,
    pub lookups: RefCell<Vec<Lookup>>,
    pub asked_for_variable: Cell<bool>,
    /// It binds a view whose changes are being read, which may not ask for changes in turn.
    is_for_changes: bool,
    pub reader: Reader<'a>,
    /// Rows that answer for the first relation that is named.
    stand_in: Cell<Option<Rc<Rows>>>,
}

impl<'a> Scope<'a> {
    pub fn of_session(account: &'a Account) -> Self {
        let seed = Fingerprint(account.seed).word(account.session.past.next_number());
        Self::new(account, Context::new(account.zone(), clock::to_utc(account.now), seed.0), None)
    }

    /// For a query whose FROM clause means `rows`, whatever it names.
    pub fn over(account: &'a Account, rows: Rc<Rows>, context: Context) -> Self {
        Self { stand_in: Cell::new(Some(rows)), ..Self::new(account, context, None) }
    }

    pub fn of_changes(account: &'a Account) -> Self {
        Self { is_for_changes: true, reader: Reader::default(), ..Self::of_session(account) }
    }

    /// For finding what a definition names, whoever may read it.
    pub fn unchecked(account: &'a Account) -> Self {
        Self { reader: Reader::default(), ..Self::of_session(account) }
    }

    /// Leaves tables unchecked, as one is the target. DML ends with [`Account::check_writing`].
    pub fn for_writing(account: &'a Account) -> Self {
        let scope = Self::of_session(account);
        Self { reader: scope.reader.for_writing(), ..scope }
    }

    pub fn of_definition(account: &'a Account, subject: Subject<'a>) -> Self {
        Self::new(account, subject.definition.context(account.now), Some(subject))
    }

    fn new(account: &'a Account, context: Context, subject: Option<Subject<'a>>) -> Self {
        let machine =
            Machine { context, limits: account.run_limits(), counters: &account.counters };
        Self {
            account,
            machine,
            subject,
            lookups: RefCell::default(),
            asked_for_variable: Cell::new(false),
            is_for_changes: false,
            reader: subject.map_or_else(|| Reader::of(account.actor()), |_| Reader::default()),
            stand_in: Cell::new(None),
        }
    }

    fn refuse_in_definition(&self, what: impl std::fmt::Display) -> Result<()> {
        match self.subject {
            None => Ok(()),
            Some(_) => {
                Err(Diagnostic::compilation(format_args!("A dynamic table cannot read {what}.")))
            }
        }
    }

    fn is_materialized(&self, view: &query::View) -> bool {
        let object = self.account.catalog.get(ObjectId::from_handle(view.id));
        object.is_some_and(|object| object.kind() == ObjectKind::MaterializedView)
    }

    fn refuse_in_changes(&self, what: &str) -> Result<()> {
        match self.is_for_changes {
            false => Ok(()),
            true => Err(Diagnostic::compilation(format_args!(
                "Change tracking is not supported on a view that reads {what}."
            ))),
        }
    }

    /// What METADATA$IS_FROZEN reads. It moves with each refresh, so no definition may use it.
    fn frozen_at(&self, object: &Object) -> Option<FrozenAt> {
        let table = object.dynamic_table().filter(|_| self.subject.is_none())?;
        let data_timestamp = self.account.data_timestamp(object.id).unwrap_or(self.account.now);
        Some(FrozenAt {
            region: table.region.clone(),
            data_timestamp: clock::to_utc(data_timestamp),
        })
    }
}

impl Runtime for Scope<'_> {
    fn context(&self) -> &Context {
        self.machine.context()
    }

    fn limits(&self) -> Limits {
        self.machine.limits()
    }

    fn next_value(&self, sequence: u64) -> Result<Value> {
        self.machine.next_value(sequence)
    }

    fn call_out(&self, function: u64, arguments: &[Value]) -> Result<Value> {
        self.account.call_out(ObjectId::from_handle(function), arguments)
    }
}

impl query::Catalog for Scope<'_> {
    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        if let Some(rows) = self.stand_in.take() {
            return Ok(Relation::Rows(rows));
        }
        if let Some(own) =
            self.subject.filter(|_| name.parts == ["SELF"]).and_then(Subject::as_self)
        {
            return Ok(Relation::Table(Rc::new(own)));
        }
        if let Some(rows) = monitoring::view(self.account, name, namespace)? {
            self.refuse_in_definition(name)?;
            return Ok(Relation::Rows(Rc::new(rows)));
        }
        let object = self.find(ObjectKind::Table, name, namespace)?[0];
        self.reader.mention(&self.account.catalog, object, name.span)?;
        let path = self.account.catalog.path(object);
        if let Body::View(view) = &object.body {
            if view.is_materialized {
                self.refuse_in_definition(format_args!("the materialized view {name}"))?;
            }
            return Ok(Relation::View(Rc::new(view.for_query(object.id, &path))));
        }
        if let Some(stream) = object.stream() {
            if let Some(source) = self.account.catalog.live(stream.source) {
                self.reader.mention(&self.account.catalog, source, name.span)?;
            }
            self.refuse_in_definition(format_args!("the stream {name}"))?;
            self.refuse_in_changes("a stream")?;
            return Ok(Relation::Table(Rc::new(self.account.stream_for_query(object, &path)?)));
        }
        if self.subject.is_none() {
            self.account.notify_of_sample(object);
        }
        let table = self.account.catalog.table(object.id)?.for_query(object.id, &path);
        let key = table.key.or_else(|| object.dynamic_table()?.derived_key.clone());
        Ok(Relation::Table(Rc::new(query::Table { key, frozen: self.frozen_at(object), ..table })))
    }

    fn stage(&self, staged: &query::Staged, namespace: &Namespace) -> Result<Relation> {
        self.refuse_in_definition("a stage")?;
        let actor = self.reader.current(self.account)?;
        let rows = self.account.read_stage(&actor, staged, namespace, self.context())?;
        Ok(Relation::Rows(Rc::new(rows)))
    }

    fn snapshot(&self, source: &Source) -> Result<Snapshot> {
        let account = self.account;
        let object = account.catalog.object(ObjectId::from_handle(source.table.id))?;
        account.check_session_warehouse()?;
        account.check_initialized(object)?;
        if source.travel.is_some() && source.views.iter().any(|view| self.is_materialized(view)) {
            return Err(Diagnostic::compilation("A materialized view has no Time Travel."));
        }
        match (object.stream(), &source.travel, &source.changes) {
            (Some(_), None, None) => return account.stream_rows(object),
            (Some(_), ..) => {
                return Err(Diagnostic::compilation("A stream takes no AT, BEFORE or CHANGES."));
            }
            (None, start, Some(changes)) => {
                return account.changes_clause(object, start.as_ref(), changes);
            }
            (None, _, None) => {}
        }
        match (&source.travel, &account.session.transaction) {
            (Some(travel), _) => account.rows_at(object, account.moment(travel)?),
            (None, Some(open)) => {
                open.writes.snapshot(account.catalog.table(object.id)?.stored).cloned()
            }
            (None, None) => Ok(account.stored(object.id)?.snapshot().clone()),
        }
    }

    fn view_changes(
        &self,
        view: &Rc<query::View>,
        start: Option<&Travel>,
        changes: &Changes,
    ) -> Result<Rc<Rows>> {
        if self.subject.is_some() {
            return Err(Diagnostic::not_simulated("CHANGES on a view in a dynamic table"));
        }
        self.refuse_in_changes("CHANGES")?;
        let view = self.account.catalog.object(ObjectId::from_handle(view.id))?;
        self.account.changes_of_view(view, start, changes).map(Rc::new)
    }

    fn table_function(&self, name: &Name, arguments: &[Argument]) -> Result<Option<Rc<Rows>>> {
        self.rows_of_function(name, arguments)
    }

    fn context_function(&self, name: &str, arguments: &[Datum]) -> Result<Option<Datum>> {
        self.value_of_function(name, arguments)
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        if let Some(function) = library_function(self.account, name) {
            return vec![Rc::new(function)];
        }
        let overloads = self.find(ObjectKind::Function, name, namespace).unwrap_or_default();
        let for_query = |object: &Object| match &object.body {
            Body::Function(function) => {
                Some(Rc::new(function.for_query(object.id, &self.account.catalog.path(object))))
            }
            _ => None,
        };
        overloads.into_iter().filter_map(for_query).collect()
    }

    fn enter(&self, id: u64, mention: Span) -> Result<()> {
        let catalog = &self.account.catalog;
        let id = ObjectId::from_handle(id);
        // A view was mentioned when its name was found. Only now is a function's overload known.
        // Those of the SNOWFLAKE database are in no catalog, and anyone may use them.
        if let Some(function) = catalog.get(id).filter(|o| o.kind() == ObjectKind::Function) {
            self.reader.mention(catalog, function, mention)?;
        }
        self.reader.enter(id, mention);
        Ok(())
    }

    fn leave(&self) {
        self.reader.leave();
    }

    fn sequence(&self, name: &Name, namespace: &Namespace) -> Option<u64> {
        let sequence = *self.find(ObjectKind::Sequence, name, namespace).ok()?.first()?;
        self.reader.mention(&self.account.catalog, sequence, name.span).ok()?;
        match &sequence.body {
            Body::Sequence(sequence) => Some(sequence.counter),
            _ => None,
        }
    }

    fn variable(&self, name: &str) -> Option<Datum> {
        self.asked_for_variable.set(true);
        let variable = self.account.session.variables.get(name).filter(|_| self.subject.is_none());
        variable.map(|variable| variable.datum.clone())
    }

    fn bound_variable(&self, name: &str) -> Option<Datum> {
        self.account.session.locals.bound(name).filter(|_| self.subject.is_none()).cloned()
    }

    fn is_external(&self, function: &UserFunction) -> Result<bool> {
        match (self.account.endpoint(ObjectId::from_handle(function.id)), self.subject) {
            (Some(_), Some(_)) => Err(Diagnostic::compilation(format_args!(
                "Dynamic tables do not support the external function {}, in any refresh mode.",
                function.name
            ))),
            (endpoint, _) => Ok(endpoint.is_some()),
        }
    }

    fn piped(&self, steps: usize) -> Option<Rc<Rows>> {
        let pipe = &self.account.session.pipe;
        pipe.get(pipe.len().checked_sub(steps)?).filter(|_| self.subject.is_none()).cloned()
    }
}
