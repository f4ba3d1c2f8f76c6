//! The list of a course's lessons, which is the numbered list in its README.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    /// The name of its file, without `.md`.
    pub slug: String,
    pub title: String,
    pub summary: String,
}

/// Reads each line of the form `1. [Title](slug.md): Summary.`
pub fn course(readme: &str) -> Vec<Listing> {
    let listing = |line: &str| {
        let (_, rest) = line.split_once(". [")?;
        let (title, rest) = rest.split_once("](")?;
        let (slug, summary) = rest.split_once(".md): ")?;
        is_slug(slug).then(|| Listing {
            slug: slug.into(),
            title: title.into(),
            summary: summary.into(),
        })
    };
    readme.lines().filter_map(listing).collect()
}

/// Tells the name of a course's lesson from an address.
pub fn is_slug(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}
