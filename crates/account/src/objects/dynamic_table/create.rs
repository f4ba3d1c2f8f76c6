//! CREATE DYNAMIC TABLE and CREATE OR ALTER: from a statement to a table, its backfill and its
//! first refresh.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Edit, Result, Span};
use lagline_functions::{cast, cast_is_noop};

use lagline_storage::Writes;
use lagline_syntax::{
    Parsed,
    ast::{self, Create, DynamicBody, Key, ObjectKind, PropertyValue, Statement, Versioned},
};
use lagline_value::{Row, Type};
use lagline_views::RefreshTrigger;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId},
    objects::{
        dynamic_table::{Definition, DynamicTable, Frozen, RefreshMode},
        table::{self, Column, Table},
    },
    refresh::{binding::Binding, reshape, track::Track},
    scope::Subject,
    statement::settings::{Setting, find},
};

/// The status line of CREATE.
pub fn created(name: &str, table: &DynamicTable) -> String {
    let because = table
        .mode_reason
        .iter()
        .map(|o| format!(" FULL refresh mode was selected because: {}", o.reason));
    format!("Dynamic table {name} successfully created.{}", because.collect::<String>())
}

/// What a CREATE statement says, checked and bound.
struct Stated<'a> {
    definition: Rc<Definition>,
    binding: Binding,
    columns: Vec<Column>,
    constraints: &'a [ast::Constraint],
    configured_mode: Option<RefreshMode>,
    on_schedule: bool,
    backfill: Option<(&'a Versioned, Span)>,
    start_at: Option<&'a ast::Travel>,
    /// The settings that ALTER could make too.
    alterable: Vec<Setting>,
}

impl Account {
    fn state<'a>(
        &self,
        object: &Object,
        create: &'a Create,
        settings: &'a [Setting],
        statement: &Parsed<Statement>,
    ) -> Result<Stated<'a>> {
        let ast::Definition::DynamicTable { columns: declared, constraints, body } =
            &create.definition
        else {
            return Err(Diagnostic::internal("this does not define a dynamic table"));
        };
        check_combination(create, body, declared, settings)?;
        let value = |key| {
            find(settings, key).and_then(|setting| Some((setting.value.as_ref()?, setting.span)))
        };
        let word = |key| find(settings, key).and_then(Setting::word);
        let frozen = match value(Key::FrozenWhere) {
            Some((PropertyValue::Expr(predicate), _)) => {
                Some(Frozen { predicate: predicate.clone(), altered: false })
            }
            _ => None,
        };
        let old = self.catalog.dynamic_table(object.id);
        let definition = Rc::new(Definition {
            text: statement.text().into(),
            offset: statement.span.start,
            body: body.clone(),
            declared: declared.clone(),
            frozen,
            home: None,
            zone: old.map_or_else(|| self.account_zone(), |old| old.definition.zone.clone()),
        });
        let path = self.catalog.path(object);
        let binding = self.bind(Subject { id: object.id, path: &path, definition: &definition })?;
        self.check_sources_granted(object, &binding)?;
        self.notify_all(binding.notices());
        let is_alterable = |s: &&Setting| {
            use Key::{BackfillFrom, FrozenWhere, Initialize, RefreshMode, StartAt};
            !matches!(s.key, RefreshMode | Initialize | FrozenWhere | BackfillFrom | StartAt)
        };
        Ok(Stated {
            columns: table::derived_columns(binding.columns(), declared)?,
            definition,
            binding,
            constraints,
            configured_mode: word(Key::RefreshMode).and_then(RefreshMode::named),
            on_schedule: word(Key::Initialize) == Some("ON_SCHEDULE"),
            backfill: match value(Key::BackfillFrom) {
                Some((PropertyValue::Versioned(source), span)) => Some((source, span)),
                _ => None,
            },
            start_at: match value(Key::StartAt) {
                Some((PropertyValue::Travel(travel), _)) => Some(travel),
                _ => None,
            },
            alterable: settings.iter().filter(is_alterable).cloned().collect(),
        })
    }

    /// Builds the table and runs its first refresh, all before it has its name.
    pub fn create_dynamic_table(
        &mut self,
        object: Object,
        create: &Create,
        settings: &[Setting],
        statement: &Parsed<Statement>,
    ) -> Result<ObjectId> {
        self.check_room_for_dynamic_table()?;
        let mut settings = settings.to_vec();
        let iceberg = self.take_iceberg(&mut settings)?;
        let stated = self.state(&object, create, &settings, statement)?;
        let (mode, mode_reason) = match stated.binding.query() {
            Some(query) => self.settle_mode(stated.configured_mode, query)?,
            None => (RefreshMode::CustomIncremental, None),
        };
        let table = self.new_table(stated.columns.clone());
        let dynamic = DynamicTable {
            table: Table { change_tracking: true, iceberg, ..table },
            definition: stated.definition.clone(),
            reads: stated.binding.reads.clone(),
            region: stated.binding.region.clone(),
            derived_key: stated.binding.key.clone(),
            target_lag: None,
            scheduler_stated: false,
            warehouse: "".into(),
            initialization_warehouse: None,
            configured_mode: stated.configured_mode,
            mode,
            mode_reason,
            on_schedule: stated.on_schedule,
            backfill_from: None,
            start_at: stated.start_at.map(|travel| statement.source.slice(travel.span).into()),
            is_clone: false,
            suspension: None,
            last_suspended: None,
            last_resumed: None,
        };
        let id =
            self.catalog.insert(Object { body: Body::DynamicTable(Box::new(dynamic)), ..object });
        self.check_no_cycle(id).map_err(|error| error.at(create.name.span()))?;
        self.finish_definition(id, &stated)?;
        if let Some((source, span)) = stated.backfill {
            self.backfill(id, source).map_err(|error| error.at(span))?;
        }
        let mut track = Track::new(self.revision(id, &["CREATE_DYNAMIC_TABLE"])?);
        if stated.backfill.is_some() && mode == RefreshMode::CustomIncremental {
            let start = stated.start_at.map(|travel| self.moment_of_clause(travel)).transpose()?;
            track.frontier = Some(Rc::new(self.frontier_at(Rc::new(stated.binding), start)?));
        }
        self.scheduler.tracks.insert(id, Rc::new(track));

        if !stated.on_schedule && !self.is_trial {
            self.check_operates_upstream(id, "002757")?;
            let data_timestamp = self.refresh_now(&[id], RefreshTrigger::Creation)?;
            self.check_refreshed(id, data_timestamp, None)?;
        }
        self.advise_on_creation(id, &settings);
        Ok(id)
    }

    pub(super) fn check_room_for_dynamic_table(&self) -> Result<()> {
        let limit = self.limits.dynamic_tables;
        // Counting is slow, and there cannot be more than there ever were.
        if self.scheduler.tracks.len() as u64 >= limit
            && self.catalog.dynamic_tables().count() as u64 >= limit
        {
            return Err(Diagnostic::limit(format!(
                "An account is limited to {limit} dynamic tables."
            )));
        }
        Ok(())
    }

    fn finish_definition(&mut self, id: ObjectId, stated: &Stated) -> Result<()> {
        self.apply_to_dynamic_table(id, &stated.alterable)?;
        stated.constraints.iter().try_for_each(|constraint| self.add_constraint(id, constraint))?;
        self.check_frozen_keys(id)?;
        if self.catalog.dynamic(id)?.mode != RefreshMode::Full {
            self.check_may_track(self.catalog.object(id)?, &stated.binding)?;
            self.enable_change_tracking(&stated.binding)?;
        }
        Ok(())
    }

    /// Starts the table as a zero-copy clone of `source`. Rows are copied only to convert them.
    fn backfill(&mut self, id: ObjectId, source: &Versioned) -> Result<()> {
        let refuse =
            |why: String| Diagnostic::compilation(format_args!("Invalid BACKFILL FROM: {why}"));
        let name = self.name(&source.name)?;
        let original =
            self.catalog.lookup(ObjectKind::Table, &name, &self.namespace(), true)?.clone();
        let theirs =
            original.table().ok_or_else(|| refuse(format!("{name} is a view, not a table.")))?;
        self.check_initialized(&original)?;
        let dynamic = self.catalog.dynamic(id)?;
        let (ours, context) = (dynamic.table.clone(), dynamic.definition.context(self.now));
        if theirs.columns.len() != ours.columns.len() {
            let (has, needs) = (theirs.columns.len(), ours.columns.len());
            return Err(refuse(format!(
                "the dynamic table has {needs} columns, but {name} has {has}."
            )));
        }
        let pairs: Vec<_> = theirs.columns.iter().zip(&ours.columns).collect();
        if let Some((from, to)) = pairs.iter().find(|(from, to)| !are_compatible(from.ty, to.ty)) {
            return Err(refuse(format!(
                "column {} of {name} is {}, which is not compatible with {} {}.",
                from.name, from.ty, to.name, to.ty
            )));
        }
        let key =
            |table: &Table| table.clustering().map(|text| text.to_uppercase().replace(' ', ""));
        if key(theirs) != key(&ours) {
            return Err(refuse(format!(
                "{name} must have the same clustering key as the dynamic table."
            )));
        }

        let moment =
            source.travel.as_ref().map(|travel| self.moment_of_clause(travel)).transpose()?;
        let stored = self.clone_table(&original, moment)?.stored;
        let rows = self.storage.table(stored)?.snapshot().clone();
        for (&column_id, column) in rows.column_ids().iter().zip(&ours.columns) {
            self.storage.redefine_column(stored, column_id, (column.name.clone(), column.ty))?;
        }
        self.storage.drop_table(ours.stored);
        let path = self.catalog.path(&original);
        let dynamic = self.catalog.dynamic_mut(id)?;
        (dynamic.table.stored, dynamic.backfill_from) = (stored, Some(path));

        if pairs.iter().all(|(from, to)| cast_is_noop(from.ty, to.ty)) {
            return Ok(());
        }
        let convert = |(_, row): (_, Row)| {
            let values = row.iter().zip(&pairs);
            values.map(|(value, (from, to))| cast(value, from.ty, to.ty, &context)).collect()
        };
        let insert = rows.rows().map(convert).collect::<Result<_>>()?;
        // Values that fit a narrower type of the same scale stay as they are stored.
        if pairs.iter().all(|(a, b)| cast_is_noop(a.ty, b.ty) || cast_is_noop(b.ty, a.ty)) {
            return Ok(());
        }
        self.write(id, Writes { overwrite: true, insert, ..Writes::default() }, self.stamp())
            .map(drop)
    }

    /// CREATE OR ALTER: takes the new definition at once, and leaves the rows to the next refresh.
    pub fn redefine_dynamic_table(
        &mut self,
        id: ObjectId,
        create: &Create,
        settings: &[Setting],
        statement: &Parsed<Statement>,
    ) -> Result<()> {
        self.wait_until_free(id);
        let old = self.catalog.dynamic(id)?.clone();
        let stated = self.state(self.catalog.object(id)?, create, settings, statement)?;
        self.check_fixed_at_creation(&old, &stated, statement)?;
        check_column_change(&old.table.columns, &stated.columns)?;

        let names = |columns: &[Column]| columns.iter().map(|c| c.name.clone()).collect::<Vec<_>>();
        let is_redefined = !same_body(&old.definition.body, &stated.definition.body)
            || names(&old.table.columns) != names(&stated.columns);
        let (mode, mode_reason) = match (stated.binding.query(), stated.configured_mode) {
            (None, _) => (RefreshMode::CustomIncremental, None),
            // AUTO was settled at creation, and stands for as long as that mode can work.
            (Some(query), None) if old.mode == RefreshMode::Full => {
                (old.mode, self.settle_mode(None, query)?.1)
            }
            (Some(query), None) if self.obstacle(query).is_none() => (old.mode, None),
            (Some(query), configured) => self.settle_mode(configured, query)?,
        };
        let reason = if mode == RefreshMode::CustomIncremental {
            None
        } else if is_redefined {
            Some("Dynamic table definition changed.")
        } else if mode.is_maintained() != old.mode.is_maintained() {
            Some("Refresh mode changed.")
        } else {
            self.thawing(id, stated.binding.region.as_deref())?
        };

        let mut table = old.table.clone();
        reshape(&mut self.storage, &mut table, stated.binding.columns())?;
        (table.columns, table.constraints, table.cluster_by) =
            (stated.columns.clone(), vec![], vec![]);
        let new = DynamicTable {
            table,
            definition: stated.definition.clone(),
            reads: stated.binding.reads.clone(),
            region: stated.binding.region.clone(),
            // Until they are rebuilt, the stored rows have the new query's key only if it is the old.
            derived_key: stated.binding.key.clone().filter(|key| {
                let old_key = old.derived_key.iter().flatten().map(|&c| &old.table.columns[c].name);
                !is_redefined || old_key.eq(key.iter().map(|&c| &stated.columns[c].name))
            }),
            scheduler_stated: false,
            initialization_warehouse: None,
            configured_mode: stated.configured_mode,
            mode,
            mode_reason,
            ..old.clone()
        };
        let object = self.catalog.object(id)?.clone();
        self.catalog.insert(Object { body: Body::DynamicTable(Box::new(new)), ..object });
        self.check_no_cycle(id)?;
        self.finish_definition(id, &stated)?;
        self.require_rebuild(id, reason);
        self.after_settings(id, &old)?;
        self.advise_on_creation(id, settings);
        Ok(())
    }

    fn check_fixed_at_creation(
        &self,
        old: &DynamicTable,
        stated: &Stated,
        statement: &Parsed<Statement>,
    ) -> Result<()> {
        let backfill = stated.backfill.map(|(source, _)| self.name(&source.name)).transpose()?;
        let start_at = stated.start_at.map(|travel| statement.source.slice(travel.span));
        let fixed = if stated.on_schedule != old.on_schedule {
            "INITIALIZE"
        } else if backfill.is_some_and(|name| {
            old.backfill_from.as_ref().is_none_or(|path| {
                let parts = [&path.name, &path.schema, &path.database];
                !name.parts.iter().rev().zip(parts).all(|(written, part)| **written == **part)
            })
        }) {
            "BACKFILL FROM"
        } else if start_at.is_some_and(|text| old.start_at.as_deref() != Some(text)) {
            "START AT"
        } else if stated.binding.query().is_none() != (old.mode == RefreshMode::CustomIncremental) {
            "between a query and REFRESH USING"
        } else {
            return Ok(());
        };
        Err(Diagnostic::compilation(format_args!("CREATE OR ALTER cannot change {fixed}."))
            .help("Use CREATE OR REPLACE."))
    }
}

/// Refuses what is missing, and what does not go together.
fn check_combination(
    create: &Create,
    body: &DynamicBody,
    declared: &[ast::DerivedColumn],
    settings: &[Setting],
) -> Result<()> {
    let (given, name) = (|key| find(settings, key), create.name.span());
    let refuse = |message: &str, span| Err(Diagnostic::compilation(message).at(span));
    let lacking = |key: Key, value: &str| {
        let error = Diagnostic::compilation(format_args!("Missing option(s): [{key}]")).at(name);
        let add = |first: &Setting| Edit::insert(first.span.start, format!("{key} = {value} "));
        let after_name =
            declared.is_empty().then(|| Edit::insert(name.end, format!(" {key} = {value}")));
        let edit = settings.first().map(add).or(after_name);
        Err(edit
            .into_iter()
            .fold(error, |error, edit| error.fix(format!("Add {key} = {value}"), edit)))
    };
    if given(Key::TargetLag).is_none()
        && given(Key::Scheduler).and_then(Setting::word) != Some("DISABLE")
    {
        return lacking(Key::TargetLag, "'1 minute'");
    }
    if given(Key::Warehouse).is_none() {
        return lacking(Key::Warehouse, "compute_wh");
    }
    if let Some(required) = create.properties.get(Key::RequireUser)
        && given(Key::Initialize).and_then(Setting::word) != Some("ON_SCHEDULE")
    {
        return refuse("REQUIRE USER needs INITIALIZE = ON_SCHEDULE.", required.span);
    }
    let mode = given(Key::RefreshMode).and_then(|s| Some((RefreshMode::named(s.word()?)?, s.span)));
    let is_custom = matches!(body, DynamicBody::RefreshUsing(_));
    if let Some((_, span)) =
        mode.filter(|&(mode, _)| (mode == RefreshMode::CustomIncremental) != is_custom)
    {
        return refuse(
            "REFRESH USING and REFRESH_MODE = CUSTOM_INCREMENTAL only go with each other.",
            span,
        );
    }
    if is_custom && (declared.is_empty() || declared.iter().any(|column| column.ty.is_none())) {
        return refuse("REFRESH USING needs a column list that gives each column a type.", name);
    }
    match (is_custom, given(Key::FrozenWhere), given(Key::BackfillFrom), given(Key::StartAt)) {
        (true, Some(frozen), ..) => {
            refuse("FROZEN WHERE cannot be combined with REFRESH USING.", frozen.span)
        }
        (_, _, None, Some(start)) => refuse("START AT requires BACKFILL FROM.", start.span),
        (false, _, _, Some(start)) => {
            refuse("START AT is only for a table with REFRESH USING.", start.span)
        }
        (false, None, Some(backfill), _) => refuse(
            "BACKFILL FROM needs FROZEN WHERE: only the frozen region is copied.",
            backfill.span,
        ),
        _ => Ok(()),
    }
}

fn check_column_change(old: &[Column], new: &[Column]) -> Result<()> {
    let kept = old.iter().filter(|column| new.iter().any(|other| other.name == column.name));
    for (before, after) in kept.zip(new) {
        let problem = if before.name != after.name {
            format!("put column {} before {}: new columns go at the end", after.name, before.name)
        } else if before.ty != after.ty {
            format!("change the type of column {} from {} to {}", before.name, before.ty, after.ty)
        } else {
            continue;
        };
        return Err(Diagnostic::compilation(format_args!("CREATE OR ALTER cannot {problem}."))
            .help("Use CREATE OR REPLACE."));
    }
    Ok(())
}

/// Whether two definitions have the same tokens, whatever their spacing, comments and case.
fn same_body(old: &DynamicBody, new: &DynamicBody) -> bool {
    let tokens = |body: &DynamicBody| {
        let (source, span) = match body {
            DynamicBody::Query(query) => (&query.source, query.span),
            DynamicBody::RefreshUsing(dml) => (&dml.source, dml.span),
        };
        let mut span = span;
        while source.slice(span).starts_with('(') && source.after(span.start).next() == Some(span) {
            span = source.after(span.start + 1).fold(Span::default(), Span::to);
        }
        let (mut tokens, mut end) = (vec![], span.end);
        while let Some(token) =
            source.before(end).filter(|token| token.start >= span.start && token.start < end)
        {
            let text = source.slice(token);
            tokens.push(if text.contains(['\'', '"', '$']) {
                text.to_owned()
            } else {
                text.to_uppercase()
            });
            end = token.start;
        }
        tokens
    };
    tokens(old) == tokens(new)
}

fn are_compatible(from: Type, to: Type) -> bool {
    table::family(from) == table::family(to)
        || from.is_numeric() && to.is_numeric()
        || matches!((from, to), (Type::Timestamp { .. }, Type::Timestamp { .. }))
}
