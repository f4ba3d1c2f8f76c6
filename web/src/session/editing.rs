//! What the engine does for the editor's text before any of it runs.

use std::rc::Rc;

use lagline_views::{Decoded, Range};

use super::{CommandResult, Session};
use crate::browser::editor::{Answer, Question};
use crate::engine::calls;
use crate::run::Finding;
use crate::state::{Action, Pane};

impl Session {
    /// Lets the editor ask for completions and findings. Each question waits for the running
    /// command, and delays the next only for as long as the engine takes to answer.
    pub(super) fn connect_editor(&self) {
        let shared = Rc::downgrade(&self.0);
        self.editor().connect(move |question| {
            let session = shared.upgrade().map(Self);
            async move {
                let session = session?;
                drop(session.turn().await);
                session.answer(question).await.ok()
            }
        });
    }

    async fn answer(&self, question: Question) -> Result<Answer, String> {
        Ok(match question {
            Question::StatementAt { script, cursor } => {
                Answer::Statement(self.read(calls::statement_at(script, cursor)).await?)
            }
            Question::Complete { script, cursor } => {
                Answer::Completions(self.read(calls::complete(script, cursor)).await?)
            }
            Question::Check { script } => {
                let findings =
                    self.without_spoilers(self.read(calls::check(script)).await?).findings;
                Answer::Checked { findings: findings.into_iter().map(Finding::of_check).collect() }
            }
        })
    }

    /// The selection, or else the statement at the cursor as the engine splits the script.
    pub(super) async fn range_to_run(
        &self,
        script: &str,
        selection: Range,
    ) -> CommandResult<Range> {
        if selection.start < selection.end {
            return Ok(selection);
        }
        let range = self.engine().ask(calls::statement_at(script.into(), selection.start)).await?;
        Ok(range.unwrap_or_default())
    }

    /// Adds the texts of files to the editor in the order of their names, without running them.
    pub(super) fn add_scripts(&self, mut scripts: Vec<(String, Decoded)>) {
        scripts.sort_by(|a, b| a.0.cmp(&b.0));
        let (text, mut sentence) = match &scripts[..] {
            [] => return,
            [(name, only)] => (only.text.clone(), format!("{name} is in the editor, selected.")),
            _ => {
                let part = |(name, script): &(String, Decoded)| {
                    let text = script.text.trim_end();
                    format!("-- {name}\n{text}{}\n\n", if text.ends_with(';') { "" } else { "\n;" })
                };
                let count = scripts.len();
                let sentence = format!("{count} files are in the editor by name, selected.");
                (scripts.iter().map(part).collect(), sentence)
            }
        };
        for (name, script) in &scripts {
            if let Some(encoding) = &script.assumed_encoding {
                sentence += &format!(" {name} is not UTF-8, so it was read as {encoding}.");
            }
        }
        self.editor().add_selected(text.trim_end());
        self.tell(sentence);
        self.dispatch(Action::ShowPane(Pane::Sql));
    }
}
