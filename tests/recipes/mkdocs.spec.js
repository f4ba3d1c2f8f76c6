// The MkDocs recipe, in a strict build with Material. ./x puts `mkdocs` on PATH.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Playground } from "../browser/playground.js";
import { serve } from "../browser/serve.js";
import { AWKWARD, MANUALS_EXAMPLES, expect, printed, seeWidget, test } from "./recipe.js";
import { expectAwkwardSqlToBeWhole, expectManualsExamplesToWork } from "./recipe.js";

/** With the extensions that give punctuation a meaning. */
const CONFIG = `site_name: Docs
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.instant]
  palette:
    - { scheme: default, toggle: { icon: material/brightness-7, name: Go dark } }
    - { scheme: slate, toggle: { icon: material/brightness-4, name: Go light } }
markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - smarty
  - pymdownx.caret
  - pymdownx.highlight
  - pymdownx.mark
  - pymdownx.smartsymbols
  - pymdownx.superfences
  - pymdownx.tilde
  - pymdownx.tabbed: { alternate_style: true }
`;

/**
 * @param {string} opening Of an admonition or a tab.
 * @param {string} markdown
 */
const inside = (opening, markdown) => `${opening}\n\n${markdown.replace(/^/gm, "    ")}\n\n`;

/**
 * What the Embed dialog writes, with the package at the site's own address.
 * @param {import("@playwright/test").Browser} browser
 * @param {string} site
 */
async function snippets(browser, site) {
  const lagline = await serve();
  const page = await browser.newPage();
  const lab = new Playground(page);
  await lab.open(lagline.url);
  await lab.button("Share").click();
  await lab.button("Embed").click();
  await expect(page.getByRole("textbox", { name: "Setup" })).toHaveValue(/DYNAMIC TABLE/);
  await page.getByLabel("Shown SQL").fill(AWKWARD);
  const written = [];
  for (const name of ["Markdown", "Widget"]) {
    const field = page.getByRole("textbox", { name });
    await expect(field).toHaveValue(/DYNAMIC TABLE.*answer/s);
    written.push((await field.inputValue()).replace(`${lagline.url}pkg/`, `${site}lagline/`));
  }
  await page.close();
  lagline.close();
  return written;
}

test("widgets work in pages, admonitions and tabs", async ({ project, page, browser }) => {
  const numbered = `\`\`\`sql linenums="1" title="awkward.sql"\n-- lagline-widget\n${AWKWARD}\n\`\`\``;
  const nested = [numbered, ...(await snippets(browser, project.url))];
  project.copyPackage("docs/lagline");
  project.write({
    "mkdocs.yml": `${CONFIG}site_url: ${project.url}\n${printed("MkDocs", "yaml")}`,
    "docs/index.md": `# First\n\n${MANUALS_EXAMPLES}`,
    "docs/setup.sql": printed("Without Markdown", "sql"),
    "docs/nested.md": [
      `# Nested\n\n${printed("MkDocs", "markdown")}\n`,
      ...nested.map((markdown) => inside("!!! example", markdown)),
      ...nested.map((markdown, index) => inside(`=== "Tab ${index}"`, markdown)),
    ].join(""),
  });
  project.run("mkdocs", "build", "--strict");
  expect(existsSync(join(project.folder, "site/lagline/index.html"))).toBe(false);

  await page.goto(project.url);
  await expectManualsExamplesToWork(page);

  await page.getByRole("link", { name: "Nested" }).first().click();
  await expect(page.locator("lagline-widget")).toHaveCount(1 + 2 * nested.length);
  const first = await seeWidget(page);
  await first.run();
  await expect(first.results).toContainText("620.00");
  for (const index of nested.keys()) {
    await expectAwkwardSqlToBeWhole(await seeWidget(page, 1 + index));
    await page.locator(".tabbed-labels").getByText(`Tab ${index}`).click();
    await expectAwkwardSqlToBeWhole(await seeWidget(page, 1 + nested.length + index));
  }
  await expect(page.getByRole("article").locator("pre:visible")).toHaveCount(0);
  await page.getByTitle("Go dark").click();
  await expect(first.frame).toHaveCSS("color-scheme", "dark");
});
