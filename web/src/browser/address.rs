//! The page's URL, whose fragment carries shared work and is never sent to a server.

use gloo_utils::{history, window};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::Url;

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

/// Reads a parameter of the query and takes it out of the address, so that a reload ignores it.
pub fn take_parameter(name: &str) -> Option<String> {
    let url = Url::new(&window().location().href().ok()?).ok()?;
    let value = url.search_params().get(name)?;
    url.search_params().delete(name);
    _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&url.href()));
    Some(value)
}

/// False if the browser would not allow it.
pub async fn copy(link: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(link)).await.is_ok()
}
