//! The page's URL, whose fragment carries shared work and is never sent to a server.

use gloo_utils::{history, window};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

pub fn fragment() -> String {
    let hash = window().location().hash().unwrap_or_default();
    hash.strip_prefix('#').unwrap_or(&hash).to_owned()
}

/// Replaces the fragment, adding nothing to the tab's history, and gives the whole URL.
pub fn set_fragment(fragment: Option<&str>) -> String {
    let href = window().location().href().unwrap_or_default();
    let page = href.split('#').next().unwrap_or_default();
    let url = fragment.map_or_else(|| page.to_owned(), |fragment| format!("{page}#{fragment}"));
    // A browser may refuse a very long URL in its address bar. The link is still good to copy.
    let _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&url));
    url
}

/// False if the browser would not allow it.
pub async fn copy(link: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(link)).await.is_ok()
}
