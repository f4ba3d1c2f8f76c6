//! Opens lessons, checks their goals and stores their progress.
//!
//! Invariant: a lesson has a workspace of its own, and its card shows only while that one is open.

mod steps;

use std::cell::Cell;
use std::rc::Rc;

use lagline_display::text;
use lagline_lesson::{Goal, MAX_BYTES, Place, View, is_linked_as, is_slug};
use lagline_views::{Report, Severity};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::File;

use super::{CommandResult, Failure, Session};
use crate::browser::fetch;
use crate::engine::calls;
use crate::lesson::{Card, Marks, Source};
use crate::saved::{Handle, Load, SaveState, Work, lesson_progress, save_lesson_progress};
use crate::state::{Action, Pane, Tab};

impl Session {
    /// Opens a lesson of the course by its slug, or any other by its address.
    pub fn open_lesson(&self, name: &str) {
        if !is_slug(name) {
            self.tell("Fetching the lesson…".into());
        }
        self.open_when_read(fetch_lesson(name.into()));
    }

    pub fn open_lesson_file(&self, file: File) {
        self.open_when_read(read_lesson(file));
    }

    /// As [`open_lesson`](Self::open_lesson), on a page that has nothing else open yet.
    pub(super) fn start_with_lesson(&self, name: String) {
        self.switch(None, async |session, previous| match fetch_lesson(name).await {
            Ok(card) => session.enter_lesson(card).await,
            Err(why) => session.go_back(previous).await.and(Err(Failure::Refused(refusal(&why)))),
        });
    }

    /// Shows the lesson that the open workspace belongs to, if there is one.
    pub fn recall_lesson(&self) {
        let state = self.state();
        if state.card().is_none()
            && let Some(card) = stored_card(&state.workspace.id)
        {
            self.dispatch(Action::Lesson(Some(card)));
        }
    }

    /// Forgets any progress in a workspace's lesson that this tab made but did not save.
    pub(super) fn reload_lesson(&self, workspace: &str) {
        if self.state().lesson.as_ref().is_some_and(|card| card.attempt.workspace == workspace) {
            self.dispatch(Action::Lesson(stored_card(workspace)));
        }
    }

    pub fn close_lesson(&self) {
        self.change_card(|card| card.attempt.closed = true);
    }

    pub fn turn_to_step(&self, step: usize) {
        self.change_card(|card| card.attempt.step = step.min(card.lesson.steps.len()));
    }

    pub fn predict(&self, step: usize, answer: Option<usize>) {
        self.mark(step, |marks| marks.answer = answer);
    }

    /// It waits its turn, so that it never sees half of a command or another workspace's account.
    /// `waiting` is cleared when that turn comes.
    pub fn check_goal(&self, waiting: Rc<Cell<bool>>) {
        self.command(async move |session| {
            waiting.set(false);
            let state = session.state();
            if state.clock.present.is_none()
                && let Some(card) = state.card()
                && let Some(goal) = card.open_goal()
                && let Ok(outcomes) = session.read(calls::peek(goal.query.text.clone())).await
                && Goal::is_met(&outcomes)
            {
                session.dispatch(Action::Pause);
                // A reload must not find the goal met in an account from before it was.
                session.checkpoint().await?;
                session.mark(card.attempt.step, |marks| marks.met = true);
            }
            Ok(())
        });
    }

    /// Follows a link in a lesson.
    pub fn look_at(&self, place: &Place) {
        let (view, table) = match place {
            Place::Results => return self.dispatch(Action::ShowPane(Pane::Results)),
            Place::Graph => return self.dispatch(Action::ShowPane(Pane::Graph)),
            Place::Timeline => return self.dispatch(Action::ShowPane(Pane::Time)),
            Place::Table(view, table) => (view, table),
        };
        let graph = self.state().graph.clone();
        let Some(node) = graph.nodes.iter().find(|node| is_linked_as(node, table)) else {
            return self.tell(format!("There is no {table} yet."));
        };
        self.dispatch(Action::Select(node.id));
        self.dispatch(match (view, node.dynamic.as_ref().and_then(|it| it.last_work.as_ref())) {
            (View::Steps, Some(refresh)) => Action::StepThrough(refresh.into()),
            (View::Steps | View::Refreshes, _) => Action::ShowTab(Tab::Refreshes),
            (View::Rows, _) => Action::ShowTab(Tab::Rows),
            (View::Definition, _) => Action::ShowTab(Tab::Definition),
        });
    }

    fn open_when_read(&self, card: impl Future<Output = Result<Card, String>> + 'static) {
        let session = self.clone();
        spawn_local(async move {
            match card.await {
                Ok(card) => {
                    session.switch(None, async |session, _| session.enter_lesson(card).await)
                }
                Err(why) => session.trouble(refusal(&why)),
            }
        });
    }

    /// Goes on from where the learner stopped. If the workspace has been deleted, or no longer fits
    /// an edited lesson, the solutions make another.
    async fn enter_lesson(&self, mut card: Card) -> CommandResult {
        let attempt = lesson_progress().attempt_at(&card.attempt.source).cloned();
        let earlier = attempt.and_then(|attempt| Card::resume(attempt).ok());
        earlier.iter().for_each(|earlier| card.carry_on_from(earlier));
        let has_workspace = !card.attempt.workspace.is_empty();
        if has_workspace && self.enter_stored(&card.attempt.workspace, Load::Shared).await?.is_ok()
        {
            self.show_card(card);
            return Ok(());
        }
        let handle = Handle::new(Some(&format!("Lesson: {}", card.lesson.title)), SaveState::Saved);
        card.attempt.workspace = handle.id();
        card.restart_at(card.attempt.step);
        let text = card.lesson.script_before(card.attempt.step);
        self.enter(handle, Work { text, ..Work::default() }).await?;
        self.rebuild(card).await?;
        if earlier.is_some() && !has_workspace {
            let sentence = "The lesson's SQL has changed, so you go on from the same step in a new \
                            workspace. The old one is under All workspaces.";
            self.tell(sentence.into());
        }
        Ok(())
    }

    /// Runs the solutions before the card's step in an empty account. The editor has them already.
    async fn rebuild(&self, card: Card) -> CommandResult {
        let script: Rc<str> = card.lesson.script_before(card.attempt.step).into();
        self.empty_account().await?;
        self.show_card(card);
        let mut run = self.execute(script.clone(), text::whole(&script)).await?;
        // They are about the author's SQL, and often about the very thing to be predicted.
        run.withdraw_all_notices();
        self.finish(run).await
    }

    /// The editor's check says what SQL will do, which is what a lesson asks its learner. So its
    /// notices wait until the last prediction is settled.
    pub(super) fn without_spoilers(&self, mut report: Report) -> Report {
        self.recall_lesson();
        if self.state().card().is_some_and(|card| card.has_open_prediction()) {
            report.findings.retain(|finding| finding.severity != Severity::Notice);
        }
        report
    }

    fn mark(&self, step: usize, change: impl FnOnce(&mut Marks)) {
        self.change_card(|card| _ = card.attempt.marks.get_mut(step).map(change));
    }

    fn change_card(&self, change: impl FnOnce(&mut Card)) {
        if let Some(mut card) = self.state().card().as_deref().cloned() {
            change(&mut card);
            self.show_card(card);
        }
    }

    fn show_card(&self, card: Card) {
        self.save_progress(&card);
        self.dispatch(Action::Lesson(Some(Rc::new(card))));
    }

    /// Progress is saved only while its workspace is, or it would get ahead of the saved account.
    pub(super) fn save_progress(&self, card: &Card) {
        let is_saved = self.current_workspace().is_some_and(|handle| handle.is_being_saved());
        if is_saved && !save_lesson_progress(card) && self.state().card().is_none() {
            self.trouble(
                "This browser cannot store your progress, so a reload will lose it.".into(),
            );
        }
    }
}

fn stored_card(workspace: &str) -> Option<Rc<Card>> {
    Card::resume(lesson_progress().attempt_in(workspace)?.clone()).ok().map(Rc::new)
}

async fn fetch_lesson(name: String) -> Result<Card, String> {
    let fetched = fetch::text(&Source::address_of(&name), MAX_BYTES).await?;
    let source = if is_slug(&name) { Source::Course(name) } else { Source::Web(fetched.address) };
    Card::new(source, fetched.text).map_err(|problem| problem.to_string())
}

async fn read_lesson(file: File) -> Result<Card, String> {
    if file.size() > MAX_BYTES as f64 {
        return Err(fetch::too_large(MAX_BYTES));
    }
    let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
    let text = text.ok_or("The file could not be read.")?;
    Card::new(Source::File(file.name()), text).map_err(|problem| problem.to_string())
}

fn refusal(why: &str) -> String {
    format!("The lesson cannot be opened. {why}")
}
