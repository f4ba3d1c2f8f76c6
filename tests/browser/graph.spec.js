// The graph: lineage, changes in motion, and finding one's way among a hundred tables.
import { box, expect, test } from "./playground.js";

/** Twenty chains of five, named t0_0 to t19_4. */
const HUNDRED = Array.from({ length: 100 }, (_, n) => {
  const [chain, depth] = [Math.floor(n / 5), n % 5];
  return depth === 0
    ? `CREATE TABLE t${chain}_0 (n INT);`
    : `CREATE DYNAMIC TABLE t${chain}_${depth} TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
       AS SELECT n FROM t${chain}_${depth - 1};`;
}).join("\n");

test("a change waits on its edge, and crosses it only while the clock plays", async ({ lab, page }) => {
  const crossed = await page.evaluateHandle(() => {
    /** @type {(string | null)[]} */
    const seen = [];
    document.addEventListener("animationstart", ({ animationName, target }) => {
      if (animationName === "deliver" && target instanceof Element) seen.push(target.textContent);
    });
    return seen;
  });
  const waiting = lab.graph.getByRole("img", { name: /Waiting to be read: 1 row added/ });
  const place = await box(lab.node("clean"));
  await lab.add("INSERT INTO orders VALUES (8, '2026-01-05', 1, 'paid');");
  await expect(waiting).toBeVisible();
  await lab.jump("minute");
  await expect(waiting).toBeHidden();
  expect(await crossed.jsonValue()).toEqual([]);

  await lab.add("INSERT INTO orders VALUES (9, '2026-01-05', 1, 'paid');");
  await lab.button(/^Play$/).click();
  await expect.poll(() => crossed.jsonValue(), { timeout: 30_000 }).toContain("+1");
  expect((await box(lab.node("clean"))).x).toBe(place.x);
});

test("a hundred tables fit with their names, and can be searched, walked and zoomed", async ({
  lab,
  page,
}) => {
  await lab.runAll(HUNDRED);
  for (const corner of ["t0_0", "t19_4"]) await expect(lab.node(corner)).toBeInViewport({ ratio: 1 });
  await expect(lab.node("t0_0").getByText("t0_0")).toHaveCSS("font-size", "12px");
  await expect(lab.timeline.getByRole("group", { name: "t19_4" })).toBeVisible();
  expect(await lab.timeline.getByRole("group").count()).toBeLessThan(12);

  const tools = page.getByRole("group", { name: "Graph tools" });
  const finder = tools.getByRole("searchbox", { name: "Find a table" });
  await finder.fill("T7_");
  await finder.press("ArrowDown");
  await expect(tools).toContainText("t7_1, 2 of 5");
  await lab.audit();
  await finder.press("Enter");
  await expect(lab.node("t7_1")).toBeFocused();
  await expect(lab.timeline.getByRole("group", { name: "t7_1" })).toBeInViewport();
  await expect(lab.node("t7_0")).toHaveAccessibleDescription(/^Upstream/);
  await expect(lab.node("t7_4")).toHaveAccessibleDescription(/^Downstream/);
  await expect(lab.node("t8_4")).not.toHaveAccessibleDescription(/stream/);
  for (const key of ["ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  await expect(lab.node("t8_2")).toBeFocused();

  for (let step = 0; step < 5; step++) await page.keyboard.press("+");
  await expect(lab.node("t7_1").getByText("0 rows")).toBeInViewport();
  const before = await box(lab.node("t7_1"));
  await page.mouse.move(before.x + 50, before.y + 50);
  await page.mouse.down();
  await page.mouse.move(before.x + 50, before.y - 10, { steps: 3 });
  await page.mouse.up();
  expect((await box(lab.node("t7_1"))).y).toBeCloseTo(before.y - 60, -1);
  await tools.getByRole("button", { name: "Fit" }).click();
  await expect(lab.node("t19_4")).toBeInViewport({ ratio: 1 });

  await lab.button("Expand the graph").click();
  await expect(lab.editor).toBeHidden();
  await lab.button("Shrink the graph").click();
  await expect(lab.editor).toBeVisible();
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true });

  test("the graph runs downward, and a pinch zooms it", async ({ lab, page, context }) => {
    const [orders, clean] = [await box(lab.node("orders")), await box(lab.node("clean"))];
    expect([clean.x, clean.y > orders.y]).toEqual([orders.x, true]);
    const device = await context.newCDPSession(page);
    /** @param {number} gap */
    const fingers = (gap) => [-gap, gap].map((by, id) => ({ id, x: 195 + by, y: clean.y + 40 }));
    await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(120) });
    for (const gap of [100, 80, 60]) {
      await device.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(gap) });
    }
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect.poll(async () => (await box(lab.node("clean"))).width).toBeCloseTo(orders.width / 2, -1);
  });
});

const LAZY = "TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh";
const TIMED = "TARGET_LAG = '1 minute' WAREHOUSE = compute_wh";
const LONG = "customer_lifetime_value_by_region";

/** Three schemas. `core.orders` casts what `raw.orders` holds, and `board` is three tables after it. */
const SHOP = `CREATE SCHEMA raw; CREATE SCHEMA core; CREATE SCHEMA mart;
CREATE TABLE raw.orders (region TEXT, amount TEXT);
INSERT INTO raw.orders VALUES ('emea', '5'), ('apac', '7');
CREATE DYNAMIC TABLE core.orders ${LAZY} AS SELECT region, amount::INT AS amount FROM raw.orders;
CREATE DYNAMIC TABLE core.paid ${LAZY} AS SELECT * FROM core.orders;
${["emea", "apac", "amer", "anz"]
  .map((it) => `CREATE DYNAMIC TABLE mart.${LONG}_${it} ${TIMED} AS SELECT * FROM core.paid WHERE region = '${it}';`)
  .join("\n")}
CREATE DYNAMIC TABLE mart.tally ${TIMED} REFRESH_MODE = FULL AS
  SELECT region, COUNT(*) AS n FROM raw.orders GROUP BY region;
CREATE DYNAMIC TABLE mart.board ${TIMED} AS SELECT * FROM mart.${LONG}_emea;`;

test.describe("on a laptop", () => {
  test.use({ viewport: { width: 1366, height: 650 } });

  test("small nodes keep their state, lag and FULL, and are told apart in their schemas", async ({ lab }) => {
    await lab.runAll(`${SHOP}\n${HUNDRED.replaceAll(/t\d+_\d/g, "mart.$&")}`);
    await expect(lab.graph.getByText(/^Schema /).locator("..")).toHaveText([/raw$/, /core$/, /mart$/]);
    const [raw, core] = [lab.node("orders in raw"), lab.node("orders in core")];
    await expect(raw.getByText("raw.orders")).toBeVisible();
    await expect(core.getByText("core.orders")).toBeVisible();
    for (const end of ["emea", "amer"]) {
      const name = lab.node(`${LONG}_${end}`).getByRole("strong");
      await expect(name).toHaveText(new RegExp(`…_${end}$`));
      expect(await name.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    }

    const tally = lab.node("tally");
    await expect(tally).toHaveAccessibleName(/^tally FULL \d+s of 1m Fresh/);
    expect((await box(tally)).height).toBeLessThan(40);
    for (const part of [tally.getByText("FULL"), tally.getByText(/^\d+s/).last(), tally.locator("svg")]) {
      expect((await box(part)).width).toBeGreaterThan(10);
    }
  });

  test("the list sorts, and a failure far upstream is one click away", async ({ lab, page }) => {
    await lab.runAll(`${SHOP}\nINSERT INTO raw.orders VALUES ('emea', 'lots');`);
    await lab.jump("minute");
    const offending = lab.steps.getByRole("table", { name: "Offending row" });
    const seeHow = { name: "See how core.orders failed" };
    await lab.node("board").click();
    await expect(lab.rows).toContainText("The refresh of core.orders failed");
    await expect(lab.button("Step through last refresh")).toBeHidden();
    await lab.rows.getByRole("button", seeHow).click();
    await expect(lab.steps.getByRole("heading")).toHaveText("core.orders");
    await expect(offending.getByText("lots")).toBeInViewport();
    await page.keyboard.press("Escape");

    await lab.jump("hour");
    await lab.button("Show list").click();
    const list = page.getByRole("table", { name: "Dynamic tables" });
    const names = list.getByRole("rowheader");
    await expect(names).toHaveCount(8);
    await expect(list.getByRole("row").nth(1)).toHaveAccessibleName(/^core.orders core Suspended .* 5 0\.\d{4}$/);
    await list.getByRole("button", { name: "Table", exact: true }).click();
    await expect(names.first()).toHaveText("board");
    await list.getByRole("button", { name: "Credits" }).click();
    await expect(list.getByRole("columnheader", { name: "Credits" })).toHaveAttribute("aria-sort", "descending");
    const credits = (await list.getByRole("cell", { name: /^0\.\d{4}$/ }).allTextContents()).map(Number);
    expect(credits).toEqual(credits.toSorted((a, b) => b - a));
    expect(credits[0]).toBeGreaterThan(credits[7]);
    await lab.audit();

    await list.getByRole("row", { name: /^board/ }).getByRole("button", seeHow).click();
    await expect(offending).toContainText("lots");
  });

  test("a FULL table shows the rows that differ, and says that it rewrote them all", async ({ lab }) => {
    await lab.runAll(`CREATE TABLE t AS SELECT * FROM VALUES ('a'), ('a'), ('b') AS v (letter);
      CREATE DYNAMIC TABLE copied ${TIMED} REFRESH_MODE = FULL AS SELECT letter FROM t;
      INSERT OVERWRITE INTO t VALUES ('a'), ('b'), ('c');`);
    await lab.jump("minute");
    for (const name of ["copied", "t"]) {
      await lab.node(name).click();
      await expect(lab.rows.getByRole("heading")).toHaveText(name);
      await expect(lab.rows).toContainText("rewrote every row (3 deleted, 3 inserted). What differs: 1 added, 1 removed.");
      await expect(lab.rows.getByRole("row")).toHaveText([/LETTER/, "a", "b", /added\s*c$/, /removed\s*a$/]);
    }
  });
});
