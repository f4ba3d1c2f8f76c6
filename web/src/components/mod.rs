//! The page's components, a file each. They draw what they are given and call the session.

mod account;
mod actions;
mod app;
mod banner;
mod branch;
mod clock;
mod controls;
mod csv_button;
mod definition;
mod dialog;
mod edge;
mod embed;
mod graph;
mod grid;
mod guide;
mod header;
mod icon;
mod inspector;
mod keys;
mod lane;
mod menu;
mod node;
mod refreshes;
mod results;
mod rows;
mod script;
mod splitter;
mod steps;
mod timeline;
mod tools;
mod update;
mod why_row;
mod widget;
mod workspaces;

pub use app::App;
pub use widget::{Widget, WidgetProps};
