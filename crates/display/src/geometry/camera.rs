//! How large the graph is drawn, and how much of each node there is then room for.
//!
//! Text is never shrunk until it cannot be read. Zooming out, cards give way to briefs, to names
//! and to dots. And the layers stop closing up once they all fit, so a tall graph keeps its names.

use super::Point;
use super::dag::{Flow, GAP, Layout, NODE_HEIGHT, NODE_WIDTH};

const SMALLEST_CARD: f64 = 0.75;
const CLOSEST: f64 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Dot,
    Name,
    /// Its name, its state and its gauge.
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
        Point { x: at.x * self.scale.x, y: at.y * self.scale.y }
    }
}

/// A layout, and the room that there is for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stage {
    flow: Flow,
    /// The scales at which it would just fit, along the flow and across it.
    fitting: Point,
}

impl Stage {
    pub fn new(layout: &Layout, room: Point) -> Self {
        let fit = |room: f64, size: f64| room.max(1.0) / size.max(1.0);
        let fitting = Point { x: fit(room.x, layout.width), y: fit(room.y, layout.height) };
        Self { flow: layout.flow, fitting: layout.flow.turn(fitting) }
    }

    /// The zoom that shows it all.
    pub fn fit(&self) -> f64 {
        self.fitting.x.min(self.fitting.y).min(1.0)
    }

    pub fn bounded(&self, zoom: f64) -> f64 {
        zoom.clamp(self.fit().min(0.4), CLOSEST)
    }

    /// The zoom that shows as much as can be read, and on a phone touched.
    pub fn legible(&self) -> f64 {
        let least = if self.flow == Flow::Rightward { Detail::Name } else { Detail::Brief };
        let mut zooms = std::iter::successors(Some(self.fit()), |zoom| Some(zoom * 1.02));
        zooms.find(|&zoom| self.camera(zoom).detail >= least).unwrap_or(1.0)
    }

    pub fn camera(&self, zoom: f64) -> Camera {
        let along = zoom.max(self.fitting.x.min(SMALLEST_CARD));
        let scale = self.flow.turn(Point { x: along, y: zoom });
        let (width, height) = (NODE_WIDTH * scale.x, NODE_HEIGHT * scale.y);
        // One line of text may take the gap to the next node as well.
        let line = ((NODE_HEIGHT + GAP) * scale.y - 2.0).min(24.0);
        let height = if self.flow == Flow::Rightward { height.max(line) } else { height };
        let detail = match (width, height) {
            _ if zoom >= SMALLEST_CARD => Detail::Card,
            (104.0.., 44.0..) => Detail::Brief,
            (72.0.., 14.0..) => Detail::Name,
            _ => Detail::Dot,
        };
        Camera { scale, size: Point { x: width, y: height }, detail }
    }
}

#[cfg(test)]
mod tests {
    use super::{Detail, Stage};
    use crate::geometry::Point;
    use crate::geometry::dag::{Flow, Layout, layout};

    const ROOM: Point = Point { x: 920.0, y: 330.0 };

    /// So many chains, each so long.
    fn chains(count: usize, length: usize, flow: Flow) -> Layout {
        let links: Vec<_> =
            (1..count * length).filter(|n| n % length > 0).map(|n| (n - 1, n)).collect();
        layout(count * length, &links, flow)
    }

    #[test]
    fn fit_shows_everything_at_any_depth_and_breadth() {
        for (count, length) in [(1, 1), (1, 3), (1, 200), (20, 5), (200, 2)] {
            for flow in [Flow::Rightward, Flow::Downward] {
                let layout = chains(count, length, flow);
                let stage = Stage::new(&layout, ROOM);
                let corner = Point { x: layout.width, y: layout.height };
                let size = stage.camera(stage.fit()).project(corner);
                assert!(size.x < ROOM.x + 1e-6 && size.y < ROOM.y + 1e-6);
                assert!(stage.camera(stage.legible()).detail > Detail::Dot);
            }
        }
    }

    #[test]
    fn a_hundred_tables_fit_with_their_names() {
        let stage = Stage::new(&chains(20, 5, Flow::Rightward), ROOM);
        let camera = stage.camera(stage.fit());
        assert!(camera.detail == Detail::Name && camera.size.x > 130.0, "{camera:?}");
    }
}
