//! The marks in a lane: one for each refresh, run or write, merged where they would touch.
//!
//! Invariant: merging never moves an event or changes its kind. Each lies in a part of its mark.

use std::rc::Rc;

use lagline_catalog::sort;
use lagline_state::{
    agenda::record::{RunState, TaskRecord},
    scheduler::{
        history::{RefreshRecord, Repeats},
        job::RefreshJob,
        track::Track,
    },
};
use lagline_storage::Table;
use lagline_views::{LaneMark, MarkKind, MarkPart, Millis, RefreshAction, RefreshState};

use crate::lanes::{Window, wording};

/// The pixels that a mark needs, and a write's tick.
const MARK_PITCH: Millis = 12;
const TICK_PITCH: Millis = 6;
/// Events that are fewer pixels apart than this are drawn as one part of their mark.
const PART_GAP: Millis = 4;

/// Events of one kind. `T` says which was the last.
struct Cluster<T> {
    kind: MarkKind,
    from: Millis,
    to: Millis,
    /// When the last began.
    latest: Millis,
    count: u64,
    hidden: u64,
    parts: Vec<MarkPart>,
    last: T,
}

impl<T> Cluster<T> {
    fn one(kind: MarkKind, from: Millis, to: Millis, last: T) -> Self {
        let parts = vec![MarkPart { kind, from, to }];
        Self { kind, from, to, latest: from, count: 1, hidden: 0, parts, last }
    }

    fn cover(&mut self, lesser: Self) {
        self.hidden += lesser.count + lesser.hidden;
        self.parts.extend(lesser.parts);
    }

    /// Joins the parts of one kind that would touch once each is drawn wide enough to see.
    fn parts(&self, pixel: Millis) -> Vec<MarkPart> {
        if self.count + self.hidden == 1 {
            return vec![];
        }
        let mut parts = self.parts.clone();
        sort::by_key(&mut parts, |part| (part.kind, part.from));
        parts.dedup_by(|next, last| {
            let joins = next.kind == last.kind && next.from - last.to < pixel * PART_GAP;
            last.to = if joins { last.to.max(next.to) } else { last.to };
            joins
        });
        parts
    }

    fn mark(&self, window: Window, (title, why): (String, String)) -> LaneMark {
        let &Self { kind, from, to, count, hidden, .. } = self;
        let parts = self.parts(window.pixel);
        LaneMark {
            kind,
            from,
            to,
            count,
            hidden,
            parts,
            data_timestamp: None,
            queued: 0,
            title,
            why,
        }
    }
}

/// Merges clusters, which are in order of beginning, until all begin `pitch` apart. Those of one
/// kind add up. Of two kinds the greater covers the lesser, so a failure is never lost in a crowd.
fn merge<T>(clusters: impl IntoIterator<Item = Cluster<T>>, pitch: Millis) -> Vec<Cluster<T>> {
    let mut merged = Vec::<Cluster<T>>::new();
    for mut next in clusters {
        let (kind, from) = (next.kind, next.from);
        while let Some(lesser) = merged.pop_if(|last| last.kind < kind && from - last.from < pitch)
        {
            next.cover(lesser);
        }
        match merged.last_mut().filter(|last| from - last.latest < pitch && last.kind >= kind) {
            Some(last) if last.kind == kind => {
                (last.to, last.latest, last.last) = (last.to.max(next.to), next.latest, next.last);
                last.count += next.count;
                last.hidden += next.hidden;
                last.parts.extend(next.parts);
            }
            Some(last) => last.cover(next),
            None => merged.push(next),
        }
    }
    merged
}

pub fn refreshes(track: &Track, window: Window) -> Vec<LaneMark> {
    let pitch = window.pixel * MARK_PITCH;
    let jobs: Vec<_> = track.jobs.iter().map(so_far).collect();
    let runs = track.history.runs_over(window.from, window.to).chain(&jobs);
    let mut clusters: Vec<_> = runs.flat_map(|run| slices(run, window, pitch / 2)).collect();
    // A long refresh enters the history after the skips that it caused.
    sort::by_key(&mut clusters, |cluster| cluster.from);
    let mark = |cluster: &Cluster<(&Repeats, i64)>| {
        let record = cluster.last.0.nth(cluster.last.1);
        let queued = record.execution().map_or(0, |execution| execution.placement.queued);
        let (data_timestamp, queued) =
            (Some(record.data_timestamp), queued.min(cluster.to - cluster.latest));
        LaneMark { data_timestamp, queued, ..cluster.mark(window, wording::refresh(&record)) }
    };
    merge(clusters, pitch).iter().map(mark).collect()
}

/// As [`RefreshJob::so_far`], with its place in the warehouse's queue.
fn so_far(job: &RefreshJob) -> Repeats {
    let mut first = job.so_far();
    if let Some(detail) = &mut first.detail {
        Rc::make_mut(detail).execution = job.record.execution();
    }
    Repeats { first, count: 1, period: 0 }
}

/// The refreshes of `run` that show in the window, in slices of about `length`.
fn slices(
    run: &Repeats,
    window: Window,
    length: Millis,
) -> impl Iterator<Item = Cluster<(&Repeats, i64)>> {
    let (first, kind) = (&run.first, kind(&run.first));
    let began = first.started.unwrap_or(first.data_timestamp);
    let ended = if kind == MarkKind::Running { window.to } else { first.recorded() };
    let offset = |time: Millis| time - first.data_timestamp;
    let shown = run.between(window.from - offset(ended), window.to - offset(began));
    let (end, stride) = (shown.end, (length / run.period.max(1)).clamp(1, run.count));
    shown.step_by(usize::try_from(stride).unwrap_or(usize::MAX)).map(move |n| {
        let last = (n + stride).min(end) - 1;
        Cluster {
            latest: began + last * run.period,
            count: (last - n + 1).unsigned_abs(),
            ..Cluster::one(kind, began + n * run.period, ended + last * run.period, (run, last))
        }
    })
}

fn kind(record: &RefreshRecord) -> MarkKind {
    use RefreshState::{Cancelled, Executing, Failed, Scheduled, Skipped, UpstreamFailed};
    match (record.state, record.action) {
        (Scheduled | Executing, _) => MarkKind::Running,
        (Failed, _) => MarkKind::Failed,
        (Skipped | Cancelled | UpstreamFailed, _) => MarkKind::Skipped,
        (_, RefreshAction::NoData) => MarkKind::NoData,
        (_, RefreshAction::Incremental | RefreshAction::CustomIncremental) => MarkKind::Incremental,
        (_, RefreshAction::Full) => MarkKind::Full,
        (_, RefreshAction::Reinitialize) => MarkKind::Reinitialize,
    }
}

/// What statements committed to a table.
pub fn writes(table: &Table, window: Window) -> Vec<LaneMark> {
    let before = table.commit_at(window.from - 1).map_or(0, |commit| commit.number);
    let commits = table.commits_after(before).take_while(|commit| commit.stamp.time <= window.to);
    let clusters = commits
        .filter(|commit| commit.stamp.statement != 0)
        .map(|commit| Cluster::one(MarkKind::Write, commit.stamp.time, commit.stamp.time, commit));
    let merged = merge(clusters, window.pixel * TICK_PITCH);
    merged.iter().map(|cluster| cluster.mark(window, wording::write(cluster.last))).collect()
}

/// One task's runs, which are oldest first.
pub fn runs<'a>(runs: impl Iterator<Item = &'a Rc<TaskRecord>>, window: Window) -> Vec<LaneMark> {
    let clusters = runs.filter_map(|run| {
        let kind = match run.state {
            RunState::Scheduled => return None,
            RunState::Executing => MarkKind::Running,
            RunState::Succeeded => MarkKind::Ran,
            RunState::Skipped => MarkKind::Skipped,
            RunState::ConditionFailed | RunState::Failed | RunState::FailedAndSuspended => {
                MarkKind::Failed
            }
        };
        let (from, to) = (run.scheduled, run.ended.unwrap_or(window.to));
        (from <= window.to && to >= window.from).then(|| Cluster::one(kind, from, to, run))
    });
    let mark = |cluster: &Cluster<&Rc<TaskRecord>>| LaneMark {
        queued: cluster.last.started.map_or(0, |started| started.min(cluster.to) - cluster.latest),
        ..cluster.mark(window, wording::run(cluster.last))
    };
    merge(clusters, window.pixel * MARK_PITCH).iter().map(mark).collect()
}

#[cfg(test)]
mod tests {
    use lagline_views::MarkKind::{self, Failed, Incremental, NoData};

    use super::{Cluster, merge};

    /// Events one apart, under a pitch of ten, as (kind, from, count, hidden).
    fn merged(kind: impl Fn(i64) -> MarkKind) -> Vec<(MarkKind, i64, u64, u64)> {
        let clusters = merge((0..100).map(|at| Cluster::one(kind(at), at, at, ())), 10);
        clusters.iter().map(|c| (c.kind, c.from, c.count, c.hidden)).collect()
    }

    #[test]
    fn a_failure_in_a_crowd_keeps_its_own_mark_at_its_own_time() {
        let marks = merged(|at| if at == 50 { Failed } else { Incremental });
        assert_eq!(marks, [(Incremental, 0, 50, 0), (Failed, 50, 1, 9), (Incremental, 60, 40, 0)]);
    }

    #[test]
    fn work_covers_the_idle_refreshes_between() {
        let marks = merged(|at| if at % 4 == 3 { Incremental } else { NoData });
        assert_eq!(marks, [(Incremental, 3, 25, 75)]);
    }

    #[test]
    fn a_merged_mark_keeps_each_event_at_its_time_and_of_its_kind() {
        let events = [(Incremental, 0), (NoData, 2), (NoData, 3), (Incremental, 8), (NoData, 9)];
        let [mark] = &merge(events.map(|(kind, at)| Cluster::one(kind, at, at, ())), 10)[..] else {
            panic!()
        };
        let parts: Vec<_> = mark.parts(1).iter().map(|it| (it.kind, it.from, it.to)).collect();
        assert_eq!(
            parts,
            [(NoData, 2, 3), (NoData, 9, 9), (Incremental, 0, 0), (Incremental, 8, 8)]
        );
    }
}
