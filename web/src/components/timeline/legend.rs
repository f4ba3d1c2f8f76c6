//! Under the lanes: what the shapes mean, or what is being pointed at.

use lagline_views::MarkKind::{Failed, Full, Incremental, NoData, Reinitialize, Skipped, Write};
use yew::prelude::{Html, html};

use super::reading::appearance;
use crate::components::icon::Icon;

/// A `brief` legend leaves the shapes to be pointed at.
pub fn legend(reading: Option<&str>, brief: bool) -> Html {
    let marks = [Write, Incremental, Full, Reinitialize, NoData, Skipped, Failed].map(appearance);
    let spells =
        [("queued", "queued"), ("busy", "busy"), ("idle", "idle"), ("asleep", "suspended")];
    html! {
        <div class="footer">
            <p class="legend">
                <span>{ Icon::Sawtooth.draw() }{ "lag: the age of its data" }</span>
                <span class="excess"><i />{ "over target" }</span>
                if !brief {
                    for (class, name) in marks { <span {class}><i />{ name }</span> }
                    <span class="heading">{ "Warehouse:" }</span>
                    for (class, name) in spells { <span {class}><i />{ name }</span> }
                }
                <span class="note">{ "Durations and credits are Lagline’s model." }</span>
            </p>
            if let Some(reading) = reading { <p class="readout" role="tooltip">{ reading }</p> }
        </div>
    }
}
