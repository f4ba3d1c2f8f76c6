//! Where things are drawn. Plain arithmetic with no browser in it, so it is tested natively.

pub mod axis;
pub mod dag;
pub mod marks;
pub mod sawtooth;

/// In pixels, from the top left.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}
