//! Decides whether a statement failed by its own fault, or by the check's assumptions and limits.

use lagline_catalog::SessionId;
use lagline_diagnostic::{Cause, Diagnostic, Kind, Phase};
use lagline_syntax::{
    Name, Parsed,
    ast::{AlterAction, Key, ObjectKind, Statement},
    mentions, names_a_stage,
};
use lagline_views::CheckMode;

use crate::check::{
    pass::Pass,
    step::{Found, Step},
    surroundings::{missing_object, missing_sequence},
};

impl<'a> Pass<'a> {
    /// `statement` is `None` if it did not parse.
    pub(super) fn fail(
        &mut self,
        step: Step<'a>,
        statement: Option<&Parsed<Statement>>,
        error: &Diagnostic,
    ) {
        let names: Vec<_> = mentions(step.text).collect();

        // What misses something that was not simulated is judged as if anything else were missing.
        let kind = match error.kind {
            Kind::NotSimulated if !matches!(error.cause, Cause::Other | Cause::ModelFunction) => {
                Kind::Rejected
            }
            kind => kind,
        };
        match (kind, statement) {
            (Kind::Limit, Some(statement)) => {
                if let Statement::Create(create) = &*statement.ast
                    && self.account.create_without_rows(SessionId::USER, create).is_ok()
                {
                    return self
                        .leave_out(step, "It is too much work for a check, and was left empty.");
                }
                self.leave_out(step, "Not run: it is too much work for a check.");
            }
            (Kind::NotSimulated, _) if self.mode == CheckMode::Editor => {
                self.has_unknown_rows = true;
                self.found.push(Found::of_error(step, "statement_fails", error));
            }
            (Kind::Rejected, _) if error.cause == Cause::LagShorterThanInput => {
                self.found.push(Found::of_error(step, "lag_shorter_than_input", error));
            }
            (Kind::Rejected, _)
                if statement.is_none_or(|it| self.is_at_fault(it, &names, error)) =>
            {
                self.found.push(Found::of_error(step, "statement_fails", error));
            }
            _ => {
                statement.inspect(|statement| self.learn_from(statement));
                self.leave_out(step, format!("Not checked: {}", error.reason));
            }
        }
        if names.iter().any(|name| matches!(name.last(), "CREATE" | "ALTER")) {
            self.unbuilt.extend(names.iter().flat_map(|name| name.parts.clone()));
        }
    }

    fn is_at_fault(
        &self,
        statement: &Parsed<Statement>,
        names: &[Name],
        error: &Diagnostic,
    ) -> bool {
        let missing = missing_object(error).map(|(_, name)| name);
        if let Some(name) = missing.or_else(|| missing_sequence(statement, error)) {
            return self.missing_is_an_error(&name);
        }
        // Whether a warehouse is running depends on real time, and on others' work.
        if let Statement::Alter(alter) = &*statement.ast
            && alter.object.kind == ObjectKind::Warehouse
            && matches!(alter.action, AlterAction::Suspend | AlterAction::Resume { .. })
        {
            return false;
        }
        // Only the real account knows what was dropped before the script.
        if let Statement::Undrop(_) = &*statement.ast
            && self.mode != CheckMode::Standalone
            && !names.iter().any(|name| self.gone.contains(name.last()))
        {
            return false;
        }
        let blamed = error.span.map_or("", |span| statement.source.slice(span));
        if matches!(error.cause, Cause::UnknownFunction | Cause::UnknownProcedure) {
            // A name without a schema is taken for a misspelling, unless it is known to be more.
            return mentions(blamed).next().is_none_or(|name| match self.mode {
                CheckMode::Deployment if name.parts.len() == 1 => {
                    !self.unbuilt.contains(name.last())
                }
                _ => self.missing_is_an_error(&name),
            });
        }
        if let Cause::UnknownVariable(name) = &error.cause
            && self.mode == CheckMode::Editor
        {
            return !self.original.user().session.variables.contains_key(name);
        }
        if matches!(error.cause, Cause::NotIncremental | Cause::NonDeterministic)
            || is_in_header(statement, error)
        {
            return true;
        }
        if self.has_assumed_stage && names_a_stage(statement.text()) {
            return false;
        }
        let doubtful = || names.iter().filter(|name| self.uncertain.contains(name.last()));
        if error.cause == Cause::InvalidIdentifier {
            let is_lent = |name: &Name| {
                let object = self.account.user().relation_called(&name.to_string());
                object.is_ok_and(|it| self.stand_ins.get(&it.id).is_some_and(|it| it.is_lent))
            };
            // A lent table has the original's columns, but none of its METADATA$ columns.
            let is_metadata = mentions(blamed).any(|name| name.last().starts_with("METADATA$"));
            return doubtful().all(|name| is_lent(name) && !is_metadata);
        }
        let needs_time = error.cause == Cause::NotInitialized
            || names.iter().any(|name| matches!(name.last(), "AT" | "BEFORE"));
        let is_unsure = match needs_time {
            // The page's buttons move the clock without leaving a statement.
            true => self.has_unknown_rows || self.mode == CheckMode::Editor,
            false => self.has_unknown_rows && error.phase != Phase::Compilation,
        };
        !is_unsure && doubtful().next().is_none()
    }
}

/// Whether the error is about a new object's name or schedule, which no source's columns affect.
fn is_in_header(statement: &Parsed<Statement>, error: &Diagnostic) -> bool {
    let Statement::Create(create) = &*statement.ast else { return false };
    let properties = [Key::TargetLag, Key::Scheduler, Key::RefreshMode, Key::Schedule]
        .map(|it| create.properties.get(it));
    let mut spans = properties.into_iter().flatten().map(|it| it.span).chain([create.name.span()]);
    error.span.is_some_and(|blamed| spans.any(|span| span.to(blamed) == span))
}
