//! The text of a lesson, in the few shapes that a card can draw.

use lagline_views::Node;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Block {
    Paragraph(Vec<Inline>),
    List {
        numbered: bool,
        items: Vec<Vec<Inline>>,
    },
    /// Shown, and never run.
    Code(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Inline {
    Text(String),
    Code(String),
    Emphasis(Vec<Inline>),
    Strong(Vec<Inline>),
    Link(Target, Vec<Inline>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// Starts with `https://` or `http://`.
    Web(String),
    Place(Place),
}

/// Somewhere in the playground to look.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Results,
    Graph,
    Timeline,
    Table(View, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Rows,
    Refreshes,
    Definition,
    /// The step-through of its latest refresh that had work to do.
    Steps,
}

impl Target {
    pub(crate) fn parse(address: &str) -> Option<Self> {
        if address.starts_with("https://") || address.starts_with("http://") {
            return Some(Self::Web(address.into()));
        }
        let place = address.strip_prefix('#')?;
        Some(Self::Place(match place.split_once('/').unwrap_or((place, "")) {
            ("results", "") => Place::Results,
            ("graph", "") => Place::Graph,
            ("timeline", "") => Place::Timeline,
            (_, "") => return None,
            ("rows", table) => Place::Table(View::Rows, table.into()),
            ("refreshes", table) => Place::Table(View::Refreshes, table.into()),
            ("definition", table) => Place::Table(View::Definition, table.into()),
            ("steps", table) => Place::Table(View::Steps, table.into()),
            _ => return None,
        }))
    }
}

impl Block {
    /// Its runs of prose: a paragraph, or the items of a list.
    pub(crate) fn runs(&self) -> &[Vec<Inline>] {
        match self {
            Self::Paragraph(inlines) => std::slice::from_ref(inlines),
            Self::List { items, .. } => items,
            Self::Code(_) => &[],
        }
    }
}

/// Whether a link's `table` is this node's name, with or without its schema and database.
pub fn is_linked_as(node: &Node, table: &str) -> bool {
    let path = format!(".{}", node.qualified_name).to_lowercase();
    node.name.eq_ignore_ascii_case(table) || path.ends_with(&format!(".{}", table.to_lowercase()))
}

/// The words alone.
pub fn plain(inlines: &[Inline]) -> String {
    let text = |inline: &Inline| match inline {
        Inline::Text(text) | Inline::Code(text) => text.clone(),
        Inline::Emphasis(inner) | Inline::Strong(inner) | Inline::Link(_, inner) => plain(inner),
    };
    inlines.iter().map(text).collect()
}

/// The tables that links lead to.
pub fn tables(inlines: &[Inline]) -> Vec<&str> {
    let mut found = vec![];
    for inline in inlines {
        match inline {
            Inline::Link(Target::Place(Place::Table(_, table)), _) => found.push(table.as_str()),
            Inline::Emphasis(inner) | Inline::Strong(inner) => found.extend(tables(inner)),
            Inline::Text(_) | Inline::Code(_) | Inline::Link(..) => {}
        }
    }
    found
}
