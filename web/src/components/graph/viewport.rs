//! The part of the graph that is in view. Panning is the browser's own scrolling.

use lagline_display::geometry::Point;
use lagline_display::geometry::camera::{Camera, Stage};
use lagline_display::geometry::dag::Layout;
use web_sys::Element;
use yew::prelude::{Callback, NodeRef, hook, use_effect_with, use_mut_ref, use_state_eq};

use crate::components::lens::{Gesture, use_gestures};
use crate::hooks::use_size;

/// Around the drawing.
pub const MARGIN: f64 = 16.0;
/// Above it, so much more holds the names of the schemas.
const HEADROOM: f64 = 15.0;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Zoom {
    Legible,
    Fit,
    Exactly(f64),
}

/// A zoom that has yet to be drawn, and the point of the layout that must keep its place.
#[derive(Clone, Copy)]
struct Anchor {
    zoom: f64,
    point: Point,
    place: Point,
}

pub struct Viewport {
    pub camera: Camera,
    /// Above the drawing, beside the margin.
    pub headroom: f64,
    pub hear: Callback<Gesture>,
}

/// Keeps `focus`, a point of the layout, in view whenever it or the room changes.
#[hook]
pub fn use_viewport(
    scroller: &NodeRef,
    layout: &Layout,
    longest_name: f64,
    focus: Option<Point>,
) -> Viewport {
    let (width, height) = use_size(scroller);
    let chosen = use_state_eq(|| Zoom::Legible);
    // Gestures can come faster than drawings, and then each goes on from the last.
    let pending = use_mut_ref(|| None::<Anchor>);

    let headroom = if layout.bands.is_empty() { 0.0 } else { HEADROOM };
    // A pixel is spared, so that rounding never brings scroll bars.
    let room = Point { x: width - 2.0 * MARGIN - 1.0, y: height - headroom - 2.0 * MARGIN - 1.0 };
    let stage = Stage::new(layout, room, longest_name);
    let zoom = match *chosen {
        Zoom::Legible => stage.legible(),
        Zoom::Fit => stage.fit(),
        Zoom::Exactly(zoom) => stage.bounded(zoom),
    };
    let camera = stage.camera(zoom);
    let drawn = camera.extent(layout);
    let view = View {
        scroller: scroller.clone(),
        camera,
        headroom,
        drawn,
        size: Point { x: width, y: height },
    };

    let drawn_for = pending.clone();
    let last_size = use_mut_ref(Point::default);
    let is_unzoomed = *chosen == Zoom::Legible;
    use_effect_with((view.clone(), focus), move |(view, focus)| {
        let anchor = *drawn_for.borrow();
        // A new drawing opens around the focus, rather than with it at an edge.
        let is_new = last_size.replace(view.drawn) != view.drawn && is_unzoomed;
        match (anchor, *focus) {
            (Some(anchor), _) => view.put(anchor.point, anchor.place),
            (None, Some(focus)) if is_new || !view.shows(focus) => view.put(focus, view.middle()),
            _ => {}
        }
        drawn_for.replace(anchor.filter(|anchor| anchor.zoom != zoom));
    });

    let choose = chosen.setter();
    let hear = Callback::from(move |gesture| match gesture {
        Gesture::Pan(by) => view.scroll_by(by),
        Gesture::Fit => {
            pending.take();
            choose.set(Zoom::Fit);
        }
        Gesture::Zoom(factor, place) => {
            let from = pending.take().unwrap_or_else(|| {
                let focus = focus.filter(|&it| view.shows(it)).map(|it| view.place_of(it));
                let place = place.or(focus).unwrap_or(view.middle());
                Anchor { zoom, point: view.point_at(place), place }
            });
            let anchor = Anchor { zoom: stage.bounded(from.zoom * factor), ..from };
            pending.replace((anchor.zoom != zoom).then_some(anchor));
            choose.set(Zoom::Exactly(anchor.zoom));
        }
    });
    use_gestures(scroller, false, hear.clone());
    Viewport { camera, headroom, hear }
}

/// Converts between points of the layout and places in the pane.
#[derive(Clone, PartialEq)]
struct View {
    scroller: NodeRef,
    camera: Camera,
    headroom: f64,
    /// The size of the drawing, and of the pane.
    drawn: Point,
    size: Point,
}

impl View {
    fn middle(&self) -> Point {
        Point::default().midway_to(self.size)
    }

    /// The place of the layout's top left corner. A drawing that fits is in the middle.
    fn origin(&self) -> Point {
        let scroller = self.scroller.cast::<Element>();
        let (left, top) = scroller.map_or((0, 0), |it| (it.scroll_left(), it.scroll_top()));
        Point {
            x: ((self.size.x - self.drawn.x) / 2.0).max(MARGIN) - f64::from(left),
            y: ((self.size.y - self.headroom - self.drawn.y) / 2.0).max(MARGIN) + self.headroom
                - f64::from(top),
        }
    }

    fn place_of(&self, point: Point) -> Point {
        let (origin, offset) = (self.origin(), self.camera.project(point));
        Point { x: origin.x + offset.x, y: origin.y + offset.y }
    }

    fn point_at(&self, place: Point) -> Point {
        let origin = self.origin();
        self.camera.unproject(Point { x: place.x - origin.x, y: place.y - origin.y })
    }

    /// Whether all of a node with this middle is in view.
    fn shows(&self, point: Point) -> bool {
        let (place, middle, node) = (self.place_of(point), self.middle(), self.camera.size);
        (place.x - middle.x).abs() + node.x / 2.0 <= middle.x
            && (place.y - middle.y).abs() + node.y / 2.0 <= middle.y
    }

    fn put(&self, point: Point, place: Point) {
        let now = self.place_of(point);
        self.scroll_by(Point { x: now.x - place.x, y: now.y - place.y });
    }

    fn scroll_by(&self, by: Point) {
        if let Some(scroller) = self.scroller.cast::<Element>() {
            scroller.scroll_by_with_x_and_y(by.x, by.y);
        }
    }
}
