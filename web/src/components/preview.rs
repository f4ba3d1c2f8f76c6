//! "What will this rebuild?": the editor's SQL, tried on a fork before it is run.

use std::rc::Rc;

use lagline_display::{format, text, words};
use lagline_views::{Effect, Impact, NodeKind, Range, TableImpact};
use yew::prelude::{Html, classes, component, html, use_memo, use_state};

use super::controls::{empty, excerpt, status};
use super::dialog::Dialog;
use super::icon::Icon;
use crate::engine::calls;
use crate::hooks::{use_session, use_view};
use crate::session::Session;
use crate::state::Action;

/// How many of the statements are quoted.
const QUOTED: usize = 4;
const NOTHING_NEW: &str = "Nothing here is waiting to run. Change a table’s query or add a \
    statement, and Preview shows what that would rebuild, break or lose before you run it.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scope {
    Changes,
    Statement,
    Script,
}

impl Scope {
    const ALL: [(Self, &str); 3] = [
        (Self::Changes, "What is new"),
        (Self::Statement, "This statement"),
        (Self::Script, "Whole script"),
    ];
}

#[component]
pub fn Preview() -> Html {
    let session = use_session();
    let scope = use_state(|| match session.state().sql_selected {
        true => Scope::Statement,
        false => Scope::Changes,
    });
    let script = use_memo((), |()| session.editor().text());
    let selection = session.editor().selection();
    let at_cursor = calls::statement_at((*script).clone(), selection.start);
    let at_cursor = use_view(at_cursor, ());
    let range = match (*scope, at_cursor.as_ref().map(|view| &view.answer)) {
        (Scope::Statement, _) if selection.start < selection.end => selection,
        (Scope::Statement, Some(Ok(Some(range)))) => *range,
        (Scope::Statement, _) => Range::default(),
        _ => text::whole(&script),
    };
    let sql = text::slice(&script, range);
    let call = calls::preview(sql.into(), *scope == Scope::Changes);
    let view = use_view(call, *scope).filter(|view| view.stamp == *scope);

    let (body, footer) = match view.as_ref().map(|view| &view.answer) {
        Some(Ok(impact)) if impact.statements.is_empty() => (empty(NOTHING_NEW), None),
        Some(Ok(impact)) => {
            (report(impact, sql), Some(run_button(&impact.statements, range.start, &session)))
        }
        Some(Err(message)) => (empty(message), None),
        None => (
            empty("Trying it on a copy of the account…"),
            Some(html! { <button onclick={session.on(Session::stop_engine)}>{ "Stop" }</button> }),
        ),
    };
    html! {
        <Dialog title="What will this rebuild?" wide=true {footer}>
            <div class="scopes" role="tablist" aria-label="What to preview">
                for (choice, name) in Scope::ALL {
                    <button
                        role="tab"
                        aria-selected={(choice == *scope).to_string()}
                        onclick={let scope = scope.setter(); move |_| scope.set(choice)}
                    >
                        { name }
                    </button>
                }
            </div>
            <div class="impact" role="tabpanel" aria-label="Impact">{ body }</div>
        </Dialog>
    }
}

/// `statements` count from `offset` in the editor.
fn run_button(statements: &[Range], offset: u32, session: &Session) -> Html {
    let placed = |range: &Range| Range { start: range.start + offset, end: range.end + offset };
    let ranges: Rc<[Range]> = statements.iter().map(placed).collect();
    let label = format!("Run {}", format::count(ranges.len() as u64, "statement"));
    let onclick = session.on(move |session| {
        session.dispatch(Action::CloseTool);
        session.run_ranges(ranges.to_vec());
    });
    html! {
        <>
            <span class="muted">{ "This ran on a copy. Your account is as it was." }</span>
            <button class="primary" {onclick}>{ label }</button>
        </>
    }
}

fn report(impact: &Impact, sql: &str) -> Html {
    let more = impact.statements.len().saturating_sub(QUOTED);
    html! {
        <>
            <p class="verdict">{ summary(impact) }</p>
            <ol class="tried muted" aria-label="Statements">
                for &range in impact.statements.iter().take(QUOTED) {
                    <li><code>{ text::headline(text::slice(sql, range)) }</code></li>
                }
                if more > 0 { <li>{ format!("and {more} more") }</li> }
            </ol>
            for error in impact.errors.iter().take(QUOTED) {
                <div class="would-fail">
                    <p class="remove">{ "Would fail: " }{ &error.message }</p>
                    { excerpt(sql, error.position.range) }
                </div>
            }
            if !impact.tables.is_empty() {
                <table aria-label="Tables">
                    <thead>
                        <tr>
                            <th>{ "Table" }</th>
                            <th>{ "Effect" }</th>
                            for name in ["Rows", "Work", "Credits"] { <th class="number">{ name }</th> }
                            <th>{ "Why, and what is lost" }</th>
                        </tr>
                    </thead>
                    <tbody>{ for impact.tables.iter().map(row) }</tbody>
                </table>
            }
            <p class="muted">
                { format!(
                    "It settles in {}. Meanwhile the account uses {}, against {} without it. Times \
                     and credits are Lagline’s model, not measurements of Snowflake.",
                    format::countdown(impact.settles_in),
                    format::credits(impact.credits),
                    format::credits(impact.credits_unchanged),
                ) }
            </p>
        </>
    }
}

fn row(table: &TableImpact) -> Html {
    let rows = match (table.rows_before.map(format::number), table.rows_after.map(format::number)) {
        (Some(before), Some(after)) if before != after => Some(format!("{before} → {after}")),
        (before, after) => after.or(before),
    };
    let works = table.duration > 0;
    html! {
        <tr class={classes!((table.effect == Effect::NoData).then_some("muted"))}>
            <th scope="row" title={table.qualified_name.clone()}>
                { &table.name }
                if table.kind != NodeKind::DynamicTable {
                    <small class="muted">{ words::kind(table.kind) }</small>
                }
            </th>
            <td>{ status(mark(table.effect), table.effect.words()) }</td>
            <td class="number" data-unit="rows">{ rows }</td>
            <td class="number" data-unit="of work">
                { works.then(|| format::short_duration(table.duration)) }
            </td>
            <td class="number" data-unit="credits">
                { works.then(|| format!("{:.4}", table.credits)) }
            </td>
            <td class="notes">
                for loss in table.losses() { <p class="remove"><strong>{ loss }</strong></p> }
                for note in table.notes() { <p>{ note }</p> }
            </td>
        </tr>
    }
}

fn mark(effect: Effect) -> (Icon, &'static str) {
    match effect {
        Effect::Fails | Effect::Dropped => (Icon::Cross, "remove"),
        Effect::UpstreamFails => (Icon::BrokenLink, "late"),
        Effect::Replaced | Effect::Reinitializes => (Icon::Triangle, "late"),
        Effect::Created => (Icon::DashedRing, "add"),
        Effect::RefreshesInFull | Effect::RefreshesIncrementally | Effect::Written => {
            (Icon::Arc, "ink")
        }
        Effect::NoData => (Icon::Tick, "muted"),
    }
}

/// The answer in a line, gravest first.
fn summary(impact: &Impact) -> String {
    const FATES: [(&[Effect], &str); 4] = [
        (&[Effect::Fails, Effect::UpstreamFails], "would fail to refresh"),
        (&[Effect::Dropped], "would be dropped"),
        (&[Effect::Replaced, Effect::Reinitializes], "would be rebuilt"),
        (&[Effect::Created], "would be created"),
    ];
    let tally = |count: usize, noun, fate| {
        (count > 0).then(|| format!("{} {fate}.", format::count(count as u64, noun)))
    };
    let mut sentences = Vec::from_iter(tally(impact.errors.len(), "statement", "would fail"));
    let before = sentences.len();
    sentences.extend(FATES.iter().filter_map(|(effects, fate)| {
        let tables = impact.tables.iter().filter(|table| effects.contains(&table.effect));
        tally(tables.count(), "table", fate)
    }));
    if sentences.len() == before {
        sentences.push("No table would be rebuilt.".into());
    }
    let frozen = impact.tables.iter().any(|table| table.frozen_rows_lost > 0);
    let grants = impact.tables.iter().any(|table| !table.grants_lost.is_empty());
    sentences.push(
        match (frozen, grants) {
            (true, true) => "Frozen history and grants would be lost.",
            (true, false) => "Frozen history would be lost.",
            (false, true) => "Grants would be lost.",
            (false, false) => "No grant or frozen row would be lost.",
        }
        .into(),
    );
    sentences.join(" ")
}
