//! The system views and table functions through which SQL looks at the account.
//!
//! Each is computed when a query names it, with Snowflake's columns in Snowflake's order.

mod arguments;
mod ddl;
mod graph_history;
mod information_schema;
mod lag;
mod policy_history;
mod query_history;
mod refresh_history;
mod storage;
mod task_history;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::Context;
use lagline_query::{Argument, Namespace, Rows};
use lagline_syntax::Name;

pub use self::{
    arguments::Arguments,
    ddl::get_ddl,
    query_history::{Execution, QueryLog},
    refresh_history::action_name,
};
use crate::{
    account::Account,
    catalog::{Object, Shelf, missing},
    clock::{DAY, Millis},
    objects::stage::history as loads,
};

pub const INFORMATION_SCHEMA: &str = "INFORMATION_SCHEMA";
/// How far back the table functions see.
const WEEK: Millis = 7 * DAY;

/// `None` if `name` is not in a system schema.
pub fn view(account: &Account, name: &Name, namespace: &Namespace) -> Result<Option<Rows>> {
    let parts: Vec<_> = name.parts.iter().map(String::as_str).collect();
    if let ["SNOWFLAKE", _, _] = parts[..] {
        account.actor().check_imports("SNOWFLAKE")?;
    }
    let rows = match parts[..] {
        ["SNOWFLAKE", "ACCOUNT_USAGE", "COPY_HISTORY"] => Some(loads::copy_history_view(account)),
        ["SNOWFLAKE", "ACCOUNT_USAGE", "LOAD_HISTORY"] => Some(loads::load_history(account, None)),
        ["SNOWFLAKE", "ACCOUNT_USAGE", "DYNAMIC_TABLE_REFRESH_HISTORY"] => {
            Some(refresh_history::view(account))
        }
        ["SNOWFLAKE", "ACCOUNT_USAGE", "QUERY_HISTORY"] => Some(query_history::view(account)),
        ["SNOWFLAKE", "ACCOUNT_USAGE", "TABLE_STORAGE_METRICS"] => {
            Some(account.table_storage_metrics())
        }
        ["SNOWFLAKE", "ACCOUNT_USAGE", "STORAGE_USAGE"] => Some(
            account.stored_bytes.storage_usage(account.start, account.now, account.data_scale()),
        ),
        ["SNOWFLAKE", "ACCOUNT_USAGE", view] => account.compute.view(view, account.now),
        ["SNOWFLAKE", _, _] => None,
        [INFORMATION_SCHEMA, view] => information_schema::view(
            account,
            database(account, namespace.database.as_deref())?,
            view,
        ),
        [first, INFORMATION_SCHEMA, view] => {
            information_schema::view(account, database(account, Some(first))?, view)
        }
        _ => return Ok(None),
    };
    rows.map(Some).ok_or_else(|| Diagnostic::not_simulated(format_args!("the view {name}")))
}

/// `None` if `name` is not in INFORMATION_SCHEMA.
pub fn function(
    account: &Account,
    name: &Name,
    arguments: &[Argument],
    context: &Context,
) -> Result<Option<Rows>> {
    let parts: Vec<_> = name.parts.iter().map(String::as_str).collect();
    let function = match parts[..] {
        [INFORMATION_SCHEMA, function] | ["SNOWFLAKE", INFORMATION_SCHEMA, function] => function,
        [first, INFORMATION_SCHEMA, function] => {
            database(account, Some(first)).map(|_| function)?
        }
        _ => return Ok(None),
    };
    let arguments = Arguments { function, given: arguments, context };
    match function {
        "DYNAMIC_TABLE_REFRESH_HISTORY" => refresh_history::function(account, &arguments),
        "DYNAMIC_TABLE_GRAPH_HISTORY" => graph_history::function(account, &arguments),
        "QUERY_HISTORY" => query_history::function(account, &arguments),
        "COPY_HISTORY" => loads::copy_history_function(account, &arguments),
        "STORAGE_LIFECYCLE_POLICY_HISTORY" => policy_history::function(account, &arguments),
        "TASK_HISTORY" => task_history::tasks(account, &arguments),
        "ALERT_HISTORY" => task_history::alerts(account, &arguments),
        "DYNAMIC_TABLES" => lag::function(account, &arguments),
        _ => Err(Diagnostic::not_simulated(format_args!("the table function {name}"))),
    }
    .map(Some)
}

fn database<'a>(account: &'a Account, name: Option<&str>) -> Result<&'a Object> {
    let name =
        name.ok_or_else(|| Diagnostic::rejected("This session does not have a current database."))?;
    account.catalog.child(None, Shelf::Container, name).ok_or_else(|| missing("Database", name))
}
