//! Asks the engine for the lanes in view, one question at a time.

use std::rc::Rc;

use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::framing::Extent;
use lagline_views::{Chart, Lanes, LanesRequest, ObjectId};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::{hook, use_effect_with, use_mut_ref, use_state};

use crate::engine::calls;
use crate::hooks::use_session;

/// An answer, with the axis and the clock that it was asked under. Everything is drawn against
/// those, so that the playhead never runs ahead of the teeth.
pub struct Drawing {
    pub axis: Axis,
    pub extent: Extent,
    pub lanes: Lanes,
}

/// Each answer is new, which spares comparing them.
impl PartialEq for Drawing {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Drawing {
    pub fn chart(&self, id: ObjectId) -> Option<&Chart> {
        self.lanes.charts.iter().find(|chart| chart.id == id)
    }
}

#[derive(Default)]
struct Queue {
    /// A newer question takes the place of one that has yet to be asked.
    next: Option<(Vec<ObjectId>, Axis, Extent)>,
    is_asking: bool,
}

/// Asks nothing while the axis has no width, as in a hidden pane. The last answer stands meanwhile.
#[hook]
pub fn use_drawing(ids: Vec<ObjectId>, axis: Axis, extent: Extent) -> Option<Rc<Drawing>> {
    let session = use_session();
    let drawing = use_state(|| None);
    let queue = use_mut_ref(Queue::default);
    let setter = drawing.setter();
    use_effect_with(((ids, axis, extent), session.state().runs), move |(question, _)| {
        queue.borrow_mut().next = Some(question.clone()).filter(|_| axis.width >= 1.0);
        if std::mem::replace(&mut queue.borrow_mut().is_asking, true) {
            return;
        }
        spawn_local(async move {
            let take = || queue.borrow_mut().next.take();
            while let Some((ids, axis, extent)) = take() {
                let request =
                    LanesRequest { ids, from: axis.from, to: axis.to, pixels: axis.width as u32 };
                // While the past is viewed, what came after it is still there to scrub to.
                if let Ok(lanes) = session.read(calls::lanes(request).at_present()).await {
                    setter.set(Some(Rc::new(Drawing { axis, extent, lanes })));
                }
            }
            queue.borrow_mut().is_asking = false;
        });
    });
    (*drawing).clone()
}
