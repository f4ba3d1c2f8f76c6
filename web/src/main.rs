//! The playground: a Yew page that drives the engine in a Web Worker.
//!
//! It depends on `lagline-views` alone, never on the engine. Data goes round one way:
//! [`components`] draw the [`state`] and call the [`session`]; the session talks to the
//! [`browser`] and the engine, and hands what it learns to the reducer.

mod browser;
mod components;
mod examples;
mod format;
mod geometry;
mod hooks;
mod run;
#[cfg(test)]
mod samples;
mod session;
mod state;
mod text;
mod words;
mod work;

fn main() {
    yew::Renderer::<components::App>::new().render();
}
