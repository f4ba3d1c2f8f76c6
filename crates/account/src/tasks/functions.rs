//! The functions through which SQL controls tasks, and a run learns about itself.

use std::{cell::RefCell, rc::Rc};

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_functions::Context;
use lagline_query::{Column, Datum, Namespace, Returns, UserFunction};
use lagline_syntax::{FunctionBody, Name, ast::ObjectKind, parse_expr, parse_name};
use lagline_value::{Type, Value, Zoning};

use crate::{
    account::Account,
    catalog::{ObjectId, Path},
    clock::Millis,
    tasks::Record,
    travel::converted,
};

/// What the session of a task or alert has that the user's lacks.
#[derive(Debug, Clone, Default)]
pub struct TaskContext {
    path: Path,
    /// Of an alert: when it was scheduled, and when it last was and then ran without error.
    times: [Option<Millis>; 2],
    predecessors: Vec<(Rc<str>, Option<String>)>,
    pub(super) return_value: RefCell<Option<String>>,
    /// The tables that the running statement has asked to refresh.
    pub refreshing: Option<Vec<(ObjectId, Span)>>,
}

impl TaskContext {
    pub(super) fn new(
        record: &Record,
        last_success: Option<Millis>,
        predecessors: Vec<(Rc<str>, Option<String>)>,
    ) -> Self {
        let task = &record.member.task;
        let times = [Some(record.scheduled), last_success.or(task.committed)];
        let times = times.map(|time| time.filter(|_| task.is_alert()));
        Self { path: record.member.path.clone(), times, predecessors, ..Self::default() }
    }

    fn predecessor_value(&self, name: Option<String>) -> Result<Option<String>> {
        let name = name.map(|text| parse_name(&text, Span::default())).transpose();
        let found =
            match (name.map_err(|error| error.relocated(Span::default()))?, &self.predecessors[..])
            {
                (None, [only]) => Some(only),
                (None, _) => None,
                (Some(name), all) => all.iter().find(|(other, _)| **other == *name.last()),
            };
        let message =
            "SYSTEM$GET_PREDECESSOR_RETURN_VALUE must name one of the task's predecessors.";
        found.map(|(_, value)| value.clone()).ok_or_else(|| Diagnostic::rejected(message))
    }
}

impl Account {
    /// Answers one of the context functions that concern tasks.
    pub fn task_function(
        &self,
        name: &str,
        arguments: &[Datum],
        context: &Context,
    ) -> Result<Option<String>> {
        let wrong_count =
            || Diagnostic::compilation(format_args!("wrong number of arguments for {name}"));
        let text = match arguments {
            [] => None,
            [only] => match converted(only, Type::TEXT, context)? {
                Value::Str(text) => Some(text),
                _ => None,
            },
            _ => return Err(wrong_count()),
        };
        if name == "SYSTEM$TASK_DEPENDENTS_ENABLE" {
            let found = self.lookup_text(ObjectKind::Task, &text.ok_or_else(wrong_count)?);
            let top = found.map_err(|error| Diagnostic::rejected(&error.message))?;
            self.session.graphs_to_resume.borrow_mut().push(top.id);
            return Ok(Some("Statement executed successfully.".into()));
        }
        let Some(task) = &self.session.task else {
            return Err(Diagnostic::rejected(format!(
                "Function {name} must be called from within a task."
            )));
        };
        match name {
            "SYSTEM$GET_PREDECESSOR_RETURN_VALUE" => task.predecessor_value(text),
            "SYSTEM$SET_RETURN_VALUE" => {
                task.return_value.replace(text.clone());
                Ok(text)
            }
            _ => Ok(Some(task.path.to_string())),
        }
    }
}

/// One of the functions in the SNOWFLAKE database that alerts and notifications use.
pub fn library_function(account: &Account, name: &Name) -> Option<UserFunction> {
    let [database, schema, function] = &name.parts[..] else { return None };
    let text = |body: String| (vec![Column::new("VALUE", Type::TEXT)], Type::TEXT, body);
    let message = |kind: &str| text(format!("TO_JSON(OBJECT_CONSTRUCT('{kind}', value))"));
    let time = |which: usize| {
        let time = account.session.task.as_ref().and_then(|task| task.times[which]);
        let time =
            time.map_or("CURRENT_TIMESTAMP()".into(), |t| format!("TO_TIMESTAMP_LTZ({t}, 3)"));
        (vec![], Type::Timestamp { zoning: Zoning::Ltz, precision: 9 }, time)
    };
    let (parameters, returns, body) = match [database, schema, function].map(String::as_str) {
        ["SNOWFLAKE", "NOTIFICATION", "TEXT_PLAIN"] => message("text/plain"),
        ["SNOWFLAKE", "NOTIFICATION", "TEXT_HTML"] => message("text/html"),
        ["SNOWFLAKE", "NOTIFICATION", "APPLICATION_JSON"] => message("application/json"),
        ["SNOWFLAKE", "NOTIFICATION", "INTEGRATION"] => {
            text("TO_JSON(OBJECT_CONSTRUCT(value, OBJECT_CONSTRUCT()))".into())
        }
        ["SNOWFLAKE", "NOTIFICATION", "SANITIZE_WEBHOOK_CONTENT"] => {
            text("REPLACE(value, 'SNOWFLAKE_WEBHOOK_SECRET', 'REDACTED')".into())
        }
        ["SNOWFLAKE", "ALERT", "SCHEDULED_TIME"] => time(0),
        ["SNOWFLAKE", "ALERT", "LAST_SUCCESSFUL_SCHEDULED_TIME"] => time(1),
        _ => return None,
    };
    Some(UserFunction {
        id: 0,
        volatile: false,
        namespace: Namespace::default(),
        name: function.clone(),
        parameters,
        returns: Returns::Scalar(returns),
        body: FunctionBody::Expr(parse_expr(&body).ok()?),
    })
}
