//! The open work, in memory. Undo and crash recovery rely on it, so they work without storage.

use std::collections::VecDeque;

use lagline_display::text;
use lagline_views::{Pieces, Range};

use super::format::work::{Journal, Work};
use crate::examples::{self, Example};

/// All of the open [`Work`] but its text, which is in the editor.
#[derive(Default)]
pub struct Draft {
    /// The account at the last checkpoint.
    journal: Option<Journal>,
    /// Set while the account holds an example and nothing of the visitor's own.
    pub example: Option<&'static Example>,
    pub dbt: String,
    /// The editor shows the next workspace's text at once, although commands may still be queued
    /// for the open one. These are the texts that it no longer shows, the open workspace's first.
    hidden_texts: VecDeque<String>,
    /// While the next workspace's text is being fetched, the text that the editor had when the last
    /// was closed. What is typed meanwhile is in no workspace yet.
    pub closed_text: Option<String>,
}

impl Draft {
    pub fn work(&self, editor_text: impl FnOnce() -> String) -> Work {
        Work {
            text: self.hidden_texts.front().cloned().unwrap_or_else(editor_text),
            journal: self.journal.clone(),
            example: self.example.map(|example| example.slug.to_owned()),
            dbt: self.dbt.clone(),
        }
    }

    /// Makes `work` the open work. Gives the text for the editor to show, unless it is already
    /// showing a later workspace.
    pub fn replace<'a>(&mut self, work: &'a Work) -> Option<&'a str> {
        self.journal.clone_from(&work.journal);
        self.example = work.example.as_deref().and_then(examples::named);
        self.dbt.clone_from(&work.dbt);
        match self.hidden_texts.front_mut() {
            Some(text) => {
                text.clone_from(&work.text);
                None
            }
            None => Some(&work.text),
        }
    }

    /// Adds statements to the open work's text, and gives their place. `None` if that text is in
    /// the editor.
    pub fn append_if_hidden(&mut self, sql: &str) -> Option<Range> {
        let script = self.hidden_texts.front_mut()?;
        let is_open = !script.trim().is_empty() && !script.trim_end().ends_with(';');
        script.push_str(if is_open { "\n;\n\n" } else { "\n" });
        let start = text::length(script);
        script.extend([sql, "\n"]);
        Some(Range { start, end: start + text::length(sql) })
    }

    pub fn update_journal(&mut self, pieces: Pieces) {
        self.journal.get_or_insert_default().apply(pieces);
    }

    /// Keeps the editor's text, which is about to be replaced by the next workspace's.
    pub fn begin_switch(&mut self, editor_text: String) {
        self.hidden_texts.push_back(editor_text);
    }

    /// Ends the oldest switch, once its workspace has been closed.
    pub fn end_switch(&mut self) {
        self.hidden_texts.pop_front();
    }
}

#[cfg(test)]
mod tests {
    use super::{Draft, Work};

    #[test]
    fn a_buttons_sql_goes_to_its_own_workspace_while_a_switch_is_queued() {
        let mut draft = Draft::default();
        assert_eq!(draft.append_if_hidden("SELECT 2;"), None);
        draft.begin_switch("SELECT 1".into());
        let range = draft.append_if_hidden("SELECT 2;").unwrap();
        let script = draft.work(|| "the next workspace's".into()).text;
        assert_eq!(script, "SELECT 1\n;\n\nSELECT 2;\n");
        assert_eq!(lagline_display::text::slice(&script, range), "SELECT 2;");
    }

    #[test]
    fn each_workspace_keeps_its_own_text_while_switches_are_queued() {
        let mut draft = Draft::default();
        let text = |draft: &Draft| draft.work(|| "third".into()).text;
        let second = Work { text: "second, loaded".into(), ..Work::default() };
        draft.begin_switch("first".into());
        draft.begin_switch("second".into());
        assert_eq!(text(&draft), "first");
        draft.end_switch();
        assert_eq!(draft.replace(&second), None);
        assert_eq!(text(&draft), "second, loaded");
        draft.end_switch();
        assert_eq!(text(&draft), "third");
        assert_eq!(draft.replace(&second), Some("second, loaded"));
    }
}
