//! Runs a script a statement at a time, with the fixes that it may apply, and reports each outcome.

use std::rc::Rc;

use lagline_account::Answer;
use lagline_diagnostic::{Diagnostic, Fix, Notice};
use lagline_inspect::{columns, result_cells};
use lagline_query::Rows;
use lagline_syntax::Document;
use lagline_views::{
    self as views, Outcome,
    position::{Locator, Mark},
};

use super::{
    Engine,
    holding::{Holding, Turn},
};

/// The most fixes that one statement may need, those that its fixes need included.
const FIXES_PER_STATEMENT: u32 = 20;

/// A script as it was given and as it reads.
#[derive(Debug)]
pub struct GivenScript {
    text: String,
    pub document: Document,
    /// Where each statement starts, so that none counts its lines from the top.
    marks: Vec<Mark>,
    /// What was passed over, and the statement whose outcome says so.
    notice: Option<(usize, views::Notice)>,
}

impl GivenScript {
    pub fn new(text: String, document: Document) -> Self {
        let mut locator = Locator::new(&text).through(document.origins());
        let marks = document.statements().map(|piece| {
            locator.enter(piece.span());
            locator.mark()
        });
        let marks = marks.collect();
        let notice = document.notice().map(|(at, it)| (at, Locator::new(&text).notice(&it)));
        Self { text, document, marks, notice }
    }
}

impl Engine {
    pub(super) fn run_scripts(
        &mut self,
        scripts: &[&str],
        keep_going: bool,
        fix: bool,
        max_rows: Option<u32>,
        each: &mut dyn FnMut(usize, Outcome),
    ) {
        for (file, script) in scripts.iter().enumerate() {
            if let Err(error) = self.account.limits().check_script(script) {
                return each(file, self.outcome(&Answer::failed(error), None, &Locator::new("")));
            }
        }
        self.branch();
        let read =
            |&text: &&str| GivenScript::new(text.into(), Document::with(text, &self.variables));
        let scripts: Vec<_> = scripts.iter().map(read).collect();
        let (mut places, mut texts) = (vec![], vec![]);
        for (file, script) in scripts.iter().enumerate() {
            places.extend((0..script.marks.len()).map(|index| (file, index)));
            texts.extend(script.document.statements().map(|piece| piece.text));
        }
        let mut left: Vec<_> = scripts.iter().map(|script| script.marks.len()).collect();
        let mut holding = Holding::new(texts, 0);
        while let Some(Turn { index, answer, .. }) = holding.next_turn(self, fix) {
            let (file, index) = places[index];
            let stops = answer.rows.is_err() && !keep_going;
            let mut outcome =
                self.outcome_in(&scripts[file], index, &answer, max_rows, stops && !fix);
            left[file] -= 1;
            if self.sampling && (left[file] == 0 || stops) {
                let later = if stops { vec![] } else { holding.pending() };
                self.fill_after(&mut outcome, &mut holding.drafted, &later);
            }
            each(file, outcome);
            if stops {
                return;
            }
        }
    }

    /// The outcome of the statement `index`. With `may_reorder`, a failure for want of what a later
    /// statement creates gets a fix, which takes a trial run.
    pub(super) fn outcome_in(
        &mut self,
        script: &GivenScript,
        index: usize,
        answer: &Answer,
        max_rows: Option<u32>,
        may_reorder: bool,
    ) -> Outcome {
        let GivenScript { text, document, marks, notice } = script;
        let mut locator = Locator::from(text, marks[index]).through(document.origins());
        locator.enter(document.statement(index).map(|piece| piece.span()).unwrap_or_default());
        let mut outcome = self.outcome(answer, max_rows, &locator);
        let notice = notice.iter().filter(|(at, _)| *at == index);
        outcome.notices.splice(..0, notice.map(|(_, notice)| notice.clone()));
        if let (Err(cause), Some(error), true) = (&answer.rows, &mut outcome.error, may_reorder) {
            error.fixes.splice(..0, self.reordering(text, document, index, cause));
        }
        outcome
    }

    /// Runs a statement. While it fails for want of something that a fix sets up, and `fixes_left`
    /// allows, runs that fix and tries again.
    pub(super) fn run_fixing(&mut self, text: &str, fixes_left: &mut u32) -> Answer {
        self.run_fixing_unless(text, fixes_left, &|_| false)
    }

    /// The same, but it leaves alone an error that `is_awaited` says a later statement will cure.
    pub(super) fn run_fixing_unless(
        &mut self,
        text: &str,
        fixes_left: &mut u32,
        is_awaited: &dyn Fn(&Diagnostic) -> bool,
    ) -> Answer {
        let mut applied: Vec<Fix> = vec![];
        let mut notices = vec![];
        loop {
            let mut answer = self.run_recorded(text);
            let error = answer.rows.as_ref().err().filter(|error| !is_awaited(error));
            let mut fixes = error.into_iter().flat_map(|error| &error.fixes);
            let fix = fixes
                .find(|fix| fix.sets_up.is_some() && *fixes_left > 0 && !applied.contains(fix));
            match fix {
                Some(fix) if self.account.user().session.transaction.is_some() => {
                    let why = format!(
                        "{}: not done, as it would commit the open transaction.",
                        fix.title
                    );
                    answer.notices.push(Notice::new("not_fixed", why));
                }
                Some(fix) if self.apply_fix(fix, fixes_left, &mut notices) => {
                    applied.push(fix.clone());
                    continue;
                }
                _ => {}
            }
            notices.append(&mut answer.notices);
            return Answer { notices, ..answer };
        }
    }

    /// Runs the SQL of a fix, and says whether all of it succeeded.
    fn apply_fix(&mut self, fix: &Fix, fixes_left: &mut u32, notices: &mut Vec<Notice>) -> bool {
        *fixes_left -= 1;
        let sql: String = fix.edits.iter().map(|edit| edit.text.as_str()).collect();
        for piece in lagline_syntax::split(&sql) {
            let answer = self.run_fixing(piece.text, fixes_left);
            // Its notices point into its own text, so only those about further fixes are kept.
            notices.extend(answer.notices.into_iter().filter(|notice| notice.rule == "fixed"));
            if answer.rows.is_err() {
                return false;
            }
        }
        let ran = sql.trim_end().replace('\n', " ");
        notices.push(Notice::new("fixed", format!("{}. This ran first: {ran}", fix.title)));
        true
    }

    fn outcome(&mut self, answer: &Answer, max_rows: Option<u32>, locator: &Locator) -> Outcome {
        let rows = answer.rows.as_ref().ok();
        let shown = max_rows.map_or(usize::MAX, |max| max as usize);
        let cells =
            |rows: &Rc<Rows>| result_cells(&self.account, rows, shown, self.has_typed_results);
        let cut_short = rows.zip(answer.query.as_ref()).filter(|(rows, _)| rows.rows.len() > shown);
        if let Some((rows, query)) = cut_short {
            self.shown.keep_result(&self.account, query.id, rows);
        }
        Outcome {
            ok: rows.is_some(),
            columns: rows.map(|rows| columns(&rows.columns)),
            rows: rows.map(cells),
            total_rows: cut_short.map(|(rows, _)| rows.rows.len() as u64),
            query_id: cut_short.map(|(_, query)| query.id.to_string()),
            error: answer.rows.as_ref().err().map(|error| locator.error(error)),
            notices: answer.notices.iter().map(|notice| locator.notice(notice)).collect(),
            statement: locator.position(None),
        }
    }
}

pub fn fixes_allowed(fix: bool) -> u32 {
    if fix { FIXES_PER_STATEMENT } else { 0 }
}
