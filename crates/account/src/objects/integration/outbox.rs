//! What the account would have sent out: mail, webhooks and calls of external functions.
//!
//! Nothing leaves the simulator. Each message is kept here for the user to read.

use std::rc::Rc;

use imbl::Vector;
use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_functions::{display, to_json};
use lagline_query::{Datum, Rows};
use lagline_syntax::{Name, Parsed};
use lagline_value::Value;
use lagline_views::Message;
use sqlparser::ast::Query;

use crate::{
    account::Account,
    catalog::{Body, ObjectId},
    result::Report,
};

/// Beyond either of these, the oldest messages are forgotten.
const MOST_MESSAGES: usize = 1_000;
const MOST_BYTES: usize = 4 << 20;
const PLACEHOLDER: &str = "SNOWFLAKE_WEBHOOK_MESSAGE";

#[derive(Debug, Clone, Default)]
pub struct Outbox {
    messages: Vector<Rc<Message>>,
    bytes: usize,
}

/// Where an external function sends its arguments.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub integration: Rc<str>,
    pub url: String,
}

impl Outbox {
    /// Oldest first.
    pub fn messages(&self) -> impl ExactSizeIterator<Item = &Message> {
        self.messages.iter().map(Rc::as_ref)
    }

    fn push(&mut self, message: Message) {
        let size =
            |m: &Message| m.to.len() + m.body.len() + m.subject.as_ref().map_or(0, String::len);
        self.bytes += size(&message);
        while (self.messages.len() >= MOST_MESSAGES || self.bytes > MOST_BYTES)
            && let Some(oldest) = self.messages.pop_front()
        {
            self.bytes -= size(&oldest);
        }
        self.messages.push_back(Rc::new(message));
    }
}

impl Account {
    fn post(&self, channel: &str, to: &str, subject: Option<&str>, body: String) {
        let (channel, to, subject) = (channel.into(), to.into(), subject.map(String::from));
        self.outbox.borrow_mut().push(Message { at: self.now, channel, to, subject, body });
    }

    /// CALL of SYSTEM$SEND_EMAIL or SYSTEM$SEND_SNOWFLAKE_NOTIFICATION.
    pub fn send(&self, procedure: &Name, call: &Parsed<Query>) -> Result<Rows> {
        let name = procedure.last();
        let arguments: Vec<_> =
            self.call_arguments(call)?.into_iter().map(|(_, datum)| datum).collect();
        let text =
            |datum: &Datum| display(&datum.value, datum.ty, &self.zone()).unwrap_or_default();
        let report = Report::of(&[()]);
        let rows = match (name, &arguments[..]) {
            (
                "SYSTEM$SEND_EMAIL",
                [through, to, subject, body] | [through, to, subject, body, _],
            ) => {
                self.send_email(&text(through), &text(to), &text(subject), text(body))?;
                report.column(name, |()| true)
            }
            ("SYSTEM$SEND_SNOWFLAKE_NOTIFICATION", [message, through]) => {
                self.send_notification(&message.value, &through.value)?;
                report.constant(name, "Enqueued notifications")
            }
            _ => {
                let message = format!("wrong number of arguments for {name}");
                return Err(Diagnostic::compilation(message).at(procedure.span));
            }
        };
        self.notify(Notice::new("outbox", "Lagline sends nothing. The message is in its outbox."));
        Ok(rows.finish())
    }

    fn send_email(&self, through: &str, to: &str, subject: &str, body: String) -> Result<()> {
        let integration = self.usable_integration(through)?;
        let is_allowed = |address: &str| {
            let allowed = &integration.allowed;
            address.contains('@')
                && (allowed.is_empty() || allowed.iter().any(|a| a.eq_ignore_ascii_case(address)))
        };
        let problem = if integration.kind != "EMAIL" {
            format!("Integration '{through}' is not an email integration.")
        } else if let Some(address) = to.split(',').map(str::trim).find(|a| !is_allowed(a)) {
            format!("Email recipients in the given list are not allowed: '{address}'.")
        } else if subject.is_empty() || body.is_empty() {
            "The subject and the body of an email cannot be empty.".into()
        } else {
            self.post("email", to, Some(subject), body);
            return Ok(());
        };
        Err(Diagnostic::rejected(problem))
    }

    fn send_notification(&self, message: &Value, through: &Value) -> Result<()> {
        let contents = entries(message)?;
        let text = contents.iter().find_map(|(_, content)| content.as_str());
        let text = text.ok_or_else(|| Diagnostic::rejected("The notification has no message."))?;
        for (name, options) in entries(through)? {
            let integration = self.usable_integration(&name)?;
            let Some(url) = &integration.url else {
                let listed = options["toAddress"].as_array().into_iter().flatten();
                let to: Vec<_> = listed.filter_map(|address| address.as_str()).collect();
                let subject = options["subject"].as_str().unwrap_or("Snowflake Email Notification");
                self.send_email(&name, &to.join(", "), subject, text.into())?;
                continue;
            };
            let template = integration.template.as_deref().unwrap_or(PLACEHOLDER);
            if template.matches(PLACEHOLDER).count().saturating_mul(text.len()) > MOST_BYTES {
                return Err(Diagnostic::limit(format!(
                    "A webhook is limited to {MOST_BYTES} bytes."
                )));
            }
            self.post("webhook", url, None, template.replace(PLACEHOLDER, text));
        }
        Ok(())
    }

    /// `None` unless `id` is an external function.
    pub fn endpoint(&self, id: ObjectId) -> Option<&Endpoint> {
        if let Body::Function(function) = &self.catalog.get(id)?.body {
            function.1.as_ref()
        } else {
            None
        }
    }

    /// One row's call of an external function. No service is there to answer, so it gives NULL.
    pub fn call_out(&self, function: ObjectId, arguments: &[Value]) -> Result<Value> {
        let endpoint =
            self.endpoint(function).ok_or_else(|| Diagnostic::internal("no endpoint"))?;
        self.enabled_integration(&endpoint.integration)?.check_url(&endpoint.url)?;
        let row = std::iter::once(Value::I64(0)).chain(arguments.iter().cloned()).collect();
        let body = format!(r#"{{"data":[{}]}}"#, to_json(&Value::List(row)));
        self.post("external function", &endpoint.url, None, body);
        self.notify(Notice::new(
            "outbox",
            "Lagline calls no service. Each request is in its outbox, and the function gives NULL.",
        ));
        Ok(Value::Null)
    }
}

/// The fields of a JSON object given as text, or of each in an array of such texts.
fn entries(value: &Value) -> Result<Vec<(String, serde_json::Value)>> {
    let texts =
        if let Value::List(items) = value { &items[..] } else { std::slice::from_ref(value) };
    let mut entries = vec![];
    for text in texts {
        let parsed =
            if let Value::Str(text) = text { serde_json::from_str(text).ok() } else { None };
        let Some(serde_json::Value::Object(fields)) = parsed else {
            return Err(Diagnostic::rejected(
                "A notification's message and integration must be JSON objects.",
            )
            .help("Build them with SNOWFLAKE.NOTIFICATION.TEXT_PLAIN and INTEGRATION."));
        };
        entries.extend(fields);
    }
    Ok(entries)
}
