//! What the editor's check learns from the user's account. The check itself starts from a fresh
//! one, because a script in the editor may have run in whole, in part or not at all.

use std::collections::BTreeSet;

use lagline_account::Account;
use lagline_catalog::{Object, SessionId, graph::with_inputs};
use lagline_syntax::{Document, Parsed, ast::Statement, mentions};

use lagline_views::CheckMode;

use crate::check::{
    changes::Change,
    pass::Pass,
    step::{Found, Step},
};

/// The names in those DROP and ALTER statements that have run. The account no longer shows these
/// objects as the script found them.
pub fn names_changed(account: &Account, scripts: &[Document]) -> BTreeSet<String> {
    let changes = scripts.iter().flat_map(Document::statements).filter(|piece| {
        mentions(piece.text).next().is_some_and(|verb| matches!(verb.last(), "DROP" | "ALTER"))
            && account.queries().successes(piece.text) > 0
    });
    let names = changes.filter_map(|piece| {
        let parsed = lagline_syntax::parse(piece.text, &mut vec![]).ok()?;
        let object = match &*parsed.first()?.ast {
            Statement::Drop { object, .. } => object,
            Statement::Alter(alter) => &alter.object,
            _ => return None,
        };
        Some(account.user().name(&object.name).ok()?.last().to_owned())
    });
    names.collect()
}

impl<'a> Pass<'a> {
    /// Whether it ran without an error, on an object that the script has changed since.
    pub(super) fn has_had_its_turn(&self, step: Step) -> bool {
        mentions(step.text).any(|name| self.changed.contains(name.last()))
            && self.original.queries().successes(step.text) > 0
    }

    /// Whether a dynamic table that only the account has reads it.
    pub(super) fn has_consumer_outside(&self, object: &Object) -> bool {
        let (own, real) = (self.account.catalog(), self.original.catalog());
        let is_outside = |consumer: &Object| {
            !self.gone.contains(&*consumer.name)
                && !own.relation(&real.path(consumer)).is_some_and(is_dynamic)
        };
        self.mode == CheckMode::Editor
            && real.consumers(&own.path(object)).any(|(consumer, _)| is_outside(consumer))
    }

    /// What the script's definitions would do to the dynamic tables that only the account has.
    pub(super) fn harm_outside(&self, steps: &[(Step<'a>, Parsed<Statement>)]) -> Vec<Found<'a>> {
        let (own, real) = (self.account.catalog(), self.original.catalog());
        let (twins, outsiders): (Vec<_>, Vec<_>) = (real.dynamic_tables().map(|(it, _)| it))
            .partition(|it| own.relation(&real.path(it)).is_some_and(is_dynamic));
        if outsiders.is_empty() {
            return vec![];
        }
        let mut account = self.original.fork();
        account.set_limits(self.account.limits());
        // What the script makes for itself alone has been judged already.
        let needed = with_inputs(real, outsiders.iter().map(|it| it.id));
        let needed: BTreeSet<_> = needed.into_iter().map(|node| node.id).collect();
        for twin in twins.into_iter().filter(|it| !needed.contains(&it.id)) {
            _ = account.unpublish(twin.id);
        }

        let mut found = vec![];
        for (step, statement) in steps {
            let before = account.clone();
            let answer = account.run_without_first_refresh(SessionId::USER, step.text);
            if answer.rows.is_ok() {
                let change = Change::new(*step, statement, &before, &account);
                found.extend(change.harm_to_readers(&answer.notices, &BTreeSet::new()));
            }
        }
        let is_news = |new: &Found| {
            let is_same = |old: &Found| {
                (old.step.offset, old.notice.rule) == (new.step.offset, new.notice.rule)
            };
            (new.holds)(&account) && !self.found.iter().any(is_same)
        };
        found.into_iter().filter(is_news).map(|it| it.if_finally(|_| true)).collect()
    }
}

/// Whether it changes a definition, or where names are looked up.
pub fn shapes_the_catalog(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Create(_)
            | Statement::Alter(_)
            | Statement::Drop { .. }
            | Statement::Undrop(_)
            | Statement::Use { .. }
            | Statement::UseRole(_)
    )
}

fn is_dynamic(object: &Object) -> bool {
    object.dynamic_table().is_some()
}
