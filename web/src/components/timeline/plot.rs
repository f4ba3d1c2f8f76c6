//! The part of a lane that is only a picture: a sawtooth, or a warehouse's spells.

use std::fmt::Write;

use lagline_display::format;
use lagline_display::geometry::axis::Axis;
use lagline_display::geometry::sawtooth::{Scale, outlines};
use lagline_views::{Chart, Spell};
use yew::prelude::{Html, classes, html};

/// The pixels that a caption needs. It stands above its line if there is room, and else on it.
const CAPTION: f64 = 76.0;
const CAPTION_HEIGHT: f64 = 14.0;
const BAR_HEIGHT: f64 = 12.0;

pub fn sawtooth(chart: &Chart, axis: &Axis, scale: &Scale) -> Html {
    let paths = outlines(chart, axis, scale);
    let hatch = format!("hatch-{}-{}", chart.id, axis.width);
    html! {
        <>
            <path class="area" d={paths.area} />
            <path class="band" d={paths.band} />
            <path class="target" d={paths.target} />
            <path class="lag" d={paths.line} />
            if !paths.excess.is_empty() {
                <pattern id={hatch.clone()} width="5" height="5" patternUnits="userSpaceOnUse">
                    <path class="hatch" d="M-1 6l7-7M-1 1l2-2M4 6l2-2" />
                </pattern>
                <path class="excess" fill={format!("url(#{hatch})")} d={paths.excess} />
            }
        </>
    }
}

/// Names each target at the end of its line, and each suspension where its marks would be.
pub fn captions(chart: &Chart, axis: &Axis, scale: &Scale) -> Html {
    let is_roomy = |from, to| axis.x(to) - axis.x(from) >= CAPTION;
    let targets = chart.targets.iter().filter(|target| is_roomy(target.from, target.to));
    html! {
        <>
            for target in targets {
                <small
                    class={classes!("caption", (scale.y(target.lag) >= CAPTION_HEIGHT).then_some("above"))}
                    style={format!("right:{:.1}px;top:{:.1}px", axis.width - axis.x(target.to), scale.y(target.lag))}
                >
                    { "target " }{ format::duration(target.lag) }
                </small>
            }
            for &(from, to) in &chart.suspensions {
                <small
                    class="suspension"
                    style={format!("left:{:.1}px;width:{:.1}px", axis.x(from), axis.x(to) - axis.x(from))}
                >
                    if is_roomy(from, to) { <span>{ "suspended" }</span> }
                </small>
            }
        </>
    }
}

/// A bar for each spell. One that mixes several states stacks them by their shares.
pub fn spells(spells: &[Spell], axis: &Axis, height: f64) -> Html {
    let base = (height + BAR_HEIGHT) / 2.0;
    let [mut busy, mut queued, mut idle, mut suspended] = [const { String::new() }; 4];
    for spell in spells {
        let (x, length) = (axis.x(spell.from), (spell.to - spell.from) as f64);
        let width = axis.x(spell.to) - x;
        let mut y = base;
        for (path, share) in
            [(&mut busy, spell.busy), (&mut queued, spell.queued), (&mut idle, spell.idle)]
        {
            if share > 0 {
                // However brief, it is never too small to see.
                let (width, tall) = (width.max(1.5), (BAR_HEIGHT * share as f64 / length).max(1.0));
                let _ = write!(path, "M{x:.1} {y:.1}h{width:.2}v-{tall:.1}H{x:.1}z");
                y -= tall;
            }
        }
        if spell.suspended > 0 && y == base {
            let _ = write!(suspended, "M{x:.1} {:.1}h{width:.1}", base - 0.5);
        }
    }
    html! {
        <>
            <path class="asleep" d={suspended} />
            <path class="idle" d={idle} />
            <path class="busy" d={busy} />
            <path class="queued" d={queued} />
        </>
    }
}
