//! Line drawings on a 16 px square, in the colour of the text around them.

use lagline_views::{NodeState, RefreshState};
use yew::prelude::{Html, html};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Arc,
    Back,
    BrokenLink,
    Chevron,
    Contrast,
    Cross,
    DashedRing,
    Expand,
    Fold,
    Forward,
    Hourglass,
    Keyboard,
    Lines,
    Lock,
    Next,
    Nodes,
    Pause,
    Play,
    Sawtooth,
    Shrink,
    Slash,
    Tick,
    Triangle,
    Unfold,
}

impl Icon {
    pub fn draw(self) -> Html {
        let d = match self {
            Self::Arc => "M13.5 8A5.5 5.5 0 1 1 11.9 4.1M12.5 1.5v3h-3",
            Self::Back => "M10 3 5 8l5 5",
            Self::BrokenLink => "M1 8h4m6 0h4M7.5 4l-2 8m5-8-2 8",
            Self::Chevron => "m4 6 4 4 4-4",
            Self::Contrast => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12m1.5-11.5v11M11 3v10m1.5-8.5v7",
            Self::Cross => "m4 4 8 8m0-8-8 8",
            Self::DashedRing => "M6.5 2.7h3M13.3 6.5v3M9.5 13.3h-3M2.7 9.5v-3",
            Self::Expand => "M9.5 2.5h4v4m0-4-4 4m-3 7h-4v-4m0 4 4-4",
            Self::Fold => "m5 2 3 3 3-3M5 14l3-3 3 3M2.5 8h11",
            Self::Forward => "m6 3 5 5-5 5",
            Self::Hourglass => "M4 2h8v2L4 12v2h8v-2L4 4z",
            Self::Keyboard => "M1 3.5h14v9H1zM4.5 6.5h0m3.5 0h0m3.5 0h0M5.5 9.5h5",
            Self::Lines => "M2.5 4h11m-11 4h11m-11 4h11",
            Self::Lock => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
            Self::Next => "M3.5 3.5v9L10 8zM13 3.5v9",
            Self::Nodes => {
                "M1.5 6.5h3v3h-3zM11.5 2h3v3h-3zM11.5 11h3v3h-3zM4.5 8l7-4.5M4.5 8l7 4.5"
            }
            Self::Pause => "M5.5 3.5v9m5-9v9",
            Self::Play => "M4.5 3v10L13 8z",
            Self::Sawtooth => "m1 12 6.5-8v8L14 4v8",
            Self::Shrink => "M13.5 6.5h-4v-4m0 4L14 2M2.5 9.5h4v4m0-4L2 14",
            Self::Slash => "m5 13 6-10",
            Self::Tick => "m3 8.5 3.5 3.5L13 4.5",
            Self::Triangle => "M8 2.5 14 13H2z",
            Self::Unfold => "m5 4.5 3-3 3 3m-6 7 3 3 3-3M2.5 8h11",
        };
        html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path {d} /></svg> }
    }
}

/// A state's shape, and the class that gives it its colour.
pub fn of_node(state: NodeState) -> (Icon, &'static str) {
    match state {
        NodeState::Initializing => (Icon::DashedRing, "muted"),
        NodeState::Fresh => (Icon::Tick, "ink"),
        NodeState::Queued => (Icon::Hourglass, "accent"),
        NodeState::Refreshing => (Icon::Arc, "accent"),
        NodeState::OverTarget => (Icon::Triangle, "late"),
        NodeState::Failed => (Icon::Cross, "remove"),
        NodeState::UpstreamFailed => (Icon::BrokenLink, "late"),
        NodeState::Suspended => (Icon::Pause, "muted"),
        NodeState::Unscheduled => (Icon::Slash, "muted"),
    }
}

pub fn of_refresh(state: RefreshState) -> (Icon, &'static str) {
    match state {
        RefreshState::Scheduled => of_node(NodeState::Queued),
        RefreshState::Executing => of_node(NodeState::Refreshing),
        RefreshState::Succeeded => of_node(NodeState::Fresh),
        RefreshState::Failed => of_node(NodeState::Failed),
        RefreshState::UpstreamFailed => of_node(NodeState::UpstreamFailed),
        RefreshState::Cancelled | RefreshState::Skipped => (Icon::Slash, "muted"),
    }
}
