//! One version of a table, with each row marked against the version before; the same rows as CSV;
//! and the SQL that changes them.

mod download;
mod edit;
mod feed;
mod likeness;
mod listing;
mod rewrite;

use std::rc::Rc;

use lagline_account::{Account, is_screened, run_query, screened};
use lagline_catalog::{Object, spoken};
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::{Column, FrozenRegion};
use lagline_state::Effects;
use lagline_storage::{Snapshot, Version};
use lagline_syntax::parse_query;
use lagline_value::Row;
use lagline_views::{Grid, GridRow, Millis, RefreshAction, RowsRequest, TableRows, VersionInfo};

pub use self::{download::csv, edit::write_sql};
use crate::{
    grid::{cells, columns},
    relations::{is_first_refresh, live_table},
    rows::listing::{Key, Listing, Matching},
};

/// What is kept for the page between its requests. No statement can observe it.
#[derive(Debug, Default)]
pub struct Shown {
    listing: Option<(Key, Rc<Listing>)>,
    frozen: Option<FrozenCount>,
    results: download::Results,
}

#[derive(Debug)]
struct FrozenCount {
    of: (Version, Millis),
    region: Rc<FrozenRegion>,
    rows: u64,
}

/// The version that a request means.
struct Chosen<'a> {
    object: &'a Object,
    columns: Vec<Column>,
    snapshot: Snapshot,
    /// What it is marked against. `None` if all its rows are new.
    earlier: Option<Snapshot>,
    matching: Matching,
    /// The columns that say which old row a rewritten one stands for.
    row_key: Option<Vec<usize>>,
    version: VersionInfo,
    oldest: u32,
    latest: u32,
}

pub fn rows(account: &Account, shown: &mut Shown, request: &RowsRequest) -> Result<TableRows> {
    let chosen = choose(account, request)?;
    let listing = chosen.listing(shown, request);
    let Chosen { object, snapshot, version, oldest, latest, .. } = chosen;

    let frozen_at = if version.number < latest {
        version.data_timestamp.unwrap_or(version.committed)
    } else {
        account.data_timestamp(object.id).unwrap_or(account.now())
    };
    let region = object
        .dynamic_table()
        .and_then(|t| Some((t.region.as_ref()?, t.definition.context(frozen_at))));
    let is_frozen = |row: &Row| {
        region.as_ref().is_some_and(|(region, at)| region.contains(row, at).unwrap_or_default())
    };
    let frozen_rows = region.as_ref().map_or(0, |&(region, _)| {
        let of = (snapshot.version(), frozen_at);
        let kept = &mut shown.frozen;
        kept.take_if(|kept| kept.of != of || !Rc::ptr_eq(&kept.region, region));
        let count = || snapshot.rows().filter(|(_, row)| is_frozen(row)).count() as u64;
        kept.get_or_insert_with(|| FrozenCount { of, region: region.clone(), rows: count() }).rows
    });

    let zone = account.user().zone();
    let page = listing.from(request.offset).take(request.limit as usize).map(|marked| {
        let row = GridRow {
            mark: marked.mark,
            cells: cells(&marked.row, &chosen.columns, &zone),
            before: marked.before.map(|row| cells(&row, &chosen.columns, &zone)),
            frozen: is_frozen(&marked.row),
        };
        (marked.id.0, row)
    });
    let (ids, rows) = page.unzip();
    let (label, columns) = (spoken(&object.name), columns(&chosen.columns));
    Ok(TableRows {
        table_id: request.table_id,
        grid: Grid { label, columns, rows, total: listing.len(), is_dropped: false },
        ids,
        offset: request.offset,
        version,
        oldest,
        latest,
        row_count: snapshot.row_count(),
        frozen_rows,
        rewrite: listing.rewrite,
    })
}

fn choose<'a>(account: &'a Account, request: &RowsRequest) -> Result<Chosen<'a>> {
    let object = live_table(account.catalog(), request.table_id)?;
    let Some(definition) = object.table() else { return view(account, object) };

    let table = account.stored(object.id)?;
    let number = request.version.unwrap_or(table.latest().number);
    let gone = || {
        Diagnostic::rejected(format!("Version {number} of {} is not kept.", spoken(&object.name)))
    };
    let (commit, snapshot) =
        table.commit(number).zip(table.snapshot_of(number)).ok_or_else(gone)?;
    // Under today's columns, the values of one that has been made anew would read as NULL.
    let (snapshot, columns) =
        match table.has_recreated_column_since(number) && !is_screened(account.user(), object) {
            true => (
                commit.snapshot.clone(),
                commit.columns.iter().map(|(name, ty)| Column::new(name, *ty)).collect(),
            ),
            false => (snapshot, definition.query_columns()),
        };
    let previous = number.checked_sub(1).and_then(|number| table.commit(number));
    let is_all_new = is_first_refresh(account, object.id, commit)
        || previous
            .is_some_and(|previous| previous.loses_column_to(&commit.columns, &commit.snapshot));
    let earlier = previous
        .map_or_else(|| snapshot.clone(), |previous| previous.snapshot.with_columns_of(&snapshot));
    let seen =
        |rows: Snapshot| screened(account.user(), object, &rows).map(|it| it.unwrap_or(rows));
    let earlier = (!is_all_new).then(|| seen(earlier)).transpose()?;
    let snapshot = seen(snapshot)?;
    let track = account.scheduler().track(object.id).filter(|_| commit.stamp.statement == 0);
    let refresh = track.and_then(|track| {
        track.history.eventful().find(|record| record.ended == Some(commit.stamp.time))
    });
    let data_timestamp = refresh.map(|record| record.data_timestamp);
    let action = refresh.map(|record| record.action);
    let matching = match action {
        Some(RefreshAction::Full | RefreshAction::Reinitialize) => Matching::Value,
        _ if commit.overwrite => Matching::Value,
        Some(_) => Matching::Id,
        None => Matching::ValueIfEmptied,
    };
    Ok(Chosen {
        object,
        columns,
        matching,
        row_key: row_key(account, object).filter(|_| !table.has_recreated_column_since(number)),
        snapshot,
        earlier,
        version: VersionInfo { number, committed: commit.stamp.time, data_timestamp, action },
        oldest: table.oldest().number,
        latest: table.latest().number,
    })
}

/// A declared key, or the one that a dynamic table's query implies. A masked key would match rows
/// that have nothing to do with each other.
fn row_key(account: &Account, object: &Object) -> Option<Vec<usize>> {
    let declared = object.table()?.declared_keys().into_iter().next();
    let key = declared.or_else(|| object.dynamic_table()?.derived_key.clone());
    key.filter(|_| !is_screened(account.user(), object))
}

/// A view has no versions, only what its query gives now.
fn view<'a>(account: &Account, object: &'a Object) -> Result<Chosen<'a>> {
    let query = parse_query(&format!("SELECT * FROM {}", account.catalog().path(object)))?;
    let result = run_query(account.user(), &Effects::default(), &query)?;
    let snapshot = Snapshot::of_rows(result.rows);
    Ok(Chosen {
        object,
        columns: result.columns,
        earlier: Some(snapshot.clone()),
        snapshot,
        matching: Matching::Id,
        row_key: None,
        version: VersionInfo {
            number: 0,
            committed: object.created,
            data_timestamp: None,
            action: None,
        },
        oldest: 0,
        latest: 0,
    })
}

impl Chosen<'_> {
    fn listing(&self, shown: &mut Shown, request: &RowsRequest) -> Rc<Listing> {
        let key = Key {
            version: self.snapshot.version(),
            earlier: self.earlier.as_ref().map(Snapshot::version),
            matching: self.matching,
            row_key: self.row_key.clone(),
            changes_only: request.changes_only,
            // The column may have been dropped since it was chosen.
            sort: request.sort.filter(|sort| (sort.column as usize) < self.columns.len()),
        };
        let kept = &mut shown.listing;
        kept.take_if(|(kept, _)| *kept != key);
        let list =
            || (key.clone(), Rc::new(Listing::new(&key, &self.snapshot, self.earlier.as_ref())));
        kept.get_or_insert_with(list).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use lagline_account::Account;
    use lagline_catalog::SessionId;
    use lagline_diagnostic::Limits;
    use lagline_views::{RowsRequest, Sort};

    use super::{Shown, choose};
    use crate::relations::relations;

    #[test]
    fn a_sort_is_done_once_for_each_version() {
        let mut account = Account::new(0, 0, Limits::default()).unwrap();
        account.run(SessionId::USER, "CREATE TABLE t AS SELECT 1 AS n").rows.unwrap();
        let table_id = relations(account.catalog())[0].id.0;
        let mut shown = Shown::default();
        let mut listing = |account: &Account, offset| {
            let sort = Some(Sort { column: 0, descending: true });
            let request = RowsRequest { table_id, offset, sort, ..RowsRequest::default() };
            choose(account, &request).unwrap().listing(&mut shown, &request)
        };
        let first = listing(&account, 0);
        account.run(SessionId::USER, "SELECT 1").rows.unwrap();
        assert!(Rc::ptr_eq(&first, &listing(&account, 500)));
        account.run(SessionId::USER, "INSERT INTO t VALUES (2)").rows.unwrap();
        assert_eq!(listing(&account, 0).len(), 2);
    }
}
