//! Views the past, and asks what should become of the future before anything is changed there.

use futures::channel::oneshot;
use lagline_display::format;
use lagline_views::Millis;

use super::{CommandResult, Failure, Session};
use crate::engine::{Slicer, calls};
use crate::state::{Action, Banner, Tool};

/// What to do about a change that is made in the past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// Make it in a new workspace, and leave this one whole.
    Branch,
    Discard,
    /// Make it at the present instead.
    Return,
}

impl Session {
    /// Shows every pane as it was at `at`. Of calls that come faster than that, the latest wins.
    pub fn seek(&self, at: Millis) {
        let is_under_way = self.state().clock.seeking.is_some();
        if !is_under_way {
            self.stop_work();
        }
        self.dispatch(Action::Seeking(Some(at)));
        if !is_under_way {
            self.command(async |session| {
                let outcome = session.follow_seeks().await;
                session.dispatch(Action::Seeking(None));
                outcome
            });
        }
    }

    pub fn back_to_now(&self) {
        let clock = self.state().clock.clone();
        self.seek(clock.present.unwrap_or(clock.now));
    }

    /// Answers [`Session::leave_the_past`]. `None` calls the change off.
    pub fn choose(&self, choice: Option<Choice>) {
        let asking = self.0.branch_choice.take();
        _ = asking.zip(choice).map(|(asking, choice)| asking.send(choice));
    }

    async fn follow_seeks(&self) -> CommandResult {
        let mut slicer = Slicer::new(self.engine());
        let mut meter = None;
        while let Some(to) = self.state().clock.seeking {
            let progress = slicer.seek(to).await?;
            if !progress.arrived {
                let start = self.state().clock.start;
                let meter = meter.get_or_insert_with(|| self.meter());
                if meter.show("Replaying".into(), progress.now - start, to - start) {
                    continue;
                }
            }
            meter = None;
            self.show_overview().await?;
            if !progress.arrived || self.state().clock.seeking == Some(to) {
                break;
            }
        }
        Ok(())
    }

    /// Makes sure that the account is at its present, asking how if it is not. It comes before every
    /// request that runs SQL or adds a file, since the engine would discard the future unasked.
    pub(super) async fn leave_the_past(&self) -> CommandResult {
        let Some(present) = self.state().clock.present else { return Ok(()) };
        let original = self.current_workspace();
        match (self.ask_about_the_future().await?, original) {
            (Choice::Branch, Some(original)) => {
                self.close_workspace(true).await;
                let moment = self.branch().await?;
                self.attach_workspace(original.copy_with_suffix(&format!("from {moment}"))).await?;
                let sentence =
                    format!("Branched at {moment}. “{}” is kept whole.", original.name());
                self.tell(sentence);
            }
            (Choice::Discard, _) => {
                self.remember_for_undo();
                let sentence = format!("Discarded everything after {}.", self.branch().await?);
                self.dispatch(Action::Tell(Banner::Replaced(sentence)));
            }
            _ => drop(self.engine().ask(calls::seek(present, None)).await?),
        }
        self.show_overview().await
    }

    /// Gives the time of day at which it branched: a statement that was running first ends.
    async fn branch(&self) -> CommandResult<String> {
        self.engine().ask(calls::branch()).await?;
        self.show_overview().await?;
        Ok(format::time(self.state().clock.now))
    }

    /// A session without workspaces has nowhere to branch to, and no dialog to ask in.
    async fn ask_about_the_future(&self) -> CommandResult<Choice> {
        if self.autosave().is_none() {
            return Ok(Choice::Return);
        }
        let (asking, answer) = oneshot::channel();
        self.0.branch_choice.set(Some(asking));
        self.dispatch(Action::OpenTool(Tool::Branch));
        answer.await.map_err(|_| Failure::Cancelled)
    }
}
