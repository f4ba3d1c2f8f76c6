//! EXPLAIN CHANGES: what the next refresh would do after a statement.
//!
//! The statement really runs, in a fork of the account, so the prediction cannot drift from the
//! rules.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::{
    Parsed,
    ast::{ObjectKind, Statement},
};
use lagline_views::{RefreshAction, RefreshTrigger};

use crate::{
    account::Account,
    catalog::{ObjectId, Path},
    monitoring::action_name,
    result::{Json, Report},
};

struct Change {
    operation: &'static str,
    path: Path,
    effect: Option<Json>,
}

impl Account {
    pub fn explain_changes(&self, statement: &Parsed<Statement>) -> Result<Rows> {
        let mut fork = Self { is_trial: true, ..self.fork() };
        fork.commit_open_transaction()?;
        let changes = fork.try_out(statement)?;
        Ok(Report::of(&changes)
            .column("operation", |change| change.operation)
            .constant("domain", "DYNAMIC_TABLE")
            .column("name", |Change { path, .. }| {
                [&path.database, &path.schema, &path.name]
                    .map(|part| format!("\"{}\"", part.replace('"', "\"\"")))
                    .join(".")
            })
            .column("changes", |_| Vec::<Json>::new())
            .column("effects", |change| {
                let effect = |properties| {
                    Json::default()
                        .with("effect_type", "DYNAMIC_TABLE_REFRESH")
                        .with("properties", properties)
                };
                change.effect.clone().into_iter().map(effect).collect::<Vec<_>>()
            })
            .finish())
    }

    fn try_out(&mut self, statement: &Parsed<Statement>) -> Result<Vec<Change>> {
        let is_dynamic = |kind| kind == ObjectKind::DynamicTable;
        let (operation, ids) = match &*statement.ast {
            Statement::Refresh { tables, if_exists, .. } => (
                "ALTER",
                self.named_for_refresh(tables, *if_exists)?.iter().map(|&(id, _)| id).collect(),
            ),
            Statement::Alter(alter) if is_dynamic(alter.object.kind) => {
                let id = self.find(&alter.object, alter.if_exists)?.map(|object| object.id);
                self.execute(statement)?;
                ("ALTER", Vec::from_iter(id))
            }
            Statement::Create(create) if is_dynamic(create.kind) => {
                let old =
                    self.require_named(create.kind, &create.name).ok().map(|object| object.id);
                self.execute(statement)?;
                let id = self.require_named(create.kind, &create.name)?.id;
                (if old == Some(id) { "ALTER" } else { "CREATE" }, vec![id])
            }
            Statement::Drop { object, if_exists, .. } if is_dynamic(object.kind) => {
                let dropped =
                    self.find(object, *if_exists)?.map(|object| self.catalog.path(object));
                return Ok(Vec::from_iter(dropped.map(|path| Change {
                    operation: "DROP",
                    path,
                    effect: None,
                })));
            }
            _ => {
                let what = "EXPLAIN CHANGES of anything but CREATE, ALTER or DROP DYNAMIC TABLE";
                return Err(Diagnostic::not_simulated(what).at(statement.span));
            }
        };
        let predict = |id| {
            let effect = Some(self.clone().predict(id)?);
            Ok(Change { operation, path: self.catalog.path(self.catalog.object(id)?), effect })
        };
        ids.into_iter().map(predict).collect()
    }

    fn predict(mut self, id: ObjectId) -> Result<Json> {
        let table = self.catalog.dynamic(id)?;
        let is_first = self.data_timestamp(id).is_none();
        let mode = Json::default().with("refresh_mode", table.mode.name()).with(
            "refresh_mode_reason",
            table.mode_reason.as_ref().map(|obstacle| obstacle.reason.as_str()),
        );
        let data_timestamp = self.refresh_now(&[id], RefreshTrigger::Manual)?;
        let record = match self.check_refreshed(id, data_timestamp, None) {
            Ok(record) => record,
            Err(error) => {
                return Ok(mode
                    .with("effective_refresh_action", "FAILURE")
                    .with("effective_refresh_action_is_incremental", false)
                    .with("is_expect_failure", true)
                    .with("expect_failure_reason", error.to_string()));
            }
        };
        let is_incremental = !is_first
            && !matches!(record.action, RefreshAction::Full | RefreshAction::Reinitialize);
        let reason = record.reason().filter(|_| record.action == RefreshAction::Reinitialize);
        Ok(mode
            .with(
                "effective_refresh_action",
                if is_first { "CREATE" } else { action_name(record.action) },
            )
            .with("effective_refresh_action_reason", reason)
            .with("effective_refresh_action_is_incremental", is_incremental)
            .with("is_expect_failure", false))
    }
}
