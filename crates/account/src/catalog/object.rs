//! What every object has, and the names by which one object refers to another.

use std::{fmt, rc::Rc};

use lagline_files::FileFormat;
use lagline_query::Namespace;
use lagline_syntax::{
    ast::{ObjectKind, Persistence, Procedure},
    quote,
};

use crate::{
    access::{Rights, User},
    clock::Millis,
    objects::{
        dynamic_table::DynamicTable,
        function::Function,
        integration::Integration,
        policy::Policy,
        sequence::Sequence,
        stage::Stage,
        stream::Stream,
        table::{Column, Table},
        task::Task,
        view::View,
    },
};

/// Names one object for life, across renames. Ascending in order of creation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

impl ObjectId {
    /// The form in which the query crate carries it.
    pub fn handle(self) -> u64 {
        self.0.into()
    }

    pub fn from_handle(handle: u64) -> Self {
        Self(handle as u32)
    }
}

#[derive(Debug, Clone)]
pub struct Object {
    pub id: ObjectId,
    pub name: Rc<str>,
    /// Its schema or database. `None` for what belongs to the account.
    pub parent: Option<ObjectId>,
    pub created: Millis,
    pub dropped: Option<Millis>,
    /// The catalog's generation when it last changed.
    pub generation: u64,
    pub persistence: Persistence,
    pub comment: Option<String>,
    pub retention: Retention,
    pub rights: Rights,
    /// The statement that created it.
    pub text: Rc<str>,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Role,
    User(User),
    Database,
    Schema,
    Table(Table),
    View(View),
    Stream(Stream),
    LifecyclePolicy(Policy),
    ExternalVolume,
    DynamicTable(Box<DynamicTable>),
    Warehouse,
    Sequence(Sequence),
    Function(Function),
    Procedure(Rc<Procedure>),
    /// Or an alert.
    Task(Rc<Task>),
    Integration(Integration),
    Stage(Stage),
    FileFormat(Rc<FileFormat>),
}

/// Days, where set on the object itself. `None` inherits from its container.
#[derive(Debug, Clone, Copy, Default)]
pub struct Retention {
    pub days: Option<i64>,
    pub extension_days: Option<i64>,
}

impl Object {
    pub fn kind(&self) -> ObjectKind {
        match self.body {
            Body::Role => ObjectKind::Role,
            Body::User(_) => ObjectKind::User,
            Body::Database => ObjectKind::Database,
            Body::Schema => ObjectKind::Schema,
            Body::Table(_) => ObjectKind::Table,
            Body::View(View { is_materialized: true, .. }) => ObjectKind::MaterializedView,
            Body::View(_) => ObjectKind::View,
            Body::LifecyclePolicy(_) => ObjectKind::LifecyclePolicy,
            Body::ExternalVolume => ObjectKind::ExternalVolume,
            Body::Stream(_) => ObjectKind::Stream,
            Body::DynamicTable(_) => ObjectKind::DynamicTable,
            Body::Warehouse => ObjectKind::Warehouse,
            Body::Sequence(_) => ObjectKind::Sequence,
            Body::Function(_) => ObjectKind::Function,
            Body::Procedure(_) => ObjectKind::Procedure,
            Body::Task(ref task) if task.is_alert() => ObjectKind::Alert,
            Body::Task(_) => ObjectKind::Task,
            Body::Integration(_) => ObjectKind::Integration,
            Body::Stage(_) => ObjectKind::Stage,
            Body::FileFormat(_) => ObjectKind::FileFormat,
        }
    }

    /// The stored columns of a table or a dynamic table.
    pub fn table(&self) -> Option<&Table> {
        match &self.body {
            Body::Table(table) => Some(table),
            Body::DynamicTable(dynamic) => Some(&dynamic.table),
            _ => None,
        }
    }

    pub fn table_mut(&mut self) -> Option<&mut Table> {
        match &mut self.body {
            Body::Table(table) => Some(table),
            Body::DynamicTable(dynamic) => Some(&mut dynamic.table),
            _ => None,
        }
    }

    pub fn dynamic_table(&self) -> Option<&DynamicTable> {
        match &self.body {
            Body::DynamicTable(table) => Some(table),
            _ => None,
        }
    }

    /// Of a table, dynamic table or view.
    pub fn columns(&self) -> &[Column] {
        match &self.body {
            Body::View(view) => &view.columns,
            _ => self.table().map_or(&[], |table| &table.columns),
        }
    }

    /// What a view or dynamic table names in its FROM clauses.
    pub fn reads(&self) -> &[Read] {
        match &self.body {
            Body::View(view) => &view.reads,
            Body::DynamicTable(table) => &table.reads,
            _ => &[],
        }
    }

    /// The kind of a relation, as the monitoring functions write it.
    pub fn input_kind(&self) -> &'static str {
        match self.body {
            Body::View(_) => "VIEW",
            Body::DynamicTable(_) => "DYNAMIC_TABLE",
            _ => "TABLE",
        }
    }
}

/// The kind as it begins a sentence, such as `Dynamic table`.
pub fn title(kind: ObjectKind) -> String {
    let mut title = kind.to_string();
    title[1..].make_ascii_lowercase();
    title
}

/// The kind within a sentence, such as `dynamic table`.
pub fn noun(kind: ObjectKind) -> String {
    kind.to_string().to_lowercase()
}

/// The kind as one word, such as `DYNAMIC_TABLE`.
pub fn type_name(kind: ObjectKind) -> String {
    kind.to_string().replace(' ', "_")
}

/// A name as a person would write it: in lower case, unless it needs quotes.
pub fn spoken(name: &str) -> String {
    let quoted = quote(name);
    if quoted == name { name.to_lowercase() } else { quoted.into_owned() }
}

/// The full name of something in a schema. It displays as SQL.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub database: Rc<str>,
    pub schema: Rc<str>,
    pub name: Rc<str>,
}

impl Path {
    pub fn namespace(&self) -> Namespace {
        Namespace {
            database: Some(self.database.to_string()),
            schema: Some(self.schema.to_string()),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", quote(&self.database), quote(&self.schema), quote(&self.name))
    }
}

/// A relation as a definition names it. What the name leaves out follows the definition when that
/// is cloned or its schema is renamed.
#[derive(Debug, Clone)]
pub struct Read {
    pub database: Option<Rc<str>>,
    pub schema: Option<Rc<str>>,
    pub name: Rc<str>,
    /// What it was when the definition was made.
    pub kind: &'static str,
    /// Inside DYNAMIC_TABLE_REFRESH_BOUNDARY.
    pub boundary: bool,
}

impl Read {
    pub fn path(&self, home: &Path) -> Path {
        Path {
            database: self.database.as_ref().unwrap_or(&home.database).clone(),
            schema: self.schema.as_ref().unwrap_or(&home.schema).clone(),
            name: self.name.clone(),
        }
    }
}
