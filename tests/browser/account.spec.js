// The account around the tables: its objects, switches and outbox, and setting up what is missing.
import { Buffer } from "node:buffer";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "./playground.js";

/** @param {import("./playground.js").Playground} lab */
async function openAccount(lab) {
  await lab.button(/^Account/).click();
  return lab.account;
}

test("Fix and continue writes all that is missing into the script", async ({ lab }) => {
  await lab.runAll(`CREATE TABLE first (n INT);
INSERT INTO first VALUES (1);
USE DATABASE depot;
CREATE TABLE crates (n INT);
CREATE DYNAMIC TABLE stock TARGET_LAG = '1 minute' WAREHOUSE = forklift AS SELECT n FROM crates;
SELECT 'reached the end';`);
  await expect(lab.results).toContainText("3 statements, 1 failed");
  await lab.button("Fix and continue").click();
  await expect(lab.results).toContainText(/\d+ statements ran/);
  await expect(lab.results.getByRole("cell")).toHaveText(["reached the end"]);
  await expect(lab.editor).toContainText(/CREATE DATABASE.*USE DATABASE.*CREATE WAREHOUSE/);
  await expect(lab.node("first")).toContainText("1 row");
  await expect(lab.node("stock")).toBeVisible();
});

test("the object browser lists the account, and links to the graph", async ({ lab, page }) => {
  const account = await openAccount(lab);
  await expect(account.getByRole("listitem").filter({ hasText: /compute_wh/i })).toContainText(
    "warehouse",
  );
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await account.getByRole("button", { name: "clean" }).click();
  await expect(lab.rows.getByRole("heading")).toHaveText("clean");
});

test("switching the warehouse writes USE", async ({ lab }) => {
  await lab.add("CREATE WAREHOUSE spare;");
  const account = await openAccount(lab);
  await account.getByRole("combobox", { name: "Warehouse" }).selectOption("COMPUTE_WH");
  await expect(lab.editor).toContainText("USE WAREHOUSE COMPUTE_WH;");
  await lab.add("SELECT CURRENT_WAREHOUSE();");
  await expect(lab.results.getByRole("cell")).toHaveText(["COMPUTE_WH"]);
});

test("switching the role writes USE", async ({ lab }) => {
  const account = await openAccount(lab);
  await account.getByRole("combobox", { name: "Role" }).selectOption("SYSADMIN");
  await expect(lab.editor).toContainText("USE ROLE SYSADMIN;");
  await expect(lab.button(/^Account/)).toContainText("SYSADMIN");
});

test("credits grow with work, and are labelled as a model", async ({ lab, page }) => {
  const credits = page.getByRole("group", { name: "Clock" }).getByText(/credits/);
  const before = parseFloat(await credits.innerText());
  expect(before).toBeGreaterThan(0);
  await lab.add("INSERT INTO orders VALUES (9, '2026-01-05', 1, 'paid');");
  await lab.jump("hour");
  expect(parseFloat(await credits.innerText())).toBeGreaterThan(before);
  await expect(await openAccount(lab)).toContainText("Credits are Lagline’s model");
});

test("a stream is a node, with its table's changes waiting on its edge", async ({ lab }) => {
  await lab.runAll(`CREATE TABLE inbox (n INT);
CREATE STREAM news ON TABLE inbox;
INSERT INTO inbox VALUES (7);`);
  await expect(lab.graph.getByRole("img", { name: "1 row added" })).toBeVisible();
  await lab.node("news").click();
  await lab.button("Show its rows").click();
  await expect(lab.results.getByRole("cell", { name: "INSERT" })).toBeVisible();
});

test("a task is a node, and once resumed it moves a stream's rows", async ({ lab }) => {
  await lab.runAll(`CREATE TABLE inbox (n INT);
CREATE TABLE filed (n INT);
CREATE STREAM news ON TABLE inbox;
CREATE TASK clerk WAREHOUSE = compute_wh SCHEDULE = '5 minutes' AS INSERT INTO filed SELECT n FROM news;
INSERT INTO inbox VALUES (7);`);
  await expect(lab.node("clerk")).toContainText("suspended");
  await lab.node("clerk").click();
  await lab.rows.getByRole("button", { name: "Resume" }).click();
  await expect(lab.node("clerk")).toContainText("started");
  await lab.jump("hour");
  await expect(lab.node("filed")).toContainText("1 row");
});

test("a file added to a stage loads, and survives a reload", async ({ lab, page }) => {
  await lab.runAll("CREATE TABLE birds (name TEXT, seen INT); CREATE STAGE drop_box;");
  await lab.node("drop_box").click();
  const file = {
    name: "birds.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("wren,3\nrook,12\n"),
  };
  await page.getByLabel("Add files").setInputFiles(file);
  await expect(lab.messages).toContainText("Added 1 file");
  await page.reload();
  await expect(lab.node("drop_box")).toContainText("1 file");
  await lab.add("COPY INTO birds FROM @drop_box;");
  await expect(lab.node("birds")).toContainText("2 rows");
});

test("mail lands in the outbox, as text", async ({ lab }) => {
  await lab.runAll(`CREATE NOTIFICATION INTEGRATION post TYPE = EMAIL ENABLED = TRUE;
CALL SYSTEM$SEND_EMAIL('post', 'ops@example.com', 'Late', '<b>revenue</b> is late');`);
  await expect(lab.button(/^Account/)).toContainText("1 message");
  const account = await openAccount(lab);
  await account.getByRole("tab", { name: "Outbox (1)" }).click();
  const mail = account.getByRole("listitem").filter({ hasText: "ops@example.com" });
  await expect(mail).toContainText(/ops@example.com.*Late<b>revenue<\/b>/);
});
