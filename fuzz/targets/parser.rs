//! Any statement parses or is refused, and every span and fix lies within its text.

#![no_main]

use lagline_diagnostic::{Fix, Kind, Span};
use lagline_fuzz::{check_span, mutate_sql};
use lagline_syntax::{parse, split};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|bytes: &[u8]| {
    for piece in split(&String::from_utf8_lossy(bytes)) {
        let (text, mut notices) = (piece.text, vec![]);
        match parse(text, &mut notices) {
            Ok(steps) => {
                assert!(!steps.is_empty());
                steps.iter().for_each(|step| check_span(text, step.span));
            }
            Err(error) => {
                assert_ne!(error.kind, Kind::Internal, "{error}");
                check_places(text, error.span, &error.fixes);
            }
        }
        notices.iter().for_each(|notice| check_places(text, notice.span, &notice.fixes));
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_sql(data, size, max_size, seed)
});

fn check_places(text: &str, span: Option<Span>, fixes: &[Fix]) {
    let edits = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
    edits.chain(span).for_each(|span| check_span(text, span));
}
