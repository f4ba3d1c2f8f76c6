//! A SQL session, the user's or a task's: where it stands, what it has set, and its open transaction.

mod parameters;
mod past;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use imbl::{OrdMap, OrdSet};
use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_files::LoadHistory;
use lagline_functions::display;
use lagline_query::{Datum, Namespace, Rows, Work};
use lagline_storage::{Storage, Transaction};
use lagline_syntax::{
    Name,
    ast::{ObjectKind, ObjectName, Word},
    parse_name,
};
use lagline_value::Value;

pub use self::{
    parameters::{Level, Parameters},
    past::{Past, QueryId},
};
use crate::{
    access::Identity,
    account::Account,
    catalog::{Object, ObjectId, Shelf},
    clock::Millis,
    monitoring::{Execution, QueryLog},
    objects::table::family,
    result::{self, Instant, Report},
    script::Locals,
    tasks::TaskContext,
};

pub const SESSION_ID: u64 = 1;

#[derive(Debug, Clone, Default)]
pub struct Session {
    pub identity: Identity,
    pub database: Option<ObjectId>,
    pub schema: Option<ObjectId>,
    pub warehouse: Option<ObjectId>,
    pub variables: OrdMap<String, Variable>,
    pub parameters: Parameters,
    pub transaction: Option<OpenTransaction>,
    pub past: Past,
    /// The results of the running `->>` pipe so far.
    pub pipe: Vec<Rc<Rows>>,
    /// What the running statement has asked of SYSTEM$WAIT.
    pub wait: Cell<Millis>,
    /// What the running statement has done that needs a warehouse, and then how that went.
    pub work: Cell<Option<Work>>,
    pub execution: Option<Execution>,
    pub log: QueryLog,
    pub locals: Locals,
    /// `None` in the user's session.
    pub task: Option<TaskContext>,
    /// What the running statement has asked of SYSTEM$TASK_DEPENDENTS_ENABLE.
    pub graphs_to_resume: RefCell<Vec<ObjectId>>,
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub datum: Datum,
    created: Millis,
    updated: Millis,
}

#[derive(Debug, Clone)]
pub struct OpenTransaction {
    pub writes: Transaction,
    pub tables: Vec<ObjectId>,
    /// The statements that have written in it.
    pub writers: OrdSet<u64>,
    /// The load histories that it has changed, by table.
    pub loads: OrdMap<ObjectId, LoadHistory>,
    /// The moment of BEGIN and what was committed then, which is as far as streams read.
    pub began: Millis,
    pub at_begin: Storage,
    /// The streams that its DML has read.
    pub consumed: BTreeSet<ObjectId>,
}

impl Session {
    /// What uncommitted rows add to the memory that `storage` holds.
    pub fn bytes(&self, storage: &Storage) -> u64 {
        let Some(OpenTransaction { writes, .. }) = &self.transaction else { return 0 };
        let growth = |table| {
            let committed = storage.table(table).ok()?.snapshot().bytes();
            writes.snapshot(table).ok()?.bytes().checked_sub(committed)
        };
        writes.written().filter_map(growth).sum()
    }
}

impl Account {
    /// The name of the session's database, schema or warehouse, unless that has been dropped.
    pub fn current(&self, id: Option<ObjectId>) -> Option<String> {
        Some(self.catalog.live(id?)?.name.to_string())
    }

    pub fn namespace(&self) -> Namespace {
        Namespace {
            database: self.current(self.session.database),
            schema: self.current(self.session.schema),
        }
    }

    /// Reads `IDENTIFIER($variable)`, if that is how the name is given.
    pub fn name(&self, name: &ObjectName) -> Result<Name> {
        match name {
            ObjectName::Name(name) => Ok(name.clone()),
            ObjectName::Variable(word) => parse_name(&self.variable_text(word)?, word.span),
        }
    }

    /// What `name` means in this session, whoever asks.
    pub fn lookup(&self, kind: ObjectKind, name: &Name) -> Result<&Object> {
        self.catalog.lookup(kind, name, &self.namespace(), true)
    }

    /// An object named by text, as functions take it. Its errors point at no place.
    pub fn lookup_text(&self, kind: ObjectKind, text: &str) -> Result<&Object> {
        let found = parse_name(text, Span::default()).and_then(|name| self.lookup(kind, &name));
        found.map_err(|error| error.relocated(Span::default()))
    }

    /// The table or view that a caller names outside any statement, as SQL would name it.
    pub fn relation_called(&self, name: &str) -> Result<&Object> {
        self.lookup_text(ObjectKind::Table, name)
    }

    pub fn variable_text(&self, name: &Word) -> Result<String> {
        let Datum { value, ty } = match self.session.locals.bound(&name.text) {
            Some(local) => local,
            None => &self.variable(name)?.datum,
        };
        display(value, *ty, &self.zone()).ok_or_else(|| {
            Diagnostic::compilation(format_args!("Session variable '${}' is NULL.", name.text))
                .at(name.span)
        })
    }

    fn variable(&self, name: &Word) -> Result<&Variable> {
        self.session.variables.get(&name.text).ok_or_else(|| {
            Diagnostic::compilation(format_args!(
                "Session variable '${}' does not exist",
                name.text
            ))
            .at(name.span)
        })
    }

    pub fn set_variables(&mut self, names: &[Word], values: &Rows) -> Result<Rows> {
        if values.columns.len() != names.len() || values.rows.len() > 1 {
            let message = "SET needs exactly one value for each variable.";
            return Err(Diagnostic::compilation(message));
        }
        for (i, (name, column)) in names.iter().zip(&values.columns).enumerate() {
            let value = values.rows.first().map_or(Value::Null, |row| row[i].clone());
            let created = self.variable(name).map_or(self.now, |old| old.created);
            let datum = Datum { value, ty: column.ty };
            let variable = Variable { datum, created, updated: self.now };
            self.session.variables.insert(name.text.clone(), variable);
        }
        Ok(result::executed())
    }

    pub fn unset_variables(&mut self, names: &[Word]) -> Result<Rows> {
        for name in names {
            self.variable(name)?;
            self.session.variables.remove(&name.text);
        }
        Ok(result::executed())
    }

    pub fn show_variables(&self, matches: impl Fn(&str) -> bool) -> Rows {
        let all = self.session.variables.iter();
        let (variables, zone): (Vec<_>, _) =
            (all.filter(|(n, _)| matches(n)).collect(), self.zone());
        Report::of(&variables)
            .column("session_id", |_| SESSION_ID)
            .column("created_on", |(_, v)| Instant(v.created))
            .column("updated_on", |(_, v)| Instant(v.updated))
            .column("name", |(name, _)| name.as_str())
            .column("value", |(_, v)| display(&v.datum.value, v.datum.ty, &zone))
            .column("type", |(_, v)| family(v.datum.ty).to_lowercase())
            .constant("comment", "")
            .finish()
    }

    pub fn use_object(&mut self, kind: Option<ObjectKind>, name: &ObjectName) -> Result<Rows> {
        let name = self.name(name)?;
        let by_length =
            if name.parts.len() > 1 { ObjectKind::Schema } else { ObjectKind::Database };
        let object = self.lookup(kind.unwrap_or(by_length), &name)?;
        self.actor().check(object, "USAGE").map_err(|error| error.at(name.span))?;
        self.enter(object.id)?;
        Ok(result::executed())
    }

    /// Makes a database, schema or warehouse the session's current one.
    pub fn enter(&mut self, id: ObjectId) -> Result<()> {
        let (object, session) = (self.catalog.object(id)?, &mut self.session);
        match object.kind() {
            ObjectKind::Database => {
                let public = self.catalog.child(Some(id), Shelf::Container, "PUBLIC");
                (session.database, session.schema) = (Some(id), public.map(|schema| schema.id));
            }
            ObjectKind::Schema => (session.database, session.schema) = (object.parent, Some(id)),
            ObjectKind::Warehouse => session.warehouse = Some(id),
            _ => {}
        }
        Ok(())
    }

    pub fn begin(&mut self) {
        let open = || OpenTransaction {
            writes: self.storage.begin(),
            tables: vec![],
            writers: OrdSet::new(),
            loads: OrdMap::new(),
            began: self.now,
            at_begin: self.storage.clone(),
            consumed: BTreeSet::new(),
        };
        self.session.transaction.get_or_insert_with(open);
    }

    pub fn commit_open_transaction(&mut self) -> Result<()> {
        self.advance_consumed_streams()?;
        if let Some(open) = self.session.transaction.take() {
            let stamp = self.stamp();
            self.commit(open.writes, &open.tables, stamp)?;
            self.staged.histories.extend(open.loads);
            for number in open.writers {
                self.session.past.note_commit(number, stamp.time);
            }
        }
        Ok(())
    }
}
