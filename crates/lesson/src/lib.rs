//! Lessons: Markdown files with SQL steps, and goals that a query checks.
//!
//! A file is read in two passes. `markdown` turns it into [`Block`]s, and `outline` sorts those
//! under their headings into a [`Lesson`]. [`check`] then plays the lesson as a learner would. It
//! knows the engine only by its protocol, so the page and the command share all of this.
//!
//! Invariant: a lesson is a stranger's text. The tree has no place for HTML or images, its links
//! are to the web or to the page's own panes, and its size and depth are bounded.

mod check;
mod course;
mod markdown;
mod outline;
mod prose;
mod rehearsal;
mod revision;

use std::fmt;

use lagline_views::{Outcome, Request};

pub use check::check;
pub use course::{Listing, course, is_slug};
pub use prose::{Block, Inline, Place, Target, View, is_linked_as, plain};
pub use rehearsal::Rehearsal;
pub use revision::{match_choice, match_steps, same_code};

/// The latest version of the format. Version 1 is the same, without wrong answers.
pub const FORMAT: u32 = 2;
pub const MAX_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lesson {
    pub title: String,
    /// Shown above the first step.
    pub introduction: Vec<Block>,
    pub setup: Option<Sql>,
    /// Never empty.
    pub steps: Vec<Step>,
    /// What was wrong with the Markdown, but could be shown as plain text.
    pub warnings: Vec<Problem>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Step {
    pub title: String,
    pub line: usize,
    pub text: Vec<Block>,
    pub prediction: Option<Prediction>,
    pub task: Option<Task>,
    pub goal: Option<Goal>,
    pub hints: Vec<Vec<Block>>,
    pub solution: Option<Sql>,
    /// For the checker. A learner never sees them.
    pub wrong_answers: Vec<WrongAnswer>,
    /// Takes the place of the text once the step is done.
    pub explanation: Vec<Block>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prediction {
    pub question: Vec<Block>,
    pub choices: Vec<Vec<Inline>>,
    /// An index into `choices`.
    pub right: usize,
    /// Gives the right choice, or its part before a colon, once the step is done.
    pub proof: Option<Sql>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Task {
    /// SQL that a button runs.
    Run(Sql),
    /// SQL for the learner to finish.
    Write(Sql),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Goal {
    pub sentence: Vec<Inline>,
    pub query: Sql,
}

/// SQL that a learner might try, and that must not meet the goal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrongAnswer {
    pub sql: Sql,
    /// It does harm that the solution cannot be expected to undo.
    pub needs_restart: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sql {
    pub text: String,
    /// The line of the file on which the text begins.
    pub line: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    /// Counts from 1.
    pub line: usize,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Lesson {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        outline::lesson(markdown::read(text)?)
    }

    /// The script that takes a fresh account to the start of a step.
    pub fn script_before(&self, step: usize) -> String {
        let solved = self.steps.iter().take(step).flat_map(|step| step.to_solve(false));
        script(self.setup.iter().chain(solved))
    }
}

impl Step {
    pub fn to_run(&self) -> Option<&Sql> {
        match &self.task {
            Some(Task::Run(sql)) => Some(sql),
            Some(Task::Write(_)) | None => None,
        }
    }

    /// Its Run, unless that `has_run`, and then its solution.
    pub fn to_solve(&self, has_run: bool) -> impl Iterator<Item = &Sql> {
        self.to_run().filter(|_| !has_run).into_iter().chain(&self.solution)
    }
}

impl Task {
    fn sql(&self) -> &Sql {
        let (Self::Run(sql) | Self::Write(sql)) = self;
        sql
    }
}

impl Prediction {
    /// Whether the value of a proof is the right choice, or its part before a colon.
    fn is_proved_by(&self, value: &str) -> bool {
        let choice = plain(&self.choices[self.right]);
        let lead = choice.split_once(": ").map_or(&*choice, |(lead, _)| lead);
        [lead, &choice].iter().any(|answer| answer.eq_ignore_ascii_case(value))
    }
}

/// Joins blocks of SQL, so that none runs into the next.
pub fn script<'a>(blocks: impl IntoIterator<Item = &'a Sql>) -> String {
    blocks.into_iter().map(|sql| ended(&sql.text)).collect::<Vec<_>>().join("\n\n")
}

/// Adds the last semicolon if its author left that out: on a line of its own, after a comment.
pub fn ended(sql: &str) -> String {
    let last_line = sql.lines().last().unwrap_or_default();
    let comment = ["--", "//"].iter().filter_map(|mark| last_line.find(mark)).min();
    match comment {
        _ if last_line[..comment.unwrap_or(last_line.len())].trim_end().ends_with(';') => {
            sql.into()
        }
        Some(_) => format!("{sql}\n;"),
        None => format!("{sql};"),
    }
}

impl Sql {
    /// Asks for its result without changing the account.
    fn peek(&self) -> Request {
        Request::Peek { script: self.text.clone() }
    }
}

impl Goal {
    /// Reads the outcomes of its query. A query that fails, as it will until the learner has created
    /// its table, is a goal not met yet.
    pub fn is_met(outcomes: &[Outcome]) -> bool {
        single_value(outcomes) == Some("TRUE")
    }
}

/// The result of the last statement, if that is one cell and not NULL.
fn single_value(outcomes: &[Outcome]) -> Option<&str> {
    let [row] = outcomes.last()?.rows.as_deref()? else { return None };
    let [cell] = row.as_slice() else { return None };
    cell.as_deref()
}

impl Problem {
    fn error(line: usize, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, line, message: message.into() }
    }

    fn warning(line: usize, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, line, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Line {}: {}", self.line, self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::{Sql, script};

    #[test]
    fn joined_blocks_never_run_into_each_other() {
        let blocks = ["a;", "b", "c; -- why", "d -- why;", "e // why"]
            .map(|text| Sql { text: text.into(), line: 1 });
        assert_eq!(script(&blocks), "a;\n\nb;\n\nc; -- why\n\nd -- why;\n;\n\ne // why\n;");
    }
}
