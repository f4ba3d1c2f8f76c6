//! Sorts the parts of a file under its headings, and refuses what is out of place.

use crate::{
    Block, FORMAT, Goal, Lesson, Prediction, Problem, Sql, Step, Task, WrongAnswer,
    markdown::{Document, Kind, Part},
};

type Result<T> = std::result::Result<T, Problem>;

const MAX_STEPS: usize = 50;
/// The checker plays the lesson again for each.
const MAX_WRONG_ANSWERS: usize = 20;

/// A heading, and what comes before the next one.
struct Section {
    level: usize,
    title: String,
    line: usize,
    parts: Vec<Part>,
}

pub fn lesson(Document { parts, warnings }: Document) -> Result<Lesson> {
    let mut parts = parts.into_iter();
    let format = format(parts.next())?;
    let mut sections = sections(parts)?.into_iter();
    let top = sections.next().ok_or_else(|| untitled(1))?;
    if top.level != 1 {
        return Err(untitled(top.line));
    }
    let (title, line) = (top.title.clone(), top.line);
    let mut lesson =
        Lesson { title, introduction: top.prose()?, setup: None, steps: vec![], warnings };
    for section in sections {
        let is_setup = section.title.eq_ignore_ascii_case("Setup");
        match (section.level, lesson.steps.last_mut()) {
            (2, None) if is_setup && lesson.setup.is_none() => {
                lesson.setup = Some(section.only_sql()?)
            }
            (2, _) if is_setup => {
                return Err(section.error("There is one Setup, before the first step."));
            }
            (2, _) => {
                let (title, line) = (section.title.clone(), section.line);
                lesson.steps.push(Step { title, line, text: section.prose()?, ..Step::default() });
            }
            (3, Some(step)) => add(section, step)?,
            _ => {
                return Err(
                    section.error("After the title, ## begins a step and ### a part of one.")
                );
            }
        }
    }
    if lesson.steps.is_empty() {
        return Err(Problem::error(line, "The lesson has no steps. Begin each with a ## heading."));
    }
    if let Some(extra) = lesson.steps.get(MAX_STEPS) {
        return Err(Problem::error(
            extra.line,
            format!("A lesson is limited to {MAX_STEPS} steps."),
        ));
    }
    lesson.steps.iter().try_for_each(check_complete)?;
    if let Some(wrong) = lesson.steps.iter().flat_map(|step| &step.wrong_answers).next()
        && format == 1
    {
        let why = "Wrong answers came with format 2. Begin the file with “lesson-format: 2”.";
        lesson.warnings.push(Problem::warning(wrong.sql.line, why));
    }
    Ok(lesson)
}

/// Other keys are left to whatever else reads the file, such as a site generator.
fn format(first: Option<Part>) -> Result<u32> {
    let matter = match first {
        Some(Part { kind: Kind::FrontMatter(matter), .. }) => matter,
        _ => String::new(),
    };
    let stated = matter
        .lines()
        .zip(2..)
        .find_map(|(text, line)| Some((text.strip_prefix("lesson-format:")?, line)));
    let Some((version, line)) = stated else {
        let how = format!("“lesson-format: {FORMAT}” between two lines of ---");
        return Err(Problem::error(1, format!("This is not a lesson, which begins with {how}.")));
    };
    match version.trim().parse() {
        Ok(known @ 1..=FORMAT) => Ok(known),
        Ok(later) if later > FORMAT => {
            Err(Problem::error(line, format!("Format {later} needs a newer version of Lagline.")))
        }
        _ => Err(Problem::error(line, format!("The format is a whole number from 1 to {FORMAT}."))),
    }
}

fn sections(parts: impl Iterator<Item = Part>) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = vec![];
    for Part { line, kind } in parts {
        match kind {
            Kind::Heading(_, title) if title.trim().is_empty() => {
                return Err(Problem::error(line, "This heading has no words."));
            }
            Kind::Heading(level, title) => {
                sections.push(Section { level, title, line, parts: vec![] })
            }
            kind => {
                sections.last_mut().ok_or_else(|| untitled(line))?.parts.push(Part { line, kind })
            }
        }
    }
    Ok(sections)
}

fn untitled(line: usize) -> Problem {
    Problem::error(line, "The title comes first, as a # heading.")
}

fn add(section: Section, step: &mut Step) -> Result<()> {
    let (line, name) = (section.line, section.title.to_ascii_lowercase());
    if section.parts.is_empty() {
        return Err(section.error("There is nothing under this heading."));
    }
    let (is_second, what) = match name.as_str() {
        "predict" => (step.prediction.replace(section.prediction()?).is_some(), "Predict"),
        "run" => (step.task.replace(Task::Run(section.only_sql()?)).is_some(), "Run or Write"),
        "write" => (step.task.replace(Task::Write(section.only_sql()?)).is_some(), "Run or Write"),
        "goal" => (step.goal.replace(section.goal()?).is_some(), "Goal"),
        "solution" => (step.solution.replace(section.only_sql()?).is_some(), "Solution"),
        "explain" => {
            (!std::mem::replace(&mut step.explanation, section.prose()?).is_empty(), "Explain")
        }
        "hint" => return section.prose().map(|hint| step.hints.push(hint)),
        "wrong" => return section.wrong_answer(false).map(|it| step.wrong_answers.push(it)),
        "wrong, needs a restart" => {
            return section.wrong_answer(true).map(|it| step.wrong_answers.push(it));
        }
        _ => {
            let known = "The parts of a step are Predict, Run, Write, Goal, Hint, Solution, \
                         Explain, Wrong, and “Wrong, needs a restart”.";
            return Err(section.error(known));
        }
    };
    if is_second {
        Err(Problem::error(line, format!("A step has at most one {what}.")))
    } else {
        Ok(())
    }
}

fn check_complete(step: &Step) -> Result<()> {
    if let Some(extra) = step.wrong_answers.get(MAX_WRONG_ANSWERS) {
        let why = format!("A step is limited to {MAX_WRONG_ANSWERS} wrong answers.");
        return Err(Problem::error(extra.sql.line, why));
    }
    let has_goal = step.goal.is_some();
    let lack = if step.prediction.is_some() && step.explanation.is_empty() {
        "A step with a prediction needs an Explain."
    } else if !has_goal && (step.solution.is_some() || matches!(step.task, Some(Task::Write(_)))) {
        "A step with a Write or a Solution needs a Goal."
    } else if !has_goal && !step.wrong_answers.is_empty() {
        "A step with a wrong answer needs a Goal, to refuse it."
    } else if has_goal && step.solution.is_none() && step.to_run().is_none() {
        "A step with a Goal needs a Solution, or a Run that meets it."
    } else if !has_goal
        && step.task.is_none()
        && step.prediction.is_none()
        && !step.explanation.is_empty()
    {
        "A step with an Explain needs something to do first: a Predict, a Run or a Goal."
    } else {
        return Ok(());
    };
    Err(Problem::error(step.line, lack))
}

impl Section {
    fn error(&self, message: &str) -> Problem {
        Problem::error(self.line, message)
    }

    fn prose(self) -> Result<Vec<Block>> {
        self.parts.into_iter().map(block).collect()
    }

    /// Takes out the SQL block that ends the section, if one does.
    fn take_sql(&mut self) -> Option<Sql> {
        match self.parts.pop_if(|part| matches!(part.kind, Kind::Sql(_)))?.kind {
            Kind::Sql(sql) => Some(sql).filter(|sql| !sql.text.is_empty()),
            _ => None,
        }
    }

    fn only_sql(mut self) -> Result<Sql> {
        let sql = self.take_sql().filter(|_| self.parts.is_empty());
        sql.ok_or_else(|| {
            self.error(&format!("{} holds one ```sql block and nothing else.", self.title))
        })
    }

    fn goal(mut self) -> Result<Goal> {
        match (self.take_sql(), self.parts.as_slice()) {
            (Some(query), [Part { kind: Kind::Prose(Block::Paragraph(sentence)), .. }]) => {
                Ok(Goal { sentence: sentence.clone(), query })
            }
            _ => Err(self.error("A Goal is one paragraph, then the ```sql block that checks it.")),
        }
    }

    /// The words before the SQL are for whoever reads the file.
    fn wrong_answer(mut self, needs_restart: bool) -> Result<WrongAnswer> {
        match (self.take_sql(), self.parts.iter().all(|it| matches!(it.kind, Kind::Prose(_)))) {
            (Some(sql), true) => Ok(WrongAnswer { sql, needs_restart }),
            _ => Err(self.error("A wrong answer is one ```sql block, after any words on why.")),
        }
    }

    fn prediction(mut self) -> Result<Prediction> {
        let proof = self.take_sql();
        let (Some(Part { line, kind: Kind::Choices(choices) }), false) =
            (self.parts.pop(), self.parts.is_empty())
        else {
            return Err(self.error(
                "Predict is a question, then a list of choices that start with [ ] or [x].",
            ));
        };
        let ticked: Vec<_> = (0..choices.len()).filter(|&index| choices[index].0).collect();
        let (&[right], 2..) = (ticked.as_slice(), choices.len()) else {
            return Err(Problem::error(line, "Give two or more choices, and mark one with [x]."));
        };
        let choices = choices.into_iter().map(|(_, choice)| choice).collect();
        Ok(Prediction { question: self.prose()?, choices, right, proof })
    }
}

fn block(Part { line, kind }: Part) -> Result<Block> {
    match kind {
        Kind::Prose(block) => Ok(block),
        Kind::Sql(sql) => Ok(Block::Code(sql.text)),
        Kind::Choices(_) => Err(Problem::error(line, "Choices come last under a Predict heading.")),
        Kind::FrontMatter(_) | Kind::Heading(..) => {
            Err(Problem::error(line, "Leave a blank line after a rule of ---."))
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Lesson, Sql, Task, prose::plain};

    const SAMPLE: &str = include_str!("../fixtures/lesson-1.md");

    #[test]
    fn format_1_still_opens_however_it_was_saved() {
        let lesson = Lesson::parse(SAMPLE).unwrap();
        assert_eq!(
            Lesson::parse(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))).as_ref(),
            Ok(&lesson)
        );
        assert_eq!(
            (&*lesson.title, lesson.steps.len(), lesson.warnings.len()),
            ("Counting sheep", 2, 0)
        );
        let prediction = lesson.steps[0].prediction.as_ref().unwrap();
        assert_eq!(plain(&prediction.choices[prediction.right]), "1: only Dolly");
        let starter = Sql { text: "DELETE FROM ...;".into(), line: 52 };
        assert_eq!(lesson.steps[1].task, Some(Task::Write(starter)));
        assert_eq!(
            lesson.script_before(1),
            "CREATE TABLE sheep (name TEXT);\n\nINSERT INTO sheep VALUES ('Dolly');"
        );
    }

    #[test]
    fn format_2_adds_wrong_answers() {
        let text = include_str!("../fixtures/lesson-2.md");
        let mut lesson = Lesson::parse(text).unwrap();
        let wrong = std::mem::take(&mut lesson.steps[1].wrong_answers);
        let wrong: Vec<_> = wrong.iter().map(|it| (it.sql.line, it.needs_restart)).collect();
        assert_eq!(wrong, [(78, false), (84, true)]);
        assert_eq!(Ok(lesson), Lesson::parse(SAMPLE));
        let mislabelled = Lesson::parse(&text.replace("format: 2", "format: 1")).unwrap();
        assert!(mislabelled.warnings[0].message.contains("lesson-format: 2"));
    }

    #[test]
    fn a_mistake_is_reported_at_its_line() {
        for (right, wrong, line, words) in [
            ("lesson-format: 1", "title: Sheep", 1, "not a lesson"),
            ("lesson-format: 1", "lesson-format: 3", 2, "newer version"),
            ("# Counting", "## Counting", 5, "title comes first"),
            ("## Setup", "### Setup", 9, "begins a step"),
            ("- [x]", "- [ ]", 29, "mark one"),
            ("- [ ] 0", "- 0", 29, "every choice"),
            ("- [ ] 0", "- [ ] 0\n  - deeper", 30, "one paragraph"),
            ("### Explain", "### Hint", 15, "needs an Explain"),
            ("### Hint", "### Tip", 63, "The parts of a step"),
            ("### Solution", "### Run", 67, "at most one Run or Write"),
            ("### Solution", "### Hint", 45, "needs a Solution"),
            ("### Hint", "### Wrong", 63, "one ```sql block"),
            ("### Run", "### Wrong", 15, "needs a Goal"),
            ("The field is empty.", "", 55, "one paragraph"),
        ] {
            let problem = Lesson::parse(&SAMPLE.replacen(right, wrong, 1)).unwrap_err();
            assert!(problem.line == line && problem.message.contains(words), "{wrong}: {problem}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_is_a_lesson_or_a_problem_within_it() {
        for (end, _) in SAMPLE.char_indices() {
            let cut = &SAMPLE[..end];
            let line = Lesson::parse(cut).err().map_or(1, |problem| problem.line);
            assert!((1..=cut.lines().count().max(1)).contains(&line), "{end}");
        }
    }
}
