//! The gzip and deflate codecs. Inflating stops at the size of the largest file.

use std::borrow::Cow;

use lagline_diagnostic::{Diagnostic, Result};
use miniz_oxide::{
    DataFormat, MZFlush, MZStatus,
    deflate::{compress_to_vec, compress_to_vec_zlib},
    inflate::stream::{InflateState, inflate},
};

use crate::{FileOption, stage::check_size};

const LEVEL: u8 = 6;
pub(crate) const FASTEST: u8 = 1;
/// Deflate, no flags, no time, and an unknown system: the same rows always give the same file.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Compression {
    #[default]
    Auto,
    Gzip,
    Deflate,
    RawDeflate,
    None,
}

impl Compression {
    pub fn of(option: &FileOption) -> Result<Self> {
        if matches!(&*option.word()?, "BZ2" | "BROTLI" | "ZSTD") {
            return Err(option.not_simulated().help("Use GZIP or NONE."));
        }
        option.choice(&[
            ("AUTO", Self::Auto),
            ("GZIP", Self::Gzip),
            ("DEFLATE", Self::Deflate),
            ("RAW_DEFLATE", Self::RawDeflate),
            ("NONE", Self::None),
        ])
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Auto | Self::Gzip => ".gz",
            Self::Deflate => ".deflate",
            Self::RawDeflate => ".raw_deflate",
            Self::None => "",
        }
    }

    pub fn compress(self, bytes: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Auto | Self::Gzip => gzip(&bytes, LEVEL),
            Self::Deflate => compress_to_vec_zlib(&bytes, LEVEL),
            Self::RawDeflate => compress_to_vec(&bytes, LEVEL),
            Self::None => bytes,
        }
    }

    pub fn decompress(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
        let mut out = vec![];
        match (self, bytes) {
            (Self::Gzip, _) | (Self::Auto, [0x1f, 0x8b, ..]) => gunzip(bytes, &mut out)?,
            (Self::Deflate, _) | (Self::Auto, [0x78, 0x9c, ..]) => {
                inflate_onto(&mut InflateState::new_boxed(DataFormat::Zlib), bytes, &mut out)?;
            }
            (Self::RawDeflate, _) => {
                inflate_onto(&mut InflateState::new_boxed(DataFormat::Raw), bytes, &mut out)?;
            }
            (Self::Auto, [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'B', b'Z', b'h', _, b'1', b'A', ..]) => {
                return Err(Diagnostic::not_simulated("files compressed with zstd or bzip2"));
            }
            (Self::Auto | Self::None, _) => return Ok(Cow::Borrowed(bytes)),
        }
        Ok(Cow::Owned(out))
    }
}

pub(crate) fn gzip(bytes: &[u8], level: u8) -> Vec<u8> {
    let (body, length) = (compress_to_vec(bytes, level), bytes.len() as u32);
    let checksum = crc32fast::hash(bytes);
    [&GZIP_HEADER[..], &body, &checksum.to_le_bytes(), &length.to_le_bytes()].concat()
}

/// A gzip file may be several members, end to end.
fn gunzip(mut bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    const MAX_MEMBERS: usize = 100_000;
    let mut state = InflateState::new_boxed(DataFormat::Raw);
    for _ in 0..MAX_MEMBERS {
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let start = out.len();
        let rest = inflate_onto(&mut state, after_header(bytes).ok_or_else(corrupt)?, out)?;
        let (trailer, rest) = rest.split_first_chunk::<8>().ok_or_else(corrupt)?;
        if trailer[..4] != crc32fast::hash(&out[start..]).to_le_bytes() {
            return Err(corrupt());
        }
        state.reset(DataFormat::Raw);
        bytes = rest;
    }
    Err(Diagnostic::limit(format!("A gzip file is limited to {MAX_MEMBERS} members.")))
}

/// RFC 1952, section 2.3.
fn after_header(bytes: &[u8]) -> Option<&[u8]> {
    let (checksum, extra, name, comment) = (2, 4, 8, 16);
    let (&[0x1f, 0x8b, 8, flags, ..], mut rest) = bytes.split_first_chunk::<10>()? else {
        return None;
    };
    if flags & extra != 0 {
        let (length, field) = rest.split_first_chunk()?;
        rest = field.get(u16::from_le_bytes(*length).into()..)?;
    }
    for text in [name, comment] {
        if flags & text != 0 {
            rest = &rest[rest.iter().position(|&byte| byte == 0)? + 1..];
        }
    }
    rest.get(if flags & checksum != 0 { 2 } else { 0 }..)
}

/// Inflates one stream, and returns the bytes after it.
fn inflate_onto<'a>(
    state: &mut InflateState,
    mut bytes: &'a [u8],
    out: &mut Vec<u8>,
) -> Result<&'a [u8]> {
    let mut buffer = [0; 8 << 10];
    loop {
        let step = inflate(state, bytes, &mut buffer, MZFlush::None);
        bytes = &bytes[step.bytes_consumed..];
        check_size(out.len() + step.bytes_written)?;
        out.extend_from_slice(&buffer[..step.bytes_written]);
        match step.status {
            Ok(MZStatus::StreamEnd) => return Ok(bytes),
            Ok(_) if step.bytes_consumed + step.bytes_written > 0 => {}
            _ => return Err(corrupt()),
        }
    }
}

fn corrupt() -> Diagnostic {
    Diagnostic::rejected("Invalid data encountered during decompression")
        .help("The file is cut short or damaged, or is not compressed as COMPRESSION says.")
}
