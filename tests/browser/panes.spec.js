// The clock, the rows, the keyboard, the phone layout, and what axe makes of them all.
import { AxeBuilder } from "@axe-core/playwright";
import { box, expect, test } from "./playground.js";

test("the clock goes to a named next event, and jumps", async ({ lab }) => {
  await expect(lab.button("Next event")).toHaveAccessibleDescription(/refresh.* in \d+s/);
  await lab.button("Next event").click();
  await expect(lab.time).toHaveText("00:04:48");
  await lab.jump("hour");
  await expect(lab.time).toHaveText("01:04:48");
  await lab.jump("day");
  await expect(lab.page.getByRole("group", { name: "Clock" })).toContainText("Tue 6 Jan");
  await expect(lab.time).toHaveText("01:04:48");
});

test("the clock plays until the tab is hidden", async ({ lab, page }) => {
  await page.getByRole("combobox", { name: "Speed" }).selectOption("3600×");
  await lab.button("Play").click();
  await expect(lab.time).not.toHaveText(/^00:0/);
  await expect(lab.button("Pause")).toBeVisible();
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await expect(lab.button("Play")).toBeVisible();
});

test("a long jump shows its progress and can be stopped", async ({ lab, page }) => {
  // Reading the clock gives every refresh work to do, so the day cannot pass in one slice.
  await lab.add(`CREATE DYNAMIC TABLE stamped TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
AS SELECT id, CURRENT_TIMESTAMP() AS seen FROM orders;`);
  // The worker holds its answers back, so that the jump lasts as long as the test needs.
  const [worker] = page.workers();
  const release = await worker.evaluateHandle(() => {
    const post = self.postMessage;
    /** @type {unknown[]} */
    const held = [];
    self.postMessage = (/** @type {unknown} */ message) => void held.push(message);
    return () => {
      self.postMessage = post;
      held.forEach((message) => self.postMessage(message));
    };
  });
  await lab.button("Jump 1 day").click();
  await expect(page.getByRole("progressbar", { name: "Progress" })).toBeVisible();
  await lab.button(/^Stop$/).click();
  await release.evaluate((release) => release());
  await expect(lab.time).not.toHaveText(/^00:04/);
  await expect(page.getByRole("group", { name: "Clock" })).toContainText("Mon 5 Jan");
});

test("the history lists refreshes, and any of them opens", async ({ lab, page }) => {
  await lab.tab("Refreshes");
  await expect(lab.rows).toContainText("Durations are Lagline’s model");
  await expect(lab.row(/No data Scheduled/)).toHaveCount(4);
  await lab
    .row(/No data/)
    .first()
    .getByRole("button")
    .click();
  await expect(lab.steps).toContainText("00:04:00 · No data");
  await page.keyboard.press("Escape");
  await page.getByRole("checkbox", { name: "Hide" }).check();
  await expect(lab.rows.getByRole("row")).toHaveText([/Status/, /Scheduled/, /Creation/]);
});

test("the graph and the splitters answer to the keyboard", async ({ lab, page }) => {
  await lab.node("orders").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await expect(lab.rows.getByRole("heading")).toHaveText("clean");
  await page.keyboard.press("n");
  await expect(lab.time).toHaveText("00:04:48");
  await page.keyboard.press("Space");
  await expect(lab.button("Pause")).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByText("Show this list")).toBeVisible();
  await page.keyboard.press("Escape");

  const edge = async () => Math.round((await box(lab.graph)).x);
  const fitted = await edge();
  await page.getByRole("separator", { name: "Width of the editor" }).press("ArrowRight");
  await expect.poll(edge).toBe(fitted + 24);
  await page.keyboard.press("Enter");
  await expect.poll(edge).toBe(fitted);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 } });

  test("one pane shows at a time, and nothing overflows", async ({ lab, page }) => {
    await expect(lab.editor).toBeHidden();
    await lab.node("clean").click();
    await expect(lab.rows.getByRole("heading")).toHaveText("clean");
    const panes = {
      SQL: lab.results,
      Graph: lab.graph,
      Rows: lab.rows,
      Time: lab.timeline,
      Account: lab.account,
    };
    for (const [name, pane] of Object.entries(panes)) {
      await page.getByRole("navigation").getByRole("tab", { name }).click();
      await expect(pane).toBeInViewport({ ratio: 1 });
      await expect(page.getByRole("region")).toHaveCount(1);
      await expect(lab.button("Menu")).toBeInViewport({ ratio: 1 });
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    }
  });
});

for (const [theme, paper] of [
  ["Light", "rgb(247, 244, 237)"],
  ["Dark", "rgb(21, 23, 28)"],
]) {
  test(`the ${theme} theme is remembered, and axe finds nothing in it`, async ({ lab, page }) => {
    const audit = async () =>
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await lab.button("Theme").click();
    await lab.button(theme).click();
    await page.reload();
    await lab.settled();
    await expect(page.locator("body")).toHaveCSS("background-color", paper);
    await audit();

    await lab.example("Frozen region and backfill");
    await lab.add("INSERT INTO readings VALUES ('east', '2026-01-05', 1);");
    await lab.jump("minute");
    await lab.add("SELECT ‘a’ FROM nowhere;");
    for (const tab of ["Rows", "Refreshes", "Definition"]) {
      await lab.tab(tab);
      await audit();
    }
    await lab.button("Step through last refresh").click();
    await lab.step("Merge");
    await audit();
  });
}
