//! Compares two versions of a lesson, so that an edit need not cost a learner their place.

use crate::{Prediction, Sql, Step, Task, plain};

/// For each of the `old` steps, the index of the step that it has become, if it is still there.
/// The indexes rise.
pub fn match_steps(old: &[Step], new: &[Step]) -> Vec<Option<usize>> {
    let same_sql = |a: &Step, b: &Step| same_code(task(a), task(b));
    if old.len() == new.len() && old.iter().zip(new).all(|(a, b)| same_sql(a, b)) {
        return (0..old.len()).map(Some).collect();
    }
    let mut next = 0;
    let find = |step: &Step| {
        let first = |is_it: &dyn Fn(&Step) -> bool| (next..new.len()).find(|&it| is_it(&new[it]));
        let found = first(&|other| other.title == step.title)
            .or_else(|| first(&|other| step.task.is_some() && same_sql(step, other)));
        next = found.map_or(next, |index| index + 1);
        found
    };
    old.iter().map(find).collect()
}

/// The choice of `new` that stands for a choice of `old`: the one with its words, or else the one
/// in its place if that is as right or as wrong.
pub fn match_choice(old: &Prediction, choice: usize, new: &Prediction) -> Option<usize> {
    let words = plain(old.choices.get(choice)?);
    let worded_alike = new.choices.iter().position(|other| plain(other) == words);
    let in_its_place = (choice < new.choices.len() && choice != new.right).then_some(choice);
    worded_alike.or(if choice == old.right { Some(new.right) } else { in_its_place })
}

/// Whether two runs of SQL differ only in their spacing and their comments.
pub fn same_code<'a>(
    a: impl IntoIterator<Item = &'a Sql>,
    b: impl IntoIterator<Item = &'a Sql>,
) -> bool {
    let code =
        |sql: &'a Sql| sql.text.lines().flat_map(|line| uncommented(line).split_whitespace());
    a.into_iter().flat_map(code).eq(b.into_iter().flat_map(code))
}

fn uncommented(line: &str) -> &str {
    let is_outside_quotes = |&at: &usize| line[..at].matches('\'').count().is_multiple_of(2);
    let comment = line.match_indices("--").map(|(at, _)| at).find(is_outside_quotes);
    &line[..comment.unwrap_or(line.len())]
}

fn task(step: &Step) -> Option<&Sql> {
    step.task.as_ref().map(Task::sql)
}

#[cfg(test)]
mod tests {
    use super::{match_choice, match_steps, same_code};
    use crate::{Lesson, Sql};

    const SAMPLE: &str = include_str!("../fixtures/lesson-1.md");

    fn edited(edits: &[(&str, &str)]) -> Lesson {
        let text = edits.iter().fold(SAMPLE.to_owned(), |text, (from, to)| text.replace(from, to));
        Lesson::parse(&text).unwrap()
    }

    #[test]
    fn a_step_is_known_by_its_title_or_by_its_sql() {
        let matched = |edits| match_steps(&edited(&[]).steps, &edited(edits).steps);
        let (retitled, rewritten) = (("Let her out", "Empty it"), ("FROM ...", "FROM ... WHERE 1"));
        let inserted = ("## Let one in", "## Welcome\n\nHello.\n\n## Let one in");
        let edits = [
            [retitled, retitled],
            [inserted, retitled],
            [inserted, rewritten],
            [retitled, rewritten],
        ];
        assert_eq!(
            edits.each_ref().map(|edits| matched(edits)),
            [[Some(0), Some(1)], [Some(1), Some(2)], [Some(1), Some(2)], [Some(0), None]]
        );
    }

    #[test]
    fn an_answer_follows_its_choice() {
        let prediction = |choices| {
            let lesson = edited(&[("- [ ] 0\n- [x] 1: only Dolly", choices)]);
            lesson.steps[0].prediction.clone().unwrap()
        };
        let old = prediction("- [ ] 0\n- [x] 1");
        let matched = |new| [0, 1].map(|choice| match_choice(&old, choice, &prediction(new)));
        assert_eq!(matched("- [x] 1\n- [ ] 0"), [Some(1), Some(0)]);
        assert_eq!(matched("- [ ] None\n- [x] One"), [Some(0), Some(1)]);
        assert_eq!(matched("- [x] One\n- [ ] None"), [None, Some(0)]);
    }

    #[test]
    fn comments_and_spacing_are_not_code() {
        let sql = |text: &str| [Sql { text: text.into(), line: 1 }];
        assert!(same_code(&sql("-- Why\nSELECT  1; -- it's so"), &sql("SELECT\n1;")));
        assert!(!same_code(&sql("SELECT '--a'"), &sql("SELECT '--b'")));
    }
}
