//! Work that leaves the browser or comes into it, as a link or as a file.

use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::Session;
use crate::browser::download::download;
use crate::browser::{address, files, storage};
use crate::shelf::Open;
use crate::state::{Action, Banner};
use crate::work::{self, Unreadable, Work};
use crate::workspace::Standing;

/// In characters. Not every browser opens an address much longer.
const LONGEST_LINK: usize = 1_000_000;
/// A data file of the largest size, in Base64, with room to spare.
const LARGEST_FILE_MB: f64 = 400.0;

impl Session {
    pub fn share(&self) {
        self.dispatch(Action::Pause);
        self.command(async |session| {
            session.checkpoint().await?;
            let work = session.work();
            let Some(fragment) = work.encode().ok().filter(|link| link.len() <= LONGEST_LINK)
            else {
                session.dispatch(Action::Tell(Banner::TooLongToShare));
                return Ok(());
            };
            let link = address::set_fragment(Some(&fragment));
            storage::claim_link(Some(&fragment));
            session.keeper().inspect(|keeper| drop(keeper.linked.replace(Some(work))));
            let copied = address::copy(&link).await;
            session.dispatch(Action::Tell(Banner::Shared { link, copied }));
            Ok(())
        });
    }

    /// It needs neither the engine nor storage, so it works when they do not.
    pub fn export_workspace(&self) {
        self.download_work(self.state().workspace.name.clone(), self.work());
    }

    /// Downloads the workspace that is not being saved, which need not be the open one.
    pub fn export_troubled(&self) {
        match self.keeper().and_then(|keeper| keeper.shelf.troubled()) {
            Some((name, work)) => self.download_work(name, work),
            None => self.export_workspace(),
        }
    }

    pub(super) fn download_work(&self, name: String, work: Work) {
        let (file_name, bytes) = (work::file_name(&name), work.into_file(name));
        if download(&file_name, "application/octet-stream", &bytes).is_err() {
            self.trouble("This browser would not download the file.".into());
        }
    }

    /// Opens an exported file as a new workspace.
    pub fn import_workspace(&self, file: File) {
        let session = self.clone();
        spawn_local(async move {
            match read(&file).await {
                Ok((name, work)) => session.switch(None, async move |session, left| {
                    let open = Open::new(Some(&name), Standing::Saved);
                    let sentence = format!("Opened “{}” as a new workspace.", open.name());
                    session.enter(open, work).await?;
                    session.offer_return(sentence, left);
                    Ok(())
                }),
                Err(why) => session.trouble(format!("{} cannot be opened: {why}.", file.name())),
            }
        });
    }
}

async fn read(file: &File) -> Result<(String, Work), String> {
    if file.size() > LARGEST_FILE_MB * 1024.0 * 1024.0 {
        return Err(format!("a workspace file is limited to {LARGEST_FILE_MB} MB"));
    }
    let bytes = files::bytes(file).await.ok_or("it could not be read")?;
    Work::from_file(&bytes).map_err(|why| match why {
        Unreadable::Damaged if !work::is_workspace_file(&file.name()) => {
            "it is not a Lagline workspace".into()
        }
        why => why.to_string(),
    })
}
