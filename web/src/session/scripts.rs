//! Runs the editor's SQL: all of it, part of it, or a statement that a button writes.

use std::rc::Rc;

use lagline_views::{Range, Request, Response};

use super::{Outcome, Session, payload};
use crate::examples::{Example, Prompt};
use crate::run::Run;
use crate::state::{Action, Activity, Banner};
use crate::text;

/// Of each result. The Rows tab pages through a whole table.
const ROWS_SHOWN: u32 = 200;
const FINDINGS_UNDERLINED: usize = 500;

impl Session {
    pub fn run_all(&self) {
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| {
            let example = session.0.kept.borrow().example;
            match example {
                Some(_) if script.to_ascii_uppercase().contains("CREATE") => {
                    session.run_instead_of_example(script).await
                }
                _ => session.execute(script.clone(), text::whole(&script)).await,
            }
        });
    }

    /// Runs the selection, or else the statement at the cursor.
    pub fn run_statement(&self) {
        let script: Rc<str> = self.editor().text().into();
        let range = self.editor().range_to_run().unwrap_or_default();
        if range == text::whole(&script) {
            return self.run_all();
        }
        self.run(async move |session| session.execute(script, range).await);
    }

    pub fn run_in_fresh_account(&self) {
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| {
            session.remember_for_undo();
            session.open(None).await?;
            session.dispatch(Action::Tell(Banner::Replaced("Ran in a fresh account.".into())));
            session.execute(script.clone(), text::whole(&script)).await
        });
    }

    /// Goes on with a run that stopped at an object that already exists.
    pub fn run_remainder(&self) {
        let Some(mut run) = self.state().run.as_deref().cloned() else { return };
        let Some(remainder) = run.remainder.take() else { return };
        self.run(async move |session| {
            session.editor().track(&run.script);
            session.run_part(&mut run, remainder, true).await?;
            Ok(run)
        });
    }

    /// Buttons change the account only through SQL, so the script tells the whole story.
    pub fn write_and_run(&self, sql: &str) {
        let range = self.editor().append(sql);
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| session.execute(script, range).await);
    }

    /// Runs an example's own SQL, after which the account is still that example's.
    pub fn follow_prompt(&self, prompt: &'static Prompt, then: fn(&Session)) {
        // The second half of a double click.
        if self.state().activity == Activity::Running {
            return;
        }
        self.dispatch(Action::Doing(Activity::Running));
        let range = self.editor().append(prompt.sql);
        let script: Rc<str> = self.editor().text().into();
        self.command(async move |session| {
            let run = session.execute(script, range).await?;
            let succeeded = run.failures() == 0;
            session.finish(run).await?;
            if succeeded {
                then(session)
            } else {
                session.dispatch(Action::EndGuide)
            }
            Ok(())
        });
    }

    pub(super) async fn start_example(&self, example: &'static Example) -> Outcome {
        self.open(None).await?;
        self.0.kept.borrow_mut().example = Some(example);
        let run = self.execute(example.script.into(), text::whole(example.script)).await?;
        self.finish(run).await?;
        self.dispatch(Action::Invite(example));
        Ok(())
    }

    /// A command that runs the visitor's own SQL.
    fn run(&self, execute: impl AsyncFnOnce(&Session) -> Outcome<Run> + 'static) {
        self.command(async |session| {
            session.dispatch(Action::Dismiss);
            session.dispatch(Action::Doing(Activity::Running));
            if session.state().clock.playing {
                session.checkpoint().await?;
            }
            let run = execute(session).await?;
            let example = session.0.kept.borrow_mut().example.take();
            // An example that has only been run again is still an example.
            match example.filter(|example| *run.script == *example.script && run.failures() == 0) {
                Some(example) => {
                    session.0.kept.borrow_mut().example = Some(example);
                    session.dispatch(Action::Invite(example));
                }
                None => session.dispatch(Action::EndGuide),
            }
            session.finish(run).await
        });
    }

    /// A visitor who pastes a pipeline over an example wants to see that pipeline alone, and its
    /// names may clash with the example's. But a script that reads the example's tables needs them.
    async fn run_instead_of_example(&self, script: Rc<str>) -> Outcome<Run> {
        let (example, journal) = (self.state().graph.clone(), self.work().journal);
        self.open(None).await?;
        let run = self.execute(script.clone(), text::whole(&script)).await?;
        if !example.nodes.iter().any(|node| run.missed(&node.name)) {
            return Ok(run);
        }
        self.open(journal).await?;
        self.execute(script.clone(), text::whole(&script)).await
    }

    /// Reports a failure and carries on, so that one run shows every problem. The exception is a
    /// first failure on an object that already exists: the script has probably run before, and
    /// going on would repeat its inserts.
    async fn execute(&self, script: Rc<str>, range: Range) -> Outcome<Run> {
        self.editor().track(&script);
        let mut run = Run::new(script);
        self.run_part(&mut run, range, false).await?;
        if let Some(failed) = run.statements.last().filter(|statement| statement.failed()) {
            let rest = Range { start: failed.range.end, end: range.end };
            if !run.met_existing_object() {
                self.run_part(&mut run, rest, true).await?;
            } else if text::slice(&run.script, rest).contains(char::is_alphabetic) {
                run.remainder = Some(rest);
            }
        }
        Ok(run)
    }

    async fn run_part(&self, run: &mut Run, range: Range, keep_going: bool) -> Outcome {
        let script = text::slice(&run.script, range).to_owned();
        let request = Request::Run { script, keep_going, max_rows: Some(ROWS_SHOWN) };
        run.extend(range.start, payload!(self.ask(&request).await?, Response::Ran(ran) => ran)?);
        Ok(())
    }

    /// Saves before it shows, so that whatever the visitor has seen survives a reload.
    async fn finish(&self, mut run: Run) -> Outcome {
        self.checkpoint().await?;
        self.look().await?;
        let graph = self.state().graph.clone();
        let paced = graph
            .nodes
            .iter()
            .filter(|node| node.dynamic.as_ref().is_some_and(|dynamic| dynamic.paced_by.is_some()));
        run.withdraw_notices_of(&paced.map(|node| &*node.definition).collect::<Vec<_>>());
        self.editor().show(&run.findings().take(FINDINGS_UNDERLINED).collect::<Vec<_>>());
        self.dispatch(Action::Ran(run));
        Ok(())
    }
}
