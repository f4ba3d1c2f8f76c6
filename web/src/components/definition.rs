//! A table's CREATE statement, with its settings as they stand now.

use lagline_display::{format, text, words};
use lagline_views::{Dynamic, Node};
use yew::prelude::{Html, html};

use super::controls::underlined;

pub fn definition(node: &Node) -> Html {
    let dynamic = node.dynamic.as_ref();
    let blame = dynamic.and_then(|dynamic| dynamic.refresh_mode_blame).unwrap_or_default();
    let identity = [
        (words::kind(node.kind), Some(node.qualified_name.clone())),
        ("State", node.detail.clone()),
    ];
    let facts = identity.into_iter().chain(dynamic.into_iter().flat_map(settings));
    html! {
        <div class="definition scroller" tabindex="0">
            <div>
                if let Some(reason) = dynamic.and_then(|d| d.refresh_mode_reason.as_ref()) {
                    <p class="finding late">
                        <strong class="late">{ "Why FULL" }</strong>
                        { " " }
                        { reason }
                    </p>
                }
                <pre
                    class="sql"
                >
                    { underlined(text::split(&node.definition, blame)) }
                </pre>
            </div>
            <dl>
                for (name, value) in facts.filter_map(|(name, value)| Some((name, value?))) {
                    <><dt>{ name }</dt><dd>{ value }</dd></>
                }
            </dl>
        </div>
    }
}

fn settings(dynamic: &Dynamic) -> [(&'static str, Option<String>); 7] {
    let pace = dynamic.paced_by.as_ref().zip(dynamic.effective_lag);
    [
        ("Target lag", dynamic.target_lag.clone().or(Some("None: the scheduler is off".into()))),
        ("Paced by", pace.map(|(name, lag)| format!("{name}, at {}", format::duration(lag)))),
        ("Refresh mode", Some(dynamic.refresh_mode.clone())),
        ("Data timestamp", dynamic.data_timestamp.map(format::timestamp)),
        ("Warehouse", Some(dynamic.warehouse.clone())),
        ("Initializes on", dynamic.initialization_warehouse.clone()),
        ("Frozen where", dynamic.frozen_where.clone()),
    ]
}
