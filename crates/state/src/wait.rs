//! One wait or move of the clock, and the work that it may do, however it is sliced.

use lagline_catalog::clock::DAY;
use lagline_diagnostic::{Result, WorkBudget};
use lagline_views::Millis;

use crate::state::State;

/// A wait may use so many times the limit on work, on top of the limit itself.
const MOST_EARNED: u128 = 9;

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub from: Millis,
    pub to: Millis,
}

impl Wait {
    /// Extends the budget by what the time that has passed earns.
    ///
    /// It is earned evenly over the wait's length, and at most one limit a day. So months of a
    /// pipeline can finish, while a wait that has no hope of that stops about as soon as a statement.
    pub fn earn(self, state: &State) -> Result<()> {
        let budget = state.budget();
        budget.check().map(|()| budget.extend(self.earned(state)))
    }

    /// The budget as earlier slices have left it, in going from `before` to `state`.
    pub fn budget_since(self, before: &State, state: &State) -> WorkBudget {
        let budget = WorkBudget::new(state.limits.work);
        budget.charge(state.work_done.saturating_sub(before.work_done));
        budget.extend(self.earned(state));
        budget
    }

    fn earned(self, state: &State) -> u64 {
        let passed = u128::from(state.now.abs_diff(self.from));
        let length = u128::from(self.to.abs_diff(self.from));
        let time_per_limit = (length / MOST_EARNED).max(DAY as u128);
        let earned = u128::from(state.limits.work) * passed / time_per_limit;
        earned.try_into().unwrap_or(u64::MAX)
    }
}
