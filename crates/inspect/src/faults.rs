//! Which failed refresh holds each dynamic table back, however far upstream it was.

use std::collections::BTreeMap;

use lagline_account::Account;
use lagline_catalog::{ObjectId, dynamic_table::SuspensionCause, graph::Graph};
use lagline_state::scheduler::history::RefreshRecord;
use lagline_views::RefreshState::{Failed, UpstreamFailed};

pub type Faults = BTreeMap<ObjectId, RefreshRecord>;

pub fn faults(account: &Account) -> Faults {
    let graph = account.graph();
    let mut faults = Faults::new();
    // Inputs come first, so theirs are known.
    for node in &graph.nodes {
        let last = account.scheduler().track(node.id).and_then(|it| it.history.last_completed());
        let inherited = || {
            let theirs = node.upstream.iter().filter_map(|input| faults.get(input));
            theirs.filter(|fault| fault.state == Failed).max_by_key(|it| it.data_timestamp).cloned()
        };
        let fault = match last {
            Some(last) if last.state == Failed => Some(last),
            Some(last) if last.state == UpstreamFailed => {
                inherited().or_else(|| Some(origin(account, &graph, last)))
            }
            _ if is_suspended_by_failures(account, node.id) => inherited(),
            _ => None,
        };
        faults.extend(fault.map(|fault| (node.id, fault)));
    }
    faults
}

fn is_suspended_by_failures(account: &Account, id: ObjectId) -> bool {
    let suspension = account.catalog().dynamic_table(id).and_then(|table| table.suspension);
    suspension.is_some_and(|suspension| suspension.cause == SuspensionCause::Errors)
}

/// The failure that kept `record` from running, though its table has recovered since. If that table
/// has been dropped or replaced, it is the refresh nearest to it.
fn origin(account: &Account, graph: &Graph, mut record: RefreshRecord) -> RefreshRecord {
    let data_timestamp = record.data_timestamp;
    let failing = |&input: &ObjectId| {
        let found = account.scheduler().track(input)?.history.find(data_timestamp);
        found.filter(|it| matches!(it.state, Failed | UpstreamFailed))
    };
    while record.state == UpstreamFailed
        && let Some(node) = graph.node(record.revision.id)
        && let Some(input) = node.upstream.iter().find_map(failing)
    {
        record = input;
    }
    record
}
