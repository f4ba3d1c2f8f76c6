//! Runs one statement: hands it to its kind, moves the clock, and undoes it if it fails.

mod clone;
mod create;
mod data;
pub mod lifecycle;
mod set_up;
pub mod settings;
pub mod show;

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Kind, Notice, Result};
use lagline_query::{Dml, Query, Rows, Work};
use lagline_syntax::{
    Parsed,
    ast::{Access, Definition, FileCommand, Statement},
};

pub use self::data::refreshes_only;
use crate::{account::Account, clock::Millis, monitoring::Execution, result, scope::Scope, script};

/// Past results may hold this fraction of the memory limit, beside it.
const RESULTS_SHARE: u64 = 8;

impl Account {
    /// Runs the text of one statement, which may be a `->>` pipe of several.
    ///
    /// After an error of kind `limit` the account is exactly as it was.
    pub fn run(&mut self, text: &str, notices: &mut Vec<Notice>) -> Result<Rc<Rows>> {
        self.check_statement_size(text)?;
        let before = self.clone();
        let outcome = match lagline_syntax::parse(text, notices) {
            Ok(steps) => self.run_pipe(&steps),
            Err(error) => {
                let outcome = self.finish(before.now, Err(error));
                self.log_statement(text, None, before.now, outcome.as_ref().err());
                outcome
            }
        };
        notices.append(self.notices.get_mut());
        self.session.pipe.clear();
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Limit) {
            *self = before;
        }
        outcome
    }

    pub fn check_statement_size(&self, text: &str) -> Result<()> {
        check_size("statement", text, self.limits.statement_bytes)
    }

    pub fn check_script_size(&self, text: &str) -> Result<()> {
        check_size("script", text, self.limits.script_bytes)
    }

    fn run_pipe(&mut self, steps: &[Parsed<Statement>]) -> Result<Rc<Rows>> {
        for step in steps {
            let rows = self.run_step(step)?;
            self.session.pipe.push(rows);
        }
        self.session.pipe.pop().ok_or_else(|| Diagnostic::internal("a statement has no steps"))
    }

    /// Runs a statement in the user's session, and lets its time pass.
    pub fn run_step(&mut self, step: &Parsed<Statement>) -> Result<Rc<Rows>> {
        let started = self.now;
        let outcome = match script::is_compound(&step.ast) {
            true => self.run_compound(step),
            false => self.attempt_when_free(step).map_err(|error| self.with_set_up(error, step)),
        };
        let outcome = self.finish(started, outcome);
        self.log_statement(step.text(), Some(&step.ast), started, outcome.as_ref().err());
        outcome
    }

    pub fn attempt(&mut self, statement: &Parsed<Statement>) -> Result<Rows> {
        self.reclaim_memory()?;
        if is_ddl(&statement.ast) {
            self.commit_open_transaction()?;
            self.purge_expired();
        } else if let Some(open) = &mut self.session.transaction {
            open.writes.catch_up(&self.storage);
        }
        let mut before = self.clone();
        let outcome = self.execute(statement).and_then(|rows| {
            let mut graphs = self.session.graphs_to_resume.take().into_iter();
            if reads_rows(&statement.ast) {
                graphs.try_for_each(|top| self.resume_graph(top))?;
            }
            if self.storage.bytes() > before.storage.bytes() || self.session.transaction.is_some() {
                self.check_memory(0)?;
            }
            Ok(rows)
        });
        let outcome = match self.session.work.take().filter(|_| reads_rows(&statement.ast)) {
            Some(work) if outcome.is_ok() => self.run_on_warehouse(work, &mut before).and(outcome),
            _ => outcome,
        };
        // A manual refresh checks everything first, so what it leaves behind is only history.
        if outcome.is_err() && !matches!(*statement.ast, Statement::Refresh { .. }) {
            *self = before;
        } else if self.catalog.generation() != before.catalog.generation() {
            self.scheduler.disturb(self.now + 1);
        }
        if !reads_rows(&statement.ast) {
            self.session.wait.take();
        }
        outcome
    }

    /// Has the statement wait for its warehouse and take its time there. If it times out it is
    /// undone, so its time and its bill go into `before` too.
    fn run_on_warehouse(&mut self, work: Work, before: &mut Self) -> Result<()> {
        if self.session.task.is_some() {
            // A run places its own work, within its own time-out.
            self.session.work.set(Some(work));
            return Ok(());
        }
        let placement = self.submit_statement(work)?;
        let (execution, length) = (Some(Execution { work, placement }), placement.end - self.now);
        self.session.execution = execution;
        self.session.wait.update(|wait| wait.saturating_add(length));
        let Some(error) = placement.timeout() else { return Ok(()) };
        (before.compute, before.session.execution) = (self.compute.clone(), execution);
        before.session.wait.set(placement.end - before.now);
        Err(error)
    }

    /// Lets the statement's millisecond pass, and whatever it waits for.
    fn finish(&mut self, started: Millis, outcome: Result<Rows>) -> Result<Rc<Rows>> {
        let wait = self.session.wait.take();
        self.advance_to(self.now.saturating_add(wait.max(1)), None)?;
        let outcome = outcome.map(Rc::new);
        self.remember(started, outcome.as_ref().ok().cloned());
        outcome
    }

    /// Adds a statement that has ended to the session's past.
    pub fn remember(&mut self, started: Millis, result: Option<Rc<Rows>>) {
        let budget = self.limits.memory_bytes / RESULTS_SHARE;
        self.session.past.push(started, self.now, result, budget);
    }

    pub fn execute(&mut self, statement: &Parsed<Statement>) -> Result<Rows> {
        self.authorize(&statement.ast)?;
        match &*statement.ast {
            Statement::Query(query) => self.query(query),
            Statement::Files(command) => self.run_file_command(command),
            Statement::Dml(dml) => self.modify(dml),
            Statement::Truncate { table, if_exists } => self.truncate(table, *if_exists),
            Statement::Create(create) => {
                self.without_secondary_roles(create, |account| account.create(create, statement))
            }
            Statement::Alter(alter) => self.alter(alter, statement),
            Statement::Refresh { tables, if_exists, copy_session } => {
                self.refresh_manually(tables, *if_exists, *copy_session)
            }
            Statement::AlterSession(settings) => self.alter_session(settings),
            Statement::AlterAccount(settings) => self.alter_account(settings),
            Statement::Drop { object, if_exists, restrict } => {
                self.drop(object, *if_exists, *restrict)
            }
            Statement::Undrop(object) => self.undrop(object),
            Statement::Use { kind, name } => self.use_object(*kind, name),
            Statement::UseRole(name) => self.use_role(name),
            Statement::Access(access) => self.access(access),
            Statement::Show(show) => self.show(show),
            Statement::Describe(object) => self.describe(object),
            Statement::Comment { object, column, if_exists, text } => {
                self.comment(object, column.as_ref(), *if_exists, text)
            }
            Statement::Set { names, values } => self.set_variables(names, &self.query(values)?),
            Statement::Unset(names) => self.unset_variables(names),
            Statement::Begin => {
                self.begin();
                Ok(result::executed())
            }
            Statement::Commit => self.commit_open_transaction().map(|()| result::executed()),
            Statement::Rollback => {
                self.session.transaction = None;
                Ok(result::executed())
            }
            Statement::Call { procedure, query }
                if matches!(
                    procedure.last(),
                    "SYSTEM$SEND_EMAIL" | "SYSTEM$SEND_SNOWFLAKE_NOTIFICATION"
                ) =>
            {
                self.send(procedure, query)
            }
            Statement::Call { procedure, query } if procedure.last().starts_with("SYSTEM$") => {
                let mut rows = self.query(query)?;
                rows.columns.iter_mut().for_each(|column| column.name = procedure.last().into());
                Ok(rows)
            }
            Statement::Call { .. } | Statement::Script(_) => {
                Err(Diagnostic::not_simulated("a block or procedure here").at(statement.span))
            }
            Statement::Execute(execute) => self.execute_task(execute),
            Statement::Explain(explained) => self.explain(explained),
            Statement::ExplainChanges(explained) => self.explain_changes(explained),
        }
    }

    fn explain(&self, statement: &Parsed<Statement>) -> Result<Rows> {
        let (scope, namespace) = (Scope::of_session(self), self.namespace());
        let query = match &*statement.ast {
            Statement::Dml(dml) => return Dml::bind(dml, &scope, &namespace)?.explain(&scope),
            Statement::Query(query) => Some(query),
            Statement::Create(create) => match &create.definition {
                Definition::TableAs { query, .. } => Some(query),
                _ => None,
            },
            _ => None,
        };
        let unknown = || Diagnostic::not_simulated("EXPLAIN of this statement").at(statement.span);
        Query::bind(query.ok_or_else(unknown)?, &scope, &namespace)?.explain(&scope)
    }
}

fn check_size(what: &str, text: &str, limit: u64) -> Result<()> {
    if text.len() as u64 > limit {
        return Err(Diagnostic::limit(format!("A {what} is limited to {limit} bytes.")));
    }
    Ok(())
}

/// DDL commits the open transaction before it runs, even if it then fails.
fn is_ddl(statement: &Statement) -> bool {
    if let Statement::Access(access) = statement {
        return matches!(**access, Access::Grant(_) | Access::Revoke(_));
    }
    matches!(
        statement,
        Statement::Create(_)
            | Statement::Alter(_)
            | Statement::AlterAccount(_)
            | Statement::Drop { .. }
            | Statement::Undrop(_)
            | Statement::Comment { .. }
    )
}

/// Whether its queries are run, and not merely checked, so that a SYSTEM$WAIT in them counts.
fn reads_rows(statement: &Statement) -> bool {
    match statement {
        Statement::Create(create) => {
            matches!(create.definition, Definition::TableAs { .. } | Definition::FromArchive { .. })
        }
        Statement::Files(command) => {
            matches!(**command, FileCommand::Load(_) | FileCommand::Unload(_))
        }
        Statement::Query(_)
        | Statement::Dml(_)
        | Statement::Set { .. }
        | Statement::Call { .. } => true,
        _ => false,
    }
}
