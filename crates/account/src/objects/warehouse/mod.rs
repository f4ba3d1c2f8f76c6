//! Warehouses. Their size sets how long a refresh takes; they neither queue nor bill.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_query::Rows;
use lagline_syntax::ast::Key;

use crate::{
    account::Account,
    catalog::{Body, ObjectId, Shelf},
    result::{Instant, Report, y_or_n},
    session::ROLE,
    statement::{
        settings::Setting,
        show::{Listed, with_bodies},
    },
};

/// Each size's keyword and its name in SHOW. Each has twice the servers of the one before.
const SIZES: [(&str, &str); 10] = [
    ("XSMALL", "X-Small"),
    ("SMALL", "Small"),
    ("MEDIUM", "Medium"),
    ("LARGE", "Large"),
    ("XLARGE", "X-Large"),
    ("XXLARGE", "2X-Large"),
    ("XXXLARGE", "3X-Large"),
    ("X4LARGE", "4X-Large"),
    ("X5LARGE", "5X-Large"),
    ("X6LARGE", "6X-Large"),
];

#[derive(Debug, Clone)]
pub struct Warehouse {
    /// An index into [`SIZES`].
    size: usize,
    auto_suspend: i64,
    auto_resume: bool,
    suspended: bool,
    min_clusters: i64,
    max_clusters: i64,
}

impl Warehouse {
    const DEFAULT: Self = Self {
        size: 0,
        auto_suspend: 600,
        auto_resume: true,
        suspended: false,
        min_clusters: 1,
        max_clusters: 1,
    };

    /// As a multiple of an X-Small.
    pub fn servers(&self) -> u64 {
        1 << self.size
    }

    fn apply(&mut self, settings: &[Setting]) -> Result<()> {
        let default = Self::DEFAULT;
        for setting in settings {
            let (flag, number) = (setting.boolean(), setting.integer());
            match setting.key {
                Key::WarehouseSize => {
                    let size = SIZES.iter().position(|&(word, _)| setting.word() == Some(word));
                    self.size = size.unwrap_or(default.size);
                }
                Key::AutoSuspend => self.auto_suspend = number.unwrap_or(default.auto_suspend),
                Key::AutoResume => self.auto_resume = flag.unwrap_or(default.auto_resume),
                Key::InitiallySuspended => self.suspended = flag.unwrap_or(default.suspended),
                Key::MinClusterCount => self.min_clusters = number.unwrap_or(default.min_clusters),
                Key::MaxClusterCount => self.max_clusters = number.unwrap_or(default.max_clusters),
                Key::MaxConcurrencyLevel => {}
                _ => return Err(setting.misplaced()),
            }
        }
        if self.min_clusters > self.max_clusters {
            return Err(Diagnostic::compilation(
                "MIN_CLUSTER_COUNT cannot exceed MAX_CLUSTER_COUNT.",
            ));
        }
        Ok(())
    }
}

impl Account {
    pub fn create_default_warehouse(&mut self) -> Result<()> {
        let warehouse = self.blank(None, "COMPUTE_WH", Body::Warehouse(Warehouse::DEFAULT));
        let id = self.catalog.insert(warehouse);
        self.catalog.publish(id)?;
        self.enter(id)
    }

    pub fn warehouse(&self, name: &str) -> Option<&Warehouse> {
        match &self.catalog.child(None, Shelf::Warehouse, name)?.body {
            Body::Warehouse(warehouse) => Some(warehouse),
            _ => None,
        }
    }

    pub fn define_warehouse(&self, settings: &[Setting]) -> Result<Warehouse> {
        let mut warehouse = Warehouse::DEFAULT;
        warehouse.apply(settings)?;
        self.notify_of_idle_settings(settings);
        Ok(warehouse)
    }

    pub fn set_on_warehouse(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        if let Body::Warehouse(warehouse) = &mut self.catalog.object_mut(id)?.body {
            warehouse.apply(settings)?;
        }
        self.notify_of_idle_settings(settings);
        Ok(())
    }

    pub fn set_warehouse_suspended(
        &mut self,
        id: ObjectId,
        suspended: bool,
        span: Span,
    ) -> Result<()> {
        if let Body::Warehouse(warehouse) = &mut self.catalog.object_mut(id)?.body {
            warehouse.suspended = suspended;
        }
        let message = "This only changes what SHOW says: in Lagline a warehouse is always ready.";
        self.notify_no_effect(message, span);
        Ok(())
    }

    fn notify_of_idle_settings(&self, settings: &[Setting]) {
        let idle: Vec<_> = settings.iter().filter(|s| s.key != Key::WarehouseSize).collect();
        let Some(span) = idle.iter().map(|setting| setting.span).reduce(Span::to) else { return };
        let names: Vec<_> = idle.iter().map(|setting| setting.key.to_string()).collect();
        let (names, verb) = (names.join(" and "), if idle.len() == 1 { "has" } else { "have" });
        self.notify_no_effect(
            format!(
                "{names} {verb} no effect here: a warehouse is always ready, and only its size \
                 counts."
            ),
            span,
        );
    }
}

pub fn show(account: &Account, listed: &[Listed]) -> Rows {
    let warehouses =
        with_bodies(listed, |body| if let Body::Warehouse(w) = body { Some(w) } else { None });
    let running = |name: &str| {
        let jobs = account.scheduler.tracks.values().filter_map(|track| track.jobs.front());
        jobs.filter(|job| job.record.warehouse() == Some(name)).count() as u64
    };
    Report::of(&warehouses)
        .column("name", |(o, _)| &o.name)
        .column("state", |(_, w)| if w.suspended { "SUSPENDED" } else { "STARTED" })
        .constant("type", "STANDARD")
        .column("size", |(_, w)| SIZES[w.size].1)
        .column("min_cluster_count", |(_, w)| w.min_clusters)
        .column("max_cluster_count", |(_, w)| w.max_clusters)
        .column("started_clusters", |(_, w)| if w.suspended { 0 } else { w.min_clusters })
        .column("running", |(o, _)| running(&o.name))
        .column("queued", |_| 0_u64)
        .constant("is_default", "N")
        .column("is_current", |(o, _)| y_or_n(account.session.warehouse == Some(o.id)))
        .constant("is_interactive", "N")
        .column("auto_suspend", |(_, w)| (w.auto_suspend > 0).then_some(w.auto_suspend))
        .column("auto_resume", |(_, w)| w.auto_resume.to_string())
        .column("created_on", |(o, _)| Instant(o.created))
        .constant("owner", ROLE)
        .column("comment", |(o, _)| o.comment())
        .constant("scaling_policy", "STANDARD")
        .constant("owner_role_type", "ROLE")
        .finish()
}
