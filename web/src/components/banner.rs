//! Lines under the header about the work as a whole. They stay until they are answered.

use web_sys::HtmlInputElement;
use yew::prelude::{FocusEvent, Html, Properties, TargetCast, component, html};

use super::controls::icon_button;
use super::icon::Icon;
use super::update::UpdateBanner;
use crate::hooks::use_session;
use crate::session::Session;
use crate::state::{Action, Banner, Tool};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub banner: Option<Banner>,
    pub unsaved: bool,
    pub stalled: bool,
}

#[component]
pub fn Banners(props: &Props) -> Html {
    let session = use_session();
    html! {
        <aside class="banners" aria-label="Messages" aria-live="polite">
            <UpdateBanner />
            if props.stalled {
                <div class="banner">
                    <p>{ "The engine is still working. Stopping it undoes only this step." }</p>
                    <button onclick={session.on(Session::stop_engine)}>
                        { "Stop the engine" }
                    </button>
                </div>
            }
            if props.unsaved {
                <div class="banner">
                    <p>{ "This work is unsaved, in this tab only. Your own is untouched." }</p>
                    <button onclick={session.on(Session::keep)}>{ "Keep it as mine" }</button>
                    <button onclick={session.on(Session::back_to_own_work)}>
                        { "Back to my work" }
                    </button>
                </div>
            }
            if let Some(banner) = &props.banner { { draw(banner, &session) } }
        </aside>
    }
}

fn draw(banner: &Banner, session: &Session) -> Html {
    let body = match banner {
        Banner::Replaced(sentence) => html! {
            <><p>{ sentence }</p><button onclick={session.on(Session::undo)}>{ "Undo" }</button></>
        },
        Banner::Shared { link, copied } => {
            let lead = if *copied { "Link copied." } else { "Copy this link." };
            let onfocus = |e: FocusEvent| e.target_unchecked_into::<HtmlInputElement>().select();
            html! {
                <>
                    <p>
                        { lead }
                        { " It holds the script and all that has run; no server sees it." }
                    </p>
                    <input aria-label="Link" readonly=true value={link.clone()} {onfocus} />
                    <button onclick={session.send(|| Action::OpenTool(Tool::Embed))}>{ "Embed" }</button>
                </>
            }
        }
        Banner::Done(sentence) => html! { <p>{ sentence }</p> },
        Banner::Trouble(sentence) => html! { <p class="remove" role="alert">{ sentence }</p> },
    };
    let session = session.clone();
    let dismiss = move || session.dispatch(Action::Dismiss);
    html! {
        <div class="banner">{ body }{ icon_button(Icon::Cross, "Dismiss", Some(dismiss)) }</div>
    }
}
