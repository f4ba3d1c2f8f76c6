// The frame: room on a laptop and on a phone, folding and expanding, and the keyboard's place.
import { readFile } from "node:fs/promises";
import { box, expect, test } from "./playground.js";

const DEPLOYMENT = await readFile(new URL("../fixtures/deployment.sql", import.meta.url), "utf8");

/** Sub-pixel clipping aside. */
const WHOLLY = { ratio: 0.98 };

test.describe("on a laptop", () => {
  test.use({ viewport: { width: 1366, height: 650 } });

  test("the first example plays out in sight, and the focus follows its prompts", async ({ lab, page }) => {
    await lab.button("Add an order").press("Enter");
    await expect(lab.button("See how")).toBeFocused();
    for (const row of [/2026-01-03/, /changed 2026-01-05/]) await expect(lab.row(row)).toBeInViewport(WHOLLY);
    await expect(lab.node("revenue")).toBeInViewport(WHOLLY);
    await expect(lab.timeline.getByRole("group", { name: "revenue" })).toBeInViewport(WHOLLY);

    await page.keyboard.press("Enter");
    await expect(lab.steps).toContainText("Step 1 of");
    await page.keyboard.press("Escape");
    await expect(lab.button("Change the target lag")).toBeFocused();
    await lab.button("Hide this hint").press("Enter");
    await expect(page.getByRole("main")).toBeFocused();
  });

  test("a real script has room, and an offer leaves its error in view", async ({ lab, page }) => {
    await lab.runAll("CREATE VIEW kites AS SELECT colour FROM sightings;");
    await expect(lab.results.getByText(/^Error/).first().locator("..")).toBeInViewport(WHOLLY);
    await expect(lab.button("Fill with sample data")).toBeInViewport(WHOLLY);
    await lab.runs(() => lab.button("Fill with sample data").press("Enter"));
    await expect(lab.results).toBeFocused();

    await lab.runAll(DEPLOYMENT);
    const editor = page.locator(".editor");
    expect((await box(editor)).height).toBeGreaterThan(300);
    await page.setViewportSize({ width: 1920, height: 1080 });
    await expect.poll(async () => (await box(editor)).width).toBeGreaterThan(700);
  });

  test("each pane expands and folds, by button and by key", async ({ lab, page }) => {
    const editor = page.locator(".editor");
    const panes = { editor, results: lab.results, graph: lab.graph, rows: lab.rows, timeline: lab.timeline };
    for (const [name, pane] of Object.entries(panes)) {
      await lab.button(`Expand the ${name}`).press("Enter");
      await expect(lab.button(`Shrink the ${name}`)).toBeFocused();
      const { width, height } = await box(pane);
      expect([width, height > 450], name).toEqual([1366, true]);
      await page.keyboard.press("Escape");
      await lab.button(`Fold the ${name}`).press("Enter");
      await expect(pane).toBeHidden();
      await expect(lab.button(`Unfold the ${name}`)).toBeFocused();
      await page.keyboard.press("Enter");
      for (const each of Object.values(panes)) await expect(each).toBeVisible();
    }

    await lab.editor.press("Alt+Enter");
    await expect(lab.graph).toBeHidden();
    await lab.add("SELECT 6 * 7;");
    await expect(lab.results.getByRole("cell", { name: "42" })).toBeInViewport(WHOLLY);
    await lab.audit();
    await page.keyboard.press("Alt+Shift+Enter");
    await expect(lab.button("Unfold the editor")).toBeFocused();
    await lab.button("Fold the rows").click();
    await expect.poll(async () => (await box(lab.graph)).height).toBeGreaterThan(300);
    await lab.audit();
    await lab.timeline.getByRole("group", { name: "revenue" }).getByRole("button").last().press("Enter");
    await expect(lab.steps).toBeVisible();
  });

  test("the header shows its tools and the manual, down to 900 pixels", async ({ lab, page }) => {
    const header = page.getByRole("banner");
    await page.setViewportSize({ width: 900, height: 650 });
    for (const name of ["Add data", "dbt", "Export"]) {
      const button = header.getByRole("button", { name, exact: true });
      await button.click();
      await expect(page.getByRole("dialog", { name })).toBeVisible();
      await page.keyboard.press("Escape");
      await expect(button).toBeFocused();
    }
    await expect(header.getByRole("link", { name: "Manual" })).toHaveAttribute("href", "manual/index.html");
    await expect(lab.button("Theme")).toBeInViewport(WHOLLY);
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 } });

  test("a button's result appears under the pane that it is in", async ({ lab, page }) => {
    const tab = (/** @type {string} */ name) => page.getByRole("navigation").getByRole("tab", { name });
    await expect(page.getByRole("link", { name: "Manual" })).toBeInViewport(WHOLLY);
    await tab("SQL").click();
    await lab.add("DROP TABLE orders;");
    await tab("Graph").click();
    await expect(lab.results).toBeHidden();
    await lab.node("clean").press("Enter");
    await expect(lab.rows).toBeFocused();

    await lab.runs(() => lab.button("Refresh now").click());
    await expect(lab.results.getByText(/^Error/).first()).toBeInViewport(WHOLLY);
    await expect(lab.button("Refresh now")).toBeInViewport(WHOLLY);
    await lab.audit();
    await lab.button("Close the results").click();
    await expect(lab.results).toBeHidden();
    await lab.runs(() => lab.button("Suspend").click());
    await expect(lab.results).toContainText("SUSPEND");
    await lab.button("Expand the results").click();
    await expect(lab.rows).toBeHidden();
    await tab("Time").click();
    await expect(lab.timeline).toBeVisible();
    await expect(lab.results).toBeHidden();
  });

  test("a lesson leaves room for the rows that it points to", async ({ lab, page, site }) => {
    await lab.open(`${site}?lesson=first-table`);
    await page.getByRole("region", { name: "Lesson" }).getByRole("link", { name: "sales" }).click();
    await expect(lab.row(/rye/)).toBeInViewport(WHOLLY);
    await expect(lab.time).toBeInViewport(WHOLLY);
  });
});
