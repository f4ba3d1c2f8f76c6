//! Keeps work safe: across reloads, in links, past a Reset, and when the worker is lost.

use gloo_timers::callback::Timeout;
use lagline_views::{Options, Request, Response};

use super::{Failure, Outcome, Session, payload};
use crate::browser::worker::{Ending, Worker};
use crate::browser::{address, storage};
use crate::examples::{self, Example};
use crate::state::{Action, Activity, Banner, Pane};
use crate::work::{self, Work};

/// How many milliseconds after the last keystroke the text is stored.
const TYPING_PAUSE: u32 = 300;

#[derive(Default)]
pub struct Kept {
    /// The account at the last checkpoint.
    journal: Option<String>,
    /// Set while the account holds an example and nothing of the visitor's own.
    pub example: Option<&'static Example>,
    /// What storage holds. `None` while work is being opened, when nothing may be written over it.
    stored: Option<Work>,
    /// What Undo brings back.
    replaced: Option<Work>,
    typing: Option<Timeout>,
}

impl Session {
    /// Opens the link in the address bar, or else what was left here, or else the first example.
    pub fn start(&self) {
        let link = address::fragment();
        self.store();
        let own = storage::work_of_this_tab().or_else(|| Some((storage::latest_work()?, false)));
        // The visitor's own link, just made, is no stranger's work.
        let is_own = own.as_ref().is_some_and(|(encoded, _)| *encoded == link);
        if work::is_link(&link) && !is_own {
            match Work::decode(&link) {
                Ok(work) => return self.restore(work, true),
                Err(why) => self.trouble(format!("This link cannot be opened: {why}.")),
            }
        }
        self.open_stored(own);
    }

    /// Leaves a link's work for the visitor's own.
    pub fn back_to_own_work(&self) {
        address::set_fragment(None);
        self.open_stored(storage::latest_work().map(|encoded| (encoded, false)));
    }

    /// Makes unsaved work the visitor's own.
    pub fn keep(&self) {
        self.dispatch(Action::Unsaved(false));
        self.write(self.work());
    }

    pub fn load_example(&self, example: &'static Example) {
        self.replace(format!("Opened “{}”.", example.title), Some(example.script), Some(example));
    }

    pub fn load_blank(&self) {
        self.replace("Opened an empty account.".into(), Some(""), None);
        self.dispatch(Action::ShowPane(Pane::Sql));
    }

    /// Starts an example over. The visitor's own SQL stays in the editor, over an empty account.
    pub fn reset(&self) {
        let text = self.editor().text();
        match examples::ALL.iter().find(|example| text.starts_with(example.script)) {
            Some(example) => {
                self.replace(
                    "The example starts over.".into(),
                    Some(example.script),
                    Some(example),
                );
            }
            None => {
                self.replace("The account is empty again. Your SQL is kept.".into(), None, None)
            }
        }
    }

    pub fn undo(&self) {
        let replaced = self.0.kept.borrow_mut().replaced.take();
        if let Some(work) = replaced {
            self.dispatch(Action::Dismiss);
            self.restore(work, self.state().unsaved);
        }
    }

    pub fn share(&self) {
        self.dispatch(Action::Pause);
        self.command(async |session| {
            session.checkpoint().await?;
            let refuse = |why| Failure::Refused(format!("This work cannot be shared: {why}."));
            let link = address::set_fragment(Some(&session.work().encode().map_err(refuse)?));
            let copied = address::copy(&link).await;
            session.dispatch(Action::Tell(Banner::Shared { link, copied }));
            Ok(())
        });
    }

    /// Writes the editor's text and the last checkpoint, if they have changed.
    pub fn store(&self) {
        let work = self.work();
        if self.0.kept.borrow().stored.as_ref().is_some_and(|stored| *stored != work) {
            // The link in the address bar is now out of date, and a reload must not open it.
            if work::is_link(&address::fragment()) {
                address::set_fragment(None);
            }
            self.write(work);
        }
    }

    pub(super) fn store_soon(&self) {
        let session = self.clone();
        self.0.kept.borrow_mut().typing = Some(Timeout::new(TYPING_PAUSE, move || session.store()));
    }

    pub(super) async fn checkpoint(&self) -> Outcome {
        let journal = payload!(self.ask(&Request::Save).await?, Response::Saved(saved) => saved)?;
        self.0.kept.borrow_mut().journal = Some(journal);
        self.0.suspects.take();
        self.store();
        Ok(())
    }

    pub(super) fn work(&self) -> Work {
        let kept = self.0.kept.borrow();
        let example = kept.example.map(|example| example.slug.to_owned());
        Work { text: self.editor().text(), journal: kept.journal.clone(), example }
    }

    pub(super) fn remember_for_undo(&self) {
        let work = self.work();
        self.0.kept.borrow_mut().replaced = Some(work);
    }

    /// Replaces the account with a saved one, or a fresh one.
    pub(super) async fn open(&self, journal: Option<String>) -> Outcome {
        let request = match journal {
            Some(saved) => Request::Open { saved },
            None => Request::Create(Options::default()),
        };
        if let Response::Opened { divergences } = self.ask(&request).await?
            && let Some(first) = divergences.first()
        {
            self.trouble(format!("This work ran differently than when it was saved. {first}"));
        }
        self.editor().show(&[]);
        self.dispatch(Action::Opened);
        self.look().await
    }

    /// Starts a new worker at the last checkpoint or, if that is what brings it down, afresh.
    pub(super) async fn recover(&self, ending: Ending) {
        let cause = match ending {
            Ending::Stopped => "Stopped.".to_owned(),
            Ending::Crashed(message) => format!("The engine crashed: {message}."),
        };
        let journal = self.work().journal;
        let was_opening = self.0.kept.borrow().stored.is_none();
        let effect = if !was_opening && self.restart(journal).await.is_ok() {
            "The account is as it was before that last step."
        } else if self.restart(None).await.is_ok() {
            self.abandon_journal();
            "The account could not be replayed, so it is empty. The SQL is kept."
        } else {
            "It would not start. Check your connection, then reload the page."
        };
        self.trouble(format!("{cause} {effect}"));
    }

    async fn restart(&self, journal: Option<String>) -> Outcome {
        self.stop_engine();
        self.0.worker.replace(Worker::spawn());
        self.engine_loaded().await?;
        self.open(journal).await
    }

    /// Goes on with the text alone, as unsaved work, so that the stored original stays as it is.
    fn abandon_journal(&self) {
        self.dispatch(Action::Unsaved(true));
        let mut kept = self.0.kept.borrow_mut();
        (kept.journal, kept.example, kept.stored) = (None, None, Some(Work::default()));
    }

    fn open_stored(&self, stored: Option<(String, bool)>) {
        let unreadable = match stored.map(|(encoded, unsaved)| (Work::decode(&encoded), unsaved)) {
            Some((Ok(work), unsaved)) => return self.restore(work, unsaved),
            Some((Err(why), _)) => Some(why),
            None => None,
        };
        if let Some(why) = unreadable {
            self.trouble(format!("Your saved work cannot be opened: {why}."));
        }
        self.0.kept.borrow_mut().stored = Some(Work::default());
        self.dispatch(Action::Unsaved(unreadable.is_some()));
        self.editor().set_text(examples::first().script);
        self.command(async |session| {
            session.engine_loaded().await?;
            session.start_example(examples::first()).await
        });
    }

    fn restore(&self, work: Work, unsaved: bool) {
        self.0.kept.borrow_mut().stored = None;
        self.editor().set_text(&work.text);
        self.command(async move |session| {
            session.0.kept.borrow_mut().stored = None;
            session.dispatch(Action::Unsaved(unsaved));
            session.engine_loaded().await?;
            if let Err(failure) = session.open(work.journal.clone()).await {
                let Failure::Refused(why) = failure else { return Err(failure) };
                session.open(None).await?;
                session.abandon_journal();
                return Err(Failure::Refused(format!("Only the SQL could be opened. {why}")));
            }
            let example = work.example.as_deref().and_then(examples::named);
            if let Some(example) = example.filter(|example| example.script == work.text) {
                session.dispatch(Action::Invite(example));
            }
            let mut kept = session.0.kept.borrow_mut();
            (kept.journal, kept.example) = (work.journal, example);
            drop(kept);
            session.write(session.work());
            Ok(())
        });
    }

    /// Replaces the account, and the editor's text if `text` is given, in a way that can be undone.
    fn replace(&self, sentence: String, text: Option<&str>, example: Option<&'static Example>) {
        self.dispatch(Action::Pause);
        self.stop_jump();
        self.remember_for_undo();
        if let Some(text) = text {
            self.editor().set_text(text);
        }
        self.command(async move |session| {
            session.dispatch(Action::Doing(Activity::Running));
            match example {
                Some(example) => session.start_example(example).await?,
                None => {
                    session.open(None).await?;
                    session.0.kept.borrow_mut().example = None;
                    session.checkpoint().await?;
                }
            }
            session.dispatch(Action::Tell(Banner::Replaced(sentence)));
            Ok(())
        });
    }

    fn write(&self, work: Work) {
        let unsaved = self.state().unsaved;
        if !work.encode().is_ok_and(|encoded| storage::write_work(&encoded, unsaved)) {
            self.trouble(
                "This browser has no room for your work, so a reload will lose it.".into(),
            );
        }
        self.0.kept.borrow_mut().stored = Some(work);
    }

    fn trouble(&self, sentence: String) {
        self.dispatch(Action::Tell(Banner::Trouble(sentence)));
    }
}
