//! The refresh that a widget's reader is waiting for.

use lagline_views::{Millis, Node, ObjectId};

use crate::format;

#[derive(Debug, Clone, Copy)]
pub struct Upcoming<'a> {
    pub table: &'a Node,
    /// Its data timestamp, which is in the past once it is under way.
    pub due: Millis,
}

impl<'a> Upcoming<'a> {
    /// The next of the selected table, which is the one whose rows are on show. If that has none,
    /// the soonest of any table.
    pub fn among(
        nodes: impl Iterator<Item = &'a Node>,
        selected: Option<ObjectId>,
    ) -> Option<Self> {
        nodes
            .filter_map(|table| Some(Self { table, due: table.dynamic.as_ref()?.next_refresh? }))
            .min_by_key(|refresh| (Some(refresh.table.id) != selected, refresh.due))
    }

    /// `revenue refreshes in 38m 23s`
    pub fn sentence(self, now: Millis) -> String {
        let name = &self.table.label;
        if self.due <= now {
            format!("{name} is refreshing")
        } else {
            format!("{name} refreshes in {}", format::countdown(self.due - now))
        }
    }
}
