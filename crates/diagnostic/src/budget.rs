//! The one count of work that covers a statement or wait, with all that it sets off.
//!
//! Invariant: work is counted, never timed, and no cache shows in it. So a script runs out at the
//! same point on every machine.

use std::{cell::Cell, rc::Rc};

use crate::{Diagnostic, Limits, Result};

/// What each kind of work counts for. A unit is about a nanosecond of the published WebAssembly.
///
/// Functions give their own pace, in the registry.
pub mod units {
    /// A node of an expression, on one row.
    pub const NODE: u64 = 20;
    /// A row that leaves an operator, or that one tries.
    pub const ROW: u64 = 35;
    /// On top of that, a row of an operator that sorts or groups.
    pub const ARRANGED_ROW: u64 = 300;
    /// A row that a join indexes, or a value that an aggregate keeps.
    pub const INDEXED_ROW: u64 = 150;
    /// A row that is written to a table, or worked out from its log.
    pub const STORED_ROW: u64 = 200;
    /// A byte of text that is compared under a collation.
    pub const COLLATED_BYTE: u64 = 60;
    /// A byte of text that is written for a file or a report.
    pub const FORMATTED_BYTE: u64 = 30;
    /// A byte of the rows that are read from a file, or made for a report.
    pub const REPORTED_BYTE: u64 = 3;
    /// A byte of a constant that a plan keeps. It is dear, as the memory limit does not see it.
    pub const FOLDED_BYTE: u64 = 5;
    pub const PARSED_BYTE: u64 = 200;
    pub const BOUND_NODE: u64 = 1_000;
    /// A node of a view, CTE or alias that is used once more.
    pub const COPIED_NODE: u64 = 200;
    /// An object or file that is passed in a search or a list.
    pub const VISIT: u64 = 150;
    pub const NEW_OBJECT: u64 = 20_000;
    /// Going through a history, for a system view or table function.
    pub const HISTORY: u64 = 200_000;
    pub const SCRIPT_STEP: u64 = 10_000;
    pub const STATEMENT: u64 = 60_000;
    pub const TASK_EVENT: u64 = 30_000;
    /// Queueing, planning and recording a refresh that does work.
    pub const REFRESH: u64 = 15_000;
    pub const IDLE_REFRESH: u64 = 1_500;
}

/// Clones share the count, so what a failed statement has used stays used when it is undone.
#[derive(Debug, Clone)]
pub struct WorkBudget(Rc<Count>);

#[derive(Debug)]
struct Count {
    limit: u64,
    /// The limit, or what a long wait has raised it to.
    ceiling: Cell<u64>,
    spent: Cell<u64>,
}

impl WorkBudget {
    pub fn new(limit: u64) -> Self {
        Self(Rc::new(Count { limit, ceiling: Cell::new(limit), spent: Cell::new(0) }))
    }

    pub fn spent(&self) -> u64 {
        self.0.spent.get()
    }

    /// Counts work where nothing can fail. The next [`check`](Self::check) will.
    #[inline]
    pub fn charge(&self, units: u64) {
        self.0.spent.update(|spent| spent.saturating_add(units));
    }

    /// Once this has failed it always does, so an error that is swallowed comes up again.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.spent.get() > self.0.ceiling.get() { Err(self.exhausted()) } else { Ok(()) }
    }

    #[inline]
    pub fn spend(&self, units: u64) -> Result<()> {
        self.charge(units);
        self.check()
    }

    /// Allows `extra` units beyond the limit, but never more than the limit from here on.
    pub fn extend(&self, extra: u64) {
        let ceiling = self.0.limit.saturating_add(extra.min(self.spent()));
        self.0.ceiling.update(|old| old.max(ceiling));
    }

    /// For filling a cache, which must not show.
    pub fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        self.apart(u64::MAX, work)
    }

    /// For work that must not fail for what was spent before it. It has the limit to itself.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        self.apart(self.0.limit, work)
    }

    fn apart<T>(&self, ceiling: u64, work: impl FnOnce() -> T) -> T {
        let spent = self.0.spent.take();
        let ceiling = self.0.ceiling.replace(ceiling);
        let outcome = work();
        self.0.spent.set(spent);
        self.0.ceiling.set(ceiling);
        outcome
    }

    #[cold]
    fn exhausted(&self) -> Diagnostic {
        Diagnostic::limit(format!(
            "This needs more than {} units of work, the limit for one statement or wait with its \
             loops, tasks and refreshes.",
            self.0.limit
        ))
        .help(
            "Look for a loop or a task that never ends, work on fewer or shorter values, or wait \
             in shorter stretches. To allow more, pass --max-work to the command, or set \
             limits.work in JavaScript.",
        )
    }
}

impl Default for WorkBudget {
    fn default() -> Self {
        Self::new(Limits::default().work)
    }
}

#[cfg(test)]
mod tests {
    use super::WorkBudget;

    #[test]
    fn what_has_run_out_stays_so() {
        let budget = WorkBudget::new(10);
        assert!(budget.spend(10).is_ok());
        assert!(budget.clone().spend(1).is_err());
        assert!(budget.check().is_err());
    }

    #[test]
    fn an_extension_never_leaves_more_than_the_limit_at_once() {
        let budget = WorkBudget::new(10);
        budget.charge(7);
        budget.extend(100);
        assert!(budget.spend(10).is_ok());
        assert!(budget.spend(1).is_err());
    }

    #[test]
    fn uncounted_work_neither_fails_nor_shows() {
        let budget = WorkBudget::new(10);
        assert!(budget.uncounted(|| budget.spend(1000)).is_ok());
        assert!(budget.aside(|| budget.spend(11)).is_err());
        assert_eq!(budget.spent(), 0);
        assert!(budget.spend(11).is_err());
    }
}
