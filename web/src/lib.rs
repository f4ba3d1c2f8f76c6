//! The playground and the widget: Yew components that drive the engine in a Web Worker.
//!
//! It speaks to the engine in `lagline-views` alone, and never links it. Data goes round one way:
//! [`components`] draw the [`state`] and call the [`session`]; the session asks the [`engine`],
//! passes the work to [`saved`], and hands what it learns to the reducer.

mod browser;
mod components;
mod dbt;
mod embedding;
mod engine;
mod examples;
mod hooks;
mod lesson;
mod run;
#[cfg(test)]
mod samples;
mod saved;
mod session;
mod state;
mod theme;
mod zip;

use wasm_bindgen::prelude::wasm_bindgen;

/// Starts the page. The same module serves the widgets, each of which makes a `Mounted` instead.
#[wasm_bindgen]
pub fn playground(worker: Option<browser::worker::Port>) {
    browser::worker::adopt(worker);
    yew::Renderer::<components::App>::new().render();
}
