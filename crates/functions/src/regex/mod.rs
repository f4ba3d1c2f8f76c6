//! POSIX regular expressions: of the matches that start first, the longest wins.
//!
//! regex-automata's PikeVM runs them, and never backtracks. One search finds where the next match
//! starts, and a second one, anchored there and in `MatchKind::All`, how far it can reach.

mod syntax;

use std::{cell::RefCell, fmt::Display};

use lagline_diagnostic::{Cause, Diagnostic, Result};
use regex_automata::{
    Anchored, Input, MatchKind, PatternID,
    nfa::thompson::{
        self,
        pikevm::{Cache, PikeVM},
    },
    util::captures::Captures,
};
use regex_syntax::hir::{Hir, HirKind};

use crate::error::excerpt;

const MAX_COMPILED_BYTES: usize = 1 << 20;

pub(crate) struct Regex {
    leftmost: PikeVM,
    longest: PikeVM,
    /// The two share an automaton, and so their scratch space.
    cache: RefCell<Cache>,
    may_reread: bool,
}

impl Regex {
    /// `flags` are Snowflake's: any of `c`, `i`, `m`, `e` and `s`.
    pub fn new(source: &str, flags: &str) -> Result<Self> {
        let too_large = || {
            let source = excerpt(source);
            Diagnostic::limit(format!("The regular expression '{source}' is past the size limit."))
        };
        if source.len() > MAX_COMPILED_BYTES / 16 {
            return Err(too_large());
        }
        let hir = syntax::parse(source, flags)?;
        let nfa = thompson::Compiler::new()
            .configure(thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES)))
            .build_from_hir(&hir)
            .map_err(|_| too_large())?;
        // Each state has room for the ends of each group.
        if nfa.states().len() as u64 * nfa.group_info().slot_len() as u64
            > MAX_COMPILED_BYTES as u64
        {
            return Err(too_large());
        }
        let engine = |kind| {
            let built = PikeVM::builder()
                .configure(PikeVM::config().match_kind(kind))
                .build_from_nfa(nfa.clone());
            built.map_err(|error| invalid(source, error))
        };
        let (leftmost, longest) = (engine(MatchKind::LeftmostFirst)?, engine(MatchKind::All)?);
        let cache = RefCell::new(longest.create_cache());
        Ok(Self { leftmost, longest, cache, may_reread: has_optional_loop(&hir) })
    }

    /// The units of work for one byte of text. Of a small automaton, few states are live at once.
    pub fn pace(&self) -> usize {
        let states = self.states();
        80 + 2 * states + states.saturating_sub(64) * (6 + self.groups())
    }

    pub fn work_to_compile(&self) -> u64 {
        100_000 + 1_000 * self.states() as u64
    }

    fn states(&self) -> usize {
        self.longest.get_nfa().states().len()
    }

    /// The number of groups, with the whole match as the first.
    pub fn groups(&self) -> usize {
        self.longest.get_nfa().group_info().group_len(PatternID::ZERO)
    }

    /// Whether each match may take a look at all the text after it, as those of `a|a.*z` do.
    pub fn may_reread(&self) -> bool {
        self.may_reread
    }

    pub fn matches_all_of(&self, text: &str) -> bool {
        self.longest_at(text, 0).get_match().is_some_and(|found| found.end() == text.len())
    }

    /// The matches that do not overlap, from left to right. No empty one touches the one before.
    pub fn matches(&self, text: &str) -> impl Iterator<Item = Captures> {
        let (mut from, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while from <= text.len() {
                let input = Input::new(text).range(from..);
                let start = self.leftmost.find(&mut self.cache.borrow_mut(), input)?.start();
                let found = self.longest_at(text, start);
                let end = found.get_match()?.end();
                let skipped = if start == end {
                    text[end..].chars().next().map_or(1, char::len_utf8)
                } else {
                    0
                };
                from = end + skipped;
                if last_end.replace(end) != Some(end) {
                    return Some(found);
                }
            }
            None
        })
    }

    fn longest_at(&self, text: &str, start: usize) -> Captures {
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let mut found = self.longest.create_captures();
        self.longest.search(&mut self.cache.borrow_mut(), &input, &mut found);
        found
    }
}

/// Whether something of unbounded length is inside an alternative or a repetition.
fn has_optional_loop(hir: &Hir) -> bool {
    let mut parts = hir.kind().subs().iter();
    match hir.kind() {
        HirKind::Alternation(_) | HirKind::Repetition(_) => {
            parts.any(|part| part.properties().maximum_len().is_none())
        }
        _ => parts.any(has_optional_loop),
    }
}

fn invalid(source: &str, problem: impl Display) -> Diagnostic {
    Diagnostic::rejected(format!("Invalid regular expression: '{}', {problem}", excerpt(source)))
        .cause(Cause::InvalidPattern)
}
