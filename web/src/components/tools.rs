//! The tool that is open, if one is.

use yew::prelude::{Html, html};

use super::dialog::Dialog;
use super::embed::Embed;
use super::keys;
use crate::state::{State, Tool};

pub fn open_tool(state: &State) -> Html {
    match &state.tool {
        None => Html::default(),
        Some(Tool::Embed) => html! { <Embed /> },
        Some(Tool::Keys) => html! { <Dialog title="Keys">{ keys::list() }</Dialog> },
    }
}
