// The account around the tables: its objects, switches and outbox, and setting up what is missing.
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
  await expect(lab.results.getByRole("cell")).toHaveText("reached the end");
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
  await expect(lab.results.getByRole("cell")).toHaveText("COMPUTE_WH");
});
