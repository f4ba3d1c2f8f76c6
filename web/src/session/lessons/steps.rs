//! Runs a step's SQL, and restarts a step: when the learner asks, or when their account has strayed
//! so far that the step would not come out as its text says.

use std::rc::Rc;

use lagline_display::text;
use lagline_lesson::{Rehearsal, Step, Task, script};

use crate::engine::calls;
use crate::lesson::Card;
use crate::saved::Work;
use crate::session::{CommandResult, Session};
use crate::state::{Action, Activity, Banner, Pane};

/// What a starter leaves for the learner to fill in.
const BLANK: &str = "...";

/// Which of a step's SQL a button runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Run,
    Solution,
}

/// A lesson and its workspace, as they were before a restart.
struct Before {
    card: Rc<Card>,
    work: Work,
}

impl Before {
    fn has_own_sql(&self) -> bool {
        let lesson = &self.card.lesson;
        !text::begins_with(&lesson.script_before(lesson.steps.len()), &self.work.text)
    }
}

impl Session {
    /// Runs the step's SQL, or puts its starter in the editor.
    pub fn begin_step(&self) {
        let Some(card) = self.state().card() else { return };
        match card.step().and_then(|(step, _)| step.task.as_ref()) {
            Some(Task::Run(_)) => self.run_for_step(Wanted::Run),
            Some(Task::Write(starter)) => {
                self.dispatch(Action::ShowPane(Pane::Sql));
                self.editor().draft(&starter.text, BLANK);
                self.mark(card.attempt.step, |marks| marks.begun = true);
            }
            None => {}
        }
    }

    /// Runs the solution, after the step's own SQL if that has yet to run.
    pub fn solve_step(&self) {
        self.run_for_step(Wanted::Solution);
    }

    /// Rebuilds the account as the solutions leave it before `step`. It can be undone.
    pub fn restart_lesson(&self, step: usize) {
        self.interrupt();
        self.command(async move |session| {
            let Some(card) = session.state().card() else { return Ok(()) };
            session.dispatch(Action::Doing(Activity::Running));
            let before = Before { card, work: session.work() };
            let script = session.restart_at(&before, step, None).await?;
            let what = if step == 0 { "lesson" } else { "step" };
            session.offer_to_undo_restart(before, script, &format!("The {what} starts over."));
            Ok(())
        });
    }

    /// Gives the script that is now in the editor. The step's prediction is given `answer`. If the
    /// learner has written SQL of their own, the workspace as it was goes to the bin.
    async fn restart_at(
        &self,
        before: &Before,
        step: usize,
        answer: Option<usize>,
    ) -> CommandResult<String> {
        let mut card = Card::clone(&before.card);
        let script = card.lesson.script_before(step);
        self.set_work(&Work { text: script.clone(), ..before.work.clone() });
        if before.has_own_sql() {
            self.put_copy_in_bin("before a restart", before.work.clone()).await;
        }
        card.restart_at(step);
        card.attempt.marks.get_mut(step).into_iter().for_each(|marks| marks.answer = answer);
        self.rebuild(card).await?;
        Ok(script)
    }

    fn offer_to_undo_restart(&self, before: Before, script: String, sentence: &str) {
        let kept = if before.has_own_sql() {
            " Your SQL is in the bin, under All workspaces."
        } else {
            ""
        };
        self.on_undo(|session| session.undo_restart(before, script));
        self.dispatch(Action::Tell(Banner::Replaced(format!("{sentence}{kept}"))));
    }

    /// What has been typed into `script`, with which the lesson started over, is kept at the end.
    fn undo_restart(&self, Before { card, work }: Before, script: String) {
        self.interrupt();
        self.command(async move |session| {
            session.open_account(work.journal.clone()).await?;
            let now = session.work();
            session.set_work(&Work { dbt: now.dbt, ..work });
            if let Some(typed) = text::inserted(&script, &now.text) {
                session.append_to_script(typed.trim());
            }
            session.show_card(Card::clone(&card));
            session.checkpoint().await
        });
    }

    /// The step starts over first if that is what it takes for it to come out as its text says.
    fn run_for_step(&self, wanted: Wanted) {
        // Its button stays until the run has ended.
        let Some(card) = self.state().card().filter(|_| self.state().activity != Activity::Running)
        else {
            return;
        };
        self.dispatch(Action::Dismiss);
        self.dispatch(Action::Pause);
        self.dispatch(Action::Doing(Activity::Running));
        self.command(async move |session| {
            let (index, Some((step, marks))) = (card.attempt.step, card.step()) else {
                return Ok(());
            };
            session.leave_the_past().await?;
            let mut has_run = wanted == Wanted::Solution && marks.begun;
            let restart = session.needs_restart(&card, step, has_run).await?;
            if let Some(before) = &restart {
                session.restart_at(before, index, marks.answer).await?;
                has_run = false;
            }
            let sql = match wanted {
                Wanted::Run => script(step.to_run()),
                Wanted::Solution => script(step.to_solve(has_run)),
            };
            session.remove_blank_starter(step);
            let run = session.write_and_execute(&sql).await?;
            let (succeeded, written) = (run.failures() == 0, run.script.to_string());
            session.finish(run).await?;
            session.mark(index, |marks| marks.begun |= succeeded);
            if let Some(before) = restart {
                let sentence =
                    "Your account no longer fitted this step, so the step started over first.";
                session.offer_to_undo_restart(before, written, sentence);
            }
            Ok(())
        });
    }

    /// Gives the work to set aside if the step would go wrong in this account, and right in one that
    /// is rebuilt. A lesson that is itself at fault must not cost the learner their account.
    async fn needs_restart(
        &self,
        card: &Rc<Card>,
        step: &Step,
        has_run: bool,
    ) -> CommandResult<Option<Before>> {
        if self.rehearses_well("", step, has_run).await? {
            return Ok(None);
        }
        self.checkpoint().await?;
        let work = self.work();
        self.empty_account().await?;
        let earlier = card.lesson.script_before(card.attempt.step);
        let would_help = self.rehearses_well(&earlier, step, false).await;
        if matches!(would_help, Ok(true)) {
            // The learner may have typed meanwhile.
            let work = Work { text: self.work().text, ..work };
            return Ok(Some(Before { card: card.clone(), work }));
        }
        self.open_account(work.journal).await?;
        would_help.map(|_| None)
    }

    /// On a copy of the account, after the script `earlier`.
    async fn rehearses_well(
        &self,
        earlier: &str,
        step: &Step,
        has_run: bool,
    ) -> CommandResult<bool> {
        for rehearsal in Rehearsal::all(step, has_run) {
            let peek = calls::peek(format!("{earlier}\n{}", rehearsal.script));
            if !rehearsal.went_well(&self.engine().ask(peek).await?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A starter that was never filled in would stay in the script as an error.
    fn remove_blank_starter(&self, step: &Step) {
        let work = self.work();
        if let Some(Task::Write(starter)) = &step.task
            && starter.text.contains(BLANK)
            && let Some(rest) = work.text.trim_end().strip_suffix(&starter.text)
        {
            self.set_work(&Work { text: rest.trim_end().into(), ..work });
        }
    }
}
