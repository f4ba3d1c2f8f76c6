//! Where a lesson comes from.

use serde::{Deserialize, Serialize};

/// The site's folder of lessons.
pub const COURSE: &str = "lessons";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// By its slug.
    Course(String),
    /// By the address that it was served from, after any redirection.
    Web(String),
    /// By the file's name.
    File(String),
}

impl Source {
    /// Where to fetch what `?lesson=` or the menu's field names.
    pub fn address_of(name: &str) -> String {
        if lagline_lesson::is_slug(name) {
            return format!("{COURSE}/{name}.md");
        }
        // The address that an author copies is of GitHub's page about the file.
        match name.strip_prefix("https://github.com/").and_then(|path| path.split_once("/blob/")) {
            Some((repository, file)) => {
                format!("https://raw.githubusercontent.com/{repository}/{file}")
            }
            None => name.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn a_name_is_a_slug_or_an_address() {
        assert_eq!(Source::address_of("first-table"), "lessons/first-table.md");
        assert_eq!(Source::address_of("../mine.md"), "../mine.md");
        assert_eq!(
            Source::address_of("https://github.com/a/b/blob/main/c.md"),
            "https://raw.githubusercontent.com/a/b/main/c.md"
        );
    }
}
