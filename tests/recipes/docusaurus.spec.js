// The Docusaurus recipe, in a production build. ./x installs it, and names its modules' folder.
import { join } from "node:path";
import { AWKWARD, MANUALS_EXAMPLES, expect, printed, seeWidget, test } from "./recipe.js";
import { expectAwkwardSqlToBeWhole, expectManualsExamplesToWork } from "./recipe.js";

const MODULES = process.env.DOCUSAURUS_MODULES ?? "";

test("widgets work in pages, admonitions and tabs", async ({ project, page }) => {
  const { origin, pathname } = new URL(project.url);
  const numbered = `\`\`\`sql showLineNumbers title="awkward.sql"\n-- lagline-widget\n${AWKWARD}\n\`\`\``;
  project.linkModules(MODULES);
  project.copyPackage("static/lagline");
  project.write({
    "package.json": "{}",
    "docusaurus.config.js": `const baseUrl = "${pathname}";
      export default {
        title: "Docs", url: "${origin}", baseUrl, favicon: "icon.svg", trailingSlash: true,
        presets: [["classic", { docs: { routeBasePath: "/" }, blog: false }]],
        ${printed("Docusaurus", "javascript")}
      };`,
    "static/icon.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "static/setup.sql": printed("Without Markdown", "sql"),
    "docs/index.md": `# First\n\n${MANUALS_EXAMPLES}`,
    "docs/nested.mdx": [
      'import Tabs from "@theme/Tabs";\nimport TabItem from "@theme/TabItem";',
      "# Nested",
      printed("Docusaurus", "markdown").replace("setup=/", `setup=${pathname}`),
      `:::note\n\n${numbered}\n\n:::`,
      `<Tabs>\n<TabItem value="Words">None.</TabItem>\n<TabItem value="Code">\n\n${numbered}\n\n</TabItem>\n</Tabs>`,
      // The element may also wrap a block.
      `<lagline-widget>\n\n~~~sql\n${AWKWARD}\n~~~\n\n</lagline-widget>`,
    ].join("\n\n"),
  });
  project.run(join(MODULES, ".bin/docusaurus"), "build", "--out-dir", "site");

  await page.goto(project.url);
  await expectManualsExamplesToWork(page);

  await page.getByRole("link", { name: "Nested" }).first().click();
  await expect(page.locator("lagline-widget")).toHaveCount(4);
  const first = await seeWidget(page);
  await first.run();
  await expect(first.results).toContainText("620.00");
  await page.getByRole("tab", { name: "Code" }).click();
  for (const index of [1, 2, 3]) await expectAwkwardSqlToBeWhole(await seeWidget(page, index));
  await page.evaluate(() => (document.documentElement.dataset.theme = "dark"));
  await expect(first.frame).toHaveCSS("color-scheme", "dark");

  await page.goBack();
  await expect(page.locator("lagline-widget")).toHaveCount(3);
  await expectManualsExamplesToWork(page);
});
