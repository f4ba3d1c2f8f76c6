//! A typed client of the engine, which runs in a Web Worker.
//!
//! Each function in [`calls`] makes a request that knows the type of its answer, and [`Engine`]
//! sends it:
//!
//! ```text
//! let overview: Overview = engine.ask(calls::overview()).await?;
//! ```
//!
//! Nothing here knows the page's state, or restores an account after a crash: see `session`.

pub mod calls;
mod slicer;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

pub use calls::Call;
use gloo_timers::callback::Interval;
use lagline_views::{Request, Response};
pub use slicer::Slicer;

use crate::browser::worker::{Ending, Worker};

/// A request counts as stalled after this many milliseconds without an answer.
const STALL_TIMEOUT: u32 = 1500;
/// A view is no longer asked for once the worker has ended during it this many times.
const MAX_ENDINGS_PER_VIEW: usize = 2;

pub struct Engine {
    worker: RefCell<Rc<Worker>>,
    connect: Box<dyn Fn() -> Rc<Worker>>,
    on_stall: Rc<dyn Fn(Stall)>,
    /// The views that were unanswered when a worker ended, once for each time.
    interrupted_views: RefCell<Vec<Request>>,
}

/// Reported for each request that takes unusually long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    Began,
    Ended,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EngineError {
    /// The worker crashed or was stopped. Every request fails until [`Engine::reconnect`].
    Ended,
    /// The request could not be met, for the reason given.
    Refused(String),
}

impl fmt::Display for EngineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ended => "The engine was restarted before it could answer.",
            Self::Refused(message) => message,
        })
    }
}

impl Engine {
    /// `connect` gives the first worker, and each one that replaces it.
    pub fn new(
        connect: impl Fn() -> Rc<Worker> + 'static,
        on_stall: impl Fn(Stall) + 'static,
    ) -> Self {
        Self {
            worker: RefCell::new(connect()),
            connect: Box::new(connect),
            on_stall: Rc::new(on_stall),
            interrupted_views: RefCell::default(),
        }
    }

    pub async fn ask<T>(&self, call: Call<T>) -> Result<T, EngineError> {
        call.answer(self.send(call.request()).await?)
    }

    /// As [`ask`](Self::ask), for a view. Panes ask for theirs again after a crash, so a view that
    /// keeps crashing the engine is refused instead of being sent for ever.
    pub async fn read<T>(&self, call: Call<T>) -> Result<T, EngineError> {
        call.answer(self.send_view(call.request()).await?)
    }

    /// Lets the views that [`read`](Self::read) refuses be tried again, as the account has changed.
    pub fn forget_interrupted_views(&self) {
        self.interrupted_views.take();
    }

    /// Waits for the engine to download. However long that takes, it is not a stall.
    pub async fn loaded(&self) -> Result<(), EngineError> {
        self.worker().ask(&Request::Overview).await.map(drop).map_err(|_| EngineError::Ended)
    }

    /// Ends the worker, which is the only way to interrupt a request.
    pub fn stop(&self) {
        self.worker().end(Ending::Stopped);
    }

    /// Why the worker has ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.worker().ending()
    }

    /// Sends later requests to a new worker.
    pub fn reconnect(&self) {
        self.worker.replace((self.connect)());
    }

    fn worker(&self) -> Rc<Worker> {
        self.worker.borrow().clone()
    }

    async fn send_view(&self, request: &Request) -> Result<Response, EngineError> {
        let endings = self.interrupted_views.borrow().iter().filter(|it| *it == request).count();
        if endings >= MAX_ENDINGS_PER_VIEW {
            return Err(EngineError::Refused("The engine cannot show this.".into()));
        }
        let response = self.send(request).await;
        if response.is_err() {
            self.interrupted_views.borrow_mut().push(request.clone());
        }
        response
    }

    /// It is not generic, so that the download holds one copy of it. It fails only with `Ended`.
    async fn send(&self, request: &Request) -> Result<Response, EngineError> {
        let worker = self.worker();
        let has_stalled = Rc::new(Cell::new(false));
        let timer = Interval::new(STALL_TIMEOUT, {
            let worker = worker.clone();
            let has_stalled = has_stalled.clone();
            let on_stall = self.on_stall.clone();
            move || {
                if !worker.is_queued() && !has_stalled.replace(true) {
                    on_stall(Stall::Began);
                }
            }
        });
        let response = worker.ask(request).await;
        drop(timer);
        if has_stalled.get() {
            (self.on_stall)(Stall::Ended);
        }
        response.map_err(|_| EngineError::Ended)
    }
}
