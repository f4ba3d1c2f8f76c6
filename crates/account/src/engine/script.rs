//! Runs a script a statement at a time, with the fixes that it may apply, and reports each outcome.

use std::rc::Rc;

use lagline_diagnostic::{Fix, Kind, Notice, Result, Span};
use lagline_query::Rows;
use lagline_views::Outcome;

use super::{Engine, position::Locator};
use crate::page;

/// The most fixes that one statement may need, those that its fixes need included.
const FIXES_PER_STATEMENT: u32 = 20;

impl Engine {
    pub(super) fn run_script(
        &mut self,
        script: &str,
        keep_going: bool,
        fix: bool,
        max_rows: Option<u32>,
        each: &mut dyn FnMut(Outcome),
    ) {
        if let Err(error) = self.account.check_script_size(script) {
            return each(self.outcome(&Err(error), None, &Locator::new("")));
        }
        self.branch();
        let mut locator = Locator::new(script);
        for piece in lagline_syntax::split(script) {
            locator.enter(Span::new(piece.offset, piece.offset + piece.text.len()));
            let mut notices = vec![];
            let result = self.run_fixing(piece.text, &mut fixes_allowed(fix), &mut notices);
            let notices = notices.iter().map(|notice| locator.notice(notice)).collect();
            each(Outcome { notices, ..self.outcome(&result, max_rows, &locator) });
            if result.is_err() && !keep_going {
                return;
            }
        }
    }

    /// Runs a statement. While it fails for want of something that a fix sets up, and `fixes_left`
    /// allows, runs that fix and tries again.
    pub(super) fn run_fixing(
        &mut self,
        text: &str,
        fixes_left: &mut u32,
        notices: &mut Vec<Notice>,
    ) -> Result<Rc<Rows>> {
        let mut applied: Vec<Fix> = vec![];
        loop {
            let mut own = vec![];
            let result = self.account.run(text, &mut own);
            if !result.as_ref().is_err_and(|error| error.kind == Kind::Limit) {
                self.record_statement(text, &result);
            }
            let mut fixes = result.as_ref().err().into_iter().flat_map(|error| &error.fixes);
            let Some(fix) =
                fixes.find(|fix| fix.sets_up && *fixes_left > 0 && !applied.contains(fix))
            else {
                notices.append(&mut own);
                return result;
            };
            if self.account.session.transaction.is_some() {
                let why =
                    format!("{}: not done, as it would commit the open transaction.", fix.title);
                notices.append(&mut own);
                notices.push(Notice::new("not_fixed", why));
                return result;
            }
            *fixes_left -= 1;
            let sql: String = fix.edits.iter().map(|edit| edit.text.as_str()).collect();
            for piece in lagline_syntax::split(&sql) {
                // Its notices point into its own text, so only those about further fixes are kept.
                let mut inner = vec![];
                let outcome = self.run_fixing(piece.text, fixes_left, &mut inner);
                notices.extend(inner.into_iter().filter(|notice| notice.rule == "fixed"));
                if outcome.is_err() {
                    return result;
                }
            }
            let ran = sql.trim_end().replace('\n', " ");
            notices.push(Notice::new("fixed", format!("{}. This ran first: {ran}", fix.title)));
            applied.push(fix.clone());
        }
    }

    pub(super) fn outcome(
        &self,
        result: &Result<Rc<Rows>>,
        max_rows: Option<u32>,
        locator: &Locator,
    ) -> Outcome {
        let (rows, zone) = (result.as_deref().ok(), self.account.zone());
        let shown = max_rows.map_or(usize::MAX, |max| max as usize);
        let cells = |rows: &Rows| {
            rows.rows.iter().take(shown).map(|row| page::cells(row, &rows.columns, &zone)).collect()
        };
        Outcome {
            ok: result.is_ok(),
            columns: rows.map(|rows| page::columns(&rows.columns)),
            rows: rows.map(cells),
            total_rows: rows
                .map(|rows| rows.rows.len())
                .filter(|&total| total > shown)
                .map(|total| total as u64),
            query_id: result
                .iter()
                .filter(|rows| rows.rows.len() > shown)
                .find_map(|rows| self.account.keep_result(rows)),
            error: result.as_ref().err().map(|error| locator.error(error)),
            notices: vec![],
            statement: locator.position(None),
        }
    }
}

pub fn fixes_allowed(fix: bool) -> u32 {
    if fix { FIXES_PER_STATEMENT } else { 0 }
}
