//! Plays a lesson with its own solutions, and reports what a learner would trip over.
//!
//! Learners move the clock as they please. So a lesson that works when it is hurried through is
//! played again at slower paces, and whatever goes wrong only then is a warning. It is
//! also played to its end after each of its wrong answers.

use lagline_views::{Error, Options, Outcome, Request, Response};

use crate::{
    Block, Goal, Inline, Lesson, Prediction, Problem, Rehearsal, Sql, Step, Task, WrongAnswer,
    prose::{is_linked_as, plain, tables},
    single_value,
};

/// What a card may show at once.
const MAX_WORDS: usize = 60;
/// What fits in the editor at its usual width.
const MAX_COLUMNS: usize = 54;
/// How long the clock runs before each step: part of a refresh period, then more than a day.
const PAUSES: [&str; 2] = ["37 seconds", "25 hours"];
/// How long a wrong answer stands before the solution runs: no time, then long enough to refresh,
/// to fail and to be suspended.
const DELAYS: [Option<&str>; 3] = [None, Some("1 minute"), Some("1 hour")];
/// Snowflake's code for SQL that does not parse.
const SYNTAX_ERROR: &str = "001003";

/// Answers requests.
type Engine<'a> = dyn FnMut(Request) -> Response + 'a;

/// The account of `engine` is replaced.
pub fn check(lesson: &Lesson, engine: &mut Engine) -> Vec<Problem> {
    let mut problems = lesson.warnings.clone();
    problems.extend(wordy(lesson));
    problems.extend(shown_sql(lesson).flat_map(long_lines));
    match (Learner { engine, pause: None }).play(lesson, lesson.steps.len()) {
        Ok(()) => {
            problems.extend(played_slowly(lesson, engine));
            problems.extend(played_wrongly(lesson, engine));
        }
        Err(problem) => problems.push(problem),
    }
    problems.sort_by_key(|problem| problem.line);
    problems
}

fn played_slowly(lesson: &Lesson, engine: &mut Engine) -> Option<Problem> {
    PAUSES.into_iter().find_map(|pause| {
        let problem =
            Learner { engine, pause: Some(pause) }.play(lesson, lesson.steps.len()).err()?;
        let message =
            format!("If the clock runs for {pause} before each step: {}", problem.message);
        Some(Problem::warning(problem.line, message))
    })
}

/// At most one problem for each wrong answer.
fn played_wrongly(lesson: &Lesson, engine: &mut Engine) -> Vec<Problem> {
    let mut learner = Learner { engine, pause: None };
    let mut problems = vec![];
    for (index, step) in lesson.steps.iter().enumerate() {
        // Where the clock is the solution, a wrong answer is not expected to outlast it.
        let is_timed = step.solution.as_ref().is_some_and(only_waits);
        let delays = if is_timed { &DELAYS[..1] } else { &DELAYS };
        for wrong in &step.wrong_answers {
            let play = |&delay| learner.play_with_mistake(lesson, index, wrong, delay).err();
            problems.extend(delays.iter().find_map(play));
        }
    }
    problems
}

struct Learner<'a, 'e> {
    engine: &'a mut Engine<'e>,
    pause: Option<&'static str>,
}

impl Learner<'_, '_> {
    /// Plays the first `steps`. It stops at a problem, since every later step builds on that one.
    fn play(&mut self, lesson: &Lesson, steps: usize) -> Result<(), Problem> {
        self.ask(Request::Create(Options::default()), 1)?;
        lesson.setup.iter().try_for_each(|setup| self.run(setup))?;
        lesson.steps[..steps].iter().try_for_each(|step| self.take(step))
    }

    /// Gives a wrong answer at the step `index`, and after `delay` goes on with the solutions.
    fn play_with_mistake(
        &mut self,
        lesson: &Lesson,
        index: usize,
        wrong: &WrongAnswer,
        delay: Option<&str>,
    ) -> Result<(), Problem> {
        let (step, line) = (&lesson.steps[index], wrong.sql.line);
        // A Run that is itself the solution comes after the mistake.
        let has_run = step.solution.is_some();
        self.play(lesson, index)?;
        step.to_run().filter(|_| has_run).iter().try_for_each(|sql| self.run(sql))?;
        self.attempt(&wrong.sql)?;
        self.wait(delay, line)?;
        let when = delay.map(|delay| format!(", once the clock has run for {delay}"));
        let when = when.unwrap_or_default();
        if self.meets_goal(step) {
            return Err(Problem::error(line, format!("This wrong answer meets the goal{when}.")));
        }
        // The page would start the step over, and from there the lesson is known to work.
        if wrong.needs_restart && !Rehearsal::all(step, has_run).all(|it| self.rehearse(&it)) {
            return Ok(());
        }
        let mut go_on = || {
            step.to_solve(has_run).try_for_each(|sql| self.run(sql))?;
            self.expect_done(step)?;
            lesson.steps[index + 1..].iter().try_for_each(|later| self.take(later))
        };
        go_on().map_err(|Problem { line: at, message, .. }| {
            Problem::error(
                line,
                format!("After this wrong answer{when}, line {at} goes wrong: {message}"),
            )
        })
    }

    fn take(&mut self, step: &Step) -> Result<(), Problem> {
        self.wait(self.pause, step.line)?;
        let is_watched = step.task.is_none() && step.solution.as_ref().is_some_and(only_waits);
        if !(is_watched && self.pause.is_some()) {
            self.expect_unmet(step, "The goal is met before the step begins.")?;
        }
        if let Some(sql) = step.to_run() {
            self.run(sql)?;
            if step.solution.is_some() && self.pause.is_none() {
                self.expect_unmet(
                    step,
                    "The Run meets the goal, so the Solution is never needed.",
                )?;
            }
        }
        step.solution.iter().try_for_each(|solution| self.run(solution))?;
        self.expect_done(step)
    }

    fn expect_done(&mut self, step: &Step) -> Result<(), Problem> {
        if let Some(goal) = &step.goal {
            self.expect_met(goal)?;
        }
        step.prediction.iter().try_for_each(|prediction| self.prove(prediction))?;
        self.follow_links(step)
    }

    fn wait(&mut self, duration: Option<&str>, line: usize) -> Result<(), Problem> {
        let Some(duration) = duration else { return Ok(()) };
        self.ask(Request::AdvanceBy { duration: duration.into() }, line).map(drop)
    }

    fn expect_unmet(&mut self, step: &Step, otherwise: &str) -> Result<(), Problem> {
        match &step.goal {
            Some(goal) if self.meets_goal(step) => Err(Problem::error(goal.query.line, otherwise)),
            _ => Ok(()),
        }
    }

    fn meets_goal(&mut self, step: &Step) -> bool {
        let answer = step.goal.as_ref().map(|goal| (self.engine)(goal.query.peek()));
        matches!(answer, Some(Response::Ran(outcomes)) if Goal::is_met(&outcomes))
    }

    fn rehearse(&mut self, rehearsal: &Rehearsal) -> bool {
        let answer = (self.engine)(Request::Peek { script: rehearsal.script.clone() });
        matches!(answer, Response::Ran(outcomes) if rehearsal.went_well(&outcomes))
    }

    fn expect_met(&mut self, Goal { query, .. }: &Goal) -> Result<(), Problem> {
        match self.value(query)?.as_str() {
            "TRUE" => Ok(()),
            other => {
                let message = format!(
                    "The goal is not met once the step is solved: its query gives {other}."
                );
                Err(Problem::error(query.line, message))
            }
        }
    }

    fn prove(&mut self, prediction: &Prediction) -> Result<(), Problem> {
        let Some(proof) = &prediction.proof else { return Ok(()) };
        let value = self.value(proof)?;
        if prediction.is_proved_by(&value) {
            return Ok(());
        }
        let choice = plain(&prediction.choices[prediction.right]);
        let message =
            format!("The choice marked right is “{choice}”, but this query gives {value}.");
        Err(Problem::error(proof.line, message))
    }

    fn follow_links(&mut self, step: &Step) -> Result<(), Problem> {
        let Response::Overview(overview) = self.ask(Request::Overview, step.line)? else {
            return Ok(());
        };
        let afterwards =
            step.hints.iter().chain([&step.explanation]).flat_map(|blocks| runs(blocks));
        let mut linked = task_of(step).chain(afterwards).flat_map(|run| tables(run));
        match linked.find(|table| !overview.nodes.iter().any(|node| is_linked_as(node, table))) {
            Some(table) => Err(Problem::error(
                step.line,
                format!("A link leads to {table}, which is not in the graph."),
            )),
            None => Ok(()),
        }
    }

    fn run(&mut self, sql: &Sql) -> Result<(), Problem> {
        self.outcomes(running(sql, false), sql).map(drop)
    }

    /// Runs a wrong answer. Its statements may fail, but one that does not parse proves nothing.
    fn attempt(&mut self, sql: &Sql) -> Result<(), Problem> {
        let Response::Ran(outcomes) = self.ask(running(sql, true), sql.line)? else {
            return Ok(());
        };
        let mut errors = outcomes.iter().filter_map(|outcome| outcome.error.as_ref());
        let mistyped = errors.find(|error| error.code.as_deref() == Some(SYNTAX_ERROR));
        mistyped.map_or(Ok(()), |error| Err(failure(sql, error)))
    }

    fn value(&mut self, query: &Sql) -> Result<String, Problem> {
        let outcomes = self.outcomes(query.peek(), query)?;
        let misshapen = || {
            Problem::error(
                query.line,
                "This query must give one row with one value, other than NULL.",
            )
        };
        single_value(&outcomes).map(String::from).ok_or_else(misshapen)
    }

    fn outcomes(&mut self, request: Request, sql: &Sql) -> Result<Vec<Outcome>, Problem> {
        let Response::Ran(outcomes) = self.ask(request, sql.line)? else { return Ok(vec![]) };
        match outcomes.iter().find_map(|outcome| outcome.error.as_ref()) {
            Some(error) => Err(failure(sql, error)),
            None => Ok(outcomes),
        }
    }

    fn ask(&mut self, request: Request, line: usize) -> Result<Response, Problem> {
        match (self.engine)(request) {
            Response::Failed(error) => Err(Problem::error(line, error.message)),
            response => Ok(response),
        }
    }
}

fn running(sql: &Sql, keep_going: bool) -> Request {
    Request::Run {
        script: sql.text.clone(),
        keep_going,
        max_rows: Some(0),
        fix: false,
        typed: false,
    }
}

fn failure(sql: &Sql, error: &Error) -> Problem {
    let line = sql.line + (error.position.line as usize).saturating_sub(1);
    Problem::error(line, error.message.replace('\n', " "))
}

/// Such a solution stands for playing the clock, so the clock alone is meant to meet its goal.
fn only_waits(solution: &Sql) -> bool {
    let text = solution.text.trim_end_matches(';').to_ascii_uppercase();
    text.starts_with("SELECT SYSTEM$WAIT(") && !text.contains(';')
}

fn runs(blocks: &[Block]) -> impl Iterator<Item = &Vec<Inline>> {
    blocks.iter().flat_map(Block::runs)
}

/// The prose that asks for a step, before its explanation takes over.
fn task_of(step: &Step) -> impl Iterator<Item = &Vec<Inline>> {
    let prediction = step.prediction.iter().flat_map(|it| runs(&it.question).chain(&it.choices));
    runs(&step.text).chain(prediction).chain(step.goal.iter().map(|goal| &goal.sentence))
}

fn words<'a>(runs: impl Iterator<Item = &'a Vec<Inline>>) -> usize {
    runs.map(|run| plain(run).split_whitespace().count()).sum()
}

fn wordy(lesson: &Lesson) -> Vec<Problem> {
    let mut introduction = words(runs(&lesson.introduction));
    let mut problems = vec![];
    for step in &lesson.steps {
        let task = std::mem::take(&mut introduction) + words(task_of(step));
        for (what, count) in
            [("step", task), ("step's explanation", words(runs(&step.explanation)))]
        {
            if count > MAX_WORDS {
                let message = format!("This {what} has {count} words. Keep it to {MAX_WORDS}.");
                problems.push(Problem::warning(step.line, message));
            }
        }
    }
    problems
}

/// The SQL that lands in the learner's editor.
fn shown_sql(lesson: &Lesson) -> impl Iterator<Item = &Sql> {
    let steps =
        lesson.steps.iter().flat_map(|step| step.task.iter().map(Task::sql).chain(&step.solution));
    lesson.setup.iter().chain(steps)
}

fn long_lines(sql: &Sql) -> impl Iterator<Item = Problem> {
    let long =
        sql.text.lines().zip(sql.line..).filter(|(text, _)| text.chars().count() > MAX_COLUMNS);
    long.map(|(_, line)| {
        Problem::warning(
            line,
            format!("This line wraps in the editor. Keep it to {MAX_COLUMNS} characters."),
        )
    })
}
