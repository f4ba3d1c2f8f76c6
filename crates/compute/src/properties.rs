//! A warehouse's settings as the properties of a CREATE WAREHOUSE that would give them again.

use lagline_syntax::ast::Key;

use crate::{
    Compute, Settings,
    job::Hardware,
    settings::{Adaptive, Standard},
};

impl Compute {
    pub fn settings(&self, id: u64) -> Option<&Settings> {
        Some(&self.warehouses.get(&id)?.settings)
    }
}

impl Settings {
    /// Each with its value as SQL. The size and auto-suspend are there even at their defaults.
    pub fn properties(&self) -> Vec<(Key, String)> {
        let kind = (Key::WarehouseType, format!("'{}'", self.type_name()));
        let mut properties = Vec::from_iter((self.type_name() != "STANDARD").then_some(kind));
        match self.adaptive {
            Some(Adaptive { level, multiplier }) => properties.extend([
                (Key::MaxQueryPerformanceLevel, level.keyword().into()),
                (Key::QueryThroughputMultiplier, multiplier.to_string()),
            ]),
            None => {
                let defaults = standard(&Self::default().standard);
                properties.extend(standard(&self.standard).into_iter().filter(|property| {
                    matches!(property.0, Key::WarehouseSize | Key::AutoSuspend)
                        || !defaults.contains(property)
                }));
                let level = |level: usize| (Key::MaxConcurrencyLevel, level.to_string());
                properties.extend(self.concurrency.map(level));
            }
        }
        let timeouts = [
            (Key::StatementTimeoutInSeconds, self.timeouts.statement),
            (Key::StatementQueuedTimeoutInSeconds, self.timeouts.queued),
        ];
        properties.extend(timeouts.into_iter().filter_map(|(key, s)| Some((key, s?.to_string()))));
        properties
    }
}

fn standard(standard: &Standard) -> [(Key, String); 9] {
    let hardware = match standard.hardware() {
        Hardware::Gen1 => (Key::Generation, "'1'".into()),
        Hardware::Gen2 => (Key::Generation, "'2'".into()),
        Hardware::Snowpark => (Key::ResourceConstraint, standard.constraint.into()),
    };
    [
        (Key::WarehouseSize, standard.size.keyword().into()),
        hardware,
        (Key::MinClusterCount, standard.min_clusters.to_string()),
        (Key::MaxClusterCount, standard.max_clusters.to_string()),
        (Key::ScalingPolicy, if standard.is_economy { "ECONOMY" } else { "STANDARD" }.into()),
        (Key::AutoSuspend, standard.auto_suspend.to_string()),
        (Key::AutoResume, standard.auto_resume.to_string()),
        (Key::EnableQueryAcceleration, standard.accelerates.to_string()),
        (Key::QueryAccelerationMaxScaleFactor, standard.acceleration_factor.to_string()),
    ]
}
