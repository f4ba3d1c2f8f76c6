//! The bytes that an account pays to store: live, in Time Travel and in Fail-safe.
//!
//! From user-guide/data-cdp-storage-costs. Removed bytes are followed here and not in the tables'
//! logs, because they are paid for a week after the engine has freed them.

use std::rc::Rc;

use imbl::OrdMap;
use lagline_archive::{As, Paged, Shared};
use lagline_query::Rows;
use lagline_value::{Type, Value};
use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::{
    archive::{ArchiveLedger, Tier},
    ledger::Entity,
    protection::Protection,
    time::{DAY, HOUR, Millis, YEAR, floor},
    views::{date, instant, number, scaled, table, text},
};

/// What the catalog knows of a table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StoredTable {
    pub entity: Entity,
    pub protection: Protection,
    pub created: Millis,
}

/// Bytes, or a change in them.
#[derive(Debug, Clone, Copy, Default, Serialize_tuple, Deserialize_tuple)]
struct Bytes {
    active: i64,
    time_travel: i64,
    fail_safe: i64,
}

impl Bytes {
    fn negated(self) -> Self {
        Self { active: -self.active, time_travel: -self.time_travel, fail_safe: -self.fail_safe }
    }

    fn add(&mut self, other: Self) {
        self.active += other.active;
        self.time_travel += other.time_travel;
        self.fail_safe += other.fail_safe;
    }
}

/// A level that changes over time, with the changes that are still to come.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Level {
    /// The sum of the changes that have been forgotten.
    base: Bytes,
    #[serde(with = "As::<Paged>")]
    changes: OrdMap<Millis, Bytes>,
}

impl Level {
    fn at(&self, time: Millis) -> Bytes {
        let mut level = self.base;
        self.changes.range(..=time).for_each(|(_, &change)| level.add(change));
        level
    }

    /// For the day that starts at `first` and each after it: the day so far, and its mean bytes
    /// in storage and in Fail-safe.
    fn daily_means(
        &self,
        first: Millis,
        now: Millis,
    ) -> impl Iterator<Item = ((Millis, Millis), i64, i64)> {
        let mut level = self.at(first - 1);
        (0..=(now - first) / DAY).map(move |index| {
            let (day, mut sum) = (first + index * DAY, Bytes::default());
            let hours = ((now - day) / HOUR + 1).min(24);
            for hour in 0..hours {
                level.add(self.changes.get(&(day + hour * HOUR)).copied().unwrap_or_default());
                sum.add(level);
            }
            let stored = (sum.active + sum.time_travel) / hours;
            ((day, day + hours * HOUR), stored, sum.fail_safe / hours)
        })
    }

    fn enter(&mut self, changes: &[(Millis, Bytes)], forget_until: Millis) {
        for &(time, change) in changes {
            if time <= forget_until {
                self.base.add(change);
            } else if let Some(known) = self.changes.get_mut(&time) {
                known.add(change);
            } else {
                self.changes.insert(time, change);
            }
        }
        while let Some(&(time, change)) = self.changes.get_min().filter(|c| c.0 <= forget_until) {
            self.base.add(change);
            self.changes.remove(&time);
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Dropped {
    #[serde(with = "As::<Shared>")]
    table: Rc<StoredTable>,
    time: Millis,
    bytes: i64,
}

/// Tables are known by the caller's number for them. A clone owns only the bytes written to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StorageLedger {
    account: Level,
    #[serde(with = "As::<Paged>")]
    tables: OrdMap<u64, Level>,
    #[serde(with = "As::<Paged>")]
    dropped: OrdMap<u64, Dropped>,
    #[serde(default, with = "As::<Paged>")]
    databases: OrdMap<u64, Level>,
    /// The database that each table's bytes count for.
    #[serde(default, with = "As::<Paged>")]
    homes: OrdMap<u64, u64>,
    #[serde(default)]
    pub archives: ArchiveLedger,
}

impl StorageLedger {
    /// Enters a commit that wrote `added` bytes and left the table with `size`.
    pub fn write(&mut self, id: u64, now: Millis, added: u64, size: u64, kept: Protection) {
        let removed = self.active(id) + added.cast_signed() - size.cast_signed();
        let added = Bytes { active: added.cast_signed(), ..Bytes::default() };
        if removed > 0 {
            let mut changes = removal(removed, now, kept);
            changes[0].1.add(added);
            self.enter(id, now, &changes);
        } else {
            self.enter(id, now, &[(floor(now, HOUR), added)]);
        }
    }

    /// Counts the table for `database` from now on, with all that it holds.
    pub fn assign(&mut self, id: u64, database: u64, now: Millis) {
        if self.homes.get(&id) == Some(&database) {
            return;
        }
        let before = self.homes.insert(id, database);
        let Some(level) = self.tables.get(&id) else { return };
        let coming = level.changes.range(now + 1..).map(|(&time, &change)| (time, change));
        let held: Vec<_> = [(floor(now, HOUR), level.at(now))].into_iter().chain(coming).collect();
        self.databases.entry(database).or_default().enter(&held, now - YEAR);
        if let Some(before) = before {
            let gone: Vec<_> =
                held.iter().map(|&(time, change)| (time, change.negated())).collect();
            self.databases.entry(before).or_default().enter(&gone, now - YEAR);
        }
    }

    /// Each database that has held bytes.
    pub fn databases(&self) -> impl Iterator<Item = u64> {
        self.databases.keys().copied()
    }

    /// For each day from the one that starts at `first`: its mean bytes in storage and in Fail-safe.
    pub fn database_usage(&self, database: u64, first: Millis, now: Millis) -> Vec<(i64, i64)> {
        let level = self.databases.get(&database).cloned().unwrap_or_default();
        level.daily_means(first, now).map(|(_, stored, fail_safe)| (stored, fail_safe)).collect()
    }

    pub fn drop_table(&mut self, table: StoredTable, now: Millis) {
        let (id, bytes) = (table.entity.id, self.active(table.entity.id));
        self.enter(id, now, &removal(bytes, now, table.protection));
        self.archives.drop_table(id, now, table.protection);
        self.dropped.insert(id, Dropped { table: Rc::new(table), time: now, bytes });
    }

    pub fn forget_dropped(&mut self) {
        self.dropped.clear();
        self.archives.forget_retrievals();
    }

    pub fn undrop_table(&mut self, id: u64, now: Millis) {
        if let Some(Dropped { table, time, bytes }) = self.dropped.remove(&id) {
            self.archives.undrop_table(id);
            let reversal = removal(-bytes, time, table.protection);
            self.enter(id, now, &reversal.map(|(at, change)| (at.max(floor(now, HOUR)), change)));
        }
    }

    fn active(&self, id: u64) -> i64 {
        self.tables.get(&id).map_or(0, |level| level.base.active)
    }

    fn enter(&mut self, id: u64, now: Millis, changes: &[(Millis, Bytes)]) {
        self.account.enter(changes, now - YEAR - DAY);
        self.tables.entry(id).or_default().enter(changes, now);
        if let Some(&database) = self.homes.get(&id) {
            self.databases.entry(database).or_default().enter(changes, now - YEAR);
        }
    }

    /// TABLE_STORAGE_METRICS, for the `live` tables and the dropped ones that are still paid for.
    /// Each byte stands for `scale`.
    pub fn table_storage_metrics(&self, live: &[StoredTable], now: Millis, scale: u64) -> Rows {
        let bytes = |id| self.tables.get(&id).map(|level| level.at(now)).unwrap_or_default();
        let archived = |id| [Tier::Cool, Tier::Cold].map(|tier| self.archives.held(id, tier, now));
        let dropped = self.dropped.values().filter(|dropped| {
            let id = dropped.table.entity.id;
            bytes(id).time_travel + bytes(id).fail_safe > 0 || archived(id) != [[0; 4]; 2]
        });
        let dropped = dropped.map(|dropped| (&*dropped.table, Some(dropped.time)));
        let tables = live.iter().map(|table| (table, None)).chain(dropped);
        table((&StoredTable::default(), None), tables, |(table, dropped)| {
            let (entity, bytes) = (&table.entity, bytes(table.entity.id));
            let [cool, cold] = archived(entity.id);
            vec![
                ("ID", number(entity.id)),
                ("TABLE_NAME", text(&*entity.name)),
                ("TABLE_SCHEMA_ID", number(entity.schema.0)),
                ("TABLE_SCHEMA", text(&*entity.schema.1)),
                ("TABLE_CATALOG_ID", number(entity.database.0)),
                ("TABLE_CATALOG", text(&*entity.database.1)),
                ("IS_TRANSIENT", text(if table.protection.is_transient { "YES" } else { "NO" })),
                ("ACTIVE_BYTES", scaled(bytes.active, scale)),
                ("TIME_TRAVEL_BYTES", scaled(bytes.time_travel, scale)),
                ("FAILSAFE_BYTES", scaled(bytes.fail_safe, scale)),
                ("DELETED", (Type::Boolean, Value::Bool(dropped.is_some()))),
                ("TABLE_CREATED", instant(table.created)),
                ("TABLE_DROPPED", instant(dropped)),
                ("ARCHIVE_STORAGE_COOL_ACTIVE_BYTES", scaled(cool[0], scale)),
                ("ARCHIVE_STORAGE_COLD_ACTIVE_BYTES", scaled(cold[0], scale)),
                ("ARCHIVE_STORAGE_COOL_TIME_TRAVEL_BYTES", scaled(cool[1], scale)),
                ("ARCHIVE_STORAGE_COLD_TIME_TRAVEL_BYTES", scaled(cold[1], scale)),
                ("ARCHIVE_STORAGE_COOL_FAILSAFE_BYTES", scaled(cool[2], scale)),
                ("ARCHIVE_STORAGE_COLD_FAILSAFE_BYTES", scaled(cold[2], scale)),
                ("ARCHIVE_STORAGE_COOL_EARLY_DELETION_PENALTY_BYTES", scaled(cool[3], scale)),
                ("ARCHIVE_STORAGE_COLD_EARLY_DELETION_PENALTY_BYTES", scaled(cold[3], scale)),
            ]
        })
    }

    /// STORAGE_USAGE: for each day since `start`, the mean of its hours so far.
    pub fn storage_usage(&self, start: Millis, now: Millis, scale: u64) -> Rows {
        let days = self.account.daily_means(floor(start.max(now - YEAR), DAY), now);
        table(((0, HOUR), 0, 0), days, |(period, stored, fail_safe)| {
            vec![
                ("USAGE_DATE", date(period.0)),
                ("STORAGE_BYTES", scaled(stored, scale)),
                ("FAILSAFE_BYTES", scaled(fail_safe, scale)),
                (
                    "ARCHIVE_STORAGE_COOL_BYTES",
                    scaled(self.archives.mean(Tier::Cool, period), scale),
                ),
                (
                    "ARCHIVE_STORAGE_COLD_BYTES",
                    scaled(self.archives.mean(Tier::Cold, period), scale),
                ),
                (
                    "ARCHIVE_STORAGE_RETRIEVAL_TEMP_BYTES",
                    scaled(self.archives.mean_restored(period), scale),
                ),
            ]
        })
    }
}

/// The way of `bytes` through Time Travel and Fail-safe.
fn removal(bytes: i64, now: Millis, kept: Protection) -> [(Millis, Bytes); 3] {
    let (expiry, end) = kept.ends(now);
    [
        (floor(now, HOUR), Bytes { active: -bytes, time_travel: bytes, fail_safe: 0 }),
        (expiry, Bytes { active: 0, time_travel: -bytes, fail_safe: bytes }),
        (end, Bytes { active: 0, time_travel: 0, fail_safe: -bytes }),
    ]
}
