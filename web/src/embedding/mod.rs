//! The widget as its element holds it: a session, and the components that draw it in a shadow root.

mod escape;
mod snippet;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use lagline_views::ObjectId;
use serde::Deserialize;
pub use snippet::{Snippet, site_of};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::Element;
use yew::{AppHandle, Callback, Renderer};

use crate::browser::host::Host;
use crate::components::{Widget, WidgetProps};
use crate::session::Session;
use crate::state::Action;

/// What the element's attributes come to. `web/widget/mount.js` has checked them.
#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Settings {
    pub panels: Vec<Panel>,
    /// The table to select.
    pub table: Option<ObjectId>,
    /// The scripts that have run out of sight, in order.
    pub setups: Vec<String>,
    /// Where "Open in playground" leads.
    pub playground: Option<String>,
    /// The manual's folder, where the playground is known to have one.
    pub manual: Option<String>,
    pub problems: Vec<Problem>,
    /// A sentence on a setup that is keeping the widget waiting.
    pub delay: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Panel {
    Graph,
    Rows,
    Timeline,
}

impl Panel {
    pub const ALL: [Self; 3] = [Self::Graph, Self::Rows, Self::Timeline];

    fn name(self) -> &'static str {
        match self {
            Self::Graph => "graph",
            Self::Rows => "rows",
            Self::Timeline => "timeline",
        }
    }
}

/// Something that the page's author has to mend.
#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Problem {
    pub title: String,
    pub message: String,
    /// The line of the setup that failed.
    pub line: Option<String>,
}

#[wasm_bindgen]
pub struct Mounted(Rc<Parts>);

struct Parts {
    session: Session,
    settings: RefCell<Rc<Settings>>,
    app: RefCell<Option<AppHandle<Widget>>>,
}

impl Parts {
    fn props(&self) -> WidgetProps {
        WidgetProps { session: self.session.clone(), settings: self.settings.borrow().clone() }
    }

    fn draw(&self) {
        if let Some(app) = self.app.borrow_mut().as_mut() {
            app.update(self.props());
        }
    }
}

#[wasm_bindgen]
impl Mounted {
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, host: Host, text: &str) -> Self {
        let parts = Rc::new_cyclic(|parts: &Weak<Parts>| {
            let parts = parts.clone();
            let render = Callback::from(move |()| parts.upgrade().iter().for_each(|p| p.draw()));
            let session = Session::embedded(host, render);
            Parts { session, settings: RefCell::default(), app: RefCell::default() }
        });
        parts.session.editor().set_text(text);
        parts.session.catch_up(false);
        parts.app.replace(Some(Renderer::with_root_and_props(root, parts.props()).render()));
        Self(parts)
    }

    pub fn configure(&self, settings: JsValue) -> Result<(), JsValue> {
        let settings: Settings = serde_wasm_bindgen::from_value(settings)?;
        self.0.session.set_manual(settings.manual.as_deref());
        self.0.settings.replace(Rc::new(settings));
        self.0.draw();
        Ok(())
    }

    pub fn run(&self) {
        self.0.session.run_all();
    }

    pub fn reset(&self) {
        self.0.session.start_over();
    }

    pub fn pause(&self) {
        if self.0.session.state().clock.playing {
            self.0.session.dispatch(Action::Pause);
        }
    }

    #[wasm_bindgen(js_name = catchUp)]
    pub fn catch_up(&self, replaced: bool) {
        self.0.session.catch_up(replaced);
    }

    pub fn destroy(self) {
        self.pause();
        self.0.session.stop_work();
        self.0.session.editor().destroy();
        if let Some(app) = self.0.app.take() {
            app.destroy();
        }
    }
}
