//! Credits against staleness: a numbered point for each trial, and a line through the best.

use lagline_display::format::{self, DAY, HOUR, MINUTE, SECOND};
use lagline_views::{Millis, Trial, Tuning};
use yew::prelude::{Callback, Html, classes, html};

const LAG_TICKS: [Millis; 10] = [
    10 * SECOND,
    30 * SECOND,
    2 * MINUTE,
    10 * MINUTE,
    30 * MINUTE,
    2 * HOUR,
    8 * HOUR,
    DAY,
    7 * DAY,
    30 * DAY,
];
/// The lag axis runs on by this factor past the points at its ends.
const MARGIN: f64 = 1.6;

/// Places are in percent, from the left and from the top.
#[derive(Debug)]
struct Scales {
    /// The logarithms of the lags at both ends. Lags differ by factors, not by amounts.
    lags: (f64, f64),
    /// The credits from one grid line to the next, and how many lines stand above zero.
    step: f64,
    lines: u32,
}

impl Scales {
    fn of<'a>(trials: impl Iterator<Item = &'a Trial> + Clone) -> Self {
        let lags = trials.clone().map(|trial| logarithm(trial.mean_lag));
        let (low, high) = (lags.clone().reduce(f64::min), lags.reduce(f64::max));
        let most = trials.map(|trial| trial.credits).fold(0.01, f64::max);
        let decade = 10_f64.powf((most / 4.0).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|n| n * decade);
        let step = steps.into_iter().find(|step| most / step < 5.0).unwrap_or(10.0 * decade);
        Self {
            lags: (low.unwrap_or(0.0) - MARGIN.ln(), high.unwrap_or(0.0) + MARGIN.ln()),
            step,
            lines: (most / step) as u32 + 1,
        }
    }

    fn x(&self, lag: Millis) -> f64 {
        100.0 * (logarithm(lag) - self.lags.0) / (self.lags.1 - self.lags.0)
    }

    fn y(&self, credits: f64) -> f64 {
        100.0 - 100.0 * credits / (self.step * f64::from(self.lines))
    }
}

fn logarithm(lag: Millis) -> f64 {
    (lag.max(SECOND) as f64).ln()
}

pub fn plot(tuning: &Tuning, pair: [usize; 2], choose: &Callback<usize>) -> Html {
    let trials = || tuning.trials.iter().enumerate().filter(|(_, trial)| trial.error.is_none());
    let scales = Scales::of(trials().map(|(_, trial)| trial));
    let place = |trial: &Trial| (scales.x(trial.mean_lag), scales.y(trial.credits));
    let mut best: Vec<_> = tuning.trials.iter().filter(|trial| trial.is_best).collect();
    best.sort_by_key(|trial| trial.mean_lag);
    let frontier: Vec<_> =
        best.into_iter().map(place).map(|(x, y)| format!("{x:.2},{y:.2}")).collect();

    let point = |(index, trial): (usize, &Trial)| {
        let ((x, y), (credits, lag)) =
            (place(trial), (format::credits(trial.credits), format::duration(trial.mean_lag)));
        let label = format!("{} {}: {credits}, mean lag {lag}", index + 1, trial.label);
        html! {
            <button
                class={classes!("tag", trial.is_best.then_some("best"))}
                style={format!("left:{x:.2}%;top:{y:.2}%")}
                title={label.clone()}
                aria-label={label}
                aria-pressed={pair.contains(&index).to_string()}
                onclick={choose.reform(move |_| index)}
            >
                { index + 1 }
            </button>
        }
    };
    let decimals = (-scales.step.log10()).ceil().max(0.0) as usize;
    let lag_ticks = LAG_TICKS.into_iter().filter(|&lag| (3.0..97.0).contains(&scales.x(lag)));
    html! {
        <figure class="trade-offs" aria-label="Credits against staleness">
            <figcaption>
                <strong>{ format!("Credits in {}", format::duration(tuning.duration)) }</strong>
                <span class="muted"><span class="tag best" />{ "best trade-offs" }</span>
            </figcaption>
            <div class="field">
                for credits in (0..=scales.lines).map(|line| f64::from(line) * scales.step) {
                    <div class="level" style={format!("top:{:.2}%", scales.y(credits))}>
                        <span>{ format!("{credits:.decimals$}") }</span>
                    </div>
                }
                for lag in lag_ticks {
                    <div class="post" style={format!("left:{:.2}%", scales.x(lag))}>
                        <span>{ format::duration(lag) }</span>
                    </div>
                }
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
                    <polyline points={frontier.join(" ")} />
                </svg>
                { for trials().map(point) }
            </div>
            <p class="muted">{ "Mean lag: fresher on the left, staler on the right" }</p>
        </figure>
    }
}

#[cfg(test)]
mod tests {
    use lagline_views::Trial;

    use super::Scales;

    #[test]
    fn every_point_falls_inside_the_field_even_alone_or_at_zero() {
        let trial = |(credits, mean_lag)| Trial { credits, mean_lag, ..Trial::default() };
        for points in
            [&[(0.0, 0)][..], &[(32.4, 25_000), (0.7, 1_500_000)], &[(5000.0, 1), (5000.0, 1)]]
        {
            let trials: Vec<_> = points.iter().copied().map(trial).collect();
            let scales = Scales::of(trials.iter());
            assert!((1..=5).contains(&scales.lines), "{scales:?}");
            for trial in &trials {
                let (x, y) = (scales.x(trial.mean_lag), scales.y(trial.credits));
                assert!(0.0 < x && x < 100.0 && 0.0 < y && y <= 100.0, "{x} {y}");
            }
        }
    }
}
