//! Draws a lesson's text. All of it goes into the page as text nodes, never as markup.

use lagline_lesson::{Block, Inline, Place, Target};
use yew::prelude::{Html, MouseEvent, html};

use crate::browser::fetch;
use crate::session::Session;

pub fn blocks(blocks: &[Block], session: &Session) -> Html {
    let block = |block: &Block| match block {
        Block::Paragraph(text) => html! { <p>{ inlines(text, session) }</p> },
        Block::List { numbered, items } => html! {
            <@{if *numbered { "ol" } else { "ul" }}>
                for item in items { <li>{ inlines(item, session) }</li> }
            </@>
        },
        Block::Code(text) => code(text),
    };
    blocks.iter().map(block).collect()
}

/// An element a line, so that one which wraps can hang.
pub fn code(text: &str) -> Html {
    html! { <pre>for line in text.lines() { <span>{ format!("{line}\n") }</span> }</pre> }
}

pub fn inlines(text: &[Inline], session: &Session) -> Html {
    let inline = |inline: &Inline| match inline {
        Inline::Text(text) => html! { { text } },
        Inline::Code(code) => html! { <code>{ code }</code> },
        Inline::Emphasis(inner) => html! { <em>{ inlines(inner, session) }</em> },
        Inline::Strong(inner) => html! { <strong>{ inlines(inner, session) }</strong> },
        Inline::Link(Target::Web(address), words) => html! {
            <>
                <a href={address.clone()} target="_blank" rel="noopener noreferrer">
                    { inlines(words, session) }
                </a>
                <small class="muted">{ format!(" ({})", fetch::host(address)) }</small>
            </>
        },
        Inline::Link(Target::Place(place), words) => {
            let pane = match place {
                Place::Results => "#results",
                Place::Graph => "#graph",
                Place::Timeline => "#timeline",
                Place::Table(..) => "#rows",
            };
            let (looker, place) = (session.clone(), place.clone());
            let onclick = move |event: MouseEvent| {
                event.prevent_default();
                looker.look_at(&place);
            };
            html! { <a href={pane} {onclick}>{ inlines(words, session) }</a> }
        }
    };
    text.iter().map(inline).collect()
}
