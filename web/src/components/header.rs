//! The bar along the top. On a narrow screen all but the manual fold into one menu.

use lagline_display::format;
use yew::prelude::{Html, Properties, classes, component, html};

use super::controls::icon_button;
use super::icon::Icon;
use super::lesson::LessonsMenu;
use super::menu::{self, Menu};
use super::workspaces::WorkspaceMenu;
use crate::examples;
use crate::hooks::{use_narrow, use_session};
use crate::saved::WorkspaceStatus;
use crate::session::Session;
use crate::state::{Action, Arrange, Pane, Tool};
use crate::theme::Theme;

/// The role that an account starts with, which goes without saying where room is short.
const FIRST_ROLE: &str = "ACCOUNTADMIN";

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
    let tool = |label: &str, title: &'static str, tool: fn() -> Tool| {
        let onclick = session.send(move || Action::OpenTool(tool()));
        html! { <button class="quiet" aria-haspopup="dialog" {title} {onclick}>{ label }</button> }
    };
    let manual = html! { <a href="manual/index.html" target="_blank">{ "Manual" }</a> };
    let show_keys = {
        let session = session.clone();
        move || session.dispatch(Action::OpenTool(Tool::Keys))
    };
    let entries = html! {
        <>
            { example_menu(&session) }
            <LessonsMenu />
            <WorkspaceMenu status={props.workspace.clone()} may_be_cleared={props.may_be_cleared} />
            <hr />
            { tool("Add data", "Make tables from CSV or JSON files", || Tool::AddData(Vec::new())) }
            { tool("dbt", "Run a dbt model or project", || Tool::Dbt) }
            { tool("Export", "Download the pipeline as SQL or as a dbt project", || Tool::Export) }
            { tool("Tune", "Compare target lags and warehouse sizes", || Tool::Tune) }
            <p class="tagline wide"><span>{ "A flight simulator for Snowflake Dynamic Tables" }</span></p>
            if narrow { <hr /> } else { { account(props, &session) } }
            { button("Reset", Session::reset) }
            { button("Share", Session::share) }
            if !narrow {
                <hr />
                { manual.clone() }
                { icon_button(Icon::Keyboard, "Keys", Some(show_keys)) }
            }
            { theme_menu(props.theme, narrow, &session) }
        </>
    };
    html! {
        <header>
            <h1>{ Icon::Sawtooth.draw() }<span>{ "Lagline" }</span></h1>
            if narrow { { manual }<Menu name="Menu">{ entries }</Menu> } else { { entries } }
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
    let is_open = props.in_account;
    let toggle = move || match is_open {
        true => Action::Arrange(Arrange::CloseAccount),
        false => Action::ShowPane(Pane::Account),
    };
    html! {
        <button
            class="quiet"
            aria-expanded={props.in_account.to_string()}
            onclick={session.send(toggle)}
        >
            { "Account" }
            <small class={classes!("muted", "role", (props.role == FIRST_ROLE).then_some("usual"))}>{ &props.role }</small>
            if props.outbox > 0 {
                <small class="accent">{ format::count(props.outbox.into(), "message") }</small>
            }
        </button>
    }
}

fn theme_menu(chosen: Theme, narrow: bool, session: &Session) -> Html {
    html! {
        <Menu name="Theme" icon={(!narrow).then_some(Icon::Contrast)}>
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
