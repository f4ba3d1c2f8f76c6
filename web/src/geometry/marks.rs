//! The marks under a sawtooth: one for each refresh, merged where they would touch.

use lagline_views::{Millis, Refresh, RefreshAction, RefreshState};

use super::axis::Axis;

/// The room that one mark needs, in pixels.
const PITCH: f64 = 14.0;

/// In rising order of interest: a merged mark shows the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    NoData,
    Skipped,
    Incremental,
    Full,
    Reinitialize,
    Running,
    Failed,
}

impl Shape {
    pub fn of(refresh: &Refresh) -> Self {
        match (refresh.state, refresh.action) {
            (RefreshState::Scheduled | RefreshState::Executing, _) => Self::Running,
            (RefreshState::Failed, _) => Self::Failed,
            (RefreshState::Skipped | RefreshState::Cancelled | RefreshState::UpstreamFailed, _) => {
                Self::Skipped
            }
            (_, RefreshAction::NoData) => Self::NoData,
            (_, RefreshAction::Incremental | RefreshAction::CustomIncremental) => Self::Incremental,
            (_, RefreshAction::Full) => Self::Full,
            (_, RefreshAction::Reinitialize) => Self::Reinitialize,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Mark<'a> {
    /// The one that a click opens.
    pub refresh: &'a Refresh,
    pub shape: Shape,
    pub x: f64,
    /// How long it ran.
    pub width: f64,
    /// How many refreshes the mark stands for, and how many of those had its shape.
    pub merged: usize,
    pub alike: usize,
}

/// `refreshes` are oldest first.
pub fn marks<'a>(refreshes: &'a [Refresh], axis: &Axis, now: Millis) -> Vec<Mark<'a>> {
    let mut marks: Vec<Mark> = Vec::new();
    for refresh in refreshes {
        let shape = Shape::of(refresh);
        let began = refresh.started.unwrap_or(refresh.data_timestamp);
        let ended = refresh.ended.unwrap_or(if shape == Shape::Running { now } else { began });
        let x = axis.x(began).max(0.0);
        let mark = Mark { refresh, shape, x, width: axis.x(ended) - x, merged: 1, alike: 1 };
        match marks.last_mut() {
            Some(last) if x - last.x < PITCH && shape > last.shape => {
                *last = Mark { merged: last.merged + 1, ..mark };
            }
            Some(last) if x - last.x < PITCH => {
                last.merged += 1;
                last.alike += usize::from(shape == last.shape);
            }
            _ if ended < axis.from => {}
            _ => marks.push(mark),
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use lagline_views::{Refresh, RefreshAction};

    use super::{Shape, marks};
    use crate::geometry::axis::Axis;
    use crate::samples::refresh;

    const AXIS: Axis = Axis { from: 0, to: 1000, width: 1000.0 };

    #[test]
    fn a_mark_is_as_wide_as_its_refresh_was_long() {
        let refreshes = [refresh(100, 130), refresh(200, 201)];
        let places: Vec<_> = marks(&refreshes, &AXIS, 900).iter().map(|m| (m.x, m.width)).collect();
        assert_eq!(places.len(), 2);
        assert!((places[0].0 - 100.0).abs() < 1e-9 && (places[0].1 - 30.0).abs() < 1e-9);
    }

    #[test]
    fn work_is_never_hidden_among_dense_refreshes_with_no_data() {
        let idle = |at| Refresh { action: RefreshAction::NoData, ..refresh(at, at) };
        let refreshes: Vec<_> =
            (0..500).map(|at| if at == 77 { refresh(at, at) } else { idle(at) }).collect();
        let marks = marks(&refreshes, &AXIS, 900);
        assert!(marks.len() <= 37);
        assert_eq!(marks.iter().map(|mark| mark.merged).sum::<usize>(), 500);
        let work: Vec<_> = marks.iter().filter(|mark| mark.shape == Shape::Incremental).collect();
        assert_eq!((work.len(), work[0].refresh.data_timestamp, work[0].alike), (1, 77, 1));
    }
}
