//! One workspace that this tab has loaded or created: its lock, and its saves.
//!
//! Invariant: a workspace is written only under its lock, and only on top of the save that this
//! tab last saw. The second check protects pages served without HTTPS, which have no Web Locks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::lock::Mutex;
use js_sys::{Date, Math};

use super::format::work::Work;
use super::format::workspace::{Record, Workspace};
use super::storage::database::{self, StorageError};
use super::storage::pending;
use crate::browser::lock::{self, Lock};

/// Whether changes to a workspace are being saved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SaveState {
    /// An example or a blank page, which is saved once the visitor changes it.
    #[default]
    Untouched,
    Saved,
    /// In this tab only, until the visitor keeps it: a link, or the SQL of work that would not open.
    Unsaved,
    /// Another tab holds its lock, so this one does not save it.
    InOtherTab,
}

pub struct Handle {
    pub(super) record: RefCell<Record>,
    state: Cell<SaveState>,
    /// Why the last save failed, if it did.
    error: Cell<Option<StorageError>>,
    /// The link or example as it was opened. Work that still equals it need not be saved.
    original: RefCell<Option<Work>>,
    lock: RefCell<Option<Lock>>,
    /// The work that the next write stores. `None` once the workspace is deleted.
    latest: RefCell<Option<Work>>,
    /// What the database holds, as far as this tab knows.
    stored: RefCell<Option<Workspace>>,
    /// The write in progress, which may or may not end before the page closes.
    writing: RefCell<Option<Workspace>>,
    /// How many pending saves have been written.
    pending_saves: Cell<u32>,
    /// Lets one write or deletion run at a time.
    queue: Mutex<()>,
}

impl Handle {
    /// A workspace that is not stored yet.
    pub fn new(name: Option<&str>, state: SaveState) -> Rc<Self> {
        Self::with_record(Record::new(unique_id(), name), state)
    }

    /// `lock` is `None` if another tab holds it.
    pub(super) fn loaded(
        record: Record,
        stored: Option<Workspace>,
        lock: Option<Lock>,
    ) -> Rc<Self> {
        let state = if lock.is_some() { SaveState::Saved } else { SaveState::InOtherTab };
        let handle = Self::with_record(record, state);
        handle.lock.replace(lock);
        handle.stored.replace(stored);
        handle
    }

    fn with_record(record: Record, state: SaveState) -> Rc<Self> {
        Rc::new(Self {
            record: RefCell::new(record),
            state: Cell::new(state),
            error: Cell::new(None),
            original: RefCell::default(),
            lock: RefCell::default(),
            latest: RefCell::default(),
            stored: RefCell::default(),
            writing: RefCell::default(),
            pending_saves: Cell::new(0),
            queue: Mutex::new(()),
        })
    }

    pub fn copy(&self) -> Rc<Self> {
        self.copy_with_suffix("(copy)")
    }

    /// A new workspace, whose name is this one's followed by `suffix`.
    pub fn copy_with_suffix(&self, suffix: &str) -> Rc<Self> {
        let record = self.record.borrow();
        let copy = Self::new(Some(&format!("{} {suffix}", record.name)), SaveState::Saved);
        copy.record.borrow_mut().tables = record.tables;
        copy
    }

    pub fn id(&self) -> String {
        self.record.borrow().id.clone()
    }

    pub fn name(&self) -> String {
        self.record.borrow().name.clone()
    }

    pub fn state(&self) -> SaveState {
        self.state.get()
    }

    pub fn error(&self) -> Option<StorageError> {
        self.error.get()
    }

    pub fn is_being_saved(&self) -> bool {
        self.state() == SaveState::Saved && self.error().is_none()
    }

    pub fn is_in_bin(&self) -> bool {
        self.record.borrow().deleted_at.is_some()
    }

    pub(super) fn set_in_bin(&self, is_in_bin: bool) {
        self.record.borrow_mut().deleted_at = is_in_bin.then(|| Date::now() as i64);
        self.keep();
    }

    /// Has it saved from now on.
    pub fn keep(&self) {
        self.state.set(SaveState::Saved);
    }

    /// A workspace that the visitor has named is worth keeping, even if it is unchanged.
    pub fn rename(&self, name: &str) {
        self.record.borrow_mut().rename(name);
        self.keep();
    }

    /// With `None`, any work counts as changed.
    pub fn set_original(&self, work: Option<Work>) {
        self.original.replace(work);
    }

    pub(super) fn has_changed(&self, work: &Work) -> bool {
        self.original.borrow().as_ref() != Some(work)
    }

    /// Takes the lock of a new workspace, which no other tab can know of yet.
    pub async fn lock(&self, on_lost: impl FnOnce() + 'static) {
        if self.lock.borrow().is_none() && self.state() != SaveState::InOtherTab {
            self.lock.replace(lock::acquire(&lock_name(&self.id()), false, on_lost).await);
        }
    }

    /// Stops saving, because another tab has taken the workspace over.
    pub fn yield_to_other_tab(&self) {
        self.state.set(SaveState::InOtherTab);
        self.error.set(None);
        self.lock.take();
        self.set_original(self.stored.borrow().as_ref().and_then(|stored| stored.work().ok()));
    }

    /// Writes what differs from the last save, if anything does. Queued saves all write the latest
    /// work, so their order does not matter.
    pub(super) async fn save(&self, work: Work) -> Result<(), StorageError> {
        self.latest.replace(Some(work));
        let _turn = self.queue.lock().await;
        let Some(work) = self.latest.borrow().clone() else { return Ok(()) };
        if self.state() == SaveState::InOtherTab {
            return Err(StorageError::Conflict);
        }
        let workspace = self.snapshot(work);
        if self.is_stored(&workspace) {
            self.error.set(None);
            pending::remove(&self.id());
            return Ok(());
        }
        let change = workspace.change_from(&Vec::from_iter(self.stored.borrow().as_ref()));
        // A pending save that is written during this write holds later work, and must stay.
        let pending_before = self.pending_saves.get();
        self.writing.replace(Some(workspace));
        let written = database::write(&change).await;
        let workspace = self.writing.take();
        self.error.set(written.err());
        match written {
            Ok(()) => drop(self.stored.replace(workspace)),
            Err(StorageError::Conflict) => self.yield_to_other_tab(),
            Err(_) => {}
        }
        if written.is_ok() && self.pending_saves.get() == pending_before {
            pending::remove(&self.id());
        }
        written
    }

    /// Writes what the database may lack as a pending save, without waiting. False if that fails.
    pub(super) fn save_pending(&self, workspace: &Workspace) -> bool {
        let stored = self.stored.borrow();
        let writing = self.writing.borrow();
        if writing.is_none() && self.is_stored(workspace) {
            pending::remove(&self.id());
            return true;
        }
        // Until a first save has ended, the database may hold nothing at all.
        let bases: Vec<_> = stored.iter().chain(stored.as_ref().and(writing.as_ref())).collect();
        self.pending_saves.update(|count| count + 1);
        pending::write(&workspace.change_from(&bases))
    }

    pub(super) async fn delete(&self) -> Result<(), StorageError> {
        let _turn = self.queue.lock().await;
        if self.stored.borrow().is_some() {
            database::delete(&self.id()).await?;
        }
        self.latest.take();
        self.stored.take();
        pending::remove(&self.id());
        Ok(())
    }

    /// The workspace as it would be stored now, holding `work`.
    pub(super) fn snapshot(&self, work: Work) -> Workspace {
        let mut record = self.record.borrow().clone();
        record.saved_at = Date::now() as i64;
        record.stamp = unique_id();
        Workspace::new(record, work)
    }

    fn is_stored(&self, workspace: &Workspace) -> bool {
        self.stored.borrow().as_ref().is_some_and(|stored| stored.has_same_content(workspace))
    }
}

pub(super) fn lock_name(id: &str) -> String {
    format!("lagline.workspace.{id}")
}

fn unique_id() -> String {
    format!("{:x}{:08x}", Date::now() as u64, (Math::random() * f64::from(u32::MAX)) as u32)
}
