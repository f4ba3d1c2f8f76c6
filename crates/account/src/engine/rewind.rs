//! Shows the account as it was, and branches from there.
//!
//! Invariant: while the past is being viewed, `Engine::account` is that past, so whatever reads
//! needs to know nothing of it. The journal and the present stay whole until something changes.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_views::{NextEvent, Overview, Progress, Request, Response};

use super::{
    Engine,
    journal::Command,
    replay::{self, Budget, Moment, Place, Replay},
};
use crate::{account::Account, clock::Millis, page};

#[derive(Debug)]
pub struct Viewing {
    present: Account,
    place: Place,
}

impl Engine {
    /// Goes to the account as it was at `to`, which is the present if `to` is no earlier.
    pub(super) fn seek(&mut self, to: Millis, max_events: Option<u32>) -> Progress {
        self.stop();
        let arrived = to >= self.present().now || self.view(to, Budget(max_events));
        let is_at_end = |viewing: &mut Viewing| {
            to >= viewing.present.now || viewing.place.entry == self.journal.entries.len()
        };
        if let Some(Viewing { present, .. }) = self.viewing.take_if(is_at_end) {
            self.account = present;
        }
        // What is replayed has been handed out before.
        self.watched = self.watched.is_some().then(|| self.refresh_counts());
        Progress { now: self.account.now, arrived }
    }

    fn view(&mut self, to: Millis, budget: Budget) -> bool {
        let to = to.max(self.account.start);
        let nearest = self.checkpoints.latest_by(to);
        let mut moment = match &self.viewing {
            Some(Viewing { place, .. })
                if (nearest.account.now..=to).contains(&self.account.now) =>
            {
                Moment { account: self.account.clone(), place: place.clone() }
            }
            // Operator state of its own, so that the present's is still there on return.
            _ => Moment { account: nearest.account.fork(), place: nearest.place.clone() },
        };
        let (entries, checkpoints) = (&self.journal.entries, &mut self.checkpoints);
        let mut replay = Replay { entries, checkpoints, divergences: &mut vec![] };
        let arrived = replay.play(&mut moment, to, budget);
        let left = std::mem::replace(&mut self.account, moment.account);
        let present = self.viewing.take().map_or(left, |viewing| viewing.present);
        self.viewing = Some(Viewing { present, place: moment.place });
        arrived
    }

    /// Makes the moment being viewed the present. Everything that changes the account begins so.
    pub(super) fn branch(&mut self) {
        self.stop();
        if let Some(Viewing { place, .. }) = self.viewing.take() {
            self.cut_journal(&place);
        }
    }

    /// Ends the journal where the account is. An entry that is partway becomes a move of the clock.
    pub(super) fn cut_journal(&mut self, place: &Place) {
        self.journal.truncate(place.entry);
        self.checkpoints.cut(self.account.now, place);
        self.moving_since = None;
        self.record_move(place.since);
    }

    fn present(&self) -> &Account {
        self.viewing.as_ref().map_or(&self.account, |viewing| &viewing.present)
    }

    /// Answers a request for a view as of the present, whatever moment is being viewed.
    pub(super) fn at_present(&self, request: Request) -> Result<Response> {
        match request {
            Request::AtPresent(_) => Err(Diagnostic::rejected("at_present cannot be nested.")),
            request => Self::on(self.present().fork()).answer(request),
        }
    }

    pub(super) fn overview(&self) -> Overview {
        let overview = page::overview(&self.account);
        let events = overview.next_event.into_iter().chain(self.next_recorded());
        Overview {
            present: self.viewing.as_ref().map(|viewing| viewing.present.now),
            next_event: events.min_by_key(|event| event.at),
            ..overview
        }
    }

    pub(super) fn next_event(&self) -> Option<Millis> {
        let recorded = self.next_recorded().map(|event| event.at);
        self.account.next_event().into_iter().chain(recorded).min()
    }

    /// In the past, the next statement is an event too, as is reaching the present.
    fn next_recorded(&self) -> Option<NextEvent> {
        let Viewing { present, place } = self.viewing.as_ref()?;
        let (mut at, rest) = match &place.wait {
            Some(wait) => (wait.until, place.entry + 1),
            None => (self.account.now, place.entry),
        };
        for entry in self.journal.entries.iter().skip(rest) {
            match &entry.command {
                Command::AdvanceTo(to) => at = at.max(*to),
                Command::AddFile { .. } => {}
                Command::Sql(text) => {
                    let label = format!("{}… runs", replay::first_words(text, 3));
                    return Some(NextEvent { at: at.saturating_add(1).min(present.now), label });
                }
            }
        }
        Some(NextEvent { at: present.now, label: "the present comes".into() })
    }
}
