//! Whom a refresh or a task runs as, and what a dynamic table's owner must hold.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::{
    ast::{Key, ObjectKind, PropertyValue},
    quote,
};

use crate::{
    access::{Actor, Identity, USAGE, principal::secondary},
    account::Account,
    catalog::{Catalog, Object, ObjectId, Shelf, spoken},
    objects::dynamic_table::RefreshMode,
    refresh::{binding::Binding, graph, track::Track},
    statement::settings::Setting,
};

impl Catalog {
    /// Its owner alone, unless EXECUTE AS USER adds a user. Fails if that is no longer allowed.
    pub fn identity_of(&self, object: &Object) -> Result<Identity> {
        let owner = Identity::of_role(object.rights.owner);
        let Some((user, secondary)) = &object.rights.runs_as else {
            return Ok(Identity { user: object.rights.lent_user, ..owner });
        };
        let user = self.live(*user).ok_or_else(|| {
            Diagnostic::rejected("The user of EXECUTE AS USER does not exist or not authorized.")
                .help("It was dropped. SET another, or UNSET EXECUTE AS USER.")
        })?;
        Actor::of(self, &owner).check(user, "IMPERSONATE")?;
        if !self.held_by(&[user.id]).contains(&owner.role) {
            let (role, user) = (self.name_of(owner.role), &user.name);
            return Err(Diagnostic::rejected(format!(
                "SQL access control error:\nInsufficient privileges to execute as user '{user}': \
                 the owner role {role} is not granted to that user."
            ))
            .set_up(
                format!("Grant {} to {}", spoken(role), spoken(user)),
                format!("GRANT ROLE {} TO USER {};\n", quote(role), quote(user)),
            ));
        }
        Ok(Identity { user: Some(user.id), secondary: secondary.clone(), ..owner })
    }
}

impl Account {
    /// Applies EXECUTE AS USER or REQUIRE USER.
    pub fn set_user_of(&self, object: &mut Object, setting: &Setting) -> Result<()> {
        match (setting.key, &setting.value) {
            (Key::RequireUser, value) => object.rights.requires_user = value.is_some(),
            (_, Some(PropertyValue::ExecuteAs(clause))) => {
                let user = self.require_named(ObjectKind::User, &clause.user)?.id;
                let role = |name: &_| Ok(self.require_named(ObjectKind::Role, name)?.id);
                let roles = clause.secondary_roles.as_ref().map(|roles| secondary(roles, role));
                let roles = roles.transpose()?.unwrap_or(super::Secondary::None);
                object.rights.runs_as = Some((user, roles));
                self.catalog.identity_of(object).map_err(|error| error.at(setting.span))?;
            }
            _ => object.rights.runs_as = None,
        }
        Ok(())
    }

    /// CREATE OR ALTER states anew whom an object runs as. Its owner and grants stay.
    pub fn restate_user(&mut self, id: ObjectId, stated: &Object) -> Result<()> {
        let rights = &mut self.catalog.object_mut(id)?.rights;
        rights.runs_as = stated.rights.runs_as.clone();
        rights.requires_user = stated.rights.requires_user;
        Ok(())
    }

    /// Runs a REFRESH .. COPY SESSION, in which `tables` refresh as the session's user.
    pub fn lending_user<T>(
        &mut self,
        tables: &[ObjectId],
        refresh: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let lend = |account: &mut Self, user| {
            for &id in tables {
                if let Ok(object) = account.catalog.object_mut(id) {
                    object.rights.lent_user = user;
                }
            }
        };
        lend(self, self.session.identity.user);
        let outcome = refresh(self);
        lend(self, None);
        outcome
    }

    /// The histories that the session may see.
    pub fn monitored_tracks(&self) -> impl Iterator<Item = &Rc<Track>> {
        let actor = self.actor();
        self.scheduler
            .tracks
            .iter()
            .filter(move |(id, _)| actor.monitors(**id))
            .map(|(_, track)| track)
    }

    /// Checks that the table may read what its definition names.
    pub fn check_sources_granted(&self, table: &Object, binding: &Binding) -> Result<()> {
        let actor = Actor::of(&self.catalog, &self.catalog.identity_of(table)?);
        binding.uses.iter().try_for_each(|mention| mention.check(&self.catalog, &actor))
    }

    /// Change tracking is switched on for a dynamic table only where its owner owns the source.
    pub fn check_may_track(&self, table: &Object, binding: &Binding) -> Result<()> {
        let untracked = binding.feeds.iter().filter(|feed| !feed.is_tracked);
        for feed in untracked {
            let owner = Actor::owner_of(&self.catalog, table);
            owner
                .check_may_track(self.catalog.object(feed.object)?)
                .map_err(|error| error.at(binding.sources()[feed.source].span))?;
        }
        Ok(())
    }

    /// Everything that a refresh checks before it starts. Only a change to the catalog can alter it.
    pub fn check_may_refresh(&self, table: &Object, binding: &Binding) -> Result<()> {
        let (dynamic, rights) = (self.catalog.dynamic(table.id)?, &table.rights);
        if rights.is_orphan {
            let (name, heir) = (self.catalog.full_name(table), self.catalog.name_of(rights.owner));
            let sql = format!(
                "GRANT OWNERSHIP ON DYNAMIC TABLE {name} TO ROLE {} COPY CURRENT GRANTS;\n",
                quote(heir)
            );
            return Err(Diagnostic::rejected(format!(
                "The owner role of dynamic table '{name}' does not exist: it was dropped."
            ))
            .code("002773")
            .set_up(format!("Grant OWNERSHIP to {}", spoken(heir)), sql));
        }
        if rights.requires_user && self.catalog.identity_of(table)?.user.is_none() {
            return Err(Diagnostic::rejected(
                "The dynamic table has REQUIRE USER, and this refresh has no user.",
            )
            .help("Refresh it by hand, with REFRESH COPY SESSION."));
        }
        self.check_sources_granted(table, binding).map_err(|error| error.code("002037"))?;
        if dynamic.mode != RefreshMode::Full {
            self.check_may_track(table, binding)?;
        }
        self.check_refresh_warehouse(table.id, &dynamic.warehouse)
    }

    /// A warehouse that does not exist is left for the refresh that needs it to report.
    pub fn check_refresh_warehouse(&self, id: ObjectId, name: &str) -> Result<()> {
        let Some(warehouse) = self.catalog.child(None, Shelf::Warehouse, name) else {
            return Ok(());
        };
        let identity = self.catalog.identity_of(self.catalog.object(id)?)?;
        Actor::of(&self.catalog, &identity).check(warehouse, USAGE).map_err(|error| {
            error.code("002725").reworded(|_| {
                format!(
                    "Unable to refresh the dynamic table: warehouse '{name}' is missing or not \
                     authorized."
                )
            })
        })
    }

    /// A refresh that a statement asks for also refreshes all that is upstream, which takes OPERATE.
    pub fn check_operates_upstream(&self, id: ObjectId, code: &'static str) -> Result<()> {
        let actor = self.actor();
        for node in graph::with_upstream(&self.catalog, [id]).iter().filter(|node| node.id != id) {
            let upstream = self.catalog.object(node.id)?;
            actor.check(upstream, "OPERATE").map_err(|error| {
                error.code(code).reworded(|_| {
                    format!(
                        "SQL access control error:\nInsufficient privileges to operate on dynamic \
                         table '{}': OPERATE is needed on every upstream dynamic table.",
                        upstream.name
                    )
                })
            })?;
        }
        Ok(())
    }
}
