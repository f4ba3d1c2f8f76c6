//! Turns a script into statements.
//!
//! [`Document`] finds the statements in a script, an article or a notebook, and [`split`] those in
//! text that is only SQL. Neither ever fails, so a mistake harms one statement only. [`parse`] then
//! takes one statement through four steps:
//!
//! 1. `lexer` makes sqlparser's tokens by Snowflake's rules, once the reader has mended the
//!    statement's typography.
//! 2. `depth` refuses, on the tokens, whatever is too deep or too long to hold as a tree.
//! 3. `splice` rewrites the few forms that sqlparser lacks into ones that it has.
//! 4. `grammar` parses statements about objects and scripting blocks itself, and hands queries,
//!    most DML and expressions to sqlparser. `strict` refuses what that is more lenient about than
//!    Snowflake.
//!
//! Invariant: every span, in sqlparser's trees too, is a pair of byte offsets into the statement's
//! text as the user wrote it. Nothing here knows which objects exist.

pub mod ast;
pub mod completion;
pub mod coverage;
mod cursor;
mod depth;
mod dialect;
mod grammar;
mod keywords;
mod lexer;
mod location;
mod name;
mod options;
mod portable;
mod privileges;
mod properties;
mod reader;
mod saved;
mod scanner;
mod script;
mod secrets;
mod source;
mod splice;
mod strict;
mod types;
mod unexpected;
mod wildcard;

use lagline_diagnostic::{Notice, Result};
use sqlparser::ast::{Expr, Query};

pub use crate::{
    ast::{Deleting, Dml, FunctionBody, Statement, TravelPoint},
    dialect::CONNECT_BY_ROOT,
    grammar::{Intent, intent_of, is_verb},
    location::{names_a_stage, parse_location},
    name::{Name, fold, has_wildcard, mentions, parse_name, quote},
    options::ParseOptions,
    properties::{Holder, PARAMETERS, Parameter, Treatment},
    reader::{Document, Unfilled, Variables, statement_at},
    script::{Piece, is_complete, split, trailing_comment},
    secrets::{mask_document, mask_secrets, mask_secrets_and_variables, mask_settings},
    source::{Parsed, Source, span_of, token_span},
    splice::FROM_LAST,
    types::{parse_collation, resolve_type},
    wildcard::bracketed_wildcard,
};
use crate::{
    cursor::Cursor,
    reader::{markup, template, typography},
};

/// Parses one statement from [`split`], giving the steps of its `->>` pipe: usually just one.
///
/// `notices` gains what is worth saying about the text, whether or not it parses.
pub fn parse(text: &str, notices: &mut Vec<Notice>) -> Result<Vec<Parsed<Statement>>> {
    markup::refuse_python(text)?;
    let mut own = vec![];
    let steps = Cursor::read(text, &mut own, |c| c.pipe());
    let parses = |text: &str| Cursor::read(text, &mut vec![], |c| c.pipe()).is_ok();
    typography::refuse_doubtful_comment(text, &own, parses)?;
    notices.append(&mut own);
    steps.map_err(|error| template::blame(error, text))
}

/// The statement that `literal` spells, if it is a string that spells one.
pub fn parse_in_string(literal: &str) -> Vec<Parsed<Statement>> {
    let text = parse_expr(literal).ok().and_then(|expr| match &*expr.ast {
        Expr::Value(value) => value.clone().into_string(),
        _ => None,
    });
    let text = text.unwrap_or_default();
    split(&text).flat_map(|piece| parse(piece.text, &mut Vec::new()).unwrap_or_default()).collect()
}

pub fn parse_query(text: &str) -> Result<Parsed<Query>> {
    Cursor::read(text, &mut Vec::new(), |c| c.query())
}

pub fn parse_expr(text: &str) -> Result<Parsed<Expr>> {
    Cursor::read(text, &mut Vec::new(), |c| c.expr())
}

/// The name of an object of that kind, with its parameter types if it is a function or procedure.
pub fn parse_object(kind: ast::ObjectKind, text: &str) -> Result<ast::Object> {
    Cursor::read(text, &mut Vec::new(), |c| c.object(kind))
}

pub fn parse_dml(text: &str) -> Result<Parsed<Dml>> {
    Cursor::read(text, &mut Vec::new(), |c| c.dml())
}
