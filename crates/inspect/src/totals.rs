//! What each dynamic table's refreshes add up to.

use lagline_account::Account;
use lagline_catalog::ObjectId;
use lagline_state::scheduler::history::History;
use lagline_views::{RefreshState, RefreshTotals};

pub fn totals(account: &Account) -> Vec<RefreshTotals> {
    let of = |id| Some(add_up(id, &account.scheduler().track(id)?.history));
    account.catalog().dynamic_tables().filter_map(|(object, _)| of(object.id)).collect()
}

fn add_up(id: ObjectId, history: &History) -> RefreshTotals {
    let mut totals =
        RefreshTotals { table_id: id.0, is_partial: history.truncated, ..RefreshTotals::default() };
    for record in history.eventful() {
        totals.failed += u64::from(record.state == RefreshState::Failed);
        totals.upstream_failed += u64::from(record.state == RefreshState::UpstreamFailed);
        totals.credits += record.execution().map_or(0.0, |it| it.placement.credits());
    }
    totals
}
