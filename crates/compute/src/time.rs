//! Lengths of simulated time, and the intervals that usage is reported in.

/// An instant since the Unix epoch, or a length.
pub type Millis = i64;

pub const SECOND: Millis = 1_000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;
/// How far back ACCOUNT_USAGE sees.
pub const YEAR: Millis = 365 * DAY;

pub const fn floor(time: Millis, unit: Millis) -> Millis {
    time - time.rem_euclid(unit)
}

pub const fn ceil(time: Millis, unit: Millis) -> Millis {
    floor(time + unit - 1, unit)
}

/// Cuts `from..to` at the multiples of `unit`, giving each interval's start and its share.
pub fn intervals(from: Millis, to: Millis, unit: Millis) -> impl Iterator<Item = (Millis, Millis)> {
    let starts = std::iter::successors(Some(floor(from, unit)), move |start| Some(start + unit));
    starts
        .map(move |start| (start, to.min(start + unit) - from.max(start)))
        .take_while(|&(_, share)| share > 0)
}
