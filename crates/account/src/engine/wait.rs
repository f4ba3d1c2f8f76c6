//! A statement that does nothing but `SYSTEM$WAIT`, run in two halves with the clock moving between.
//!
//! Until its second half, such a statement has changed only the clock. So it can be shown partway,
//! and giving it up leaves the account that a plain move of the clock would have.

use std::rc::Rc;

use lagline_diagnostic::{Notice, Result};
use lagline_query::Rows;
use lagline_syntax::{Parsed, ast::Statement};
use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, SelectItem, SetExpr,
};

use crate::{account::Account, clock::Millis};

const FUNCTION: &str = "SYSTEM$WAIT";
/// No plain wait is longer, so a long statement is not parsed twice to find that it is none.
const LONGEST_TEXT: usize = 200;

#[derive(Debug, Clone)]
pub struct Wait {
    statement: Parsed<Statement>,
    rows: Rc<Rows>,
    notices: Vec<Notice>,
    pub started: Millis,
    pub until: Millis,
}

impl Wait {
    /// `None`, with the account untouched, if `text` is any other statement or fails.
    pub fn begin(account: &mut Account, text: &str) -> Option<Self> {
        if text.len() > LONGEST_TEXT || !text.to_ascii_uppercase().contains(FUNCTION) {
            return None;
        }
        let mut notices = vec![];
        let [statement] = lagline_syntax::parse(text, &mut notices).ok()?.try_into().ok()?;
        match &*statement.ast {
            Statement::Query(query) | Statement::Call { query, .. } if only_waits(&query.ast) => {}
            _ => return None,
        }
        let mut begun = account.clone();
        let rows = Rc::new(begun.attempt(&statement).ok()?);
        let (started, length) = (begun.now, begun.session.wait.take().max(1));
        *account = begun;
        Some(Self { statement, rows, notices, started, until: started.saturating_add(length) })
    }

    /// Moves the clock no further than `to`, and says whether it got there or to the wait's end.
    pub fn go_on(&self, account: &mut Account, to: Millis, budget: Option<u32>) -> Result<bool> {
        super::move_clock(account, to.min(self.until), budget)
    }

    /// Ends the statement, once the clock has reached `until`.
    pub fn end(self, account: &mut Account, notices: &mut Vec<Notice>) -> Rc<Rows> {
        let Self { statement, rows, started, .. } = self;
        account.remember(started, Some(rows.clone()));
        account.log_statement(statement.text(), Some(&statement.ast), started, None);
        notices.extend(self.notices.into_iter().chain(account.notices.take()));
        rows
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
