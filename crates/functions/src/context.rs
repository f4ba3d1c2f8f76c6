//! Everything a function may read besides its arguments.

use std::cell::Cell;

use chrono::NaiveDateTime;
use lagline_diagnostic::WorkBudget;
use lagline_value::{Fingerprint, Value};
use serde::{Deserialize, Serialize};

use crate::{Conventions, Zone};

/// The session's zone and conventions, the simulated time, a seeded source of randomness, and the
/// budget that work is charged to.
///
/// It counts its own random draws, so each statement or refresh gets a new one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Context {
    pub zone: Zone,
    #[serde(default, skip_serializing_if = "Conventions::is_default")]
    pub conventions: Conventions,
    /// In UTC.
    pub now: NaiveDateTime,
    seed: Fingerprint,
    draws: Cell<u64>,
    #[serde(skip)]
    pub budget: WorkBudget,
    /// The last regular expression that was not a constant. Another has to be paid for.
    #[serde(skip)]
    pub(crate) last_pattern: Cell<Fingerprint>,
}

impl Context {
    pub fn new(zone: Zone, now: NaiveDateTime, seed: u64) -> Self {
        let seed = Fingerprint::default().word(seed);
        Self {
            zone,
            conventions: Conventions::default(),
            now,
            seed,
            draws: Cell::new(0),
            budget: WorkBudget::default(),
            last_pattern: Cell::default(),
        }
    }

    #[must_use]
    pub fn with(self, conventions: Conventions) -> Self {
        Self { conventions, ..self }
    }

    #[must_use]
    pub fn charged_to(self, budget: WorkBudget) -> Self {
        Self { budget, ..self }
    }

    /// The same session at another time. It has random numbers of its own, and uses up none here.
    #[must_use]
    pub fn at(&self, now: NaiveDateTime) -> Self {
        Self::new(self.zone.clone(), now, self.seed.value(&Value::Timestamp(now)).0)
            .with(self.conventions.clone())
            .charged_to(self.budget.clone())
    }

    pub fn random(&self) -> u64 {
        let draw = self.draws.replace(self.draws.get().wrapping_add(1));
        self.seed.word(draw).0
    }
}
