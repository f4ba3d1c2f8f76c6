//! Picks out of a new version of a script the statements that a deployment of it would send.

use std::collections::{BTreeMap, BTreeSet};

use lagline_syntax::{Parsed, Piece, ast::Statement};

use crate::account::Account;

/// Tells the statements that have run from those that have not.
pub struct Precedents<'a> {
    /// How often each text has run without failing, less the times it has been asked about.
    runs: BTreeMap<&'a str, usize>,
    script: BTreeSet<&'a str>,
}

impl<'a> Precedents<'a> {
    pub fn new(account: &'a Account, script: &[Piece<'a>]) -> Self {
        let mut runs = BTreeMap::new();
        for text in account.session.log.succeeded() {
            *runs.entry(text).or_default() += 1;
        }
        Self { runs, script: script.iter().map(|piece| piece.text).collect() }
    }

    /// Whether `text` can be left out. `account` has run the statements before it that could not.
    pub fn cover(&mut self, account: &Account, text: &str) -> bool {
        let steps = lagline_syntax::parse(text, &mut vec![]);
        steps.is_ok_and(|steps| steps.iter().all(|step| self.cover_step(account, step)))
    }

    fn cover_step(&mut self, account: &Account, step: &Parsed<Statement>) -> bool {
        let has_run =
            self.runs.get_mut(step.text()).filter(|runs| **runs > 0).map(|runs| *runs -= 1);
        has_run.is_some()
            && match &*step.ast {
                // A definition that has been replaced since by another is news again.
                Statement::Create(create) => account
                    .require_named(create.kind, &create.name)
                    .map_or(true, |object| self.script.contains(&*object.text)),
                statement => !sets_the_scene(statement),
            }
    }
}

/// The statements after such a one depend on it, so it is sent every time.
fn sets_the_scene(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Use { .. }
            | Statement::UseRole(_)
            | Statement::Set { .. }
            | Statement::Unset(_)
            | Statement::AlterSession(_)
            | Statement::Begin
            | Statement::Commit
            | Statement::Rollback
    )
}
