//! Asks what should become of the future, when something is about to change the past.

use lagline_display::format;
use lagline_views::Millis;
use yew::prelude::{Html, Properties, component, html, use_effect_with};

use super::dialog::Dialog;
use super::menu;
use crate::hooks::use_session;
use crate::session::Choice;
use crate::state::Action;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub now: Millis,
    pub present: Option<Millis>,
}

#[component]
pub fn Branch(&Props { now, present }: &Props) -> Html {
    let session = use_session();
    use_effect_with(session.clone(), |session| {
        let session = session.clone();
        move || session.choose(None)
    });
    let choice = |choice, title, summary: &str| {
        let onclick = session.on(move |session| {
            session.choose(Some(choice));
            session.dispatch(Action::CloseTool);
        });
        menu::item(title, summary, onclick)
    };
    let present = present.unwrap_or(now);
    let (then, later) = (format::timestamp(now), format::countdown(present - now));
    html! {
        <Dialog title="Change the past?">
            <p class="question">{ format!("You are viewing {then}, and {later} of history comes after it.") }</p>
            <div class="futures">
                { choice(
                    Choice::Branch,
                    "Branch into a new workspace",
                    &format!("Go on from {then} there. This workspace stays whole."),
                ) }
                { choice(
                    Choice::Discard,
                    "Discard the future",
                    &format!("Go on from {then} here. You can undo it."),
                ) }
                { choice(
                    Choice::Return,
                    "Run at the present",
                    &format!("Go back to {} first.", format::timestamp(present)),
                ) }
            </div>
        </Dialog>
    }
}
