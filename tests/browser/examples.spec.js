// The first visit, and each example with its prompts.
import { expect, test } from "./playground.js";

/**
 * Takes up an example's invitation, and moves the clock rather than waiting for it.
 * @param {import("./playground.js").Playground} lab
 * @param {string} invitation
 */
async function follow(lab, invitation) {
  await lab.button(invitation).click();
  await expect(lab.button(invitation)).toBeHidden();
  await lab.jump("minute");
  await expect(lab.button("See how")).toBeVisible();
}

test("a first visit shows a paused pipeline with its history", async ({ lab }) => {
  await expect(lab.graph.getByRole("button")).toHaveText([/^orders/, /^clean/, /^revenue/]);
  await expect(lab.node("clean")).toContainText("paced by revenue");
  await expect(lab.node("revenue")).toContainText(/of 1m.*Fresh/);
  await expect(lab.button("Play")).toBeVisible();
  await expect(lab.results).toContainText("8 statements ran");
  await expect(lab.results).not.toContainText("Notice");
  await expect(lab.row(/added 2026-01-05 1 120.00/)).toBeVisible();
  const marks = lab.timeline.getByRole("group", { name: "revenue" }).getByRole("button");
  await expect(marks).toHaveCount(6);
});

test("an order flows to revenue, where the clock pauses to show how", async ({ lab, page }) => {
  await lab.button("Add an order").click();
  await expect(lab.editor).toContainText("(5, '2026-01-05', 45, 'paid')");
  await expect(lab.results).toContainText("1 row inserted");
  await expect(page.getByText("revenue caught up.")).toBeVisible();
  await expect(lab.button("Play")).toBeVisible();
  await expect(lab.row(/changed 2026-01-05 1 → 2 120.00 → 165.00/)).toBeVisible();

  await lab.button("See how").click();
  await lab.step("Merge");
  await expect(lab.steps).toContainText("165.00");
  await lab.steps.getByRole("button", { name: "Done" }).click();
  await expect(lab.button("Start lesson 1")).toBeVisible();
  await lab.audit();
  await lab.button("Change the target lag").click();
  await expect(page.getByRole("group", { name: "Hint" })).toContainText("teeth are taller");
  await expect(lab.node("revenue")).toContainText("of 5m");
  await lab.button("Start lesson 1").click();
  await expect(page.getByRole("region", { name: "Lesson" })).toBeVisible();
});

/** @type {[string, string, RegExp][]} */
const GALLERY = [
  ["medallion", "Land three trips", /changed University/],
  ["latest", "Send a late change", /added 2 van 7/],
  ["json", "Add a receipt", /added cake 1/],
  ["audit", "Remove a member", /added heron admin revoked/],
  ["tasks", "Correct a payment", /changed heron 50 → 55/],
  ["hundred", "Raise the price of milk", /changed milk/],
];

for (const [slug, invitation, row] of GALLERY) {
  test(`a link opens the ${slug} example, and its prompt flows through`, async ({ lab, site }) => {
    await lab.open(`${site}?example=${slug}`);
    await expect(lab.button(invitation)).toBeVisible();
    await expect(lab.results).not.toContainText(/notice|error/i);
    await lab.button(invitation).click();
    await expect(lab.button("See how")).toBeVisible();
    await expect(lab.row(row)).toBeVisible();
  });
}

test("the audit example draws its DELETE as a removal, and nowhere in green", async ({ lab, site }) => {
  await lab.open(`${site}?example=audit`);
  await follow(lab, "Remove a member");
  const ink = await lab.time.evaluate((time) => getComputedStyle(time).color);
  const write = lab.timeline.getByRole("group", { name: "members" }).locator(".write i").last();
  await expect(write).toHaveCSS("background-color", ink);
  await lab.button("See how").click();
  await lab.step("Read members");
  await expect(lab.row(/removed heron admin DELETE/)).toBeVisible();
});

test("the frozen example ignores a late reading until its day is thawed", async ({ lab }) => {
  await lab.example("Frozen region and backfill");
  await expect(lab.rows).toContainText("3 rows frozen where");
  await follow(lab, "Add a late reading");
  await expect(lab.row(/frozen 2026-01-02 38/)).toBeVisible();
  await expect(lab.row(/changed 2026-01-05 6 → 13/)).toBeVisible();

  await lab.button("See how").click();
  await lab.button("Close the step-through").click();
  await lab.button("Thaw").click();
  await expect(lab.rows).toContainText("1 row frozen where");
  await lab.tab("Refreshes");
  await expect(lab.row(/Succeeded Reinitialize Scheduled/)).toBeVisible();
});

test("the modes example blames LIMIT for its full refresh", async ({ lab }) => {
  await lab.example("Incremental or full");
  await follow(lab, "Add a ride");
  await expect(lab.node("podium")).toContainText("FULL");
  await expect(lab.row(/Wren 57/)).toBeVisible();
  await lab.tab("Definition");
  await expect(lab.rows).toContainText("Why FULL");
  await expect(lab.rows.locator("mark")).toContainText("2");
});

test("the overnight failure names its bad row, and recovers once that is repaired", async ({
  lab,
}) => {
  await lab.example("A failure overnight");
  await expect(lab.node("parsed")).toContainText("Suspended");
  await lab.node("parsed").click();
  await lab.button("Step through last refresh").click();
  await lab.step("Failed");
  await expect(lab.steps.getByRole("table", { name: "Offending row" })).toContainText("huge");
  await lab.button("Close the step-through").click();

  await lab.button("Repair the row").click();
  await expect(lab.button("See how")).toBeVisible();
  await expect(lab.node("disk_use")).toContainText("Fresh");
  await expect(lab.row(/1100/)).toBeVisible();
});
