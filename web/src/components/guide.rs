//! The one prompt of an example: do something, watch it flow, see how, try the next thing.

use gloo_utils::document;
use web_sys::Element;
use yew::prelude::{Html, NodeRef, Properties, component, html, use_effect_with, use_node_ref};

use super::controls::icon_button;
use super::icon::Icon;
use super::keys;
use crate::examples::{self, Prompt};
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Guide, Pane, Stage};

const FIRST_LESSON: &str = "first-table";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub guide: Option<Guide>,
    pub stepping: bool,
}

#[component]
pub fn GuideStrip(props: &Props) -> Html {
    let session = use_session();
    let (strip, guide) = (use_node_ref(), props.guide.filter(|_| !props.stepping));
    use_effect_with((strip.clone(), guide.map(|guide| guide.stage)), |(strip, stage)| {
        lead_focus(strip, *stage == Some(Stage::Seen));
    });
    let Some(Guide { example, stage }) = guide else { return Html::default() };
    let is_first = example.slug == examples::first().slug;
    let offer = |prompt: &'static Prompt, then: fn(&Session)| {
        let onclick = session.on(move |session| session.follow_prompt(prompt, then));
        (prompt.sentence.to_owned(), Some((prompt.button, onclick)))
    };
    let (sentence, button) = match (stage, &example.follow_up) {
        (Stage::Inviting, _) => offer(&example.invitation, |session| {
            session.dispatch(Action::Dismiss);
            session.dispatch(Action::InvitationTaken);
            session.play();
        }),
        (Stage::Waiting { .. }, _) => (example.meanwhile.to_owned(), None),
        (Stage::CaughtUp(refresh), _) => {
            let onclick = session.send(move || Action::StepThrough(refresh));
            (format!("{} caught up.", example.watched), Some(("See how", onclick)))
        }
        (Stage::Seen, Some(prompt)) if is_first => offer(prompt, |session| {
            // Its effect is on the timeline, which a phone is not yet showing.
            session.dispatch(Action::ShowPane(Pane::Time));
            session.dispatch(Action::FollowedUp);
        }),
        (Stage::Seen, Some(prompt)) => offer(prompt, |s| s.dispatch(Action::FollowedUp)),
        (Stage::Seen | Stage::FollowedUp, _) => (example.moral.to_owned(), None),
    };
    let has_seen = matches!(stage, Stage::Seen | Stage::FollowedUp);
    let lesson = (is_first && has_seen).then(|| session.on(|s| s.open_lesson(FIRST_LESSON)));
    let dismiss = move || session.dispatch(Action::EndGuide);
    html! {
        <div class="guide" role="group" aria-label="Hint" tabindex="-1" ref={strip}>
            <p aria-live="polite">{ sentence }</p>
            <div class="offers">
                if let Some((label, onclick)) = button {
                    <button class="primary" {onclick}>{ label }</button>
                }
                if let Some(onclick) = lesson {
                    <button {onclick}>{ "Start lesson 1" }</button>
                }
            </div>
            { icon_button(Icon::Cross, "Hide this hint", Some(dismiss)) }
        </div>
    }
}

/// A visitor who is following the prompts finds the focus on the next one's button. They are if the
/// strip has had the focus since its last button went, or if they are `back` from the step-through.
fn lead_focus(strip: &NodeRef, back: bool) -> Option<()> {
    let strip = strip.cast::<Element>()?;
    let focused = document().active_element()?;
    if focused == strip
        || (back && focused.matches("body, .inspector, .steps, .steps *") == Ok(true))
    {
        keys::focus(&strip.query_selector(".offers button").ok()?.unwrap_or(strip));
    }
    Some(())
}
