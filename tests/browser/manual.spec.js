// The manual in the site: its links, its search, its live examples, and the ways into it.
import { readFileSync, readdirSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import { Widget, test as withDocs } from "./docs-site.js";
import { Playground, expect, test } from "./playground.js";
import { serve } from "./serve.js";

const ROOT = new URL("../../", import.meta.url);
const read = (/** @type {string} */ path) => readFileSync(new URL(path, ROOT), "utf8");
const PAGES = readdirSync(new URL("docs", ROOT))
  .filter((name) => name.endsWith(".md") && name !== "SUMMARY.md")
  .map((name) => name.replace("README", "index").replace(/md$/, "html"));

/** @type {(text: string, pattern: RegExp) => string[]} */
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

/** Every place that crates/display/src/manual.rs can give, by the codes and names in the source. */
function placesLinkedFromThePage() {
  const sources = readdirSync(new URL("crates", ROOT), { recursive: true, encoding: "utf8" });
  // The check's notices are its findings, which are listed as rules.
  const isOfRuns = (/** @type {string} */ path) => /^[^/]+\/src\/(?!check\/).*\.rs$/.test(path);
  const code = sources.filter(isOfRuns).map((path) => read(`crates/${path}`)).join("\n");
  const rules = all(read("crates/advisor/src/check/rules.rs"), /^ +\("(\w+)",/gm);
  const codes = all(read("crates/diagnostic/src/cause.rs"), /"(\d{6})"/g);
  const constants = [...all(code, /Notice::new\(\s*([A-Z_]+),/g), "LEFT_BEHIND"];
  const notices = [
    ...all(code, /(?:Notice::new\(|Notice \{\s*rule:)\s*"(\w+)"/g),
    ...constants.flatMap((name) => all(code, new RegExp(`const ${name}: &str = "(\\w+)"`, "g"))),
  ];
  expect([rules, codes, notices]).toEqual(
    [["statement_fails"], ["002003"], ["no_effect", "stale_read"]].map((some) => expect.arrayContaining(some)),
  );
  return [
    ...rules.map((rule) => `check.html#${rule}`),
    ...[...codes, ...notices].map((anchor) => `errors.html#${anchor}`),
    ...all(read("crates/display/src/manual.rs"), /"(\w+\.html(?:#[\w-]+)?)"/g),
  ];
}

/** @param {AxeBuilder} axe */
async function seriousFindings(axe) {
  const { violations } = await axe.analyze();
  return violations.filter(({ impact }) => impact === "serious" || impact === "critical");
}

/** @param {import("@playwright/test").Page} page */
async function audit(page) {
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousFindings(new AxeBuilder({ page }))).toEqual([]);
  }
}

/**
 * @param {import("@playwright/test").Page} page
 * @param {string} words
 */
async function search(page, words) {
  await page.getByRole("button", { name: "Search" }).click();
  await page.getByRole("searchbox").fill(words);
  return page.getByRole("search").getByRole("link");
}

/**
 * Follows a "Learn more", and gives the text of the row or the heading that it leads to.
 * @param {import("@playwright/test").Locator} finding
 */
async function learnMore(finding) {
  const opening = finding.page().context().waitForEvent("page");
  await finding.getByRole("link", { name: "Learn more" }).click();
  const manual = await opening;
  const place = manual.locator("tr:has(:target), h3:target");
  await expect(place).toBeInViewport();
  return place.innerText().finally(() => manual.close());
}

test("no link in the manual, or from the page into it, is dead", async ({ site }) => {
  const manual = `${site}manual/`;
  /** @type {Map<string, string | undefined>} */
  const files = new Map();
  const download = async (/** @type {string} */ url) => {
    if (!files.has(url)) files.set(url, await fetch(url).then((it) => (it.ok ? it.text() : undefined)));
    return files.get(url);
  };
  const links = placesLinkedFromThePage().map((place) => ["the page", place]);
  for (const name of PAGES) {
    const html = (await download(manual + name)) ?? "";
    expect(html, `${name} is in SUMMARY.md`).toContain(`<a href="${name}">`);
    const addresses = all(html, /<(?:a|img|link|script)\b[^>]* (?:href|src)="([^"]*)"/g);
    links.push(...addresses.map((address) => [name, address.replace(/^#/, `${name}#`)]));
  }
  const dead = [];
  for (const [from, address] of links.filter(([, address]) => !/^https?:/.test(address))) {
    const [url, anchor] = new URL(address, manual).href.split("#");
    const text = url.startsWith(site) ? await download(url) : undefined;
    if (!text || (anchor && !text.includes(` id="${anchor}"`))) dead.push(`${from}: ${address}`);
  }
  expect(dead).toEqual([]);
});

test("every page fits a phone, is accessible, and asks nothing of another site", async ({ page, site }) => {
  test.slow();
  /** @type {string[]} */
  const outside = [];
  page.on("request", (request) => request.url().startsWith(site) || outside.push(request.url()));
  // The widget has tests of its own, and would start an engine on each page.
  await page.route("**/pkg/widget.js", (route) => route.fulfill({ contentType: "text/javascript", body: "" }));
  await page.setViewportSize({ width: 390, height: 844 });
  for (const name of PAGES) {
    await page.goto(`${site}manual/${name}`);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(390);
    // The frame and the colours are the same on every page, and slow to judge. The next test does that.
    const axe = new AxeBuilder({ page }).setLegacyMode().include("main").disableRules("color-contrast");
    expect(await seriousFindings(axe), name).toEqual([]);
  }
  await page.getByRole("button", { name: "Contents" }).click();
  await page.getByRole("navigation", { name: "Contents" }).getByRole("link", { name: "Limits" }).first().click();
  await expect(page).toHaveURL(/limits\.html$/);
  expect(outside).toEqual([]);
});

test("a reader searches the manual, runs a guide's last example first, and goes back", async ({ lab, page, site }) => {
  await page.goto(`${site}manual/index.html`);
  await expect(page.getByRole("row", { name: /^Firefox \d+/ })).toBeVisible();
  await expect((await search(page, "002003")).first()).toContainText("Errors and notices");
  await audit(page);
  await page.getByRole("searchbox").fill("type 2 dimension");
  await page.getByRole("search").getByRole("link", { name: /change feed/ }).first().click();
  await expect(page.getByRole("link", { name: /change feed/ }).first()).toHaveAttribute("aria-current", "page");

  const widget = new Widget(page.locator("lagline-widget").last());
  await widget.see();
  await widget.run();
  const shown = await page.locator(".caption + .table-wrapper").last().getByRole("cell").allInnerTexts();
  expect(shown).not.toEqual([]);
  await expect(widget.results.getByRole("table").last().getByRole("cell")).toHaveText(shown);
  await audit(page);

  await page.getByRole("link", { name: "Playground", exact: true }).click();
  await lab.settled();
});

test("the manual keeps the theme that was chosen in the playground", async ({ page, site }) => {
  await page.addInitScript(() => localStorage.setItem("lagline.theme", "Dark"));
  await page.goto(`${site}manual/index.html`);
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(21, 23, 28)");
  const widget = new Widget(page.locator("lagline-widget"));
  await widget.see();
  await expect(widget.frame).toHaveCSS("color-scheme", "dark");
});

test("errors, notices and findings lead to their place in the manual", async ({ lab }) => {
  await lab.runAll("CREATE STAGE bucket URL = 's3://kites/';\nSELECT 1 / 0;");
  const result = (/** @type {string} */ hasText) => lab.results.getByRole("listitem").filter({ hasText });
  expect(await learnMore(result("CREATE STAGE"))).toContain("contacts no cloud storage");
  expect(await learnMore(result("SELECT 1 / 0"))).toContain("Division by zero");
  expect(await learnMore(lab.editor.getByRole("group", { name: "Error" }))).toContain("Division by zero");

  await lab.paste("CREATE TASK nightly WAREHOUSE = compute_wh SCHEDULE = '1 minute' AS SELECT 1;");
  const card = lab.editor.getByRole("group", { name: "Notice" }).filter({ hasText: "nightly" });
  expect(await learnMore(card)).toBe("task_never_resumed");
});

withDocs("a widget links to the manual only where it is told of a playground", async ({ docs }) => {
  const example = (attributes = "") => `<lagline-widget ${attributes}><pre>SELECT 1 / 0;</pre></lagline-widget>`;
  await docs.open(docs.script + example() + example(`playground="${docs.lagline.url.slice(0, -1)}"`));
  const [alone, told] = [docs.widget(0), docs.widget(1)];
  for (const widget of [alone, told]) await widget.see().then(() => widget.run());
  await expect(alone.results).toContainText("Division by zero");
  await expect(alone.element.getByRole("link", { name: "Learn more" })).toHaveCount(0);
  expect(await learnMore(told.results)).toContain("Division by zero");
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("the manual is stored after the engine, and then works offline", async ({ page }) => {
    const site = await serve();
    try {
      await page.goto(`${site.url}manual/limits.html`);
      await page.waitForFunction(() => navigator.serviceWorker.controller);
      const stored = site.requests.slice(site.requests.indexOf("sw.js"));
      expect(stored).toContain("pkg/engine_bg.wasm");
      expect(stored.indexOf("manual/sql.html")).toBeGreaterThan(stored.findLastIndex((it) => it.startsWith("pkg/")));
    } finally {
      site.close();
    }
    await page.goto(`${site.url}manual/`);
    const widget = new Widget(page.locator("lagline-widget"));
    await widget.see();
    await widget.run();
    await expect(widget.graph).toContainText("revenue");
    await (await search(page, "DATEADD")).filter({ hasText: "Functions" }).first().click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Functions");
    await new Playground(page).open(site.url);
  });
});
