//! Lists, renames, duplicates, downloads and deletes workspaces, whether or not they are open.

use std::rc::Rc;

use super::workspaces::Keeper;
use super::{Failure, Outcome, Session};
use crate::shelf::Open;
use crate::state::{Action, Banner, Tool};
use crate::work::Work;
use crate::workspace::{Standing, Status};

impl Session {
    pub fn show_workspaces(&self) {
        self.interrupt();
        self.dispatch(Action::Dismiss);
        self.command(async |session| {
            session.flush().await;
            session.list_workspaces().await;
            session.dispatch(Action::OpenTool(Tool::Workspaces));
            Ok(())
        });
    }

    pub fn rename_workspace(&self, id: String, name: String) {
        self.tend(id, "renamed", async move |session, keeper, open, work| {
            refuse_if_elsewhere(&open, "renamed")?;
            open.record.borrow_mut().rename(&name);
            open.standing.set(Standing::Saved);
            if !session.is_open(&open) {
                keeper.shelf.put_away(open, work).await;
            }
            Ok(())
        });
    }

    pub fn duplicate_workspace(&self, id: String) {
        self.tend(id, "duplicated", async |_, keeper, open, work| {
            keeper.shelf.put_away(open.copy(), work).await;
            Ok(())
        });
    }

    pub fn download_workspace(&self, id: String) {
        self.tend(id, "downloaded", async |session, _, open, work| {
            session.download_work(open.name(), work);
            Ok(())
        });
    }

    pub fn delete_workspace(&self, id: String) {
        self.tend(id, "deleted", async |session, keeper, open, work| {
            refuse_if_elsewhere(&open, "deleted")?;
            let was_open = session.is_open(&open);
            // Let go of first, so that no save can follow the deletion.
            let released = was_open.then(|| keeper.shelf.release()).flatten();
            if let Err(fault) = keeper.shelf.delete(&open).await {
                released.into_iter().for_each(|open| keeper.shelf.hold(open));
                return Err(Failure::Refused(format!("It cannot be deleted: {fault}.")));
            }
            if was_open {
                session.enter_latest(None).await?;
            }
            session.dispatch(Action::Tell(Banner::Replaced(format!("Deleted “{}”.", open.name()))));
            session.on_undo(move |session| {
                session.command(async move |session| {
                    let id = open.id();
                    keeper.shelf.put_away(open, work).await;
                    session.list_workspaces().await;
                    if was_open {
                        session.open_workspace(id);
                    }
                    Ok(())
                });
            });
            Ok(())
        });
    }

    /// A command on one workspace, after which the list is read again.
    fn tend(
        &self,
        id: String,
        done: &'static str,
        act: impl AsyncFnOnce(&Session, Rc<Keeper>, Rc<Open>, Work) -> Outcome + 'static,
    ) {
        self.dispatch(Action::Dismiss);
        self.command(async move |session| {
            let Some(keeper) = session.keeper() else { return Ok(()) };
            let taken = match session.in_hand().filter(|open| open.id() == id) {
                Some(open) => Ok((open, session.work())),
                None => keeper.shelf.take(&id, false, || {}).await,
            };
            let outcome = match taken {
                Ok((open, work)) => act(session, keeper, open, work).await,
                Err(why) => Err(Failure::Refused(format!("It cannot be {done}: {why}."))),
            };
            session.salvage_unless_open().await?;
            session.flush().await;
            session.list_workspaces().await;
            outcome
        });
    }

    fn is_open(&self, open: &Rc<Open>) -> bool {
        self.in_hand().is_some_and(|in_hand| Rc::ptr_eq(&in_hand, open))
    }

    /// The open one is always listed, saved or not.
    async fn list_workspaces(&self) {
        let (Some(keeper), Some(open)) = (self.keeper(), self.in_hand()) else { return };
        let mut list = keeper.shelf.list().await;
        match list.iter_mut().find(|record| record.id == open.id()) {
            Some(record) => record.name = open.name(),
            None => list.insert(0, open.record.borrow().clone()),
        }
        let status = Status { list: list.into(), ..self.state().workspace.clone() };
        self.dispatch(Action::Workspace(status));
    }
}

fn refuse_if_elsewhere(open: &Open, done: &str) -> Outcome {
    match open.standing.get() {
        Standing::Elsewhere => Err(Failure::Refused(format!(
            "“{}” is open in another tab, and can be {done} there.",
            open.name()
        ))),
        _ => Ok(()),
    }
}
