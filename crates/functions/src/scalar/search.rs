//! Full-text search in one value. The binder makes an array of several columns.

use std::collections::BTreeSet;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Type, Value, as_array};
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    binding::{
        Binding,
        Param::{Any, Text},
        Returns::By,
    },
    call::Args,
    cast::cast,
    error::invalid_parameter,
    function::{Function, scalar},
    output::boolean,
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("SEARCH(data, terms [, analyzer [, search_mode]])", &[Any, Any, Text], By(search_type), search).pace(12)
        .named(&["SEARCH_DATA", "SEARCH_STRING", "ANALYZER", "SEARCH_MODE"]).sees_nulls()
        .doc("Whether a text, a variant's field, or a column in `(a, b)` has any of the words. The mode may also be `'AND'`, `'PHRASE'` or `'EXACT'`.", "SEARCH('late-running train', 'bus TRAIN')"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Analyzer {
    /// Cuts at [`DELIMITERS`], and ignores case.
    Default,
    /// Cuts at Unicode's word boundaries, and ignores case.
    Unicode,
    /// The whole text is one token.
    NoOp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Or,
    And,
    Phrase,
    Exact,
}

const DELIMITERS: &str = " \t\r\n!\"$%&'()*+,-./:;<=>?@[\\]_{|}";

fn is_delimiter(c: char) -> bool {
    DELIMITERS.contains(c)
}

fn choice<T: Copy>(given: Option<&Value>, choices: &[(&str, T)]) -> Result<T> {
    let Some(Value::Str(given)) = given else { return Ok(choices[0].1) };
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(given));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        invalid_parameter(given, &format!("use one of {}", names.join(", ")))
    })
}

fn options(analyzer: Option<&Value>, mode: Option<&Value>) -> Result<(Analyzer, Mode)> {
    let analyzers = [
        ("DEFAULT_ANALYZER", Analyzer::Default),
        ("UNICODE_ANALYZER", Analyzer::Unicode),
        ("NO_OP_ANALYZER", Analyzer::NoOp),
    ];
    let modes =
        [("OR", Mode::Or), ("AND", Mode::And), ("PHRASE", Mode::Phrase), ("EXACT", Mode::Exact)];
    match (choice(analyzer, &analyzers)?, choice(mode, &modes)?) {
        (Analyzer::Unicode, Mode::Exact) => {
            Err(Diagnostic::compilation("UNICODE_ANALYZER does not support the search mode EXACT."))
        }
        options => Ok(options),
    }
}

fn search_type(b: &mut Binding) -> Result<Type> {
    let is_text = |ty: Type| ty.is_text() || ty == Type::Null;
    let (data, terms) = (b.parameters[0], b.parameters[1]);
    if !(is_text(terms) && (is_text(data) || data.is_semi_structured())) {
        return Err(b.mismatch());
    }
    (1..b.args.len()).try_for_each(|i| b.constant(i).map(drop))?;
    options(b.constant(2).ok(), b.constant(3).ok()).map(|_| Type::Boolean)
}

fn search(a: &Args) -> Result<Value> {
    if a.value(0).is_null() || a.value(1).is_null() {
        return Ok(Value::Null);
    }
    let (analyzer, mode) = options(Some(a.value(2)), Some(a.value(3)))?;
    let terms = analyzer.folded(a.text(1)?);
    let wanted = analyzer.tokens(&terms);
    let mut pending = vec![a.value(0)];
    while let Some(value) = pending.pop() {
        if let Value::Map(fields) = value {
            pending.extend(fields.values());
        } else if let Some(items) = as_array(value) {
            pending.extend(items);
        } else if let Value::Str(text) = cast(value, Type::Variant, Type::TEXT, a.cx)? {
            a.spend_on(text.len() + 1, terms.len() / 2)?;
            let text = analyzer.folded(&text);
            let is_found = match (analyzer, mode) {
                (Analyzer::Default, Mode::Exact) => has_exactly(&text, &terms),
                _ => has_tokens(&analyzer.tokens(&text), &wanted, mode),
            };
            if is_found {
                return boolean(true);
            }
        }
    }
    boolean(false)
}

impl Analyzer {
    fn folded(self, text: &str) -> String {
        if self == Self::NoOp { text.to_owned() } else { text.to_lowercase() }
    }

    fn tokens(self, text: &str) -> Vec<&str> {
        match self {
            Self::Default => text.split(is_delimiter).filter(|token| !token.is_empty()).collect(),
            Self::Unicode => text.unicode_words().collect(),
            Self::NoOp => vec![text],
        }
    }
}

fn has_tokens(found: &[&str], wanted: &[&str], mode: Mode) -> bool {
    let present: BTreeSet<_> = found.iter().collect();
    match mode {
        _ if wanted.is_empty() => false,
        Mode::Or => wanted.iter().any(|token| present.contains(token)),
        Mode::And => wanted.iter().all(|token| present.contains(token)),
        Mode::Phrase | Mode::Exact => found.windows(wanted.len()).any(|run| run == wanted),
    }
}

/// Whether `terms` occurs as it is written, with a delimiter or an end on both sides.
fn has_exactly(text: &str, terms: &str) -> bool {
    let after_delimiters = text.match_indices(is_delimiter).map(|(at, _)| &text[at + 1..]);
    let mut rests =
        [text].into_iter().chain(after_delimiters).filter_map(|from| from.strip_prefix(terms));
    !terms.is_empty() && rests.any(|rest| rest.chars().next().is_none_or(is_delimiter))
}
