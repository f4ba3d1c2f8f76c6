//! One lane of the timeline: a table, a task or a warehouse.

use std::rc::Rc;

use lagline_display::geometry::Point;
use lagline_display::geometry::sawtooth::Scale;
use lagline_display::{format, words};
use lagline_views::{Chart, Millis, NodeKind};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::{Callback, FocusEvent, Html, MouseEvent, PointerEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_node_ref};

use super::drawing::Drawing;
use super::joined::Joined;
use super::spot::{self, Spot, spots};
use super::stack::{Row, Subject};
use super::{plot, reading};
use crate::components::controls::shown_as;
use crate::components::{lens, staleness};
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, RefreshKey};

/// Above the tallest tooth, and below the baseline, where the marks are.
const HEADROOM: f64 = 8.0;
const FOOTROOM: f64 = 16.0;

/// What the pointer or the focus is on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pointed {
    pub sentence: String,
    /// Where to rule a line across the lanes.
    pub at: Option<Millis>,
    /// The data timestamp whose refreshes light up.
    pub joined: Option<Millis>,
}

#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    pub row: Row,
    /// As much of its name as there is room for.
    pub name: String,
    pub drawing: Rc<Drawing>,
    pub selected: bool,
    /// One lane is a stop for Tab. The arrow keys reach the rest.
    pub is_tab_stop: bool,
    pub joined: Option<Joined>,
    /// The data timestamp of its refresh that is being stepped through.
    pub open: Option<Millis>,
    pub point: Callback<Option<Pointed>>,
    /// Hears of a mark that stands for several, from when to when.
    pub zoom_to: Callback<(Millis, Millis)>,
}

#[component]
pub fn Lane(props: &Props) -> Html {
    let Props { row: Row { subject, top, height, pinned }, drawing, .. } = props;
    let (session, plot) = (use_session(), use_node_ref());
    let shared = Rc::new(props.clone());
    let point = {
        let (props, plot) = (shared.clone(), plot.clone());
        move |event: PointerEvent| {
            let x = plot.cast::<Element>().map(|plot| lens::place(&event, &plot).x);
            props.point.emit(props.pointed(&event.target_unchecked_into(), x));
        }
    };
    let onfocusin = {
        let props = shared.clone();
        move |event: FocusEvent| {
            props.point.emit(props.pointed(&event.target_unchecked_into(), None))
        }
    };
    let onclick = move |event: MouseEvent| shared.select(&event.target_unchecked_into(), &session);
    let place = match pinned {
        Some(bottom) => format!("bottom:{bottom}px"),
        None => format!("top:{top}px"),
    };
    let class = classes!(
        "lane",
        props.selected.then_some("selected"),
        (*height < 40.0).then_some("thin"),
        pinned.map(|_| "pinned"),
    );
    let chart = drawing.chart(subject.id());
    html! {
        <div
            {class}
            style={format!("{place};height:{height}px")}
            onpointerdown={point.clone()}
            onpointermove={point}
            {onfocusin}
            {onclick}
        >
            <button
                class="label"
                tabindex={if props.is_tab_stop { "0" } else { "-1" }}
                aria-description={props.about()}
            >
                <span>{ shown_as(subject.name(), &props.name) }</span>
                { " " }
                { props.standing() }
            </button>
            <div class="plot" role="group" aria-label={subject.name().to_owned()} ref={plot}>
                if let Some(chart) = chart { { props.draw(chart) } }
            </div>
        </div>
    }
}

impl Props {
    fn chart(&self) -> Option<&Chart> {
        self.drawing.chart(self.row.subject.id())
    }

    fn draw(&self, chart: &Chart) -> Html {
        let (axis, height) = (&self.drawing.axis, self.row.height);
        let scale = Scale::of(chart, axis, HEADROOM, height - FOOTROOM);
        let spots = spots(chart, &self.drawing);
        let joined = self.joined.map(|it| it.data_timestamp);
        let has_own_mark = spots.iter().any(|spot| spot.data_timestamp() == joined);
        html! {
            <>
                <svg width={axis.width.to_string()} height={height.to_string()} aria-hidden="true">
                    if !chart.spells.is_empty() {
                        { plot::spells(&chart.spells, axis, height) }
                    } else if !chart.teeth.is_empty() || !chart.targets.is_empty() {
                        { plot::sawtooth(chart, axis, &scale) }
                    }
                </svg>
                { plot::captions(chart, axis, &scale) }
                if let Some(kept_from) = chart.kept_from {
                    <small class="forgotten" style={format!("width:{:.1}px", axis.x_within(kept_from))}>
                        { format!("Not kept before {}", format::timestamp(kept_from)) }
                    </small>
                }
                <div class="parts">
                    for mark in chart.marks.iter().chain(&chart.writes) { { spot::parts(mark, axis) } }
                </div>
                if let Some(Joined { from, to, .. }) = self.joined.filter(|_| !has_own_mark) {
                    <span class="part joined" style={spot::place(from, to, axis)} />
                }
                for (index, spot) in spots.iter().enumerate() {
                    { spot.draw(index, axis, joined, self.open) }
                }
            </>
        }
    }

    /// Under the name: a table's lag at the playhead, or a warehouse's credits.
    fn standing(&self) -> Html {
        let (text, is_late) = match &self.row.subject {
            Subject::Warehouse(..) => {
                (self.chart().and_then(|it| it.credits).map(format::credits), false)
            }
            Subject::Node(node) if node.kind == NodeKind::Task => (Some("task".into()), false),
            Subject::Node(node) => {
                let Some(dynamic) = &node.dynamic else { return Html::default() };
                let lag = dynamic.data_timestamp.map(|data| self.drawing.extent.now - data);
                let is_late = lag.zip(dynamic.effective_lag).is_some_and(|(lag, most)| lag > most);
                (lag.map(|lag| format!("{} behind", format::duration(lag))), is_late)
            }
        };
        html! { <small class={classes!(is_late.then_some("late"))}>{ text }</small> }
    }

    /// What the lane as a whole has to say.
    fn about(&self) -> String {
        let node = match &self.row.subject {
            Subject::Node(node) => node,
            Subject::Warehouse(_, name) => {
                let spells = self.chart().map_or(&[][..], |chart| &chart.spells);
                let credits =
                    format::credits(self.chart().and_then(|it| it.credits).unwrap_or(0.0));
                let (shares, model) = (reading::shares(spells), words::CREDITS_MODEL);
                return format!(
                    "In the time shown, {name} was {shares}. Its compute cost {credits}. {model}"
                );
            }
        };
        let lesson = match node.kind {
            NodeKind::DynamicTable => {
                "Its lag climbs as its rows age, and drops when a refresh ends. Refreshes are timed \
                 to keep the lag under the dashed target."
            }
            NodeKind::Task => "Each mark is a run of the task.",
            _ => "Each tick is a statement that changed its rows.",
        };
        format!("{}. {lesson}", node.qualified_name)
    }

    fn spot(&self, target: &Element) -> Option<Spot<'_>> {
        let index = target.closest("[data-spot]").ok()??.get_attribute("data-spot")?;
        spots(self.chart()?, &self.drawing).get(index.parse::<usize>().ok()?).copied()
    }

    /// `x` is where the pointer is along the axis, if it is the pointer that is on `target`.
    fn pointed(&self, target: &Element, x: Option<f64>) -> Option<Pointed> {
        let name = self.row.subject.name();
        if let Some(spot) = self.spot(target) {
            let ((label, reason), joined) = (spot.words(), spot.data_timestamp());
            return Some(Pointed {
                sentence: format!("{name}, {label}. {reason}"),
                at: joined,
                joined,
            });
        }
        let Some(at) = x.filter(|&x| x >= 0.0).map(|x| self.drawing.axis.at(x)) else {
            return Some(Pointed { sentence: self.about(), at: None, joined: None });
        };
        let sentence = match self.chart()?.kept_from.filter(|&kept_from| at < kept_from) {
            Some(kept_from) => {
                format!("The history of {name} is kept only from {}.", format::timestamp(kept_from))
            }
            None => reading::moment(name, self.chart()?, at)?,
        };
        Some(Pointed { sentence, at: Some(at), joined: None })
    }

    fn select(&self, target: &Element, session: &Session) {
        let Subject::Node(node) = &self.row.subject else { return };
        let extent = self.drawing.extent;
        match self.spot(target) {
            Some(spot) if spot.from() > extent.now => session.seek(spot.from()),
            Some(Spot::Mark(mark)) if mark.count > 1 => self.zoom_to.emit((mark.from, mark.to)),
            Some(Spot::Mark(mark)) => {
                if let Some(data_timestamp) = mark.data_timestamp {
                    session.dispatch(Action::StepThrough(RefreshKey {
                        table_id: node.id,
                        data_timestamp,
                    }));
                }
            }
            // Lag is at its worst just before the refresh that ends it.
            Some(Spot::Late(spell)) => {
                session.dispatch(staleness::ask(
                    node,
                    (spell.peak < extent.now).then_some(spell.peak - 1),
                ));
            }
            None if target.matches(".label, .label *") == Ok(true) => {
                session.dispatch(Action::Select(node.id))
            }
            None => {}
        }
    }
}

/// Where an arrow key takes the focus: along its lane, or to the nearest thing in the next lane.
pub fn neighbour(from: &Element, way: Point) -> Option<Element> {
    let buttons = |lane: &Element| {
        let list = lane.query_selector_all("button").ok()?;
        Some((0..list.length()).filter_map(move |n| list.get(n)?.dyn_into::<Element>().ok()))
    };
    let Some(lane) = from.closest(".lane").ok()? else {
        return from.closest(".timeline").ok()??.query_selector(".label[tabindex='0']").ok()?;
    };
    if way.y == 0.0 {
        let buttons: Vec<_> = buttons(&lane)?.collect();
        let index = buttons.iter().position(|button| button == from)?;
        // From the name, left goes round to the latest mark.
        return buttons
            .get(index.checked_add_signed(way.x as isize).unwrap_or(buttons.len() - 1))
            .cloned();
    }
    let next =
        if way.y < 0.0 { lane.previous_element_sibling() } else { lane.next_element_sibling() };
    let left = |element: &Element| element.get_bounding_client_rect().x();
    buttons(&next?)?.min_by_key(|button| (left(button) - left(from)).abs() as u32)
}
