//! Where workspaces are kept. It is the page's only way to storage, and a widget has none.
//!
//! Invariants: a workspace is written only under its lock, and only on top of the save that this
//! tab last saw. Work that storage refuses stays here, listed like any other, until the tab closes.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use futures::lock::Mutex;
use js_sys::{Date, Math};

use crate::browser::database::{self, Fault};
use crate::browser::lock::{self, Lock};
use crate::browser::storage::{self, Tab};
use crate::work::Work;
use crate::workspace::{Record, Standing, Workspace};

#[derive(Default)]
pub struct Shelf {
    /// `None` while one is being opened, when nothing may be written over it.
    open: RefCell<Option<Rc<Open>>>,
    /// Those that were left while storage would not take them.
    stranded: RefCell<BTreeMap<String, (Rc<Open>, Workspace)>>,
}

/// A workspace that this tab has in hand.
pub struct Open {
    pub record: RefCell<Record>,
    pub standing: Cell<Standing>,
    /// Why the last save failed, if it did.
    pub fault: Cell<Option<Fault>>,
    /// What there would be no loss in leaving unsaved: a link or an example as it opened.
    pub original: RefCell<Option<Work>>,
    lock: RefCell<Option<Lock>>,
    /// What should be stored. `None` once the workspace is deleted.
    latest: RefCell<Option<Work>>,
    stored: RefCell<Option<Workspace>>,
    /// The save in hand, which may or may not end before the page does.
    writing: RefCell<Option<Workspace>>,
    /// How many rescues have been written.
    rescues: Cell<u32>,
    turn: Mutex<()>,
}

impl Shelf {
    pub fn open(&self) -> Option<Rc<Open>> {
        self.open.borrow().clone()
    }

    pub fn hold(&self, open: Rc<Open>) {
        self.stranded.borrow_mut().remove(&open.id());
        self.open.replace(Some(open));
    }

    pub fn release(&self) -> Option<Rc<Open>> {
        self.open.take()
    }

    /// Saves a workspace that is not the open one. If that fails, it is stranded.
    pub async fn put_away(&self, open: Rc<Open>, work: Work) {
        let open = match open.save(work.clone()).await {
            Err(Fault::Overtaken) => open.copy(),
            _ => open,
        };
        if open.save(work.clone()).await.is_ok() {
            self.stranded.borrow_mut().remove(&open.id());
        } else {
            let workspace = open.holding(work);
            self.stranded.borrow_mut().insert(open.id(), (open, workspace));
        }
    }

    /// Tries again to save those that are stranded.
    pub async fn retry(&self) {
        let stranded: Vec<_> = self.stranded.borrow().values().cloned().collect();
        for (open, workspace) in stranded {
            if let Ok(work) = workspace.work() {
                self.put_away(open, work).await;
            }
        }
    }

    /// Latest first.
    pub async fn list(&self) -> Vec<Record> {
        let stored = database::list().await.unwrap_or_default().into_iter();
        let rescued = storage::rescues().into_iter().map(|change| change.record);
        let stranded = self.stranded.borrow();
        let all = stored.chain(rescued).chain(stranded.values().map(|(_, w)| w.record.clone()));
        let by_id: HashMap<_, _> = all.map(|record| (record.id.clone(), record)).collect();
        let mut records: Vec<_> = by_id.into_values().collect();
        records.sort_unstable_by(|a, b| (b.saved_at, &a.id).cmp(&(a.saved_at, &b.id)));
        records
    }

    /// Takes a workspace in hand, with its lock if that can be had. Otherwise says why not.
    pub async fn take(
        &self,
        id: &str,
        steal: bool,
        lost: impl FnOnce() + 'static,
    ) -> Result<(Rc<Open>, Work), String> {
        if let Some((open, workspace)) = self.stranded.borrow().get(id) {
            return Ok((open.clone(), workspace.work().map_err(|why| why.to_string())?));
        }
        let lock = lock::acquire(&lock_name(id), steal, lost).await;
        let read = database::read(id).await;
        let stored = read.clone().unwrap_or_default();
        let rescue = storage::rescues().into_iter().find(|change| change.record.id == id);
        let latest = rescue.and_then(|change| change.applied_to(stored.as_ref()));
        let latest = latest.or_else(|| stored.clone()).ok_or_else(|| match read {
            Ok(_) => "it is no longer in this browser".to_owned(),
            Err(fault) => fault.to_string(),
        })?;
        let work = latest.work().map_err(|why| why.to_string())?;
        let standing = if lock.is_some() { Standing::Saved } else { Standing::Elsewhere };
        let open = Open::with(latest.record, standing);
        open.lock.replace(lock);
        open.stored.replace(stored);
        Ok((open, work))
    }

    pub async fn delete(&self, open: &Open) -> Result<(), Fault> {
        let _turn = open.turn.lock().await;
        if open.stored.borrow().is_some() {
            database::delete(&open.id()).await?;
        }
        open.latest.take();
        open.stored.take();
        storage::forget_rescue(&open.id());
        self.stranded.borrow_mut().remove(&open.id());
        Ok(())
    }

    /// Writes down at once what has yet to be saved. False if closing the tab now would lose work.
    /// `is_linked` says that the link in the address bar holds all of `work`.
    pub fn rescue(&self, work: Work, is_linked: bool) -> bool {
        let stranded = self.stranded.borrow();
        let lost = stranded.values().filter(|(open, workspace)| !open.rescue(workspace)).count();
        self.open().is_none_or(|open| open.rescue_tab(work, is_linked)) && lost == 0
    }

    /// The name and work of the workspace that [`Self::trouble`] is about, unless that is the open one.
    pub fn troubled(&self) -> Option<(String, Work)> {
        if self.open().is_some_and(|open| open.fault.get().is_some()) {
            return None;
        }
        let stranded = self.stranded.borrow();
        let (open, workspace) = stranded.values().find(|(open, _)| open.fault.get().is_some())?;
        Some((open.name(), workspace.work().ok()?))
    }

    /// A sentence on the work that should be in storage and is not.
    pub fn trouble(&self) -> Option<String> {
        let stranded = self.stranded.borrow();
        let mut all =
            self.open().into_iter().chain(stranded.values().map(|(open, _)| open.clone()));
        all.find_map(|open| {
            let (fault, record) = (open.fault.get()?, open.record.borrow());
            Some(format!("“{}” is not being saved: {fault}.", record.name))
        })
    }
}

impl Open {
    /// A workspace that storage has yet to hear of.
    pub fn new(name: Option<&str>, standing: Standing) -> Rc<Self> {
        Self::with(Record::new(unique(), name), standing)
    }

    fn with(record: Record, standing: Standing) -> Rc<Self> {
        Rc::new(Self {
            record: RefCell::new(record),
            standing: Cell::new(standing),
            fault: Cell::new(None),
            original: RefCell::default(),
            lock: RefCell::default(),
            latest: RefCell::default(),
            stored: RefCell::default(),
            writing: RefCell::default(),
            rescues: Cell::new(0),
            turn: Mutex::new(()),
        })
    }

    pub fn copy(&self) -> Rc<Self> {
        self.offshoot("(copy)")
    }

    /// A new workspace that is named after this one.
    pub fn offshoot(&self, suffix: &str) -> Rc<Self> {
        let record = self.record.borrow();
        let offshoot = Self::new(Some(&format!("{} {suffix}", record.name)), Standing::Saved);
        offshoot.record.borrow_mut().tables = record.tables;
        offshoot
    }

    pub fn id(&self) -> String {
        self.record.borrow().id.clone()
    }

    pub fn name(&self) -> String {
        self.record.borrow().name.clone()
    }

    /// Takes the lock of a new workspace, which no other tab can know of yet.
    pub async fn lock(&self, lost: impl FnOnce() + 'static) {
        if self.lock.borrow().is_none() && self.standing.get() != Standing::Elsewhere {
            self.lock.replace(lock::acquire(&lock_name(&self.id()), false, lost).await);
        }
    }

    /// Gives way to another tab.
    pub fn yield_to_another(&self) {
        self.standing.set(Standing::Elsewhere);
        self.fault.set(None);
        self.lock.take();
        self.original.replace(self.stored.borrow().as_ref().and_then(|stored| stored.work().ok()));
    }

    pub fn has_changed(&self, work: &Work) -> bool {
        self.original.borrow().as_ref() != Some(work)
    }

    /// Writes what differs from the last save, if anything does. Saves that wait their turn all
    /// write the latest work, so their order does not matter.
    pub async fn save(&self, work: Work) -> Result<(), Fault> {
        self.latest.replace(Some(work));
        let _turn = self.turn.lock().await;
        let Some(work) = self.latest.borrow().clone() else { return Ok(()) };
        if self.standing.get() == Standing::Elsewhere {
            return Err(Fault::Overtaken);
        }
        let workspace = self.holding(work);
        if self.is_stored(&workspace) {
            self.fault.set(None);
            storage::forget_rescue(&self.id());
            return Ok(());
        }
        let change = workspace.change_from(&Vec::from_iter(self.stored.borrow().as_ref()));
        // A rescue that is written from here on is of later work, and must stay.
        let rescued = self.rescues.get();
        self.writing.replace(Some(workspace));
        let written = database::write(&change).await;
        let workspace = self.writing.take();
        self.fault.set(written.err());
        match written {
            Ok(()) => drop(self.stored.replace(workspace)),
            Err(Fault::Overtaken) => self.yield_to_another(),
            Err(_) => {}
        }
        if written.is_ok() && self.rescues.get() == rescued {
            storage::forget_rescue(&self.id());
        }
        written
    }

    fn holding(&self, work: Work) -> Workspace {
        let mut record = self.record.borrow().clone();
        (record.saved_at, record.stamp) = (Date::now() as i64, unique());
        Workspace::new(record, work)
    }

    fn is_stored(&self, workspace: &Workspace) -> bool {
        self.stored.borrow().as_ref().is_some_and(|stored| stored.holds_the_same_as(workspace))
    }

    fn rescue(&self, workspace: &Workspace) -> bool {
        let (stored, writing) = (self.stored.borrow(), self.writing.borrow());
        if writing.is_none() && self.is_stored(workspace) {
            storage::forget_rescue(&self.id());
            return true;
        }
        // Until a first save has ended, storage may hold nothing at all.
        let bases: Vec<_> = stored.iter().chain(stored.as_ref().and(writing.as_ref())).collect();
        self.rescues.update(|count| count + 1);
        storage::write_rescue(&workspace.change_from(&bases))
    }

    /// Sees to it that a reload of this tab opens `work`. False if closing it would lose that work.
    fn rescue_tab(&self, work: Work, is_linked: bool) -> bool {
        let (standing, has_changed) = (self.standing.get(), self.has_changed(&work));
        if standing == Standing::Saved || (standing == Standing::Elsewhere && !has_changed) {
            storage::write_tab(&Tab::Workspace(self.id()));
            return standing == Standing::Elsewhere || self.rescue(&self.holding(work));
        }
        let unsaved = standing != Standing::Untouched;
        let written =
            work.encode().is_ok_and(|encoded| storage::write_tab(&Tab::Work { encoded, unsaved }));
        // The tab's storage goes with the tab, and a page cannot tell a reload from a close.
        (written && is_linked) || !has_changed || !unsaved
    }
}

fn lock_name(id: &str) -> String {
    format!("lagline.workspace.{id}")
}

fn unique() -> String {
    format!("{:x}{:08x}", Date::now() as u64, (Math::random() * f64::from(u32::MAX)) as u32)
}
