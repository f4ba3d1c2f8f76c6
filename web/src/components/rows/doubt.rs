//! Finds the typed values that a cast would change, or that people read in two ways.
//!
//! It never decides that a value is wrong: the engine does, when it writes the SQL.

use chrono::{DateTime, NaiveDate};

/// What to ask before a value is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt {
    pub question: String,
    pub readings: Vec<Reading>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub label: String,
    /// What to type to mean this and nothing else.
    pub text: String,
}

/// `ty` is a column's type as SQL, such as `NUMBER(38,0)`.
pub fn about(typed: &str, ty: &str) -> Option<Doubt> {
    let typed = typed.trim();
    let (name, arguments) = ty.split_once('(').unwrap_or((ty, ""));
    let last = arguments.trim_end_matches(')').rsplit(',').next();
    let places = last.and_then(|places| places.parse().ok()).unwrap_or(0);
    let stored = match name {
        "NUMBER" => rounded(typed, places)?,
        "FLOAT" => nearest_float(typed)?,
        _ if name == "DATE" || name.starts_with("TIME") => {
            let doubt = day_or_month_first(typed, name).or_else(|| bare_number(typed, name));
            if doubt.is_some() {
                return doubt;
            }
            part_kept(typed, name, places)?
        }
        _ => return None,
    };
    Some(Doubt {
        question: format!("{ty} cannot hold {typed}."),
        readings: vec![Reading { label: format!("Store {stored}"), text: stored }],
    })
}

/// A number's digits without leading or trailing zeros, and how many of them come before the point.
fn significand(number: &str) -> Option<(String, i32)> {
    let number = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    is_digits(&all).then_some(())?;
    let digits = all.trim_start_matches('0');
    let point =
        (digits.len() as i32 - fraction.len() as i32).checked_add(exponent.parse().ok()?)?;
    Some((digits.trim_end_matches('0').into(), if digits.is_empty() { 0 } else { point }))
}

/// Half away from zero, as a cast does. `None` if that changes nothing.
fn rounded(typed: &str, places: usize) -> Option<String> {
    let (digits, point) = significand(typed)?;
    let units = match usize::try_from(point.checked_add(places as i32)?) {
        Ok(kept) => {
            let rounds_up = *digits.as_bytes().get(kept)? >= b'5';
            format!("0{}", &digits[..kept]).parse::<u128>().ok()?.checked_add(rounds_up.into())?
        }
        Err(_) => 0,
    };
    let sign = if typed.starts_with('-') && units > 0 { "-" } else { "" };
    let units = format!("{units:0width$}", width = places + 1);
    let (whole, fraction) = units.split_at(units.len() - places);
    Some(format!("{sign}{whole}{}{fraction}", if places > 0 { "." } else { "" }))
}

/// `None` if it reads back as it was typed.
fn nearest_float(typed: &str) -> Option<String> {
    let (meant, float) = (significand(typed)?, typed.parse::<f64>().ok()?);
    let nearest = format!("{float:?}");
    (significand(&nearest) != Some(meant)).then(|| nearest.trim_end_matches(".0").into())
}

/// `04/02/2025` is in April to a cast, and in February to most of the world.
fn day_or_month_first(typed: &str, name: &str) -> Option<Doubt> {
    let (date, time) = split_date(typed);
    let fields: Vec<_> = date.split('/').collect();
    let [first, second, year] = fields[..] else { return None };
    let (first, second) = (first.parse().ok()?, second.parse().ok()?);
    let year = year.parse().ok().filter(|_| year.len() == 4)?;
    let reading = |month, day| Some(on_day(NaiveDate::from_ymd_opt(year, month, day)?, time));
    let readings = vec![reading(second, first)?, reading(first, second)?];
    let question = format!("Which day is {date}?");
    (first != second && name != "TIME").then_some(Doubt { question, readings })
}

/// A cast reads `20250204` and `930` as seconds since 1970. Longer numbers can only mean that.
fn bare_number(typed: &str, name: &str) -> Option<Doubt> {
    let seconds = typed.parse().ok().filter(|_| is_digits(typed) && typed.len() <= 9)?;
    let instant = DateTime::from_timestamp(seconds, 0)?.naive_utc();
    let text = match name {
        "DATE" => instant.date().to_string(),
        "TIME" => instant.time().to_string(),
        "TIMESTAMP_NTZ" => instant.to_string(),
        _ => format!("{instant} +00:00"),
    };
    let (year, month, day) = (seconds / 10_000, seconds / 100 % 100, seconds % 100);
    let date = NaiveDate::from_ymd_opt(year as i32, month as u32, day as u32);
    let date = date.filter(|_| typed.len() == 8 && name != "TIME").map(|date| on_day(date, ""));
    let counted = Reading { label: format!("Store {text}"), text };
    Some(Doubt {
        question: format!("As it stands, {typed} counts seconds since 1970."),
        readings: date.into_iter().chain([counted]).collect(),
    })
}

fn on_day(date: NaiveDate, time: &str) -> Reading {
    Reading { label: lagline_display::format::day(date), text: format!("{date}{time}") }
}

/// What the type keeps of a date or time. `None` if it drops nothing but zeros.
fn part_kept(typed: &str, name: &str, places: usize) -> Option<String> {
    let (date, rest) = split_date(typed);
    let (time, offset) = rest.split_at(rest.find(['+', '-', 'Z', 'z']).unwrap_or(rest.len()));
    time.trim_start_matches([' ', 'T']).chars().next().filter(char::is_ascii_digit)?;
    let is_nothing = |text: &str| text.chars().all(|c| "0:.+- TZ".contains(c.to_ascii_uppercase()));
    if name == "DATE" {
        return (!date.is_empty() && !is_nothing(time)).then(|| date.into());
    }
    let mut time = time.to_owned();
    let mut drops = false;
    if let Some(point) = time.find('.') {
        let digits = time[point + 1..].bytes().take_while(u8::is_ascii_digit).count();
        let excess = point + usize::from(places > 0) + places.min(digits)..point + 1 + digits;
        drops |= !is_nothing(&time[excess.clone()]);
        time.replace_range(excess, "");
    }
    let keeps_offset = !matches!(name, "TIME" | "TIMESTAMP_NTZ");
    drops |= !keeps_offset && !is_nothing(offset);
    drops |= name == "TIME" && !date.is_empty();
    let kept = match name {
        "TIME" => time.trim_start_matches('T').to_owned(),
        _ => format!("{date}{time}{}", if keeps_offset { offset } else { "" }),
    };
    drops.then(|| kept.trim().into())
}

/// The date, which may be empty, and all that follows it.
fn split_date(typed: &str) -> (&str, &str) {
    let hour = match typed.find(':') {
        Some(colon) => typed[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len(),
        None if typed.contains(',') => typed.len(),
        None => typed.find(' ').unwrap_or(typed.len()),
    };
    typed.split_at(typed[..hour].trim_end_matches([' ', 'T']).len())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::about;

    /// The readings, having checked that they raise no doubt of their own.
    fn readings(typed: &str, ty: &str) -> Vec<String> {
        let readings = about(typed, ty).map(|doubt| doubt.readings).unwrap_or_default();
        for reading in &readings {
            assert_eq!(about(&reading.text, ty), None, "{typed}");
        }
        readings.into_iter().map(|reading| reading.text).collect()
    }

    #[test]
    fn a_value_that_would_change_is_offered_as_it_would_be_stored() {
        for (typed, ty, stored) in [
            ("20.49", "NUMBER(38,0)", "20"),
            (" -20.5 ", "NUMBER(38,0)", "-21"),
            ("9.995", "NUMBER(10,2)", "10.00"),
            (".005", "NUMBER(10,2)", "0.01"),
            ("-1e-9", "NUMBER(10,2)", "0.00"),
            ("1.2345e2", "NUMBER(10,1)", "123.5"),
            ("9007199254740993", "FLOAT", "9007199254740992"),
            ("1e999", "FLOAT", "inf"),
            ("2025-02-04 10:30", "DATE", "2025-02-04"),
            ("04-OCT-2025 10 PM", "DATE", "04-OCT-2025"),
            ("2025-02-04T10:30", "TIME(9)", "10:30"),
            ("10:30:00.75", "TIME(0)", "10:30:00"),
            ("2025-02-04 10:30:00 +02:00", "TIMESTAMP_NTZ(9)", "2025-02-04 10:30:00"),
            ("2025-02-04 10:30:00.1234 -0300", "TIMESTAMP_TZ(3)", "2025-02-04 10:30:00.123 -0300"),
            ("930", "TIME(9)", "00:15:30"),
        ] {
            assert_eq!(readings(typed, ty), [stored], "{typed}");
        }
    }

    #[test]
    fn a_date_with_two_meanings_is_offered_as_both() {
        assert_eq!(readings("04/02/2025", "DATE"), ["2025-02-04", "2025-04-02"]);
        assert_eq!(
            readings("4/2/2025 10:30", "TIMESTAMP_LTZ(9)"),
            ["2025-02-04 10:30", "2025-04-02 10:30"]
        );
        assert_eq!(readings("20250204", "DATE"), ["2025-02-04", "1970-08-23"]);
    }

    #[test]
    fn a_value_that_fits_or_is_no_value_raises_no_doubt() {
        for (ty, values) in [
            ("NUMBER(38,0)", &["20", "20.00", "0.0", "1.5e1", "many", "", "1e2147483647"][..]),
            ("FLOAT", &["0.1", "1e300", "-0", "NaN", "100"]),
            ("VARCHAR(9)", &["20.49", "04/02/2025"]),
            ("DATE", &["2025-02-04", "04/04/2025", "02/13/2025", "04-OCT-2025", "é:é"]),
            ("DATE", &["2025-02-04 00:00:00.000", "1738627200"]),
            ("TIME(3)", &["10:30:00.120000", "1:30 PM", "é.é"]),
            ("TIMESTAMP_NTZ(9)", &["2025-02-04", "2025-02-04T10:30:00Z"]),
            ("TIMESTAMP_TZ(9)", &["2025-02-04 10:30:00.000 +0530"]),
        ] {
            for typed in values {
                assert_eq!(about(typed, ty), None, "{typed}");
            }
        }
    }
}
