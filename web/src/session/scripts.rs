//! Runs the editor's SQL: all of it, part of it, or a statement that a button writes.

use std::collections::HashSet;
use std::rc::Rc;

use lagline_display::text;
use lagline_views::{Fix, LEFT_BEHIND, Node, NodeKind, Range, STALE_READ};

use super::{CommandResult, Failure, Session};
use crate::engine::calls;
use crate::examples::{Example, Prompt};
use crate::run::Run;
use crate::state::{Action, Activity, Arrange, Banner};

/// Of each result. The Rows tab pages through a whole table.
const ROWS_SHOWN: u32 = 200;
const FINDINGS_UNDERLINED: usize = 500;
/// Each costs a round trip, so after this many the engine goes on by itself.
const FAILURES_WEIGHED: usize = 50;

impl Session {
    pub fn run_all(&self) {
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| {
            session.ask_for_variables(&script, text::whole(&script)).await?;
            session.execute_own(script.clone(), text::whole(&script)).await
        });
    }

    /// Runs the selection, or else the statement at the cursor.
    pub fn run_statement(&self) {
        let script: Rc<str> = self.editor().text().into();
        let selection = self.editor().selection();
        self.run(async move |session| {
            let range = session.range_to_run(&script, selection).await?;
            session.ask_for_variables(&script, range).await?;
            session.execute_own(script, range).await
        });
    }

    /// Runs a part of the editor's text, which may be all of it.
    pub(super) fn run_part(&self, range: Range) {
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| session.execute_own(script, range).await);
    }

    /// Runs these parts of the editor's text, in the present account.
    pub fn run_ranges(&self, ranges: Vec<Range>) {
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| {
            session.leave_the_past().await?;
            let told = session.state().banner.clone();
            session.editor().track(&script);
            let mut run = Run::new(script);
            for range in ranges {
                session.carry_on(&mut run, range).await?;
                // The visitor has pressed Stop, and has been told where.
                if session.state().banner.as_ref().is_some_and(|it| Some(it) != told.as_ref()) {
                    break;
                }
            }
            Ok(run)
        });
    }

    pub fn run_in_fresh_account(&self) {
        self.run_afresh(self.editor().text().into(), "Ran in a fresh account.");
    }

    /// Puts `script` in place of the editor's text, and runs it in an empty account.
    pub(super) fn run_afresh(&self, script: Rc<str>, sentence: &'static str) {
        let text = self.editor().text();
        self.run(async move |session| session.execute_afresh(&text, script, sentence).await);
    }

    /// `script` was made from `text`, which the editor must still have if they differ.
    async fn execute_afresh(
        &self,
        text: &str,
        script: Rc<str>,
        sentence: &str,
    ) -> CommandResult<Run> {
        let is_rewritten = *script != *text;
        if is_rewritten && self.editor().text() != text {
            return Err(Failure::Refused("The script has changed. Run it again.".into()));
        }
        self.remember_for_undo();
        if is_rewritten {
            self.editor().set_text(&script);
        }
        self.empty_account().await?;
        self.dispatch(Action::Tell(Banner::Replaced(sentence.into())));
        self.execute(script.clone(), text::whole(&script)).await
    }

    /// Goes on with a run that stopped, leaving its failure as it is. It runs the rest as the
    /// editor has it now.
    pub fn run_remainder(&self) {
        let Some(mut run) = self.state().run.as_deref().cloned() else { return };
        let Some(remainder) = run.take_remainder(self.editor().text().into()) else {
            let sentence = "The script has changed around what was left to run, so nothing ran. \
                            Select the rest, and run that.";
            return self.trouble(sentence.into());
        };
        self.run(async move |session| {
            session.editor().track(&run.script);
            session.carry_on(&mut run, remainder).await?;
            Ok(run)
        });
    }

    /// Runs the SQL that a fix changed, wherever the cursor is. False if it has been edited since.
    pub fn run_fixed(&self, fix: &Fix, statement: Range) -> bool {
        let Some(fixed) = self.editor().fixed_range(fix, statement) else { return false };
        let script: Rc<str> = self.editor().text().into();
        self.run(async move |session| {
            // Text typed beside it may have lengthened the statement, or made a comment of it.
            let last = calls::statement_at(script.to_string(), fixed.end.saturating_sub(1));
            let last = session.engine().ask(last).await?;
            let Some(last) = last.filter(|last| last.start < fixed.end && fixed.start < last.end)
            else {
                return Err(Failure::Refused("The fixed SQL is no longer in the script.".into()));
            };
            let range = Range { start: fixed.start.min(last.start), end: fixed.end.max(last.end) };
            session.execute_own(script, range).await
        });
        true
    }

    /// False if the text to be fixed has been edited since. The fix that a stopped run waits for
    /// also goes on with that run, whose remainder would otherwise be forgotten.
    pub fn apply_fix(&self, fix: &Fix, statement: Range) -> bool {
        let awaited = self.state().run.as_ref().is_some_and(|run| {
            run.setup_fix() == Some((fix, statement)) && *run.script == self.editor().text()
        });
        if awaited {
            self.fix_and_continue();
        }
        awaited || self.editor().apply_fix(fix, statement)
    }

    /// Writes into the script whatever is missing and can be set up, each time going on from there.
    pub fn fix_and_continue(&self) {
        let Some(mut run) = self.state().run.as_deref().cloned() else { return };
        if *run.script != self.editor().text() {
            let sentence = "The script has changed since it ran. Run it again.".into();
            return self.trouble(sentence);
        }
        self.run(async move |session| {
            session.leave_the_past().await?;
            let editor = session.editor();
            // A fix that is asked for twice has not helped.
            let mut tried = HashSet::new();
            while let Some((fix, statement)) = run.setup_fix()
                && tried.insert(fix.edits.iter().map(|edit| edit.text.clone()).collect::<Vec<_>>())
                && *run.script == editor.text()
                && editor.apply_fix(fix, statement)
            {
                let start =
                    fix.edits.iter().map(|edit| edit.range.start).fold(statement.start, u32::min);
                let end = run.remainder.take().unwrap_or(statement).end;
                let after_end = text::length(&run.script) - end;
                run.script = editor.text().into();
                run.statements.pop();
                editor.track(&run.script);
                editor.reveal(Range { start, end: start });
                let end = text::length(&run.script).saturating_sub(after_end);
                session.carry_on(&mut run, Range { start, end }).await?;
            }
            Ok(run)
        });
    }

    /// Whether a dynamic table reads a table that has never had a row.
    pub fn has_empty_source(&self) -> bool {
        let graph = self.state().graph.clone();
        let is_empty =
            |node: &Rc<Node>| node.kind == NodeKind::Table && node.rows + node.removed == 0;
        graph.edges.iter().any(|edge| {
            graph.node(edge.from).is_some_and(is_empty)
                && graph.node(edge.to).is_some_and(|node| node.kind != NodeKind::Task)
        })
    }

    /// Writes into the script what it misses, and runs it in a fresh account. If the last run
    /// missed nothing, it only adds and runs the rows for the sources that are empty.
    pub fn fill_with_sample_data(&self) {
        let is_broken = |run: &Rc<Run>| run.can_sample() || run.setup_fix().is_some();
        let text = self.state().run.as_ref().is_some_and(is_broken).then(|| self.editor().text());
        self.run(async move |session| {
            let sql = session.engine().ask(calls::sample(text.clone())).await?;
            let Some(text) = text else { return session.write_and_execute(&sql).await };
            let sentence = "Sample data is written into the script, which ran in a fresh account.";
            session.execute_afresh(&text, sql.into(), sentence).await
        });
    }

    /// Buttons change the account only through SQL, so the script tells the whole story.
    pub fn write_and_run(&self, sql: &str) {
        let sql = sql.to_owned();
        self.run(async move |session| session.write_and_execute(&sql).await);
    }

    /// Runs an example's own SQL, after which the account is still that example's.
    pub fn follow_prompt(&self, prompt: &'static Prompt, then: fn(&Session)) {
        // Its button stays until the run has ended.
        if self.state().activity == Activity::Running {
            return;
        }
        self.dispatch(Action::Doing(Activity::Running));
        self.command(async move |session| {
            let run = session.write_and_execute(prompt.sql).await?;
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

    /// The SQL is written only once it is certain to run, and in the workspace where it runs.
    pub(super) async fn write_and_execute(&self, sql: &str) -> CommandResult<Run> {
        self.leave_the_past().await?;
        let range = self.append_to_script(sql);
        self.execute(self.work().text.into(), range).await
    }

    /// Runs the example, and offers its invitation.
    pub(super) async fn start_example(&self, example: &'static Example) -> CommandResult {
        self.run_example(example).await?;
        self.dispatch(Action::Invite(example));
        Ok(())
    }

    /// Runs the example in the account, which is empty.
    pub(super) async fn run_example(&self, example: &'static Example) -> CommandResult {
        self.0.draft.borrow_mut().example = Some(example);
        let script: Rc<str> = self.work().text.into();
        let script =
            if script.starts_with(example.script) { script } else { example.script.into() };
        let run = self.execute(script, text::whole(example.script)).await?;
        self.finish(run).await
    }

    /// A command that runs the visitor's own SQL.
    fn run(&self, execute: impl AsyncFnOnce(&Session) -> CommandResult<Run> + 'static) {
        self.command(async |session| {
            session.dispatch(Action::Dismiss);
            session.dispatch(Action::Doing(Activity::Running));
            if session.state().clock.playing {
                session.checkpoint().await?;
            }
            let run = execute(session).await?;
            let example = session.0.draft.borrow_mut().example.take();
            // An example that has only been run again is still an example.
            match example.filter(|example| *run.script == *example.script && run.failures() == 0) {
                Some(example) => {
                    session.0.draft.borrow_mut().example = Some(example);
                    session.dispatch(Action::Invite(example));
                }
                None => session.dispatch(Action::EndGuide),
            }
            session.finish(run).await?;
            session.dispatch(Action::Arrange(Arrange::OpenDrawer));
            Ok(())
        });
    }

    pub(super) async fn execute(&self, script: Rc<str>, range: Range) -> CommandResult<Run> {
        self.editor().track(&script);
        let mut run = Run::new(script);
        self.carry_on(&mut run, range).await?;
        Ok(run)
    }

    /// Goes on past failures, so that one run shows every problem, unless it should stop.
    async fn carry_on(&self, run: &mut Run, mut rest: Range) -> CommandResult {
        loop {
            let (before, keep_going) = (run.statements.len(), run.failures() >= FAILURES_WEIGHED);
            let (earlier, script, _) = text::split(&run.script, rest);
            let outcomes =
                self.run_in_slices(earlier.into(), script.into(), keep_going, Some(ROWS_SHOWN));
            run.extend(rest.start, outcomes.await?);
            match run.statements[before..].last() {
                Some(last) if last.failed() && !keep_going => rest.start = last.range.end,
                _ => return Ok(()),
            }
            if run.should_stop() {
                let up_to_end = text::slice(&run.script, Range { start: 0, ..rest }).to_owned();
                let last = self.engine().ask(calls::statement_at(up_to_end, rest.end)).await?;
                run.remainder = last.filter(|last| last.start >= rest.start).map(|_| rest);
                return Ok(());
            }
        }
    }

    /// Saves before it shows, so that whatever the visitor has seen survives a reload.
    pub(super) async fn finish(&self, mut run: Run) -> CommandResult {
        self.checkpoint().await?;
        self.show_overview().await?;
        let graph = self.state().graph.clone();
        let is_scheduled = |id| {
            let dynamic = graph.node(id).and_then(|node| node.dynamic.as_ref());
            dynamic.is_some_and(|dynamic| dynamic.target_lag.is_some())
        };
        let feeding = graph.edges.iter().filter(|edge| !edge.boundary && is_scheduled(edge.to));
        let consumed = feeding.filter_map(|edge| Some(&*graph.node(edge.from)?.definition));
        run.withdraw_notices_of(&consumed.collect::<Vec<_>>());
        // That a table was stale is about the moment, and not about the text.
        let lasting = run
            .findings()
            .filter(|it| !matches!(it.code.as_deref(), Some(STALE_READ | LEFT_BEHIND)));
        self.editor().show(&lasting.take(FINDINGS_UNDERLINED).collect::<Vec<_>>());
        self.dispatch(Action::Ran(run));
        Ok(())
    }
}
