//! A table's lag, against its target. Only these follow the clock, so a tick redraws nothing else.

use lagline_display::format;
use lagline_views::{Dynamic, Millis};
use yew::prelude::{Html, Properties, classes, component, html};

use crate::hooks::use_now;

/// Where the target's tick stands on a gauge, in percent. The rest is room to be late.
const TARGET_AT: f64 = 85.0;

#[derive(Clone, Copy, PartialEq, Properties)]
pub struct Lag {
    data_timestamp: Option<Millis>,
    target: Option<Millis>,
}

impl Lag {
    pub fn of(dynamic: &Dynamic) -> Self {
        Self { data_timestamp: dynamic.data_timestamp, target: dynamic.effective_lag }
    }
}

/// A bar, and a reading such as `1m 12s of 5m`, in parts that a small node can leave out.
#[component]
pub fn Gauge(&Lag { data_timestamp, target }: &Lag) -> Html {
    let now = use_now();
    let lag = data_timestamp.map(|timestamp| now - timestamp);
    let share = lag.zip(target).map_or(0.0, |(lag, target)| lag as f64 / target.max(1) as f64);
    let filled = (share * TARGET_AT).min(100.0);
    let length = lag.map_or("–".into(), format::duration);
    let (major, minor) = length.split_at(length.find(' ').unwrap_or(length.len()));
    let against = match (lag, target) {
        (None, _) => " no data yet".into(),
        (_, None) => " behind".into(),
        (_, Some(target)) => format!(" of {}", format::duration(target)),
    };
    html! {
        <span class={classes!("lag", (share > 1.0).then_some("over"))}>
            <span class="gauge">
                <span class="fill" style={format!("width:{filled:.1}%")} />
                if target.is_some() { <span class="target" style={format!("left:{TARGET_AT}%")} /> }
            </span>
            <span class="reading">
                { major }
                <span class="minor">{ minor }</span>
                <span class="against">{ against }</span>
            </span>
        </span>
    }
}
