//! The kinds of object that a statement can be about, simulated or not.

use lagline_diagnostic::{Diagnostic, Result};

use crate::{ast::ObjectKind, cursor::Cursor};

/// Every kind is here, and prints as the first keywords that it has.
pub(crate) const KINDS: &[(&str, ObjectKind)] = &[
    ("DATABASE", ObjectKind::Database),
    ("SCHEMA", ObjectKind::Schema),
    ("TABLE", ObjectKind::Table),
    ("VIEW", ObjectKind::View),
    ("DYNAMIC TABLE", ObjectKind::DynamicTable),
    ("WAREHOUSE", ObjectKind::Warehouse),
    ("SEQUENCE", ObjectKind::Sequence),
    ("FUNCTION", ObjectKind::Function),
    ("MATERIALIZED VIEW", ObjectKind::MaterializedView),
    ("PROCEDURE", ObjectKind::Procedure),
    ("STREAM", ObjectKind::Stream),
    ("TASK", ObjectKind::Task),
    ("ALERT", ObjectKind::Alert),
    ("STAGE", ObjectKind::Stage),
    ("FILE FORMAT", ObjectKind::FileFormat),
    ("STORAGE LIFECYCLE POLICY", ObjectKind::LifecyclePolicy),
    ("ROLE", ObjectKind::Role),
    ("USER", ObjectKind::User),
    ("INTEGRATION", ObjectKind::Integration),
    ("EXTERNAL VOLUME", ObjectKind::ExternalVolume),
    ("ICEBERG TABLE", ObjectKind::Table),
    ("API INTEGRATION", ObjectKind::Integration),
    ("NOTIFICATION INTEGRATION", ObjectKind::Integration),
];

pub(crate) const PLURALS: &[(&str, ObjectKind)] = &[
    ("DATABASES", ObjectKind::Database),
    ("SCHEMAS", ObjectKind::Schema),
    ("TABLES", ObjectKind::Table),
    ("VIEWS", ObjectKind::View),
    ("DYNAMIC TABLES", ObjectKind::DynamicTable),
    ("WAREHOUSES", ObjectKind::Warehouse),
    ("SEQUENCES", ObjectKind::Sequence),
    ("FUNCTIONS", ObjectKind::Function),
    ("MATERIALIZED VIEWS", ObjectKind::MaterializedView),
    ("PROCEDURES", ObjectKind::Procedure),
    ("STREAMS", ObjectKind::Stream),
    ("TASKS", ObjectKind::Task),
    ("ALERTS", ObjectKind::Alert),
    ("STAGES", ObjectKind::Stage),
    ("FILE FORMATS", ObjectKind::FileFormat),
    ("STORAGE LIFECYCLE POLICIES", ObjectKind::LifecyclePolicy),
    ("ROLES", ObjectKind::Role),
    ("USERS", ObjectKind::User),
    ("INTEGRATIONS", ObjectKind::Integration),
    ("EXTERNAL VOLUMES", ObjectKind::ExternalVolume),
];

/// Snowflake's other kinds, by the last word of their keywords.
#[rustfmt::skip]
const NOT_SIMULATED: &[&str] = &[
    "ACCOUNT", "AGENT", "APPLICATION", "BUDGET", "CONNECTION", "CONTACT", "DATASET", "GROUP",
    "INDEX", "LISTING", "LOCK", "MODEL", "MONITOR", "NOTEBOOK", "PACKAGE", "PIPE", "POLICY", "POOL",
    "PROJECT", "REGION", "REPOSITORY", "RESULT", "RULE", "SECRET", "SERVICE", "SHARE", "SNAPSHOT",
    "STREAMLIT", "TAG", "TRANSACTION",
];

/// Words that may come before one of those, or that make another kind of one that is simulated.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "ACCESS", "AGGREGATE", "AGGREGATION", "API", "APPLICATION", "AUTHENTICATION", "CATALOG",
    "COMPUTE", "CORTEX", "DATA", "DATABASE", "DBT", "DYNAMIC", "EVENT", "EXTERNAL", "FAILOVER",
    "FILE", "FUTURE", "GIT", "HYBRID", "ICEBERG", "IMAGE", "INTERACTIVE", "JOIN", "LIFECYCLE",
    "MANAGED", "MASKING", "MATERIALIZED", "METRIC", "NETWORK", "NOTIFICATION", "PACKAGES",
    "PASSWORD", "PRIVACY", "PROJECTION", "REPLICATION", "RESOURCE", "ROW", "SEARCH", "SECURITY",
    "SEMANTIC", "SESSION", "STORAGE",
];

impl ObjectKind {
    /// Whether `container`, a database or a schema, holds objects of this kind at any depth.
    pub(super) fn can_be_in(self, container: Self) -> bool {
        match self {
            Self::Database
            | Self::Warehouse
            | Self::Role
            | Self::User
            | Self::Integration
            | Self::ExternalVolume => false,
            Self::Schema => container == Self::Database,
            _ => true,
        }
    }
}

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

    /// The keywords of a kind in the plural, which follow `verb`.
    pub(super) fn plural_kind(&mut self, verb: &str) -> Result<ObjectKind> {
        self.choose(PLURALS).ok_or_else(|| self.other_kind(verb, PLURALS.iter().map(|it| it.0)))
    }

    /// The error for a kind that is not one of `simulated`. It may be in the plural.
    fn other_kind<'p>(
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
                || (at > 0
                    && ["TABLE", "VIEW", "FUNCTION", "ROLE", "INTEGRATION"].contains(&&*singular))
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
        if kind.starts_with("DYNAMIC ICEBERG TABLE") {
            return self.unexpected_at(start).help("Write DYNAMIC TABLE here, without ICEBERG.");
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
