//! GRANT and REVOKE, and the grants that a new object starts with.

use imbl::Vector;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::ast::{
    self, Access, Create, CurrentGrants, Definition, Granted, Grantee, Key, ObjectKind, Securable,
};

use crate::{
    access::{
        Grant, IMPORTED, LEARNER, MANAGE_GRANTS, OWNERSHIP, PUBLIC, Target, USAGE,
        principal::is_built_in, share_named,
    },
    account::Account,
    catalog::{Object, ObjectId},
    result,
};

/// What a GRANT or REVOKE does to one privilege.
#[derive(Clone, Copy)]
enum Change {
    Give { grant_option: bool },
    Take { only_option: bool, cascade: bool },
}

impl Account {
    pub fn access(&mut self, access: &Access) -> Result<Rows> {
        let (ast::Grant { what, grantee }, gives) = match access {
            Access::Grant(grant) => (grant, true),
            Access::Revoke(grant) => (grant, false),
            Access::UseSecondaryRoles(roles) => return self.use_secondary_roles(roles),
            Access::Show(of) => return self.show_grants(of),
        };
        let grantee = self.grantee(grantee)?.id;
        let change = |grant_option, cascade| match gives {
            true => Change::Give { grant_option },
            false => Change::Take { only_option: grant_option, cascade },
        };
        let (on, affected) = match what {
            Granted::Roles(names) => {
                for name in names {
                    let role = self.require_named(ObjectKind::Role, name)?.id;
                    self.change_role(role, grantee, change(false, false))
                        .map_err(|error| error.at(name.span()))?;
                }
                return Ok(result::executed());
            }
            Granted::Privileges { privileges, on, grant_option, cascade } => {
                let (targets, change) = (self.targets(on)?, change(*grant_option, *cascade));
                for privilege in privileges {
                    self.change_future(on, privilege.name, grantee, change)?;
                    for &target in &targets {
                        self.change(target, privilege.name, grantee, change)
                            .map_err(|error| error.at(privilege.span))?;
                    }
                }
                (on, targets.len())
            }
            Granted::Ownership { on, current_grants } => {
                let targets = self.targets(on)?;
                self.change_future(on, OWNERSHIP, grantee, change(false, false))?;
                for &target in &targets {
                    self.transfer(target, grantee, *current_grants)?;
                }
                (on, targets.len())
            }
        };
        Ok(match on {
            Securable::All { .. } => result::status(format!(
                "Statement executed successfully. {affected} objects affected."
            )),
            _ => result::executed(),
        })
    }

    pub(super) fn grantee(&self, grantee: &Grantee) -> Result<&Object> {
        match grantee {
            Grantee::Role(name) => self.require_named(ObjectKind::Role, name),
            Grantee::User(name) => self.require_named(ObjectKind::User, name),
            Grantee::CurrentUser => {
                self.catalog.object(self.session.identity.user.unwrap_or(LEARNER))
            }
        }
    }

    pub(super) fn target(&self, named: &ast::Object) -> Result<Target> {
        let share = match &self.name(&named.name)?.parts[..] {
            [name] if named.kind == ObjectKind::Database => share_named(name),
            _ => None,
        };
        match share {
            Some(share) => Ok(Target::Share(share)),
            None => Ok(Target::Object(self.require(named)?.id)),
        }
    }

    /// What exists of `on` now.
    fn targets(&self, on: &Securable) -> Result<Vec<Target>> {
        Ok(match on {
            Securable::Account => vec![Target::Account],
            Securable::Object(named) => vec![self.target(named)?],
            Securable::All { kind, container } => {
                let held = self.catalog.within(Some(self.require(container)?.id)).into_iter();
                held.filter(|o| o.kind() == *kind).map(|o| Target::Object(o.id)).collect()
            }
            Securable::Future { .. } => vec![],
        })
    }

    pub(super) fn grants_mut(&mut self, target: Target) -> Result<&mut Vector<Grant>> {
        Ok(match target {
            Target::Account => &mut self.catalog.rights_mut().grants,
            Target::Share(share) => &mut self.catalog.rights_mut().imports[share],
            Target::Object(id) => &mut self.catalog.object_mut(id)?.rights.grants,
        })
    }

    fn check_may_grant(&self, target: Target, privilege: &str) -> Result<()> {
        let is_shared = match target {
            Target::Account => false,
            Target::Share(_) => true,
            Target::Object(id) => self.catalog.share_of(self.catalog.object(id)?).is_some(),
        };
        if is_shared && privilege != IMPORTED {
            return Err(Diagnostic::compilation(
                "Granting individual privileges on an imported database is not allowed. Use \
                 'GRANT IMPORTED PRIVILEGES' instead.",
            ));
        }
        if !is_shared && privilege == IMPORTED {
            return Err(Diagnostic::compilation("Only a shared database has IMPORTED PRIVILEGES."));
        }
        let actor = self.actor();
        if actor.may_grant(target, privilege) { Ok(()) } else { actor.check_account(MANAGE_GRANTS) }
    }

    fn new_grant(&self, privilege: &'static str, grantee: ObjectId, grant_option: bool) -> Grant {
        let grantor = Some(self.session.identity.role);
        Grant { privilege, grantee, grant_option, grantor, created: self.now }
    }

    fn change(
        &mut self,
        target: Target,
        privilege: &'static str,
        grantee: ObjectId,
        change: Change,
    ) -> Result<()> {
        self.check_may_grant(target, privilege)?;
        let mut new = self.new_grant(privilege, grantee, false);
        // MANAGE GRANTS grants in the owner's name.
        if let Target::Object(id) = target
            && self.actor().holds_on_account(MANAGE_GRANTS)
        {
            new.grantor = Some(self.catalog.object(id)?.rights.owner);
        }
        let grants = self.grants_mut(target)?;
        let old = grants.iter().position(|g| (g.privilege, g.grantee) == (privilege, grantee));
        match (change, old) {
            (Change::Give { grant_option }, None) => {
                grants.push_back(Grant { grant_option, ..new })
            }
            (Change::Give { grant_option }, Some(i)) => grants[i].grant_option |= grant_option,
            (Change::Take { .. }, None) => {}
            (Change::Take { .. }, Some(i))
                if grants[i].grantor.is_none() && privilege != IMPORTED =>
            {
                return Err(Diagnostic::rejected(
                    "This grant came with the account, and cannot be revoked.",
                ));
            }
            (Change::Take { only_option, cascade }, Some(i)) => {
                let could_pass_on = std::mem::take(&mut grants[i].grant_option);
                if !only_option {
                    grants.remove(i);
                }
                if could_pass_on {
                    revoke_dependents(grants, privilege, grantee, cascade)?;
                }
            }
        }
        Ok(())
    }

    fn change_role(&mut self, role: ObjectId, grantee: ObjectId, change: Change) -> Result<()> {
        if role == PUBLIC {
            return match change {
                Change::Give { .. } => Ok(()),
                Change::Take { .. } => Err(Diagnostic::rejected("Everyone holds the role PUBLIC.")),
            };
        }
        let is_circular = grantee != PUBLIC && self.catalog.held_by(&[role]).contains(&grantee);
        if is_circular && matches!(change, Change::Give { .. }) {
            let (role, grantee) = (self.catalog.name_of(role), self.catalog.name_of(grantee));
            return Err(Diagnostic::compilation(format_args!(
                "Granting {role} to {grantee} would make a cycle of roles."
            )));
        }
        self.change(Target::Object(role), USAGE, grantee, change)?;
        if matches!(change, Change::Take { .. }) {
            self.leave_lost_role();
        }
        Ok(())
    }

    /// Does nothing unless `on` is FUTURE.
    fn change_future(
        &mut self,
        on: &Securable,
        privilege: &'static str,
        grantee: ObjectId,
        change: Change,
    ) -> Result<()> {
        let Securable::Future { kind, container } = on else { return Ok(()) };
        let id = self.require(container)?.id;
        self.check_may_grant(Target::Object(id), privilege)?;
        self.actor().check_account(MANAGE_GRANTS)?;
        let new = self.new_grant(privilege, grantee, false);
        let future = &mut self.catalog.object_mut(id)?.rights.future;
        // An object has one owner, so a future owner takes the place of any other.
        let old = future.iter().position(|(k, g)| {
            (k, g.privilege) == (kind, privilege)
                && (g.grantee == grantee || privilege == OWNERSHIP)
        });
        let old = old.map(|i| future.remove(i).1);
        let kept = match change {
            Change::Give { grant_option } => {
                let grant_option = grant_option || old.is_some_and(|old| old.grant_option);
                Some(Grant { grant_option, ..new })
            }
            Change::Take { only_option, .. } => {
                old.filter(|_| only_option).map(|old| Grant { grant_option: false, ..old })
            }
        };
        future.extend(kept.map(|grant| (*kind, grant)));
        Ok(())
    }

    fn transfer(
        &mut self,
        target: Target,
        heir: ObjectId,
        current: Option<CurrentGrants>,
    ) -> Result<()> {
        self.check_may_grant(target, OWNERSHIP)?;
        let id = match target {
            Target::Object(id) if !is_built_in(id) => id,
            _ => return Err(Diagnostic::rejected("What came with the account keeps its owner.")),
        };
        let object = self.catalog.object(id)?;
        // Those who hold a role keep it, whoever owns it.
        let dependent = object.rights.grants.front().filter(|_| object.kind() != ObjectKind::Role);
        if let (Some(grant), None) = (dependent, current) {
            return Err(Diagnostic::rejected(format!(
                "SQL execution error: Dependent grant of privilege '{}' on securable '{}' to role \
                 '{}' exists. It must be revoked first.",
                grant.privilege,
                self.catalog.full_name(object),
                self.catalog.name_of(grant.grantee)
            ))
            .help("End the statement with COPY CURRENT GRANTS or REVOKE CURRENT GRANTS."));
        }
        let rights = &mut self.catalog.object_mut(id)?.rights;
        (rights.owner, rights.is_orphan) = (heir, false);
        if current == Some(CurrentGrants::Revoke) {
            rights.grants.clear();
        }
        rights.grants.iter_mut().for_each(|grant| grant.grantor = Some(heir));
        Ok(())
    }

    /// Gives a new object the grants that COPY GRANTS asks for, or else the future grants.
    pub fn grant_initial(
        &mut self,
        id: ObjectId,
        create: &Create,
        replaced: Option<ObjectId>,
    ) -> Result<()> {
        let model = match (&create.definition, replaced) {
            _ if create.properties.get(Key::CopyGrants).is_none() => None,
            (Definition::Clone { source: ast::Versioned { name, .. }, .. }, _)
            | (Definition::TableLike(name), None) => Some(self.require_named(create.kind, name)?),
            (_, replaced) => replaced.and_then(|id| self.catalog.get(id)),
        };
        let (object, created) = (self.catalog.object(id)?, self.now);
        let future_in = |container: &Object| {
            let of_kind = container.rights.future.iter().filter(|(kind, _)| *kind == object.kind());
            of_kind.map(|&(_, grant)| Grant { created, ..grant }).collect::<Vector<_>>()
        };
        // A schema's future grants for a kind cancel its database's.
        let mut future = self.catalog.lineage(object).skip(1).map(future_in);
        let grants = match model {
            Some(model) => model.rights.grants.clone(),
            None => future.find(|grants| !grants.is_empty()).unwrap_or_default(),
        };
        drop(future);
        for grant in grants {
            let rights = &mut self.catalog.object_mut(id)?.rights;
            match grant.privilege {
                OWNERSHIP => rights.owner = grant.grantee,
                _ => rights.grants.push_back(grant),
            }
        }
        Ok(())
    }
}

/// Takes back what `grantor` passed on with its grant option, and so on down.
fn revoke_dependents(
    grants: &mut Vector<Grant>,
    privilege: &str,
    grantor: ObjectId,
    cascade: bool,
) -> Result<()> {
    let mut grantors = vec![grantor];
    while let Some(grantor) = grantors.pop() {
        let depends =
            |grant: &Grant| grant.privilege == privilege && grant.grantor == Some(grantor);
        if !cascade && grants.iter().any(depends) {
            return Err(Diagnostic::rejected(format!(
                "SQL execution error: Dependent grant of privilege '{privilege}' exists."
            ))
            .help("End the statement with CASCADE to revoke that too."));
        }
        grantors.extend(grants.iter().filter(|g| depends(g) && g.grant_option).map(|g| g.grantee));
        grants.retain(|grant| !depends(grant));
    }
    Ok(())
}
