//! The engine, in a Web Worker, as something that can be asked and can be ended.
//!
//! A static host gives no shared memory, so a running statement cannot be interrupted. Ending the
//! worker is the only way to stop it, and the cure for a crash too.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use futures::channel::oneshot;
use gloo_events::EventListener;
use lagline_views::{Request, Response};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Event, EventTarget, MessageEvent, WorkerOptions, WorkerType};

use super::to_js;

const SCRIPT: &str = "pkg/worker.js";

#[wasm_bindgen]
extern "C" {
    /// A Web Worker, or what stands for one in a widget: see `web/widget/port.js`.
    #[wasm_bindgen(extends = EventTarget)]
    pub type Port;

    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post_message(this: &Port, message: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn terminate(this: &Port);
    #[wasm_bindgen(method, getter)]
    fn queued(this: &Port) -> Option<bool>;
}

thread_local! {
    static STARTED: Cell<Option<Port>> = const { Cell::new(None) };
}

/// Has the next [`Worker::spawn`] take a worker that `web/site/page.js` has started already.
pub fn adopt(started: Option<Port>) {
    STARTED.set(started);
}

/// Why a worker will answer no more.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Stopped,
    Crashed(String),
}

#[derive(Serialize)]
struct Question<'a> {
    id: u32,
    request: &'a Request,
}

#[derive(Deserialize)]
struct Reply {
    id: u32,
    response: Option<Response>,
    crashed: Option<String>,
}

pub struct Worker {
    /// Holds the reason instead, once it has ended.
    thread: RefCell<Result<Thread, Ending>>,
    waiting: RefCell<HashMap<u32, oneshot::Sender<Response>>>,
    next_id: Cell<u32>,
    /// It is the page's own, and has answered nothing yet.
    is_loading: Cell<bool>,
}

struct Thread {
    worker: Port,
    _listeners: [EventListener; 2],
}

impl Worker {
    pub fn spawn() -> Rc<Self> {
        let worker = Self::new(STARTED.take().map_or_else(start, Ok));
        worker.is_loading.set(true);
        worker
    }

    pub fn behind(port: Port) -> Rc<Self> {
        Self::new(Ok(port))
    }

    fn new(port: Result<Port, Ending>) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            thread: RefCell::new(port.map(|port| Thread::new(port, this))),
            waiting: RefCell::default(),
            next_id: Cell::new(0),
            is_loading: Cell::new(false),
        })
    }

    pub async fn ask(&self, request: &Request) -> Result<Response, Ending> {
        let id = self.next_id.replace(self.next_id.get().wrapping_add(1));
        let question = to_js(&Question { id, request });
        let posted =
            self.thread.borrow().as_ref().map_err(Clone::clone)?.worker.post_message(&question);
        let (sender, receiver) = oneshot::channel();
        self.waiting.borrow_mut().insert(id, sender);
        if posted.is_err() {
            self.end(Ending::Crashed("a request could not be sent".into()));
        }
        receiver.await.map_err(|_| self.ending().unwrap_or(Ending::Stopped))
    }

    /// Whether it waits for an engine that is loading, or is at work for another widget.
    pub fn is_queued(&self) -> bool {
        let is_queued = |thread: &Thread| thread.worker.queued() == Some(true);
        self.is_loading.get() || self.thread.borrow().as_ref().is_ok_and(is_queued)
    }

    pub fn ending(&self) -> Option<Ending> {
        self.thread.borrow().as_ref().err().cloned()
    }

    /// Fails every request that is waiting, and all later ones.
    pub fn end(&self, ending: Ending) {
        if self.ending().is_none()
            && let Ok(thread) = self.thread.replace(Err(ending))
        {
            thread.worker.terminate();
            self.waiting.take();
        }
    }

    fn receive(&self, event: &Event) {
        self.is_loading.set(false);
        let data = event.unchecked_ref::<MessageEvent>().data();
        match serde_wasm_bindgen::from_value(data) {
            Ok(Reply { id, response: Some(response), .. }) => {
                if let Some(sender) = self.waiting.borrow_mut().remove(&id) {
                    // Whoever asked may have lost interest since.
                    let _ = sender.send(response);
                }
            }
            Ok(Reply { crashed, .. }) => self.end(Ending::Crashed(crashed.unwrap_or_default())),
            Err(error) => self.end(Ending::Crashed(error.to_string())),
        }
    }

    fn fail(&self, _: &Event) {
        self.end(Ending::Crashed(format!("{SCRIPT} failed to load or to run")));
    }
}

fn start() -> Result<Port, Ending> {
    let options = WorkerOptions::new();
    options.set_type(WorkerType::Module);
    web_sys::Worker::new_with_options(SCRIPT, &options)
        .map(JsCast::unchecked_into)
        .map_err(|_| Ending::Crashed("this browser would not start a worker".into()))
}

impl Thread {
    fn new(worker: Port, owner: &Weak<Worker>) -> Self {
        let listen = |name, handler: fn(&Worker, &Event)| {
            let owner = owner.clone();
            EventListener::new(&worker, name, move |event| {
                if let Some(owner) = owner.upgrade() {
                    handler(&owner, event);
                }
            })
        };
        let _listeners = [listen("message", Worker::receive), listen("error", Worker::fail)];
        Self { worker, _listeners }
    }
}
