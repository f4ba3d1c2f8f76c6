//! ALTER, DROP, UNDROP and COMMENT, as far as they are the same for every kind.

use lagline_diagnostic::{Diagnostic, Notice, Result, Span};
use lagline_query::Rows;
use lagline_syntax::{
    Parsed,
    ast::{self, Alter, AlterAction, ObjectKind, ObjectName, Statement, Word},
};

use crate::{
    account::Account,
    catalog::{
        Body, Key, Object, ObjectId, Shelf, already_exists, is_missing, missing, noun, spoken,
        title, type_name,
    },
    objects::{function, iceberg, sample, table::column_mut},
    refresh::graph,
    result,
    statement::settings::{Setting, refuse_any},
};

pub fn can_undrop(kind: ObjectKind) -> bool {
    use ObjectKind::{Database, DynamicTable, Schema, Table};
    matches!(kind, Database | Schema | Table | DynamicTable)
}

/// TABLE may stand for a dynamic table, as it does on Snowflake.
fn answers_for(object: &Object, kind: ObjectKind) -> bool {
    object.kind() == kind || (kind, object.kind()) == (ObjectKind::Table, ObjectKind::DynamicTable)
}

/// For any kind but a function or procedure.
pub fn named(kind: ObjectKind, name: &ObjectName) -> ast::Object {
    ast::Object { kind, name: name.clone(), signature: vec![] }
}

pub fn wrong_kind(object: &Object, expected: ObjectKind) -> Diagnostic {
    Diagnostic::compilation(format_args!(
        "Object found is of type '{}', not specified type '{}'.",
        type_name(object.kind()),
        type_name(expected)
    ))
}

impl Account {
    /// Finds the object that a statement names. `None` only if it is missing and `if_exists`.
    pub fn find(&self, named: &ast::Object, if_exists: bool) -> Result<Option<&Object>> {
        match self.require(named) {
            Err(error) if if_exists && is_missing(&error) => Ok(None),
            found => found.map(Some),
        }
    }

    /// As [`require`](Self::require), whoever asks.
    pub fn locate_named(&self, named: &ast::Object) -> Result<&Object> {
        let (name, namespace) = (self.name(&named.name)?, self.namespace());
        if matches!(named.kind, ObjectKind::Function | ObjectKind::Procedure) {
            let parent = self.catalog.parent_for(named.kind, &name, &namespace)?;
            let overload = function::overload(named.signature.iter().copied());
            let shelf = Shelf::of(named.kind, ast::Persistence::Permanent);
            let key = Key { overload, ..Key::new(parent, shelf, name.last()) };
            return self
                .catalog
                .find(&key)
                .ok_or_else(|| missing(&title(named.kind), &name).at(name.span));
        }
        let object = self.catalog.lookup(named.kind, &name, &namespace, true)?;
        match answers_for(object, named.kind) {
            true => Ok(object),
            false => Err(wrong_kind(object, named.kind).at(name.span)),
        }
    }

    pub fn require_named(&self, kind: ObjectKind, name: &ObjectName) -> Result<&Object> {
        self.require(&named(kind, name))
    }

    pub fn alter(&mut self, alter: &Alter, statement: &Parsed<Statement>) -> Result<Rows> {
        let Some(object) = self.find(&alter.object, alter.if_exists)? else {
            return Ok(result::executed());
        };
        let (id, span) = (object.id, alter.object.name.span());
        sample::refuse(id, "alter", span)?;
        iceberg::check_keywords(object, statement)?;
        match (&alter.action, object.kind()) {
            (AlterAction::RenameTo(name), _) => self.rename(id, name)?,
            (AlterAction::SwapWith(name), _) => self.swap(id, name)?,
            (AlterAction::Settings(settings), _) => {
                let settings = self.settings(settings)?;
                self.seal_expired_versions(Some(id), &settings)?;
                let mut object = self.catalog.object(id)?.clone();
                let others = self.apply_common(&mut object, settings)?;
                self.catalog.insert(object);
                self.apply_own(id, &others)?;
                self.free_old_versions(id)?;
            }
            (AlterAction::Suspend, ObjectKind::DynamicTable) => self.suspend(id)?,
            (AlterAction::Resume { .. }, ObjectKind::DynamicTable) => self.resume(id, span)?,
            (AlterAction::Job(change), _) => {
                self.change_task(id, change).map_err(|e| e.at(span))?
            }
            (AlterAction::Suspend, ObjectKind::Task | ObjectKind::Alert) => {
                self.suspend_task(id).map_err(|error| error.at(span))?
            }
            (AlterAction::Resume { .. }, ObjectKind::Task | ObjectKind::Alert) => {
                self.resume_task(id).map_err(|error| error.at(span))?
            }
            (AlterAction::Suspend, _) => {
                self.compute.suspend(id.handle(), self.now).map_err(|error| error.at(span))?
            }
            (&AlterAction::Resume { if_suspended }, _) => self
                .compute
                .resume(id.handle(), self.now, if_suspended)
                .map_err(|error| error.at(span))?,
            (action, _) => self.alter_table(id, action).map_err(|error| error.at(span))?,
        }
        Ok(result::executed())
    }

    /// Applies the settings that only the object's own kind has.
    pub fn apply_own(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        match self.catalog.object(id)?.kind() {
            ObjectKind::DynamicTable => self.set_on_dynamic_table(id, settings),
            ObjectKind::Table => self.set_on_table(id, settings),
            ObjectKind::User => self.set_on_user(id, settings),
            ObjectKind::View => self.set_on_view(id, settings),
            ObjectKind::Warehouse => self.set_on_warehouse(id, settings),
            ObjectKind::LifecyclePolicy => self.set_on_policy(id, settings),
            ObjectKind::Sequence => self.set_on_sequence(id, settings),
            ObjectKind::Task | ObjectKind::Alert => self.set_on_task(id, settings),
            ObjectKind::Integration => self.set_on_integration(id, settings),
            ObjectKind::Stage => self.set_on_stage(id, settings),
            ObjectKind::FileFormat => self.set_on_file_format(id, settings),
            _ => refuse_any(settings),
        }
    }

    fn rename(&mut self, id: ObjectId, to: &ObjectName) -> Result<()> {
        let name = self.name(to)?;
        let parent =
            self.catalog.parent_for(self.catalog.object(id)?.kind(), &name, &self.namespace())?;
        self.check_removable(id)?;
        let object = self.catalog.object(id)?;
        if parent != object.parent {
            self.check_may_create(object.kind(), parent).map_err(|error| error.at(name.span))?;
        }
        self.warn_of_consumers(id);
        self.catalog.unpublish(id)?;
        self.place(id, parent, name.last()).map_err(|error| error.at(name.span))?;
        self.after_renaming(&[id])
    }

    fn swap(&mut self, id: ObjectId, with: &ObjectName) -> Result<()> {
        let one = self.catalog.object(id)?.clone();
        let other = self.require_named(one.kind(), with)?.clone();
        if other.kind() != one.kind() {
            return Err(wrong_kind(&other, one.kind()).at(with.span()));
        }
        if other.id == one.id || Key::of(&other).shelf != Key::of(&one).shelf {
            let message =
                "An object cannot be swapped with itself, nor a temporary one with another.";
            return Err(Diagnostic::compilation(message).at(with.span()));
        }
        self.catalog.unpublish(one.id)?;
        self.catalog.unpublish(other.id)?;
        self.place(one.id, other.parent, &other.name)?;
        self.place(other.id, one.parent, &one.name)?;
        self.after_renaming(&[one.id, other.id])
    }

    fn place(&mut self, id: ObjectId, parent: Option<ObjectId>, name: &str) -> Result<()> {
        self.catalog.remember_name(id, self.now)?;
        parent.map_or(Ok(()), |id| sample::refuse(id, "move objects into", Span::default()))?;
        let object = self.catalog.object_mut(id)?;
        (object.parent, object.name) = (parent, name.into());
        self.compute.rename(id.handle(), name);
        self.catalog.publish(id)
    }

    /// Follows a change in what names find: every dynamic table in `roots` may now read others.
    fn after_renaming(&mut self, roots: &[ObjectId]) -> Result<()> {
        let moved = roots.iter().flat_map(|&root| self.catalog.ids_within(Some(root)));
        for id in moved.collect::<Vec<_>>() {
            self.check_no_cycle(id)?;
            self.revise(id, &["NONE"])?;
        }
        if let Some(schema) = self.session.schema.filter(|schema| roots.contains(schema)) {
            self.enter(schema)?;
        }
        self.spread_suspension()
    }

    pub fn check_no_cycle(&self, id: ObjectId) -> Result<()> {
        let object = self.catalog.object(id)?;
        if !graph::reads_itself(&self.catalog, object) {
            return Ok(());
        }
        Err(Diagnostic::compilation(format_args!(
            "Cyclic dependency: {} '{}' would read itself, which makes a cycle.",
            noun(object.kind()),
            object.name
        )))
    }

    pub fn drop(&mut self, named: &ast::Object, if_exists: bool, restrict: bool) -> Result<Rows> {
        let Some(object) = self.find(named, if_exists)? else {
            let name = self.name(&named.name)?;
            let text =
                format!("Drop statement executed successfully ({} already dropped).", name.last());
            return Ok(result::status(text));
        };
        let (id, name) = (object.id, object.name.clone());
        object.parent.map_or(Ok(()), |id| sample::refuse(id, "drop from", named.name.span()))?;
        if restrict && self.is_referenced_from_outside(id) {
            let message =
                format!("Cannot drop '{name}' with RESTRICT: a foreign key refers to it.");
            return Err(Diagnostic::compilation(message).at(named.name.span()));
        }
        self.warn_of_consumers(id);
        self.retire(id)?;
        if let Some(database) = self.session.database.filter(|_| self.session.schema == Some(id)) {
            self.enter(database)?;
        }
        self.spread_suspension()?;
        Ok(result::status(format!("{name} successfully dropped.")))
    }

    /// Drops an object, or makes way for its replacement.
    pub fn retire(&mut self, id: ObjectId) -> Result<()> {
        self.check_removable(id)?;
        self.release_principal(id)?;
        self.detach_task(id)?;
        let held = self.catalog.ids_within(Some(id));
        self.check_policies_detached(&held)?;
        self.check_volume_unused(id)?;
        self.meter_drop(id);
        if self.catalog.object(id)?.kind() == ObjectKind::Stage {
            self.staged.forget(id);
        }
        self.catalog.drop(id, self.now)?;
        for id in held {
            self.cancel_jobs(id, "The dynamic table was dropped or replaced.");
            self.caches.borrow_mut().forget(id);
            if let Some(track) = self.scheduler.track_mut(id) {
                track.close_revision(self.now);
            }
        }
        self.purge_expired();
        Ok(())
    }

    /// Snowflake allows an input to be taken away, and says nothing until a refresh fails.
    fn warn_of_consumers(&self, id: ObjectId) {
        let Some(input) = self.catalog.get(id).filter(|o| Key::of(o).shelf == Shelf::Relation)
        else {
            return;
        };
        let path = self.catalog.path(input);
        if let Some((consumer, _)) = self.catalog.consumers(&path).next() {
            let (consumer, input) = (spoken(&consumer.name), spoken(&input.name));
            self.notify(Notice::new(
                "input_removed",
                format!(
                    "{consumer} reads {input} by name. Its refreshes fail until something has \
                     that name again."
                ),
            ));
        }
    }

    pub fn undrop(&mut self, named: &ast::Object) -> Result<Rows> {
        let name = self.name(&named.name)?;
        let parent = self.catalog.parent_for(named.kind, &name, &self.namespace())?;
        let is_it = |o: &&Object| {
            o.parent == parent && *o.name == *name.last() && answers_for(o, named.kind)
        };
        let latest = self.catalog.dropped().filter(is_it).max_by_key(|object| object.dropped);
        let Some(id) = latest.map(|object| object.id) else {
            let error = match self.lookup(named.kind, &name) {
                Ok(_) => already_exists(name.last()),
                Err(_) => Diagnostic::rejected(format!(
                    "{} {name} did not exist or was purged.",
                    title(named.kind)
                ))
                .help("A dropped object is kept for its DATA_RETENTION_TIME_IN_DAYS."),
            };
            return Err(error.at(name.span));
        };
        self.check_may_undrop(self.catalog.object(id)?).map_err(|error| error.at(name.span))?;
        self.catalog.publish(id).map_err(|error| error.at(name.span))?;
        self.check_number_of_dynamic_tables()?;
        self.meter_undrop(id);
        self.after_renaming(&[id])?;
        Ok(result::status(format!("{} {} successfully restored.", title(named.kind), name.last())))
    }

    pub fn comment(
        &mut self,
        named: &ast::Object,
        column: Option<&Word>,
        if_exists: bool,
        text: &str,
    ) -> Result<Rows> {
        let found = match column {
            // COMMENT ON COLUMN does not say whether it is of a table or a view.
            Some(_) => self
                .find(&ast::Object { kind: ObjectKind::View, ..named.clone() }, false)
                .or_else(|_| self.find(named, if_exists))?,
            None => self.find(named, if_exists)?,
        };
        let Some(id) = found.map(|object| object.id) else { return Ok(result::executed()) };
        sample::refuse(id, "alter", named.name.span())?;
        let object = self.catalog.object_mut(id)?;
        let comment = match (column, &mut object.body) {
            (Some(name), Body::View(view)) => &mut column_mut(&mut view.columns, name)?.comment,
            (Some(name), Body::Table(table)) => &mut column_mut(&mut table.columns, name)?.comment,
            (Some(name), Body::DynamicTable(dynamic)) => {
                &mut column_mut(&mut dynamic.table.columns, name)?.comment
            }
            _ => &mut object.comment,
        };
        *comment = Some(text.into());
        Ok(result::executed())
    }
}
