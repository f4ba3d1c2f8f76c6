//! Commits rows, and tells the parts of the account that follow commits.

use lagline_catalog::ObjectId;
use lagline_diagnostic::{Result, units};
use lagline_storage::{Stamp, Statistics, Transaction, Writes};
use lagline_value::row_bytes;

use crate::{
    metering::{maintain_materialized_views, meter_commit},
    state::State,
    versions::retention::free_old_versions,
};

/// Writes to one table in a transaction of its own.
pub fn write_and_commit(
    state: &mut State,
    id: ObjectId,
    writes: Writes,
    stamp: Stamp,
) -> Result<Statistics> {
    pay_for(state, &writes)?;
    let stored = state.catalog.table(id)?.stored;
    let mut transaction = state.storage.begin();
    transaction.apply(stored, writes)?;
    commit(state, transaction, &[id], stamp)
}

pub(crate) fn pay_for(state: &State, writes: &Writes) -> Result<()> {
    let new = writes.insert.iter().chain(writes.update.iter().map(|(_, row)| row));
    let written: u64 = new.map(|row| units::STORED_ROW + row_bytes(row) / 8).sum();
    let removed = (writes.update.len() + writes.delete.len()) as u64;
    state.budget().spend(written + removed * units::STORED_ROW)
}

/// Commits what `transaction` wrote to `tables`, and gives the statistics of the first.
pub fn commit(
    state: &mut State,
    transaction: Transaction,
    tables: &[ObjectId],
    stamp: Stamp,
) -> Result<Statistics> {
    let committed = state.storage.commit(transaction, stamp);
    state.scheduler.disturb(stamp.time);
    state.agenda.notice_commit(stamp.time);
    tables.iter().for_each(|&id| meter_commit(state, id, &committed));
    tables.iter().for_each(|&id| maintain_materialized_views(state, id, &committed));
    tables.iter().try_for_each(|&id| free_old_versions(state, id))?;
    Ok(committed.first().map(|&(_, statistics)| statistics).unwrap_or_default())
}
