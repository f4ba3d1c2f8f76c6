//! The account as its callers hold it: the entry points that change it, and its parts to look at.

pub mod glue;
mod outline;
mod parts;
mod saved;

use lagline_catalog::{Catalog, ObjectId, SessionId};
use lagline_diagnostic::{Limits, Result};
use lagline_state::{
    Effects, Session, State, StatementContext, context::in_session, purge::close_session,
    table_names::rename_stored_tables, wait::Wait,
};
use lagline_views::{Millis, RefreshTrigger};
use serde::{Deserialize, Serialize};

use crate::{
    access::principal::create_principals,
    driver::{Answer, Breakpoint, Driver, plain_wait::PlainWait},
    event_loop,
    objects::{
        container::create_playground, sample::create_sample_data,
        warehouse::create_default_warehouse,
    },
    refresh::queue::{check_effort_since, queue_refresh},
    stages,
    tasks::Runs,
};

/// A simulated Snowflake account. Cloning it costs the same at any size.
///
/// ```
/// use lagline_account::Account;
/// use lagline_catalog::SessionId;
///
/// let mut account = Account::new(0, 0, Default::default())?;
/// let other = account.open_session()?;
/// account.run(SessionId::USER, "CREATE TEMPORARY TABLE scratch (n INT)").rows?;
/// assert!(account.run(other, "SELECT * FROM scratch").rows.is_err());
/// # Ok::<(), lagline_diagnostic::Diagnostic>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Account {
    state: State,
    runs: Runs,
}

impl Account {
    /// With the system roles, a database, a warehouse, the sample data and the user's session.
    pub fn new(seed: u64, start: Millis, limits: Limits) -> Result<Self> {
        let mut state = State::new(seed, start, limits);
        let mut session = Session::of_user(0);
        let cx = &mut StatementContext {
            state: &mut state,
            session: &mut session,
            effects: &Effects::default(),
        };
        create_principals(cx.state)?;
        create_playground(cx)?;
        create_default_warehouse(cx)?;
        create_sample_data(cx.state)?;
        rename_stored_tables(cx.state, &Catalog::default())?;
        state.catalog.finish_creation();
        state.put_session(session);
        state.sessions_opened = 1;
        Ok(Self { state, runs: Runs::default() })
    }

    /// A clone to try things on. It starts without operator state, so that its refreshes do not use
    /// up the original's.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self { state: self.state.fork(), runs: self.runs.clone() }
    }

    /// Opens another session, in the database, schema and warehouse that are current in the user's.
    pub fn open_session(&mut self) -> Result<SessionId> {
        let &Session { database, schema, warehouse, .. } = self.state.session(SessionId::USER)?;
        let session =
            Session { database, schema, warehouse, ..Session::of_user(self.state.sessions_opened) };
        let id = session.id;
        self.state.sessions_opened += 1;
        self.state.put_session(session);
        Ok(id)
    }

    /// Rolls the session's transaction back, and drops its temporary objects. The user's session
    /// then starts afresh where it stood, as an account is never without it.
    pub fn close_session(&mut self, id: SessionId) {
        let old = self.state.sessions.get(&id).cloned();
        close_session(&mut self.state, id);
        if let Some(&Session { database, schema, warehouse, statements, .. }) =
            old.as_deref().filter(|_| id == SessionId::USER)
        {
            self.state.put_session(Session {
                database,
                schema,
                warehouse,
                statements,
                ..Session::of_user(0)
            });
        }
    }

    /// Runs the text of one statement, which may be a `->>` pipe of several, and moves the clock
    /// for as long as it takes.
    ///
    /// After an error of kind `limit` the account is exactly as it was.
    pub fn run(&mut self, session: SessionId, text: &str) -> Answer {
        self.driver(session).run(text)
    }

    /// The account as it is at `time` while that statement runs. It is only for looking at: the
    /// statement cannot go on. `None` if the statement has ended by then.
    pub fn during(mut self, session: SessionId, text: &str, time: Millis) -> Option<Self> {
        let mut driver = self.driver(session);
        driver.breakpoint = Some(Breakpoint { at: time, reached: None });
        driver.run(text);
        let (state, runs) = driver.breakpoint?.reached?;
        let mut account = Self { state, runs };
        account.advance_to(time, None).ok().map(|_| account)
    }

    /// Begins a statement that is nothing but a SYSTEM$WAIT, for a caller that moves the clock
    /// itself. `None`, with the account untouched, for any other statement.
    pub fn begin_wait(&mut self, session: SessionId, text: &str) -> Option<PlainWait> {
        PlainWait::begin(&mut self.state, session, text)
    }

    /// Ends such a statement, once the clock has reached its end.
    pub fn end_wait(&mut self, wait: PlainWait) -> Answer {
        wait.end(&mut self.state)
    }

    /// Moves the clock towards `to`, stopping after about `max_events`, and says whether it arrived.
    /// After an error the account is as it was.
    pub fn advance_to(&mut self, to: Millis, max_events: Option<u64>) -> Result<bool> {
        let before = self.clone();
        self.continue_wait(&before, to, max_events).inspect_err(|_| *self = before)
    }

    /// One slice of a move that began when the account was `before`. The slices together have the
    /// limits of one wait. After an error the caller must go back to `before`.
    pub fn continue_wait(
        &mut self,
        before: &Self,
        to: Millis,
        max_events: Option<u64>,
    ) -> Result<bool> {
        let state = &mut self.state;
        let wait = Wait { from: before.state.now, to };
        state.open_budget(wait.budget_since(&before.state, state));
        let arrived = event_loop::advance_to(state, &mut self.runs, to, max_events, Some(wait));
        state.work_done = before.state.work_done + state.close_budget();
        check_effort_since(state, before.state.scheduler.effort()).and(arrived)
    }

    /// Moves the clock to the next event and runs it. False if there is none.
    pub fn step(&mut self) -> bool {
        event_loop::step(&mut self.state, &mut self.runs, Millis::MAX)
    }

    /// Refreshes a dynamic table and all that is upstream, whoever owns them. Gives the data
    /// timestamp once the refresh has ended.
    pub fn refresh(&mut self, id: ObjectId) -> Result<Millis> {
        let timeouts = self.user().timeouts();
        self.advance_to(self.state.now + 1, None)?;
        while !queue_refresh(&mut self.state, &[id], RefreshTrigger::Manual, timeouts.into()) {
            self.advance_to(self.state.now + 1, None)?;
        }
        let data_timestamp = self.state.now;
        while self.state.scheduler.is_pending(id, data_timestamp) && self.step() {}
        Ok(data_timestamp)
    }

    /// Stands in for PUT. `stage` is written as in SQL, with or without its `@`.
    pub fn add_file(
        &mut self,
        session: SessionId,
        stage: &str,
        path: &str,
        bytes: &[u8],
    ) -> Result<()> {
        self.in_session(session, |cx| stages::add_file(cx, stage, path, bytes))
    }

    /// For `Glue::new`.
    pub fn glue_storage(&mut self) -> glue::GlueStorage<'_> {
        glue::GlueStorage(self)
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.state.limits = limits;
    }

    /// Forgets all operator state and traces. Nothing observable changes: they are made again.
    pub fn drop_caches(&self) {
        self.state.caches.take();
    }

    fn driver(&mut self, session: SessionId) -> Driver<'_> {
        Driver::new(&mut self.state, &mut self.runs, session)
    }

    fn in_session<T>(
        &mut self,
        session: SessionId,
        work: impl FnOnce(&mut StatementContext) -> Result<T>,
    ) -> Result<T> {
        in_session(&mut self.state, session, &Effects::default(), work).flatten()
    }
}
