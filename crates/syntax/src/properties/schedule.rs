//! The text of a task's or alert's SCHEDULE (sql-reference/sql/create-task).

use std::ops::RangeInclusive;

use crate::ast::Timing;

const UNITS: &[(&[&str], u32)] = &[
    (&["S", "SECOND", "SECONDS"], 1),
    (&["M", "MINUTE", "MINUTES"], 60),
    (&["H", "HOUR", "HOURS"], 3_600),
];
const SECONDS: RangeInclusive<u32> = 10..=8 * 86_400;

/// `'n unit'` or `'USING CRON fields zone'`. The error is advice.
pub(super) fn timing(text: &str) -> Result<Timing, &'static str> {
    let words: Vec<_> = text.split_whitespace().collect();
    match &words[..] {
        [using, cron, rest @ ..]
            if using.eq_ignore_ascii_case("USING") && cron.eq_ignore_ascii_case("CRON") =>
        {
            match rest {
                [fields @ .., zone] if fields.len() == 5 => {
                    Ok(Timing::Cron { fields: fields.join(" "), zone: (*zone).to_owned() })
                }
                _ => Err("USING CRON takes five fields and a time zone: '0 6 * * MON UTC'."),
            }
        }
        _ => interval(text),
    }
}

pub(super) fn interval(text: &str) -> Result<Timing, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
    let (_, length) = UNITS
        .iter()
        .find(|(names, _)| names.contains(&unit.trim_start()))
        .ok_or("An interval is whole seconds, minutes or hours, such as '5 MINUTES'.")?;
    let seconds = count.parse::<u32>().ok().and_then(|count| count.checked_mul(*length));
    match seconds.filter(|seconds| SECONDS.contains(seconds)) {
        Some(seconds) => Ok(Timing::Every { seconds: seconds.into() }),
        None => Err("An interval is from 10 seconds to 8 days."),
    }
}
