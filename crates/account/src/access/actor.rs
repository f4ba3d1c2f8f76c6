//! An identity with its roles worked out, and the error for each thing that it may not do.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::{ast::ObjectKind, quote};

use crate::{
    access::{
        ACCOUNTADMIN, IMPORTED, Identity, MANAGE_GRANTS, OWNERSHIP, PUBLIC, SHARES, Secondary,
        Target, USAGE, share_named,
    },
    account::Account,
    catalog::{Catalog, Key, Object, ObjectId, Shelf, missing, noun, spoken, title},
};

pub struct Actor<'a> {
    catalog: &'a Catalog,
    /// The primary role: the one that a fix grants to.
    role: ObjectId,
    roles: BTreeSet<ObjectId>,
}

impl Catalog {
    pub(super) fn roles(&self) -> impl Iterator<Item = &Object> {
        self.children(None).filter(|object| object.kind() == ObjectKind::Role)
    }

    /// `holders` and PUBLIC, with every role granted to them, however indirectly.
    pub(super) fn held_by(&self, holders: &[ObjectId]) -> BTreeSet<ObjectId> {
        let mut granted = BTreeMap::<ObjectId, Vec<ObjectId>>::new();
        for role in self.roles() {
            for grant in &role.rights.grants {
                granted.entry(grant.grantee).or_default().push(role.id);
            }
        }
        let (mut held, mut pending) = (BTreeSet::new(), [holders, &[PUBLIC]].concat());
        while let Some(holder) = pending.pop() {
            held.insert(holder);
            pending.extend(granted.remove(&holder).into_iter().flatten());
        }
        held
    }
}

impl Account {
    pub fn actor(&self) -> Actor<'_> {
        Actor::of(&self.catalog, &self.session.identity)
    }

    /// The SQL of a fix, made to run as a role that may grant, and to come back.
    pub fn as_administrator(&self, sql: &str) -> Option<String> {
        let is_administration =
            ["GRANT ", "CREATE ROLE ", "CREATE USER "].iter().any(|verb| sql.starts_with(verb));
        let role = self.session.identity.role;
        (is_administration && role != ACCOUNTADMIN).then(|| {
            let role = quote(self.catalog.name_of(role));
            format!("USE ROLE ACCOUNTADMIN;\n{sql}USE ROLE {role};\n")
        })
    }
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
        Self { catalog, role: identity.role, roles: catalog.held_by(&holders) }
    }

    /// The role that owns `object`, without secondary roles.
    pub(super) fn owner_of(catalog: &'a Catalog, object: &Object) -> Self {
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
        self.owns(object)
            || self.granted(Target::Object(object.id)).any(&suffices)
            || ["MODIFY", "MONITOR", "OPERATE"].into_iter().any(&suffices) && manages()
    }

    pub fn holds(&self, object: &Object, privilege: &str) -> bool {
        self.has(object, |held| held == privilege || (held, privilege) == ("OPERATE", "MONITOR"))
    }

    /// Whether it has some privilege on the object, and on each of its containers.
    fn reaches(&self, object: &Object) -> bool {
        matches!(object.kind(), ObjectKind::Role | ObjectKind::User)
            || self.catalog.lineage(object).all(|object| self.has(object, |_| true))
    }

    /// Whether SHOW lists it.
    pub fn sees(&self, object: &Object) -> bool {
        self.reaches(object) || self.holds_on_account(MANAGE_GRANTS)
    }

    /// Whether the monitoring functions report on it. What is purged has no grants left to ask.
    pub fn monitors(&self, id: ObjectId) -> bool {
        match self.catalog.get(id) {
            Some(object) => self.reaches(object) && self.holds(object, "MONITOR"),
            None => self.has_role(ACCOUNTADMIN),
        }
    }

    pub(super) fn may_grant(&self, target: Target, privilege: &str) -> bool {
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
        let error = insufficient("account", "LAGLINE").reworded(|message| {
            format!("{message} The role {} needs {privilege} on it.", self.role_name())
        });
        Err(self.with_grants(error, &[format!("{privilege} ON ACCOUNT")]))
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
        self.with_grants(missing("Database", name), &[format!("{IMPORTED} ON DATABASE {name}")])
    }

    /// Blames the outermost thing that it cannot see, and offers all that is lacking in one fix.
    fn refusal(&self, object: &Object, privilege: &str) -> Diagnostic {
        if let Some(share) = self.catalog.share_of(object) {
            return self.not_imported(share);
        }
        let mut hidden: Vec<_> = self.catalog.lineage(object).collect();
        hidden.retain(|o| o.kind() != ObjectKind::User && o.kind() != ObjectKind::Role);
        hidden.retain(|o| !self.has(o, |_| true));
        let error = match hidden.last() {
            Some(outermost) => {
                let kind = outermost.kind();
                let is_relation = Key::of(outermost).shelf == Shelf::Relation;
                let what = if is_relation { "Object".into() } else { title(kind) };
                missing(&what, self.catalog.full_name(outermost))
            }
            None => insufficient(&noun(object.kind()), &object.name),
        };
        let containers = hidden.iter().rev().filter(|container| container.id != object.id);
        let mut lacking: Vec<_> = containers.map(|o| self.on(o, USAGE)).collect();
        if hidden.first().is_some_and(|o| o.id == object.id) && privilege.starts_with("CREATE ") {
            lacking.push(self.on(object, USAGE));
        }
        lacking.extend((!self.holds(object, privilege)).then(|| self.on(object, privilege)));
        self.with_grants(error, &lacking)
    }

    fn on(&self, object: &Object, privilege: &str) -> String {
        format!("{privilege} ON {} {}", object.kind(), self.catalog.signature(object))
    }

    /// Each of `lacking` is `privilege ON securable`.
    fn with_grants(&self, error: Diagnostic, lacking: &[String]) -> Diagnostic {
        let role = self.role_name();
        let grant = |what: &String| {
            let keep = if what.starts_with(OWNERSHIP) { " COPY CURRENT GRANTS" } else { "" };
            format!("GRANT {what} TO ROLE {}{keep};\n", quote(role))
        };
        let mut privileges: Vec<_> =
            lacking.iter().filter_map(|l| l.split(" ON ").next()).collect();
        privileges.dedup();
        error.help(format!("The role {role} lacks {}.", lacking.join(", and "))).set_up(
            format!("Grant {} to {}", privileges.join(" and "), spoken(role)),
            lacking.iter().map(grant).collect::<String>(),
        )
    }

    fn role_name(&self) -> &str {
        self.catalog.name_of(self.role)
    }
}

pub(super) fn insufficient(kind: &str, name: &str) -> Diagnostic {
    Diagnostic::rejected(format!(
        "SQL access control error:\nInsufficient privileges to operate on {kind} '{name}'."
    ))
}

/// The privilege that it takes to put an object of `kind` to its ordinary use.
pub(super) const fn usual(kind: ObjectKind) -> &'static str {
    use ObjectKind as K;
    match kind {
        K::Table | K::View | K::MaterializedView | K::DynamicTable | K::Stream => "SELECT",
        K::Task | K::Alert | K::User => "MONITOR",
        K::LifecyclePolicy => "APPLY",
        K::Stage => "READ",
        _ => USAGE,
    }
}
