//! The names in a script, read from its words alone.
//!
//! This is for a choice that must be made before the script runs. It parses nothing, so it may
//! take a word in a string for a name.

/// The last word of each kind of object that the graph draws.
const KINDS: [&str; 5] = ["TABLE", "VIEW", "STREAM", "TASK", "STAGE"];
/// As in `CREATE OR REPLACE TRANSIENT DYNAMIC ICEBERG TABLE`.
const MOST_WORDS_TO_KIND: usize = 6;

/// Whether `name`, with or without its schema and database, could mean the object at `path`.
pub fn could_mean(name: &str, path: &str) -> bool {
    let mut parts = path.rsplit('.');
    name.rsplit('.').all(|given| {
        let given = given.trim_matches('"');
        parts.next().is_some_and(|part| given.is_empty() || given.eq_ignore_ascii_case(part))
    })
}

/// Whether any word of the script could mean the object at `path`.
pub fn mentions(script: &str, path: &str) -> bool {
    words(script).any(|word| could_mean(word, path))
}

/// Whether the script evidently reads or writes the object at `path`, and does not just have a
/// column of that name.
pub fn uses(script: &str, path: &str) -> bool {
    const LEADS: [&str; 7] = ["FROM", "JOIN", "INTO", "UPDATE", "USING", "CLONE", "TABLE"];
    let mut pairs = words(script).zip(words(script).skip(1));
    pairs.any(|(lead, word)| {
        could_mean(word, path) && LEADS.iter().any(|it| it.eq_ignore_ascii_case(lead))
    })
}

/// The tables, views, streams, tasks and stages that the script creates, as it spells them.
pub fn created(script: &str) -> Vec<&str> {
    let words: Vec<_> = words(script).collect();
    let is_any = |word: &str, of: &[&str]| of.iter().any(|it| it.eq_ignore_ascii_case(word));
    let name = |start: usize| {
        let kind =
            words[start..].iter().take(MOST_WORDS_TO_KIND).position(|w| is_any(w, &KINDS))?;
        words[start + kind + 1..]
            .iter()
            .take(4)
            .find(|word| !is_any(word, &["IF", "NOT", "EXISTS"]))
    };
    let starts = (1..words.len()).filter(|&at| is_any(words[at - 1], &["CREATE"]));
    starts.filter_map(name).copied().collect()
}

/// A dotted name is one word. Comments to the end of a line are left out.
fn words(script: &str) -> impl Iterator<Item = &str> {
    let parts = |c: char| !c.is_alphanumeric() && !"_$.\"".contains(c);
    let code = script.lines().filter_map(|line| line.split("--").next());
    code.flat_map(move |line| line.split(parts))
        .filter(|word| word.ends_with(|c| c != '.') && word.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::{could_mean, created, mentions, uses};

    const ORDERS: &str = "PLAYGROUND.PUBLIC.ORDERS";

    #[test]
    fn a_name_means_only_what_its_schema_and_database_allow() {
        for name in ["orders", "\"ORDERS\"", "public.Orders", "playground..orders", ORDERS] {
            assert!(could_mean(name, ORDERS), "{name}");
        }
        for name in ["order", "raw.orders", "shop.public.orders", "a.playground.public.orders"] {
            assert!(!could_mean(name, ORDERS), "{name}");
        }
    }

    #[test]
    fn what_is_created_is_found_behind_its_modifiers() {
        let script = "create or replace transient dynamic table a.b(n) AS SELECT * FROM c;
            -- CREATE TABLE d (n INT);
            CREATE TABLE IF NOT EXISTS\n  e LIKE f; CREATE VIEW";
        assert_eq!(created(script), ["a.b", "e"]);
    }

    #[test]
    fn a_comment_mentions_nothing() {
        assert!(uses("SELECT 1 FROM a join\n orders", ORDERS));
        assert!(!uses("SELECT COUNT(*) AS orders FROM a -- FROM orders", ORDERS));
        assert!(mentions("SELECT * FROM a,orders;", ORDERS));
        assert!(!mentions("SELECT o.* FROM raw.orders o, \"\" -- not orders", ORDERS));
    }
}
