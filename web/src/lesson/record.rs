//! A learner's progress in every lesson, as the browser stores it. `web/fixtures` has a sample.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Attempt, Card, Source};

const FORMAT: u32 = 1;
/// Each holds its lesson's text, so only the latest few from outside the course are kept.
const OTHERS_KEPT: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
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

impl Default for Record {
    fn default() -> Self {
        Self { format: FORMAT, finished: BTreeSet::new(), attempts: vec![] }
    }
}

impl Record {
    /// `None` if a newer Lagline wrote it, when it must not be written over. Damaged, it is empty.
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

    pub fn note(&mut self, card: &Card) {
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
    use super::{OTHERS_KEPT, Record};
    use crate::lesson::{Card, Phase, Source, tests::card};

    #[test]
    fn version_1_still_opens() {
        let record = Record::decode(include_str!("../../fixtures/lessons-v1.json")).unwrap();
        let card = Card::resume(record.attempt_in("w1").unwrap().clone()).unwrap();
        assert_eq!((card.attempt.step, card.phase(), card.score()), (1, Phase::Explain, (1, 1)));
        assert!(record.finished.contains("first-table"));
        assert_eq!(Record::decode(&record.encode()), Some(record));
    }

    #[test]
    fn a_newer_record_is_left_alone_and_a_damaged_one_is_empty() {
        assert_eq!(Record::decode(r#"{"format":2,"finished":7}"#), None);
        assert_eq!(Record::decode(r#"{"format":1,"fini"#), Some(Record::default()));
    }

    #[test]
    fn the_course_outlasts_restarts_and_other_lessons() {
        let (mut record, sheep) = (Record::default(), Source::Course("sheep".into()));
        let mut ours = card(sheep.clone());
        for step in [2, 0] {
            ours.restart_at(step);
            record.note(&ours);
        }
        (0..20).for_each(|n| record.note(&card(Source::File(n.to_string()))));
        assert_eq!(record.attempts.len(), OTHERS_KEPT + 1);
        assert_eq!(record.attempt_at(&sheep), Some(&ours.attempt));
        assert!(record.finished.contains("sheep"));
    }
}
