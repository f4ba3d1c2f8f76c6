//! One version of a table, with each row marked against the version before.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Column;
use lagline_storage::{RowChange, Snapshot};
use lagline_syntax::parse_query;
use lagline_value::Row;
use lagline_views::{Grid, GridRow, Mark, RowsRequest, TableRows, VersionInfo};

use crate::{
    account::Account,
    catalog::{Object, ObjectId, spoken},
    page::{cells, columns, is_first_refresh},
};

/// A row as it is, or was if it has been removed, and what it held before a change.
type Marked = (Mark, Row, Option<Row>);

pub fn rows(account: &Account, request: &RowsRequest) -> Result<TableRows> {
    let object = account.catalog.live(ObjectId(request.table_id));
    let object = object.ok_or_else(|| Diagnostic::rejected("That table no longer exists."))?;
    let Some(definition) = object.table() else { return view_rows(account, object, request) };

    let table = account.stored(object.id)?;
    let number = request.version.unwrap_or(table.latest().number);
    let gone = || {
        Diagnostic::rejected(format!("Version {number} of {} is not kept.", spoken(&object.name)))
    };
    let (commit, snapshot) =
        table.commit(number).zip(table.snapshot_of(number)).ok_or_else(gone)?;
    let earlier = number.checked_sub(1).and_then(|number| table.snapshot_of(number));
    let changes = match earlier {
        _ if is_first_refresh(account, object.id, commit) => {
            snapshot.rows().map(|(id, row)| RowChange { id, old: None, new: Some(row) }).collect()
        }
        Some(earlier) => snapshot.changes_since(&earlier),
        None => vec![],
    };

    let track = account.scheduler.track(object.id).filter(|_| commit.stamp.statement == 0);
    let refresh = track.and_then(|track| {
        track.history.eventful().find(|record| record.ended == Some(commit.stamp.time))
    });
    let data_timestamp = refresh.map(|record| record.data_timestamp);
    let frozen_at = match request.version.filter(|&number| number < table.latest().number) {
        Some(_) => data_timestamp.unwrap_or(commit.stamp.time),
        None => account.data_timestamp(object.id).unwrap_or(account.now),
    };
    let region = object
        .dynamic_table()
        .and_then(|t| Some((t.region.as_ref()?, t.definition.context(frozen_at))));
    let is_frozen = |row: &Row| {
        region.as_ref().is_some_and(|(region, at)| region.contains(row, at).unwrap_or_default())
    };

    let removed = changes.iter().filter(|change| change.new.is_none()).count() as u64;
    let total =
        if request.changes_only { changes.len() as u64 } else { snapshot.row_count() + removed };
    let nothing = Snapshot::of_rows(vec![]);
    let marked = merged(if request.changes_only { &nothing } else { &snapshot }, changes);
    Ok(TableRows {
        table_id: request.table_id,
        grid: grid(
            account,
            object,
            &definition.query_columns(),
            (marked, total),
            request,
            &is_frozen,
        ),
        offset: request.offset,
        version: VersionInfo { number, committed: commit.stamp.time, data_timestamp },
        oldest: table.oldest().number,
        latest: table.latest().number,
        frozen_rows: region
            .as_ref()
            .map_or(0, |_| snapshot.rows().filter(|(_, row)| is_frozen(row)).count() as u64),
    })
}

/// A view has no versions, only what its query gives now.
fn view_rows(account: &Account, view: &Object, request: &RowsRequest) -> Result<TableRows> {
    // In a fork, because a query can draw from a sequence.
    let result = account
        .clone()
        .query(&parse_query(&format!("SELECT * FROM {}", account.catalog.path(view)))?)?;
    let shown = if request.changes_only { vec![] } else { result.rows };
    let total = shown.len() as u64;
    let marked = shown.into_iter().map(|row| (Mark::Same, row, None));
    Ok(TableRows {
        table_id: request.table_id,
        grid: grid(account, view, &result.columns, (marked, total), request, &|_| false),
        offset: request.offset,
        version: VersionInfo { number: 0, committed: view.created, data_timestamp: None },
        oldest: 0,
        latest: 0,
        frozen_rows: 0,
    })
}

/// The rows of `snapshot` and those that `changes` removed, in order of id.
fn merged(snapshot: &Snapshot, changes: Vec<RowChange>) -> impl Iterator<Item = Marked> {
    let (mut rows, mut changes) = (snapshot.rows().peekable(), changes.into_iter().peekable());
    std::iter::from_fn(move || {
        let is_first = |change: &RowChange| rows.peek().is_none_or(|(id, _)| change.id <= *id);
        let Some(change) = changes.next_if(is_first) else {
            return rows.next().map(|(_, row)| (Mark::Same, row, None));
        };
        rows.next_if(|(id, _)| *id == change.id);
        Some(match (change.old, change.new) {
            (Some(old), Some(new)) => (Mark::Changed, new, Some(old)),
            (None, new) => (Mark::Added, new?, None),
            (Some(old), None) => (Mark::Removed, old, None),
        })
    })
}

fn grid(
    account: &Account,
    object: &Object,
    of: &[Column],
    (marked, total): (impl Iterator<Item = Marked>, u64),
    request: &RowsRequest,
    is_frozen: &dyn Fn(&Row) -> bool,
) -> Grid {
    let zone = account.zone();
    let page =
        marked.skip(request.offset.try_into().unwrap_or(usize::MAX)).take(request.limit as usize);
    let rows = page.map(|(mark, row, before)| GridRow {
        mark,
        cells: cells(&row, of, &zone),
        before: before.map(|row| cells(&row, of, &zone)),
        frozen: is_frozen(&row),
    });
    Grid { label: spoken(&object.name), columns: columns(of), rows: rows.collect(), total }
}
