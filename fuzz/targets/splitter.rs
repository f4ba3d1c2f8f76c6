//! Any text splits into pieces that are in order, and the editor finds them at any cursor.

#![no_main]

use lagline_diagnostic::Span;
use lagline_fuzz::check_span;
use lagline_syntax::{comments, completion, is_complete, mentions, split, statement_at};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let script = &*String::from_utf8_lossy(bytes);
    let mut done = 0;
    for piece in split(script) {
        let text_end = piece.offset + piece.text.len();
        assert!(done <= piece.offset && piece.offset < text_end && text_end <= piece.end);
        assert_eq!(piece.text, &script[piece.offset..text_end]);
        assert!(piece.end == text_end || script[..piece.end].ends_with(';'));
        done = piece.end;
    }
    comments(script).for_each(|span| check_span(script, span));
    mentions(script).for_each(|name| check_span(script, name.span));
    is_complete(script);

    // The editor asks these wherever the cursor is.
    for cursor in [script.floor_char_boundary(script.len() / 2), script.len()] {
        let is_a_piece = |span| split(script).any(|it| Span::new(it.offset, it.end) == span);
        assert_eq!(statement_at(script, cursor).is_some_and(is_a_piece), done > 0);
        check_span(script, completion::site(script, cursor).span);
    }
});
