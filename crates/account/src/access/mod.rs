//! Who may do what: roles, users, grants and ownership.
//!
//! Roles and users are objects of the catalog. Every object carries its own [`Rights`], so they
//! follow it through a rename or an UNDROP. Holding a role is a grant of USAGE on it.
//!
//! An [`Actor`] is an [`Identity`] with its roles worked out, and answers every question. It is asked
//! in three places: `statement` before a statement runs, `reading` as a query's names are found, and
//! `refresh` whenever the catalog has changed under a dynamic table.

mod actor;
mod ddl;
mod grant;
mod principal;
mod reading;
mod refresh;
pub mod show;
mod statement;

use std::collections::BTreeSet;

use imbl::Vector;
use lagline_syntax::ast::ObjectKind;

pub use self::{
    actor::Actor,
    ddl::DEPLOYER,
    principal::{Caller, User, is_built_in},
    reading::{Reader, Use},
};
use crate::{
    catalog::{Catalog, Object, ObjectId},
    clock::Millis,
};

/// The principals that every account starts with take no number from the user's objects.
const fn built_in(n: u32) -> ObjectId {
    ObjectId((1 << 29) + n)
}

pub const ACCOUNTADMIN: ObjectId = built_in(0);
const SECURITYADMIN: ObjectId = built_in(1);
const USERADMIN: ObjectId = built_in(2);
const SYSADMIN: ObjectId = built_in(3);
const PUBLIC: ObjectId = built_in(4);
/// The session's user.
const LEARNER: ObjectId = built_in(5);

pub const OWNERSHIP: &str = "OWNERSHIP";
const USAGE: &str = "USAGE";
const MANAGE_GRANTS: &str = "MANAGE GRANTS";
const IMPORTED: &str = "IMPORTED PRIVILEGES";

const SAMPLE_DATA: &str = "SNOWFLAKE_SAMPLE_DATA";
/// The databases that are opened whole, by IMPORTED PRIVILEGES.
const SHARES: [&str; 2] = ["SNOWFLAKE", SAMPLE_DATA];

/// Whom a statement, refresh or task runs as.
#[derive(Debug, Clone)]
pub struct Identity {
    /// The primary role, which owns what is created.
    pub role: ObjectId,
    /// `None` is the user SYSTEM.
    pub user: Option<ObjectId>,
    pub secondary: Secondary,
    /// A procedure runs with its owner's rights, so the role is not the user's to hold or change.
    pub is_borrowed: bool,
}

impl Default for Identity {
    fn default() -> Self {
        Self { user: Some(LEARNER), ..Self::of_role(ACCOUNTADMIN) }
    }
}

impl Identity {
    pub fn of_role(role: ObjectId) -> Self {
        Self { role, user: None, secondary: Secondary::None, is_borrowed: false }
    }

    /// Without its secondary roles.
    pub fn primary(&self) -> Self {
        Self { secondary: Secondary::None, ..*self }
    }
}

#[derive(Debug, Clone)]
pub enum Secondary {
    None,
    All,
    Only(Vec<ObjectId>),
}

#[derive(Debug, Clone)]
pub struct Rights {
    pub owner: ObjectId,
    /// The role that owned it was dropped, and it has not been given to another by name.
    is_orphan: bool,
    grants: Vector<Grant>,
    /// For a database or schema: what each kind of object will be granted when it is created there.
    future: Vector<(ObjectKind, Grant)>,
    /// EXECUTE AS USER
    runs_as: Option<(ObjectId, Secondary)>,
    /// REQUIRE USER
    requires_user: bool,
    /// The user of the REFRESH .. COPY SESSION that is running.
    lent_user: Option<ObjectId>,
}

impl Rights {
    pub fn owned_by(owner: ObjectId) -> Self {
        Self {
            owner,
            is_orphan: false,
            grants: Vector::new(),
            future: Vector::new(),
            runs_as: None,
            requires_user: false,
            lent_user: None,
        }
    }
}

/// The grants on what is no object of the catalog.
#[derive(Debug, Clone, Default)]
pub struct AccountRights {
    grants: Vector<Grant>,
    /// For each of [`SHARES`].
    imports: [Vector<Grant>; 2],
}

#[derive(Debug, Clone, Copy)]
struct Grant {
    privilege: &'static str,
    /// A role; or a user, if what is granted is a role.
    grantee: ObjectId,
    grant_option: bool,
    /// `None` if the account came with it.
    grantor: Option<ObjectId>,
    created: Millis,
}

/// What a privilege is held on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Target {
    Account,
    /// An index into [`SHARES`].
    Share(usize),
    Object(ObjectId),
}

fn share_named(name: &str) -> Option<usize> {
    SHARES.iter().position(|&share| share == name)
}

impl Catalog {
    fn grants_on(&self, target: Target) -> impl Iterator<Item = &Grant> {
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
    fn share_of(&self, object: &Object) -> Option<usize> {
        let root = self.lineage(object).last()?;
        share_named(&root.name).filter(|_| root.kind() == ObjectKind::Database)
    }
}
