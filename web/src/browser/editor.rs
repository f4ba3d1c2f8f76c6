//! The SQL editor: CodeMirror, as wrapped by `web/editor/editor.js`, which documents each verb.

use futures::future::OptionFuture;
use js_sys::Promise;
use lagline_views::{Completions, Fix, Range};
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::future_to_promise;
use web_sys::Element;

use super::to_js;
use crate::run::Finding;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditorEvent {
    Mounted,
    Edited,
    Selected,
    Deselected,
    RunStatement,
    RunAll,
}

/// The part of the protocol that the editor speaks. Reading every `Request` and writing every
/// `Response` would put the engine's half of the protocol into the page's download too.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    StatementAt { script: String, cursor: u32 },
    Complete { script: String, cursor: u32 },
    Check { script: String },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Statement(Option<Range>),
    Completions(Completions),
    Checked { findings: Vec<Finding> },
}

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    pub type Editor;

    #[wasm_bindgen(constructor)]
    fn js_new(listener: JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn mount(this: &Editor, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn text(this: &Editor) -> String;
    #[wasm_bindgen(method, js_name = userEdits)]
    pub fn user_edits(this: &Editor) -> u32;
    #[wasm_bindgen(method)]
    pub fn draft(this: &Editor, statement: &str, blank: &str);
    #[wasm_bindgen(method, js_name = showCursor)]
    pub fn show_cursor(this: &Editor, at_end: bool);
    #[wasm_bindgen(method, js_name = setText)]
    pub fn set_text(this: &Editor, text: &str);
    #[wasm_bindgen(method)]
    pub fn track(this: &Editor, text: &str);
    #[wasm_bindgen(method, js_name = append)]
    fn js_append(this: &Editor, statement: &str) -> JsValue;
    #[wasm_bindgen(method, js_name = addSelected)]
    pub fn add_selected(this: &Editor, script: &str);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
    #[wasm_bindgen(method, js_name = undoFix)]
    pub fn undo_fix(this: &Editor) -> bool;
    #[wasm_bindgen(method, js_name = linkTo)]
    pub fn link_to(this: &Editor, manual: Option<&str>);
    #[wasm_bindgen(method, js_name = connect)]
    fn js_connect(this: &Editor, ask: JsValue);
    #[wasm_bindgen(method, js_name = selection)]
    fn js_selection(this: &Editor) -> JsValue;
    #[wasm_bindgen(method, js_name = show)]
    fn js_show(this: &Editor, findings: JsValue);
    #[wasm_bindgen(method, js_name = reveal)]
    fn js_reveal(this: &Editor, range: JsValue);
    #[wasm_bindgen(method, js_name = applyFix)]
    fn js_apply_fix(this: &Editor, fix: JsValue, statement: JsValue) -> bool;
    #[wasm_bindgen(method, js_name = fixedRange)]
    fn js_fixed_range(this: &Editor, title: &str, statement: JsValue) -> JsValue;
    #[wasm_bindgen(method, js_name = underline)]
    fn js_underline(this: &Editor, definition: &str, range: JsValue);
}

impl Editor {
    pub fn new(listener: impl Fn(EditorEvent) + 'static) -> Self {
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| {
            if let Ok(event) = from_value(event) {
                listener(event);
            }
        });
        Self::js_new(listener.into_js_value())
    }

    pub fn append(&self, statement: &str) -> Range {
        from_value(self.js_append(statement)).unwrap_or_default()
    }

    /// Gives the editor its way to put requests to the engine.
    pub fn connect<F>(&self, ask: impl Fn(Question) -> F + 'static)
    where
        F: Future<Output = Option<Answer>> + 'static,
    {
        let ask = Closure::<dyn Fn(JsValue) -> Promise>::new(move |question| {
            let answer = OptionFuture::from(from_value(question).ok().map(&ask));
            future_to_promise(async move { Ok(to_js(&answer.await.flatten())) })
        });
        self.js_connect(ask.into_js_value());
    }

    pub fn selection(&self) -> Range {
        from_value(self.js_selection()).unwrap_or_default()
    }

    pub fn show(&self, findings: &[&Finding]) {
        self.js_show(to_js(findings));
    }

    pub fn reveal(&self, range: Range) {
        self.js_reveal(to_js(&range));
    }

    pub fn apply_fix(&self, fix: &Fix, statement: Range) -> bool {
        self.js_apply_fix(to_js(fix), to_js(&statement))
    }

    pub fn fixed_range(&self, fix: &Fix, statement: Range) -> Option<Range> {
        from_value(self.js_fixed_range(&fix.title, to_js(&statement))).ok()
    }

    pub fn underline(&self, definition: &str, range: Option<Range>) {
        self.js_underline(definition, to_js(&range));
    }
}
