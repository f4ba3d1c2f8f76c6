//! Where Next and Previous lead: through one table's steps, then on through its pipeline.

use lagline_views::{NamedRefresh, Refresh, RefreshAction, RefreshState, Step, StepThrough};

use crate::state::RefreshKey;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stop {
    pub refresh: RefreshKey,
    /// Past the end means the last.
    pub step: usize,
}

impl Stop {
    pub fn first_of(refresh: &Refresh) -> Self {
        Self { refresh: refresh.into(), step: 0 }
    }

    pub fn last_of(refresh: &Refresh) -> Self {
        Self { refresh: refresh.into(), step: usize::MAX }
    }
}

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub trace: &'a StepThrough,
    pub index: usize,
    /// Passes over the other tables that had no data.
    pub skips_idle: bool,
}

pub fn is_idle(refresh: &Refresh) -> bool {
    refresh.state == RefreshState::Succeeded && refresh.action == RefreshAction::NoData
}

impl<'a> Route<'a> {
    pub fn new(trace: &'a StepThrough, position: usize, skips_idle: bool) -> Self {
        Self { trace, index: position.min(trace.steps.len().saturating_sub(1)), skips_idle }
    }

    pub fn step(self) -> Option<&'a Step> {
        self.trace.steps.get(self.index)
    }

    pub fn at(self, step: usize) -> Stop {
        Stop { refresh: (&self.trace.refresh).into(), step }
    }

    pub fn here(self) -> Stop {
        self.at(self.index)
    }

    pub fn is_current(self, table: &NamedRefresh) -> bool {
        table.refresh.table_id == self.trace.refresh.table_id
    }

    pub fn tables(self) -> impl DoubleEndedIterator<Item = &'a NamedRefresh> {
        let is_skipped = move |table: &NamedRefresh| self.skips_idle && is_idle(&table.refresh);
        self.trace.pipeline.iter().filter(move |table| self.is_current(table) || !is_skipped(table))
    }

    pub fn next(self) -> Option<Stop> {
        if self.index + 1 < self.trace.steps.len() {
            return Some(self.at(self.index + 1));
        }
        let next = self.tables().skip_while(|table| !self.is_current(table)).nth(1)?;
        Some(Stop::first_of(&next.refresh))
    }

    pub fn previous(self) -> Option<Stop> {
        if self.index > 0 {
            return Some(self.at(self.index - 1));
        }
        let previous = self.tables().rev().skip_while(|table| !self.is_current(table)).nth(1)?;
        Some(Stop::last_of(&previous.refresh))
    }
}

#[cfg(test)]
mod tests {
    use lagline_views::{NamedRefresh, Refresh, RefreshAction, Step, StepKind, StepThrough};

    use super::{Route, Stop};
    use crate::samples::refresh;

    /// Two steps of one of three tables, of which the middle one had no data.
    fn trace(current: usize) -> StepThrough {
        let actions = [RefreshAction::Incremental, RefreshAction::NoData, RefreshAction::Full];
        let table = |(table_id, action)| NamedRefresh {
            name: String::new(),
            refresh: Refresh { table_id, action, ..refresh(48, 49) },
        };
        let pipeline: Vec<_> = (0..).zip(actions).map(table).collect();
        let (title, sentence) = Default::default();
        let (sql, grids, note, since) = Default::default();
        let step = Step { kind: StepKind::Why, title, sentence, sql, grids, note, since };
        let (definition, previous, cause, effort, effort_in_full) = Default::default();
        let (refresh, steps) = (pipeline[current].refresh.clone(), vec![step; 2]);
        StepThrough {
            refresh,
            definition,
            steps,
            previous,
            pipeline,
            cause,
            effort,
            effort_in_full,
        }
    }

    fn place(stop: Option<Stop>) -> Option<(u32, usize)> {
        stop.map(|stop| (stop.refresh.table_id, stop.step))
    }

    #[test]
    fn next_runs_on_into_the_next_table_and_ends_with_the_last() {
        let (first, last) = (trace(0), trace(2));
        assert_eq!(place(Route::new(&first, 0, false).next()), Some((0, 1)));
        assert_eq!(place(Route::new(&first, 1, false).next()), Some((1, 0)));
        assert_eq!(place(Route::new(&last, usize::MAX, false).next()), None);
    }

    #[test]
    fn previous_goes_back_to_the_last_step_of_the_table_before() {
        assert_eq!(place(Route::new(&trace(2), 0, false).previous()), Some((1, usize::MAX)));
        assert_eq!(place(Route::new(&trace(0), 0, false).previous()), None);
    }

    #[test]
    fn tables_without_data_can_be_passed_over_but_the_current_one_stays() {
        assert_eq!(place(Route::new(&trace(0), 1, true).next()), Some((2, 0)));
        assert_eq!(Route::new(&trace(1), 0, true).tables().count(), 3);
    }
}
