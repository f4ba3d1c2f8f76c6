//! Turns the engine's views into the positions and the words that the page shows.
//!
//! Nothing here knows of a browser or of Yew, so all of it is tested natively.

pub mod abbreviation;
pub mod format;
pub mod geometry;
pub mod manual;
pub mod names;
pub mod ranking;
pub mod text;
pub mod upcoming;
pub mod words;
