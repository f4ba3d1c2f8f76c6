//! Mutates SQL a token at a time. Changed bytes alone seldom get past the parser.

use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;

use crate::tokens::tokens;

/// The dictionary's sections. The words of one can stand in for each other.
static SECTIONS: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    let word = |line: &'static str| line.strip_prefix('"')?.strip_suffix('"');
    let words = |section: &'static str| section.lines().filter_map(word).collect();
    include_str!("../sql.dict").split("\n\n").map(words).collect()
});

/// Has the signature of `fuzz_mutator!`. A third of the mutations are libFuzzer's own.
pub fn mutate_sql(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let sql = str::from_utf8(&data[..size]).ok().filter(|_| rng.u8(..3) > 0);
    match sql.and_then(|sql| mutant(sql, &mut rng)).filter(|sql| sql.len() <= max_size) {
        Some(sql) => {
            data[..sql.len()].copy_from_slice(sql.as_bytes());
            sql.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
}

/// Changes the last statement only, since those before it set up its tables.
fn mutant(script: &str, rng: &mut Rng) -> Option<String> {
    let (setup, sql) = script.split_at(lagline_syntax::split(script).last()?.offset);
    let tokens = tokens(sql);
    let solid: Vec<_> = (0..tokens.len()).filter(|&at| !tokens[at].trim().is_empty()).collect();
    let (at, other) = (*rng.choice(&solid)?, *rng.choice(&solid)?);
    let run = other..tokens.len().min(other + rng.usize(1..12));
    let is_value = tokens[at].starts_with(|c: char| c == '\'' || c.is_ascii_digit());
    let is_among = |words: &&Vec<_>| words.contains(&tokens[at]);
    let alike = if is_value { SECTIONS.first() } else { SECTIONS.iter().find(is_among) };
    let any = rng.choice(&*SECTIONS)?;
    let (removed, added) = match rng.u8(..8) {
        0 => (run, String::new()),
        1 => (at..at, tokens[run].concat()),
        2 => (at..at + 1, tokens[other].into()),
        3 => (at..at, format!(" {} ", rng.choice(any)?)),
        _ => (at..at + 1, rng.choice(alike.unwrap_or(any))?.to_string()),
    };
    Some(
        [setup, &tokens[..removed.start].concat(), &added, &tokens[removed.end..].concat()]
            .concat(),
    )
}
