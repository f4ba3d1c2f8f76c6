//! The one prompt of an example: do something, watch it flow, see how, try the next thing.

use yew::prelude::{Html, Properties, component, html};

use super::controls::icon_button;
use super::icon::Icon;
use crate::examples::Prompt;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Guide, Stage};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub guide: Option<Guide>,
    pub stepping: bool,
}

#[component]
pub fn GuideStrip(props: &Props) -> Html {
    let session = use_session();
    let Some(Guide { example, stage }) = props.guide.filter(|_| !props.stepping) else {
        return Html::default();
    };
    let offer = |prompt: &'static Prompt, then: fn(&Session)| {
        let onclick = session.on(move |session| session.follow_prompt(prompt, then));
        (prompt.sentence.to_owned(), Some((prompt.button, onclick)))
    };
    let (sentence, button) = match (stage, &example.follow_up) {
        (Stage::Inviting, _) => offer(&example.invitation, |session| {
            session.dispatch(Action::InvitationTaken);
            session.play();
        }),
        (Stage::Waiting { .. }, _) => (example.meanwhile.to_owned(), None),
        (Stage::CaughtUp(refresh), _) => {
            let onclick = session.send(move || Action::StepThrough(refresh));
            (format!("{} caught up.", example.watched), Some(("See how", onclick)))
        }
        (Stage::Seen, Some(prompt)) => offer(prompt, |s| s.dispatch(Action::FollowedUp)),
        (Stage::Seen | Stage::FollowedUp, _) => (example.moral.to_owned(), None),
    };
    let dismiss = move || session.dispatch(Action::EndGuide);
    html! {
        <div class="guide" role="group" aria-label="Hint">
            <p aria-live="polite">{ sentence }</p>
            <div class="offers">
                if let Some((label, onclick)) = button {
                    <button class="primary" {onclick}>{ label }</button>
                }
            </div>
            { icon_button(Icon::Cross, "Hide this hint", Some(dismiss)) }
        </div>
    }
}
