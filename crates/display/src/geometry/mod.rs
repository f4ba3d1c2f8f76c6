//! Where things are drawn. Plain arithmetic with no browser in it, so it is tested natively.

pub mod axis;
pub mod camera;
pub mod dag;
pub mod framing;
pub mod lineage;
pub mod sawtooth;

/// In pixels, from the top left.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn midway_to(self, other: Self) -> Self {
        Self { x: (self.x + other.x) / 2.0, y: (self.y + other.y) / 2.0 }
    }

    pub fn distance_to(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}
