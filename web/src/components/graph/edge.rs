//! An edge of the graph, with the changes that wait on it or cross it.

use std::fmt::Write;

use lagline_display::format;
use lagline_display::geometry::Point;
use lagline_display::geometry::camera::{Camera, Detail};
use lagline_display::geometry::dag::Flow;
use lagline_display::geometry::lineage::Kin;
use lagline_views::Edge;
use yew::prelude::{Html, Properties, classes, component, html, use_mut_ref};

use crate::components::controls::changes;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub edge: Edge,
    /// In pairs: see `Layout::edges`.
    pub points: Vec<Point>,
    pub flow: Flow,
    pub camera: Camera,
    pub kin: Kin,
    /// It leads to the cause of an upstream failure.
    pub broken: bool,
    pub lively: bool,
}

/// What an edge remembers from one drawing to the next.
#[derive(Default)]
struct Traffic {
    waiting: (u64, u64),
    /// Each delivery mounts a new element, whose animation then plays once.
    deliveries: u32,
    crossing: Option<(u64, u64)>,
}

impl Traffic {
    fn notice(&mut self, waiting: (u64, u64), lively: bool) {
        let read =
            (self.waiting.0.saturating_sub(waiting.0), self.waiting.1.saturating_sub(waiting.1));
        if read != (0, 0) {
            (self.deliveries, self.crossing) = (self.deliveries + 1, Some(read));
        }
        (self.waiting, self.crossing) = (waiting, self.crossing.filter(|_| lively));
    }
}

#[component]
pub fn Connector(Props { edge, points, flow, camera, kin, broken, lively }: &Props) -> Html {
    let waiting = (edge.pending_added, edge.pending_removed);
    let traffic = use_mut_ref(Traffic::default);
    let mut traffic = traffic.borrow_mut();
    traffic.notice(waiting, *lively);

    let points: Vec<_> =
        points.as_chunks().0.iter().flat_map(|&pair| camera.stroke(pair, *flow)).collect();
    let [.., from, to] = points[..] else { return Html::default() };
    let (d, middle) = (curve(&points, *flow), from.midway_to(to));
    let middle = format!("left:{:.1}px;top:{:.1}px", middle.x, middle.y);
    let (pending, has_room) = (waiting != (0, 0), camera.detail >= Detail::Brief);
    let class = classes!(
        "edge",
        (*kin != Kin::Unrelated).then_some("lit"),
        pending.then_some("pending"),
        broken.then_some("broken"),
        edge.boundary.then_some("boundary"),
    );
    let label = format!(
        "Waiting to be read: {} added, {} removed",
        format::count(edge.pending_added, "row"),
        format::number(edge.pending_removed)
    );
    html! {
        <div {class}>
            <svg aria-hidden="true">
                <path class="line" d={d.clone()} />
                if has_room { <path d={arrowhead(from, to, *flow, camera.detail)} /> }
            </svg>
            if pending && has_room {
                <span class="badge" style={middle} role="img" aria-label={label.clone()} title={label}>
                    { changes(waiting.0, waiting.1) }
                </span>
            } else if edge.boundary && has_room {
                <span class="badge muted" style={middle}>{ "boundary" }</span>
            }
            for (added, removed) in traffic.crossing.into_iter() {
                <span
                    key={traffic.deliveries}
                    class="badge delivery"
                    style={format!("offset-path:path('{d}')")}
                    aria-hidden="true"
                >
                    if has_room { { changes(added, removed) } }
                </span>
            }
        </div>
    }
}

/// Bends between layers, and runs straight through those that it skips.
fn curve(points: &[Point], flow: Flow) -> String {
    let mut d = String::new();
    for &[from, to] in points.as_chunks().0 {
        let along = flow.turn(from.midway_to(to)).x;
        let bend = |end: Point| flow.turn(Point { x: along, y: flow.turn(end).y });
        let start = if d.is_empty() { 'M' } else { 'L' };
        for (command, point) in [(start, from), ('C', bend(from)), (' ', bend(to)), (' ', to)] {
            let _ = write!(d, "{command}{:.1} {:.1}", point.x, point.y);
        }
    }
    d
}

fn arrowhead(from: Point, to: Point, flow: Flow, detail: Detail) -> String {
    let (length, half) = if detail == Detail::Card { (7.0, 4.0) } else { (4.0, 2.5) };
    let back = length * (flow.turn(from).x - flow.turn(to).x).signum();
    let [a, b] = [-half, half].map(|aside| flow.turn(Point { x: back, y: aside }));
    format!("M{0:.1} {1:.1}l{2} {3}M{0:.1} {1:.1}l{4} {5}", to.x, to.y, a.x, a.y, b.x, b.y)
}

#[cfg(test)]
mod tests {
    use super::Traffic;

    #[test]
    fn what_is_read_crosses_the_edge_only_while_the_clock_plays_slowly() {
        let mut traffic = Traffic::default();
        let steps =
            [((3, 1), true), ((1, 0), true), ((1, 0), false), ((1, 0), true), ((0, 0), false)];
        let crossing = steps.map(|(waiting, lively)| {
            traffic.notice(waiting, lively);
            traffic.crossing
        });
        assert_eq!(crossing, [None, Some((2, 1)), None, None, None]);
    }
}
