//! A tool that covers the page while it is in use. It is a native dialog, so the browser keeps the
//! focus inside it, closes it on Escape, and gives the focus back afterwards.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDialogElement};
use yew::prelude::{AttrValue, Html, NodeRef, Properties, classes, component, html};
use yew::prelude::{use_effect_with, use_node_ref};

use super::controls::icon_button;
use super::icon::Icon;
use crate::hooks::use_session;
use crate::state::Action;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub title: AttrValue,
    /// For tables and plots.
    #[prop_or_default]
    pub wide: bool,
    /// The buttons along the bottom, the main one last.
    #[prop_or_default]
    pub footer: Option<Html>,
    pub children: Html,
}

#[component]
pub fn Dialog(props: &Props) -> Html {
    let session = use_session();
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        // It refuses only if it has left the page already.
        _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let close = {
        let node = node.clone();
        move || node.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close)
    };
    html! {
        <dialog
            ref={node}
            class={classes!(props.wide.then_some("roomy"))}
            aria-label={&props.title}
            onclose={session.send(|| Action::CloseTool)}
        >
            <div class="bar">
                <h2>{ &props.title }</h2>
                { icon_button(Icon::Cross, "Close", Some(close)) }
            </div>
            <div class="dialog-body">{ props.children.clone() }</div>
            if let Some(footer) = &props.footer { <div class="dialog-footer">{ footer.clone() }</div> }
        </dialog>
    }
}

/// False if it was closed already, as it is for the second half of a double click.
pub fn close_dialog_around(node: &NodeRef) -> bool {
    let dialog = node.cast::<Element>().and_then(|node| node.closest("dialog[open]").ok()?);
    dialog.map(|dialog| dialog.unchecked_into::<HtmlDialogElement>().close()).is_some()
}
