//! What can be written at a place in a script.
//!
//! A statement that is being typed does not parse, so this reads its lexemes alone. It says which
//! kinds of name belong there, and leaves the names themselves to whoever has a catalog.

mod sources;
mod words;

use lagline_diagnostic::Span;

pub use self::sources::Relation;
use self::words::Words;
use crate::{
    ast::ObjectKind,
    grammar::{KINDS, PLURALS, verbs},
    properties::{Holder, offers},
    scanner::Kind,
    statement_at,
};

const MODIFIERS: &[&str] =
    &["OR", "REPLACE", "ALTER", "TRANSIENT", "TEMPORARY", "TEMP", "SECURE", "ICEBERG"];
const STARTS_QUERY: &[&str] = &["SELECT", "WITH"];
const ACTIONS: &[&str] = &["SET", "UNSET", "RENAME TO"];
#[rustfmt::skip]
const BEFORE_OPERAND: &[&str] = &[
    "ALL", "CASE", "DISTINCT", "EXISTS", "FALSE", "INTERVAL", "NOT", "NULL", "SELECT", "TRUE", "WHEN",
];
#[rustfmt::skip]
const AFTER_OPERAND: &[&str] = &[
    "FROM", "WHERE", "AND", "AS", "OR", "ON", "GROUP BY", "ORDER BY", "JOIN", "LEFT JOIN",
    "INNER JOIN", "FULL JOIN", "CROSS JOIN", "HAVING", "QUALIFY", "LIMIT", "UNION ALL", "OVER",
    "PARTITION BY", "BETWEEN", "IN", "IS NULL", "IS NOT NULL", "LIKE", "ILIKE", "WHEN", "THEN",
    "ELSE", "END", "DESC", "VALUES", "SELECT", "SET", "USING", "INTO",
];
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "ARRAY", "BINARY", "BOOLEAN", "DATE", "FLOAT", "INT", "NUMBER", "OBJECT", "STRING", "TEXT",
    "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIMESTAMP_TZ", "VARCHAR", "VARIANT",
];

#[derive(Debug, Default)]
pub struct Site {
    /// The word up to the cursor, which may be empty, or the quoted text that the cursor is in.
    pub span: Span,
    /// The folded names before it, as in `raw.orders.`.
    pub qualifier: Vec<String>,
    pub wanted: Vec<Wanted>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Keyword(&'static str),
    /// A property's name with its `=`, and a sentence on it.
    Property(String, Option<&'static str>),
    /// A property's value, and a sentence on it.
    Value(&'static str, Option<&'static str>),
    /// `Table` stands for anything that a query can read.
    Object(ObjectKind),
    /// The name of a common table expression, as it was written.
    Cte(String),
    Columns(Relation),
    Function,
    TableFunction,
}

/// `cursor` is a byte offset on a character's boundary, and `span` counts from the script's start.
pub fn site(script: &str, cursor: usize) -> Site {
    // With a word there, the cursor is inside a statement even where none has been begun.
    let marked = format!("{}x{}", &script[..cursor], &script[cursor..]);
    let nothing = Site { span: Span::new(cursor, cursor), ..Site::default() };
    let Some(statement) = statement_at(&marked, cursor) else { return nothing };
    let Some(local) = cursor.checked_sub(statement.start) else { return nothing };
    let text = &marked[statement.range()];
    let Some((words, at)) = Words::around(text, local) else { return nothing };

    let (kind, span) = words.lexeme(at);
    let end = match kind {
        // Its closing quote may be that of a later string.
        Kind::String | Kind::QuotedName | Kind::Unclosed => {
            let rest = text[local + 1..].find(|c: char| !c.is_alphanumeric() && c != ' ');
            let closer = rest.filter(|&n| text[local + 1 + n..].starts_with(['\'', '"']));
            closer.map_or(local, |n| local + n + 1)
        }
        _ => local,
    };
    let (first, qualifier) = words.qualifier(at);
    let mut wanted = match (kind, text[span.range()].chars().next()) {
        (Kind::Location, _) => vec![Wanted::Object(ObjectKind::Stage)],
        (Kind::Word, _) | (_, Some('"' | '\'')) => wanted_at(&words, first),
        _ => vec![],
    };
    if text[span.range()].starts_with('\'') {
        wanted.retain(|wanted| matches!(wanted, Wanted::Value(text, _) if text.starts_with('\'')));
    }
    let start = statement.start + span.start + usize::from(kind == Kind::Location);
    Site { span: Span::new(start.min(cursor), statement.start + end), qualifier, wanted }
}

fn keywords(phrases: impl IntoIterator<Item = &'static str>) -> Vec<Wanted> {
    phrases.into_iter().map(Wanted::Keyword).collect()
}

fn wanted_at(words: &Words, at: usize) -> Vec<Wanted> {
    if at == 0 {
        return keywords(verbs());
    }
    let is_in_query = (0..at).any(|i| words.is_any(i, STARTS_QUERY) && !words.is(0, "GRANT"));
    if words.is(at - 1, "::") {
        keywords(TYPES.iter().copied())
    } else if let Some(wanted) = (!is_in_query).then(|| in_command(words, at)).flatten() {
        wanted
    } else {
        in_query(words, at)
    }
}

/// In a statement about an object. `None` where a query's rules apply.
fn in_command(words: &Words, at: usize) -> Option<Vec<Wanted>> {
    let kinds = || KINDS.iter().map(|&(phrase, _)| phrase);
    let verb = words.text(0).to_ascii_uppercase();
    match (&*verb, at) {
        ("SHOW", 1) => return Some(keywords(PLURALS.iter().map(|&(phrase, _)| phrase))),
        ("USE", 1) => {
            let mut wanted = keywords(["DATABASE", "SCHEMA", "WAREHOUSE", "ROLE"]);
            wanted.push(Wanted::Object(ObjectKind::Database));
            return Some(wanted);
        }
        ("CALL", 1) => return Some(vec![Wanted::Object(ObjectKind::Procedure)]),
        ("CREATE", 1) => {
            return Some(keywords(
                ["OR REPLACE", "OR ALTER", "TRANSIENT"].into_iter().chain(kinds()),
            ));
        }
        ("CREATE", 2) if words.is(1, "OR") => return Some(keywords(["REPLACE", "ALTER"])),
        ("CREATE" | "ALTER" | "DROP" | "UNDROP" | "DESC" | "DESCRIBE", _) => {}
        ("USE" | "SHOW" | "GRANT" | "REVOKE" | "EXECUTE" | "TRUNCATE" | "COMMENT", _) => {
            return Some(match KINDS.iter().find(|(phrase, _)| words.ends_with(at, phrase)) {
                Some(&(_, kind)) => vec![Wanted::Object(kind)],
                None if words.is_any(at - 1, &["ON", "IN", "TO", "FROM", "EXECUTE"]) => {
                    keywords(kinds())
                }
                None => vec![],
            });
        }
        _ => return None,
    }

    let start = (1..at).find(|&i| !words.is_any(i, MODIFIERS)).unwrap_or(at);
    let named = KINDS.iter().find_map(|&(phrase, kind)| {
        Some((kind, words.after(start, phrase).filter(|&end| end <= at)?))
    });
    let Some((kind, end)) = named else {
        let begun: String = (start..at).map(|i| words.text(i).to_ascii_uppercase() + " ").collect();
        return Some(keywords(kinds().filter_map(|phrase| phrase.strip_prefix(&begun))));
    };
    let name = ["IF EXISTS", "IF NOT EXISTS"].iter().find_map(|it| words.after(end, it));
    let name = name.unwrap_or(end);
    match &*verb {
        "CREATE" if at <= name => Some(vec![]),
        _ if at <= name => Some(vec![Wanted::Object(kind)]),
        "CREATE" | "ALTER" => in_header(words, kind, name, at),
        _ => Some(vec![]),
    }
}

/// After the name in a CREATE or an ALTER.
fn in_header(words: &Words, kind: ObjectKind, name: usize, at: usize) -> Option<Vec<Wanted>> {
    let (holder, is_new) = (Holder::Object(kind), words.is(0, "CREATE"));
    let after_name = words.name_end(name);
    let clause = |word| words.level(after_name).find(|&i| words.is(i, word));
    if let Some(body) = clause("AS").filter(|&i| i < at && !words.is(i - 1, "EXECUTE")) {
        let begins = at == body + 1 || (at == body + 2 && words.is(body + 1, "("));
        return begins.then(|| match kind {
            ObjectKind::Task | ObjectKind::Alert => keywords(verbs()),
            _ => keywords(STARTS_QUERY.iter().copied()),
        });
    }
    let own_columns = || match clause("AS") {
        Some(body) => Relation::of_query(words.slice(body + 1, words.len())),
        None => Relation::named(words.slice(name, after_name)),
    };
    if let Some(bracket) = words.enclosing(at).last() {
        return if words.is_any(bracket - 1, &["WHERE", "BY"]) {
            Some(in_expression(words, at, vec![own_columns()]))
        } else if bracket == after_name {
            Some(keywords(TYPES.iter().copied().filter(|_| words.ends_operand(at - 1))))
        } else {
            None
        };
    }
    if words.is(at - 1, "=") {
        return Some(offers::values(holder, words.text(at - 2)));
    }
    if words.is_any(at - 1, &["CLONE", "LIKE", "AFTER"]) || words.ends_with(at, "SWAP WITH") {
        return Some(vec![Wanted::Object(kind)]);
    }
    if words.is_any(at - 1, &["FROM", "TABLE", "VIEW"]) {
        return Some(vec![Wanted::Object(ObjectKind::Table)]);
    }
    if words.is(at - 1, "COLUMN") && !words.is(at - 2, "ADD") {
        return Some(vec![Wanted::Columns(own_columns())]);
    }
    if !is_new && at == after_name {
        let own: &[&str] = match kind {
            ObjectKind::DynamicTable => &["REFRESH", "SUSPEND", "RESUME", "SWAP WITH"],
            ObjectKind::Task | ObjectKind::Alert | ObjectKind::Warehouse => &["RESUME", "SUSPEND"],
            ObjectKind::Table => &["ADD COLUMN", "DROP COLUMN", "RENAME COLUMN", "SWAP WITH"],
            _ => &[],
        };
        return Some(keywords(own.iter().chain(ACTIONS).copied()));
    }
    let usage = match words.text(after_name).to_ascii_uppercase().as_str() {
        _ if is_new => offers::Usage::Create,
        "SET" => offers::Usage::Set,
        "UNSET" => offers::Usage::Unset,
        _ => return Some(vec![]),
    };
    let header = || words.level(after_name).take_while(|&i| !words.is(i, "AS"));
    let is_given = |phrase: &str| header().any(|i| i != at && words.after(i, phrase).is_some());
    let mut wanted = offers::properties(holder, usage, &is_given);
    wanted.extend(is_new.then_some(Wanted::Keyword("AS")));
    Some(wanted)
}

fn in_query(words: &Words, at: usize) -> Vec<Wanted> {
    if sources::starts_at(words, at) {
        let ctes = sources::ctes(words).into_iter().map(|cte| Wanted::Cte(cte.into()));
        return ctes.chain([Wanted::Object(ObjectKind::Table)]).collect();
    }
    if words.is(at - 1, "LATERAL") || words.ends_with(at, "TABLE (") {
        return vec![Wanted::TableFunction];
    }
    if words.is(at - 1, "AS") {
        let call = words.enclosing(at).next().and_then(|bracket| bracket.checked_sub(1));
        let is_cast = call.is_some_and(|name| words.is_any(name, &["CAST", "TRY_CAST"]));
        return keywords(TYPES.iter().copied().filter(|_| is_cast));
    }
    if words.is_any(at - 1, &["GROUP", "ORDER", "PARTITION"]) {
        return keywords(["BY"]);
    }
    in_expression(words, at, sources::in_scope(words, at))
}

fn in_expression(words: &Words, at: usize, relations: Vec<Relation>) -> Vec<Wanted> {
    if words.is(at - 1, ":") {
        return vec![];
    }
    if words.ends_operand(at - 1) {
        return keywords(AFTER_OPERAND.iter().copied());
    }
    let columns = relations.into_iter().map(Wanted::Columns);
    columns.chain([Wanted::Function]).chain(keywords(BEFORE_OPERAND.iter().copied())).collect()
}
