//! Lengths of time and moments, as a sentence has them.

use crate::clock::{self, DAY, HOUR, MINUTE, Millis, SECOND};

/// The two largest units, rounded down: `1.2s`, `42s`, `2h 5m`.
pub fn length(length: Millis) -> String {
    let units = [(DAY, 'd', HOUR, 'h'), (HOUR, 'h', MINUTE, 'm'), (MINUTE, 'm', SECOND, 's')];
    match units.into_iter().find(|&(large, ..)| length >= large) {
        Some((large, name, small, _)) if length % large < small => {
            format!("{}{name}", length / large)
        }
        Some((large, name, small, small_name)) => {
            format!("{}{name} {}{small_name}", length / large, length % large / small)
        }
        None if length >= 10 * SECOND => format!("{}s", length / SECOND),
        None => format!("{}.{}s", length.max(0) / SECOND, length.max(0) % SECOND / 100),
    }
}

/// `00:04:42` in UTC, with the date if that is not the date of `today`.
pub fn moment(time: Millis, today: Millis) -> String {
    let whole = clock::to_utc(time - time % SECOND);
    if time / DAY == today / DAY { whole.time().to_string() } else { whole.to_string() }
}

#[cfg(test)]
mod tests {
    use super::{length, moment};
    use crate::clock::{DAY, HOUR, MINUTE};

    #[test]
    fn a_length_keeps_its_two_largest_units() {
        let lengths = [1_290, 42_500, MINUTE + 999, 61_500, 2 * HOUR + 5 * MINUTE + 9_000];
        assert_eq!(lengths.map(length), ["1.2s", "42s", "1m", "1m 1s", "2h 5m"]);
    }

    #[test]
    fn a_moment_on_another_day_has_its_date() {
        assert_eq!([moment(1_500, HOUR), moment(1_500, DAY)], ["00:00:01", "1970-01-01 00:00:01"]);
    }
}
