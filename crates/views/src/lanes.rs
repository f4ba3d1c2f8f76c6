//! The timeline, at the resolution at which it is drawn.
//!
//! What is too fine to tell apart arrives merged, so an answer's size follows the width of the
//! screen and not the length of the history.

use serde::{Deserialize, Serialize};

use crate::{Millis, ObjectId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LanesRequest {
    /// Tables, dynamic tables, tasks and warehouses. Anything else is left out of the answer.
    pub ids: Vec<ObjectId>,
    pub from: Millis,
    pub to: Millis,
    /// How many pixels that span will be drawn across.
    pub pixels: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Lanes {
    pub charts: Vec<Chart>,
    /// The id and name of every warehouse, asked for or not, in order of creation.
    pub warehouses: Vec<(ObjectId, String)>,
}

/// What one lane shows. Every list is oldest first, and nothing reaches past the clock.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Chart {
    pub id: ObjectId,
    pub teeth: Vec<Teeth>,
    pub targets: Vec<Target>,
    /// From when to when a dynamic table was suspended.
    pub suspensions: Vec<(Millis, Millis)>,
    /// Refreshes, or a task's runs.
    pub marks: Vec<LaneMark>,
    pub writes: Vec<LaneMark>,
    pub spells: Vec<Spell>,
    /// What a warehouse's compute cost within the span, by Lagline's model.
    pub credits: Option<f64>,
    /// Set if the span reaches back past this moment, before which the history has been let go.
    pub kept_from: Option<Millis>,
}

/// A stretch of the sawtooth. Along one tooth the lag climbs from `low` to `high`. Several that
/// are too narrow to draw go up and down between the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Teeth {
    pub from: Millis,
    pub to: Millis,
    pub low: Millis,
    pub high: Millis,
    /// When it reached `high`.
    pub peak: Millis,
    pub count: u64,
}

/// The lag that a table had to keep for a time: its own, or for DOWNSTREAM its consumers'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Target {
    pub from: Millis,
    pub to: Millis,
    pub lag: Millis,
}

/// A refresh, a run or a write, or several of one kind that would touch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LaneMark {
    pub kind: MarkKind,
    /// When the first began and the last ended.
    pub from: Millis,
    pub to: Millis,
    pub count: u64,
    /// How many of lesser kinds it covers.
    pub hidden: u64,
    /// Where all that it stands for lie, the covered ones included, lesser kinds first. Empty if it
    /// stands for one alone.
    #[serde(default)]
    pub parts: Vec<MarkPart>,
    /// This and the rest are about the last of them. Only a refresh has a data timestamp.
    pub data_timestamp: Option<Millis>,
    /// How long it first waited in its warehouse's queue.
    pub queued: Millis,
    /// Such as "Incremental, 1 inserted, 1 deleted".
    pub title: String,
    /// Why it happened, and how it went, in a sentence or three.
    pub why: String,
}

/// One event within a merged mark, or several of one kind that no gap on the screen would part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MarkPart {
    pub kind: MarkKind,
    pub from: Millis,
    pub to: Millis,
}

/// In rising order of interest. Where marks would touch, the greater speaks for the lesser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum MarkKind {
    NoData,
    /// Also cancelled, and held back by a failure upstream.
    Skipped,
    Write,
    /// A task's run that succeeded.
    Ran,
    Incremental,
    Full,
    Reinitialize,
    Running,
    Failed,
}

/// How a warehouse spent a stretch of time. Just one share is above zero, unless it changed too
/// quickly to draw.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Spell {
    pub from: Millis,
    pub to: Millis,
    /// Full, with more work waiting.
    pub queued: Millis,
    pub busy: Millis,
    /// Billed, with nothing to do.
    pub idle: Millis,
    pub suspended: Millis,
}
