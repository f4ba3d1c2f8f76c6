//! One run of a task or alert: a session of its own, in which each event runs one statement.
//!
//! As in the user's session, a statement takes effect at once and then lets its time pass.

use std::{mem, rc::Rc};

use lagline_compute::{Job, Placement, Service, Size, Timeouts};
use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_query::{Datum, Rows, Runtime, Work};
use lagline_syntax::{Parsed, ast::Statement};
use lagline_value::{Type, Value};
use lagline_views::RefreshTrigger;

use crate::{
    account::Account,
    catalog::{ObjectId, Shelf, missing},
    clock::{Millis, SECOND},
    scope::Scope,
    script::{Script, Turn},
    session::{Past, QueryId, Session},
    tasks::{
        TaskContext,
        agenda::Event,
        locks,
        record::{Member, Record, State},
        round::Round,
    },
    travel::converted,
};

/// So many steps of a script count as one event against the limit on a wait.
const STEPS_PER_EVENT: u64 = 10;

#[derive(Debug, Clone)]
pub struct Run {
    pub record: Record,
    pub session: Session,
    script: Script,
    /// The script is an alert's condition.
    is_testing: bool,
    next: Next,
    deadline: Millis,
}

/// What a run does when it is next woken.
#[derive(Debug, Clone)]
enum Next {
    Begin,
    Proceed,
    /// Try again a statement that met a lock.
    Retry(Parsed<Statement>),
    /// Queue a manual refresh, or with its data timestamp see whether it has ended.
    Refresh(Parsed<Statement>, Vec<(ObjectId, Span)>, Option<Millis>),
    Fail(Diagnostic),
}

enum Progress {
    Until(Millis, Next),
    Ended(State),
}

impl Account {
    pub(super) fn begin_run(&mut self, record: Record, round: &Round) {
        let (member, root) = (record.member.clone(), &round.occasion.root);
        let last_success = self.agenda.standing(root.id).last_success;
        let context = TaskContext::new(&record, last_success, round.return_values(&member));
        let run = Run {
            session: self.session_for(&member, context),
            script: Script::new(member.task.condition.as_ref().unwrap_or(&member.task.body)),
            is_testing: member.task.is_alert(),
            next: Next::Begin,
            deadline: self.now + member.task.options.timeout(&root.task.options),
            record: Record { state: State::Executing, ..record },
        };
        self.agenda.runs.insert(member.id, Rc::new(run));
        self.agenda.set(Event::Proceed(member.id), Some(self.now));
    }

    fn session_for(&mut self, member: &Member, context: TaskContext) -> Session {
        Session {
            database: member.schema.and_then(|schema| self.catalog.get(schema)?.parent),
            schema: member.schema,
            warehouse: self.warehouse_of(member).ok().flatten(),
            past: Past::of_run(self.agenda.next_serial()),
            task: Some(context),
            ..Session::default()
        }
    }

    /// `None` if it is serverless.
    fn warehouse_of(&self, member: &Member) -> Result<Option<ObjectId>> {
        let find = |name: &Rc<str>| {
            let warehouse = self.catalog.child(None, Shelf::Warehouse, name);
            warehouse.map(|object| object.id).ok_or_else(|| missing("Warehouse", name))
        };
        member.task.options.warehouse.as_ref().map(find).transpose()
    }

    /// Does `work` with `session` in place of the user's, who sees none of its notices.
    fn within<T>(&mut self, session: &mut Session, work: impl FnOnce(&mut Self) -> T) -> T {
        let notices = self.notices.take();
        self.agenda.held_by_user = locks::held(&self.session).collect();
        mem::swap(&mut self.session.log, &mut session.log);
        mem::swap(&mut self.session, session);
        let outcome = work(self);
        mem::swap(&mut self.session, session);
        mem::swap(&mut self.session.log, &mut session.log);
        self.agenda.held_by_user.clear();
        self.notices.replace(notices);
        outcome
    }

    /// Whether a triggered task has reason to run. An error is one: the run will report it.
    pub(super) fn might_run(&mut self, root: &Member) -> bool {
        let mut session = self.session_for(root, TaskContext::default());
        self.within(&mut session, |account| account.should_run(root).unwrap_or(true))
    }

    /// Takes on the task's identity, and tests its WHEN.
    fn should_run(&mut self, member: &Member) -> Result<bool> {
        self.session.identity = self.task_identity(member.id)?;
        let Some(when) = &member.task.when else { return Ok(true) };
        let result = self.query(when)?;
        let (Some(row), Some(column)) = (result.rows.first(), result.columns.first()) else {
            return Ok(false);
        };
        let datum = Datum { value: row[0].clone(), ty: column.ty };
        let value = converted(&datum, Type::Boolean, Scope::of_session(self).context())?;
        Ok(matches!(value, Value::Bool(true)))
    }

    pub(super) fn proceed_with_run(&mut self, id: ObjectId) {
        let Some(mut run) = self.agenda.runs.remove(&id).map(Rc::unwrap_or_clone) else { return };
        let (mut session, steps) = (mem::take(&mut run.session), run.script.steps);
        let progress = self.within(&mut session, |account| run.advance(account));
        self.scheduler.task_effort += run.script.steps.saturating_sub(steps) / STEPS_PER_EVENT;
        let (state, error) = match progress {
            Ok(Progress::Until(time, next)) => {
                self.agenda.set(Event::Proceed(id), Some(time.min(run.deadline)));
                self.agenda.runs.insert(id, Rc::new(Run { session, next, ..run }));
                return;
            }
            Ok(Progress::Ended(state)) => (state, None),
            Err(error) if run.is_testing => (State::ConditionFailed, Some(error)),
            Err(error) => (State::Failed, Some(error)),
        };
        let return_value = session.task.and_then(|context| context.return_value.into_inner());
        self.conclude_run(Record {
            state,
            error,
            return_value,
            ended: Some(self.now),
            ..run.record
        });
    }
}

impl Run {
    fn advance(&mut self, account: &mut Account) -> Result<Progress> {
        match mem::replace(&mut self.next, Next::Proceed) {
            Next::Begin => self.begin(account),
            Next::Fail(error) => Err(error),
            _ if account.now >= self.deadline => Err(self.timed_out()),
            Next::Proceed => self.proceed(account),
            Next::Retry(statement) => self.run(statement, account),
            Next::Refresh(statement, tables, at) => {
                Ok(self.refresh(statement, tables, at, account))
            }
        }
    }

    fn begin(&mut self, account: &mut Account) -> Result<Progress> {
        let member = self.record.member.clone();
        if member.task.when.is_some() {
            account.compute.check_for_changes(account.now);
        }
        if !account.should_run(&member)? {
            return Ok(Progress::Ended(State::Skipped));
        }
        let placement = self.place(Job::refresh(Work::default(), 1), account)?;
        self.record.started = Some(placement.start);
        self.record.query_id = Some(QueryId::Statement(account.session.past.next_number()));
        Ok(Progress::Until(placement.end, placement.timeout().map_or(Next::Proceed, Next::Fail)))
    }

    fn proceed(&mut self, account: &mut Account) -> Result<Progress> {
        match self.script.proceed(account) {
            Turn::Run(statement) => self.run(statement, account),
            Turn::Done(result) => match (result?.rows.is_empty(), self.is_testing) {
                (_, false) => Ok(Progress::Ended(State::Succeeded)),
                (true, true) => Ok(Progress::Ended(State::Skipped)),
                (false, true) => {
                    (self.script, self.is_testing) =
                        (Script::new(&self.record.member.task.body), false);
                    Ok(Progress::Until(account.now, Next::Proceed))
                }
            },
        }
    }

    fn run(&mut self, statement: Parsed<Statement>, account: &mut Account) -> Result<Progress> {
        let before = account.clone();
        let Some(outcome) = account.attempt_if_free(&statement) else {
            return Ok(Progress::Until(account.now + locks::RETRY, Next::Retry(statement)));
        };
        let context = account.session.task.as_mut();
        if let Some(tables) = context.and_then(|context| context.refreshing.take()) {
            return Ok(Progress::Until(account.now + 1, Next::Refresh(statement, tables, None)));
        }
        let (work, wait) = (account.session.work.take(), account.session.wait.take());
        let mut end = account.now + 1;
        if work.is_some() || wait > 0 {
            let work = work.unwrap_or_default();
            let placed =
                self.place(Job::statement(work, account.data_scale()).waiting(wait), account);
            let overrun = match &placed {
                Ok(placement) if placement.end > self.deadline => Some(self.timed_out()),
                Ok(placement) => placement.timeout(),
                Err(error) => Some(error.clone()),
            };
            end = placed.map_or(end, |placement| placement.end);
            if let Some(error) = overrun {
                // It is undone but billed. One that has moved the clock is past undoing.
                if account.now == before.now {
                    *account = Account { compute: account.compute.clone(), ..before };
                }
                return Ok(Progress::Until(end, Next::Fail(error)));
            }
        }
        self.complete(&statement, outcome, account);
        Ok(Progress::Until(end, Next::Proceed))
    }

    fn complete(
        &mut self,
        statement: &Parsed<Statement>,
        outcome: Result<Rows>,
        account: &mut Account,
    ) {
        let outcome = outcome.map(Rc::new);
        account.remember(account.now, outcome.as_ref().ok().cloned());
        account.log_statement(
            statement.text(),
            Some(&statement.ast),
            account.now,
            outcome.as_ref().err(),
        );
        self.script.receive(account, &statement.ast, outcome);
    }

    /// ALTER DYNAMIC TABLE .. REFRESH, which the run sleeps through.
    fn refresh(
        &mut self,
        statement: Parsed<Statement>,
        tables: Vec<(ObjectId, Span)>,
        mut data_timestamp: Option<Millis>,
        account: &mut Account,
    ) -> Progress {
        let (ids, now): (Vec<_>, _) = (tables.iter().map(|&(id, _)| id).collect(), account.now);
        if data_timestamp.is_none() && account.queue_refresh(&ids, RefreshTrigger::Manual) {
            data_timestamp = Some(now);
        }
        let wake = match data_timestamp {
            Some(at) if !ids.iter().any(|&id| account.scheduler.is_pending(id, at)) => {
                self.complete(&statement, account.report_refresh(&tables, at), account);
                return Progress::Until(now, Next::Proceed);
            }
            Some(_) => account.scheduler.next_ending().map_or(now + SECOND, |(time, _)| time),
            None => now + 1,
        };
        Progress::Until(wake, Next::Refresh(statement, tables, data_timestamp))
    }

    /// Sends a job to the task's warehouse, or to serverless compute, for no longer than is left.
    fn place(&self, job: Job, account: &mut Account) -> Result<Placement> {
        let (member, now) = (&self.record.member, account.now);
        let left = (self.deadline - now).max(0) / SECOND + 1;
        let timeouts = account.session_timeouts();
        let statement =
            timeouts.statement.filter(|&seconds| seconds > 0).map_or(left, |s| s.min(left));
        let job =
            job.of(member.id.handle()).within(Timeouts { statement: Some(statement), ..timeouts });
        if let Some(warehouse) = account.warehouse_of(member)? {
            return account.compute.submit(warehouse.handle(), now, &job);
        }
        let options = &member.task.options;
        let has_history =
            account.agenda.standing(self.record.occasion.root.id).last_success.is_some();
        let (service, size) = match (member.task.is_alert(), has_history) {
            (true, _) => (Service::Alert, job.serverless_size()),
            (false, true) => (Service::Task, job.serverless_size()),
            (false, false) => (Service::Task, options.initial_size.unwrap_or(Size::MEDIUM)),
        };
        let size = size.max(options.smallest_size.unwrap_or(size));
        let size = size.min(options.largest_size.unwrap_or(size));
        let entity = account.entity(account.catalog.object(member.id)?);
        Ok(account.compute.run_serverless(service, entity, Some(size), now, &job))
    }

    fn timed_out(&self) -> Diagnostic {
        let seconds = (self.deadline - self.record.scheduled) / SECOND;
        Diagnostic::rejected(format!(
            "Statement reached its statement or warehouse timeout of {seconds} second(s) and was \
             canceled."
        ))
        .code("000630")
    }
}
