//! Views the past, and asks what should become of the future before anything is changed there.

use futures::channel::oneshot;
use lagline_views::{Millis, Request, Response};

use super::progress::Stride;
use super::{Failure, Outcome, Session, payload};
use crate::format;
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
        let asking = self.0.kept.borrow_mut().asking.take();
        _ = asking.zip(choice).map(|(asking, choice)| asking.send(choice));
    }

    async fn follow_seeks(&self) -> Outcome {
        let (mut stride, mut meter) = (Stride::default(), None);
        while let Some(to) = self.state().clock.seeking {
            let moved = stride.ask(self, |max_events| Request::Seek { to, max_events }).await?;
            let progress = payload!(moved, Response::Moved(progress) => progress)?;
            if !progress.arrived {
                let start = self.state().clock.start;
                let meter = meter.get_or_insert_with(|| self.meter());
                if meter.show("Replaying".into(), progress.now - start, to - start) {
                    continue;
                }
            }
            meter = None;
            self.look().await?;
            if !progress.arrived || self.state().clock.seeking == Some(to) {
                break;
            }
        }
        Ok(())
    }

    /// Lets a request through, unless it changes the past and the visitor calls it off.
    pub(super) async fn before_asking(&self, request: &Request) -> Outcome {
        match request {
            Request::Run { .. } | Request::AddFile { .. } => Box::pin(self.leave_the_past()).await,
            _ => Ok(()),
        }
    }

    /// Makes sure that the account is at its present, asking how if it is not.
    pub(super) async fn leave_the_past(&self) -> Outcome {
        let Some(present) = self.state().clock.present else { return Ok(()) };
        let original = self.in_hand();
        match (self.ask_about_the_future().await?, original) {
            (Choice::Branch, Some(original)) => {
                self.leave(true).await;
                let moment = self.branch().await?;
                self.settle(original.offshoot(&format!("from {moment}"))).await?;
                let sentence =
                    format!("Branched at {moment}. “{}” is kept whole.", original.name());
                self.tell(sentence);
            }
            (Choice::Discard, _) => {
                self.remember_for_undo();
                let sentence = format!("Discarded everything after {}.", self.branch().await?);
                self.dispatch(Action::Tell(Banner::Replaced(sentence)));
            }
            _ => drop(self.ask(&Request::Seek { to: present, max_events: None }).await?),
        }
        self.look().await
    }

    /// Gives the time of day at which it branched: a statement that was running first ends.
    async fn branch(&self) -> Outcome<String> {
        self.ask(&Request::Branch).await?;
        self.look().await?;
        Ok(format::time(self.state().clock.now))
    }

    /// A session without workspaces has nowhere to branch to, and no dialog to ask in.
    async fn ask_about_the_future(&self) -> Outcome<Choice> {
        if self.keeper().is_none() {
            return Ok(Choice::Return);
        }
        let (asking, answer) = oneshot::channel();
        self.0.kept.borrow_mut().asking = Some(asking);
        self.dispatch(Action::OpenTool(Tool::Branch));
        answer.await.map_err(|_| Failure::Cancelled)
    }
}
