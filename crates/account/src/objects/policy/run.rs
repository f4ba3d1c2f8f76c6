//! The daily runs of policies, as events of the scheduler's loop, and the archives that they fill.

use std::{collections::BTreeSet, rc::Rc};

use imbl::{OrdMap, OrdSet, Vector};
use lagline_compute::{Job, Service};
use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_functions::{Context, cast};
use lagline_query::{Query, Rows, Runtime, Work};
use lagline_storage::{RowId, Snapshot, Stamp, Writes};
use lagline_syntax::{
    Parsed,
    ast::{ObjectKind, ObjectName},
};
use lagline_value::{Row, as_integer, integer};

use crate::{
    access::OWNERSHIP,
    account::Account,
    catalog::{ObjectId, Path},
    clock::{self, DAY, MINUTE, Millis},
    objects::policy::Tier,
    scope::Scope,
};

/// Our model: Snowflake only says that the first run comes within minutes.
const FIRST_RUN_AFTER: Millis = 5 * MINUTE;
const HISTORY_KEPT: Millis = 14 * DAY;

#[derive(Debug, Clone, Default)]
pub struct Lifecycle {
    /// The next run on each table that has a policy.
    due: OrdSet<(Millis, ObjectId)>,
    /// Oldest first.
    archives: OrdMap<ObjectId, Vector<Batch>>,
    archived_bytes: u64,
    history: Vector<Rc<PolicyRun>>,
}

/// The rows that one run archived, under the columns of that day.
#[derive(Debug, Clone)]
struct Batch {
    archived: Millis,
    rows: Snapshot,
}

#[derive(Debug)]
pub struct PolicyRun {
    pub policy: Path,
    pub body: String,
    pub table: Path,
    pub started: Millis,
    pub ended: Millis,
    pub outcome: Result<Removed>,
}

#[derive(Debug, Clone, Copy)]
pub enum Removed {
    Deleted(u64),
    Archived { rows: u64, expired_from_archive: u64 },
}

impl Lifecycle {
    pub fn next_run(&self) -> Option<(Millis, ObjectId)> {
        self.due.get_min().copied()
    }

    /// The memory that archives hold.
    pub fn bytes(&self) -> u64 {
        self.archived_bytes
    }

    /// Newest first.
    pub fn history(&self, now: Millis) -> impl Iterator<Item = &PolicyRun> {
        self.history
            .iter()
            .rev()
            .map(Rc::as_ref)
            .take_while(move |run| run.started >= now - HISTORY_KEPT)
    }

    /// Forgets a table that can no longer be undropped.
    pub fn forget(&mut self, table: ObjectId) {
        self.stop(table);
        self.expire(table, Millis::MAX);
        self.archives.remove(&table);
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = ObjectId> {
        self.due.iter().map(|&(_, table)| table)
    }

    pub(super) fn start(&mut self, table: ObjectId, now: Millis) {
        self.stop(table);
        self.due.insert((now + FIRST_RUN_AFTER, table));
    }

    pub(super) fn stop(&mut self, table: ObjectId) {
        if let Some(run) = self.due.iter().find(|&&(_, id)| id == table).copied() {
            self.due.remove(&run);
        }
    }

    /// Deletes what was archived by `horizon`, and counts the rows.
    fn expire(&mut self, table: ObjectId, horizon: Millis) -> u64 {
        let Some(archive) = self.archives.get_mut(&table) else { return 0 };
        let old = archive.iter().take_while(|batch| batch.archived <= horizon).count();
        let expired = archive.slice(..old);
        self.archived_bytes -= expired.iter().map(|batch| batch.rows.bytes()).sum::<u64>();
        expired.iter().map(|batch| batch.rows.row_count()).sum()
    }

    fn record(&mut self, run: PolicyRun) {
        while self.history.front().is_some_and(|old| old.started < run.started - HISTORY_KEPT) {
            self.history.pop_front();
        }
        self.history.push_back(Rc::new(run));
    }
}

impl Account {
    pub fn run_due_policies(&mut self) {
        while let Some((_, id)) = self.lifecycle.next_run().filter(|&(at, _)| at <= self.now) {
            self.lifecycle.due.remove_min();
            // A refresh under way has computed its writes from the rows as they are.
            let job = self.scheduler.track(id).and_then(|track| track.jobs.front());
            let next = match job.and_then(|job| job.record.ended) {
                Some(ending) => ending.max(self.now + 1),
                None => {
                    self.run_policy(id);
                    self.now + DAY
                }
            };
            if self.policy_of(id).is_some() {
                self.lifecycle.due.insert((next, id));
            }
        }
    }

    /// A run that fails is a record in the history, never an error to the scheduler.
    fn run_policy(&mut self, id: ObjectId) {
        let Some((table, (object, policy, _))) = self.catalog.live(id).zip(self.policy_of(id))
        else {
            return;
        };
        let (entity, body) = (self.entity(table), policy.body.text().to_owned());
        let (table, path, days) =
            (self.catalog.path(table), self.catalog.path(object), policy.archive_days);
        let mut work = Work::default();
        let outcome = self.rows_to_remove(id, &mut work).and_then(|ids| self.remove(id, ids, days));
        let job = Job::refresh(work, self.data_scale());
        let placement =
            self.compute.run_serverless(Service::StorageLifecycle, entity, None, self.now, &job);
        let (started, ended) = (self.now, placement.end);
        self.lifecycle.record(PolicyRun { policy: path, body, table, started, ended, outcome });
        self.scheduler.eventful += 1;
    }

    fn rows_to_remove(&self, id: ObjectId, work: &mut Work) -> Result<BTreeSet<RowId>> {
        let lost = || Diagnostic::internal("a policy has lost its table's columns");
        let (object, policy, attachment) = self.policy_of(id).ok_or_else(lost)?;
        let context = match self.catalog.dynamic_table(id) {
            Some(dynamic) => dynamic.definition.context(self.now),
            None => Context::new(self.account_zone(), clock::to_utc(self.now), self.seed),
        };
        let (table, rows) = (self.catalog.table(id)?, self.stored(id)?.snapshot());
        let on = attachment.columns.iter().map(|name| table.position(name).ok_or_else(lost));
        let on = on.collect::<Result<Vec<_>>>()?;
        let arguments = |(id, row): (RowId, Row)| {
            let values = on.iter().zip(&policy.parameters).map(|(&column, parameter)| {
                cast(&row[column], table.columns[column].ty, parameter.ty, &context)
            });
            values.chain([Ok(integer(id.0))]).collect::<Result<Row>>()
        };
        let arguments = rows.rows().map(arguments).collect::<Result<_>>()?;
        let (matching, spent) = self.matching(object, policy, arguments, context)?;
        *work = Work {
            rows_read: spent.rows_read + rows.row_count(),
            rows_written: matching.rows.len() as u64,
            ..spent
        };
        Ok(matching
            .rows
            .iter()
            .filter_map(|row| Some(RowId(as_integer(&row[0])? as u64)))
            .collect())
    }

    fn remove(&mut self, id: ObjectId, ids: BTreeSet<RowId>, days: Option<i64>) -> Result<Removed> {
        let rows = ids.len() as u64;
        if rows > 0 {
            let batch = days.map(|_| self.only(id, &ids)).transpose()?;
            let time = self.now.max(self.stored(id)?.latest().stamp.time);
            let writes = Writes { delete: ids.into_iter().collect(), ..Writes::default() };
            self.write(id, writes, Stamp { time, statement: 0 })?;
            if let Some(rows) = batch {
                self.lifecycle.archived_bytes += rows.bytes();
                let archive = self.lifecycle.archives.entry(id).or_default();
                archive.push_back(Batch { archived: self.now, rows });
            }
            if self.catalog.dynamic_table(id).is_some()
                && let Some(attachment) = &mut self.catalog.table_mut(id)?.policy
            {
                attachment.last_removal = Some(self.now);
            }
        }
        Ok(days.map_or(Removed::Deleted(rows), |days| Removed::Archived {
            rows,
            expired_from_archive: self.lifecycle.expire(id, self.now - days * DAY),
        }))
    }

    /// The table with only the rows `ids`. Being a snapshot, it can follow the table's columns.
    fn only(&self, id: ObjectId, ids: &BTreeSet<RowId>) -> Result<Snapshot> {
        let stored = self.catalog.table(id)?.stored;
        let all = self.stored(id)?.snapshot().rows().map(|(id, _)| id);
        let delete = all.filter(|id| !ids.contains(id)).collect();
        let mut uncommitted = self.storage.begin();
        uncommitted.apply(stored, Writes { delete, ..Writes::default() })?;
        uncommitted.snapshot(stored).cloned()
    }

    /// The rows for CREATE TABLE .. FROM ARCHIVE OF, in today's columns. `sql` selects from `source`.
    pub fn retrieve(
        &self,
        source: &ObjectName,
        sql: &Parsed<sqlparser::ast::Query>,
    ) -> Result<Rows> {
        let object = self.require_named(ObjectKind::Table, source)?;
        self.actor().check(object, OWNERSHIP).map_err(|error| error.at(source.span()))?;
        let (table, today) = (self.catalog.table(object.id)?, self.stored(object.id)?.snapshot());
        let tier = table.archive_tier.ok_or_else(|| {
            Diagnostic::compilation(format_args!(
                "{} has no archive: it has never had a policy with an ARCHIVE_TIER.",
                object.name
            ))
            .at(source.span())
        })?;
        if tier == Tier::Cold {
            let message = "On Snowflake, rows can take up to 48 hours to come back from the COLD \
                           tier. Lagline does not make you wait.";
            self.notify(Notice::new("cold_retrieval", message).at(source.span()));
        }
        let mut rows = vec![];
        for batch in self.lifecycle.archives.get(&object.id).into_iter().flatten() {
            rows.extend(batch.rows.with_columns_of(today).rows().map(|(_, row)| row));
        }
        let rows_read = rows.len() as u64;
        let archive = Rc::new(Rows { columns: table.query_columns(), rows });
        let scope = Scope::over(self, archive, Scope::of_session(self).context().clone());
        let (rows, work) = Query::bind(sql, &scope, &self.namespace())?.run(&scope)?;
        self.count_work(Work { rows_read, rows_written: rows.rows.len() as u64, ..work });
        Ok(rows)
    }
}
