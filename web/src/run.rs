//! One press of a run button: each statement's outcome, placed in the editor's text.

use std::rc::Rc;

use lagline_display::{format, manual, names, text};
use lagline_views::{
    Cell, Column, Error, ErrorKind, Fix, LEFT_BEHIND, Notice, Outcome, Range, Severity,
};
use serde::Serialize;

const ALREADY_EXISTS: &str = "002002";

const NO_CONSUMER: &str = "downstream_without_consumer";

fn is_left_behind(finding: &Rc<Finding>) -> bool {
    finding.code.as_deref() == Some(LEFT_BEHIND)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The editor's whole text when the run began. Every range here points into it.
    pub script: Rc<str>,
    pub statements: Vec<Rc<Statement>>,
    /// What was left unrun: see [`Run::should_stop`].
    pub remainder: Option<Range>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub range: Range,
    pub line: u32,
    pub headline: String,
    pub answer: Answer,
    /// The name of the object for want of which it failed.
    missing: Option<String>,
    /// It failed for want of something that sample data can stand in for.
    can_sample: bool,
    /// The error, if there is one, then the notices.
    pub findings: Vec<Rc<Finding>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// A status or a count of rows, which needs no grid.
    Sentence(String),
    Rows {
        columns: Vec<Column>,
        rows: Vec<Vec<Cell>>,
        total: u64,
        /// By which the engine knows the whole result, if `rows` are only its start.
        query_id: Option<String>,
    },
    Failed,
}

/// An error or a notice, in the shape that the editor underlines.
#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// A notice's rule, or Snowflake's code for an error.
    pub code: Option<String>,
    pub message: String,
    pub help: Option<String>,
    pub range: Range,
    pub statement: Range,
    pub fixes: Vec<Fix>,
    /// Where the manual explains it.
    pub manual: String,
}

impl Finding {
    fn of_error(error: Error, statement: Range) -> Self {
        Self {
            manual: manual::of_error(&error),
            severity: match error.kind {
                ErrorKind::NotSimulated => Severity::NotSimulated,
                _ => Severity::Error,
            },
            code: error.code,
            message: error.message,
            help: error.help,
            range: error.position.range,
            statement,
            fixes: error.fixes,
        }
    }

    fn of_notice(notice: Notice, statement: Range) -> Self {
        Self {
            manual: manual::of_notice(&notice),
            severity: Severity::Notice,
            code: Some(notice.rule),
            message: notice.message,
            help: None,
            range: notice.position.range,
            statement,
            fixes: notice.fixes,
        }
    }

    pub fn of_check(finding: lagline_views::Finding) -> Self {
        Self {
            manual: manual::of_finding(&finding),
            severity: finding.severity,
            code: finding.code,
            message: finding.message,
            help: finding.help,
            range: finding.position.range,
            statement: finding.statement,
            fixes: finding.fixes,
        }
    }
}

impl Run {
    pub fn new(script: Rc<str>) -> Self {
        Self { script, statements: Vec::new(), remainder: None }
    }

    /// Adds the outcomes of the part of the script that begins at `offset`.
    pub fn extend(&mut self, offset: u32, outcomes: Vec<Outcome>) {
        let (before, _, mut rest) = text::split(&self.script, Range { start: offset, end: offset });
        let lines = before.matches('\n').count() as u32;
        // Reading on from the last statement keeps a script of thousands linear.
        let mut read = 0;
        for outcome in outcomes {
            let Range { start, end } = outcome.statement.range;
            let range = Range { start: start.saturating_sub(read), end: end.saturating_sub(read) };
            let (_, sql, after) = text::split(rest, range);
            (rest, read) = (after, end);
            self.statements.push(Rc::new(Statement::new(outcome, sql, offset, lines)));
        }
    }

    pub fn withdraw_all_notices(&mut self) {
        for statement in &mut self.statements {
            Rc::make_mut(statement).findings.retain(|it| it.severity != Severity::Notice);
        }
    }

    /// A DOWNSTREAM table has no consumer until a later statement makes one. By the end of the run
    /// the notice that said so is untrue of the tables with these definitions.
    pub fn withdraw_notices_of(&mut self, consumed: &[&str]) {
        let is_stale = |finding: &Rc<Finding>| finding.code.as_deref() == Some(NO_CONSUMER);
        for statement in &mut self.statements {
            if statement.findings.iter().any(is_stale)
                && consumed.contains(&text::slice(&self.script, statement.range))
            {
                Rc::make_mut(statement).findings.retain(|finding| !is_stale(finding));
            }
        }
    }

    pub fn left_changes_behind(&self) -> bool {
        self.statements.last().is_some_and(|last| last.findings.iter().any(is_left_behind))
    }

    pub fn withdraw_left_behind(&mut self) {
        if let Some(last) = self.statements.last_mut() {
            Rc::make_mut(last).findings.retain(|finding| !is_left_behind(finding));
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.statements.iter().flat_map(|statement| &statement.findings).map(Rc::as_ref)
    }

    pub fn failures(&self) -> usize {
        self.statements.iter().filter(|statement| statement.failed()).count()
    }

    /// The sign of a script that is being run for the second time.
    pub fn met_existing_object(&self) -> bool {
        self.statements.iter().any(|statement| statement.failed_with(ALREADY_EXISTS))
    }

    /// The fix that creates or grants what the last statement failed for want of.
    pub fn setup_fix(&self) -> Option<(&Fix, Range)> {
        let last = self.statements.last().filter(|statement| statement.failed())?;
        Some((last.findings[0].fixes.iter().find(|fix| fix.sets_up)?, last.range))
    }

    /// Whether a statement failed for want of a table or a function that can be made up.
    pub fn can_sample(&self) -> bool {
        // What the script itself failed to create is never made up.
        let failed =
            self.statements.iter().filter(|it| it.answer == Answer::Failed && !it.can_sample);
        let mut unmade: Vec<_> = failed.flat_map(|it| self.created_by(it)).collect();
        self.statements.iter().filter(|it| it.can_sample).any(|it| {
            let is_unmade = |missing| unmade.iter().any(|name| names::could_mean(name, missing));
            let follows_from_failure = it.missing.as_deref().is_some_and(is_unmade);
            unmade.extend(self.created_by(it));
            !follows_from_failure
        })
    }

    /// Whether going on past the last failure would do more harm than good. After something
    /// missing that a fix can set up, the rest would fail for want of it too. And a script whose
    /// first failure is on an object that exists has probably run before, so would insert twice.
    pub fn should_stop(&self) -> bool {
        self.setup_fix().is_some()
            || (self.failures() == 1
                && self.statements.last().is_some_and(|last| last.failed_with(ALREADY_EXISTS)))
    }

    /// Takes the remainder as it reads in `script`, which becomes this run's. `None` if the script
    /// has been edited outside the remainder, since what is left to run is then unclear.
    pub fn take_remainder(&mut self, script: Rc<str>) -> Option<Range> {
        let remainder = self.remainder?;
        let (before, old, after) = text::split(&self.script, remainder);
        let new = script.strip_prefix(before)?.strip_suffix(after)?;
        // Otherwise it would begin with something added to the statement that failed.
        let ends_statement = |rest: &str| rest.trim_start().starts_with(';');
        if ends_statement(old) && !ends_statement(new) {
            return None;
        }
        let end = remainder.start + text::length(new);
        self.script = script;
        self.remainder = None;
        Some(Range { end, ..remainder })
    }

    /// Whether a statement failed for want of the object with this qualified name.
    pub fn missed(&self, path: &str) -> bool {
        let mut missing = self.statements.iter().filter_map(|it| it.missing.as_ref());
        missing.any(|name| names::could_mean(name, path))
    }

    fn created_by(&self, statement: &Statement) -> Vec<&str> {
        names::created(text::slice(&self.script, statement.range))
    }

    /// Whether a statement failed for want of the very object that it replaces.
    pub fn missed_own_source(&self, path: &str) -> bool {
        let is_it = |name: &str| names::could_mean(name, path);
        self.statements
            .iter()
            .filter(|it| it.missing.as_deref().is_some_and(is_it))
            .any(|it| self.created_by(it).into_iter().any(is_it))
    }

    /// `12 statements ran`, or `12 statements, 1 failed, 2 notices`
    pub fn summary(&self) -> String {
        let all = format::count(self.statements.len() as u64, "statement");
        let outcome = match self.failures() {
            0 => format!("{all} ran"),
            failed if failed == self.statements.len() => format!("{all} failed"),
            failed => format!("{all}, {failed} failed"),
        };
        match self.findings().filter(|finding| finding.severity == Severity::Notice).count() {
            0 => outcome,
            notices => format!("{outcome}, {}", format::count(notices as u64, "notice")),
        }
    }
}

impl Statement {
    fn new(outcome: Outcome, sql: &str, offset: u32, lines: u32) -> Self {
        let shift = |range: Range| Range { start: range.start + offset, end: range.end + offset };
        let statement = shift(outcome.statement.range);
        let missing = outcome.error.as_ref().and_then(|error| error.missing.clone());
        let can_sample = outcome.error.as_ref().is_some_and(|error| error.can_sample);
        let answer = match outcome.error {
            Some(_) => Answer::Failed,
            None => Answer::of_rows(
                outcome.columns.unwrap_or_default(),
                outcome.rows.unwrap_or_default(),
                outcome.total_rows,
                outcome.query_id,
            ),
        };
        let error = outcome.error.map(|error| Finding::of_error(error, statement));
        let notices = outcome.notices.into_iter().map(|it| Finding::of_notice(it, statement));
        let findings = error.into_iter().chain(notices).map(|mut finding| {
            finding.range = shift(finding.range);
            for edit in finding.fixes.iter_mut().flat_map(|fix| &mut fix.edits) {
                edit.range = shift(edit.range);
            }
            Rc::new(finding)
        });
        let line = outcome.statement.line + lines;
        Self {
            range: statement,
            line,
            headline: text::headline(sql),
            answer,
            missing,
            can_sample,
            findings: findings.collect(),
        }
    }

    pub fn failed(&self) -> bool {
        self.answer == Answer::Failed
    }

    fn failed_with(&self, wanted: &str) -> bool {
        self.failed() && self.findings[0].code.as_deref() == Some(wanted)
    }
}

impl Answer {
    fn of_rows(
        columns: Vec<Column>,
        rows: Vec<Vec<Cell>>,
        total: Option<u64>,
        query_id: Option<String>,
    ) -> Self {
        let sentence = match rows.as_slice() {
            [row] => sentence(&columns, row),
            _ => None,
        };
        match sentence {
            Some(sentence) => Self::Sentence(sentence),
            None => {
                Self::Rows { total: total.unwrap_or(rows.len() as u64), columns, rows, query_id }
            }
        }
    }
}

/// Reads the one-row results that Snowflake gives for DDL, DML and waits.
fn sentence(columns: &[Column], row: &[Cell]) -> Option<String> {
    if let ([column], [cell]) = (columns, row)
        && (column.name == "status" || column.name.starts_with("SYSTEM$WAIT"))
    {
        return cell.clone();
    }
    let counts = columns.iter().zip(row).filter_map(|(column, cell)| {
        let verb = column.name.strip_prefix("number of rows ")?;
        Some(format!("{} {verb}", format::count(cell.as_ref()?.parse().ok()?, "row")))
    });
    let only_counts = columns.iter().all(|column| column.name.starts_with("number of "));
    Some(counts.collect::<Vec<_>>().join(", ")).filter(|counts| only_counts && !counts.is_empty())
}

#[cfg(test)]
mod tests {
    use lagline_display::text;
    use lagline_views::{Column, Edit, Error, ErrorKind, Fix, Outcome, Position, Range};

    use super::{Answer, Run};

    fn at(start: u32, end: u32) -> Position {
        Position { line: 1, column: 1, range: Range { start, end } }
    }

    fn one_cell(column: &str, cell: &str, statement: Position) -> Outcome {
        Outcome {
            ok: true,
            columns: Some(vec![Column { name: column.into(), ty: "TEXT".into() }]),
            rows: Some(vec![vec![Some(cell.into())]]),
            total_rows: None,
            query_id: None,
            error: None,
            notices: Vec::new(),
            statement,
        }
    }

    /// The run of only the second line of a script, which names a missing table.
    fn second_line_failing() -> Run {
        let edits = vec![Edit { range: at(5, 11).range, text: "t".into() }];
        let error = Error {
            kind: ErrorKind::Rejected,
            code: Some("002003".into()),
            sqlstate: "42S02".into(),
            missing: Some("DB.PUBLIC.ORDERS".into()),
            can_sample: false,
            message: "Table 'DB.PUBLIC.ORDERS' does not exist".into(),
            help: None,
            position: at(5, 11),
            fixes: vec![Fix { title: "Use t".into(), edits, sets_up: false }],
        };
        let mut run = Run::new("-- 😀\nDESC orders".into());
        run.extend(
            6,
            vec![Outcome { ok: false, error: Some(error), ..one_cell("", "", at(0, 11)) }],
        );
        run
    }

    #[test]
    fn a_partial_run_is_placed_in_the_whole_script() {
        let run = second_line_failing();
        let statement = &run.statements[0];
        assert_eq!((statement.line, statement.headline.as_str()), (2, "DESC orders"));
        let finding = &statement.findings[0];
        assert_eq!(text::slice(&run.script, finding.range), "orders");
        assert_eq!(finding.fixes[0].edits[0].range, finding.range);
    }

    #[test]
    fn the_remainder_is_read_from_the_script_as_it_is_now() {
        let rest = |script: &str| {
            let remainder = Some(Range { start: 1, end: 4 });
            let mut run = Run { remainder, ..Run::new("a; b; c".into()) };
            run.take_remainder(script.into()).map(|range| text::slice(script, range).to_owned())
        };
        assert_eq!(rest("a; b; c").as_deref(), Some("; b"));
        assert_eq!(rest("a; b WHERE '😀'; c").as_deref(), Some("; b WHERE '😀'"));
        for unclear in ["/* a; b; c", "ax; b; c", "a; b; d", "a"] {
            assert_eq!(rest(unclear), None, "{unclear}");
        }
    }

    #[test]
    fn a_missing_table_is_known_by_its_whole_name() {
        let run = second_line_failing();
        assert!(run.missed("DB.PUBLIC.ORDERS") && !run.missed("DB.RAW.ORDERS"));
        assert!(!run.met_existing_object());
    }

    #[test]
    fn statuses_and_counts_are_sentences_but_queries_are_grids() {
        let mut run = Run::new("a; b; c".into());
        let outcomes = vec![
            one_cell("status", "Done.", at(0, 1)),
            one_cell("number of rows inserted", "1200", at(3, 4)),
            one_cell("STATUS", "paid", at(6, 7)),
        ];
        run.extend(0, outcomes);
        assert_eq!(run.statements[0].answer, Answer::Sentence("Done.".into()));
        assert_eq!(run.statements[1].answer, Answer::Sentence("1,200 rows inserted".into()));
        assert!(matches!(run.statements[2].answer, Answer::Rows { total: 1, .. }));
        assert_eq!(run.statements[2].headline, "c");
        assert_eq!(run.summary(), "3 statements ran");
    }
}
