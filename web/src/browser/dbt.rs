//! The dbt compiler, as wrapped by `crates/wasm/js/dbt.js`. It is downloaded on first use.

use js_sys::{Error, Promise};
use lagline_views::{DbtPlan, DbtRun, Inventory, TextFile};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use super::to_js;

#[wasm_bindgen]
extern "C" {
    type Compiler;

    fn import(path: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn plan(this: &Compiler, run: JsValue, inventory: JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = readFolder)]
    fn read_folder(this: &Compiler, files: Vec<File>) -> Promise;
}

pub async fn plan(run: &DbtRun, inventory: &Inventory) -> Result<DbtPlan, String> {
    ask(|compiler| compiler.plan(to_js(run), to_js(inventory))).await
}

pub async fn read_folder(files: Vec<File>) -> Result<Vec<TextFile>, String> {
    ask(|compiler| compiler.read_folder(files)).await
}

async fn ask<T: DeserializeOwned>(call: impl FnOnce(&Compiler) -> Promise) -> Result<T, String> {
    let module = JsFuture::from(import("./dbt.js")).await;
    let module = module.map_err(|_| "The dbt compiler could not be loaded.")?;
    let answer = JsFuture::from(call(module.unchecked_ref())).await;
    let answer = answer.map_err(|error| String::from(error.unchecked_ref::<Error>().message()))?;
    serde_wasm_bindgen::from_value(answer).map_err(|error| error.to_string())
}
