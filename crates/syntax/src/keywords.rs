//! Which words are keywords in Snowflake, and where.
//!
//! sqlparser has one list of keywords for all dialects, and many of its rules fire on a keyword
//! alone. Taking the keyword off a word both frees it to be a name and switches those rules off.

use sqlparser::{
    keywords::Keyword as K,
    tokenizer::{Token, TokenWithSpan},
};

/// Never a name without quotes (sql-reference/reserved-keywords).
#[rustfmt::skip]
pub(crate) fn is_reserved(keyword: K) -> bool {
    matches!(keyword,
        K::ALL | K::ALTER | K::AND | K::ANY | K::AS | K::BETWEEN | K::BY | K::CHECK | K::COLUMN
        | K::CONNECT | K::CREATE | K::CURRENT | K::DELETE | K::DISTINCT | K::DROP | K::ELSE
        | K::EXISTS | K::FOLLOWING | K::FOR | K::FROM | K::GRANT | K::GROUP | K::HAVING | K::ILIKE
        | K::IN | K::INCREMENT | K::INSERT | K::INTERSECT | K::INTO | K::IS | K::LIKE | K::MINUS
        | K::NOT | K::NULL | K::OF | K::ON | K::OR | K::ORDER | K::QUALIFY | K::REGEXP | K::REVOKE
        | K::RLIKE | K::ROW | K::ROWS | K::SAMPLE | K::SELECT | K::SET | K::SOME | K::START
        | K::TABLE | K::TABLESAMPLE | K::THEN | K::TO | K::TRIGGER | K::UNION | K::UNIQUE
        | K::UPDATE | K::VALUES | K::WHENEVER | K::WHERE | K::WITH)
}

/// Never a table's name or alias in FROM.
#[rustfmt::skip]
pub(crate) fn is_join_word(keyword: K) -> bool {
    matches!(keyword,
        K::ASOF | K::CROSS | K::FULL | K::INNER | K::JOIN | K::LATERAL | K::LEFT
        | K::MATCH_CONDITION | K::NATURAL | K::RIGHT | K::USING)
}

/// Starts a clause that may follow a select list or a table.
#[rustfmt::skip]
pub(crate) fn starts_clause(keyword: K) -> bool {
    matches!(keyword,
        K::EXCEPT | K::FETCH | K::FROM | K::GROUP | K::HAVING | K::INTERSECT | K::LIMIT
        | K::MATCH_RECOGNIZE | K::MINUS | K::OFFSET | K::ORDER | K::PIVOT | K::QUALIFY | K::UNION
        | K::UNPIVOT | K::WHERE | K::WINDOW)
}

/// Only another dialect gives it a grammar. In Snowflake it is a plain name or function.
#[rustfmt::skip]
fn is_foreign(keyword: K) -> bool {
    matches!(keyword,
        K::ABSENT | K::ANTI | K::APPLY | K::ARRAY | K::CEIL | K::CLUSTER | K::CONVERT
        | K::DISTRIBUTE | K::DIV | K::DO | K::FLOOR | K::FORMAT | K::GLOB | K::GLOBAL | K::JSON
        | K::JSON_TABLE | K::MEMBER | K::NORMALIZED | K::OPENJSON | K::OPERATOR | K::ORDINALITY
        | K::OUTPUT | K::OVERLAPS | K::OVERLAY | K::RETURNING | K::SAFE_CAST | K::SEMI
        | K::SETTINGS | K::SIMILAR | K::SORT | K::STRAIGHT_JOIN | K::SUBSTR | K::SUBSTRING
        | K::TRIM | K::UNKNOWN | K::UNNEST | K::VERSION | K::VIEW | K::XMLTABLE | K::XOR)
}

pub(crate) fn keyword(token: &Token) -> K {
    match token {
        Token::Word(word) => word.keyword,
        _ => K::NoKeyword,
    }
}

/// Whether `token` is `text`, unquoted and in any case.
pub(crate) fn is_word(token: &Token, text: &str) -> bool {
    matches!(token, Token::Word(word)
        if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text))
}

/// The token `by` places from `at`, or the end.
pub(crate) fn neighbour(tokens: &[TokenWithSpan], at: usize, by: isize) -> &Token {
    let token = at.checked_add_signed(by).and_then(|at| tokens.get(at));
    token.map_or(&Token::EOF, |token| &token.token)
}

/// Takes the keyword off each word that is only a name where it stands.
pub(crate) fn demote_names(tokens: &mut [TokenWithSpan]) {
    for at in 0..tokens.len() {
        let spaced = tokens.get(at + 1).is_some_and(|next| next.span.start > tokens[at].span.end);
        if keyword(&tokens[at].token) != K::NoKeyword
            && !is_keyword_here(|by| neighbour(tokens, at, by), spaced)
            && let Token::Word(word) = &mut tokens[at].token
        {
            word.keyword = K::NoKeyword;
        }
    }
}

fn is_keyword_here<'a>(token: impl Fn(isize) -> &'a Token, spaced: bool) -> bool {
    let is_path_step = match token(-1) {
        Token::Period => true,
        // After `'key':` comes an object constant's value.
        Token::Colon => !matches!(token(-2), Token::SingleQuotedString(_)),
        _ => false,
    };
    if is_path_step {
        return false;
    }
    let opens = *token(1) == Token::LParen;
    let next = keyword(token(1));
    let counts = match token(1) {
        Token::Number(..) | Token::Placeholder(_) => true,
        // `LIMIT :n` has a space, and the path `limit:n` none.
        Token::Colon => spaced,
        Token::SingleQuotedString(text) => text.is_empty(),
        _ => next == K::NULL,
    };
    match keyword(token(0)) {
        K::AT | K::BEFORE | K::CAST | K::TRY_CAST | K::EXTRACT | K::POSITION => opens,
        K::MATCH_CONDITION | K::MATCH_RECOGNIZE | K::PIVOT => opens,
        K::UNPIVOT => opens || matches!(next, K::INCLUDE | K::EXCLUDE),
        K::CHANGES => opens && (*token(2) == Token::RParen || *token(3) == Token::RArrow),
        K::EXCEPT => opens || matches!(next, K::SELECT | K::WITH | K::ALL | K::DISTINCT),
        K::LIMIT | K::OFFSET | K::TOP => counts,
        K::FETCH => counts || matches!(next, K::FIRST | K::NEXT),
        K::INTERVAL => matches!(token(1), Token::SingleQuotedString(_)),
        K::ASOF => next == K::JOIN,
        K::MATCH => matches!(keyword(token(-1)), K::PER | K::AFTER),
        K::WINDOW => keyword(token(2)) == K::AS && *token(3) == Token::LParen,
        other => !is_foreign(other),
    }
}
