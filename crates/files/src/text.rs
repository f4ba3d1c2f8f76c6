//! Reads a text file whose character set nobody has stated.

use lagline_diagnostic::{Diagnostic, Result};

use crate::encoding::Encoding;

/// How much of a file is looked at for the zero bytes of UTF-16.
const SAMPLE: usize = 4096;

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
        _ => encoding_of(bytes),
    };
    if encoding == Encoding::Windows1252 && bytes.contains(&0) {
        return Err(refuse("It is not a text file."));
    }
    let utf8 = encoding.to_utf8(bytes.into()).map_err(|_| refuse("It is not valid UTF-16."))?;
    let text = str::from_utf8(&utf8).map_err(|_| refuse("It is not valid UTF-8."))?;
    // Old Windows tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
    Ok(Text { text, assumed: (encoding == Encoding::Windows1252).then_some("Windows-1252") })
}

pub(crate) fn encoding_of(bytes: &[u8]) -> Encoding {
    // Spaces, punctuation and line ends are ASCII, which in UTF-16 has a zero byte on one side.
    let pairs = &bytes.as_chunks::<2>().0[..bytes.len().min(SAMPLE) / 2];
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let is_mostly =
        |side: usize| zeros(side) * 8 > pairs.len() && zeros(side) > 4 * zeros(1 - side);
    match bytes {
        [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8,
        [0xff, 0xfe, ..] => Encoding::Utf16Le,
        [0xfe, 0xff, ..] => Encoding::Utf16Be,
        _ if is_mostly(1) => Encoding::Utf16Le,
        _ if is_mostly(0) => Encoding::Utf16Be,
        _ if is_damaged_or_whole_utf8(bytes) => Encoding::Utf8,
        _ => Encoding::Windows1252,
    }
}

/// Windows-1252 forms a sequence of UTF-8 only by rare accident.
fn is_damaged_or_whole_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0_usize, 0_usize);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        bad += chunk.invalid().len().min(1);
    }
    good * 4 >= bad
}
