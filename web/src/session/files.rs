//! Puts the visitor's files on a stage. They go into the journal, and never leave the tab.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use js_sys::Uint8Array;
use lagline_views::Request;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use super::{Failure, Outcome, Session};
use crate::format;
use crate::state::{Action, Activity, Banner};

/// The engine's limit on a data file, checked before the file is read into memory.
const LARGEST_MB: f64 = 100.0;

impl Session {
    pub fn add_files(&self, stage: String, files: Vec<File>) {
        self.command(async move |session| {
            session.dispatch(Action::Doing(Activity::Running));
            session.dispatch(Action::Dismiss);
            for file in &files {
                let base64 = STANDARD.encode(read(file).await?);
                session
                    .ask(&Request::AddFile { stage: stage.clone(), path: file.name(), base64 })
                    .await?;
                session.0.kept.borrow_mut().example = None;
                session.checkpoint().await?;
                session.look().await?;
            }
            // A warning that the work no longer fits in storage matters more.
            if !matches!(session.state().banner, Some(Banner::Trouble(_))) {
                let added = format::count(files.len() as u64, "file");
                let sentence = format!("Added {added} to @{stage}. Load with COPY INTO.");
                session.dispatch(Action::Tell(Banner::Done(sentence)));
            }
            Ok(())
        });
    }
}

async fn read(file: &File) -> Outcome<Vec<u8>> {
    let refuse = |why| Failure::Refused(format!("{} was not added: {why}.", file.name()));
    if file.size() > LARGEST_MB * 1024.0 * 1024.0 {
        return Err(refuse(format!("a data file is limited to {LARGEST_MB} MB")));
    }
    let buffer = JsFuture::from(file.array_buffer()).await;
    Ok(Uint8Array::new(&buffer.map_err(|_| refuse("it could not be read".into()))?).to_vec())
}
