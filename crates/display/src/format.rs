//! Times, lengths of time and counts, as people read them. The clock is shown in UTC.

use chrono::{DateTime, Datelike, NaiveDate, Timelike, Utc};
use lagline_views::Millis;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

fn calendar(at: Millis) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(at).unwrap_or_default()
}

/// `00:04:42`
pub fn time(at: Millis) -> String {
    format!("{}:{:02}", hour_and_minute(at), calendar(at).second())
}

/// `00:04`
pub fn hour_and_minute(at: Millis) -> String {
    let at = calendar(at);
    format!("{:02}:{:02}", at.hour(), at.minute())
}

/// `5 Jan`
pub fn date(at: Millis) -> String {
    let at = calendar(at);
    format!("{} {}", at.day(), MONTHS[at.month0() as usize])
}

/// `5 Jan 2026`
pub fn day(date: NaiveDate) -> String {
    format!("{} {} {}", date.day(), MONTHS[date.month0() as usize], date.year())
}

/// `Mon 5 Jan`
pub fn weekday_and_date(at: Millis) -> String {
    format!("{} {}", calendar(at).weekday(), date(at))
}

/// `5 Jan 00:04:42`
pub fn timestamp(at: Millis) -> String {
    format!("{} {}", date(at), time(at))
}

/// The two largest units, rounded down: `42s`, `1m`, `2h 5m`.
pub fn duration(length: Millis) -> String {
    const UNITS: [(Millis, char); 4] = [(DAY, 'd'), (HOUR, 'h'), (MINUTE, 'm'), (SECOND, 's')];
    for pair in UNITS.windows(2) {
        let ((large, large_name), (small, small_name)) = (pair[0], pair[1]);
        match (length / large, length % large / small) {
            (..=0, _) => {}
            (whole, 0) => return format!("{whole}{large_name}"),
            (whole, rest) => return format!("{whole}{large_name} {rest}{small_name}"),
        }
    }
    format!("{}s", length.max(0) / SECOND)
}

/// As [`duration`], rounded up, so that nothing still to come is `0s` away.
pub fn countdown(length: Millis) -> String {
    duration(length.saturating_add(SECOND - 1))
}

/// As [`duration`], with tenths below a minute, where most refreshes are.
pub fn short_duration(length: Millis) -> String {
    if (0..MINUTE).contains(&length) {
        format!("{}.{}s", length / SECOND, length % SECOND / 100)
    } else {
        duration(length)
    }
}

/// `1,204`
pub fn number(n: u64) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", number(n / 1000), n % 1000) }
}

/// `1 row`, `1,204 rows`
pub fn count(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(n), if n == 1 { "" } else { "s" })
}

/// `0.017 credits`, `12.50 credits`
pub fn credits(credits: f64) -> String {
    format!("{credits:.*} credits", if credits < 1.0 { 3 } else { 2 })
}

/// At most four characters, for where room is short: `999`, `12k`, `3.4M`.
pub fn compact(n: u64) -> String {
    for (unit, name) in [(1_000_000_000, 'B'), (1_000_000, 'M'), (1000, 'k')] {
        match n / unit {
            0 => {}
            whole @ 1..=9 => return format!("{whole}.{}{name}", n % unit / (unit / 10)),
            whole => return format!("{whole}{name}"),
        }
    }
    n.to_string()
}

/// `3 hours ago`, for an age in milliseconds.
pub fn ago(age: i64) -> String {
    let units = [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")];
    match units.into_iter().find(|&(length, _)| age >= length) {
        Some((length, unit)) => {
            format!("{} ago", count((age / length).unsigned_abs(), unit))
        }
        None => "just now".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{DAY, HOUR, MINUTE, compact, count, duration, short_duration};
    use super::{timestamp, weekday_and_date};

    #[test]
    fn the_clock_reads_in_utc() {
        let at = 1_767_571_200_000 + 282_999;
        assert_eq!(timestamp(at), "5 Jan 00:04:42");
        assert_eq!(weekday_and_date(at), "Mon 5 Jan");
    }

    #[test]
    fn durations_keep_their_two_largest_units() {
        let lengths = [-5, 999, 42_000, MINUTE, 61_500, 2 * HOUR + 5 * MINUTE + 9000, DAY + MINUTE];
        assert_eq!(lengths.map(duration), ["0s", "0s", "42s", "1m", "1m 1s", "2h 5m", "1d"]);
        assert_eq!([1290, 90_000].map(short_duration), ["1.2s", "1m 30s"]);
    }

    #[test]
    fn counts_are_grouped_or_shortened() {
        assert_eq!([1, 1_002_030].map(|n| count(n, "row")), ["1 row", "1,002,030 rows"]);
        assert_eq!([999, 1250, 12_999, 3_400_000].map(compact), ["999", "1.2k", "12k", "3.4M"]);
    }
}
