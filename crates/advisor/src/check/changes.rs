//! The rules that compare the account before and after one statement.

use std::{collections::BTreeSet, rc::Rc};

use lagline_account::{Account, bind_definition, check_lag, thawing};
use lagline_catalog::{
    Catalog, NameGroup, NameKey, Object, ObjectId, Path, SessionId, clock,
    dynamic_table::{self, RefreshMode, Subject},
    spoken,
};
use lagline_diagnostic::{Edit, Fix, Notice, Span};
use lagline_syntax::{
    Parsed,
    ast::{self, AlterAction, Create, Definition, Existing, Key, Property, Settings, Statement},
};

use crate::check::step::{Found, Step};

/// A statement that ran.
pub struct Change<'a, 'b> {
    pub step: Step<'a>,
    statement: &'b Parsed<Statement>,
    pub before: &'b Account,
    pub after: &'b Account,
    /// What had the statement's name before it.
    pub old: Option<&'b Object>,
    /// What it created or altered.
    pub subject: Option<ObjectId>,
}

/// The property that a CREATE or an ALTER .. SET gives.
pub fn property(statement: &Parsed<Statement>, key: Key) -> Option<&Property> {
    match &*statement.ast {
        Statement::Create(create) => create.properties.get(key),
        Statement::Alter(alter) => match &alter.action {
            AlterAction::Settings(Settings::Set(properties)) => properties.get(key),
            _ => None,
        },
        _ => None,
    }
}

impl<'a, 'b> Change<'a, 'b> {
    pub fn new(
        step: Step<'a>,
        statement: &'b Parsed<Statement>,
        before: &'b Account,
        after: &'b Account,
    ) -> Self {
        let created = |account: &'b Account, create: &Create| {
            let name = before.user().name(&create.name).ok()?;
            let parent =
                before.catalog().parent_for(create.kind, &name, &before.user().namespace()).ok()?;
            account.user().taken_by(create, parent, &name)
        };
        let (old, subject) = match &*statement.ast {
            Statement::Create(create) => {
                let (old, new) = (created(before, create), created(after, create));
                (old, new.filter(|_| old.is_none() || create.existing != Existing::Keep))
            }
            Statement::Alter(alter) => {
                let old = before.user().locate_named(&alter.object).ok();
                (old, old)
            }
            Statement::Drop { object, .. } => (before.user().locate_named(object).ok(), None),
            _ => (None, None),
        };
        Self { step, statement, before, after, old, subject: subject.map(|object| object.id) }
    }

    /// The name of what it dropped or renamed.
    pub fn name_given_up(&self) -> Option<String> {
        let old = self.old?;
        self.after.catalog().find(&NameKey::of(old)).is_none().then(|| old.name.to_string())
    }

    /// `notices` are those that it gave.
    pub fn findings(&self, notices: &[Notice], uncertain: &BTreeSet<String>) -> Vec<Found<'a>> {
        let own = self.object().map(|new| [self.grants_lost(new), self.region_shrunk(new)]);
        let own = own.into_iter().flatten().chain([self.own_parameter()]).flatten();
        self.harm_to_readers(notices, uncertain).chain(own).collect()
    }

    /// The findings about the dynamic tables that read its object.
    pub fn harm_to_readers(
        &self,
        notices: &[Notice],
        uncertain: &BTreeSet<String>,
    ) -> impl Iterator<Item = Found<'a>> {
        let replaced = self.object().and_then(|new| {
            let swapped = self.old.and_then(|old| self.after.catalog().find(&NameKey::of(old)));
            let swapped = swapped.filter(|other| other.id != new.id);
            self.source_replaced(new).or_else(|| self.source_replaced(swapped?))
        });
        let outgrown = self.object().and_then(|new| self.lag_outgrown(new));
        let broken = self.input_removed(notices).or_else(|| self.input_broken(uncertain));
        [replaced, outgrown, broken].into_iter().flatten()
    }

    /// What it created or altered, as that is now.
    fn object(&self) -> Option<&'b Object> {
        self.after.catalog().get(self.subject?)
    }

    fn create(&self) -> Option<&'b Create> {
        if let Statement::Create(create) = &*self.statement.ast { Some(create) } else { None }
    }

    /// Its tokens, a bracketed group counting as one.
    fn tokens(&self) -> impl Iterator<Item = Span> {
        let Parsed { source, span, .. } = self.statement;
        source.after(span.start).take_while(|token| token.end <= span.end)
    }

    /// From the verb to the object's name.
    pub fn head(&self) -> Span {
        let name = match &*self.statement.ast {
            Statement::Create(create) => create.name.span(),
            Statement::Alter(alter) => alter.object.name.span(),
            _ => self.statement.span,
        };
        Span::new(self.statement.span.start, name.end)
    }

    fn source_replaced(&self, new: &Object) -> Option<Found<'a>> {
        let path = self.after.catalog().path(new);
        let is_new_here = self.before.catalog().relation(&path).is_none_or(|old| old.id != new.id);
        if NameGroup::of(new.kind()) != NameGroup::Relation || new.session.is_some() || !is_new_here
        {
            return None;
        }
        // A FULL table recomputes everything anyway.
        let mut consumers = consumers(self.before.catalog(), path);
        consumers.retain(|it| it.dynamic_table().is_some_and(|it| it.mode != RefreshMode::Full));
        let first = consumers.first()?;
        let effect = match first.dynamic_table()?.mode {
            RefreshMode::CustomIncremental => "refreshes fail until it is replaced too",
            _ => "next refresh rebuilds it from scratch",
        };
        let (source, consumer) = (spoken(&new.name), spoken(&first.name));
        let message = format!("This replaces {source} under {consumer}, whose {effect}.");
        let mut notice = Notice::new("source_replaced", message).at(self.head());
        notice.fixes.extend(self.change_in_place(new).filter(|fix| self.is_accepted(fix)));
        let ids: Vec<_> = consumers.iter().map(|consumer| consumer.id).collect();
        let survive = move |last: &Account| ids.iter().any(|&id| last.catalog().live(id).is_some());
        Some(Found::new(self.step, notice).if_finally(survive))
    }

    /// The same change, made without replacing the object.
    fn change_in_place(&self, new: &Object) -> Option<Fix> {
        let (create, old) = (self.create()?, self.old.filter(|old| old.kind() == new.kind())?);
        let written = |name: &ast::ObjectName| self.statement.source.slice(name.span());
        let (name, whole) = (written(&create.name), self.statement.span);
        let or_alter = Edit::replace(self.tokens().nth(2)?, "ALTER");
        let columns = |object: &Object| object.table().map(|table| table.query_columns());
        let overwrite = |span, query: &str| {
            let sql = format!("INSERT OVERWRITE INTO {name} {query}");
            ("Use INSERT OVERWRITE", vec![Edit::replace(span, sql)])
        };
        let (title, edits) = match &create.definition {
            Definition::DynamicTable { .. } | Definition::View { .. } => {
                ("Use CREATE OR ALTER", vec![or_alter])
            }
            Definition::Table { .. } => {
                let truncate = self.step.followed_by(&format!("TRUNCATE TABLE {name}"));
                ("Use CREATE OR ALTER, then TRUNCATE", vec![or_alter, truncate])
            }
            _ if columns(old)?
                .iter()
                .map(|it| &it.name)
                .ne(columns(new)?.iter().map(|it| &it.name)) =>
            {
                return None;
            }
            Definition::TableAs { query, .. } => {
                overwrite(Span::new(whole.start, query.span.start), "")
            }
            Definition::Clone { source, .. } if source.travel.is_none() => {
                overwrite(whole, &format!("SELECT * FROM {}", written(&source.name)))
            }
            Definition::TableLike(_) => {
                ("Use TRUNCATE", vec![Edit::replace(whole, format!("TRUNCATE TABLE {name}"))])
            }
            _ => return None,
        };
        Some(Fix::new(title, edits))
    }

    /// Whether the statement would run with a fix's first edit. Any other adds a statement.
    fn is_accepted(&self, fix: &Fix) -> bool {
        fix.edits.first().is_some_and(|Edit { span, text }| {
            let mut sql = self.step.text.to_owned();
            sql.replace_range(span.range(), text);
            self.before.fork().run(SessionId::USER, &sql).rows.is_ok()
        })
    }

    fn input_removed(&self, notices: &[Notice]) -> Option<Found<'a>> {
        let notice = notices.iter().find(|notice| notice.rule == "input_removed")?.clone();
        let path = self.before.catalog().path(self.old?);
        let notice = notice.fix("Remove this statement", self.step.removal());
        Some(Found::new(self.step, notice).if_finally(move |last| {
            last.catalog().relation(&path).is_none()
                && last.catalog().consumers(&path).next().is_some()
        }))
    }

    fn grants_lost(&self, new: &Object) -> Option<Found<'a>> {
        let old = self.old.filter(|old| old.id != new.id && old.kind() == new.kind())?;
        let kept = self.after.catalog().privileges_on(new.id);
        let lost = self.before.catalog().privileges_on(old.id).into_iter();
        let lost = lost.filter(|grant| !kept.contains(grant));
        let lost: Vec<_> = lost.map(|(privilege, role)| (privilege, role.to_owned())).collect();
        let (privilege, role) = lost.first()?;

        // Each kind takes the clause in a place of its own, and some not at all.
        let (source, whole) = (&self.statement.source, self.statement.span);
        let bodies = self.tokens().filter(|&token| source.is(token, &["AS", "ON", "RETURNS"]));
        let places = bodies.filter_map(|token| Some(source.before(token.start)?.end));
        let place = places.take(3).chain([whole.end, self.head().end]).find(|&place| {
            let (head, tail) = source.text().split_at(place);
            let parsed = lagline_syntax::parse(&format!("{head} COPY GRANTS{tail}"), &mut vec![]);
            parsed.is_ok_and(|pipe| pipe.iter().any(|it| property(it, Key::CopyGrants).is_some()))
        })?;
        let others = match lost.len() - 1 {
            0 => String::new(),
            1 => ", and 1 other grant goes too".into(),
            count => format!(", and {count} other grants go too"),
        };
        let (name, role) = (spoken(&new.name), spoken(role));
        let message = format!("Replacing {name} takes {privilege} on it from {role}{others}.");
        let notice = Notice::new("replace_without_copy_grants", message).at(self.head());
        let notice = notice.fix("Add COPY GRANTS", Edit::insert(place, " COPY GRANTS"));
        let key = NameKey::of(new);
        Some(Found::new(self.step, notice).if_finally(move |last| {
            last.catalog().find(&key).is_some_and(|object| {
                let held = last.catalog().privileges_on(object.id);
                lost.iter().any(|(privilege, role)| !held.contains(&(*privilege, role)))
            })
        }))
    }

    fn region_shrunk(&self, new: &Object) -> Option<Found<'a>> {
        let (old, table) = (self.old?, new.dynamic_table()?);
        let frozen = old.dynamic_table()?.definition.frozen.as_ref()?;
        let (predicate, stated) =
            (frozen.predicate.text(), property(self.statement, Key::FrozenWhere));
        if old.id == new.id {
            thawing(self.before.state(), old.id, table.region.as_deref()).ok()??;
        } else if let Some(region) = &table.region {
            // A replacement's columns may be others, so the old predicate is bound to those.
            let frozen = Some(frozen.clone());
            let definition =
                &Rc::new(dynamic_table::Definition { frozen, ..(*table.definition).clone() });
            let subject = Subject { id: new.id, path: &self.after.catalog().path(new), definition };
            let former = bind_definition(self.after.state(), subject).ok()?.region?;
            stated.filter(|_| !region.covers(&former, &definition.context(self.after.now())))?;
        }
        let clause = format!("FROZEN WHERE ({predicate})");
        let (what, span, edit) = match (stated, self.create()) {
            (Some(new), _) => {
                ("no longer covers all of", new.span, Edit::replace(new.span, &clause))
            }
            (None, Some(create)) => {
                let first = create.properties.iter().find(|it| it.span.start > self.head().end)?;
                ("is gone, and was", self.head(), Edit::insert(first.span.start, clause + " "))
            }
            (None, None) => ("is gone, and was", self.statement.span, self.step.removal()),
        };
        let message = format!("The frozen region of {} {what} {predicate}.", spoken(&new.name));
        let notice = Notice::new("frozen_region_shrunk", message).at(span);
        Some(Found::new(self.step, notice.fix("Keep the region as it was", edit)))
    }

    /// A lag is checked against the table's inputs when it is set, but not against its consumers.
    fn lag_outgrown(&self, new: &Object) -> Option<Found<'a>> {
        let stated = property(self.statement, Key::TargetLag)?;
        let (own, path) = (new.dynamic_table()?.fixed_lag()?, self.after.catalog().path(new));
        let consumers = self.after.catalog().consumers(&path).filter(|(_, read)| !read.boundary);
        let lags = consumers.filter_map(|(it, _)| Some((it.dynamic_table()?.fixed_lag()?, it)));
        let (lag, consumer) = lags.min_by_key(|&(lag, _)| lag).filter(|&(lag, _)| lag < own)?;
        let (id, lag) = (consumer.id, clock::describe(lag));
        let (consumer, name) = (spoken(&consumer.name), spoken(&new.name));
        let message = format!("{consumer} reads {name}, and has a shorter lag of {lag}.");
        let notice = Notice::new("lag_shorter_than_input", message).at(stated.span);
        let edit = Edit::replace(stated.value_span, format!("'{lag}'"));
        Some(Found::new(self.step, notice.fix(format!("Use {lag}"), edit)).if_finally(
            move |last| {
                last.catalog().live(id).is_some()
                    && check_lag(last.catalog(), id, Span::default()).is_err()
            },
        ))
    }

    fn own_parameter(&self) -> Option<Found<'a>> {
        let Statement::AlterAccount(Settings::Set(properties)) = &*self.statement.ast else {
            return None;
        };
        let scale = properties.get(Key::LaglineDataScale)?;
        let message = "Only Lagline has the parameter LAGLINE_DATA_SCALE.";
        let edit = match properties.iter().count() {
            1 => self.step.removal(),
            _ => Edit::replace(self.statement.source.extend(scale.span, |next| next == ","), ""),
        };
        let notice = Notice::new("not_portable", message).at(scale.span);
        Some(Found::new(self.step, notice.fix("Remove it", edit)))
    }
}

/// The dynamic tables that read `path`, directly or through views.
pub fn consumers(catalog: &Catalog, path: Path) -> Vec<&Object> {
    let (mut found, mut seen, mut pending) = (vec![], BTreeSet::new(), vec![path]);
    while let Some(path) = pending.pop() {
        let readers: Vec<_> = catalog.readers(&path).map(|(reader, _)| reader.id).collect();
        for reader in
            readers.into_iter().filter(|&id| seen.insert(id)).filter_map(|id| catalog.get(id))
        {
            match reader.dynamic_table() {
                Some(_) => found.push(reader),
                None => pending.push(catalog.path(reader)),
            }
        }
    }
    found
}
