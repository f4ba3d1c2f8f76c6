//! A policy on a table, and the expired region that it gives a dynamic table.

use std::collections::BTreeMap;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_query::{FrozenRegion, Query};
use lagline_syntax::{
    ast::{ObjectKind, ObjectName, PropertyValue, Word},
    quote,
};
use lagline_value::Type;

use crate::{
    account::Account,
    catalog::{Object, ObjectId},
    clock::Millis,
    objects::{
        policy::Policy,
        table::{column_mut, family},
    },
    scope::{Scope, Subject},
    statement::settings::Setting,
};

#[derive(Debug, Clone)]
pub struct Attachment {
    policy: ObjectId,
    /// One for each of the policy's parameters.
    pub columns: Vec<String>,
    /// When a run last took rows from a dynamic table.
    pub(super) last_removal: Option<Millis>,
}

impl Account {
    pub fn policy_of(&self, table: ObjectId) -> Option<(&Object, &Policy, &Attachment)> {
        let attachment = self.catalog.get(table)?.table()?.policy.as_ref()?;
        let object = self.catalog.get(attachment.policy)?;
        Some((object, object.policy()?, attachment))
    }

    /// The table's policy, as GET_DDL writes it.
    pub fn policy_clause(&self, table: ObjectId) -> Option<String> {
        let (policy, _, attachment) = self.policy_of(table)?;
        let columns: Vec<_> = attachment.columns.iter().map(|name| quote(name)).collect();
        let path = self.catalog.path(policy);
        Some(format!("with storage lifecycle policy {path} on ({})", columns.join(", ")))
    }

    /// ADD or DROP STORAGE LIFECYCLE POLICY.
    pub fn set_table_policy(&mut self, id: ObjectId, setting: &Setting) -> Result<()> {
        self.wait_until_free(id);
        let (name, old) = (self.catalog.object(id)?.name.clone(), self.expired_now(id));
        let refuse = |message: String| Err(Diagnostic::compilation(message).at(setting.span));
        let attachment = match (&setting.value, self.policy_of(id)) {
            (Some(PropertyValue::Policy { policy, columns }), None) => {
                Some(self.attachment(id, policy, columns)?)
            }
            (Some(_), _) => {
                return refuse(format!("{name} already has a storage lifecycle policy."));
            }
            (None, None) => return refuse(format!("{name} has no storage lifecycle policy.")),
            (None, Some(_)) => None,
        };
        let table = self.catalog.table_mut(id)?;
        if attachment.is_some() {
            table.track_changes(self.now);
            self.lifecycle.start(id, self.now);
        } else {
            self.lifecycle.stop(id);
        }
        table.policy = attachment;
        self.follow_policy(id, old).map_err(|error| error.relocated(setting.span))
    }

    /// Whether `setting` attaches the very policy that the table has, as CREATE OR ALTER may.
    pub fn restates_policy(&self, id: ObjectId, setting: &Setting) -> bool {
        let (Some(PropertyValue::Policy { policy, columns }), Some((own, _, attachment))) =
            (&setting.value, self.policy_of(id))
        else {
            return false;
        };
        self.require_named(ObjectKind::LifecyclePolicy, policy).is_ok_and(|it| it.id == own.id)
            && columns.iter().map(|column| &column.text).eq(&attachment.columns)
    }

    fn attachment(&self, id: ObjectId, name: &ObjectName, on: &[Word]) -> Result<Attachment> {
        let object = self.require_named(ObjectKind::LifecyclePolicy, name)?;
        let parameters = object.policy().map_or(&[][..], |policy| &policy.parameters);
        if parameters.len() != on.len() {
            return Err(Diagnostic::compilation(format_args!(
                "Policy {} needs one column for each argument: {}, not {}.",
                object.name,
                parameters.len(),
                on.len()
            ))
            .at(name.span()));
        }
        let mut columns = self.catalog.table(id)?.columns.clone();
        for (word, parameter) in on.iter().zip(parameters) {
            let ty = column_mut(&mut columns, word)?.ty;
            if !fits(ty, parameter.ty) {
                return Err(Diagnostic::compilation(format_args!(
                    "Column {} of type {ty} does not match the policy's argument {} of type {}.",
                    word.text, parameter.name, parameter.ty
                ))
                .at(word.span));
            }
        }
        let columns = on.iter().map(|word| word.text.clone()).collect();
        Ok(Attachment { policy: object.id, columns, last_removal: None })
    }

    /// After a table's policy has changed: settles its tier, and has a dynamic table reinitialize
    /// if some row of its `old` expired region may have come back to life.
    pub(super) fn follow_policy(
        &mut self,
        id: ObjectId,
        old: Result<Option<FrozenRegion>>,
    ) -> Result<()> {
        let tier = self.policy_of(id).and_then(|(_, policy, _)| policy.tier);
        // Touching the table also makes its definition bind again.
        let table = self.catalog.table_mut(id)?;
        if let Some(tier) = tier {
            let first = *table.archive_tier.get_or_insert(tier);
            if first != tier {
                return Err(Diagnostic::compilation(format_args!(
                    "A table keeps its first archive tier, {}, so it cannot take a {} policy.",
                    first.name(),
                    tier.name()
                )));
            }
        }
        let Some(dynamic) = self.catalog.dynamic_table(id) else { return Ok(()) };
        let context = dynamic.definition.context(self.now);
        let new = self.expired_now(id)?;
        let thaws = |old: FrozenRegion| new.is_none_or(|new| !new.covers(&old, &context));
        // A region that could not be bound cannot be shown to be covered.
        if old.map_or(true, |old| old.is_some_and(thaws)) {
            self.require_rebuild(id, Some("Storage lifecycle policy changed or removed."));
        }
        Ok(())
    }

    /// The expired region of a dynamic table, under its definition and policy as they are.
    pub(super) fn expired_now(&self, id: ObjectId) -> Result<Option<FrozenRegion>> {
        let Some(table) = self.catalog.dynamic_table(id).filter(|_| self.policy_of(id).is_some())
        else {
            return Ok(None);
        };
        let path = self.catalog.path(self.catalog.object(id)?);
        let subject = Subject { id, path: &path, definition: &table.definition };
        let binding = self.bind(subject)?;
        binding.query().map_or(Ok(None), |query| self.expired(subject, query))
    }

    fn expired(&self, subject: Subject, query: &Query) -> Result<Option<FrozenRegion>> {
        let Some((object, policy, attachment)) = self.policy_of(subject.id) else {
            return Ok(None);
        };
        let position = |name: &String| {
            query.columns().iter().position(|column| column.name == *name).ok_or_else(|| {
                Diagnostic::compilation(format_args!(
                    "Column {name} is missing, and the storage lifecycle policy uses it."
                ))
            })
        };
        let on = attachment.columns.iter().map(position).collect::<Result<Vec<_>>>()?;
        let (scope, home) = (Scope::of_definition(self, subject), self.catalog.path(object));
        FrozenRegion::bind_policy(
            &policy.body,
            &policy.parameters,
            &on,
            query,
            &scope,
            &home.namespace(),
        )
        .map(Some)
        .map_err(|error| error.relocated(Span::default()))
    }

    /// The rows that refreshes must leave alone because of the table's policy.
    ///
    /// A refresh reads the region by the clock of the refresh before it. A run since then has taken
    /// rows that were not yet in it, so the region as that run saw it is added.
    pub fn expired_region(&self, subject: Subject, query: &Query) -> Result<Option<FrozenRegion>> {
        let last_removal = self.policy_of(subject.id).and_then(|(.., it)| it.last_removal);
        Ok(self.expired(subject, query)?.map(|region| match last_removal {
            Some(time) => region.or(&region.as_of(&subject.definition.context(time))),
            None => region,
        }))
    }

    /// The clone of a dynamic table has its policy, or the clone of that. A plain table's has none.
    pub fn follow_cloned_policies(&mut self, copies: &BTreeMap<ObjectId, ObjectId>) -> Result<()> {
        for (&original, &copy) in copies {
            let found = self.policy_of(original).filter(|_| self.catalog.dynamic(copy).is_ok());
            let Some((_, &Policy { tier, .. }, attachment)) = found else { continue };
            let policy = copies.get(&attachment.policy).copied().unwrap_or(attachment.policy);
            let attachment = Attachment { policy, ..attachment.clone() };
            let table = self.catalog.table_mut(copy)?;
            (table.policy, table.archive_tier) = (Some(attachment), tier);
            self.lifecycle.start(copy, self.now);
        }
        Ok(())
    }

    /// Refuses to drop a column that the table's policy reads.
    pub fn check_not_under_policy(&self, id: ObjectId, column: &Word) -> Result<()> {
        match self.policy_of(id).filter(|(.., it)| it.columns.contains(&column.text)) {
            None => Ok(()),
            Some((policy, ..)) => Err(Diagnostic::compilation(format_args!(
                "cannot drop column '{}': the storage lifecycle policy {} uses it",
                column.text, policy.name
            ))
            .at(column.span)),
        }
    }
}

fn fits(column: Type, parameter: Type) -> bool {
    let is_dated = |ty| matches!(ty, Type::Date | Type::Timestamp { .. });
    family(column) == family(parameter)
        || column.is_numeric() && parameter.is_numeric()
        || is_dated(column) && is_dated(parameter)
}
