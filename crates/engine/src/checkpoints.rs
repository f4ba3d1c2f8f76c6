//! Forks of the account at past moments, so that rewinding replays little of the journal.
//!
//! They are spaced by the work between them, not by time. When they are too many or hold too much,
//! every other one goes and the spacing doubles. Nothing observable depends on which are kept.
//!
//! Two more trail the clock as it moves, so that going back a little is quick after any jump.

use lagline_account::Account;
use lagline_catalog::{Object, clock::MINUTE, sample};
use lagline_diagnostic::Result;
use lagline_views::Millis;

use crate::moment::{Moment, Place, STATEMENT_EVENTS, Start};

const MOST: usize = 64;
/// They may hold this fraction of the memory limit, beside it.
const MEMORY_SHARE: u64 = 8;
/// Writing this many bytes of rows is about as much work as an event.
const BYTES_PER_EVENT: u64 = 4 << 10;
/// About what a fork keeps of a table's log, history and settings once the original has moved on.
const BYTES_PER_TABLE: u64 = 8 << 10;

/// A long move of the clock pauses after so many events, to offer a checkpoint.
const SLICE_EVENTS: u32 = 256;
/// The least time and the least work between the two that trail the clock.
const TRAILING_TIME: Millis = 2 * MINUTE;
const TRAILING_EVENTS: u64 = SLICE_EVENTS as u64 / 2;

#[derive(Debug)]
pub struct Checkpoints {
    /// In order. The first is the account's start, and is always kept.
    kept: Vec<Checkpoint>,
    /// The least work between two, in events.
    spacing: u64,
    /// The newer comes last.
    trailing: Vec<Moment>,
}

#[derive(Debug)]
struct Checkpoint {
    moment: Moment,
    /// About how much memory the checkpoint before this one alone keeps alive.
    left_behind: u64,
}

impl Checkpoints {
    /// `entry` is how many of the journal's entries the account has behind it.
    pub fn starting_at(account: &Account, entry: usize) -> Self {
        let moment =
            Moment { account: account.fork(), place: Place::before(entry, Start::of(account)) };
        Self {
            kept: vec![Checkpoint { moment, left_behind: 0 }],
            spacing: STATEMENT_EVENTS,
            trailing: vec![],
        }
    }

    pub fn earliest(&self) -> Millis {
        self.kept[0].moment.account.now()
    }

    /// The last at or before `time`, or else the first.
    pub fn latest_by(&self, time: Millis) -> &Moment {
        let after = self.kept.partition_point(|kept| kept.moment.account.now() <= time);
        let trailing = self.trailing.iter().filter(|moment| moment.account.now() <= time);
        trailing.fold(&self.kept[after.saturating_sub(1)].moment, |latest, moment| {
            if moment.order() > latest.order() { moment } else { latest }
        })
    }

    /// As [`Account::advance_to`], for the entry at `place`, and keeps checkpoints on the way. It is
    /// all or part of a wait that began when the account was `before`.
    pub fn advance(
        &mut self,
        account: &mut Account,
        before: &Account,
        place: &Place,
        to: Millis,
        max_events: Option<u32>,
    ) -> Result<bool> {
        for events in slices(max_events) {
            let arrived = account.continue_wait(before, to, Some(events.into()));
            if arrived.is_err() {
                self.cut(before.now(), place);
                *account = before.clone();
            }
            if arrived? {
                return Ok(true);
            }
            self.offer(account, place);
        }
        Ok(false)
    }

    /// Keeps this moment if it is far enough from the checkpoint before it.
    pub fn offer(&mut self, account: &Account, place: &Place) {
        self.trail(account, place);
        let order = (account.now(), place.entry);
        let index = self.kept.partition_point(|kept| kept.moment.order() <= order).max(1);
        let earlier = &self.kept[index - 1].moment;
        if work_between(earlier, account, place) < self.spacing {
            return;
        }
        let left_behind = left_behind(&earlier.account, account);
        let moment = Moment { account: account.fork(), place: place.clone() };
        self.kept.insert(index, Checkpoint { moment, left_behind });
        let budget = account.limits().memory_bytes / MEMORY_SHARE;
        while self.kept.len() > MOST || self.bytes() > budget {
            self.thin();
        }
        self.trailing.retain(|moment| self::left_behind(&moment.account, account) <= budget);
    }

    fn trail(&mut self, account: &Account, place: &Place) {
        let is_near = |last: &Moment| {
            let events = last.account.scheduler().effort().abs_diff(account.scheduler().effort());
            events < TRAILING_EVENTS || (last.account.now() - account.now()).abs() < TRAILING_TIME
        };
        if account.now() > place.since.time && !self.trailing.last().is_some_and(is_near) {
            self.trailing.drain(..self.trailing.len().saturating_sub(1));
            self.trailing.push(Moment { account: account.fork(), place: place.clone() });
        }
    }

    /// Forgets those after `now`. The entry at `place` has become a plain move of the clock.
    pub fn cut(&mut self, now: Millis, place: &Place) {
        self.kept.retain(|kept| kept.moment.order() <= (now, place.entry));
        self.trailing.retain(|moment| moment.order() <= (now, place.entry));
        for moment in self.kept.iter_mut().map(|kept| &mut kept.moment).chain(&mut self.trailing) {
            moment.place.wait.take_if(|_| moment.place.entry == place.entry);
        }
    }

    fn bytes(&self) -> u64 {
        self.kept.iter().map(|kept| kept.left_behind).sum()
    }

    /// Counts from the last, which shares the most with the present and so costs the least.
    fn thin(&mut self) {
        let later = self.kept.split_off(1);
        let skipped = if later.len() == 1 { 1 } else { (later.len() + 1) % 2 };
        self.kept.extend(later.into_iter().skip(skipped).step_by(2));
        self.spacing = self.spacing.saturating_mul(2);
        for index in 1..self.kept.len() {
            let account = |index: usize| &self.kept[index].moment.account;
            self.kept[index].left_behind = left_behind(account(index - 1), account(index));
        }
    }
}

/// Cuts a budget of events into slices. Without a budget they never end.
pub fn slices(max_events: Option<u32>) -> impl Iterator<Item = u32> {
    let rest = |left: &Option<u32>| match *left {
        Some(left) => (left > SLICE_EVENTS).then(|| Some(left - SLICE_EVENTS)),
        None => Some(None),
    };
    let left = std::iter::successors(Some(max_events), rest);
    left.map(|left| left.map_or(SLICE_EVENTS, |left| left.min(SLICE_EVENTS)))
}

fn work_between(earlier: &Moment, account: &Account, place: &Place) -> u64 {
    let statements = place.entry.saturating_sub(earlier.place.entry) as u64;
    let events = account.scheduler().effort().saturating_sub(earlier.account.scheduler().effort());
    let bytes = account.storage().bytes().abs_diff(earlier.account.storage().bytes());
    statements * STATEMENT_EVENTS + events + bytes / BYTES_PER_EVENT
}

/// Estimates what `earlier` holds and `later` has freed. All else they share.
fn left_behind(earlier: &Account, later: &Account) -> u64 {
    let freed = |object: &Object| {
        let stored = object.table().filter(|_| !sample::is_shared(object.id))?.stored;
        let then = earlier.storage().table(stored).ok()?;
        let Ok(now) = later.storage().table(stored) else { return Some(then.bytes()) };
        let deleted = now.oldest().total_deleted.saturating_sub(then.oldest().total_deleted);
        let held =
            then.snapshot().row_count() + then.latest().total_deleted - then.oldest().total_deleted;
        Some(BYTES_PER_TABLE + then.bytes() / held.max(1) * deleted.min(held))
    };
    let objects = earlier.catalog().within(None).into_iter().chain(earlier.catalog().dropped());
    let histories = earlier.scheduler().tracks.iter().map(|(&id, track)| {
        track.history.bytes_released_by(later.scheduler().track(id).map(|track| &track.history))
    });
    objects.filter_map(freed).chain(histories).sum::<u64>()
        + earlier.staged().bytes().saturating_sub(later.staged().bytes())
}

#[cfg(test)]
mod tests {
    use lagline_account::Account;
    use lagline_catalog::{SessionId, clock::HOUR};
    use lagline_diagnostic::Limits;

    use super::{Checkpoint, Checkpoints, MEMORY_SHARE, MOST};
    use crate::moment::{Place, Start};

    const MEMORY: u64 = 8 << 20;

    /// What is kept when one is offered after each statement.
    fn after(script: &str, memory_bytes: u64) -> Checkpoints {
        let mut account = Account::new(0, 0, Limits { memory_bytes, ..Limits::default() }).unwrap();
        let mut checkpoints = Checkpoints::starting_at(&account, 0);
        for (piece, entry) in lagline_syntax::split(script).zip(1..) {
            account.run(SessionId::USER, piece.text).rows.unwrap();
            checkpoints.offer(&account, &Place::before(entry, Start::of(&account)));
        }
        checkpoints
    }

    #[test]
    fn a_long_history_keeps_few_checkpoints_evenly_spread() {
        let checkpoints = after(&"SELECT 1;".repeat(1000), Limits::default().memory_bytes);
        let entries: Vec<_> = checkpoints.kept.iter().map(|kept| kept.moment.place.entry).collect();
        assert!((MOST / 2..=MOST).contains(&entries.len()), "{entries:?}");
        assert!(entries.windows(2).all(|pair| pair[1] - pair[0] == 16), "{entries:?}");
    }

    #[test]
    fn checkpoints_that_keep_freed_rows_alive_are_thinned() {
        let replace = "CREATE OR REPLACE TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS
            SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 5000));";
        let tables = after(&replace.repeat(30), MEMORY).kept.len() as u64 - 1;
        let smallest = 5000 * 32;
        assert!(tables > 0 && (tables - 1) * smallest <= MEMORY / MEMORY_SHARE, "{tables}");
    }

    #[test]
    fn checkpoints_that_keep_old_refreshes_alive_are_thinned() {
        // Each wait replaces every replay that the history may hold, which is half the budget here.
        let script = "CREATE TABLE t (n INT);
            CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
              AS SELECT n FROM t WHERE n < 0;
            CREATE TASK feed SCHEDULE = '1 minute' AS INSERT INTO t VALUES (1);
            ALTER TASK feed RESUME;"
            .to_owned()
            + &"SELECT SYSTEM$WAIT(3, 'HOURS');".repeat(8);

        let has_history = |kept: &&Checkpoint| kept.moment.account.now() > HOUR;
        assert!(after(&script, MEMORY).kept.iter().filter(has_history).count() <= 3);
    }
}
