//! Finds the refreshes that share a data timestamp. A merged mark does not list those in it.

use lagline_views::{Millis, ObjectId, Refresh, Timeline};
use yew::prelude::{hook, use_effect_with, use_state_eq};

use crate::engine::calls;
use crate::hooks::use_session;

/// One table's refresh of the data timestamp that is pointed at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Joined {
    pub table_id: ObjectId,
    pub data_timestamp: Millis,
    /// When it began and ended.
    pub from: Millis,
    pub to: Millis,
}

/// Empty until the engine has answered.
#[hook]
pub fn use_joined(data_timestamp: Option<Millis>) -> Vec<Joined> {
    let (session, found) = (use_session(), use_state_eq(Vec::new));
    let setter = found.setter();
    use_effect_with(data_timestamp, move |&at| {
        if let Some(at) = at {
            let call = calls::timeline(at, at, 1).at_present();
            session.view(call, move |answer| setter.set(answer.map(refreshes).unwrap_or_default()));
        }
    });
    found.iter().copied().filter(|it| Some(it.data_timestamp) == data_timestamp).collect()
}

fn refreshes(timeline: Timeline) -> Vec<Joined> {
    let joined = |Refresh { table_id, data_timestamp, started, ended, .. }| {
        let from = started.unwrap_or(data_timestamp);
        Joined { table_id, data_timestamp, from, to: ended.unwrap_or(from) }
    };
    timeline.lanes.into_iter().flat_map(|lane| lane.refreshes).map(joined).collect()
}
