//! Headings as the names of columns.

use std::collections::BTreeMap;

use super::{Inquiry, quoted};

/// In characters, which leaves room for a number within Snowflake's 255.
const LONGEST: usize = 240;
const RENAMINGS_NAMED: usize = 6;

/// `Order ID` as `ORDER_ID`: the words of `text` in capitals, which SQL can name in any case.
pub fn identifier(text: &str) -> String {
    // An accent may be a character of its own.
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || ('\u{300}'..'\u{370}').contains(&c);
    let words: Vec<_> = text.split(|c| !in_word(c)).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("_").to_uppercase().chars().take(LONGEST).collect();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

/// Distinct names, with one made up for each column that has no heading.
pub(super) fn of_columns(headings: &[String], inquiry: &mut Inquiry) -> Vec<String> {
    let wanted: Vec<_> = headings.iter().map(|heading| identifier(heading)).collect();
    let (mut names, mut renamings) = (Vec::<String>::new(), vec![]);
    let mut numbers = BTreeMap::new();
    for (at, (heading, own)) in headings.iter().zip(&wanted).enumerate() {
        let stem = if own.is_empty() { format!("COLUMN_{}", at + 1) } else { own.clone() };
        let mut name = stem.clone();
        // A name that is made up gives way to one that a later column has as its own.
        while names.contains(&name) || (name != *own && wanted.contains(&name)) {
            let number = numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        match heading.is_empty() {
            true => renamings.push(format!("the unnamed column {} to {name}", at + 1)),
            false if name != heading.to_uppercase() => {
                renamings.push(format!("{} to {name}", quoted(heading)));
            }
            false => {}
        }
        names.push(name);
    }
    if !renamings.is_empty() && headings.iter().any(|heading| !heading.is_empty()) {
        let more = renamings.split_off(renamings.len().min(RENAMINGS_NAMED)).len();
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        inquiry.note(format!("Renamed {}{more}.", renamings.join(", ")));
    }
    names
}
