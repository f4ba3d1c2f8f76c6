//! The link from an error or a notice to its place in the manual.

use yew::prelude::{AttrValue, Html, Properties, component, html};

use crate::hooks::use_session;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub place: AttrValue,
}

/// Opens a new tab, to leave the work in sight. `web/editor/cards.js` draws the same link.
#[component]
pub fn LearnMore(Props { place }: &Props) -> Html {
    let address = use_session().manual_address(place);
    html! {
        if let Some(href) = address {
            { " " }
            <a class="learn-more" {href} target="_blank" rel="noopener">{ "Learn more" }</a>
        }
    }
}
