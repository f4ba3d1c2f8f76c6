//! Numbers as people write them: `1,234.50`, `1.234,5`, `(12)`, `12-`, `€ 3`, `1.5e3`.

use std::net::Ipv4Addr;

const CURRENCIES: [&str; 9] = ["$", "€", "£", "¥", "₹", "₩", "R$", "US$", "CHF"];
/// Past this a number in exponent form is a FLOAT.
const MOST_SHIFT: usize = 20;

/// The decimal mark. The other of the two may then separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Number {
    /// As SQL writes it.
    pub text: String,
    /// The digits before and after the point. `None` for what only a FLOAT can hold.
    pub digits: Option<(usize, usize)>,
    /// A currency or a unit that stood beside it.
    pub unit: String,
    /// It is written as a code is, such as `007` or `+4930123456`, which a number would not keep.
    pub is_code: bool,
}

impl Number {
    pub fn has_only_currency(&self) -> bool {
        self.unit.is_empty() || CURRENCIES.contains(&&*self.unit)
    }
}

pub fn read(written: &str, mark: Mark) -> Option<Number> {
    if written.len() > 100 || written.parse::<Ipv4Addr>().is_ok() {
        return None;
    }
    let text: String = written.chars().map(plain).collect();
    let Some(start) = text.find(|c: char| c.is_ascii_digit()) else { return not_finite(&text) };
    let start = start - usize::from(text[..start].ends_with(['.', ',']));
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let (before, after) = (&text[..start], &text[end..]);
    let (is_negative, unit) = sign_and_unit(before, after)?;

    let (mantissa, exponent) = match text[start..end].split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent.parse::<i16>().ok()?)),
        None => (&text[start..end], None),
    };
    let (point, other) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let whole = ungrouped(whole, other)?;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let is_code = (whole.len() > 1 && whole.starts_with('0'))
        || (before == "+" && whole.len() >= 7 && fraction.is_empty());
    let sign = if is_negative { "-" } else { "" };
    let (whole, fraction) = match exponent {
        None => (whole, fraction.to_owned()),
        Some(exponent) if usize::from(exponent.unsigned_abs()) <= MOST_SHIFT => {
            shifted(&whole, fraction, exponent.into())
        }
        Some(exponent) => {
            let text = format!("{sign}0{whole}.{fraction}0e{exponent}");
            let is_finite = text.parse().is_ok_and(f64::is_finite);
            return is_finite.then_some(Number { text, digits: None, unit, is_code });
        }
    };
    let whole = whole.trim_start_matches('0');
    let (zero, point) =
        (if whole.is_empty() { "0" } else { "" }, if fraction.is_empty() { "" } else { "." });
    let text = format!("{sign}{zero}{whole}{point}{fraction}");
    Some(Number { text, digits: Some((whole.len(), fraction.len())), unit, is_code })
}

/// The ASCII character that a typographic or full-width one stands for.
fn plain(c: char) -> char {
    match c {
        '−' | '–' => '-',
        '’' => '\'',
        '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    }
}

fn not_finite(text: &str) -> Option<Number> {
    let text = match &*text.to_ascii_lowercase() {
        "nan" => "NaN",
        "inf" | "+inf" | "infinity" | "+infinity" => "inf",
        "-inf" | "-infinity" => "-inf",
        _ => return None,
    };
    Some(Number { text: text.into(), digits: None, unit: String::new(), is_code: false })
}

/// Reads what stands before and after the digits. Only a currency may come first.
fn sign_and_unit(before: &str, after: &str) -> Option<(bool, String)> {
    let signs = |text: &str| text.chars().filter(|c| "+-()".contains(*c)).collect::<String>();
    let is_negative = match (&*signs(before), &*signs(after)) {
        ("" | "+", "") => false,
        ("-", "") | ("", "-") | ("(", ")") => true,
        _ => return None,
    };
    let bare = |text: &str| text.trim_matches(['+', '-', '(', ')', ' ']).to_owned();
    let is_unit = |unit: &str| unit.chars().count() <= 4 && !unit.contains([' ', '.', ',', '-']);
    match (bare(before), bare(after)) {
        (before, unit) if before.is_empty() && is_unit(&unit) => Some((is_negative, unit)),
        (unit, after) if after.is_empty() && CURRENCIES.contains(&&*unit) => {
            Some((is_negative, unit))
        }
        _ => None,
    }
}

/// The digits of a whole number whose thousands may be set off, by one separator throughout.
fn ungrouped(whole: &str, mark: char) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.into());
    };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let all_have = |digits| middle.iter().all(|group| group.len() == digits);
    // India sets off the thousands, and every two digits above them.
    let is_regular = all_have(3) || (separator == ',' && first.len() <= 2 && all_have(2));
    let digits = groups.concat();
    let is_grouped = [mark, ' ', '\''].contains(&separator)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_regular
        && last.len() == 3;
    (is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// Moves the point to the right by `exponent` places.
fn shifted(whole: &str, fraction: &str, exponent: isize) -> (String, String) {
    let zeros = "0".repeat(MOST_SHIFT);
    let digits = format!("{zeros}{whole}{fraction}{zeros}");
    let (whole, fraction) =
        digits.split_at((MOST_SHIFT + whole.len()).saturating_add_signed(exponent));
    (whole.into(), fraction.trim_end_matches('0').into())
}

#[cfg(test)]
mod tests {
    use super::{Mark, read};

    #[test]
    fn each_spelling_reads_under_the_marks_that_allow_it() {
        for (written, point, comma) in [
            ("1,234.50", Some("1234.50"), None),
            ("1.234,5", None, Some("1234.5")),
            ("1\u{a0}234,5", None, Some("1234.5")),
            ("1'234.5", Some("1234.5"), None),
            ("12,34,567", Some("1234567"), None),
            ("1.234", Some("1.234"), Some("1234")),
            ("0.234", Some("0.234"), None),
            ("(7.25)", Some("-7.25"), None),
            ("7-", Some("-7"), Some("-7")),
            ("−.5", Some("-0.5"), None),
            ("$-7", Some("-7"), Some("-7")),
            ("１２．５", Some("12.5"), None),
            ("1.250000e+01", Some("12.5"), None),
            ("5e-3", Some("0.005"), Some("0.005")),
            ("1e999", None, None),
            ("1,23,4", None, None),
            ("2024-01-05", None, None),
            ("192.168.100.200", None, None),
            ("A1", None, None),
        ] {
            let text = |mark| read(written, mark).map(|number| number.text);
            assert_eq!(text(Mark::Point).as_deref(), point, "{written}");
            assert_eq!(text(Mark::Comma).as_deref(), comma, "{written}");
        }
    }
}
