//! The variables, cursors, RESULTSETs and exceptions that the running blocks have declared.

use std::rc::Rc;

use imbl::Vector;
use lagline_archive::{As, Paged, Same, Shared};
use lagline_catalog::table::invalid_identifier;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Datum, Rows};
use lagline_syntax::ast::Word;
use lagline_value::{Type, Value, as_integer, integer};
use serde::{Deserialize, Serialize};

use crate::session::cursor::Cursor;

/// Innermost last, so that leaving a block is a truncation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Locals {
    #[serde(with = "As::<Paged>")]
    declared: Vector<(String, Local)>,
    /// Where the running procedure's own begin. It cannot see its caller's.
    pub floor: usize,
    /// An expression is being evaluated, in which a variable needs no colon.
    pub in_expression: bool,
    /// Stands for every `:name`, where SQL is bound only to see what it reads.
    assumed: Option<Datum>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Local {
    /// Shared, as every step of a script works on a copy of the session.
    Variable(#[serde(with = "As::<Rc<Same>>")] Rc<Datum>),
    Cursor(Cursor),
    /// `None` until it is assigned.
    ResultSet(#[serde(with = "As::<Option<Shared>>")] Option<Rc<Rows>>),
    Exception {
        code: i32,
        message: String,
    },
}

impl Locals {
    /// `name` starts with a colon if it was written with one.
    pub fn bound(&self, name: &str) -> Option<&Datum> {
        match self.find(name.strip_prefix(':').or(self.in_expression.then_some(name))?) {
            Some((_, Local::Variable(datum))) => Some(datum),
            _ => self.assumed.as_ref(),
        }
    }

    pub fn assume_all(&mut self) {
        self.assumed = Some(Datum { value: Value::Null, ty: Type::Null });
    }

    fn find(&self, name: &str) -> Option<(usize, &Local)> {
        let visible = (self.floor..self.declared.len()).rev();
        visible
            .map(|i| (i, &self.declared[i]))
            .find_map(|(i, (n, local))| (n == name).then_some((i, local)))
    }

    fn find_mut(&mut self, name: &str) -> Option<&mut Local> {
        let (index, _) = self.find(name)?;
        self.declared.get_mut(index).map(|(_, local)| local)
    }

    pub fn count(&self) -> usize {
        self.declared.len()
    }

    pub fn truncate(&mut self, count: usize) {
        while self.declared.len() > count {
            self.declared.pop_back();
        }
    }

    pub fn declare(&mut self, name: &str, value: Value, ty: Type) {
        self.declared.push_back((name.into(), Local::Variable(Rc::new(Datum { value, ty }))));
    }

    pub fn declare_exception(&mut self, name: &str, code: i32, message: &str) {
        self.declared.push_back((name.into(), Local::Exception { code, message: message.into() }));
    }

    pub fn declare_cursor(&mut self, name: &str, cursor: Cursor) {
        self.declared.push_back((name.into(), Local::Cursor(cursor)));
    }

    pub fn cursor(&mut self, name: &Word) -> Result<&mut Cursor> {
        match self.find_mut(&name.text) {
            Some(Local::Cursor(cursor)) => Ok(cursor),
            _ => Err(undeclared(name)),
        }
    }

    pub fn declare_result_set(&mut self, name: &str) {
        self.declared.push_back((name.into(), Local::ResultSet(None)));
    }

    /// `None` if `name` is no RESULTSET.
    pub fn result_set(&mut self, name: &Word) -> Option<&mut Option<Rc<Rows>>> {
        if let Local::ResultSet(rows) = self.find_mut(&name.text)? { Some(rows) } else { None }
    }

    pub fn is_result_set(&self, name: &Word) -> bool {
        matches!(self.find(&name.text), Some((_, Local::ResultSet(_))))
    }

    pub fn exception(&self, name: &Word) -> Result<(i32, &str)> {
        match self.find(&name.text) {
            Some((_, Local::Exception { code, message })) => Ok((*code, message)),
            _ => Err(undeclared(name)),
        }
    }

    pub fn type_of(&self, name: &Word) -> Result<Type> {
        match self.find(&name.text) {
            Some((_, Local::Variable(datum))) => Ok(datum.ty),
            _ => Err(undeclared(name)),
        }
    }

    /// `value` must have the variable's type.
    pub fn assign(&mut self, name: &str, value: Value) {
        if let Some(Local::Variable(datum)) = self.find_mut(name) {
            *datum = Rc::new(Datum { value, ty: datum.ty });
        }
    }

    /// Declares the variables that describe the latest statement.
    pub fn declare_status(&mut self) {
        self.declare("SQLROWCOUNT", Value::Null, Type::INTEGER);
        self.declare("SQLFOUND", Value::Null, Type::Boolean);
        self.declare("SQLNOTFOUND", Value::Null, Type::Boolean);
        self.declare("ACTIVITY_COUNT", Value::Null, Type::INTEGER);
        self.declare("SQLID", Value::Null, Type::TEXT);
    }

    /// `result` is the latest statement's, if that succeeded.
    pub fn set_status(&mut self, id: Option<String>, result: Option<&Rows>, is_dml: bool) {
        let count = result.filter(|_| is_dml).map(|result| {
            let cells = result.rows.iter().flat_map(|row| row.iter().zip(&result.columns));
            let counts = cells.filter(|(_, column)| column.name.starts_with("number of rows"));
            counts.filter_map(|(value, _)| as_integer(value)).sum::<i128>()
        });
        let activity = count.or(result.map(|result| result.rows.len() as i128));
        self.assign("ACTIVITY_COUNT", activity.map_or(Value::Null, integer));
        self.assign("SQLROWCOUNT", count.map_or(Value::Null, integer));
        self.assign("SQLFOUND", count.map_or(Value::Null, |count| Value::Bool(count > 0)));
        self.assign("SQLNOTFOUND", count.map_or(Value::Null, |count| Value::Bool(count == 0)));
        self.assign("SQLID", id.map_or(Value::Null, Value::Str));
    }
}

fn undeclared(name: &Word) -> Diagnostic {
    invalid_identifier(name).help("Declare it first, under DECLARE or with LET.")
}
