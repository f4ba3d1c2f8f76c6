//! An edge of the graph, with the changes that wait on it.

use std::fmt::Write;

use lagline_views::Edge;
use yew::prelude::{Html, Properties, classes, component, html, use_mut_ref};

use super::controls::changes;
use crate::format;
use crate::geometry::Point;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub edge: Edge,
    /// In pairs: see `Layout::edges`.
    pub points: Vec<Point>,
    pub downward: bool,
    /// It leads to the cause of an upstream failure.
    pub broken: bool,
    pub lively: bool,
}

#[component]
pub fn Connector(Props { edge, points, downward, broken, lively }: &Props) -> Html {
    let pending = edge.pending_added > 0 || edge.pending_removed > 0;
    // Each delivery mounts a new path, whose animation then plays once.
    let deliveries = use_mut_ref(|| (false, 0_u32));
    let (was_pending, count) = *deliveries.borrow();
    let count = count + u32::from(was_pending && !pending);
    deliveries.replace((pending, count));

    let [.., from, to] = points[..] else { return Html::default() };
    let d = curve(points, *downward);
    let head = if *downward { "m-4-7 4 7 4-7" } else { "m-7-4 7 4-7 4" };
    let middle = format!("left:{}px;top:{}px", (from.x + to.x) / 2.0, (from.y + to.y) / 2.0);
    let class = classes!(
        "edge",
        pending.then_some("pending"),
        broken.then_some("broken"),
        edge.boundary.then_some("boundary"),
        lively.then_some("lively"),
    );
    let waiting = format!(
        "Waiting to be read: {} added, {} removed",
        format::count(edge.pending_added, "row"),
        format::number(edge.pending_removed)
    );
    html! {
        <div {class}>
            <svg aria-hidden="true">
                <path class="line" d={d.clone()} />
                <path d={format!("M{} {}{head}", to.x, to.y)} />
                for delivery in (count > 0).then_some(count) {
                    <path key={delivery} class="delivery" pathLength="1" d={d.clone()} />
                }
            </svg>
            if pending {
                <span
                    class="badge"
                    style={middle}
                    role="img"
                    aria-label={waiting.clone()}
                    title={waiting}
                >
                    { changes(edge.pending_added, edge.pending_removed) }
                </span>
            } else if edge.boundary {
                <span class="badge muted" style={middle}>{ "boundary" }</span>
            }
        </div>
    }
}

/// Bends between layers, and runs straight through those that it skips.
fn curve(points: &[Point], downward: bool) -> String {
    let mut d = String::new();
    for &[from, to] in points.as_chunks().0 {
        let (x, y) = ((from.x + to.x) / 2.0, (from.y + to.y) / 2.0);
        let [a, b, c, e] = if downward { [from.x, y, to.x, y] } else { [x, from.y, x, to.y] };
        let start = if d.is_empty() { 'M' } else { 'L' };
        let _ = write!(d, "{start}{} {}C{a} {b} {c} {e} {} {}", from.x, from.y, to.x, to.y);
    }
    d
}
