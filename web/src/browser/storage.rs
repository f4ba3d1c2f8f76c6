//! What the browser keeps between visits.
//!
//! Work is written twice. The tab's own copy is what a reload opens, so two tabs never take each
//! other's work; the shared copy is the latest from any tab, and is what a new tab opens.

use gloo_utils::window;
use web_sys::Storage;

use crate::state::Theme;

const WORK: &str = "lagline.work";
const UNSAVED: &str = "lagline.unsaved";
const THEME: &str = "lagline.theme";

/// `None` where the visitor has turned storage off.
fn shared() -> Option<Storage> {
    window().local_storage().ok()?
}

fn this_tab() -> Option<Storage> {
    window().session_storage().ok()?
}

fn read(storage: Option<Storage>, key: &str) -> Option<String> {
    storage?.get_item(key).ok()?
}

fn write(storage: Option<Storage>, key: &str, value: &str) -> bool {
    storage.is_some_and(|storage| storage.set_item(key, value).is_ok())
}

pub fn latest_work() -> Option<String> {
    read(shared(), WORK)
}

/// With whether it is unsaved.
pub fn work_of_this_tab() -> Option<(String, bool)> {
    Some((read(this_tab(), WORK)?, read(this_tab(), UNSAVED).as_deref() == Some("true")))
}

/// Unsaved work stays in this tab. False if the browser had no room.
pub fn write_work(encoded: &str, unsaved: bool) -> bool {
    write(this_tab(), UNSAVED, &unsaved.to_string())
        && write(this_tab(), WORK, encoded)
        && (unsaved || write(shared(), WORK, encoded))
}

pub fn theme() -> Theme {
    let name = read(shared(), THEME);
    let chosen = |theme: &Theme| Some(theme.name()) == name.as_deref();
    Theme::ALL.into_iter().find(chosen).unwrap_or(Theme::System)
}

pub fn write_theme(theme: Theme) {
    write(shared(), THEME, theme.name());
}
