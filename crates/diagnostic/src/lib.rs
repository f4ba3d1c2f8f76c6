//! Errors, notices, fixes and limits, with the place in the SQL they point at.
//!
//! A user's mistake is a value, never a panic. Every error says which of four things happened
//! ([`Kind`]), so that "Snowflake refuses this" is never confused with "Lagline cannot do this".

mod limits;
mod span;

use std::{fmt, ops::Deref};

pub use limits::Limits;
pub use span::Span;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

/// An error. Boxed, so that a `Result` is no wider than its value on the paths that run per row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Details {
    pub kind: Kind,
    /// Snowflake's six-digit code, where one is documented. We invent none.
    pub code: Option<&'static str>,
    pub message: String,
    /// `None` points at the whole statement.
    pub span: Option<Span>,
    /// One plain sentence on what to do.
    pub help: Option<String>,
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    fn new(kind: Kind, message: String) -> Self {
        Self(Box::new(Details { kind, code: None, message, span: None, help: None, fixes: vec![] }))
    }

    pub fn rejected(message: impl Into<String>) -> Self {
        Self::new(Kind::Rejected, message.into())
    }

    /// A rejection that Snowflake raises before it reads any row.
    pub fn compilation(message: impl fmt::Display) -> Self {
        Self::rejected(format!("SQL compilation error:\n{message}"))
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

    #[must_use]
    pub fn code(mut self, code: &'static str) -> Self {
        self.0.code = Some(code);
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
        self.0.fixes.retain(|fix| fix.sets_up);
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn fix(mut self, title: impl Into<String>, edit: Edit) -> Self {
        self.0.fixes.push(Fix { title: title.into(), edits: vec![edit], sets_up: false });
        self
    }

    /// Adds a fix that runs `sql` first. Each statement in it ends in a semicolon and a line break.
    #[must_use]
    pub fn set_up(mut self, title: impl Into<String>, sql: impl Into<String>) -> Self {
        let edits = vec![Edit::insert(0, sql)];
        self.0.fixes.push(Fix { title: title.into(), edits, sets_up: true });
        self
    }

    /// Appends to the SQL of each [`set_up`](Self::set_up) fix whatever `more` gives for it.
    #[must_use]
    pub fn with_set_up_extended(mut self, more: impl Fn(&str) -> Option<String>) -> Self {
        for edit in self.0.fixes.iter_mut().filter(|fix| fix.sets_up).flat_map(|fix| &mut fix.edits)
        {
            edit.text.extend(more(&edit.text));
        }
        self
    }

    /// Replaces the SQL of each [`set_up`](Self::set_up) fix for which `rewrite` gives other SQL.
    #[must_use]
    pub fn with_set_up_rewritten(mut self, rewrite: impl Fn(&str) -> Option<String>) -> Self {
        for edit in self.0.fixes.iter_mut().filter(|fix| fix.sets_up).flat_map(|fix| &mut fix.edits)
        {
            if let Some(text) = rewrite(&edit.text) {
                edit.text = text;
            }
        }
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
        self.fixes.push(Fix { title: title.into(), edits: vec![edit], sets_up: false });
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// It only creates or grants something missing, so it can be applied without asking.
    pub sets_up: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(Span::new(offset, offset), text)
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
    use super::{Diagnostic, Edit, Span, nearest};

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
