//! The properties of a task or alert, and which of them go together.

use std::rc::Rc;

use lagline_compute::Size;
use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::Zone;
use lagline_syntax::ast::{self, Key, ObjectKind, ObjectName, PropertyValue};

use crate::{
    account::Account,
    catalog::Object,
    clock::{self, Millis, SECOND},
    objects::task::Task,
    statement::settings::Setting,
    tasks::Cron,
};

#[derive(Debug, Clone)]
pub struct Schedule {
    pub text: String,
    timing: Timing,
}

#[derive(Debug, Clone)]
enum Timing {
    Every(Millis),
    Cron(Cron),
}

impl Schedule {
    fn new(stated: &ast::Schedule, now: Millis, span: Span) -> Result<Self> {
        let invalid = |why: &str| {
            Diagnostic::rejected(format!("Invalid schedule was specified: {why}")).at(span)
        };
        let timing = match &stated.timing {
            ast::Timing::Every { seconds } => Timing::Every(seconds * SECOND),
            ast::Timing::Cron { fields, zone } => {
                let zone = Zone::named(zone).map_err(|error| invalid(&error.message))?;
                let cron = Cron::parse(fields, zone).filter(|cron| cron.next_after(now).is_some());
                Timing::Cron(cron.ok_or_else(|| {
                    invalid("the CRON expression names no time.").help(
                        "Its fields are the minute (0-59), hour (0-23), day (1-31 or L), month \
                         (1-12) and weekday (0-6).",
                    )
                })?)
            }
        };
        Ok(Self { text: stated.text.clone(), timing })
    }

    pub fn describe(&self) -> String {
        match self.timing {
            Timing::Every(interval) => format!("every {}", clock::describe(interval)),
            Timing::Cron(_) => self.text.split_whitespace().skip(2).collect::<Vec<_>>().join(" "),
        }
    }

    /// The first run after `now`. An interval counts from `base`.
    pub fn next(&self, base: Millis, now: Millis) -> Option<Millis> {
        match &self.timing {
            Timing::Every(interval) => Some(now + interval - (now - base).rem_euclid(*interval)),
            Timing::Cron(cron) => cron.next_after(now),
        }
    }
}

impl Account {
    pub(super) fn configure(
        &self,
        object: &Object,
        task: &mut Task,
        settings: &[Setting],
    ) -> Result<()> {
        let options = &mut task.options;
        for setting in settings {
            let (name, schedule) = match &setting.value {
                Some(PropertyValue::Object(name)) => (Some(name), None),
                Some(PropertyValue::Schedule(schedule)) => (None, Some(schedule)),
                _ => (None, None),
            };
            match setting.key {
                Key::Schedule => {
                    let read = |stated| Schedule::new(stated, self.now, setting.value_span);
                    options.schedule = schedule.map(read).transpose()?;
                }
                Key::Warehouse => {
                    let found = name.map(|name| self.require_named(ObjectKind::Warehouse, name));
                    options.warehouse = found.transpose()?.map(|object| object.name.clone());
                }
                Key::Finalize => {
                    task.finalizes = name.map(|n| self.sibling(object, n)).transpose()?
                }
                Key::UserTaskManagedInitialWarehouseSize => options.initial_size = size(setting)?,
                Key::ServerlessTaskMinStatementSize => options.smallest_size = size(setting)?,
                Key::ServerlessTaskMaxStatementSize => options.largest_size = size(setting)?,
                Key::SuspendTaskAfterNumFailures => options.failures_to_suspend = setting.integer(),
                Key::UserTaskTimeoutMs => options.timeout = setting.integer(),
                Key::TaskAutoRetryAttempts => options.retries = setting.integer(),
                Key::UserTaskMinimumTriggerIntervalInSeconds => {
                    options.trigger_seconds = setting.integer()
                }
                Key::TargetCompletionInterval => {
                    options.completion_interval = schedule.map(|schedule| schedule.text.clone());
                    self.notify_no_effect(
                        "TARGET_COMPLETION_INTERVAL has no effect here: a serverless run is sized \
                         by its work alone.",
                        setting.span,
                    );
                }
                _ => return Err(setting.misplaced()),
            }
        }
        Ok(())
    }

    pub(super) fn add_predecessors(
        &self,
        object: &Object,
        task: &mut Task,
        names: &[ObjectName],
    ) -> Result<()> {
        for name in names {
            let name = self.sibling(object, name)?;
            if !task.after.contains(&name) {
                task.after.push(name);
            }
        }
        Ok(())
    }

    /// The name of another task that `object` may be linked to. A bare name is sought beside it.
    pub(super) fn sibling(&self, object: &Object, name: &ObjectName) -> Result<Rc<str>> {
        let (name, home) = (self.name(name)?, self.catalog.path(object).namespace());
        let other = self.catalog.lookup(ObjectKind::Task, &name, &home, true)?;
        let problem = if other.parent != object.parent {
            "All tasks of a graph must be in the same schema."
        } else if other.rights.owner != object.rights.owner {
            "All tasks of a graph must have the same owner."
        } else if other.name == object.name {
            "A task cannot follow itself: that makes a cycle."
        } else {
            return Ok(other.name.clone());
        };
        Err(Diagnostic::rejected(problem).at(name.span))
    }
}

fn size(setting: &Setting) -> Result<Option<Size>> {
    let size = setting.word().and_then(Size::named);
    if size > Size::named("XXLARGE") {
        let message = format!("Invalid value for {}: the largest size is XXLARGE.", setting.key);
        return Err(Diagnostic::compilation(message).at(setting.value_span));
    }
    Ok(size)
}

impl Task {
    /// Refuses properties that contradict one another.
    pub(super) fn check(&self) -> Result<()> {
        let options = &self.options;
        let is_sized =
            options.initial_size.or(options.smallest_size).or(options.largest_size).is_some();
        let problem = if options.schedule.is_some() && !self.after.is_empty() {
            "A task cannot have both a schedule and a predecessor."
        } else if self.finalizes.is_some() && (options.schedule.is_some() || !self.after.is_empty())
        {
            "A finalizer task cannot have a schedule or a predecessor."
        } else if options.warehouse.is_some() && is_sized {
            "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE and the statement sizes are for serverless \
             tasks, and cannot be set on a task with a WAREHOUSE."
        } else if options.largest_size.is_some() && options.smallest_size > options.largest_size {
            "SERVERLESS_TASK_MIN_STATEMENT_SIZE cannot exceed SERVERLESS_TASK_MAX_STATEMENT_SIZE."
        } else if options.retries() > 0 && !self.is_root() {
            "TASK_AUTO_RETRY_ATTEMPTS can be set only on a root task."
        } else if self.is_triggered()
            && options.warehouse.is_none()
            && options.completion_interval.is_none()
        {
            "A serverless triggered task needs a TARGET_COMPLETION_INTERVAL, or else a WAREHOUSE."
        } else {
            return Ok(());
        };
        Err(Diagnostic::rejected(problem))
    }
}
