//! One table's lane of the timeline: its lag against its target, its refreshes, and its writes.

use std::fmt::Write;

use lagline_views::{Lane, Millis, Node};
use yew::prelude::{Html, UseStateHandle, classes, html};

use crate::geometry::axis::Axis;
use crate::geometry::marks::{Mark, Shape, marks};
use crate::geometry::sawtooth::{ceiling, sawtooth};
use crate::session::Session;
use crate::state::{Action, RefreshKey};
use crate::{format, words};

/// Above the tallest tooth, and below the baseline, where the marks are.
const HEADROOM: f64 = 6.0;
const FOOTROOM: f64 = 15.0;

/// What all lanes are drawn against.
pub struct Scene {
    pub axis: Axis,
    /// The span that the lanes' histories cover.
    pub from: Millis,
    pub now: Millis,
    pub stepping: Option<RefreshKey>,
    /// The data timestamp under the pointer, which joins the refreshes that share it.
    pub hovered: UseStateHandle<Option<Millis>>,
}

/// `cut` says that the history lacks its oldest refreshes.
pub fn draw(
    node: &Node,
    history: &Lane,
    cut: bool,
    height: f64,
    scene: &Scene,
    session: &Session,
) -> Html {
    let Scene { axis, now, .. } = scene;
    let target = node.dynamic.as_ref().and_then(|dynamic| dynamic.effective_lag);
    let marks = marks(&history.refreshes, axis, *now);
    let mut writes = String::new();
    for &at in &history.commits {
        let _ = write!(writes, "M{:.1} {}v10", axis.x(at) + 1.0, height - 16.0);
    }
    html! {
        <>
            <div class="label" title={node.qualified_name.clone()}>
                <span>{ &node.name }</span>
                if let Some(target) = target {
                    <small>{ "target " }{ format::duration(target) }</small>
                }
            </div>
            <div class="plot">
                <svg width={axis.width.to_string()} height={height.to_string()} aria-hidden="true">
                    if node.dynamic.is_some() {
                        { teeth(node, history, cut, target, height, scene) }
                    }
                    <path
                        class="writes"
                        d={writes}
                    />
                </svg>
                if cut { <small class="cut">{ "Older refreshes are not drawn" }</small> }
                for (index, mark) in marks.iter().enumerate() {
                    { button(mark, index + 1 == marks.len(), scene, session) }
                }
            </div>
        </>
    }
}

fn teeth(
    node: &Node,
    history: &Lane,
    cut: bool,
    target: Option<Millis>,
    height: f64,
    scene: &Scene,
) -> Html {
    let mut corners = sawtooth(history, scene.from, scene.now);
    if cut {
        // The line would otherwise climb through all the refreshes that were left out.
        corners.drain(..corners.len().min(2));
    }
    let (base, top) = (height - FOOTROOM, ceiling(&corners, target) as f64);
    let y = |lag: Millis| base - lag as f64 / top * (base - HEADROOM);
    let mut line = String::new();
    for &(at, lag) in &corners {
        let _ = write!(line, "{:.1},{:.1} ", scene.axis.x(at), y(lag));
    }
    let x = |corner: Option<&(Millis, Millis)>| corner.map_or(0.0, |&(at, _)| scene.axis.x(at));
    let area = format!("{:.1},{base} {line}{:.1},{base}", x(corners.first()), x(corners.last()));
    let hatch = format!("hatch-{}", node.id);
    html! {
        <>
            <polygon class="area" points={area.clone()} />
            if let Some(target) = target {
                <pattern id={hatch.clone()} width="5" height="5" patternUnits="userSpaceOnUse">
                    <path class="hatch" d="M-1-1l7 7" />
                </pattern>
                // A nested viewport clips the hatching to what lies above the target.
                <svg height={format!("{:.1}", y(target))}>
                    <polygon points={area} fill={format!("url(#{hatch})")} />
                </svg>
                <path class="target" d={format!("M0 {:.1}H{}", y(target), scene.axis.width)} />
            }
            <polyline
                class="lag"
                points={line}
            />
        </>
    }
}

/// Only a lane's last mark is a stop for Tab. The arrow keys reach the rest.
fn button(mark: &Mark, is_last: bool, scene: &Scene, session: &Session) -> Html {
    let refresh = RefreshKey::from(mark.refresh);
    let mut label =
        format!("{}: {}", format::timestamp(refresh.data_timestamp), words::refresh(mark.refresh));
    if mark.merged > 1 {
        let _ = write!(label, " (one of {} refreshes here)", mark.merged);
    }
    let joined = *scene.hovered == Some(refresh.data_timestamp);
    let hover = |timestamp| {
        let hovered = scene.hovered.setter();
        move |_| hovered.set(timestamp)
    };
    html! {
        <button
            key={refresh.data_timestamp}
            class={classes!("mark", appearance(mark.shape).0, joined.then_some("joined"))}
            style={format!("left:{:.1}px;--length:{:.1}px", mark.x, mark.width)}
            tabindex={if is_last { "0" } else { "-1" }}
            aria-label={label.clone()}
            aria-current={(scene.stepping == Some(refresh)).then_some("true")}
            title={label}
            onpointerenter={hover(Some(refresh.data_timestamp))}
            onpointerleave={hover(None)}
            onclick={session.send(move || Action::StepThrough(refresh))}
        >
            <i />
            if mark.alike > 1 && mark.shape != Shape::NoData {
                <small aria-hidden="true">{ format::compact(mark.alike as u64) }</small>
            }
        </button>
    }
}

/// A shape's class and its name.
fn appearance(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::Incremental => ("solid", "incremental"),
        Shape::Full => ("striped", "full"),
        Shape::Reinitialize => ("outlined", "reinitialize"),
        Shape::NoData => ("ring", "no data"),
        Shape::Skipped => ("slash", "skipped"),
        Shape::Failed => ("cross", "failed"),
        Shape::Running => ("running", "running"),
    }
}

pub fn legend() -> Html {
    use Shape::{Failed, Full, Incremental, NoData, Reinitialize, Skipped};
    let shapes = [Incremental, Full, Reinitialize, NoData, Skipped, Failed].map(appearance);
    html! {
        <p class="legend">
            <span class="dashed"><i />{ "target lag" }</span>
            <span class="write"><i />{ "write" }</span>
            for (class, name) in shapes { <span {class}><i />{ name }</span> }
            <span class="note">
                { "Select a mark to step through its refresh. " }
                { words::MODEL }
            </span>
        </p>
    }
}
