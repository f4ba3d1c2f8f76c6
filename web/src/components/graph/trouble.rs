//! How many tables are in trouble, for a graph so large that some are out of sight.

use lagline_display::{ranking, words};
use lagline_views::NodeState::{Failed, OverTarget, Suspended, UpstreamFailed};
use yew::prelude::{Html, classes, html};

use crate::components::icon;
use crate::state::Graph;

pub fn trouble(graph: &Graph) -> Html {
    let tally = |state| {
        let count =
            graph.nodes.iter().filter(|node| ranking::standing(node) == Some(state)).count();
        let (icon, colour) = icon::of_node(state);
        html! {
            if count > 0 {
                <span class={classes!("status", colour)}>
                    { icon.draw() }
                    { format!("{count} {}", words::node_state(state).to_lowercase()) }
                </span>
            }
        }
    };
    html! { <span class="trouble">{ for [Failed, UpstreamFailed, Suspended, OverTarget].map(tally) }</span> }
}
