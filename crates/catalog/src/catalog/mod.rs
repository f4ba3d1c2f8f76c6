//! Every object of the account, by id and by name. It holds no rows and knows no statement.
//!
//! An object exists apart from its name: a dropped one waits without a name to be undropped, and a
//! replacement is built without one until it is ready.

use lagline_syntax::ast::Key;

use crate::sample::{self, is_shared};
pub mod by_kind;
pub mod name_group;
pub mod resolve;
pub mod roles;

use std::{cell::OnceCell, rc::Rc};

use imbl::{OrdMap, OrdSet, ordmap::DiffItem};
use lagline_archive::{As, Paged, Same, Shared, Text};
use lagline_diagnostic::{Diagnostic, Result, WorkBudget, units};
use lagline_syntax::{
    ast::{ObjectKind, Persistence},
    quote,
};
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

use crate::{
    catalog::name_group::{NameGroup, NameKey},
    clock::DAY,
    errors::already_exists,
    kinds::{dynamic_table::DynamicTable, table::Table},
    name::{ObjectId, Path, Read, SessionId},
    object::{Body, Object},
    parameters::{ParameterValues, Parameters},
    rights::AccountRights,
    sort,
};

const DEFAULT_RETENTION_DAYS: i64 = 1;
const DEFAULT_EXTENSION_DAYS: i64 = 14;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    /// Each name that an object has given up, with the time when it did. Oldest first.
    #[serde(with = "As::<Paged<(Same, Text, Same)>>")]
    former_names: imbl::Vector<(ObjectId, Rc<str>, Millis)>,
    #[serde(with = "As::<Paged<Same, Shared>>")]
    objects: OrdMap<ObjectId, Rc<Object>>,
    #[serde(with = "As::<Paged>")]
    names: OrdMap<NameKey, ObjectId>,
    /// Those dropped themselves, not with their container, and not yet purged.
    #[serde(with = "As::<Paged>")]
    dropped: OrdSet<ObjectId>,
    /// Each unqualified name that a definition has ever read, with the object that it defines.
    #[serde(with = "As::<Paged<(Text, Same)>>")]
    mentions: OrdSet<(Rc<str>, ObjectId)>,
    /// Those that belong to a session, whether named or dropped.
    #[serde(with = "As::<Paged>")]
    temporary: OrdSet<(SessionId, ObjectId)>,
    parameters: Parameters,
    rights: AccountRights,
    next_id: u32,
    generation: u64,
    /// That of a new account. An object that is no newer is as every account has it.
    first_generation: u64,
    /// The sample data was left out when it was saved.
    lacks_shared: bool,
    /// Every check of a privilege needs it. It is forgotten whenever an object changes.
    #[serde(skip)]
    granted_roles: OnceCell<Rc<roles::Granted>>,
    /// Is charged for each object that is made, or passed in a search.
    #[serde(skip)]
    pub budget: WorkBudget,
}

impl Catalog {
    /// Changes whenever anything in the catalog does.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Those set on the account.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    pub fn parameters_mut(&mut self) -> &mut Parameters {
        self.generation += 1;
        &mut self.parameters
    }

    pub fn rights(&self) -> &AccountRights {
        &self.rights
    }

    pub fn rights_mut(&mut self) -> &mut AccountRights {
        self.generation += 1;
        &mut self.rights
    }

    pub fn new_id(&mut self) -> ObjectId {
        self.next_id += 1;
        ObjectId(self.next_id)
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(&id).map(Rc::as_ref)
    }

    /// For an id that is known to be good.
    pub fn object(&self, id: ObjectId) -> Result<&Object> {
        self.get(id).ok_or_else(|| lost(id))
    }

    /// Its name and parent may be changed only while it is [unpublished](Self::unpublish), and what
    /// it reads only through [`insert`](Self::insert).
    pub fn object_mut(&mut self, id: ObjectId) -> Result<&mut Object> {
        let object = Rc::make_mut(self.objects.get_mut(&id).ok_or_else(|| lost(id))?);
        self.generation += 1;
        self.granted_roles.take();
        object.generation = self.generation;
        Ok(object)
    }

    pub fn table(&self, id: ObjectId) -> Result<&Table> {
        self.object(id)?.table().ok_or_else(|| lost(id))
    }

    pub fn table_mut(&mut self, id: ObjectId) -> Result<&mut Table> {
        self.object_mut(id)?.table_mut().ok_or_else(|| lost(id))
    }

    pub fn dynamic_table(&self, id: ObjectId) -> Option<&DynamicTable> {
        self.get(id)?.dynamic_table()
    }

    pub fn dynamic(&self, id: ObjectId) -> Result<&DynamicTable> {
        self.dynamic_table(id).ok_or_else(|| lost(id))
    }

    pub fn dynamic_mut(&mut self, id: ObjectId) -> Result<&mut DynamicTable> {
        match &mut self.object_mut(id)?.body {
            Body::DynamicTable(table) => Ok(table),
            _ => Err(lost(id)),
        }
    }

    /// Adds an object, which no name finds until it is published, or replaces the one with its id.
    pub fn insert(&mut self, mut object: Object) -> ObjectId {
        self.budget.charge(units::NEW_OBJECT);
        self.generation += 1;
        self.granted_roles.take();
        object.generation = self.generation;
        let id = object.id;
        self.mentions.extend(object.reads().iter().map(|read| (read.name.clone(), id)));
        self.temporary.extend(object.session.map(|session| (session, id)));
        self.objects.insert(id, Rc::new(object));
        id
    }

    pub fn publish(&mut self, id: ObjectId) -> Result<()> {
        let key = NameKey::of(self.object(id)?);
        if self.names.contains_key(&key) {
            return Err(already_exists(&key.name));
        }
        self.object_mut(id)?.dropped = None;
        self.dropped.remove(&id);
        self.names.insert(key, id);
        Ok(())
    }

    pub fn is_published(&self, id: ObjectId) -> bool {
        self.get(id).is_some_and(|object| self.names.get(&NameKey::of(object)) == Some(&id))
    }

    pub fn unpublish(&mut self, id: ObjectId) -> Result<()> {
        let key = NameKey::of(self.object_mut(id)?);
        self.names.remove(&key);
        Ok(())
    }

    /// Takes its name away, but keeps it for UNDROP.
    pub fn drop(&mut self, id: ObjectId, now: Millis) -> Result<()> {
        self.unpublish(id)?;
        self.object_mut(id)?.dropped = Some(now);
        self.dropped.insert(id);
        Ok(())
    }

    /// Forgets an object and all that it holds or held, and returns them.
    pub fn purge(&mut self, id: ObjectId) -> Vec<Rc<Object>> {
        self.granted_roles.take();
        let (mut purged, mut pending) = (vec![], vec![id]);
        while let Some(object) = pending.pop().map(|id| self.objects.remove(&id)) {
            let Some(object) = object else { continue };
            if matches!(object.body, Body::Database | Body::Schema) {
                let dropped = self.dropped().filter(|child| child.parent == Some(object.id));
                pending.extend(self.children(Some(object.id)).chain(dropped).map(|child| child.id));
            }
            self.dropped.remove(&object.id);
            let key = NameKey::of(&object);
            if self.names.get(&key) == Some(&object.id) {
                self.names.remove(&key);
            }
            if let Some(session) = object.session {
                self.temporary.remove(&(session, object.id));
            }
            purged.push(object);
        }
        purged
    }

    /// The objects that have gained or lost a name since the catalog was `before`.
    pub fn renamed_since(&self, before: &Self) -> Vec<ObjectId> {
        let ids = |change| match change {
            DiffItem::Add(_, &id) | DiffItem::Remove(_, &id) => vec![id],
            DiffItem::Update { old: (_, &old), new: (_, &new) } => vec![old, new],
        };
        before.names.diff(&self.names).flat_map(ids).collect()
    }

    /// Marks all that it holds as what a new account has.
    pub fn finish_creation(&mut self) {
        self.first_generation = self.generation;
    }

    /// Takes out the sample data's objects, but for any that have changed. False if it has been dropped.
    pub fn remove_shared(&mut self) -> bool {
        if self.live(sample::DATABASE).is_none() {
            return false;
        }
        self.lacks_shared = true;
        self.granted_roles.take();
        let is_pristine = |object: &&Rc<Object>| {
            is_shared(object.id) && object.generation <= self.first_generation
        };
        for object in self.objects.values().filter(is_pristine).cloned().collect::<Vec<_>>() {
            self.objects.remove(&object.id);
            self.names.remove(&NameKey::of(&object));
        }
        true
    }

    /// Puts them back from the catalog of a new account. False if they were never taken out.
    pub fn share_from(&mut self, fresh: &Self) -> bool {
        if !std::mem::take(&mut self.lacks_shared) {
            return false;
        }
        self.granted_roles.take();
        for object in fresh.objects.values().filter(|object| is_shared(object.id)) {
            self.names.insert(NameKey::of(object), object.id);
            self.objects.entry(object.id).or_insert_with(|| object.clone());
        }
        true
    }

    /// Forgets former names, and the names that definitions once read.
    pub fn forget_past(&mut self) {
        self.former_names.clear();
        let reads = self
            .objects
            .values()
            .flat_map(|object| object.reads().iter().map(|read| (read.name.clone(), object.id)));
        self.mentions = reads.collect();
    }

    /// Notes that the object is about to be renamed.
    pub fn remember_name(&mut self, id: ObjectId, now: Millis) -> Result<()> {
        self.former_names.push_back((id, self.object(id)?.name.clone(), now));
        Ok(())
    }

    pub fn name_at(&self, object: &Object, moment: Millis) -> Rc<str> {
        let former =
            self.former_names.iter().find(|&&(id, _, until)| id == object.id && moment <= until);
        former.map_or(&object.name, |(_, name, _)| name).clone()
    }

    /// In order of creation.
    pub fn dropped(&self) -> impl Iterator<Item = &Object> {
        self.dropped.iter().filter_map(|&id| self.visit(id))
    }

    fn visit(&self, id: ObjectId) -> Option<&Object> {
        self.budget.charge(units::VISIT);
        self.get(id)
    }

    /// The temporary objects of a session, whether named or dropped.
    pub fn temporary(&self, session: SessionId) -> impl Iterator<Item = ObjectId> {
        let own = (session, ObjectId(0))..=(session, ObjectId(u32::MAX));
        self.temporary.range(own).map(|&(_, id)| id)
    }

    pub fn find(&self, key: &NameKey) -> Option<&Object> {
        self.get(*self.names.get(key)?)
    }

    /// The temporary object of `session` that has the key's name, or else the permanent one.
    pub fn find_in(&self, key: NameKey, session: Option<SessionId>) -> Option<&Object> {
        let key = NameKey { session, ..key };
        self.find(&key).or_else(|| self.find(&NameKey { session: None, ..key }))
    }

    pub fn child(&self, parent: Option<ObjectId>, group: NameGroup, name: &str) -> Option<&Object> {
        self.find(&NameKey::new(parent, group, name))
    }

    /// By group, then by name.
    pub fn children(&self, parent: Option<ObjectId>) -> impl Iterator<Item = &Object> {
        let names = self.names.range(NameKey::new(parent, NameGroup::Container, "")..);
        names.take_while(move |(key, _)| key.parent == parent).filter_map(|(_, &id)| self.visit(id))
    }

    /// The children of one group, by name.
    pub fn group(
        &self,
        parent: Option<ObjectId>,
        group: NameGroup,
    ) -> impl Iterator<Item = &Object> {
        let names = self.names.range(NameKey::new(parent, group, "")..);
        let names = names.take_while(move |(key, _)| (key.parent, key.group) == (parent, group));
        names.filter_map(|(_, &id)| self.visit(id))
    }

    /// The functions that `name` can mean in `session`.
    pub fn overloads(
        &self,
        schema: ObjectId,
        name: &str,
        session: Option<SessionId>,
    ) -> impl Iterator<Item = &Object> {
        let first = NameKey::new(Some(schema), NameGroup::Function, name);
        let is_overload = move |key: &NameKey| {
            key.parent == Some(schema) && key.group == NameGroup::Function && *key.name == *name
        };
        let names = self.names.range(first..).take_while(move |(key, _)| is_overload(key));
        names.filter_map(move |(key, &id)| {
            self.find_in(key.clone(), session).filter(|found| found.id == id)
        })
    }

    /// `root`, if given, and everything that has a name within it, containers first.
    pub fn within(&self, root: Option<ObjectId>) -> Vec<&Object> {
        let mut objects: Vec<_> = match root {
            Some(root) => self.get(root).into_iter().collect(),
            None => self.children(None).collect(),
        };
        let mut next = 0;
        while let Some(object) = objects.get(next) {
            if matches!(object.body, Body::Database | Body::Schema) {
                objects.extend(self.children(Some(object.id)));
            }
            next += 1;
        }
        objects
    }

    /// The ids of [`within`](Self::within), for a caller that goes on to change the catalog.
    pub fn ids_within(&self, root: Option<ObjectId>) -> Vec<ObjectId> {
        self.within(root).iter().map(|object| object.id).collect()
    }

    /// Every object with a name that `is_wanted`, in order of creation.
    pub fn oldest_first(&self, is_wanted: fn(&Object) -> bool) -> Vec<&Object> {
        let mut objects = self.within(None);
        objects.retain(|object| is_wanted(object));
        sort::by_key(&mut objects, |object| object.id);
        objects
    }

    /// In order of creation.
    pub fn dynamic_tables(&self) -> impl Iterator<Item = (&Object, &DynamicTable)> {
        let objects = self.oldest_first(|object| object.dynamic_table().is_some());
        objects.into_iter().filter_map(|object| Some((object, object.dynamic_table()?)))
    }

    /// The object itself, then its schema and database.
    pub fn lineage<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        std::iter::successors(Some(object), |object| self.get(object.parent?))
    }

    /// The object, unless it or a container of it has been dropped.
    pub fn live(&self, id: ObjectId) -> Option<&Object> {
        self.get(id).filter(|object| self.lineage(object).all(|o| o.dropped.is_none()))
    }

    /// For a database or schema, the parts that it lacks are empty.
    pub fn path(&self, object: &Object) -> Path {
        let container = |kind| {
            let mut containers = self.lineage(object).skip(1);
            containers.find(|o| o.kind() == kind).map(|o| o.name.clone()).unwrap_or_default()
        };
        Path {
            database: container(ObjectKind::Database),
            schema: container(ObjectKind::Schema),
            name: object.name.clone(),
        }
    }

    /// Its own name, or nothing if it is gone.
    pub fn name_of(&self, id: ObjectId) -> &str {
        self.get(id).map_or("", |object| &object.name)
    }

    /// With its containers, quoted where SQL needs it.
    pub fn full_name(&self, object: &Object) -> String {
        let mut names: Vec<_> = self.lineage(object).map(|object| quote(&object.name)).collect();
        names.reverse();
        names.join(".")
    }

    /// As [`full_name`](Self::full_name), with the parameter types of a function or procedure.
    pub fn signature(&self, object: &Object) -> String {
        let name = self.full_name(object);
        match object.kind() {
            ObjectKind::Function | ObjectKind::Procedure => {
                format!("{name}({})", NameKey::of(object).overload)
            }
            _ => name,
        }
    }

    /// The relation that a definition finds at `path`. Temporary ones belong to the session.
    pub fn relation(&self, path: &Path) -> Option<&Object> {
        let database = self.child(None, NameGroup::Container, &path.database)?;
        let schema = self.child(Some(database.id), NameGroup::Container, &path.schema)?;
        self.child(Some(schema.id), NameGroup::Relation, &path.name)
    }

    /// What `object`'s definition names, as far as it exists.
    pub fn inputs<'a>(
        &'a self,
        object: &'a Object,
    ) -> impl Iterator<Item = (&'a Read, &'a Object)> {
        let home = self.path(object);
        object
            .reads()
            .iter()
            .filter_map(move |read| Some((read, self.relation(&read.path(&home))?)))
    }

    /// The dynamic tables that name `path`, whether or not anything is there, oldest first.
    pub fn consumers<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Object, &'a Read)> {
        self.readers(path).filter(|(reader, _)| reader.dynamic_table().is_some())
    }

    /// As [`consumers`](Self::consumers), with views too.
    pub fn readers<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Object, &'a Read)> {
        let all = (path.name.clone(), ObjectId(0))..=(path.name.clone(), ObjectId(u32::MAX));
        let readers = self.mentions.range(all).filter_map(|&(_, id)| self.live(id));
        readers.filter_map(move |reader| {
            let home = self.path(reader);
            Some((reader, reader.reads().iter().find(|read| read.path(&home) == *path)?))
        })
    }

    pub fn retention_days(&self, object: &Object) -> i64 {
        let own = self.lineage(object).find_map(|object| object.retention.days);
        let days = own
            .or(self.parameters.integer(Key::DataRetentionTimeInDays))
            .unwrap_or(DEFAULT_RETENTION_DAYS);
        let least = self.parameters.integer(Key::MinDataRetentionTimeInDays).unwrap_or(0);
        if object.persistence == Persistence::Permanent { days.max(least) } else { days.min(1) }
    }

    pub fn extension_days(&self, object: &Object) -> i64 {
        let own = self.lineage(object).find_map(|object| object.retention.extension_days);
        own.or(self.parameters.integer(Key::MaxDataExtensionTimeInDays))
            .unwrap_or(DEFAULT_EXTENSION_DAYS)
    }

    /// How long a table's changes wait for a consumer that has fallen behind.
    pub fn changes_kept_for(&self, object: &Object) -> Millis {
        self.retention_days(object).max(self.extension_days(object)) * DAY
    }
}

fn lost(id: ObjectId) -> Diagnostic {
    Diagnostic::internal(format_args!("the catalog has lost {id:?}"))
}
