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
