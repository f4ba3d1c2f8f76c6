//! The span of time that the timeline shows, and its ticks.

use lagline_views::Millis;

use crate::format::{self, DAY, HOUR, MINUTE, SECOND};

/// Round lengths of time, for spans and for the distance between ticks.
const ROUND: [Millis; 17] = [
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    6 * MINUTE,
    12 * MINUTE,
    30 * MINUTE,
    HOUR,
    90 * MINUTE,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    30 * DAY,
    120 * DAY,
    360 * DAY,
];
/// With more target lags than this in view, the teeth would blur.
const MOST_TEETH: Millis = 90;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Axis {
    pub from: Millis,
    pub to: Millis,
    pub width: f64,
}

/// A span that holds the whole history, unless the teeth of a table with this lag would blur.
pub fn fitting_span(elapsed: Millis, lag: Option<Millis>) -> Millis {
    let wanted = (elapsed + elapsed / 9).max(2 * MINUTE);
    let legible = lag.map_or(Millis::MAX, |lag| lag.saturating_mul(MOST_TEETH));
    let mut spans = ROUND.into_iter().take_while(|&span| span <= legible);
    spans.clone().find(|&span| span >= wanted).or(spans.by_ref().last()).unwrap_or(HOUR)
}

impl Axis {
    /// Begins at `start`, and scrolls once the playhead is nine tenths of the way along.
    pub fn new(start: Millis, now: Millis, span: Millis, width: f64) -> Self {
        let from = start.max(now - span * 9 / 10);
        Self { from, to: from + span, width }
    }

    pub fn x(&self, at: Millis) -> f64 {
        (at - self.from) as f64 / (self.to - self.from) as f64 * self.width
    }

    /// Round moments, far enough apart for their labels.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let roomy = |step: &Millis| self.x(self.from + step) >= 84.0;
        let step = ROUND.into_iter().find(roomy).unwrap_or(self.to - self.from);
        let first = (self.from + step - 1).div_euclid(step);
        (first..).map(move |n| n * step).take_while(|&at| at < self.to).map(move |at| {
            let label = match step {
                ..MINUTE => format::time(at),
                _ if at % DAY == 0 => format::date(at),
                _ => format::hour_and_minute(at),
            };
            (self.x(at), label)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Axis, fitting_span};
    use crate::format::{DAY, HOUR, MINUTE};

    #[test]
    fn the_span_grows_with_history_until_the_teeth_would_blur() {
        let spans = [0, 4 * MINUTE, HOUR, DAY].map(|elapsed| fitting_span(elapsed, Some(MINUTE)));
        assert_eq!(spans, [2 * MINUTE, 6 * MINUTE, 90 * MINUTE, 90 * MINUTE]);
        assert_eq!(fitting_span(DAY, Some(HOUR)), 2 * DAY);
    }

    #[test]
    fn the_playhead_stops_short_of_the_right_edge() {
        assert_eq!(Axis::new(0, MINUTE, 10 * MINUTE, 100.0).x(MINUTE), 10.0);
        assert_eq!(Axis::new(0, DAY, 10 * MINUTE, 100.0).x(DAY), 90.0);
    }

    #[test]
    fn ticks_are_round_and_midnight_is_a_date() {
        let axis = Axis { from: DAY - 90_000, to: DAY + 90_000, width: 300.0 };
        let labels: Vec<_> = axis.ticks().map(|(_, label)| label).collect();
        assert_eq!(labels, ["23:59", "2 Jan", "00:01"]);
    }
}
