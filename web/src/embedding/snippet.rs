//! The Markdown or HTML that puts some SQL into another page, as a widget or in an iframe.

use std::fmt::Write;

use super::{Panel, escape};

pub struct Snippet<'a> {
    /// The address of the site's folder, with its last slash.
    pub site: &'a str,
    pub setup: &'a str,
    pub sql: &'a str,
    pub panels: &'a [Panel],
}

impl Snippet<'_> {
    pub fn markdown(&self) -> String {
        let marked = |marker: &str, sql| escape::fenced(&format!("-- lagline-{marker}\n{sql}"));
        let mut blocks = vec![self.script()];
        if !self.setup.trim().is_empty() {
            blocks.push(marked("setup", self.setup.trim()));
        }
        blocks.push(marked(&format!("widget panels=\"{}\"", self.panel_names()), self.sql.trim()));
        blocks.join("\n\n")
    }

    pub fn widget(&self) -> String {
        let (script, panels) = (self.script(), self.panel_names());
        let mut html = format!("{script}\n<div><lagline-widget panels=\"{panels}\">\n");
        let parts =
            [("<template data-setup>", self.setup, "</template>"), ("<pre>", self.sql, "</pre>")];
        for (open, sql, close) in parts {
            if !sql.trim().is_empty() {
                _ = writeln!(html, "{open}{}{close}", escape::html(sql.trim()));
            }
        }
        html + "</lagline-widget></div>"
    }

    /// A page that holds nothing but the widget.
    pub fn address(&self) -> String {
        let mut address =
            format!("{}embed.html#panels={}", self.site, escape::parameter(&self.panel_names()));
        for (name, sql) in [("setup", self.setup.trim()), ("sql", self.sql.trim())] {
            if !sql.is_empty() {
                _ = write!(address, "&{name}={}", escape::parameter(sql));
            }
        }
        address
    }

    pub fn iframe(&self) -> String {
        format!(
            "<iframe title=\"A Lagline example\" width=\"100%\" height=\"{}\" loading=\"lazy\" \
             style=\"border: 0\"\n  src=\"{}\"></iframe>",
            self.height(),
            escape::attribute(&self.address())
        )
    }

    fn script(&self) -> String {
        let site = escape::attribute(self.site);
        format!("<script type=\"module\" src=\"{site}pkg/widget.js\"></script>")
    }

    fn panel_names(&self) -> String {
        self.panels.iter().map(|panel| panel.name()).collect::<Vec<_>>().join(" ")
    }

    /// In pixels, with room for a few rows of results. What does not fit scrolls.
    fn height(&self) -> usize {
        let panel = |panel: &Panel| match panel {
            Panel::Graph => 120,
            Panel::Rows => 160,
            Panel::Timeline => 240,
        };
        let lines = self.sql.trim().lines().count().clamp(1, 13);
        254 + 20 * lines + self.panels.iter().map(panel).sum::<usize>()
    }
}

pub fn site_of(page: &str) -> &str {
    let path = page.split(['?', '#']).next().unwrap_or(page);
    path.trim_end_matches(|character| character != '/')
}

#[cfg(test)]
mod tests {
    use super::{Panel, Snippet, site_of};

    #[test]
    fn sql_stays_text_in_the_address_of_an_iframe() {
        let iframe = Snippet {
            site: "/",
            setup: " ",
            sql: "'é+\" & #'",
            panels: &[Panel::Graph, Panel::Rows],
        }
        .iframe();
        let address = "embed.html#panels=graph+rows&amp;sql=%27%C3%A9%2B%22+%26+%23%27\">";
        assert!(iframe.contains(address), "{iframe}");
    }

    #[test]
    fn the_site_is_the_folder_of_the_page() {
        for page in ["http://h/a/", "http://h/a/index.html?x=b/c#v1.d/e", "http://h/a/#/"] {
            assert_eq!(site_of(page), "http://h/a/");
        }
    }
}
