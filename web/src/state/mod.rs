//! Everything that the page knows, and the one pure reducer that changes it.
//!
//! The engine owns the facts. This holds the last overview of them, and what the visitor is
//! looking at. Nothing here calls the engine, reads a clock or writes storage: see `session`.

mod frame;

use std::collections::HashMap;
use std::rc::Rc;

use lagline_display::upcoming::Upcoming;
use lagline_views::{
    Context, Edge, Millis, NextEvent, Node, NodeKind, NodeState, ObjectId, Overview,
};
use lagline_views::{Refresh, RefreshState};

pub use self::frame::{Arrange, Frame, Pane, Presence};
use crate::examples::Example;
use crate::lesson::Card;
use crate::run::Run;
use crate::saved::WorkspaceStatus;
use crate::theme::Theme;

/// Slow enough to watch a change wait on its edge, quick enough not to bore.
const GUIDED_SPEED: u32 = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    pub clock: Clock,
    /// Keeps its identity while only the clock moves, so that a frame redraws gauges, not grids.
    pub graph: Rc<Graph>,
    pub context: Context,
    /// Counts the accounts that have been opened. Ids mean nothing from one to the next.
    pub account: u32,
    pub activity: Activity,
    /// Set while work that can be stopped is in hand.
    pub progress: Option<Progress>,
    /// How many requests the engine is taking unusually long over.
    pub stalled: u32,
    pub run: Option<Rc<Run>>,
    /// Counts the runs, which tells two with equal results apart.
    pub runs: u32,
    pub sql_selected: bool,
    pub selected: Option<ObjectId>,
    pub tab: Tab,
    pub stepping: Option<RefreshKey>,
    /// The refresh whose step-through opens at its end, on the error.
    pub failure: Option<RefreshKey>,
    pub guide: Option<Guide>,
    /// The lesson last in hand. See [`State::card`].
    pub lesson: Option<Rc<Card>>,
    pub banner: Option<Banner>,
    pub tool: Option<Tool>,
    pub workspace: WorkspaceStatus,
    /// Whether the browser has promised not to clear saved work. `None` until it is asked.
    pub storage_persists: Option<bool>,
    pub frame: Frame,
    pub theme: Theme,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Clock {
    pub now: Millis,
    pub start: Millis,
    /// While the past is being viewed, the clock's latest reading. `now` is the moment viewed.
    pub present: Option<Millis>,
    /// The moment that was last asked for, until it is shown.
    pub seeking: Option<Millis>,
    pub next_event: Option<NextEvent>,
    pub playing: bool,
    /// Simulated seconds for each real one.
    pub speed: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Rc<Node>>,
    /// Both ends of each are among the nodes.
    pub edges: Vec<Edge>,
    /// Those ends, as indices of the nodes.
    pub links: Vec<(usize, usize)>,
}

/// Whether the engine keeps versions of its rows.
pub fn has_rows(kind: NodeKind) -> bool {
    matches!(kind, NodeKind::Table | NodeKind::DynamicTable)
}

impl Graph {
    fn new(nodes: Vec<Node>, edges: Vec<Edge>) -> Self {
        let index: HashMap<_, _> = nodes.iter().map(|node| node.id).zip(0..).collect();
        let link = |edge: Edge| Some(((*index.get(&edge.from)?, *index.get(&edge.to)?), edge));
        let (links, edges) = edges.into_iter().filter_map(link).unzip();
        Self { nodes: nodes.into_iter().map(Rc::new).collect(), edges, links }
    }

    pub fn node(&self, id: ObjectId) -> Option<&Rc<Node>> {
        self.nodes.iter().find(|node| node.id == id)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Starting,
    Idle,
    Running,
    Jumping,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    pub label: String,
    /// From 0 to 1.
    pub share: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Rows,
    Refreshes,
    Definition,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RefreshKey {
    pub table_id: ObjectId,
    pub data_timestamp: Millis,
}

impl From<&Refresh> for RefreshKey {
    fn from(refresh: &Refresh) -> Self {
        Self { table_id: refresh.table_id, data_timestamp: refresh.data_timestamp }
    }
}

/// How far the visitor has followed an example's invitation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guide {
    pub example: &'static Example,
    pub stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Inviting,
    Waiting { since: Millis },
    CaughtUp(RefreshKey),
    Seen,
    FollowedUp,
}

/// What Share would hand over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offer {
    /// `None` if it would be too long.
    pub link: Option<String>,
    /// A sentence for each thing that is in it.
    pub contents: Vec<String>,
    pub with_history: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Banner {
    /// The account was replaced, and the one before can be had back.
    Replaced(String),
    Shared(Offer),
    /// A sentence for each step of the opened work that came out differently than when it was saved.
    Diverged(Vec<String>),
    Done(String),
    Trouble(String),
}

/// SQL that cannot run until its template variables have values.
#[derive(Debug, PartialEq)]
pub struct Template {
    /// The editor's whole text.
    pub script: Rc<str>,
    /// The part to run, from whose start the variables' places count.
    pub range: lagline_views::Range,
    pub variables: Vec<lagline_views::TemplateVariable>,
}

/// What covers the page while it is in use.
#[derive(Debug, Clone, PartialEq)]
pub enum Tool {
    Embed,
    Keys,
    WhyStale {
        table: String,
        at: Option<Millis>,
    },
    Preview,
    Tune,
    Variables(Rc<Template>),
    /// The files that wait to become tables. With none, it asks for some.
    AddData(Vec<web_sys::File>),
    WhyRow(lagline_views::RowChoice),
    Branch,
    Workspaces,
    Dbt,
    Export,
    AddRow(Rc<Node>),
    Feed(Rc<Node>),
}

#[derive(Debug)]
pub enum Action {
    /// Another account has taken the place of the last.
    Opened,
    Received(Overview),
    Ran(Run),
    /// Refreshes have taken in the changes that the last run left behind.
    CaughtUp,
    Doing(Activity),
    Progress(Option<Progress>),
    Seeking(Option<Millis>),
    Stalled,
    Unstalled,
    SqlSelected(bool),
    Select(ObjectId),
    ShowTab(Tab),
    ShowPane(Pane),
    StepThrough(RefreshKey),
    ShowFailure(RefreshKey),
    CloseSteps,
    Play,
    Pause,
    SetSpeed(u32),
    Invite(&'static Example),
    InvitationTaken,
    FollowedUp,
    EndGuide,
    Lesson(Option<Rc<Card>>),
    Tell(Banner),
    Dismiss,
    OpenTool(Tool),
    CloseTool,
    Workspace(WorkspaceStatus),
    StoragePersists(bool),
    Arrange(Arrange),
    SetTheme(Theme),
}

impl Default for State {
    fn default() -> Self {
        Self {
            clock: Clock { speed: GUIDED_SPEED, ..Clock::default() },
            graph: Rc::default(),
            context: Context::default(),
            account: 0,
            activity: Activity::Starting,
            progress: None,
            stalled: 0,
            run: None,
            runs: 0,
            sql_selected: false,
            selected: None,
            tab: Tab::Rows,
            stepping: None,
            failure: None,
            guide: None,
            lesson: None,
            banner: None,
            tool: None,
            workspace: WorkspaceStatus::default(),
            storage_persists: None,
            frame: Frame::default(),
            theme: Theme::System,
        }
    }
}

impl State {
    pub fn upcoming(&self) -> Option<Upcoming<'_>> {
        Upcoming::among(self.graph.nodes.iter().map(Rc::as_ref), self.selected)
    }

    /// The lesson on show: that of the open workspace, unless the learner has closed it.
    pub fn card(&self) -> Option<Rc<Card>> {
        self.lesson
            .clone()
            .filter(|card| card.attempt.workspace == self.workspace.id && !card.attempt.closed)
    }

    pub fn reduce(mut self, action: Action) -> Self {
        match action {
            Action::Opened => {
                self.account += 1;
                self.graph = Rc::default();
                self.clock.playing = false;
                (self.selected, self.stepping, self.guide, self.run) = (None, None, None, None);
            }
            Action::Received(overview) => self.receive(overview),
            Action::Ran(run) => {
                self.banner.take_if(|banner| matches!(banner, Banner::Shared(_)));
                self.runs += 1;
                self.frame.after_run(run.failures() > 0);
                self.run = Some(Rc::new(run));
            }
            Action::CaughtUp => {
                if let Some(run) = &mut self.run {
                    Rc::make_mut(run).withdraw_left_behind();
                }
            }
            Action::Doing(activity) => self.activity = activity,
            Action::Progress(progress) => self.progress = progress,
            Action::Seeking(at) => {
                self.clock.seeking = at;
                self.clock.playing &= at.is_none();
            }
            Action::Stalled => self.stalled += 1,
            Action::Unstalled => self.stalled = self.stalled.saturating_sub(1),
            Action::SqlSelected(selected) => self.sql_selected = selected,
            Action::Select(id) => {
                (self.selected, self.stepping) = (Some(id), None);
                self.frame.turn_to(Pane::Rows);
            }
            Action::ShowTab(tab) => {
                self.tab = tab;
                self.frame.show(Pane::Rows);
            }
            Action::ShowPane(pane) => self.frame.show(pane),
            Action::StepThrough(refresh) => {
                self.failure = self.failure.filter(|_| self.stepping.is_some());
                (self.selected, self.stepping) = (Some(refresh.table_id), Some(refresh));
                self.clock.playing = false;
                self.frame.show(Pane::Rows);
            }
            Action::ShowFailure(refresh) => {
                return Self {
                    failure: Some(refresh),
                    ..self.reduce(Action::StepThrough(refresh))
                };
            }
            Action::CloseSteps => {
                self.stepping = None;
                if let Some(Guide { stage: stage @ Stage::CaughtUp(_), .. }) = &mut self.guide {
                    *stage = Stage::Seen;
                }
            }
            Action::Play => self.clock.playing = true,
            Action::Pause => self.clock.playing = false,
            Action::SetSpeed(speed) => self.clock.speed = speed,
            Action::Invite(example) => self.guide = Some(Guide { example, stage: Stage::Inviting }),
            Action::InvitationTaken => {
                if let Some(guide) = &mut self.guide {
                    guide.stage = Stage::Waiting { since: self.clock.now };
                    self.clock.speed = guide.example.speed;
                }
            }
            Action::FollowedUp => self.guide.iter_mut().for_each(|g| g.stage = Stage::FollowedUp),
            Action::EndGuide => self.guide = None,
            Action::Lesson(card) => self.lesson = card,
            Action::Tell(banner) => self.banner = Some(banner),
            Action::Dismiss => self.banner = None,
            Action::OpenTool(tool) => (self.tool, self.clock.playing) = (Some(tool), false),
            Action::CloseTool => self.tool = None,
            Action::Workspace(status) => self.workspace = status,
            Action::StoragePersists(persists) => self.storage_persists = Some(persists),
            Action::Arrange(change) => self.frame.arrange(change),
            Action::SetTheme(theme) => self.theme = theme,
        }
        self
    }

    fn receive(&mut self, overview: Overview) {
        let Overview { now, start, present, next_event, nodes, edges, context } = overview;
        (self.context, self.clock.present) = (context, present);
        self.stepping.take_if(|refresh| refresh.data_timestamp > now);
        (self.clock.now, self.clock.start, self.clock.next_event) = (now, start, next_event);
        let graph = Graph::new(nodes, edges);
        if graph != *self.graph {
            self.follow_selection(&graph);
            self.graph = Rc::new(graph);
        }
        self.follow_guide();
    }

    /// Selects the dynamic table that was just created, and never leaves a dropped table selected.
    fn follow_selection(&mut self, graph: &Graph) {
        let newest_known = self.graph.nodes.iter().map(|node| node.id).max();
        let newest_dynamic = graph.nodes.iter().rfind(|node| node.dynamic.is_some());
        let created = newest_dynamic.filter(|node| Some(node.id) > newest_known);
        let kept = self.selected.and_then(|id| graph.node(id));
        self.selected = created.or(kept).or(newest_dynamic).or(graph.nodes.last()).map(|n| n.id);
        self.stepping = self.stepping.filter(|refresh| Some(refresh.table_id) == self.selected);
    }

    /// Pauses on the refresh that answers the invitation.
    fn follow_guide(&mut self) {
        let Some(guide) = &mut self.guide else { return };
        let Stage::Waiting { since } = guide.stage else { return };
        let watched = self.graph.nodes.iter().find(|node| node.name == guide.example.watched);
        let Some(dynamic) = watched.and_then(|node| node.dynamic.as_ref()) else {
            self.guide = None;
            return;
        };
        if let Some(work) = &dynamic.last_work
            && work.data_timestamp >= since
            && work.state == RefreshState::Succeeded
            && dynamic.state != NodeState::Refreshing
        {
            guide.stage = Stage::CaughtUp(work.into());
            (self.clock.playing, self.selected) = (false, Some(work.table_id));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use lagline_views::{Millis, Node, Overview};

    use super::{Action, RefreshKey, Stage, State};
    use crate::examples;
    use crate::samples::{dynamic_table, refresh, table};

    fn received(now: Millis, nodes: Vec<Node>) -> Action {
        Action::Received(Overview { now, nodes, ..Overview::default() })
    }

    fn after(actions: impl IntoIterator<Item = Action>) -> State {
        actions.into_iter().fold(State::default(), State::reduce)
    }

    #[test]
    fn a_tick_of_the_clock_keeps_the_graph() {
        let before = after([received(0, vec![table(1)])]);
        let state = before.clone().reduce(received(5, vec![table(1)]));
        assert!(Rc::ptr_eq(&before.graph, &state.graph));
        assert_eq!(state.clock.now, 5);
    }

    #[test]
    fn the_upcoming_refresh_is_the_selected_tables_or_else_the_soonest() {
        let due = |id, at| {
            let mut node = Node { label: format!("t{id}"), ..dynamic_table(id, None) };
            node.dynamic.as_mut().unwrap().next_refresh = Some(at);
            node
        };
        let state = after([received(0, vec![table(1), due(2, 48_000), due(3, 90_000)])]);
        assert_eq!(state.upcoming().unwrap().sentence(500), "t3 refreshes in 1m 30s");
        let state = state.reduce(Action::Select(1));
        assert_eq!(state.upcoming().unwrap().sentence(48_000), "t2 is refreshing");
    }

    #[test]
    fn a_new_dynamic_table_takes_the_selection_but_a_new_table_does_not() {
        let state = after([received(0, vec![table(1), dynamic_table(2, None), table(3)])]);
        assert_eq!(state.selected, Some(2));
        let state = state.reduce(Action::Select(1));
        let state = state.reduce(received(0, vec![table(1), dynamic_table(2, None), table(4)]));
        assert_eq!(state.selected, Some(1));
    }

    #[test]
    fn dropping_a_table_closes_its_step_through() {
        let state = after([
            received(0, vec![table(1), dynamic_table(2, None)]),
            Action::Play,
            Action::StepThrough(RefreshKey { table_id: 2, data_timestamp: 0 }),
        ]);
        assert!(!state.clock.playing);
        let state = state.reduce(received(0, vec![table(1)]));
        assert_eq!((state.selected, state.stepping), (Some(1), None));
    }

    #[test]
    fn the_guide_pauses_when_the_watched_table_catches_up() {
        let worked_at = |at| vec![dynamic_table(1, Some(refresh(at, at + 1)))];
        let waiting = after([
            received(50, worked_at(48)),
            Action::Invite(examples::first()),
            Action::InvitationTaken,
            Action::Play,
            received(90, worked_at(48)),
        ]);
        assert!(waiting.clock.playing);
        let state = waiting.reduce(received(99, worked_at(96)));
        let caught_up = Stage::CaughtUp(RefreshKey { table_id: 1, data_timestamp: 96 });
        assert_eq!(state.guide.map(|guide| guide.stage), Some(caught_up));
        assert!(!state.clock.playing);
    }
}
