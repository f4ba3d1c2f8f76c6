//! Warehouses as objects, and the work that is sent to them.
//!
//! The catalog holds only a warehouse's name. Its settings, state and bill are in `lagline_compute`.

use lagline_compute::{Change, Job, Listing, Placement, Settings, Timeouts};
use lagline_diagnostic::{Diagnostic, Notice, Result};
use lagline_functions::to_json;
use lagline_query::{Rows, Work};
use lagline_syntax::ast::Key;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Shelf},
    result::{Cell, Json},
    statement::{
        settings::{Setting, find},
        show::Listed,
    },
};

impl Account {
    pub fn create_default_warehouse(&mut self) -> Result<()> {
        let warehouse = self.blank(None, "COMPUTE_WH", Body::Warehouse);
        self.define_warehouse(&warehouse, &[])?;
        let id = self.catalog.insert(warehouse);
        self.catalog.publish(id)?;
        self.enter(id)
    }

    pub fn warehouse(&self, name: &str) -> Option<ObjectId> {
        Some(self.catalog.child(None, Shelf::Warehouse, name)?.id)
    }

    pub fn define_warehouse(&mut self, object: &Object, settings: &[Setting]) -> Result<Body> {
        let defined = Settings::new(&self.warehouse_changes(settings))?;
        self.compute.create(object.id.handle(), &object.name, defined, self.now);
        Ok(Body::Warehouse)
    }

    pub fn set_on_warehouse(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        match find(settings, Key::Enabled).and_then(Setting::boolean) {
            Some(is_enabled) => self.compute.set_enabled(id.handle(), self.now, is_enabled),
            None => self.compute.alter(id.handle(), self.now, &self.warehouse_changes(settings)),
        }
    }

    fn warehouse_changes<'a>(&self, settings: &'a [Setting]) -> Vec<Change<'a>> {
        let acceleration = find(settings, Key::EnableQueryAcceleration)
            .or(find(settings, Key::QueryAccelerationMaxScaleFactor));
        if let Some(setting) = acceleration {
            let message = "Query acceleration has no effect here, except on what SHOW says.";
            self.notify_no_effect(message, setting.span);
        }
        let change = |s: &'a Setting| Change { key: s.key, value: s.value.as_ref(), span: s.span };
        settings.iter().map(change).collect()
    }

    /// The rows that each row stands for in the cost model.
    pub fn data_scale(&self) -> u64 {
        self.catalog.parameters().data_scale.unwrap_or(1)
    }

    pub fn session_timeouts(&self) -> Timeouts {
        self.session.parameters.timeouts.or(self.catalog.parameters().timeouts)
    }

    /// Counts work towards the running statement, which will then need a warehouse.
    pub fn count_work(&self, more: Work) {
        let so_far = self.session.work.get().unwrap_or_default();
        self.session.work.set(Some(Work {
            rows_read: so_far.rows_read + more.rows_read,
            partitions_read: so_far.partitions_read + more.partitions_read,
            rows_processed: so_far.rows_processed + more.rows_processed,
            rows_written: so_far.rows_written + more.rows_written,
        }));
    }

    /// Sends the running statement's work to the session's warehouse.
    pub fn submit_statement(&mut self, work: Work) -> Result<Placement> {
        let Some(id) = self.session.warehouse.filter(|&id| self.catalog.live(id).is_some()) else {
            return Err(Diagnostic::rejected(
                "No active warehouse selected in the current session.",
            )
            .code("000606")
            .help("Select one with USE WAREHOUSE."));
        };
        let job = Job::statement(work, self.data_scale()).within(self.session_timeouts());
        self.compute.submit(id.handle(), self.now, &job)
    }

    /// SYSTEM$WAITING_QUERIES: the queued jobs, as the text of a JSON array.
    pub fn waiting_queries(&self) -> String {
        self.notify(Notice::new(
            "not_portable",
            "Snowflake documents no SYSTEM$WAITING_QUERIES. There, queues show in SHOW WAREHOUSES \
             and in WAREHOUSE_LOAD_HISTORY.",
        ));
        let waiting = self.compute.waiting(self.now).map(|(warehouse, owner, submitted)| {
            let owner = owner.and_then(|id| self.catalog.get(ObjectId::from_handle(id)));
            Json::default()
                .with("warehouse", warehouse)
                .with("object", owner.map(|object| self.catalog.path(object).to_string()))
                .with("queuedTimeMs", self.now - submitted)
        });
        to_json(&waiting.collect::<Vec<_>>().into_value())
    }
}

pub fn show(account: &Account, listed: &[Listed]) -> Rows {
    let listings = listed.iter().map(|object| Listing {
        id: object.id.handle(),
        created: object.created,
        owner: &object.owner,
        comment: object.comment(),
        is_current: account.session.warehouse == Some(object.id),
    });
    account.compute.show_warehouses(account.now, &listings.collect::<Vec<_>>())
}
