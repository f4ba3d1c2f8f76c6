//! How far a learner has got in a lesson. Nothing here calls the engine or touches storage.

mod source;

use std::rc::Rc;

use lagline_lesson::{Goal, Lesson, Problem, Sql, Step, match_choice, match_steps, same_code};
use serde::{Deserialize, Serialize};
pub use source::{COURSE, Source};

/// A lesson in hand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Card {
    pub lesson: Rc<Lesson>,
    pub attempt: Attempt,
}

/// What is stored of it. The account is in the workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub source: Source,
    /// The file as it was, so that resuming needs no network and no later edit shifts the steps.
    pub text: String,
    pub workspace: String,
    /// The step on show. One past the last is the finish.
    pub step: usize,
    /// One for each step.
    pub marks: Vec<Marks>,
    /// The learner has put the card away.
    pub closed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    pub answer: Option<usize>,
    /// The step's SQL has been run, or put in the editor to be finished.
    pub begun: bool,
    /// A goal stays met, whatever becomes of the account.
    pub met: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Predict,
    Act,
    Explain,
}

impl Card {
    pub fn new(source: Source, text: String) -> Result<Self, Problem> {
        let workspace = String::new();
        Self::resume(Attempt { source, text, workspace, step: 0, marks: vec![], closed: false })
    }

    /// Mends an attempt that does not fit its lesson.
    pub fn resume(mut attempt: Attempt) -> Result<Self, Problem> {
        let lesson = Rc::new(Lesson::parse(&attempt.text)?);
        attempt.marks.resize(lesson.steps.len(), Marks::default());
        attempt.step = attempt.step.min(lesson.steps.len());
        Ok(Self { lesson, attempt })
    }

    /// Takes up the place and the marks of an attempt at another version of the lesson. It takes
    /// its workspace too, unless the SQL that has run there has been edited.
    pub fn carry_on_from(&mut self, earlier: &Self) {
        let matches = match_steps(&earlier.lesson.steps, &self.lesson.steps);
        let steps = earlier.lesson.steps.iter().zip(&earlier.attempt.marks);
        for ((old, marks), index) in steps.zip(&matches).filter_map(|(a, b)| Some((a, (*b)?))) {
            let predictions =
                old.prediction.as_ref().zip(self.lesson.steps[index].prediction.as_ref());
            let answer = predictions.and_then(|(old, new)| match_choice(old, marks.answer?, new));
            self.attempt.marks[index] = Marks { answer, ..*marks };
        }
        let (before, rest) = matches.split_at(earlier.attempt.step);
        let after_those_before = before.iter().flatten().last().map_or(0, |last| last + 1);
        self.attempt.step = rest.first().copied().flatten().unwrap_or(after_those_before);
        if same_code(earlier.given_sql(), self.given_sql()) {
            self.attempt.workspace = earlier.attempt.workspace.clone();
        }
    }

    /// The lesson's own SQL that has run. The rest of the account is the learner's work.
    fn given_sql(&self) -> impl Iterator<Item = &Sql> {
        let steps = self.lesson.steps.iter().zip(&self.attempt.marks).enumerate();
        let begun = steps.filter(|(index, (_, marks))| *index < self.attempt.step || marks.begun);
        self.lesson.setup.iter().chain(begun.filter_map(|(_, (step, _))| step.to_run()))
    }

    /// `None` at the finish.
    pub fn step(&self) -> Option<(&Step, Marks)> {
        let index = self.attempt.step;
        Some((self.lesson.steps.get(index)?, *self.attempt.marks.get(index)?))
    }

    pub fn phase(&self) -> Phase {
        let Some((step, marks)) = self.step() else { return Phase::Explain };
        let is_done =
            if step.goal.is_some() { marks.met } else { marks.begun || step.task.is_none() };
        match (&step.prediction, marks.answer) {
            (Some(_), None) => Phase::Predict,
            _ if is_done => Phase::Explain,
            _ => Phase::Act,
        }
    }

    pub fn open_goal(&self) -> Option<&Goal> {
        self.step().filter(|(_, marks)| !marks.met)?.0.goal.as_ref()
    }

    /// Whether this step or a later one has a prediction whose answer has yet to be shown.
    pub fn has_open_prediction(&self) -> bool {
        let first = self.attempt.step + usize::from(self.phase() == Phase::Explain);
        self.lesson.steps.iter().skip(first).any(|step| step.prediction.is_some())
    }

    /// Forgets a step and all that follow, and shows that step.
    pub fn restart_at(&mut self, step: usize) {
        self.attempt.step = step;
        self.attempt.marks.iter_mut().skip(step).for_each(|marks| *marks = Marks::default());
    }

    /// How many predictions were right, and how many there are.
    pub fn score(&self) -> (usize, usize) {
        let steps = self.lesson.steps.iter().zip(&self.attempt.marks);
        let verdicts = steps.filter_map(|(step, marks)| {
            Some(marks.answer == Some(step.prediction.as_ref()?.right))
        });
        verdicts.fold((0, 0), |(right, all), is_right| (right + usize::from(is_right), all + 1))
    }
}

#[cfg(test)]
pub mod tests {
    use super::{Card, Marks, Phase, Source};

    pub fn card(source: Source) -> Card {
        Card::new(source, include_str!("../../../crates/lesson/fixtures/lesson-1.md").into())
            .unwrap()
    }

    #[test]
    fn a_step_is_explained_only_once_it_is_predicted_and_done() {
        let mut card = card(Source::File("sheep.md".into()));
        let mut phase = |step: usize, answer, begun, met| {
            (card.attempt.step, card.attempt.marks[step]) = (step, Marks { answer, begun, met });
            card.phase()
        };
        assert_eq!(phase(0, None, true, true), Phase::Predict);
        assert_eq!(phase(0, Some(0), false, false), Phase::Act);
        assert_eq!(phase(0, Some(1), true, false), Phase::Explain);
        assert_eq!(phase(1, None, true, false), Phase::Act);
        assert_eq!(phase(1, None, false, true), Phase::Explain);
        card.restart_at(1);
        assert_eq!((card.phase(), card.score()), (Phase::Act, (1, 1)));
    }

    #[test]
    fn an_edited_lesson_keeps_the_place_and_unless_its_sql_has_run_the_workspace() {
        let mut earlier = card(Source::File("sheep.md".into()));
        (earlier.attempt.step, earlier.attempt.workspace) = (1, "w1".into());
        earlier.attempt.marks[0] = Marks { answer: Some(1), begun: true, met: false };
        for (from, to, step, workspace) in [
            ("lesson-format: 1", "lesson-format: 2", 1, "w1"),
            ("1: only Dolly", "1: Dolly alone", 1, "w1"),
            ("## Let her out", "## Open the gate", 1, "w1"),
            ("## Let one in", "## Welcome\n\nHello.\n\n## Let one in", 2, "w1"),
            ("DELETE FROM", "TRUNCATE", 1, "w1"),
            ("(name TEXT);", "(name TEXT); -- A field.", 1, "w1"),
            ("(name TEXT)", "(name VARCHAR(9))", 1, ""),
            ("('Dolly')", "('Molly')", 1, ""),
        ] {
            let (source, text) = (earlier.attempt.source.clone(), &earlier.attempt.text);
            let mut card = Card::new(source, text.replace(from, to)).unwrap();
            card.carry_on_from(&earlier);
            let kept = (card.attempt.step, &*card.attempt.workspace, card.score());
            assert_eq!(kept, (step, workspace, (1, 1)), "{to}");
        }
    }

    #[test]
    fn an_attempt_that_overshoots_its_lesson_is_at_the_finish() {
        let mut attempt = card(Source::File("sheep.md".into())).attempt;
        (attempt.step, attempt.marks) = (99, vec![]);
        let card = Card::resume(attempt).unwrap();
        assert_eq!((card.attempt.step, card.step(), card.score()), (2, None, (0, 1)));
    }
}
