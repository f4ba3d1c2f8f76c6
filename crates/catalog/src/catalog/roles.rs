//! The roles in the catalog: who holds which, and what is granted on what.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, VecDeque},
    rc::Rc,
};

use imbl::Vector;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::ast::ObjectKind;

use crate::{
    catalog::{Catalog, name_group::NameGroup},
    name::ObjectId,
    object::{Body, Object},
    rights::{Caller, Grant, Identity, PUBLIC, Target, User, is_built_in, share_named},
};

/// Who holds which roles.
#[derive(Debug)]
pub(super) struct Granted {
    directly: BTreeMap<ObjectId, Vec<ObjectId>>,
    /// What [`Catalog::held_by`] last gave for some holders, the latest first.
    recent: RefCell<VecDeque<(Vec<ObjectId>, Roles)>>,
}

pub type Roles = Rc<BTreeSet<ObjectId>>;

const RECENT_HOLDERS: usize = 8;

impl Catalog {
    pub fn grants_on(&self, target: Target) -> impl Iterator<Item = &Grant> {
        let grants = match target {
            Target::Account => Some(&self.rights().grants),
            Target::Share(share) => Some(&self.rights().imports[share]),
            Target::Object(id) => self.get(id).map(|object| &object.rights.grants),
        };
        grants.into_iter().flatten()
    }

    /// The privileges held on an object, each with the name of its holder.
    pub fn privileges_on(&self, id: ObjectId) -> BTreeSet<(&'static str, &str)> {
        let grants = self.grants_on(Target::Object(id));
        grants.map(|grant| (grant.privilege, self.name_of(grant.grantee))).collect()
    }

    /// The shared database that `object` is, or is in.
    pub fn share_of(&self, object: &Object) -> Option<usize> {
        let root = self.lineage(object).last()?;
        share_named(&root.name).filter(|_| root.kind() == ObjectKind::Database)
    }

    pub fn roles(&self) -> impl Iterator<Item = &Object> {
        self.group(None, NameGroup::Role)
    }

    pub fn database_roles(&self) -> impl Iterator<Item = &Object> {
        let databases = self.group(None, NameGroup::Container);
        databases.flat_map(|database| self.group(Some(database.id), NameGroup::DatabaseRole))
    }

    /// Fails if `grantee` is a database role, and `target` is not within its database.
    pub fn check_within_reach(&self, target: Target, grantee: ObjectId) -> Result<()> {
        let role = self.object(grantee)?;
        let Some(database) = role.parent else { return Ok(()) };
        if let Target::Object(id) = target
            && self.lineage(self.object(id)?).any(|it| it.id == database)
        {
            return Ok(());
        }
        Err(Diagnostic::compilation(format_args!(
            "The database role {} can only be granted what is in its own database.",
            self.full_name(role)
        ))
        .help("Grant this to an account role."))
    }

    /// After a database has been cloned: what its roles held, their clones hold of the clones.
    /// Nobody outside it holds the new roles.
    pub fn follow_cloned_roles(&mut self, copies: &BTreeMap<ObjectId, ObjectId>) -> Result<()> {
        if !copies.keys().any(|&id| self.get(id).is_some_and(Object::is_role)) {
            return Ok(());
        }
        let follow = |id: &mut ObjectId| *id = copies.get(id).copied().unwrap_or(*id);
        for &copy in copies.values() {
            let object = self.object_mut(copy)?;
            if object.is_role() {
                object.rights.grants.retain(|grant| copies.contains_key(&grant.grantee));
            }
            let rights = &mut object.rights;
            follow(&mut rights.owner);
            let future = rights.future.iter_mut().map(|(_, grant)| grant);
            rights.grants.iter_mut().chain(future).for_each(|grant| follow(&mut grant.grantee));
        }
        Ok(())
    }

    /// `holders` and PUBLIC, with every role granted to them, however indirectly.
    pub fn held_by(&self, holders: &[ObjectId]) -> Roles {
        let granted = self.granted_roles.get_or_init(|| {
            let mut granted = BTreeMap::<ObjectId, Vec<ObjectId>>::new();
            for role in self.roles().chain(self.database_roles()) {
                for grant in &role.rights.grants {
                    granted.entry(grant.grantee).or_default().push(role.id);
                }
            }
            Rc::new(Granted { directly: granted, recent: RefCell::default() })
        });
        let mut recent = granted.recent.borrow_mut();
        if let Some((_, held)) = recent.iter().find(|(of, _)| of == holders) {
            return held.clone();
        }
        let (mut held, mut pending) = (BTreeSet::new(), [holders, &[PUBLIC]].concat());
        while let Some(holder) = pending.pop() {
            if held.insert(holder) {
                pending.extend(granted.directly.get(&holder).into_iter().flatten());
            }
        }
        let held = Rc::new(held);
        recent.truncate(RECENT_HOLDERS - 1);
        recent.push_front((holders.to_vec(), held.clone()));
        held
    }

    pub fn grants_mut(&mut self, target: Target) -> Result<&mut Vector<Grant>> {
        Ok(match target {
            Target::Account => &mut self.rights_mut().grants,
            Target::Share(share) => &mut self.rights_mut().imports[share],
            Target::Object(id) => &mut self.object_mut(id)?.rights.grants,
        })
    }

    pub fn caller(&self, identity: &Identity) -> Caller {
        let user = identity.user.and_then(|user| self.get(user)).map(|user| &user.body);
        Caller {
            user: self.user_name(identity).into(),
            role: self.name_of(identity.role).into(),
            is_agent: matches!(user, Some(Body::User(User { kind: Some("SERVICE_AGENT"), .. }))),
        }
    }

    pub fn user_name(&self, identity: &Identity) -> &str {
        identity.user.map_or("SYSTEM", |user| self.name_of(user))
    }

    /// What SHOW gives as the owner: nothing, for what Snowflake itself provides.
    pub fn owner_name(&self, object: &Object) -> &str {
        let is_system_role = is_built_in(object.id) && object.kind() == ObjectKind::Role;
        if is_system_role { "" } else { self.name_of(object.rights.owner) }
    }
}
