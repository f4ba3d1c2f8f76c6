//! ALTER DYNAMIC TABLE .. SET and UNSET, and the rules that any change of settings must keep.

use std::rc::Rc;

use lagline_diagnostic::{Diagnostic, Edit, Result, Span};
use lagline_query::FrozenRegion;
use lagline_syntax::ast::{Key, Lag, ObjectKind, PropertyValue};

use crate::{
    account::Account,
    catalog::{ObjectId, spoken},
    clock::{self, MINUTE, SECOND},
    objects::dynamic_table::{Definition, DynamicTable, Frozen, RefreshMode, TargetLag},
    scope::Subject,
    statement::settings::{Setting, find},
};

const LAG_CONFLICT: &str = "Lengthen this lag, or set that table's to DOWNSTREAM.";

/// Whether the error is that of [`Account::check_lag`].
pub fn is_lag_conflict(error: &Diagnostic) -> bool {
    error.help.as_deref() == Some(LAG_CONFLICT)
}

impl Account {
    pub fn set_on_dynamic_table(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        let old = self.catalog.dynamic(id)?.clone();
        self.apply_to_dynamic_table(id, settings)?;
        self.after_settings(id, &old)?;
        if let Some(lag) = find(settings, Key::TargetLag) {
            self.advise_on_lag(id, lag);
        }
        Ok(())
    }

    pub(super) fn apply_to_dynamic_table(
        &mut self,
        id: ObjectId,
        settings: &[Setting],
    ) -> Result<()> {
        for setting in settings {
            match (setting.key, &setting.value) {
                (Key::TargetLag | Key::Scheduler, Some(_)) => {}
                (Key::Warehouse, Some(PropertyValue::Object(name))) => {
                    let name = self.require_named(ObjectKind::Warehouse, name)?.name.clone();
                    self.catalog.dynamic_mut(id)?.warehouse = name;
                }
                (Key::InitializationWarehouse, Some(PropertyValue::Object(name))) => {
                    let name = self.require_named(ObjectKind::Warehouse, name)?.name.clone();
                    self.catalog.dynamic_mut(id)?.initialization_warehouse = Some(name);
                }
                (Key::InitializationWarehouse, None) => {
                    self.catalog.dynamic_mut(id)?.initialization_warehouse = None
                }
                (Key::FrozenWhere, Some(PropertyValue::Expr(predicate))) => {
                    let frozen = Frozen { predicate: predicate.clone(), altered: true };
                    self.set_frozen(id, Some(frozen), setting.span)?;
                }
                (Key::FrozenWhere, None) => self.set_frozen(id, None, setting.span)?,
                (Key::ClusterBy | Key::LifecyclePolicy, _) => {
                    self.set_on_table(id, std::slice::from_ref(setting))?
                }
                _ => return Err(setting.misplaced()),
            }
        }
        self.set_schedule(id, find(settings, Key::TargetLag), find(settings, Key::Scheduler))
    }

    fn set_schedule(
        &mut self,
        id: ObjectId,
        lag: Option<&Setting>,
        scheduler: Option<&Setting>,
    ) -> Result<()> {
        let table = self.catalog.dynamic_mut(id)?;
        table.scheduler_stated |= scheduler.is_some();
        let disables = scheduler.and_then(Setting::word) == Some("DISABLE");
        let Some(lag) = lag else {
            match scheduler {
                Some(_) if disables => table.target_lag = None,
                Some(enable) if table.target_lag.is_none() => {
                    let message = "SCHEDULER = ENABLE needs a TARGET_LAG.";
                    return Err(Diagnostic::compilation(message).at(enable.span));
                }
                _ => {}
            }
            return Ok(());
        };
        if disables {
            let message = "TARGET_LAG cannot be set together with SCHEDULER = DISABLE.";
            return Err(Diagnostic::compilation(message)
                .at(lag.span)
                .fix("Remove the lag", Edit::replace(lag.span, "")));
        }
        table.target_lag = Some(match lag.value {
            Some(PropertyValue::Lag(Lag::Seconds(seconds))) if seconds * SECOND < MINUTE => {
                return Err(Diagnostic::compilation(
                    "Invalid TARGET_LAG: the shortest target lag is 60 seconds.",
                )
                .at(lag.value_span)
                .fix("Use 1 minute", Edit::replace(lag.value_span, "'1 minute'")));
            }
            Some(PropertyValue::Lag(Lag::Seconds(seconds))) => TargetLag::Fixed(seconds * SECOND),
            _ => TargetLag::Downstream,
        });
        self.check_lag(id, lag.value_span).map_err(|(error, floor)| {
            error.fix(format!("Use {floor}"), Edit::replace(lag.value_span, format!("'{floor}'")))
        })
    }

    /// A table cannot ask to be fresher than one that it reads. The error comes with the floor.
    pub fn check_lag(&self, id: ObjectId, span: Span) -> Result<(), (Diagnostic, String)> {
        let Some(object) = self.catalog.get(id) else { return Ok(()) };
        let Some(lag) = object.dynamic_table().and_then(DynamicTable::fixed_lag) else {
            return Ok(());
        };
        let bare = self.catalog.inputs(object).filter(|(read, _)| !read.boundary);
        let floors =
            bare.filter_map(|(_, input)| Some((input.dynamic_table()?.fixed_lag()?, input)));
        match floors.max_by_key(|&(floor, _)| floor).filter(|&(floor, _)| floor > lag) {
            None => Ok(()),
            Some((floor, input)) => {
                let (lag, floor, input) =
                    (clock::describe(lag), clock::describe(floor), spoken(&input.name));
                let error = Diagnostic::compilation(format_args!(
                    "The target lag of {lag} is shorter than the {floor} of {input}, which this \
                     table reads."
                ));
                Err((error.at(span).help(LAG_CONFLICT), floor))
            }
        }
    }

    /// Opens a row in the graph history if the settings differ from `old`, and follows the edges.
    pub(super) fn after_settings(&mut self, id: ObjectId, old: &DynamicTable) -> Result<()> {
        let new = self.catalog.dynamic(id)?;
        let warehouses = |table: &DynamicTable| {
            (table.warehouse.clone(), table.initialization_warehouse.clone())
        };
        let mut triggers = vec![];
        triggers.extend((new.target_lag != old.target_lag).then_some("ALTER_TARGET_LAG"));
        triggers.extend((warehouses(new) != warehouses(old)).then_some("ALTER_WAREHOUSE"));
        if triggers.is_empty() && !Rc::ptr_eq(&new.definition, &old.definition) {
            triggers.push("NONE");
        }
        if !triggers.is_empty() {
            self.revise(id, &triggers)?;
        }
        self.spread_suspension()
    }

    fn set_frozen(&mut self, id: ObjectId, frozen: Option<Frozen>, span: Span) -> Result<()> {
        self.wait_until_free(id);
        let (object, table) = (self.catalog.object(id)?, self.catalog.dynamic(id)?);
        let with = |frozen| Rc::new(Definition { frozen, ..(*table.definition).clone() });
        let (mut definition, path) = (with(None), self.catalog.path(object));
        let mut region = None;
        if frozen.is_some() {
            if table.mode == RefreshMode::CustomIncremental {
                return Err(Diagnostic::compilation(
                    "FROZEN WHERE cannot be combined with REFRESH USING.",
                )
                .at(span));
            }
            // Bound alone first, so that an error in the query does not point into this statement.
            let plain = self.bind(Subject { id, path: &path, definition: &definition });
            let plain = plain.map_err(|error| error.relocated(span))?;
            if !plain.columns().iter().map(|c| &c.name).eq(table
                .table
                .columns
                .iter()
                .map(|c| &c.name))
            {
                let message = "The columns of its sources have changed. Refresh the table before \
                               setting FROZEN WHERE.";
                return Err(Diagnostic::compilation(message).at(span));
            }
            definition = with(frozen);
            region = self.bind(Subject { id, path: &path, definition: &definition })?.region;
        }
        let reason = self.thawing(id, region.as_deref())?;
        let table = self.catalog.dynamic_mut(id)?;
        (table.definition, table.region) = (definition, region);
        self.require_rebuild(id, reason);
        self.check_frozen_keys(id).map_err(|error| error.at(span))
    }

    /// The reason to reinitialize, if some row that is frozen now might not be under `region`.
    pub fn thawing(
        &self,
        id: ObjectId,
        region: Option<&FrozenRegion>,
    ) -> Result<Option<&'static str>> {
        let table = self.catalog.dynamic(id)?;
        let context = table.definition.context(self.data_timestamp(id).unwrap_or(self.now));
        let thaws = |old: &Rc<FrozenRegion>| region.is_none_or(|new| !new.covers(old, &context));
        Ok(table.region.as_ref().is_some_and(thaws).then_some("Frozen region changed or removed."))
    }

    pub fn require_rebuild(&mut self, id: ObjectId, reason: Option<&'static str>) {
        let is_initialized = self.data_timestamp(id).is_some();
        if let Some((track, reason)) =
            self.scheduler.track_mut(id).zip(reason.filter(|_| is_initialized))
        {
            track.rebuild.get_or_insert(reason);
            self.advise_on_rebuild(id, reason);
        }
    }

    /// A row could otherwise keep its key while it crosses into the frozen region, and be there
    /// twice.
    pub fn check_frozen_keys(&self, id: ObjectId) -> Result<()> {
        let Some(DynamicTable { table, region: Some(region), .. }) = self.catalog.dynamic_table(id)
        else {
            return Ok(());
        };
        let columns = region.columns();
        let names = || columns.iter().filter_map(|&i| Some(&table.columns.get(i)?.name));
        let mut keys = table.constraints.iter().filter(|key| key.rely && !key.columns.is_empty());
        if keys.all(|key| names().all(|name| key.columns.contains(name))) {
            return Ok(());
        }
        let message =
            "The columns of FROZEN WHERE must be in every RELY constraint of the dynamic table.";
        Err(Diagnostic::compilation(message).code("002857"))
    }
}
