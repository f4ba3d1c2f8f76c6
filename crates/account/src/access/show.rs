//! SHOW GRANTS, SHOW ROLES and SHOW USERS.

use lagline_diagnostic::Result;
use lagline_query::Rows;
use lagline_syntax::ast::{GrantsOf, ObjectKind};

use crate::{
    access::{Grant, OWNERSHIP, SHARES, Secondary, Target, User, principal::is_built_in},
    account::Account,
    catalog::{Body, Object, ObjectId, type_name},
    result::{Instant, Report, y_or_n},
    statement::show::{Listed, with_bodies},
};

/// A grant with what it is on.
struct Line {
    grant: Grant,
    kind: String,
    name: String,
}

impl Account {
    pub(super) fn show_grants(&self, of: &GrantsOf) -> Result<Rows> {
        let actor = self.actor();
        let visible = || self.catalog.within(None).into_iter().filter(|object| actor.sees(object));
        Ok(match of {
            GrantsOf::Account => self.privileges(&self.lines(Target::Account)),
            GrantsOf::Object(named) => self.privileges(&self.lines(self.target(named)?)),
            GrantsOf::Role(name) => {
                let role = self.require_named(ObjectKind::Role, name)?;
                self.holders(self.lines(Target::Object(role.id)))
            }
            GrantsOf::Grantee(grantee) => {
                let grantee = self.grantee(grantee)?;
                let objects = visible().filter(|object| self.catalog.share_of(object).is_none());
                let targets = objects.map(|object| Target::Object(object.id));
                let targets = (0..SHARES.len()).map(Target::Share).chain(targets);
                let all = [Target::Account].into_iter().chain(targets).flat_map(|t| self.lines(t));
                let lines: Vec<_> = all.filter(|line| line.grant.grantee == grantee.id).collect();
                match grantee.kind() {
                    ObjectKind::User => self.holders(lines),
                    _ => self.privileges(&lines),
                }
            }
            GrantsOf::FutureIn(container) => self.future([self.require(container)?], None),
            GrantsOf::FutureTo(role) => {
                self.future(visible(), Some(self.require_named(ObjectKind::Role, role)?.id))
            }
        })
    }

    /// Ownership first.
    fn lines(&self, target: Target) -> Vec<Line> {
        let (kind, name, ownership) = match target {
            Target::Account => ("ACCOUNT".into(), "LAGLINE".into(), None),
            Target::Share(share) => ("DATABASE".into(), SHARES[share].into(), None),
            Target::Object(id) => {
                let Some(object) = self.catalog.get(id) else { return vec![] };
                let (owner, created) = (object.rights.owner, object.created);
                let ownership = Grant {
                    privilege: OWNERSHIP,
                    grantee: owner,
                    grant_option: true,
                    grantor: Some(owner),
                    created,
                };
                let name = self.catalog.signature(object);
                (type_name(object.kind()), name, Some(ownership).filter(|_| !is_built_in(id)))
            }
        };
        let grants = ownership.into_iter().chain(self.catalog.grants_on(target).copied());
        grants
            .map(|grant| Line { grant, kind: String::clone(&kind), name: String::clone(&name) })
            .collect()
    }

    fn kind_of(&self, principal: ObjectId) -> Option<String> {
        Some(type_name(self.catalog.get(principal)?.kind()))
    }

    fn grantor(&self, grant: &Grant) -> &str {
        grant.grantor.map_or("", |role| self.catalog.name_of(role))
    }

    fn privileges(&self, lines: &[Line]) -> Rows {
        Report::of(lines)
            .column("created_on", |line| Instant(line.grant.created))
            .column("privilege", |line| line.grant.privilege)
            .column("granted_on", |line| line.kind.as_str())
            .column("name", |line| line.name.as_str())
            .column("granted_to", |line| self.kind_of(line.grant.grantee))
            .column("grantee_name", |line| self.catalog.name_of(line.grant.grantee))
            .column("grant_option", |line| line.grant.grant_option.to_string())
            .column("granted_by", |line| self.grantor(&line.grant))
            .finish()
    }

    fn holders(&self, mut lines: Vec<Line>) -> Rows {
        lines.retain(|line| line.grant.privilege != OWNERSHIP);
        Report::of(&lines)
            .column("created_on", |line| Instant(line.grant.created))
            .column("role", |line| line.name.as_str())
            .column("granted_to", |line| self.kind_of(line.grant.grantee))
            .column("grantee_name", |line| self.catalog.name_of(line.grant.grantee))
            .column("granted_by", |line| self.grantor(&line.grant))
            .finish()
    }

    fn future<'a>(
        &self,
        containers: impl IntoIterator<Item = &'a Object>,
        grantee: Option<ObjectId>,
    ) -> Rows {
        let mut lines = vec![];
        for container in containers {
            for &(kind, grant) in &container.rights.future {
                let name = format!("{}.<{}>", self.catalog.full_name(container), type_name(kind));
                let is_wanted = grantee.is_none_or(|grantee| grantee == grant.grantee);
                lines.extend(is_wanted.then(|| Line { grant, kind: type_name(kind), name }));
            }
        }
        Report::of(&lines)
            .column("created_on", |line| Instant(line.grant.created))
            .column("privilege", |line| line.grant.privilege)
            .column("grant_on", |line| line.kind.as_str())
            .column("name", |line| line.name.as_str())
            .constant("grant_to", "ROLE")
            .column("grantee_name", |line| self.catalog.name_of(line.grant.grantee))
            .column("grant_option", |line| line.grant.grant_option.to_string())
            .finish()
    }

    /// What SHOW gives as the owner: nothing, for what Snowflake itself provides.
    pub fn owner_name(&self, object: &Object) -> &str {
        let is_system_role = is_built_in(object.id) && object.kind() == ObjectKind::Role;
        if is_system_role { "" } else { self.catalog.name_of(object.rights.owner) }
    }

    /// The column `execute_as_user`.
    pub fn execute_as_user(&self, object: &Object) -> Option<&str> {
        let (user, _) = object.rights.runs_as.as_ref()?;
        Some(self.catalog.live(*user).map_or("INVALID", |user| &user.name))
    }

    /// The column `secondary_role_names`.
    pub fn secondary_role_names(&self, object: &Object) -> Option<String> {
        match &object.rights.runs_as.as_ref()?.1 {
            Secondary::None => None,
            Secondary::All => Some("ALL".into()),
            Secondary::Only(roles) => {
                let names: Vec<_> = roles.iter().map(|&role| self.catalog.name_of(role)).collect();
                Some(names.join(","))
            }
        }
    }
}

pub fn roles(account: &Account, listed: &[Listed]) -> Rows {
    let (catalog, current) = (&account.catalog, account.session.identity.role);
    let inherited = catalog.held_by(&[current]);
    let holders = |role: &Listed, kind| {
        let holders = role.rights.grants.iter().filter_map(|grant| catalog.get(grant.grantee));
        holders.filter(|holder| holder.kind() == kind).count() as u64
    };
    let held = |role: &Listed| {
        let is_held = |o: &&Object| o.rights.grants.iter().any(|grant| grant.grantee == role.id);
        catalog.roles().filter(is_held).count() as u64
    };
    Report::of(listed)
        .column("created_on", |o| Instant(o.created))
        .column("name", |o| &o.name)
        .constant("is_default", "N")
        .column("is_current", |o| y_or_n(o.id == current))
        .column("is_inherited", |o| y_or_n(o.id != current && inherited.contains(&o.id)))
        .column("assigned_to_users", |o| holders(o, ObjectKind::User))
        .column("granted_to_roles", |o| holders(o, ObjectKind::Role))
        .column("granted_roles", held)
        .column("owner", |o| &o.owner)
        .column("comment", Listed::comment)
        .finish()
}

fn secondary_roles(user: &User) -> Option<String> {
    user.default_secondary_roles.as_ref().map(|roles| format!("{roles:?}"))
}

pub fn users(listed: &[Listed]) -> Rows {
    let users =
        with_bodies(listed, |body| if let Body::User(user) = body { Some(user) } else { None });
    Report::of(&users)
        .column("name", |(o, _)| &o.name)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("login_name", |(o, _)| &o.name)
        .column("display_name", |(o, _)| &o.name)
        .column("comment", |(o, _)| o.comment())
        .column("disabled", |(_, user)| user.disabled.to_string())
        .column("default_role", |(_, user)| user.default_role.as_deref())
        .column("default_secondary_roles", |(_, user)| secondary_roles(user))
        .column("owner", |(o, _)| &o.owner)
        .column("type", |(_, user)| user.kind)
        .finish()
}

pub fn describe_user(object: &Object, user: &User) -> Rows {
    let properties = [
        ("NAME", Some(object.name.to_string())),
        ("COMMENT", object.comment.clone()),
        ("TYPE", user.kind.map(Into::into)),
        ("DISABLED", Some(user.disabled.to_string())),
        ("DEFAULT_ROLE", user.default_role.clone()),
        ("DEFAULT_SECONDARY_ROLES", secondary_roles(user)),
    ];
    Report::of(&properties)
        .column("property", |(name, _)| *name)
        .column("value", |(_, value)| value.as_deref().unwrap_or("null"))
        .finish()
}
