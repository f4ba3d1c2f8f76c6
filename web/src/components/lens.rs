//! Zooming and panning, for the graph and the timeline alike: the gestures, and the buttons.
//!
//! A plain wheel and a swipe are left to the browser, so a page that embeds a pane still scrolls.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use lagline_display::geometry::Point;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, MouseEvent, PointerEvent, WheelEvent};
use yew::prelude::{Callback, Html, KeyboardEvent, NodeRef, hook, html};
use yew::prelude::{use_effect_with, use_mut_ref};

/// What a button or a key zooms by.
const ZOOM_STEP: f64 = 1.5;
/// What a key pans by, in pixels.
const PAN_STEP: f64 = 120.0;
/// A pointer that has moved less than this is still a click.
const SLACK: f64 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gesture {
    /// Looks so many pixels further right and down.
    Pan(Point),
    /// Magnifies, about a point of the element if there is one.
    Zoom(f64, Option<Point>),
    Fit,
}

/// Where an event happened, from the top left of `element`.
pub fn place(event: &MouseEvent, element: &Element) -> Point {
    let frame = element.get_bounding_client_rect();
    Point { x: f64::from(event.client_x()) - frame.x(), y: f64::from(event.client_y()) - frame.y() }
}

/// Hears of drags, pinches and Ctrl with the wheel, and with `sideways` of a sideways wheel too.
#[hook]
pub fn use_gestures(node: &NodeRef, sideways: bool, hear: Callback<Gesture>) {
    let latest = use_mut_ref(Callback::noop);
    latest.replace(hear);
    use_effect_with(node.clone(), move |node| {
        let listeners = node.cast::<Element>().map(|element| {
            let tracker =
                Rc::new(Tracker { element, sideways, hear: latest, down: RefCell::default() });
            let names = [
                "wheel",
                "pointerdown",
                "pointermove",
                "pointerup",
                "pointercancel",
                "pointerleave",
            ];
            names.map(|name| {
                let (options, hearer) =
                    (EventListenerOptions::enable_prevent_default(), tracker.clone());
                EventListener::new_with_options(&tracker.element, name, options, move |e| {
                    hearer.track(e)
                })
            })
        });
        move || drop(listeners)
    });
}

struct Tracker {
    element: Element,
    sideways: bool,
    hear: Rc<RefCell<Callback<Gesture>>>,
    /// The pointers that are down, and where each last counted as being.
    down: RefCell<Vec<(i32, Point)>>,
}

impl Tracker {
    fn track(&self, event: &Event) {
        let gesture = match event.dyn_ref::<WheelEvent>() {
            Some(wheel) => self.wheel(wheel).inspect(|_| event.prevent_default()),
            None => self.pointer(event.unchecked_ref()),
        };
        let hear = self.hear.borrow().clone();
        gesture.into_iter().for_each(|gesture| hear.emit(gesture));
    }

    fn wheel(&self, event: &WheelEvent) -> Option<Gesture> {
        let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 16.0 };
        let (x, y) = (event.delta_x() * unit, event.delta_y() * unit);
        if event.ctrl_key() || event.meta_key() {
            // A trackpad's pinch sends many small turns, and a mouse a few large ones.
            let factor = (-y.clamp(-25.0, 25.0) / 100.0).exp();
            return Some(Gesture::Zoom(factor, Some(place(event, &self.element))));
        }
        let (x, y) = if event.shift_key() { (x + y, 0.0) } else { (x, y) };
        (self.sideways && x.abs() > y.abs()).then_some(Gesture::Pan(Point { x, y: 0.0 }))
    }

    fn pointer(&self, event: &PointerEvent) -> Option<Gesture> {
        let (id, mut down) = (event.pointer_id(), self.down.borrow_mut());
        if event.type_() != "pointermove" {
            down.retain(|&(other, _)| other != id);
            if event.type_() == "pointerdown" && event.button() == 0 {
                let at = place(event, &self.element);
                // Beyond these are the scroll bars.
                let is_inside = at.x < self.element.client_width().into()
                    && at.y < self.element.client_height().into();
                down.extend(is_inside.then_some((id, at)));
            }
            return None;
        }
        let moved = down.iter().position(|&(other, _)| other == id)?;
        let (from, to) = (down[moved].1, place(event, &self.element));
        if !self.element.has_pointer_capture(id) {
            if from.distance_to(to) < SLACK {
                return None;
            }
            // This also keeps the drag from ending as a click on whatever it began on.
            let _ = self.element.set_pointer_capture(id);
        }
        down[moved].1 = to;
        Some(match down.iter().find(|&&(other, _)| other != id) {
            Some(&(_, held)) => {
                let factor = held.distance_to(to).max(1.0) / held.distance_to(from).max(1.0);
                Gesture::Zoom(factor, Some(held.midway_to(to)))
            }
            None => Gesture::Pan(Point { x: from.x - to.x, y: from.y - to.y }),
        })
    }
}

/// The way that an arrow key points.
pub fn arrow(event: &KeyboardEvent) -> Option<Point> {
    let (x, y) = match event.key().as_str() {
        "ArrowLeft" => (-1.0, 0.0),
        "ArrowRight" => (1.0, 0.0),
        "ArrowUp" => (0.0, -1.0),
        "ArrowDown" => (0.0, 1.0),
        _ => return None,
    };
    Some(Point { x, y })
}

pub fn gesture_of(event: &KeyboardEvent) -> Option<Gesture> {
    match event.key().as_str() {
        "+" | "=" => Some(Gesture::Zoom(ZOOM_STEP, None)),
        "-" | "_" => Some(Gesture::Zoom(1.0 / ZOOM_STEP, None)),
        "0" => Some(Gesture::Fit),
        _ => {
            let way = arrow(event).filter(|_| event.shift_key())?;
            Some(Gesture::Pan(Point { x: way.x * PAN_STEP, y: way.y * PAN_STEP }))
        }
    }
}

pub fn buttons(hear: &Callback<Gesture>) -> Html {
    let buttons = [
        ("−", "Zoom out", "Zoom out (−)", Gesture::Zoom(1.0 / ZOOM_STEP, None)),
        ("+", "Zoom in", "Zoom in (+, or Ctrl with the wheel)", Gesture::Zoom(ZOOM_STEP, None)),
        ("Fit", "Fit", "Show it all (0)", Gesture::Fit),
    ];
    html! {
        for (face, label, title, gesture) in buttons {
            <button
                class="quiet"
                aria-label={label}
                {title}
                data-repeats=""
                onclick={hear.reform(move |_| gesture)}
            >
                { face }
            </button>
        }
    }
}
