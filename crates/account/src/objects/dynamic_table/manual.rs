//! ALTER DYNAMIC TABLE .. REFRESH, and how a refresh that a statement waited for becomes its error.

use lagline_diagnostic::{Diagnostic, Kind, Notice, Result, Span};
use lagline_query::Rows;
use lagline_syntax::ast::{ObjectKind, ObjectName};
use lagline_views::{RefreshState, RefreshTrigger};

use crate::{
    account::Account,
    catalog::ObjectId,
    clock::Millis,
    refresh::{graph, history::Record},
    result::{self, Instant, Report},
    statement::lifecycle::named,
};

impl Account {
    /// The tables that a REFRESH names, each with the place of its name.
    pub(super) fn named_for_refresh(
        &self,
        names: &[ObjectName],
        if_exists: bool,
    ) -> Result<Vec<(ObjectId, Span)>> {
        let mut tables: Vec<(ObjectId, Span)> = vec![];
        for name in names {
            let named = named(ObjectKind::DynamicTable, name);
            let Some(object) = self.find(&named, if_exists)? else { continue };
            if tables.iter().any(|&(id, _)| id == object.id) {
                let message = format!("Duplicate Dynamic Table '{}' in the list.", object.name);
                return Err(Diagnostic::compilation(message).code("002008").at(name.span()));
            }
            tables.push((object.id, name.span()));
        }
        Ok(tables)
    }

    pub fn refresh_manually(
        &mut self,
        names: &[ObjectName],
        if_exists: bool,
        copy_session: bool,
    ) -> Result<Rows> {
        if self.session.transaction.is_some() {
            let message =
                "Refreshing a dynamic table is not supported inside a multi-statement transaction.";
            return Err(Diagnostic::rejected(message)
                .code("002743")
                .help("COMMIT or ROLLBACK first."));
        }
        let tables = self.named_for_refresh(names, if_exists)?;
        if tables.is_empty() {
            return Ok(result::executed());
        }
        if copy_session {
            let message = "COPY SESSION passes on only the user here: the refresh uses the table's \
                           own warehouse and time zone.";
            self.notify(Notice::new("no_effect", message));
        }
        if let Some(task) = self.session.task.as_mut().filter(|_| !copy_session) {
            // The run queues the refresh and sleeps through it, so the clock is not moved from here.
            task.refreshing = Some(tables);
            return Ok(result::executed());
        }
        let ids: Vec<_> = tables.iter().map(|&(id, _)| id).collect();
        let refresh = |account: &mut Self| account.refresh_now(&ids, RefreshTrigger::Manual);
        let data_timestamp = self.lending_user(if copy_session { &ids } else { &[] }, refresh)?;
        self.report_refresh(&tables, data_timestamp)
    }

    /// The result of a manual refresh that has ended.
    pub fn report_refresh(
        &self,
        tables: &[(ObjectId, Span)],
        data_timestamp: Millis,
    ) -> Result<Rows> {
        let checked =
            tables.iter().map(|&(id, span)| self.check_refreshed(id, data_timestamp, Some(span)));
        let records = checked.collect::<Result<Vec<_>>>()?;

        let statistics = |record: &Record| match record.statistics() {
            _ if record.is_idle() => "No new data".to_owned(),
            s => format!(
                r#"{{"insertedRows":{},"copiedRows":{},"deletedRows":{}}}"#,
                s.inserted, s.copied, s.deleted
            ),
        };
        let cascade = |record: &Record| {
            graph::with_upstream(&self.catalog, [record.revision.id]).len() as u64
        };
        Ok(Report::of(&records)
            .column("dt_name", |record| record.revision.path.to_string())
            .column("statistics", statistics)
            .column(
                "refreshed_dt_count",
                |record| if record.is_idle() { 0 } else { cascade(record) },
            )
            .column("data_timestamp", |record| Instant(record.data_timestamp))
            .finish())
    }

    /// The record of a refresh that has ended, or its failure as an error. That points at
    /// `mention`, if the running statement is not the table's definition.
    pub(super) fn check_refreshed(
        &self,
        id: ObjectId,
        data_timestamp: Millis,
        mention: Option<Span>,
    ) -> Result<Record> {
        let find = |id| self.scheduler.track(id)?.history.find(data_timestamp);
        let record = find(id).ok_or_else(|| Diagnostic::internal("a refresh left no record"))?;
        if record.state == RefreshState::Succeeded {
            return Ok(record);
        }
        if let Some(error) = record.error() {
            return Err(mention.into_iter().fold(error.clone(), Diagnostic::relocated));
        }
        let upstream = graph::with_upstream(&self.catalog, [id]);
        let cause = upstream
            .iter()
            .filter_map(|node| find(node.id))
            .find(|record| record.error().is_some());
        let error = match cause
            .as_ref()
            .and_then(|cause| Some((&cause.revision.path, cause.error()?)))
        {
            Some((_, error)) if error.kind != Kind::Rejected => {
                error.clone().relocated(Span::default())
            }
            Some((path, error)) => Diagnostic::rejected(format!(
                "The upstream dynamic table {path} failed to refresh: {error}"
            ))
            .code("002753"),
            None => Diagnostic::rejected(record.message().unwrap_or("The refresh was cancelled.")),
        };
        Err(mention.into_iter().fold(error, Diagnostic::relocated))
    }
}
