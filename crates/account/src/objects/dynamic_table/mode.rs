//! Refresh modes, and how AUTO is settled.

use std::fmt;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Obstacle, Query, Source};

use crate::{
    account::Account,
    catalog::{ObjectId, spoken},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefreshMode {
    Incremental,
    Adaptive,
    Full,
    CustomIncremental,
}

impl RefreshMode {
    /// `None` for AUTO.
    pub fn named(word: &str) -> Option<Self> {
        let all = [Self::Incremental, Self::Adaptive, Self::Full, Self::CustomIncremental];
        all.into_iter().find(|mode| mode.name() == word)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Incremental => "INCREMENTAL",
            Self::Adaptive => "ADAPTIVE",
            Self::Full => "FULL",
            Self::CustomIncremental => "CUSTOM_INCREMENTAL",
        }
    }

    /// Whether the query crate maintains it from changes.
    pub const fn is_maintained(self) -> bool {
        matches!(self, Self::Incremental | Self::Adaptive)
    }
}

impl fmt::Display for RefreshMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Account {
    /// The mode that a query gets, and why if AUTO gives it FULL. `configured` is `None` for AUTO.
    pub fn settle_mode(
        &self,
        configured: Option<RefreshMode>,
        query: &Query,
    ) -> Result<(RefreshMode, Option<Obstacle>)> {
        let Some(mode) = configured else {
            let verdict = query.verdict();
            let obstacle =
                verdict.incremental.clone().or_else(|| self.full_input(query.sources(), false));
            let obstacle = obstacle.or_else(|| verdict.complexity.clone());
            return Ok((
                if obstacle.is_some() { RefreshMode::Full } else { RefreshMode::Adaptive },
                obstacle,
            ));
        };
        match self.obstacle(query).filter(|_| mode.is_maintained()) {
            None => Ok((mode, None)),
            Some(Obstacle { reason, span, hint }) => Err(Diagnostic::compilation(format_args!(
                "This dynamic table cannot use REFRESH_MODE = {mode}. {reason}"
            ))
            .code("002711")
            .at(span)
            .help(hint.unwrap_or("Use REFRESH_MODE = FULL, or rewrite the part that is marked."))),
        }
    }

    /// What rules out incremental refresh even when it is asked for.
    pub fn obstacle(&self, query: &Query) -> Option<Obstacle> {
        query.verdict().incremental.clone().or_else(|| self.full_input(query.sources(), true))
    }

    /// A FULL table rewrites every row, so only a key or a frozen region tells what changed in it.
    fn full_input(&self, sources: &[Source], allow_trackable: bool) -> Option<Obstacle> {
        sources.iter().find_map(|source| {
            let input = self.catalog.dynamic_table(ObjectId::from_handle(source.table.id))?;
            let is_trackable = source.table.key.is_some() || input.region.is_some();
            let hint = match is_trackable {
                _ if input.mode != RefreshMode::Full => return None,
                true if allow_trackable => return None,
                true => {
                    "That table has a key or a frozen region, so REFRESH_MODE = INCREMENTAL would \
                     be accepted."
                }
                false => "Make that table incremental, or give it a key with GROUP BY.",
            };
            let name = spoken(&source.table.name);
            let reason = format!(
                "Change tracking is not supported on dynamic tables with FULL refresh mode, such \
                 as {name}."
            );
            Some(Obstacle { reason, span: source.span, hint: Some(hint) })
        })
    }
}
