//! Character sets. Every file is turned into UTF-8 before it is split.

use std::borrow::Cow;

use lagline_diagnostic::{Diagnostic, Result};

use crate::{FileOption, format::Rules};

/// What Windows-1252 puts where Latin-1 has control characters, from 0x80.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// How the names of Snowflake's other character sets begin.
const UNSIMULATED: [&str; 9] =
    ["BIG5", "EUC", "GB18030", "IBM", "ISO", "KOI8R", "SHIFTJIS", "UTF32", "WINDOWS"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    /// In the order that its byte-order mark gives, and big-endian without one.
    Utf16,
    Utf16Be,
    Utf16Le,
    Latin1,
    Windows1252,
}

impl Encoding {
    pub fn of(option: &FileOption) -> Result<Self> {
        Ok(match &*option.word()?.replace(['-', '_'], "") {
            "UTF8" => Self::Utf8,
            "UTF16" => Self::Utf16,
            "UTF16BE" => Self::Utf16Be,
            "UTF16LE" => Self::Utf16Le,
            "ISO88591" => Self::Latin1,
            "WINDOWS1252" => Self::Windows1252,
            other if UNSIMULATED.iter().any(|start| other.starts_with(start)) => {
                let help = "Lagline reads UTF8, UTF16, ISO88591 and WINDOWS1252.";
                return Err(option.not_simulated().help(help));
            }
            _ => return Err(option.invalid()),
        })
    }

    /// A file that claims to be UTF-8 passes unchecked, so that a bad byte spoils one record only.
    pub fn to_utf8(self, bytes: Cow<'_, [u8]>) -> Result<Cow<'_, [u8]>> {
        let text = match (self, &*bytes) {
            (Self::Utf8, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..]) => {
                return Err(Diagnostic::rejected("Invalid UTF8 detected: the file is in UTF-16")
                    .help("Save it as UTF-8, or for CSV set ENCODING = 'UTF16' or 'UTF16LE'."));
            }
            (Self::Utf8, _) => return Ok(bytes),
            (Self::Utf16Le, _) | (Self::Utf16, [0xff, 0xfe, ..]) => {
                utf16(&bytes, u16::from_le_bytes)?
            }
            (Self::Utf16Be | Self::Utf16, _) => utf16(&bytes, u16::from_be_bytes)?,
            (Self::Latin1, _) => bytes.iter().copied().map(char::from).collect(),
            (Self::Windows1252, _) => bytes.iter().copied().map(windows_1252).collect(),
        };
        Ok(Cow::Owned(text.into_bytes()))
    }
}

fn windows_1252(byte: u8) -> char {
    WINDOWS_1252.get(usize::from(byte.wrapping_sub(0x80))).copied().unwrap_or(byte.into())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (units, odd) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|_| odd.is_empty())
        .ok_or_else(|| Diagnostic::rejected("Invalid UTF16 detected"))
}

/// One field or document as text.
pub(crate) fn text<'a>(bytes: &'a [u8], rules: &Rules) -> Result<Cow<'a, str>> {
    match String::from_utf8_lossy(bytes) {
        Cow::Owned(text) if !(rules.replace_invalid_characters || rules.ignore_utf8_errors) => {
            let text: String = text.chars().take(60).collect();
            Err(Diagnostic::rejected(format!("Invalid UTF8 detected in string '{text}'"))
                .help("Check the format's ENCODING and COMPRESSION."))
        }
        text => Ok(text),
    }
}
