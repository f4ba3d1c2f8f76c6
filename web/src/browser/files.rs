//! The files that the visitor chooses or drops.

use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, File, FileList, HtmlInputElement};

pub fn listed(list: Option<FileList>) -> Vec<File> {
    list.iter().flat_map(|list| (0..list.length()).filter_map(|n| list.get(n))).collect()
}

/// Takes them out of the input that has changed, so that choosing the same again is a change too.
pub fn chosen(change: &Event) -> Vec<File> {
    let Some(input) = change.target().map(JsCast::unchecked_into::<HtmlInputElement>) else {
        return vec![];
    };
    let files = listed(input.files());
    input.set_value("");
    files
}

/// `None` if it cannot be read, as when it has been moved since it was chosen.
pub async fn bytes(file: &File) -> Option<Vec<u8>> {
    Some(Uint8Array::new(&JsFuture::from(file.array_buffer()).await.ok()?).to_vec())
}
