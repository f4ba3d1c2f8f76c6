//! Sequences, and the counters behind them and behind AUTOINCREMENT.
//!
//! Values have no gaps and come in order, which is one of the things that Snowflake may do.

use imbl::Vector;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_syntax::ast::Key;
use lagline_value::{Value, integer};

use crate::{
    account::Account,
    catalog::{Body, ObjectId},
    result::{Instant, Report, y_or_n},
    statement::{
        settings::{self, Setting},
        show::{Listed, with_bodies},
    },
};

#[derive(Debug, Clone)]
pub struct Sequence {
    pub counter: u64,
    pub ordered: bool,
}

impl Sequence {
    pub fn cloned(&self, counters: &mut Counters) -> Self {
        Self { counter: counters.copy(self.counter), ..*self }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Counter {
    pub start: i64,
    pub step: i64,
    /// Wider than its values, so that it can pass the last of them.
    next: i128,
}

/// Kept outside the catalog, because drawing a value changes no definition.
#[derive(Debug, Clone, Default)]
pub struct Counters(Vector<Counter>);

impl Counters {
    pub fn create(&mut self, start: i64, step: i64) -> u64 {
        self.add(Counter { start, step, next: start.into() })
    }

    pub fn copy(&mut self, id: u64) -> u64 {
        self.add(self.get(id))
    }

    fn add(&mut self, counter: Counter) -> u64 {
        self.0.push_back(counter);
        self.0.len() as u64 - 1
    }

    pub fn get(&self, id: u64) -> Counter {
        self.0.get(id as usize).copied().unwrap_or_default()
    }

    pub fn draw(&mut self, id: u64) -> Result<Value> {
        let counter =
            self.0.get_mut(id as usize).ok_or_else(|| Diagnostic::internal("no such counter"))?;
        let value = i64::try_from(counter.next).map_err(|_| {
            Diagnostic::rejected("The sequence has run past the range of a 64-bit integer.")
        })?;
        counter.next += i128::from(counter.step);
        Ok(integer(value))
    }
}

impl Account {
    pub fn define_sequence(&mut self, settings: &[Setting]) -> Result<Sequence> {
        let given = |key| settings::find(settings, key);
        let number = |key| given(key).and_then(Setting::integer).unwrap_or(1);
        let counter = self.counters.get_mut().create(number(Key::Start), number(Key::Increment));
        Ok(Sequence {
            counter,
            ordered: given(Key::Order).and_then(Setting::boolean).unwrap_or_default(),
        })
    }

    pub fn set_on_sequence(&mut self, id: ObjectId, settings: &[Setting]) -> Result<()> {
        let Body::Sequence(sequence) = &mut self.catalog.object_mut(id)?.body else {
            return Ok(());
        };
        for setting in settings {
            match (setting.key, self.counters.get_mut().0.get_mut(sequence.counter as usize)) {
                (Key::Increment, Some(counter)) => counter.step = setting.integer().unwrap_or(1),
                (Key::Order, _) => sequence.ordered = setting.boolean().unwrap_or_default(),
                _ => return Err(setting.misplaced()),
            }
        }
        Ok(())
    }
}

pub fn show(account: &Account, listed: &[Listed]) -> Rows {
    let sequences =
        with_bodies(listed, |body| if let Body::Sequence(s) = body { Some(s) } else { None });
    let counters = account.counters.borrow();
    Report::of(&sequences)
        .column("name", |(o, _)| &o.name)
        .column("database_name", |(o, _)| &o.path.database)
        .column("schema_name", |(o, _)| &o.path.schema)
        .column("next_value", |(_, s)| counters.get(s.counter).next)
        .column("interval", |(_, s)| counters.get(s.counter).step)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("owner", |(o, _)| &o.owner)
        .column("comment", |(o, _)| o.comment())
        .constant("owner_role_type", "ROLE")
        .column("ordered", |(_, s)| y_or_n(s.ordered))
        .finish()
}
