//! The bar along the top. On a narrow screen its entries fold into one menu.

use lagline_display::format;
use yew::prelude::{Html, Properties, component, html};

use super::icon::Icon;
use super::lesson::LessonsMenu;
use super::menu::{self, Menu};
use super::workspaces::WorkspaceMenu;
use crate::examples;
use crate::hooks::{use_narrow, use_session};
use crate::saved::WorkspaceStatus;
use crate::session::Session;
use crate::state::{Action, Pane, Tool};
use crate::theme::Theme;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub theme: Theme,
    pub role: String,
    /// How many messages the outbox holds.
    pub outbox: u32,
    pub in_account: bool,
    pub workspace: WorkspaceStatus,
    pub may_be_cleared: bool,
}

#[component]
pub fn Header(props: &Props) -> Html {
    let (session, narrow) = (use_session(), use_narrow());
    let button = |label: &str, act: fn(&Session)| {
        html! { <button class="quiet" onclick={session.on(act)}>{ label }</button> }
    };
    let tool = |label: &str, tool: fn() -> Tool| {
        let onclick = session.send(move || Action::OpenTool(tool()));
        html! { <button class="quiet" {onclick}>{ label }</button> }
    };
    let entries = html! {
        <>
            { example_menu(&session) }
            <LessonsMenu />
            <WorkspaceMenu status={props.workspace.clone()} may_be_cleared={props.may_be_cleared} />
            <p class="tagline wide"><span>{ "A flight simulator for Snowflake Dynamic Tables" }</span></p>
            if !narrow { { account(props, &session) } }
            { tool("Tune", || Tool::Tune) }
            if !narrow { { tool("Keys", || Tool::Keys) } }
            { button("Reset", Session::reset) }
            { button("Share", Session::share) }
            { theme_menu(props.theme, &session) }
        </>
    };
    html! {
        <header>
            <h1>{ Icon::Sawtooth.draw() }<span>{ "Lagline" }</span></h1>
            if narrow { <Menu name="Menu">{ entries }</Menu> } else { { entries } }
        </header>
    }
}

fn example_menu(session: &Session) -> Html {
    html! {
        <Menu name="Examples">
            for item in &examples::ALL {
                { menu::item(item.title, item.summary, session.on(|s| s.load_example(item))) }
            }
            { menu::item("Blank", "An empty editor and account.", session.on(Session::load_blank)) }
        </Menu>
    }
}

fn account(props: &Props, session: &Session) -> Html {
    let toggled = if props.in_account { Pane::Graph } else { Pane::Account };
    html! {
        <button
            class="quiet"
            aria-expanded={props.in_account.to_string()}
            onclick={session.send(move || Action::ShowPane(toggled))}
        >
            { "Account" }
            <small class="muted role">{ &props.role }</small>
            if props.outbox > 0 {
                <small class="accent">{ format::count(props.outbox.into(), "message") }</small>
            }
        </button>
    }
}

fn theme_menu(chosen: Theme, session: &Session) -> Html {
    html! {
        <Menu name="Theme">
            for theme in Theme::ALL {
                <button
                    aria-pressed={(theme == chosen).to_string()}
                    onclick={session.send(move || Action::SetTheme(theme))}
                >
                    { theme.name() }
                    { Icon::Tick.draw() }
                </button>
            }
        </Menu>
    }
}
