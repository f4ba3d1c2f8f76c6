//! Lines under the header about the work as a whole. They stay until they are answered.

use lagline_display::format;
use lagline_views::Millis;
use yew::prelude::{Html, Properties, component, html};

use super::controls::icon_button;
use super::icon::Icon;
use super::share::Share;
use super::update::UpdateBanner;
use crate::hooks::{use_now, use_session};
use crate::saved::{SaveState, WorkspaceStatus};
use crate::session::Session;
use crate::state::{Action, Banner};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub banner: Option<Banner>,
    pub workspace: WorkspaceStatus,
    /// Set while the past is being viewed.
    pub present: Option<Millis>,
    pub stalled: bool,
}

#[component]
pub fn Banners(props: &Props) -> Html {
    let session = use_session();
    html! {
        <aside class="banners" aria-label="Messages" aria-live="polite">
            <UpdateBanner />
            if props.stalled { { stalled("Stop the engine", &session) } }
            { save_state(&props.workspace, &session) }
            if let Some(error) = &props.workspace.save_error {
                <div class="banner">
                    <p class="remove" role="alert">
                        { error }{ " Closing this tab may lose it." }
                    </p>
                    <button onclick={session.on(Session::export_failed_workspace)}>
                        { "Download as a file" }
                    </button>
                </div>
            }
            if let Some(banner) = &props.banner { { draw(banner, &session) } }
            if let Some(present) = props.present { <Viewing {present} /> }
        </aside>
    }
}

/// The offer to end a request that is taking unusually long.
pub fn stalled(label: &'static str, session: &Session) -> Html {
    html! {
        <div class="banner">
            <p>{ "The engine is still working. Stopping it undoes only this step." }</p>
            <button onclick={session.on(Session::stop_engine)}>{ label }</button>
        </div>
    }
}

fn save_state(workspace: &WorkspaceStatus, session: &Session) -> Html {
    let button = |label: &str, act: fn(&Session)| {
        html! { <button onclick={session.on(act)}>{ label }</button> }
    };
    match workspace.state {
        SaveState::Untouched | SaveState::Saved => Html::default(),
        SaveState::Unsaved => html! {
            <div class="banner">
                <p>{ "This work is unsaved, in this tab only. Your own is untouched." }</p>
                { button("Keep it as mine", Session::keep) }
                { button("Back to my work", Session::back_to_own_work) }
            </div>
        },
        SaveState::InOtherTab => html! {
            <div class="banner">
                <p>{ format!("“{}” is open in another tab, so changes here are not saved.", workspace.name) }</p>
                { button("Take over", Session::take_over) }
                { button("Make a copy", Session::keep) }
            </div>
        },
    }
}

#[derive(PartialEq, Properties)]
pub struct ViewingProps {
    pub present: Millis,
}

/// Its time changes with every frame, so screen readers are not told of that.
#[component]
pub fn Viewing(&ViewingProps { present }: &ViewingProps) -> Html {
    let (session, now) = (use_session(), use_now());
    html! {
        <div class="banner viewing">
            <p>
                { "Viewing " }
                <strong aria-live="off">{ format::time(now) }</strong>
                { "." }
                <span class="muted wide" aria-live="off">
                    { format!(" The account is as it was {} ago.", format::countdown(present - now)) }
                </span>
            </p>
            <button class="primary" onclick={session.on(Session::back_to_now)}>
                { "Back to now" }
            </button>
        </div>
    }
}

pub fn draw(banner: &Banner, session: &Session) -> Html {
    let body = match banner {
        Banner::Replaced(sentence) => html! {
            <><p>{ sentence }</p><button onclick={session.on(Session::undo)}>{ "Undo" }</button></>
        },
        Banner::Shared(offer) => html! { <Share offer={offer.clone()} /> },
        Banner::Diverged(steps) => html! {
            <details class="steps" role="alert">
                <summary>
                    { format!(
                        "{} of this work came out differently than when it was saved.",
                        format::count(steps.len() as u64, "step")
                    ) }
                </summary>
                <ul>for step in steps { <li>{ step }</li> }</ul>
            </details>
        },
        Banner::Done(sentence) => html! { <p>{ sentence }</p> },
        Banner::Trouble(sentence) => html! { <p class="remove" role="alert">{ sentence }</p> },
    };
    let session = session.clone();
    let dismiss = move || session.dispatch(Action::Dismiss);
    html! {
        <div class="banner">{ body }{ icon_button(Icon::Cross, "Dismiss", Some(dismiss)) }</div>
    }
}
