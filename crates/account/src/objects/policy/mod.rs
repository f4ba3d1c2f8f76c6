//! Storage lifecycle policies: a predicate, attached to tables, whose rows a daily run takes away.

mod attach;
mod run;
mod show;

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::Context;
use lagline_query::{Column, Query, Rows, Work};
use lagline_syntax::{
    Parsed,
    ast::{Key, Parameter, PropertyValue},
    parse_query,
};
use lagline_value::{Row, Type};
use sqlparser::ast::Expr;

pub use self::{
    attach::Attachment,
    run::{Lifecycle, PolicyRun, Removed},
    show::show,
};
use crate::{
    access::Identity,
    account::Account,
    catalog::{Body, Object, ObjectId},
    clock,
    objects::table::check_distinct_words,
    scope::Scope,
    session::Session,
    statement::settings::{Setting, find},
};

#[derive(Debug, Clone)]
pub struct Policy {
    pub parameters: Vec<Column>,
    pub body: Parsed<Expr>,
    pub tier: Option<Tier>,
    /// Without it, matching rows are deleted at once.
    pub archive_days: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    Cool,
    Cold,
}

impl Tier {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cool => "COOL",
            Self::Cold => "COLD",
        }
    }

    const fn least_days(self) -> i64 {
        match self {
            Self::Cool => 90,
            Self::Cold => 180,
        }
    }
}

impl Object {
    fn policy(&self) -> Option<&Policy> {
        if let Body::LifecyclePolicy(policy) = &self.body { Some(policy) } else { None }
    }
}

impl Policy {
    fn apply(&mut self, settings: &[Setting]) -> Result<()> {
        for setting in settings {
            match (setting.key, &setting.value) {
                (Key::Body, Some(PropertyValue::Expr(body))) => self.body = body.clone(),
                (Key::ArchiveForDays, _) => self.archive_days = setting.integer(),
                (Key::ArchiveTier, Some(PropertyValue::Word(word))) => {
                    let tier = if *word == "COLD" { Tier::Cold } else { Tier::Cool };
                    if self.tier.replace(tier).is_some_and(|old| old != tier) {
                        let message = "The archive tier of a policy cannot be changed once set.";
                        return Err(Diagnostic::compilation(message).at(setting.span));
                    }
                }
                _ => return Err(setting.misplaced()),
            }
        }
        let problem = match (self.tier, self.archive_days) {
            (None, Some(_)) => "ARCHIVE_FOR_DAYS needs an ARCHIVE_TIER: COOL or COLD.".into(),
            (Some(tier), Some(days)) if days < tier.least_days() => format!(
                "ARCHIVE_FOR_DAYS must be at least {} for the {} tier.",
                tier.least_days(),
                tier.name()
            ),
            _ => return Ok(()),
        };
        let days = find(settings, Key::ArchiveForDays);
        Err(Diagnostic::compilation(problem).at(days.map_or(Span::default(), |days| days.span)))
    }
}

impl Account {
    pub fn define_policy(
        &self,
        object: &Object,
        parameters: &[Parameter],
        body: &Parsed<Expr>,
        settings: &[Setting],
    ) -> Result<Policy> {
        check_distinct_words(parameters.iter().map(|p| &p.name))?;
        let parameters = parameters.iter().map(|p| Column::new(&p.name.text, p.ty)).collect();
        let mut policy = Policy { parameters, body: body.clone(), tier: None, archive_days: None };
        policy.apply(settings)?;
        self.check_body(object, &policy)?;
        Ok(policy)
    }

    pub fn set_on_policy(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        let tables = self.tables_under(id);
        tables.iter().for_each(|&table| self.wait_until_free(table));
        let regions: Vec<_> = tables.iter().map(|&table| self.expired_now(table)).collect();
        let mut object = self.catalog.object(id)?.clone();
        let Some(mut policy) = object.policy().cloned() else { return Ok(()) };
        policy.apply(settings)?;
        self.check_body(&object, &policy)?;
        object.body = Body::LifecyclePolicy(policy);
        self.catalog.insert(object);
        let span = settings.first().map_or(Span::default(), |setting| setting.span);
        for (table, old) in tables.into_iter().zip(regions) {
            self.follow_policy(table, old).map_err(|e| e.relocated(span))?;
        }
        Ok(())
    }

    fn check_body(&self, object: &Object, policy: &Policy) -> Result<()> {
        let context = Context::new(self.account_zone(), clock::to_utc(self.now), 0);
        let checked = self.matching(object, policy, vec![], context);
        checked.map(drop).map_err(|error| error.relocated(policy.body.span))
    }

    /// Runs the policy's body over `rows`, each of which holds its arguments and then a number.
    /// Returns the numbers of those that match.
    fn matching(
        &self,
        object: &Object,
        policy: &Policy,
        rows: Vec<Row>,
        context: Context,
    ) -> Result<(Rows, Work)> {
        let mut columns = policy.parameters.clone();
        columns.push(Column::new("row number", Type::INTEGER));
        let body = policy.body.text();
        let sql = parse_query(&format!("SELECT \"row number\" FROM arguments WHERE ({body})"))?;
        // A policy runs as its owner and in no session, so it sees no variable or uncommitted row.
        let identity = Identity::of_role(object.rights.owner);
        let alone = Self { session: Session { identity, ..Session::default() }, ..self.clone() };
        let scope = Scope::over(&alone, Rc::new(Rows { columns, rows }), context);
        Query::bind(&sql, &scope, &self.catalog.path(object).namespace())?.run(&scope)
    }

    /// The tables to which a policy is attached.
    fn tables_under(&self, policy: ObjectId) -> Vec<ObjectId> {
        let is_under = |&id: &ObjectId| self.policy_of(id).is_some_and(|(it, ..)| it.id == policy);
        self.lifecycle
            .tables()
            .filter(|&id| self.catalog.live(id).is_some())
            .filter(is_under)
            .collect()
    }

    /// Refuses to drop `held` if a table that stays has one of them as its policy.
    pub fn check_policies_detached(&self, held: &[ObjectId]) -> Result<()> {
        for object in held.iter().filter_map(|&id| self.catalog.get(id)) {
            let tables = object.policy().into_iter().flat_map(|_| self.tables_under(object.id));
            if let Some(table) = tables.into_iter().find(|table| !held.contains(table)) {
                let table = self.catalog.path(self.catalog.object(table)?);
                return Err(Diagnostic::compilation(format_args!(
                    "Policy {} cannot be dropped or replaced while it is attached to {table}.",
                    object.name
                ))
                .help("Detach it first, or change it with ALTER .. SET BODY."));
            }
        }
        Ok(())
    }
}
