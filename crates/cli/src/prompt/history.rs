//! The file in which the prompt's entries outlast it.

use std::{env, fs, path::PathBuf};

use rustyline::history::{FileHistory, History};

use crate::tell;

pub const ENTRIES_KEPT: usize = 1_000;

/// `None` once it has failed, or if none is wanted.
pub struct File(Option<PathBuf>);

impl File {
    /// Reads the entries of earlier runs into `history`.
    pub fn open(history: &mut FileHistory) -> Self {
        let mut file = Self(location());
        file.attempt(|path| if path.exists() { history.load(path) } else { Ok(()) });
        file
    }

    /// Adds the new entries at once, so that a run that is killed loses none.
    pub fn keep(&mut self, history: &mut FileHistory) {
        self.attempt(|path| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            history.append(path)
        });
    }

    fn attempt(&mut self, work: impl FnOnce(&PathBuf) -> rustyline::Result<()>) {
        if let Some(path) = &self.0
            && let Err(error) = work(path)
        {
            tell(format_args!("note: history is not kept, as {}: {error}", path.display()));
            self.0 = None;
        }
    }
}

fn location() -> Option<PathBuf> {
    if let Some(path) = env::var_os("LAGLINE_HISTORY") {
        return (!path.is_empty()).then(|| path.into());
    }
    let named = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let state = named("XDG_STATE_HOME").or_else(|| named("LOCALAPPDATA"));
    Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("lagline/history"))
}
