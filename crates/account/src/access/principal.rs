//! Roles and users: those that an account starts with, making and dropping others, and USE ROLE.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Datum, Rows};
use lagline_syntax::{
    ast::{Key, ObjectKind, ObjectName, PropertyValue, SecondaryRoles},
    quote,
};
use lagline_value::{Type, Value};

use crate::{
    access::{
        ACCOUNTADMIN, Actor, Grant, IMPORTED, Identity, LEARNER, MANAGE_GRANTS, PUBLIC,
        SAMPLE_DATA, SECURITYADMIN, SYSADMIN, Secondary, Target, USAGE, USERADMIN, share_named,
    },
    account::Account,
    catalog::{Body, Object, ObjectId, Shelf, is_missing, missing, spoken},
    result,
    statement::settings::Setting,
};

/// Each with the principals that hold it, and its privileges on the account.
#[rustfmt::skip]
const SYSTEM_ROLES: [(ObjectId, &str, &[ObjectId], &[&str]); 5] = [
    (ACCOUNTADMIN, "ACCOUNTADMIN", &[LEARNER], &[
        "APPLY STORAGE LIFECYCLE POLICY", "CREATE EXTERNAL VOLUME", "CREATE INTEGRATION",
        "EXECUTE ALERT", "EXECUTE MANAGED ALERT", "EXECUTE MANAGED TASK", "EXECUTE TASK",
        "MANAGE WAREHOUSES", "MONITOR EXECUTION", "MONITOR USAGE",
    ]),
    (SECURITYADMIN, "SECURITYADMIN", &[ACCOUNTADMIN], &[MANAGE_GRANTS]),
    (USERADMIN, "USERADMIN", &[SECURITYADMIN], &["CREATE ROLE", "CREATE USER"]),
    (SYSADMIN, "SYSADMIN", &[ACCOUNTADMIN], &["CREATE DATABASE", "CREATE WAREHOUSE"]),
    (PUBLIC, "PUBLIC", &[], &[]),
];

/// Nobody signs in as one, so its defaults are only reported.
#[derive(Debug, Clone, Default)]
pub struct User {
    /// `None` is a person.
    pub kind: Option<&'static str>,
    pub default_role: Option<String>,
    pub default_secondary_roles: Option<Vec<String>>,
    pub disabled: bool,
}

/// An [`Identity`] as the history remembers it.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub user: String,
    pub role: String,
    pub is_agent: bool,
}

/// Whether it is a role or user that came with the account.
pub fn is_built_in(id: ObjectId) -> bool {
    (ACCOUNTADMIN..=LEARNER).contains(&id)
}

impl Account {
    pub fn create_principals(&mut self) -> Result<()> {
        let created = self.now;
        let given = |privilege, grantee| Grant {
            privilege,
            grantee,
            grant_option: false,
            grantor: None,
            created,
        };
        let roles = SYSTEM_ROLES.map(|(id, name, ..)| (id, name, Body::Role));
        let learner = (LEARNER, "LEARNER", Body::User(User::default()));
        for (id, name, body) in roles.into_iter().chain([learner]) {
            self.catalog.insert(self.blank_with_id(id, None, name, body));
            self.catalog.publish(id)?;
        }
        for (id, _, holders, privileges) in SYSTEM_ROLES {
            let holders = holders.iter().map(|&holder| given(USAGE, holder));
            self.grants_mut(Target::Object(id))?.extend(holders);
            self.grants_mut(Target::Account)?.extend(privileges.iter().map(|&p| given(p, id)));
        }
        if let Some(share) = share_named(SAMPLE_DATA) {
            self.grants_mut(Target::Share(share))?.push_back(given(IMPORTED, PUBLIC));
        }
        Ok(())
    }

    pub fn define_user(&self, mut user: User, settings: &[Setting]) -> Result<User> {
        for setting in settings {
            match (setting.key, &setting.value) {
                (Key::UserType, _) => user.kind = setting.word(),
                (Key::Disabled, _) => user.disabled = setting.boolean().unwrap_or_default(),
                (Key::DefaultRole, Some(PropertyValue::Object(name))) => {
                    user.default_role = Some(self.name(name)?.last().into());
                }
                (Key::DefaultRole, _) => user.default_role = None,
                (Key::DefaultSecondaryRoles, Some(PropertyValue::Texts(roles))) => {
                    user.default_secondary_roles = Some(roles.clone());
                }
                (Key::DefaultSecondaryRoles, _) => user.default_secondary_roles = None,
                _ => return Err(setting.misplaced()),
            }
        }
        Ok(user)
    }

    pub fn set_on_user(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        if let Body::User(user) = &self.catalog.object(id)?.body {
            let user = self.define_user(user.clone(), settings)?;
            self.catalog.object_mut(id)?.body = Body::User(user);
        }
        Ok(())
    }

    /// Before a role or user is dropped: its grants go, and what it owns passes to the dropper.
    pub fn release_principal(&mut self, id: ObjectId) -> Result<()> {
        let (principal, heir) = (self.catalog.object(id)?, self.session.identity.role);
        if !matches!(principal.kind(), ObjectKind::Role | ObjectKind::User) {
            return Ok(());
        }
        if id == heir {
            let message = format!("Cannot drop role {}: it is the current role.", principal.name);
            return Err(Diagnostic::rejected(message).help("USE another role first."));
        }
        let dropped = self.catalog.dropped().flat_map(|root| self.catalog.within(Some(root.id)));
        let is_affected = |Object { rights, .. }: &&Object| {
            let future = rights.future.iter().map(|(_, grant)| grant);
            rights.owner == id || rights.grants.iter().chain(future).any(|g| g.grantee == id)
        };
        let all = self.catalog.within(None).into_iter().chain(dropped);
        for object in all.filter(is_affected).map(|object| object.id).collect::<Vec<_>>() {
            let rights = &mut self.catalog.object_mut(object)?.rights;
            rights.grants.retain(|grant| grant.grantee != id);
            rights.future.retain(|(_, grant)| grant.grantee != id);
            if rights.owner == id {
                (rights.owner, rights.is_orphan) = (heir, true);
            }
        }
        let rights = self.catalog.rights_mut();
        for grants in rights.imports.iter_mut().chain([&mut rights.grants]) {
            grants.retain(|grant| grant.grantee != id);
        }
        self.leave_lost_role();
        Ok(())
    }

    /// A session whose user no longer holds its role is left with PUBLIC.
    pub fn leave_lost_role(&mut self) {
        let identity = &mut self.session.identity;
        let is_lost = |user| !self.catalog.held_by(&[user]).contains(&identity.role);
        if !identity.is_borrowed && identity.user.is_some_and(is_lost) {
            identity.role = PUBLIC;
        }
    }

    /// The roles that the session may switch to, by name.
    pub fn available_roles(&self) -> impl Iterator<Item = &Object> {
        let Identity { role, user, .. } = self.session.identity;
        let held = self.catalog.held_by(&[user.unwrap_or(role)]);
        self.catalog.roles().filter(move |role| held.contains(&role.id))
    }

    /// A procedure with its owner's rights must not reach the roles of whoever called it.
    fn check_may_change_roles(&self) -> Result<()> {
        if self.session.identity.is_borrowed {
            let message = "A procedure that runs with its owner's rights cannot change roles.";
            return Err(Diagnostic::rejected(message).help("Create it with EXECUTE AS CALLER."));
        }
        Ok(())
    }

    fn available_role(&self, name: &ObjectName) -> Result<ObjectId> {
        self.check_may_change_roles()?;
        let written = self.name(name)?;
        let (role, user) = (quote(written.last()), self.user_name(&self.session.identity));
        let grant = format!("GRANT ROLE {role} TO USER {};\n", quote(user));
        let error = match self.require_named(ObjectKind::Role, name) {
            Ok(found) if self.available_roles().any(|o| o.id == found.id) => return Ok(found.id),
            Ok(_) => Diagnostic::rejected(format!(
                "SQL access control error:\nRequested role '{role}' is not assigned to the \
                 executing user."
            ))
            .help("Creating a role is not holding it.")
            .set_up(format!("Grant {} to {}", spoken(written.last()), spoken(user)), grant),
            Err(error) if is_missing(&error) && written.parts.len() == 1 => {
                let sql = format!("CREATE ROLE IF NOT EXISTS {role};\n{grant}");
                missing("Role", &role).set_up(format!("Create role {role}"), sql)
            }
            Err(error) => error,
        };
        Err(error.at(written.span))
    }

    pub fn use_role(&mut self, name: &ObjectName) -> Result<Rows> {
        self.session.identity.role = self.available_role(name)?;
        Ok(result::executed())
    }

    pub(super) fn use_secondary_roles(&mut self, roles: &SecondaryRoles) -> Result<Rows> {
        // ALL names no role.
        self.check_may_change_roles()?;
        self.session.identity.secondary = secondary(roles, |name| self.available_role(name))?;
        Ok(result::executed())
    }

    pub fn caller(&self, identity: &Identity) -> Caller {
        let user = identity.user.and_then(|user| self.catalog.get(user)).map(|user| &user.body);
        Caller {
            user: self.user_name(identity).into(),
            role: self.catalog.name_of(identity.role).into(),
            is_agent: matches!(user, Some(Body::User(User { kind: Some("SERVICE_AGENT"), .. }))),
        }
    }

    pub fn user_name(&self, identity: &Identity) -> &str {
        identity.user.map_or("SYSTEM", |user| self.catalog.name_of(user))
    }

    /// Answers the context functions that tell who is running. `None` for any other.
    pub fn identity_function(
        &self,
        identity: &Identity,
        name: &str,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        let text = |text: String| Some(Datum { value: Value::Str(text), ty: Type::TEXT });
        let texts = arguments.iter().map(|argument| match &argument.value {
            Value::Str(text) => text.as_str(),
            _ => "",
        });
        Ok(match (name, &texts.collect::<Vec<_>>()[..]) {
            ("IS_ROLE_IN_SESSION", [role]) => {
                let role = self.catalog.child(None, Shelf::Role, role);
                let is_held =
                    role.is_some_and(|r| Actor::of(&self.catalog, identity).has_role(r.id));
                Some(Datum { value: Value::Bool(is_held), ty: Type::Boolean })
            }
            ("SYS_CONTEXT", [namespace, property])
                if namespace.eq_ignore_ascii_case("SNOWFLAKE$CURRENT")
                    && property.eq_ignore_ascii_case("IS_AGENT_ACTIVATED") =>
            {
                text(self.caller(identity).is_agent.to_string().to_uppercase())
            }
            ("SYS_CONTEXT", [_, _, ..]) => {
                return Err(Diagnostic::not_simulated("this property of SYS_CONTEXT"));
            }
            ("IS_ROLE_IN_SESSION" | "SYS_CONTEXT", _) => {
                let message = format!("wrong number of arguments for function [{name}]");
                return Err(Diagnostic::compilation(message));
            }
            _ => None,
        })
    }
}

pub(super) fn secondary(
    roles: &SecondaryRoles,
    find: impl Fn(&ObjectName) -> Result<ObjectId>,
) -> Result<Secondary> {
    Ok(match roles {
        SecondaryRoles::All => Secondary::All,
        SecondaryRoles::Only(names) if names.is_empty() => Secondary::None,
        SecondaryRoles::Only(names) => {
            Secondary::Only(names.iter().map(find).collect::<Result<_>>()?)
        }
    })
}
