//! From a file's bytes to text whose lines end in line feeds.

use std::borrow::Cow;

use lagline_diagnostic::Diagnostic;

use super::{
    Result,
    inquiry::{ENCODING, Inquiry},
    refusal,
};
use crate::{compression::Compression, encoding::Encoding, text::encoding_of};

const ENCODINGS: [(Encoding, &str); 4] = [
    (Encoding::Utf8, "utf-8"),
    (Encoding::Utf16Le, "utf-16le"),
    (Encoding::Utf16Be, "utf-16be"),
    (Encoding::Windows1252, "windows-1252"),
];
/// How some files that are not text begin, and what they are.
const SIGNATURES: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"PAR1\x15", "a Parquet file"),
    (b"%PDF-", "a PDF document"),
    (b"SQLite format 3\0", "a SQLite database"),
    (b"\xff\xfe\0\0", "in UTF-32"),
    (b"\0\0\xfe\xff", "in UTF-32"),
];
/// How much of a file is looked at to see whether it is text.
const SAMPLE: usize = 4096;

pub(super) fn read(bytes: &[u8], inquiry: &mut Inquiry) -> Result<String> {
    let bytes = match bytes {
        [0x1f, 0x8b, ..] => Compression::Gzip.decompress(bytes)?,
        _ => Cow::Borrowed(bytes),
    };
    if let Some((_, what)) = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(refusal(
            None,
            format!("The file is {what}. Save it as CSV or JSON, in UTF-8."),
        ));
    }
    let (found, is_given) = (encoding_of(&bytes), inquiry.given(&ENCODING).is_some());
    let name = ENCODINGS.iter().find(|it| it.0 == found).map_or("", |it| it.1);
    let name = inquiry.detect(&ENCODING, name);
    let encoding = ENCODINGS.iter().find(|it| it.1 == name).map_or(found, |it| it.0);
    let text = decode_as(&bytes, encoding)?;
    let is_binary = |c: &char| c.is_control() && !c.is_whitespace();
    if text.chars().take(SAMPLE).filter(is_binary).count() > 8 + text.len().min(SAMPLE) / 10 {
        return Err(refusal(None, "The file is not text. Save it as CSV or JSON, in UTF-8."));
    }
    if encoding == Encoding::Windows1252 && !is_given {
        let line = text.lines().position(|line| !line.is_ascii()).unwrap_or_default() + 1;
        inquiry.note(format!("Line {line} is not UTF-8, so the file was read as Windows-1252."));
    }
    // DOS ended a file with Ctrl-Z.
    let text = text.trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(refusal(None, "The file is empty."));
    }
    Ok(without_fence(text, inquiry))
}

fn decode_as(bytes: &[u8], encoding: Encoding) -> Result<String> {
    let cut_short = |error: Diagnostic| error.help("The file may have been cut short.");
    let bytes = match encoding {
        Encoding::Utf8 => Cow::Borrowed(bytes),
        _ => encoding.to_utf8(Cow::Borrowed(bytes)).map_err(cut_short)?,
    };
    let text = str::from_utf8(&bytes).map_err(|error| {
        let (before, after) = bytes.split_at(error.valid_up_to());
        let line = before.iter().filter(|&&byte| byte == b'\n').count() as u64 + 1;
        let message = format!(
            "The byte 0x{:02X} is not UTF-8. The file is damaged, or not all in \
             this encoding: save it as UTF-8, or choose another. The option encoding does that.",
            after[0]
        );
        refusal(Some(line), message)
    })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// Leaves out the code fence of text that was copied from Markdown. Lines keep their numbers.
fn without_fence(text: String, inquiry: &mut Inquiry) -> String {
    let Some(inside) = text.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```")) else {
        return text;
    };
    inquiry.note("Skipped the code fence around the data.");
    let before = &text[..text.len() - text.trim_start().len()];
    format!("{before}{}", inside.trim_start_matches(|c| c != '\n'))
}
