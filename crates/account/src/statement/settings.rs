//! Properties, whether given to CREATE, SET or UNSET, in the one form that every kind applies.

use lagline_diagnostic::{Diagnostic, Notice, Result, Span};
use lagline_syntax::ast::{Key, Persistence, Properties, PropertyValue, Settings};

use crate::{account::Account, catalog::Object};

#[derive(Debug, Clone)]
pub struct Setting {
    pub key: Key,
    /// `None` returns it to its default.
    pub value: Option<PropertyValue>,
    pub span: Span,
    pub value_span: Span,
}

impl Setting {
    pub fn boolean(&self) -> Option<bool> {
        if let Some(PropertyValue::Boolean(flag)) = self.value { Some(flag) } else { None }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Some(PropertyValue::Integer(n)) = self.value { Some(n) } else { None }
    }

    pub fn word(&self) -> Option<&'static str> {
        if let Some(PropertyValue::Word(word)) = self.value { Some(word) } else { None }
    }

    pub fn text(&self) -> Option<String> {
        if let Some(PropertyValue::Text(text)) = &self.value { Some(text.clone()) } else { None }
    }

    /// The error for a property that this statement does not take.
    pub fn misplaced(&self) -> Diagnostic {
        let verb = if self.value.is_some() { "set" } else { "unset" };
        Diagnostic::compilation(format_args!("{} cannot be {verb} here.", self.key)).at(self.span)
    }
}

pub fn find(settings: &[Setting], key: Key) -> Option<&Setting> {
    settings.iter().find(|setting| setting.key == key)
}

impl Account {
    pub fn properties(&self, properties: &Properties) -> Result<Vec<Setting>> {
        let resolved = properties.resolved(|variable| self.variable_text(variable))?;
        let settings = resolved.iter().map(|property| Setting {
            key: property.key,
            value: Some(property.value.clone()),
            span: property.span,
            value_span: property.value_span,
        });
        Ok(settings.collect())
    }

    pub fn settings(&self, settings: &Settings) -> Result<Vec<Setting>> {
        let unset = |&(key, span)| Setting { key, value: None, span, value_span: span };
        match settings {
            Settings::Set(properties) => self.properties(properties),
            Settings::Unset(keys) => Ok(keys.iter().map(unset).collect()),
        }
    }

    /// Applies the settings that any kind of object may have, and returns the others.
    pub fn apply_common(
        &self,
        object: &mut Object,
        settings: Vec<Setting>,
    ) -> Result<Vec<Setting>> {
        let mut others = vec![];
        for setting in settings {
            match setting.key {
                Key::Comment => object.comment = setting.text(),
                Key::DataRetentionTimeInDays => {
                    let days = setting.integer();
                    if object.persistence != Persistence::Permanent && days > Some(1) {
                        return Err(Diagnostic::compilation(
                            "DATA_RETENTION_TIME_IN_DAYS is at most 1 for a transient or \
                             temporary object.",
                        )
                        .at(setting.value_span));
                    }
                    object.retention.days = days;
                }
                Key::MaxDataExtensionTimeInDays => {
                    object.retention.extension_days = setting.integer()
                }
                // It is acted on once the object is complete.
                Key::CopyGrants => {}
                Key::ExecuteAsUser | Key::RequireUser => self.set_user_of(object, &setting)?,
                _ => others.push(setting),
            }
        }
        Ok(others)
    }

    pub fn notify_no_effect(&self, message: impl Into<String>, span: Span) {
        self.notify(Notice::new("no_effect", message).at(span));
    }
}

/// For a kind that has no settings of its own.
pub fn refuse_any(settings: &[Setting]) -> Result<()> {
    settings.first().map_or(Ok(()), |setting| Err(setting.misplaced()))
}
