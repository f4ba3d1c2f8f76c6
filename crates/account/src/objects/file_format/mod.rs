//! Named file formats, and the FILE_FORMAT clause that names one or stands in for one.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Notice, Result, Span};
use lagline_files::{FileFormat, FileOption, OptionValue, Property};
use lagline_query::{Namespace, Rows};
use lagline_syntax::{
    Name,
    ast::{self, FileValue, Key, ObjectKind, PropertyValue},
};

use crate::{
    access::Actor,
    account::Account,
    catalog::{Body, ObjectId},
    result::{Instant, Report},
    statement::{
        settings::Setting,
        show::{Listed, with_bodies},
    },
};

/// What a FILE_FORMAT clause says.
#[derive(Debug, Clone)]
pub enum FormatChoice {
    Inline(Rc<FileFormat>),
    /// Looked up at each use, so it follows a format that is altered or replaced.
    Named {
        name: Name,
        home: Namespace,
        changes: Vec<FileOption>,
    },
}

impl Default for FormatChoice {
    fn default() -> Self {
        Self::Inline(Rc::default())
    }
}

pub fn option(written: &ast::FileOption) -> FileOption {
    let value = match &written.value {
        FileValue::Word(text) | FileValue::Text(text) => OptionValue::Text(text.clone()),
        FileValue::Integer(n) => OptionValue::Text(n.to_string()),
        FileValue::List(items) => OptionValue::List(items.clone()),
        FileValue::Name(_) => OptionValue::List(vec![]),
    };
    FileOption { name: written.name.clone(), value, span: written.span }
}

/// The options in a setting of FILE_FORMAT. Any other setting is an error.
pub fn written_in(setting: &Setting) -> Result<&[ast::FileOption]> {
    match (setting.key, &setting.value) {
        (Key::FileFormat, Some(PropertyValue::FileOptions(options))) => Ok(options),
        _ => Err(setting.misplaced()),
    }
}

fn options_in(settings: &[Setting]) -> Result<Vec<FileOption>> {
    let lists = settings.iter().map(written_in).collect::<Result<Vec<_>>>()?;
    Ok(lists.into_iter().flatten().map(option).collect())
}

impl Account {
    /// Calls what reads options, and passes on its notices.
    pub fn noting<T>(&self, read: impl FnOnce(&mut Vec<Notice>) -> Result<T>) -> Result<T> {
        let mut notices = vec![];
        read(&mut notices).inspect(|_| self.notify_all(&notices))
    }

    pub fn define_file_format(&self, settings: &[Setting]) -> Result<Rc<FileFormat>> {
        self.noting(|notices| FileFormat::new(&options_in(settings)?, notices)).map(Rc::new)
    }

    pub fn set_on_file_format(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        if let Body::FileFormat(old) = &self.catalog.object(id)?.body {
            let new = self.noting(|notices| old.with(&options_in(settings)?, notices))?;
            self.catalog.object_mut(id)?.body = Body::FileFormat(Rc::new(new));
        }
        Ok(())
    }

    pub fn choose_format(&self, written: &[ast::FileOption]) -> Result<FormatChoice> {
        let (mut name, mut options) = (None, vec![]);
        for written in written {
            match &written.value {
                FileValue::Name(given) => name = Some(self.name(given)?),
                _ => options.push(option(written)),
            }
        }
        let Some(name) = name else {
            let format = self.noting(|notices| FileFormat::new(&options, notices))?;
            return Ok(FormatChoice::Inline(Rc::new(format)));
        };
        let choice = FormatChoice::Named { name, home: self.namespace(), changes: options };
        self.usable_format(&self.actor(), &choice).map(|_| choice)
    }

    /// As [`format_of`](Self::format_of), for a statement that needs USAGE on a named one.
    fn usable_format(&self, actor: &Actor, choice: &FormatChoice) -> Result<Rc<FileFormat>> {
        if let FormatChoice::Named { name, home, .. } = choice {
            let format = self.catalog.lookup(ObjectKind::FileFormat, name, home, true)?;
            actor.check(format, "USAGE").map_err(|error| error.at(name.span))?;
        }
        self.format_of(choice)
    }

    pub fn format_of(&self, choice: &FormatChoice) -> Result<Rc<FileFormat>> {
        let (name, home, changes) = match choice {
            FormatChoice::Inline(format) => return Ok(format.clone()),
            FormatChoice::Named { name, home, changes } => (name, home, changes),
        };
        match &self.catalog.lookup(ObjectKind::FileFormat, name, home, true)?.body {
            Body::FileFormat(format) => {
                self.noting(|notices| format.with(changes, notices)).map(Rc::new)
            }
            _ => Err(Diagnostic::internal("a file format of another kind")),
        }
    }

    /// The statement's own format beats the stage's. `span` is the mention of the stage.
    pub fn format_for(
        &self,
        actor: &Actor,
        own: Option<&[ast::FileOption]>,
        stage: &FormatChoice,
        span: Span,
    ) -> Result<Rc<FileFormat>> {
        match own {
            Some(written) => self.format_of(&self.choose_format(written)?),
            None => self.usable_format(actor, stage).map_err(|error| error.relocated(span)),
        }
    }
}

pub fn show(listed: &[Listed]) -> Rows {
    let formats =
        with_bodies(listed, |body| if let Body::FileFormat(f) = body { Some(f) } else { None });
    let options = |format: &FileFormat| {
        let pairs = format.properties().into_iter().map(|p| (p.name.into(), p.value.into()));
        serde_json::Value::Object(pairs.collect()).to_string()
    };
    Report::of(&formats)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("name", |(o, _)| &o.name)
        .column("database_name", |(o, _)| &o.path.database)
        .column("schema_name", |(o, _)| &o.path.schema)
        .column("type", |(_, format)| format.type_name())
        .column("owner", |(o, _)| &o.owner)
        .column("comment", |(o, _)| o.comment())
        .column("format_options", |(_, format)| options(format))
        .constant("owner_role_type", "ROLE")
        .finish()
}

pub fn describe(format: &FileFormat) -> Rows {
    let properties: Vec<Property> = format.properties();
    Report::of(&properties)
        .column("property", |p| p.name)
        .column("property_type", |p| p.type_name)
        .column("property_value", |p| p.value.as_str())
        .column("property_default", |p| p.default.as_str())
        .finish()
}
