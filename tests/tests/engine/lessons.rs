//! Every lesson of the course is solved by its own solutions, and the checker catches those that
//! would not be.

use std::{collections::BTreeSet, fs, path::Path};

use lagline_engine::Engine;
use lagline_lesson::{Lesson, Problem, Severity, Task};
use lagline_tests::on_large_stack;
use lagline_views::{Options, Request, Response};

const SAMPLE: &str = include_str!("../../../crates/lesson/fixtures/lesson-1.md");
/// A last step for the sample, which a wrong answer can make untrue.
const COUNT_GOATS: &str = "## Goats\n### Predict\nHow many?\n- [x] 0\n- [ ] 1\n\
                           ```sql\nSELECT COUNT(*) FROM goats\n```\n### Explain\nNone came.";

fn engine() -> Engine {
    Engine::new(&Options::default()).unwrap()
}

fn check(lesson: &Lesson) -> Vec<Problem> {
    on_large_stack(|| {
        let mut engine = engine();
        lagline_lesson::check(lesson, &mut |request| engine.handle(request))
    })
}

#[test]
fn every_lesson_is_listed_and_passes_without_a_warning() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../lessons");
    let names = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name());
    let mut unlisted: BTreeSet<_> = names.map(|name| name.into_string().unwrap()).collect();
    let mut read = |name: &str| {
        assert!(unlisted.remove(name), "{name} is missing, or is listed twice");
        fs::read_to_string(folder.join(name)).unwrap()
    };
    for listing in lagline_lesson::course(&read("README.md")) {
        let name = format!("{}.md", listing.slug);
        let lesson =
            Lesson::parse(&read(&name)).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        assert_eq!(lesson.title, listing.title);
        assert_eq!(check(&lesson), [], "{name}");
        let mut predictions = lesson.steps.iter().flat_map(|step| &step.prediction).peekable();
        assert!(predictions.peek().is_some() && predictions.all(|it| it.proof.is_some()), "{name}");
        let mut goals = lesson.steps.iter().filter(|step| step.goal.is_some());
        assert!(goals.all(|step| step.wrong_answers.len() >= 2), "{name}");
        assert!(
            lesson.steps.iter().any(|step| matches!(step.task, Some(Task::Write(_)))),
            "{name}"
        );
    }
    assert_eq!(unlisted, BTreeSet::new());
}

#[test]
fn the_example_in_the_manual_passes() {
    let (_, example) =
        include_str!("../../../docs/lessons.md").split_once("````markdown\n").unwrap();
    let (example, _) = example.split_once("````").unwrap();
    assert_eq!(check(&Lesson::parse(example).unwrap()), []);
}

#[test]
fn each_fault_is_found_at_its_line() {
    use Severity::{Error, Warning};
    let goal = "COUNT(*) = 0 FROM sheep";
    let wordy = "baa ".repeat(57);
    for (right, wrong, severity, line, words) in [
        ("(name TEXT);", "(name TEXT);\nSELECT wool;", Error, 13, "invalid identifier"),
        (goal, "COUNT(*) < 9 FROM sheep", Error, 60, "met before"),
        (goal, "COUNT(*) = 9 FROM sheep", Error, 60, "gives FALSE"),
        (goal, "COUNT(*) = 0 FROM goats", Error, 60, "does not exist"),
        (goal, "TRUE, TRUE", Error, 60, "one value"),
        ("- [ ] 0\n- [x]", "- [x] 0\n- [ ]", Error, 33, "gives 1"),
        ("#rows/sheep", "#rows/goats", Error, 15, "goats"),
        (goal, "COUNT(*) = 0 OR CURRENT_DATE() > '2026-01-05' FROM sheep", Warning, 60, "25 hours"),
        ("Empty the field.", &wordy, Warning, 45, "61 words"),
        ("DELETE FROM sheep;", &format!("DELETE FROM sheep; -- {wordy}"), Warning, 70, "wraps"),
    ] {
        let problems = check(&Lesson::parse(&SAMPLE.replacen(right, wrong, 1)).unwrap());
        let [problem] = problems.as_slice() else { panic!("{wrong}: {problems:?}") };
        assert_eq!((problem.severity, problem.line), (severity, line), "{problem}");
        assert!(problem.message.contains(words), "{problem}");
    }
}

#[test]
fn a_wrong_answer_must_be_refused_and_must_leave_the_lesson_solvable() {
    let sample = include_str!("../../../crates/lesson/fixtures/lesson-2.md");
    let sample = format!("{sample}{COUNT_GOATS}")
        .replace("TEXT);\n```\n\n", "TEXT);\nCREATE TABLE goats (n INT);\n```\n");
    assert_eq!(check(&Lesson::parse(&sample).unwrap()), []);
    let later = "CREATE TASK t SCHEDULE = '5 MINUTES' AS DELETE FROM sheep; ALTER TASK t RESUME";
    for (wrong, words) in [
        ("TRUNCATE TABLE sheep", "meets the goal."),
        (later, "meets the goal, once the clock has run for 1 hour."),
        ("DELETE sheep FROM", "syntax error"),
        ("DROP TABLE sheep", "line 70 goes wrong"),
        ("INSERT INTO goats VALUES (1)", "this query gives 1"),
    ] {
        let text = sample.replace("DELETE FROM sheep WHERE name = 'dolly'", wrong);
        let problems = check(&Lesson::parse(&text).unwrap());
        let [problem] = problems.as_slice() else { panic!("{wrong}: {problems:?}") };
        assert_eq!((problem.severity, problem.line), (Severity::Error, 78), "{problem}");
        assert!(problem.message.contains(words), "{problem}");
    }
    // A restart is no excuse for harm that the step's own rehearsal would miss.
    let unnoticed = sample.replace("DROP TABLE sheep", "INSERT INTO goats VALUES (1)");
    assert_eq!(check(&Lesson::parse(&unnoticed).unwrap())[0].line, 84);
}

#[test]
fn a_peek_leaves_no_trace() {
    let traces = |peeks: bool| {
        let mut engine = engine();
        engine.run("CREATE SEQUENCE s; CREATE TABLE t AS SELECT 7 AS n", false);
        if peeks {
            let script =
                "INSERT INTO t SELECT s.NEXTVAL; SELECT SYSTEM$WAIT(90); SELECT SUM(n) FROM t";
            let Response::Ran(ran) = engine.handle(Request::Peek { script: script.into() }) else {
                panic!()
            };
            assert_eq!(ran[2].rows, Some(vec![vec![Some("8".into())]]));
        }
        let seen = engine.run("SELECT LAST_QUERY_ID(), s.NEXTVAL, RANDOM(), n FROM t", false);
        assert!(seen[0].ok);
        (seen, engine.handle(Request::Overview), engine.handle(Request::Save))
    };
    assert_eq!(on_large_stack(|| traces(true)), on_large_stack(|| traces(false)));
}
