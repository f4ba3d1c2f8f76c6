//! Errors, notices, fixes and limits, with the place in the SQL they point at.
//!
//! A user's mistake is a value, never a panic. Every error says which of four things happened
//! ([`Kind`]), so that "Snowflake refuses this" is never confused with "Lagline cannot do this".

mod budget;
mod cause;
mod fix;
mod limits;
mod origins;
mod span;

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

pub use budget::{WorkBudget, units};
pub use cause::Cause;
pub use fix::{Edit, Fix, SetUp};
pub use limits::Limits;
pub use origins::Origins;
pub use span::Span;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Snowflake would refuse it too.
    Rejected,
    /// Snowflake can do it; Lagline does not.
    NotSimulated,
    /// It is past one of the [`Limits`].
    Limit,
    /// Our bug.
    Internal,
}

/// How far Snowflake gets with a statement that it refuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It has read no row.
    Compilation,
    AccessControl,
    Execution,
}

/// An error. Boxed, so that a `Result` is no wider than its value on the paths that run per row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub kind: Kind,
    pub phase: Phase,
    pub cause: Cause,
    /// In full, with Snowflake's heading and whatever was going on when it arose.
    pub message: String,
    /// The sentence at the heart of the message, to quote within another.
    pub reason: String,
    /// `None` points at the whole statement.
    pub span: Option<Span>,
    /// One plain sentence on what to do.
    pub help: Option<String>,
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    fn new(kind: Kind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            phase: Phase::Execution,
            cause: Cause::Other,
            reason: message.clone(),
            message,
            span: None,
            help: None,
            fixes: vec![],
        }))
    }

    pub fn rejected(message: impl Into<String>) -> Self {
        Self::new(Kind::Rejected, message.into())
    }

    /// A rejection that Snowflake raises before it reads any row.
    pub fn compilation(reason: impl fmt::Display) -> Self {
        Self::compilation_at("", reason)
    }

    /// The same, with a `place` such as " error line 1 at position 7" after the heading.
    pub fn compilation_at(place: &str, reason: impl fmt::Display) -> Self {
        let mut error = Self::rejected(reason.to_string());
        error.0.phase = Phase::Compilation;
        error.reworded(|reason| format!("SQL compilation error:{place}\n{reason}"))
    }

    /// A rejection for want of a privilege.
    pub fn access_control(reason: impl Into<String>) -> Self {
        let mut error = Self::rejected(reason);
        error.0.phase = Phase::AccessControl;
        error.reworded(|reason| format!("SQL access control error:\n{reason}"))
    }

    /// `kind` is such as "Schema", and `name` is as SQL writes it.
    pub fn missing(kind: &str, name: impl fmt::Display) -> Self {
        Self::compilation(format_args!("{kind} '{name}' does not exist or not authorized."))
            .cause(Cause::Missing { kind: Some(kind.into()), name: name.to_string() })
    }

    /// The same, for a table or view.
    pub fn missing_relation(name: impl fmt::Display) -> Self {
        Self::missing("Object", &name).cause(Cause::Missing { kind: None, name: name.to_string() })
    }

    /// `position` counts the characters of the document that come before the problem.
    pub fn invalid_json(problem: &str, position: Option<usize>) -> Self {
        let place = position.map(|position| format!(", pos {position}")).unwrap_or_default();
        Self::rejected(format!("Error parsing JSON: {problem}{place}"))
            .cause(Cause::InvalidJson { problem: problem.into(), position })
    }

    /// `what` completes the sentence "Lagline does not simulate ...".
    pub fn not_simulated(what: impl fmt::Display) -> Self {
        Self::new(Kind::NotSimulated, format!("Lagline does not simulate {what}."))
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(Kind::Limit, message.into())
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(Kind::Internal, format!("Internal error in Lagline: {message}"))
    }

    pub fn code(&self) -> Option<String> {
        self.cause.code().filter(|_| self.kind != Kind::NotSimulated)
    }

    /// Snowflake's own where we know it, and otherwise the standard's for that class of error.
    pub fn sqlstate(&self) -> &'static str {
        match (self.kind, self.phase) {
            (Kind::NotSimulated, _) => "0A000",
            (Kind::Limit, _) => "54000",
            (Kind::Internal, _) => "XX000",
            (Kind::Rejected, Phase::Compilation) => self.cause.sqlstate().unwrap_or("42000"),
            (Kind::Rejected, Phase::AccessControl) => self.cause.sqlstate().unwrap_or("42501"),
            (Kind::Rejected, Phase::Execution) => self.cause.sqlstate().unwrap_or("22000"),
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.cause, Cause::Missing { .. })
    }

    /// Whether it is for want of a table or a function that sample data can stand in for.
    pub fn can_be_made_up(&self) -> bool {
        match &self.cause {
            Cause::Missing { kind, .. } => kind.as_deref().is_none_or(|kind| kind == "Table"),
            cause => matches!(cause, Cause::ModelFunction | Cause::ForeignRoutine { .. }),
        }
    }

    #[must_use]
    pub fn cause(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    /// Points at `span`, unless that is the default span, which is no place, or
    /// the error already points at something more exact.
    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        if span != Span::default() {
            self.0.span.get_or_insert(span);
        }
        self
    }

    /// For an error that arose in other text, such as a view's definition: points at the mention
    /// of that text instead, and drops the fixes whose offsets mean nothing here.
    #[must_use]
    pub fn relocated(mut self, span: Span) -> Self {
        self.0.span = (span != Span::default()).then_some(span);
        self.0.fixes.retain(|fix| fix.sets_up.is_some());
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn fix(mut self, title: impl Into<String>, edit: Edit) -> Self {
        self.0.fixes.push(Fix::new(title, vec![edit]));
        self
    }

    /// Adds a fix that runs `sql` first. Each statement in it ends in a semicolon and a line break.
    #[must_use]
    pub fn set_up(mut self, what: SetUp, title: impl Into<String>, sql: impl Into<String>) -> Self {
        let fix = Fix::new(title, vec![Edit::insert(0, sql)]);
        self.0.fixes.push(Fix { sets_up: Some(what), ..fix });
        self
    }

    /// Lets `rewrite` change the SQL of each [`set_up`](Self::set_up) fix.
    #[must_use]
    pub fn with_set_up_rewritten(mut self, rewrite: impl Fn(&SetUp, &str) -> String) -> Self {
        for fix in &mut self.0.fixes {
            if let (Some(what), [edit]) = (&fix.sets_up, &mut fix.edits[..]) {
                edit.text = rewrite(what, &edit.text);
            }
        }
        self
    }

    /// Says what `other` says instead, and keeps the cause, the place and the advice.
    #[must_use]
    pub fn worded_as(mut self, other: Self) -> Self {
        let Details { phase, message, reason, .. } = *other.0;
        *self.0 = Details { phase, message, reason, ..*self.0 };
        self
    }

    /// Turns a rejection into `not_simulated`, as it would not have come about had the statement
    /// that failed with `earlier` made `needed`. It keeps its cause, its place and any fix that
    /// sets up what is missing.
    #[must_use]
    pub fn for_want_of(mut self, needed: impl fmt::Display, earlier: &Self) -> Self {
        let reason = earlier.reason.clone();
        self.0.message =
            format!("This needs {needed}, which an earlier statement would have made. {reason}");
        (self.0.kind, self.0.reason, self.0.help) = (Kind::NotSimulated, reason, None);
        self.0.fixes.retain(|fix| fix.edits.iter().all(|edit| edit.span == Span::default()));
        self
    }

    /// Rewrites the message, to say what was going on when the error arose.
    #[must_use]
    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Something worth knowing about a statement that ran.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    /// A stable snake_case name, such as `not_portable` or `no_effect`.
    pub rule: &'static str,
    pub message: String,
    /// `None` points at the whole statement.
    pub span: Option<Span>,
    pub fixes: Vec<Fix>,
}

impl Notice {
    pub fn new(rule: &'static str, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), span: None, fixes: vec![] }
    }

    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        self.span = Some(span);
        self
    }

    #[must_use]
    pub fn fix(mut self, title: impl Into<String>, edit: Edit) -> Self {
        self.fixes.push(Fix::new(title, vec![edit]));
        self
    }
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_uppercase();
    let tolerance = name.len().div_ceil(3).min(4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_uppercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::{Cause, Diagnostic, Edit, Span, nearest};

    #[test]
    fn every_error_has_a_sqlstate_and_only_a_known_cause_has_a_code() {
        for (error, code, sqlstate) in [
            (Diagnostic::missing_relation("T"), Some("002003"), "42S02"),
            (Diagnostic::missing("Schema", "S"), Some("002003"), "02000"),
            (Diagnostic::rejected("").cause(Cause::DivisionByZero), Some("100051"), "22012"),
            (Diagnostic::compilation(""), None, "42000"),
            (Diagnostic::access_control(""), None, "42501"),
            (Diagnostic::not_simulated(""), None, "0A000"),
        ] {
            assert_eq!((error.code().as_deref(), error.sqlstate()), (code, sqlstate));
        }
    }

    #[test]
    fn the_reason_stays_what_it_was_when_the_message_gains_its_context() {
        let error = Diagnostic::compilation("no").reworded(|message| format!("In V: {message}"));
        assert_eq!(error.message, "In V: SQL compilation error:\nno");
        assert_eq!(error.reason, "no");
    }

    #[test]
    fn the_innermost_span_wins_until_the_error_is_relocated() {
        let (inner, outer) = (Span::new(4, 5), Span::new(0, 9));
        let error = Diagnostic::rejected("no").at(inner).fix("f", Edit::insert(4, "x")).at(outer);
        assert_eq!(error.span, Some(inner));
        let error = error.relocated(outer);
        assert_eq!((error.span, error.fixes.len()), (Some(outer), 0));
    }

    #[test]
    fn nearest_forgives_a_slip_but_not_another_word() {
        let names = ["UPPER", "LOWER", "DATEADD"];
        assert_eq!(nearest("date_add", names), Some("DATEADD"));
        assert_eq!(nearest("uppre", names), Some("UPPER"));
        assert_eq!(nearest("median", names), None);
    }
}
