//! Tasks and alerts as objects: what they say, and the rules for changing them.
//!
//! An alert is a task of one, with a query for its condition. `crate::tasks` runs both.

mod alter;
pub mod graph;
mod settings;
mod show;

use std::rc::Rc;

use lagline_compute::Size;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::{
    Parsed,
    ast::{self, Statement},
};
use sqlparser::ast::Query;

use self::settings::Schedule;
pub use self::{alter::BY_USER, show::show};
use crate::{
    access::{Actor, Identity},
    account::Account,
    catalog::{Body, Object, ObjectId, Shelf, missing},
    clock::{HOUR, Millis, SECOND},
    statement::settings::Setting,
};

#[derive(Debug, Clone)]
pub struct Task {
    pub body: Parsed<Statement>,
    pub when: Option<Parsed<Query>>,
    /// What makes it an alert.
    pub condition: Option<Parsed<Statement>>,
    /// A graph lies within one schema, so links are bare names, and a clone's lead to clones.
    pub after: Vec<Rc<str>>,
    pub finalizes: Option<Rc<str>>,
    pub options: Options,
    pub is_started: bool,
    pub committed: Option<Millis>,
    pub suspension: Option<(Millis, &'static str)>,
    /// Of a root: how often its graph has changed.
    pub version: u64,
}

/// `None` is the default.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub schedule: Option<Schedule>,
    pub warehouse: Option<Rc<str>>,
    pub initial_size: Option<Size>,
    pub smallest_size: Option<Size>,
    pub largest_size: Option<Size>,
    pub completion_interval: Option<String>,
    pub failures_to_suspend: Option<i64>,
    pub timeout: Option<Millis>,
    pub retries: Option<i64>,
    pub trigger_seconds: Option<i64>,
}

impl Options {
    pub fn failures_to_suspend(&self) -> i64 {
        self.failures_to_suspend.unwrap_or(10)
    }

    /// Its own time-out, or else its root's. Zero stands for the longest, a week.
    pub fn timeout(&self, root: &Self) -> Millis {
        match self.timeout.or(root.timeout) {
            Some(0) => 7 * 24 * HOUR,
            timeout => timeout.unwrap_or(HOUR),
        }
    }

    pub fn retries(&self) -> i64 {
        self.retries.unwrap_or(0)
    }

    pub fn trigger_interval(&self) -> Millis {
        self.trigger_seconds.unwrap_or(30) * SECOND
    }
}

impl Task {
    fn new(body: &Parsed<Statement>) -> Self {
        Self {
            body: body.clone(),
            when: None,
            condition: None,
            after: vec![],
            finalizes: None,
            options: Options::default(),
            is_started: false,
            committed: None,
            suspension: None,
            version: 1,
        }
    }

    pub fn cloned(&self) -> Self {
        Self { is_started: false, committed: None, suspension: None, version: 1, ..self.clone() }
    }

    pub fn is_alert(&self) -> bool {
        self.condition.is_some()
    }

    pub fn is_root(&self) -> bool {
        self.after.is_empty() && self.finalizes.is_none()
    }

    /// Whether data arriving in a stream is what starts it.
    pub fn is_triggered(&self) -> bool {
        let watches = |when: &Parsed<Query>| {
            when.text().to_ascii_uppercase().contains("SYSTEM$STREAM_HAS_DATA")
        };
        self.is_root() && self.options.schedule.is_none() && self.when.as_ref().is_some_and(watches)
    }

    pub fn state(&self) -> &'static str {
        if self.is_started { "started" } else { "suspended" }
    }
}

impl Object {
    /// Of a task or an alert.
    pub fn task(&self) -> Option<&Rc<Task>> {
        if let Body::Task(task) = &self.body { Some(task) } else { None }
    }
}

impl Account {
    pub fn task(&self, id: ObjectId) -> Result<&Rc<Task>> {
        self.catalog.object(id)?.task().ok_or_else(not_a_task)
    }

    /// Who a task or alert runs as, if they have the privileges that running it takes.
    pub fn task_identity(&self, id: ObjectId) -> Result<Identity> {
        let (object, task) = (self.catalog.object(id)?, self.task(id)?);
        let identity = self.catalog.identity_of(object)?;
        let (owner, kind) = (Actor::of(&self.catalog, &identity.primary()), object.kind());
        owner.check_account(&format!("EXECUTE {kind}"))?;
        match &task.options.warehouse {
            Some(name) => {
                let warehouse = self.catalog.child(None, Shelf::Warehouse, name);
                owner.check(warehouse.ok_or_else(|| missing("Warehouse", name))?, "USAGE")?;
            }
            None => owner.check_account(&format!("EXECUTE MANAGED {kind}"))?,
        }
        Ok(identity)
    }

    fn task_mut(&mut self, id: ObjectId) -> Result<&mut Task> {
        match &mut self.catalog.object_mut(id)?.body {
            Body::Task(task) => Ok(Rc::make_mut(task)),
            _ => Err(not_a_task()),
        }
    }

    pub fn define_task(
        &self,
        object: &Object,
        stated: &ast::Task,
        settings: &[Setting],
    ) -> Result<Body> {
        let mut task = Task { when: stated.when.clone(), ..Task::new(&stated.body) };
        self.add_predecessors(object, &mut task, &stated.after)?;
        self.configure(object, &mut task, settings)?;
        Ok(Body::Task(Rc::new(task)))
    }

    pub fn define_alert(
        &self,
        object: &Object,
        stated: &ast::Alert,
        settings: &[Setting],
    ) -> Result<Body> {
        let mut alert =
            Task { condition: Some(stated.condition.clone()), ..Task::new(&stated.action) };
        self.configure(object, &mut alert, settings)?;
        Ok(Body::Task(Rc::new(alert)))
    }
}

fn not_a_task() -> Diagnostic {
    Diagnostic::internal("it is neither a task nor an alert")
}
