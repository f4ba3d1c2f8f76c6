//! SUSPEND and RESUME, suspension after failures, and how both spread downstream.

use lagline_diagnostic::{Notice, Result, Span};

use crate::{account::Account, catalog::ObjectId, refresh::scheduler::FAILURES_TO_SUSPEND};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Suspension {
    pub cause: Cause,
    /// The cause is that of a table upstream.
    pub inherited: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    User,
    Errors,
    Cloned,
}

impl Suspension {
    pub const fn own(cause: Cause) -> Self {
        Self { cause, inherited: false }
    }

    pub fn code(self) -> String {
        let code = match self.cause {
            Cause::User => "USER_SUSPENDED",
            Cause::Errors => "SUSPENDED_DUE_TO_ERRORS",
            Cause::Cloned => "CLONED_AUTO_SUSPENDED",
        };
        format!("{}{code}", if self.inherited { "UPSTREAM_" } else { "" })
    }

    pub fn message(self) -> String {
        let subject = if self.inherited { "A dynamic table upstream of it" } else { "It" };
        match self.cause {
            Cause::User => format!("{subject} was suspended by a user."),
            Cause::Errors => format!(
                "{subject} was suspended after {FAILURES_TO_SUSPEND} failed refreshes in a row."
            ),
            Cause::Cloned => format!("{subject} is a clone, and clones start suspended."),
        }
    }
}

impl Account {
    pub fn suspend(&mut self, id: ObjectId) -> Result<()> {
        self.set_suspension(id, Some(Suspension::own(Cause::User)))?;
        self.spread_suspension()
    }

    pub fn resume(&mut self, id: ObjectId, span: Span) -> Result<()> {
        if self.catalog.dynamic(id)?.suspension.is_some_and(|suspension| !suspension.inherited) {
            self.set_suspension(id, None)?;
        }
        if let Some(track) = self.scheduler.track_mut(id) {
            track.failures = 0;
        }
        self.spread_suspension()?;
        if let Some(suspension) = self.catalog.dynamic(id)?.suspension {
            let message =
                format!("This table stays suspended. {} Resume that one.", suspension.message());
            self.notify(Notice::new("upstream_suspended", message).at(span));
        }
        Ok(())
    }

    pub fn suspend_after_failures(&mut self, id: ObjectId) -> Result<()> {
        if self.catalog.dynamic(id)?.suspension.is_none_or(|suspension| suspension.inherited) {
            self.set_suspension(id, Some(Suspension::own(Cause::Errors)))?;
        }
        self.spread_suspension()
    }

    /// Suspends whatever waits for a suspended table, and resumes whatever no longer does.
    pub fn spread_suspension(&mut self) -> Result<()> {
        if !self.scheduler.has_suspended {
            return Ok(());
        }
        for node in &self.graph().nodes {
            if self
                .catalog
                .dynamic(node.id)?
                .suspension
                .is_none_or(|suspension| suspension.inherited)
            {
                let upstream =
                    node.upstream.iter().find_map(|&id| self.catalog.dynamic_table(id)?.suspension);
                self.set_suspension(
                    node.id,
                    upstream.map(|s| Suspension { inherited: true, ..s }),
                )?;
            }
        }
        Ok(())
    }

    fn set_suspension(&mut self, id: ObjectId, suspension: Option<Suspension>) -> Result<()> {
        if self.catalog.dynamic(id)?.suspension == suspension {
            return Ok(());
        }
        let table = self.catalog.dynamic_mut(id)?;
        table.suspension = suspension;
        if suspension.is_none() {
            table.last_resumed = Some(self.now);
            return self.revise(id, &["RESUME"]);
        }
        table.last_suspended = Some(self.now);
        self.scheduler.has_suspended = true;
        self.revise(id, &["SUSPEND"])
    }
}
