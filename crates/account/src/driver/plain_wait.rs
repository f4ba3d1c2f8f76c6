//! A statement that does nothing but `SYSTEM$WAIT`, run in two halves with the clock moving between.
//!
//! Until its second half, such a statement has changed only the clock. So it can be shown partway,
//! and giving it up leaves the account that a plain move of the clock would have.

use std::rc::Rc;

use lagline_catalog::SessionId;
use lagline_diagnostic::Notice;
use lagline_query::Rows;
use lagline_state::{Effects, State, StatementContext, context::in_session};
use lagline_syntax::{Parsed, ast::Statement};
use lagline_views::Millis;
use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, SelectItem, SetExpr,
};

use crate::{
    driver::Answer,
    running::{Poll, RunningStatement},
    statement::log::{Ended, log_statement},
};

const FUNCTION: &str = "SYSTEM$WAIT";
/// No plain wait is longer, so a long statement is not parsed twice to find that it is none.
const LONGEST_TEXT: usize = 200;

#[derive(Debug, Clone)]
pub struct PlainWait {
    session: SessionId,
    statement: Parsed<Statement>,
    rows: Rc<Rows>,
    notices: Vec<Notice>,
    pub started: Millis,
    pub until: Millis,
}

impl PlainWait {
    /// `None`, with the state untouched, if `text` is any other statement or fails.
    pub(crate) fn begin(state: &mut State, session: SessionId, text: &str) -> Option<Self> {
        if text.len() > LONGEST_TEXT || !text.to_ascii_uppercase().contains(FUNCTION) {
            return None;
        }
        let mut notices = vec![];
        let [statement] = lagline_syntax::parse(text, &mut notices).ok()?.try_into().ok()?;
        match &*statement.ast {
            Statement::Query(query) | Statement::Call { query, .. } if only_waits(&query.ast) => {}
            _ => return None,
        }
        let mut begun = state.clone();
        let effects = Effects::default();
        let start = |cx: &mut StatementContext| {
            Some(RunningStatement::begin(cx, &statement).ok()?.poll(cx))
        };
        let Poll::Finished(Ok(rows)) = in_session(&mut begun, session, &effects, start).ok()??
        else {
            return None;
        };
        *state = begun;
        notices.extend(effects.take_notices());
        let until = state.now.saturating_add(effects.take_wait().max(1));
        Some(Self { session, statement, rows: Rc::new(rows), notices, started: state.now, until })
    }

    /// Ends the statement, once the clock has reached `until`.
    pub(crate) fn end(self, state: &mut State) -> Answer {
        let Self { session, statement, rows, notices, started, .. } = self;
        let ended = Ended { started, outcome: Ok(rows), execution: None };
        let log = |cx: &mut StatementContext| {
            log_statement(cx, statement.text(), Some(&statement.ast), &ended)
        };
        let query = in_session(state, session, &Effects::default(), log);
        Answer { rows: query.clone().and(ended.outcome), query: query.ok(), notices }
    }
}

/// Whether it is `SELECT SYSTEM$WAIT(..)` of literals, with no other column or clause.
fn only_waits(query: &Query) -> bool {
    let SetExpr::Select(select) = &*query.body else { return false };
    let [item] = &select.projection[..] else { return false };
    let (SelectItem::UnnamedExpr(Expr::Function(call))
    | SelectItem::ExprWithAlias { expr: Expr::Function(call), .. }) = item
    else {
        return false;
    };
    let FunctionArguments::List(arguments) = &call.args else { return false };
    let is_literal = |argument: &FunctionArg| {
        matches!(argument, FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(_))))
    };
    call.name.to_string().eq_ignore_ascii_case(FUNCTION)
        && arguments.args.iter().all(is_literal)
        && query.to_string() == format!("SELECT {item}")
}
