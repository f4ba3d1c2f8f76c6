//! The commands that switch from one workspace to another. What gets saved is up to `saved`.
//!
//! Invariant: a switch closes the open workspace before it enters the next, and ends with one
//! open, even if the next could not be entered.

mod list;
mod picture;
mod sharing;
mod starting;

use std::rc::Rc;

use lagline_display::text;

use super::{CommandResult, Failure, Session};
use crate::examples::{self, Example};
use crate::saved::{Handle, Load, Previous, SaveState, Work};
use crate::state::{Action, Activity, Banner, Pane};

impl Session {
    pub fn load_example(&self, example: &'static Example) {
        self.switch(Some(example.script), async move |session, previous| {
            session.enter_example(example, session.work().text).await?;
            session.offer_to_go_back(format!("Opened “{}”.", example.title), previous);
            Ok(())
        });
    }

    pub fn load_blank(&self) {
        self.dispatch(Action::ShowPane(Pane::Sql));
        self.switch(Some(""), async |session, previous| {
            session.enter_empty(Handle::new(None, SaveState::Untouched)).await?;
            session.offer_to_go_back("Opened an empty workspace.".into(), previous);
            Ok(())
        });
    }

    /// Opens `sql`, not yet run, in a new workspace. The commands that follow run there.
    pub fn open_sql(&self, name: &str, sql: &str) {
        let handle = Handle::new(Some(name), SaveState::Saved);
        self.switch(Some(sql), async |session, _| session.enter_empty(handle).await);
    }

    pub fn open_workspace(&self, id: String) {
        self.switch(None, async move |session, previous| {
            let Err(why) = session.enter_stored(&id, Load::Shared).await? else { return Ok(()) };
            session.go_back(previous).await?;
            Err(Failure::Refused(format!("That workspace cannot be opened: {why}.")))
        });
    }

    /// Closes unsaved work, and opens the visitor's latest workspace.
    pub fn back_to_own_work(&self) {
        self.switch(None, async |session, previous| {
            let id = if let Some(Previous::Stored(id)) = previous { Some(id) } else { None };
            if id.is_some() {
                let sentence = "What you had changed is saved as a workspace of its own.".into();
                session.tell(sentence);
            }
            session.enter_latest(id).await
        });
    }

    /// Makes this tab the workspace's writer, and opens what the other tab last saved.
    pub fn take_over(&self) {
        let id = self.state().workspace.id.clone();
        self.switch(None, async move |session, previous| {
            if let Err(why) = session.enter_stored(&id, Load::TakeOver).await? {
                session.go_back(previous).await?;
                return Err(Failure::Refused(format!("It cannot be taken over: {why}.")));
            }
            if matches!(previous, Some(Previous::Stored(closed)) if closed != id) {
                let sentence = "What you had changed in this tab is saved as a copy.".into();
                session.tell(sentence);
            }
            Ok(())
        });
    }

    /// Saves unsaved work as a workspace, or goes on in a copy of one that another tab has.
    pub fn keep(&self) {
        self.command(async |session| match session.current_workspace() {
            Some(handle) if handle.state() == SaveState::InOtherTab => {
                session.attach_workspace(handle.copy()).await
            }
            handle => {
                handle.inspect(|handle| handle.keep());
                session.save().await;
                Ok(())
            }
        });
    }

    /// `None` in a widget, and in the middle of a switch.
    pub(super) fn current_workspace(&self) -> Option<Rc<Handle>> {
        self.autosave()?.current()
    }

    pub(super) fn is_switching(&self) -> bool {
        self.autosave().is_some_and(|autosave| autosave.current().is_none())
    }

    /// Closes the open workspace, then calls `enter` to open another. If the next one's `text` is
    /// known, the editor shows it at once.
    pub(super) fn switch(
        &self,
        text: Option<&str>,
        enter: impl AsyncFnOnce(&Session, Option<Previous>) -> CommandResult + 'static,
    ) {
        self.interrupt();
        let shows_next = text.is_some();
        if let Some(text) = text {
            self.0.draft.borrow_mut().begin_switch(self.editor().text());
            self.editor().set_text(text);
        }
        self.command(async move |session| {
            if session.state().activity != Activity::Starting {
                session.dispatch(Action::Dismiss);
                session.dispatch(Action::Doing(Activity::Running));
            }
            let closed_text = (!shows_next).then(|| session.work().text);
            session.0.draft.borrow_mut().closed_text = closed_text;
            let previous = session.close_workspace(false).await;
            if shows_next {
                session.0.draft.borrow_mut().end_switch();
            }
            session.on_undo(|_| {});
            let entered = enter(session, previous).await;
            session.0.draft.borrow_mut().closed_text = None;
            session.ensure_workspace_open().await?;
            entered
        });
    }

    /// Opens the SQL alone if a switch has failed. If the worker has ended, recovery does so instead.
    async fn ensure_workspace_open(&self) -> CommandResult {
        if self.is_switching() {
            self.open_account(None).await?;
            self.open_sql_only().await?;
        }
        Ok(())
    }

    /// With `always_keep`, it is saved even if it is an unchanged example or link.
    pub(super) async fn close_workspace(&self, always_keep: bool) -> Option<Previous> {
        self.autosave()?.close(self.work(), &self.account_summary(), always_keep).await
    }

    /// Shows `sentence` with an Undo button that goes back, unless another message is on show.
    fn offer_to_go_back(&self, sentence: String, previous: Option<Previous>) {
        if previous.is_some() && self.state().banner.is_none() {
            self.on_undo(|session| session.switch(None, async |s, _| s.go_back(previous).await));
            self.dispatch(Action::Tell(Banner::Replaced(sentence)));
        }
    }

    pub(super) async fn go_back(&self, previous: Option<Previous>) -> CommandResult {
        match previous {
            Some(Previous::NotStored(state, work)) => {
                self.enter(Handle::new(None, state), work).await
            }
            Some(Previous::Stored(id)) if self.enter_stored(&id, Load::Shared).await?.is_ok() => {
                Ok(())
            }
            _ => self.enter_latest(None).await,
        }
    }

    /// Opens the workspace that was saved last, or else the first example.
    async fn enter_latest(&self, except: Option<String>) -> CommandResult {
        let list = match self.autosave() {
            Some(autosave) => autosave.store().list().await,
            None => vec![],
        };
        let mut live = list.iter().filter(|record| record.deleted_at.is_none());
        if let Some(latest) = live.find(|record| Some(&record.id) != except.as_ref()) {
            let Err(why) = self.enter_stored(&latest.id, Load::Shared).await? else {
                return Ok(());
            };
            self.trouble(format!("“{}” cannot be opened: {why}.", latest.name));
        }
        // What was typed already stands in the example's place, as if it had been pasted over it.
        let example = examples::first();
        let text = self.take_typed_meanwhile().unwrap_or_else(|| example.script.into());
        self.enter_example(example, text).await
    }

    /// The inner error says why it could not be read. No workspace is open then.
    pub(super) async fn enter_stored(
        &self,
        id: &str,
        how: Load,
    ) -> CommandResult<Result<(), String>> {
        let Some(autosave) = self.autosave() else { return Ok(Ok(())) };
        match autosave.store().load(id, how, self.on_lock_lost(id)).await {
            Ok((handle, _)) if handle.is_in_bin() => Ok(Err("it is in the bin".into())),
            Ok((handle, work)) => {
                // A workspace that could not be saved comes from memory, and so does its lesson.
                if handle.error().is_none() {
                    self.reload_lesson(id);
                }
                self.enter(handle, work).await.map(Ok)
            }
            Err(why) => Ok(Err(why)),
        }
    }

    async fn enter_example(&self, example: &'static Example, text: String) -> CommandResult {
        self.set_work(&Work { text, ..Work::default() });
        if let Some(picture) = self.picture_of(example) {
            self.start_behind(picture, example).await?;
        } else {
            self.engine().loaded().await?;
            self.open_account(None).await?;
            self.start_example(example).await?;
        }
        self.attach_workspace(Handle::new(None, SaveState::Untouched)).await
    }

    async fn enter_empty(&self, handle: Rc<Handle>) -> CommandResult {
        self.enter(handle, Work { text: self.work().text, ..Work::default() }).await
    }

    /// Opens `work`, and makes `handle` its workspace.
    pub(super) async fn enter(&self, handle: Rc<Handle>, work: Work) -> CommandResult {
        let typed = self.take_typed_meanwhile();
        self.set_work(&work);
        // As the editor has it, which mends line endings.
        let text = self.work().text;
        if let Some(typed) = typed {
            self.append_to_script(&typed);
        }
        self.engine().loaded().await?;
        self.open_account(work.journal).await.map_err(|failure| match failure {
            Failure::Refused(why) => Failure::Refused(format!("Only the SQL is open. {why}")),
            Failure::Cancelled => Failure::Refused("Stopped, so only the SQL is open.".into()),
            Failure::Ended => Failure::Ended,
        })?;
        self.invite_if_untouched();
        self.attach_opened(handle, text).await
    }

    /// What has been typed or pasted since the last workspace was closed, or the page appeared.
    fn take_typed_meanwhile(&self) -> Option<String> {
        let closed_text = self.0.draft.borrow_mut().closed_text.take()?;
        text::inserted(&closed_text, &self.work().text).map(str::to_owned)
    }

    /// Goes on with the SQL alone, as unsaved work, so that the stored workspace stays as it is.
    pub(super) async fn open_sql_only(&self) -> CommandResult {
        self.close_workspace(false).await;
        self.set_work(&Work { journal: None, example: None, ..self.work() });
        self.attach_workspace(Handle::new(None, SaveState::Unsaved)).await
    }

    /// Makes `handle` the workspace in which the account and the editor's text are saved.
    pub(super) async fn attach_workspace(&self, handle: Rc<Handle>) -> CommandResult {
        self.attach_opened(handle, self.work().text).await
    }

    /// `text` is what it opened with, so that whatever was typed while it did counts as a change.
    async fn attach_opened(&self, handle: Rc<Handle>, text: String) -> CommandResult {
        let Some(autosave) = self.autosave() else { return self.checkpoint_in_memory().await };
        handle.lock(self.on_lock_lost(&handle.id())).await;
        self.checkpoint_in_memory().await?;
        autosave.open(handle, Work { text, ..self.work() });
        self.save().await;
        Ok(())
    }

    fn on_lock_lost(&self, id: &str) -> impl FnOnce() + 'static {
        let (session, id) = (self.clone(), id.to_owned());
        move || {
            if let Some(handle) = session.current_workspace().filter(|handle| handle.id() == id) {
                handle.yield_to_other_tab();
                session.dispatch(Action::Pause);
                session.show_save_status();
            }
        }
    }
}
