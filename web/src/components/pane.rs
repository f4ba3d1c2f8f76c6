//! What surrounds each pane of the playground: the buttons that fold and expand it, and its edge.

use web_sys::Element;
use yew::prelude::{AttrValue, Callback, Html, KeyboardEvent, Properties, TargetCast};
use yew::prelude::{classes, component, html, use_node_ref};

use super::icon::Icon;
use super::splitter::Splitter;
use crate::hooks::{use_narrow, use_session};
use crate::session::Session;
use crate::state::{Action, Arrange, Pane, Presence};

/// Where Escape means something else.
const USES_ESCAPE: &str = ".editor, .steps, input, select, textarea";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub pane: Pane,
    pub presence: Presence,
    /// Shown beside its name while it is folded.
    #[prop_or_default]
    pub summary: Option<AttrValue>,
    pub children: Html,
}

/// Its children stay mounted when it is out of sight, and so keep their state.
#[component]
pub fn PaneFrame(&Props { pane, presence, ref summary, ref children }: &Props) -> Html {
    let (session, narrow, node) = (use_session(), use_narrow(), use_node_ref());
    let folding = match presence {
        Presence::Folded => Control("Unfold", Icon::Unfold, Arrange::Unfold(pane)),
        Presence::Drawer => Control("Close", Icon::Cross, Arrange::CloseDrawer),
        _ => Control("Fold", Icon::Fold, Arrange::Fold(pane)),
    };
    let expanding = match presence {
        Presence::Alone => Control("Shrink", Icon::Shrink, Arrange::Shrink),
        _ => Control("Expand", Icon::Expand, Arrange::Expand(pane)),
    };
    // On a narrow screen the tabs do this, for all but the results.
    let has_controls = !narrow || pane == Pane::Results;
    let onkeydown = {
        let session = session.clone();
        move |event: KeyboardEvent| {
            let target: Element = event.target_unchecked_into();
            let is_free = !event.default_prevented() && target.closest(USES_ESCAPE) == Ok(None);
            let change = match (event.key().as_str(), presence) {
                ("Enter", _) if event.alt_key() && event.shift_key() => folding.2,
                ("Enter", _) if event.alt_key() => expanding.2,
                ("Escape", Presence::Alone) if is_free => Arrange::Shrink,
                ("Escape", Presence::Drawer) if is_free => Arrange::CloseDrawer,
                _ => return,
            };
            event.prevent_default();
            session.dispatch(Action::Arrange(change));
        }
    };
    html! {
        <div
            class={classes!("pane", format!("{}-pane", pane.noun()))}
            data-presence={format!("{presence:?}").to_lowercase()}
            ref={node.clone()}
            onkeydown={has_controls.then(|| Callback::from(onkeydown))}
        >
            if presence == Presence::Folded {
                <p class="pane-name" onclick={session.send(move || Action::Arrange(folding.2))}>
                    <strong>{ pane.title() }</strong>
                    <span class="muted">{ summary.clone() }</span>
                </p>
            }
            if has_controls {
                <div class="pane-controls">
                    { folding.button(pane, "Alt Shift Enter", &session) }
                    { expanding.button(pane, "Alt Enter", &session) }
                </div>
            }
            <div class="pane-body">{ children.clone() }</div>
            if presence == Presence::Open && matches!(pane, Pane::Results | Pane::Graph | Pane::Time) {
                <Splitter {pane} of={node} />
            }
        </div>
    }
}

/// A button's verb, its icon, and what it does.
#[derive(Clone, Copy)]
struct Control(&'static str, Icon, Arrange);

impl Control {
    fn button(self, pane: Pane, keys: &str, session: &Session) -> Html {
        let Self(verb, icon, change) = self;
        let label = format!("{verb} the {}", pane.noun());
        html! {
            <button
                class="quiet square"
                title={format!("{label} ({keys})")}
                aria-label={label}
                onclick={session.send(move || Action::Arrange(change))}
            >
                { icon.draw() }
            </button>
        }
    }
}
