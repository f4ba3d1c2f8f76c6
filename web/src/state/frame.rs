//! Which panes are on show, and what the visitor has folded, expanded or resized.
//!
//! A pane that has been left alone has no size here: `layout.css` fits it to the window.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pane {
    Sql,
    Results,
    #[default]
    Graph,
    Rows,
    Time,
    Account,
}

impl Pane {
    /// As on its tab.
    pub fn title(self) -> &'static str {
        match self {
            Self::Sql => "SQL",
            Self::Results => "Results",
            Self::Graph => "Graph",
            Self::Rows => "Rows",
            Self::Time => "Time",
            Self::Account => "Account",
        }
    }

    /// As in "Fold the editor", and in the names that `layout.css` gives its class and its size.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Sql => "editor",
            Self::Results => "results",
            Self::Graph => "graph",
            Self::Rows => "rows",
            Self::Time => "timeline",
            Self::Account => "account",
        }
    }
}

const PANES: usize = Pane::Account as usize + 1;

/// How a pane appears.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Hidden,
    /// Only its name is left.
    Folded,
    /// In its usual place, among the others.
    Open,
    /// In the place of all the others.
    Alone,
    /// Results, brought from out of sight to below the pane that the visitor is in.
    Drawer,
}

/// A change to the frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arrange {
    Fold(Pane),
    Unfold(Pane),
    Expand(Pane),
    Shrink,
    /// The editor's width or another pane's height, in pixels. `None` fits it to the window again.
    Resize(Pane, Option<f64>),
    OpenDrawer,
    CloseDrawer,
    CloseAccount,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Frame {
    /// The chosen tab of a narrow screen. On a wide one, `Account` opens that column.
    pub tab: Pane,
    expanded: Option<Pane>,
    folded: [bool; PANES],
    sizes: [Option<f64>; PANES],
    /// The last run's results are to be shown even if their pane is out of sight.
    drawer: bool,
}

impl Frame {
    pub fn size(&self, pane: Pane) -> Option<f64> {
        self.sizes[pane as usize]
    }

    /// The pane that has the window to itself.
    pub fn alone(&self, narrow: bool) -> Option<Pane> {
        match self.expanded {
            expanded if !narrow => expanded,
            Some(Pane::Results) if self.tab == Pane::Sql => Some(Pane::Results),
            _ => Some(self.tab),
        }
    }

    pub fn presence(&self, pane: Pane, narrow: bool) -> Presence {
        let alone = self.alone(narrow);
        let has_place = match pane {
            Pane::Account => self.tab == pane,
            Pane::Results if narrow => self.tab == Pane::Sql,
            Pane::Results => alone.is_none() && !self.folded[Pane::Sql as usize],
            _ => alone.is_none(),
        };
        match has_place {
            _ if alone == Some(pane) => Presence::Alone,
            true if self.folded[pane as usize] => Presence::Folded,
            true => Presence::Open,
            false if pane == Pane::Results && self.drawer => Presence::Drawer,
            false => Presence::Hidden,
        }
    }

    /// Turns a narrow screen to the pane, and leaves a wide one as the visitor has arranged it.
    pub fn turn_to(&mut self, pane: Pane) {
        self.tab = if pane == Pane::Results { Pane::Sql } else { pane };
        self.drawer = false;
    }

    /// Brings the pane into view on any screen.
    pub fn show(&mut self, pane: Pane) {
        self.turn_to(pane);
        self.folded[pane as usize] = false;
        self.folded[self.tab as usize] = false;
        self.expanded.take_if(|expanded| ![*expanded, Pane::Account].contains(&pane));
    }

    /// A failure is never left out of sight.
    pub fn after_run(&mut self, failed: bool) {
        self.drawer = failed;
        self.folded[Pane::Results as usize] &= !failed;
    }

    pub fn arrange(&mut self, change: Arrange) {
        match change {
            Arrange::Fold(pane) => {
                self.folded[pane as usize] = true;
                self.expanded = None;
                self.drawer = false;
            }
            Arrange::Unfold(pane) => self.folded[pane as usize] = false,
            Arrange::Expand(pane) => {
                self.show(pane);
                self.expanded = Some(pane);
            }
            Arrange::Shrink => self.expanded = None,
            Arrange::Resize(pane, size) => self.sizes[pane as usize] = size,
            Arrange::OpenDrawer => self.drawer = true,
            Arrange::CloseDrawer => self.drawer = false,
            Arrange::CloseAccount => self.tab = self.expanded.unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Presence::{Alone, Drawer, Folded, Hidden, Open};
    use super::{Arrange, Frame, Pane, Presence};

    fn panes(frame: &Frame, narrow: bool) -> [Presence; 5] {
        [Pane::Sql, Pane::Results, Pane::Graph, Pane::Rows, Pane::Time]
            .map(|pane| frame.presence(pane, narrow))
    }

    #[test]
    fn shrinking_a_pane_brings_back_the_others_as_they_were() {
        let mut frame = Frame::default();
        frame.arrange(Arrange::Fold(Pane::Time));
        frame.arrange(Arrange::Expand(Pane::Graph));
        assert_eq!(panes(&frame, false), [Hidden, Hidden, Alone, Hidden, Hidden]);
        frame.arrange(Arrange::Shrink);
        assert_eq!(panes(&frame, false), [Open, Open, Open, Open, Folded]);
    }

    #[test]
    fn a_pane_that_is_asked_for_comes_into_view() {
        let mut frame = Frame::default();
        frame.arrange(Arrange::Fold(Pane::Sql));
        frame.arrange(Arrange::Expand(Pane::Time));
        frame.show(Pane::Results);
        assert_eq!(panes(&frame, false), [Open; 5]);
        assert_eq!(panes(&frame, true), [Alone, Open, Hidden, Hidden, Hidden]);
    }

    #[test]
    fn a_failure_is_shown_where_the_visitor_is_until_they_move_on() {
        let mut frame = Frame::default();
        frame.arrange(Arrange::Fold(Pane::Results));
        frame.turn_to(Pane::Rows);
        frame.after_run(true);
        assert_eq!(panes(&frame, true), [Hidden, Drawer, Hidden, Alone, Hidden]);
        assert_eq!(panes(&frame, false), [Open; 5]);
        frame.turn_to(Pane::Graph);
        assert_eq!(panes(&frame, true), [Hidden, Hidden, Alone, Hidden, Hidden]);
    }
}
