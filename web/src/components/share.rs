//! The link to a workspace, with what is in it. Nothing is copied until the visitor has seen that.

use lagline_display::format;
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::{FocusEvent, Html, Properties, TargetCast, component, html, use_state};

use super::controls::checkbox;
use crate::browser::address;
use crate::hooks::use_session;
use crate::state::{Action, Offer, Tool};

/// In characters. Mail and chat programs are apt to cut a link that is longer.
const LONG_LINK: usize = 8000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub offer: Offer,
}

#[component]
pub fn Share(Props { offer }: &Props) -> Html {
    let session = use_session();
    let with_history = offer.with_history;
    let set_history = {
        let session = session.clone();
        move |on| session.offer_to_share(on)
    };
    let advice = match offer.link.as_ref().map(String::len) {
        None => " It is too large for a link, so send it as a file.".into(),
        Some(length) if length > LONG_LINK => {
            let length = format::number(length as u64);
            format!(" At {length} characters, mail or chat may cut the link short.")
        }
        Some(_) => " No server sees the link.".to_owned(),
    };
    html! {
        <div class="share">
            <p>
                <strong>{ "This is what you share. " }</strong>
                { offer.contents.join(" ") }
                { advice }
            </p>
            if let Some(link) = &offer.link { <Link link={link.clone()} /> }
            { checkbox("Whole history", with_history, set_history) }
            <button onclick={session.on(move |session| session.export_open_workspace(with_history))}>
                { "Download as a file" }
            </button>
            <button onclick={session.send(|| Action::OpenTool(Tool::Embed))}>{ "Embed" }</button>
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct LinkProps {
    link: String,
}

#[component]
fn Link(LinkProps { link }: &LinkProps) -> Html {
    let attempt = use_state(|| None::<(String, bool)>);
    let copy = {
        let (link, attempt) = (link.clone(), attempt.setter());
        move |_| {
            let (link, attempt) = (link.clone(), attempt.clone());
            spawn_local(async move {
                let copied = address::copy(&link).await;
                attempt.set(Some((link, copied)));
            });
        }
    };
    let label = match &*attempt {
        Some((tried, true)) if tried == link => "Copied",
        Some((tried, false)) if tried == link => "Copy it by hand",
        _ => "Copy link",
    };
    let onfocus = |e: FocusEvent| e.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <>
            <input aria-label="Link" readonly=true value={link.clone()} {onfocus} />
            <button class="primary" onclick={copy}>{ label }</button>
        </>
    }
}
