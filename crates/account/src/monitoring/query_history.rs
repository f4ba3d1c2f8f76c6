//! QUERY_HISTORY: the session's statements, and the refreshes that used a warehouse.

use std::rc::Rc;

use imbl::{OrdMap, Vector};
use lagline_compute::{COMPILATION, Placement};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Rows, Work};
use lagline_syntax::ast::{Create, Definition, Statement};
use lagline_value::Fingerprint;

use crate::{
    access::Caller,
    account::Account,
    clock::{DAY, Millis},
    monitoring::{WEEK, arguments::Arguments},
    refresh::history::{self, Record},
    result::{Instant, Report},
    session::QueryId,
    sort,
};

const ROWS_KEPT: usize = 100_000;
/// The log's texts may hold this fraction of the memory limit, beside it. A task repeats its own.
const TEXTS_SHARE: u64 = 32;
/// Where Snowflake cuts QUERY_TEXT short.
const TEXT_KEPT: usize = 100_000;

/// What a statement or refresh did on a warehouse.
#[derive(Debug, Clone, Copy)]
pub struct Execution {
    pub work: Work,
    pub placement: Placement,
}

#[derive(Debug, Clone)]
struct Entry {
    id: QueryId,
    text: String,
    kind: String,
    database: Option<String>,
    schema: Option<String>,
    caller: Caller,
    warehouse: Option<String>,
    started: Millis,
    ended: Millis,
    execution: Option<Execution>,
    error: Option<Diagnostic>,
}

/// The latest statements, oldest first.
#[derive(Debug, Clone, Default)]
pub struct QueryLog {
    entries: Vector<Rc<Entry>>,
    bytes: u64,
    /// The user's own statements, counted by text, so that they outlast their entries.
    successes: OrdMap<Fingerprint, usize>,
}

impl Entry {
    fn bytes(&self) -> u64 {
        (self.text.len() + self.error.as_ref().map_or(0, |error| error.message.len())) as u64
    }
}

impl QueryLog {
    /// How often the user has run `text` without failing.
    pub fn successes(&self, text: &str) -> usize {
        self.successes.get(&fingerprint(text)).copied().unwrap_or(0)
    }
}

fn fingerprint(text: &str) -> Fingerprint {
    Fingerprint::default().bytes(text.as_bytes())
}

impl Account {
    /// Logs the statement that has just ended. `ast` is `None` if it could not be parsed.
    pub fn log_statement(
        &mut self,
        text: &str,
        ast: Option<&Statement>,
        started: Millis,
        error: Option<&Diagnostic>,
    ) {
        let Some(id) = self.session.past.id(-1) else { return };
        let namespace = self.namespace();
        let entry = Entry {
            id,
            text: text.chars().take(TEXT_KEPT).collect(),
            kind: query_type(text, ast),
            database: namespace.database,
            schema: namespace.schema,
            caller: self.caller(&self.session.identity),
            warehouse: self.current(self.session.warehouse),
            started,
            ended: self.now,
            execution: self.session.execution.take(),
            error: error.cloned(),
        };
        let (log, budget) = (&mut self.session.log, self.limits.memory_bytes / TEXTS_SHARE);
        if error.is_none() && self.session.task.is_none() {
            *log.successes.entry(fingerprint(text)).or_default() += 1;
        }
        log.bytes += entry.bytes();
        while (log.entries.len() >= ROWS_KEPT || log.bytes > budget)
            && let Some(oldest) = log.entries.pop_front()
        {
            log.bytes -= oldest.bytes();
        }
        log.entries.push_back(Rc::new(entry));
    }
}

fn query_type(text: &str, ast: Option<&Statement>) -> String {
    match ast {
        None => "UNKNOWN".into(),
        Some(Statement::Query(_)) => "SELECT".into(),
        Some(Statement::Create(create)) => match &**create {
            Create { definition: Definition::TableAs { .. }, .. } => {
                "CREATE_TABLE_AS_SELECT".into()
            }
            Create { kind, .. } => format!("CREATE {kind}").replace(' ', "_"),
        },
        Some(_) => {
            text.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_uppercase()
        }
    }
}

pub fn view(account: &Account) -> Rows {
    report(&entries(account, account.now - 365 * DAY, account.now, ROWS_KEPT), "FAIL")
}

pub fn function(account: &Account, arguments: &Arguments) -> Result<Rows> {
    arguments.allow(&["END_TIME_RANGE_START", "END_TIME_RANGE_END", "RESULT_LIMIT"])?;
    let start = arguments.time("END_TIME_RANGE_START")?.unwrap_or(0).max(account.now - WEEK);
    let end = arguments.time("END_TIME_RANGE_END")?.unwrap_or(account.now);
    Ok(report(&entries(account, start, end, arguments.result_limit()?), "FAILED_WITH_ERROR"))
}

/// The latest that ended from `start` to `end`, newest first.
fn entries(account: &Account, start: Millis, end: Millis, limit: usize) -> Vec<Rc<Entry>> {
    let is_within = move |time| (start..=end).contains(&time);
    let streams = account.scheduler.tracks.values().map(|track| {
        let ran = track.history.eventful().filter(|record| record.warehouse().is_some());
        ran.filter(move |record| is_within(record.recorded())).cloned()
    });
    let refreshes = history::latest(streams, limit, Record::recorded);
    let statements =
        account.session.log.entries.iter().rev().filter(|entry| is_within(entry.ended));
    let mut entries: Vec<_> = statements.take(limit).cloned().collect();
    entries.extend(refreshes.iter().map(|record| Rc::new(refresh_entry(record))));
    sort::by_key(&mut entries, |entry| std::cmp::Reverse(entry.ended));
    entries.truncate(limit);
    entries
}

fn refresh_entry(record: &Record) -> Entry {
    let path = &record.revision.path;
    Entry {
        id: QueryId::Refresh { table: record.revision.id, data_timestamp: record.data_timestamp },
        text: format!("ALTER DYNAMIC TABLE {path} REFRESH"),
        kind: "REFRESH_DYNAMIC_TABLE_AT_REFRESH_VERSION".into(),
        database: Some(path.database.to_string()),
        schema: Some(path.schema.to_string()),
        caller: record.detail.as_ref().map(|detail| detail.caller.clone()).unwrap_or_default(),
        warehouse: record.warehouse().map(String::from),
        started: record.started.unwrap_or(record.data_timestamp),
        ended: record.recorded(),
        execution: record.execution(),
        error: record.error().cloned(),
    }
}

fn report(entries: &[Rc<Entry>], failed: &str) -> Rows {
    let placement = |entry: &Entry| Some(entry.execution?.placement);
    let work = |entry: &Entry| entry.execution.map(|execution| execution.work).unwrap_or_default();
    let queued = |entry: &Entry| placement(entry).map_or(0, |placement| placement.queued);
    let active = |entry: &Entry| entry.ended - entry.started - queued(entry);
    let compilation = |entry: &Entry| match entry.id {
        QueryId::Refresh { .. } => active(entry).min(COMPILATION),
        QueryId::Statement(_) => 0,
    };
    Report::of(entries)
        .column("QUERY_ID", |e| e.id.to_string())
        .column("QUERY_TEXT", |e| &*e.text)
        .column("DATABASE_NAME", |e| e.database.as_deref())
        .column("SCHEMA_NAME", |e| e.schema.as_deref())
        .column("QUERY_TYPE", |e| &*e.kind)
        .column("USER_NAME", |e| &*e.caller.user)
        .column("ROLE_NAME", |e| &*e.caller.role)
        .column("WAREHOUSE_NAME", |e| e.warehouse.as_deref())
        .column("WAREHOUSE_SIZE", |e| Some(placement(e)?.size))
        .column("CLUSTER_NUMBER", |e| placement(e)?.cluster.map(u64::from))
        .column("EXECUTION_STATUS", |e| if e.error.is_some() { failed } else { "SUCCESS" })
        .column("ERROR_CODE", |e| e.error.as_ref()?.code)
        .column("ERROR_MESSAGE", |e| Some(e.error.as_ref()?.message.as_str()))
        .column("START_TIME", |e| Instant(e.started))
        .column("END_TIME", |e| Instant(e.ended))
        .column("TOTAL_ELAPSED_TIME", |e| e.ended - e.started)
        .column("PARTITIONS_SCANNED", |e| work(e).partitions_read)
        .column("COMPILATION_TIME", |e| compilation(e))
        .column("EXECUTION_TIME", |e| active(e) - compilation(e))
        .column("QUEUED_OVERLOAD_TIME", |e| queued(e))
        .column("ROWS_READ", |e| work(e).rows_read)
        .not_portable(None)
        .column("AGENT_TYPE", |entry| entry.caller.is_agent.then_some("EXTERNAL_AGENT"))
        .finish()
}
