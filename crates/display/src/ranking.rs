//! The order of the list of dynamic tables.

use std::cmp::Ordering;

use lagline_views::{Dynamic, Millis, Node, NodeState, RefreshState, RefreshTotals};

#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub node: &'a Node,
    pub dynamic: &'a Dynamic,
    pub totals: RefreshTotals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Table,
    Schema,
    State,
    Mode,
    Lag,
    Target,
    Failures,
    Credits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Order {
    pub column: Column,
    pub descending: bool,
}

impl Order {
    /// Words go from A to Z, and anything else starts with the worst or the largest.
    pub fn by(column: Column) -> Self {
        Self {
            column,
            descending: !matches!(column, Column::Table | Column::Schema | Column::Mode),
        }
    }

    /// What a click on the heading of `column` makes of it.
    pub fn after(self, column: Column) -> Self {
        match column == self.column {
            true => Self { descending: !self.descending, ..self },
            false => Self::by(column),
        }
    }

    /// Ties go by name.
    pub fn sort(self, entries: &mut [Entry]) {
        entries.sort_by(|a, b| {
            let order = compare(self.column, a, b);
            let order = if self.descending { order.reverse() } else { order };
            order.then_with(|| compare(Column::Table, a, b))
        });
    }
}

fn compare(column: Column, a: &Entry, b: &Entry) -> Ordering {
    // No data yet is as far behind as can be, and no target is the longest.
    let since = |it: &Entry| it.dynamic.data_timestamp.unwrap_or(Millis::MIN);
    let target = |it: &Entry| it.dynamic.effective_lag.unwrap_or(Millis::MAX);
    let failures = |it: &Entry| (it.totals.failed, it.totals.upstream_failed);
    let schema = || (&a.node.database, &a.node.schema).cmp(&(&b.node.database, &b.node.schema));
    match column {
        Column::Table => natural(&a.node.name).cmp(natural(&b.node.name)).then_with(schema),
        Column::Schema => schema(),
        Column::State => gravity(a).cmp(&gravity(b)),
        Column::Mode => a.dynamic.refresh_mode.cmp(&b.dynamic.refresh_mode),
        Column::Lag => since(b).cmp(&since(a)),
        Column::Target => target(a).cmp(&target(b)),
        Column::Failures => failures(a).cmp(&failures(b)),
        Column::Credits => a.totals.credits.total_cmp(&b.totals.credits),
    }
}

/// Puts `shop_2` before `shop_10`.
fn natural(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    parts.map(|part| (part.len(), part))
}

/// A dynamic table's state, or the failure behind it: one that is suspended for failing, or is
/// trying again, still counts as failed.
pub fn standing(node: &Node) -> Option<NodeState> {
    let dynamic = node.dynamic.as_ref()?;
    Some(match &dynamic.fault {
        Some(fault) if fault.table_id == node.id && fault.state == RefreshState::Failed => {
            NodeState::Failed
        }
        Some(_) => NodeState::UpstreamFailed,
        None => dynamic.state,
    })
}

/// The states of an ordinary refresh weigh the same, so that rows stay put as the clock plays.
fn gravity(entry: &Entry) -> Option<usize> {
    use NodeState::{Failed, Initializing, OverTarget, Suspended, Unscheduled, UpstreamFailed};
    let worsening = [Initializing, Unscheduled, OverTarget, Suspended, UpstreamFailed, Failed];
    worsening.into_iter().position(|state| standing(entry.node) == Some(state))
}

#[cfg(test)]
mod tests {
    use super::{Column, Order, natural};

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["shop_10", "stock", "shop_2", "shop", "shop_2b"];
        names.sort_by(|a, b| natural(a).cmp(natural(b)));
        assert_eq!(names, ["shop", "shop_2", "shop_2b", "shop_10", "stock"]);
    }

    #[test]
    fn a_second_click_turns_the_order_round() {
        let credits = Order::by(Column::Table).after(Column::Credits);
        assert_eq!([credits.descending, credits.after(Column::Credits).descending], [true, false]);
    }
}
