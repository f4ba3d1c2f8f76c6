//! Runs the visitor's commands, one at a time. A command uses the engine, the editor and saved
//! work, and tells the reducer what came of it.
//!
//! Invariant: commands that change the account take turns, and each ends with a checkpoint. So
//! when the worker crashes or is stopped, a new one that opens the checkpoint lacks only the
//! command that was running.

mod clock;
mod dbt;
mod downloads;
mod editing;
mod embedded;
mod files;
mod lessons;
mod manual;
mod pasting;
mod progress;
mod replacing;
mod rewind;
mod saving;
mod scripts;
mod variables;
mod workspaces;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use gloo_timers::callback::Timeout;
pub use rewind::Choice;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use crate::browser::editor::{Editor, EditorEvent};
use crate::browser::host::Host;
use crate::browser::worker::Worker;
use crate::engine::{Call, Engine, EngineError, Stall, calls};
use crate::saved::{Autosave, Draft};
use crate::state::{Action, Activity, Banner, State};
use crate::theme::Theme;

/// A cheap handle. The playground has one session, and so has each widget.
#[derive(Clone)]
pub struct Session(Rc<Shared>);

struct Shared {
    state: RefCell<Rc<State>>,
    render: Callback<()>,
    editor: Editor,
    /// The element around a widget.
    host: Option<Host>,
    /// The address of the manual's folder, if it is known.
    manual: RefCell<Option<String>>,
    engine: Engine,
    /// Ends when the latest command does. Commands run in the order in which they were given.
    turn: Cell<Option<oneshot::Receiver<()>>>,
    draft: RefCell<Draft>,
    /// `None` in a widget, which touches neither storage nor the address bar.
    autosave: Option<Autosave>,
    /// Saves the text once typing pauses.
    typing_timer: Cell<Option<Timeout>>,
    /// What the Undo button does.
    undo: Cell<Option<Undo>>,
    /// Takes the visitor's answer, while a change to the past waits for it.
    branch_choice: Cell<Option<oneshot::Sender<Choice>>>,
    /// A loop is already moving the clock for Play.
    ticking: Cell<bool>,
    /// How many views have been asked for and not yet answered.
    views: Cell<u32>,
    /// The page shows an account that the engine does not have yet.
    shows_picture: Cell<bool>,
}

type Undo = Box<dyn FnOnce(&Session)>;

/// Why a command did not finish.
enum Failure {
    /// The worker crashed or was stopped.
    Ended,
    /// The visitor called it off.
    Cancelled,
    Refused(String),
}

type CommandResult<T = ()> = Result<T, Failure>;

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Ended => Self::Ended,
            EngineError::Refused(message) => Self::Refused(message),
        }
    }
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Session {
    /// `render` hears of every new state.
    pub fn new(render: Callback<()>) -> Self {
        let session = Self::within(None, render);
        session.set_manual(Some("manual/"));
        session
    }

    fn within(host: Option<Host>, render: Callback<()>) -> Self {
        Self(Rc::new_cyclic(|shared: &Weak<Shared>| {
            let editor = Editor::new(listener(shared, Self::on_editor_event));
            let on_stall = listener(shared, Self::on_stall);
            let engine = match host.clone() {
                Some(host) => Engine::new(move || Worker::behind(host.connect()), on_stall),
                None => Engine::new(Worker::spawn, on_stall),
            };
            let autosave = host.is_none().then(Autosave::default);
            Shared {
                state: RefCell::new(Rc::new(State { theme: Theme::load(), ..State::default() })),
                render,
                editor,
                host,
                manual: RefCell::default(),
                engine,
                turn: Cell::new(None),
                draft: RefCell::default(),
                autosave,
                typing_timer: Cell::new(None),
                undo: Cell::new(None),
                branch_choice: Cell::new(None),
                ticking: Cell::new(false),
                views: Cell::new(0),
                shows_picture: Cell::new(false),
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

    /// Asks for a view. It changes nothing, so it waits for no command but a first visit's.
    pub async fn read<T>(&self, call: Call<T>) -> Result<T, String> {
        if self.0.shows_picture.get() {
            drop(self.turn().await);
        }
        self.engine().read(call).await.map_err(|error| {
            if error == EngineError::Ended {
                self.recover_soon();
            }
            error.to_string()
        })
    }

    /// As [`read`](Self::read), for a pane that has nothing to draw until it is answered.
    pub fn view<T: 'static>(&self, call: Call<T>, show: impl FnOnce(Result<T, String>) + 'static) {
        let session = self.clone();
        self.0.views.update(|count| count + 1);
        spawn_local(async move {
            show(session.read(call).await);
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
        self.engine().stop();
    }

    fn on_stall(&self, stall: Stall) {
        self.dispatch(match stall {
            Stall::Began => Action::Stalled,
            Stall::Ended => Action::Unstalled,
        });
    }

    fn on_editor_event(&self, event: EditorEvent) {
        match event {
            EditorEvent::Mounted => self.connect_editor(),
            EditorEvent::Edited if self.is_embedded() => self.report_edit(),
            EditorEvent::Edited => {
                self.withdraw_offer();
                self.save_after_typing();
            }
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

    fn engine(&self) -> &Engine {
        &self.0.engine
    }

    fn autosave(&self) -> Option<&Autosave> {
        self.0.autosave.as_ref()
    }

    /// Fetches the clock and the graph, and draws them.
    async fn show_overview(&self) -> CommandResult {
        let overview = self.engine().ask(calls::overview()).await?;
        self.dispatch(Action::Received(overview));
        let was_behind = self.state().run.as_ref().is_some_and(|run| run.left_changes_behind());
        if was_behind && self.engine().ask(calls::left_behind()).await?.is_none() {
            self.dispatch(Action::CaughtUp);
        }
        Ok(())
    }

    fn command(&self, work: impl AsyncFnOnce(&Session) -> CommandResult + 'static) {
        let session = self.clone();
        self.queue(Box::pin(async move { work(&session).await }));
    }

    /// It is not generic, so that the download holds one copy of it rather than one a command.
    fn queue(&self, work: LocalBoxFuture<'static, CommandResult>) {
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

    async fn take_turn(&self, work: LocalBoxFuture<'_, CommandResult>) {
        let _turn = self.turn().await;
        if let Err(Failure::Refused(message)) = work.await {
            self.dispatch(Action::Pause);
            self.trouble(message);
        }
        if let Some(ending) = self.engine().ending() {
            match self.is_embedded() {
                true => self.reconnect(ending).await,
                false => self.recover(ending).await,
            }
        }
        if self.state().activity != Activity::Idle {
            self.dispatch(Action::Doing(Activity::Idle));
            self.save_in_background();
        }
        if let Some(host) = &self.0.host {
            host.settled(self.state().clock.playing);
        }
    }
}

/// Passes events to the session, without keeping it alive.
fn listener<E>(shared: &Weak<Shared>, handle: fn(&Session, E)) -> impl Fn(E) + use<E> {
    let shared = shared.clone();
    move |event| {
        if let Some(shared) = shared.upgrade() {
            handle(&Session(shared), event);
        }
    }
}
