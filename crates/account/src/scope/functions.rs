//! The functions whose answer is the account's to give, such as CURRENT_ROLE and RESULT_SCAN.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Argument, Datum, Rows, Runtime};
use lagline_syntax::Name;
use lagline_value::{Type, Value, as_integer};

use crate::{
    access::Identity,
    clock::{self, Millis},
    monitoring,
    scope::Scope,
    session::{QueryId, SESSION_ID},
    travel::converted,
};

impl Scope<'_> {
    pub(super) fn rows_of_function(
        &self,
        name: &Name,
        arguments: &[Argument],
    ) -> Result<Option<Rc<Rows>>> {
        let rows = if name.parts == ["RESULT_SCAN"] {
            self.refuse_in_definition(name)?;
            if let Some(extra) = arguments.get(1) {
                return Err(
                    Diagnostic::compilation("RESULT_SCAN takes one query id.").at(extra.span)
                );
            }
            let id = self.past_query(arguments.first().map(|argument| &argument.datum))?;
            let id = id.ok_or_else(|| Diagnostic::rejected("Statement NULL not found"))?;
            Some(self.account.session.past.result(id, self.account.now)?)
        } else {
            monitoring::function(self.account, name, arguments, self.context())?.map(Rc::new)
        };
        rows.map(|rows| self.refuse_in_definition(name).map(|()| rows)).transpose()
    }

    pub(super) fn value_of_function(
        &self,
        name: &str,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        let (account, session) = (self.account, &self.account.session);
        if matches!(name, "LAST_QUERY_ID" | "GET_DDL" | "SYSTEM$WAIT" | "SYSTEM$WAITING_QUERIES") {
            self.refuse_in_definition(name)?;
        }
        if name == "SYSTEM$STREAM_HAS_DATA" {
            self.refuse_in_definition(name)?;
            return account.call_stream_has_data(arguments, self.context()).map(Some);
        }
        if let Some(answer) = account.identity_function(&self.identity(), name, arguments)? {
            return Ok(Some(answer));
        }
        let namespace = || self.subject.map_or_else(|| account.namespace(), |s| s.path.namespace());
        let text = match name {
            "CURRENT_DATABASE" => namespace().database,
            "CURRENT_SCHEMA" => namespace().schema,
            "CURRENT_WAREHOUSE" => match self.subject {
                Some(subject) => {
                    account.catalog.dynamic_table(subject.id).map(|t| t.warehouse.to_string())
                }
                None => account.current(session.warehouse),
            },
            "CURRENT_USER" => Some(account.user_name(&self.identity()).into()),
            "CURRENT_ROLE" => Some(account.catalog.name_of(self.identity().role).into()),
            "CURRENT_ACCOUNT" => Some("LAGLINE".into()),
            "CURRENT_REGION" => Some("AWS_US_WEST_2".into()),
            "CURRENT_SESSION" => Some(SESSION_ID.to_string()),
            "LAST_QUERY_ID" => self.past_query(arguments.first())?.map(|id| id.to_string()),
            "GET_DDL" => monitoring::get_ddl(account, arguments, self.context())?,
            "SYSTEM$WAITING_QUERIES" => Some(account.waiting_queries()),
            "SYSTEM$WAIT" => Some(self.wait(arguments)?),
            "SYSTEM$TASK_DEPENDENTS_ENABLE"
            | "SYSTEM$SET_RETURN_VALUE"
            | "SYSTEM$GET_PREDECESSOR_RETURN_VALUE"
            | "SYSTEM$CURRENT_USER_TASK_NAME" => {
                self.refuse_in_definition(name)?;
                account.task_function(name, arguments, self.context())?
            }
            _ => return Ok(None),
        };
        let most = if name.starts_with("CURRENT_") || name == "SYSTEM$WAITING_QUERIES" {
            0
        } else if name == "LAST_QUERY_ID" {
            1
        } else {
            3
        };
        if arguments.len() > most {
            let given = arguments.len();
            let message =
                format!("too many arguments for function [{name}], expected {most}, got {given}");
            return Err(Diagnostic::compilation(message));
        }
        Ok(Some(Datum { value: text.map_or(Value::Null, Value::Str), ty: Type::TEXT }))
    }

    /// Whom the query runs as. A table that is being created is bound again before it refreshes.
    fn identity(&self) -> Identity {
        let (catalog, session) = (&self.account.catalog, &self.account.session.identity);
        let Some(subject) = self.subject else { return session.clone() };
        let own = catalog.get(subject.id).and_then(|table| catalog.identity_of(table).ok());
        own.unwrap_or_else(|| Identity::of_role(session.role))
    }

    fn past_query(&self, which: Option<&Datum>) -> Result<Option<QueryId>> {
        let past = &self.account.session.past;
        match which {
            None => Ok(past.id(-1)),
            Some(Datum { value: Value::Str(id), .. }) => QueryId::parse(id).map(Some),
            Some(index) => {
                let index = converted(index, Type::INTEGER, self.context())?;
                Ok(as_integer(&index).and_then(|index| past.id(index)))
            }
        }
    }

    fn wait(&self, arguments: &[Datum]) -> Result<String> {
        let (amount, unit) = match arguments {
            [amount] => (amount, Value::Str("SECONDS".into())),
            [amount, unit] => (amount, converted(unit, Type::TEXT, self.context())?),
            _ => return Err(Diagnostic::compilation("SYSTEM$WAIT takes an amount and a unit.")),
        };
        let unit = if let Value::Str(unit) = unit { unit.to_lowercase() } else { String::new() };
        let length = match unit.as_str() {
            "milliseconds" => 1.0,
            "microseconds" => 1e-3,
            "nanoseconds" => 1e-6,
            _ => clock::unit(&unit).ok_or_else(|| {
                Diagnostic::compilation(format_args!("Invalid time unit '{unit}' for SYSTEM$WAIT."))
                    .help("Use DAYS, HOURS, MINUTES, SECONDS or MILLISECONDS.")
            })? as f64,
        };
        match converted(amount, Type::Float, self.context())? {
            Value::F64(amount) if amount >= 0.0 => {
                let wait = &self.account.session.wait;
                wait.set(wait.get().saturating_add((amount * length).round() as Millis));
                Ok(format!("waited {amount} {unit}"))
            }
            _ => Err(Diagnostic::rejected("SYSTEM$WAIT needs an amount of zero or more.")),
        }
    }
}
