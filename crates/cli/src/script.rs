//! Reads a script, in whichever encoding an editor saved it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use lagline_files::{Text, decode};

use crate::{BadUsage, tell};

pub struct Script {
    /// What errors call it.
    pub name: String,
    pub text: String,
}

/// With plain line ends, so that a string of several lines is the same on every system.
pub fn read(path: &Path, limit: u64) -> Result<Script, BadUsage> {
    let Script { name, text } = read_verbatim(path, limit)?;
    let is_whole = text.len() as u64 <= limit;
    Ok(Script { name, text: if is_whole { text.replace("\r\n", "\n") } else { text } })
}

/// Reads no more than it takes for the engine to see that the script is past `limit` bytes.
pub fn read_verbatim(path: &Path, limit: u64) -> Result<Script, BadUsage> {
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
    if bytes.len() as u64 == most {
        // It may have been cut inside a character. The engine will refuse it for its length.
        return Ok(Script { name, text: String::from_utf8_lossy(&bytes).into_owned() });
    }

    let Text { text, assumed } = decode(&bytes).map_err(|error| {
        let help = error.help.as_deref().unwrap_or_default();
        BadUsage(format!("cannot read {name}: {error} {help}"))
    })?;
    if let Some(encoding) = assumed {
        tell(format_args!("note: {name} is not UTF-8, so it was read as {encoding}."));
    }
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    Ok(Script { name, text })
}
