//! Which lanes there are, and how the height is shared between them.

use std::rc::Rc;

use lagline_views::{Node, NodeKind, ObjectId};

use crate::state::Graph;

/// The least and the most that a dynamic table gets.
const SAWTOOTH: (f64, f64) = (42.0, 132.0);
const MOST_PINNED: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    Node(Rc<Node>),
    Warehouse(ObjectId, String),
}

impl Subject {
    pub fn id(&self) -> ObjectId {
        match self {
            Self::Node(node) => node.id,
            Self::Warehouse(id, _) => *id,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Node(node) => &node.label,
            Self::Warehouse(_, name) => name,
        }
    }

    fn has_lag(&self) -> bool {
        matches!(self, Self::Node(node) if node.dynamic.is_some())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub subject: Subject,
    pub top: f64,
    pub height: f64,
    /// If it stays in view as the others scroll, how far above the bottom.
    pub pinned: Option<f64>,
}

/// Tables and tasks in order of creation, and then the warehouses. Dynamic tables share the room
/// that the others leave, each of which takes `thin`.
pub fn stack(graph: &Graph, warehouses: &[(ObjectId, String)], room: f64, thin: f64) -> Vec<Row> {
    let has_lane = |node: &&Rc<Node>| {
        matches!(node.kind, NodeKind::Table | NodeKind::DynamicTable | NodeKind::Task)
    };
    let mut subjects: Vec<_> =
        graph.nodes.iter().filter(has_lane).cloned().map(Subject::Node).collect();
    if !subjects.is_empty() {
        subjects.extend(warehouses.iter().map(|(id, name)| Subject::Warehouse(*id, name.clone())));
    }
    let lagging = subjects.iter().filter(|subject| subject.has_lag()).count();
    let share = (room - (subjects.len() - lagging) as f64 * thin) / lagging.max(1) as f64;
    // Warehouses stay in view, to be read against any table, if they leave room for two.
    let mut pinned = warehouses.len() as f64 * thin;
    let pins = warehouses.len() <= MOST_PINNED && room - pinned >= 2.0 * SAWTOOTH.0;
    let tall = share.floor().clamp(SAWTOOTH.0, SAWTOOTH.1).max(thin);
    let mut top = 0.0;
    let row = |subject: Subject| {
        let height = if subject.has_lag() { tall } else { thin };
        top += height;
        let pinned = (pins && matches!(subject, Subject::Warehouse(..))).then(|| {
            pinned -= thin;
            pinned
        });
        Row { subject, top: top - height, height, pinned }
    };
    subjects.into_iter().map(row).collect()
}
