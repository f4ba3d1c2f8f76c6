//! One plain statement, from its start until its work is done.
//!
//! It never moves the clock. Where it cannot go on it says what it waits for, and is polled again:
//! by the driver once that has moved the clock, or by a task's run when that is next woken.

use lagline_catalog::{Catalog, ObjectId};
use lagline_diagnostic::{Result, units};
use lagline_query::Rows;
use lagline_state::{
    State, StatementContext,
    context::leave_lost_role,
    purge::{discard, purge_expired, reclaim_memory},
    table_names::rename_stored_tables,
    transaction::commit_open_transaction,
};
use lagline_syntax::{
    Parsed, ast,
    ast::{Access, FileCommand, Statement},
};
use lagline_views::Millis;
use serde::{Deserialize, Serialize};

use crate::{
    access::authorize::authorize,
    executed::{AwaitedRound, Executed, RefreshRequest},
    locks::{blocking_table, check_no_deadlock, lock_deadline, locked_by_others, redefined_tables},
    objects::task::execute::report_round,
    refresh::queue::{Requester, cancel_refreshes, queue_refresh},
    statement::{apply_effects, execute, finish_refresh},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunningStatement {
    pub statement: Parsed<Statement>,
    pub started: Millis,
    phase: StatementPhase,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum StatementPhase {
    /// It has done no work yet.
    Ready,
    /// Waiting for another session's lock on this table or stream. No work is done yet.
    Blocked(ObjectId),
    /// It has asked for a refresh, which takes the next data timestamp that is free.
    Queueing(RefreshRequest),
    /// With the refresh's data timestamp.
    Refreshing(RefreshRequest, Millis),
    AwaitingRound(AwaitedRound),
}

pub enum Poll {
    Waiting(WaitingFor),
    /// What it did that takes time is left in the effects.
    Finished(Result<Rows>),
}

#[derive(Debug, Clone, Copy)]
pub enum WaitingFor {
    /// For a transaction to end, but no longer than until this time.
    Lock(Millis),
    NextMillisecond,
    /// For some refresh to end.
    Refresh,
    /// For some run of a task to go on.
    Task,
}

impl RunningStatement {
    /// DDL commits the open transaction first, even if it then waits or fails.
    pub fn begin(cx: &mut StatementContext, statement: &Parsed<Statement>) -> Result<Self> {
        cx.state.budget().spend(units::STATEMENT + statement.text().len() as u64)?;
        reclaim_memory(cx.state)?;
        leave_lost_role(cx);
        if is_ddl(&statement.ast) {
            commit_open_transaction(cx)?;
            purge_expired(cx.state);
        }
        Ok(Self {
            statement: statement.clone(),
            started: cx.state.now,
            phase: StatementPhase::Ready,
        })
    }

    pub fn poll(&mut self, cx: &mut StatementContext) -> Poll {
        cx.session.blocked_on = None;
        let waiting = match self.phase.clone() {
            StatementPhase::Blocked(table)
                if locked_by_others(cx.viewer()).any(|locked| locked == table) =>
            {
                self.wait_for_lock(cx, table)
            }
            StatementPhase::Ready | StatementPhase::Blocked(_) => self.start(cx),
            StatementPhase::Queueing(request) => Ok(self.queue(cx, request)),
            StatementPhase::Refreshing(request, data_timestamp) => {
                if request
                    .tables()
                    .iter()
                    .any(|&id| cx.state.scheduler.is_pending(id, data_timestamp))
                {
                    return Poll::Waiting(WaitingFor::Refresh);
                }
                // What it replaces may have been locked while it waited.
                if let Some(table) = blocking_table(cx.viewer(), &self.statement.ast) {
                    let waiting =
                        self.wait_for_lock(cx, table).inspect_err(|_| self.abandon(cx.state));
                    return waiting.unwrap_or_else(|error| Poll::Finished(Err(error)));
                }
                let finish = |cx: &mut StatementContext| {
                    finish_refresh(cx, &self.statement.ast, &request, data_timestamp)
                };
                let outcome = atomically(cx, finish);
                self.clean_up(cx.state, outcome.is_ok());
                Ok(Poll::Finished(outcome))
            }
            StatementPhase::AwaitingRound(round) if cx.state.agenda.is_under_way(round.root) => {
                Ok(Poll::Waiting(WaitingFor::Task))
            }
            StatementPhase::AwaitingRound(round) => {
                Ok(Poll::Finished(Ok(report_round(cx.state, cx.effects, &round))))
            }
        };
        waiting.unwrap_or_else(|error| Poll::Finished(Err(error)))
    }

    /// Gives the statement up, at whatever it is waiting for.
    pub fn abandon(&self, state: &mut State) {
        if let StatementPhase::Refreshing(RefreshRequest::Manual { tables, .. }, data_timestamp) =
            &self.phase
        {
            for &(id, _) in tables {
                if state.scheduler.is_pending(id, *data_timestamp) {
                    cancel_refreshes(state, id, "The statement that asked for the refresh ended.");
                }
            }
        }
        self.clean_up(state, false);
    }

    /// The dynamic table that it has built, and whose first refresh it has asked for.
    pub fn new_table(&self) -> Option<ObjectId> {
        match self.phase {
            StatementPhase::Queueing(RefreshRequest::First(id))
            | StatementPhase::Refreshing(RefreshRequest::First(id), _) => Some(id),
            _ => None,
        }
    }

    pub fn has_worked(&self) -> bool {
        !matches!(self.phase, StatementPhase::Ready | StatementPhase::Blocked(_))
    }

    pub fn has_refreshed(&self) -> bool {
        matches!(self.phase, StatementPhase::Refreshing(..))
    }

    fn start(&mut self, cx: &mut StatementContext) -> Result<Poll> {
        let statement = &*self.statement.ast;
        authorize(cx.viewer(), statement)?;
        if let Some(table) = blocking_table(cx.viewer(), statement) {
            self.phase = StatementPhase::Blocked(table);
            return self.wait_for_lock(cx, table);
        }
        let is_refreshing = |&id: &ObjectId| cx.state.scheduler.is_pending(id, self.started);
        if redefined_tables(cx.viewer(), statement).iter().any(is_refreshing) {
            return Ok(Poll::Waiting(WaitingFor::Refresh));
        }
        if let Some(open) = &mut cx.session.transaction {
            open.writes.catch_up(&cx.state.storage);
        }
        let progress = atomically(cx, |cx| {
            let progress = execute(cx, &self.statement)?;
            if !reads_rows(statement) {
                cx.effects.forget_reading();
            }
            Ok(progress)
        })?;
        Ok(match progress {
            Executed::Done(rows) => Poll::Finished(Ok(rows)),
            Executed::Refresh(request) => {
                lend_user(&mut cx.state.catalog, &request, cx.session.identity.user);
                self.phase = StatementPhase::Queueing(request);
                Poll::Waiting(WaitingFor::NextMillisecond)
            }
            Executed::Round(round) => {
                self.phase = StatementPhase::AwaitingRound(round);
                Poll::Waiting(WaitingFor::Task)
            }
        })
    }

    fn wait_for_lock(&self, cx: &mut StatementContext, table: ObjectId) -> Result<Poll> {
        check_no_deadlock(cx.viewer(), table)?;
        let (deadline, timeout) = lock_deadline(cx.viewer(), self.started);
        if cx.state.now >= deadline {
            return Err(timeout);
        }
        cx.session.blocked_on = Some(table);
        Ok(Poll::Waiting(WaitingFor::Lock(deadline)))
    }

    fn queue(&mut self, cx: &mut StatementContext, request: RefreshRequest) -> Poll {
        let timeouts = cx.viewer().timeouts();
        let copies_session = matches!(request, RefreshRequest::Manual { copy_session: true, .. });
        let warehouse = cx.viewer().current(cx.session.warehouse).filter(|_| copies_session);
        let requester = Requester { timeouts, warehouse: warehouse.as_deref() };
        if !queue_refresh(cx.state, &request.tables(), request.trigger(), requester) {
            return Poll::Waiting(WaitingFor::NextMillisecond);
        }
        // For ordering the tables again, which is not counted where it is done, being cached.
        cx.state.budget().charge(cx.state.scheduler.tracks.len() as u64 * units::IDLE_REFRESH);
        self.phase = StatementPhase::Refreshing(request, cx.state.now);
        self.poll(cx)
    }

    /// Takes back what was set up for a refresh: the lent user, and a new table that is not wanted.
    fn clean_up(&self, state: &mut State, has_succeeded: bool) {
        if let StatementPhase::Queueing(request) | StatementPhase::Refreshing(request, _) =
            &self.phase
        {
            lend_user(&mut state.catalog, request, None);
        }
        if let Some(id) = self.new_table().filter(|_| !has_succeeded) {
            cancel_refreshes(state, id, "The statement that was creating the dynamic table ended.");
            discard(state, id);
        }
    }
}

/// Does `work` and applies its effects. If either fails, nothing has changed.
pub fn atomically<T>(
    cx: &mut StatementContext,
    work: impl FnOnce(&mut StatementContext) -> Result<T>,
) -> Result<T> {
    let state = cx.state.clone();
    let session = cx.session.clone();
    let outcome = work(cx).and_then(|value| {
        apply_effects(cx)?;
        if cx.state.catalog.generation() != state.catalog.generation() {
            rename_stored_tables(cx.state, &state.catalog)?;
        }
        if cx.session.transaction.is_some() {
            // So that its uncommitted rows count.
            cx.state.put_session(cx.session.clone());
        }
        if cx.state.storage.bytes() > state.storage.bytes() || cx.session.transaction.is_some() {
            cx.state.check_memory(0)?;
        }
        Ok(value)
    });
    if outcome.is_err() {
        *cx.state = state;
        *cx.session = session;
        cx.effects.clear();
    } else if cx.state.catalog.generation() != state.catalog.generation() {
        cx.state.scheduler.disturb(cx.state.now + 1);
        // One may have been resumed, or given what it lacked.
        cx.state.wake_pipes();
    }
    outcome
}

/// During REFRESH .. COPY SESSION, the tables refresh as the session's user.
fn lend_user(catalog: &mut Catalog, request: &RefreshRequest, user: Option<ObjectId>) {
    let RefreshRequest::Manual { tables, copy_session: true } = request else { return };
    for &(id, _) in tables {
        if let Ok(object) = catalog.object_mut(id) {
            object.rights.lent_user = user;
        }
    }
}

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
            | Statement::Ignored(_)
            | Statement::Comment { .. }
    )
}

/// Whether its queries are run, and not merely checked.
fn reads_rows(statement: &Statement) -> bool {
    match statement {
        Statement::Create(create) => matches!(
            create.definition,
            ast::Definition::TableAs { .. } | ast::Definition::FromArchive { .. }
        ),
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
