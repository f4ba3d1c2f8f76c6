//! Web Locks, which pick one writer among tabs. The browser frees a tab's locks when it closes.

use std::cell::Cell;
use std::rc::Rc;

use futures::channel::oneshot;
use js_sys::Promise;
use serde::Serialize;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::{JsFuture, future_to_promise, spawn_local};

use super::to_js;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "locks"])]
    fn request(name: &str, options: &JsValue, granted: &JsValue) -> Result<Promise, JsValue>;
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    if_available: bool,
    steal: bool,
}

/// Held until it is dropped.
pub struct Lock {
    _release: oneshot::Sender<()>,
}

/// `None` if another tab holds it and `steal` is false. `lost` hears if another tab steals it.
///
/// Where there are no locks, as on a page served without HTTPS, every tab gets one.
pub async fn acquire(name: &str, steal: bool, lost: impl FnOnce() + 'static) -> Option<Lock> {
    let (release, released) = oneshot::channel::<()>();
    let (answer, answered) = oneshot::channel();
    let answer = Rc::new(Cell::new(Some(answer)));
    let granted = Closure::once_into_js({
        let answer = answer.clone();
        move |lock: JsValue| {
            _ = answer.take().map(|answer| answer.send(!lock.is_null()));
            future_to_promise(async move {
                _ = released.await;
                Ok(JsValue::UNDEFINED)
            })
        }
    });
    let holding = request(name, &to_js(&Options { if_available: !steal, steal }), &granted);
    spawn_local(async move {
        let ending = async { JsFuture::from(holding?).await }.await;
        if answer.take().is_none() && ending.is_err() {
            lost();
        }
    });
    answered.await.unwrap_or(true).then_some(Lock { _release: release })
}
