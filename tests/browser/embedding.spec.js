// The examples in docs/embedding.md, as they are printed there.
import { readFileSync } from "node:fs";
import { Widget, expect, test } from "./docs-site.js";

const manual = readFileSync(new URL("../../docs/embedding.md", import.meta.url), "utf8");

/** @param {string} language */
const blocks = (language) =>
  [...manual.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, code]) => code);

/**
 * Opens a block of HTML, and presses Run in each of its widgets.
 * @param {import("./docs-site.js").DocsSite} docs
 * @param {string} html
 */
async function tryOut(docs, html) {
  docs.content.files["setup.sql"] = blocks("sql").at(-1) ?? "";
  await docs.open(html.replaceAll("https://example.com/lagline/", docs.lagline.url));
  const holder = html.includes("<iframe") ? docs.page.frameLocator("iframe") : docs.page;
  await holder.locator("lagline-widget").first().waitFor();
  for (const element of await holder.locator("lagline-widget").all()) {
    const widget = new Widget(element);
    await widget.see();
    await widget.run();
    await expect(element.getByRole("status").last()).toHaveText(/ ran(, 1 notice)?\.$/);
    await expect(element.getByRole("alert")).toHaveCount(0);
  }
}

for (const [index, html] of blocks("html").entries()) {
  test(`HTML block ${index + 1} runs`, async ({ docs, page }) => {
    await tryOut(docs, html);
    if (html.includes("<output>")) await expect(page.locator("output")).toHaveText("Right.");
  });
}

test("the policy that it gives is enough, and keeps the worker", async ({ docs, page }) => {
  const [, policy] = blocks("text").join("").split("Content-Security-Policy: ");
  const origin = new URL(docs.lagline.url).origin;
  const header = policy.replaceAll("https://example.com", origin).replaceAll("\n", "");
  // The icon is the page's own.
  docs.content.headers["content-security-policy"] = `${header}; img-src 'self'`;
  await tryOut(docs, blocks("html")[0].replace("setup=", 'panels="graph rows timeline" setup='));
  await docs.widget().jump();
  await expect(docs.widget().rows).toContainText("165.00");
  await docs.widget().run("SELECT nothing FROM revenue;");
  await expect(docs.widget().results).toContainText("NOTHING");
  expect(page.workers()).toHaveLength(1);
});

test("without scripts the SQL reads as code", async ({ docs, browser }) => {
  await docs.open(blocks("html")[1].replaceAll("https://example.com/lagline/", docs.lagline.url));
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(docs.url);
  await expect(page.getByRole("main")).toHaveText(/^Docs\s+INSERT INTO readings/, { useInnerText: true });
  await page.close();
});
