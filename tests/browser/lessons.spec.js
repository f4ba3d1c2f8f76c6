// Lessons: taking one of the course, and opening a stranger's.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { Playground, box, expect, test } from "./playground.js";

/** @param {import("@playwright/test").Page} page */
function cardOf(page) {
  const card = page.getByRole("region", { name: "Lesson" });
  /** @param {string} name */
  const press = (name) => card.getByRole("button", { name, exact: true }).click();
  return { card, press, title: card.getByRole("heading") };
}

test("a lesson is taken with mistakes, resumed, restarted and finished", async ({ lab, page }) => {
  const { card, press, title } = cardOf(page);
  await lab.runAll("CREATE TABLE mine (n INT);");
  await lab.button("Lessons").click();
  await lab.button("A first dynamic table").click();
  await expect(lab.node("sales")).toBeVisible();
  await expect(card.getByRole("button", { name: "Run it" })).toBeHidden();
  await lab.audit();

  await press("3: one for each sale");
  await press("Run it");
  await expect(card).toContainText(/You predicted 3.*The answer 2/);
  await press("Next");
  await press("5");
  await press("Run it");
  await expect(card).toContainText("As you predicted 5");

  await press("Next");
  await lab.button("Play").click();
  await expect(card).toContainText("Goal met");
  await expect(lab.button("Play")).toBeVisible();
  await card.getByRole("link", { name: "Step through that refresh" }).click();
  await expect(lab.steps).toBeVisible();

  await press("Next");
  await press("Write it");
  await expect(lab.editor).toBeFocused();
  await page.keyboard.insertText("item, qty FROM sold WHERE qty > 10");
  await press("Run my SQL");
  await expect(lab.node("popular")).toBeVisible();
  await expect(card).toContainText("Not yet");
  // The goal's own INSERT went to a copy.
  await expect(lab.node("sales")).toContainText("4 rows");

  const time = await lab.time.innerText();
  await page.reload();
  await expect(title).toHaveText("Build on it");
  await expect(lab.node("popular")).toBeVisible();
  await expect(lab.time).toHaveText(time);
  await press("Run my SQL");
  await expect(lab.results).toContainText("POPULAR successfully created");

  await press("Restart");
  await press("This step");
  await expect(lab.messages).toContainText("The step starts over.");
  await expect(lab.node("sold")).toBeVisible();
  await expect(lab.node("popular")).toBeHidden();
  await press("Write it");
  await expect(lab.editor).toContainText("SELECT ...;");
  await press("Hint");
  await press("Hint");
  await expect(card).toContainText("Ten itself counts");
  await press("Solution");
  await lab.audit();
  await press("Run the solution");
  await expect(lab.editor).not.toContainText("SELECT ...;");
  await press("Finish");
  await expect(card).toContainText("You got 1 of 2 predictions right.");

  await press("Next lesson: Target lag");
  await expect(title).toHaveText("Read the sawtooth");
  await lab.button("Lessons").click();
  await expect(lab.button(/Target lag 1 of 3/)).toBeVisible();
  await lab.audit();
  await lab.button(/A first dynamic table Done/).click();
  await expect(title).toHaveText("Finished");
  await press("Restart");
  await press("The lesson");
  await expect(title).toHaveText("Describe the result");
  await lab.button("Undo").click();
  await expect(title).toHaveText("Finished");
  await expect(lab.node("popular")).toBeVisible();

  await lab.pick("All workspaces");
  await expect(page.getByRole("dialog")).toContainText("mine");
});

/**
 * Opens a lesson of the course, and solves its first steps as the card offers.
 * @param {Playground} lab
 * @param {string} address
 * @param {string[][]} steps The buttons to press in each.
 */
async function reach(lab, address, steps) {
  await lab.open(address);
  for (const name of steps.flatMap((buttons) => [...buttons, "Next"])) {
    await cardOf(lab.page).press(name);
    await lab.settled();
  }
}
const SOLVE = ["Solution", "Run the solution"];

test("a near miss is refused, and the solution works after it", async ({ lab, page, site }) => {
  const { card, press } = cardOf(page);
  await reach(lab, `${site}?lesson=backfill`, [["5", "Run it"], ["Incremental: it just gains the column", "Run it"]]);
  for (const column of ["SUM(paid * people) AS income", "SUM(paid) AS takings", "COUNT(paid) AS income"]) {
    await lab.add(`CREATE OR ALTER DYNAMIC TABLE report TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
      FROZEN WHERE (day < '2026-01-04') BACKFILL FROM old_report AS
      SELECT day, SUM(people) AS visitors, ${column} FROM valid GROUP BY day;`);
    await lab.jump("minute");
    await expect(card).toContainText("Not yet");
  }
  await press("Solution");
  await press("Run the solution");
  await expect(card).toContainText("Goal met");
  await expect(lab.messages).not.toContainText("started over");
});

test("a step starts over when its text would otherwise be untrue", async ({ lab, page, site }) => {
  const { card, press } = cardOf(page);
  await reach(lab, `${site}?lesson=frozen-regions`, [["20", "Run it", ...SOLVE]]);
  await lab.add("ALTER DYNAMIC TABLE takings SET FROZEN WHERE (day = '2026-01-03');");
  await lab.jump("minute");
  await expect(card.getByRole("button", { name: "Restart this step" })).toBeVisible();
  await lab.audit();
  await press("Solution");
  await press("Run the solution");
  await expect(card).toContainText("Goal met");
  await expect(lab.messages).toContainText("the step started over first. Your SQL is in the bin");
  await card.getByRole("link", { name: "Three locks" }).click();
  await expect(lab.row(/2026-01-02/)).toContainText(/20$/);

  // A step with no goal is held to its prediction.
  await press("Next");
  await lab.add("ALTER DYNAMIC TABLE takings UNSET FROZEN WHERE;");
  await press("4: all of them");
  await press("Run it");
  await expect(card).toContainText("As you predicted 4");
  await expect(lab.node("takings")).toContainText("4 rows");
  await lab.button("Undo").click();
  await expect(lab.editor).toContainText(/UNSET FROZEN WHERE;$/);
  await expect(card).toContainText("You predict 4");
});

test("merged marks show each refresh, and light up with their data timestamp", async ({ lab, site }) => {
  await reach(lab, `${site}?lesson=snapshots`, [["60", "Run it"], SOLVE]);
  /** @param {string} name */
  const lane = (name) => lab.timeline.getByRole("group", { name, exact: true });
  await expect(lane("cash").getByRole("button", { name: /, and 1 × no data/ })).toBeVisible();
  const [ring, cash] = [await box(lane("cash").locator(".part.ring")), await box(lane("cash"))];
  expect(ring.y).toBeGreaterThan(cash.y + cash.height / 2);
  await lane("wealth").getByRole("button").focus();
  for (const name of ["cash", "saved", "wealth"]) await expect(lane(name).locator(".joined")).toBeVisible();
});

test("no notice gives a prediction away, and an edit keeps the learner's place", async ({ lab, page }) => {
  const { card, press, title } = cardOf(page);
  const sample = await readFile(new URL("../../crates/lesson/fixtures/lesson-1.md", import.meta.url), "utf8");
  const original = sample.replace(
    "(name TEXT);",
    `(name TEXT);
CREATE DYNAMIC TABLE stamped TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT name, RANDOM() AS r FROM sheep;`,
  );
  /** @param {string} text */
  const open = async (text) => {
    await lab.button("Lessons").click();
    await page.getByLabel("Lesson file").setInputFiles({ name: "sheep.md", mimeType: "text/markdown", buffer: Buffer.from(text) });
  };
  await open(original);
  await expect(lab.node("stamped")).toBeVisible();
  // An error is still marked, which shows that the check has answered.
  await lab.editor.focus();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText("\nSELECT wool FROM sheep;");
  await card.getByRole("group", { name: "This step" }).focus();
  await expect(lab.editor).toContainText("invalid identifier");
  await expect(page.getByRole("main")).not.toContainText("AUTO chose FULL");
  await expect(lab.results).not.toContainText("notice");
  await press("1: only Dolly");
  await press("Run it");
  await expect(lab.editor).toContainText("AUTO chose FULL");
  await press("Next");
  await lab.add("CREATE TABLE mine (n INT);");

  const reworded = original.replace("Let her out", "Open the gate").replace("## Let one in", "## Welcome\n\nHello.\n\n$&");
  await open(reworded);
  await expect(title).toHaveText("Open the gate");
  await expect(card).toContainText("3 of 3");
  await expect(lab.node("mine")).toBeVisible();

  await open(reworded.replace("('Dolly')", "('Molly')"));
  await expect(lab.messages).toContainText("The lesson's SQL has changed");
  await expect(title).toHaveText("Open the gate");
  await expect(lab.node("mine")).toBeHidden();
  for (const name of [...SOLVE, "Finish"]) await press(name);
  await expect(card).toContainText("You got 1 of 1 prediction right.");
});

test("a lesson whose own solution fails leaves the learner's account alone", async ({ lab, page }) => {
  const sample = await readFile(new URL("../../crates/lesson/fixtures/lesson-2.md", import.meta.url), "utf8");
  const buffer = Buffer.from(sample.replace("DELETE FROM sheep;", "DELETE FROM goats;"));
  await lab.button("Lessons").click();
  await page.getByLabel("Lesson file").setInputFiles({ name: "sheep.md", mimeType: "text/markdown", buffer });
  for (const name of ["0", "Run it", "Next"]) await cardOf(page).press(name);
  await lab.add("CREATE TABLE mine (n INT);");
  for (const name of SOLVE) await cardOf(page).press(name);
  await expect(lab.results).toContainText("GOATS");
  await expect(lab.node("mine")).toBeVisible();
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 } });

  test("the card stays in view beside the pane that it points to", async ({ lab, page, site }) => {
    const { card, press } = cardOf(page);
    await lab.open(`${site}?lesson=downstream`);
    await expect(page).toHaveURL(site);
    await press("1: it has not refreshed");
    await press("Run it");
    await card.getByRole("link", { name: "the timeline" }).click();
    await expect(lab.timeline).toBeInViewport({ ratio: 1 });
    await expect(card).toBeInViewport({ ratio: 1 });
    await lab.audit();
    await press("Next");
    await press("Fold the lesson");
    await expect(card.getByText("New deliveries reach")).toBeVisible();
    await expect(card.getByRole("button", { name: "Hint" })).toBeHidden();
  });
});

const HOSTILE = `---
lesson-format: 1
---

# <img src=x onerror="document.title='owned'">

## Look

<script>document.title = "owned"</script>

![a pixel](/pixel.png) [script](javascript:document.title='owned') [data](data:text/html,hi)
[the manual](https://example.com/manual)

### Run

\`\`\`sql
CREATE TABLE "<b>" (n INT);
\`\`\`

### Goal

<i>Made</i>

\`\`\`sql
SELECT COUNT(*) = 0 FROM "<b>";
\`\`\`
`;

test("a stranger's lesson stays text, and a broken one says why", async ({ page, site }) => {
  /** @type {Record<string, string>} */
  const files = {
    "/hostile.md": HOSTILE,
    "/private.md": HOSTILE,
    "/huge.md": HOSTILE + " ".repeat(200_000),
    "/wrong.md": HOSTILE.replace("### Goal", "### Gaol"),
  };
  const server = createServer(({ url = "" }, response) => {
    const headers = url === "/private.md" ? {} : { "access-control-allow-origin": "*" };
    response.writeHead(files[url] ? 200 : 404, headers).end(files[url]);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const host = `127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  try {
    const lab = new Playground(page);
    const { card, press } = cardOf(page);
    await lab.open(`${site}?lesson=http://${host}/hostile.md`);
    await expect(card).toContainText(`From ${host}`);
    await expect(card).toContainText(`<script>document.title = "owned"</script>`);
    await expect(card).toContainText("a pixel script data");
    await expect(card.locator("img, script, i")).toHaveCount(0);
    await expect(card.getByRole("link")).toHaveText(["the manual"]);
    await lab.audit();
    await press("Run it");
    await expect(card).toContainText("Goal met <i>Made</i>");
    await expect(page).toHaveTitle(/^Lagline/);

    for (const [address, why] of [
      [`http://${host}/absent.md`, "has no such file (404)"],
      [`http://${host}/private.md`, "Access-Control-Allow-Origin"],
      [`http://${host}/huge.md`, "larger than 128 KB"],
      [`http://${host}/wrong.md`, "Line 20: The parts of a step are"],
      ["data:text/markdown,hi", "must start with https://"],
    ]) {
      await lab.button("Lessons").click();
      await page.getByRole("textbox", { name: "Address of a lesson" }).fill(address);
      await page.keyboard.press("Enter");
      await expect(lab.messages).toContainText(why);
    }
    await expect(card).toContainText("Goal met");

    await lab.button("Lessons").click();
    const file = { name: "mine.md", mimeType: "text/markdown", buffer: Buffer.from(HOSTILE) };
    await page.getByLabel("Lesson file").setInputFiles(file);
    await expect(card).toContainText("From the file mine.md");
    await press("Run it");
    await page.reload();
    await expect(card).toContainText("From the file mine.md");
  } finally {
    server.close();
  }
});
