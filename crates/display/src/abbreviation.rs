//! Shortens names to the room that there is, keeping what tells each from the others.

use std::ops::Range;

/// So much of a name's start is kept before anything but the letters that tell it apart.
const OPENING: usize = 3;

/// A name among others.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Name {
    letters: Vec<char>,
    /// Each place at which it parts from another name, the last first.
    forks: Vec<usize>,
}

impl Name {
    pub fn among<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Self {
        let letters: Vec<_> = name.chars().collect();
        let mut is_fork = vec![false; letters.len() + 1];
        for other in others.filter(|&other| other != name) {
            let shared = name.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
            is_fork[shared.min(letters.len().saturating_sub(1))] = true;
        }
        Self { forks: (0..letters.len()).rev().filter(|&at| is_fork[at]).collect(), letters }
    }

    /// In ems.
    pub fn width(&self) -> f64 {
        self.letters.iter().copied().map(width).sum()
    }

    /// As much as fits in `room` ems, with `…` for each stretch that is left out.
    pub fn within(&self, room: f64) -> String {
        if self.width() <= room {
            return self.letters.iter().collect();
        }
        let mut kept = vec![false; self.letters.len()];
        let mut keep = |stretch: Range<usize>| {
            let mut more = kept.clone();
            more[stretch].fill(true);
            let fits = self.spelled(&more).map(width).sum::<f64>() <= room;
            if fits {
                kept = more;
            }
            fits
        };
        let end = self.letters.len();
        self.forks.iter().for_each(|&fork| _ = keep(fork..fork + 1));
        keep(0..OPENING.min(end));
        for &fork in self.forks.iter().filter(|&&fork| fork >= OPENING) {
            let word = self.word_at(fork);
            if !keep(word.clone()) {
                (fork..word.end).all(|last| keep(fork..last + 1));
            }
        }
        keep(self.word_at(end.saturating_sub(1)));
        (0..end).all(|last| keep(0..last + 1));
        self.spelled(&kept).collect()
    }

    /// A separator belongs to the word after it.
    fn word_at(&self, at: usize) -> Range<usize> {
        let is_separator = |letter: &char| !letter.is_alphanumeric();
        let (before, after) = self.letters.split_at((at + 1).min(self.letters.len()));
        let start = before.iter().rposition(is_separator).unwrap_or(0);
        start..before.len() + after.iter().position(is_separator).unwrap_or(after.len())
    }

    fn spelled(&self, kept: &[bool]) -> impl Iterator<Item = char> {
        self.letters.iter().enumerate().filter_map(move |(at, &letter)| match kept[at] {
            true => Some(letter),
            false => (at == 0 || kept[at - 1]).then_some('…'),
        })
    }
}

/// In ems: a little more than in the usual sans-serif faces.
fn width(letter: char) -> f64 {
    match letter {
        'i' | 'j' | 'l' | 'I' | '.' | ' ' => 0.27,
        'f' | 'r' | 't' | '-' | '"' => 0.35,
        'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => 0.52,
        'm' | 'w' | 'M' | 'W' => 0.88,
        'A'..='Z' => 0.72,
        '…' | '\u{2e80}'.. => 1.0,
        _ => 0.57,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{Name, width};

    fn within(room: f64, names: &[&str]) -> Vec<String> {
        names.iter().map(|name| Name::among(name, names.iter().copied()).within(room)).collect()
    }

    #[test]
    fn what_fits_is_left_whole() {
        assert_eq!(within(4.0, &["orders", ""]), ["orders", ""]);
    }

    #[test]
    fn the_word_that_differs_is_kept() {
        let names = ["customer_lifetime_value_emea", "customer_lifetime_value_apac"];
        assert_eq!(within(8.5, &names), ["customer…_emea", "customer…_apac"]);
    }

    #[test]
    fn names_stay_apart_wherever_they_differ() {
        let names = [
            "daily_revenue_eu_by_product_line_v1",
            "daily_revenue_eu_by_product_line_v2",
            "daily_revenue_us_by_product_line_v1",
            "daily_revenue_us_by_product_line_v2",
            "daily_revenue_us_by_product_line",
            "dailyrevenuewithoutanyseparatorsnorth",
            "dailyrevenuewithoutanyseparatorssouth",
            "raw.daily_revenue_us_by_product_line",
            "\"売上の日次集計テーブルの東日本\"",
            "\"売上の日次集計テーブルの西日本\"",
        ];
        for room in (16..50).map(|halves| f64::from(halves) / 2.0) {
            let short = within(room, &names);
            assert_eq!(BTreeSet::from_iter(&short).len(), names.len(), "{short:?}");
            assert!(short.iter().all(|it| it.chars().map(width).sum::<f64>() <= room));
        }
    }
}
