//! Does what the visitor asks: calls the engine, the editor and storage, and tells the reducer.
//!
//! Invariant: commands that change the account take turns, and each ends with a checkpoint. So
//! when the worker crashes or is stopped, a new one that replays the checkpoint lacks only the
//! command that was in hand.

mod clock;
mod dbt;
mod downloads;
mod editing;
mod embedded;
mod files;
mod keeping;
mod lessons;
mod library;
mod progress;
mod rewind;
mod scripts;
mod sharing;
mod starting;
mod workspaces;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use gloo_timers::callback::Interval;
use lagline_views::{Request, Response};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use crate::browser::editor::{Editor, EditorEvent};
use crate::browser::host::Host;
use crate::browser::storage;
use crate::browser::worker::{Ending, Worker};
use crate::state::{Action, Activity, Banner, Sizes, State};
use keeping::Kept;
pub use lessons::lesson_record;
pub use rewind::Choice;

/// After this many milliseconds without an answer, the page offers to stop the engine.
const PATIENCE: u32 = 1500;

/// A cheap handle. The playground has one session, and so has each widget.
#[derive(Clone)]
pub struct Session(Rc<Shared>);

struct Shared {
    state: RefCell<Rc<State>>,
    render: Callback<()>,
    editor: Editor,
    /// The element around a widget.
    host: Option<Host>,
    worker: RefCell<Rc<Worker>>,
    /// Ends when the latest command does. Commands run in the order in which they were given.
    turn: Cell<Option<oneshot::Receiver<()>>>,
    kept: RefCell<Kept>,
    /// A loop is already moving the clock for Play.
    ticking: Cell<bool>,
    /// How many views have been asked for and not yet answered.
    views: Cell<u32>,
    /// The reads that were in hand each time a worker ended, since the last checkpoint.
    suspects: RefCell<Vec<Request>>,
}

/// Why a command did not finish.
enum Failure {
    Ended,
    /// The visitor called it off.
    Cancelled,
    Refused(String),
}

type Outcome<T = ()> = Result<T, Failure>;

/// Takes the payload of the response that a request is documented to give.
macro_rules! payload {
    ($response:expr, $pattern:pat => $payload:expr) => {
        match $response {
            $pattern => Ok($payload),
            _ => Err($crate::session::Failure::Refused("The engine answered out of turn.".into())),
        }
    };
}
use payload;

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Session {
    /// `render` hears of every new state.
    pub fn new(render: Callback<()>) -> Self {
        Self::within(None, render)
    }

    fn within(host: Option<Host>, render: Callback<()>) -> Self {
        Self(Rc::new_cyclic(|shared: &Weak<Shared>| {
            let sizes = Sizes::fitting(gloo_utils::document_element().client_height().into());
            let shared = shared.clone();
            let editor = Editor::new(move |event| {
                if let Some(shared) = shared.upgrade() {
                    Self(shared).hear(event);
                }
            });
            let worker =
                host.as_ref().map_or_else(Worker::spawn, |host| Worker::behind(host.connect()));
            Shared {
                state: RefCell::new(Rc::new(State {
                    theme: storage::theme(),
                    sizes,
                    ..State::default()
                })),
                render,
                editor,
                host,
                worker: RefCell::new(worker),
                turn: Cell::new(None),
                kept: RefCell::default(),
                ticking: Cell::new(false),
                views: Cell::new(0),
                suspects: RefCell::default(),
            }
        }))
    }

    pub fn state(&self) -> Rc<State> {
        self.0.state.borrow().clone()
    }

    pub fn editor(&self) -> &Editor {
        &self.0.editor
    }

    pub fn dispatch(&self, action: Action) {
        let state = Rc::new(State::clone(&self.state()).reduce(action));
        self.0.state.replace(state);
        self.0.render.emit(());
    }

    /// An event handler that calls the session.
    pub fn on<E>(&self, act: impl Fn(&Session) + 'static) -> Callback<E> {
        let session = self.clone();
        Callback::from(move |_| act(&session))
    }

    /// An event handler that goes straight to the reducer.
    pub fn send<E>(&self, action: impl Fn() -> Action + 'static) -> Callback<E> {
        self.on(move |session| session.dispatch(action()))
    }

    /// Asks for a view. It changes nothing, so it need not wait its turn.
    pub async fn read(&self, request: &Request) -> Result<Response, String> {
        // A recovery asks for every view again, so one that always crashes would do so for ever.
        if self.0.suspects.borrow().iter().filter(|suspect| *suspect == request).count() > 1 {
            return Err("The engine cannot show this.".into());
        }
        self.ask(request).await.map_err(|failure| match failure {
            Failure::Refused(message) => message,
            Failure::Cancelled => String::new(),
            Failure::Ended => {
                self.0.suspects.borrow_mut().push(request.clone());
                self.recover_soon();
                "The engine was restarted before it could answer.".into()
            }
        })
    }

    /// As [`read`](Self::read), for a pane that has nothing to draw until it is answered.
    pub fn view(&self, request: Request, show: Box<dyn FnOnce(Result<Response, String>)>) {
        let session = self.clone();
        self.0.views.update(|count| count + 1);
        spawn_local(async move {
            show(session.read(&request).await);
            session.0.views.update(|count| count - 1);
            // A widget is busy until the last has come.
            if session.is_embedded() && !session.awaits_views() {
                session.0.render.emit(());
            }
        });
    }

    pub fn awaits_views(&self) -> bool {
        self.0.views.get() > 0
    }

    /// Gives up on whatever the engine is doing.
    pub fn stop_engine(&self) {
        self.worker().end(Ending::Stopped);
    }

    fn hear(&self, event: EditorEvent) {
        match event {
            EditorEvent::Mounted => self.connect_editor(),
            EditorEvent::Edited if self.is_embedded() => self.report_edit(),
            EditorEvent::Edited => self.store_soon(),
            EditorEvent::Selected => self.dispatch(Action::SqlSelected(true)),
            EditorEvent::Deselected => self.dispatch(Action::SqlSelected(false)),
            EditorEvent::RunStatement => self.run_statement(),
            EditorEvent::RunAll => self.run_all(),
        }
    }

    fn tell(&self, sentence: String) {
        self.dispatch(Action::Tell(Banner::Done(sentence)));
    }

    pub fn trouble(&self, sentence: String) {
        self.dispatch(Action::Tell(Banner::Trouble(sentence)));
    }

    fn worker(&self) -> Rc<Worker> {
        self.0.worker.borrow().clone()
    }

    async fn ask(&self, request: &Request) -> Outcome<Response> {
        self.before_asking(request).await?;
        let stalled = Rc::new(Cell::new(false));
        let alarm = Interval::new(PATIENCE, {
            let (session, stalled) = (self.clone(), stalled.clone());
            move || {
                if !session.worker().is_queued() && !stalled.replace(true) {
                    session.dispatch(Action::Stalled);
                }
            }
        });
        let answer = self.worker().ask(request).await;
        drop(alarm);
        if stalled.get() {
            self.dispatch(Action::Unstalled);
        }
        match answer {
            Ok(Response::Failed(error)) => Err(Failure::Refused(error.message)),
            Ok(response) => Ok(response),
            Err(_) => Err(Failure::Ended),
        }
    }

    /// Waits for the engine to download, which is no reason to offer Stop.
    async fn engine_loaded(&self) -> Outcome {
        self.worker().ask(&Request::Overview).await.map(drop).map_err(|_| Failure::Ended)
    }

    async fn look(&self) -> Outcome {
        let overview = payload!(self.ask(&Request::Overview).await?, Response::Overview(o) => o)?;
        self.dispatch(Action::Received(overview));
        Ok(())
    }

    fn command(&self, work: impl AsyncFnOnce(&Session) -> Outcome + 'static) {
        let session = self.clone();
        self.queue(Box::pin(async move { work(&session).await }));
    }

    /// It is not generic, so that the download holds one copy of it rather than one a command.
    fn queue(&self, work: LocalBoxFuture<'static, Outcome>) {
        let session = self.clone();
        spawn_local(async move { session.take_turn(work).await });
    }

    /// An empty command, for the recovery that follows every command.
    fn recover_soon(&self) {
        self.command(async |_| Ok(()));
    }

    /// Waits for the earlier turns. This one lasts until it is dropped.
    async fn turn(&self) -> oneshot::Sender<()> {
        let (turn, ending) = oneshot::channel();
        if let Some(earlier) = self.0.turn.replace(Some(ending)) {
            _ = earlier.await;
        }
        turn
    }

    async fn take_turn(&self, work: LocalBoxFuture<'_, Outcome>) {
        let _turn = self.turn().await;
        if let Err(Failure::Refused(message)) = work.await {
            self.dispatch(Action::Pause);
            self.trouble(message);
        }
        if let Some(ending) = self.worker().ending() {
            match &self.0.host {
                Some(host) => self.reconnect(host, ending).await,
                None => self.recover(ending).await,
            }
        }
        if self.state().activity != Activity::Idle {
            self.dispatch(Action::Doing(Activity::Idle));
            self.store();
        }
        if let Some(host) = &self.0.host {
            host.settled(self.state().clock.playing);
        }
    }
}
