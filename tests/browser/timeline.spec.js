// The timeline: lag against its target, marks, zoom, the playhead, and why a table is late.
import { box, expect, test } from "./playground.js";

/** @import { Playground } from "./playground.js" */

/**
 * @param {Playground} lab
 * @param {string} name
 */
const lane = (lab, name) => lab.timeline.getByRole("group", { name, exact: true });

test("every part of a lane says what it is, to the pointer and to the keyboard", async ({
  lab,
  page,
}) => {
  const reading = lab.timeline.getByRole("tooltip");
  await lane(lab, "revenue").hover({ position: { x: 200, y: 20 } });
  await expect(reading).toHaveText(/revenue showed its sources as of .* within its target of 1m/);
  await lane(lab, "compute_wh").hover({ position: { x: 200, y: 10 } });
  await expect(reading).toContainText("idle but billed");
  await lab.timeline.getByRole("button", { name: /^compute_wh 0\.\d+ credits/ }).hover();
  await expect(reading).toContainText("Credits are Lagline’s model");
  await lane(lab, "orders").getByRole("button").last().hover();
  await expect(reading).toContainText("Write, 1 inserted");

  const work = { name: /00:02:24: Incremental/ };
  await lane(lab, "revenue").getByRole("button", work).hover();
  await expect(reading).toContainText("within 1 minute, and clean had changed");
  await expect(lane(lab, "clean").getByRole("button", work)).toHaveClass(/joined/);
  await lab.audit();

  await page.mouse.move(0, 0);
  await lab.timeline.getByRole("button", { name: /^revenue/ }).focus();
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowUp"]) await page.keyboard.press(key);
  await expect(lane(lab, "clean").getByRole("button", work)).toBeFocused();
  await expect(reading).toContainText("A table downstream was due");
  await page.keyboard.press("Enter");
  await expect(lab.steps).toContainText("00:02:24");
});

test("a target is drawn as it was, and a task has a lane", async ({ lab }) => {
  await lab.add("ALTER DYNAMIC TABLE revenue SET TARGET_LAG = '5 minutes';");
  await lab.add("CREATE STREAM news ON TABLE orders;");
  await lab.add(`CREATE TASK divide WAREHOUSE = compute_wh SCHEDULE = '1 MINUTE'
WHEN SYSTEM$STREAM_HAS_DATA('news') AS SELECT 1 / MIN(amount) FROM news;`);
  await lab.add("ALTER TASK divide RESUME;");
  for (const amount of [1, 0]) {
    await lab.add("SELECT SYSTEM$WAIT(70);");
    await lab.add(`INSERT INTO orders (amount) VALUES (${amount});`);
  }
  await lab.jump("minute");
  await expect(lane(lab, "clean").getByText(/^target/)).toHaveText(["target 1m", "target 5m"]);
  const runs = lane(lab, "divide").getByRole("button");
  for (const [index, outcome] of [/Skipped/, /Ran/, /Failed/].entries()) {
    await expect(runs.nth(index)).toHaveAccessibleName(outcome);
  }
  await expect(runs.last()).toHaveAccessibleDescription(/Division by zero/);
});

test("a month fits as counts, and zooms and pans down to single refreshes", async ({ lab, page }) => {
  await lab.add("SELECT SYSTEM$WAIT(30, 'DAYS');");
  const marks = lane(lab, "revenue").getByRole("button");
  const shown = lab.timeline.getByRole("combobox", { name: "Time shown" }).locator(":checked");
  const follow = lab.timeline.getByRole("button", { name: "Follow the clock" });
  await lab.timeline.getByRole("button", { name: "Fit" }).click();
  await expect(marks.last()).toHaveAccessibleName(/5\d,\d{3} × no data/);
  await lab.audit();
  await marks.last().click();
  await expect(shown).toHaveText(/^10d/);

  await lab.timeline.getByRole("combobox").selectOption("6 minutes");
  await expect(marks.last()).toHaveAccessibleName("4 Feb 00:04:00: No data");
  await lab.timeline.getByRole("button", { name: "Zoom in" }).click();
  await expect(shown).toHaveText("4m");
  await page.keyboard.press("-");
  await expect(shown).toHaveText("6 minutes");

  const { x, y, width } = await box(lane(lab, "revenue"));
  await page.mouse.move(x + 100, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 100 + 0.81 * width, y + 10, { steps: 3 });
  await page.mouse.up();
  await expect(marks.last()).toHaveAccessibleName("3 Feb 23:59:12: No data");
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect(shown).toHaveText("4m 40s");
  await follow.click();
  await expect(marks.last()).toHaveAccessibleName(/00:04:00/);
  await marks.last().press("Shift+ArrowLeft");
  await expect(follow).toBeVisible();
  await lab.button(/^Play$/).click();
  await expect(follow).toBeHidden();
});

test("the playhead goes back and forth through the past", async ({ lab, page }) => {
  const playhead = lab.timeline.getByRole("slider", { name: "Playhead" });
  const present = (await lab.time.textContent()) ?? "";
  const { x, y, width } = await box(playhead);
  await page.mouse.move(x + width / 2, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width / 4 + 1, y + 10, { steps: 3 });
  await page.mouse.up();
  await expect(lab.time).toHaveText("00:01:30");
  await expect(lab.node("orders")).toContainText("3 rows");
  await expect(lane(lab, "revenue").getByRole("button")).toHaveCount(6);
  await lab.audit();

  await playhead.press("ArrowRight");
  await expect(playhead).toHaveAttribute("aria-valuetext", "5 Jan 00:01:35");
  await playhead.press("End");
  await expect(lab.time).toHaveText(present);
  await expect(lab.node("orders")).toContainText("4 rows");
});

test("a late table says why, down to the root, and can be cured", async ({ lab, page }) => {
  const dialog = page.getByRole("dialog");
  const causes = dialog.getByRole("list", { name: "Causes" }).getByRole("listitem");
  await expect(lab.button("Why is it late?")).toBeHidden();
  await lab.add("ALTER DYNAMIC TABLE clean SUSPEND;");
  await lab.jump("hour");
  await lab.button("Why is it late?").click();
  await expect(dialog).toContainText("revenue is 1h behind its sources, past its target of 1m.");
  await expect(causes).toHaveText([/reads clean, which is suspended/, /suspended by hand/]);
  await lab.audit();
  await dialog.getByRole("button", { name: "Resume clean" }).click();
  await expect(lab.editor).toContainText("CLEAN RESUME");
  await lab.jump("minute");
  await expect(lab.button("Why is it late?")).toBeHidden();

  await lane(lab, "revenue").getByRole("button", { name: /^Over target/ }).click();
  await expect(dialog).toContainText(/At 01:04:48, revenue was 1h/);
  await expect(causes.first()).toContainText("was resumed only at 01:04");
});

test("a cause links to the refresh that failed", async ({ lab, page }) => {
  await lab.example("A failure overnight");
  await lab.node("disk_use").click();
  await lab.button("Why is it late?").click();
  await page.getByRole("dialog").getByRole("button", { name: /^Step through parsed/ }).click();
  await expect(lab.steps).toContainText("Failed");
});
