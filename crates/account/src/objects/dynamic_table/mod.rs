//! Dynamic tables: what defines one, and the statements about it. `refresh` keeps it fresh.

mod advice;
mod alter;
mod backfill;
mod clone;
mod create;
mod explain;
mod manual;
mod mode;
mod redefine;
mod show;
mod suspension;

use std::{fmt, rc::Rc};

use lagline_diagnostic::{Diagnostic, Edit, Result, Span};
use lagline_functions::{Context, Zone};
use lagline_query::{self as query, ColumnRule, FrozenRegion, Obstacle};
use lagline_syntax::{
    Parsed,
    ast::{DerivedColumn, DynamicBody},
};
use sqlparser::ast::Expr;

pub use self::{
    alter::is_lag_conflict,
    create::created,
    mode::RefreshMode,
    show::show,
    suspension::{Cause, Suspension},
};
use crate::{
    account::Account,
    catalog::{Object, ObjectId, Path, Read, spoken},
    clock::{self, Millis},
    objects::table::Table,
    scope::Subject,
};

#[derive(Debug, Clone)]
pub struct DynamicTable {
    /// Its columns as they stand. Those of the definition may have moved on, until a refresh.
    pub table: Table,
    pub definition: Rc<Definition>,
    pub reads: Vec<Read>,
    /// The definition's frozen region, over the columns of `table`.
    pub region: Option<Rc<FrozenRegion>>,
    /// Columns of `table` that the query makes unique.
    pub derived_key: Option<Vec<usize>>,
    /// `None` when the scheduler is disabled.
    pub target_lag: Option<TargetLag>,
    /// SCHEDULER was stated, one way or the other.
    pub scheduler_stated: bool,
    pub warehouse: Rc<str>,
    pub initialization_warehouse: Option<Rc<str>>,
    /// `None` is AUTO.
    pub configured_mode: Option<RefreshMode>,
    pub mode: RefreshMode,
    /// Why AUTO chose FULL.
    pub mode_reason: Option<Obstacle>,
    pub on_schedule: bool,
    pub backfill_from: Option<Path>,
    /// As it was written.
    pub start_at: Option<String>,
    pub is_clone: bool,
    pub suspension: Option<Suspension>,
    pub last_suspended: Option<Millis>,
    pub last_resumed: Option<Millis>,
}

/// Everything that binding a dynamic table needs.
#[derive(Debug, Clone)]
pub struct Definition {
    /// The CREATE statement.
    pub text: Rc<str>,
    /// Where `text` began in the `->>` pipe that spans count from. Nearly always 0.
    pub offset: usize,
    pub body: DynamicBody,
    pub declared: Vec<DerivedColumn>,
    pub frozen: Option<Frozen>,
    /// The account's at creation. A refresh has no session to take one from.
    pub zone: Zone,
    /// For a clone in another schema: the original, in whose schema its names are found.
    pub home: Option<Path>,
}

#[derive(Debug, Clone)]
pub struct Frozen {
    pub predicate: Parsed<Expr>,
    /// It was set by ALTER, so its spans do not point into the CREATE statement.
    pub altered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TargetLag {
    Downstream,
    Fixed(Millis),
}

impl fmt::Display for TargetLag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Downstream => f.write_str("DOWNSTREAM"),
            Self::Fixed(lag) => f.write_str(&clock::describe(*lag)),
        }
    }
}

impl DynamicTable {
    pub fn fixed_lag(&self) -> Option<Millis> {
        if let Some(TargetLag::Fixed(lag)) = self.target_lag { Some(lag) } else { None }
    }
}

impl Definition {
    /// For reading the clock, as the frozen predicate does. It is not for random numbers.
    pub fn context(&self, time: Millis) -> Context {
        Context::new(self.zone.clone(), clock::to_utc(time), 0)
    }

    pub fn body_text(&self) -> &str {
        match &self.body {
            DynamicBody::Query(query) => query.text(),
            DynamicBody::RefreshUsing(dml) => dml.text(),
        }
    }

    pub fn frozen_text(&self) -> Option<&str> {
        self.frozen.as_ref().map(|frozen| frozen.predicate.text())
    }

    /// A span of the statement, counted from the start of [`text`](Self::text).
    pub fn local(&self, span: Span) -> Option<Span> {
        let span =
            Span::new(span.start.checked_sub(self.offset)?, span.end.checked_sub(self.offset)?);
        (!span.is_empty() && span.end <= self.text.len()).then_some(span)
    }
}

impl Subject<'_> {
    /// The table that SELF names in REFRESH USING.
    pub fn as_self(self) -> Option<query::Table> {
        let DynamicBody::RefreshUsing(_) = self.definition.body else { return None };
        let declared = self.definition.declared.iter();
        Some(query::Table {
            id: self.id.handle(),
            namespace: self.path.namespace(),
            name: "SELF".into(),
            columns: declared
                .clone()
                .filter_map(|c| Some(query::Column::new(&c.name.text, c.ty?)))
                .collect(),
            rules: declared.map(|c| ColumnRule { not_null: c.not_null, default: None }).collect(),
            ..query::Table::default()
        })
    }
}

impl Account {
    /// `None` before the first refresh, and for anything but a dynamic table.
    pub fn data_timestamp(&self, id: ObjectId) -> Option<Millis> {
        self.scheduler.track(id)?.data_timestamp
    }

    pub fn check_initialized(&self, object: &Object) -> Result<()> {
        if object.dynamic_table().is_none() || self.data_timestamp(object.id).is_some() {
            return Ok(());
        }
        let path = self.catalog.path(object);
        Err(Diagnostic::compilation(format_args!("Dynamic Table '{path}' is not initialized."))
            .code("002741")
            .help("Refresh it by hand, or move the clock to its first scheduled refresh.")
            .fix(
                format!("Refresh {} first", spoken(&object.name)),
                Edit::insert(0, format!("ALTER DYNAMIC TABLE {path} REFRESH;\n")),
            ))
    }
}
