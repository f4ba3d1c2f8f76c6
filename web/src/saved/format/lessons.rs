//! A learner's progress in every lesson, as the browser stores it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::lesson::{Attempt, Card, Source};

const FORMAT: u32 = 1;
/// Each holds its lesson's text, so only the latest few from outside the course are kept.
const OTHERS_KEPT: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LessonProgress {
    format: u32,
    /// The slugs of the course's lessons that have ever been finished.
    pub finished: BTreeSet<String>,
    /// At most one for each source, latest first.
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

impl Default for LessonProgress {
    fn default() -> Self {
        Self { format: FORMAT, finished: BTreeSet::new(), attempts: vec![] }
    }
}

impl LessonProgress {
    /// `None` if a newer Lagline wrote it, since it must then not be overwritten. Damaged text
    /// gives empty progress.
    pub fn decode(stored: &str) -> Option<Self> {
        let is_newer = serde_json::from_str(stored).is_ok_and(|Version { format }| format > FORMAT);
        (!is_newer).then(|| serde_json::from_str(stored).unwrap_or_default())
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn attempt_at(&self, source: &Source) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.source == *source)
    }

    pub fn attempt_in(&self, workspace: &str) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.workspace == workspace)
    }

    pub fn update(&mut self, card: &Card) {
        if let (Source::Course(slug), None) = (&card.attempt.source, card.step()) {
            self.finished.insert(slug.clone());
        }
        self.attempts.retain(|attempt| attempt.source != card.attempt.source);
        self.attempts.insert(0, card.attempt.clone());
        let mut others = 0..OTHERS_KEPT;
        self.attempts.retain(|attempt| {
            matches!(attempt.source, Source::Course(_)) || others.next().is_some()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::{LessonProgress, OTHERS_KEPT};
    use crate::lesson::{Attempt, Card, Phase, Source, tests::card};

    #[test]
    fn version_1_still_opens() {
        let progress =
            LessonProgress::decode(include_str!("../../../fixtures/lessons-v1.json")).unwrap();
        let card = Card::resume(progress.attempt_in("w1").unwrap().clone()).unwrap();
        assert_eq!((card.attempt.step, card.phase(), card.score()), (1, Phase::Explain, (1, 1)));
        assert!(progress.finished.contains("first-table"));
        assert_eq!(LessonProgress::decode(&progress.encode()), Some(progress));
    }

    #[test]
    fn progress_in_a_lesson_of_format_1_carries_over_to_the_course_as_it_is_now() {
        let stored = include_str!("../../../fixtures/lessons-v1-course.json");
        let progress = LessonProgress::decode(stored).unwrap();
        let earlier = Card::resume(progress.attempt_in("w1").unwrap().clone()).unwrap();
        let text = include_str!("../../../../lessons/frozen-regions.md");
        let mut card = Card::new(earlier.attempt.source.clone(), text.into()).unwrap();
        card.carry_on_from(&earlier);
        assert_eq!(card.attempt, Attempt { text: text.into(), ..earlier.attempt });
    }

    #[test]
    fn newer_progress_is_left_alone_and_damaged_progress_is_empty() {
        assert_eq!(LessonProgress::decode(r#"{"format":2,"finished":7}"#), None);
        assert_eq!(LessonProgress::decode(r#"{"format":1,"fini"#), Some(LessonProgress::default()));
    }

    #[test]
    fn the_course_outlasts_restarts_and_other_lessons() {
        let (mut progress, sheep) = (LessonProgress::default(), Source::Course("sheep".into()));
        let mut ours = card(sheep.clone());
        for step in [2, 0] {
            ours.restart_at(step);
            progress.update(&ours);
        }
        (0..20).for_each(|n| progress.update(&card(Source::File(n.to_string()))));
        assert_eq!(progress.attempts.len(), OTHERS_KEPT + 1);
        assert_eq!(progress.attempt_at(&sheep), Some(&ours.attempt));
        assert!(progress.finished.contains("sheep"));
    }
}
