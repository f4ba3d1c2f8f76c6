//! A statement's place among the scripts that are checked, and a finding at one.

use lagline_account::Account;
use lagline_catalog::{Object, ObjectId, spoken};
use lagline_diagnostic::{Diagnostic, Edit, Kind, Notice, Span};
use lagline_syntax::trailing_comment;
use lagline_views::Severity;

#[derive(Debug, Clone, Copy, Default)]
pub struct Step<'a> {
    /// Which of the scripts it is in.
    pub script: usize,
    pub offset: usize,
    pub text: &'a str,
    /// The rest of the script, after `text`.
    pub rest: &'a str,
    /// The length of `text` with its semicolon, if it has one.
    pub length: usize,
    /// The session's, when it had run.
    pub schema: Option<ObjectId>,
}

impl<'a> Step<'a> {
    /// For text that is no statement, such as a comment.
    pub fn of(index: usize, script: &'a str, span: Span) -> Self {
        let (text, rest) = (&script[span.range()], &script[span.end..]);
        Self { script: index, offset: span.start, text, rest, length: text.len(), schema: None }
    }

    pub fn span(&self) -> Span {
        Span::new(self.offset, self.offset + self.text.len())
    }

    pub fn first_line(&self) -> Span {
        Span::new(0, self.text.lines().next().unwrap_or_default().len())
    }

    pub fn removal(&self) -> Edit {
        Edit::replace(Span::new(0, self.length), "")
    }

    /// Adds a statement after this one, and after any comment on the same line.
    pub fn followed_by(&self, sql: &str) -> Edit {
        if self.length == self.text.len() {
            return Edit::insert(self.length, format!(";\n{sql};"));
        }
        let comment = trailing_comment(&self.rest[self.length - self.text.len()..]);
        Edit::insert(self.length + comment.len(), format!("\n{sql};"))
    }

    /// The name by which the next statement would find `object`.
    pub fn name_for(&self, account: &Account, object: &Object) -> String {
        let path = account.catalog().path(object);
        match object.parent == self.schema {
            true => spoken(&path.name),
            false => [path.database, path.schema, path.name].map(|part| spoken(&part)).join("."),
        }
    }
}

pub struct Found<'a> {
    pub step: Step<'a>,
    /// Its spans count from the start of the step.
    pub notice: Notice,
    pub severity: Severity,
    pub code: Option<String>,
    /// In place of the rule's explanation.
    pub help: Option<String>,
    /// Whether it is still true of the account that the scripts leave.
    pub holds: Box<dyn Fn(&Account) -> bool>,
}

impl<'a> Found<'a> {
    pub fn new(step: Step<'a>, notice: Notice) -> Self {
        Self {
            step,
            notice,
            severity: Severity::Notice,
            code: None,
            help: None,
            holds: Box::new(|_| true),
        }
    }

    pub fn of_error(step: Step<'a>, rule: &'static str, error: &Diagnostic) -> Self {
        let (message, span, fixes) = (error.message.clone(), error.span, error.fixes.clone());
        let severity = match error.kind {
            Kind::NotSimulated => Severity::NotSimulated,
            _ => Severity::Error,
        };
        let notice = Notice { rule, message, span, fixes };
        Self { severity, code: error.code(), help: error.help.clone(), ..Self::new(step, notice) }
    }

    pub fn is_error(&self) -> bool {
        self.severity != Severity::Notice
    }

    pub fn if_finally(self, holds: impl Fn(&Account) -> bool + 'static) -> Self {
        Self { holds: Box::new(holds), ..self }
    }
}
