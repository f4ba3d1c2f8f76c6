//! Asks for long work in slices, so that the page can show progress and Stop always answers.
//! Slicing never alters a run.

use lagline_display::format;
use lagline_views::{Job, LEFT_BEHIND, Notice, Outcome, Slice};

use super::{CommandResult, Failure, Session};
use crate::browser::time::real_time;
use crate::engine::{Slicer, calls};
use crate::state::{Action, Progress};

/// In real milliseconds. A slower frame slows the clock down rather than making it leap. Long work
/// is drawn this often.
pub const LONGEST_FRAME: f64 = 250.0;

/// Shows progress and a Stop button for as long as it lives.
pub struct Meter {
    session: Session,
    looked: f64,
}

impl Meter {
    /// False once the visitor has asked to stop.
    pub fn show(&self, label: String, done: i64, total: i64) -> bool {
        let goes_on = self.session.state().progress.is_some();
        if goes_on {
            let share = done as f64 / total.max(1) as f64;
            self.session.dispatch(Action::Progress(Some(Progress { label, share })));
        }
        goes_on
    }

    /// Draws the account as it is by now, unless that was done lately.
    pub async fn glance(&mut self) -> CommandResult {
        if real_time() - self.looked > LONGEST_FRAME {
            self.session.show_overview().await?;
            self.looked = real_time();
        }
        Ok(())
    }

    fn show_slice(&self, noun: &str, Slice { done, total, waiting, .. }: &Slice) -> bool {
        let (next, all) = (format::number((done + 1).into()), format::number((*total).into()));
        match waiting {
            Some(wait) => {
                let left = format::countdown(wait.until - wait.now);
                let label = format!("{noun} {next} of {all}: {left} to wait");
                self.show(label, wait.now - wait.from, wait.until - wait.from)
            }
            None => self.show(format!("{noun} {next} of {all}"), (*done).into(), (*total).into()),
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.session.stop_work();
    }
}

impl Session {
    /// Stops a jump, a script or a replay after the current slice.
    pub fn stop_work(&self) {
        if self.state().progress.is_some() {
            self.dispatch(Action::Progress(None));
        }
    }

    pub(super) fn meter(&self) -> Meter {
        self.dispatch(Action::Progress(Some(Progress::default())));
        Meter { session: self.clone(), looked: real_time() }
    }

    /// Gives the outcomes of the statements that ran, which are not all if the visitor stops it.
    pub(super) async fn run_in_slices(
        &self,
        before: String,
        script: String,
        keep_going: bool,
        max_rows: Option<u32>,
    ) -> CommandResult<Vec<Outcome>> {
        self.leave_the_past().await?;
        // Widgets may share an account, and so cannot leave a job unfinished between requests.
        if self.is_embedded() {
            let mut outcomes = self.engine().ask(calls::run(script, keep_going, max_rows)).await?;
            if let Some(last) = outcomes.last_mut().filter(|last| last.ok)
                && let Some(message) = self.engine().ask(calls::left_behind()).await?
            {
                let (rule, position) = (LEFT_BEHIND.into(), last.statement);
                last.notices.push(Notice { rule, message, position, fixes: vec![] });
            }
            return Ok(outcomes);
        }
        self.engine()
            .ask(calls::begin_job(Job::Run { script, keep_going, max_rows, before }))
            .await?;
        let mut meter = self.meter();
        let mut slicer = Slicer::new(self.engine());
        let mut outcomes = vec![];
        loop {
            let mut slice = slicer.continue_job().await?;
            outcomes.append(&mut slice.outcomes);
            if slice.finished {
                return Ok(outcomes);
            }
            if !meter.show_slice("Statement", &slice) {
                self.engine().ask(calls::stop_job()).await?;
                self.tell(stopped(&slice));
                return Ok(outcomes);
            }
            if slice.waiting.is_some() {
                meter.glance().await?;
            }
        }
    }

    pub(super) async fn open_in_slices(&self, saved: String) -> CommandResult {
        self.engine().ask(calls::begin_job(Job::Open { saved })).await?;
        let meter = self.meter();
        let mut slicer = Slicer::new(self.engine());
        let mut divergences = vec![];
        loop {
            let slice = slicer.continue_job().await?;
            divergences.extend(slice.divergences.iter().cloned());
            if slice.finished {
                break;
            }
            if !meter.show_slice("Opening, step", &slice) {
                self.engine().ask(calls::stop_job()).await?;
                return Err(Failure::Cancelled);
            }
        }
        if !divergences.is_empty() {
            self.dispatch(Action::Tell(crate::state::Banner::Diverged(divergences)));
        }
        Ok(())
    }
}

fn stopped(Slice { done, total, waiting, .. }: &Slice) -> String {
    let unrun = format::count((total - done).into(), "statement");
    match waiting {
        Some(wait) => {
            format!(
                "Stopped partway through a wait, at {}, with {unrun} unfinished.",
                format::time(wait.now)
            )
        }
        None => format!("Stopped, with {unrun} not run."),
    }
}
