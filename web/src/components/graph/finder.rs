//! Finds a table by name, in a graph too large to search by eye.

use lagline_views::Node;
use web_sys::HtmlInputElement;
use yew::prelude::{Callback, Html, InputEvent, KeyboardEvent, TargetCast, UseStateHandle, html};

use crate::state::Graph;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Search {
    text: String,
    /// How many matches have been stepped past.
    skipped: usize,
}

impl Search {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn finds(&self, node: &Node) -> bool {
        let text = self.text.trim().to_lowercase();
        let name = if text.contains('.') { &node.qualified_name } else { &node.name };
        !text.is_empty() && name.to_lowercase().contains(&text)
    }

    /// The indices of the nodes that it finds, the closest match first.
    fn matches(&self, graph: &Graph) -> Vec<usize> {
        let mut found: Vec<_> =
            (0..graph.nodes.len()).filter(|&n| self.finds(&graph.nodes[n])).collect();
        found.sort_by_key(|&index| graph.nodes[index].name.len());
        found
    }

    pub fn current(&self, graph: &Graph) -> Option<usize> {
        let matches = self.matches(graph);
        Some(matches[self.skipped.checked_rem(matches.len())?])
    }
}

/// Up and down go through the matches, and Enter chooses one.
pub fn finder(search: &UseStateHandle<Search>, graph: &Graph, choose: Callback<usize>) -> Html {
    let (count, current) = (search.matches(graph).len(), search.current(graph));
    let set = search.setter();
    let oninput = move |event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        set.set(Search { text, skipped: 0 });
    };
    let state = search.clone();
    let onkeydown = move |event: KeyboardEvent| {
        let skip = |by| state.set(Search { skipped: state.skipped + by, ..(*state).clone() });
        match (event.key().as_str(), current) {
            ("ArrowDown", Some(_)) => skip(1),
            ("ArrowUp", Some(_)) => skip(count - 1),
            ("Enter", Some(index)) => {
                state.set(Search::default());
                choose.emit(index);
            }
            _ => return,
        }
        event.prevent_default();
    };
    let tally = match current {
        Some(index) => {
            format!("{}, {} of {count}", graph.nodes[index].label, search.skipped % count + 1)
        }
        None if search.is_blank() => String::new(),
        None => "No such table".into(),
    };
    html! {
        <>
            <span class="tally" aria-live="polite">{ tally }</span>
            <input
                type="search"
                aria-label="Find a table"
                placeholder="Find a table"
                value={search.text.clone()}
                {oninput}
                {onkeydown}
            />
        </>
    }
}
