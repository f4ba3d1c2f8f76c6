//! Parameters of the session and the account, and how those of an object are inherited.

use lagline_compute::Timeouts;
use lagline_diagnostic::Result;
use lagline_functions::Zone;
use lagline_query::{DmlOptions, Rows};
use lagline_syntax::ast::{Key, ObjectKind, Settings};

use crate::{
    account::Account,
    catalog::{Object, Retention},
    result::{self, Report},
    statement::settings::Setting,
};

/// What has been set at one level. `None` leaves it to the level above.
#[derive(Debug, Clone, Default)]
pub struct Parameters {
    pub zone: Option<Zone>,
    error_on_nondeterministic_update: Option<bool>,
    error_on_nondeterministic_merge: Option<bool>,
    pub retention: Retention,
    pub data_scale: Option<u64>,
    pub timeouts: Timeouts,
}

impl Parameters {
    fn apply(&mut self, setting: &Setting) -> Result<()> {
        match setting.key {
            Key::Timezone => {
                let named = setting.text().map(|name| Zone::named(&name));
                self.zone = named.transpose().map_err(|error| error.at(setting.value_span))?;
            }
            Key::ErrorOnNondeterministicUpdate => {
                self.error_on_nondeterministic_update = setting.boolean();
            }
            Key::ErrorOnNondeterministicMerge => {
                self.error_on_nondeterministic_merge = setting.boolean();
            }
            Key::DataRetentionTimeInDays => self.retention.days = setting.integer(),
            Key::MaxDataExtensionTimeInDays => self.retention.extension_days = setting.integer(),
            Key::StatementTimeoutInSeconds => self.timeouts.statement = setting.integer(),
            Key::StatementQueuedTimeoutInSeconds => self.timeouts.queued = setting.integer(),
            Key::LaglineDataScale => self.data_scale = setting.integer().map(i64::unsigned_abs),
            _ => return Err(setting.misplaced()),
        }
        Ok(())
    }

    /// `KEY = value` for each that is set.
    pub fn stated(&self) -> Vec<String> {
        let keys = KNOWN.iter().map(|known| known.key);
        keys.filter_map(|key| Some(format!("{key} = {}", self.value(key)?))).collect()
    }

    fn value(&self, key: Key) -> Option<String> {
        let flag = |flag: Option<bool>| flag.map(|flag| flag.to_string());
        match key {
            Key::Timezone => self.zone.as_ref().map(|zone| zone.name().to_owned()),
            Key::ErrorOnNondeterministicUpdate => flag(self.error_on_nondeterministic_update),
            Key::ErrorOnNondeterministicMerge => flag(self.error_on_nondeterministic_merge),
            Key::DataRetentionTimeInDays => self.retention.days.map(|days| days.to_string()),
            Key::MaxDataExtensionTimeInDays => self.retention.extension_days.map(|d| d.to_string()),
            Key::StatementTimeoutInSeconds => self.timeouts.statement.map(|n| n.to_string()),
            Key::StatementQueuedTimeoutInSeconds => self.timeouts.queued.map(|n| n.to_string()),
            Key::LaglineDataScale => self.data_scale.map(|scale| scale.to_string()),
            _ => None,
        }
    }
}

struct Known {
    key: Key,
    default: &'static str,
    ty: &'static str,
    description: &'static str,
}

const fn known(
    key: Key,
    default: &'static str,
    ty: &'static str,
    description: &'static str,
) -> Known {
    Known { key, default, ty, description }
}

const KNOWN: [Known; 8] = [
    known(Key::DataRetentionTimeInDays, "1", "NUMBER", "Days of Time Travel"),
    known(Key::ErrorOnNondeterministicMerge, "true", "BOOLEAN", "Fail an ambiguous MERGE"),
    known(Key::ErrorOnNondeterministicUpdate, "false", "BOOLEAN", "Fail an ambiguous UPDATE"),
    known(Key::LaglineDataScale, "1", "NUMBER", "Lagline only: rows that a row stands for"),
    known(Key::MaxDataExtensionTimeInDays, "14", "NUMBER", "Days that unread changes are kept"),
    known(Key::StatementQueuedTimeoutInSeconds, "0", "NUMBER", "Longest wait; 0 is no limit"),
    known(Key::StatementTimeoutInSeconds, "172800", "NUMBER", "Longest that a statement may take"),
    known(Key::Timezone, "UTC", "STRING", "Time zone"),
];

/// Where SHOW PARAMETERS looks.
#[derive(Debug, Clone, Copy)]
pub enum Level<'a> {
    Account,
    Session,
    Object(&'a Object),
}

impl Account {
    /// The session's time zone.
    pub fn zone(&self) -> Zone {
        self.session.parameters.zone.clone().unwrap_or_else(|| self.account_zone())
    }

    pub fn account_zone(&self) -> Zone {
        self.catalog.parameters().zone.clone().unwrap_or_default()
    }

    pub fn dml_options(&self) -> DmlOptions {
        let (levels, default) =
            ([&self.session.parameters, self.catalog.parameters()], DmlOptions::default());
        let set = |flag: fn(&Parameters) -> Option<bool>| levels.into_iter().find_map(flag);
        DmlOptions {
            error_on_nondeterministic_update: set(|p| p.error_on_nondeterministic_update)
                .unwrap_or(default.error_on_nondeterministic_update),
            error_on_nondeterministic_merge: set(|p| p.error_on_nondeterministic_merge)
                .unwrap_or(default.error_on_nondeterministic_merge),
        }
    }

    pub fn alter_session(&mut self, settings: &Settings) -> Result<Rows> {
        for setting in self.settings(settings)? {
            self.session.parameters.apply(&setting)?;
        }
        Ok(result::executed())
    }

    pub fn alter_account(&mut self, settings: &Settings) -> Result<Rows> {
        let settings = self.settings(settings)?;
        self.seal_expired_versions(None, &settings)?;
        for setting in settings {
            self.catalog.parameters_mut().apply(&setting)?;
        }
        Ok(result::executed())
    }

    /// Lists only the parameters that have an effect in Lagline.
    pub fn show_parameters(&self, level: Level, matches: impl Fn(&str) -> bool) -> Rows {
        if let Level::Object(object) = level
            && object.kind() == ObjectKind::Warehouse
        {
            let inherited = self.catalog.parameters().timeouts;
            return self.compute.show_parameters(object.id.handle(), inherited, matches);
        }
        let is_retention =
            |key| matches!(key, Key::DataRetentionTimeInDays | Key::MaxDataExtensionTimeInDays);
        let applies = |key| match level {
            Level::Account => true,
            Level::Session => !is_retention(key) && key != Key::LaglineDataScale,
            Level::Object(_) => is_retention(key),
        };
        let mut levels: Vec<(String, Parameters)> = match level {
            Level::Account => vec![],
            Level::Session => vec![("SESSION".into(), self.session.parameters.clone())],
            Level::Object(object) => {
                let of =
                    |o: &Object| Parameters { retention: o.retention, ..Parameters::default() };
                self.catalog.lineage(object).map(|o| (o.kind().to_string(), of(o))).collect()
            }
        };
        levels.push(("ACCOUNT".into(), self.catalog.parameters().clone()));

        let shown =
            KNOWN.iter().filter(|known| applies(known.key) && matches(&known.key.to_string()));
        let set =
            |key| levels.iter().find_map(|(level, set)| Some((set.value(key)?, level.as_str())));
        let rows: Vec<_> = shown.map(|known| (known, set(known.key))).collect();
        Report::of(&rows)
            .column("key", |(known, _)| known.key.to_string())
            .column("value", |(known, set)| set.as_ref().map_or(known.default, |(value, _)| value))
            .column("default", |(known, _)| known.default)
            .column("level", |(_, set)| set.as_ref().map_or("", |&(_, level)| level))
            .column("description", |(known, _)| known.description)
            .column("type", |(known, _)| known.ty)
            .finish()
    }
}
