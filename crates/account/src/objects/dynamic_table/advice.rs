//! Notices for what is legal but tends to surprise. Each has a stable rule name.

use lagline_diagnostic::{Edit, Fix, Notice, Span};
use lagline_syntax::ast::Key;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, spoken},
    clock::{self, MINUTE},
    objects::dynamic_table::{DynamicTable, RefreshMode, TargetLag},
    refresh::binding::Binding,
    scope::Subject,
    statement::settings::{Setting, find},
};

impl Account {
    pub(super) fn advise_on_creation(&self, id: ObjectId, settings: &[Setting]) {
        let Some(object) = self.catalog.get(id) else { return };
        let Some(table) = object.dynamic_table() else { return };
        if let Some(obstacle) =
            table.mode_reason.as_ref().filter(|obstacle| !obstacle.span.is_empty())
        {
            let (name, hint) = (spoken(&object.name), obstacle.hint.unwrap_or_default());
            let message = format!(
                "AUTO chose FULL, so every refresh recomputes all of {name}. {} {hint}",
                obstacle.reason
            );
            let mut notice = Notice::new("auto_chose_full", message.trim_end()).at(obstacle.span);
            notice.fixes.extend(self.mode_fix(object, settings));
            self.notify(notice);
        }
        if self.zone() != table.definition.zone {
            let zone = table.definition.zone.name();
            let message =
                format!("Refreshes use the account's time zone, {zone}, not this session's.");
            self.notify(Notice::new("session_time_zone", message));
        }
        if let Some(lag) = find(settings, Key::TargetLag) {
            self.advise_on_lag(id, lag);
        }
    }

    /// States the mode, so that it is a decision: INCREMENTAL if that would be accepted.
    fn mode_fix(&self, object: &Object, settings: &[Setting]) -> Option<Fix> {
        let (path, definition) = (self.catalog.path(object), &object.dynamic_table()?.definition);
        let binding = self.bind(Subject { id: object.id, path: &path, definition }).ok()?;
        let mode = if self.obstacle(binding.query()?).is_none() { "INCREMENTAL" } else { "FULL" };
        let edit = match find(settings, Key::RefreshMode) {
            Some(stated) => Edit::replace(stated.value_span, mode),
            None => Edit::insert(
                find(settings, Key::Warehouse)?.span.end,
                format!(" REFRESH_MODE = {mode}"),
            ),
        };
        Some(Fix { title: format!("Ask for {mode}"), edits: vec![edit], sets_up: false })
    }

    pub(super) fn advise_on_lag(&self, id: ObjectId, setting: &Setting) {
        if let Some(notice) = self.dead_end(id, setting.span, setting.value_span) {
            self.notify(notice);
        }
    }

    /// DOWNSTREAM is often read backwards, as "whenever my source changes". The spans are those of
    /// the TARGET_LAG property and of its value.
    pub fn dead_end(&self, id: ObjectId, span: Span, value_span: Span) -> Option<Notice> {
        let object = self.catalog.get(id)?;
        object.dynamic_table().filter(|table| table.target_lag == Some(TargetLag::Downstream))?;
        // By name, because a new table does not have its own yet.
        let path = self.catalog.path(object);
        let is_scheduled = |o: &Object| o.dynamic_table().is_some_and(|t| t.target_lag.is_some());
        if self.catalog.consumers(&path).any(|(other, read)| !read.boundary && is_scheduled(other))
        {
            return None;
        }
        let bare = self.catalog.inputs(object).filter(|(read, _)| !read.boundary);
        let floor = bare.filter_map(|(_, input)| input.dynamic_table()?.fixed_lag()).max();
        let (name, lag) = (spoken(&object.name), clock::describe(floor.unwrap_or(MINUTE)));
        let message = format!(
            "{name} has a lag of DOWNSTREAM, so it will not refresh until a scheduled dynamic table \
             reads it."
        );
        let fix = Edit::replace(value_span, format!("'{lag}'"));
        let notice = Notice::new("downstream_without_consumer", message).at(span);
        Some(notice.fix(format!("Set lag to {lag}"), fix))
    }

    /// A sentence, if the table's warehouse has been dropped or renamed.
    pub fn missing_warehouse(&self, table: &DynamicTable) -> Option<String> {
        self.warehouse(&table.warehouse).is_none().then(|| {
            let name = spoken(&table.warehouse);
            format!("Its warehouse {name} is gone, which any refresh that finds work needs.")
        })
    }

    /// The tables and views behind a definition whose change tracking somebody has turned off.
    pub fn tracking_turned_off(&self, binding: &Binding) -> impl Iterator<Item = ObjectId> {
        let tables =
            binding.feeds.iter().filter(|feed| !feed.is_tracked && feed.tracking_breaks > 0);
        let views = binding
            .views()
            .iter()
            .filter_map(|view| self.catalog.get(ObjectId::from_handle(view.id)));
        let views =
            views.filter(|it| matches!(&it.body, Body::View(view) if view.tracking_turned_off));
        tables.map(|feed| feed.object).chain(views.map(|view| view.id))
    }

    pub(super) fn advise_on_rebuild(&self, id: ObjectId, reason: &str) {
        let Some(object) = self.catalog.get(id) else { return };
        if object.dynamic_table().is_some_and(|table| table.mode != RefreshMode::Full) {
            let message =
                format!("The next refresh of {} reinitializes it. {reason}", spoken(&object.name));
            self.notify(Notice::new("will_reinitialize", message));
        }
    }
}
