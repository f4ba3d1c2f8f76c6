//! What can be done to the selected object. A button writes its SQL into the script and runs it.

use std::rc::Rc;

use lagline_views::{Node, NodeKind, NodeState};
use yew::prelude::{Event, Html, html};

use crate::browser::files;
use crate::session::Session;
use crate::state::{Action, RefreshKey, Tool};

pub fn actions(node: &Rc<Node>, session: &Session) -> Html {
    let button = |(label, sql): (&'static str, String)| {
        let title = sql.clone();
        let onclick = session.on(move |session| session.write_and_run(&sql));
        html! { <button class="quiet" {title} {onclick}>{ label }</button> }
    };
    let tool = |label: &'static str, tool: fn(Rc<Node>) -> Tool| {
        let node = node.clone();
        let onclick = session.send(move || Action::OpenTool(tool(node.clone())));
        html! { <button class="quiet" aria-haspopup="dialog" {onclick}>{ label }</button> }
    };
    // A table that is held back from upstream has no last refresh worth seeing: see `fault`.
    let last_work = node.dynamic.as_ref().and_then(|dynamic| match &dynamic.fault {
        Some(fault) => (fault.table_id == node.id).then_some(fault),
        None => dynamic.last_work.as_ref(),
    });
    html! {
        <div class="actions">
            { for statements(node).into_iter().map(button) }
            if node.kind == NodeKind::Table {
                { tool("Add a row", Tool::AddRow) }
                { tool("Feed this table", Tool::Feed) }
            }
            if node.kind == NodeKind::Stage { { file_picker(node, session) } }
            if let Some(refresh) = last_work.map(RefreshKey::from) {
                <button
                    title="The latest refresh that had work to do"
                    onclick={session.send(move || Action::StepThrough(refresh))}
                >
                    { "Step through last refresh" }
                </button>
            }
        </div>
    }
}

fn statements(node: &Node) -> Vec<(&'static str, String)> {
    let name = &node.qualified_name;
    let suspended = node.dynamic.as_ref().is_some_and(|d| d.state == NodeState::Suspended);
    match node.kind {
        NodeKind::Table => Vec::new(),
        NodeKind::View | NodeKind::MaterializedView | NodeKind::Stream => {
            vec![("Show its rows", format!("SELECT * FROM {name};"))]
        }
        NodeKind::DynamicTable => vec![
            match suspended {
                true => ("Resume", format!("ALTER DYNAMIC TABLE {name} RESUME;")),
                false => ("Suspend", format!("ALTER DYNAMIC TABLE {name} SUSPEND;")),
            },
            ("Refresh now", format!("ALTER DYNAMIC TABLE {name} REFRESH;")),
        ],
        NodeKind::Task => vec![
            ("Resume", format!("ALTER TASK {name} RESUME;")),
            ("Suspend", format!("ALTER TASK {name} SUSPEND;")),
            ("Execute now", format!("EXECUTE TASK {name};")),
        ],
        NodeKind::Stage => vec![("List its files", format!("LIST @{name};"))],
    }
}

fn file_picker(stage: &Node, session: &Session) -> Html {
    let (session, stage) = (session.clone(), stage.qualified_name.clone());
    let onchange = move |event: Event| session.add_files(stage.clone(), files::chosen(&event));
    html! {
        <label class="picker">
            { "Add files" }
            <input type="file" class="hidden" multiple=true {onchange} />
        </label>
    }
}
