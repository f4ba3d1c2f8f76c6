//! CREATE, as far as it is the same for every kind: the name, and what has it already.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::{
    Name, Parsed,
    ast::{Create, Definition, Existing, ObjectKind, Persistence, Statement},
};

use crate::{
    access::{Rights, User},
    account::Account,
    catalog::{Body, Key, Object, ObjectId, Retention, Shelf, already_exists, title},
    objects::{dynamic_table, function, integration::Integration, procedure, sample},
    result,
    statement::settings::{Setting, refuse_any},
};

impl Account {
    /// An object with nothing set, under a new id.
    pub fn blank(&mut self, parent: Option<ObjectId>, name: &str, body: Body) -> Object {
        let id = self.catalog.new_id();
        self.blank_with_id(id, parent, name, body)
    }

    pub fn blank_with_id(
        &self,
        id: ObjectId,
        parent: Option<ObjectId>,
        name: &str,
        body: Body,
    ) -> Object {
        Object {
            id,
            name: name.into(),
            parent,
            created: self.now,
            dropped: None,
            generation: 0,
            persistence: Persistence::Permanent,
            comment: None,
            retention: Retention::default(),
            rights: Rights::owned_by(self.session.identity.role),
            text: "".into(),
            body,
        }
    }

    pub fn create(&mut self, create: &Create, statement: &Parsed<Statement>) -> Result<Rows> {
        let name = self.name(&create.name)?;
        let parent = self.catalog.parent_for(create.kind, &name, &self.namespace())?;
        parent.map_or(Ok(()), |id| sample::refuse(id, "create objects in", name.span))?;
        let existing = self.taken_by(create, parent, &name);
        match (existing, create.existing) {
            (Some(_), Existing::Keep) => {
                return Ok(result::status(format!(
                    "{} already exists, statement succeeded.",
                    name.last()
                )));
            }
            (Some(_), Existing::Fail) => return Err(already_exists(name.last()).at(name.span)),
            (Some(object), _) if !can_replace(create, object.kind()) => {
                let kind = object.kind();
                return Err(already_exists(name.last())
                    .at(name.span)
                    .reworded(|message| format!("{} as {kind}.", message.trim_end_matches('.'))));
            }
            _ => {}
        }
        let existing = existing.map(|object| object.id);

        // Its kind fills in the body.
        let mut object = self.blank(parent, name.last(), Body::Schema);
        object.text = statement.text().into();
        object.persistence = match parent.and_then(|id| self.catalog.get(id)) {
            Some(parent) if create.persistence == Persistence::Permanent => parent.persistence,
            _ => create.persistence,
        };
        let settings = self.properties(&create.properties)?;
        if let Definition::Clone { source, ignore_insufficient_retention } = &create.definition {
            let id = self.create_clone(
                create,
                object,
                settings,
                source,
                *ignore_insufficient_retention,
            )?;
            self.grant_initial(id, create, existing)?;
            self.install(id, existing)?;
        } else {
            let settings = self.apply_common(&mut object, settings)?;
            if let Some(id) = existing.filter(|_| create.existing == Existing::Alter) {
                self.redefine(id, object, create, &settings, statement)?;
                return Ok(result::executed());
            }
            let id = self.build(object, create, &settings, statement)?;
            self.grant_initial(id, create, existing)?;
            self.install(id, existing)?;
            self.check_new_table(id, &create.definition)?;
            self.spread_change_tracking(id)?;
            if let Some(table) = self.catalog.dynamic_table(id) {
                return Ok(result::status(dynamic_table::created(name.last(), table)));
            }
        }
        Ok(result::status(format!("{} {} successfully created.", title(create.kind), name.last())))
    }

    pub fn taken_by(
        &self,
        create: &Create,
        parent: Option<ObjectId>,
        name: &Name,
    ) -> Option<&Object> {
        let mut key = Key::new(parent, Shelf::of(create.kind, create.persistence), name.last());
        let parameters = match &create.definition {
            Definition::Function(function) => &function.parameters[..],
            Definition::ExternalFunction(function) => &function.parameters,
            Definition::Procedure(procedure) => &procedure.parameters,
            _ => &[],
        };
        key.overload = function::overload(parameters.iter().map(|parameter| parameter.ty));
        self.catalog.find(&key)
    }

    /// Adds the object to the catalog, complete but without its name.
    fn build(
        &mut self,
        mut object: Object,
        create: &Create,
        settings: &[Setting],
        statement: &Parsed<Statement>,
    ) -> Result<ObjectId> {
        object.body = match (&create.definition, create.kind) {
            (Definition::DynamicTable { .. }, _) => {
                return self.create_dynamic_table(object, create, settings, statement);
            }
            (
                Definition::Table { .. }
                | Definition::TableLike(_)
                | Definition::TableAs { .. }
                | Definition::FromArchive { .. },
                _,
            ) => {
                return self.create_table(object, &create.definition, settings);
            }
            (Definition::View { columns, query }, ObjectKind::View) => {
                Body::View(self.define_view(&object, columns, query, settings)?)
            }
            (Definition::View { columns, query }, _) => {
                Body::View(self.define_materialized_view(&object, columns, query, settings)?)
            }
            (Definition::LifecyclePolicy { parameters, body }, _) => {
                Body::LifecyclePolicy(self.define_policy(&object, parameters, body, settings)?)
            }
            (_, ObjectKind::ExternalVolume) => {
                refuse_any(settings).map(|()| Body::ExternalVolume)?
            }
            (Definition::Stream(stream), _) => return self.create_stream(object, stream, settings),
            (Definition::Function(function), _) => {
                refuse_any(settings)?;
                Body::Function(self.define_function(&object, function)?)
            }
            (Definition::ExternalFunction(function), _) => {
                refuse_any(settings)?;
                Body::Function(self.define_external_function(function)?)
            }
            (Definition::Procedure(stated), _) => {
                refuse_any(settings)?;
                procedure::define(stated, create.persistence)?
            }
            (Definition::Task(task), _) => self.define_task(&object, task, settings)?,
            (Definition::Alert(alert), _) => self.define_alert(&object, alert, settings)?,
            (_, ObjectKind::Integration) => Body::Integration(Integration::new(settings)?),
            (_, ObjectKind::Warehouse) => self.define_warehouse(&object, settings)?,
            (_, ObjectKind::Stage) => Body::Stage(self.define_stage(&object, settings)?),
            (_, ObjectKind::FileFormat) => Body::FileFormat(self.define_file_format(settings)?),
            (_, ObjectKind::Role) => refuse_any(settings).map(|()| Body::Role)?,
            (_, ObjectKind::User) => Body::User(self.define_user(User::default(), settings)?),
            (_, ObjectKind::Sequence) => Body::Sequence(self.define_sequence(settings)?),
            (_, kind @ (ObjectKind::Database | ObjectKind::Schema)) => {
                refuse_any(settings)?;
                return self.create_container(object, kind);
            }
            (_, kind) => {
                return Err(Diagnostic::not_simulated(format_args!("this form of CREATE {kind}")));
            }
        };
        Ok(self.catalog.insert(object))
    }

    /// Gives a finished object its name, in place of the one that had it.
    fn install(&mut self, id: ObjectId, replaced: Option<ObjectId>) -> Result<()> {
        if let Some(replaced) = replaced {
            self.retire(replaced)?;
        }
        self.catalog.publish(id)?;
        self.check_number_of_dynamic_tables()?;
        self.check_no_cycle(id)?;
        self.check_task(id)?;
        self.enter(id)?;
        self.spread_suspension()?;
        Ok(())
    }

    /// CREATE OR ALTER of an object that exists. `stated` has the common properties as stated.
    fn redefine(
        &mut self,
        id: ObjectId,
        stated: Object,
        create: &Create,
        settings: &[Setting],
        statement: &Parsed<Statement>,
    ) -> Result<()> {
        self.restate_user(id, &stated)?;
        let mut settings = settings.to_vec();
        settings.retain(|setting| !self.restates_policy(id, setting));
        self.check_format(id, self.take_iceberg(&mut settings)?.as_ref(), create.name.span())?;
        let settings = &settings;
        let old = self.catalog.object_mut(id)?;
        if old.persistence != stated.persistence {
            let message = "CREATE OR ALTER cannot change whether an object is TRANSIENT.";
            return Err(Diagnostic::compilation(message).at(create.name.span()));
        }
        (old.comment, old.retention, old.text) = (stated.comment, stated.retention, stated.text);
        let object = old.clone();
        match (&create.definition, create.kind) {
            (Definition::DynamicTable { .. }, _) => {
                self.redefine_dynamic_table(id, create, settings, statement)
            }
            (Definition::Table { columns, constraints }, _) => {
                self.redefine_table(id, columns, constraints, settings)
            }
            (_, ObjectKind::Stage | ObjectKind::FileFormat | ObjectKind::Procedure) => {
                self.build(object, create, settings, statement).map(drop)
            }
            (_, ObjectKind::Task | ObjectKind::Alert) => {
                self.redefine_task(id, |account| account.build(object, create, settings, statement))
            }
            (_, ObjectKind::Database | ObjectKind::Schema | ObjectKind::Role) => {
                refuse_any(settings)
            }
            (_, ObjectKind::View | ObjectKind::Function | ObjectKind::Warehouse) => {
                self.build(object, create, settings, statement)?;
                self.check_no_cycle(id)
            }
            _ => Err(Diagnostic::compilation("CREATE OR ALTER does not take this form.")),
        }
    }
}

/// A table and a dynamic table may replace each other, but neither can be altered into the other.
fn can_replace(create: &Create, existing: ObjectKind) -> bool {
    let is_table = |kind| matches!(kind, ObjectKind::Table | ObjectKind::DynamicTable);
    create.kind == existing
        || create.existing == Existing::Replace && is_table(create.kind) && is_table(existing)
}
