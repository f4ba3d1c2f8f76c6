//! The account as a query sees it: the query crate's `Catalog` and `Runtime`.
//!
//! A session's query sees its variables, temporary tables and uncommitted rows. A dynamic table's
//! definition sees none of those, so that every refresh finds the same things by the same names.

pub mod changes;
pub mod functions;
pub mod lookup;
pub mod new_rows;
pub mod policies;
pub mod reader;
pub mod task_functions;

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    rc::Rc,
};

use lagline_catalog::{
    Body, Catalog, Object, ObjectId, clock, dynamic_table::Subject, rights::Identity,
    sample::is_shared,
};
use lagline_diagnostic::{Diagnostic, Edit, Limits, Notice, Result, Span, units};
use lagline_functions::{
    Context,
    work::{copying, extent},
};
use lagline_query::{
    self as query, Argument, Changes, Datum, FrozenAt, Namespace, PolicySite, Relation, Rows,
    Runtime, Source, SystemCall, Travel, UserFunction,
};
use lagline_sample::{SCALE, SCHEMAS, TABLES};
use lagline_state::{
    Effects, Session, State, Viewer,
    scheduler::binding::Lookup,
    versions::{
        retention::{check_initialized, rows_at},
        travel::moment_of_travel,
    },
};
use lagline_storage::Snapshot;
use lagline_syntax::{Name, ast::ObjectKind};
use lagline_value::Value;

use crate::{
    messages::call_out,
    monitoring,
    scope::{
        changes::{changes_clause, changes_of_view, stream_for_query, stream_rows},
        reader::{Reader, check_session_warehouse},
        task_functions::library_function,
    },
    stages::read_stage,
};

pub struct Scope<'a> {
    state: &'a State,
    /// A definition is bound in an empty session.
    session: Cow<'a, Session>,
    /// The running statement's effects, or throwaway ones.
    effects: Cow<'a, Effects>,
    context: Context,
    limits: Limits,
    /// `None` for the session.
    subject: Option<Subject<'a>>,
    pub lookups: RefCell<Vec<Lookup>>,
    pub asked_for_variable: Cell<bool>,
    /// The tables that are to be read without their row timestamps.
    pub untimed: RefCell<Vec<ObjectId>>,
    /// The masked columns that are known not to be read.
    pub unread: RefCell<Vec<(ObjectId, String)>>,
    /// Rows have been read, which in a definition means while it was being bound.
    pub has_read: Cell<bool>,
    applies_policies: bool,
    /// The system views and table functions that have been named.
    system_relations: RefCell<Vec<String>>,
    /// It binds a view whose changes are being read, which may not ask for changes in turn.
    is_for_changes: bool,
    /// The changes will be read, not only tracked, and they have no commit times.
    hides_commit_times: bool,
    pub reader: Reader<'a>,
    /// Rows that answer for the first relation that is named.
    stand_in: Cell<Option<Rc<Rows>>>,
}

impl<'a> Scope<'a> {
    /// For looking: whatever the query would change is thrown away.
    pub fn new(viewer: Viewer<'a>) -> Self {
        Self {
            reader: Reader::of(viewer.actor()),
            ..Self::bare(viewer.state, Cow::Borrowed(viewer.session), viewer.context())
        }
    }

    /// For a statement that is running.
    pub fn recording(viewer: Viewer<'a>, effects: &'a Effects) -> Self {
        Self { effects: Cow::Borrowed(effects), ..Self::new(viewer) }
    }

    /// Leaves tables unchecked, as one is the target. DML ends with `check_writing`.
    pub fn for_writing(viewer: Viewer<'a>, effects: &'a Effects) -> Self {
        let scope = Self::recording(viewer, effects);
        Self { reader: scope.reader.for_writing(), ..scope }
    }

    /// For finding what a definition names, whoever may read it.
    pub fn unchecked(viewer: Viewer<'a>) -> Self {
        Self::bare(viewer.state, Cow::Borrowed(viewer.session), viewer.context()).without_policies()
    }

    pub fn of_definition(state: &'a State, subject: Subject<'a>) -> Self {
        let context = subject.definition.context(state.now);
        Self {
            subject: Some(subject),
            ..Self::bare(state, Cow::Owned(Session::detached(Identity::default())), context)
        }
    }

    /// For a definition that is not in the catalog yet, and so cannot tell whom it runs as.
    pub fn run_as(self, identity: Identity) -> Self {
        Self { session: Cow::Owned(Session::detached(identity)), ..self }
    }

    /// For a query whose FROM clause means `rows`, whatever it names.
    pub fn over(self, rows: Rc<Rows>, context: Context) -> Self {
        let context = context.charged_to(self.state.budget());
        Self { stand_in: Cell::new(Some(rows)), context, ..self }
    }

    pub fn of_tracking(viewer: Viewer<'a>) -> Self {
        Self { is_for_changes: true, ..Self::unchecked(viewer) }
    }

    fn of_changes(viewer: Viewer<'a>) -> Self {
        Self { hides_commit_times: true, applies_policies: true, ..Self::of_tracking(viewer) }
    }

    fn bare(state: &'a State, session: Cow<'a, Session>, context: Context) -> Self {
        Self {
            state,
            session,
            effects: Cow::default(),
            context: context.charged_to(state.budget()),
            limits: state.run_limits(),
            subject: None,
            lookups: RefCell::default(),
            asked_for_variable: Cell::new(false),
            untimed: RefCell::default(),
            unread: RefCell::default(),
            has_read: Cell::new(false),
            applies_policies: true,
            system_relations: RefCell::default(),
            is_for_changes: false,
            hides_commit_times: false,
            reader: Reader::default(),
            stand_in: Cell::new(None),
        }
    }

    fn viewer(&self) -> Viewer<'_> {
        Viewer::new(self.state, &self.session)
    }

    fn effects(&self) -> &Effects {
        &self.effects
    }

    fn pay_for_report(&self, rows: &Rows) -> Result<()> {
        self.context.budget.spend(units::HISTORY + rows.work_to_report())
    }

    fn copy_of(&self, datum: &Datum) -> Datum {
        self.context.budget.charge(2 * copying(&datum.value));
        datum.clone()
    }

    fn refuse_in_definition(&self, what: impl std::fmt::Display) -> Result<()> {
        match self.subject {
            None => Ok(()),
            Some(_) => {
                Err(Diagnostic::compilation(format_args!("A dynamic table cannot read {what}.")))
            }
        }
    }

    /// Snowflake can read a procedure's table in FROM. Here a query has no effects.
    fn refuse_procedure(&self, name: &Name) -> Result<()> {
        let catalog = &self.state.catalog;
        let schema = catalog.parent_for(ObjectKind::Procedure, name, &self.viewer().namespace());
        let is_meant = |object: &Object| {
            object.kind() == ObjectKind::Procedure && *object.name == *name.last()
        };
        if !schema.is_ok_and(|schema| catalog.children(schema).any(is_meant)) {
            return Ok(());
        }
        Err(Diagnostic::not_simulated("a procedure in FROM")
            .at(name.span)
            .help("Write CALL .. ->> SELECT .. FROM $1."))
    }

    fn is_materialized(&self, view: &query::View) -> bool {
        let object = self.state.catalog.get(ObjectId::from_handle(view.id));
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

    fn commit_time(&self, object: &Object) -> Option<query::Column> {
        let is_left_out = self.hides_commit_times || self.untimed.borrow().contains(&object.id);
        object.table().filter(|_| !is_left_out)?.commit_time()
    }

    /// What METADATA$IS_FROZEN reads. It moves with each refresh, so no definition may use it.
    fn frozen_at(&self, object: &Object) -> Option<FrozenAt> {
        let table = object.dynamic_table().filter(|_| self.subject.is_none())?;
        let data_timestamp = self.state.data_timestamp(object.id).unwrap_or(self.state.now);
        Some(FrozenAt {
            region: table.region.clone(),
            data_timestamp: clock::to_utc(data_timestamp),
        })
    }
}

impl Runtime for Scope<'_> {
    fn context(&self) -> &Context {
        &self.context
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn next_value(&self, sequence: u64) -> Result<Value> {
        self.effects.draw(&self.state.counters, sequence)
    }

    fn call_out(&self, function: u64, arguments: &[Value]) -> Result<Value> {
        call_out(self.state, self.effects(), ObjectId::from_handle(function), arguments)
    }

    fn perform(&self, action: &SystemCall) -> Result<()> {
        self.perform_function(action)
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
        if let Some(rows) = monitoring::view(self.viewer(), self.effects(), name, namespace)? {
            self.refuse_in_definition(name)?;
            self.system_relations.borrow_mut().push(name.last().into());
            return self.pay_for_report(&rows).map(|()| Relation::Rows(Rc::new(rows)));
        }
        let object = self.find(ObjectKind::Table, name, namespace)?[0];
        self.reader.mention(&self.state.catalog, object, name.span)?;
        let path = self.state.catalog.path(object);
        if let Body::View(view) = &object.body {
            if view.is_materialized {
                self.refuse_in_definition(format_args!("the materialized view {name}"))?;
            }
            let view =
                query::View { guards: self.guards(object)?, ..view.for_query(object.id, &path) };
            return Ok(Relation::View(Rc::new(view)));
        }
        if let Some(stream) = object.stream() {
            let mut guards = vec![];
            if let Some(source) = self.state.catalog.live(stream.source) {
                self.reader.mention(&self.state.catalog, source, name.span)?;
                // Those of a view are applied as its changes are worked out.
                if source.table().is_some() {
                    guards = self.guards(source)?;
                }
            }
            self.refuse_in_definition(format_args!("the stream {name}"))?;
            self.refuse_in_changes("a stream")?;
            let changes = stream_for_query(self.viewer(), object, &path)?;
            return Ok(Relation::Table(Rc::new(query::Table { guards, ..changes })));
        }
        if self.subject.is_none() {
            notify_of_sample(&self.state.catalog, self.effects(), object);
        }
        let table = self.state.catalog.table(object.id)?.for_query(object.id, &path);
        let key = table.key.or_else(|| object.dynamic_table()?.derived_key.clone());
        let (frozen, commit_time) = (self.frozen_at(object), self.commit_time(object));
        let guards = self.guards(object)?;
        Ok(Relation::Table(Rc::new(query::Table { key, frozen, commit_time, guards, ..table })))
    }

    fn stage(&self, staged: &query::Staged, namespace: &Namespace) -> Result<Relation> {
        self.refuse_in_definition("a stage")?;
        let actor = self.reader.current(self.viewer())?;
        let rows =
            read_stage(self.viewer(), self.effects(), &actor, staged, namespace, self.context())?;
        self.pay_for_report(&rows).map(|()| Relation::Rows(Rc::new(rows)))
    }

    fn snapshot(&self, source: &Source) -> Result<Snapshot> {
        self.has_read.set(true);
        let object = self.state.catalog.object(ObjectId::from_handle(source.table.id))?;
        check_session_warehouse(self.viewer())?;
        check_initialized(self.state, object)?;
        if source.travel.is_some() && source.views.iter().any(|view| self.is_materialized(view)) {
            return Err(Diagnostic::compilation("A materialized view has no Time Travel."));
        }
        match (object.stream(), &source.travel, &source.changes) {
            (Some(_), None, None) => return stream_rows(self.viewer(), object),
            (Some(_), ..) => {
                return Err(Diagnostic::compilation("A stream takes no AT, BEFORE or CHANGES."));
            }
            (None, start, Some(changes)) => {
                return changes_clause(self.viewer(), object, start.as_ref(), changes);
            }
            (None, _, None) => {}
        }
        let rows = match (&source.travel, &self.session.transaction) {
            (Some(travel), _) => {
                rows_at(self.state, object, moment_of_travel(self.viewer(), travel)?)
            }
            (None, Some(open)) => {
                open.writes.snapshot(self.state.catalog.table(object.id)?.stored).cloned()
            }
            (None, None) => Ok(self.state.stored(object.id)?.snapshot().clone()),
        }?;
        let rows = match source.commit_time() {
            Some(_) => {
                self.context.budget.spend(rows.row_count() * units::STORED_ROW)?;
                self.state.stored(object.id)?.with_commit_times(&rows)
            }
            None => rows,
        };
        Ok(new_rows::only_new(&self.session, object.id, rows))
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
        let view = self.state.catalog.object(ObjectId::from_handle(view.id))?;
        changes_of_view(self.viewer(), view, start, changes).map(Rc::new)
    }

    fn table_function(&self, name: &Name, arguments: &[Argument]) -> Result<Option<Rc<Rows>>> {
        self.refuse_procedure(name)?;
        self.system_relations.borrow_mut().push(name.last().into());
        let rows = self.rows_of_function(name, arguments)?;
        rows.iter().try_for_each(|rows| self.pay_for_report(rows)).map(|()| rows)
    }

    fn omits_column(&self, name: &str) -> bool {
        self.system_relations.borrow().iter().any(|it| monitoring::omitted::omits(it, name))
    }

    fn context_function(&self, name: &str, arguments: &[Datum]) -> Result<Option<Datum>> {
        Ok(self.value_of_function(None, name, arguments)?.inspect(|datum| {
            self.context.budget.charge(units::FORMATTED_BYTE * extent(&datum.value));
        }))
    }

    fn policy_function(
        &self,
        site: PolicySite,
        name: &str,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        self.value_of_function(Some(site), name, arguments)
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        if let Some(function) = library_function(&self.session, name) {
            return vec![Rc::new(function)];
        }
        let overloads = self.find(ObjectKind::Function, name, namespace).unwrap_or_default();
        let for_query = |object: &Object| match &object.body {
            Body::Function(function) => {
                Some(Rc::new(function.for_query(object.id, &self.state.catalog.path(object))))
            }
            _ => None,
        };
        overloads.into_iter().filter_map(for_query).collect()
    }

    fn enter(&self, id: u64, mention: Span) -> Result<()> {
        let catalog = &self.state.catalog;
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
        self.reader.mention(&self.state.catalog, sequence, name.span).ok()?;
        match &sequence.body {
            Body::Sequence(sequence) => Some(sequence.counter),
            _ => None,
        }
    }

    fn variable(&self, name: &str) -> Option<Datum> {
        self.asked_for_variable.set(true);
        let variable = self.session.variables.get(name).filter(|_| self.subject.is_none());
        variable.map(|variable| self.copy_of(&variable.datum))
    }

    fn bound_variable(&self, name: &str) -> Option<Datum> {
        self.session
            .locals
            .bound(name)
            .filter(|_| self.subject.is_none())
            .map(|it| self.copy_of(it))
    }

    fn is_external(&self, function: &UserFunction) -> Result<bool> {
        match (self.state.catalog.endpoint(ObjectId::from_handle(function.id)), self.subject) {
            (Some(_), Some(_)) => Err(Diagnostic::compilation(format_args!(
                "Dynamic tables do not support the external function {}, in any refresh mode.",
                function.name
            ))),
            (endpoint, _) => Ok(endpoint.is_some()),
        }
    }

    fn piped(&self, steps: usize) -> Option<Rc<Rows>> {
        let pipe = &self.session.pipe;
        pipe.get(pipe.len().checked_sub(steps)?).filter(|_| self.subject.is_none()).cloned()
    }
}

/// Says how much smaller a sample table is here, unless the data scale already makes up for it.
pub fn notify_of_sample(catalog: &Catalog, effects: &Effects, table: &Object) {
    if !is_shared(table.id) || !TABLES.iter().any(|t| t.name == &*table.name && t.scales()) {
        return;
    }
    let path = catalog.path(table);
    let Some((schema, factor)) = SCHEMAS.into_iter().find(|(name, _)| *name == &*path.schema)
    else {
        return;
    };
    let scale = (f64::from(factor) / SCALE).round() as u64;
    if catalog.data_scale() != scale {
        let message = format!(
            "{schema} holds scale factor {SCALE} here: 15,000 orders. With LAGLINE_DATA_SCALE \
                 = {scale}, durations and credits are modelled for its real size."
        );
        let sql = format!("ALTER ACCOUNT SET LAGLINE_DATA_SCALE = {scale};\n");
        let notice = Notice::new("sample_scale", message);
        effects.notify(notice.fix("Set the data scale", Edit::insert(0, sql)));
    }
}
