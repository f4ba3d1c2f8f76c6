//! Reads a script, in whichever encoding an editor saved it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{BadUsage, tell};

pub struct Script {
    /// What errors call it.
    pub name: String,
    pub text: String,
}

/// Reads no more than it takes for the engine to see that the script is past `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Script, BadUsage> {
    // UTF-16 takes up to twice the bytes of the text that the limit counts.
    let most = limit.saturating_mul(2).saturating_add(16);
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let read = if is_stdin {
        io::stdin().take(most).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes))
    };
    read.map_err(|error| BadUsage(format!("cannot read {name}: {error}")))?;

    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or_else(|| (guess(&bytes), 0));
    let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    // One that is too long may have been cut inside a character. The engine will refuse it.
    if text.len() as u64 <= limit {
        if is_malformed {
            return Err(BadUsage(format!(
                "cannot read {name}: it is not valid {}",
                encoding.name()
            )));
        }
        if encoding == WINDOWS_1252 {
            tell(format_args!("note: {name} is not UTF-8, so it was read as Windows-1252."));
        }
    }
    Ok(Script { name, text: text.into_owned() })
}

/// A script starts with an ASCII character, which in UTF-16 has a zero byte on one side.
fn guess(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=u8::MAX, 0, ..] => UTF_16LE,
        [0, 1..=u8::MAX, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}
