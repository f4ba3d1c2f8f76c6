//! Rights as the SQL that would give them again.

use lagline_syntax::{ast::ObjectKind, quote};

use crate::{
    access::{ACCOUNTADMIN, Grant, LEARNER, SHARES, Secondary, Target, is_built_in},
    catalog::{Catalog, Object, ObjectId, noun},
};

/// Snowflake has no user of the learner's name, so a script keeps its own user in a variable.
pub const DEPLOYER: &str = "identifier($deployer)";

impl Catalog {
    /// REQUIRE USER and EXECUTE AS USER.
    pub fn user_clauses(&self, object: &Object) -> Vec<String> {
        let runs_as = object.rights.runs_as.iter().filter_map(|(user, secondary)| {
            let user = quote(&self.live(*user)?.name);
            let roles = match secondary {
                Secondary::None => return Some(format!("execute as user {user}")),
                Secondary::All => "all".into(),
                Secondary::Only(roles) => {
                    roles.iter().map(|&id| quote(self.name_of(id))).collect::<Vec<_>>().join(", ")
                }
            };
            Some(format!("execute as user {user} use secondary roles {roles}"))
        });
        object
            .rights
            .requires_user
            .then(|| "require user".into())
            .into_iter()
            .chain(runs_as)
            .collect()
    }

    /// Whether the role that runs a deployment has the privileges of `role`.
    pub fn administrator_holds(&self, role: ObjectId) -> bool {
        self.held_by(&[ACCOUNTADMIN]).contains(&role)
    }

    /// Whether it runs as the user whom only Lagline has.
    pub fn runs_as_learner(&self, object: &Object) -> bool {
        object.rights.runs_as.as_ref().is_some_and(|(user, _)| *user == LEARNER)
    }

    /// Those on the account and on the shared databases.
    pub fn account_grants(&self) -> Vec<String> {
        let shares = SHARES.iter().enumerate();
        let shares = shares.map(|(i, name)| (Target::Share(i), format!("database {name}")));
        let targets = [(Target::Account, "account".into())].into_iter().chain(shares);
        targets.flat_map(|(target, on)| self.privileges(self.grants_on(target), &on)).collect()
    }

    /// Every grant on `object` but its ownership.
    pub fn grant_statements(&self, object: &Object) -> Vec<String> {
        let grants = object.rights.grants.iter();
        if object.kind() != ObjectKind::Role {
            return self.privileges(grants, &self.securable(object));
        }
        let to = |grant| format!("grant role {} to {};", quote(&object.name), self.grantee(grant));
        grants.filter(|grant| grant.grantor.is_some()).map(to).collect()
    }

    pub fn future_grants(&self, container: &Object) -> Vec<String> {
        let each = container.rights.future.iter().flat_map(|(of, grant)| {
            let kinds = noun(*of).replace("policy", "policie");
            self.privileges([grant], &format!("future {kinds}s in {}", self.securable(container)))
        });
        each.collect()
    }

    /// `None` if ACCOUNTADMIN owns it.
    pub fn ownership_statement(&self, object: &Object) -> Option<String> {
        let owner = object.rights.owner;
        (owner != ACCOUNTADMIN && !is_built_in(object.id)).then(|| {
            let (on, to) = (self.securable(object), quote(self.name_of(owner)));
            format!("grant ownership on {on} to role {to} copy current grants;")
        })
    }

    /// Its kind and full name, as GRANT and ALTER take them.
    pub fn securable(&self, object: &Object) -> String {
        format!("{} {}", noun(object.kind()), self.signature(object))
    }

    /// A statement for each run of grants to one grantee, without those that accounts come with.
    fn privileges<'a>(&self, grants: impl IntoIterator<Item = &'a Grant>, on: &str) -> Vec<String> {
        let grants: Vec<_> = grants.into_iter().filter(|grant| grant.grantor.is_some()).collect();
        let runs =
            grants.chunk_by(|a, b| (a.grantee, a.grant_option) == (b.grantee, b.grant_option));
        runs.map(|run| {
            let names: Vec<_> = run.iter().map(|grant| grant.privilege.to_lowercase()).collect();
            let option = if run[0].grant_option { " with grant option" } else { "" };
            format!("grant {} on {on} to {}{option};", names.join(", "), self.grantee(run[0]))
        })
        .collect()
    }

    fn grantee(&self, grant: &Grant) -> String {
        match self.get(grant.grantee).filter(|grantee| grantee.id != LEARNER) {
            Some(grantee) => self.securable(grantee),
            None => format!("user {DEPLOYER}"),
        }
    }
}
