//! What each statement does, up to the point where it would have to wait.

pub mod clone;
pub mod comment;
pub mod create;
pub mod data;
pub mod explain_changes;
pub mod lifecycle;
pub mod log;
pub mod omissions;
pub mod parameters;
pub mod session;
pub mod set_up;
pub mod settings;
pub mod show;
pub mod stand_in;

use lagline_catalog::ObjectId;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Dml, Query, Rows};
use lagline_state::{
    Effects, StatementContext, Viewer,
    transaction::{begin_transaction, commit_open_transaction},
};
use lagline_syntax::{
    Parsed,
    ast::{Definition, Statement},
};
use lagline_views::Millis;

use self::explain_changes::explain_changes;
use crate::{
    access::{
        authorize::{authorize, without_secondary_roles},
        grant::run_access_statement,
        principal::use_role,
    },
    executed::{Executed, RefreshRequest},
    objects::{
        dynamic_table::manual::{check_refreshed, refresh_manually, report_refresh},
        integration::send_message,
        stage::statements::run_file_command,
        task::{alter::resume_graph, execute::execute_task},
    },
    queries::run_query,
    report,
    scope::Scope,
    statement::{
        comment::set_comment,
        create::{create_object, finish_creation},
        data::{modify, truncate},
        lifecycle::{alter_object, drop_object, undrop_object},
        parameters::{alter_account, alter_session},
        session::{set_variables, unset_variables, use_object},
        show::{describe, show_statement},
    },
};

/// Does a statement's work, as far as it can be done without waiting. It has been authorized.
pub fn execute(cx: &mut StatementContext, statement: &Parsed<Statement>) -> Result<Executed> {
    let rows = match &*statement.ast {
        Statement::Query(query) => run_query(cx.viewer(), cx.effects, query),
        Statement::Files(command) => run_file_command(cx, command),
        Statement::Dml(dml) => modify(cx, dml),
        Statement::Truncate { table, if_exists } => truncate(cx, table, *if_exists),
        Statement::Create(create) => {
            return without_secondary_roles(cx, create, |cx| create_object(cx, create, statement));
        }
        Statement::Alter(alter) => alter_object(cx, alter, statement),
        Statement::Refresh { tables, if_exists, copy_session } => {
            return refresh_manually(cx, tables, *if_exists, *copy_session);
        }
        Statement::AlterSession(settings) => alter_session(cx, settings),
        Statement::AlterAccount(settings) => alter_account(cx, settings),
        Statement::Drop { object, if_exists, restrict } => {
            drop_object(cx, object, *if_exists, *restrict)
        }
        Statement::Undrop(object) => undrop_object(cx, object),
        Statement::Use { kind, name } => use_object(cx, *kind, name),
        Statement::UseRole(name) => use_role(cx, name),
        Statement::Access(access) => run_access_statement(cx, access),
        Statement::Show(show) => show_statement(cx.viewer(), show),
        Statement::Describe(object) => describe(cx.viewer(), cx.effects, object),
        Statement::Comment { object, column, if_exists, text } => {
            set_comment(cx, object, column.as_ref(), *if_exists, text)
        }
        Statement::Set { names, values } => {
            set_variables(cx, names, &run_query(cx.viewer(), cx.effects, values)?)
        }
        Statement::Unset(names) => unset_variables(cx, names),
        Statement::Begin => {
            begin_transaction(cx);
            Ok(report::executed())
        }
        Statement::Commit => commit_open_transaction(cx).map(|()| report::executed()),
        Statement::Rollback => {
            cx.session.transaction = None;
            Ok(report::executed())
        }
        Statement::Call { procedure, query }
            if matches!(
                procedure.last(),
                "SYSTEM$SEND_EMAIL" | "SYSTEM$SEND_SNOWFLAKE_NOTIFICATION"
            ) =>
        {
            send_message(cx.viewer(), cx.effects, procedure, query)
        }
        Statement::Call { procedure, query } if procedure.last().starts_with("SYSTEM$") => {
            let mut rows = run_query(cx.viewer(), cx.effects, query)?;
            rows.columns.iter_mut().for_each(|column| column.name = procedure.last().into());
            Ok(rows)
        }
        Statement::Call { .. } | Statement::Script(_) => {
            Err(Diagnostic::not_simulated("a block or procedure here").at(statement.span))
        }
        Statement::Ignored(_) => Ok(report::executed()),
        Statement::Execute(execute) => return execute_task(cx, execute),
        Statement::Explain(explained) => explain(cx.viewer(), cx.effects, explained),
        Statement::ExplainChanges(explained) => explain_changes(cx.viewer(), explained),
    };
    let rows = rows?;
    if !matches!(*statement.ast, Statement::Query(_)) {
        cx.state.budget().spend(rows.work_to_report())?;
    }
    Ok(Executed::Done(rows))
}

fn explain(viewer: Viewer, effects: &Effects, statement: &Parsed<Statement>) -> Result<Rows> {
    let (scope, namespace) = (Scope::recording(viewer, effects), viewer.namespace());
    let query = match &*statement.ast {
        Statement::Dml(dml) => return Dml::bind(dml, &scope, &namespace)?.explain(&scope),
        Statement::Query(query) => Some(query),
        Statement::Create(create) => match &create.definition {
            Definition::TableAs { query, .. } => Some(query),
            _ => None,
        },
        _ => None,
    };
    let unknown = || Diagnostic::not_simulated("EXPLAIN of this statement").at(statement.span);
    Query::bind(query.ok_or_else(unknown)?, &scope, &namespace)?.explain(&scope)
}

/// Makes the changes that the statement's effects have held back.
pub fn apply_effects(cx: &mut StatementContext) -> Result<()> {
    let changes = cx.effects.take_changes();
    cx.state.counters.advance(changes.draws);
    cx.state.outbox.append(changes.messages);
    for (stream, offset) in changes.renewed_streams {
        cx.state.offsets.set(stream, offset);
    }
    if let Some((task, value)) = cx.session.task.as_mut().zip(changes.return_value) {
        task.return_value = value;
    }
    changes.graphs_to_resume.into_iter().try_for_each(|top| resume_graph(cx, top))
}

/// The rest of a statement that has asked for a refresh, once that has ended.
pub fn finish_refresh(
    cx: &mut StatementContext,
    statement: &Statement,
    request: &RefreshRequest,
    data_timestamp: Millis,
) -> Result<Rows> {
    match request {
        RefreshRequest::Manual { tables, .. } => report_refresh(cx.state, tables, data_timestamp),
        &RefreshRequest::First(id) => {
            check_refreshed(cx.state, id, data_timestamp, None)?;
            // Grants may have changed while it waited.
            authorize(cx.viewer(), statement)?;
            finish_unrefreshed(cx, statement, id)
        }
    }
}

/// The rest of CREATE DYNAMIC TABLE, whether or not the table has had its first refresh.
pub fn finish_unrefreshed(
    cx: &mut StatementContext,
    statement: &Statement,
    id: ObjectId,
) -> Result<Rows> {
    let Statement::Create(create) = statement else {
        return Err(Diagnostic::internal("only CREATE asks for a first refresh"));
    };
    without_secondary_roles(cx, create, |cx| finish_creation(cx, id, create))
}
