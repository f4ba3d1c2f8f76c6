//! Notification and API integrations: where mail, webhooks and external functions may go.

mod outbox;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::{
    FunctionBody,
    ast::{self, Key, ObjectKind, PropertyValue},
    parse_expr,
};

pub use self::outbox::{Endpoint, Outbox};
use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Shelf, missing},
    objects::function::Function,
    result::{Instant, Report},
    statement::{
        settings::{self, Setting},
        show::{Listed, with_bodies},
    },
};

#[derive(Debug, Clone, Default)]
pub struct Integration {
    /// EMAIL, WEBHOOK or API.
    pub kind: &'static str,
    pub is_enabled: bool,
    /// Addresses, or the beginnings of URLs. With no addresses, mail may go to anyone.
    pub allowed: Vec<String>,
    pub blocked: Vec<String>,
    pub url: Option<String>,
    pub template: Option<String>,
}

impl Integration {
    pub fn new(settings: &[Setting]) -> Result<Self> {
        let kind = settings::find(settings, Key::IntegrationType).and_then(Setting::word);
        let mut integration =
            Self { kind: kind.unwrap_or("API"), is_enabled: true, ..Self::default() };
        integration.apply(settings)?;
        Ok(integration)
    }

    fn apply(&mut self, settings: &[Setting]) -> Result<()> {
        for setting in settings {
            let texts = || match &setting.value {
                Some(PropertyValue::Texts(texts)) => texts.clone(),
                _ => vec![],
            };
            match (setting.key, self.kind) {
                (Key::IntegrationType, kind) if setting.word() == Some(kind) => {}
                (Key::Enabled, _) => self.is_enabled = setting.boolean().unwrap_or(true),
                (Key::AllowedRecipients, "EMAIL") | (Key::ApiAllowedPrefixes, "API") => {
                    self.allowed = texts()
                }
                (Key::ApiBlockedPrefixes, "API") => self.blocked = texts(),
                (Key::WebhookUrl, "WEBHOOK") => self.url = setting.text(),
                (Key::WebhookBodyTemplate, "WEBHOOK") => self.template = setting.text(),
                _ => return Err(setting.misplaced()),
            }
        }
        let lacking = match self.kind {
            "WEBHOOK" if self.url.is_none() => Key::WebhookUrl,
            "API" if self.allowed.is_empty() => Key::ApiAllowedPrefixes,
            _ => return Ok(()),
        };
        Err(Diagnostic::compilation(format_args!("Missing option(s): [{lacking}]")))
    }

    pub fn is_api(&self) -> bool {
        self.kind == "API"
    }

    fn check_url(&self, url: &str) -> Result<()> {
        let covers = |prefixes: &[String]| prefixes.iter().any(|prefix| url.starts_with(prefix));
        if self.is_api() && covers(&self.allowed) && !covers(&self.blocked) {
            return Ok(());
        }
        Err(Diagnostic::rejected(format!(
            "The URL '{url}' is not allowed by the integration's API_ALLOWED_PREFIXES and \
             API_BLOCKED_PREFIXES."
        )))
    }

    pub fn describe(&self) -> Rows {
        let mut properties = vec![(Key::Enabled, "Boolean", self.is_enabled.to_string())];
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        properties.extend(match self.kind {
            "EMAIL" => vec![(Key::AllowedRecipients, "List", self.allowed.join(","))],
            "WEBHOOK" => vec![
                (Key::WebhookUrl, "String", text(&self.url)),
                (Key::WebhookBodyTemplate, "String", text(&self.template)),
            ],
            _ => vec![
                (Key::ApiAllowedPrefixes, "List", self.allowed.join(",")),
                (Key::ApiBlockedPrefixes, "List", self.blocked.join(",")),
            ],
        });
        Report::of(&properties)
            .column("property", |p| p.0.to_string())
            .column("property_type", |p| p.1)
            .column("property_value", |p| p.2.as_str())
            .finish()
    }
}

pub fn of(body: &Body) -> Option<&Integration> {
    if let Body::Integration(integration) = body { Some(integration) } else { None }
}

impl Account {
    pub fn set_on_integration(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        match &mut self.catalog.object_mut(id)?.body {
            Body::Integration(integration) => integration.apply(settings),
            _ => Ok(()),
        }
    }

    /// Text names an integration in its own case, or as an unquoted name would.
    fn integration_named(&self, name: &str) -> Result<&Object> {
        let find = |name: &str| self.catalog.child(None, Shelf::Integration, name);
        find(name)
            .or_else(|| find(&name.to_uppercase()))
            .ok_or_else(|| missing("Integration", name))
    }

    /// One that is enabled, and that the session may use.
    fn usable_integration(&self, name: &str) -> Result<&Integration> {
        self.actor().check(self.integration_named(name)?, "USAGE")?;
        self.enabled_integration(name)
    }

    fn enabled_integration(&self, name: &str) -> Result<&Integration> {
        let enabled = of(&self.integration_named(name)?.body).filter(|found| found.is_enabled);
        enabled.ok_or_else(|| Diagnostic::rejected(format!("Integration '{name}' is not enabled.")))
    }

    pub fn define_external_function(&self, stated: &ast::ExternalFunction) -> Result<Function> {
        let object = self.require_named(ObjectKind::Integration, &stated.integration)?;
        let checked = of(&object.body).map_or(Ok(()), |api| api.check_url(&stated.url));
        checked.map_err(|error| error.at(stated.url_span))?;
        let definition = ast::Function {
            parameters: stated.parameters.clone(),
            returns: ast::Returns::Scalar(stated.returns),
            immutable: false,
            volatile: true,
            body: FunctionBody::Expr(parse_expr("NULL")?),
        };
        let endpoint = Endpoint { integration: object.name.clone(), url: stated.url.clone() };
        Ok(Function(definition, Some(endpoint)))
    }
}

pub fn show(listed: &[Listed]) -> Rows {
    Report::of(&with_bodies(listed, of))
        .column("name", |(o, _)| &o.name)
        .column("type", |(_, i)| if i.is_api() { "EXTERNAL_API" } else { i.kind })
        .column("category", |(_, i)| if i.is_api() { "API" } else { "NOTIFICATION" })
        .column("enabled", |(_, i)| i.is_enabled.to_string())
        .column("comment", |(o, _)| o.comment())
        .column("created_on", |(o, _)| Instant(o.created))
        .finish()
}
