//! Number formats such as `$9,999.00`, for TO_CHAR and TO_NUMBER.

use lagline_diagnostic::{Diagnostic, Result};

use super::Exact;
use crate::error::excerpt;

#[derive(Debug, Clone, PartialEq, Eq)]
enum Element {
    /// `9`, or `0` if it prints a leading zero.
    Digit {
        zero: bool,
    },
    Point,
    Group,
    Dollar,
    /// `S`, which prints `+` too, or `MI`, which does not.
    Sign {
        plus: bool,
    },
    Literal(char),
}

#[derive(Debug)]
pub(crate) struct NumberFormat {
    elements: Vec<Element>,
    /// `FM`: leave out the padding.
    compact: bool,
    /// The format has `X`, and this is its case.
    hex: Option<char>,
    /// The position of the point, or the end.
    point: usize,
}

impl NumberFormat {
    /// Whether `format` asks for the shortest text, which needs no positions.
    pub fn is_minimal(format: &str) -> bool {
        ["", "AUTO", "TM", "TM9"].iter().any(|name| format.eq_ignore_ascii_case(name))
    }

    pub fn new(format: &str) -> Result<Self> {
        let (mut elements, mut compact, mut hex) = (vec![], false, None);
        let mut rest = format.chars().peekable();
        while let Some(c) = rest.next() {
            let mut then = |next: char| rest.next_if(|c| c.eq_ignore_ascii_case(&next)).is_some();
            match c.to_ascii_uppercase() {
                '0' | '9' => elements.push(Element::Digit { zero: c == '0' }),
                '.' | 'D' if !elements.contains(&Element::Point) => elements.push(Element::Point),
                ',' | 'G' => elements.push(Element::Group),
                '$' => elements.push(Element::Dollar),
                'X' => {
                    hex = Some(c);
                    elements.push(Element::Digit { zero: false });
                }
                'S' => elements.push(Element::Sign { plus: true }),
                'M' if then('I') => elements.push(Element::Sign { plus: false }),
                'F' if then('M') => compact = !compact,
                '"' => {
                    elements.extend(rest.by_ref().take_while(|&c| c != '"').map(Element::Literal))
                }
                ' ' | '-' | '=' | '/' | ':' | ';' | '(' | ')' => elements.push(Element::Literal(c)),
                'B' | 'E' | 'F' | 'T' | '%' | '_' => {
                    return Err(Diagnostic::not_simulated(format!("'{c}' in a number format")));
                }
                _ => {
                    let format = excerpt(format);
                    let message = format!("Bad number format '{format}': unexpected '{c}'");
                    return Err(Diagnostic::rejected(message));
                }
            }
        }
        let point = elements.iter().position(|e| *e == Element::Point).unwrap_or(elements.len());
        Ok(Self { elements, compact, hex, point })
    }

    /// For each digit position before, and each after, the point: whether it is a `0`.
    fn positions(&self) -> (Vec<bool>, Vec<bool>) {
        let digits = |elements: &[Element]| {
            let zero =
                |e: &Element| if let Element::Digit { zero } = e { Some(*zero) } else { None };
            elements.iter().filter_map(zero).collect()
        };
        let (before, after) = self.elements.split_at(self.point);
        (digits(before), digits(after))
    }

    /// The decimals that it shows.
    pub fn scale(&self) -> u8 {
        if self.hex.is_some() { 0 } else { self.positions().1.len().min(37) as u8 }
    }

    fn has_sign(&self) -> bool {
        self.elements.iter().any(|e| matches!(e, Element::Sign { .. }))
    }

    /// Unless the format has a sign, negative hex is in two's complement, `width` digits wide.
    fn written(&self, number: Exact, width: usize) -> String {
        let Some(case) = self.hex else { return number.to_string() };
        let units = if self.has_sign() { number.units.saturating_abs() } else { number.units };
        let mut hex = format!("{units:x}");
        if units < 0 {
            let ones = hex.len() - hex.trim_start_matches('f').len();
            hex.drain(..ones.min(hex.len().saturating_sub(width)));
        }
        if case == 'X' { hex.to_ascii_uppercase() } else { hex }
    }

    /// One character for each digit position: a digit, a space for padding, or `#` on overflow.
    fn digits(&self, number: Option<Exact>) -> Vec<char> {
        let (before, after) = self.positions();
        let written = number.map(|number| self.written(number, before.len())).unwrap_or_default();
        let unsigned = written.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        if number.is_none() || whole.len() > before.len() {
            return vec!['#'; before.len() + after.len()];
        }
        let first_zero = before.iter().position(|&zero| zero).unwrap_or(before.len());
        let first_shown = first_zero.min(before.len().saturating_sub(1));
        let zeros_after = after.iter().rposition(|&zero| zero).map_or(0, |last| last + 1);
        let fill = |zero| if zero { '0' } else { ' ' };
        (0..before.len() - whole.len())
            .map(|i| fill(i >= first_shown))
            .chain(whole.chars())
            .chain(fraction.chars())
            .chain((fraction.len()..after.len()).map(|i| fill(i < zeros_after)))
            .collect()
    }

    /// `number` has at most [`Self::scale`] decimals, or is `None` if no format could hold it.
    pub fn print(&self, number: Option<Exact>) -> String {
        let negative = number.is_some_and(|number| number.units < 0);
        let sign = |plus| {
            if negative {
                '-'
            } else if plus {
                '+'
            } else {
                ' '
            }
        };
        let mut digits = self.digits(number).into_iter();
        let (mut out, mut started) = (String::new(), false);
        // The sign and the dollar wait for the first digit, and move right to touch it.
        let mut waiting = String::new();
        if !self.has_sign() && self.hex.is_none() {
            waiting.push(sign(false));
        }
        for element in &self.elements {
            let c = match *element {
                Element::Literal(c) => {
                    out.push(c);
                    continue;
                }
                Element::Digit { .. } => digits.next().unwrap_or(' '),
                Element::Point => '.',
                Element::Group if started => ',',
                Element::Group => ' ',
                Element::Dollar => '$',
                Element::Sign { plus } => sign(plus),
            };
            if !started && matches!(element, Element::Dollar | Element::Sign { plus: true }) {
                waiting.push(c);
                continue;
            }
            if !started && !matches!(c, ' ' | '-') {
                out.push_str(if self.compact { waiting.trim() } else { &waiting });
                started = true;
            }
            if c != ' ' || !self.compact {
                out.push(c);
            }
        }
        out
    }

    /// The plain numeral in `text`, if `text` follows this format.
    pub fn strip(&self, text: &str) -> Option<String> {
        let (mut plain, mut negative) = (String::new(), false);
        for c in text.trim().chars() {
            match c {
                '0'..='9' | '.' => plain.push(c),
                'a'..='f' | 'A'..='F' if self.hex.is_some() => plain.push(c),
                _ if self.elements.contains(&Element::Literal(c)) => {}
                '-' if !negative => negative = true,
                '+' | ' ' if plain.is_empty() => {}
                ',' if self.elements.contains(&Element::Group) => {}
                '$' if self.elements.contains(&Element::Dollar) => {}
                _ => return None,
            }
        }
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let (before, after) = self.positions();
        if whole.len() > before.len() || fraction.len() > after.len() {
            return None;
        }
        if self.hex.is_some() {
            plain = u128::from_str_radix(&plain, 16).ok()?.to_string();
        }
        Some(if negative { format!("-{plain}") } else { plain })
    }
}
