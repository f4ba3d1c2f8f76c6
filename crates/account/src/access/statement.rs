//! The privileges that each statement needs, checked before it runs.
//!
//! A name that finds nothing is passed over: the statement itself has the better error for it.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::ast::{
    self, Alter, AlterAction, Create, Definition, Existing, FileCommand, Key, ObjectKind,
    ObjectName, Persistence, PropertyValue, Scope, Statement,
};

use crate::{
    access::{
        ACCOUNTADMIN, Actor, MANAGE_GRANTS, OWNERSHIP, USAGE,
        actor::{insufficient, usual},
        principal::is_built_in,
    },
    account::Account,
    catalog::{Object, ObjectId, noun},
    statement::{lifecycle::named, settings::Setting},
};

impl Account {
    pub fn authorize(&self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Create(create) => self.authorize_create(create),
            Statement::Alter(alter) if self.is_passed_over(&alter.object, alter.if_exists) => {
                Ok(())
            }
            Statement::Alter(alter) => self.authorize_alter(alter),
            Statement::Drop { object, if_exists, .. }
            | Statement::Comment { object, if_exists, .. }
                if self.is_passed_over(object, *if_exists) =>
            {
                Ok(())
            }
            Statement::Drop { object, .. } => self.need(object, |_| OWNERSHIP),
            Statement::Comment { object, .. } => self.need(object, to_set_properties),
            Statement::Truncate { table, if_exists } => {
                let table = named(ObjectKind::Table, table);
                let privilege =
                    |kind| if kind == ObjectKind::Table { "TRUNCATE" } else { OWNERSHIP };
                if self.is_passed_over(&table, *if_exists) {
                    Ok(())
                } else {
                    self.need(&table, privilege)
                }
            }
            Statement::Refresh { tables, if_exists, .. } => {
                tables.iter().try_for_each(|name| self.authorize_refresh(name, *if_exists))
            }
            Statement::Files(command) => match &**command {
                FileCommand::Load(load) => {
                    let privilege =
                        |kind| if kind == ObjectKind::Table { "INSERT" } else { OWNERSHIP };
                    self.need(&named(ObjectKind::Table, &load.table), privilege)?;
                    self.check_session_warehouse()
                }
                _ => Ok(()),
            },
            Statement::Execute(execute) => self.need(&execute.object, |_| "OPERATE"),
            Statement::Show(show) if !self.actor().holds_on_account(MANAGE_GRANTS) => {
                match &show.scope {
                    Some(Scope::Database(Some(name))) => {
                        self.need(&named(ObjectKind::Database, name), usual)
                    }
                    Some(Scope::Schema(Some(name))) => {
                        self.need(&named(ObjectKind::Schema, name), usual)
                    }
                    _ => Ok(()),
                }
            }
            Statement::AlterAccount(_) if !self.actor().has_role(ACCOUNTADMIN) => {
                Err(insufficient("account", "LAGLINE").help("USE ROLE ACCOUNTADMIN first."))
            }
            _ => Ok(()),
        }
    }

    /// To IF EXISTS, what cannot be seen is missing.
    fn is_passed_over(&self, named: &ast::Object, if_exists: bool) -> bool {
        if_exists && self.locate_named(named).is_ok_and(|object| !self.actor().sees(object))
    }

    fn need(&self, named: &ast::Object, on: impl Fn(ObjectKind) -> &'static str) -> Result<()> {
        // COMMENT ON COLUMN calls a view a table.
        let as_view =
            || self.locate_named(&ast::Object { kind: ObjectKind::View, ..named.clone() });
        let found = self.locate_named(named).ok();
        let found = found.or_else(|| as_view().ok().filter(|_| named.kind == ObjectKind::Table));
        let Some(object) = found else { return Ok(()) };
        self.actor().check(object, on(object.kind())).map_err(|error| error.at(named.name.span()))
    }

    /// Checks DROP, RENAME or OR REPLACE, which no privilege allows on a system role.
    pub fn check_removable(&self, id: ObjectId) -> Result<()> {
        if !is_built_in(id) {
            return Ok(());
        }
        let (object, name) = (self.catalog.object(id)?, self.catalog.name_of(id));
        Err(Diagnostic::rejected(match object.kind() {
            ObjectKind::Role => format!("The system role {name} cannot be dropped or renamed."),
            _ => format!("The user {name} cannot be dropped or renamed: this session is theirs."),
        }))
    }

    /// Checks that the primary role may put an object of `kind` into `parent`.
    pub fn check_may_create(&self, kind: ObjectKind, parent: Option<ObjectId>) -> Result<()> {
        self.check_in(parent, &format!("CREATE {kind}"))
    }

    /// No grant can be made on what is dropped, so the way out is to act as its owner.
    pub fn check_may_undrop(&self, object: &Object) -> Result<()> {
        if self.actor().owns(object) {
            return self.check_may_create(object.kind(), object.parent);
        }
        let (kind, owner) = (noun(object.kind()), self.owner_name(object));
        Err(insufficient(&kind, &object.name)
            .help(format!("Only its owner, {owner}, can restore it.")))
    }

    fn check_in(&self, parent: Option<ObjectId>, privilege: &str) -> Result<()> {
        let actor = Actor::of(&self.catalog, &self.session.identity.primary());
        match parent {
            Some(parent) => actor.check(self.catalog.object(parent)?, privilege),
            None => actor.check_account(privilege),
        }
    }

    fn authorize_create(&self, create: &Create) -> Result<()> {
        let name = self.name(&create.name)?;
        let parent = self.catalog.parent_for(create.kind, &name, &self.namespace())?;
        let existing = self.taken_by(create, parent, &name);
        let is_iceberg = create.properties.get(Key::Iceberg).is_some();
        match (create.kind, create.persistence) {
            _ if existing.is_some() && create.existing == Existing::Alter => Ok(()),
            (ObjectKind::Table, Persistence::Temporary) => self.check_in(parent, USAGE),
            (ObjectKind::Table, _) if is_iceberg => self.check_in(parent, "CREATE ICEBERG TABLE"),
            (kind, _) => self.check_may_create(kind, parent),
        }
        .map_err(|error| error.at(name.span))?;

        let actor = Actor::of(&self.catalog, &self.session.identity.primary());
        let replaces = matches!(create.existing, Existing::Replace | Existing::Alter);
        if let Some(existing) = existing.filter(|_| replaces) {
            actor.check(existing, OWNERSHIP).map_err(|error| error.at(name.span))?;
        }
        let source = match &create.definition {
            Definition::Clone { source, .. } => Some(named(create.kind, &source.name)),
            Definition::Stream(stream) => Some(stream.source.clone()),
            _ => None,
        };
        if let Some(source) = source
            && let Ok(object) = self.locate_named(&source)
        {
            actor
                .check(object, usual(object.kind()))
                .map_err(|error| error.at(source.name.span()))?;
        }
        self.authorize_settings(&actor, &self.properties(&create.properties)?)
    }

    fn authorize_alter(&self, alter: &Alter) -> Result<()> {
        let settings = match &alter.action {
            AlterAction::Settings(settings) => self.settings(settings)?,
            _ => vec![],
        };
        let is_operation = |setting: &Setting| {
            use Key::{InitializationWarehouse, Scheduler, TargetLag, Warehouse};
            matches!(setting.key, TargetLag | Scheduler | Warehouse | InitializationWarehouse)
        };
        let is_policy = |setting: &Setting| setting.key == Key::LifecyclePolicy;
        let actor = self.actor();
        if !settings.is_empty()
            && settings.iter().all(is_policy)
            && actor.holds_on_account("APPLY STORAGE LIFECYCLE POLICY")
        {
            return Ok(());
        }
        self.need(&alter.object, |kind| match &alter.action {
            AlterAction::Suspend | AlterAction::Resume { .. } => "OPERATE",
            AlterAction::Settings(_) if kind != ObjectKind::DynamicTable => to_set_properties(kind),
            AlterAction::Settings(_) if settings.iter().all(is_operation) => "OPERATE",
            _ => OWNERSHIP,
        })?;
        if let AlterAction::SwapWith(other) = &alter.action {
            self.need(&named(alter.object.kind, other), |_| OWNERSHIP)?;
        }
        self.authorize_settings(&actor, &settings)
    }

    /// Checks the objects that properties name.
    fn authorize_settings(&self, actor: &Actor, settings: &[Setting]) -> Result<()> {
        for setting in settings {
            let (kind, name) = match (setting.key, &setting.value) {
                (
                    Key::Warehouse | Key::InitializationWarehouse,
                    Some(PropertyValue::Object(name)),
                ) => (ObjectKind::Warehouse, name),
                (Key::ExternalVolume, Some(PropertyValue::Object(name))) => {
                    (ObjectKind::ExternalVolume, name)
                }
                (_, Some(PropertyValue::Versioned(source))) => (ObjectKind::Table, &source.name),
                (_, Some(PropertyValue::Policy { policy, .. }))
                    if !actor.holds_on_account("APPLY STORAGE LIFECYCLE POLICY") =>
                {
                    (ObjectKind::LifecyclePolicy, policy)
                }
                _ => continue,
            };
            if let Ok(object) = self.locate_named(&named(kind, name)) {
                actor.check(object, usual(kind)).map_err(|error| error.at(name.span()))?;
            }
        }
        Ok(())
    }

    fn authorize_refresh(&self, name: &ObjectName, if_exists: bool) -> Result<()> {
        let table = named(ObjectKind::DynamicTable, name);
        let found =
            self.locate_named(&table).ok().filter(|_| !self.is_passed_over(&table, if_exists));
        let Some(object) = found else { return Ok(()) };
        self.need(&table, |_| "OPERATE").map_err(|error| error.code("002037"))?;
        self.check_operates_upstream(object.id, "002756").map_err(|error| error.at(name.span()))
    }

    /// Finds the object that a statement names, if the session may know of it.
    pub fn require(&self, named: &ast::Object) -> Result<&Object> {
        let object = self.locate_named(named)?;
        self.actor().check_sees(object).map_err(|error| error.at(named.name.span()))?;
        Ok(object)
    }

    /// Runs a CREATE with the primary role alone, which is all that the new object will have.
    pub fn without_secondary_roles<T>(
        &mut self,
        create: &Create,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        // The rows of CREATE TABLE .. AS are read once, and the table does not refer to them.
        if matches!(create.definition, Definition::TableAs { .. }) {
            return run(self);
        }
        let primary = self.session.identity.primary();
        let identity = std::mem::replace(&mut self.session.identity, primary);
        let outcome = run(self);
        self.session.identity.secondary = identity.secondary;
        outcome
    }
}

const fn to_set_properties(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Warehouse | ObjectKind::Database | ObjectKind::Schema => "MODIFY",
        _ => OWNERSHIP,
    }
}
