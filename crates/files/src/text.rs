//! Reads a text file whose character set nobody has stated.

use lagline_diagnostic::{Diagnostic, Result};

use crate::encoding::Encoding;

#[derive(Debug, PartialEq, Eq)]
pub struct Text {
    /// Without any byte-order mark.
    pub text: String,
    /// The character set that it was read in, if the bytes would fit others as well.
    pub assumed: Option<&'static str>,
}

pub fn decode(bytes: &[u8]) -> Result<Text> {
    let refuse = |why: &str| Diagnostic::rejected(why).help("Save it as plain text, in UTF-8.");
    let encoding = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err(refuse("It is in UTF-32.")),
        [b'{', b'\\', b'r', b't', b'f', ..] => return Err(refuse("It is rich text.")),
        // Text starts with an ASCII character, which in UTF-16 has a zero byte on one side.
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Encoding::Utf16Le,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Encoding::Utf16Be,
        [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8,
        _ if str::from_utf8(bytes).is_ok() => Encoding::Utf8,
        _ if bytes.contains(&0) => return Err(refuse("It is not a text file.")),
        _ => Encoding::Windows1252,
    };
    let utf8 = encoding.to_utf8(bytes.into()).map_err(|_| refuse("It is not valid UTF-16."))?;
    let text = str::from_utf8(&utf8).map_err(|_| refuse("It is not valid UTF-8."))?;
    // Old Windows tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
    Ok(Text { text, assumed: (encoding == Encoding::Windows1252).then_some("Windows-1252") })
}
