//! Changing, resuming, suspending and dropping a task or alert.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::ast::JobChange;

use crate::{
    account::Account,
    catalog::{Object, ObjectId},
    objects::task::{Task, graph},
    statement::settings::Setting,
};

pub const BY_USER: &str = "USER_SUSPENDED";

impl Account {
    pub fn set_on_task(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        self.edit_task(id, |account, object, task| account.configure(object, task, settings))
    }

    pub fn change_task(&mut self, id: ObjectId, change: &JobChange) -> Result<()> {
        self.edit_task(id, |account, object, task| {
            match change {
                JobChange::AddAfter(names) => account.add_predecessors(object, task, names)?,
                JobChange::RemoveAfter(names) => {
                    for name in names {
                        let name = account.sibling(object, name)?;
                        task.after.retain(|other| *other != name);
                    }
                }
                JobChange::When(when) => task.when = when.clone(),
                JobChange::Condition(condition) => task.condition = Some(condition.clone()),
                JobChange::Body(body) => task.body = body.clone(),
            }
            Ok(())
        })
    }

    /// CREATE OR ALTER, in which `build` puts the stated task in place. Its state is kept.
    pub fn redefine_task(
        &mut self,
        id: ObjectId,
        build: impl FnOnce(&mut Self) -> Result<ObjectId>,
    ) -> Result<()> {
        self.unlock_graph(id)?;
        let Task { is_started, committed, suspension, version, .. } = **self.task(id)?;
        build(self)?;
        let task = self.task_mut(id)?;
        let is_started = is_started && (task.is_alert() || !task.is_root());
        *task = Task { is_started, committed, suspension, version, ..task.clone() };
        self.check_task(id)?;
        self.put_on_agenda(id)
    }

    fn edit_task(
        &mut self,
        id: ObjectId,
        edit: impl FnOnce(&Self, &Object, &mut Task) -> Result<()>,
    ) -> Result<()> {
        // A clone gets its properties before its name, and is checked once it has that.
        let is_named = self.catalog.is_published(id);
        if is_named {
            self.unlock_graph(id)?;
        }
        let old = self.task(id)?.clone();
        let mut task = Task::clone(&old);
        edit(self, self.catalog.object(id)?, &mut task)?;
        task.is_started &= old.is_root() || !task.is_root();
        *self.task_mut(id)? = task;
        if is_named {
            self.check_task(id)?;
        }
        self.put_on_agenda(id)
    }

    /// Checks a task that is new or has changed. Does nothing for other kinds.
    pub fn check_task(&mut self, id: ObjectId) -> Result<()> {
        let object = self.catalog.object(id)?;
        let Some(task) = object.task() else { return Ok(()) };
        task.check()?;
        graph::check(&self.catalog, object)?;
        if task.is_root() { Ok(()) } else { self.unlock_graph(id) }
    }

    /// Makes way for a change to the graph of `id`, which its root must be suspended for.
    fn unlock_graph(&mut self, id: ObjectId) -> Result<()> {
        let root = graph::root(&self.catalog, self.catalog.object(id)?);
        if root.task().is_some_and(|task| task.is_started && !task.is_alert()) {
            let path = self.catalog.path(root);
            return Err(Diagnostic::rejected(format!(
                "Unable to update graph with root task {path} since that root task is not suspended."
            ))
            .code("091421")
            .help(format!("Run ALTER TASK {path} SUSPEND first, and resume the root last.")));
        }
        self.task_mut(root.id)?.version += 1;
        Ok(())
    }

    pub fn resume_task(&mut self, id: ObjectId) -> Result<()> {
        self.actor().check(self.catalog.object(id)?, "OPERATE")?;
        self.task_identity(id)?;
        let task = self.task(id)?.clone();
        if !task.is_root() {
            self.unlock_graph(id)?;
        } else if task.is_started {
            return Ok(());
        } else if task.options.schedule.is_none() && !task.is_triggered() {
            return Err(match task.is_alert() {
                true => Diagnostic::not_simulated("alerts on new data, which have no SCHEDULE"),
                false => Diagnostic::rejected(
                    "Task should have a SCHEDULE, AFTER, FINALIZE or WHEN clause to be resumed.",
                )
                .help("EXECUTE TASK runs it once."),
            });
        }
        let now = self.now;
        let task = self.task_mut(id)?;
        (task.is_started, task.committed) = (true, Some(now));
        self.put_on_agenda(id)
    }

    /// SYSTEM$TASK_DEPENDENTS_ENABLE: resumes everything below `top`, and then `top`.
    pub fn resume_graph(&mut self, top: ObjectId) -> Result<()> {
        let members = graph::members(&self.catalog, self.catalog.object(top)?);
        let is_suspended = |object: &&Object| object.task().is_some_and(|task| !task.is_started);
        let ids: Vec<_> = members.into_iter().filter(is_suspended).map(|o| o.id).collect();
        ids.into_iter().rev().try_for_each(|id| self.resume_task(id))
    }

    pub fn suspend_task(&mut self, id: ObjectId) -> Result<()> {
        if !self.task(id)?.is_root() {
            self.unlock_graph(id)?;
        }
        self.stop_task(id, BY_USER)
    }

    /// A run that is under way goes on to its end.
    pub fn stop_task(&mut self, id: ObjectId, reason: &'static str) -> Result<()> {
        let now = self.now;
        let task = self.task_mut(id)?;
        if task.is_started {
            (task.is_started, task.suspension) = (false, Some((now, reason)));
        }
        self.put_on_agenda(id)
    }

    /// Cuts the links to a task that is being dropped or replaced. Does nothing for other kinds.
    pub fn detach_task(&mut self, id: ObjectId) -> Result<()> {
        let object = self.catalog.object(id)?;
        let Some(task) = object.task() else { return Ok(()) };
        let name: Rc<str> = object.name.clone();
        let children: Vec<_> =
            graph::children(&self.catalog, object).map(|child| child.id).collect();
        if !task.is_root() || !children.is_empty() {
            self.unlock_graph(id)?;
        }
        for child in children {
            let task = self.task_mut(child)?;
            task.after.retain(|other| *other != name);
            task.finalizes = None;
            if task.is_root() {
                self.stop_task(child, "CHILD_BECAME_ROOT")?;
            }
        }
        self.stop_task(id, BY_USER)
    }
}
