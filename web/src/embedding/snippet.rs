//! The HTML that puts some SQL into another page, as a widget or in an iframe.
//!
//! Invariant: the SQL stays text, in HTML and in the Markdown or template that the HTML is pasted
//! into. So it holds no blank line, which would end a block of HTML there, and no brace.

use std::fmt::Write;

use super::Panel;

pub struct Snippet<'a> {
    /// The address of the site's folder, with its last slash.
    pub site: &'a str,
    pub setup: &'a str,
    pub sql: &'a str,
    pub panels: &'a [Panel],
}

impl Snippet<'_> {
    pub fn widget(&self) -> String {
        let site = escape(self.site);
        let mut html = format!(
            "<script type=\"module\" src=\"{site}pkg/widget.js\"></script>\n\
             <div><lagline-widget panels=\"{}\">\n",
            self.panel_names()
        );
        for (attributes, sql) in [(" hidden data-setup", self.setup.trim()), ("", self.sql.trim())]
        {
            if !sql.is_empty() {
                _ = writeln!(html, "<pre{attributes}>{}</pre>", escape(sql));
            }
        }
        html + "</lagline-widget></div>"
    }

    /// A page that holds nothing but the widget.
    pub fn address(&self) -> String {
        let mut address = format!("{}embed.html#panels={}", self.site, encode(&self.panel_names()));
        for (name, sql) in [("setup", self.setup.trim()), ("sql", self.sql.trim())] {
            if !sql.is_empty() {
                _ = write!(address, "&{name}={}", encode(sql));
            }
        }
        address
    }

    pub fn iframe(&self) -> String {
        format!(
            "<iframe title=\"A Lagline example\" width=\"100%\" height=\"{}\" loading=\"lazy\" \
             style=\"border: 0\"\n  src=\"{}\"></iframe>",
            self.height(),
            escape(&self.address())
        )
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
        230 + 20 * lines + self.panels.iter().map(panel).sum::<usize>()
    }
}

pub fn site_of(page: &str) -> &str {
    let path = page.split(['?', '#']).next().unwrap_or(page);
    path.trim_end_matches(|character| character != '/')
}

fn escape(text: &str) -> String {
    let mut html = String::new();
    for line in text.split_inclusive('\n') {
        for character in line.chars() {
            match character {
                '&' => html.push_str("&amp;"),
                '<' => html.push_str("&lt;"),
                '>' => html.push_str("&gt;"),
                '"' => html.push_str("&quot;"),
                '\n' if line.trim().is_empty() => html.push_str("&#10;"),
                '{' | '}' | '`' => _ = write!(html, "&#{};", u32::from(character)),
                _ => html.push(character),
            }
        }
    }
    html
}

/// As `URLSearchParams` reads it.
fn encode(text: &str) -> String {
    text.bytes().fold(String::new(), |mut url, byte| {
        match byte {
            b' ' => url.push('+'),
            b'-' | b'.' | b'_' | b',' => url.push(byte.into()),
            _ if byte.is_ascii_alphanumeric() => url.push(byte.into()),
            _ => _ = write!(url, "%{byte:02X}"),
        }
        url
    })
}

#[cfg(test)]
mod tests {
    use super::{Panel, Snippet, site_of};

    const SNIPPET: Snippet = Snippet {
        site: "https://example.com/lab/",
        setup: "A;\n\n  \nB;\n",
        sql: "SELECT '</pre><b>&amp;', \"é+\", {{ x }};",
        panels: &[Panel::Graph, Panel::Rows],
    };

    #[test]
    fn sql_stays_text_in_html_markdown_and_templates() {
        assert_eq!(
            SNIPPET.widget(),
            "<script type=\"module\" src=\"https://example.com/lab/pkg/widget.js\"></script>\n\
             <div><lagline-widget panels=\"graph rows\">\n\
             <pre hidden data-setup>A;\n&#10;  &#10;B;</pre>\n\
             <pre>SELECT '&lt;/pre&gt;&lt;b&gt;&amp;amp;', &quot;é+&quot;, \
             &#123;&#123; x &#125;&#125;;</pre>\n\
             </lagline-widget></div>"
        );
    }

    #[test]
    fn sql_stays_text_in_the_address_of_an_iframe() {
        let iframe = Snippet { setup: " ", sql: "'é+\" & #'", ..SNIPPET }.iframe();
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
