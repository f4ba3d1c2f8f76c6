//! Writes the Markdown or HTML that puts the visitor's pipeline into a page of their own.

use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlTextAreaElement;
use yew::prelude::{AttrValue, FocusEvent, Html, InputEvent, Properties, TargetCast};
use yew::prelude::{UseStateHandle, component, hook, html, use_effect_with, use_state};

use super::controls::checkbox;
use super::dialog::Dialog;
use crate::browser::address;
use crate::embedding::{Panel, Snippet, site_of};
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::state::State;

#[component]
pub fn Embed() -> Html {
    let session = use_session();
    let setup = use_state(String::new);
    use_effect_with((), {
        let (session, setup) = (session.clone(), setup.setter());
        move |()| {
            let script = session.editor().text();
            let call = calls::with_waits(script.clone());
            session.view(call, move |whole| setup.set(whole.unwrap_or(script)));
        }
    });
    let sql = use_state(|| first_query(&session.state()));
    let panels = use_state(|| vec![Panel::Graph, Panel::Rows]);
    let choice = |panel: Panel, label| {
        let panels = panels.clone();
        checkbox(label, panels.contains(&panel), move |on| {
            let kept = |other: &Panel| if *other == panel { on } else { panels.contains(other) };
            panels.set(Panel::ALL.into_iter().filter(kept).collect());
        })
    };
    let page = gloo_utils::window().location().href().unwrap_or_default();
    let masked_setup = use_masked(&setup);
    let masked_sql = use_masked(&sql);
    let snippet =
        Snippet { site: site_of(&page), setup: &masked_setup, sql: &masked_sql, panels: &panels };
    html! {
        <Dialog title="Embed" wide=true>
            <div class="embed">
                <div>
                    { field("Setup", "Runs out of sight. Files are left out, and secrets masked.", &setup) }
                    { field("Shown SQL", "Readers edit and run this.", &sql) }
                    <div class="embed-panels" role="group" aria-label="Panels">
                        <strong>{ "Panels" }</strong>
                        { choice(Panel::Graph, "Graph") }
                        { choice(Panel::Rows, "Rows") }
                        { choice(Panel::Timeline, "Timeline") }
                        <a href={snippet.address()} target="_blank" rel="noopener">{ "Try it" }</a>
                    </div>
                </div>
                <div>
                    <Output
                        name="Markdown"
                        hint="For a docs site. Other origins need CORS."
                        code={snippet.markdown()}
                    />
                    <Output
                        name="Widget"
                        hint="The same in HTML, for any page."
                        code={snippet.widget()}
                    />
                    <Output
                        name="Iframe"
                        hint="For a site that allows no scripts."
                        code={snippet.iframe()}
                    />
                </div>
            </div>
        </Dialog>
    }
}

/// Empty until the engine has answered, so that a snippet never holds a secret.
#[hook]
fn use_masked(sql: &str) -> String {
    use_view(calls::mask("embed.sql", sql.to_owned()), ())
        .and_then(|view| view.answer.clone().ok())
        .unwrap_or_default()
}

fn first_query(state: &State) -> String {
    let node = state.selected.and_then(|id| state.graph.node(id));
    let table = node.filter(|node| crate::state::has_rows(node.kind));
    table.map(|table| format!("SELECT * FROM {};", table.qualified_name)).unwrap_or_default()
}

fn field(name: &'static str, hint: &'static str, text: &UseStateHandle<String>) -> Html {
    let setter = text.setter();
    let oninput =
        move |e: InputEvent| setter.set(e.target_unchecked_into::<HtmlTextAreaElement>().value());
    html! {
        <div class="embed-field">
            <p><strong>{ name }</strong><span class="muted">{ hint }</span></p>
            <textarea aria-label={name} spellcheck="false" value={(**text).clone()} {oninput} />
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct OutputProps {
    name: &'static str,
    hint: &'static str,
    code: AttrValue,
}

#[component]
fn Output(OutputProps { name, hint, code }: &OutputProps) -> Html {
    let attempt = use_state(|| None::<(AttrValue, bool)>);
    let copy = {
        let (code, attempt) = (code.clone(), attempt.setter());
        move |_| {
            let (code, attempt) = (code.clone(), attempt.clone());
            spawn_local(async move {
                let copied = address::copy(&code).await;
                attempt.set(Some((code, copied)));
            });
        }
    };
    let note = match &*attempt {
        Some((tried, true)) if tried == code => "Copied.",
        Some((tried, false)) if tried == code => "The browser would not copy it. Copy it below.",
        _ => hint,
    };
    let onfocus = |e: FocusEvent| e.target_unchecked_into::<HtmlTextAreaElement>().select();
    html! {
        <div class="embed-field">
            <p>
                <strong>{ *name }</strong>
                <span class="muted" aria-live="polite">{ note }</span>
                <button aria-label={format!("Copy the {}", name.to_lowercase())} onclick={copy}>
                    { "Copy" }
                </button>
            </p>
            <textarea aria-label={*name} readonly=true value={code.clone()} {onfocus} />
        </div>
    }
}
