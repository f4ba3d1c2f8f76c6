//! Which rows a scroll position shows.
//!
//! Browsers cap an element's height, at 11 million pixels on some phones. Past [`TALLEST`], a pixel
//! of scrolling stands for more than a pixel of rows, except near the two ends.

use std::ops::Range;

const TALLEST: f64 = 8_000_000.0;
/// How far from each end scrolling is one to one, so that the rows drawn out of sight always fit.
const EDGE: f64 = 2000.0;
/// Rows drawn beyond each end of the view, which hide the wait for the next frame.
const OVERSCAN: u64 = 12;

/// In pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Track {
    pub rows: u64,
    pub row_height: f64,
    /// The height in which rows are seen.
    pub view: f64,
}

/// The rows to draw, and the empty space above and below them.
#[derive(Debug, Clone, PartialEq)]
pub struct Window {
    pub rows: Range<u64>,
    pub above: f64,
    pub below: f64,
}

impl Track {
    fn full_height(self) -> f64 {
        self.rows as f64 * self.row_height
    }

    fn height(self) -> f64 {
        self.full_height().min(TALLEST)
    }

    /// How far scrolling goes, and how far it would if all the rows were there.
    fn travel(self) -> (f64, f64) {
        ((self.height() - self.view).max(0.0), (self.full_height() - self.view).max(0.0))
    }

    /// The pixels of rows that one pixel of scrolling passes, away from the ends.
    pub fn stretch(self) -> f64 {
        let (short, long) = self.travel();
        if long > short { (long - 2.0 * EDGE) / (short - 2.0 * EDGE) } else { 1.0 }
    }

    /// How far down all the rows the view starts.
    fn depth(self, scroll: f64) -> f64 {
        let (short, long) = self.travel();
        rescale(scroll, short, long)
    }

    pub fn window(self, scroll: f64) -> Window {
        let scroll = scroll.clamp(0.0, self.travel().0);
        let depth = self.depth(scroll);
        let first = ((depth / self.row_height) as u64).saturating_sub(OVERSCAN);
        let end = (((depth + self.view) / self.row_height) as u64 + 1 + OVERSCAN).min(self.rows);
        let above = (scroll + first as f64 * self.row_height - depth).round();
        let below = self.height() - above - (end - first) as f64 * self.row_height;
        Window { rows: first..end, above, below }
    }

    /// The scroll position nearest to `scroll` that shows all of `row`.
    pub fn revealing(self, row: u64, scroll: f64) -> f64 {
        let ((short, long), top) = (self.travel(), row as f64 * self.row_height);
        match self.depth(scroll) {
            depth if top < depth => rescale(top, long, short).floor(),
            depth if top + self.row_height > depth + self.view => {
                rescale(top + self.row_height - self.view, long, short).ceil()
            }
            _ => scroll,
        }
    }

    /// How many rows Page Down passes.
    pub fn page(self) -> u64 {
        ((self.view / self.row_height) as u64).max(1)
    }
}

/// From a place in `0..=from` to one in `0..=to`, keeping distances within [`EDGE`] of an end.
fn rescale(at: f64, from: f64, to: f64) -> f64 {
    match at {
        _ if from == to || at <= EDGE => at,
        _ if at >= from - EDGE => to - (from - at),
        _ => EDGE + (at - EDGE) * (to - 2.0 * EDGE) / (from - 2.0 * EDGE),
    }
}

#[cfg(test)]
mod tests {
    use super::{TALLEST, Track, Window};

    fn track(rows: u64) -> Track {
        Track { rows, row_height: 27.0, view: 270.0 }
    }

    #[test]
    fn a_short_table_scrolls_one_to_one() {
        let window = Window { rows: 88..123, above: 88.0 * 27.0, below: 877.0 * 27.0 };
        assert_eq!(track(1000).window(2700.0), window);
        assert_eq!(track(3).window(2700.0), Window { rows: 0..3, above: 0.0, below: 0.0 });
        assert_eq!(track(0).window(0.0).rows, 0..0);
    }

    #[test]
    fn every_one_of_millions_of_rows_can_be_brought_into_view() {
        for track in [track(296_297), track(1_000_000), track(20_000_000)] {
            let last = track.rows - 1;
            for row in [0, 1, 73, 74, 75, 90, 5000, last / 2, last - 90, last - 74, last - 1, last]
            {
                for from in [0.0, TALLEST - track.view] {
                    let scroll = track.revealing(row, from);
                    let Window { rows, above, below } = track.window(scroll);
                    let top = above + (row - rows.start) as f64 * 27.0 - scroll;
                    assert!((0.0..=243.0).contains(&top), "row {row} is at {top}");
                    assert!(rows.contains(&row) && above >= 0.0 && below >= 0.0);
                }
            }
        }
    }
}
