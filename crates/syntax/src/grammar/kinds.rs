//! The kinds of object that a statement can be about, simulated or not.

use lagline_diagnostic::{Diagnostic, Result};

use crate::{ast::ObjectKind, cursor::Cursor};

const KINDS: &[(&str, ObjectKind)] = &[
    ("DATABASE", ObjectKind::Database),
    ("SCHEMA", ObjectKind::Schema),
    ("TABLE", ObjectKind::Table),
    ("VIEW", ObjectKind::View),
    ("DYNAMIC TABLE", ObjectKind::DynamicTable),
    ("WAREHOUSE", ObjectKind::Warehouse),
    ("SEQUENCE", ObjectKind::Sequence),
    ("FUNCTION", ObjectKind::Function),
];

/// Snowflake's other kinds, by the last word of their keywords.
#[rustfmt::skip]
const NOT_SIMULATED: &[&str] = &[
    "ACCOUNT", "AGENT", "ALERT", "APPLICATION", "BUDGET", "CONNECTION", "CONTACT", "DATASET",
    "FORMAT", "GRANT", "GROUP", "INDEX", "INTEGRATION", "LISTING", "LOCK", "MODEL", "MONITOR",
    "NOTEBOOK", "PACKAGE", "PIPE", "POLICY", "POOL", "PROCEDURE", "PROJECT", "REGION", "REPOSITORY",
    "RESULT", "ROLE", "RULE", "SECRET", "SERVICE", "SHARE", "SNAPSHOT", "STAGE", "STREAM",
    "STREAMLIT", "TAG", "TASK", "TRANSACTION", "USER", "VOLUME",
];

/// Words that may come before one of those, or that make another kind of a table, view or function.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "ACCESS", "AGGREGATE", "AGGREGATION", "API", "APPLICATION", "AUTHENTICATION", "CATALOG",
    "COMPUTE", "CORTEX", "DATA", "DATABASE", "DBT", "DYNAMIC", "EVENT", "EXTERNAL", "FAILOVER",
    "FILE", "FUTURE", "GIT", "HYBRID", "ICEBERG", "IMAGE", "INTERACTIVE", "JOIN", "LIFECYCLE",
    "MANAGED", "MASKING", "MATERIALIZED", "METRIC", "NETWORK", "NOTIFICATION", "PACKAGES",
    "PASSWORD", "PRIVACY", "PROJECTION", "REPLICATION", "RESOURCE", "ROW", "SEARCH", "SECURITY",
    "SEMANTIC", "SESSION", "STORAGE",
];

impl Cursor<'_> {
    /// The keywords of a kind, which follow `verb`.
    pub(super) fn object_kind(&mut self, verb: &str) -> Result<ObjectKind> {
        // `DATABASE role` could be a database, but `DATABASE ROLE r` cannot.
        let is_role = self.sees("DATABASE ROLE") && !matches!(self.text_at(2), "" | ";");
        match (!is_role).then(|| self.choose(KINDS)).flatten() {
            Some(kind) => Ok(kind),
            None => Err(self.other_kind(verb, KINDS.iter().map(|(phrase, _)| *phrase))),
        }
    }

    /// The error for a kind that is not one of `simulated`. It may be in the plural.
    pub(super) fn other_kind<'p>(
        &mut self,
        verb: &str,
        simulated: impl Iterator<Item = &'p str>,
    ) -> Diagnostic {
        let start = self.span();
        let word = |at| self.text_at(at).to_ascii_uppercase();
        let qualifiers = (0..4).take_while(|&at| QUALIFIERS.contains(&&*word(at))).count();
        let names_kind = |at: usize| {
            let word = word(at);
            let singular = singular(&word);
            NOT_SIMULATED.contains(&&*singular)
                || (at > 0 && ["TABLE", "VIEW", "FUNCTION"].contains(&&*singular))
        };
        // APPLICATION is a kind on its own too.
        let Some(last) = (0..=qualifiers).rev().find(|&at| names_kind(at)) else {
            if self.eat("DYNAMIC") {
                return self
                    .expected(simulated.filter_map(|phrase| phrase.strip_prefix("DYNAMIC ")));
            }
            return self.expected(simulated);
        };
        let kind = (0..=last).map(word).collect::<Vec<_>>().join(" ");
        self.eat(&kind);
        if verb == "ALTER" && kind == "DYNAMIC ICEBERG TABLE" {
            return self.unexpected_at(start).help("Write ALTER DYNAMIC TABLE, without ICEBERG.");
        }
        if verb == "CREATE" && kind == "INDEX" {
            return Diagnostic::compilation("Only a hybrid table can have an index.").at(start);
        }
        self.not_simulated(format_args!("{verb} {kind}"), start)
    }
}

fn singular(word: &str) -> String {
    match word.strip_suffix("IES") {
        Some(stem) => format!("{stem}Y"),
        None if word == "INDEXES" => "INDEX".to_owned(),
        None => word.strip_suffix('S').unwrap_or(word).to_owned(),
    }
}
