//! Runs the visitor's script in an account that holds an example. They want to see their own
//! pipeline alone, and its names may clash with the example's. But a script that reads the
//! example's tables needs them.

use std::rc::Rc;

use lagline_display::{names, text};
use lagline_views::{Node, Range};

use super::{CommandResult, Session};
use crate::examples;
use crate::run::Run;
use crate::state::{Action, Banner};

impl Session {
    /// Runs all of the editor's text or a part of it, in an empty account if an example is in
    /// its way.
    pub(super) async fn execute_own(&self, script: Rc<str>, range: Range) -> CommandResult<Run> {
        let (before, journal) = (self.state().graph.clone(), self.work().journal);
        let is_untouched = self.0.draft.borrow().example.is_some();
        // A graph of the past does not show all that would be lost.
        let is_past = self.state().clock.present.is_some();
        if is_past || !is_untouched && !self.holds_only_an_example() {
            return self.execute(script, range).await;
        }
        let created = names::created(&script);
        let (clashing, others): (Vec<&Rc<Node>>, Vec<_>) = before.nodes.iter().partition(|node| {
            created.iter().any(|name| names::could_mean(name, &node.qualified_name))
        });
        let is_pasted_over = !before.nodes.iter().any(|node| script.contains(&node.definition));
        let creates = is_untouched && script.to_ascii_uppercase().contains("CREATE");
        // Running a part does not show what the rest will need.
        let any_other = |is_named: fn(&str, &str) -> bool| {
            others.iter().any(|it| is_named(&script, &it.qualified_name))
        };
        let stands_alone = match clashing.is_empty() {
            true => creates && !any_other(names::mentions),
            false => !any_other(names::uses),
        };
        let makes_way =
            (creates && range == text::whole(&script)) || (is_pasted_over && stands_alone);
        if !makes_way {
            return self.execute(script.clone(), range).await;
        }

        if !is_untouched {
            self.remember_for_undo();
        }
        self.empty_account().await?;
        let run = self.execute(script.clone(), range).await?;
        if others.iter().any(|node| run.missed(&node.qualified_name))
            || clashing.iter().any(|node| run.missed_own_source(&node.qualified_name))
        {
            self.open_account(journal).await?;
            return self.execute(script.clone(), range).await;
        }
        if !is_untouched {
            let sentence = "Your script uses the example’s names, so it ran in a fresh account.";
            self.dispatch(Action::Tell(Banner::Replaced(sentence.into())));
        }
        Ok(run)
    }

    /// Whether an example created all that the graph shows, whatever has been done to it since.
    fn holds_only_an_example(&self) -> bool {
        let state = self.state();
        let nodes = &state.graph.nodes;
        let made_all = |script: &str| nodes.iter().all(|node| script.contains(&node.definition));
        !(self.is_embedded() || state.card().is_some() || nodes.is_empty())
            && examples::ALL.iter().any(|example| made_all(example.script))
    }

    /// Whether the run's script has an example in it, and goes on to create one of its names.
    pub fn clashes_with_example(&self, run: &Run) -> bool {
        !self.is_embedded() && own_sql_that_clashes(&run.script).is_some()
    }

    /// Takes that example out of the editor, and runs what is left.
    pub fn run_without_example(&self) {
        let Some(own) = own_sql_that_clashes(&self.editor().text()) else { return };
        self.run_afresh(own.into(), "The example is removed, and your SQL ran in a fresh account.");
    }
}

/// The script less its example, if that creates something under one of the example's names.
fn own_sql_that_clashes(script: &str) -> Option<String> {
    examples::ALL.iter().find_map(|example| {
        let own = example.removed_from(script)?;
        let taken = names::created(example.script);
        let is_taken = |name: &&str| taken.iter().any(|taken| names::could_mean(taken, name));
        names::created(&own).iter().any(is_taken).then_some(own)
    })
}
