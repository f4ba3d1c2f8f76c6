//! CREATE .. CLONE, of one object or of a container with all that it holds or held.

use std::collections::{BTreeMap, BTreeSet};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::ast::{Create, ObjectKind, Persistence, Versioned};

use crate::{
    account::Account,
    catalog::{Body, Key, Object, ObjectId},
    clock::Millis,
    objects::sample,
    statement::{lifecycle::wrong_kind, settings::Setting},
    travel,
};

impl Account {
    pub(super) fn create_clone(
        &mut self,
        create: &Create,
        stated: Object,
        settings: Vec<Setting>,
        source: &Versioned,
        skip_unavailable: bool,
    ) -> Result<ObjectId> {
        let name = self.name(&source.name)?;
        let moment =
            source.travel.as_ref().map(|travel| self.moment_of_clause(travel)).transpose()?;
        let original = self.lookup(create.kind, &name)?.clone();
        sample::refuse(original.id, "clone from", name.span)?;
        let mut object =
            Object { comment: original.comment.clone(), retention: original.retention, ..stated };
        if original.persistence != Persistence::Permanent
            && object.persistence == Persistence::Permanent
        {
            if original.table().is_some() {
                let message = "A transient or temporary table cannot be cloned to a permanent one.";
                return Err(Diagnostic::compilation(message).at(name.span));
            }
            object.persistence = original.persistence;
        }
        let mut settings = self.apply_common(&mut object, settings)?;
        self.check_format(original.id, self.take_iceberg(&mut settings)?.as_ref(), name.span)?;

        let id = object.id;
        match (create.kind, &original.body) {
            (ObjectKind::Table, Body::DynamicTable(_)) => {
                self.check_initialized(&original).map_err(|error| error.at(name.span))?;
                let table = self.clone_table(&original, moment).map_err(|e| e.at(name.span))?;
                self.catalog.insert(Object { body: Body::Table(table), ..object });
            }
            (kind, _) if kind != original.kind() => {
                return Err(wrong_kind(&original, kind).at(name.span));
            }
            _ => self
                .clone_tree(&original, object, moment, skip_unavailable)
                .map_err(|e| e.at(name.span))?,
        }
        if !settings.is_empty() {
            self.apply_own(id, &settings)?;
        }
        if self.catalog.dynamic_table(id).is_some() {
            self.check_lag(id, name.span).map_err(|(error, _)| error)?;
        }
        Ok(id)
    }

    /// Adds `copy` as a clone of `original`, with clones of all that it holds.
    fn clone_tree(
        &mut self,
        original: &Object,
        copy: Object,
        moment: Option<Millis>,
        skip_unavailable: bool,
    ) -> Result<()> {
        let is_container = matches!(original.body, Body::Database | Body::Schema);
        let is_too_early =
            |moment| moment <= original.created || !self.is_retained(original, moment);
        if is_container && moment.is_some_and(is_too_early) {
            return Err(travel::unavailable(original));
        }
        let members = self.members_at(original, moment);
        let mut copies = BTreeMap::from([(original.id, copy.id)]);
        let persistence = copy.persistence;
        self.insert_clone(original, copy, moment, true)?;
        for member in members {
            let Some(&parent) = member.parent.and_then(|parent| copies.get(&parent)) else {
                continue;
            };
            let is_gone =
                |moment| member.table().is_some() && self.rows_at(&member, moment).is_err();
            if skip_unavailable && moment.is_some_and(is_gone) {
                continue;
            }
            let mut copy =
                Object { id: self.catalog.new_id(), parent: Some(parent), ..member.clone() };
            (copy.created, copy.dropped) = (self.now, None);
            if persistence == Persistence::Transient {
                copy.persistence = persistence;
            }
            let id = self.insert_clone(&member, copy, moment, false)?;
            self.catalog.publish(id)?;
            copies.insert(member.id, id);
        }
        self.follow_cloned_streams(&copies)?;
        self.follow_cloned_policies(&copies)?;
        self.follow_cloned_inputs(&copies)
    }

    /// What a container held at `moment`, or holds now, containers first.
    fn members_at(&self, container: &Object, moment: Option<Millis>) -> Vec<Object> {
        let existed = |object: &&Object| {
            let is_dropped =
                object.dropped.is_some_and(|at| moment.is_none_or(|moment| at < moment));
            let is_created = moment.is_none_or(|moment| object.created < moment);
            let is_left_out = match &object.body {
                Body::Stage(stage) => stage.is_internal(),
                _ => moment.is_some() && object.kind() == ObjectKind::Task,
            };
            is_created
                && !is_dropped
                && !is_left_out
                && object.persistence != Persistence::Temporary
        };
        let (mut members, mut pending) = (Vec::<Object>::new(), vec![container.id]);
        while let Some(id) = pending.pop() {
            let dropped = self.catalog.dropped().filter(|object| object.parent == Some(id));
            // A replacement is created a moment before what it replaces is dropped.
            let mut names = BTreeSet::new();
            let held = dropped.chain(self.catalog.children(Some(id))).filter(existed);
            let held = held.map(|object| match moment {
                Some(moment) => {
                    Object { name: self.catalog.name_at(object, moment), ..object.clone() }
                }
                None => object.clone(),
            });
            for object in held.filter(|object| names.insert(Key::of(object))) {
                pending.extend(matches!(object.body, Body::Schema).then_some(object.id));
                members.push(object);
            }
        }
        members
    }

    fn insert_clone(
        &mut self,
        original: &Object,
        copy: Object,
        moment: Option<Millis>,
        alone: bool,
    ) -> Result<ObjectId> {
        let body = match &original.body {
            Body::DynamicTable(_) => {
                return self.clone_dynamic_table(original, copy, moment, alone);
            }
            Body::Table(_) => Body::Table(self.clone_table(original, moment)?),
            Body::Sequence(sequence) => Body::Sequence(sequence.cloned(self.counters.get_mut())),
            Body::Task(task) => Body::Task(task.cloned().into()),
            body => body.clone(),
        };
        Ok(self.catalog.insert(Object { body, ..copy }))
    }
}
