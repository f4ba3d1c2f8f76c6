//! The last few teeth of one table's lag, for where there is no room for the timeline.

use lagline_display::format::MINUTE;
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::sawtooth::Scale;
use yew::prelude::{Html, component, html, use_node_ref};

use super::drawing::use_drawing;
use super::{extent, plot};
use crate::hooks::{use_now, use_session, use_size};

/// The span, in target lags.
const TEETH: i64 = 2;

/// Of the selected dynamic table, or else the newest.
#[component]
pub fn Sparkline() -> Html {
    let (state, now, frame) = (use_session().state(), use_now(), use_node_ref());
    let (width, height) = use_size(&frame);
    let tables = state.graph.nodes.iter().filter(|node| node.dynamic.is_some());
    let node = tables.max_by_key(|node| Some(node.id) == state.selected);
    let lag = node.and_then(|node| node.dynamic.as_ref()?.effective_lag).unwrap_or(MINUTE);
    let axis =
        Axis { from: now.saturating_sub(lag.saturating_mul(TEETH)).max(0), to: now + 1, width };
    let ids = node.iter().map(|node| node.id).collect();
    let drawing = use_drawing(ids, axis, extent(&state));
    let picture = drawing.as_ref().and_then(|drawing| {
        let chart = drawing.lanes.charts.first()?;
        Some(plot::sawtooth(
            chart,
            &drawing.axis,
            &Scale::of(chart, &drawing.axis, 2.0, height - 1.0),
        ))
    });
    html! {
        <span class="sparkline" ref={frame}>
            if let Some(node) = node {
                <svg role="img" aria-label={format!("Recent lag of {}", node.name)}>{ picture }</svg>
            }
        </span>
    }
}
