// Work is not lost: to a reload, a link, Reset, or a worker that crashes or runs away.
import { readFileSync } from "node:fs";
import { LIBRARY, Playground, expect, test } from "./playground.js";

test("a reload keeps the text, the account and the clock", async ({ lab, page }) => {
  await lab.runAll(LIBRARY);
  await lab.jump("hour");
  const time = await lab.time.innerText();
  await lab.paste("-- typed but never run");
  await page.reload();
  await expect(lab.editor).toHaveText("-- typed but never run");
  await expect(lab.time).toHaveText(time);
  await expect(lab.row(/frozen 2025-03-01 70/)).toBeVisible();
  await expect(lab.messages).toBeEmpty();
});

test("two tabs each keep their own work", async ({ lab, page, context, site }) => {
  await lab.runAll("CREATE TABLE one (n INT);");
  const other = new Playground(await context.newPage());
  await other.open(site);
  await other.add("CREATE TABLE two (n INT);");
  await expect(other.graph.getByRole("button")).toHaveCount(2);
  await page.reload();
  await expect(lab.graph.getByRole("button")).toHaveText([/^one/]);
});

test("a link opens as unsaved work, and leaves the visitor's own alone", async ({
  lab,
  page,
  context,
}) => {
  await lab.runAll(LIBRARY);
  await lab.button("Share").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  expect(page.url()).toBe(link);
  await lab.example("Incremental or full");
  expect(page.url()).not.toContain("#");

  const other = new Playground(await context.newPage());
  await other.open(link);
  await expect(other.editor).toContainText("CREATE DATABASE library");
  await other.add("INSERT INTO loans VALUES ('west', '2025-03-02');");
  await other.page.reload();
  await expect(other.node("loans")).toContainText("3 rows");
  await expect(other.messages).toContainText("unsaved");
  await other.button("Back to my work").click();
  await expect(other.node("podium")).toBeVisible();
  await expect(other.messages).toBeEmpty();
});

test("work in the first format still opens", async ({ lab, page, site }) => {
  const fixture = readFileSync(new URL("../../web/fixtures/work-v1.txt", import.meta.url), "utf8");
  await page.goto(`${site}#${fixture.trim()}`);
  await expect(lab.row(/frozen 2025-03-01 70/)).toBeVisible();
  await lab.button("Keep it as mine").click();
  await expect(lab.messages).not.toContainText("unsaved");
});

test("a damaged link says so, and loses nothing", async ({ lab, page, site }) => {
  await lab.runAll("CREATE TABLE mine (n INT);");
  await page.goto(`${site}#v1.AAAA`);
  await expect(page.getByRole("alert")).toContainText("damaged");
  await expect(lab.node("mine")).toBeVisible();
});

test("Reset starts an example over, but keeps the visitor's own SQL", async ({ lab }) => {
  await lab.add("DELETE FROM orders;");
  await lab.button("Reset").click();
  await expect(lab.node("orders")).toContainText("4 rows");
  await expect(lab.button("Add an order")).toBeVisible();

  await lab.runAll(LIBRARY);
  await lab.button("Reset").click();
  await expect(lab.graph).toContainText("No tables yet");
  await expect(lab.editor).toContainText("CREATE DATABASE library");
  await lab.button("Undo").click();
  await expect(lab.node("daily")).toBeVisible();
});

test("a crashed engine is replaced, with the account as it was", async ({ lab, page }) => {
  await lab.runAll(LIBRARY);
  await page.workers()[0].evaluate(() => {
    const post = self.postMessage.bind(self);
    self.postMessage = (/** @type {{ id: number }} */ { id }) =>
      post({ id, crashed: "unreachable" });
  });
  await lab.paste("DELETE FROM loans;");
  await lab.button("Run all").click();
  await expect(page.getByRole("alert")).toContainText("The engine crashed");
  await lab.runAll("SELECT COUNT(*) FROM loans;");
  await expect(lab.results.getByRole("cell")).toHaveText("2");
});

test("a runaway engine can be stopped, with the account as it was", async ({ lab, page }) => {
  await lab.runAll(LIBRARY);
  await page.workers()[0].evaluate(() => {
    self.postMessage = () => {
      for (;;);
    };
  });
  await lab.paste("DELETE FROM loans;");
  await lab.button("Run all").click();
  await lab.button("Stop the engine").click();
  await expect(page.getByRole("alert")).toContainText("Stopped");
  await expect(lab.node("loans")).toContainText("2 rows");
  await expect(lab.editor).toHaveText("DELETE FROM loans;");
});
