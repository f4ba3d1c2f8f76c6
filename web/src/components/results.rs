//! What the last run gave: every statement's outcome, with errors and notices and their fixes.

use std::rc::Rc;

use lagline_display::{format, text};
use lagline_views::{Fix, Range, Severity};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::{Html, Properties, classes, component, html};
use yew::prelude::{use_effect_with, use_node_ref, use_state};

use super::clock::AdvanceUntilFresh;
use super::controls::empty;
use super::csv_button::result_button;
use super::grid;
use super::icon::Icon;
use super::learn_more::LearnMore;
use crate::hooks::{use_session, use_size};
use crate::run::{Answer, Finding, Run, Statement};
use crate::session::Session;
use crate::state::Activity;

/// A long script shows its last statements, and the first that have something to say.
const MOST_LISTED: usize = 200;
/// Earlier results are folded, and drawn when they are opened.
const GRIDS_OPEN: usize = 8;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub run: Option<Rc<Run>>,
    pub activity: Activity,
}

#[component]
pub fn Results(Props { run, activity }: &Props) -> Html {
    let scroller = use_node_ref();
    let stopped = run.as_ref().is_some_and(|run| run.should_stop());
    // It cannot scroll while it is out of sight.
    let is_shown = use_size(&scroller).0 > 0.0;
    use_effect_with((scroller.clone(), is_shown), move |(scroller, _)| {
        _ = scroller.cast().and_then(|scroller| scroll_to_news(scroller, stopped))
    });
    let session = use_session();
    let summary = match activity {
        Activity::Running => Some("Running…".to_owned()),
        _ => run.as_ref().map(|run| run.summary()),
    };
    let body = match run {
        Some(run) if run.statements.is_empty() => empty("No statement ran."),
        Some(run) => statements(run),
        None if *activity == Activity::Starting => empty("Starting the engine…"),
        None => empty("Press Run all, or Ctrl/⌘ Enter for the statement at the cursor."),
    };
    html! {
        <section class="results" aria-label="Results">
            <div class="bar"><h2>{ "Results" }</h2><span class="muted">{ summary }</span></div>
            <div class="scroller" tabindex="0" ref={scroller}>{ body }</div>
            { run.as_ref().and_then(|run| offer(run, &session)) }
        </section>
    }
}

const SAMPLE: &str = "Fill with sample data";

/// The way forward from a missing object, one that exists already, or an empty source.
fn offer(run: &Run, session: &Session) -> Option<Html> {
    let (sentence, label, act): (_, _, fn(&Session)) = if let Some((fix, _)) = run.setup_fix() {
        let moves = fix.edits.iter().any(|edit| edit.text.is_empty());
        let sentence = match moves {
            true => "Lagline can put the script in order, and add what is missing.",
            false => "Lagline can add what is missing to the script.",
        };
        (sentence, "Fix and continue", Session::fix_and_continue)
    } else if run.met_existing_object() && session.clashes_with_example(run) {
        let sentence = "Your SQL uses a name that the example has taken.";
        (sentence, "Run without the example", Session::run_without_example)
    } else if run.met_existing_object() {
        let sentence = "The account still holds what earlier runs created.";
        (sentence, "Run in a fresh account", Session::run_in_fresh_account)
    } else if run.can_sample() {
        let sentence = "Lagline can make up what is missing.";
        (sentence, SAMPLE, Session::fill_with_sample_data)
    } else if session.state().card().is_none() && session.has_empty_source() {
        let sentence = "A table that the pipeline reads is empty. Lagline can make up rows for it.";
        (sentence, SAMPLE, Session::fill_with_sample_data)
    } else {
        return None;
    };
    Some(html! {
        <div class="offer">
            <p>{ sentence }</p>
            <button class="primary" onclick={session.on(act)}>{ label }</button>
            if run.setup_fix().is_some() {
                <button onclick={session.on(Session::fill_with_sample_data)}>{ SAMPLE }</button>
            }
            if run.remainder.is_some() {
                <button onclick={session.on(Session::run_remainder)}>
                    { "Skip it and run the rest" }
                </button>
            }
        </div>
    })
}

/// The failure that stopped the run, else the first failure, else the last statement.
fn scroll_to_news(scroller: Element, stopped: bool) -> Option<()> {
    let news = if stopped { ".outcome:last-child" } else { ".failed, .outcome:last-child" };
    let news = scroller.query_selector(news).ok()??;
    scroller.set_scroll_top(news.dyn_ref::<HtmlElement>()?.offset_top());
    Some(())
}

fn statements(run: &Run) -> Html {
    let (early, late) = run.statements.split_at(run.statements.len().saturating_sub(MOST_LISTED));
    let notable = early.iter().filter(|statement| !statement.findings.is_empty()).take(MOST_LISTED);
    let listed: Vec<_> = notable.chain(late).collect();
    let unlisted = (run.statements.len() - listed.len()) as u64;
    let grids = listed.iter().rev().filter(|s| matches!(s.answer, Answer::Rows { .. }));
    let first_open = grids.take(GRIDS_OPEN).last().map_or(0, |statement| statement.range.start);
    html! {
        <ol>
            if unlisted > 0 {
                <li class="outcome muted">
                    { format::count(unlisted, "earlier statement") }
                    { " not listed." }
                </li>
            }
            for statement in listed {
                <Outcome
                    statement={statement.clone()}
                    script={run.script.clone()}
                    open={statement.range.start >= first_open}
                />
            }
        </ol>
    }
}

#[derive(PartialEq, Properties)]
struct OutcomeProps {
    statement: Rc<Statement>,
    script: Rc<str>,
    open: bool,
}

#[component]
fn Outcome(OutcomeProps { statement, script, open }: &OutcomeProps) -> Html {
    let session = use_session();
    let open = use_state(|| *open);
    let range = statement.findings.first().map_or(statement.range, |finding| finding.range);
    let answer = match &statement.answer {
        Answer::Sentence(sentence) => html! { <p>{ sentence }</p> },
        Answer::Rows { columns, rows, total, query_id } if *open => html! {
            <div class="answer">
                { grid::result(columns, rows, *total) }
                { result_button(&session, columns, rows, query_id.as_deref()) }
            </div>
        },
        Answer::Rows { total, .. } => html! {
            <button class="link" onclick={move |_| open.set(true)}>
                { "Show " }
                { format::count(*total, "row") }
            </button>
        },
        Answer::Failed => Html::default(),
    };
    // Under rows, a notice that they are stale would be out of sight.
    let (above, below) = match statement.answer {
        Answer::Rows { .. } => (Html::default(), answer),
        _ => (answer, Html::default()),
    };
    html! {
        <li class={classes!("outcome", statement.failed().then_some("failed"))}>
            <div class="statement">
                { if statement.failed() { Icon::Cross } else { Icon::Tick }.draw() }
                <code>{ &statement.headline }</code>
                <button class="link" onclick={session.on(move |s| s.editor().reveal(range))}>
                    { format!("Line {}", statement.line) }
                </button>
            </div>
            { above }
            for finding in &statement.findings { { draw_finding(finding, script) } }
            { below }
        </li>
    }
}

fn draw_finding(finding: &Finding, script: &Rc<str>) -> Html {
    let (label, colour) = match finding.severity {
        Severity::Error => ("Error", "remove"),
        Severity::NotSimulated => ("Not simulated", "late"),
        Severity::Notice => ("Notice", "frozen"),
    };
    html! {
        <div class={classes!("finding", colour)}>
            <p><strong class={colour}>{ label }</strong>{ " " }{ &finding.message }<LearnMore place={finding.manual.clone()} /></p>
            if let Some(help) = &finding.help { <p class="muted">{ help }</p> }
            for fix in &finding.fixes {
                <FixButton fix={fix.clone()} statement={finding.statement} script={script.clone()} />
            }
            if finding.code.as_deref() == Some(lagline_views::STALE_READ) {
                <AdvanceUntilFresh query={text::slice(script, finding.statement).to_owned()} />
            }
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct FixProps {
    fix: Fix,
    statement: Range,
    script: Rc<str>,
}

/// Previews its SQL, and once applied offers to run what it changed.
#[component]
fn FixButton(FixProps { fix, statement, script }: &FixProps) -> Html {
    let session = use_session();
    let applied = use_state(|| None);
    let apply = {
        let (fix, statement, applied) = (fix.clone(), *statement, applied.setter());
        session.on(move |session| applied.set(Some(session.apply_fix(&fix, statement))))
    };
    let run = {
        let (fix, statement, applied) = (fix.clone(), *statement, applied.setter());
        session.on(move |session| applied.set(Some(session.run_fixed(&fix, statement))))
    };
    let undo = {
        let applied = applied.setter();
        session.on(move |session| applied.set((!session.editor().undo_fix()).then_some(false)))
    };
    let preview = fix.edits.iter().take(3).map(|edit| match edit.text.trim() {
        "" => html! { <del>{ text::headline(text::slice(script, edit.range)) }</del> },
        sql => html! { <ins>{ text::headline(sql) }</ins> },
    });
    let offer = match *applied {
        None => {
            html! {
                <><button onclick={apply}>{ &fix.title }</button><code>{ for preview }</code></>
            }
        }
        Some(true) => html! {
            <>
                <button onclick={run}>{ "Run the fixed SQL" }</button>
                <button class="link" onclick={undo}>{ "Undo fix" }</button>
                <span class="muted">{ "Applied in the editor." }</span>
            </>
        },
        Some(false) => {
            html! { <span class="muted">{ "That SQL has changed. Run it again." }</span> }
        }
    };
    html! { <div class="fix">{ offer }</div> }
}
