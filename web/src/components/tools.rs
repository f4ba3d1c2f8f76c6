//! The tool that is open, if one is.

use yew::prelude::{Html, html};

use super::dialog::Dialog;
use super::keys;
use super::preview::Preview;
use super::tune::Tune;
use crate::state::{State, Tool};

pub fn open_tool(state: &State) -> Html {
    match &state.tool {
        None => Html::default(),
        Some(Tool::Keys) => html! { <Dialog title="Keys">{ keys::list() }</Dialog> },
        Some(Tool::Preview) => html! { <Preview /> },
        Some(Tool::Tune) => html! { <Tune /> },
    }
}
