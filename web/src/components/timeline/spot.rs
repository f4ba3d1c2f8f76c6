//! What can be pointed at and selected in a lane: its marks, and its spells of lateness.

use lagline_display::format;
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::sawtooth::late_spells;
use lagline_views::{Chart, LaneMark, MarkKind, MarkPart, Millis, Teeth};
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
        let is = |other: Option<Millis>| other.is_some() && other == self.data_timestamp();
        let class = classes!(
            shape,
            matches!(self, Self::Mark(_)).then_some("mark"),
            matches!(self, Self::Mark(mark) if mark.count > 1).then_some("several"),
            matches!(self, Self::Mark(mark) if is_ruled(mark, axis)).then_some("ruled"),
            is(joined).then_some("joined"),
        );
        let (label, reason) = self.words();
        html! {
            <button
                key={format!("{shape} {}", self.from())}
                {class}
                style={place(self.from(), to, axis)}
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

/// The style of what runs from one time to another.
pub fn place(from: Millis, to: Millis, axis: &Axis) -> String {
    let (left, right) = (axis.x_within(from), axis.x_within(to));
    format!("left:{left:.1}px;--length:{:.1}px", right - left)
}

/// A long run of one kind, of which a rule and a count say all that there is to say.
fn is_ruled(mark: &LaneMark, axis: &Axis) -> bool {
    let is_roomy = axis.x_within(mark.to) - axis.x_within(mark.from) >= COUNT;
    mark.count > 1 && mark.hidden == 0 && is_roomy
}

/// All that a merged mark stands for, each in its own shape and at its own time.
pub fn parts(mark: &LaneMark, axis: &Axis) -> Html {
    let is_on_face = |part: &MarkPart| mark.count == 1 && part.kind == mark.kind;
    let parts = mark.parts.iter().filter(|part| !is_ruled(mark, axis) && !is_on_face(part));
    let draw = |&MarkPart { kind, from, to }| {
        let class = classes!("part", appearance(kind).0);
        html! { <span {class} style={place(from, to, axis)}><i /></span> }
    };
    parts.map(draw).collect()
}

fn face(mark: &LaneMark, axis: &Axis) -> Html {
    let queued = axis.x_within(mark.from + mark.queued) - axis.x_within(mark.from);
    let count = html! { <small aria-hidden="true">{ format::compact(mark.count) }</small> };
    let drawn = mark.parts.iter().filter(|part| part.kind == mark.kind).count() as u64;
    match mark.count {
        1 if queued >= 2.0 => html! { <><b style={format!("width:{queued:.1}px")} /><i /></> },
        1 => html! { <i /> },
        _ if is_ruled(mark, axis) => html! { <span><i />{ count }</span> },
        // A count is for work whose parts have run together.
        all if all == drawn => Html::default(),
        _ if matches!(mark.kind, MarkKind::NoData | MarkKind::Write) => Html::default(),
        _ => count,
    }
}
