//! Where the manual is. The playground has it in its own site, but a widget may have none in reach.

use super::Session;

impl Session {
    /// `folder` ends in a slash.
    pub fn set_manual(&self, folder: Option<&str>) {
        self.0.manual.replace(folder.map(String::from));
        self.editor().link_to(folder);
    }

    /// The address of one of the places that [`lagline_display::manual`] gives.
    pub fn manual_address(&self, place: &str) -> Option<String> {
        self.0.manual.borrow().as_ref().map(|folder| format!("{folder}{place}"))
    }
}
