//! A table's lag against its target: the outlines to draw, and where it was late.

use std::fmt::Write;

use lagline_views::{Chart, Millis, Target, Teeth};

use super::axis::Axis;

/// A target that held for fewer pixels than this does not stretch the scale.
const SHORTEST_DASH: f64 = 8.0;

/// Each is the `d` of an SVG path.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outlines {
    /// The lag, and the top of teeth that are too narrow to draw.
    pub line: String,
    pub area: String,
    /// The range over which those teeth go up and down.
    pub band: String,
    pub target: String,
    pub excess: String,
}

/// From lag to height. The top is the tallest tooth or the highest target.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    top: f64,
    base: f64,
    ceiling: Millis,
}

impl Scale {
    pub fn of(chart: &Chart, axis: &Axis, top: f64, base: f64) -> Self {
        let is_seen = |target: &&Target| axis.x(target.to) - axis.x(target.from) >= SHORTEST_DASH;
        let targets = chart.targets.iter().filter(is_seen).map(|target| target.lag);
        let ceiling =
            chart.teeth.iter().map(|teeth| teeth.high).chain(targets).fold(1, Millis::max);
        Self { top, base, ceiling }
    }

    pub fn y(&self, lag: Millis) -> f64 {
        self.base - lag as f64 / self.ceiling as f64 * (self.base - self.top)
    }
}

pub fn outlines(chart: &Chart, axis: &Axis, scale: &Scale) -> Outlines {
    let mut paths = Outlines::default();
    // The top edge of a stretch: a slope for one tooth, and level for several.
    let edge = |teeth: &Teeth| {
        let left = if teeth.count == 1 { teeth.low } else { teeth.high };
        (axis.x(teeth.from), scale.y(left), axis.x(teeth.to), scale.y(teeth.high))
    };
    let fill = |path: &mut String, teeth: &Teeth, floor: Millis| {
        let ((x1, y1, x2, y2), floor) = (edge(teeth), scale.y(floor));
        let _ = write!(path, "M{x1:.1} {floor:.1}V{y1:.1}L{x2:.1} {y2:.1}V{floor:.1}z");
    };
    for teeth in &chart.teeth {
        let (x1, y1, x2, y2) = edge(teeth);
        let start = if paths.line.is_empty() { 'M' } else { 'L' };
        let _ = write!(paths.line, "{start}{x1:.1} {y1:.1}L{x2:.1} {y2:.1}");
        fill(&mut paths.area, teeth, 0);
        if teeth.count > 1 {
            fill(&mut paths.band, teeth, teeth.low);
        }
    }
    for target in &chart.targets {
        let (x1, x2, y) = (axis.x(target.from), axis.x(target.to), scale.y(target.lag));
        let _ = write!(paths.target, "M{x1:.1} {y:.1}H{x2:.1}");
    }
    excesses(chart).for_each(|(teeth, target)| fill(&mut paths.excess, &teeth, target));
    paths
}

/// The parts of the teeth that stand above the target of their time, each with that target.
fn excesses(chart: &Chart) -> impl Iterator<Item = (Teeth, Millis)> {
    let above = |&teeth: &Teeth, target: &Target| {
        let (from, to) = (teeth.from.max(target.from), teeth.to.min(target.to));
        let part = if teeth.count == 1 {
            let data_timestamp = teeth.from - teeth.low;
            let from = from.max(data_timestamp + target.lag);
            let (low, high) = (from - data_timestamp, to - data_timestamp);
            Teeth { from, to, low, high, peak: to, count: 1 }
        } else {
            Teeth { from, to, ..teeth }
        };
        // Merged teeth across a change of target are held to the target that their peak had.
        let is_late = part.high > target.lag && (target.from + 1..=target.to).contains(&part.peak);
        (part.from < part.to && is_late).then_some((part, target.lag))
    };
    let teeth = chart.teeth.iter();
    teeth.flat_map(move |teeth| chart.targets.iter().filter_map(move |target| above(teeth, target)))
}

/// The spells in which the table was over its target. Those less than `gap` apart are one.
pub fn late_spells(chart: &Chart, gap: Millis) -> Vec<Teeth> {
    let mut spells = Vec::<Teeth>::new();
    for (next, _) in excesses(chart) {
        match spells.last_mut().filter(|last| next.from - last.to < gap) {
            Some(last) => {
                (last.to, last.count) = (next.to, last.count + next.count);
                (last.high, last.peak) = (last.high, last.peak).max((next.high, next.peak));
            }
            None => spells.push(next),
        }
    }
    spells
}

#[cfg(test)]
mod tests {
    use lagline_views::{Chart, Target, Teeth};

    use super::{Scale, late_spells, outlines};
    use crate::geometry::axis::Axis;

    fn tooth(from: i64, to: i64, low: i64) -> Teeth {
        Teeth { from, to, low, high: low + to - from, peak: to, count: 1 }
    }

    fn chart(teeth: &[Teeth], targets: &[(i64, i64, i64)]) -> Chart {
        let targets = targets.iter().map(|&(from, to, lag)| Target { from, to, lag }).collect();
        Chart { teeth: teeth.to_vec(), targets, ..Chart::default() }
    }

    fn late(chart: &Chart, gap: i64) -> Vec<(i64, i64, i64)> {
        late_spells(chart, gap).iter().map(|spell| (spell.from, spell.to, spell.high)).collect()
    }

    #[test]
    fn only_the_lag_above_the_target_is_hatched() {
        let chart = chart(&[tooth(0, 100, 0), tooth(100, 120, 5)], &[(0, 200, 60)]);
        let axis = Axis { from: 0, to: 200, width: 200.0 };
        let drawn = outlines(&chart, &axis, &Scale::of(&chart, &axis, 0.0, 100.0));
        assert_eq!(drawn.line, "M0.0 100.0L100.0 0.0L100.0 95.0L120.0 75.0");
        assert_eq!(drawn.excess, "M60.0 40.0V40.0L100.0 0.0V40.0z");
    }

    #[test]
    fn a_tooth_is_late_by_the_target_of_its_time() {
        let chart = chart(&[tooth(0, 300, 0)], &[(0, 100, 60), (100, 400, 250)]);
        assert_eq!(late(&chart, 1), [(60, 100, 100), (250, 300, 300)]);
        assert_eq!(late(&chart, 200), [(60, 300, 300)]);
    }

    #[test]
    fn merged_teeth_are_not_made_late_by_a_target_that_came_after_their_peak() {
        let merged = Teeth { from: 0, to: 1000, low: 1, high: 200, peak: 400, count: 9 };
        assert_eq!(late(&chart(&[merged], &[(0, 900, 300), (900, 1000, 60)]), 1), []);
    }
}
