//! Finds other dialects' SQL that sqlparser would let through, or would refuse without saying why.

use lagline_diagnostic::{Diagnostic, Span};
use sqlparser::{
    keywords::Keyword as K,
    tokenizer::{Token, TokenWithSpan},
};

use crate::{
    keywords::{is_word, keyword, neighbour},
    span_of,
    splice::is_window_tail,
    unexpected::syntax_error,
};

/// The first token that Snowflake would stop at, as far as its neighbours can tell.
///
/// The grammar has found the tokens at `excused`, which are in order, to be in their place.
pub(crate) fn first_offence(
    text: &str,
    tokens: &[TokenWithSpan],
    excused: &[Span],
) -> Option<Diagnostic> {
    let is_excused = |span: Span| excused.binary_search_by_key(&span.start, |it| it.start).is_ok();
    tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| !is_excused(span_of(token.span)))
        .find_map(|(at, token)| offence(text, span_of(token.span), |by| neighbour(tokens, at, by)))
}

fn offence<'a>(text: &str, span: Span, token: impl Fn(isize) -> &'a Token) -> Option<Diagnostic> {
    let word = |by| keyword(token(by));
    let after_bracket = *token(-1) == Token::RParen;
    let help = match (token(0), word(0)) {
        (Token::RParen | Token::RBracket, _) if *token(-1) == Token::Comma => {
            "Only a select list may end in a comma."
        }
        (Token::Eq, _) if *token(-1) == Token::Eq => "Compare with a single =.",
        (Token::Mul, _) if (word(-2), word(-1)) == (K::UPDATE, K::SET) => {
            "Write UPDATE ALL BY NAME."
        }
        (Token::Mul, _) if word(-1) == K::INSERT => "Write INSERT ALL BY NAME.",
        (Token::LParen, _) if word(1) == K::WHERE && is_word(token(-1), "FILTER") => {
            "Snowflake has no FILTER clause. Use COUNT_IF, or IFF inside the aggregate."
        }
        (_, K::ON) if word(-1) == K::DISTINCT => {
            "Snowflake has no DISTINCT ON. Use QUALIFY ROW_NUMBER() OVER (..) = 1."
        }
        (_, K::ALL) if matches!(word(-1), K::EXCEPT | K::MINUS | K::INTERSECT) => {
            "Of the set operations, only UNION takes ALL."
        }
        (_, K::BY) if word(-1) == K::MATCHED => "Snowflake's MERGE has no BY SOURCE or BY TARGET.",
        (_, K::INTO) if !matches!(word(-1), K::INSERT | K::OVERWRITE | K::MERGE | K::COPY) => {
            "To keep a query's rows, use CREATE TABLE .. AS or INSERT INTO."
        }
        (_, K::INSERT | K::UPDATE | K::DELETE) if after_bracket && *token(1) != Token::LParen => {
            return Some(syntax_error(text, span));
        }
        (_, K::MERGE) if after_bracket && word(1) == K::INTO => {
            return Some(syntax_error(text, span));
        }
        (_, K::FROM) if word(1) == K::LAST && is_window_tail(token(2), token(3)) => {
            return Some(Diagnostic::not_simulated("NTH_VALUE .. FROM LAST").at(span));
        }
        (it, _) if word(1) == K::JOIN && is_word(it, "DIRECTED") => {
            return Some(Diagnostic::not_simulated("directed joins").at(span));
        }
        (Token::SingleQuotedString(_), _) if *token(-1) == Token::LongArrow => {
            "In Snowflake, ->> chains statements. To read a key, write v:key."
        }
        (Token::Mul, _) if *token(-1) == Token::LBrace => {
            let error = Diagnostic::not_simulated("a wildcard in an object constant");
            return Some(error.at(span).help("Use OBJECT_CONSTRUCT(*)."));
        }
        _ => return None,
    };
    Some(syntax_error(text, span).help(help))
}
