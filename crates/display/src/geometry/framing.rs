//! Which stretch of time the timeline shows, as it is zoomed and panned and as the clock moves.

use lagline_views::Millis;

use super::axis::{Axis, ROUND};
use crate::format::{DAY, MINUTE, SECOND};

const SHORTEST: Millis = 5 * SECOND;
/// Unless the history is longer.
const LONGEST: Millis = 120 * DAY;
/// With more target lags than this in view, the marks would merge.
const MOST_TEETH: Millis = 40;

/// What there is to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub start: Millis,
    /// The playhead: the present, or a moment of the past that is being viewed.
    pub now: Millis,
    pub present: Millis,
    /// The target of the table whose teeth should stay legible.
    pub lag: Option<Millis>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Span {
    /// As much of the history as stays legible.
    #[default]
    Recent,
    Whole,
    Exactly(Millis),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Framing {
    pub span: Span,
    /// The left edge. `None` follows the playhead.
    pub from: Option<Millis>,
}

impl Extent {
    /// A span that has all since `since` in its first nine tenths. It grows by steps, of which it
    /// has at least `steps`, so that the scale holds still while the clock plays.
    fn holding(&self, since: Millis, steps: Millis) -> Millis {
        let wanted = ((self.present - since) * 10 / 9).max(2 * MINUTE - 1);
        let step = ROUND.into_iter().rfind(|&step| step <= wanted / steps).unwrap_or(SECOND);
        (wanted / step + 1) * step
    }

    fn length(&self, span: Span) -> Millis {
        let whole = self.holding(self.start, 2);
        let legible = self.lag.map_or(whole, |lag| lag.saturating_mul(MOST_TEETH));
        match span {
            Span::Recent => whole.min(legible).max(self.holding(self.now, 2)),
            Span::Whole => self.holding(self.start, 8),
            Span::Exactly(span) => span.clamp(SHORTEST, whole.max(LONGEST)),
        }
    }

    /// The furthest that the left edge goes: the present is then nine tenths of the way along.
    fn last_edge(&self, span: Millis) -> Millis {
        self.start.max(self.present - span * 9 / 10)
    }
}

impl Framing {
    pub fn axis(self, extent: &Extent, width: f64) -> Axis {
        let span = extent.length(self.span);
        let last = extent.last_edge(span);
        let following = if extent.now >= last { last } else { extent.now - span / 2 };
        let from = self.from.unwrap_or(following).clamp(extent.start, last);
        Axis { from, to: from + span, width }
    }

    /// Brought as far as the present, it follows the playhead again.
    fn beginning(span: Span, from: Millis, extent: &Extent) -> Self {
        let last = extent.last_edge(extent.length(span));
        let from = from.clamp(extent.start, last);
        Self { span, from: (from < last || extent.now < last).then_some(from) }
    }

    /// Magnifies about the moment at `x`, or else about the playhead or the middle.
    pub fn zoomed(self, axis: &Axis, extent: &Extent, factor: f64, x: Option<f64>) -> Self {
        let length = extent.length(Span::Exactly((axis.span() as f64 / factor).round() as Millis));
        let span = Span::Exactly(length);
        if x.is_none() && self.from.is_none() {
            return Self { span, from: None };
        }
        let x = x.unwrap_or(axis.width / 2.0).clamp(0.0, axis.width);
        Self::beginning(span, axis.at(x) - (x / axis.width * length as f64) as Millis, extent)
    }

    /// Looks `pixels` later.
    pub fn panned(self, axis: &Axis, extent: &Extent, pixels: f64) -> Self {
        match Self::beginning(Span::Exactly(axis.span()), axis.at(pixels), extent) {
            Self { from: None, .. } => Self { from: None, ..self },
            panned => panned,
        }
    }

    /// Closes in on the stretch from `from` to `to`, or on its end if it is most of the axis.
    pub fn closer(axis: &Axis, extent: &Extent, from: Millis, to: Millis) -> Self {
        let from = from.max(to - axis.span() / 5);
        let length = extent.length(Span::Exactly((to - from) * 3 / 2));
        Self::beginning(Span::Exactly(length), (from + to - length) / 2, extent)
    }
}

#[cfg(test)]
mod tests {
    use super::{Extent, Framing, Span};
    use crate::format::{DAY, HOUR, MINUTE, SECOND};

    fn after(present: i64) -> Extent {
        Extent { start: 0, now: present, present, lag: Some(MINUTE) }
    }

    fn shown(framing: Framing, extent: &Extent) -> (i64, i64) {
        let axis = framing.axis(extent, 1000.0);
        (axis.from, axis.to)
    }

    #[test]
    fn the_span_grows_with_history_until_the_teeth_would_blur_and_then_follows() {
        let spans = [0, 4 * MINUTE, DAY].map(|now| shown(Framing::default(), &after(now)));
        assert_eq!(
            spans,
            [(0, 2 * MINUTE), (0, 6 * MINUTE), (DAY - 36 * MINUTE, DAY + 4 * MINUTE)]
        );
        assert_eq!(
            shown(Framing { span: Span::Whole, from: None }, &after(30 * DAY)),
            (0, 36 * DAY)
        );
    }

    #[test]
    fn the_past_is_shown_together_with_the_present() {
        let (from, to) = shown(Framing::default(), &Extent { now: 3 * HOUR, ..after(DAY) });
        assert!(from <= 3 * HOUR && to > DAY);
    }

    #[test]
    fn zooming_keeps_the_moment_under_the_pointer_down_to_seconds() {
        let (extent, mut framing) = (after(30 * DAY), Framing { span: Span::Whole, from: None });
        let moment = framing.axis(&extent, 1000.0).at(250.0);
        for _ in 0..30 {
            framing = framing.zoomed(&framing.axis(&extent, 1000.0), &extent, 2.0, Some(250.0));
        }
        let axis = framing.axis(&extent, 1000.0);
        assert!(axis.span() == 5 * SECOND && (axis.at(250.0) - moment).abs() < 30);
    }

    #[test]
    fn panning_lets_go_of_the_playhead_until_it_comes_back_to_it() {
        let extent = after(DAY);
        let pan =
            |framing: Framing, by| framing.panned(&framing.axis(&extent, 1000.0), &extent, by);
        let back = pan(Framing::default(), -500.0);
        assert_eq!(shown(back, &after(2 * DAY)).0, DAY - 56 * MINUTE);
        assert_eq!([pan(back, 600.0).from, pan(back, -1e9).from], [None, Some(0)]);
    }
}
