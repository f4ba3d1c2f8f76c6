//! What can be pointed at and selected in a lane: its marks, and its spells of lateness.

use lagline_display::format;
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::sawtooth::late_spells;
use lagline_views::{Chart, LaneMark, MarkKind, Millis, Teeth};
use yew::prelude::{Html, classes, html};

use super::drawing::Drawing;
use super::reading::{self, appearance};

/// Spells of lateness that are fewer pixels apart than this are one spot.
const LATE_GAP: f64 = 10.0;
/// The pixels that a count needs beside its shape.
const COUNT: f64 = 44.0;

#[derive(Clone, Copy)]
pub enum Spot<'a> {
    Mark(&'a LaneMark),
    Late(Teeth),
}

/// In order of time, as far as the playhead and beyond it.
pub fn spots<'a>(chart: &'a Chart, drawing: &Drawing) -> Vec<Spot<'a>> {
    let late = late_spells(chart, drawing.axis.at(LATE_GAP) - drawing.axis.from);
    let marks = chart.marks.iter().chain(&chart.writes).map(Spot::Mark);
    let mut spots: Vec<_> = marks.chain(late.into_iter().map(Spot::Late)).collect();
    spots.sort_by_key(Spot::from);
    spots
}

impl Spot<'_> {
    pub fn from(&self) -> Millis {
        match self {
            Self::Mark(mark) => mark.from,
            Self::Late(spell) => spell.from,
        }
    }

    /// Only one refresh on its own has one.
    pub fn data_timestamp(&self) -> Option<Millis> {
        match self {
            Self::Mark(mark) if mark.count == 1 => mark.data_timestamp,
            _ => None,
        }
    }

    /// What it is, and why.
    pub fn words(&self) -> (String, String) {
        match self {
            Self::Mark(mark) => (reading::mark_label(mark), reading::mark_reason(mark)),
            Self::Late(spell) => (reading::late_label(spell), "Select to see why.".into()),
        }
    }

    /// The lane hears its events, and knows it by `index`.
    pub fn draw(
        &self,
        index: usize,
        axis: &Axis,
        joined: Option<Millis>,
        open: Option<Millis>,
    ) -> Html {
        let (shape, to, face) = match self {
            Self::Mark(mark) => (appearance(mark.kind).0, mark.to, face(mark, axis)),
            Self::Late(spell) => ("overdue", spell.to, Html::default()),
        };
        let (left, right) = (axis.x_within(self.from()), axis.x_within(to));
        let is = |other: Option<Millis>| other.is_some() && other == self.data_timestamp();
        let class = classes!(
            shape,
            matches!(self, Self::Mark(_)).then_some("mark"),
            matches!(self, Self::Mark(mark) if mark.count > 1).then_some("several"),
            is(joined).then_some("joined"),
        );
        let (label, reason) = self.words();
        html! {
            <button
                key={format!("{shape} {}", self.from())}
                {class}
                style={format!("left:{left:.1}px;--length:{:.1}px", right - left)}
                tabindex="-1"
                data-spot={index.to_string()}
                aria-label={label}
                aria-description={reason}
                aria-current={is(open).then_some("true")}
            >
                { face }
            </button>
        }
    }
}

fn face(mark: &LaneMark, axis: &Axis) -> Html {
    let width = |to| axis.x_within(to) - axis.x_within(mark.from);
    let (queued, is_roomy) = (width(mark.from + mark.queued), width(mark.to) >= COUNT);
    let count = html! { <small aria-hidden="true">{ format::compact(mark.count) }</small> };
    match mark.count {
        1 if queued >= 2.0 => html! { <><b style={format!("width:{queued:.1}px")} /><i /></> },
        1 => html! { <i /> },
        _ if is_roomy => html! { <span><i />{ count }</span> },
        _ if matches!(mark.kind, MarkKind::NoData | MarkKind::Write) => html! { <i /> },
        _ => html! { <><i />{ count }</> },
    }
}
