//! Notices a query that reads a stale dynamic table, and works out how long a wait would cure it.
//!
//! A table is stale while a source has changes that it has yet to take in, whatever its lag. The
//! wait is found by running a fork, so it allows for queues, slow refreshes and failures.

use std::collections::{BTreeMap, BTreeSet};

use lagline_account::{Account, Scope};
use lagline_catalog::{Catalog, ObjectId, clock, graph, spoken};
use lagline_diagnostic::{Notice, Result, Span};
use lagline_query::Query;
use lagline_state::scheduler::frontier::Input;
use lagline_views::{Freshness, Millis, RefreshState, STALE_READ};

/// How many stale tables a sentence names.
const NAMED: usize = 5;

/// A stale table, and those of its inputs that are stale too.
struct Stale {
    id: ObjectId,
    inputs: Vec<ObjectId>,
}

/// One for the first stale table that `text` reads, if it is a query.
pub fn notice(account: &Account, text: &str) -> Option<Notice> {
    let read = tables_read(account, text);
    let stale = stale_among(account, read.iter().map(|&(id, _)| id));
    let &(id, span) = read.iter().find(|(id, _)| stale.iter().any(|table| table.id == *id))?;
    let behind = format!(
        "{} has yet to take in the latest changes to its sources",
        name(account.catalog(), id)
    );
    let notice = match stale.iter().find_map(|table| unscheduled(account, table.id)) {
        Some(why) => {
            Notice::new("stays_stale", format!("{behind}, and waiting will not help: {why}"))
        }
        None => Notice::new(STALE_READ, format!("{behind}. A query reads its last refresh.")),
    };
    Some(notice.at(span))
}

/// For the end of a script: which tables have changes to take in, if any do.
pub fn left_behind(account: &Account) -> Option<String> {
    let tables = account.scheduler().tracks.keys().copied();
    let live = tables.filter(|&id| account.catalog().live(id).is_some());
    let mut stale = stale_among(account, live);
    stale.sort_by_key(|table| table.id);
    let names: Vec<_> = stale.iter().take(NAMED).map(|it| name(account.catalog(), it.id)).collect();
    let (names, first) = (names.join(", "), account.catalog().get(stale.first()?.id)?);
    let others = stale.len().checked_sub(NAMED + 1).map(|more| format!(" and {} more", more + 1));
    let advice = match stale.iter().any(|table| unscheduled(account, table.id).is_none()) {
        true => "Let time pass, as with SELECT SYSTEM$WAIT(5, 'MINUTES').".into(),
        false => format!(
            "Waiting will not help: run ALTER DYNAMIC TABLE {} REFRESH.",
            account.catalog().full_name(first)
        ),
    };
    Some(format!(
        "The script ends with changes that no refresh has taken in yet, for {names}{}. {advice}",
        others.unwrap_or_default()
    ))
}

/// How long until the tables that `query` reads have taken in every change made so far.
pub fn until_fresh(account: &Account, query: &str) -> Result<Freshness> {
    let mut stale = stale_among(account, tables_read(account, query).into_iter().map(|(id, _)| id));
    let (asked, mut fork) = (account.now(), account.fork());
    // For each table that has caught up: the data timestamp that did it, and when that was.
    let mut caught_up = BTreeMap::<ObjectId, (Millis, Millis)>::new();
    loop {
        stale.retain(|table| {
            let together = graph::upstream_of(fork.catalog(), table.id);
            let needed = table.inputs.iter().try_fold(asked, |needed, input| {
                let &(data_timestamp, ended) = caught_up.get(input)?;
                Some(needed.max(if together.contains(input) { data_timestamp } else { ended }))
            });
            let reached = fork.data_timestamp(table.id).filter(|&at| {
                // A refresh that is already under way may hold all that there is to take in.
                needed.is_some_and(|needed| at >= needed || !lacks_changes(&fork, table.id))
            });
            caught_up.extend(reached.map(|at| (table.id, (at, fork.now()))));
            reached.is_none()
        });
        let stuck =
            |table: &Stale| failure(&fork, table.id, asked).or(unscheduled(&fork, table.id));
        if let Some(why) = stale.iter().find_map(stuck) {
            return Ok(Freshness::Never(why));
        }
        let Some(next) = stale.iter().filter_map(|table| next_chance(&fork, table.id)).min() else {
            return Ok(Freshness::After(fork.now() - asked));
        };
        fork.continue_wait(account, next, None)?;
    }
}

/// The dynamic tables that a query reads as they are now, each with its mention.
fn tables_read(account: &Account, text: &str) -> Vec<(ObjectId, Span)> {
    if account.scheduler().tracks.is_empty() {
        return vec![];
    }
    let bound = lagline_syntax::parse_query(text).and_then(|query| {
        Query::bind(&query, &Scope::new(account.user()), &account.user().namespace())
    });
    let sources = bound.iter().flat_map(Query::sources).filter(|source| source.travel.is_none());
    sources
        .map(|source| (ObjectId::from_handle(source.table.id), source.span))
        .filter(|&(id, _)| account.catalog().dynamic_table(id).is_some())
        .collect()
}

/// Those of `roots` and of the tables behind them that are stale, inputs first.
fn stale_among(account: &Account, roots: impl Iterator<Item = ObjectId>) -> Vec<Stale> {
    let inputs_of = |id| {
        let dynamic = |id: &ObjectId| account.catalog().dynamic_table(*id).is_some();
        last_read(account, id).map(|input| input.object).filter(dynamic).collect::<Vec<_>>()
    };
    let (mut stale, mut seen) = (Vec::<Stale>::new(), BTreeSet::new());
    let mut stale_ids = BTreeSet::new();
    let mut stack: Vec<_> = roots.map(|id| (id, false)).collect();
    while let Some((id, inputs_done)) = stack.pop() {
        if inputs_done {
            let inputs: Vec<_> =
                inputs_of(id).into_iter().filter(|i| stale_ids.contains(i)).collect();
            if !inputs.is_empty() || lacks_changes(account, id) {
                stale_ids.insert(id);
                stale.push(Stale { id, inputs });
            }
        } else if seen.insert(id) {
            stack.push((id, true));
            stack.extend(inputs_of(id).into_iter().map(|input| (input, false)));
        }
    }
    stale
}

/// Whether a table that it reads directly has changed, or been replaced, since its last refresh.
fn lacks_changes(account: &Account, id: ObjectId) -> bool {
    let has_changed = |input: &Input| {
        let latest = account.stored(input.object).map(|table| table.latest());
        account.catalog().live(input.object).is_none()
            || latest.is_ok_and(|latest| {
                latest.total_inserted > input.totals.0 || latest.total_deleted > input.totals.1
            })
    };
    account.scheduler().track(id).is_some_and(|track| track.frontier.is_none())
        || last_read(account, id).any(has_changed)
}

/// The versions of other tables that its rows were computed from.
fn last_read(account: &Account, id: ObjectId) -> impl Iterator<Item = &Input> {
    let track = account.scheduler().track(id);
    // Until it first refreshes, a clone remembers its original's inputs, which may not be its own.
    let is_own = move |input: &&Input| {
        let mut reads =
            account.catalog().get(id).into_iter().flat_map(|o| account.catalog().inputs(o));
        track.is_some_and(|track| track.history.count > 0)
            || reads.any(|(_, read)| read.id == input.object)
    };
    let inputs =
        track.and_then(|track| track.frontier.as_ref()).into_iter().flat_map(|f| &f.inputs);
    inputs.filter(move |input| input.object != id).filter(is_own)
}

/// The next moment at which the table could catch up.
fn next_chance(account: &Account, id: ObjectId) -> Option<Millis> {
    let track = account.scheduler().track(id)?;
    if track.is_owed || !track.jobs.is_empty() {
        return account.next_event();
    }
    Some(clock::next_multiple(account.now(), account.graph().node(id)?.period()?))
}

/// Why nothing will refresh the table, if nothing will.
fn unscheduled(account: &Account, id: ObjectId) -> Option<String> {
    if account.scheduler().is_busy(id) || account.graph().node(id).is_some_and(|n| n.pace.is_some())
    {
        return None;
    }
    let why = match account.catalog().dynamic_table(id) {
        None => "is dropped first.",
        Some(table) if table.suspension.is_some() => "is suspended. Resume it first.",
        Some(table) if table.target_lag.is_none() => {
            "has its scheduler disabled. Refresh it by hand."
        }
        Some(_) => "has a lag of DOWNSTREAM, and no running dynamic table reads it.",
    };
    Some(format!("{} {why}", name(account.catalog(), id)))
}

/// Why a refresh of the table has failed since `time`, if one has.
fn failure(account: &Account, id: ObjectId, time: Millis) -> Option<String> {
    let last = account.scheduler().track(id)?.history.last_completed()?;
    let failed = matches!(last.state, RefreshState::Failed | RefreshState::UpstreamFailed);
    (failed && last.data_timestamp >= time).then(|| {
        let message = last.message().unwrap_or_default();
        format!("the next refresh of {} fails. {message}", name(account.catalog(), id))
    })
}

fn name(catalog: &Catalog, id: ObjectId) -> String {
    catalog.get(id).map_or_else(|| "a table".into(), |object| spoken(&object.name))
}
