//! A span of time across a width, and its ticks.

use lagline_views::Millis;

use crate::format::{self, DAY, HOUR, MINUTE, SECOND};

/// Round lengths of time, for spans and for the distance between ticks.
pub const ROUND: [Millis; 25] = [
    SECOND,
    2 * SECOND,
    5 * SECOND,
    15 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    3 * MINUTE,
    6 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    4 * DAY,
    7 * DAY,
    14 * DAY,
    30 * DAY,
    120 * DAY,
    360 * DAY,
];
/// The pixels that a tick's label needs.
const LABEL: f64 = 72.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Axis {
    pub from: Millis,
    pub to: Millis,
    pub width: f64,
}

impl Axis {
    pub fn span(&self) -> Millis {
        self.to - self.from
    }

    pub fn x(&self, at: Millis) -> f64 {
        (at - self.from) as f64 / self.span() as f64 * self.width
    }

    /// As [`x`](Self::x), but no further than the edges.
    pub fn x_within(&self, at: Millis) -> f64 {
        self.x(at.clamp(self.from, self.to))
    }

    pub fn at(&self, x: f64) -> Millis {
        self.from + (x / self.width * self.span() as f64).round() as Millis
    }

    pub fn shows(&self, at: Millis) -> bool {
        (self.from..=self.to).contains(&at)
    }

    /// The shortest round length of time that is at least `pixels` wide.
    pub fn step(&self, pixels: f64) -> Millis {
        let least = self.at(pixels) - self.from;
        ROUND.into_iter().find(|&step| step >= least).unwrap_or(least)
    }

    /// Round moments, far enough apart for their labels.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let step = self.step(LABEL);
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
    use super::Axis;
    use crate::format::{DAY, SECOND};

    fn labels(from: i64, to: i64) -> Vec<String> {
        Axis { from, to, width: 300.0 }.ticks().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_from_seconds_to_months_and_midnight_is_a_date() {
        assert_eq!(labels(500, 3 * SECOND), ["00:00:01", "00:00:02"]);
        assert_eq!(labels(DAY - 90_000, DAY + 90_000), ["23:59", "2 Jan", "00:01"]);
        assert_eq!(labels(0, 90 * DAY), ["1 Jan", "31 Jan", "2 Mar"]);
    }
}
