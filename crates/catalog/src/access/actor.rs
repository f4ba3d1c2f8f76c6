//! Who is acting, and what they may do.

use lagline_diagnostic::{Diagnostic, Result, SetUp};
use lagline_syntax::{ast::ObjectKind, quote};

use crate::{
    catalog::{Catalog, name_group::NameGroup, roles::Roles},
    name::{ObjectId, SessionId, noun, spoken, title},
    object::Object,
    rights::{
        ACCOUNTADMIN, IMPORTED, Identity, MANAGE_GRANTS, OWNERSHIP, SHARES, Secondary, Target,
        USAGE, share_named,
    },
};

pub struct Actor<'a> {
    catalog: &'a Catalog,
    /// The primary role: the one that a fix grants to.
    role: ObjectId,
    roles: Roles,
    /// Whose temporary objects it sees.
    session: Option<SessionId>,
}

impl<'a> Actor<'a> {
    pub fn of(catalog: &'a Catalog, identity: &Identity) -> Self {
        let mut holders = vec![identity.role];
        match &identity.secondary {
            Secondary::None => {}
            Secondary::All => holders.extend(identity.user),
            Secondary::Only(roles) => {
                let held = catalog.held_by(identity.user.as_slice());
                holders.extend(roles.iter().filter(|role| held.contains(role)));
            }
        }
        Self { catalog, role: identity.role, roles: catalog.held_by(&holders), session: None }
    }

    #[must_use]
    pub fn in_session(self, session: SessionId) -> Self {
        Self { session: Some(session), ..self }
    }

    /// The role that owns `object`, without secondary roles.
    pub fn owner_of(catalog: &'a Catalog, object: &Object) -> Self {
        Self::of(catalog, &Identity::of_role(object.rights.owner))
    }

    pub fn has_role(&self, role: ObjectId) -> bool {
        self.roles.contains(&role)
    }

    pub fn owns(&self, object: &Object) -> bool {
        self.has_role(object.rights.owner)
    }

    fn granted(&self, target: Target) -> impl Iterator<Item = &'static str> {
        let own = self.catalog.grants_on(target).filter(|grant| self.has_role(grant.grantee));
        own.map(|grant| grant.privilege)
    }

    pub fn holds_on_account(&self, privilege: &str) -> bool {
        self.granted(Target::Account).any(|held| held == privilege)
    }

    fn imports(&self, share: usize) -> bool {
        self.has_role(ACCOUNTADMIN) || self.granted(Target::Share(share)).next().is_some()
    }

    /// Whether it has a privilege that `suffices`. That nobody writes to a share is no matter of
    /// privileges, and is refused elsewhere.
    fn has(&self, object: &Object, suffices: impl Fn(&str) -> bool) -> bool {
        if let Some(share) = self.catalog.share_of(object) {
            return self.imports(share);
        }
        let manages =
            || object.kind() == ObjectKind::Warehouse && self.holds_on_account("MANAGE WAREHOUSES");
        // A database role brings USAGE on its database with it.
        let has_role_in = || {
            let mut roles = self.catalog.group(Some(object.id), NameGroup::DatabaseRole);
            roles.any(|role| self.has_role(role.id))
        };
        self.owns(object)
            || object.kind() == ObjectKind::Database && suffices(USAGE) && has_role_in()
            || self.granted(Target::Object(object.id)).any(&suffices)
            || ["MODIFY", "MONITOR", "OPERATE"].into_iter().any(&suffices) && manages()
    }

    pub fn holds(&self, object: &Object, privilege: &str) -> bool {
        self.has(object, |held| held == privilege || (held, privilege) == ("OPERATE", "MONITOR"))
    }

    /// Whether it has some privilege on the object, and on each of its containers.
    fn reaches(&self, object: &Object) -> bool {
        matches!(object.kind(), ObjectKind::Role | ObjectKind::User)
            || self.catalog.lineage(object).all(|it| it.is_role() || self.has(it, |_| true))
    }

    /// Whether SHOW lists it.
    pub fn sees(&self, object: &Object) -> bool {
        object.exists_for(self.session)
            && (self.reaches(object)
                || self.holds_on_account(MANAGE_GRANTS)
                || self.governs(object))
    }

    /// Whether it is a tag or policy that may be applied throughout the account.
    fn governs(&self, object: &Object) -> bool {
        usual(object.kind()) == "APPLY"
            && self.holds_on_account(&format!("APPLY {}", object.kind()))
    }

    /// Whether the monitoring functions report on it. What is purged has no grants left to ask.
    pub fn monitors(&self, id: ObjectId) -> bool {
        match self.catalog.get(id) {
            Some(object) => self.reaches(object) && self.holds(object, "MONITOR"),
            None => self.has_role(ACCOUNTADMIN),
        }
    }

    pub fn may_grant(&self, target: Target, privilege: &str) -> bool {
        let owns = match target {
            Target::Object(id) => self.catalog.get(id).is_some_and(|object| self.owns(object)),
            Target::Account | Target::Share(_) => self.has_role(ACCOUNTADMIN),
        };
        let mut grants = self.catalog.grants_on(target);
        owns || self.holds_on_account(MANAGE_GRANTS)
            || grants
                .any(|g| g.grant_option && g.privilege == privilege && self.has_role(g.grantee))
    }

    pub fn check(&self, object: &Object, privilege: &str) -> Result<()> {
        match self.reaches(object) && self.holds(object, privilege) {
            true => Ok(()),
            false => Err(self.refusal(object, privilege)),
        }
    }

    /// Fails unless it may know that the object exists.
    pub fn check_sees(&self, object: &Object) -> Result<()> {
        if self.sees(object) { Ok(()) } else { Err(self.refusal(object, usual(object.kind()))) }
    }

    pub fn check_account(&self, privilege: &str) -> Result<()> {
        if self.holds_on_account(privilege) {
            return Ok(());
        }
        let error = Diagnostic::access_control(format!(
            "Insufficient privileges to operate on account 'LAGLINE'. The role {} needs {privilege} on it.",
            self.role_name()
        ));
        Err(self.with_grants(error, SetUp::AccountGrant, &[(privilege, "ACCOUNT".into())]))
    }

    /// For a table or view whose change tracking is off.
    pub fn check_may_track(&self, source: &Object) -> Result<()> {
        if self.owns(source) || self.catalog.share_of(source).is_some() {
            return Ok(());
        }
        let (kind, name) = (source.kind(), self.catalog.full_name(source));
        let keywords = match kind {
            ObjectKind::Table => source.table_keywords().into(),
            _ => kind.to_string(),
        };
        Err(Diagnostic::compilation(format_args!(
            "Change tracking is not enabled on {} '{name}'. Insufficient privileges to enable it.",
            noun(kind)
        ))
        .help(format!(
            "Only its owner, {}, can: ALTER {keywords} {name} SET CHANGE_TRACKING = TRUE.",
            self.catalog.name_of(source.rights.owner)
        )))
    }

    /// For a shared database that is no object of the catalog.
    pub fn check_imports(&self, database: &str) -> Result<()> {
        match share_named(database).filter(|&share| !self.imports(share)) {
            Some(share) => Err(self.not_imported(share)),
            None => Ok(()),
        }
    }

    fn not_imported(&self, share: usize) -> Diagnostic {
        let name = SHARES[share];
        let lacking = [(IMPORTED, format!("DATABASE {name}"))];
        self.with_grants(
            Diagnostic::missing("Database", name),
            SetUp::Grants(vec![name.to_string()]),
            &lacking,
        )
    }

    /// Blames the outermost thing that it cannot see, and offers all that is lacking in one fix.
    fn refusal(&self, object: &Object, privilege: &str) -> Diagnostic {
        if let Some(share) = self.catalog.share_of(object) {
            return self.not_imported(share);
        }
        let mut hidden: Vec<_> = self.catalog.lineage(object).collect();
        hidden.retain(|o| o.kind() != ObjectKind::User && !o.is_role());
        hidden.retain(|o| !self.has(o, |_| true));
        let error = match hidden.last() {
            Some(outermost) => {
                let name = self.catalog.full_name(outermost);
                match NameGroup::of(outermost.kind()) {
                    NameGroup::Relation => Diagnostic::missing_relation(name),
                    _ => Diagnostic::missing(&title(outermost.kind()), name),
                }
            }
            None => insufficient(&noun(object.kind()), &object.name),
        };
        let containers = hidden.iter().rev().filter(|container| container.id != object.id);
        let mut lacking: Vec<_> = containers.map(|&container| (USAGE, container)).collect();
        if hidden.first().is_some_and(|o| o.id == object.id) && privilege.starts_with("CREATE ") {
            lacking.push((USAGE, object));
        }
        lacking.extend((!self.holds(object, privilege)).then_some((privilege, object)));
        let names = lacking.iter().map(|(_, object)| object.name.to_string()).collect();
        let securable =
            |object: &Object| format!("{} {}", object.kind(), self.catalog.signature(object));
        let lacking: Vec<_> =
            lacking.into_iter().map(|(privilege, object)| (privilege, securable(object))).collect();
        self.with_grants(error, SetUp::Grants(names), &lacking)
    }

    /// Each of `lacking` is a privilege, and what it is on as GRANT writes that.
    fn with_grants(
        &self,
        error: Diagnostic,
        what: SetUp,
        lacking: &[(&str, String)],
    ) -> Diagnostic {
        let role = self.role_name();
        let grantee = self.catalog.get(self.role).map_or_else(
            || format!("ROLE {}", quote(role)),
            |role| format!("{} {}", role.kind(), self.catalog.full_name(role)),
        );
        let grant = |(privilege, on): &(&str, String)| {
            let keep = if *privilege == OWNERSHIP { " COPY CURRENT GRANTS" } else { "" };
            format!("GRANT {privilege} ON {on} TO {grantee}{keep};\n")
        };
        let mut privileges: Vec<_> = lacking.iter().map(|&(privilege, _)| privilege).collect();
        privileges.dedup();
        let each: Vec<_> =
            lacking.iter().map(|(privilege, on)| format!("{privilege} ON {on}")).collect();
        error.help(format!("The role {role} lacks {}.", each.join(", and "))).set_up(
            what,
            format!("Grant {} to {}", privileges.join(" and "), spoken(role)),
            lacking.iter().map(grant).collect::<String>(),
        )
    }

    fn role_name(&self) -> &str {
        self.catalog.name_of(self.role)
    }
}

pub fn insufficient(kind: &str, name: &str) -> Diagnostic {
    Diagnostic::access_control(format!("Insufficient privileges to operate on {kind} '{name}'."))
}

/// The privilege that it takes to put an object of `kind` to its ordinary use.
pub const fn usual(kind: ObjectKind) -> &'static str {
    use ObjectKind as K;
    match kind {
        K::Table | K::View | K::MaterializedView | K::DynamicTable | K::Stream => "SELECT",
        K::Task | K::Alert | K::User | K::Pipe | K::ResourceMonitor => "MONITOR",
        K::LifecyclePolicy | K::MaskingPolicy | K::RowAccessPolicy | K::Tag => "APPLY",
        K::Stage => "READ",
        _ => USAGE,
    }
}
