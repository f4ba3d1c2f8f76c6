//! Fetches a text that may be anyone's: without cookies, for a limited time, and up to a size.

use gloo_utils::window;
use js_sys::{JSON, Reflect, Uint8Array};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::Url;

const PATIENCE_MS: u32 = 20_000;
/// An author who has just changed the file must get the change.
const OPTIONS: &str = r#"{"credentials":"omit","referrerPolicy":"no-referrer","cache":"no-cache"}"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn fetch(url: &str, options: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_namespace = AbortSignal)]
    fn timeout(milliseconds: u32) -> JsValue;

    type Response;
    #[wasm_bindgen(method, getter)]
    fn status(this: &Response) -> u16;
    #[wasm_bindgen(method, getter)]
    fn url(this: &Response) -> String;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Response) -> Option<Stream>;

    type Stream;
    #[wasm_bindgen(method, js_name = getReader)]
    fn reader(this: &Stream) -> Reader;

    type Reader;
    #[wasm_bindgen(method, catch)]
    async fn read(this: &Reader) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn cancel(this: &Reader);

    type Chunk;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Chunk) -> Option<Uint8Array>;
}

pub struct Fetched {
    /// After any redirection.
    pub address: String,
    pub text: String,
}

/// The error is a sentence or two for the visitor. `address` may be relative to the page.
pub async fn text(address: &str, max_bytes: usize) -> Result<Fetched, String> {
    let url = Url::new_with_base(address, &window().location().href().unwrap_or_default()).ok();
    let Some(url) = url.filter(|url| matches!(&*url.protocol(), "https:" | "http:")) else {
        return Err("Its address must start with https:// or http://.".into());
    };
    let host = url.host();
    let unreachable = |_| match window().location().origin() == Ok(url.origin()) {
        true => format!("{host} did not answer. Check your connection."),
        false => format!(
            "{host} did not answer, or does not let other sites read the file. For that it must \
             send the header Access-Control-Allow-Origin (CORS)."
        ),
    };
    let options = JSON::parse(OPTIONS).unwrap_or_default();
    _ = Reflect::set(&options, &"signal".into(), &timeout(PATIENCE_MS));
    let response = Response::from(fetch(&url.href(), &options).await.map_err(unreachable)?);
    match response.status() {
        200..300 => {}
        404 => return Err(format!("{host} has no such file (404).")),
        status => return Err(format!("{host} answered with status {status}.")),
    }
    let mut bytes = vec![];
    if let Some(reader) = response.body().map(|body| body.reader()) {
        while let Some(chunk) = Chunk::from(reader.read().await.map_err(unreachable)?).value() {
            bytes.extend(chunk.to_vec());
            if bytes.len() > max_bytes {
                reader.cancel();
                return Err(too_large(max_bytes));
            }
        }
    }
    Ok(Fetched { address: response.url(), text: String::from_utf8_lossy(&bytes).into_owned() })
}

pub fn too_large(max_bytes: usize) -> String {
    format!("It is larger than {} KB.", max_bytes >> 10)
}

/// As the browser writes it, so that lookalike letters show.
pub fn host(address: &str) -> String {
    Url::new(address).map(|url| url.host()).unwrap_or_default()
}
