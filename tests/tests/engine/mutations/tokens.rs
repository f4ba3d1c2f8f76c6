//! Cuts SQL into the units that are mutated, here and by the fuzzers.

/// Words, quoted strings and single other characters, which together spell `sql`.
pub fn tokens(mut sql: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let mut tokens = Vec::new();
    while let Some(first) = sql.chars().next() {
        let end = match first {
            '\'' => sql[1..].find('\'').map(|close| close + 2),
            _ if is_word(first) => sql.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = sql.split_at(end.unwrap_or(sql.len()));
        tokens.push(token);
        sql = rest;
    }
    tokens
}
