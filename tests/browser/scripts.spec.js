// A visitor's own SQL: pasted, run, added to, run again, and got wrong.
import { LIBRARY, expect, test } from "./playground.js";

test("a refresh skips a late row in the frozen region and merges the other", async ({
  lab,
  page,
}) => {
  await lab.runAll(LIBRARY);
  await expect(lab.graph.getByRole("button")).toHaveText([/^loans/, /^archive/, /^daily/]);

  await lab.add("INSERT INTO loans VALUES ('west', '2025-03-01'), ('west', '2025-03-02');");
  await expect(lab.results).toContainText("1 statement ran");
  await expect(lab.graph.getByRole("img", { name: "2 rows added" })).toBeVisible();
  await lab.jump("minute");
  await expect(lab.graph.getByRole("img")).toHaveCount(0);
  await expect(lab.row(/frozen 2025-03-01 70/)).toBeVisible();
  await expect(lab.row(/changed 2025-03-02 1 → 2/)).toBeVisible();

  await lab.button("Step through last refresh").click();
  await expect(lab.steps).toContainText("Step 1 of");
  await page.keyboard.press("ArrowRight");
  await expect(lab.steps).toContainText("Step 2 of");
  await lab.step("Frozen");
  await expect(lab.steps).toContainText(/skipped/);
  await expect(lab.row(/2025-03-01/).first()).toBeVisible();
  await lab.step("Merge");
  const written = lab.steps.getByRole("table", { name: "Written" });
  await expect(written.getByRole("row", { name: /2025-03-02/ })).toBeVisible();
  await expect(written.getByRole("row", { name: /2025-03-01/ })).toHaveCount(0);
  await lab.step(/Aggregate|Group/);
  await expect(lab.steps.locator("mark")).toContainText("GROUP BY day");
  await expect(lab.editor.locator(".underlined").first()).toBeVisible();
  await lab.step("Why");
  await expect(lab.button("Previous step")).toBeDisabled();
});

test("a script may reuse the example's names", async ({ lab }) => {
  await lab.runAll("CREATE TABLE orders (note TEXT);");
  await expect(lab.results).toContainText("1 statement ran");
  await expect(lab.graph.getByRole("button")).toHaveCount(1);
});

const OWN_ORDERS = `CREATE TABLE notes (note TEXT);
CREATE TABLE orders (note TEXT);
CREATE VIEW revenue AS SELECT * FROM orders;`;

test("a script pasted over the example runs alone, statement by statement too", async ({ lab, page }) => {
  await lab.paste(OWN_ORDERS);
  await page.keyboard.press("ControlOrMeta+Home");
  for (const count of [1, 2, 3]) {
    await lab.runs(() => page.keyboard.press("ControlOrMeta+Enter"));
    await expect(lab.results).toContainText("1 statement ran");
    await expect(lab.graph.getByRole("button")).toHaveCount(count);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("End");
  }
});

test("the example stays for a script that reads it, whatever the script replaces", async ({ lab, page }) => {
  await lab.paste("SELECT 1;\nCREATE OR REPLACE VIEW revenue AS SELECT * FROM clean;");
  await page.keyboard.press("ControlOrMeta+Home");
  await lab.runs(() => page.keyboard.press("ControlOrMeta+Enter"));
  await expect(lab.graph.getByRole("button")).toHaveCount(3);
  await lab.runAll("CREATE OR REPLACE TABLE orders AS SELECT * FROM orders WHERE id > 1;");
  await expect(lab.results).toContainText("1 statement ran");
  await expect(lab.graph.getByRole("button")).toHaveCount(3);
});

test("one press fixes all that a new role lacks, and no sample is offered for a failed CREATE", async ({ lab }) => {
  await lab.runAll("USE ROLE loader;\nUSE WAREHOUSE small;\nCREATE SCHEMA shop.raw;\nCREATE TABLE shop.raw.t (a INT);");
  await lab.runs(() => lab.button("Fix and continue").click());
  await expect(lab.node("t")).toBeVisible();
  await expect(lab.results).not.toContainText("failed");
  await lab.runAll("CREATE OR REPLACE TABLE shop.raw.u AS SELECT 1 / 0 AS a;\nSELECT a FROM shop.raw.u;");
  await expect(lab.results).toContainText("2 statements failed");
  await expect(lab.button("Fill with sample data")).toHaveCount(0);
});

test("an example that has been played with makes way too, and Undo brings it back", async ({ lab }) => {
  await lab.runAll("INSERT INTO orders (id) VALUES (9);");
  await lab.runAll(OWN_ORDERS);
  await expect(lab.results).toContainText("3 statements ran");
  await lab.button("Undo").click();
  await expect(lab.node("orders")).toContainText("5 rows");
});

test("a script added below the example can run without it", async ({ lab }) => {
  await lab.add("CREATE TABLE orders (note TEXT);");
  await expect(lab.results).toContainText("already exists");
  await lab.runs(() => lab.button("Run without the example").click());
  await expect(lab.editor).toHaveText("CREATE TABLE orders (note TEXT);");
  await expect(lab.graph.getByRole("button")).toHaveCount(1);
});

test("a script that reads the example's tables runs beside them", async ({ lab }) => {
  await lab.runAll(
    "CREATE VIEW best AS SELECT MAX(total) AS total FROM revenue; SELECT * FROM best;",
  );
  await expect(lab.results.getByRole("cell")).toHaveText(["310.00"]);
  await expect(lab.graph.getByRole("button")).toHaveCount(4);
});

test("a second run stops at what exists, and offers a fresh account", async ({ lab }) => {
  await lab.runAll(LIBRARY);
  await lab.button("Run all").click();
  await expect(lab.results).toContainText("already exists");
  await expect(lab.node("loans")).toContainText("2 rows");

  await lab.button("Skip it and run the rest").click();
  await expect(lab.node("loans")).toContainText("4 rows");
  await lab.button("Run in a fresh account").click();
  await expect(lab.results).toContainText("7 statements ran");
  await expect(lab.node("loans")).toContainText("2 rows");
  await lab.button("Undo").click();
  await expect(lab.node("loans")).toContainText("4 rows");
});

test("a run that stops at its last statement has no rest to offer", async ({ lab }) => {
  await lab.runAll("CREATE DATABASE attic; -- That is all.");
  await lab.button("Run all").click();
  await expect(lab.results).toContainText("already exists");
  await expect(lab.button("Run in a fresh account")).toBeVisible();
  await expect(lab.button("Skip it and run the rest")).toBeHidden();
});

test("a failure is labelled and underlined, and the script carries on", async ({ lab }) => {
  await lab.runAll(`SELECT '😀';
SELECT nonsense FROM orders;
CREATE HYBRID TABLE h (n INT PRIMARY KEY);
SELECT 6 * 7;`);
  const outcomes = lab.results.getByRole("listitem");
  await expect(outcomes).toHaveText([/😀/, /Line 2Error.*NONSENSE/s, /Line 3Not simulated/, /42/]);
  await expect(lab.editor.locator(".cm-flagged.is-error")).toHaveText("nonsense");
});

test("a fix applies in one click, even after other edits, and can be undone", async ({
  lab,
  page,
}) => {
  await lab.runAll(`CREATE TABLE t (n INT);
CREATE DYNAMIC TABLE d TARGET_LAG = '5 seconds' WAREHOUSE = compute_wh AS SELECT n FROM t;`);
  await lab.editor.press("ControlOrMeta+Home");
  await page.keyboard.insertText("-- Everything moves down a line.\n");
  await lab.results.getByRole("button", { name: /minute/ }).click();
  await expect(lab.editor).toContainText("TARGET_LAG = '1 minute' WAREHOUSE");
  await lab.button("Undo fix").click();
  await expect(lab.editor).toContainText("TARGET_LAG = '5 seconds' WAREHOUSE");
  await lab.results.getByRole("button", { name: /minute/ }).click();
  await lab.button("Run the fixed SQL").click();
  await expect(lab.node("d")).toContainText("of 1m");
  await lab.editor.press("ControlOrMeta+z");
  await expect(lab.editor).toContainText("'5 seconds'");
});

test("a notice is labelled, and the keyboard applies its fix", async ({ lab, page }) => {
  await lab.runAll("SELECT ‘curly’;");
  await expect(lab.results).toContainText("Notice");
  await lab.editor.press("ControlOrMeta+.");
  await expect(lab.editor).toContainText("SELECT 'curly");
  await page.keyboard.press("ControlOrMeta+Shift+Enter");
  await expect(lab.page.getByRole("status")).toHaveText("Run 3 succeeded.");
});
