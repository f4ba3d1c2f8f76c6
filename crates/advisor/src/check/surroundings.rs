//! Stands in for what a script expects to exist: containers, warehouses, roles, grants and tables.
//!
//! An assumed table is empty, and has the columns that the statements use of it.

use std::collections::BTreeMap;

use lagline_account::{Scope, check_keywords, columns_used, namespace_read};
use lagline_catalog::{Object, ObjectId, Path, SessionId, graph::with_inputs, sort, title};
use lagline_diagnostic::{Cause, Diagnostic, Result, SetUp, Span};
use lagline_query::{Column, Query};
use lagline_syntax::{
    Name, Parsed,
    ast::{Existing, ObjectKind, Statement},
    has_wildcard, mentions,
};
use lagline_value::Type;
use lagline_views::CheckMode;

use crate::{
    backfill::backfilled_columns,
    check::{
        pass::Pass,
        step::{Found, Step},
    },
};

/// Drafting binds the statement many times for each table.
const MOST_DRAFTED: usize = 20;

/// The columns of each assumed table, as far as they are known.
pub type Guesses = BTreeMap<Path, Vec<(String, Type)>>;

pub struct StandIn<'a> {
    /// Its columns are those of the original account's table, and so no guess.
    pub is_lent: bool,
    /// What to report if the script turns out to create it later.
    too_early: Option<Found<'a>>,
}

impl<'a> Pass<'a> {
    /// Sets up what `error` misses. False if the statement would fail again.
    pub(super) fn supply(
        &mut self,
        step: Step<'a>,
        statement: &Parsed<Statement>,
        error: &Diagnostic,
    ) -> bool {
        let missing = missing_object(error);
        if let Some((fix, what)) =
            error.fixes.iter().find_map(|fix| Some((fix, fix.sets_up.as_ref()?)))
        {
            let is_grant = what.is_grant();
            let is_fault = match missing.as_ref().filter(|_| !is_grant) {
                Some((_, name)) => self.missing_is_an_error(name),
                None => self.lacking_is_an_error(what),
            };
            if crate::set_up::apply(&mut self.account, fix).is_err() {
                return false;
            }
            match missing.filter(|_| !is_grant) {
                _ if is_fault => self.found.push(Found::of_error(step, "statement_fails", error)),
                Some((kind, name)) => {
                    self.has_assumed_stage |= kind == Some(&title(ObjectKind::Stage));
                    self.assume(step, &kind.unwrap_or("table").to_lowercase(), &name);
                }
                None => self.caveats.push((step, format!("Assumed to be done: {}.", fix.title))),
            }
            return true;
        }
        if let Some(name) = missing_sequence(statement, error) {
            return !self.missing_is_an_error(&name) && self.assume_sequence(step, &name);
        }
        match missing {
            Some((None, name)) => self.stand_in_for(step, statement, error, &name).is_ok(),
            _ => self.take_for_iceberg(statement).is_some(),
        }
    }

    fn assume_sequence(&mut self, step: Step<'a>, name: &Name) -> bool {
        self.assume(step, "sequence", name);
        self.account.run(SessionId::USER, &format!("CREATE SEQUENCE {name}")).rows.is_ok()
    }

    /// An assumed table is a standard one until the script says ALTER ICEBERG TABLE of it.
    fn take_for_iceberg(&mut self, statement: &Parsed<Statement>) -> Option<()> {
        let Statement::Alter(alter) = &*statement.ast else { return None };
        let object = self.account.user().locate_named(&alter.object).ok()?;
        let is_misjudged = self.stand_ins.contains_key(&object.id)
            && object.iceberg().is_none()
            && check_keywords(object, statement).is_err();
        let id = is_misjudged.then_some(object.id)?;
        self.account.convert_to_iceberg(id).ok()
    }

    /// Whether the script is wrong to use something that it has not created.
    pub(super) fn missing_is_an_error(&self, name: &Name) -> bool {
        let is_in_original = || {
            self.original.catalog().within(None).iter().any(|object| *object.name == *name.last())
        };
        self.gone.contains(name.last())
            || !self.unbuilt.contains(name.last())
                && match self.mode {
                    CheckMode::Deployment => false,
                    CheckMode::Standalone => true,
                    CheckMode::Editor => !is_in_original(),
                }
    }

    /// Whether the script is wrong to lack what `grant` gives. Between a role and an object that it
    /// has made itself there is no grant but its own.
    fn lacking_is_an_error(&self, grant: &SetUp) -> bool {
        let is_own_role = self.history.contains_key(&self.account.user().session.identity.role);
        let is_own = |name: &String| {
            self.history.keys().any(|&id| self.account.catalog().name_of(id) == name)
        };
        let is_on_own = match grant {
            SetUp::Grants(names) => names.iter().any(is_own),
            _ => *grant == SetUp::AccountGrant,
        };
        match self.mode {
            CheckMode::Deployment => is_own_role && is_on_own,
            CheckMode::Standalone => true,
            CheckMode::Editor => is_own_role,
        }
    }

    fn assume(&mut self, step: Step<'a>, kind: &str, name: &Name) {
        self.caveats.push((step, format!("Assumed to exist: {kind} {name}.")));
    }

    fn stand_in_for(
        &mut self,
        step: Step<'a>,
        statement: &Parsed<Statement>,
        error: &Diagnostic,
        name: &Name,
    ) -> Result<()> {
        let namespace = self.account.user().namespace();
        let parts = namespace_read(self.account.user(), statement).in_full(name);
        let is_here = parts == namespace.in_full(name)
            || backfilled_columns(&self.account, name, statement).is_some();
        let name = &if is_here { name.clone() } else { Name { parts, ..*name } };
        if self
            .account
            .catalog()
            .lookup(ObjectKind::Table, name, &namespace, Some(SessionId::USER))
            .is_ok()
        {
            return Err(error.clone());
        }
        let lent =
            [namespace, self.original.user().namespace()].into_iter().find_map(|namespace| {
                let query = lagline_syntax::parse_query(&format!("SELECT * FROM {name}")).ok()?;
                let original = (self.mode == CheckMode::Editor).then_some(self.original)?;
                let query = Query::bind(&query, &Scope::new(original.user()), &namespace).ok()?;
                Some(query.columns().to_vec())
            });
        let is_lent = lent.is_some();
        let columns = match lent {
            Some(columns) => columns,
            None => self.guess(name, statement)?,
        };
        let id = self.account.create_empty_table(SessionId::USER, name, &columns)?;
        self.uncertain.insert(name.last().into());

        let mut found = Some(Found::of_error(step, "statement_fails", error));
        if self.missing_is_an_error(name) {
            self.found.extend(found.take());
        } else if !self.unbuilt.contains(name.last()) {
            self.assume(step, "table", name);
        }
        let too_early = found.filter(|_| !self.unbuilt.contains(name.last()));
        self.stand_ins.insert(id, StandIn { is_lent, too_early });
        Ok(())
    }

    fn guess(&mut self, name: &Name, statement: &Parsed<Statement>) -> Result<Vec<Column>> {
        let (account, catalog) = (&self.account, self.account.catalog());
        let schema = catalog.parent_for(ObjectKind::Table, name, &account.user().namespace())?;
        let schema = schema.and_then(|id| catalog.get(id));
        let Path { database, name: schema, .. } =
            schema.map(|it| catalog.path(it)).unwrap_or_default();
        let path = Path { database, schema, name: name.last().into() };
        let used = backfilled_columns(account, name, statement)
            .unwrap_or_else(|| columns_used(account.user(), name, statement));
        let known = self.guesses.get(&path).cloned().unwrap_or_default();
        let mut columns: Vec<_> = known.iter().map(|(name, ty)| Column::new(name, *ty)).collect();
        columns
            .extend(used.into_iter().filter(|it| known.iter().all(|(name, _)| *name != it.name)));
        if columns.is_empty() {
            columns.push(Column::new("unknown", Type::TEXT));
        }
        Ok(columns)
    }

    /// Notes, for the next pass, the columns that a failed statement wanted of assumed tables.
    pub(super) fn learn_from(&mut self, statement: &Parsed<Statement>) {
        let (catalog, namespace) =
            (self.account.catalog(), namespace_read(self.account.user(), statement));
        let mut names: Vec<_> = mentions(statement.text()).collect();
        sort::by(&mut names, |a, b| a.parts.cmp(&b.parts));
        names.dedup_by(|a, b| a.parts == b.parts);
        let open = names.iter().filter_map(|name| {
            let object =
                catalog.lookup(ObjectKind::Table, name, &namespace, Some(SessionId::USER)).ok()?;
            Some((name, object, self.assumed_behind(object)?))
        });
        let open: Vec<_> = open.take(MOST_DRAFTED).collect();

        let mut without = self.account.fork();
        open.iter().for_each(|(_, object, _)| _ = without.unpublish(object.id));
        let has = |object: &Object, column: &Column| {
            object.table().is_some_and(|table| table.position(&column.name).is_some())
        };
        let mut learned: Vec<(Path, Column)> = vec![];
        for &(name, object, assumed) in &open {
            for column in columns_used(without.user(), name, statement) {
                // A bare name in two tables would be ambiguous.
                let is_bare =
                    !names.iter().any(|it| it.parts.len() > 1 && it.last() == column.name);
                let is_taken = learned.iter().any(|(_, it)| it.name == column.name)
                    || open.iter().any(|(_, other, _)| has(other, &column));
                let is_news = match has(object, &column) {
                    true => object.id == assumed.id,
                    false => !(is_bare && is_taken),
                };
                learned.extend(is_news.then(|| (catalog.path(assumed), column)));
            }
        }
        for (path, Column { name, ty, .. }) in learned {
            let known = self.guesses.entry(path).or_default();
            match known.iter_mut().find(|(known, _)| *known == name) {
                // Text is only what is guessed for want of a clue.
                Some((_, known)) if *known == Type::TEXT || ty.is_semi_structured() => *known = ty,
                Some(_) => {}
                None => known.push((name, ty)),
            }
        }
    }

    /// The assumed table that `object` is, or whose columns it takes with a `*`.
    fn assumed_behind(&self, object: &Object) -> Option<&Object> {
        let is_assumed = |id: &ObjectId| self.stand_ins.get(id).is_some_and(|it| !it.is_lent);
        let roots = (is_assumed(&object.id) || has_wildcard(&object.text)).then_some(object.id);
        let mut inputs = with_inputs(self.account.catalog(), roots).into_iter().map(|node| node.id);
        self.account.catalog().get(inputs.find(is_assumed)?)
    }

    /// Takes away the stand-in, if there is one, for what `statement` is about to create.
    pub(super) fn make_way_for(&mut self, statement: &Parsed<Statement>) -> Option<ObjectId> {
        let Statement::Create(create) = &*statement.ast else { return None };
        let (name, namespace) =
            (self.account.user().name(&create.name).ok()?, self.account.user().namespace());
        let id = self
            .account
            .catalog()
            .lookup(create.kind, &name, &namespace, Some(SessionId::USER))
            .ok()?
            .id;
        let too_early = &mut self.stand_ins.get_mut(&id)?.too_early;
        let may_exist = create.kind == ObjectKind::Table && create.existing != Existing::Fail;
        if may_exist && create.existing == Existing::Replace && too_early.is_some() {
            return None;
        }
        if let Some(mut found) = too_early.take().filter(|_| !may_exist) {
            found.help = Some("The script creates it later. Put that statement first.".into());
            found.notice.fixes.clear();
            self.found.push(found);
        }
        self.uncertain.remove(name.last());
        self.account.unpublish(id).ok().map(|()| id)
    }

    /// What is defined on an assumption is no surer than that.
    pub(super) fn inherit_doubt(&mut self, step: Step, id: ObjectId) {
        if mentions(step.text).any(|name| self.uncertain.contains(name.last())) {
            self.uncertain.insert(self.account.catalog().name_of(id).into());
        }
    }
}

/// The kind and the name of what the error misses.
pub fn missing_object(error: &Diagnostic) -> Option<(Option<&str>, Name)> {
    let Cause::Missing { kind, name } = &error.cause else { return None };
    Some((kind.as_deref(), lagline_syntax::parse_name(name, Span::default()).ok()?))
}

/// Snowflake reports `s.NEXTVAL` without its sequence as it does an unknown column.
pub fn missing_sequence(statement: &Parsed<Statement>, error: &Diagnostic) -> Option<Name> {
    let span = error.span.filter(|_| error.cause == Cause::InvalidIdentifier)?;
    let mut name = mentions(statement.source.slice(span)).next()?;
    (name.parts.pop()? == "NEXTVAL" && !name.parts.is_empty()).then_some(name)
}
