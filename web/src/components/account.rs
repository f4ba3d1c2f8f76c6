//! The account around the tables: role and warehouse, credits, every object, and the outbox.

use lagline_display::{format, words};
use lagline_views::{CatalogEntry, Context, Message, Millis};
use yew::prelude::{Html, Properties, component, html, use_state};

use super::controls::{empty, icon_button, select};
use super::icon::Icon;
use crate::engine::calls::{self, AccountList};
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::{Action, Arrange};

/// Of objects, and of messages.
const MOST_LISTED: usize = 1000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub context: Context,
    /// With the count of runs, this moves on whenever anything has happened.
    pub next_event: Option<Millis>,
    pub runs: u32,
    /// The moment, if it is a past one.
    pub viewing: Option<Millis>,
}

#[component]
pub fn Account(Props { context, next_event, runs, viewing }: &Props) -> Html {
    let session = use_session();
    let in_outbox = use_state(|| false);
    let call = if *in_outbox { calls::outbox() } else { calls::objects() };
    let view = use_view(call, (*next_event, *runs, *viewing, context.outbox));
    let list = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(AccountList::Objects(entries))) => objects(entries, &session),
        Some(Ok(AccountList::Outbox(messages))) => outbox(messages),
        Some(Err(message)) => empty(message),
        None => Html::default(),
    };
    let switch = |label: &'static str, names: &[String], current: Option<&String>| {
        let options: Vec<_> = names.iter().map(|name| (name.clone(), name.as_str())).collect();
        let session = session.clone();
        let choose =
            move |name| session.write_and_run(&format!("USE {} {name};", label.to_uppercase()));
        select(label, &options, &current.cloned().unwrap_or_default(), choose)
    };
    let tab = |name: String, outbox: bool| {
        let (selected, setter) = ((*in_outbox == outbox).to_string(), in_outbox.setter());
        html! {
            <button role="tab" aria-selected={selected} onclick={move |_| setter.set(outbox)}>
                { name }
            </button>
        }
    };
    let close = {
        let session = session.clone();
        move || session.dispatch(Action::Arrange(Arrange::CloseAccount))
    };
    html! {
        <section class="account" aria-label="Account">
            <div class="bar">
                <h2>{ "Account" }</h2>
                { icon_button(Icon::Cross, "Close", Some(close)) }
            </div>
            // A run renews the switches, so that a USE that failed does not stay chosen.
            <dl key={*runs}>
                <dt>{ "Role" }</dt>
                <dd>{ switch("Role", &context.roles, Some(&context.role)) }</dd>
                <dt>{ "Warehouse" }</dt>
                <dd>{ switch("Warehouse", &context.warehouses, context.warehouse.as_ref()) }</dd>
                <dt>{ "Used so far" }</dt>
                <dd>{ format::credits(context.credits) }</dd>
            </dl>
            <p class="muted">{ words::CREDITS_MODEL }</p>
            <div role="tablist" aria-label="About the account">
                { tab("Objects".into(), false) }
                { tab(format!("Outbox ({})", context.outbox), true) }
            </div>
            <div class="scroller" role="tabpanel" aria-label="Listing" tabindex="0">{ list }</div>
        </section>
    }
}

/// By where they live: the account itself, then each database and schema.
fn objects(entries: &[CatalogEntry], session: &Session) -> Html {
    let home = |entry: &CatalogEntry| {
        let parts: Vec<&str> =
            entry.database.iter().chain(&entry.schema).map(String::as_str).collect();
        parts.join(".")
    };
    let mut sorted: Vec<_> = entries.iter().map(|entry| (home(entry), entry)).collect();
    sorted.sort_by(|(a, _), (b, _)| (a.is_empty(), a).cmp(&(b.is_empty(), b)));
    sorted.truncate(MOST_LISTED);
    let item = |(_, entry): &(String, &CatalogEntry)| {
        let name = match entry.node {
            Some(id) => {
                html! {
                    <button class="link" onclick={session.send(move || Action::Select(id))}>
                        { &entry.name }
                    </button>
                }
            }
            None => html! { <span>{ &entry.name }</span> },
        };
        html! {
            <li title={entry.qualified_name.clone()}>
                { name }
                <span class="muted">{ entry.kind.to_lowercase() }</span>
                if let Some(detail) = &entry.detail { <small class="muted">{ detail }</small> }
            </li>
        }
    };
    html! {
        <>
            for group in sorted.chunk_by(|a, b| a.0 == b.0) {
                <>
                    <h3>{ if group[0].0.is_empty() { "In the account" } else { &group[0].0 } }</h3>
                    <ol class="objects">{ for group.iter().map(item) }</ol>
                </>
            }
            { unlisted(entries.len(), "object") }
        </>
    }
}

/// Newest first.
fn outbox(messages: &[Message]) -> Html {
    if messages.is_empty() {
        return empty("Mail, webhooks and external calls land here. Nothing leaves the tab.");
    }
    let mut newest: Vec<_> = messages.iter().collect();
    newest.sort_by_key(|message| message.at);
    let item = |message: &Message| {
        html! {
            <li>
                <p class="muted">
                    { format::timestamp(message.at) }
                    { format!(" · {} to {}", message.channel, message.to) }
                </p>
                if let Some(subject) = &message.subject { <strong>{ subject }</strong> }
                <pre class="sql">{ &message.body }</pre>
            </li>
        }
    };
    html! {
        <>
            <ol class="outbox">{ for newest.into_iter().rev().take(MOST_LISTED).map(item) }</ol>
            { unlisted(messages.len(), "message") }
        </>
    }
}

fn unlisted(all: usize, noun: &str) -> Html {
    match all.saturating_sub(MOST_LISTED) {
        0 => Html::default(),
        more => empty(&format!("{} not listed.", format::count(more as u64, noun))),
    }
}
