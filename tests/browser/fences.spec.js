// Code blocks that become widgets, in the HTML that Markdown tools make of them.
import { SETUP, expect, test } from "./docs-site.js";

/** @param {string} sql */
const fence = (sql) => `<pre><code class="language-sql">${sql}\n</code></pre>`;

const LINES = ["-- lagline-widget panels=''", "SELECT 2*3*7", "", "  AS answer;"];
/** @param {(line: string, number: number) => string} draw */
const lines = (draw) => LINES.map((line, index) => draw(line, index + 1)).join("");

const DIALECTS = [
  fence(LINES.join("\n")),
  // mdBook
  `<pre><div class="buttons"><button>Copy</button></div><code class="language-sql hljs">${LINES.join("\n")}</code></pre>`,
  // Pygments, with line numbers in a table and in the lines
  `<div class="highlight"><table><tr><td class="linenos"><div><pre>1\n2\n3\n4</pre></div></td>
    <td><div><pre><button>Copy</button><code>${LINES.join("\n")}</code></pre></div></td></tr></table></div>`,
  `<div class="highlight"><pre><code>${lines((line, n) => `<span class="linenos">${n}</span>${line}\n`)}</code></pre></div>`,
  // Docusaurus
  `<div class="language-sql theme-code-block"><div><pre><code>${lines((line) => `<span>${line}<br></span>`)}</code></pre>
    <button>Copy</button></div></div>`,
];

test("a marked block becomes a widget, whoever highlighted it, and follows the page", async ({ docs, page }) => {
  await docs.open(docs.script + DIALECTS.join("") + fence("-- lagline-widgets are blocks too\nSELECT 1;"));
  await expect(page.locator("lagline-widget")).toHaveCount(DIALECTS.length);
  for (const index of DIALECTS.keys()) {
    const widget = docs.widget(index);
    await widget.see();
    await expect(widget.editor.locator(".cm-line")).toHaveText(LINES.slice(1));
    await widget.run();
    await expect(widget.results.getByRole("cell")).toHaveText("42");
  }
  await expect(page.getByRole("button", { name: "Copy" })).toHaveCount(0);
  await expect(page.locator("pre:visible")).toHaveText([/blocks too/]);

  await expect(docs.widget().frame).toHaveCSS("color-scheme", "light");
  await page.evaluate(() => (document.body.style.color = "#ddd"));
  await expect(docs.widget().frame).toHaveCSS("color-scheme", "dark");

  // A framework rewrites one block for the next page, and drops the others.
  await page.evaluate(() => {
    const [first, ...others] = document.querySelectorAll("main > :is(pre, div)");
    first.children[0].textContent = "-- lagline-widget onclick=alert(1)\nSELECT 'next';";
    for (const other of others) other.remove();
  });
  await expect(page.locator("lagline-widget")).toHaveCount(1);
  await docs.widget().see();
  await expect(docs.widget().editor).toHaveText("SELECT 'next';");
  await expect(docs.widget().element.getByRole("alert")).toContainText("no setting “onclick”");
  await expect(docs.widget().element).not.toHaveAttribute("onclick");
});

test("each block of a chain starts where those above it end", async ({ docs, page }) => {
  const insert = fence("INSERT INTO orders VALUES ('2026-01-05', 1);");
  await docs.open(`${docs.script}<meta name="lagline-blocks" content=".language-sql" data-chain="page" data-panels="">
    ${fence(`-- lagline-setup\n${SETUP}`)}${insert}${fence("SELECT meant_to_fail;")}${insert}
    ${fence("SELECT SUM(amount) FROM orders;")}${fence("-- lagline-widget chain=\nSELECT * FROM orders;")}`);
  const [first, sum, apart] = [0, 3, 4].map((index) => docs.widget(index));
  await sum.see();
  await first.see();
  await first.run();
  await sum.run();
  await expect(sum.results.getByRole("cell")).toHaveText("122.00");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByText("CREATE TABLE orders")).toBeHidden();
  await apart.see();
  await apart.run();
  await expect(apart.results).toContainText("does not exist");
});
