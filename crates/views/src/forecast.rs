//! What would happen, found by letting it happen on a fork. Times and credits are Lagline's model.

use serde::{Deserialize, Serialize};

use crate::{Error, Millis, NodeKind, Range};

/// What a script would do to the account's tables, once each has had its next refresh.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Impact {
    /// The statements that were tried.
    pub statements: Vec<Range>,
    /// Those that would fail. The ones after them were tried all the same.
    pub errors: Vec<Error>,
    /// Every dynamic table, and the other tables and views that the script touches, inputs first.
    pub tables: Vec<TableImpact>,
    /// From now until the last scheduled refresh in `tables` ends.
    pub settles_in: Millis,
    /// What the account would use until then, and in the refreshes by hand that follow.
    pub credits: f64,
    /// What it would use in the same time without the script.
    pub credits_unchanged: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TableImpact {
    pub name: String,
    pub qualified_name: String,
    pub kind: NodeKind,
    pub effect: Effect,
    /// Why it is rebuilt, or the error that it fails with.
    pub reason: Option<String>,
    /// No schedule brings its next refresh about, or none soon, so one was asked for by hand.
    pub by_hand: bool,
    pub rows_before: Option<u64>,
    pub rows_after: Option<u64>,
    /// Rows that are frozen now, and would be gone or different.
    pub frozen_rows_lost: u64,
    /// Such as "SELECT to ANALYST".
    pub grants_lost: Vec<String>,
    /// Such as "Target lag: 1 minute → 5 minutes".
    pub settings: Vec<String>,
    /// How long its refreshes would run, and what its warehouse costs meanwhile.
    pub duration: Millis,
    pub credits: f64,
}

impl TableImpact {
    /// A sentence for each thing that cannot be had back by waiting.
    pub fn losses(&self) -> Vec<String> {
        let rows = match self.frozen_rows_lost {
            0 => None,
            1 => Some("Loses 1 frozen row.".into()),
            rows => Some(format!("Loses {rows} frozen rows.")),
        };
        let grants = self.grants_lost.iter().map(|grant| format!("Loses the grant of {grant}."));
        rows.into_iter().chain(grants).collect()
    }

    /// What else there is to say.
    pub fn notes(&self) -> Vec<String> {
        let waits = self.by_hand && self.effect != Effect::NoData;
        let by_hand =
            waits.then(|| "Its next refresh is not due soon, so it was asked for by hand.".into());
        self.reason.iter().chain(&self.settings).cloned().chain(by_hand).collect()
    }
}

/// The gravest thing that would happen to a table. They are in that order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Fails,
    UpstreamFails,
    Dropped,
    /// Another object takes its name.
    Replaced,
    Reinitializes,
    Created,
    RefreshesInFull,
    RefreshesIncrementally,
    /// Rows are written to a table that is not dynamic.
    Written,
    /// Its rows stay as they are.
    NoData,
}

impl Effect {
    pub fn words(self) -> &'static str {
        match self {
            Self::Fails => "Fails",
            Self::UpstreamFails => "Upstream fails",
            Self::Dropped => "Dropped",
            Self::Replaced => "Replaced",
            Self::Reinitializes => "Reinitializes",
            Self::Created => "Created",
            Self::RefreshesInFull => "Full refresh",
            Self::RefreshesIncrementally => "Incremental refresh",
            Self::Written => "Written to",
            Self::NoData => "Rows unchanged",
        }
    }
}

/// The alternatives to try: every combination of the lists. An empty list leaves its setting alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TuningPlan {
    /// How long each runs, such as "1 day".
    pub duration: String,
    /// The dynamic table to tune, with those that it reads. `None` is all that have a target lag.
    pub table: Option<String>,
    /// Such as "5 minutes".
    pub lags: Vec<String>,
    /// Such as "SMALL".
    pub sizes: Vec<String>,
    /// INCREMENTAL, ADAPTIVE or FULL.
    pub modes: Vec<String>,
    /// In seconds.
    pub auto_suspends: Vec<u32>,
}

impl Default for TuningPlan {
    fn default() -> Self {
        Self {
            duration: "1 day".into(),
            table: None,
            lags: ["1 minute", "5 minutes", "15 minutes", "1 hour"].map(String::from).into(),
            sizes: vec![],
            modes: vec![],
            auto_suspends: vec![60, 600],
        }
    }
}

/// A comparison of alternatives, as far as it has got.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Tuning {
    /// Those that have ended. The first is the account as it is.
    pub trials: Vec<Trial>,
    pub planned: u32,
    /// From 0 to 1.
    pub progress: f64,
    pub duration: Millis,
    /// What to know before trusting the figures.
    pub caveats: Vec<String>,
}

impl Tuning {
    pub fn is_finished(&self) -> bool {
        self.trials.len() >= self.planned as usize
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Trial {
    /// Such as "lag 5 minutes, suspend after 1 minute".
    pub label: String,
    /// The statements that bring it about.
    pub sql: String,
    /// Why it could not be set up or run, in which case its figures mean nothing.
    pub error: Option<String>,
    /// Of the whole account.
    pub credits: f64,
    /// Over time and over the tuned tables.
    pub mean_lag: Millis,
    pub peak_lag: Millis,
    /// The share of the time in which they kept to their targets.
    pub within_target: f64,
    /// Of the tuned tables and those that they read.
    pub refreshes: RefreshCounts,
    /// No other trial is as cheap and as fresh, and better in one of the two.
    pub is_best: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RefreshCounts {
    pub with_work: u64,
    pub no_data: u64,
    pub skipped: u64,
    pub failed: u64,
}
