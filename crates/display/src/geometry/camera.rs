//! How large the graph is drawn, and how much of each node there is then room for.
//!
//! Text is never shrunk until it cannot be read. Zooming out, cards give way to two lines, to one
//! and to dots. The layers stop closing up once they all fit, and a node that needs the room for its
//! name grows into the space between them.

use super::Point;
use super::dag::{Flow, GAP, Layout, NODE_HEIGHT, NODE_WIDTH};

const SMALLEST_CARD: f64 = 0.75;
const CLOSEST: f64 = 1.5;
/// What is always left between two layers for the edges, in pixels, as are the sizes below.
const LEAST_SPACE: f64 = 16.0;
const BRIEF_HEIGHT: f64 = 30.0;
/// What a finger needs.
const TOUCH_HEIGHT: f64 = 44.0;
/// A longer name is shortened rather than given room.
const WIDEST_NAME: f64 = 116.0;
/// On a single line, what the state and the lag take, and what FULL does.
const STATE_AND_LAG: f64 = 48.0;
const FULL_TAG: f64 = 30.0;
/// What a card has for its name, in ems of its larger and bolder type.
const CARD_NAME: f64 = 11.7;
const PADDING: f64 = 10.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// No name. Its state, lag and mode are drawn, and written if they fit.
    Dot,
    /// Its state, name, mode and lag, on one line.
    Line,
    /// The same, with a line for the name alone.
    Brief,
    Card,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// Pixels for each of the layout's, each way.
    pub scale: Point,
    /// Of a node, in pixels.
    pub size: Point,
    pub detail: Detail,
}

impl Camera {
    pub fn project(&self, at: Point) -> Point {
        let overhang = self.overhang();
        Point { x: at.x * self.scale.x + overhang.x, y: at.y * self.scale.y + overhang.y }
    }

    pub fn unproject(&self, at: Point) -> Point {
        let overhang = self.overhang();
        Point { x: (at.x - overhang.x) / self.scale.x, y: (at.y - overhang.y) / self.scale.y }
    }

    /// How far a node reaches past its place in the layout, on each side.
    pub fn overhang(&self) -> Point {
        Point {
            x: (self.size.x - NODE_WIDTH * self.scale.x) / 2.0,
            y: (self.size.y - NODE_HEIGHT * self.scale.y) / 2.0,
        }
    }

    /// The size of the whole drawing.
    pub fn extent(&self, layout: &Layout) -> Point {
        let corner = self.project(Point { x: layout.width, y: layout.height });
        Point { x: corner.x + self.overhang().x, y: corner.y + self.overhang().y }
    }

    /// The part of an edge between two layers, from the side of one node to that of the next.
    pub fn stroke(&self, [from, to]: [Point; 2], flow: Flow) -> [Point; 2] {
        let way = (flow.turn(to).x - flow.turn(from).x).signum();
        let by = flow.turn(Point { x: flow.turn(self.overhang()).x * way, y: 0.0 });
        let (from, to) = (self.project(from), self.project(to));
        [Point { x: from.x + by.x, y: from.y + by.y }, Point { x: to.x - by.x, y: to.y - by.y }]
    }

    /// What a node has for its name, in ems.
    pub fn room_for_name(&self, is_dynamic: bool, is_full: bool) -> f64 {
        let beside = match (self.detail, is_dynamic, is_full) {
            (Detail::Card, ..) => return CARD_NAME,
            (Detail::Line, true, true) => STATE_AND_LAG + FULL_TAG,
            (Detail::Line, true, false) => STATE_AND_LAG,
            _ => PADDING,
        };
        (self.size.x - beside) / 12.0
    }
}

/// A layout, and the room that there is for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stage {
    flow: Flow,
    /// The scales at which it would just fit, along the flow and across it.
    fitting: Point,
    /// The scale at which it would fit along the flow with its nodes grown.
    snug: f64,
    /// The room that the names call for, in pixels.
    name: f64,
}

impl Stage {
    /// `longest_name` is in ems.
    pub fn new(layout: &Layout, room: Point, longest_name: f64) -> Self {
        let fit = |room: f64, size: f64| room.max(1.0) / size.max(1.0);
        let flow = layout.flow;
        let fitting = Point { x: fit(room.x, layout.width), y: fit(room.y, layout.height) };
        let fitting = flow.turn(fitting);
        let snug = match flow {
            Flow::Rightward => fit(room.x + LEAST_SPACE, layout.width + flow.space()),
            Flow::Downward => fitting.x,
        };
        let snug = snug.min(fitting.x).min(SMALLEST_CARD);
        Self { flow, fitting, snug, name: (longest_name * 12.0).ceil().min(WIDEST_NAME) }
    }

    /// The zoom that shows it all.
    pub fn fit(&self) -> f64 {
        self.fitting.x.min(self.fitting.y).min(1.0)
    }

    pub fn bounded(&self, zoom: f64) -> f64 {
        zoom.clamp(self.fit().min(0.4), CLOSEST)
    }

    /// The zoom that shows as much as can be read, and on a phone touched. One line is not worth
    /// having if the layers would then no longer fit.
    pub fn legible(&self) -> f64 {
        let is_legible = |Camera { scale, size, detail }| match (detail, self.flow) {
            (Detail::Card, _) => true,
            (Detail::Brief, Flow::Rightward) => size.x >= self.width_for(detail),
            (Detail::Brief, _) => size.x >= self.width_for(detail) && size.y >= TOUCH_HEIGHT,
            (Detail::Line, Flow::Rightward) => {
                size.x >= self.width_for(detail) && scale.x <= self.snug
            }
            _ => false,
        };
        let mut zooms = std::iter::successors(Some(self.fit()), |zoom| Some(zoom * 1.02));
        zooms.find(|&zoom| is_legible(self.camera(zoom))).unwrap_or(1.0)
    }

    pub fn camera(&self, zoom: f64) -> Camera {
        if zoom >= SMALLEST_CARD {
            let size = Point { x: NODE_WIDTH * zoom, y: NODE_HEIGHT * zoom };
            return Camera { scale: Point { x: zoom, y: zoom }, size, detail: Detail::Card };
        }
        // Past the zoom that shows it all, the layers may part as far as the text needs.
        let along =
            |need: f64| if zoom > self.fit() { need.max(zoom).max(self.snug) } else { self.snug };
        let (scale, size) = match self.flow {
            Flow::Rightward => {
                let height = (NODE_HEIGHT * zoom).max(((NODE_HEIGHT + GAP) * zoom - 2.0).min(34.0));
                let detail = if height < BRIEF_HEIGHT { Detail::Line } else { Detail::Brief };
                let pitch = NODE_WIDTH + self.flow.space();
                let along = along((self.width_for(detail) + LEAST_SPACE + 0.01) / pitch);
                let wanted = self.width_for(detail) + FULL_TAG;
                let width = wanted.min(pitch * along - LEAST_SPACE).max(NODE_WIDTH * along);
                (Point { x: along, y: zoom }, Point { x: width, y: height })
            }
            Flow::Downward => {
                let along = along((TOUCH_HEIGHT + 0.01) / NODE_HEIGHT);
                (
                    Point { x: zoom, y: along },
                    Point { x: NODE_WIDTH * zoom, y: NODE_HEIGHT * along },
                )
            }
        };
        let detail = match (size.x, size.y) {
            (64.0.., BRIEF_HEIGHT..) => Detail::Brief,
            (84.0.., 14.0..) => Detail::Line,
            _ => Detail::Dot,
        };
        Camera { scale, size, detail }
    }

    /// How wide a node must be to read well.
    fn width_for(&self, detail: Detail) -> f64 {
        match detail {
            Detail::Line => (self.name + STATE_AND_LAG).max(104.0),
            _ => (self.name + PADDING).max(84.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Detail, Stage};
    use crate::geometry::Point;
    use crate::geometry::dag::{Flow, Layout, layout};

    const ROOM: Point = Point { x: 920.0, y: 330.0 };
    /// In ems.
    const NAME: f64 = 7.0;

    /// So many chains, each so long.
    fn chains(count: usize, length: usize, flow: Flow) -> Layout {
        let links: Vec<_> =
            (1..count * length).filter(|n| n % length > 0).map(|n| (n - 1, n)).collect();
        layout(&vec![0; count * length], &links, flow)
    }

    #[test]
    fn fit_shows_everything_and_a_graph_opens_with_whole_names_at_any_depth_and_breadth() {
        for (count, length) in [(1, 1), (1, 3), (6, 7), (1, 200), (20, 5), (40, 8), (200, 2)] {
            for flow in [Flow::Rightward, Flow::Downward] {
                let layout = chains(count, length, flow);
                let stage = Stage::new(&layout, ROOM, NAME);
                let size = stage.camera(stage.fit()).extent(&layout);
                assert!(size.x < ROOM.x + 1e-6 && size.y < ROOM.y + 8.0, "{size:?}");
                let camera = stage.camera(stage.legible());
                assert!(camera.detail > Detail::Dot && camera.room_for_name(true, false) >= NAME);
            }
        }
    }

    #[test]
    fn a_hundred_tables_fit_with_their_names() {
        let stage = Stage::new(&chains(20, 5, Flow::Rightward), ROOM, NAME);
        let camera = stage.camera(stage.fit());
        assert!(camera.detail == Detail::Line && camera.room_for_name(true, true) >= NAME);
    }

    #[test]
    fn an_edge_ends_at_the_sides_of_nodes_that_have_grown() {
        let layout = chains(20, 5, Flow::Rightward);
        let stage = Stage::new(&layout, ROOM, NAME);
        let camera = stage.camera(stage.fit());
        let [from, to] = camera.stroke([layout.edges[0][0], layout.edges[0][1]], layout.flow);
        assert!((from.x - camera.size.x).abs() < 1e-6);
        assert!((to.x + camera.size.x / 2.0 - camera.project(layout.nodes[1]).x).abs() < 1e-6);
    }
}
