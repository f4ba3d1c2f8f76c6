//! A dynamic table's definition, bound to what its names mean now.
//!
//! Snowflake resolves the names again at every refresh. So do we, in effect: a binding is kept for
//! as long as the catalog is unchanged, or else every name that it looked up finds the same thing.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_functions::Context;
use lagline_query::{Column, Dml, FrozenRegion, Obstacle, Query, Source, UserFunction, View};
use lagline_storage::{ColumnId, TableId};
use lagline_syntax::ast::{self, DynamicBody};

use crate::{
    access::Use,
    account::Account,
    catalog::{Body, Catalog, ObjectId, Read, is_missing, spoken},
    clock::Millis,
    objects::{
        dynamic_table::{Definition, RefreshMode},
        table::{check_distinct, names_and_types},
    },
    scope::{Lookup, Scope, Subject},
};

#[derive(Debug)]
pub struct Binding {
    pub definition: Rc<Definition>,
    pub program: Program,
    pub region: Option<Rc<FrozenRegion>>,
    /// What refreshes leave alone: `region`, and the rows that a lifecycle policy expires.
    pub untouched: Option<Rc<FrozenRegion>>,
    pub key: Option<Vec<usize>>,
    pub reads: Vec<Read>,
    /// One for each of the program's sources but SELF, in order.
    pub feeds: Vec<Feed>,
    pub reads_clock: bool,
    /// What its owner needs privileges on.
    pub uses: Vec<Use>,
    lookups: Vec<Lookup>,
}

#[derive(Debug)]
pub enum Program {
    Query(Rc<Query>),
    /// REFRESH USING
    Custom(Box<Dml>),
}

/// A stored table that a definition reads, as it was at binding.
#[derive(Debug)]
pub struct Feed {
    /// Its index among the program's sources.
    pub source: usize,
    pub object: ObjectId,
    pub stored: TableId,
    pub is_dynamic: bool,
    pub is_tracked: bool,
    pub tracking_breaks: u32,
    pub column_ids: Vec<ColumnId>,
}

/// The outcome of binding one table, for one generation of the catalog.
#[derive(Debug, Clone)]
pub struct Bound {
    generation: u64,
    pub binding: Result<Rc<Binding>>,
    /// The shortest time for which an input keeps unread changes, and that input.
    pub patience: Option<(Millis, ObjectId)>,
}

impl Binding {
    pub fn query(&self) -> Option<&Rc<Query>> {
        if let Program::Query(query) = &self.program { Some(query) } else { None }
    }

    pub fn columns(&self) -> &[Column] {
        match &self.program {
            Program::Query(query) => query.columns(),
            Program::Custom(dml) => &dml.target().table.columns,
        }
    }

    pub fn sources(&self) -> &[Source] {
        self.program.sources()
    }

    pub fn views(&self) -> &[Rc<View>] {
        match &self.program {
            Program::Query(query) => query.views(),
            Program::Custom(dml) => dml.views(),
        }
    }

    pub fn functions(&self) -> &[Rc<UserFunction>] {
        match &self.program {
            Program::Query(query) => query.functions(),
            Program::Custom(dml) => dml.functions(),
        }
    }

    pub fn notices(&self) -> &[Notice] {
        match &self.program {
            Program::Query(query) => query.notices(),
            Program::Custom(dml) => dml.notices(),
        }
    }

    /// Whether the result can differ between the two readings of the clock alone.
    pub fn clock_moved(&self, before: Millis, after: Millis) -> bool {
        let moved = |before: &Context, after: &Context| match &self.program {
            Program::Query(query) => query.clock_moved(before, after),
            Program::Custom(dml) => dml.clock_moved(before, after),
        };
        self.reads_clock && moved(&self.definition.context(before), &self.definition.context(after))
    }

    /// Whether the two are sure to have the same plan, so that one's operator state serves the
    /// other. Most changes to the catalog, such as a grant or a comment, leave a plan as it was.
    pub fn has_plan_of(&self, other: &Self) -> bool {
        let is_plain = |binding: &Self| {
            let is_frozen =
                |source: &Source| source.table.frozen.iter().any(|f| f.region.is_some());
            let expires_rows = binding.untouched.as_ref().map(Rc::as_ptr)
                != binding.region.as_ref().map(Rc::as_ptr);
            binding.query().is_some_and(|query| query.verdict().incremental.is_none())
                && binding.functions().is_empty()
                && !binding.sources().iter().any(is_frozen)
                && !expires_rows
        };
        fn table(source: &Source) -> impl PartialEq {
            let table = &source.table;
            (table.id, &table.name, &table.columns, &table.key)
        }
        fn view(view: &Rc<View>) -> impl PartialEq {
            (view.id, &view.name, &view.columns, view.query.text())
        }
        std::ptr::eq(self, other)
            || Rc::ptr_eq(&self.definition, &other.definition)
                && is_plain(self)
                && is_plain(other)
                && self.sources().iter().map(table).eq(other.sources().iter().map(table))
                && self.views().iter().map(view).eq(other.views().iter().map(view))
    }

    fn holds(&self, catalog: &Catalog) -> bool {
        self.lookups.iter().all(|lookup| lookup.holds(catalog))
    }
}

impl Program {
    fn sources(&self) -> &[Source] {
        match self {
            Self::Query(query) => query.sources(),
            Self::Custom(dml) => dml.sources(),
        }
    }
}

impl Account {
    pub fn bind(&self, subject: Subject) -> Result<Binding> {
        let (scope, definition) = (Scope::of_definition(self, subject), subject.definition);
        let home = definition.home.as_ref().unwrap_or(subject.path).namespace();
        let explain = |error: Diagnostic| match scope.asked_for_variable.get() {
            true => error.reworded(|_| {
                "SQL compilation error:\nA dynamic table cannot use a session variable.".into()
            }),
            false => error,
        };
        let (program, region) = match &definition.body {
            DynamicBody::Query(sql) => {
                let declared = names_and_types(&definition.declared);
                let query = Query::bind_as(sql, &declared, &scope, &home).map_err(explain)?;
                check_query(&query).map_err(|error| error.at(sql.span))?;
                let region = definition.frozen.as_ref().map(|frozen| {
                    let region = FrozenRegion::bind(&frozen.predicate, &query, &scope, &home)
                        .map_err(explain)?;
                    Ok::<_, Diagnostic>(Rc::new(if frozen.altered {
                        region.unplaced()
                    } else {
                        region
                    }))
                });
                let region = region.transpose()?;
                (Program::Query(Rc::new(query)), region)
            }
            DynamicBody::RefreshUsing(sql) => {
                let dml = Dml::bind(sql, &scope, &home).map_err(|error| {
                    let written = error
                        .span
                        .filter(|_| is_missing(&error))
                        .map(|span| sql.source.slice(span));
                    match written.is_some_and(|name| {
                        name.rsplit('.').next().is_some_and(|last| {
                            last.eq_ignore_ascii_case(&spoken(&subject.path.name))
                        })
                    }) {
                        true => error.reworded(|message| {
                            format!("{message} Write SELF for the table's own rows.")
                        }),
                        false => explain(error),
                    }
                })?;
                check_custom(&dml, &sql.ast, subject.id).map_err(|error| error.at(sql.span))?;
                (Program::Custom(Box::new(dml)), None)
            }
        };
        let sources = program.sources();
        self.check_sources(sources, subject, matches!(program, Program::Custom(_)))?;
        let others =
            sources.iter().enumerate().filter(|(_, source)| source.table.id != subject.id.handle());
        let feeds = others.map(|(i, source)| self.feed(i, source)).collect::<Result<_>>()?;
        let (key, reads_clock) = match &program {
            Program::Query(query) => (query.key(), query.reads_clock()),
            Program::Custom(dml) => {
                let (epoch, later) = (definition.context(0), definition.context(self.now + 1));
                (None, dml.clock_moved(&epoch, &later))
            }
        };
        let expired = match &program {
            Program::Query(query) => self.expired_region(subject, query)?,
            Program::Custom(_) => None,
        };
        let untouched = match (&region, expired) {
            (Some(frozen), Some(expired)) => Some(Rc::new(frozen.or(&expired))),
            (_, expired) => expired.map(Rc::new).or_else(|| region.clone()),
        };
        let reads = scope.reads(sources, &subject.path.namespace());
        let (definition, lookups) = (definition.clone(), scope.lookups.take());
        Ok(Binding {
            definition,
            program,
            region,
            untouched,
            key,
            reads,
            feeds,
            reads_clock,
            lookups,
            uses: scope.reader.take_uses(),
        })
    }

    fn feed(&self, index: usize, source: &Source) -> Result<Feed> {
        let object = ObjectId::from_handle(source.table.id);
        let table = self.catalog.table(object)?;
        Ok(Feed {
            source: index,
            object,
            stored: table.stored,
            is_dynamic: self.catalog.dynamic_table(object).is_some(),
            is_tracked: table.change_tracking,
            tracking_breaks: table.tracking_breaks,
            column_ids: self.stored(object)?.snapshot().column_ids().to_vec(),
        })
    }

    fn check_sources(&self, sources: &[Source], subject: Subject, is_custom: bool) -> Result<()> {
        for source in sources {
            let refuse = |message: String| Err(Diagnostic::compilation(message).at(source.span));
            let is_dynamic =
                self.catalog.dynamic_table(ObjectId::from_handle(source.table.id)).is_some();
            let is_self =
                is_custom && source.table.name == "SELF" && source.table.id == subject.id.handle();
            let name = spoken(&source.table.name);
            match &source.changes {
                Some(_) if !is_custom => {
                    return refuse("CHANGES in a dynamic table needs REFRESH USING.".into());
                }
                Some(_) if is_self => return refuse("CHANGES cannot be used on SELF.".into()),
                Some(_)
                    if self
                        .catalog
                        .dynamic_table(ObjectId::from_handle(source.table.id))
                        .is_some_and(|table| table.mode == RefreshMode::Full) =>
                {
                    return refuse(format!(
                        "Change tracking is not supported on {name}, which refreshes in FULL mode, so CHANGES cannot read it."
                    ));
                }
                Some(changes) if source.travel.is_some() || changes.end.is_some() => {
                    return refuse(
                        "CHANGES in REFRESH USING takes no AT, BEFORE or END: it covers the time \
                         since the last refresh."
                            .into(),
                    );
                }
                _ if source.travel.is_some() => {
                    return refuse(
                        "A dynamic table cannot use Time Travel in its definition.".into(),
                    );
                }
                _ if is_self => continue,
                _ => {}
            }
            if source.table.namespace == subject.path.namespace()
                && *source.table.name == *subject.path.name
            {
                let instead = if is_custom { " Write SELF for its own rows." } else { "" };
                return refuse(format!(
                    "Cyclic dependency: a dynamic table that names itself makes a cycle.{instead}"
                ));
            }
            if let Some(view) = source.views.first().filter(|_| is_dynamic && !source.boundary) {
                let view = spoken(&view.name);
                return refuse(format!(
                    "The view {view} reads the dynamic table {name}, so a dynamic table can only \
                     read it as DYNAMIC_TABLE_REFRESH_BOUNDARY({view})."
                ));
            }
            if is_dynamic
                && source.boundary
                && sources.iter().any(|s| s.table.id == source.table.id && !s.boundary)
            {
                return refuse(format!(
                    "{name} is read both inside and outside DYNAMIC_TABLE_REFRESH_BOUNDARY."
                ));
            }
        }
        Ok(())
    }

    /// Brings the table's kept binding up to date with the catalog. Costs nothing if that is
    /// unchanged.
    pub fn rebind(&mut self, id: ObjectId) -> Result<Bound> {
        let generation = self.catalog.generation();
        let kept = self.scheduler.track(id).and_then(|track| track.bound.as_ref());
        if let Some(bound) = kept.filter(|bound| bound.generation == generation) {
            return Ok(bound.clone());
        }
        let (object, table) = (self.catalog.object(id)?, self.catalog.dynamic(id)?);
        let is_unmoved =
            |bound: &&Bound| self.catalog.lineage(object).all(|o| o.generation <= bound.generation);
        let kept = kept.filter(is_unmoved).and_then(|bound| bound.binding.clone().ok());
        let binding = match kept.filter(|binding| binding.holds(&self.catalog)) {
            Some(binding) => Ok(binding),
            None => {
                let subject =
                    Subject { id, path: &self.catalog.path(object), definition: &table.definition };
                self.bind(subject)
                    .map(Rc::new)
                    .map_err(|error| if is_missing(&error) { error.code("002037") } else { error })
            }
        };
        let binding = binding.and_then(|b| self.check_may_refresh(object, &b).map(|()| b));
        let feeds = binding.iter().flat_map(|binding| &binding.feeds);
        let patience = feeds
            .filter_map(|feed| {
                Some((self.catalog.changes_kept_for(self.catalog.get(feed.object)?), feed.object))
            })
            .min();
        let bound = Bound { generation, binding, patience };
        if let Some(track) = self.scheduler.track_mut(id) {
            track.bound = Some(bound.clone());
        }
        Ok(bound)
    }

    /// Turns change tracking on for everything that `binding` reads, as its owner would.
    pub fn enable_change_tracking(&mut self, binding: &Binding) -> Result<()> {
        for feed in binding.feeds.iter().filter(|feed| !feed.is_tracked) {
            if self.catalog.get(feed.object).is_some() {
                self.catalog.table_mut(feed.object)?.track_changes(self.now);
            }
        }
        for view in binding.sources().iter().flat_map(|source| &source.views) {
            let id = ObjectId::from_handle(view.id);
            let is_untracked =
                |body: &Body| matches!(body, Body::View(view) if !view.change_tracking);
            if self.catalog.get(id).is_some_and(|object| is_untracked(&object.body))
                && let Body::View(view) = &mut self.catalog.object_mut(id)?.body
            {
                view.change_tracking = true;
            }
        }
        Ok(())
    }
}

fn check_query(query: &Query) -> Result<()> {
    check_supported(query.verdict().unsupported.as_ref(), query.sources().len())?;
    check_distinct(query.columns().iter().map(|column| (column.name.as_str(), None)))
}

fn check_supported(unsupported: Option<&Obstacle>, sources: usize) -> Result<()> {
    if let Some(obstacle) = unsupported {
        let error = Diagnostic::compilation(&obstacle.reason).at(obstacle.span);
        return Err(obstacle.hint.into_iter().fold(error, Diagnostic::help));
    }
    if sources == 0 {
        return Err(Diagnostic::compilation("A dynamic table must have at least one base table."));
    }
    Ok(())
}

fn check_custom(dml: &Dml, sql: &ast::Dml, id: ObjectId) -> Result<()> {
    if !matches!(sql, ast::Dml::Insert { .. } | ast::Dml::Merge(_))
        || dml.target().table.id != id.handle()
    {
        return Err(Diagnostic::compilation(
            "REFRESH USING takes INSERT INTO SELF or MERGE INTO SELF.",
        ));
    }
    // The target is one of the sources, but is not read.
    check_supported(dml.unsupported(), dml.sources().len() - 1)
}
