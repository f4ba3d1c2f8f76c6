//! Shows the account as it was, and branches from there.
//!
//! Invariant: while the past is being viewed, `Engine::account` is that past, so whatever reads
//! needs to know nothing of it. The journal and the present stay whole until something changes.

use lagline_account::Account;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_inspect::overview;
use lagline_views::{Millis, NextEvent, Overview, Progress, Request, Response};

use super::Engine;
use crate::{
    checkpoints::slices,
    journal::Command,
    moment::{Moment, Place},
    replay::{self, Budget, Replay},
    within::Within,
};

#[derive(Debug)]
pub struct Viewing {
    present: Account,
    place: Place,
    /// Set if the account was forked in the middle of a statement, and so is only for looking at.
    within: Option<Within>,
}

impl Engine {
    /// Goes to the account as it was at `to`, which is the present if `to` is no earlier.
    pub(super) fn seek(&mut self, to: Millis, max_events: Option<u32>) -> Progress {
        self.stop();
        let arrived = to >= self.present().now() || self.view(to, max_events);
        let is_at_end = |viewing: &mut Viewing| {
            to >= viewing.present.now() || viewing.place.entry == self.journal.entries.len()
        };
        if let Some(Viewing { present, .. }) = self.viewing.take_if(is_at_end) {
            self.account = present;
        }
        // What is replayed has been handed out before.
        self.watched = self.watched.is_some().then(|| self.refresh_counts());
        Progress { now: self.account.now(), arrived }
    }

    fn view(&mut self, to: Millis, max_events: Option<u32>) -> bool {
        let to = to.max(self.checkpoints.earliest());
        let spanning = self.viewing.as_ref().and_then(|viewing| viewing.within.clone());
        let (arrived, mut moment, within) = match spanning.filter(|within| within.spans(to)) {
            Some(within) => (true, within.after.clone(), Some(within)),
            None => {
                let mut moment = self.nearest_before(to);
                let (entries, checkpoints) = (&self.journal.entries, &mut self.checkpoints);
                let divergences = &mut vec![];
                let mut replay =
                    Replay { entries, checkpoints, divergences, limit: None, overshot: None };
                let arrived = slices(max_events)
                    .any(|events| replay.play(&mut moment, to, Budget(Some(events))));
                let within = replay.overshot.map(|before| Within { before, after: moment.clone() });
                (arrived, moment, within.filter(|within| within.spans(to)))
            }
        };
        let within = within.and_then(|within| {
            let place = within.before.place.clone();
            let Command::Sql(text) = &self.journal.entries.get(place.entry)?.command else {
                return None;
            };
            moment = Moment { account: within.account_at(text, to)?, place };
            Some(within)
        });
        let left = std::mem::replace(&mut self.account, moment.account);
        let present = self.viewing.take().map_or(left, |viewing| viewing.present);
        self.viewing = Some(Viewing { present, place: moment.place, within });
        arrived
    }

    /// The latest moment from which a replay can reach `to`: a checkpoint, or the one being viewed.
    fn nearest_before(&self, to: Millis) -> Moment {
        let kept = self.checkpoints.latest_by(to);
        let viewed = self.viewing.as_ref().map(|viewing| match &viewing.within {
            Some(within) => within.after.clone(),
            None => Moment { account: self.account.clone(), place: viewing.place.clone() },
        });
        // A checkpoint gets operator state of its own, so the present's is still there on return.
        viewed
            .filter(|viewed| (kept.account.now()..=to).contains(&viewed.account.now()))
            .unwrap_or_else(|| Moment { account: kept.account.fork(), place: kept.place.clone() })
    }

    /// Makes the moment being viewed the present. Everything that changes the account begins so.
    pub(super) fn branch(&mut self) {
        self.stop();
        match self.viewing.take() {
            Some(Viewing { within: Some(Within { after, .. }), .. }) => {
                self.account = after.account;
                self.cut_journal(&after.place);
            }
            Some(Viewing { place, .. }) => self.cut_journal(&place),
            None => {}
        }
    }

    /// Ends the journal where the account is. An entry that is partway becomes a move of the clock.
    pub(super) fn cut_journal(&mut self, place: &Place) {
        self.journal.truncate(place.entry);
        self.checkpoints.cut(self.account.now(), place);
        self.moving_since = None;
        self.record_move(place.since, Place::before(self.journal.entries.len(), place.since));
    }

    pub(super) fn present(&self) -> &Account {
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
        let overview = overview(&self.account);
        let events = overview.next_event.into_iter().chain(self.next_recorded());
        Overview {
            present: self.viewing.as_ref().map(|viewing| viewing.present.now()),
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
        let Viewing { present, place, within } = self.viewing.as_ref()?;
        let (mut at, rest) = match (within, &place.wait) {
            (Some(Within { after, .. }), _) => (after.account.now(), after.place.entry),
            (_, Some(wait)) => (wait.until, place.entry + 1),
            _ => (self.account.now(), place.entry),
        };
        for entry in self.journal.entries.iter().skip(rest) {
            match &entry.command {
                Command::AdvanceTo(to) => at = at.max(*to),
                Command::AddFile { .. } => {}
                Command::Sql(text) => {
                    let label = format!("{}… runs", replay::first_words(text, 3));
                    return Some(NextEvent { at: at.saturating_add(1).min(present.now()), label });
                }
            }
        }
        Some(NextEvent { at: present.now(), label: "the present comes".into() })
    }
}
