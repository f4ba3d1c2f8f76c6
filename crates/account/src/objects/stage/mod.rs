//! Stages: their definitions, and what `@name/path` means. `lagline_files` reads and writes the files.
//!
//! Nothing leaves the tab, so an external stage holds only what is added to it or unloaded into it.

pub mod history;
mod load;
mod query;
mod statements;
mod store;

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Notice, Result, Span};
use lagline_files::{File, Files, Selection};
use lagline_query::{Namespace, Rows};
use lagline_syntax::{
    Name,
    ast::{self, Key, Location, ObjectKind, Persistence},
    parse_location,
};

use self::store::Place;
pub use self::store::Store;
use crate::{
    access::Actor,
    account::Account,
    catalog::{Body, Object, ObjectId, is_missing},
    objects::{
        file_format::{FormatChoice, written_in},
        sample,
    },
    result::{Instant, Report},
    statement::{
        settings::Setting,
        show::{Listed, with_bodies},
    },
};

const URL_SCHEMES: [&str; 6] = ["s3", "s3gov", "s3china", "s3compat", "gcs", "azure"];

#[derive(Debug, Clone, Default)]
pub struct Stage {
    /// Of an external stage. It ends in a slash.
    pub url: Option<Rc<str>>,
    pub format: FormatChoice,
}

impl Stage {
    pub fn is_internal(&self) -> bool {
        self.url.is_none()
    }

    fn place(&self, id: ObjectId) -> Place {
        self.url.clone().map_or(Place::Object(id), Place::Url)
    }
}

/// What a [`Location`] means.
struct Located {
    place: Place,
    /// `None` unless it is a named stage.
    stage: Option<ObjectId>,
    format: FormatChoice,
    selection: Selection,
}

impl Account {
    pub fn define_stage(&mut self, object: &Object, settings: &[Setting]) -> Result<Stage> {
        let stage = self.stage_with(Stage::default(), settings)?;
        let path = self.catalog.path(object);
        let name = [path.database, path.schema, path.name].map(|part| part.to_string());
        while let Some(awaiting) = self.staged.awaiting(&name) {
            let added = self.staged.take(&awaiting);
            let put_all = |files: &mut Files| added.iter().for_each(|file| files.put(file.clone()));
            self.staged.change(&stage.place(object.id), put_all);
        }
        Ok(stage)
    }

    pub fn set_on_stage(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        if let Body::Stage(old) = &self.catalog.object(id)?.body {
            let new = self.stage_with(old.clone(), settings)?;
            if old.url.is_some() != new.url.is_some() {
                return Err(Diagnostic::compilation("An internal stage cannot be given a URL."));
            }
            self.catalog.object_mut(id)?.body = Body::Stage(new);
        }
        Ok(())
    }

    fn stage_with(&self, mut stage: Stage, settings: &[Setting]) -> Result<Stage> {
        for setting in settings {
            match (setting.key, setting.text()) {
                (Key::Url, Some(url)) => stage.url = Some(self.url(&url, setting.value_span)?),
                _ => stage.format = self.choose_format(written_in(setting)?)?,
            }
        }
        Ok(stage)
    }

    fn url(&self, url: &str, span: Span) -> Result<Rc<str>> {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        if !scheme.is_some_and(|scheme| URL_SCHEMES.contains(&&*scheme)) {
            let error =
                Diagnostic::compilation(format_args!("invalid URL prefix found in: '{url}'"));
            return Err(error
                .at(span)
                .help("A stage's URL starts with s3://, gcs:// or azure://."));
        }
        let message = "Lagline contacts no cloud storage. This stage holds the files that you add \
                       to it or unload into it.";
        self.notify(Notice::new("stand_in", message).at(span));
        Ok(format!("{}/", url.trim_end_matches('/')).into())
    }

    fn locate_stage(&self, location: &Location, namespace: &Namespace) -> Result<Located> {
        let located = |place, root| Located {
            place,
            stage: None,
            format: FormatChoice::default(),
            selection: Selection { root, prefix: location.path.clone(), ..Selection::default() },
        };
        let name = match &location.stage {
            ast::Stage::Named(name) => name,
            ast::Stage::User => return Ok(located(Place::User, String::new())),
            ast::Stage::Table(name) => {
                let table = self.catalog.lookup(ObjectKind::Table, name, namespace, true)?;
                sample::refuse(table.id, "stage files in", name.span)?;
                return match table.body {
                    Body::Table(_) => Ok(located(Place::Object(table.id), String::new())),
                    _ => Err(Diagnostic::compilation("Only a table has a stage.").at(name.span)),
                };
            }
        };
        let root = format!("{}/", name.last().to_lowercase());
        match self.catalog.lookup(ObjectKind::Stage, name, namespace, true) {
            Ok(&Object { id, body: Body::Stage(ref stage), .. }) => {
                let root = stage.url.as_deref().map_or(root, String::from);
                let format = stage.format.clone();
                Ok(Located { stage: Some(id), format, ..located(stage.place(id), root) })
            }
            Ok(_) => Err(Diagnostic::internal("a stage of another kind")),
            // Adding files for a stage is as good as creating it.
            Err(error) => match self.staged.awaiting(&in_full(name, namespace)) {
                Some(place) if is_missing(&error) => Ok(located(place, root)),
                _ => Err(error),
            },
        }
    }

    /// As [`locate_stage`](Self::locate_stage), for a statement that needs READ or WRITE on it.
    fn open_stage(
        &self,
        actor: &Actor,
        location: &Location,
        home: &Namespace,
        privilege: &str,
    ) -> Result<Located> {
        let located = self.locate_stage(location, home)?;
        let (id, privilege) = match (located.stage, &located.place) {
            (Some(stage), Place::Url(_)) => (stage, "USAGE"),
            (Some(stage), _) => (stage, privilege),
            (None, &Place::Object(table)) => (table, "OWNERSHIP"),
            (None, _) => return Ok(located),
        };
        let allowed = actor.check(self.catalog.object(id)?, privilege);
        allowed.map(|()| located).map_err(|error| error.at(location.span))
    }

    /// Stands in for PUT. `stage` is written as in SQL, with or without its `@`.
    pub fn add_file(&mut self, stage: &str, path: &str, bytes: &[u8]) -> Result<()> {
        let written = format!("@{}", stage.trim_start_matches('@'));
        let location = parse_location(&written, Span::default())?;
        let place = match (self.locate_stage(&location, &self.namespace()), &location.stage) {
            (Ok(located), _) => located.place,
            (Err(_), ast::Stage::Named(name)) => Place::Awaited(name.parts.clone()),
            (Err(error), _) => return Err(error),
        };
        if path.is_empty() {
            return Err(Diagnostic::rejected("A file needs a name."));
        }
        let path = match location.path.trim_end_matches('/') {
            "" => path.to_owned(),
            folder => format!("{folder}/{path}"),
        };
        self.put(&place, File::new(&path, bytes, self.now)?)
    }

    fn put(&mut self, place: &Place, file: File) -> Result<()> {
        self.check_memory(file.size())?;
        self.staged.change(place, |files| files.put(file));
        Ok(())
    }

    /// What the page says of a stage. `None` for any other object.
    pub fn stage_detail(&self, object: &Object) -> Option<String> {
        let Body::Stage(stage) = &object.body else { return None };
        let count = self.staged.files(&stage.place(object.id)).iter().len();
        Some(format!("{count} {}", if count == 1 { "file" } else { "files" }))
    }

    /// The stages that a table has been loaded from, as far as they still exist.
    pub fn stages_feeding(&self, table: ObjectId) -> impl Iterator<Item = &Object> {
        let feeds = self.staged.feeds.range((table, ObjectId(0))..=(table, ObjectId(u32::MAX)));
        feeds.filter_map(|&(_, stage)| self.catalog.live(stage))
    }

    pub fn describe_stage(&self, stage: &Stage) -> Result<Rows> {
        let format = self.format_of(&stage.format).map_err(|e| e.relocated(Span::default()))?;
        let properties = format.properties().into_iter();
        let mut rows: Vec<_> = properties
            .map(|p| ("STAGE_FILE_FORMAT", p.name, p.type_name, p.value, p.default))
            .collect();
        let url = stage.url.as_ref().map(|url| format!("[\"{url}\"]")).unwrap_or_default();
        rows.push(("STAGE_LOCATION", "URL", "String", url, String::new()));
        Ok(Report::of(&rows)
            .column("parent_property", |row| row.0)
            .column("property", |row| row.1)
            .column("property_type", |row| row.2)
            .column("property_value", |row| row.3.as_str())
            .column("property_default", |row| row.4.as_str())
            .finish())
    }
}

/// The parts of `name`, with those that it leaves out taken from a namespace.
pub fn in_full(name: &Name, Namespace { database, schema }: &Namespace) -> Vec<String> {
    let left_out = database.iter().chain(schema).take(3_usize.saturating_sub(name.parts.len()));
    left_out.chain(&name.parts).cloned().collect()
}

pub fn show(listed: &[Listed]) -> Rows {
    let stages = with_bodies(listed, |body| if let Body::Stage(s) = body { Some(s) } else { None });
    let kind = |object: &Object, stage: &Stage| {
        let temporary =
            if object.persistence == Persistence::Temporary { " TEMPORARY" } else { "" };
        format!("{}{temporary}", if stage.url.is_some() { "EXTERNAL" } else { "INTERNAL" })
    };
    Report::of(&stages)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("name", |(o, _)| &o.name)
        .column("database_name", |(o, _)| &o.path.database)
        .column("schema_name", |(o, _)| &o.path.schema)
        .column("url", |(_, stage)| stage.url.as_deref().unwrap_or_default())
        .constant("has_credentials", "N")
        .constant("has_encryption_key", "N")
        .column("owner", |(o, _)| &o.owner)
        .column("comment", |(o, _)| o.comment())
        .nulls(&["region"])
        .column("type", |(o, stage)| kind(o, stage))
        .nulls(&["cloud", "notification_channel", "storage_integration", "endpoint"])
        .constant("owner_role_type", "ROLE")
        .constant("directory_enabled", "N")
        .finish()
}
